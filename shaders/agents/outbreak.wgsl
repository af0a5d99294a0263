// How `contain` fights a worm where it can isolate nodes. A value of 50 is about one neighbour saved.
//
// The weights come from random searches on outbreaks of 100 to 9,000 nodes, and on duels.

const ISOLATES = (KINDS_ON & (1u << ISOLATE_NODE)) != 0u && SHOW_LINKS;
// A red that chooses its own attacks takes no bait, can do without the entry nodes, and strikes in bursts.
const IN_A_DUEL = ATTACKER == ATTACKER_AGENT;

struct Proposal {
    kind: u32,
    value: u32,
}

struct Outlook {
    // In 256ths: how near the loss is, and how far blue's remaining actions go on this network.
    danger: u32,
    means: u32,
    // What it costs to have one more node isolated. It rises as the room runs out.
    price: u32,
}

// The chance that an attack takes a node of this vulnerability, in 256ths of the usual one.
fn frailty(units: u32) -> u32 {
    return 256u * 8740u / (15000u - units);
}

fn excess(value: u32, cost: u32) -> u32 {
    return value - min(value, cost);
}

fn shown_vulnerability(node: u32) -> u32 {
    return select(UNIT / 2u, vulnerability(node), SHOW_VULNERABILITY);
}

// A node counts for more on or beside a prized one. `around` is its `shown_neighbours`.
fn nearness(node: u32, around: vec3u) -> u32 {
    return select(1u + u32(around.z > 0u), 4u, is_prized(node));
}

fn take_stock() -> Outlook {
    if !ISOLATES {
        return Outlook();
    }
    var down = 0u;
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        down += countOneBits(shown(SEEN, w) | select(0u, shown(ISOLATED, w), COUNTS_ISOLATED));
    }
    let room = room_beside(sum_of_pass(down));
    return Outlook(
        256u * 8u * OWN_ACTIONS / (8u * OWN_ACTIONS + room),
        256u * actions_left() / (actions_left() + graph.nodes),
        select(0u, 3u + select(350u, 520u, IN_A_DUEL) * OWN_ACTIONS / room, COUNTS_ISOLATED),
    );
}

// What it is worth to have a node isolated for the rest of the episode. Red keeps coming back to an entry node.
fn as_a_firebreak(node: u32, around: vec3u, outlook: Outlook) -> u32 {
    let degree = min(around.x, 4096u);
    let each = select(14u, 11u, COUNTS_ISOLATED) * outlook.means * frailty(shown_vulnerability(node)) / 256u;
    let as_a_way_in = select(11u * degree + 35u, 6u * degree, IN_A_DUEL);
    return degree * each / 256u + select(0u, as_a_way_in, is_shown(ENTRY, node) && degree > 0u);
}

// Cleaning takes a node from red, but a seen neighbour may infect it again. Isolating stops it for good.
fn against_a_source(node: u32, around: vec3u, outlook: Outlook) -> Proposal {
    let unseen = around.x - around.y;
    let cleaning = 16u + select(50u, 19u, around.y > 0u) * unseen + 145u * outlook.danger / 256u;
    let isolating = select(excess(78u * unseen + as_a_firebreak(node, around, outlook), outlook.price), 0u, is_prized(node));
    return Proposal(select(CLEANING, ISOLATE_NODE, isolating > cleaning), max(cleaning, isolating) * nearness(node, around));
}

// A node that seems safe is isolated or hardened, by its neighbours and by how likely it is to fall.
fn for_a_bystander(node: u32, around: vec3u, outlook: Outlook) -> Proposal {
    let unseen = min(around.x - around.y, 4096u);
    let units = shown_vulnerability(node);
    let may_have_fallen = is_shown(ATTACKED, node) && last_scan() != env.t && !was_just_cleaned(node);
    let threat = select(0u, 6u * 256u + 8u * outlook.means, around.y > 0u) + 9u * 256u * u32(may_have_fallen);
    let saved = as_a_firebreak(node, around, outlook) + unseen * (threat * frailty(units) / 256u) / 256u;
    let isolating = excess(saved, outlook.price);

    let gain = unseen * excess(frailty(units), frailty(max(units, graph.lower + UNIT / 5u) - UNIT / 5u));
    let exposure = 9u * outlook.means / 2u + 4u * 256u * u32(around.y > 0u) + 2u * 256u * u32(is_shown(ENTRY, node));
    // An attack on every node at once takes few but the most vulnerable.
    let over = select(0u, excess(units, 6u * UNIT / 10u), RED_INFECTS);
    let can_harden = is_on(REDUCE_VULNERABILITY) && SHOW_VULNERABILITY && gain > 0u;
    let hardening = select(0u, 1u + gain * exposure / 0x10000u + 120u * over * over / (UNIT * UNIT), can_harden);
    return Proposal(select(ISOLATE_NODE, REDUCE_VULNERABILITY, hardening > isolating), max(isolating, hardening));
}

// An isolated node that is not worth its price is cleaned, and then reconnected. A clean entry node is
// bait: the scripted red wastes attacks on it, though it is isolated.
fn for_an_isolated_node(node: u32, around: vec3u, outlook: Outlook) -> Proposal {
    let worth = as_a_firebreak(node, around, outlook) + select(7u, 20u, IN_A_DUEL) * around.x / 2u;
    let release = select(0u, excess(outlook.price, worth) / 2u, is_on(RECONNECT_NODE));
    if !is_shown(SEEN, node) {
        return Proposal(RECONNECT_NODE, release);
    }
    let bait = select(0u, 28u / OWN_ACTIONS, is_shown(ENTRY, node) && !IN_A_DUEL);
    return Proposal(CLEANING, bait + select(1u + 50u * outlook.danger / 256u, 5u * release / 8u, COUNTS_ISOLATED));
}

// A node that has just attacked is compromised, even if it is not seen. Only a ranked list remembers
// whether it was cleaned in the same step.
fn against_outbreak(node: u32, around: vec3u, outlook: Outlook) -> Proposal {
    if is_shown(ISOLATED, node) {
        return for_an_isolated_node(node, around, outlook);
    }
    if is_shown(SEEN, node) || (IS_RANKED && is_shown(ATTACKING, node) && !was_just_cleaned(node)) {
        return against_a_source(node, around, outlook);
    }
    return for_a_bystander(node, around, outlook);
}
