// A defender's ranked list. It takes the best nodes of one class after another, and the last class
// fills it. Nothing in it depends on a node's number, or on what blue is not shown.

// Seen and connected; seen and isolated; unseen and isolated.
const SPREADING = 0u;
const IN_QUARANTINE = 1u;
const RECONNECTABLE = 2u;
// Unseen and connected, and the spreading nodes that found no place in their own class.
const REMAINING = 3u;

const QUOTAS = vec4u(
    (3u * FOCUS + 7u) / 8u,
    (3u * FOCUS + 8u) / 16u,
    select(0u, (FOCUS + 12u) / 16u, (KINDS_ON & (1u << RECONNECT_NODE)) != 0u),
    FOCUS,
);

// Where a team has more lanes than the graph has words, so many lanes share each word's nodes.
const SHARERS = 1u << firstLeadingBit(clamp(TEAM / WORDS, 1u, 32u));

struct Search {
    salt: vec2u,
    // The tier of hubs outside which no quiet node can be listed.
    tier: u32,
    // The spreading nodes whose keys are below this have no place yet.
    unlisted_below: u32,
}

// A lane's eight best keys, the best first. A key of 0 means that there are no more.
struct BestKeys {
    first: vec4u,
    second: vec4u,
}

// The nodes that lane number `item % SHARERS` takes of word `item / SHARERS`.
fn share_of(item: u32) -> u32 {
    return (NONE / (NONE >> (32u - SHARERS))) << (item % SHARERS);
}

fn quiet(w: u32) -> u32 {
    return present(w) & zone(w) & ~shown(SEEN, w) & ~shown(ISOLATED, w);
}

// Makes MARKED the neighbours of the seen nodes.
fn mark_threatened() {
    empty_plane(MARKED);
    for (var item = lane; item < WORDS * SHARERS && SHOW_LINKS; item += TEAM) {
        for (var rest = shown(SEEN, item / SHARERS) & share_of(item); rest != 0u; rest &= rest - 1u) {
            mark_neighbours(MARKED, lowest(item / SHARERS, rest), OUTWARD, 0u, 1u);
        }
    }
    sync();
}

// The tables have three tiers: the 64th, 16th and quarter of the nodes with the most neighbours. Tier 3
// is every node.
fn hub_word(tier: u32, w: u32) -> u32 {
    if tier == 3u || !SHOW_LINKS {
        return NONE;
    }
    return table_word(graph.hubs + tier * ((graph.nodes + 31u) / 32u), w);
}

// The smallest tier whose quiet nodes could fill the list.
fn sufficient_hubs() -> u32 {
    var counts = vec3u();
    for (var w = lane; w < WORDS; w = next_word(w)) {
        counts += countOneBits(vec3u(quiet(w)) & vec3u(hub_word(0u, w), hub_word(1u, w), hub_word(2u, w)));
    }
    return dot(vec3u(team_sum(counts) < vec3u(FOCUS)), vec3u(1u));
}

fn shown_standing(node: u32) -> vec2u {
    return select(vec2u(), standing(node), SHOW_LINKS);
}

fn with_key(best: BestKeys, key: u32) -> BestKeys {
    return BestKeys(
        max(best.first, min(vec4u(key), vec4u(NONE, best.first.xyz))),
        max(best.second, min(vec4u(key), vec4u(best.first.w, best.second.xyz))),
    );
}

// The best keys among this lane's nodes of a class, of those below `ceiling`.
fn best_below(ceiling: u32, kind: u32, search: Search) -> BestKeys {
    var best = BestKeys();
    let seen_ceiling = min(ceiling, search.unlisted_below);
    for (var item = lane; item < WORDS * SHARERS; item += TEAM) {
        let w = item / SHARERS;
        let seen = shown(SEEN, w);
        let isolated = shown(ISOLATED, w);
        let spreading = select(0u, seen & ~isolated, (kind == SPREADING || kind == REMAINING) && seen_ceiling != 0u);
        for (var rest = spreading & share_of(item); rest != 0u; rest &= rest - 1u) {
            let node = lowest(w, rest);
            let key = key_of(against_spreading(node, shown_neighbours(node)).value, node, search.salt);
            best = with_key(best, select(0u, key, key < seen_ceiling));
        }
        var others = select(isolated & select(seen, ~seen, kind == RECONNECTABLE), 0u, kind == SPREADING);
        var threatened = 0u;
        var attacked = 0u;
        var entries = 0u;
        let prizes = prized(w);
        if kind == REMAINING {
            threatened = word(MARKED, w);
            attacked = shown(ATTACKED, w);
            entries = shown(ENTRY, w);
            others = quiet(w) & (threatened | attacked | entries | prizes | placed_decoys(w) | hub_word(search.tier, w));
        }
        for (var rest = others & share_of(item); rest != 0u; rest &= rest - 1u) {
            let node = lowest(w, rest);
            let signs = (vec4u(threatened, attacked, entries, prizes) & vec4u(bit(node))) != vec4u();
            let value = max(shown_standing(node).x, 1u) * suspicion(signs.xyz) + select(0u, EXACTLY_RANKED, signs.w);
            let key = key_of(value, node, search.salt);
            if key > best.second.w && key < ceiling {
                best = with_key(best, key);
            }
        }
    }
    return best;
}

// The same where red heads for the high-value nodes. All nodes are then of the last class.
fn best_approaches_below(ceiling: u32, salt: vec2u) -> BestKeys {
    var best = BestKeys();
    for (var node = lane; node < WIDTH; node += TEAM) {
        if is_present(node) {
            let key = key_of(max(against_intruder(node, has(MARKED, node)).value, 1u), node, salt);
            if key > best.second.w && key < ceiling {
                best = with_key(best, key);
            }
        }
    }
    return best;
}

// Each place goes to the best of the lanes' first choices. A lane that has given eight looks again.
// Call `mark_threatened` first.
fn fill_ranked_list() {
    var search = Search(ranking_salt(), sufficient_hubs(), NONE);
    let first_note = FOCUS_NOTES + actor * FOCUS;
    var length = 0u;
    for (var kind = select(SPREADING, REMAINING, GUARDS_APPROACHES); kind <= REMAINING; kind++) {
        let limit = min(length + part_of(QUOTAS, kind), FOCUS);
        var best: BestKeys;
        var last_given = NONE;
        var left = 0u;
        var key = NONE;
        while length < limit && key != 0u {
            if left == 0u {
                if GUARDS_APPROACHES {
                    best = best_approaches_below(last_given, search.salt);
                } else {
                    best = best_below(last_given, kind, search);
                }
                left = 8u;
            }
            key = team_max(best.first.x);
            if key != 0u && key == best.first.x {
                set_note(first_note + length, node_of(key, search.salt));
                best = BestKeys(vec4u(best.first.yzw, best.second.x), vec4u(best.second.yzw, 0u));
                last_given = key;
                left--;
            }
            length += u32(key != 0u);
        }
        search.unlisted_below = select(search.unlisted_below, key, kind == SPREADING);
    }
    for (var place = length + lane; place < FOCUS; place += TEAM) {
        set_note(first_note + place, NONE);
    }
    sync();
}
