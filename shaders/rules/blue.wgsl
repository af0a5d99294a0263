// Blue's actions. src/scenario/actions.rs numbers their kinds.

struct Action {
    kind: u32,
    node: u32,
    // For a decoy.
    edge: Edge,
}

// What an action did. The reward functions look at this, and at the state after it.
struct ActionEffect {
    kind: u32,
    compromised_before: u32,
    seen_before: u32,
    vulnerability_before: u32,
    vulnerability: u32,
    was_isolated: bool,
    decoys_full: bool,
}

// What an action makes of one node.
struct Change {
    node: u32,
    before: Node,
    after: Node,
}

const IDLE = Action(DO_NOTHING, NONE, Edge());

fn is_on(kind: u32) -> bool {
    return (KINDS_ON & bit(kind)) != 0u;
}

// Whether an action is of this kind. Asking in this way lets kinds that are off compile away.
fn is_kind(action_kind: u32, kind: u32) -> bool {
    return is_on(kind) && action_kind == kind;
}

fn no_effect() -> ActionEffect {
    return ActionEffect(DO_NOTHING, env.compromised, env.seen, 0u, 0u, false, false);
}

// Within the zone, each compromised node that blue has not seen is seen by chance, and the alarms of
// safe nodes are cleared.
fn scan() {
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        let hidden = word(COMPROMISED, w) & ~word(SEEN, w) & zone(w);
        var found = roll_word(FOR_SCAN, w, hidden & ~placed_decoys(w), numbers.see_on_scan.x);
        if DECOYS {
            found |= roll_word(FOR_SCAN, w, hidden & placed_decoys(w), numbers.see_on_scan.y);
        }
        reveal(w, found);
        if ALARMS {
            put(ALARM, w, word(ALARM, w) & ~(safe(w) & zone(w)));
        }
    }
    note_scan();
    count_tallies();
}

// What making a node safe does to its vulnerability.
fn patched(units: u32) -> u32 {
    let shifted = i32(units) + numbers.patch_change;
    if PATCHING == SHIFTS {
        return u32(clamp(shifted, i32(graph.lower), i32(graph.upper)));
    }
    if PATCHING == SHIFTS_TO_BOUNDS {
        return select(u32(clamp(shifted, 0, i32(graph.lower))), graph.upper, shifted > i32(graph.upper));
    }
    if PATCHING == REDRAWS {
        return (graph.lower + below(draw(FOR_BLUE, 0u, 0u).x, graph.upper - graph.lower) + 50u) / 100u * 100u;
    }
    return units;
}

// A node that has been cleaned is safe, unseen and without an alarm.
fn cleaned(before: Node, vulnerability_after: u32) -> Node {
    return Node(false, false, false, before.isolated, vulnerability_after);
}

// What each action on a node makes of it.
fn changed_by(kind: u32, node: u32, before: Node) -> Node {
    var after = before;
    if is_kind(kind, REDUCE_VULNERABILITY) {
        after.vulnerability = max(before.vulnerability, graph.lower + UNIT / 5u) - UNIT / 5u;
    } else if is_kind(kind, RESTORE_NODE) {
        after = cleaned(before, base_vulnerability(node));
    } else if is_kind(kind, MAKE_NODE_SAFE) {
        after = cleaned(before, patched(before.vulnerability));
    } else if is_kind(kind, ISOLATE_NODE) {
        after.isolated = true;
    } else if is_kind(kind, RECONNECT_NODE) {
        after.isolated = false;
    }
    return after;
}

fn act_on_node(kind: u32, node: u32, effect: ptr<function, ActionEffect>) -> Change {
    let before = node_state(node);
    var after = changed_by(kind, node, before);
    if is_among(BLUE_HOOKED, kind) {
        after = changed_by_hook(ROLE_BLUE, kind, node, before);
    }
    (*effect).vulnerability_before = before.vulnerability;
    (*effect).vulnerability = after.vulnerability;
    (*effect).was_isolated = before.isolated;
    if is_kind(kind, RESTORE_NODE) || is_kind(kind, MAKE_NODE_SAFE) {
        remember_cleaning(node);
    }
    return Change(node, before, after);
}

// The slots take turns. A decoy that is moved keeps its state, unless the game mode makes it fresh.
fn place_decoy(edge: Edge) -> Change {
    if is_decoy(env.location) {
        push_red();
    }
    let slot = env.next_slot;
    let node = NODES + slot;
    env.next_slot = (slot + 1u) % max(SLOTS, 1u);

    var base = random_base(draw(FOR_BLUE, 0u, 0u).x);
    var before = Node();
    var after = cleaned(before, base);
    if is_present(node) {
        before = node_state(node);
        if !FRESH_DECOYS {
            base = base_vulnerability(node);
            after = before;
            after.isolated = false;
        }
    }
    move_decoy(slot, edge, base);
    if FRESH_DECOYS {
        set_fields(node, Fields());
    }
    return Change(node, before, after);
}

// Red can't stay on a node that is safe.
fn apply(change: Change) {
    update_node(change.node, change.before, change.after);
    if env.location == change.node && !change.after.compromised {
        push_red();
    }
}

fn play_blue(action: Action) -> ActionEffect {
    var effect = no_effect();
    effect.kind = action.kind;
    if is_kind(action.kind, SCAN) {
        scan();
    } else if (DECOYS || KINDS_A_NODE > 0u) && action.kind != DO_NOTHING {
        var change: Change;
        if DECOYS && action.kind == PLACE_DECOY {
            change = place_decoy(action.edge);
            effect.decoys_full = env.placed == SLOTS;
        } else {
            change = act_on_node(action.kind, action.node, &effect);
        }
        apply(change);
    }
    return effect;
}
