// Changes to one node or one decoy. A rule says what the node becomes, and these keep everything
// that follows from it right: the counts, which nodes are exposed, and distances.

struct Node {
    compromised: bool,
    seen: bool,
    alarmed: bool,
    isolated: bool,
    vulnerability: u32,
}

fn node_state(node: u32) -> Node {
    let alarmed = (alarmed_word(node / 32u) & bit(node)) != 0u;
    return Node(has(COMPROMISED, node), has(SEEN, node), alarmed, is_isolated(node), vulnerability(node));
}

fn update_exposure(node: u32) {
    set_to(EXPOSED, node, source_of(node) != NONE);
}

// On a large network, one lane would take long over a hub's links, so the team walks them.
const WALKS_FOR_EXPOSURE = SHARES_WALKS && WORDS > 128u;

// `update_exposure` of the nodes of each lane's link.
fn walk_to_update_exposure(found: Link) {
    for (var rest = found.mask; team_count(rest != 0u) > 0u; rest &= rest - 1u) {
        let node = select(NONE, lowest(found.w, rest), rest != 0u);
        let source = walk_to_source(neighbours_if_any(node, INWARD), false);
        if node != NONE {
            set_to(EXPOSED, node, source != NONE);
        }
    }
}

// Updates the nodes that `node` is wired to if `around`, and the node itself if `itself`.
fn update_exposure_near(node: u32, around: bool, itself: bool) {
    let row = wires(node, OUTWARD);
    let links = select(0u, row.length, around);
    if WALKS_FOR_EXPOSURE {
        for (var first = 0u; first < links + u32(itself); first += TEAM) {
            var found = Link(node / 32u, select(0u, bit(node), itself && first + lane == links));
            if first + lane < links {
                found = wire(row, first + lane);
            }
            walk_to_update_exposure(found);
        }
        sync();
        return;
    }
    for (var index = lane; index < links + u32(itself); index += TEAM) {
        var found = Link(node / 32u, bit(node));
        if !itself || index < links {
            found = wire(row, index);
        }
        for (var rest = found.mask; rest != 0u; rest &= rest - 1u) {
            update_exposure(lowest(found.w, rest));
        }
    }
    sync();
}

fn set_flags(node: u32, before: Node, after: Node) {
    let taken = u32(after.compromised) - u32(before.compromised);
    add_counts(vec3u(taken, u32(after.seen) - u32(before.seen), select(0u, taken, has(HIGH_VALUE, node))));
    sync();
    if is_leader() {
        put_node(COMPROMISED, node, after.compromised);
        put_node(SEEN, node, after.seen);
        if ALARMS {
            put_node(ALARM, node, after.alarmed);
        }
        if ISOLATION {
            put_node(ISOLATED, node, after.isolated);
        }
    }
    sync();
}

// `before` is the node's state now. A decoy that has only just been placed has `Node()`.
fn update_node(node: u32, before: Node, after: Node) {
    let relinks = ISOLATION && after.isolated != before.isolated;
    env.isolated += u32(after.isolated) - u32(before.isolated);
    // Unlike `||`, `|` makes no branch.
    if relinks | (after.compromised != before.compromised) | (after.seen != before.seen) | (after.alarmed != before.alarmed) {
        set_flags(node, before, after);
        update_exposure_near(node, before.compromised | after.compromised, relinks);
    }
    if relinks {
        note_relinked(vec4u(node));
    }
    if (after.vulnerability != before.vulnerability) | (is_decoy(node) & !has(EDITED, node)) {
        set_vulnerability(node, before.vulnerability, after.vulnerability);
    }
}

// Puts a slot's decoy on an edge, with this base vulnerability, and in the actor's zone. Any edge
// that it had is whole again. On an edge that is cut, it leads nowhere.
fn move_decoy(slot: u32, edge: Edge, base: u32) {
    var old = edge;
    if slot < env.placed {
        old = decoy_edge(slot);
    }
    env.placed = max(env.placed, slot + 1u);
    sync();
    if is_leader() {
        if LIVE_HOPS {
            set_work(NODES + slot, NONE);
        }
        set_note(3u * slot, edge.low | select(edge.ways, 0u, is_fixed(edge.low, edge.high)));
        set_note(3u * slot + 1u, edge.high);
        set_note(3u * slot + 2u, base | select(0u, actor << 16u, ZONED));
        set_to(HAS_DECOY_EDGE, old.low, false);
        set_to(HAS_DECOY_EDGE, old.high, false);
        for (var other = 0u; other < env.placed; other++) {
            set_to(HAS_DECOY_EDGE, decoy_edge(other).low, true);
            set_to(HAS_DECOY_EDGE, decoy_edge(other).high, true);
        }
    }
    sync();
    let ends = vec4u(edge.low, edge.high, old.low, old.high);
    for (var index = lane; index < 5u; index += TEAM) {
        update_exposure(select(part_of(ends, index), NODES + slot, index == 4u));
    }
    note_relinked(ends);
    sync();
}
