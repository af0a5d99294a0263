// One lane for each environment: nothing to wait for, and working memory of its own.

const lane = 0u;

var<private> planes: array<u32, PLANES * WORDS>;
var<private> notes: array<u32, NOTES + 1u>;

// Returns the environment's index in this dispatch.
fn join_team(group: u32, thread: u32) -> u32 {
    return group * GROUP + thread;
}

// With one word a plane, every index is a constant and the planes stay in registers.
fn plane_index(plane: u32, w: u32) -> u32 {
    return place_of(plane) * WORDS + select(w, 0u, WORDS == 1u);
}

fn word(plane: u32, w: u32) -> u32 {
    return planes[plane_index(plane, w)];
}

fn put(plane: u32, w: u32, mask: u32) {
    planes[plane_index(plane, w)] = mask;
}

fn raise(plane: u32, w: u32, mask: u32) {
    planes[plane_index(plane, w)] |= mask;
}

fn clear(plane: u32, w: u32, mask: u32) {
    planes[plane_index(plane, w)] &= ~mask;
}

fn empty_lone_planes() {}

fn sync() {}

fn sync_record() {}

fn team_sum(values: vec3u) -> vec3u {
    return values;
}

fn team_max(value: u32) -> u32 {
    return value;
}

fn team_scan(value: vec2u) -> vec4u {
    return vec4u(0u, 0u, value);
}
