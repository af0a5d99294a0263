// A summary of a defender's zone, then the features of the nodes of its ranked list.

// A count against blue's actions in a step. It is a half at `half_at` nodes for each action.
fn float_per_action(count: u32, half_at: u32) -> u32 {
    return float_of_share(count, count + half_at * select(DEFENDERS, 1u, ZONED));
}

fn observe_ranked_summary() {
    // The nodes that are seen, seen and isolated, and attacked.
    var signs = vec3u();
    // Those that are present, isolated, and threatened.
    var sizes = vec3u();
    // The entry nodes that are connected, those that are seen, and the decoys.
    var marks = vec3u();
    for (var w = lane; w < WORDS; w = next_word(w)) {
        let seen = shown(SEEN, w);
        let isolated = shown(ISOLATED, w);
        let entries = shown(ENTRY, w);
        signs += countOneBits(vec3u(seen, seen & isolated, shown(ATTACKED, w)));
        sizes += countOneBits(vec3u(present(w) & zone(w), isolated, word(MARKED, w) & quiet(w)));
        marks += countOneBits(vec3u(entries & ~isolated, entries & seen, placed_decoys(w) & zone(w)));
    }
    signs = team_sum(signs);
    sizes = team_sum(sizes);
    marks = team_sum(marks);
    if is_leader() {
        let losing = min(tables[graph.losing_counts], graph.nodes);
        emit(0u, vec4u(
            float_of_share(env.t, numbers.max_steps), float_of_degree(env.t - last_scan()),
            float_of_share(min(signs.x, losing), losing), float_of_share(signs.x, sizes.x),
        ));
        emit(1u, vec4u(
            float_per_action(signs.x - signs.y, 4u), float_per_action(signs.y, 4u),
            float_per_action(signs.z, 4u), float_per_action(sizes.z, 8u),
        ));
        emit(2u, vec4u(
            float_of_share(sizes.y, sizes.x), float_of_degree(marks.x),
            float_of_degree(marks.y), float_per_action(signs.x - signs.y, 32u),
        ));
        emit(3u, vec4u(float_of_share(marks.z, SLOTS), scalars()));
    }
}

// `around` is the node's `shown_neighbours`.
fn observe_place(place: u32, node: u32, around: vec3u) {
    var parts = array<vec4u, 4>();
    if node != NONE {
        parts = ranked_features(node, around);
    }
    let start = 4u + (4u + FEATURE_QUADS) * place;
    emit(start, parts[0]);
    emit(start + 1u, parts[1]);
    emit(start + 2u, parts[2]);
    emit(start + 3u, parts[3]);
    emit_own_features(start + 4u, node);
}

fn observe_body() {
    update_shown_hops();
    fill_ranked_list();
    observe_ranked_summary();
    for (var first = 0u; first < FOCUS; first += TEAM) {
        let place = first + lane;
        let node = select(NONE, focus_node(min(place, FOCUS)), place < FOCUS);
        let around = walk_shown_neighbours(node, false);
        if place < FOCUS {
            observe_place(place, node, around);
        }
    }
}
