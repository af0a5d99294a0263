// Red's actions. An agent chooses among them, and src/scenario/actions.rs numbers their kinds.

struct RedAction {
    kind: u32,
    // For an attack or a zero day: a candidate.
    victim: u32,
}

const RED_IDLE = RedAction(RED_DO_NOTHING, NONE);

const RED_SPREADS = (RED_KINDS_ON & (1u << RED_SPREAD)) != 0u && SPREAD_ORIGIN != FROM_NOWHERE;
const RED_HAS_OWN = RED_KINDS_ON >= (1u << RED_OWN_KIND);
const RED_INFECTS = (RED_KINDS_ON & (1u << RED_RANDOM_INFECT)) != 0u;

// The rolls of red's turn: two for a scripted red's choices, and the third for where it moves.
fn turn_rolls() -> vec4u {
    return draw(FOR_TURN, 0u, 0u);
}

// An entry node is attacked from outside the network.
fn source_of_attack(victim: u32) -> u32 {
    if has(ENTRY, victim) {
        return NONE;
    }
    if ATTACK_ORIGIN == FROM_ANYWHERE {
        return agreed_source_of(victim);
    }
    return env.location;
}

// Red moves onto a node that it has taken, if that is next to it or is its way in.
fn advance_to(victim: u32) {
    var advances = has(ENTRY, victim);
    if env.location != NONE {
        advances = is_neighbour(env.location, victim);
    }
    env.location = select(env.location, victim, advances);
}

fn strike(victim: u32, skill: u32) {
    var source = NONE;
    if NEEDS_SOURCES {
        source = source_of_attack(victim);
    }
    let result = attack_with(draw(FOR_ATTACK, victim, NONE), source, victim, skill);
    if !NEEDS_SOURCES && result.detected != 0u {
        source = source_of_attack(victim);
    }
    apply_attack(victim, source, result);
    if result.taken != 0u {
        advance_to(victim);
    }
}

// To a compromised neighbour or, with no location, a compromised entry node. With none, red stays.
fn move_red(roll: u32) {
    var node: u32;
    if env.location == NONE {
        node = pick_evenly(COMPROMISED_ENTRIES, FOR_MOVE, 0u);
    } else {
        node = compromised_neighbour(env.location, roll);
    }
    env.location = select(node, env.location, node == NONE);
}

// Blue pushes red to a compromised neighbour, or out of the network.
fn push_red() {
    env.location = compromised_neighbour(env.location, draw(FOR_BLUE, 0u, 0u).y);
}

// Where an action's attacks come from: a node, ANY_NEIGHBOUR, or NONE for outside the network.
fn origin_of(action: RedAction) -> u32 {
    if RED_HAS_OWN && action.kind >= RED_OWN_KIND {
        return ANY_NEIGHBOUR;
    }
    if action.victim != NONE {
        return select(select(env.location, ANY_NEIGHBOUR, ATTACK_ORIGIN == FROM_ANYWHERE), NONE, has(ENTRY, action.victim));
    }
    return select(NONE, select(ANY_NEIGHBOUR, env.location, SPREAD_ORIGIN == FROM_LOCATION), action.kind == RED_SPREAD);
}

// After a user's hook, which may have made red's location safe.
fn leave_a_safe_node() {
    if env.location != NONE && !has(COMPROMISED, env.location) {
        push_red();
    }
}

fn play_own_red(action: RedAction) {
    let before = node_state(action.victim);
    update_node_for_red(action.victim, before, changed_by_hook(ROLE_RED, action.kind, action.victim, before));
    leave_a_safe_node();
}

fn play_red(action: RedAction, rolls: vec4u) {
    if RED_HAS_OWN && action.kind >= RED_OWN_KIND {
        play_own_red(action);
    } else if action.victim != NONE {
        let zero_day = ZERO_DAYS && action.kind == RED_ZERO_DAY;
        env.stock -= u32(zero_day);
        strike(action.victim, select(ordinary_skill(), UNSTOPPABLE, zero_day));
    } else if action.kind == RED_MOVE {
        move_red(rolls.z);
    } else if RED_SPREADS && action.kind == RED_SPREAD {
        spread();
    } else if RED_INFECTS && action.kind == RED_RANDOM_INFECT {
        infect_at_random();
    }
}

// Every so many days, red gains a zero day.
fn pass_the_day() {
    if ZERO_DAYS {
        let earned = env.day == numbers.days_required;
        env.stock += u32(earned && env.stock != NONE);
        env.day = select(env.day + 1u, 0u, earned);
    }
}
