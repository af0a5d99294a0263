// Numbers of two or three words (low word first), fixed point, and the floats that outputs show.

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

// `part / whole` in units of 1 / ONE, rounded down. The part is no more than the whole.
// The smaller the whole, the more digits one division gives.
fn fraction(part: u32, whole: u32) -> u32 {
    if whole < 0x100u {
        return (part << 24u) / whole;
    }
    if whole < 0x10000u {
        return (((part << 16u) / whole) << 8u) + (((part << 16u) % whole) << 8u) / whole;
    }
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

// A signed amount times a signed weight that has 32 binary places, rounded down.
fn weighed(weight: vec2u, amount: vec2u) -> vec2u {
    let middle = add(multiply(weight.x, amount.y), multiply(weight.y, amount.x));
    let signs = select(0u, amount.x, bitcast<i32>(weight.y) < 0) + select(0u, weight.x, bitcast<i32>(amount.y) < 0);
    return add(middle, vec2u(multiply(weight.x, amount.x).y, weight.y * amount.y - signs));
}

// The mean of so many signed amounts, rounded towards zero. The count is below 65,536.
fn mean_of(sum: vec3u, count: u32) -> vec2u {
    let is_negative = bitcast<i32>(sum.z) < 0;
    let size = select(sum, add3(~sum, vec3u(1u, 0u, 0u)), is_negative);
    let first = (size.z << 16u) | (size.y >> 16u);
    let second = ((first % count) << 16u) | (size.y & 0xffffu);
    let third = ((second % count) << 16u) | (size.x >> 16u);
    let fourth = ((third % count) << 16u) | (size.x & 0xffffu);
    let mean = vec2u(((third / count) << 16u) | (fourth / count), ((first / count) << 16u) | (second / count));
    return select(mean, negate(mean), is_negative);
}

// The sine of an angle of `turn / 2^32` turns, in millionths, from its series up to the ninth power.
fn sine(turn: u32) -> i32 {
    let within = turn << 2u;
    let x = select(within, ~within, (turn & 0x40000000u) != 0u);
    let square = multiply(x, x).y;
    var sum = 5026995u - multiply(square, 172272u).y;
    sum = 85569306u - multiply(square, sum).y;
    sum = 693598668u - multiply(square, sum).y;
    sum = 1686629713u - multiply(square, sum).y;
    let size = i32(multiply(multiply(x, sum).y, 4000000u).y);
    return select(size, -size, turn >= 0x80000000u);
}

// The bits of the float nearest to a signed amount that has so many binary places. Built by hand,
// since GPUs round as they like.
fn float_of(amount: vec3u, places: u32) -> u32 {
    let sign = amount.z & 0x80000000u;
    var size = select(amount, add3(~amount, vec3u(1u, 0u, 0u)), sign != 0u);
    var exponent = 64u + 126u - places;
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

// `fraction(part, whole)` as a float. In a ranked view it takes a quarter of the code:
// each guess is a little low on every device, and the remainders make the result exact.
fn float_of_share(part: u32, whole: u32) -> u32 {
    if !IS_RANKED {
        return bitcast<u32>(f32(fraction(part, max(whole, 1u))) * 0x1p-24f);
    }
    let shift = select(0u, 8u, whole >= u32(ONE));
    let divisor = max(whole >> shift, 1u);
    let inverse = 0x0.fffffp0f / f32(divisor);
    let guess = u32(f32(part >> shift) * inverse * 0x1p24f);
    let rest = ((part >> shift) << 24u) - guess * divisor;
    let more = u32(f32(rest) * inverse);
    return bitcast<u32>(f32(guess + more + u32(rest - more * divisor >= divisor)) * 0x1p-24f);
}
