// Fills the ranked list of a small network, one place in each round.

// Where a team has more lanes than the graph has words, so many lanes share each word's nodes.
const SHARERS = 1u << firstLeadingBit(clamp(TEAM / WORDS, 1u, 32u));

struct Search {
    salt: vec2u,
    // The `sufficient_tiers` of the last class.
    tiers: vec3u,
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
        let takes_spreading = (kind == SPREADING || kind == REMAINING) && seen_ceiling != 0u && !GUARDS_APPROACHES;
        let spreading = select(0u, class_members(SPREADING, w), takes_spreading);
        for (var rest = spreading & share_of(item); rest != 0u; rest &= rest - 1u) {
            let node = lowest(w, rest);
            let key = key_of(harm_of_spreading(node, shown_neighbours(node)), node, search.salt);
            best = with_key(best, select(0u, key, key < seen_ceiling));
        }
        let tiers = select(vec3u(EVERY_NODE), search.tiers, kind == REMAINING);
        let others = select(within_tiers(kind, tiers, w), 0u, kind == SPREADING);
        let signs = signs_in(kind, w);
        for (var rest = others & share_of(item); rest != 0u; rest &= rest - 1u) {
            let node = lowest(w, rest);
            let key = key_of(value_in_class(kind, node, signs), node, search.salt);
            if key > best.second.w && key < ceiling {
                best = with_key(best, key);
            }
        }
    }
    return best;
}

// Each place goes to the best of the lanes' first choices. A lane that has given eight looks again.
fn fill_by_rounds() {
    mark_threatened();
    var search = Search(ranking_salt(), sufficient_tiers(REMAINING, FOCUS, 0u), NONE);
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
                best = best_below(last_given, kind, search);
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
