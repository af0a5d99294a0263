// An environment's scalars, and what is true of its nodes.

struct Header {
    key: vec2u,
    episode: u32,
    graph: u32,
    own_skill: u32,
    t: u32,
    ending: u32,
    location: u32,
    stock: u32,
    day: u32,
    compromised: u32,
    seen: u32,
    high_values_lost: u32,
    last_scan: u32,
    vulnerability_sum: vec2u,
    episode_return: vec3u,
    isolated: u32,
    placed: u32,
    next_slot: u32,
    hops_known: u32,
    packed_chunks: u32,
}

const HEADER = 24u;
const LOST = 1u;
const WON = 256u;

var<private> env: Header;
var<private> env_index: u32;

fn isolated_word(w: u32) -> u32 {
    if ISOLATION {
        return word(ISOLATED, w);
    }
    return 0u;
}

fn is_isolated(node: u32) -> bool {
    return (isolated_word(node / 32u) & bit(node)) != 0u;
}

fn slot_bits(w: u32) -> u32 {
    return select(0u, bits_below(w, NODES + env.placed) & ~bits_below(w, NODES), DECOYS);
}

fn present(w: u32) -> u32 {
    return bits_below(w, graph.nodes) | slot_bits(w);
}

fn is_present(node: u32) -> bool {
    return node < graph.nodes || (DECOYS && node - NODES < env.placed);
}

fn present_count() -> u32 {
    return graph.nodes + env.placed;
}

fn safe(w: u32) -> u32 {
    return present(w) & ~word(COMPROMISED, w);
}
