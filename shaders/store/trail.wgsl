// Red's trail through one episode, and its traffic, which is summed over many. A node *falls* when red
// takes it for the first time in an episode. src/scenario/trail.rs lays both out.

const FALLEN_AT = TRAIL_AT + TRAIL_NOTES;
const CAME_BY_AT = FALLEN_AT + WORDS;
const SOURCES_AT = ARCS_AT + NODES + 1u;
const TRAFFIC_AT = COUNTED_KINDS * COUNTERS;

// As the origin of attacks: whichever neighbour red holds.
const ANY_NEIGHBOUR = NONE - 1u;

fn trail_note(at: u32) -> u32 {
    return recorded(TRAIL_AT + at);
}

// The global index by which this environment draws, so that several can share their luck.
fn drawing_index() -> u32 {
    if TRAILS {
        return (launch.first + env_index) ^ trail_note(TRAIL_DRAWS);
    }
    return launch.first + env_index;
}

fn fallen(w: u32) -> u32 {
    return recorded(FALLEN_AT + w);
}

// Trades a word of the record for the environment's first action. It is how the host reaches one word
// of many records at once.
fn swap_word(at: u32) {
    if is_leader() {
        let old = recorded(at);
        record(at, action_at(0u));
        report_action(0u, old);
    }
}

// Whether the launch passes over this environment, since it sits out or has played its episodes.
// It is asked before the record is loaded.
fn rests() -> bool {
    find_record();
    let is_done = launch.episode_limit != 0u && episodes_counted() >= launch.episode_limit;
    return launch.job != JOB_SWAP && (is_done || trail_note(TRAIL_ROLE) == SITS_OUT);
}

fn count_at_node(node: u32, counter: u32, amount: u32) {
    atomicAdd(&status.counts[TRAFFIC_AT + NODE_COUNTERS * node + counter], amount);
}

fn count_at_arc(arc: u32, counter: u32, amount: u32) {
    atomicAdd(&status.counts[TRAFFIC_AT + NODE_COUNTERS * NODES + ARC_COUNTERS * arc + counter], amount);
}

// The number of the arc from `source` to `node`, which must exist.
fn arc_between(source: u32, node: u32) -> u32 {
    var first = tables[ARCS_AT + node];
    for (var last = tables[ARCS_AT + node + 1u] - 1u; first < last; ) {
        let middle = (first + last) / 2u;
        if tables[SOURCES_AT + middle] < source {
            first = middle + 1u;
        } else {
            last = middle;
        }
    }
    return first;
}

// The nodes of a link that attacks of this origin can have come from.
fn possible_sources(found: Link, origin: u32) -> u32 {
    let held = found.mask & word(COMPROMISED, found.w) & fallen(found.w);
    return held & select(bit_in(found.w, origin), NONE, origin == ANY_NEIGHBOUR);
}

// The neighbour that a node fell from, or NONE. The rules favour low or high numbers where several
// could be the source, so one is drawn evenly here. A decoy stands for the other end of its edge.
fn drawn_source(node: u32, origin: u32) -> u32 {
    let row = neighbours(node, INWARD);
    var count = 0u;
    for (var index = 0u; index < row.length; index++) {
        count += countOneBits(possible_sources(link(row, index), origin));
    }
    var left = below(draw(FOR_TRAIL, node, 0u).x, count);
    var source = NONE;
    for (var index = 0u; index < row.length && source == NONE; index++) {
        let found = link(row, index);
        let sources = possible_sources(found, origin);
        if left < countOneBits(sources) {
            source = found.w * 32u + nth_bit(sources, left);
        }
        left -= countOneBits(sources);
    }
    if is_decoy(source) {
        let edge = decoy_edge(source - NODES);
        source = edge.low + edge.high - node;
        source = select(NONE, source, (fallen(source / 32u) & bit(source)) != 0u);
    }
    return source;
}

fn count_fall(node: u32, source: u32) {
    count_at_node(node, NODE_FALLS, 1u);
    count_at_node(node, NODE_STEPS, env.t + 1u);
    var arc = NONE;
    if source == NONE {
        count_at_node(node, NODE_FROM_OUTSIDE, 1u);
    } else {
        arc = arc_between(source, node);
        count_at_arc(arc, ARC_CROSSINGS, 1u);
    }
    record(CAME_BY_AT + node, arc);
}

// Adds the nodes that have fallen since the last call. Their attacks came from `origin`: a node,
// ANY_NEIGHBOUR, or NONE for outside the network.
fn extend_trail(origin: u32) {
    if trail_note(TRAIL_ROLE) == IS_COUNTED {
        for (var w = start_pass(); w < WORDS; w = next_word(w)) {
            for (var rest = word(COMPROMISED, w) & ~fallen(w) & bits_below(w, NODES); rest != 0u; rest &= rest - 1u) {
                count_fall(lowest(w, rest), drawn_source(lowest(w, rest), origin));
            }
        }
    }
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        let held = word(COMPROMISED, w);
        if held != 0u {
            record(FALLEN_AT + w, fallen(w) | held);
        }
    }
    if is_leader() {
        record(TRAIL_AT + TRAIL_CLOSEST, max(trail_note(TRAIL_CLOSEST), env.compromised));
    }
    end_pass();
}

// Call it when the episode has started. Whatever red holds then has fallen from outside.
fn start_trail() {
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        record(FALLEN_AT + w, 0u);
    }
    if is_leader() {
        record(TRAIL_AT + TRAIL_CLOSEST, 0u);
    }
    end_pass();
    extend_trail(NONE);
}

// The nodes whose fall loses the game.
fn fatal(w: u32) -> u32 {
    return select(0u, word(HIGH_VALUE, w), LOSE_HIGH_VALUE) | select(0u, bit_in(w, graph.goal), LOSE_GOAL);
}

// Shares the blame for a loss among the routes to the fatal nodes that red holds or, with none, to
// all that it holds.
fn blame_routes() {
    var count = 0u;
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        count += countOneBits(word(COMPROMISED, w) & fatal(w));
    }
    count = team_sum(vec3u(count, 0u, 0u)).x;
    let blame = max(FULL_BLAME / max(select(count, env.compromised, count == 0u), 1u), 1u);
    for (var w = lane; w < WORDS; w = next_word(w)) {
        let ends = word(COMPROMISED, w) & select(fatal(w), bits_below(w, NODES), count == 0u);
        for (var rest = ends; rest != 0u; rest &= rest - 1u) {
            for (var node = lowest(w, rest); node != NONE; ) {
                count_at_node(node, NODE_BLAME, blame);
                let arc = recorded(CAME_BY_AT + node);
                node = NONE;
                if arc != NONE {
                    count_at_arc(arc, ARC_BLAME, blame);
                    node = tables[SOURCES_AT + arc];
                }
            }
        }
    }
    end_pass();
}

// The least hops from a fallen node to a fatal one, whatever is isolated, and at most OUT_OF_REACH.
fn hops_left() -> u32 {
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        put(MARKED, w, fatal(w));
        put(VISITED, w, 0u);
    }
    var hops = 0u;
    for (; hops < OUT_OF_REACH; hops++) {
        var touched = 0u;
        for (var w = start_pass(); w < WORDS; w = next_word(w)) {
            let fresh = word(MARKED, w) & ~word(VISITED, w);
            put(FRONTIER, w, fresh);
            raise(VISITED, w, fresh);
            touched += countOneBits(fresh & fallen(w));
        }
        if team_sum(vec3u(touched, 0u, 0u)).x > 0u {
            break;
        }
        for (var w = lane; w < WORDS; w = next_word(w)) {
            for (var rest = word(FRONTIER, w); rest != 0u; rest &= rest - 1u) {
                let row = wires(lowest(w, rest), INWARD);
                for (var index = 0u; index < row.length; index++) {
                    let found = wire(row, index);
                    raise(MARKED, found.w, found.mask);
                }
            }
        }
    }
    return hops;
}

// Call it when the episode has ended.
fn end_trail() {
    extend_trail(NONE);
    if env.ending != LOST {
        let hops = hops_left();
        if is_leader() {
            record(TRAIL_AT + TRAIL_CLOSEST, trail_note(TRAIL_CLOSEST) | (hops << HOPS_SHIFT));
        }
        sync();
    } else if trail_note(TRAIL_ROLE) == IS_COUNTED {
        blame_routes();
    }
}
