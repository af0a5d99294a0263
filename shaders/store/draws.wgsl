// An environment's random draws. A draw depends on its key, the episode, the step, a purpose, two
// indices and the actor, and on nothing else. A new rule takes a new purpose, so that old games
// don't change.

// Where a side acts several times in a step, the number of the one whose turn it is: a defender, or
// one of the sine-wave red's actions. At all other times it is 0.
var<private> actor: u32;

fn act_as(number: u32) {
    if DEFENDERS > 1u || ATTACKER == ATTACKER_SINE_WAVE {
        actor = number;
    }
}

// The rolls of any step, which are the same for every actor.
fn draw_at(t: u32, purpose: u32, index: u32, other: u32) -> vec4u {
    return philox(vec4u(env.episode, t, (purpose << 24u) | index, other), env.key);
}

// Four rolls.
fn draw(purpose: u32, index: u32, other: u32) -> vec4u {
    return philox(vec4u(env.episode, env.t, (purpose << 24u) | index, other), env.key + vec2u(0u, actor));
}

// Rolls for all `wanted` nodes of word `w` at once, a digit at a time until each is decided.
fn roll_word(purpose: u32, w: u32, wanted: u32, chance: u32) -> u32 {
    if chance == CERTAIN {
        return wanted;
    }
    var state = vec3u(0u, wanted, chance << 1u);
    for (var round = 0u; state.y != 0u && state.z != 0u; round++) {
        let digits = draw(purpose, w, round);
        state = compare_digit(compare_digit(state, digits.x), digits.y);
        state = compare_digit(compare_digit(state, digits.z), digits.w);
    }
    return state.x;
}

// `roll_word` with one chance for the wanted nodes among `some`, and another for the rest.
fn roll_word_by_two(purpose: u32, w: u32, wanted: u32, some: u32, chances: vec2u) -> u32 {
    let certain = wanted & (select(0u, some, chances.x == CERTAIN) | select(0u, ~some, chances.y == CERTAIN));
    var state = vec4u(certain, wanted & ~certain, chances << vec2u(1u));
    for (var round = 0u; state.y != 0u && (state.z | state.w) != 0u; round++) {
        let digits = draw(purpose, w, round);
        state = compare_with_two(compare_with_two(state, some, digits.x), some, digits.y);
        state = compare_with_two(compare_with_two(state, some, digits.z), some, digits.w);
    }
    return state.x;
}

// A base vulnerability between the graph's bounds.
fn random_base(roll: u32) -> u32 {
    let first = (graph.lower + 99u) / 100u;
    if COARSE_VULNERABILITIES && first <= graph.upper / 100u {
        return 100u * (first + below(roll, graph.upper / 100u - first + 1u));
    }
    return graph.lower + below(roll, graph.upper - graph.lower + 1u);
}
