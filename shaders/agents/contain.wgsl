// The built-in defenders `camp` and `contain`. They use only what blue is shown.
//
// `contain` gives each node one action, with a value, and plays those of the highest values. The weights
// come from random searches: on outbreaks of 100 to 9,000 nodes, and on intrusions of 1,000.

const ISOLATES = (KINDS_ON & (1u << ISOLATE_NODE)) != 0u && SHOW_LINKS;

// Whether red heads for the high-value nodes, and can't simply be cut off from them.
const GUARDS_APPROACHES = SHOW_HOPS && !ISOLATES;

// A scan is ranked among the nodes as this one, which no network has.
const SCANNING = PLACES - 1u;

// The key of the action that was chosen last in this step.
var<private> last_choice: u32;

struct Proposal {
    kind: u32,
    value: u32,
}

// It has no number where the game mode lacks it. One past the last then means the same.
fn doing_nothing() -> u32 {
    return select(ACTIONS, PLAIN_ACTIONS - u32(is_on(DO_NOTHING)), is_on(DO_NOTHING));
}

fn camp() -> u32 {
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        put(MARKED, w, shown(ENTRY, w) & actionable(w));
    }
    end_pass();
    let node = pick_in_turn(MARKED_NODES, select(env.t * DEFENDERS + actor, env.t, ZONED));
    if node == NONE || !is_on(CLEANING) {
        return doing_nothing();
    }
    return encode(CLEANING, node);
}

// A seen node that is connected is cleaned, or isolated if it has more than two neighbours to infect.
// It counts for more on or beside a prized node. `around` is its `shown_neighbours`.
fn against_spreading(node: u32, around: vec3u) -> Proposal {
    let unseen = around.x - around.y;
    let nearness = select(1u + u32(around.z > 0u), 4u, is_prized(node));
    if ISOLATES && unseen > 2u && !is_prized(node) {
        return Proposal(ISOLATE_NODE, 24u * unseen * nearness);
    }
    return Proposal(CLEANING, (32u + 8u * unseen) * nearness);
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
    let units = select(UNIT / 2u, vulnerability(node), SHOW_VULNERABILITY);
    let signs = vec4u(vec4(is_shown(SEEN, node), confirmed, is_shown(ATTACKING, node), is_shown(ATTACKED, node)));
    let exposure = vec2u(vec2(is_shown(ENTRY, node), threatened));
    let evidence = min(dot(signs, vec4u(38u, 36u, 68u, 34u)) + dot(exposure, vec2u(24u, 15u)) + 5u * units / UNIT, 72u);
    let cleaning = select(0u, 218u + evidence + 10u * u32(hops == 1u) - 17u * hops, hops > 0u && is_on(CLEANING));
    let can_harden = is_on(REDUCE_VULNERABILITY) && SHOW_VULNERABILITY && units > graph.lower + UNIT / 20u;
    let hardening = select(0u, 228u + 5u * exposure.x + 13u * units / UNIT - 6u * exposure.y - 10u * hops, can_harden);
    return Proposal(select(CLEANING, REDUCE_VULNERABILITY, hardening > cleaning), max(cleaning, hardening));
}

// `around` is the node's `shown_neighbours`.
fn propose(node: u32, around: vec3u) -> Proposal {
    if GUARDS_APPROACHES {
        return against_intruder(node, around.y > 0u, is_confirmed(node));
    }
    if is_shown(ISOLATED, node) {
        return Proposal(CLEANING, select(0u, 16u, is_shown(SEEN, node)));
    }
    if is_shown(SEEN, node) {
        return against_spreading(node, around);
    }
    if ISOLATES {
        let signs = vec3(around.y > 0u, is_shown(ATTACKED, node), is_shown(ENTRY, node));
        return Proposal(ISOLATE_NODE, (around.x - around.y) * suspicion(signs));
    }
    let is_at_risk = around.y > 0u || is_shown(ENTRY, node) || is_prized(node);
    let hardens = is_at_risk && SHOW_VULNERABILITY && vulnerability(node) > graph.lower;
    return Proposal(REDUCE_VULNERABILITY, select(0u, 1u + 6u * vulnerability(node) / UNIT, hardens));
}

// The key of a node's proposal, or 0 if that is off or has been chosen.
fn unchosen_key(node: u32, salt: vec2u) -> u32 {
    let proposal = propose(node, shown_neighbours(node));
    let key = key_of(proposal.value, node, salt);
    return select(0u, key, is_on(proposal.kind) && key < last_choice);
}

// A ranked list is full of hubs, so its proposals are made once for all of a step's actions. The key of
// each place's is kept, and after those keys their actions' numbers.
fn propose_for_the_list(salt: vec2u) {
    for (var first = 0u; first < FOCUS; first = next_place(first)) {
        let place = first + first_place();
        let node = select(NONE, focus_node(min(place, FOCUS)), place < FOCUS);
        let around = walk_shown_neighbours(node, false);
        var proposal = Proposal();
        if node != NONE {
            proposal = propose(node, around);
        }
        if place < FOCUS {
            set_contender(place, select(0u, key_of(proposal.value, node, salt), is_on(proposal.kind)));
            set_contender(FOCUS + place, encode_at(proposal.kind, place));
        }
    }
}

fn proposed_with(key: u32) -> u32 {
    var number = NONE;
    for (var place = first_place(); place < FOCUS; place = next_place(place)) {
        number = select(number, contender(FOCUS + place), contender(place) == key);
    }
    return lowest_of_pass(number);
}

fn best_unchosen(salt: vec2u) -> u32 {
    if IS_RANKED && last_choice == NONE {
        propose_for_the_list(salt);
    }
    var best = 0u;
    for (var place = first_place(); place < FOCUS; place = next_place(place)) {
        if IS_RANKED {
            best = max(best, select(0u, contender(place), contender(place) < last_choice));
        } else if focus_node(place) != NONE {
            best = max(best, unchosen_key(focus_node(place), salt));
        }
    }
    for (var w = start_pass(); w < WORDS && FOCUS == 0u; w = next_word(w)) {
        for (var rest = present(w) & zone(w); rest != 0u; rest &= rest - 1u) {
            best = max(best, unchosen_key(lowest(w, rest), salt));
        }
    }
    return ~lowest_of_pass(~best);
}

// A scan is worth more the longer ago the last was, and the more actions can use what it finds.
fn value_of_scanning() -> u32 {
    let stale = select(DEFENDERS, 1u, ZONED) * min(env.t - last_scan(), 0xffffu);
    return select(8u * stale, 236u + 3u * stale, GUARDS_APPROACHES);
}

fn contain() -> u32 {
    update_shown_hops();
    let salt = ranking_salt();
    let scanning = key_of(value_of_scanning(), SCANNING, salt);
    last_choice = max(best_unchosen(salt), select(0u, scanning, is_on(SCAN) && scanning < last_choice));
    if last_choice == 0u {
        return select(doing_nothing(), DECOY_ACTIONS, is_on(SCAN) && !is_on(DO_NOTHING));
    }
    if last_choice == scanning {
        return DECOY_ACTIONS;
    }
    if IS_RANKED {
        return proposed_with(last_choice);
    }
    let node = node_of(last_choice, salt);
    return encode(propose(node, shown_neighbours(node)).kind, node);
}
