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

// Working memory holds those of the record's planes that the game uses, and these for passing
// results. Its size decides how many environments a GPU plays at once (src/gpu/variant.rs).
const MARKED = 10u;
const FRONTIER = 11u;
const VISITED = 12u;

fn is_held(plane: u32) -> bool {
    return (HELD_PLANES & bit(plane)) != 0u;
}

fn place_of(plane: u32) -> u32 {
    return countOneBits(HELD_PLANES & (bit(plane) - 1u));
}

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

fn kept(plane: u32, w: u32) -> u32 {
    return recorded(PLANES_AT + plane * WORDS + w);
}

fn kept_first_four(w: u32) -> vec4u {
    return vec4u(kept(COMPROMISED, w), kept(SEEN, w), kept(EXPOSED, w), kept(EDITED, w));
}

// A word of each plane that a step starts from.
struct Column {
    first: vec4u,
    entry: u32,
    high_value: u32,
    isolated: u32,
    tapped: u32,
}

fn fetch_column(w: u32) -> Column {
    var column = Column();
    if w < WORDS {
        column.first = kept_first_four(w);
        if graph.entry_draws == 0u {
            column.entry = table_word(graph.entry, w);
        } else {
            column.entry = kept(ENTRY, w);
        }
        column.high_value = kept(HIGH_VALUE, w);
        if ISOLATION {
            column.isolated = kept(ISOLATED, w);
        }
        if DECOYS {
            column.tapped = kept(TAPPED, w);
        }
    }
    return column;
}

fn put_column(w: u32, column: Column) {
    if w < WORDS {
        put(COMPROMISED, w, column.first.x);
        put(SEEN, w, column.first.y);
        put(EXPOSED, w, column.first.z);
        put(EDITED, w, column.first.w);
        put(ATTACKED, w, 0u);
        put(ATTACKING, w, 0u);
        put(ENTRY, w, column.entry);
        put(HIGH_VALUE, w, column.high_value);
        if ISOLATION {
            put(ISOLATED, w, column.isolated);
        }
        if DECOYS {
            put(TAPPED, w, column.tapped);
        }
    }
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
    // Three columns are asked for before any is used, so that their waits overlap.
    for (var w = lane; w < WORDS; w += 3u * TEAM) {
        let first = fetch_column(w);
        let second = fetch_column(select(WORDS, w + TEAM, RUN > 1u));
        let third = fetch_column(select(WORDS, w + 2u * TEAM, RUN > 2u));
        put_column(w, first);
        put_column(select(WORDS, w + TEAM, RUN > 1u), second);
        put_column(select(WORDS, w + 2u * TEAM, RUN > 2u), third);
    }
    for (var at = lane; at < NOTES; at += TEAM) {
        notes[at] = recorded(HEADER + at);
    }
    sync();
}

// A step forgets the last one's attacks. An environment that takes no step keeps them.
fn load_attacks() {
    for (var w = lane; w < WORDS; w += TEAM) {
        raise(ATTACKED, w, kept(ATTACKED, w));
        raise(ATTACKING, w, kept(ATTACKING, w));
    }
    sync();
}

fn store(restarted: bool) {
    for (var w = lane; w < WORDS; w += TEAM) {
        // On a large graph most words stay as they were, and the old ones are still in the cache.
        let now = vec4u(word(COMPROMISED, w), word(SEEN, w), word(EXPOSED, w), word(EDITED, w));
        if RUN < 2u || TEAM == 1u || any(now != kept_first_four(w)) {
            store_plane(COMPROMISED, w);
            store_plane(SEEN, w);
            store_plane(EXPOSED, w);
            store_plane(EDITED, w);
        }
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
