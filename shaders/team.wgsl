// A team of lanes for each environment: a whole workgroup, or a part of one subgroup.
//
// Every lane holds the same scalars and takes the same branches around barriers. Lanes split the
// words of a plane between them, and a single node is changed between two calls of `sync`.

// The teams of a workgroup interleave their words of each array.
const TEAMS = GROUP / TEAM;
const EIGHTS = (TEAM + 7u) / 8u;

// The records again: for the planes that stay in place and the work area, and for the header and the
// bytes. No word is reached through two bindings.
@group(0) @binding(11) var<storage, read_write> placed_planes: array<atomic<u32>>;
@group(0) @binding(12) var<storage, read_write> record_quads: array<vec4u>;

var<private> lane: u32;
var<private> seat: u32;
var<workgroup> planes: array<atomic<u32>, TEAMS * max(PLANES * WORDS, 1u)>;
var<workgroup> notes: array<u32, TEAMS * (NOTES + 1u)>;

const HAND = min(4u * TEAM, 512u);
var<workgroup> hand: array<u32, TEAMS * HAND>;

// Three sets of results take turns, so that a reduction needs one barrier.
var<workgroup> results: array<atomic<u32>, TEAMS * 9u>;
var<private> result_set: u32;
var<workgroup> lane_values: array<vec2u, GROUP>;
var<workgroup> eighth_values: array<vec2u, TEAMS * EIGHTS>;

fn seated(index: u32) -> u32 {
    return index * TEAMS + seat;
}

fn note_index(at: u32) -> u32 {
    return seated(at);
}

// Returns the environment's index in this dispatch.
fn join_team(group: u32, thread: u32) -> u32 {
    lane = thread % TEAM;
    seat = select(thread / TEAM, 0u, TEAMS == 1u);
    if lane < 3u {
        atomicStore(&results[seated(lane)], 0u);
    }
    return group * TEAMS + seat;
}

// Also waits for writes to the record.
fn sync_record() {
    storageBarrier();
    workgroupBarrier();
}

fn sync() {
    if IN_PLACE {
        storageBarrier();
    }
    workgroupBarrier();
}

// Waits for this set of results, and readies the next.
fn collect() -> u32 {
    let at = result_set;
    result_set = select(at + 3u, 0u, at == 6u);
    if lane < 3u {
        atomicStore(&results[seated(result_set + lane)], 0u);
    }
    sync();
    return at;
}

fn team_sum(values: vec3u) -> vec3u {
    if any(values != vec3u()) {
        atomicAdd(&results[seated(result_set)], values.x);
        atomicAdd(&results[seated(result_set + 1u)], values.y);
        atomicAdd(&results[seated(result_set + 2u)], values.z);
    }
    let at = collect();
    return vec3u(atomicLoad(&results[seated(at)]), atomicLoad(&results[seated(at + 1u)]), atomicLoad(&results[seated(at + 2u)]));
}

fn team_max(value: u32) -> u32 {
    if value != 0u {
        atomicMax(&results[seated(result_set)], value);
    }
    return claimed();
}

// The two-word sum over the lanes before this one, then over all lanes.
fn team_scan(value: vec2u) -> vec4u {
    sync();
    lane_values[seated(lane)] = value;
    workgroupBarrier();
    var before = vec2u();
    for (var other = lane & ~7u; other < lane; other++) {
        before = add(before, lane_values[seated(other)]);
    }
    if lane % 8u == min(7u, TEAM - 1u) {
        eighth_values[seated(lane / 8u)] = add(before, value);
    }
    workgroupBarrier();
    var total = vec2u();
    var start = vec2u();
    for (var eighth = 0u; eighth < EIGHTS; eighth++) {
        start = select(start, total, eighth == lane / 8u);
        total = add(total, eighth_values[seated(eighth)]);
    }
    return vec4u(add(start, before), total);
}

// Takes a run of places, and returns the first. `claimed` waits for all lanes, and counts theirs.
fn claim(count: u32) -> u32 {
    return atomicAdd(&results[seated(result_set)], count);
}

fn claimed() -> u32 {
    return atomicLoad(&results[seated(collect())]);
}

fn held_index(plane: u32, w: u32) -> u32 {
    return seated(place_of(plane) * WORDS + w);
}

fn plane_word(plane: u32, w: u32) -> u32 {
    if is_held(plane) {
        return atomicLoad(&planes[held_index(plane, w)]);
    }
    return atomicLoad(&placed_planes[record_start + in_record(plane, w)]);
}

fn put_word(plane: u32, w: u32, mask: u32) {
    if is_held(plane) {
        atomicStore(&planes[held_index(plane, w)], mask);
    } else {
        atomicStore(&placed_planes[record_start + in_record(plane, w)], mask);
    }
}

fn raise_word(plane: u32, w: u32, mask: u32) {
    if mask == 0u {
        return;
    }
    if is_held(plane) {
        atomicOr(&planes[held_index(plane, w)], mask);
    } else {
        atomicOr(&placed_planes[record_start + in_record(plane, w)], mask);
    }
}

fn clear(plane: u32, w: u32, mask: u32) {
    if is_held(plane) {
        atomicAnd(&planes[held_index(plane, w)], ~mask);
    } else {
        atomicAnd(&placed_planes[record_start + in_record(plane, w)], ~mask);
    }
}

fn recorded_quad(at: u32) -> vec4u {
    return record_quads[env_index * (RECORD_WORDS / 4u) + at];
}

fn record_quad(at: u32, quad: vec4u) {
    record_quads[env_index * (RECORD_WORDS / 4u) + at] = quad;
}

// The record's work area, which holds distances.
fn work(at: u32) -> u32 {
    return atomicLoad(&placed_planes[record_start + WORK_AT + at]);
}

fn set_work(at: u32, value: u32) {
    atomicStore(&placed_planes[record_start + WORK_AT + at], value);
}

fn add_work(at: u32, amount: u32) {
    atomicAdd(&placed_planes[record_start + WORK_AT + at], amount);
}

fn deliver(at: u32, quad: vec4u) {
    observations[row_index * ROW_QUADS + at] = quad;
}
