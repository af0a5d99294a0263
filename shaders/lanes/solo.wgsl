// One lane plays each environment. It has nothing to wait for, and its sums are its own values.

const lane = 0u;
const QUEUE = 32u;

var<private> team_in_workgroup: u32;
var<private> queue_nodes: array<u32, QUEUE>;
var<private> claims: u32;

fn own(index: u32) -> u32 {
    return index;
}

// Returns the environment's index in this dispatch.
fn join_team(workgroup_index: u32, thread: u32) -> u32 {
    team_in_workgroup = thread;
    return workgroup_index * WORKGROUP + thread;
}

fn sync() {}

// Waits for the lanes of the other environments, with which this one writes its observation.
fn sync_workgroup() {
    workgroupBarrier();
}

fn claim(count: u32) -> u32 {
    claims += count;
    return claims - count;
}

fn claimed() -> u32 {
    let count = claims;
    claims = 0u;
    return count;
}

fn team_sum(values: vec3u) -> vec3u {
    return values;
}

fn team_max(value: u32) -> u32 {
    return value;
}

fn team_claim(count: u32) -> vec2u {
    return vec2u(0u, count);
}

fn team_count(flag: bool) -> u32 {
    return u32(flag);
}

fn team_read(value: u32, other: u32) -> u32 {
    return value;
}

fn team_scan(value: vec2u) -> vec4u {
    return vec4u(0u, 0u, value);
}

fn team_runs(count: u32) -> vec2u {
    return vec2u(0u, count);
}

fn team_owner(run: u32, first: u32) -> u32 {
    return 0u;
}
