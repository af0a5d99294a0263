// From the number of one of blue's actions to what it means, and back.

fn node_kind(index: u32) -> u32 {
    return nibble(NODE_KINDS, index);
}

fn holds_decoy(edge: Edge) -> bool {
    var held = false;
    for (var slot = 0u; slot < env.placed; slot++) {
        held |= decoy_edge(slot).low == edge.low && decoy_edge(slot).high == edge.high;
    }
    return held;
}

// The node's edge with no decoy to its lowest-numbered neighbour, as blue would place one.
fn decoy_beside(node: u32) -> Action {
    if node >= NODES {
        return IDLE;
    }
    let row = wires(node, OUTWARD);
    var other = NONE;
    for (var index = 0u; index < row.stored && other == NONE; index++) {
        let found = wire(row, index);
        other = select(NONE, lowest(found.w, found.mask), found.mask != 0u);
    }
    if other == NONE {
        return IDLE;
    }
    var ways = select(DOWNWARD, UPWARD, node < other);
    let back = wires(node, INWARD);
    for (var index = 0u; index < back.stored; index++) {
        let found = stored_wire(back, index);
        ways |= select(0u, UPWARD | DOWNWARD, (found.mask & bit_in(found.w, other)) != 0u);
    }
    return Action(PLACE_DECOY, node, Edge(min(node, other), max(node, other), ways));
}

// An action that can't be played means nothing, and so does one outside the defender's zone.
fn decode(number: u32) -> Action {
    if number < DECOY_ACTIONS {
        if DECOYS && number < graph.edges {
            let edge = edge_from(tables[graph.edge_ends + 2u * number], tables[graph.edge_ends + 2u * number + 1u]);
            if !holds_decoy(edge) && (!ZONED || is_own(edge.low) || is_own(edge.high)) {
                return Action(PLACE_DECOY, NONE, edge);
            }
        }
        return IDLE;
    }
    if is_on(SCAN) && number == DECOY_ACTIONS {
        return Action(SCAN, NONE, Edge());
    }
    if number < PLAIN_ACTIONS || number >= ACTIONS || KINDS_A_NODE == 0u {
        return IDLE;
    }
    var node = (number - PLAIN_ACTIONS) / max(KINDS_A_NODE, 1u);
    let kind = node_kind((number - PLAIN_ACTIONS) % max(KINDS_A_NODE, 1u));
    if FOCUS > 0u {
        node = focus_node(node);
    } else if graph.node_order != NONE && node < graph.nodes {
        node = tables[graph.node_order + node];
    }
    if !is_own(node) {
        return IDLE;
    }
    if FOCUS > 0u && kind == PLACE_DECOY {
        if DECOYS {
            return decoy_beside(node);
        }
        return IDLE;
    }
    return Action(kind, node, Edge());
}

fn encode_at(kind: u32, place: u32) -> u32 {
    let earlier_kinds = NODE_KINDS_ON & (bit(kind) - 1u);
    return PLAIN_ACTIONS + place * KINDS_A_NODE + countOneBits(earlier_kinds);
}

// The number of an action on a node that has one.
fn encode(kind: u32, node: u32) -> u32 {
    var place = node;
    if FOCUS > 0u {
        for (var index = 0u; index < FOCUS; index++) {
            place = select(place, index, focus_node(index) == node);
        }
    } else if graph.node_ranks != NONE && node < graph.nodes {
        place = tables[graph.node_ranks + node];
    }
    return encode_at(kind, place);
}

// Whether an action that can be played would do something, as far as blue is shown.
fn is_useful(action: Action) -> bool {
    if !is_allowed(ROLE_BLUE_MAY, action.kind, action.node) {
        return false;
    }
    // The engine can't tell what an action will do that a user's hook plays.
    if is_among(BLUE_HOOKED, action.kind) {
        return true;
    }
    if SHOW_VULNERABILITY && action.kind == REDUCE_VULNERABILITY {
        return vulnerability(action.node) > graph.lower;
    }
    if SHOW_LINKS && (action.kind == ISOLATE_NODE || action.kind == RECONNECT_NODE) {
        return is_isolated(action.node) == (action.kind == RECONNECT_NODE);
    }
    return true;
}

fn is_valid(number: u32) -> bool {
    let action = decode(number);
    if action.kind == DO_NOTHING {
        // With no action on at all, the one number that there is counts as valid.
        return (is_on(DO_NOTHING) && number == max(PLAIN_ACTIONS, 1u) - 1u) || (KINDS_ON == 0u && number == 0u);
    }
    return is_useful(action);
}
