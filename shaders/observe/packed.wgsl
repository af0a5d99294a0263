// Two bytes a node: a row of flags, then a row of vulnerabilities.

// A team writes a few special chunks of flags apart, so that the plain ones cost little. They are
// those with the goal or the node of a single-node plane, and those past the graph's last full chunk.
const APART = TEAM > 1u;

fn special_chunks() -> vec4u {
    let goal = select(NONE, graph.goal, SHOW_GOAL);
    return vec4u(single_node(ATTACKING), single_node(ENTRY), single_node(HIGH_VALUE), goal) / 16u;
}

// The words of the planes that a chunk's flags show, but for the single-node planes of a plain chunk.
struct Flags {
    usual: vec2u,
    rare: vec4u,
}

fn flag_word(plane: u32, chunk: u32, plain: bool) -> u32 {
    if plain && is_single(plane) {
        return 0u;
    }
    // The mask changes no value. It tells the compiler that a graph of one word has no node past the last.
    return shown(plane, chunk / 2u) & select(NONE, bits_below(0u, WIDTH), WORDS == 1u);
}

fn fetch_flags(chunk: u32, plain: bool) -> Flags {
    return Flags(
        vec2u(flag_word(SEEN, chunk, plain), flag_word(ATTACKED, chunk, plain)),
        vec4u(
            flag_word(ATTACKING, chunk, plain), flag_word(HIGH_VALUE, chunk, plain),
            flag_word(ENTRY, chunk, plain), flag_word(ISOLATED, chunk, plain),
        ),
    );
}

fn flag(mask: u32, chunk: u32, place: u32) -> vec4u {
    return spread_bits(field(mask, 16u, chunk), place);
}

fn within_zone(chunk: u32, bytes: vec4u) -> vec4u {
    if ZONED {
        return only_bytes_of(zone(chunk / 2u), chunk, bytes);
    }
    return bytes;
}

fn flags_of(chunk: u32, words: Flags, plain: bool) -> vec4u {
    var flags = flag(words.usual.x, chunk, 0u) | flag(words.rare.w, chunk, 5u);
    if field(words.usual.y, 16u, chunk) != 0u {
        flags |= flag(words.usual.y, chunk, 1u);
    }
    let goal = select(shown_goal(chunk / 2u), 0u, plain);
    let absent = select(~present(chunk / 2u), 0u, plain);
    if field(words.rare.x | words.rare.y | words.rare.z | goal | absent, 16u, chunk) != 0u {
        flags |= flag(words.rare.x, chunk, 2u) | flag(words.rare.y, chunk, 3u) | flag(words.rare.z, chunk, 4u);
        flags |= flag(goal, chunk, 6u) | flag(absent, chunk, 7u);
    }
    return within_zone(chunk, flags ^ vec4u(0x80808080u));
}

fn shown_bytes(chunk: u32, place: u32) -> vec4u {
    if SHOW_VULNERABILITY {
        return within_zone(chunk, bytes_of(chunk, place));
    }
    return vec4u();
}

fn emit_flags(chunk: u32, words: Flags, special: vec4u) {
    if select(chunk < CHUNKS, chunk < graph.nodes / 16u && all(special != vec4u(chunk)), APART) {
        emit(chunk, flags_of(chunk, words, APART));
    }
}

fn emit_bytes(chunk: u32, bytes: vec4u) {
    if chunk < CHUNKS {
        emit(CHUNKS + chunk, bytes);
    }
}

// Several chunks are asked for at once, and their flags are written while their bytes are on the way.
// Teams of 8 do best with four, and the others with three.
const AT_ONCE = select(3u, 4u, TEAM == 8u);

fn observe_rows(flags: bool, bytes: bool) {
    let special = special_chunks();
    for (var first = 0u; first < CHUNKS; first += AT_ONCE * TEAM) {
        let chunks = first + lane + vec4u(0u, TEAM, 2u * TEAM, 3u * TEAM);
        let at = min(chunks, vec4u(CHUNKS - 1u));
        var places = vec4u(chunk_place(at.x), chunk_place(at.y), chunk_place(at.z), 0u);
        var words = array(fetch_flags(at.x, APART), fetch_flags(at.y, APART), fetch_flags(at.z, APART), Flags());
        if AT_ONCE == 4u {
            places.w = chunk_place(at.w);
            words[3] = fetch_flags(at.w, APART);
        }
        var quads: array<vec4u, 4>;
        if bytes {
            quads = array(shown_bytes(at.x, places.x), shown_bytes(at.y, places.y), shown_bytes(at.z, places.z), vec4u());
            if AT_ONCE == 4u {
                quads[3] = shown_bytes(at.w, places.w);
            }
        }
        if flags {
            emit_flags(chunks.x, words[0], special);
            emit_flags(chunks.y, words[1], special);
            emit_flags(chunks.z, words[2], special);
            if AT_ONCE == 4u {
                emit_flags(chunks.w, words[3], special);
            }
        }
        if bytes {
            emit_bytes(chunks.x, quads[0]);
            emit_bytes(chunks.y, quads[1]);
            emit_bytes(chunks.z, quads[2]);
            if AT_ONCE == 4u {
                emit_bytes(chunks.w, quads[3]);
            }
        }
    }
}

fn observe_body() {
    observe_rows(true, TEAM > 1u);
    if TEAM == 1u {
        observe_rows(false, true);
    }
    observe_own_rows();
    if TEAM == 1u {
        return;
    }
    let full = graph.nodes / 16u;
    for (var index = lane; index < 4u + CHUNKS - full; index = next_item(index, 4u + CHUNKS - full)) {
        let chunk = select(full + index - 4u, part_of(special_chunks(), index), index < 4u);
        if chunk < CHUNKS {
            emit(chunk, flags_of(chunk, fetch_flags(chunk, false), false));
        }
    }
}
