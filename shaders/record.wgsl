// An environment's record: what a step takes from it, and puts back.

// Notes are the small things that follow the header: three words for each decoy slot, the focus
// list, and the nodes of lone planes.
const FOCUS_NOTES = FOCUS_AT - HEADER;
const LONE_NOTES = FOCUS_NOTES + FOCUS;
const NOTES = LONE_NOTES + select(0u, 3u, LONE_PLANES != 0u);

@group(0) @binding(4) var<storage, read_write> records: array<u32>;

var<private> record_start: u32;

fn recorded(at: u32) -> u32 {
    return records[record_start + at * WEAVE];
}

fn record(at: u32, value: u32) {
    records[record_start + at * WEAVE] = value;
}

fn note(at: u32) -> u32 {
    return notes[note_index(at)];
}

fn set_note(at: u32, value: u32) {
    notes[note_index(at)] = value;
}

fn kept(plane: u32, w: u32) -> u32 {
    return recorded(in_record(plane, w));
}

fn fetch(plane: u32, w: u32) -> u32 {
    if is_held(plane) {
        return kept(plane, w);
    }
    return 0u;
}

fn hold(plane: u32, w: u32, mask: u32) {
    if is_held(plane) {
        put(plane, w, mask);
    }
}

fn keep(plane: u32, w: u32) {
    if is_held(plane) {
        record(in_record(plane, w), word(plane, w));
    }
}

// A word of each plane that a step starts from.
struct Column {
    first: vec4u,
    second: vec4u,
}

fn fetch_column(w: u32) -> Column {
    if w >= WORDS {
        return Column();
    }
    var entry: u32;
    if graph.entry_draws == 0u {
        entry = table_word(graph.entry, w);
    } else {
        entry = fetch(ENTRY, w);
    }
    return Column(
        vec4u(fetch(COMPROMISED, w), fetch(SEEN, w), fetch(EXPOSED, w), fetch(EDITED, w)),
        vec4u(entry, fetch(HIGH_VALUE, w), fetch(ISOLATED, w), fetch(TAPPED, w)),
    );
}

fn hold_column(w: u32, column: Column) {
    if w < WORDS {
        hold(COMPROMISED, w, column.first.x);
        hold(SEEN, w, column.first.y);
        hold(EXPOSED, w, column.first.z);
        hold(EDITED, w, column.first.w);
        hold(ENTRY, w, column.second.x);
        hold(HIGH_VALUE, w, column.second.y);
        hold(ISOLATED, w, column.second.z);
        hold(TAPPED, w, column.second.w);
    }
}

fn load_header() {
    let q = array(recorded_quad(0u), recorded_quad(1u), recorded_quad(2u), recorded_quad(3u), recorded_quad(4u));
    var last = vec4u();
    if DECOYS || LIVE_HOPS || PACKS {
        last = recorded_quad(5u);
    }
    env = Header(
        q[0].xy, q[0].z, q[0].w * u32(GRAPHS > 1u), q[1].x, q[1].y, q[1].z, q[1].w, q[2].x, q[2].y, q[2].z,
        q[2].w, q[3].x, q[3].y, q[3].zw, q[4].xyz, q[4].w * u32(ISOLATION), last.x * u32(DECOYS), last.y, last.z, last.w,
    );
}

// Three columns are asked for before any is used, so that their waits overlap.
fn load_planes() {
    for (var turn = 0u; turn < RUN; turn += 3u) {
        let w = turn * TEAM + lane;
        let next = select(vec2u(WORDS), w + vec2u(TEAM, 2u * TEAM), turn + vec2u(1u, 2u) < vec2u(RUN));
        let columns = array(fetch_column(w), fetch_column(next.x), fetch_column(next.y));
        hold_column(w, columns[0]);
        hold_column(next.x, columns[1]);
        hold_column(next.y, columns[2]);
    }
}

// Records of lanes that play alone are woven together, so that neighbours read neighbouring words.
fn load() {
    record_start = env_index / WEAVE * WEAVE * RECORD_WORDS + env_index % WEAVE;
    load_header();
    load_graph();
    var first_note = 0u;
    if lane < NOTES {
        first_note = recorded(HEADER + lane);
    }
    if HELD_PLANES != 0u {
        load_planes();
    }
    set_note(min(lane, NOTES), first_note);
    for (var at = lane + TEAM; at < NOTES; at += TEAM) {
        set_note(at, recorded(HEADER + at));
    }
    sync();
}

// A step forgets the last one's attacks, so only an environment that takes none needs them.
fn load_attacks() {
    for (var w = lane; w < WORDS; w += TEAM) {
        hold(ATTACKED, w, fetch(ATTACKED, w));
        hold(ATTACKING, w, fetch(ATTACKING, w));
    }
    sync();
}

fn store(restarted: bool) {
    for (var w = lane; w < WORDS; w += TEAM) {
        keep(COMPROMISED, w);
        keep(SEEN, w);
        keep(EXPOSED, w);
        keep(EDITED, w);
        keep(ATTACKED, w);
        keep(ATTACKING, w);
        keep(ISOLATED, w);
        keep(TAPPED, w);
        if restarted {
            keep(ENTRY, w);
            keep(HIGH_VALUE, w);
        }
    }
    for (var at = lane; at < NOTES; at += TEAM) {
        if at >= LONE_NOTES {
            keep_lone(ATTACKING + at - LONE_NOTES, recorded(HEADER + at) - 1u, note(at) - 1u);
        }
        record(HEADER + at, note(at));
    }
    if lane == 0u {
        store_header(restarted);
    }
}

// The host reads the plane itself.
fn keep_lone(plane: u32, before: u32, now: u32) {
    if before != now && before != NONE {
        record(in_record(plane, before / 32u), 0u);
    }
    if before != now && now != NONE {
        record(in_record(plane, now / 32u), bit(now));
    }
}

fn store_header(restarted: bool) {
    if restarted {
        record_quad(0u, vec4u(env.key, env.episode, env.graph));
    }
    record_quad(1u, vec4u(env.own_skill, env.t, env.ending, env.location));
    record_quad(2u, vec4u(env.stock, env.day, env.compromised, env.seen));
    record_quad(3u, vec4u(env.high_values_lost, env.last_scan, env.vulnerability_sum));
    record_quad(4u, vec4u(env.episode_return, env.isolated));
    if DECOYS || LIVE_HOPS || PACKS {
        record_quad(5u, vec4u(env.placed, env.next_slot, env.hops_known, env.packed_chunks));
    }
}
