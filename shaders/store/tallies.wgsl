// How the results of attacks and scans enter the planes and the header's counts.

// What attacks did to the nodes of one word, a bit for each node.
struct Attack {
    taken: u32,
    seen: u32,
    detected: u32,
}

// Whether attacks that blame no source are worth sharing out through the work queue. Lanes with very
// many words have even shares already, and would only wait for the queue to be refilled.
const QUEUES_ATTACKS = TEAM > 1u && WORDS_A_LANE <= 64u;

// What this lane has added since the last count: compromised, seen and lost high-value nodes.
var<private> tally: vec3u;
// The nodes that this lane has taken and held back: here if it has few words, else in MARKED.
var<private> held_back: vec4u;
var<private> words_held_back: u32;

fn either(a: Attack, b: Attack) -> Attack {
    return Attack(a.taken | b.taken, a.seen | b.seen, a.detected | b.detected);
}

fn counts_of(w: u32, result: Attack) -> vec3u {
    return countOneBits(vec3u(result.taken, result.seen, result.taken & word(HIGH_VALUE, w)));
}

fn add_counts(counts: vec3u) {
    env.compromised += counts.x;
    env.seen += counts.y;
    env.high_values_lost += counts.z;
}

// Ends a pass or a queue: adds what every lane has tallied to the header, and returns the sums.
fn count_tallies() -> vec3u {
    let counts = team_sum(tally);
    tally = vec3u();
    add_counts(counts);
    return counts;
}

// No rule or agent reads these two planes, so this need not wait before it writes.
fn forget_attacks() {
    empty_single(ATTACKING);
    for (var w = lane; w < WORDS; w = next_word(w)) {
        put(ATTACKED, w, 0u);
        put(ATTACKING, w, 0u);
    }
    sync();
}

// Marks the source of a detected attack, if it has one.
fn blame(source: u32, result: Attack) {
    if result.detected != 0u && source != NONE {
        set_to(ATTACKING, source, true);
    }
}

// Applies one attack that all lanes agree on.
fn apply_attack(victim: u32, source: u32, result: Attack) {
    let w = victim / 32u;
    sync();
    if is_leader() {
        raise(COMPROMISED, w, result.taken);
        raise(SEEN, w, result.seen);
        raise(ATTACKED, w, result.detected);
        blame(source, result);
    }
    if result.taken != 0u {
        add_counts(counts_of(w, result));
        mark_neighbours(EXPOSED, victim, OUTWARD, lane, TEAM);
    }
    sync();
}

// Applies an attack on a queued node at once. `count_tallies` follows the last one.
// `row` has its neighbours. Asked for before the attack, they arrive while that is worked out.
fn apply_queued_attack(victim: u32, row: Row, result: Attack) {
    raise(ATTACKED, victim / 32u, result.detected);
    if result.taken != 0u {
        raise(SEEN, victim / 32u, result.seen);
        raise(COMPROMISED, victim / 32u, result.taken);
        mark_row(EXPOSED, row, 0u, 1u);
        tally += vec3u(1u, u32(result.seen != 0u), u32(has(HIGH_VALUE, victim)));
    }
}

// Applies a pass's attacks on word `w`. The nodes taken are held back, so that they are no sources
// until `settle_attacks`. The pass must call it for every word that it visits.
fn note_attacks(w: u32, result: Attack) {
    if WORDS_A_LANE <= 4u {
        held_back = with_part(held_back, select(w / TEAM, 0u, WORDS_A_LANE == 1u), result.taken);
    } else if !SKIPS_IDLE_WORDS || result.taken != 0u {
        put(MARKED, w, result.taken);
    }
    raise(ATTACKED, w, result.detected);
    if result.taken != 0u {
        words_held_back |= busy_bit(w);
        raise(SEEN, w, result.seen);
        tally += counts_of(w, result);
    }
}

fn settle_attacks() {
    let counts = count_tallies();
    let busy = words_held_back;
    words_held_back = 0u;
    if counts.x == 0u {
        return;
    }
    for (var w = first_busy(busy); w < WORDS; w = next_busy(busy, w)) {
        var taken = part_of(held_back, select(w / TEAM, 0u, WORDS_A_LANE == 1u));
        if WORDS_A_LANE > 4u {
            taken = word(MARKED, w);
        }
        raise(COMPROMISED, w, taken);
        for (var rest = taken; rest != 0u; rest &= rest - 1u) {
            mark_neighbours(EXPOSED, lowest(w, rest), OUTWARD, 0u, 1u);
        }
    }
    sync();
}

// Applies each lane's attack on its victim, if it has one, and blames the `source_of` that node. `row`
// is the INWARD one. The victims are MARKED, and those that are taken stay so until `settle_fed_attacks`.
fn note_fed_attack(victim: u32, row: Row, result: Attack) {
    let is_undirected = !DIRECTED;
    raise(ATTACKED, victim / 32u, result.detected);
    if result.taken != 0u {
        raise(SEEN, victim / 32u, result.seen);
        tally += vec3u(1u, u32(result.seen != 0u), u32(has(HIGH_VALUE, victim)));
        if !is_undirected {
            mark_neighbours(EXPOSED, victim, OUTWARD, 0u, 1u);
        }
    } else if victim != NONE {
        set_to(MARKED, victim, false);
    }
    blame(walk_to_source(row, is_undirected && result.taken != 0u), result);
}

fn settle_fed_attacks() {
    if count_tallies().x != 0u {
        for (var w = lane; w < WORDS; w = next_word(w)) {
            put(COMPROMISED, w, word(COMPROMISED, w) | word(MARKED, w));
        }
        sync();
    }
}

// In a pass: blue comes to see these compromised, unseen nodes. `count_tallies` ends the pass.
fn reveal(w: u32, nodes: u32) {
    raise(SEEN, w, nodes);
    tally.y += countOneBits(nodes);
}
