// One lane for each environment: nothing to wait for, and working memory of its own.

const lane = 0u;

// Planes are held only if they have at most four words, and are then in registers.
var<private> planes: array<vec4u, max(PLANES, 1u)>;
var<private> notes: array<u32, NOTES + 1u>;
var<private> seat: u32;

const HAND = 32u;
var<private> hand: array<u32, HAND>;
var<private> claims: u32;

// An odd pitch keeps the lanes on different banks.
const PITCH = TILE | 1u;
var<workgroup> tile: array<vec4u, GROUP * PITCH>;

fn note_index(at: u32) -> u32 {
    return at;
}

// Returns the environment's index in this dispatch.
fn join_team(group: u32, thread: u32) -> u32 {
    seat = thread;
    return group * GROUP + thread;
}

fn plane_word(plane: u32, w: u32) -> u32 {
    if is_held(plane) {
        return part_of(planes[place_of(plane)], select(w, 0u, WORDS == 1u));
    }
    return kept(plane, w);
}

fn put_word(plane: u32, w: u32, mask: u32) {
    if is_held(plane) {
        planes[place_of(plane)] = with_part(planes[place_of(plane)], select(w, 0u, WORDS == 1u), mask);
    } else {
        record(in_record(plane, w), mask);
    }
}

fn raise_word(plane: u32, w: u32, mask: u32) {
    if is_held(plane) {
        planes[place_of(plane)] |= with_part(vec4u(), select(w, 0u, WORDS == 1u), mask);
    } else if mask != 0u {
        put_word(plane, w, plane_word(plane, w) | mask);
    }
}

fn clear(plane: u32, w: u32, mask: u32) {
    if is_held(plane) {
        planes[place_of(plane)] &= ~with_part(vec4u(), select(w, 0u, WORDS == 1u), mask);
    } else {
        put_word(plane, w, plane_word(plane, w) & ~mask);
    }
}

fn recorded_quad(at: u32) -> vec4u {
    return vec4u(recorded(4u * at), recorded(4u * at + 1u), recorded(4u * at + 2u), recorded(4u * at + 3u));
}

fn record_quad(at: u32, quad: vec4u) {
    record(4u * at, quad.x);
    record(4u * at + 1u, quad.y);
    record(4u * at + 2u, quad.z);
    record(4u * at + 3u, quad.w);
}

fn work(at: u32) -> u32 {
    return recorded(WORK_AT + at);
}

fn set_work(at: u32, value: u32) {
    record(WORK_AT + at, value);
}

fn add_work(at: u32, amount: u32) {
    set_work(at, work(at) + amount);
}

// The lanes pool a few quads of their rows, so that neighbouring lanes write neighbouring quads.
fn deliver(at: u32, quad: vec4u) {
    if TILE == 1u {
        if is_covered(env_index) {
            observations[row_index * ROW_QUADS + at] = quad;
        }
        return;
    }
    tile[seat * PITCH + at % TILE] = quad;
    if at % TILE == TILE - 1u || at == ROW_QUADS - 1u {
        workgroupBarrier();
        let first = at - at % TILE;
        for (var turn = 0u; turn < TILE; turn++) {
            let owner = (turn * GROUP + seat) / TILE;
            let part = (turn * GROUP + seat) % TILE;
            if first + part < ROW_QUADS && is_covered(env_index - seat + owner) {
                observations[(row_index - seat + owner) * ROW_QUADS + first + part] = tile[owner * PITCH + part];
            }
        }
        workgroupBarrier();
    }
}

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

fn claim(count: u32) -> u32 {
    claims += count;
    return claims - count;
}

fn claimed() -> u32 {
    let count = claims;
    claims = 0u;
    return count;
}
