// The sixteen floats that the `ranked` layout shows of a listed node.

// The ratios that the tables have for small numbers. Looking one up is quicker than dividing.
const ONE_OVER_NEXT = 0u;
const OVER_NEXT = 1u;
const OVER_FOUR_MORE = 2u;

fn float_of_ratio(ratio: u32, n: u32) -> u32 {
    if n < RATIOS {
        return tables[RATIOS_AT + ratio * RATIOS + n];
    }
    return float_of_share(select(n, 1u, ratio == ONE_OVER_NEXT), n + select(1u, 4u, ratio == OVER_FOUR_MORE));
}

// 1 for an event of this step, a half for one of the step before, then a third, and so on.
fn float_of_freshness(freshness: u32) -> u32 {
    return select(0u, float_of_ratio(ONE_OVER_NEXT, FRESH & ~freshness), freshness != 0u);
}

// Whether no scan has yet checked a node's newest sign. A step's false alarms come after its scan, and
// its attacks before.
fn is_unscanned(history: History) -> bool {
    let since_scan = env.t - last_scan();
    if history.seen != 0u {
        return FRESH - history.seen <= since_scan;
    }
    return history.attacked > history.cleaned && FRESH - history.attacked < since_scan;
}

// `around` is the node's `shown_neighbours`.
fn nearness_to_prizes(node: u32, around: vec3u) -> u32 {
    if SHOW_HOPS {
        let hops = shown_hops(node);
        return select(0u, float_of_ratio(ONE_OVER_NEXT, min(hops, 0xffffu)), hops != NONE);
    }
    return bitcast<u32>(select(select(0f, 0.5f, around.z > 0u), 1f, is_prized(node)));
}

fn ranked_features(node: u32, around: vec3u) -> array<vec4u, 4> {
    let w = node / 32u;
    let history = updated_history(node, is_shown(SEEN, node), is_shown(ATTACKED, node));
    let degrees = shown_standing(node);
    return array(
        ones(node, vec4u(shown(SEEN, w), shown(ATTACKING, w), shown(ISOLATED, w), shown(ENTRY, w))),
        vec4u(
            select(0u, FLOAT_ONE, is_prized(node)), select(0u, FLOAT_ONE, is_decoy(node)),
            select(0u, float_of_units(vulnerability(node)), SHOW_VULNERABILITY), nearness_to_prizes(node, around),
        ),
        vec4u(
            float_of_ratio(OVER_FOUR_MORE, degrees.x), float_of_ratio(OVER_FOUR_MORE, around.x - around.y),
            float_of_ratio(OVER_NEXT, around.y), float_of_share(degrees.y, degrees.y + 4u * degrees.x),
        ),
        vec4u(
            float_of_freshness(history.seen), float_of_freshness(history.attacked),
            float_of_freshness(history.cleaned), select(0u, FLOAT_ONE, is_unscanned(history)),
        ),
    );
}
