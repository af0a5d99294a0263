// Fills a ranked list, by a contest for each class.

// The key of each lane's node in its class, or 0 for NONE. The spreading nodes mark their neighbours.
fn key_in_class(kind: u32, node: u32, salt: vec2u) -> u32 {
    var value = 0u;
    if kind == SPREADING {
        let around = walk_shown_neighbours(node, true);
        if node != NONE && !GUARDS_APPROACHES {
            value = value_of_a_source(node, around);
        }
    } else if node != NONE {
        value = value_in_class(kind, node, signs_in(kind, node / 32u));
    }
    return key_of(value, node, salt);
}

// The key of the node at this place in the order of degrees, if it is a plain one of the class.
fn key_by_degree(kind: u32, place: u32, salt: vec2u) -> u32 {
    let entry = tables[graph.by_degree + min(place, graph.nodes - 1u)];
    let node = entry % PLACES;
    let is_plain = (class_members(kind, node / 32u) & ~not_plain(kind, node / 32u) & bit(node)) != 0u;
    return select(0u, entry - node + place_of(node, salt), is_plain & (place < graph.nodes));
}

// Where the last class can't be narrowed down, all nodes are tried in turn, which needs no feed.
fn with_every_node(before: Contest, salt: vec2u) -> Contest {
    var list = before;
    for (var first = 0u; first < WIDTH; first += TEAM) {
        let node = first + lane;
        var key = 0u;
        if node < WIDTH && (class_members(REMAINING, node / 32u) & bit(node)) != 0u {
            key = key_in_class(REMAINING, node, salt);
        }
        list = with_offers(list, key);
    }
    return list;
}

fn with_class(before: Contest, kind: u32, salt: vec2u) -> Contest {
    if !RANKS_BY_DEGREE && kind == REMAINING {
        return with_every_node(before, salt);
    }
    var list = before;
    var feed = new_feed(used_words());
    var by_degree = select(graph.nodes, 0u, tries_by_degree(kind));
    loop {
        while is_hungry(feed) {
            feed = fed(feed, hopefuls(kind, list.floor, wanted_word(feed)));
        }
        var key: u32;
        if feed.length > 0u {
            key = key_in_class(kind, next_node(&feed), salt);
        } else if by_degree < graph.nodes && (tables[graph.by_degree + by_degree] | (PLACES - 1u)) > list.floor {
            key = key_by_degree(kind, by_degree + lane, salt);
            by_degree += TEAM;
        } else {
            break;
        }
        list = with_offers(list, key);
    }
    return list;
}

// It leaves MARKED as the neighbours of the seen nodes. The places hold keys until all are filled.
fn fill_ranked_list() {
    let salt = ranking_salt();
    let first_note = FOCUS_NOTES + actor * FOCUS;
    var length = 0u;
    // The spreading nodes beyond their quota wait for the last class.
    var waiting = 0u;
    empty_plane(MARKED);
    for (var kind = SPREADING; kind <= REMAINING; kind++) {
        let room = min(select(part_of(QUOTAS, kind), FOCUS, kind == SPREADING), FOCUS - length);
        if (room == 0u) | ((env.isolated == 0u) & (kind != SPREADING) & (kind != REMAINING)) {
            continue;
        }
        let list = contest_of(first_note + length, room, select(0u, min(waiting, room), kind == REMAINING));
        let found = decide(with_class(list, kind, salt));
        if kind == SPREADING {
            waiting = found - min(found, QUOTAS.x);
            for (var place = lane; place < waiting; place += TEAM) {
                set_contender(WAITING_AT + place, note(first_note + QUOTAS.x + place));
            }
        }
        length += min(found, part_of(QUOTAS, kind));
        sync();
    }
    for (var place = lane; place < FOCUS; place = next_item(place, FOCUS)) {
        set_note(first_note + place, select(NONE, node_of(note(first_note + place), salt), place < length));
    }
    sync();
}
