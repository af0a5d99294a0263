// The graph as it stands today. The shared rows never change: cuts, decoys and isolation are applied
// as they are read.

const OUTWARD = true;
const INWARD = false;

// `ways` has UPWARD if the edge leads from `low` to `high`, and DOWNWARD if it leads back.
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

// The nodes of word `w` that a node is joined to.
struct Link {
    w: u32,
    mask: u32,
}

fn edge_from(first: u32, second: u32) -> Edge {
    return Edge(first & (UPWARD - 1u), second, first & (UPWARD | DOWNWARD));
}

fn decoy_edge(slot: u32) -> Edge {
    return edge_from(note(3u * slot), note(3u * slot + 1u));
}

// The row whether or not anything is isolated. `wire` reads it.
fn wires(node: u32, outward: bool) -> Row {
    if DECOYS && node >= NODES {
        return Row(node, outward, 0u, 0u, 2u, vec4u());
    }
    var row = Row(node, outward, 0u, (NODES + 31u) / 32u, 0u, vec4u());
    if DENSE_ROWS {
        row.masks = table_quads[select(graph.in_masks, graph.out_masks, outward || !DIRECTED) / 4u + node];
    } else {
        let at = select(graph.in_rows, graph.out_rows, outward || !DIRECTED) + node;
        row.start = tables[at];
        row.stored = (tables[at + 1u] - row.start) / 2u;
    }
    row.length = row.stored;
    if DECOYS && has(HAS_DECOY_EDGE, node) {
        row.length += WORDS - NODES / 32u;
    }
    return row;
}

fn shared_wire(row: Row, index: u32) -> Link {
    if DENSE_ROWS {
        return Link(index, part_of(row.masks, index));
    }
    return Link(tables[row.start + 2u * index], tables[row.start + 2u * index + 1u]);
}

fn stored_wire(row: Row, index: u32) -> Link {
    var link = shared_wire(row, index);
    if FIX_ROOM > 0u {
        link.mask &= ~fixed_with(row.node, link.w);
    }
    return link;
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

fn wire(row: Row, index: u32) -> Link {
    if DECOYS && row.length != row.stored {
        return wire_near_decoys(row, index);
    }
    return stored_wire(row, index);
}

// The row as isolation leaves it. `link` reads it.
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
    var sources = Link();
    for (var left = row.length; (left > 0u) & (sources.mask == 0u); left--) {
        sources = link(row, left - 1u);
        sources.mask &= word(COMPROMISED, sources.w);
    }
    return select(NONE, sources.w * 32u + firstLeadingBit(sources.mask), sources.mask != 0u);
}

// The same for a node that all lanes agree on.
fn agreed_source_of(node: u32) -> u32 {
    if !SHARES_WALKS {
        return source_of(node);
    }
    let row = neighbours(node, INWARD);
    var after_source = 0u;
    for (var index = lane; index < row.length; index += TEAM) {
        let found = link(row, index);
        let sources = found.mask & word(COMPROMISED, found.w);
        after_source = select(after_source, found.w * 32u + firstLeadingBit(sources) + 1u, sources != 0u);
    }
    return team_max(after_source) - 1u;
}

// Adds a row's nodes to a plane, taking every `stride`th link from `first` on.
fn mark_row(plane: u32, row: Row, first: u32, stride: u32) {
    for (var index = first; index < row.length; index += stride) {
        let found = link(row, index);
        raise(plane, found.w, found.mask);
    }
}

fn mark_neighbours(plane: u32, node: u32, outward: bool, first: u32, stride: u32) {
    mark_row(plane, neighbours(node, outward), first, stride);
}

// The compromised neighbour of `node` that a roll picks evenly, or NONE.
fn compromised_neighbour(node: u32, roll: u32) -> u32 {
    var left = below(roll, count_neighbours(node, COMPROMISED).y);
    let row = neighbours(node, OUTWARD);
    var picked = NONE;
    for (var index = 0u; index < row.length && picked == NONE; index++) {
        let found = link(row, index);
        let held = found.mask & word(COMPROMISED, found.w);
        if left < countOneBits(held) {
            picked = found.w * 32u + nth_bit(held, left);
        }
        left -= countOneBits(held);
    }
    return picked;
}

// All lanes agree on both nodes.
fn is_neighbour(node: u32, other: u32) -> bool {
    if !SHARES_WALKS {
        return (neighbours_in(node, other / 32u) & bit(other)) != 0u;
    }
    let row = neighbours(node, OUTWARD);
    var hits = 0u;
    for (var index = lane; index < row.length; index += TEAM) {
        let found = link(row, index);
        hits |= found.mask & bit_in(found.w, other);
    }
    return team_max(hits) != 0u;
}

// Makes MARKED the neighbours of a node. NONE has no neighbours.
fn mark_only_neighbours(node: u32) {
    empty_plane(MARKED);
    if node != NONE {
        mark_neighbours(MARKED, node, OUTWARD, lane, TEAM);
    }
    sync();
}
