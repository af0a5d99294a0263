// What `contain` would do with each node, and what that is worth. It uses only what blue is shown.
//
// The weights against an intruder come from a random search, on networks of 1,000 nodes.

// Whether red heads for the high-value nodes, and can't simply be cut off from them.
const GUARDS_APPROACHES = SHOW_HOPS && !ISOLATES;

// A scan clears false alarms, so a node that was seen before the last one is truly compromised.
fn is_confirmed(node: u32) -> bool {
    return is_shown(SEEN, node) && steps_seen(node) > env.t - last_scan();
}

// A node is cleaned or hardened. Each sign of red adds to the value, and each hop from the nearest
// high-value node takes from it. `threatened` means that the node has a seen neighbour.
fn against_intruder(node: u32, threatened: bool, confirmed: bool) -> Proposal {
    let hops = min(shown_hops(node), 12u);
    let units = shown_vulnerability(node);
    let signs = vec4u(vec4(is_shown(SEEN, node), confirmed, is_shown(ATTACKING, node), is_shown(ATTACKED, node)));
    let exposure = vec2u(vec2(is_shown(ENTRY, node), threatened));
    let evidence = min(dot(signs, vec4u(38u, 36u, 68u, 34u)) + dot(exposure, vec2u(24u, 15u)) + 5u * units / UNIT, 72u);
    let cleaning = select(0u, 218u + evidence + 10u * u32(hops == 1u) - 17u * hops, hops > 0u && is_on(CLEANING));
    let can_harden = is_on(REDUCE_VULNERABILITY) && SHOW_VULNERABILITY && units > graph.lower + UNIT / 20u;
    let hardening = select(0u, 228u + 5u * exposure.x + 13u * units / UNIT - 6u * exposure.y - 10u * hops, can_harden);
    return Proposal(select(CLEANING, REDUCE_VULNERABILITY, hardening > cleaning), max(cleaning, hardening));
}

// `around` is the node's `shown_neighbours`.
fn propose(node: u32, around: vec3u, outlook: Outlook) -> Proposal {
    if GUARDS_APPROACHES {
        return against_intruder(node, around.y > 0u, is_confirmed(node));
    }
    if ISOLATES {
        return against_outbreak(node, around, outlook);
    }
    if is_shown(SEEN, node) {
        return Proposal(CLEANING, select((32u + 8u * (around.x - around.y)) * nearness(node, around), 16u, is_shown(ISOLATED, node)));
    }
    let is_at_risk = around.y > 0u || is_shown(ENTRY, node) || is_prized(node);
    let hardens = is_at_risk && SHOW_VULNERABILITY && vulnerability(node) > graph.lower && !is_shown(ISOLATED, node);
    return Proposal(REDUCE_VULNERABILITY, select(0u, 1u + 6u * vulnerability(node) / UNIT, hardens));
}

// A scan is worth more the longer ago the last was, and the more actions can use what it finds.
fn value_of_scanning() -> u32 {
    let stale = OWN_ACTIONS * min(env.t - last_scan(), 0xffffu);
    if ISOLATES {
        return select(10u, 20u, IN_A_DUEL) * stale + 11u * OWN_ACTIONS * (OWN_ACTIONS - 1u) * u32(env.t > 0u);
    }
    return select(8u * stale, 236u + 3u * stale, GUARDS_APPROACHES);
}
