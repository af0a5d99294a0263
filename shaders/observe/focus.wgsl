// A summary of a defender's zone, then the features of its most urgent nodes, which are the focus list.

fn observe_body() {
    let census = take_census();
    if writer() == 0u {
        observe_summary(census);
    }
    fill_focus_list();
    for (var place = writer(); place < FOCUS; place = next_to_write(place, FOCUS)) {
        let node = focus_node(place);
        let parts = array(features(node, 0u), features(node, 1u), features(node, 2u));
        let first = 3u + (3u + FEATURE_QUADS) * place;
        emit(first, parts[0]);
        emit(first + 1u, parts[1]);
        emit(first + 2u, parts[2]);
        emit_own_features(first + 3u, node);
    }
}
