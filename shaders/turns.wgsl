// Each side's turn: the agents choose, and the rules apply what they chose.

// The numbers of the actions of one step. With several defenders, theirs wait in the buffer of actions.
struct Choices {
    blue: u32,
    red: u32,
    // What `blue` means. Red's turn can't change that, so it is looked up while red plays.
    meaning: Action,
}

// What blue's actions earned: by the game mode's function, and by the user's own terms.
struct Earnings {
    by_mode: vec2u,
    by_terms: vec2u,
}

// Every agent chooses from the same moment, before anything has moved.
fn choose_actions() -> Choices {
    var choices = Choices();
    agree_on_runaways();
    let has_chosen = choose_side_by_side();
    for (var defender = 0u; defender < DEFENDERS && !has_chosen; defender++) {
        act_as(defender);
        choices.blue = choose_action();
        if launch.policy != POLICY_GIVEN && (DEFENDERS > 1u || launch.reports_actions != 0u) {
            report_action(defender, choices.blue);
        }
    }
    act_as(0u);
    if DEFENDERS == 1u {
        choices.meaning = decode(choices.blue);
    }
    if ATTACKER == ATTACKER_AGENT {
        agree_on_runaways();
        choices.red = choose_red_action();
        if launch.red_policy != POLICY_GIVEN && launch.reports_actions != 0u {
            report_action(DEFENDERS, choices.red);
        }
    }
    return choices;
}

// The DCBO agent's isolations end by themselves, and take no action.
fn end_timed_isolation() {
    let node = node_to_release();
    if node != NONE {
        let before = node_state(node);
        update_node(node, before, changed_by(RECONNECT_NODE, node, before));
        if LIVE_HOPS {
            mend_hops();
        }
    }
}

// Plays one of red's actions, and adds what that took to its trail.
fn play_and_follow(action: RedAction, rolls: vec4u) {
    var origin = NONE;
    if TRAILS {
        origin = origin_of(action);
    }
    play_red(action, rolls);
    if TRAILS {
        extend_trail(origin);
    }
}

// A zero day is played whatever the count. In YT, any action hides the natural spread before it.
fn play_the_wave(count: u32) {
    var ended = false;
    for (var turn = 0u; turn < max(count, 1u) && !ended; turn++) {
        act_as(turn);
        agree_on_runaways();
        let rolls = turn_rolls();
        let action = scripted_red(rolls, turn == 0u);
        if count > 0u || action.kind == RED_ZERO_DAY {
            if HIDES_NATURAL_SPREAD && turn == 0u {
                forget_attacks();
            }
            play_and_follow(action, rolls);
        }
        ended = ends_the_turn(action, rolls);
    }
    act_as(0u);
}

// A user's hook that changes many nodes, if there is one.
fn play_hook(role: u32) {
    if has_hook(role) {
        sweep(role);
        leave_a_safe_node();
        if TRAILS {
            extend_trail(ANY_NEIGHBOUR);
        }
    }
}

// Returns what a red that is an agent played.
fn red_turn(number: u32) -> RedAction {
    recall_turn();
    if SPREADS_REMOTELY || SPREADS_NEARBY {
        spread_naturally();
        if TRAILS {
            extend_trail(ANY_NEIGHBOUR);
        }
    }
    agree_on_runaways();
    var action = RED_IDLE;
    if ATTACKER == ATTACKER_SINE_WAVE {
        play_the_wave(ride_the_wave());
    } else {
        let rolls = turn_rolls();
        if ATTACKER == ATTACKER_AGENT {
            find_candidates();
            action = decode_red(number);
            count_action(RED_COUNTS_AT + action.kind);
        } else {
            action = scripted_red(rolls, true);
        }
        play_and_follow(action, rolls);
    }
    play_hook(ROLE_WHEN_TAKEN);
    pass_the_day();
    return action;
}

// The facts that a defender's reward is made from.
fn report_terms(number: u32, node: u32, effect: ActionEffect) {
    let first = 1u + 4u * actor;
    report(first, vec4u(number, effect.kind, node, env.t + 1u));
    report(first + 1u, vec4u(effect.compromised_before, env.compromised, effect.seen_before, env.seen));
    report(first + 2u, vec4u(present_count(), env.isolated, effect.vulnerability_before, effect.vulnerability));
    report(first + 3u, vec4u(u32(effect.was_isolated), u32(effect.decoys_full), env.location, env.stock));
}

// The defenders act one after another, unless blue has lost. The team earns their mean.
fn blue_turn(choices: Choices, lost: bool) -> Earnings {
    agree_on_runaways();
    var earnings = Earnings();
    var sum = vec3u();
    for (var defender = 0u; defender < DEFENDERS; defender++) {
        act_as(defender);
        var number = choices.blue;
        var action = choices.meaning;
        if DEFENDERS > 1u {
            number = action_at(defender);
            action = decode(number);
        }
        if !lost && !is_allowed(ROLE_BLUE_MAY, action.kind, action.node) {
            action = IDLE;
        }
        var effect = no_effect();
        if lost {
            action = IDLE;
        } else {
            effect = play_blue(action);
            if LIVE_HOPS {
                mend_hops();
            }
            count_action(effect.kind);
            sum = add3(sum, widen3(reward(effect)));
            if OWN_REWARD {
                earnings.by_terms = add(earnings.by_terms, action_terms(effect));
            }
        }
        if OUTCOME_QUADS > 1u {
            report_terms(number, action.node, effect);
        }
    }
    act_as(0u);
    earnings.by_mode = select(mean_of(sum, DEFENDERS), sum.xy, DEFENDERS == 1u);
    return earnings;
}
