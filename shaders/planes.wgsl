// Planes: a bit for each node. The host chooses where each lies during a step (src/gpu/variant.rs):
// held in working memory, in place in the record, or, if it never has two nodes, as a lone number.

const COMPROMISED = 0u;
const SEEN = 1u;
const EXPOSED = 2u;
const EDITED = 3u;
const ATTACKED = 4u;
const ATTACKING = 5u;
const ENTRY = 6u;
const HIGH_VALUE = 7u;
const ISOLATED = 8u;
const TAPPED = 9u;
const START_COMPROMISED = 10u;
const START_ISOLATED = 11u;
// These pass results within a step.
const MARKED = 12u;
const FRONTIER = 13u;
const VISITED = 14u;

// The words that each lane takes.
const RUN = (WORDS + TEAM - 1u) / TEAM;

fn is_held(plane: u32) -> bool {
    return (HELD_PLANES & bit(plane)) != 0u;
}

fn is_lone(plane: u32) -> bool {
    return (LONE_PLANES & bit(plane)) != 0u;
}

fn place_of(plane: u32) -> u32 {
    return countOneBits(HELD_PLANES & (bit(plane) - 1u));
}

fn in_record(plane: u32, w: u32) -> u32 {
    return PLANES_AT + plane * WORDS + w;
}

// The note that has a lone plane's node plus 1, or 0 for none.
fn lone_note(plane: u32) -> u32 {
    return note_index(min(LONE_NOTES + plane - ATTACKING, NOTES));
}

// NONE if the plane is empty, or not lone.
fn lone_node(plane: u32) -> u32 {
    return select(0u, notes[lone_note(plane)], is_lone(plane)) - 1u;
}

fn word(plane: u32, w: u32) -> u32 {
    if is_lone(plane) {
        return bit_in(w, lone_node(plane));
    }
    return plane_word(plane, w);
}

fn raise(plane: u32, w: u32, mask: u32) {
    if !is_lone(plane) {
        raise_word(plane, w, mask);
    } else if mask != 0u {
        notes[lone_note(plane)] = lowest(w, mask) + 1u;
    }
}

// It can only add to a lone plane, so `empty_lone` comes first.
fn put(plane: u32, w: u32, mask: u32) {
    if is_lone(plane) {
        raise(plane, w, mask);
    } else {
        put_word(plane, w, mask);
    }
}

fn empty_lone(plane: u32) {
    if is_lone(plane) && lane == 0u {
        notes[lone_note(plane)] = 0u;
    }
}

fn has(plane: u32, node: u32) -> bool {
    return (word(plane, node / 32u) & bit(node)) != 0u;
}

fn set_to(plane: u32, node: u32, on: bool) {
    if on {
        raise(plane, node / 32u, bit(node));
    } else {
        clear(plane, node / 32u, bit(node));
    }
}

// The lane's first word from `w` on that has work. `busy` has a bit for each of its words.
fn busy_from(busy: u32, w: u32) -> u32 {
    if !SKIPS {
        return w;
    }
    let rest = busy & ~bits_below(0u, w / TEAM);
    return select(firstTrailingBit(rest) * TEAM + lane, WORDS, rest == 0u);
}
