// The three ways in which red makes many attacks at once. A node that one of them takes is no
// source until all are made.

// The safe nodes that natural spread attacks: exposed ones by one chance, and the rest by another.
fn reached_naturally(w: u32, exposed: u32) -> u32 {
    if SPREADS_NEARBY && SPREADS_REMOTELY {
        return roll_word_by_two(FOR_REACH, w, safe(w), exposed, vec2u(numbers.exposed_chance, numbers.remote_chance));
    }
    var victims = roll_word(FOR_REACH, w, safe(w) & ~exposed, numbers.remote_chance);
    if SPREADS_NEARBY {
        victims |= roll_word(FOR_REACH, w, safe(w) & exposed, numbers.exposed_chance);
    }
    return victims;
}

// An exposed node is attacked from its highest-numbered compromised neighbour.
fn attack_naturally(w: u32, victims: u32, exposed: u32) {
    var results = Attack();
    for (var rest = victims; rest != 0u; rest &= rest - 1u) {
        let result = attack(FOR_NATURAL, lowest(w, rest), NONE, ordinary_skill());
        if SPREADS_NEARBY && (result.detected & exposed) != 0u {
            blame(source_of(lowest(w, rest)), result);
        }
        results = either(results, result);
    }
    note_attacks(w, results);
}

fn attack_the_queued() {
    var queue = open_queue();
    loop {
        for (var place = first_place(); place < queue.length; place = next_place(place)) {
            let victim = queued(place);
            apply_queued_attack(victim, neighbours(victim, OUTWARD), attack(FOR_NATURAL, victim, NONE, ordinary_skill()));
        }
        if !queue.has_backlog {
            break;
        }
        refill_queue(MARKED, &queue);
    }
    count_tallies();
}

// The same attacks as `attack_naturally`, with an equal share of the victims for every lane.
fn spread_through_a_feed() {
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        put(MARKED, w, reached_naturally(w, word(EXPOSED, w)));
    }
    var feed = new_feed(used_words());
    loop {
        while is_hungry(feed) {
            feed = fed(feed, word(MARKED, wanted_word(feed)));
        }
        if feed.length == 0u {
            break;
        }
        let victim = next_node(&feed);
        let row = neighbours_if_any(victim, INWARD);
        var result = Attack();
        if victim != NONE {
            result = attack(FOR_NATURAL, victim, NONE, ordinary_skill());
        }
        note_fed_attack(victim, row, result);
    }
    settle_fed_attacks();
}

fn spread_naturally() {
    if SPREADS_NEARBY && QUEUES_OUTBREAKS {
        spread_through_a_feed();
        return;
    }
    // Attacks on remote nodes have no source, so it does no harm to apply them one by one.
    const ONE_BY_ONE = QUEUES_ATTACKS && !SPREADS_NEARBY;
    let busy = start_pass_over_safe(SPREADS_NEARBY, SPREADS_REMOTELY);
    for (var w = first_busy(busy); w < WORDS; w = next_busy(busy, w)) {
        let exposed = word(EXPOSED, w);
        let victims = reached_naturally(w, exposed);
        if ONE_BY_ONE {
            enqueue(MARKED, w, victims);
        } else {
            attack_naturally(w, victims, exposed);
        }
    }
    if ONE_BY_ONE {
        attack_the_queued();
    } else {
        settle_attacks();
    }
}

// Attacks every safe node, from no source.
fn infect_at_random() {
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        var results = Attack();
        for (var rest = safe(w); rest != 0u; rest &= rest - 1u) {
            results = either(results, attack(FOR_ATTACK, lowest(w, rest), NONE, numbers.infect_skill));
        }
        note_attacks(w, results);
    }
    settle_attacks();
}

// What the attacks on one node did, and the source of the last.
struct Siege {
    result: Attack,
    source: u32,
}

fn spread_from(source: u32, victim: u32) -> Siege {
    let result = attack(FOR_ATTACK, victim, source, numbers.spread_skill);
    blame(source, result);
    return Siege(result, source);
}

// Each compromised neighbour in turn attacks the victim, until one takes it.
fn besiege(victim: u32) -> Siege {
    let row = neighbours(victim, INWARD);
    var siege = Siege(Attack(), NONE);
    for (var index = 0u; index < row.length && siege.result.taken == 0u; index++) {
        let found = link(row, index);
        var sources = found.mask & word(COMPROMISED, found.w);
        for (; sources != 0u && siege.result.taken == 0u; sources &= sources - 1u) {
            let latest = spread_from(lowest(found.w, sources), victim);
            siege = Siege(either(siege.result, latest.result), latest.source);
        }
    }
    return siege;
}

// The neighbours of every compromised node, or those of red's location. With no location, the latter
// are the entry nodes.
fn within_spread(w: u32) -> u32 {
    if SPREAD_ORIGIN == FROM_LOCATION {
        return select(word(MARKED, w), word(ENTRY, w), env.location == NONE);
    }
    return word(EXPOSED, w);
}

// Red then moves to the lowest-numbered node that was taken from its own location.
fn spread() {
    if SPREAD_ORIGIN == FROM_LOCATION {
        mark_only_neighbours(env.location);
    }
    var next_location = NONE;
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        var results = Attack();
        for (var rest = within_spread(w) & safe(w); rest != 0u; rest &= rest - 1u) {
            let victim = lowest(w, rest);
            var siege: Siege;
            if SPREAD_ORIGIN == FROM_LOCATION {
                siege = spread_from(env.location, victim);
            } else {
                siege = besiege(victim);
            }
            results = either(results, siege.result);
            if siege.result.taken != 0u && siege.source == env.location {
                next_location = min(next_location, victim);
            }
        }
        note_attacks(w, results);
    }
    next_location = lowest_of_pass(next_location);
    env.location = select(next_location, env.location, next_location == NONE);
    settle_attacks();
}
