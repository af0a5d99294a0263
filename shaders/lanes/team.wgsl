// A team of lanes plays each environment: a whole workgroup, or a part of one subgroup.
//
// Every lane of a team holds the same header and takes the same branches around a wait.
// `solo.wgsl` has the same functions for a lane that plays alone.

const TEAMS = WORKGROUP / TEAM;
const EIGHTS = (TEAM + 7u) / 8u;
const QUEUE = min(4u * TEAM, 512u);

var<private> lane: u32;
var<private> team_in_workgroup: u32;
var<workgroup> queue_nodes: array<u32, TEAMS * QUEUE>;

// Three sets of results take turns, so that a reduction needs only one wait.
var<workgroup> results: array<atomic<u32>, TEAMS * 9u>;
var<private> result_set: u32;
var<workgroup> lane_values: array<vec2u, WORKGROUP>;
var<workgroup> eighth_values: array<vec2u, TEAMS * EIGHTS>;

// Where this team's element lies in an array of the workgroup, whose teams interleave theirs.
fn own(index: u32) -> u32 {
    return index * TEAMS + team_in_workgroup;
}

// Returns the environment's index in this dispatch.
fn join_team(workgroup_index: u32, thread: u32) -> u32 {
    lane = thread % TEAM;
    team_in_workgroup = select(thread / TEAM, 0u, TEAMS == 1u);
    if lane < 3u {
        atomicStore(&results[own(lane)], 0u);
    }
    return workgroup_index * TEAMS + team_in_workgroup;
}

// Waits for the whole team, and for its writes to the record and to workgroup memory.
fn sync() {
    storageBarrier();
    workgroupBarrier();
}

// Waits for this set of results, and readies the next.
fn collect() -> u32 {
    let at = result_set;
    result_set = select(at + 3u, 0u, at == 6u);
    if lane < 3u {
        atomicStore(&results[own(result_set + lane)], 0u);
    }
    sync();
    return at;
}

// Takes a run of places, and returns the first. `claimed` waits for all lanes, and counts theirs.
fn claim(count: u32) -> u32 {
    return atomicAdd(&results[own(result_set)], count);
}

fn claimed() -> u32 {
    return atomicLoad(&results[own(collect())]);
}

fn team_sum(values: vec3u) -> vec3u {
    if any(values != vec3u()) {
        atomicAdd(&results[own(result_set)], values.x);
        atomicAdd(&results[own(result_set + 1u)], values.y);
        atomicAdd(&results[own(result_set + 2u)], values.z);
    }
    let at = collect();
    return vec3u(atomicLoad(&results[own(at)]), atomicLoad(&results[own(at + 1u)]), atomicLoad(&results[own(at + 2u)]));
}

fn team_max(value: u32) -> u32 {
    if value != 0u {
        atomicMax(&results[own(result_set)], value);
    }
    return claimed();
}

// Every lane takes a run of places, in any order. It gets its first, and the number that all took.
fn team_claim(count: u32) -> vec2u {
    var first = 0u;
    if count != 0u {
        first = claim(count);
    }
    return vec2u(first, claimed());
}

fn team_count(flag: bool) -> u32 {
    return team_claim(u32(flag)).y;
}

// The value that the lane of this number gave. This does not count as a wait, nor does `team_runs`.
fn team_read(value: u32, other: u32) -> u32 {
    lane_values[own(lane)].x = value;
    workgroupBarrier();
    let theirs = lane_values[own(other % TEAM)].x;
    workgroupBarrier();
    return theirs;
}

// The two-word sum over the lanes before this one, then over all lanes.
fn team_scan(value: vec2u) -> vec4u {
    sync();
    lane_values[own(lane)] = value;
    workgroupBarrier();
    var before = vec2u();
    for (var other = lane & ~7u; other < lane; other++) {
        before = add(before, lane_values[own(other)]);
    }
    if lane % 8u == min(7u, TEAM - 1u) {
        eighth_values[own(lane / 8u)] = add(before, value);
    }
    workgroupBarrier();
    var total = vec2u();
    var start = vec2u();
    for (var eighth = 0u; eighth < EIGHTS; eighth++) {
        start = select(start, total, eighth == lane / 8u);
        total = add(total, eighth_values[own(eighth)]);
    }
    return vec4u(add(start, before), total);
}

// Every lane takes a run of places, which `team_owner` can then trace back to it. It gets its first place,
// and one that no run goes past, which is below 2^23. Runs may have gaps between them.
fn team_runs(count: u32) -> vec2u {
    // One claim gives the run both its places and its rank, so the two are in the same order.
    let before = claim((count << 9u) + 1u);
    lane_values[own(before % 512u)] = vec2u(before >> 9u, lane);
    return vec2u(before, claimed()) >> vec2u(9u);
}

// The lane of the last run that starts at or before the place `first + lane`. `run` is where this lane's
// own starts. A wait must come between the last of these and any other use of the team.
fn team_owner(run: u32, first: u32) -> u32 {
    var rank = 0u;
    for (var half = TEAM / 2u; half > 0u; half /= 2u) {
        rank += select(0u, half, lane_values[own(rank + half)].x <= first + lane);
    }
    return lane_values[own(rank)].y;
}
