// Where blue's action comes from: the caller, or a built-in policy that uses only what blue sees.

const GIVEN = 0u;
const RANDOM = 1u;
const CONSTANT = 2u;
const VALID = 3u;
const CLEAN = 4u;
const GUARD = 5u;
const ISOLATE = 6u;

const VALID_TRIES = 256u;

// The concerns of the defenders, each a set of nodes and an action to take on one of them.
const THREATS = 0u;
const SOFT_SPOTS = 1u;
const QUARANTINED = 2u;
const RECOVERED = 3u;
const SPREADERS = 4u;
const INTRUDERS = 5u;

@group(0) @binding(5) var<storage, read> actions: array<u32>;

fn random_valid() -> u32 {
    var number = 0u;
    var found = false;
    for (var attempt = 0u; attempt < VALID_TRIES && !found; attempt++) {
        number = finely_below(draw(FOR_VALID, attempt, 0u).xy, ACTIONS);
        found = is_valid(number);
    }
    return number;
}

// The action for a concern, or DO_NOTHING if this policy or game mode has none.
fn remedy(concern: u32) -> u32 {
    let cleaning = select(RESTORE_NODE, MAKE_NODE_SAFE, is_on(MAKE_NODE_SAFE));
    let guards = launch.policy == GUARD;
    let isolates = launch.policy == ISOLATE && is_on(RECONNECT_NODE) && SHOW_LINKS;
    var kind = DO_NOTHING;
    if concern == INTRUDERS || (guards && SHOW_LINKS && concern == THREATS) {
        kind = cleaning;
    } else if guards && SHOW_VULNERABILITY && concern == SOFT_SPOTS {
        kind = REDUCE_VULNERABILITY;
    } else if isolates && concern == QUARANTINED {
        kind = select(cleaning, RESTORE_NODE, is_on(RESTORE_NODE));
    } else if isolates && concern == RECOVERED {
        kind = RECONNECT_NODE;
    } else if isolates && concern == SPREADERS {
        kind = ISOLATE_NODE;
    }
    return select(DO_NOTHING, kind, is_on(kind));
}

fn mark_concern(concern: u32) {
    sync();
    for (var w = lane; w < WORDS; w += TEAM) {
        put(MARKED, w, 0u);
    }
    sync();
    if concern == THREATS {
        for (var w = lane; w < WORDS; w += TEAM) {
            for (var rest = prized(w); rest != 0u; rest &= rest - 1u) {
                mark_neighbours(MARKED, lowest(w, rest), INWARD, 0u, 1u);
            }
        }
        sync();
    }
    for (var w = lane; w < WORDS; w += TEAM) {
        var nodes = shown(SEEN, w);
        if concern == THREATS {
            nodes &= word(MARKED, w);
        } else if concern == QUARANTINED {
            nodes &= isolated_word(w);
        } else if concern == RECOVERED {
            nodes = ~nodes & isolated_word(w);
        } else if concern == SOFT_SPOTS {
            nodes = 0u;
            for (var rest = prized(w); rest != 0u; rest &= rest - 1u) {
                nodes |= select(0u, rest & (0u - rest), vulnerability(lowest(w, rest)) > graph.lower);
            }
        }
        if FOCUS > 0u {
            var listed = 0u;
            for (var index = 0u; index < FOCUS; index++) {
                listed |= bit_in(w, note(FOCUS_NOTES + index));
            }
            nodes &= listed;
        }
        put(MARKED, w, nodes);
    }
    sync();
}

// Acts on a random node of the first concern that has any. With none, it scans or does nothing.
fn defend() -> u32 {
    for (var concern = THREATS; concern <= INTRUDERS; concern++) {
        let kind = remedy(concern);
        if kind != DO_NOTHING {
            mark_concern(concern);
            let node = pick_evenly(AMONG_MARKED, FOR_POLICY, 1u + concern);
            if node != NONE {
                return encode(kind, node);
            }
        }
    }
    return select(NONE, DECOY_ACTIONS, is_on(SCAN) || is_on(DO_NOTHING));
}

fn choose_action() -> u32 {
    if launch.policy == GIVEN {
        let number = actions[env_index];
        if number >= 0x80000000u {
            atomicMax(&status.negative_action, 1u);
        }
        return number;
    }
    let rolls = draw(FOR_POLICY, 0u, 0u);
    if DEFENDERS && launch.policy >= VALID {
        var number = NONE;
        if launch.policy != VALID && !succeeds(rolls.z, launch.epsilon) {
            number = defend();
        }
        if number == NONE {
            number = random_valid();
        }
        return number;
    }
    return select(finely_below(rolls.xy, ACTIONS), launch.constant_action, launch.policy == CONSTANT);
}
