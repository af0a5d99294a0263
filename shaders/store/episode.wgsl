// The planes at the start of an episode.

// Makes every node safe, unseen and connected, with the graph's marks and vulnerabilities. Marks
// that each episode draws for itself are left empty.
fn clear_nodes() {
    env.vulnerability_sum = vec2u(graphs[env.graph].sum_low, graphs[env.graph].sum_high);
    sync();
    empty_single(ENTRY);
    empty_single(HIGH_VALUE);
    // Its wait also keeps the lanes from filling those two planes before they are empty.
    forget_attacks();
    for (var w = lane; w < WORDS; w = next_word(w)) {
        put(COMPROMISED, w, 0u);
        put(SEEN, w, 0u);
        put(EXPOSED, w, 0u);
        put(EDITED, w, select(0u, present(w), graph.redraw_vulnerabilities != 0u));
        put(ENTRY, w, select(0u, table_word(graph.entry, w), graph.entry_draws == 0u));
        put(HIGH_VALUE, w, select(0u, table_word(graph.high_value, w), graph.high_value_draws == 0u));
        if packs_chunks() {
            record(MAP_AT + w, 0u);
        }
        if ISOLATION {
            put(ISOLATED, w, 0u);
        }
        if ALARMS {
            put(ALARM, w, 0u);
        }
        if DECOYS {
            put(HAS_DECOY_EDGE, w, 0u);
        }
    }
    for (var at = lane; at < FOCUS_NOTES; at += TEAM) {
        set_note(at, 0u);
    }
    forget_history();
    sync();
}

fn clear_entries() {
    empty_plane(ENTRY);
    empty_single(ENTRY);
    sync();
}

// Cuts the edges and hardens the nodes that the caller chose for this environment.
fn apply_fixes() {
    enforce_fixes();
    for (var slot = 0u; slot < FIX_ROOM && fix_in(slot).x != NONE; slot++) {
        let ends = fix_in(slot);
        if ends.x == ends.y {
            let old = vulnerability(ends.x);
            set_vulnerability(ends.x, old, min(old, graph.lower));
        }
    }
}

// Isolates and compromises the nodes that the caller chose to start so.
fn apply_starting_state() {
    var count = 0u;
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        let isolated = recorded(in_record(START_ISOLATED, w)) & present(w);
        put(ISOLATED, w, isolated);
        count += countOneBits(isolated);
    }
    env.isolated = team_sum(vec3u(count, 0u, 0u)).x;
    for (var w = lane; w < WORDS; w = next_word(w)) {
        note_attacks(w, Attack(recorded(in_record(START_COMPROMISED, w)) & present(w), 0u, 0u));
    }
    settle_attacks();
}
