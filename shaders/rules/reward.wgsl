// Losing, and the reward functions, in units of 1 / ONE.

const HALF = ONE / 2;
const THREE_TENTHS = 5033165;
const FIFTH = 3355443u;
const TENTH = 1677722;
const HUNDREDTH = 167772u;

// A node that is both compromised and isolated counts once. That takes a pass, which few steps need.
fn too_many_are_down() -> bool {
    let losing = tables[graph.losing_counts + env.placed];
    var down = env.compromised;
    if COUNTS_ISOLATED && down + env.isolated >= losing {
        down = 0u;
        for (var w = start_pass(); w < WORDS; w = next_word(w)) {
            down += countOneBits(word(COMPROMISED, w) | isolated_word(w));
        }
        down = sum_of_pass(down);
    }
    return down >= losing;
}

fn has_lost() -> bool {
    if has_hook(ROLE_LOSES) && any_node_loses() {
        return true;
    }
    if LOSE_BY_COUNT && too_many_are_down() {
        return true;
    }
    return (LOSE_HIGH_VALUE && env.high_values_lost > 0u) || (LOSE_GOAL && has(COMPROMISED, graph.goal));
}

fn safe_share() -> u32 {
    return fraction(present_count() - env.compromised, present_count());
}

fn loss_reward() -> vec2u {
    return scale(numbers.loss_reward, select(u32(ONE), fraction(numbers.max_steps - env.t, numbers.max_steps), LOSS_FADES));
}

fn end_reward() -> vec2u {
    return scale(numbers.end_reward, select(u32(ONE), safe_share(), END_SCALES));
}

// From the table, at the percentage of compromised nodes rounded with halves to even.
fn clean_up_reward() -> i32 {
    let percent = 100u * env.compromised / present_count();
    let twice_rest = 2u * (100u * env.compromised % present_count());
    return i32(tables[percent + u32(twice_rest + percent % 2u > present_count())]);
}

fn when(condition: bool, amount: i32) -> i32 {
    return select(0, amount, condition);
}

// A small amount less a penalty that can grow with the network.
fn less(amount: i32, penalty: vec2u) -> vec2u {
    return add(widen(amount), negate(penalty));
}

fn standard_reward(effect: ActionEffect, cleans: bool, unchanged: bool) -> vec2u {
    let kind = effect.kind;
    var sum = when(kind == DO_NOTHING, HALF);
    sum -= when(kind == REDUCE_VULNERABILITY || kind == MAKE_NODE_SAFE, HALF);
    sum -= when(kind == RESTORE_NODE, ONE) + when(kind == PLACE_DECOY, 8 * ONE);
    sum -= when(kind == ISOLATE_NODE && ISOLATION_COSTS_ONCE, 10 * ONE);
    if env.compromised < effect.compromised_before {
        sum += clean_up_reward();
    } else {
        sum -= when(cleans, 3 * ONE);
    }
    sum -= when(!cleans, max(i32(fraction(env.compromised, present_count())) - THREE_TENTHS, 0));
    sum += when(kind == RECONNECT_NODE, select(-5 * ONE, 5 * ONE, effect.was_isolated));
    sum -= when(unchanged && (kind == REDUCE_VULNERABILITY || kind == RESTORE_NODE), HALF);
    if kind == REDUCE_VULNERABILITY && !IGNORES_DEFENCES {
        sum += 4 * (i32(fraction(effect.vulnerability_before, UNIT)) - i32(fraction(effect.vulnerability, UNIT)));
    }
    sum += when(kind == SCAN, HALF * i32(min(env.seen - effect.seen_before, 5u)));
    sum -= when(effect.decoys_full, 5 * ONE);
    let idling = multiply(select(0u, env.compromised, kind == DO_NOTHING), FIFTH);
    return less(sum, add(idling, multiply(select(env.isolated, 0u, ISOLATION_COSTS_ONCE), u32(ONE))));
}

fn reward(effect: ActionEffect) -> vec2u {
    let kind = effect.kind;
    let cleans = kind == RESTORE_NODE || kind == MAKE_NODE_SAFE;
    let unchanged = effect.vulnerability == effect.vulnerability_before;
    let in_vain = cleans && env.compromised == effect.compromised_before;
    let idling = multiply(select(0u, env.compromised, kind == DO_NOTHING), u32(HALF));
    if REWARD_FUNCTION == REWARD_STANDARD {
        return standard_reward(effect, cleans, unchanged);
    }
    if REWARD_FUNCTION == REWARD_EXPERIMENTAL {
        var sum = when(kind == DO_NOTHING, HALF) - when(kind == RESTORE_NODE, ONE);
        sum -= when(kind == ISOLATE_NODE, 10 * ONE) + when(kind == PLACE_DECOY, 2 * ONE);
        sum += when(cleans && env.seen < effect.seen_before, clean_up_reward()) - when(in_vain, ONE);
        let hidden = env.compromised - env.seen;
        let square = multiply(hidden, hidden);
        return less(sum, add(idling, multiply(square.x, HUNDREDTH) + vec2u(0u, square.y * HUNDREDTH)));
    }
    if REWARD_FUNCTION == REWARD_PUNISH_BAD_ACTIONS {
        let sum = -when(kind == REDUCE_VULNERABILITY && unchanged, ONE) - when(effect.decoys_full, 5 * ONE);
        return less(sum, add(idling, multiply(select(0u, env.compromised, in_vain), FIFTH)));
    }
    if REWARD_FUNCTION == REWARD_DCBO_COST {
        return less(-when(cleans || kind == ISOLATE_NODE, ONE), multiply(env.compromised, u32(10 * ONE)));
    }
    if REWARD_FUNCTION == REWARD_SAFE_COUNT {
        return multiply(present_count() - env.compromised, u32(ONE));
    }
    if REWARD_FUNCTION == REWARD_SAFE_SHARE {
        return vec2u(safe_share(), 0u);
    }
    return widen(when(REWARD_FUNCTION == REWARD_PER_STEP, TENTH));
}
