// The graph as it stands today. The shared rows never change: decoys and isolation are applied as
// they are read.

// Documented with its twin, in src/scenario/tables.rs.
struct Graph {
    nodes: u32,
    edges: u32,
    out_rows: u32,
    in_rows: u32,
    out_masks: u32,
    in_masks: u32,
    vulnerabilities: u32,
    bytes: u32,
    sum_low: u32,
    sum_high: u32,
    lower: u32,
    upper: u32,
    entry: u32,
    high_value: u32,
    goal: u32,
    hops: u32,
    connectivity: u32,
    losing_counts: u32,
    edge_ends: u32,
    node_order: u32,
    node_ranks: u32,
    entry_draws: u32,
    entry_weights: u32,
    high_value_draws: u32,
    high_value_pool: u32,
    furthest: u32,
    redraw_vulnerabilities: u32,
}

@group(0) @binding(1) var<storage, read> graphs: array<Graph>;
@group(0) @binding(2) var<storage, read> tables: array<u32>;
@group(0) @binding(3) var<storage, read> table_quads: array<vec4u>;

var<private> graph: Graph;

const UPWARD = 0x40000000u;
const DOWNWARD = 0x80000000u;
const OUTWARD = true;
const INWARD = false;

struct Edge {
    low: u32,
    high: u32,
    ways: u32,
}

// A node's links, in ascending order: `stored` from the tables, then any that lead to decoys.
struct Row {
    node: u32,
    outward: bool,
    start: u32,
    stored: u32,
    length: u32,
    // On a small graph, the whole row: one link for each word.
    masks: vec4u,
}

struct Link {
    w: u32,
    mask: u32,
}

// A table of one bit for each of the graph's own nodes.
fn table_word(offset: u32, w: u32) -> u32 {
    if w * 32u < graph.nodes {
        return tables[offset + w];
    }
    return 0u;
}

fn edge_from(first: u32, second: u32) -> Edge {
    return Edge(first & (UPWARD - 1u), second, first & (UPWARD | DOWNWARD));
}

fn decoy_edge(slot: u32) -> Edge {
    return edge_from(note(3u * slot), note(3u * slot + 1u));
}

// The row whether or not anything is isolated.
fn wires(node: u32, outward: bool) -> Row {
    if DECOYS && node >= NODES {
        return Row(node, outward, 0u, 0u, 2u, vec4u());
    }
    var row = Row(node, outward, 0u, (NODES + 31u) / 32u, 0u, vec4u());
    if DENSE {
        row.masks = table_quads[select(graph.in_masks, graph.out_masks, outward) / 4u + node];
    } else {
        let at = select(graph.in_rows, graph.out_rows, outward) + node;
        row.start = tables[at];
        row.stored = (tables[at + 1u] - row.start) / 2u;
    }
    row.length = row.stored;
    if DECOYS && has(TAPPED, node) {
        row.length += WORDS - NODES / 32u;
    }
    return row;
}

fn stored_wire(row: Row, index: u32) -> Link {
    if DENSE {
        return Link(index, part_of(row.masks, index));
    }
    return Link(tables[row.start + 2u * index], tables[row.start + 2u * index + 1u]);
}

fn wire(row: Row, index: u32) -> Link {
    if DECOYS && row.length != row.stored {
        return wire_near_decoys(row, index);
    }
    return stored_wire(row, index);
}

fn wire_near_decoys(row: Row, index: u32) -> Link {
    if row.node >= NODES {
        let edge = decoy_edge(row.node - NODES);
        let end = select(edge.low, edge.high, index == 1u);
        let way = select(DOWNWARD, UPWARD, (index == 1u) == row.outward);
        return Link(end / 32u, select(0u, bit(end), (edge.ways & way) != 0u));
    }
    var link = Link(NODES / 32u + index - row.stored, 0u);
    if index < row.stored {
        link = stored_wire(row, index);
    }
    for (var slot = 0u; slot < env.placed; slot++) {
        let edge = decoy_edge(slot);
        if edge.low == row.node || edge.high == row.node {
            let way = select(DOWNWARD, UPWARD, (edge.low == row.node) == row.outward);
            link.mask &= ~bit_in(link.w, edge.low + edge.high - row.node);
            if index >= row.stored && (edge.ways & way) != 0u {
                link.mask |= bit_in(link.w, NODES + slot);
            }
        }
    }
    return link;
}

fn neighbours(node: u32, outward: bool) -> Row {
    var row = wires(node, outward);
    if is_isolated(node) {
        row.length = 0u;
    }
    return row;
}

fn link(row: Row, index: u32) -> Link {
    let found = wire(row, index);
    return Link(found.w, found.mask & ~isolated_word(found.w));
}

// The neighbours of `node` that lie in word `w`.
fn neighbours_in(node: u32, w: u32) -> u32 {
    let row = neighbours(node, OUTWARD);
    var mask = 0u;
    for (var index = 0u; index < row.length; index++) {
        let found = link(row, index);
        mask |= select(0u, found.mask, found.w == w);
    }
    return mask;
}

// The number of a node's neighbours, and of those in `plane`.
fn count_neighbours(node: u32, plane: u32) -> vec2u {
    let row = neighbours(node, OUTWARD);
    var counts = vec2u();
    for (var index = 0u; index < row.length; index++) {
        let found = link(row, index);
        counts += countOneBits(vec2u(found.mask, found.mask & word(plane, found.w)));
    }
    return counts;
}

// The highest-numbered compromised node that has `node` as a neighbour.
fn source_of(node: u32) -> u32 {
    let row = neighbours(node, INWARD);
    var source = NONE;
    for (var left = row.length; left > 0u && source == NONE; left--) {
        let found = link(row, left - 1u);
        let sources = found.mask & word(COMPROMISED, found.w);
        source = select(NONE, found.w * 32u + firstLeadingBit(sources), sources != 0u);
    }
    return source;
}

// Adds a node's neighbours to a plane, taking every `stride`th link from `first` on.
fn mark_neighbours(plane: u32, node: u32, outward: bool, first: u32, stride: u32) {
    let row = neighbours(node, outward);
    for (var index = first; index < row.length; index += stride) {
        let found = link(row, index);
        raise(plane, found.w, found.mask);
    }
}

fn refresh(node: u32) {
    set_to(EXPOSED, node, source_of(node) != NONE);
}

// Works out again which of the nodes that `node` is wired to are exposed.
fn refresh_around(node: u32) {
    let row = wires(node, OUTWARD);
    for (var index = lane; index < row.length; index += TEAM) {
        let found = wire(row, index);
        for (var rest = found.mask; rest != 0u; rest &= rest - 1u) {
            refresh(lowest(found.w, rest));
        }
    }
}
