// Sets of nodes as bits, 32 to a word, and small fields packed into words.

fn bit(node: u32) -> u32 {
    return 1u << (node & 31u);
}

// The node's bit if it lies in word `w`.
fn bit_in(w: u32, node: u32) -> u32 {
    return select(0u, bit(node), node / 32u == w);
}

// The bits of word `w` that stand for the nodes below `end`.
fn bits_below(w: u32, end: u32) -> u32 {
    return select(select(0u, bit(end) - 1u, w == end / 32u), NONE, w < end / 32u);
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

// One of the sixteen fields of four bits in two words.
fn nibble(packed: vec2u, index: u32) -> u32 {
    return field(select(packed.x, packed.y, packed.y != 0u && index >= 8u), 4u, index);
}

fn with_field(packed: u32, bits: u32, index: u32, value: u32) -> u32 {
    return packed ^ ((field(packed, bits, index) ^ value) << (bits * index % 32u));
}

// The position of the set bit that has `rank` set bits below it.
fn nth_bit(mask: u32, rank: u32) -> u32 {
    var above = 32u;
    for (var half = 16u; half > 0u; half /= 2u) {
        above = select(above, above - half, countOneBits(mask << (above - half)) <= rank);
    }
    return 32u - above;
}
