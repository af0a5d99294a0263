// A walk visits the links of many rows: one row from each lane. A hub has a hundred times the links of
// a leaf, so the rows are cut into pieces, and every lane takes equally many, whoever's they are.
//
//     let walk = start_walk(row, flag);
//     for (var step = first_step(); step < walk.steps; step = next_step(step)) {
//         let piece = piece_at(walk, step);
//         ... piece.links ...
//         add_for(piece.owner, counts);
//     }
//     let counts = walked_sums();
//
// Without SHARES_WALKS, each lane takes the pieces of its own row.

const QUADS_A_PIECE = 1u;
const LINKS_A_PIECE = select(select(2u * QUADS_A_PIECE, WORDS, DENSE_ROWS), 1u, DECOYS);
// Counts that fit 16 bits share a word.
const SUM_WORDS = select(4u, 2u, WIDTH <= 0xffffu);
const WALKERS = select(1u, WORKGROUP, SHARES_WALKS);

// For each row, in order: the steps before its first, its flag in bit 8, and its lane below that.
var<workgroup> row_heads: array<u32, WALKERS>;
// Its node, where edges can be cut.
var<workgroup> row_nodes: array<u32, select(1u, WALKERS, FIX_ROOM > 0u)>;
var<workgroup> row_results: array<atomic<u32>, WALKERS * SUM_WORDS>;
var<private> own_results: vec4u;

struct Walk {
    row: Row,
    flag: bool,
    steps: u32,
}

// Its links are as `wire` gives them. Those past the row's ends have no nodes.
struct Piece {
    owner: u32,
    flag: bool,
    links: array<Link, LINKS_A_PIECE>,
}

// The row as isolation leaves it. NONE has an empty one.
fn neighbours_if_any(node: u32, outward: bool) -> Row {
    if node == NONE {
        return Row();
    }
    return neighbours(node, outward);
}

fn start_walk(row: Row, flag: bool) -> Walk {
    if !SHARES_WALKS {
        own_results = vec4u();
        return Walk(row, flag, (row.length + LINKS_A_PIECE - 1u) / LINKS_A_PIECE);
    }
    let end = row.start + 2u * row.length;
    let steps = select((end - row.start / 4u * 4u + 4u * QUADS_A_PIECE - 1u) / (4u * QUADS_A_PIECE), 0u, row.length == 0u);
    // One claim gives the row both its place and its steps, so the two are in the same order.
    let before = claim((steps << 9u) + 1u);
    row_heads[own(before % 512u)] = (before & ~511u) | (u32(flag) << 8u) | lane;
    if FIX_ROOM > 0u {
        row_nodes[own(before % 512u)] = row.node;
    }
    show_to_team(before % 512u, vec2u(row.start, end));
    for (var index = 0u; index < SUM_WORDS; index++) {
        atomicStore(&row_results[own(index * TEAM + lane)], 0u);
    }
    return Walk(row, flag, claimed() >> 9u);
}

fn first_step() -> u32 {
    return select(0u, lane, SHARES_WALKS);
}

fn next_step(step: u32) -> u32 {
    return step + select(1u, TEAM, SHARES_WALKS);
}

fn piece_at(walk: Walk, step: u32) -> Piece {
    var links: array<Link, LINKS_A_PIECE>;
    if !SHARES_WALKS {
        for (var turn = 0u; turn < LINKS_A_PIECE; turn++) {
            let index = select(step * LINKS_A_PIECE, 0u, DENSE_ROWS && !DECOYS) + turn;
            let found = wire(walk.row, select(min(index, walk.row.length - 1u), index, DENSE_ROWS));
            links[turn] = Link(found.w, select(0u, found.mask, index < walk.row.length));
        }
        return Piece(lane, walk.flag, links);
    }
    var place = 0u;
    for (var half = TEAM / 2u; half > 0u; half /= 2u) {
        place += select(0u, half, row_heads[own(place + half)] <= (step << 9u) + 511u);
    }
    let head = row_heads[own(place)];
    let span = shown_to_team(place);
    for (var turn = 0u; turn < LINKS_A_PIECE / 2u; turn++) {
        let at = span.x / 4u + (step - (head >> 9u)) * QUADS_A_PIECE + turn;
        let quad = table_quads[select(min(at, (span.y - 1u) / 4u), at, turn == 0u)];
        links[2u * turn] = Link(quad.x, select(0u, quad.y, 4u * at - span.x < span.y - span.x));
        links[2u * turn + 1u] = Link(quad.z, select(0u, quad.w, 4u * at + 2u < span.y));
    }
    if FIX_ROOM > 0u {
        for (var turn = 0u; turn < LINKS_A_PIECE; turn++) {
            links[turn].mask &= ~fixed_with(row_nodes[own(place)], links[turn].w);
        }
    }
    return Piece(head % 256u, (head & 256u) != 0u, links);
}

fn add_result(owner: u32, index: u32, amount: u32) {
    if amount != 0u {
        atomicAdd(&row_results[own(index * TEAM + owner)], amount);
    }
}

fn row_result(index: u32) -> u32 {
    return atomicLoad(&row_results[own(index * TEAM + lane)]);
}

// Adds to four counts of a row's nodes.
fn add_for(owner: u32, counts: vec4u) {
    if !SHARES_WALKS {
        own_results += counts;
    } else if SUM_WORDS == 2u {
        add_result(owner, 0u, counts.x + (counts.y << 16u));
        add_result(owner, 1u, counts.z + (counts.w << 16u));
    } else {
        add_result(owner, 0u, counts.x);
        add_result(owner, 1u, counts.y);
        add_result(owner, 2u, counts.z);
        add_result(owner, 3u, counts.w);
    }
}

// Ends a walk, and gives the counts of this lane's row.
fn walked_sums() -> vec4u {
    if !SHARES_WALKS {
        return own_results;
    }
    sync();
    let first = vec2u(row_result(0u), row_result(1u));
    if SUM_WORDS == 2u {
        return (first.xxyy >> vec4u(0u, 16u, 0u, 16u)) & vec4u(0xffffu);
    }
    return vec4u(first, row_result(2u), row_result(3u));
}

// A walk that finds `source_of` each lane's node, given its INWARD row. If `exposes`, the nodes of that
// row become exposed on the way.
fn walk_to_source(row: Row, exposes: bool) -> u32 {
    let walk = start_walk(row, exposes);
    for (var step = first_step(); step < walk.steps; step = next_step(step)) {
        var piece = piece_at(walk, step);
        var after_source = 0u;
        for (var turn = 0u; turn < LINKS_A_PIECE; turn++) {
            let w = piece.links[turn].w;
            let nodes = piece.links[turn].mask & ~isolated_word(w);
            let sources = nodes & word(COMPROMISED, w);
            after_source = select(after_source, 32u * w + firstLeadingBit(sources) + 1u, sources != 0u);
            raise(EXPOSED, w, select(0u, nodes, piece.flag));
        }
        if !SHARES_WALKS {
            own_results.x = max(own_results.x, after_source);
        } else if after_source != 0u {
            atomicMax(&row_results[own(piece.owner)], after_source);
        }
    }
    if !SHARES_WALKS {
        return own_results.x - 1u;
    }
    sync();
    return row_result(0u) - 1u;
}

// A walk that adds the nodes of each lane's row to a plane, whether or not they are isolated.
fn walk_and_mark(plane: u32, row: Row) {
    let walk = start_walk(row, false);
    for (var step = first_step(); step < walk.steps; step = next_step(step)) {
        var piece = piece_at(walk, step);
        for (var turn = 0u; turn < LINKS_A_PIECE; turn++) {
            raise(plane, piece.links[turn].w, piece.links[turn].mask);
        }
    }
    sync();
}
