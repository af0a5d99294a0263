// Where the action of a red that is an agent comes from: the caller, or a built-in policy.

// Evenly among the actions that the mask allows.
fn random_valid_for_red(rolls: vec4u) -> u32 {
    find_candidates();
    var places = count_members(CANDIDATES);
    if RED_FOCUS > 0u {
        places = min(places, RED_FOCUS);
    }
    // A zero day is the last kind on each node.
    let kinds = RED_KINDS_A_NODE - u32(ZERO_DAYS && env.stock == 0u);
    let choice = finely_below(rolls.xy, RED_PLAIN_ACTIONS + places * kinds);
    if choice < RED_PLAIN_ACTIONS {
        return choice;
    }
    var place = (choice - RED_PLAIN_ACTIONS) / max(kinds, 1u);
    if RED_FOCUS == 0u {
        place = pick_evenly(CANDIDATES, FOR_RED_POLICY, 1u);
    }
    return RED_PLAIN_ACTIONS + place * RED_KINDS_A_NODE + (choice - RED_PLAIN_ACTIONS) % max(kinds, 1u);
}

// The same where a user's hooks have a say in the mask. It tries actions until one is valid.
fn random_allowed_for_red() -> u32 {
    const TRIES = 256u;
    find_candidates();
    var places = RED_FOCUS;
    if RED_FOCUS == 0u {
        places = count_members(WITHIN_REACH);
    }
    var number = 0u;
    var found = false;
    for (var attempt = 1u; attempt <= TRIES && !found; attempt++) {
        number = finely_below(draw(FOR_RED_POLICY, attempt, 0u).xy, RED_PLAIN_ACTIONS + places * RED_KINDS_A_NODE);
        if RED_FOCUS == 0u && number >= RED_PLAIN_ACTIONS {
            let node = pick_evenly(WITHIN_REACH, FOR_RED_POLICY, TRIES + attempt);
            number = RED_PLAIN_ACTIONS + node * RED_KINDS_A_NODE + number % max(RED_KINDS_A_NODE, 1u);
        }
        found = is_valid_for_red(number);
    }
    return select(0u, number, found);
}

// The number of red's action.
fn choose_red_action() -> u32 {
    if launch.red_policy == POLICY_GIVEN {
        return given_action(DEFENDERS);
    }
    let rolls = draw(FOR_RED_POLICY, 0u, 0u);
    if launch.red_policy == POLICY_VALID {
        if RED_HAS_OWN || RED_GUARDED != 0u {
            return random_allowed_for_red();
        }
        return random_valid_for_red(rolls);
    }
    return select(finely_below(rolls.xy, RED_ACTIONS), launch.red_constant_action, launch.red_policy == POLICY_CONSTANT);
}
