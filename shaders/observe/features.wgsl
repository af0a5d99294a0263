// The twelve floats that the `nodes` and `focus` layouts show a defender of a node.

// The third part of a node's features, given what is `shown_in` its row.
fn measures(node: u32, counts: vec3u) -> vec4u {
    return vec4u(
        select(0u, float_of_units(vulnerability(node)), SHOW_VULNERABILITY),
        select(0u, FLOAT_ONE, node >= NODES),
        float_of_degree(counts.x),
        float_of_share(counts.y, counts.x),
    );
}

// Part 0, 1 or 2 of a node's features.
fn features(node: u32, part: u32) -> vec4u {
    if !is_own(node) {
        return vec4u();
    }
    let w = node / 32u;
    if part == 0u {
        return ones(node, vec4u(shown(SEEN, w), shown(ATTACKED, w), shown(ATTACKING, w), shown(HIGH_VALUE, w)));
    }
    if part == 1u {
        return ones(node, vec4u(shown(ENTRY, w), shown(ISOLATED, w), shown_goal(w), NONE));
    }
    return measures(node, shown_in(neighbours(node, OUTWARD)));
}
