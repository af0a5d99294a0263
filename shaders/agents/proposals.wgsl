// What `contain` would do with each node, and what that is worth. It uses only what blue is shown.
//
// The weights come from random searches: on outbreaks of 100 to 9,000 nodes, and on intrusions of 1,000.

const ISOLATES = (KINDS_ON & (1u << ISOLATE_NODE)) != 0u && SHOW_LINKS;

// Whether red heads for the high-value nodes, and can't simply be cut off from them.
const GUARDS_APPROACHES = SHOW_HOPS && !ISOLATES;

struct Proposal {
    kind: u32,
    value: u32,
}

// How an outbreak stands, in 256ths.
struct Outlook {
    // The seen nodes, as a share of the number that loses the game.
    danger: u32,
    // The actions that blue has left, as a share of the nodes.
    means: u32,
}

fn shown_vulnerability(node: u32) -> u32 {
    return select(UNIT / 2u, vulnerability(node), SHOW_VULNERABILITY);
}

// A node counts for more on or beside a prized one. `around` is its `shown_neighbours`.
fn nearness(node: u32, around: vec3u) -> u32 {
    return select(1u + u32(around.z > 0u), 4u, is_prized(node));
}

// How much harm a seen node that is connected can do. It also orders a ranked list.
fn harm_of_spreading(node: u32, around: vec3u) -> u32 {
    let unseen = around.x - around.y;
    let is_a_hub = ISOLATES && unseen > 2u && !is_prized(node);
    return select(32u + 8u * unseen, 24u * unseen, is_a_hub) * nearness(node, around);
}

// How much likelier than others an unseen node is to be taken soon, or to have been. The signs are
// that it has a seen neighbour, that it was attacked in this step, and that it is an entry node.
fn suspicion(signs: vec3<bool>) -> u32 {
    return 1u + dot(vec3u(signs), vec3u(6u, 5u, 6u));
}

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

fn take_stock() -> Outlook {
    if !ISOLATES {
        return Outlook();
    }
    var seen = 0u;
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        seen += countOneBits(shown(SEEN, w));
    }
    seen = sum_of_pass(seen);
    let losing = clamp(tables[graph.losing_counts], 1u, graph.nodes);
    let actions_left = DEFENDERS * min(numbers.max_steps - env.t, 0xffffu);
    return Outlook(256u * min(seen, losing) / losing, 256u * min(actions_left, graph.nodes) / graph.nodes);
}

// Cleaning takes one node from red, but its neighbours may infect it again. Isolating stops it for good.
// So a compromised node is isolated, unless it has few neighbours to infect and a loss is near.
fn against_a_source(node: u32, around: vec3u, outlook: Outlook) -> Proposal {
    let unseen = around.x - around.y;
    let cleaning = 1u + select(52u, 38u, around.y > 0u) * unseen + 76u * outlook.danger / 256u;
    let isolating = select(70u * unseen, 0u, is_prized(node));
    return Proposal(select(CLEANING, ISOLATE_NODE, isolating > cleaning), max(cleaning, isolating) * nearness(node, around));
}

// A node that seems safe is isolated as a firebreak, by its neighbours and by how likely it is to fall.
// Firebreaks are worth most where blue has the actions to cut up the whole network.
fn as_a_firebreak(node: u32, around: vec3u, outlook: Outlook) -> Proposal {
    let unseen = min(around.x - around.y, 4096u);
    let may_have_fallen = is_shown(ATTACKED, node) && last_scan() != env.t && !was_just_cleaned(node);
    let threat = 6u * outlook.means + select(0u, 3u * 256u + 18u * outlook.means, around.y > 0u) + 12u * 256u * u32(may_have_fallen);
    let risk = threat * (8000u + shown_vulnerability(node)) / 11000u;
    return Proposal(ISOLATE_NODE, unseen * risk / 256u + select(0u, 8u * unseen + 32u, is_shown(ENTRY, node) && unseen > 0u));
}

// A node that has just attacked is compromised, even if it is not seen. Only a ranked list remembers
// whether it was cleaned in the same step.
fn against_outbreak(node: u32, around: vec3u, outlook: Outlook) -> Proposal {
    if is_shown(ISOLATED, node) {
        return Proposal(CLEANING, select(0u, 1u + (24u * outlook.means + 48u * outlook.danger) / 256u, is_shown(SEEN, node)));
    }
    if is_shown(SEEN, node) || (IS_RANKED && is_shown(ATTACKING, node) && !was_just_cleaned(node)) {
        return against_a_source(node, around, outlook);
    }
    return as_a_firebreak(node, around, outlook);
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
        return Proposal(CLEANING, select(harm_of_spreading(node, around), 16u, is_shown(ISOLATED, node)));
    }
    let is_at_risk = around.y > 0u || is_shown(ENTRY, node) || is_prized(node);
    let hardens = is_at_risk && SHOW_VULNERABILITY && vulnerability(node) > graph.lower && !is_shown(ISOLATED, node);
    return Proposal(REDUCE_VULNERABILITY, select(0u, 1u + 6u * vulnerability(node) / UNIT, hardens));
}

// A scan is worth more the longer ago the last was, and the more actions can use what it finds.
fn value_of_scanning() -> u32 {
    let actions = select(DEFENDERS, 1u, ZONED);
    let stale = actions * min(env.t - last_scan(), 0xffffu);
    if ISOLATES {
        return 4u * stale + 8u * actions * (actions - 1u) * u32(env.t > 0u);
    }
    return select(8u * stale, 236u + 3u * stale, GUARDS_APPROACHES);
}
