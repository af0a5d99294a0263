// Fills a ranked list: on a large network by a contest for each class, and on a small one by rounds.

// The key of each lane's node in its class, or 0 for NONE. The spreading nodes mark their neighbours.
fn key_in_class(kind: u32, node: u32, salt: vec2u) -> u32 {
    var value = 0u;
    if kind == SPREADING {
        let around = walk_shown_neighbours(node, true);
        if node != NONE && !GUARDS_APPROACHES {
            value = harm_of_spreading(node, around);
        }
    } else if node != NONE {
        value = value_in_class(kind, node, signs_in(kind, node / 32u));
    }
    return key_of(value, node, salt);
}

fn with_class(before: Contest, kind: u32, salt: vec2u) -> Contest {
    var list = before;
    let tiers = sufficient_tiers(kind, list.room, list.floor);
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        enqueue(FRONTIER, w, within_tiers(kind, tiers, w));
    }
    var queue = open_queue();
    loop {
        for (var first = 0u; first < queue.length; first = next_place(first)) {
            let key = key_in_class(kind, queued_from(first, queue), salt);
            list = with_offers(list, key, first + TEAM >= queue.length && !queue.has_backlog);
        }
        if !queue.has_backlog {
            break;
        }
        refill_queue(FRONTIER, &queue);
    }
    return list;
}

// The places hold keys until all are filled.
fn fill_by_contests() {
    let salt = ranking_salt();
    let first_note = FOCUS_NOTES + actor * FOCUS;
    var length = 0u;
    // The spreading nodes beyond their quota wait for the last class, behind all other contenders.
    var waiting = 0u;
    empty_plane(MARKED);
    for (var kind = SPREADING; kind <= REMAINING; kind++) {
        let room = min(select(part_of(QUOTAS, kind), FOCUS, kind == SPREADING), FOCUS - length);
        let carried = select(0u, min(waiting, room), kind == REMAINING);
        for (var place = lane; place < carried; place += TEAM) {
            set_contender(place, contender(WAITING_AT + place));
            set_note(first_note + length + place, contender(place));
        }
        var list = contest_of(first_note + length, room, carried);
        if room > 0u {
            list = with_class(list, kind, salt);
        }
        if kind == SPREADING {
            waiting = list.length - min(list.length, QUOTAS.x);
            for (var place = lane; place < waiting; place += TEAM) {
                set_contender(WAITING_AT + place, note(first_note + QUOTAS.x + place));
            }
        }
        length += min(list.length, part_of(QUOTAS, kind));
        sync();
    }
    for (var place = lane; place < FOCUS; place += TEAM) {
        set_note(first_note + place, select(NONE, node_of(note(first_note + place), salt), place < length));
    }
    sync();
}

// It leaves MARKED as the neighbours of the seen nodes.
fn fill_ranked_list() {
    if QUEUES_OUTBREAKS {
        fill_by_contests();
    } else {
        fill_by_rounds();
    }
}
