// From the number of one of red's actions to what it means, and back, when red is an agent.
// All of these need `find_candidates` to have been called.

// The kinds that aim at no node come first.
fn red_kind(index: u32) -> u32 {
    return nibble(RED_KINDS, index);
}

// An action of a user's own can also be played on a node that red holds.
fn open_to(kind: u32, w: u32) -> u32 {
    if RED_HAS_OWN && kind >= RED_OWN_KIND {
        return members(WITHIN_REACH, w);
    }
    return candidates(w);
}

// The nodes that red holds, and on which it may play such an action.
fn held_and_open(w: u32) -> u32 {
    var nodes = 0u;
    for (var kind = RED_OWN_KIND; (RED_KINDS_ON >> kind) != 0u; kind++) {
        for (var rest = word(COMPROMISED, w) & ~nodes; rest != 0u; rest &= rest - 1u) {
            nodes |= select(0u, bit(lowest(w, rest)), is_allowed(ROLE_RED_MAY, kind, lowest(w, rest)));
        }
    }
    return nodes;
}

// An attack means nothing if its node is no candidate, and so does a zero day with no stock.
fn decode_red(number: u32) -> RedAction {
    if number < RED_PLAIN_ACTIONS {
        return RedAction(red_kind(number), NONE);
    }
    if number >= RED_ACTIONS {
        return RED_IDLE;
    }
    var node = (number - RED_PLAIN_ACTIONS) / max(RED_KINDS_A_NODE, 1u);
    let kind = red_kind(RED_PLAIN_ACTIONS + (number - RED_PLAIN_ACTIONS) % max(RED_KINDS_A_NODE, 1u));
    if RED_FOCUS > 0u {
        node = red_focus_node(node);
    }
    if node == NONE || (open_to(kind, node / 32u) & bit(node)) == 0u || (kind == RED_ZERO_DAY && env.stock == 0u) {
        return RED_IDLE;
    }
    if !is_allowed(ROLE_RED_MAY, kind, node) {
        return RED_IDLE;
    }
    return RedAction(kind, node);
}

fn is_valid_for_red(number: u32) -> bool {
    return number < RED_PLAIN_ACTIONS || decode_red(number).victim != NONE;
}
