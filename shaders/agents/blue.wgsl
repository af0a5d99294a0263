// Where a defender's action comes from: the caller, or a built-in policy.

const VALID_TRIES = 256u;
const HAS_VALID = HAS_DEFENDERS || IS_RANKED;

// The DCBO agent needs an action for every node, and has timers for one defender.
const HAS_DCBO = HAS_DEFENDERS && ISOLATION && DEFENDERS == 1u && FOCUS == 0u;

// Evenly among the actions that are on no node, or on one of the zone's. A small zone's would seldom
// be hit by a draw among all.
fn random_in_zone(attempt: u32) -> u32 {
    let choice = finely_below(draw(FOR_VALID, attempt, 0u).xy, PLAIN_ACTIONS + count_members(OWN_NODES) * KINDS_A_NODE);
    if choice < PLAIN_ACTIONS {
        return choice;
    }
    return encode(node_kind(choice % max(KINDS_A_NODE, 1u)), pick_evenly(OWN_NODES, FOR_VALID, VALID_TRIES + attempt));
}

fn random_valid() -> u32 {
    var number = 0u;
    var found = false;
    for (var attempt = 0u; attempt < VALID_TRIES && !found; attempt++) {
        if ZONED && FOCUS == 0u && KINDS_A_NODE > 0u {
            number = random_in_zone(attempt);
        } else {
            number = finely_below(draw(FOR_VALID, attempt, 0u).xy, ACTIONS);
        }
        found = is_valid(number);
    }
    return number;
}

fn play_the_script() -> u32 {
    if launch.policy == POLICY_CAMP {
        return camp();
    }
    if launch.policy == POLICY_CONTAIN {
        return contain();
    }
    return defend();
}

// The number of the acting defender's action.
fn choose_action() -> u32 {
    if launch.policy == POLICY_GIVEN {
        return given_action(actor);
    }
    let rolls = draw(FOR_POLICY, 0u, 0u);
    if HAS_DCBO && launch.policy == POLICY_DCBO {
        return choose_for_dcbo(succeeds(rolls.z, launch.epsilon));
    }
    if HAS_VALID && launch.policy >= POLICY_VALID {
        var number = NONE;
        if actor == 0u || ZONED {
            last_choice = NONE;
        }
        if HAS_DEFENDERS && launch.policy != POLICY_VALID && !succeeds(rolls.z, launch.epsilon) {
            number = play_the_script();
        }
        if number == NONE {
            number = random_valid();
        }
        return number;
    }
    let constant = select(launch.constant_action, doing_nothing(), launch.policy == POLICY_IDLE);
    return select(constant, finely_below(rolls.xy, ACTIONS), launch.policy == POLICY_RANDOM);
}

// The caller's actions need no team, nor do valid ones from a list, so each lane can take one defender's.
// Returns whether they did.
fn choose_side_by_side() -> bool {
    if DEFENDERS == 1u || FOCUS == 0u || (launch.policy != POLICY_GIVEN && launch.policy != POLICY_VALID) {
        return false;
    }
    for (var defender = first_place(); defender < DEFENDERS; defender = next_place(defender)) {
        act_as(defender);
        if launch.policy == POLICY_GIVEN {
            given_action(defender);
        } else if HAS_VALID {
            set_action(defender, random_valid());
        }
    }
    return true;
}
