// The generator Philox4x32-7 (Salmon, Moraes, Dror and Shaw, 2011), and what is made of its rolls.
// A roll is one random word.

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

// A chance of CERTAIN always succeeds.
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

// How many tries with this chance fail before one succeeds, up to 511. The chance is above 0.
// One roll stands for all: `n` tries fail if it is below the `n`th power of the chance of failing.
fn failures_in_a_row(roll: u32, chance: u32) -> u32 {
    var powers: array<u32, 9>;
    powers[0] = 0u - (chance << 1u);
    for (var power = 1u; power < 9u; power++) {
        powers[power] = multiply(powers[power - 1u], powers[power - 1u]).y;
    }
    var failures = 0u;
    var all_fail = NONE;
    for (var left = 9u; left > 0u; left--) {
        let longer = multiply(all_fail, powers[left - 1u]).y;
        failures = 2u * failures + u32(roll < longer);
        all_fail = select(all_fail, longer, roll < longer);
    }
    return failures;
}

// Takes one more binary digit of 32 rolls. `state` is (succeeded, undecided, the chance's digits).
fn compare_digit(state: vec3u, digits: u32) -> vec3u {
    let chance = bitcast<u32>(bitcast<i32>(state.z) >> 31u);
    return vec3u(state.x | (state.y & chance & ~digits), state.y & ~(chance ^ digits), state.z << 1u);
}

// The same with the digits of two chances. The first is for the rolls among `some`.
fn compare_with_two(state: vec4u, some: u32, digits: u32) -> vec4u {
    let both = bitcast<vec2u>(bitcast<vec2i>(state.zw) >> vec2u(31u));
    let chance = (both.x & some) | (both.y & ~some);
    return vec4u(state.x | (state.y & chance & ~digits), state.y & ~(chance ^ digits), state.zw << vec2u(1u));
}

// A number's place in an order that `salt` decides. No two numbers share a place.
fn shuffled(number: u32, salt: u32) -> u32 {
    let mixed = (number + salt) * 0x7feb352du;
    return (mixed ^ (mixed >> 16u)) * 0x846ca68bu;
}

// The inverse. Each factor undoes one of those above.
fn unshuffled(place: u32, salt: u32) -> u32 {
    let mixed = place * 0x43021123u;
    return (mixed ^ (mixed >> 16u)) * 0x1d69e2a5u - salt;
}
