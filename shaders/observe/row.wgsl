// A whole row: each defender's view, then red's. A defender's has a body, which the layout's own
// file writes, and the small arrays that follow it.

// Whether the bits of each place's actions can wait in the work queue, which is idle by then.
const MASKS_BY_PLACE = IS_RANKED && WRITERS > 1u && KINDS_A_NODE > 0u && FOCUS <= QUEUE;

fn set_place_mask(place: u32, valid: u32) {
    queue_nodes[own(place)] = valid;
}

fn place_mask(place: u32) -> u32 {
    return queued(place);
}

fn shown_decoy(slot: u32) -> vec2u {
    if SHOW_LINKS && slot < env.placed && is_own(NODES + slot) {
        return vec2u(decoy_edge(slot).low, decoy_edge(slot).high);
    }
    return vec2u(NONE);
}

fn listed(index: u32) -> u32 {
    return select(NONE, focus_node(min(index, FOCUS)), index < FOCUS);
}

// A lane for each place works out its few actions, and leaves them to the lanes that write them.
fn observe_mask_by_place() {
    const KINDS = max(KINDS_A_NODE, 1u);
    sync();
    for (var place = lane; place < FOCUS; place += TEAM) {
        var valid = 0u;
        for (var index = 0u; index < KINDS_A_NODE; index++) {
            valid |= u32(is_valid(PLAIN_ACTIONS + place * KINDS_A_NODE + index)) << index;
        }
        set_place_mask(place, valid);
    }
    var plain = 0u;
    for (var number = 0u; number < PLAIN_ACTIONS; number++) {
        plain |= u32(is_valid(number)) << number;
    }
    sync();
    for (var at = lane; at < VIEW_QUADS - MASK_AT; at += TEAM) {
        var valid = select(0u, plain, at == 0u);
        let first = (max(16u * at, PLAIN_ACTIONS) - PLAIN_ACTIONS) / KINDS;
        for (var turn = 0u; turn <= (14u + KINDS) / KINDS; turn++) {
            let bits = select(0u, place_mask(min(first + turn, max(FOCUS, 1u) - 1u)), first + turn < FOCUS);
            let shift = PLAIN_ACTIONS + (first + turn) * KINDS + 16u - 16u * at;
            valid |= select(0u, (bits << (shift % 32u)) >> 16u, shift < 32u);
        }
        emit(MASK_AT + at, spread_bits(valid, 0u));
    }
    sync();
}

fn observe_mask() {
    if MASKS_BY_PLACE {
        observe_mask_by_place();
        return;
    }
    for (var at = writer(); at < VIEW_QUADS - MASK_AT; at += WRITERS) {
        var valid = 0u;
        for (var index = 0u; index < 16u; index++) {
            valid |= u32(is_valid(16u * at + index)) << index;
        }
        emit(MASK_AT + at, spread_bits(valid, 0u));
    }
}

fn observe_for_defender() {
    observe_body();
    if writer() == 0u {
        emit(SCALARS_AT, vec4u(scalars(), env.graph));
    }
    for (var at = writer(); at < LIST_AT - DECOYS_AT; at += WRITERS) {
        emit(DECOYS_AT + at, vec4u(shown_decoy(2u * at), shown_decoy(2u * at + 1u)));
    }
    for (var at = writer(); at < MASK_AT - LIST_AT; at += WRITERS) {
        emit(LIST_AT + at, vec4u(listed(4u * at), listed(4u * at + 1u), listed(4u * at + 2u), listed(4u * at + 3u)));
    }
    if MASKS {
        observe_mask();
    } else if writer() == 0u && VIEW_QUADS > MASK_AT {
        emit(MASK_AT, vec4u());
    }
}

fn observe(ending: bool) {
    is_final = ending;
    // No lane may still be reading the lists that are about to be filled, nor read one too soon.
    if FOCUS > 0u {
        sync();
    }
    if BLUE_VIEWS > 0u {
        find_attention();
        for (var defender = select(0u, lane, LANE_A_VIEW); defender < BLUE_VIEWS; defender += TEAM / WRITERS) {
            act_as(defender);
            view_start = defender * VIEW_QUADS;
            observe_for_defender();
        }
        act_as(0u);
    }
    if LANE_A_VIEW {
        sync();
    }
    if ATTACKER == ATTACKER_AGENT {
        view_start = BLUE_VIEWS * VIEW_QUADS;
        observe_for_red();
    }
}
