// Where a team keeps its planes and notes. `memory_solo.wgsl` has the same functions for one lane.
//
// Many lanes may add bits to one word at once. No lane loads or stores a word while another changes
// it, and src/kernel/spirv relies on that.

// The records again: for planes and distances, and for the header and the vulnerabilities' bytes.
// No word is reached through two bindings unless the team has waited in between.
@group(0) @binding(11) var<storage, read_write> record_atomics: array<atomic<u32>>;
@group(0) @binding(12) var<storage, read_write> record_quads: array<vec4u>;

var<workgroup> cache: array<atomic<u32>, TEAMS * max(CACHED_COUNT * WORDS, 1u)>;
var<workgroup> notes: array<u32, TEAMS * (NOTES + 1u)>;
var<workgroup> contenders: array<u32, TEAMS * CONTENDERS>;

fn in_cache(plane: u32, w: u32) -> u32 {
    return own(place_in_cache(plane) * WORDS + w);
}

fn load_word(plane: u32, w: u32) -> u32 {
    if is_cached(plane) {
        return atomicLoad(&cache[in_cache(plane, w)]);
    }
    return atomicLoad(&record_atomics[record_start + in_record(plane, w)]);
}

fn store_word(plane: u32, w: u32, mask: u32) {
    if is_cached(plane) {
        atomicStore(&cache[in_cache(plane, w)], mask);
    } else {
        atomicStore(&record_atomics[record_start + in_record(plane, w)], mask);
    }
}

fn set_bits(plane: u32, w: u32, mask: u32) {
    if mask == 0u {
        return;
    }
    if is_cached(plane) {
        atomicOr(&cache[in_cache(plane, w)], mask);
    } else {
        atomicOr(&record_atomics[record_start + in_record(plane, w)], mask);
    }
}

fn clear_bits(plane: u32, w: u32, mask: u32) {
    if is_cached(plane) {
        atomicAnd(&cache[in_cache(plane, w)], ~mask);
    } else {
        atomicAnd(&record_atomics[record_start + in_record(plane, w)], ~mask);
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
    return atomicLoad(&record_atomics[record_start + WORK_AT + at]);
}

fn set_work(at: u32, value: u32) {
    atomicStore(&record_atomics[record_start + WORK_AT + at], value);
}

fn add_work(at: u32, amount: u32) {
    atomicAdd(&record_atomics[record_start + WORK_AT + at], amount);
}

fn write_observation(at: u32, quad: vec4u) {
    observations[row_index * ROW_QUADS + at] = quad;
}
