// Two bytes a node: a row of flags, then a row of vulnerabilities.

// Each lane reads only the bytes that it wrote itself.
const BODY_READS_RECORD = false;

fn flags_of(chunk: u32) -> vec4u {
    let w = chunk / 2u;
    let shift = 16u * (chunk % 2u);
    var flags = spread_nibbles(shown(SEEN, w) >> shift)
        | (spread_nibbles(shown(ATTACKED, w) >> shift) << vec4u(1u))
        | (spread_nibbles(shown(ISOLATED, w) >> shift) << vec4u(5u));
    // Most chunks are all present, and hold no special node.
    if (((prized(w) | shown(ENTRY, w) | shown(ATTACKING, w) | ~present(w)) >> shift) & 0xffffu) == 0u {
        return flags | vec4u(0x80808080u);
    }
    return flags
        | (spread_nibbles(shown(ATTACKING, w) >> shift) << vec4u(2u))
        | (spread_nibbles(shown(HIGH_VALUE, w) >> shift) << vec4u(3u))
        | (spread_nibbles(shown(ENTRY, w) >> shift) << vec4u(4u))
        | (spread_nibbles(shown_goal(w) >> shift) << vec4u(6u))
        | (spread_nibbles(present(w) >> shift) << vec4u(7u));
}

fn edited_in(chunk: u32) -> u32 {
    return (word(EDITED, chunk / 2u) >> (16u * (chunk % 2u))) & 0xffffu;
}

fn own_bytes(chunk: u32) -> vec4u {
    if SHOW_VULNERABILITY && chunk < CHUNKS && edited_in(chunk) != 0u {
        let at = BYTES_AT + 4u * chunk;
        return vec4u(recorded(at), recorded(at + 1u), recorded(at + 2u), recorded(at + 3u));
    }
    return vec4u();
}

// The graph's shared bytes, with this environment's edits laid over them.
fn emit_bytes(chunk: u32, own: vec4u) {
    if chunk < CHUNKS {
        var bytes = vec4u();
        if SHOW_VULNERABILITY && chunk * 16u < graph.nodes {
            bytes = table_quads[graph.bytes / 4u + chunk];
        }
        emit(CHUNKS + chunk, bytes ^ ((bytes ^ own) & (spread_nibbles(edited_in(chunk)) * 255u)));
    }
}

// The flags are written while the edits of three chunks are on their way from memory.
fn observe_body() {
    for (var chunk = lane; chunk < CHUNKS; chunk += 3u * TEAM) {
        let second = select(CHUNKS, chunk + TEAM, TEAM < CHUNKS);
        let third = select(CHUNKS, chunk + 2u * TEAM, 2u * TEAM < CHUNKS);
        let own = array(own_bytes(chunk), own_bytes(second), own_bytes(third));
        for (var next = chunk; next < min(chunk + 3u * TEAM, CHUNKS); next += TEAM) {
            emit(next, flags_of(next));
        }
        emit_bytes(chunk, own[0]);
        emit_bytes(second, own[1]);
        emit_bytes(third, own[2]);
    }
}
