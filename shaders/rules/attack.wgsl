// One attack: whether it takes its victim, whether blue sees that, and whether blue detects it.

// The skill of a zero day.
const UNSTOPPABLE = NONE;

fn ordinary_skill() -> u32 {
    return select(env.own_skill - 1u, numbers.skill, env.own_skill == 0u);
}

// With skill s against defences d, the odds are s^2 / (s + d).
fn breaks_in(roll: u32, victim: u32, skill: u32) -> bool {
    if ALWAYS_SUCCEEDS {
        return true;
    }
    var total = skill;
    if !IGNORES_DEFENCES {
        total += UNIT - vulnerability(victim);
    }
    // A whole number is below ceil(100 s^2 / (s + d)) when it is below the quotient itself.
    let rolled = select(below(roll, UNIT * total), below(roll, 101u) * 100u * total, ROUNDED_ODDS);
    return rolled < skill * skill || skill == UNSTOPPABLE;
}

// The same odds in millionths, rounded down.
fn millionths_of(victim: u32, skill: u32) -> u32 {
    if ALWAYS_SUCCEEDS || skill == UNSTOPPABLE {
        return MILLIONTHS;
    }
    let total = max(skill + select(UNIT - vulnerability(victim), 0u, IGNORES_DEFENCES), 1u);
    let square = skill * skill;
    if ROUNDED_ODDS {
        return min((square + 100u * total - 1u) / (100u * total), 101u) * MILLIONTHS / 101u;
    }
    return min(square / total * 100u + square % total * 100u / total, MILLIONTHS);
}

// A user's hook may change the odds. If it leaves them as they were, the exact ones hold.
fn takes(rolls: vec4u, source: u32, victim: u32, skill: u32) -> bool {
    if has_hook(ROLE_ATTACK_CHANCE) {
        let usual = millionths_of(victim, skill);
        let chance = run_hook(ROLE_ATTACK_CHANCE, 0u, vec4u(victim, source, usual, rolls.w), Facts()).built_in.x;
        if chance != usual {
            return below(rolls.x, MILLIONTHS) < chance;
        }
    }
    return breaks_in(rolls.x, victim, skill);
}

// Each of blue's chances is a pair: for a node of the graph, and for a decoy.
fn chance_at(node: u32, chances: vec2u) -> u32 {
    return select(chances.x, chances.y, DECOYS && node >= NODES);
}

// Changes nothing: the caller applies the result.
fn attack_with(rolls: vec4u, source: u32, victim: u32, skill: u32) -> Attack {
    let taken = takes(rolls, source, victim, skill);
    let seen = taken && succeeds(rolls.y, chance_at(victim, numbers.see_at_once));
    let detection = select(numbers.detect_failure, select(numbers.detect_unseen, numbers.detect_seen, seen), taken);
    let detected = succeeds(rolls.z, chance_at(victim, detection));
    return Attack(select(0u, bit(victim), taken), select(0u, bit(victim), seen), select(0u, bit(victim), detected));
}

// Natural spread draws as if it had no source, so that is looked up only for a hook that needs it.
fn attack(purpose: u32, victim: u32, source: u32, skill: u32) -> Attack {
    var origin = source;
    if NEEDS_SOURCES && SPREADS_NEARBY && purpose == FOR_NATURAL {
        origin = source_of(victim);
    }
    return attack_with(draw(purpose, victim, source), origin, victim, skill);
}
