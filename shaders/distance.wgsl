// Each node's hops to the goal, which the record keeps while blue can change the graph.

// Mending gives way to a whole search after this many rounds, or at a node of more neighbours.
const MENDING_ROUNDS = 48u;
const MENDING_DEGREE = 128u;

// Breadth first. Leaves the nodes reached in VISITED, with their hops set or, if `adds`, added.
fn search(start: u32, outward: bool, adds: bool) {
    sync();
    for (var w = lane; w < WORDS; w += TEAM) {
        put(MARKED, w, 0u);
        put(FRONTIER, w, bit_in(w, start));
        put(VISITED, w, bit_in(w, start));
    }
    var hops = 0u;
    var next = lane;
    loop {
        let count = deal(FRONTIER, &next);
        if count == 0u {
            return;
        }
        for (var index = lane; index < min(count, HAND); index += TEAM) {
            let node = hand[note_index(index)];
            if adds {
                add_work(node, hops);
            } else {
                set_work(node, hops);
            }
            mark_neighbours(MARKED, node, outward, 0u, 1u);
        }
        sync();
        if count <= HAND {
            hops++;
            next = lane;
            for (var w = lane; w < WORDS; w += TEAM) {
                let fresh = word(MARKED, w) & ~word(VISITED, w);
                put(FRONTIER, w, fresh);
                raise(VISITED, w, fresh);
            }
        }
    }
}

fn copy_hops() {
    for (var node = lane; node < WIDTH; node += TEAM) {
        set_work(node, select(NONE, tables[graph.hops + min(node, graph.nodes - 1u)], node < graph.nodes));
    }
}

fn update_hops() {
    if LIVE_HOPS && env.hops_known == 0u {
        search(graph.goal, INWARD, false);
        for (var w = lane; w < WORDS; w += TEAM) {
            for (var rest = present(w) & ~word(VISITED, w); rest != 0u; rest &= rest - 1u) {
                set_work(lowest(w, rest), NONE);
            }
        }
        env.hops_known = 1u;
        sync_record();
    }
}

fn hops_of(node: u32) -> u32 {
    if LIVE_HOPS {
        return work(node);
    }
    return tables[graph.hops + node];
}

// Works out a node's hops from its neighbours'. If they change, or `relinked`, it marks the nodes
// that lead to it.
fn mend(node: u32, relinked: bool) {
    let before = work(node);
    let row = neighbours(node, OUTWARD);
    var least = NONE;
    var degree = 0u;
    for (var index = 0u; index < row.length; index++) {
        let found = link(row, index);
        degree += countOneBits(found.mask);
        if degree > MENDING_DEGREE {
            claim(HAND + 1u);
            return;
        }
        for (var rest = found.mask; rest != 0u; rest &= rest - 1u) {
            least = min(least, work(lowest(found.w, rest)));
        }
    }
    let hops = select(least + u32(least != NONE), 0u, node == graph.goal);
    if hops != before || relinked {
        set_work(node, hops);
        let back = wires(node, INWARD);
        for (var index = 0u; index < back.length; index++) {
            let found = wire(back, index);
            raise(MARKED, found.w, found.mask);
        }
    }
}

// Mends outward from the nodes whose links have changed. Only the true distances leave nothing to
// mend, so the order in which lanes work does not show.
fn mend_hops(relinked: vec4u) {
    sync_record();
    for (var w = lane; w < WORDS; w += TEAM) {
        put(MARKED, w, bit_in(w, relinked.x) | bit_in(w, relinked.y) | bit_in(w, relinked.z) | bit_in(w, relinked.w));
    }
    for (var round = 0u; ; round++) {
        var next = lane;
        let count = deal(MARKED, &next);
        if count == 0u || count > HAND || round == MENDING_ROUNDS {
            env.hops_known = u32(count == 0u);
            return;
        }
        for (var index = lane; index < count; index += TEAM) {
            mend(hand[note_index(index)], round == 0u);
        }
        sync_record();
    }
}
