// A walk visits the links of many rows: one row from each lane. A hub has a hundred times the links of
// a leaf, so the rows are cut into pieces, and every lane takes equally many, whoever's they are.
//
//     let walk = start_walk(row, flag);
//     for (var step = 0u; step < walk.steps; step = next_step(step)) {
//         let piece = piece_at(walk, step);
//         ... piece.links ...
//         add_for(piece.owner, counts);
//     }
//     let counts = walked_sums();
//
// Without SHARES_WALKS, each lane takes the pieces of its own row.

const LINKS_A_PIECE = select(select(2u, WORDS, DENSE_ROWS), 1u, DECOYS);
// Counts that fit 16 bits share a word. The third is of prized nodes, which many games don't have.
const PACKS_SUMS = WIDTH <= 0xffffu;
const SUM_WORDS = select(2u, 1u, PACKS_SUMS) + u32(SHOW_HIGH_VALUE || SHOW_GOAL);
const WALKERS = select(1u, WORKGROUP, SHARES_WALKS);

// For each lane's row: the quad of the walk's step 0, as if the row began there; the row's start; its
// length, in the tables' words; and its node, with its flag in the top bit.
var<workgroup> row_spans: array<vec4u, WALKERS>;
var<workgroup> row_results: array<atomic<u32>, WALKERS * SUM_WORDS>;
var<private> own_results: vec3u;

struct Walk {
    row: Row,
    flag: bool,
    // The step at which this lane's row begins, and the steps of all rows.
    first: u32,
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

fn clear_result(index: u32) {
    if index < SUM_WORDS {
        atomicStore(&row_results[own(index * TEAM + lane)], 0u);
    }
}

fn start_walk(row: Row, flag: bool) -> Walk {
    if !SHARES_WALKS {
        own_results = vec3u();
        return Walk(row, flag, 0u, (row.length + LINKS_A_PIECE - 1u) / LINKS_A_PIECE);
    }
    // A piece is a quad of the tables.
    let runs = team_runs(select((row.start % 4u + 2u * row.length + 3u) / 4u, 0u, row.length == 0u));
    row_spans[own(lane)] = vec4u(row.start / 4u - runs.x, row.start, 2u * row.length, row.node | (u32(flag) << 31u));
    clear_result(0u);
    clear_result(1u);
    clear_result(2u);
    sync();
    return Walk(row, flag, runs.x, runs.y);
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
    let owner = team_owner(walk.first, step);
    let span = row_spans[own(owner)];
    let at = span.x + step + lane;
    let is_in_row = vec2u(4u * at - span.y) + vec2u(0u, 2u) < span.zz;
    var quad = vec4u();
    if any(is_in_row) {
        quad = table_quads[at];
    }
    for (var turn = 0u; turn < LINKS_A_PIECE; turn++) {
        links[turn] = Link(quad[2u * turn % 4u], select(0u, quad[(2u * turn + 1u) % 4u], is_in_row[turn % 2u]));
        if FIX_ROOM > 0u {
            links[turn].mask &= ~fixed_with(span.w & 0x7fffffffu, links[turn].w);
        }
    }
    return Piece(owner, span.w >= 0x80000000u, links);
}

fn add_result(owner: u32, index: u32, amount: u32) {
    if index < SUM_WORDS && amount != 0u {
        atomicAdd(&row_results[own(index * TEAM + owner)], amount);
    }
}

fn row_result(index: u32) -> u32 {
    if index < SUM_WORDS {
        return atomicLoad(&row_results[own(index * TEAM + lane)]);
    }
    return 0u;
}

// Adds to three counts of a row's nodes.
fn add_for(owner: u32, counts: vec3u) {
    if !SHARES_WALKS {
        own_results += counts;
    } else if PACKS_SUMS {
        add_result(owner, 0u, counts.x + (counts.y << 16u));
        add_result(owner, 1u, counts.z);
    } else {
        add_result(owner, 0u, counts.x);
        add_result(owner, 1u, counts.y);
        add_result(owner, 2u, counts.z);
    }
}

// Ends a walk, and gives the counts of this lane's row.
fn walked_sums() -> vec3u {
    sync();
    if !SHARES_WALKS {
        return own_results;
    }
    if PACKS_SUMS {
        return vec3u(row_result(0u) & 0xffffu, row_result(0u) >> 16u, row_result(1u));
    }
    return vec3u(row_result(0u), row_result(1u), row_result(2u));
}

// A walk that finds `source_of` each lane's node, given its INWARD row. If `exposes`, the nodes of that
// row become exposed on the way.
fn walk_to_source(row: Row, exposes: bool) -> u32 {
    let walk = start_walk(row, exposes);
    for (var step = 0u; step < walk.steps; step = next_step(step)) {
        var piece = piece_at(walk, step);
        var sources = Link();
        for (var turn = 0u; turn < LINKS_A_PIECE; turn++) {
            let w = piece.links[turn].w;
            let nodes = piece.links[turn].mask & ~isolated_word(w);
            let held = nodes & word(COMPROMISED, w);
            sources = Link(select(sources.w, w, held != 0u), select(sources.mask, held, held != 0u));
            raise(EXPOSED, w, select(0u, nodes, piece.flag));
        }
        let after_source = select(0u, 32u * sources.w + firstLeadingBit(sources.mask) + 1u, sources.mask != 0u);
        if !SHARES_WALKS {
            own_results.x = max(own_results.x, after_source);
        } else if sources.mask != 0u {
            atomicMax(&row_results[own(piece.owner)], after_source);
        }
    }
    sync();
    if !SHARES_WALKS {
        return own_results.x - 1u;
    }
    return row_result(0u) - 1u;
}
