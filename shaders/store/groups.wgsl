// The groups of nodes that rules and agents draw from. WGSL can't pass a function, so each has a number.

// The nodes that red may aim an attack at. Call `find_candidates` first.
const CANDIDATES = 0u;
const POSSIBLE_ENTRIES = 1u;
const POSSIBLE_HIGH_VALUES = 2u;
const MARKED_NODES = 3u;
const COMPROMISED_ENTRIES = 4u;
const OWN_NODES = 5u;
// The marked nodes that are not entry nodes yet.
const DISTANT_ENTRIES = 6u;
// The candidates, and the nodes that red holds.
const WITHIN_REACH = 7u;

fn find_candidates() {
    if ATTACK_ORIGIN == FROM_LOCATION {
        mark_only_neighbours(env.location);
    }
}

// The safe nodes that are entry nodes, or neighbours of a node that red attacks from.
fn candidates(w: u32) -> u32 {
    var open = word(ENTRY, w);
    if ATTACK_ORIGIN == FROM_ANYWHERE {
        open |= word(EXPOSED, w);
    } else if ATTACK_ORIGIN == FROM_LOCATION {
        open |= word(MARKED, w);
    }
    return open & safe(w);
}

fn entry_pool(w: u32) -> u32 {
    if graph.entry_pool == NONE {
        return NONE;
    }
    return table_word(graph.entry_pool, w);
}

fn members(group: u32, w: u32) -> u32 {
    if group == CANDIDATES {
        return candidates(w);
    }
    if group == WITHIN_REACH {
        return candidates(w) | word(COMPROMISED, w);
    }
    if group == MARKED_NODES {
        return word(MARKED, w);
    }
    if group == COMPROMISED_ENTRIES {
        return word(ENTRY, w) & word(COMPROMISED, w);
    }
    if group == OWN_NODES {
        return present(w) & zone(w);
    }
    let free = present(w) & ~word(ENTRY, w);
    if group == POSSIBLE_ENTRIES {
        return free & entry_pool(w);
    }
    if group == DISTANT_ENTRIES {
        return free & word(MARKED, w);
    }
    var allowed = NONE;
    if LIVE_FURTHEST && graph.furthest > 0u {
        allowed = word(VISITED, w);
    } else if graph.high_value_pool != NONE {
        allowed = table_word(graph.high_value_pool, w);
    }
    return free & allowed & ~word(HIGH_VALUE, w);
}

fn count_members(group: u32) -> u32 {
    var count = 0u;
    for (var w = lane; w < WORDS; w = next_word(w)) {
        count += countOneBits(members(group, w));
    }
    return team_sum(vec3u(count, 0u, 0u)).x;
}

// Starts a pass, and finds its words that have safe nodes of the kinds asked for: `exposed` ones,
// which have a compromised neighbour, and `remote` ones, which have none.
fn start_pass_over_safe(exposed: bool, remote: bool) -> u32 {
    let first = start_pass();
    var busy = 0u;
    if SKIPS_IDLE_WORDS {
        for (var turn = 0u; turn < WORDS_A_LANE; turn++) {
            let w = min(turn * TEAM + first, WORDS - 1u);
            let wanted = select(0u, ~word(EXPOSED, w), remote) | select(0u, word(EXPOSED, w), exposed);
            busy |= select(0u, bit(turn), (safe(w) & wanted) != 0u);
        }
    }
    return busy;
}
