// What every observation shares: what blue may see, and the small arrays that end each row.
// One of the observe_*.wgsl files supplies `observe_body`. Rows are written 16 bytes at a time.

@group(0) @binding(6) var<storage, read_write> observations: array<vec4u>;
@group(0) @binding(7) var<storage, read_write> final_observations: array<vec4u>;

var<private> is_final: bool;

const FLOAT_ONE = 0x3f800000u;

// A lane that plays alone emits its row in order.
fn emit(at: u32, quad: vec4u) {
    if FINALS && is_final {
        final_observations[env_index * ROW_QUADS + at] = quad;
    } else {
        deliver(at, quad);
    }
}

// A word of a plane, or 0 if the game mode hides it.
fn shown(plane: u32, w: u32) -> u32 {
    if plane == ISOLATED {
        return select(0u, isolated_word(w), SHOW_LINKS);
    }
    let visible = (plane == SEEN && SHOW_SEEN) || (plane == ATTACKED && SHOW_ATTACKED)
        || (plane == ATTACKING && SHOW_ATTACKING) || (plane == ENTRY && SHOW_ENTRY)
        || (plane == HIGH_VALUE && SHOW_HIGH_VALUE);
    return select(0u, word(plane, w), visible);
}

fn shown_goal(w: u32) -> u32 {
    return select(0u, bit_in(w, graph.goal), SHOW_GOAL);
}

// The nodes that blue is shown that it must not lose.
fn prized(w: u32) -> u32 {
    return shown(HIGH_VALUE, w) | shown_goal(w);
}

// The floats mean vulnerability, connectivity and skill.
fn scalars() -> vec3u {
    let count = present_count();
    let first = (env.vulnerability_sum.x >> 8u) | (env.vulnerability_sum.y << 24u);
    let second = ((first % count) << 8u) | (env.vulnerability_sum.x & 255u);
    let mean = ((first / count) << 16u) + ((second / count) << 8u) + ((second % count) << 8u) / count;
    let skill = select(env.own_skill - 1u, SHOWN_SKILL, env.own_skill == 0u);
    let all = vec3u(bitcast<u32>(f32(mean) * 3.90625e-7f), graph.connectivity, float_of_units(skill));
    return select(vec3u(), all, vec3(SHOW_MEAN, SHOW_CONNECTIVITY, SHOW_SKILL));
}

fn shown_decoy(slot: u32) -> vec2u {
    if SHOW_LINKS && slot < env.placed {
        return vec2u(decoy_edge(slot).low, decoy_edge(slot).high);
    }
    return vec2u(NONE);
}

fn listed(index: u32) -> u32 {
    return select(NONE, note(FOCUS_NOTES + min(index, FOCUS)), index < FOCUS);
}

// Each of the low four bits becomes the low bit of a byte.
fn spread_nibbles(bits: u32) -> vec4u {
    let nibbles = (vec4u(bits) >> vec4u(0u, 4u, 8u, 12u)) & vec4u(15u);
    return (nibbles * 0x00204081u) & vec4u(0x01010101u);
}

fn observe(ending: bool) {
    is_final = ending;
    if BODY_READS_RECORD || MASKS {
        sync_record();
    }
    observe_body();
    if lane == 0u {
        emit(SCALARS_AT, vec4u(scalars(), env.graph));
    }
    for (var at = lane; at < LIST_AT - DECOYS_AT; at += TEAM) {
        emit(DECOYS_AT + at, vec4u(shown_decoy(2u * at), shown_decoy(2u * at + 1u)));
    }
    for (var at = lane; at < MASK_AT - LIST_AT; at += TEAM) {
        emit(LIST_AT + at, vec4u(listed(4u * at), listed(4u * at + 1u), listed(4u * at + 2u), listed(4u * at + 3u)));
    }
    if MASKS {
        observe_mask();
    } else if lane == 0u && ROW_QUADS > MASK_AT {
        emit(MASK_AT, vec4u());
    }
}

fn observe_mask() {
    for (var at = lane; at < ROW_QUADS - MASK_AT; at += TEAM) {
        var valid = 0u;
        for (var index = 0u; index < 16u; index++) {
            valid |= u32(is_valid(16u * at + index)) << index;
        }
        emit(MASK_AT + at, spread_nibbles(valid));
    }
}
