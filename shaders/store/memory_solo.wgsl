// Where a lane that plays alone keeps its planes and notes.

// Planes are cached only if they have at most four words, and are then in registers.
var<private> cache: array<vec4u, max(CACHED_COUNT, 1u)>;
var<private> notes: array<u32, NOTES + 1u>;
var<private> contenders: array<u32, CONTENDERS>;
var<private> short_row: array<vec4u, select(1u, ROW_QUADS, TILE == 1u)>;

// An odd pitch keeps the lanes on different banks of workgroup memory.
const PITCH = TILE | 1u;
var<workgroup> tile: array<vec4u, WORKGROUP * PITCH>;

fn load_word(plane: u32, w: u32) -> u32 {
    if is_cached(plane) {
        return part_of(cache[place_in_cache(plane)], select(w, 0u, WORDS == 1u));
    }
    return recorded(in_record(plane, w));
}

fn store_word(plane: u32, w: u32, mask: u32) {
    if is_cached(plane) {
        cache[place_in_cache(plane)] = with_part(cache[place_in_cache(plane)], select(w, 0u, WORDS == 1u), mask);
    } else {
        record(in_record(plane, w), mask);
    }
}

fn set_bits(plane: u32, w: u32, mask: u32) {
    if is_cached(plane) {
        cache[place_in_cache(plane)] |= with_part(vec4u(), select(w, 0u, WORDS == 1u), mask);
    } else if mask != 0u {
        store_word(plane, w, load_word(plane, w) | mask);
    }
}

fn clear_bits(plane: u32, w: u32, mask: u32) {
    if is_cached(plane) {
        cache[place_in_cache(plane)] &= ~with_part(vec4u(), select(w, 0u, WORDS == 1u), mask);
    } else {
        store_word(plane, w, load_word(plane, w) & ~mask);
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

// Memory is fastest when neighbouring quads arrive together. So a short row is kept until it is whole.
fn write_short_row(at: u32, quad: vec4u) {
    short_row[at] = quad;
    if at == ROW_QUADS - 1u && is_covered(env_index) {
        for (var part = 0u; part < ROW_QUADS; part++) {
            observations[row_index * ROW_QUADS + part] = short_row[part];
        }
    }
}

// The lanes pool a few quads of longer rows, so that neighbouring lanes write neighbouring quads.
// Either way, each must write its whole row, in order.
fn write_observation(at: u32, quad: vec4u) {
    if TILE == 1u {
        write_short_row(at, quad);
        return;
    }
    let thread = team_in_workgroup;
    tile[thread * PITCH + at % TILE] = quad;
    if at % TILE == TILE - 1u || at == ROW_QUADS - 1u {
        sync_workgroup();
        let first = at - at % TILE;
        for (var turn = 0u; turn < TILE; turn++) {
            let owner = (turn * WORKGROUP + thread) / TILE;
            let part = (turn * WORKGROUP + thread) % TILE;
            if first + part < ROW_QUADS && is_covered(env_index - thread + owner) {
                observations[(row_index - thread + owner) * ROW_QUADS + first + part] = tile[owner * PITCH + part];
            }
        }
        sync_workgroup();
    }
}
