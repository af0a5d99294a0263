// Two bytes a node: a row of flags, then a row of vulnerabilities.

// Each lane reads only the bytes that it wrote itself.
const BODY_READS_RECORD = false;

fn flags_of(chunk: u32) -> vec4u {
    let w = chunk / 2u;
    let shift = 16u * (chunk % 2u);
    var flags = spread_nibbles(shown(SEEN, w) >> shift)
        | (spread_nibbles(shown(ATTACKED, w) >> shift) << vec4u(1u))
        | (spread_nibbles(shown(ATTACKING, w) >> shift) << vec4u(2u))
        | (spread_nibbles(shown(ISOLATED, w) >> shift) << vec4u(5u));
    // Most chunks are all present, and hold no special node.
    if (((prized(w) | shown(ENTRY, w) | ~present(w)) >> shift) & 0xffffu) == 0u {
        return flags | vec4u(0x80808080u);
    }
    return flags
        | (spread_nibbles(shown(HIGH_VALUE, w) >> shift) << vec4u(3u))
        | (spread_nibbles(shown(ENTRY, w) >> shift) << vec4u(4u))
        | (spread_nibbles(shown_goal(w) >> shift) << vec4u(6u))
        | (spread_nibbles(present(w) >> shift) << vec4u(7u));
}

// The graph's shared bytes, with this environment's edits laid over them.
fn bytes_of(chunk: u32) -> vec4u {
    var bytes = vec4u();
    if !SHOW_VULNERABILITY {
        return bytes;
    }
    if chunk * 16u < graph.nodes {
        bytes = table_quads[graph.bytes / 4u + chunk];
    }
    let edited = (word(EDITED, chunk / 2u) >> (16u * (chunk % 2u))) & 0xffffu;
    if edited != 0u {
        let at = BYTES_AT + 4u * chunk;
        let own = vec4u(recorded(at), recorded(at + 1u), recorded(at + 2u), recorded(at + 3u));
        bytes ^= (bytes ^ own) & (spread_nibbles(edited) * 255u);
    }
    return bytes;
}

fn observe_body() {
    for (var chunk = lane; chunk < CHUNKS; chunk += TEAM) {
        let bytes = bytes_of(chunk);
        emit(chunk, flags_of(chunk));
        emit(CHUNKS + chunk, bytes);
    }
}
