// Which nodes there are. The graph's own come first, and decoy slots follow the largest graph's.

fn is_decoy(node: u32) -> bool {
    return DECOYS && node >= NODES && node != NONE;
}

fn placed_decoys(w: u32) -> u32 {
    return select(0u, bits_below(w, NODES + env.placed) & ~bits_below(w, NODES), DECOYS);
}

fn present(w: u32) -> u32 {
    return bits_below(w, graph.nodes) | placed_decoys(w);
}

// The words that can have present nodes.
fn used_words() -> u32 {
    return select((graph.nodes + 31u) / 32u, WORDS, DECOYS);
}

fn is_present(node: u32) -> bool {
    return node < graph.nodes || (DECOYS && node - NODES < env.placed);
}

fn present_count() -> u32 {
    return graph.nodes + env.placed;
}

fn safe(w: u32) -> u32 {
    return present(w) & ~word(COMPROMISED, w);
}

fn isolated_word(w: u32) -> u32 {
    if ISOLATION {
        return word(ISOLATED, w);
    }
    return 0u;
}

fn alarmed_word(w: u32) -> u32 {
    if ALARMS {
        return word(ALARM, w);
    }
    return 0u;
}

fn is_isolated(node: u32) -> bool {
    return (isolated_word(node / 32u) & bit(node)) != 0u;
}

// A word of a table that has one bit for each of the graph's own nodes.
fn table_word(offset: u32, w: u32) -> u32 {
    if w * 32u < graph.nodes {
        return tables[offset + w];
    }
    return 0u;
}

// The node at a place of red's focus list, or NONE.
fn red_focus_node(place: u32) -> u32 {
    return note(RED_FOCUS_NOTES + place);
}

// The summed value of the nodes that are compromised or isolated. A decoy has no value.
fn value_lost() -> vec2u {
    var sum = vec2u();
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        let lost = (word(COMPROMISED, w) | isolated_word(w)) & bits_below(w, graph.nodes);
        if graph.values == NONE {
            sum = add(sum, multiply(countOneBits(lost), u32(ONE)));
        } else {
            for (var rest = lost; rest != 0u; rest &= rest - 1u) {
                let at = graph.values + 2u * lowest(w, rest);
                sum = add(sum, vec2u(tables[at], tables[at + 1u]));
            }
        }
    }
    return amount_of_pass(sum);
}
