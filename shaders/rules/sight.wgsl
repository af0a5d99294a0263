// What each side can know. Observations, masks and the built-in agents look through this.

// A word of a plane as the acting defender is shown it: 0 where the game mode hides the plane, and
// outside its zone. Blue can't tell an alarm from a compromise that it has seen.
fn shown(plane: u32, w: u32) -> u32 {
    if plane == ISOLATED {
        return select(0u, isolated_word(w) & zone(w), SHOW_LINKS);
    }
    if plane == SEEN {
        return select(0u, (word(SEEN, w) | alarmed_word(w)) & zone(w), SHOW_SEEN);
    }
    let visible = (plane == ATTACKED && SHOW_ATTACKED) || (plane == ATTACKING && SHOW_ATTACKING)
        || (plane == ENTRY && SHOW_ENTRY) || (plane == HIGH_VALUE && SHOW_HIGH_VALUE);
    return select(0u, word(plane, w) & zone(w), visible);
}

fn shown_goal(w: u32) -> u32 {
    return select(0u, bit_in(w, graph.goal) & zone(w), SHOW_GOAL);
}

// The nodes that blue is shown that it must not lose.
fn prized(w: u32) -> u32 {
    return shown(HIGH_VALUE, w) | shown_goal(w);
}

fn is_shown(plane: u32, node: u32) -> bool {
    return (shown(plane, node / 32u) & bit(node)) != 0u;
}

fn is_prized(node: u32) -> bool {
    return (prized(node / 32u) & bit(node)) != 0u;
}

// Blue could work these out from the edges and the high-value nodes, if it is shown all of them.
const SHOW_HOPS = SEEKS_HIGH_VALUES && SHOW_HIGH_VALUE && SHOW_LINKS && !ZONED;

// This takes the plane MARKED.
fn update_shown_hops() {
    if SHOW_HOPS {
        update_hops();
    }
}

// The hops from a node to the nearest high-value one, or NONE. Call `update_shown_hops` first.
fn shown_hops(node: u32) -> u32 {
    if SHOW_HOPS {
        return hops_of(node);
    }
    return NONE;
}

// A defender can't tell that a neighbour in another zone has been isolated.
fn shown_link(row: Row, index: u32) -> Link {
    if !ZONED_SUMMARIES {
        return link(row, index);
    }
    let found = wire(row, index);
    return Link(found.w, found.mask & ~shown(ISOLATED, found.w));
}

// The number of a row's connected nodes, of those that are shown as seen, and of the prized. Most rows
// have a few links, which are asked for at once so that their waits overlap.
fn shown_in(row: Row) -> vec3u {
    const AT_ONCE = select(3u, 1u, DENSE_ROWS || DECOYS);
    var counts = vec3u();
    var index = 0u;
    while index < row.length && SHOW_LINKS {
        for (var turn = 0u; turn < AT_ONCE; turn++) {
            let found = shown_link(row, min(index, row.length - 1u));
            let nodes = select(0u, found.mask, index < row.length);
            counts += countOneBits(vec3u(nodes, nodes & shown(SEEN, found.w), nodes & prized(found.w)));
            index = min(index + 1u, row.length);
        }
    }
    return counts;
}

// Those of a node's neighbours. An isolated node has the ones that it would get back on being reconnected.
fn shown_neighbours(node: u32) -> vec3u {
    return shown_in(wires(node, OUTWARD));
}

// `shown_neighbours` of each lane's node, or of NONE, in one walk. If `marks`, they become MARKED.
fn walk_shown_neighbours(node: u32, marks: bool) -> vec3u {
    var row = Row();
    if node != NONE && SHOW_LINKS {
        row = wires(node, OUTWARD);
    }
    let walk = start_walk(row, false);
    for (var step = 0u; step < walk.steps; step = next_step(step)) {
        var piece = piece_at(walk, step);
        var counts = vec3u();
        for (var turn = 0u; turn < LINKS_A_PIECE; turn++) {
            let w = piece.links[turn].w;
            let nodes = piece.links[turn].mask & ~(isolated_word(w) & select(NONE, zone(w), ZONED_SUMMARIES));
            counts += countOneBits(vec3u(nodes, nodes & shown(SEEN, w), nodes & prized(w)));
            if marks {
                raise(MARKED, w, nodes);
            }
        }
        add_for(piece.owner, counts);
    }
    return walked_sums();
}

// A defender with a zone has one action, and answers for an equal share of the nodes that may be down.
const OWN_ACTIONS = select(DEFENDERS, 1u, ZONED);

// The nodes that blue may still lose or isolate, beside so many that it is shown to be down. It is at least 1.
fn room_beside(down: u32) -> u32 {
    let losing = min(tables[graph.losing_counts], graph.nodes) / select(1u, DEFENDERS, ZONED);
    return max(losing, down + 1u) - down;
}

// Those of all defenders, up to the end of the episode.
fn actions_left() -> u32 {
    return min(DEFENDERS * min(numbers.max_steps - env.t, 0xffffu), PLACES);
}

// The nodes whose vulnerability, number of neighbours and marks red sees. Call `find_candidates` first.
fn known_to_red(w: u32) -> u32 {
    if RED_SEES_NETWORK {
        return present(w);
    }
    return word(COMPROMISED, w) | candidates(w) | word(ENTRY, w);
}
