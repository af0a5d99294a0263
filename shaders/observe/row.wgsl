// A whole row: each defender's view, then red's. A defender's has a body, which the layout's own
// file writes, and the small arrays that follow it.

// Whether a lane for each place of the list works out that place's part of the mask.
const MASKS_BY_PLACE = IS_RANKED && WRITERS > 1u && KINDS_A_NODE > 0u && (NODE_KINDS_ON & (1u << PLACE_DECOY)) == 0u;
const MASK_WORDS = select(1u, (VIEW_QUADS - MASK_AT) / 2u + 2u, MASKS_BY_PLACE);

var<workgroup> mask_bits: array<atomic<u32>, select(1u, WORKGROUP / TEAM * MASK_WORDS, MASKS_BY_PLACE)>;

fn shown_decoy(slot: u32) -> vec2u {
    if SHOW_LINKS && slot < env.placed && is_own(NODES + slot) {
        return vec2u(decoy_edge(slot).low, decoy_edge(slot).high);
    }
    return vec2u(NONE);
}

fn listed(index: u32) -> u32 {
    return select(NONE, focus_node(min(index, FOCUS)), index < FOCUS);
}

fn observe_mask_by_place() {
    var plain = 0u;
    for (var number = 0u; number < PLAIN_ACTIONS; number++) {
        plain |= u32(is_valid(number)) << number;
    }
    for (var at = lane; at < MASK_WORDS; at = next_item(at, MASK_WORDS)) {
        atomicStore(&mask_bits[own(at)], select(0u, plain, at == 0u));
    }
    sync();
    for (var place = lane; place < FOCUS; place = next_item(place, FOCUS)) {
        let node = focus_node(place);
        if is_own(node) {
            var valid = 0u;
            for (var index = 0u; index < KINDS_A_NODE; index++) {
                valid |= u32(is_useful(Action(node_kind(index), node, Edge()))) << index;
            }
            let first = PLAIN_ACTIONS + place * KINDS_A_NODE;
            atomicOr(&mask_bits[own(first / 32u)], valid << first);
            atomicOr(&mask_bits[own(first / 32u + 1u)], (valid >> 1u) >> ~first);
        }
    }
    sync();
    for (var at = lane; at < VIEW_QUADS - MASK_AT; at = next_item(at, VIEW_QUADS - MASK_AT)) {
        emit(MASK_AT + at, spread_bits(field(atomicLoad(&mask_bits[own(at / 2u)]), 16u, at), 0u));
    }
    sync();
}

fn observe_mask() {
    if MASKS_BY_PLACE {
        observe_mask_by_place();
        return;
    }
    for (var at = writer(); at < VIEW_QUADS - MASK_AT; at = next_to_write(at, VIEW_QUADS - MASK_AT)) {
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
    for (var at = writer(); at < LIST_AT - DECOYS_AT; at = next_to_write(at, LIST_AT - DECOYS_AT)) {
        emit(DECOYS_AT + at, vec4u(shown_decoy(2u * at), shown_decoy(2u * at + 1u)));
    }
    for (var at = writer(); at < MASK_AT - LIST_AT; at = next_to_write(at, MASK_AT - LIST_AT)) {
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
