// The three ways in which red makes many attacks at once.

// Attacks that blame no source can take effect at once, and so be dealt evenly among the lanes.
const DEALS_VICTIMS = TEAM > 1u && EXPOSED_CHANCE == 0u;

// Puts nodes of word `w` in `hand`, and those that do not fit in MARKED.
fn enlist(w: u32, victims: u32) {
    let rest = take_in_hand(w, victims);
    if !SKIPS || rest != 0u {
        put(MARKED, w, rest);
    }
    waiting |= select(0u, bit(w / TEAM), rest != 0u);
}

fn attack_enlisted() {
    var count = claimed();
    if count == 0u {
        return;
    }
    var w = busy_from(waiting, lane);
    loop {
        for (var index = lane; index < min(count, HAND); index += TEAM) {
            let victim = hand[note_index(index)];
            let outcome = attack(FOR_NATURAL, victim, NONE, ordinary_skill());
            raise(ATTACKED, victim / 32u, outcome.z);
            if outcome.x != 0u {
                raise(SEEN, victim / 32u, outcome.y);
                raise(COMPROMISED, victim / 32u, outcome.x);
                mark_neighbours(EXPOSED, victim, OUTWARD, 0u, 1u);
                tally += vec3u(1u, u32(outcome.y != 0u), u32(has(HIGH_VALUE, victim)));
            }
        }
        if count <= HAND {
            break;
        }
        sync();
        for (; w < WORDS; w = busy_from(waiting, w + TEAM)) {
            if overflows(MARKED, w) {
                break;
            }
        }
        count = claimed();
    }
    count_taken(team_sum(tally));
    tally = vec3u();
    waiting = 0u;
}

fn attack_naturally(w: u32, victims: u32, exposed: u32) {
    var outcomes = vec3u();
    for (var rest = victims; rest != 0u; rest &= rest - 1u) {
        let outcome = attack(FOR_NATURAL, lowest(w, rest), NONE, ordinary_skill());
        if EXPOSED_CHANCE > 0u && (outcome.z & exposed) != 0u {
            blame(source_of(lowest(w, rest)), outcome);
        }
        outcomes |= outcome;
    }
    note_attacks(w, outcomes);
}

fn spread_naturally() {
    var busy = 0u;
    if SKIPS {
        for (var turn = 0u; turn < RUN; turn++) {
            let w = min(turn * TEAM + lane, WORDS - 1u);
            let exposed = word(EXPOSED, w);
            let reached = select(0u, ~exposed, REMOTE_CHANCE > 0u) | select(0u, exposed, EXPOSED_CHANCE > 0u);
            busy |= select(0u, bit(turn), (safe(w) & reached) != 0u);
        }
    }
    for (var w = busy_from(busy, lane); w < WORDS; w = busy_from(busy, w + TEAM)) {
        let exposed = word(EXPOSED, w);
        var victims = roll_word(FOR_REACH, w, safe(w) & ~exposed, REMOTE_CHANCE);
        if EXPOSED_CHANCE > 0u {
            victims |= roll_word(FOR_REACH, w, safe(w) & exposed, EXPOSED_CHANCE);
        }
        if DEALS_VICTIMS {
            enlist(w, victims);
        } else {
            attack_naturally(w, victims, exposed);
        }
    }
    if DEALS_VICTIMS {
        attack_enlisted();
    } else {
        settle();
    }
}

fn infect_at_random() {
    sync();
    for (var w = lane; w < WORDS; w += TEAM) {
        var outcomes = vec3u();
        for (var rest = safe(w); rest != 0u; rest &= rest - 1u) {
            outcomes |= attack(FOR_ATTACK, lowest(w, rest), NONE, INFECT_SKILL);
        }
        note_attacks(w, outcomes);
    }
    settle();
}

// Puts the neighbours of red's location in MARKED.
fn mark_within_reach() {
    sync();
    for (var w = lane; w < WORDS; w += TEAM) {
        put(MARKED, w, 0u);
    }
    sync();
    if env.location != NONE {
        mark_neighbours(MARKED, env.location, OUTWARD, lane, TEAM);
    }
    sync();
}

// Each source in turn attacks the victim until one takes it. Returns the outcomes and that source.
fn besiege(victim: u32) -> vec4u {
    let row = neighbours(victim, INWARD);
    var outcomes = vec3u();
    var source = NONE;
    for (var index = 0u; index < row.length && outcomes.x == 0u; index++) {
        let found = link(row, index);
        var rest = found.mask & word(COMPROMISED, found.w);
        for (; rest != 0u && outcomes.x == 0u; rest &= rest - 1u) {
            source = lowest(found.w, rest);
            let outcome = attack(FOR_ATTACK, victim, source, SPREAD_SKILL);
            blame(source, outcome);
            outcomes |= outcome;
        }
    }
    return vec4u(outcomes, source);
}

fn spread() {
    if SPREAD_ORIGIN == FROM_LOCATION {
        mark_within_reach();
    } else {
        sync();
    }
    // Inverted, so that the maximum is the lowest node.
    var next_location = 0u;
    for (var w = lane; w < WORDS; w += TEAM) {
        var victims = word(EXPOSED, w);
        if SPREAD_ORIGIN == FROM_LOCATION {
            victims = select(word(MARKED, w), word(ENTRY, w), env.location == NONE);
        }
        var outcomes = vec3u();
        for (victims &= safe(w); victims != 0u; victims &= victims - 1u) {
            let victim = lowest(w, victims);
            var outcome: vec4u;
            if SPREAD_ORIGIN == FROM_LOCATION {
                outcome = vec4u(attack(FOR_ATTACK, victim, env.location, SPREAD_SKILL), env.location);
                blame(env.location, outcome.xyz);
            } else {
                outcome = besiege(victim);
            }
            outcomes |= outcome.xyz;
            if outcome.x != 0u && outcome.w == env.location {
                next_location = max(next_location, ~victim);
            }
        }
        note_attacks(w, outcomes);
    }
    next_location = team_max(next_location);
    if next_location != 0u {
        env.location = ~next_location;
    }
    settle();
}
