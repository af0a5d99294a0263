// Each node's hops to the nearest of red's goals. The record keeps them if blue can change the graph,
// or if the goals are the high-value nodes, which can differ between episodes.

// Mending gives way to a whole search after this many rounds, or at a node of more neighbours.
const MENDING_ROUNDS = 48u;
const MENDING_DEGREE = 128u;

// The nodes whose links have changed since distances were mended, plus 1, or 0 for none.
var<private> relinked: vec4u;

// A search can start from one node, or from all of these.
const GOALS = NONE;

fn goals(w: u32) -> u32 {
    return select(bit_in(w, graph.goal), word(HIGH_VALUE, w), SEEKS_HIGH_VALUES);
}

// Breadth first. Leaves the nodes reached in VISITED, with their hops set or, if `adds`, added.
fn search(start: u32, outward: bool, adds: bool) {
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        put(MARKED, w, select(bit_in(w, start), goals(w), start == GOALS));
        put(VISITED, w, 0u);
    }
    for (var hops = 0u; ; hops++) {
        for (var w = start_pass(); w < WORDS; w = next_word(w)) {
            let visited = word(VISITED, w);
            let fresh = word(MARKED, w) & ~visited;
            if fresh != 0u {
                put(VISITED, w, visited | fresh);
            }
            enqueue(FRONTIER, w, fresh);
        }
        var queue = open_queue();
        if queue.length == 0u {
            return;
        }
        loop {
            for (var place = first_place(); place < queue.length; place = next_place(place)) {
                let node = queued(place);
                if adds {
                    add_work(node, hops);
                } else {
                    set_work(node, hops);
                }
                mark_neighbours(MARKED, node, outward, 0u, 1u);
            }
            if !queue.has_backlog {
                break;
            }
            refill_queue(FRONTIER, &queue);
        }
    }
}

// Takes the distances of the whole graph, which hold while nothing is cut or isolated and no decoy is placed.
fn start_hops() {
    if SEEKS_HIGH_VALUES {
        env.hops_known &= u32(env.isolated + FIX_ROOM == 0u);
    } else if LIVE_HOPS && FIX_ROOM == 0u && env.isolated == 0u {
        for (var node = lane; node < WIDTH; node += TEAM) {
            set_work(node, select(NONE, tables[graph.hops + min(node, graph.nodes - 1u)], node < graph.nodes));
        }
        env.hops_known = 1u;
        sync();
    }
}

fn update_hops() {
    if LIVE_HOPS && env.hops_known == 0u {
        search(GOALS, INWARD, false);
        for (var w = lane; w < WORDS; w = next_word(w)) {
            for (var rest = present(w) & ~word(VISITED, w); rest != 0u; rest &= rest - 1u) {
                set_work(lowest(w, rest), NONE);
            }
        }
        env.hops_known = 1u;
        sync();
    }
}

// Call `update_hops` first. NONE means that no goal can be reached.
fn hops_of(node: u32) -> u32 {
    if LIVE_HOPS {
        return work(node);
    }
    return tables[graph.hops + node];
}

// Only one change of links can be mended at a time. A second one costs a search.
fn note_relinked(nodes: vec4u) {
    if LIVE_HOPS {
        env.hops_known &= u32(relinked.x == 0u);
        relinked = nodes + vec4u(1u);
    }
}

// At a node of too many neighbours it overfills the next round's queue, which ends the mending.
fn hops_from_neighbours(node: u32) -> u32 {
    let row = neighbours(node, OUTWARD);
    var least = NONE;
    var degree = 0u;
    for (var index = 0u; index < row.length; index++) {
        let found = link(row, index);
        degree += countOneBits(found.mask);
        if degree > MENDING_DEGREE {
            claim(QUEUE + 1u);
            break;
        }
        for (var rest = found.mask; rest != 0u; rest &= rest - 1u) {
            least = min(least, work(lowest(found.w, rest)));
        }
    }
    return select(least + u32(least != NONE), 0u, (goals(node / 32u) & bit(node)) != 0u);
}

// Mends the queued nodes from `first` on, one to a lane. Where a node's hops change, or `always`,
// it marks the nodes that lead to that one.
fn mend_queued(first: u32, count: u32, always: bool) {
    var node = NONE;
    var hops: u32;
    var changed = false;
    if first + lane < count {
        node = queued(first + lane);
        let before = work(node);
        hops = hops_from_neighbours(node);
        changed = always || hops != before;
    }
    sync();
    if changed {
        set_work(node, hops);
        let back = wires(node, INWARD);
        for (var index = 0u; index < back.length; index++) {
            let found = wire(back, index);
            raise(MARKED, found.w, found.mask);
        }
    }
    sync();
}

// Mends outward from the nodes whose links have changed. Only the true distances leave nothing to
// mend, so the order in which lanes work does not show.
fn mend_hops() {
    let nodes = relinked - vec4u(1u);
    relinked = vec4u();
    if env.hops_known == 0u || nodes.x == NONE {
        return;
    }
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        put(MARKED, w, bit_in(w, nodes.x) | bit_in(w, nodes.y) | bit_in(w, nodes.z) | bit_in(w, nodes.w));
    }
    for (var round = 0u; ; round++) {
        for (var w = lane; w < WORDS; w = next_word(w)) {
            let marked = word(MARKED, w);
            if marked != 0u {
                add_to_queue(w, marked);
                put(MARKED, w, 0u);
            }
        }
        let count = close_queue();
        if count == 0u || count > QUEUE || round == MENDING_ROUNDS {
            env.hops_known = u32(count == 0u);
            return;
        }
        for (var first = 0u; first < count; first += TEAM) {
            mend_queued(first, count, round == 0u);
        }
    }
}
