// Deals nodes evenly among a team's lanes, through its `hand`.

// Returns those of a word's nodes for which `hand` has no room.
fn take_in_hand(w: u32, nodes: u32) -> u32 {
    var rest = nodes;
    if rest != 0u {
        for (var index = claim(countOneBits(rest)); rest != 0u && index < HAND; index++) {
            hand[note_index(index)] = lowest(w, rest);
            rest &= rest - 1u;
        }
    }
    return rest;
}

// Moves a word's nodes from a plane into `hand`, and returns whether any had to stay.
fn overflows(plane: u32, w: u32) -> bool {
    let nodes = word(plane, w);
    let rest = take_in_hand(w, nodes);
    if nodes != 0u {
        put(plane, w, rest);
    }
    return rest != 0u;
}

// Fills `hand` from a plane, and returns a count that is over HAND if more nodes remain. Nodes lie
// in clumps, so lanes that took whole words would have very unequal shares. A lane goes on from
// the word where it stopped, so that many hands still cost one pass.
fn deal(plane: u32, w: ptr<function, u32>) -> u32 {
    for (; *w < WORDS; *w += TEAM) {
        if overflows(plane, *w) {
            break;
        }
    }
    return claimed();
}
