// What a launch takes from an environment's record at its start, and puts back at its end.

fn recorded_word(plane: u32, w: u32) -> u32 {
    return recorded(in_record(plane, w));
}

fn fetch(plane: u32, w: u32) -> u32 {
    if is_cached(plane) {
        return recorded_word(plane, w);
    }
    return 0u;
}

fn cache_word(plane: u32, w: u32, mask: u32) {
    if is_cached(plane) {
        put(plane, w, mask);
    }
}

fn write_back(plane: u32, w: u32) {
    if is_cached(plane) {
        record(in_record(plane, w), word(plane, w));
    }
}

// A word of each plane that a step starts from.
struct Column {
    first: vec4u,
    second: vec4u,
    // The alarms and, where no step is played, the last one's attacks.
    third: vec3u,
}

fn fetch_column(w: u32) -> Column {
    if w >= WORDS {
        return Column();
    }
    var entry: u32;
    if graph.entry_draws == 0u {
        entry = table_word(graph.entry, w);
    } else {
        entry = fetch(ENTRY, w);
    }
    var attacks: vec2u;
    if !PLAYS {
        attacks = vec2u(fetch(ATTACKED, w), fetch(ATTACKING, w));
    }
    return Column(
        vec4u(fetch(COMPROMISED, w), fetch(SEEN, w), fetch(EXPOSED, w), fetch(EDITED, w)),
        vec4u(entry, fetch(HIGH_VALUE, w), fetch(ISOLATED, w), fetch(HAS_DECOY_EDGE, w)),
        vec3u(fetch(ALARM, w), attacks),
    );
}

fn cache_column(w: u32, column: Column) {
    if w < WORDS {
        cache_word(COMPROMISED, w, column.first.x);
        cache_word(SEEN, w, column.first.y);
        cache_word(EXPOSED, w, column.first.z);
        cache_word(EDITED, w, column.first.w);
        cache_word(ENTRY, w, column.second.x);
        cache_word(HIGH_VALUE, w, column.second.y);
        cache_word(ISOLATED, w, column.second.z);
        cache_word(HAS_DECOY_EDGE, w, column.second.w);
        cache_word(ALARM, w, column.third.x);
        if !PLAYS {
            cache_word(ATTACKED, w, column.third.y);
            cache_word(ATTACKING, w, column.third.z);
        }
    }
}

// Three columns are asked for before any is used, so that their waits overlap.
fn load_planes() {
    for (var turn = 0u; turn < WORDS_A_LANE; turn += 3u) {
        let w = turn * TEAM + lane;
        let next = select(vec2u(WORDS), w + vec2u(TEAM, 2u * TEAM), turn + vec2u(1u, 2u) < vec2u(WORDS_A_LANE));
        let columns = array(fetch_column(w), fetch_column(next.x), fetch_column(next.y));
        cache_column(w, columns[0]);
        cache_column(next.x, columns[1]);
        cache_column(next.y, columns[2]);
    }
}

// Records of lanes that play alone are interleaved, so that neighbours read neighbouring words.
fn find_record() {
    record_start = env_index / INTERLEAVE * INTERLEAVE * RECORD_WORDS + env_index % INTERLEAVE;
}

fn load() {
    find_record();
    load_header();
    load_graph();
    load_numbers();
    var first_note = 0u;
    if lane < NOTES {
        first_note = recorded(HEADER + lane);
    }
    if CACHED_PLANES != 0u {
        load_planes();
    }
    set_note(min(lane, NOTES), first_note);
    for (var at = lane + TEAM; at < NOTES; at += TEAM) {
        set_note(at, recorded(HEADER + at));
    }
    sync();
}

// A step forgets the last one's attacks, so they are needed only where none is taken, and by `contain`.
fn load_attacks() {
    for (var w = lane; w < WORDS; w = next_word(w)) {
        cache_word(ATTACKED, w, fetch(ATTACKED, w));
        cache_word(ATTACKING, w, fetch(ATTACKING, w));
    }
    sync();
}

// The host reads the plane itself.
fn write_back_single(plane: u32, before: u32, now: u32) {
    if before != now && before != NONE {
        record(in_record(plane, before / 32u), 0u);
    }
    if before != now && now != NONE {
        record(in_record(plane, now / 32u), bit(now));
    }
}

fn store(restarted: bool) {
    let has_changed = PLAYS || restarted;
    for (var w = lane; has_changed && w < WORDS; w = next_word(w)) {
        write_back(COMPROMISED, w);
        write_back(SEEN, w);
        write_back(EXPOSED, w);
        write_back(EDITED, w);
        write_back(ATTACKED, w);
        write_back(ATTACKING, w);
        write_back(ISOLATED, w);
        write_back(HAS_DECOY_EDGE, w);
        write_back(ALARM, w);
        if restarted {
            write_back(ENTRY, w);
            write_back(HIGH_VALUE, w);
        }
    }
    for (var at = lane; at < NOTES; at = next_item(at, NOTES)) {
        if at >= SINGLE_NOTES {
            write_back_single(ATTACKING + at - SINGLE_NOTES, recorded(HEADER + at) - 1u, note(at) - 1u);
        }
        record(HEADER + at, note(at));
    }
    if is_leader() && (has_changed || LIVE_HOPS) {
        store_header(restarted);
    }
}
