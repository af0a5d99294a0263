// The user's own reward: a weighted sum of terms. A term whose weight is 0 compiles away.

fn weighed_count(weight: vec2u, count: u32) -> vec2u {
    return weighed(weight, multiply(count, u32(ONE)));
}

// The terms of one of blue's actions, just after it.
fn action_terms(effect: ActionEffect) -> vec2u {
    let cleans = effect.kind == RESTORE_NODE || effect.kind == MAKE_NODE_SAFE;
    let in_vain = env.compromised == effect.compromised_before;
    let cleaning = add(weighed_count(WEIGHT_CLEANED, u32(cleans && !in_vain)), weighed_count(WEIGHT_WASTED, u32(cleans && in_vain)));
    return add(cleaning, weighed_count(ACTION_WEIGHTS[effect.kind], u32(WEIGHS_ACTIONS)));
}

// The other terms, at the end of a step in which red took so many nodes.
fn step_terms(mode_reward: vec2u, taken: u32, lost: bool, won: bool) -> vec2u {
    var sum = add(weighed(WEIGHT_MODE, mode_reward), weighed_count(WEIGHT_STEP, 1u));
    sum = add(sum, add(weighed_count(WEIGHT_LOST, u32(lost)), weighed_count(WEIGHT_WON, u32(won))));
    sum = add(sum, weighed_count(WEIGHT_COMPROMISED, env.compromised));
    sum = add(sum, weighed(WEIGHT_COMPROMISED_SHARE, vec2u(fraction(env.compromised, present_count()), 0u)));
    sum = add(sum, add(weighed_count(WEIGHT_ISOLATED, env.isolated), weighed_count(WEIGHT_TAKEN, taken)));
    if any(WEIGHT_VALUE_LOST != vec2u()) {
        sum = add(sum, weighed(WEIGHT_VALUE_LOST, value_lost()));
    }
    if has_hook(ROLE_TERM) {
        for (var index = 0u; index < OWN_TERMS; index++) {
            if any(TERM_WEIGHTS[index] != vec2u()) {
                sum = add(sum, weighed(TERM_WEIGHTS[index], own_term(index)));
            }
        }
    }
    return sum;
}
