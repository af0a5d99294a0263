// Blue's actions.

const KEEPS = 0u;
const SHIFTS = 1u;
const SHIFTS_TO_BOUNDS = 2u;
const REDRAWS = 3u;

// What an action did. The reward functions look at this, and at the state after it.
struct Deed {
    kind: u32,
    compromised_before: u32,
    seen_before: u32,
    vulnerability_before: u32,
    vulnerability: u32,
    was_isolated: bool,
    decoys_full: bool,
    // The nodes whose links have changed, or NONE.
    relinked: vec4u,
}

fn no_deed() -> Deed {
    return Deed(DO_NOTHING, env.compromised, env.seen, 0u, 0u, false, false, vec4u(NONE));
}

fn scan() {
    sync();
    var found = 0u;
    for (var w = lane; w < WORDS; w += TEAM) {
        let hidden = word(COMPROMISED, w) & ~word(SEEN, w);
        var seen = roll_word(FOR_SCAN, w, hidden & ~slot_bits(w), SEE_ON_SCAN.x);
        if DECOYS {
            seen |= roll_word(FOR_SCAN, w, hidden & slot_bits(w), SEE_ON_SCAN.y);
        }
        raise(SEEN, w, seen);
        found += countOneBits(seen);
    }
    env.seen += team_sum(vec3u(found, 0u, 0u)).x;
    env.last_scan = env.t + 1u;
}

// Sets what is true of one node, keeping the counts right. Exposure is left to the caller.
fn set_node(node: u32, cleaned: bool, isolated: bool) {
    let was_isolated = is_isolated(node);
    if cleaned {
        env.compromised -= u32(has(COMPROMISED, node));
        env.seen -= u32(has(SEEN, node));
        env.high_values_lost -= u32(has(COMPROMISED, node) && has(HIGH_VALUE, node));
    }
    env.isolated += u32(isolated) - u32(was_isolated);
    sync();
    if lane == 0u {
        if cleaned {
            set_to(COMPROMISED, node, false);
            set_to(SEEN, node, false);
        }
        if ISOLATION {
            set_to(ISOLATED, node, isolated);
        }
    }
    sync();
}

fn patched(units: u32, roll: u32) -> u32 {
    let shifted = i32(units) + PATCH_CHANGE;
    if PATCHING == SHIFTS {
        return u32(clamp(shifted, i32(graph.lower), i32(graph.upper)));
    }
    if PATCHING == SHIFTS_TO_BOUNDS {
        return select(u32(clamp(shifted, 0, i32(graph.lower))), graph.upper, shifted > i32(graph.upper));
    }
    if PATCHING == REDRAWS {
        return (graph.lower + below(roll, graph.upper - graph.lower) + 50u) / 100u * 100u;
    }
    return units;
}

fn act_on_node(kind: u32, node: u32, deed: ptr<function, Deed>) {
    let cleans = kind == RESTORE_NODE || kind == MAKE_NODE_SAFE;
    let was_isolated = is_isolated(node);
    let isolated = ISOLATION && (kind == ISOLATE_NODE || (was_isolated && kind != RECONNECT_NODE));
    let before = vulnerability(node);
    var after = before;
    if kind == REDUCE_VULNERABILITY {
        after = max(before, graph.lower + UNIT / 5u) - UNIT / 5u;
    } else if is_on(RESTORE_NODE) && kind == RESTORE_NODE {
        after = base_vulnerability(node);
    } else if kind == MAKE_NODE_SAFE {
        after = patched(before, draw(FOR_BLUE, 0u, 0u).x);
    }
    let was_compromised = has(COMPROMISED, node);
    if (cleans && was_compromised) || isolated != was_isolated {
        set_node(node, cleans, isolated);
        if was_compromised {
            refresh_around(node);
        }
        if isolated != was_isolated {
            (*deed).relinked = vec4u(node);
            if lane == 0u {
                refresh(node);
            }
        }
        sync();
    }
    if cleans && env.location == node {
        env.location = refuge(draw(FOR_BLUE, 0u, 0u).y);
    }
    if after != before {
        set_vulnerability(node, before, after);
    }
    (*deed).vulnerability_before = before;
    (*deed).vulnerability = after;
    (*deed).was_isolated = was_isolated;
}

// Returns the ends of the edges that it takes and leaves.
fn place_decoy(edge: Edge) -> vec4u {
    let rolls = draw(FOR_BLUE, 0u, 0u);
    if env.location != NONE && env.location >= NODES {
        env.location = refuge(rolls.y);
    }
    let slot = env.next_slot;
    let node = NODES + slot;
    let moved = slot < env.placed;
    var old = edge;
    var before = 0u;
    if moved {
        old = decoy_edge(slot);
        before = vulnerability(node);
    }
    let base = base_between(rolls.x, graph.lower, graph.upper);
    let fresh = FRESH_DECOYS || !moved;
    set_node(node, fresh, false);
    env.placed = max(env.placed, slot + 1u);
    env.next_slot = (slot + 1u) % max(SLOTS, 1u);
    if lane == 0u {
        if LIVE_HOPS {
            set_work(node, NONE);
        }
        set_note(3u * slot, edge.low | edge.ways);
        set_note(3u * slot + 1u, edge.high);
        set_note(3u * slot + 2u, select(note(3u * slot + 2u), base, fresh));
        set_to(TAPPED, old.low, false);
        set_to(TAPPED, old.high, false);
        for (var other = 0u; other < env.placed; other++) {
            set_to(TAPPED, decoy_edge(other).low, true);
            set_to(TAPPED, decoy_edge(other).high, true);
        }
    }
    sync();
    let ends = vec4u(edge.low, edge.high, old.low, old.high);
    for (var index = lane; index < 5u; index += TEAM) {
        refresh(select(part_of(ends, index), node, index == 4u));
    }
    if fresh {
        set_vulnerability(node, before, base);
    } else {
        sync();
    }
    return ends;
}

fn blue_turn(action: Action) -> Deed {
    var deed = no_deed();
    deed.kind = action.kind;
    if is_on(SCAN) && action.kind == SCAN {
        scan();
    } else if DECOYS && action.kind == PLACE_DECOY {
        deed.relinked = place_decoy(action.edge);
        deed.decoys_full = env.placed == SLOTS;
    } else if KINDS_A_NODE > 0u && action.kind != DO_NOTHING {
        act_on_node(action.kind, action.node, &deed);
    }
    if LIVE_HOPS && env.hops_known != 0u && deed.relinked.x != NONE {
        mend_hops(deed.relinked);
    }
    return deed;
}
