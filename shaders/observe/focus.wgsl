// A summary of a defender's zone, then the features of its most urgent nodes, which are the focus list.

fn observe_summary(census: Census) {
    emit(0u, vec4u(
        float_of_share(env.t, numbers.max_steps), float_of_few(env.t - last_scan()),
        float_of_share(census.seen, census.present), float_of_share(census.attacked, census.present),
    ));
    emit(1u, vec4u(
        float_of_share(census.attacking, census.present), float_of_share(census.isolated, census.present),
        float_of_few(census.seen), float_of_few(census.attacked),
    ));
    emit(2u, vec4u(float_of_share(census.decoys, SLOTS), scalars()));
}

fn observe_body() {
    let census = take_census();
    if writer() == 0u {
        observe_summary(census);
    }
    fill_focus_list();
    for (var place = writer(); place < FOCUS; place += WRITERS) {
        let node = focus_node(place);
        let parts = array(features(node, 0u), features(node, 1u), features(node, 2u));
        emit(3u + 3u * place, parts[0]);
        emit(4u + 3u * place, parts[1]);
        emit(5u + 3u * place, parts[2]);
    }
}
