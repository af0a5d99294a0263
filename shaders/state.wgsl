// An environment's record, and its copy in working memory for the length of a step.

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

const COMPROMISED = 0u;
const SEEN = 1u;
const EXPOSED = 2u;
const EDITED = 3u;
const ATTACKED = 4u;
const ATTACKING = 5u;
const ENTRY = 6u;
const HIGH_VALUE = 7u;
const ISOLATED = 8u;
const TAPPED = 9u;
const START_COMPROMISED = 10u;
const START_ISOLATED = 11u;

// Working memory holds the record's planes up to the last in use, then planes for passing results.
const MARKED = LOADED_PLANES;
const FRONTIER = MARKED + 1u;
const VISITED = MARKED + 2u;

// Beside the planes it holds notes: three words for each decoy slot, then the focus list.
const FOCUS_NOTES = FOCUS_AT - HEADER;
const NOTES = FOCUS_NOTES + FOCUS;

@group(0) @binding(4) var<storage, read_write> records: array<u32>;

var<private> env: Header;
var<private> env_index: u32;
var<private> record_start: u32;

fn recorded(at: u32) -> u32 {
    return records[record_start + at * WEAVE];
}

fn record(at: u32, value: u32) {
    records[record_start + at * WEAVE] = value;
}

fn has(plane: u32, node: u32) -> bool {
    return (word(plane, node / 32u) & bit(node)) != 0u;
}

fn set_to(plane: u32, node: u32, on: bool) {
    if on {
        raise(plane, node / 32u, bit(node));
    } else {
        clear(plane, node / 32u, bit(node));
    }
}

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
    sync();
    if lane == node / 16u % TEAM {
        record(OWN_AT + node / 2u, insertBits(recorded(OWN_AT + node / 2u), value, 16u * (node % 2u), 16u));
        let bytes = recorded(BYTES_AT + node / 4u);
        record(BYTES_AT + node / 4u, insertBits(bytes, byte_of(value), 8u * (node % 4u), 8u));
        raise(EDITED, node / 32u, bit(node));
    }
    env.vulnerability_sum = add(env.vulnerability_sum, widen(i32(value) - i32(old)));
    sync();
}

fn load_plane(plane: u32, w: u32) {
    put(plane, w, recorded(PLANES_AT + plane * WORDS + w));
}

fn store_plane(plane: u32, w: u32) {
    record(PLANES_AT + plane * WORDS + w, word(plane, w));
}

// Records of lanes that play alone are woven together, so that neighbours read neighbouring words.
fn load(index: u32) {
    env_index = index;
    record_start = index / WEAVE * WEAVE * RECORD_WORDS + index % WEAVE;
    env = Header(
        vec2u(recorded(0u), recorded(1u)), recorded(2u), 0u, recorded(4u), recorded(5u),
        recorded(6u), recorded(7u), recorded(8u), recorded(9u), recorded(10u), recorded(11u),
        recorded(12u), recorded(13u), vec2u(recorded(14u), recorded(15u)),
        vec3u(recorded(16u), recorded(17u), recorded(18u)), 0u, 0u, 0u, 0u, 0u,
    );
    if GRAPHS > 1u {
        env.graph = recorded(3u);
    }
    if ISOLATION {
        env.isolated = recorded(19u);
    }
    if DECOYS {
        env.placed = recorded(20u);
        env.next_slot = recorded(21u);
    }
    if LIVE_HOPS {
        env.hops_known = recorded(22u);
    }
    load_graph();
    for (var w = lane; w < WORDS; w += TEAM) {
        load_plane(COMPROMISED, w);
        load_plane(SEEN, w);
        load_plane(EXPOSED, w);
        load_plane(EDITED, w);
        load_plane(ENTRY, w);
        load_plane(HIGH_VALUE, w);
        if LOADED_PLANES > ISOLATED {
            load_plane(ISOLATED, w);
        }
        if DECOYS {
            load_plane(TAPPED, w);
        }
    }
    for (var at = lane; at < NOTES; at += TEAM) {
        notes[at] = recorded(HEADER + at);
    }
    sync();
}

// A step forgets the last one's attacks. An environment that takes no step keeps them.
fn load_attacks(keep: bool) {
    for (var w = lane; w < WORDS; w += TEAM) {
        if keep {
            load_plane(ATTACKED, w);
            load_plane(ATTACKING, w);
        } else {
            put(ATTACKED, w, 0u);
            put(ATTACKING, w, 0u);
        }
    }
    sync();
}

fn store(restarted: bool) {
    for (var w = lane; w < WORDS; w += TEAM) {
        store_plane(COMPROMISED, w);
        store_plane(SEEN, w);
        store_plane(EXPOSED, w);
        store_plane(EDITED, w);
        store_plane(ATTACKED, w);
        store_plane(ATTACKING, w);
        if restarted {
            store_plane(ENTRY, w);
            store_plane(HIGH_VALUE, w);
        }
        if ISOLATION {
            store_plane(ISOLATED, w);
        }
        if DECOYS {
            store_plane(TAPPED, w);
        }
    }
    for (var at = lane; at < NOTES; at += TEAM) {
        record(HEADER + at, notes[at]);
    }
    if lane == 0u {
        store_header(restarted);
    }
}

fn store_header(restarted: bool) {
    if restarted {
        record(0u, env.key.x);
        record(1u, env.key.y);
        record(2u, env.episode);
        record(3u, env.graph);
    }
    record(5u, env.t);
    record(6u, env.ending);
    record(7u, env.location);
    record(8u, env.stock);
    record(9u, env.day);
    record(10u, env.compromised);
    record(11u, env.seen);
    record(12u, env.high_values_lost);
    record(13u, env.last_scan);
    record(14u, env.vulnerability_sum.x);
    record(15u, env.vulnerability_sum.y);
    record(16u, env.episode_return.x);
    record(17u, env.episode_return.y);
    record(18u, env.episode_return.z);
    if ISOLATION {
        record(19u, env.isolated);
    }
    if DECOYS {
        record(20u, env.placed);
        record(21u, env.next_slot);
    }
    if LIVE_HOPS {
        record(22u, env.hops_known);
    }
}
