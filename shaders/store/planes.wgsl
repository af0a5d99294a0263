// A plane has one bit for each node. src/kernel/variant.rs chooses where each lies during a launch:
// in the record, in a cache, or, if it never has two nodes, as the number of its single node.

fn note(at: u32) -> u32 {
    return notes[own(at)];
}

fn set_note(at: u32, value: u32) {
    notes[own(at)] = value;
}

fn is_single(plane: u32) -> bool {
    return (SINGLE_PLANES & bit(plane)) != 0u;
}

// The note that has a single-node plane's node plus 1, or 0 for none.
fn single_note(plane: u32) -> u32 {
    return min(SINGLE_NOTES + plane - ATTACKING, NOTES);
}

// NONE if the plane is empty, or is no single-node plane.
fn single_node(plane: u32) -> u32 {
    return select(0u, note(single_note(plane)), is_single(plane)) - 1u;
}

// The plane's nodes from `32 * w` on.
fn word(plane: u32, w: u32) -> u32 {
    if is_single(plane) {
        return bit_in(w, single_node(plane));
    }
    return load_word(plane, w);
}

fn has(plane: u32, node: u32) -> bool {
    return (word(plane, node / 32u) & bit(node)) != 0u;
}

// Adds nodes to a plane.
fn raise(plane: u32, w: u32, mask: u32) {
    if !is_single(plane) {
        set_bits(plane, w, mask);
    } else if mask != 0u {
        set_note(single_note(plane), lowest(w, mask) + 1u);
    }
}

// Replaces a word. It can only add to a single-node plane, so `empty_single` comes first.
fn put(plane: u32, w: u32, mask: u32) {
    if is_single(plane) {
        raise(plane, w, mask);
    } else {
        store_word(plane, w, mask);
    }
}

fn empty_single(plane: u32) {
    if is_single(plane) && is_leader() {
        set_note(single_note(plane), 0u);
    }
}

fn set_to(plane: u32, node: u32, on: bool) {
    if on {
        raise(plane, node / 32u, bit(node));
    } else {
        clear_bits(plane, node / 32u, bit(node));
    }
}

// The same with no atomic change, for a word that no other lane is using.
fn put_node(plane: u32, node: u32, on: bool) {
    put(plane, node / 32u, with_field(word(plane, node / 32u), 1u, node, u32(on)));
}

// Adds one node, which all lanes agree on, to a plane. NONE adds nothing.
fn add_node(plane: u32, node: u32) {
    sync();
    if is_leader() && node != NONE {
        set_to(plane, node, true);
    }
    sync();
}

fn empty_plane(plane: u32) {
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        put(plane, w, 0u);
    }
    sync();
}
