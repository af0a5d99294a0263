// Red's turn.

fn candidates(w: u32) -> u32 {
    var open = word(ENTRY, w);
    if ATTACK_ORIGIN == FROM_ANYWHERE {
        open |= word(EXPOSED, w);
    } else if ATTACK_ORIGIN == FROM_LOCATION {
        open |= word(MARKED, w);
    }
    return open & safe(w);
}

// A candidate, or NONE if there is none.
fn choose_victim(coin: u32) -> u32 {
    update_hops();
    if ATTACK_ORIGIN == FROM_LOCATION {
        mark_within_reach();
    }
    if AIM != BY_NOTHING {
        let victim = pick_weighted(AMONG_CANDIDATES, AIM, FOR_TARGET, 0u);
        // By hops, the goal weighs as much as all the other candidates together.
        if AIM == BY_HOPS && (candidates(graph.goal / 32u) & bit(graph.goal)) != 0u {
            if victim == NONE || succeeds(coin, CERTAIN / 2u) {
                return graph.goal;
            }
        }
        if victim != NONE {
            return victim;
        }
    }
    return pick_evenly(AMONG_CANDIDATES, FOR_TARGET, 0u);
}

fn strike(victim: u32, skill: u32) {
    let w = victim / 32u;
    let is_entry = has(ENTRY, victim);
    let outcome = attack(FOR_ATTACK, victim, NONE, skill);
    var source = NONE;
    if outcome.z != 0u && !is_entry {
        source = env.location;
        if ATTACK_ORIGIN == FROM_ANYWHERE {
            source = source_of(victim);
        }
    }
    sync();
    if lane == 0u {
        raise(COMPROMISED, w, outcome.x);
        raise(SEEN, w, outcome.y);
        raise(ATTACKED, w, outcome.z);
        blame(source, outcome);
    }
    if outcome.x != 0u {
        count_taken(countOneBits(vec3u(outcome.xy, outcome.x & word(HIGH_VALUE, w))));
        mark_neighbours(EXPOSED, victim, OUTWARD, lane, TEAM);
        var advances = is_entry;
        if env.location != NONE {
            advances = (neighbours_in(env.location, w) & bit(victim)) != 0u;
        }
        env.location = select(env.location, victim, advances);
    }
    sync();
}

// One of the compromised neighbours of red's location, or NONE.
fn refuge(roll: u32) -> u32 {
    var left = below(roll, count_neighbours(env.location, COMPROMISED).y);
    let row = neighbours(env.location, OUTWARD);
    var node = NONE;
    for (var index = 0u; index < row.length && node == NONE; index++) {
        let found = link(row, index);
        let held = found.mask & word(COMPROMISED, found.w);
        if left < countOneBits(held) {
            node = found.w * 32u + nth_bit(held, left);
        }
        left -= countOneBits(held);
    }
    return node;
}

fn move_red(roll: u32) {
    var node: u32;
    if env.location == NONE {
        node = pick_evenly(AMONG_HELD_ENTRIES, FOR_MOVE, 0u);
    } else {
        node = refuge(roll);
    }
    env.location = select(node, env.location, node == NONE);
}

fn red_turn() {
    if REMOTE_CHANCE > 0u || EXPOSED_CHANCE > 0u {
        spread_naturally();
    }
    let rolls = draw(FOR_TURN, 0u, 0u);
    let basic = succeeds(rolls.x, UNTIL_BASIC);
    let zero_day = ZERO_DAYS && env.stock > 0u;
    var victim = NONE;
    if zero_day || basic {
        victim = choose_victim(rolls.y);
    }
    if victim != NONE {
        env.stock -= u32(zero_day);
        strike(victim, select(ordinary_skill(), UNSTOPPABLE, zero_day));
    } else if basic || (!succeeds(rolls.x, UNTIL_INFECT) && succeeds(rolls.x, UNTIL_MOVE)) {
        move_red(rolls.z);
    } else if UNTIL_SPREAD > UNTIL_BASIC && succeeds(rolls.x, UNTIL_SPREAD) {
        if SPREAD_ORIGIN != FROM_NOWHERE {
            spread();
        }
    } else if UNTIL_INFECT > UNTIL_SPREAD && succeeds(rolls.x, UNTIL_INFECT) {
        infect_at_random();
    }
    if ZERO_DAYS {
        let earned = env.day == DAYS_REQUIRED;
        env.stock += u32(earned && env.stock != NONE);
        env.day = select(env.day + 1u, 0u, earned);
    }
}
