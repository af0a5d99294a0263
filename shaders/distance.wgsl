// Breadth-first searches: hops to the goal, and the nodes furthest from the entry nodes.

const HOP_SUMS = WORK_AT;
const HOP_COUNTS = WORK_AT + WIDTH;

// Leaves the nodes reached in VISITED. Each one's hops are recorded or, if `tally`, added up.
fn search(start: u32, outward: bool, tally: bool) {
    sync();
    for (var w = lane; w < WORDS; w += TEAM) {
        put(MARKED, w, bit_in(w, start));
        put(VISITED, w, 0u);
    }
    for (var hops = 0u; ; hops++) {
        var reached = 0u;
        for (var w = lane; w < WORDS; w += TEAM) {
            let fresh = word(MARKED, w) & ~word(VISITED, w);
            put(FRONTIER, w, fresh);
            raise(VISITED, w, fresh);
            reached |= fresh;
        }
        if team_max(reached) == 0u {
            break;
        }
        for (var w = lane; w < WORDS; w += TEAM) {
            for (var rest = word(FRONTIER, w); rest != 0u; rest &= rest - 1u) {
                let node = lowest(w, rest);
                if tally {
                    record(HOP_SUMS + node, recorded(HOP_SUMS + node) + hops);
                    record(HOP_COUNTS + node, recorded(HOP_COUNTS + node) + 1u);
                } else {
                    record(WORK_AT + node, hops);
                }
                mark_neighbours(MARKED, node, outward, 0u, 1u);
            }
        }
        sync();
    }
}

fn hops_are_live() -> bool {
    return LIVE_HOPS && env.isolated + env.placed > 0u;
}

// The record keeps the distances until blue changes the graph.
fn update_hops() {
    if LIVE_HOPS && hops_are_live() && env.hops_known == 0u {
        search(graph.goal, INWARD, false);
        for (var w = lane; w < WORDS; w += TEAM) {
            for (var rest = present(w) & ~word(VISITED, w); rest != 0u; rest &= rest - 1u) {
                record(WORK_AT + lowest(w, rest), NONE);
            }
        }
        env.hops_known = 1u;
        sync_record();
    }
}

fn hops_of(node: u32) -> u32 {
    if hops_are_live() {
        return recorded(WORK_AT + node);
    }
    return tables[graph.hops + node];
}

// Digit 0, 1 or 2 of the key that ranks nodes: the mean distance's whole part, its fraction, and
// the node's number reversed. With under 2^16 entry nodes, unequal means have unequal keys.
fn far_digit(node: u32, digit: u32) -> u32 {
    let sum = recorded(HOP_SUMS + node);
    let count = recorded(HOP_COUNTS + node);
    let first = (sum % count) << 16u;
    let part = ((first / count) << 16u) + ((first % count) << 16u) / count;
    return select(select(NODES - node, part, digit == 1u), sum / count, digit == 0u);
}

// Leaves in VISITED the `graph.furthest` nodes furthest on average from the entry nodes.
fn find_furthest() {
    for (var at = lane; at < 2u * WIDTH; at += TEAM) {
        record(WORK_AT + at, 0u);
    }
    sync_record();
    for (var w = 0u; w < WORDS; w++) {
        for (var rest = word(ENTRY, w); rest != 0u; rest &= rest - 1u) {
            search(lowest(w, rest), OUTWARD, true);
        }
    }
    // From the highest bit of the key down, FRONTIER holds the nodes that are still undecided.
    for (var w = lane; w < WORDS; w += TEAM) {
        var reached = 0u;
        for (var rest = present(w); rest != 0u; rest &= rest - 1u) {
            reached |= select(0u, rest & (0u - rest), recorded(HOP_COUNTS + lowest(w, rest)) > 0u);
        }
        put(FRONTIER, w, reached);
        put(VISITED, w, 0u);
    }
    var wanted = graph.furthest;
    for (var digit = 0u; digit < 3u; digit++) {
        var largest = 0u;
        for (var w = lane; w < WORDS; w += TEAM) {
            for (var rest = word(FRONTIER, w); rest != 0u; rest &= rest - 1u) {
                largest = max(largest, far_digit(lowest(w, rest), digit));
            }
        }
        largest = team_max(largest);
        var probe = select(bit(firstLeadingBit(largest)), 0u, largest == 0u);
        for (; probe != 0u && wanted > 0u; probe >>= 1u) {
            wanted -= split_by(digit, probe, wanted);
        }
    }
    sync();
}

// Takes the undecided nodes that have this bit, if no more than `wanted` do. Otherwise the rest
// drop out. Returns how many it took.
fn split_by(digit: u32, probe: u32, wanted: u32) -> u32 {
    var count = 0u;
    for (var w = lane; w < WORDS; w += TEAM) {
        var higher = 0u;
        for (var rest = word(FRONTIER, w); rest != 0u; rest &= rest - 1u) {
            higher |= select(0u, rest & (0u - rest), (far_digit(lowest(w, rest), digit) & probe) != 0u);
        }
        put(MARKED, w, higher);
        count += countOneBits(higher);
    }
    count = team_sum(vec3u(count, 0u, 0u)).x;
    for (var w = lane; w < WORDS; w += TEAM) {
        if count <= wanted {
            raise(VISITED, w, word(MARKED, w));
            clear(FRONTIER, w, word(MARKED, w));
        } else {
            put(FRONTIER, w, word(MARKED, w));
        }
    }
    return select(0u, count, count <= wanted);
}
