// A summary of a defender's zone, then the features of the nodes of its ranked list.

fn observe_ranked_summary() {
    // The nodes that are seen, seen and isolated, and attacked.
    var signs = vec3u();
    // Those that are present, isolated, and threatened.
    var sizes = vec3u();
    // The entry nodes that are connected, those that are seen, and the decoys.
    var marks = vec3u();
    for (var w = lane; w < used_words(); w = next_word(w)) {
        let seen = shown(SEEN, w);
        let isolated = shown(ISOLATED, w);
        let entries = shown(ENTRY, w);
        signs += countOneBits(vec3u(seen, seen & isolated, shown(ATTACKED, w)));
        sizes += countOneBits(vec3u(present(w) & zone(w), isolated, word(MARKED, w) & zone(w) & ~seen & ~isolated));
        marks += countOneBits(vec3u(entries & ~isolated, entries & seen, placed_decoys(w) & zone(w)));
    }
    // The header has some of these already.
    const COUNTS_SEEN = ZONED || ALARMS || !SHOW_SEEN;
    signs = team_sum(select(vec3u(), signs, vec3(COUNTS_SEEN, true, true))) + vec3u(select(env.seen, 0u, COUNTS_SEEN), 0u, 0u);
    sizes = team_sum(select(vec3u(), sizes, vec3(ZONED, ZONED, true)));
    if !ZONED {
        sizes = vec3u(present_count(), select(0u, env.isolated, SHOW_LINKS), sizes.z);
    }
    marks = team_sum(marks);
    let since_scan = env.t - last_scan();
    let spreading = signs.x - signs.y;
    let room = room_beside(select(signs.x, spreading + sizes.y, COUNTS_ISOLATED));
    let left = actions_left();
    let own_left = left / (DEFENDERS / OWN_ACTIONS);
    // Each lane works out one of the twelve shares. Most are a count `n`, as `n / (n + rest)`.
    for (var index = lane; index < 12u; index = next_item(index, 12u)) {
        var parts = vec4u(env.t, since_scan, 8u * OWN_ACTIONS, left);
        var rests = vec4u(numbers.max_steps - env.t, 4u, room, graph.nodes);
        if index >= 8u {
            parts = vec4u(sizes.y, marks.xy, spreading);
            rests = vec4u(sizes.x - sizes.y, 4u, 4u, 32u * OWN_ACTIONS);
        } else if index >= 4u {
            parts = vec4u(spreading, own_left, signs.z, sizes.z);
            rests = vec4u(4u * OWN_ACTIONS, 4u * room, 4u * OWN_ACTIONS, 8u * OWN_ACTIONS);
        }
        set_contender(index, float_of_share(part_of(parts, index % 4u), part_of(parts + rests, index % 4u)));
    }
    sync();
    let last = vec4u(select(0u, float_of_share(marks.z, SLOTS), DECOYS), scalars());
    for (var quad = lane; quad < 4u; quad = next_item(quad, 4u)) {
        let at = 4u * quad;
        emit(quad, select(vec4u(contender(at), contender(at + 1u), contender(at + 2u), contender(at + 3u)), last, quad == 3u));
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
