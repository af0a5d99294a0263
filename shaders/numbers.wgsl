// Integer arithmetic: bit sets, two-word numbers (low word first) and fixed point.

const NONE = 0xffffffffu;
// A vulnerability or skill of 1.
const UNIT = 10000u;
// A reward or share of 1.
const ONE = 16777216;

fn bit(node: u32) -> u32 {
    return 1u << (node & 31u);
}

// The node's bit if it lies in word `w`.
fn bit_in(w: u32, node: u32) -> u32 {
    return select(0u, bit(node), node / 32u == w);
}

// The bits of word `w` that stand for the nodes below `end`.
fn bits_below(w: u32, end: u32) -> u32 {
    let count = end - min(end, w * 32u);
    return select(bit(count) - 1u, NONE, count >= 32u);
}

fn lowest(w: u32, mask: u32) -> u32 {
    return w * 32u + firstTrailingBit(mask);
}

// Indexing a vector by a variable would move it out of the registers.
fn part_of(quad: vec4u, index: u32) -> u32 {
    let pair = select(quad.xy, quad.zw, index > 1u);
    return select(pair.x, pair.y, index % 2u == 1u);
}

fn with_part(quad: vec4u, index: u32, value: u32) -> vec4u {
    return select(quad, vec4u(value), vec4u(0u, 1u, 2u, 3u) == vec4u(index));
}

// The `index`th field of so many bits, counting round the word. `extractBits` does not fold.
fn field(packed: u32, bits: u32, index: u32) -> u32 {
    return (packed >> (bits * index % 32u)) & (bit(bits) - 1u);
}

fn with_field(packed: u32, bits: u32, index: u32, value: u32) -> u32 {
    return packed ^ ((field(packed, bits, index) ^ value) << (bits * index % 32u));
}

// The position of the set bit that has `rank` set bits below it.
fn nth_bit(mask: u32, rank: u32) -> u32 {
    var at = 0u;
    for (var half = 16u; half > 0u; half /= 2u) {
        at += select(0u, half, countOneBits(mask & (bit(at + half) - 1u)) <= rank);
    }
    return at;
}

fn add(a: vec2u, b: vec2u) -> vec2u {
    let low = a.x + b.x;
    return vec2u(low, a.y + b.y + u32(low < a.x));
}

fn add3(a: vec3u, b: vec3u) -> vec3u {
    let low = add(a.xy, b.xy);
    return vec3u(low, a.z + b.z + u32(is_less(low, a.xy)));
}

fn negate(a: vec2u) -> vec2u {
    return add(~a, vec2u(1u, 0u));
}

fn widen(a: i32) -> vec2u {
    return bitcast<vec2u>(vec2i(a, a >> 31u));
}

fn widen3(a: vec2u) -> vec3u {
    return vec3u(a, bitcast<u32>(bitcast<i32>(a.y) >> 31u));
}

fn is_less(a: vec2u, b: vec2u) -> bool {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}

// `part / whole` in units of 1 / ONE, rounded down. The part is no more than the whole.
fn fraction(part: u32, whole: u32) -> u32 {
    let shift = select(0u, 8u, whole >= u32(ONE));
    let divisor = whole >> shift;
    let first = (part >> shift) << 8u;
    let second = (first % divisor) << 8u;
    let third = (second % divisor) << 8u;
    return ((first / divisor) << 16u) + ((second / divisor) << 8u) + third / divisor;
}

// A signed amount times a `fraction`, rounded down.
fn scale(amount: vec2u, share: u32) -> vec2u {
    let low = multiply(amount.x, share);
    let borrow = select(0u, share, bitcast<i32>(amount.y) < 0);
    let high = add(multiply(amount.y, share), vec2u(low.y, 0u - borrow));
    return vec2u((low.x >> 24u) | (high.x << 8u), (high.x >> 24u) | (high.y << 8u));
}

// The bits of the float nearest to a signed amount. Built by hand, since GPUs round as they like.
fn float_of(amount: vec3u) -> u32 {
    let sign = amount.z & 0x80000000u;
    var size = select(amount, add3(~amount, vec3u(1u, 0u, 0u)), sign != 0u);
    var exponent = 64u + 126u - 24u;
    if size.z == 0u {
        size = vec3u(0u, size.xy);
        exponent -= 32u;
    }
    if size.z == 0u {
        size = vec3u(0u, size.xy);
        exponent -= 32u;
    }
    let top = firstLeadingBit(size.z) % 32u;
    let digits = (size.z << (31u - top)) | ((size.y >> 1u) >> top);
    return select(sign | (((exponent + top) << 23u) + (((digits >> 7u) + 1u) >> 1u)), 0u, size.z == 0u);
}

// One multiplication of exact operands, which every device rounds alike.
fn float_of_units(units: u32) -> u32 {
    return bitcast<u32>(f32(units) * 0.0001f);
}

fn float_of_share(part: u32, whole: u32) -> u32 {
    return bitcast<u32>(f32(fraction(part, max(whole, 1u))) * 0x1p-24f);
}
