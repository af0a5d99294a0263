// The twelve floats about its whole zone that start a defender's `focus` view.

// How many nodes of each kind the defender is shown.
struct Census {
    seen: u32,
    attacked: u32,
    attacking: u32,
    present: u32,
    isolated: u32,
    decoys: u32,
}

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
