// One attack, and how the nodes that attacks take are counted.

const FROM_NOWHERE = 0u;
const FROM_LOCATION = 1u;
const FROM_ANYWHERE = 2u;

// The skill of a zero day.
const UNSTOPPABLE = NONE;

// What this lane has taken since the last `settle`: nodes, those seen, and those of high value.
var<private> tally: vec3u;

fn ordinary_skill() -> u32 {
    return select(env.own_skill - 1u, SKILL, env.own_skill == 0u);
}

// The victim's bit in each of (taken, seen, detected), or 0.
fn attack(purpose: u32, victim: u32, source: u32, skill: u32) -> vec3u {
    let rolls = draw(purpose, victim, source);
    var taken = true;
    if !ALWAYS_SUCCEEDS {
        var total = skill;
        if !IGNORES_DEFENCES {
            total += UNIT - vulnerability(victim);
        }
        // A whole number is below ceil(100 s^2 / (s + d)) when it is below the quotient itself.
        let rolled = select(below(rolls.x, UNIT * total), below(rolls.x, 101u) * 100u * total, ROUNDED_ODDS);
        taken = rolled < skill * skill || skill == UNSTOPPABLE;
    }
    let is_decoy = DECOYS && victim >= NODES;
    let seen = taken && succeeds(rolls.y, select(SEE_AT_ONCE.x, SEE_AT_ONCE.y, is_decoy));
    let chances = select(DETECT_FAILURE, select(DETECT_UNSEEN, DETECT_SEEN, seen), taken);
    let detected = succeeds(rolls.z, select(chances.x, chances.y, is_decoy));
    return select(vec3u(), vec3u(bit(victim)), vec3(taken, seen, detected));
}

fn blame(source: u32, outcome: vec3u) {
    if outcome.z != 0u && source != NONE {
        set_to(ATTACKING, source, true);
    }
}

fn forget_attacks() {
    empty_lone(ATTACKING);
    for (var w = lane; w < WORDS; w += TEAM) {
        put(ATTACKED, w, 0u);
        put(ATTACKING, w, 0u);
    }
}

// The nodes that this lane has taken: in MARKED, or here if it has few words. `waiting` has a bit
// for each word that has any.
var<private> held_back: vec4u;
var<private> waiting: u32;

// Holds back the nodes taken in word `w`, so that they are no sources until `settle`.
fn note_attacks(w: u32, outcomes: vec3u) {
    if RUN <= 4u {
        held_back = with_part(held_back, select(w / TEAM, 0u, RUN == 1u), outcomes.x);
    } else if !SKIPS || outcomes.x != 0u {
        put(MARKED, w, outcomes.x);
    }
    raise(ATTACKED, w, outcomes.z);
    if outcomes.x != 0u {
        waiting |= bit(w / TEAM);
        raise(SEEN, w, outcomes.y);
        tally += countOneBits(vec3u(outcomes.xy, outcomes.x & word(HIGH_VALUE, w)));
    }
}

fn count_taken(counts: vec3u) {
    env.compromised += counts.x;
    env.seen += counts.y;
    env.high_values_lost += counts.z;
}

fn settle() {
    let counts = team_sum(tally);
    let busy = waiting;
    tally = vec3u();
    waiting = 0u;
    if counts.x == 0u {
        return;
    }
    count_taken(counts);
    for (var w = busy_from(busy, lane); w < WORDS; w = busy_from(busy, w + TEAM)) {
        var taken = part_of(held_back, select(w / TEAM, 0u, RUN == 1u));
        if RUN > 4u {
            taken = word(MARKED, w);
        }
        raise(COMPROMISED, w, taken);
        for (var rest = taken; rest != 0u; rest &= rest - 1u) {
            mark_neighbours(EXPOSED, lowest(w, rest), OUTWARD, 0u, 1u);
        }
    }
    sync();
}
