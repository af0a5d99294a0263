// A defender's focus list. It takes from one set after another, and within a set lower numbers first.
//
// All writers walk through the same words, and each writes its share of a word's nodes. So none
// waits for another, which on NVIDIA costs far more inside a loop than the work that it would share.

// A set's listed nodes are all those below its end.
struct List {
    length: u32,
    ends: array<u32, 8>,
}

fn list_at(place: u32, node: u32) {
    set_note(FOCUS_NOTES + actor * FOCUS + place, node);
}

fn unlisted(urgency: u32, w: u32, list: ptr<function, List>) -> u32 {
    let sets = urgent(w);
    var nodes = sets[urgency];
    for (var other = 0u; other < ALL_NODES; other++) {
        let end = (*list).ends[other];
        nodes &= ~select(sets[other] & bits_below(w, end), bit_in(w, end - 1u), has_one_node(other));
    }
    return nodes;
}

fn append_one(node: u32, list: ptr<function, List>) {
    if writer() == 0u {
        list_at((*list).length, node);
    }
    (*list).length++;
}

fn append(w: u32, nodes: u32, list: ptr<function, List>) {
    // Every WRITERSth bit.
    const SHARE = NONE / (NONE >> (32u - min(WRITERS, 32u)));
    for (var rest = select(0u, nodes & (SHARE << writer()), writer() < 32u); rest != 0u; rest &= rest - 1u) {
        list_at((*list).length + countOneBits(nodes & (rest - 1u) & ~rest), lowest(w, rest));
    }
    (*list).length += countOneBits(nodes);
}

// A set fills the list up to so many eighths of its length, so that none crowds out the rest.
fn take(urgency: u32, eighths: u32, list: ptr<function, List>) {
    let limit = (FOCUS * eighths + 7u) / 8u;
    let only_node = single_node(plane_around(urgency));
    var w = urgent_word_from(urgency, select((*list).ends[urgency], only_node, has_one_node(urgency)) / 32u);
    while (*list).length < limit && w < WORDS {
        var nodes = unlisted(urgency, w, list);
        if nodes != 0u && has_one_node(urgency) {
            append_one(only_node, list);
            (*list).ends[urgency] = only_node + 1u;
        } else if nodes != 0u {
            if countOneBits(nodes) > limit - (*list).length {
                nodes &= bit(nth_bit(nodes, limit - (*list).length)) - 1u;
            }
            append(w, nodes, list);
            (*list).ends[urgency] = 32u * w + firstLeadingBit(nodes) + 1u;
        }
        if has_one_node(urgency) || WORDS == 1u {
            break;
        }
        w = urgent_word_from(urgency, w + 1u);
    }
}

// Call `take_census` first.
fn fill_focus_list() {
    var list = List();
    take(PRIZED_NODES, 1u, &list);
    take(SPREADING_NODES, 5u, &list);
    take(SEEN_NODES, 5u, &list);
    if has_hook(ROLE_NEEDS_ATTENTION) {
        take(NOTED_NODES, 6u, &list);
    }
    if ISOLATION {
        take(ISOLATED_NODES, 6u, &list);
    }
    take(ATTACKED_NODES, 7u, &list);
    take(ENTRY_NODES, 8u, &list);
    take(SEEN_NODES, 8u, &list);
    if has_hook(ROLE_NEEDS_ATTENTION) {
        take(NOTED_NODES, 8u, &list);
    }
    take(ALL_NODES, 8u, &list);
    for (var place = list.length + writer(); place < FOCUS; place = next_to_write(place, FOCUS)) {
        list_at(place, NONE);
    }
    if WRITERS > 1u {
        sync();
    }
}
