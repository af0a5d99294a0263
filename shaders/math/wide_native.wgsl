// Numbers of two words, the low one first, on a device with 64-bit integers.

fn joined(a: vec2u) -> u64 {
    return u64(a.x) | (u64(a.y) << 32u);
}

fn add(a: vec2u, b: vec2u) -> vec2u {
    let sum = joined(a) + joined(b);
    return vec2u(u32(sum), u32(sum >> 32u));
}

fn is_less(a: vec2u, b: vec2u) -> bool {
    return joined(a) < joined(b);
}

// The full product of two words.
fn multiply(a: u32, b: u32) -> vec2u {
    let product = u64(a) * u64(b);
    return vec2u(u32(product), u32(product >> 32u));
}
