// Two bytes a node: a row of flags, then a row of vulnerabilities.

// Each lane reads only the bytes that it wrote itself.
const BODY_READS_RECORD = false;

fn flags_of(chunk: u32) -> vec4u {
    let w = chunk / 2u;
    let shift = 16u * (chunk % 2u);
    var flags = spread_nibbles(shown(SEEN, w) >> shift) | (spread_nibbles(shown(ISOLATED, w) >> shift) << vec4u(5u));
    let attacked = (shown(ATTACKED, w) >> shift) & 0xffffu;
    if attacked != 0u {
        flags |= spread_nibbles(attacked) << vec4u(1u);
    }
    // Most chunks are all present, and hold no special node.
    if WORDS > 4u && (((prized(w) | shown(ENTRY, w) | shown(ATTACKING, w) | ~present(w)) >> shift) & 0xffffu) == 0u {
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

fn own_bytes(chunk: u32, edited: u32) -> vec4u {
    if SHOW_VULNERABILITY && edited != 0u {
        let at = BYTES_AT + 4u * chunk;
        return vec4u(recorded(at), recorded(at + 1u), recorded(at + 2u), recorded(at + 3u));
    }
    return vec4u();
}

// The graph's shared bytes, with this environment's edits laid over them.
fn bytes_of(chunk: u32, edited: u32, own: vec4u) -> vec4u {
    var bytes = vec4u();
    if SHOW_VULNERABILITY && chunk * 16u < graph.nodes {
        bytes = table_quads[graph.bytes / 4u + chunk];
    }
    return bytes ^ ((bytes ^ own) & (spread_nibbles(edited) * 255u));
}

const AT_ONCE = 3u;
const TURNS = (CHUNKS + TEAM - 1u) / TEAM;

// The flags are written while the edits of several chunks are on their way from memory.
fn observe_rows(flags: bool, bytes: bool) {
    for (var turn = 0u; turn < TURNS; turn += AT_ONCE) {
        let first = turn * TEAM + lane;
        var edited: array<u32, AT_ONCE>;
        var own: array<vec4u, AT_ONCE>;
        for (var k = 0u; k < AT_ONCE; k++) {
            edited[k] = select(0u, edited_in(min(first + k * TEAM, CHUNKS - 1u)), bytes && first + k * TEAM < CHUNKS);
        }
        for (var k = 0u; k < AT_ONCE; k++) {
            own[k] = own_bytes(first + k * TEAM, edited[k]);
        }
        for (var k = 0u; k < AT_ONCE; k++) {
            if flags && first + k * TEAM < CHUNKS {
                emit(first + k * TEAM, flags_of(first + k * TEAM));
            }
        }
        for (var k = 0u; k < AT_ONCE; k++) {
            if bytes && first + k * TEAM < CHUNKS {
                emit(CHUNKS + first + k * TEAM, bytes_of(first + k * TEAM, edited[k], own[k]));
            }
        }
    }
}

fn observe_body() {
    observe_rows(true, TEAM > 1u);
    if TEAM == 1u {
        observe_rows(false, true);
    }
}
