// What a hook can ask, of any number that it likes.

const MILLIONTHS = 1000000u;

// One word of `node(n)`: a flag, the vulnerability, or a field.
fn ask_part(role: u32, node: u32, part: u32) -> u32 {
    if !is_present(node) {
        return 0u;
    }
    if part < 3u {
        return field(part_of(vec4u(flag_words(role, node / 32u), 0u), part), 1u, node);
    }
    if part == 3u {
        return vulnerability(node);
    }
    return field(field_word(0u, part - 4u, node / 4u), 8u, node);
}

fn ask_mark(plane: u32, node: u32) -> u32 {
    return u32(is_present(node) && has(plane, node));
}

// A decoy is in the zone of its edge's lower end.
fn ask_zone(node: u32) -> u32 {
    if !is_present(node) || graph.zone_numbers == NONE {
        return 0u;
    }
    if is_decoy(node) {
        return tables[graph.zone_numbers + decoy_edge(node - NODES).low];
    }
    return tables[graph.zone_numbers + node];
}

fn ask_degree(node: u32) -> u32 {
    if !is_present(node) {
        return 0u;
    }
    return count_neighbours(node, COMPROMISED).x;
}

// It halves the row first, so that a walk through a hub's neighbours does not start afresh at each.
fn ask_neighbour_from(node: u32, least: u32) -> u32 {
    if !is_present(node) {
        return NONE;
    }
    let row = neighbours(node, OUTWARD);
    var index = 0u;
    for (var end = min(row.stored, row.length); index < end; ) {
        let middle = (index + end) / 2u;
        if stored_wire(row, middle).w < least / 32u {
            index = middle + 1u;
        } else {
            end = middle;
        }
    }
    var found = NONE;
    for (; index < row.length && found == NONE; index++) {
        let next = link(row, index);
        let nodes = next.mask & ~bits_below(next.w, least);
        found = select(NONE, lowest(next.w, nodes), nodes != 0u);
    }
    return found;
}

fn ask_roll(node: u32, count: u32) -> u32 {
    return below(draw(FOR_HOOK, node, count).x, MILLIONTHS);
}
