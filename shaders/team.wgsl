// One workgroup for each environment.
//
// Every lane holds the same scalars and takes the same branches around barriers. Lanes split the
// words of a plane between them, and a single node is changed between two calls of `sync`.

var<private> lane: u32;
var<workgroup> notes: array<u32, NOTES + 1u>;

// Three sets of results take turns, so that a reduction needs one barrier.
var<workgroup> results: array<atomic<u32>, 9>;
var<private> result_set: u32;
var<workgroup> lane_values: array<vec2u, TEAM>;
var<workgroup> eighth_values: array<vec2u, TEAM / 8u>;

// Returns the environment's index in this dispatch.
fn join_team(group: u32, thread: u32) -> u32 {
    lane = thread;
    if lane < 3u {
        atomicStore(&results[lane], 0u);
    }
    empty_lone_planes();
    return group;
}

// A plane that never has more than one node is held as that node's number.
var<workgroup> lone_nodes: array<u32, 3>;

fn is_lone(plane: u32) -> bool {
    return (LONE_PLANES & bit(plane)) != 0u;
}

// It comes before such planes are written anew, since `put` can only add to them.
fn empty_lone_planes() {
    sync();
    if LONE_PLANES != 0u {
        if lane < 3u {
            lone_nodes[lane] = NONE;
        }
        sync();
    }
}

// Also waits for writes to the record, which costs more.
fn sync_record() {
    storageBarrier();
    workgroupBarrier();
}

// Waits for this set of results, and readies the next.
fn collect() -> u32 {
    let at = result_set;
    result_set = select(at + 3u, 0u, at == 6u);
    if lane < 3u {
        atomicStore(&results[result_set + lane], 0u);
    }
    sync();
    return at;
}

fn team_sum(values: vec3u) -> vec3u {
    if any(values != vec3u()) {
        atomicAdd(&results[result_set], values.x);
        atomicAdd(&results[result_set + 1u], values.y);
        atomicAdd(&results[result_set + 2u], values.z);
    }
    let at = collect();
    return vec3u(atomicLoad(&results[at]), atomicLoad(&results[at + 1u]), atomicLoad(&results[at + 2u]));
}

fn team_max(value: u32) -> u32 {
    if value != 0u {
        atomicMax(&results[result_set], value);
    }
    return atomicLoad(&results[collect()]);
}

// The two-word sum over the lanes before this one, then over all lanes.
fn team_scan(value: vec2u) -> vec4u {
    sync();
    lane_values[lane] = value;
    workgroupBarrier();
    var before = vec2u();
    for (var other = lane & ~7u; other < lane; other++) {
        before = add(before, lane_values[other]);
    }
    if lane % 8u == 7u {
        eighth_values[lane / 8u] = add(before, value);
    }
    workgroupBarrier();
    var total = vec2u();
    var start = vec2u();
    for (var eighth = 0u; eighth < TEAM / 8u; eighth++) {
        start = select(start, total, eighth == lane / 8u);
        total = add(total, eighth_values[eighth]);
    }
    return vec4u(add(start, before), total);
}

fn word(plane: u32, w: u32) -> u32 {
    if is_lone(plane) {
        return bit_in(w, lone_nodes[plane - ATTACKING]);
    }
    return atomicLoad(&planes[plane_index(plane, w)]);
}

fn put(plane: u32, w: u32, mask: u32) {
    if is_lone(plane) {
        raise(plane, w, mask);
    } else {
        atomicStore(&planes[plane_index(plane, w)], mask);
    }
}

fn raise(plane: u32, w: u32, mask: u32) {
    if mask != 0u && is_lone(plane) {
        lone_nodes[plane - ATTACKING] = lowest(w, mask);
    } else if mask != 0u {
        atomicOr(&planes[plane_index(plane, w)], mask);
    }
}

fn clear(plane: u32, w: u32, mask: u32) {
    atomicAnd(&planes[plane_index(plane, w)], ~mask);
}
