// Red's view: a body in one of three layouts, its small numbers, and its mask.

fn red_flag_bytes(chunk: u32) -> vec4u {
    var bytes = vec4u();
    for (var flag = 0u; flag < 8u; flag++) {
        bytes |= spread_bits(field(part_of(red_flags(chunk / 2u, flag / 4u), flag % 4u), 16u, chunk), flag);
    }
    return bytes;
}

fn red_degree_bytes(chunk: u32) -> vec4u {
    var bytes = vec4u();
    for (var rest = field(known_to_red(chunk / 2u), 16u, chunk); rest != 0u; rest &= rest - 1u) {
        let at = firstTrailingBit(rest);
        bytes |= with_part(vec4u(), at / 4u, min(degree_of(16u * chunk + at), 255u) << (8u * (at % 4u)));
    }
    return bytes;
}

// Three bytes a node: a row of flags, a row of vulnerabilities, and a row of numbers of neighbours.
fn observe_red_packed() {
    for (var chunk = lane; chunk < CHUNKS; chunk += TEAM) {
        emit(chunk, red_flag_bytes(chunk));
    }
    for (var chunk = lane; chunk < CHUNKS; chunk += TEAM) {
        emit(CHUNKS + chunk, only_bytes_of(known_to_red(chunk / 2u), chunk, bytes_of(chunk, chunk_place(chunk))));
    }
    for (var chunk = lane; chunk < CHUNKS; chunk += TEAM) {
        emit(2u * CHUNKS + chunk, red_degree_bytes(chunk));
    }
}

fn observe_red_nodes() {
    for (var at = lane; at < RED_SCALARS_AT; at += TEAM) {
        emit(at, red_features(at / 3u, at % 3u));
    }
}

fn observe_for_red() {
    find_candidates();
    if RED_FOCUS > 0u {
        observe_red_focus();
    } else if RED_IS_PACKED {
        observe_red_packed();
    } else {
        observe_red_nodes();
    }
    if is_leader() {
        emit(RED_SCALARS_AT, vec4u(float_of_progress(), env.stock, 0u, env.graph));
    }
    // Past the mask, or with none, this writes the padding.
    for (var at = lane; at < RED_QUADS - RED_SCALARS_AT - 1u; at += TEAM) {
        var valid = 0u;
        for (var index = 0u; index < 16u && RED_MASKS; index++) {
            valid |= u32(is_valid_for_red(16u * at + index)) << index;
        }
        emit(RED_SCALARS_AT + 1u + at, spread_bits(valid, 0u));
    }
}
