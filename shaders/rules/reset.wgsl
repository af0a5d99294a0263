// The start of an episode.

// Everything starts at 0 but what outlasts an episode. A seed gives the environment a new key.
fn start_header() {
    let old = env;
    env = Header();
    env.key = old.key;
    env.episode = old.episode + 1u;
    env.graph = old.graph;
    env.column = old.column;
    if launch.reseed != 0u {
        let is_alone = launch.reseed == RESEED_FROM_RECORD;
        let global_index = select(drawing_index(), 0u, is_alone);
        env.key = philox(vec4u(global_index, 0u, 0u, 0u), select(launch.seed, old.key, is_alone)).xy;
        env.episode = 0u;
        env.graph = global_index % GRAPHS;
        env.column = global_index % COLUMNS;
    }
    env.own_skill = old.own_skill;
    env.wave_time = old.wave_time;
    env.wave_rates = old.wave_rates;
    env.location = NONE;
}

// Evenly, or by the running sums of the shares that the caller gave the graphs.
fn drawn_graph() -> u32 {
    let roll = draw(FOR_GRAPH, 0u, 0u).x;
    if launch.weighs_graphs == 0u {
        return below(roll, GRAPHS);
    }
    var first = 0u;
    for (var last = GRAPHS - 1u; first < last; ) {
        let middle = (first + last) / 2u;
        if succeeds(roll, tables[SHARES_AT + middle]) {
            last = middle;
        } else {
            first = middle + 1u;
        }
    }
    return first;
}

// One after another, without replacement.
fn draw_entries() {
    for (var index = 0u; index < graph.entry_draws; index++) {
        if WEIGHS_ENTRIES && graph.entry_weights != NONE {
            add_node(ENTRY, pick_weighted(POSSIBLE_ENTRIES, BY_CENTRALITY, FOR_ENTRY, index));
        } else if DRAWS_ENTRIES {
            add_node(ENTRY, pick_evenly(POSSIBLE_ENTRIES, FOR_ENTRY, index));
        }
    }
}

fn draw_high_values() {
    if LIVE_FURTHEST && graph.furthest > 0u {
        find_furthest();
    }
    for (var index = 0u; index < graph.high_value_draws; index++) {
        add_node(HIGH_VALUE, pick_evenly(POSSIBLE_HIGH_VALUES, FOR_HIGH_VALUE, index));
    }
}

// Draws the entry nodes again, evenly among the nodes that are far enough from the high-value ones.
// If too few are, the first draw stands.
fn move_entries_away() {
    update_hops();
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        var far = 0u;
        for (var rest = present(w) & entry_pool(w); rest != 0u; rest &= rest - 1u) {
            let hops = hops_of(lowest(w, rest));
            far |= select(0u, rest & (0u - rest), hops >= ENTRY_DISTANCE && hops != NONE);
        }
        put(MARKED, w, far);
    }
    end_pass();
    if count_members(MARKED_NODES) >= graph.entry_draws {
        clear_entries();
        for (var index = 0u; index < graph.entry_draws; index++) {
            add_node(ENTRY, pick_evenly(DISTANT_ENTRIES, FOR_ENTRY, graph.entry_draws + index));
        }
    }
}

fn reset() {
    start_header();
    if VARYING_WORDS > 0u {
        load_numbers();
    }
    env.stock = numbers.first_stock;
    if ATTACKER == ATTACKER_SINE_WAVE && env.episode == 0u {
        start_wave();
    }
    if REDRAW_GRAPHS && GRAPHS > 1u {
        env.graph = drawn_graph();
    }
    load_graph();
    clear_nodes();
    clear_fields();
    // Marks are drawn on the shared graph, so that fixes don't move them.
    if FIX_ROOM > 0u {
        lift_fixes();
    }
    draw_entries();
    draw_high_values();
    if ENTRY_DISTANCE > 1u && graph.entry_draws > 0u {
        move_entries_away();
    }
    if graph.redraw_vulnerabilities != 0u {
        redraw_vulnerabilities();
    }
    if FIX_ROOM > 0u {
        apply_fixes();
    }
    if ZONED_SUMMARIES {
        sum_zones();
    }
    if STARTS {
        apply_starting_state();
    }
    if has_hook(ROLE_AT_RESET) {
        sweep(ROLE_AT_RESET);
    }
    start_hops();
}
