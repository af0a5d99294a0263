// Random draws from Philox4x32-7 (Salmon, Moraes, Dror and Shaw, 2011). A draw depends on the
// environment's key, the episode, the step, a purpose and two indices, and on nothing else.

// A chance of 1. A roll succeeds when its top 31 bits are below the chance.
const CERTAIN = 0x80000000u;

const FOR_GRAPH = 0u;
const FOR_ENTRY = 1u;
const FOR_HIGH_VALUE = 2u;
const FOR_BASE = 3u;
const FOR_TURN = 4u;
const FOR_REACH = 5u;
const FOR_NATURAL = 6u;
const FOR_TARGET = 7u;
const FOR_ATTACK = 8u;
const FOR_MOVE = 9u;
const FOR_SCAN = 10u;
const FOR_BLUE = 11u;
const FOR_POLICY = 12u;
const FOR_VALID = 13u;

fn philox_round(counter: vec4u, key: vec2u) -> vec4u {
    let first = multiply(0xD2511F53u, counter.x);
    let second = multiply(0xCD9E8D57u, counter.z);
    return vec4u(second.y ^ counter.y ^ key.x, second.x, first.y ^ counter.w ^ key.y, first.x);
}

// Written out, because software Vulkan counts every turn of a loop against a limit.
fn philox(counter: vec4u, key: vec2u) -> vec4u {
    var bump = vec2u(0x9E3779B9u, 0xBB67AE85u);
    var mixed = philox_round(counter, key);
    mixed = philox_round(mixed, key + bump);
    mixed = philox_round(mixed, key + 2u * bump);
    mixed = philox_round(mixed, key + 3u * bump);
    mixed = philox_round(mixed, key + 4u * bump);
    mixed = philox_round(mixed, key + 5u * bump);
    return philox_round(mixed, key + 6u * bump);
}

fn draw_at(t: u32, purpose: u32, index: u32, other: u32) -> vec4u {
    return philox(vec4u(env.episode, t, (purpose << 24u) | index, other), env.key);
}

fn draw(purpose: u32, index: u32, other: u32) -> vec4u {
    return draw_at(env.t, purpose, index, other);
}

fn succeeds(roll: u32, chance: u32) -> bool {
    return (roll >> 1u) < chance;
}

fn below(roll: u32, end: u32) -> u32 {
    return multiply(roll, end).y;
}

// From two rolls, so that even 100,000,000 outcomes are equally likely.
fn finely_below(rolls: vec2u, end: u32) -> u32 {
    return add(multiply(rolls.x, end), vec2u(below(rolls.y, end), 0u)).y;
}

// Takes one more binary digit of 32 rolls. `state` is (succeeded, undecided, the chance's digits).
fn compare_digit(state: vec3u, digits: u32) -> vec3u {
    let chance = bitcast<u32>(bitcast<i32>(state.z) >> 31u);
    return vec3u(state.x | (state.y & chance & ~digits), state.y & ~(chance ^ digits), state.z << 1u);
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

fn base_between(roll: u32, lower: u32, upper: u32) -> u32 {
    let first = (lower + 99u) / 100u;
    if COARSE_VULNERABILITIES && first <= upper / 100u {
        return 100u * (first + below(roll, upper / 100u - first + 1u));
    }
    return lower + below(roll, upper - lower + 1u);
}
