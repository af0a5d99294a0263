// The sets of nodes that a defender's focus list is filled from, and the survey that finds them.

const PRIZED_NODES = 0u;
const SPREADING_NODES = 1u;
const SEEN_NODES = 2u;
const ISOLATED_NODES = 3u;
const ATTACKED_NODES = 4u;
const ENTRY_NODES = 5u;
// Those for which a user's hook `needs_attention` holds.
const NOTED_NODES = 6u;
const ALL_NODES = 7u;

// A word of each set.
fn urgent(w: u32) -> array<u32, 8> {
    let seen = shown(SEEN, w);
    let spreading = seen & shown(ATTACKING, w);
    let all_nodes = present(w) & zone(w);
    return array(prized(w), spreading, seen, shown(ISOLATED, w), shown(ATTACKED, w), shown(ENTRY, w), needing_attention(w), all_nodes);
}

// A plane that holds the whole set. If that is a single-node plane, the set needs no search.
// MARKED, which never is one, stands for any other.
fn plane_around(urgency: u32) -> u32 {
    if urgency == PRIZED_NODES && !SHOW_GOAL {
        return HIGH_VALUE;
    }
    return select(select(MARKED, ENTRY, urgency == ENTRY_NODES), ATTACKING, urgency == SPREADING_NODES);
}

fn has_one_node(urgency: u32) -> bool {
    return is_single(plane_around(urgency));
}

// Seen nodes are often many, so they have a survey of their own, as a zone has. The rest share one.
fn survey_of(urgency: u32) -> u32 {
    return select(select(0u, 1u, urgency == SEEN_NODES), 2u, urgency == ALL_NODES);
}

// A team surveys the sets first. A lane that writes a view alone tries one word after another.
fn is_surveyed(urgency: u32) -> bool {
    return WRITERS > 1u && !has_one_node(urgency) && (urgency != ALL_NODES || ZONED);
}

fn urgent_word_from(urgency: u32, w: u32) -> u32 {
    if is_surveyed(urgency) {
        return busy_word_from(survey_of(urgency), w);
    }
    return w;
}

// Counts what the header's counts don't tell, and surveys the sets on the way.
fn take_census() -> Census {
    const COUNTS_SEEN = ZONED || ALARMS;
    let counts_attacking = !is_single(ATTACKING);
    if WRITERS > 1u {
        start_survey();
    }
    var counts = vec3u();
    var sizes = vec3u();
    var busy = vec3u();
    for (var index = 0u; index < select(WORDS, SURVEYED_WORDS, WRITERS > 1u); index++) {
        let wanted = select(0u, survey_start(), WRITERS > 1u) + index;
        let w = min(wanted, WORDS - 1u);
        let sets = urgent(w);
        if wanted == w {
            counts += countOneBits(vec3u(sets[SEEN_NODES], sets[ATTACKED_NODES], shown(ATTACKING, w)));
            sizes += countOneBits(vec3u(sets[ALL_NODES], sets[ISOLATED_NODES], placed_decoys(w) & zone(w)));
        }
        var nodes = vec3u();
        for (var urgency = 0u; urgency <= ALL_NODES; urgency++) {
            nodes |= with_part(vec4u(), survey_of(urgency), select(0u, sets[urgency], is_surveyed(urgency))).xyz;
        }
        busy |= select(vec3u(), vec3u(survey_bit(index)), nodes != vec3u());
    }
    if WRITERS > 1u {
        note_busy(0u, busy.x);
        note_busy(1u, busy.y);
        note_busy(2u, busy.z);
    }
    counts = sum_of_writers(select(vec3u(), counts, vec3(COUNTS_SEEN, true, counts_attacking)));
    if !COUNTS_SEEN {
        counts.x = select(0u, env.seen, SHOW_SEEN);
    }
    if !counts_attacking && single_node(ATTACKING) != NONE {
        counts.z = countOneBits(shown(ATTACKING, single_node(ATTACKING) / 32u));
    }
    if ZONED {
        sizes = sum_of_writers(sizes);
    } else {
        sizes = vec3u(present_count(), select(0u, env.isolated, SHOW_LINKS), env.placed);
    }
    return Census(counts.x, counts.y, counts.z, sizes.x, sizes.y, sizes.z);
}
