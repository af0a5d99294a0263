// The built-in defenders `camp` and `contain`. They use only what blue is shown.
//
// `contain` has a proposal for each node, and plays those of the highest values.

// A scan is ranked among the nodes as this one, which no network has.
const SCANNING = PLACES - 1u;

// The key of the action that was chosen last in this step.
var<private> last_choice: u32;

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

// The key of a node's proposal, or 0 if that is off or has been chosen.
fn unchosen_key(node: u32, salt: vec2u, outlook: Outlook) -> u32 {
    let proposal = propose(node, shown_neighbours(node), outlook);
    let key = key_of(proposal.value, node, salt);
    return select(0u, key, is_on(proposal.kind) && key < last_choice);
}

// A ranked list is full of hubs, so its proposals are made once for all of a step's actions. The key of
// each place's is kept, and after those keys their actions' numbers.
fn propose_for_the_list(salt: vec2u) {
    let outlook = take_stock();
    for (var first = 0u; first < FOCUS; first = next_place(first)) {
        let place = first + first_place();
        let node = select(NONE, focus_node(min(place, FOCUS)), place < FOCUS);
        let around = walk_shown_neighbours(node, false);
        var proposal = Proposal();
        if node != NONE {
            proposal = propose(node, around, outlook);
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

fn best_unchosen(salt: vec2u, outlook: Outlook) -> u32 {
    if IS_RANKED && last_choice == NONE {
        propose_for_the_list(salt);
    }
    var best = 0u;
    for (var place = first_place(); place < FOCUS; place = next_place(place)) {
        if IS_RANKED {
            best = max(best, select(0u, contender(place), contender(place) < last_choice));
        } else if focus_node(place) != NONE {
            best = max(best, unchosen_key(focus_node(place), salt, outlook));
        }
    }
    for (var w = start_pass(); w < WORDS && FOCUS == 0u; w = next_word(w)) {
        for (var rest = present(w) & zone(w); rest != 0u; rest &= rest - 1u) {
            best = max(best, unchosen_key(lowest(w, rest), salt, outlook));
        }
    }
    return ~lowest_of_pass(~best);
}

fn contain() -> u32 {
    update_shown_hops();
    let salt = ranking_salt();
    var outlook = Outlook();
    if !IS_RANKED {
        outlook = take_stock();
    }
    let scanning = key_of(value_of_scanning(), SCANNING, salt);
    last_choice = max(best_unchosen(salt, outlook), select(0u, scanning, is_on(SCAN) && scanning < last_choice));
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
    return encode(propose(node, shown_neighbours(node), outlook).kind, node);
}
