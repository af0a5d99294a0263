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
    spare: u32,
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

fn vulnerability(node: u32) -> u32 {
    var pair: u32;
    if has(EDITED, node) {
        pair = recorded(OWN_AT + node / 2u);
    } else {
        pair = tables[graph.vulnerabilities + node / 2u];
    }
    return extractBits(pair, 16u * (node % 2u), 16u);
}

fn byte_of(units: u32) -> u32 {
    return (units * 255u + UNIT / 2u) / UNIT;
}

// The lane that writes a node's vulnerability is the one that later shows it.
fn set_vulnerability(node: u32, old: u32, value: u32) {
    let writes = lane == node / 16u % TEAM;
    sync();
    if writes {
        raise(EDITED, node / 32u, bit(node));
    }
    sync();
    if writes {
        let pair = recorded(OWN_AT + node / 2u);
        let bytes = recorded(BYTES_AT + node / 4u);
        record(OWN_AT + node / 2u, insertBits(pair, value, 16u * (node % 2u), 16u));
        record(BYTES_AT + node / 4u, insertBits(bytes, byte_of(value), 8u * (node % 4u), 8u));
    }
    env.vulnerability_sum = add(env.vulnerability_sum, widen(i32(value) - i32(old)));
}
