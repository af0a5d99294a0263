// A summary of a defender's zone, then the features of the nodes of its ranked list.

// Nearly `log2(1 + count) / 2^shift`, and at most 1. The bits of a float give that, alike on any device.
fn float_of_logarithm(count: u32, shift: u32) -> u32 {
    let logarithm = bitcast<u32>(f32(min(count, 0xffffu) + 1u)) - FLOAT_ONE;
    return bitcast<u32>(f32(min(logarithm >> shift, 1u << 23u)) * 0x1p-23f);
}

// A count against blue's actions in a step. It is a half at `half_at` nodes for each action.
fn float_per_action(count: u32, half_at: u32) -> u32 {
    return float_of_share(count, count + half_at * select(DEFENDERS, 1u, ZONED));
}

fn observe_ranked_summary() {
    var counts = vec3u();
    var sizes = vec3u();
    var more = vec3u();
    for (var w = lane; w < WORDS; w = next_word(w)) {
        counts += countOneBits(vec3u(shown(SEEN, w), shown(ATTACKED, w), shown(ATTACKING, w)));
        sizes += countOneBits(vec3u(present(w) & zone(w), shown(ISOLATED, w), word(MARKED, w) & quiet(w)));
        more.x += countOneBits(placed_decoys(w) & zone(w));
    }
    counts = team_sum(counts);
    sizes = team_sum(sizes);
    if DECOYS {
        more = team_sum(more);
    }
    if is_leader() {
        observe_summary(Census(counts.x, counts.y, counts.z, sizes.x, sizes.y, more.x));
        let losing = min(tables[graph.losing_counts], graph.nodes);
        let danger = float_of_share(min(counts.x, losing), losing);
        emit(3u, vec4u(danger, float_per_action(counts.x, 4u), float_per_action(counts.y, 4u), float_per_action(sizes.z, 16u)));
    }
}

// `around` is the node's `shown_neighbours`.
fn observe_place(place: u32, node: u32, around: vec3u) {
    var parts = array(features(node, 0u), features(node, 1u), vec4u(), vec4u());
    if node != NONE {
        let degrees = shown_standing(node);
        parts[2] = measures(node, around);
        parts[3] = vec4u(
            float_of_logarithm(degrees.x, 3u), float_of_logarithm(around.x - around.y, 3u),
            float_of_logarithm(degrees.y, 4u), select(0u, FLOAT_ONE, around.z > 0u),
        );
    }
    emit(4u + 4u * place, parts[0]);
    emit(5u + 4u * place, parts[1]);
    emit(6u + 4u * place, parts[2]);
    emit(7u + 4u * place, parts[3]);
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
