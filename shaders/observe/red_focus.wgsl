// A summary of what red holds, then the features of its best candidates, which are its focus list.
//
// Marked nodes come first, then the more vulnerable. Ties follow an order that each episode draws,
// since an order by number would put the decoys last.

// A lane's best candidates, the best first. A rank of 0 means that there are no more.
struct Shortlist {
    ranks: vec4u,
    ties: vec4u,
}

fn marked_for_red(w: u32) -> u32 {
    return word(ENTRY, w) | word(HIGH_VALUE, w) | bit_in(w, graph.goal);
}

// The tables have three tiers: the most vulnerable 64th, 16th and quarter of the graph's nodes, as
// they were loaded. Tier 3 is every node.
fn tier_word(tier: u32, w: u32) -> u32 {
    if tier == 3u {
        return NONE;
    }
    return table_word(graph.tiers + tier * ((graph.nodes + 31u) / 32u), w);
}

// The smallest tier with enough unedited candidates to fill the list. A node outside it can then be
// listed only if it is marked or edited, so few of a large graph's candidates need to be ranked.
fn sufficient_tier() -> u32 {
    if graph.tiers == NONE {
        return 3u;
    }
    var counts = vec3u();
    for (var w = lane; w < WORDS; w = next_word(w)) {
        let unedited = candidates(w) & ~word(EDITED, w);
        counts += countOneBits(vec3u(unedited) & vec3u(tier_word(0u, w), tier_word(1u, w), tier_word(2u, w)));
    }
    return dot(vec3u(team_sum(counts) < vec3u(RED_FOCUS)), vec3u(1u));
}

// Puts a value in before the parts that it `beats`, which are the last ones.
fn inserted(quad: vec4u, value: u32, beats: vec4<bool>) -> vec4u {
    return select(quad, select(vec4u(value), quad.xxyz, vec4(false, beats.xyz)), beats);
}

// The last places are for nodes that red holds, if a user's rules give it actions on those.
fn listable(place: u32, tier: u32, w: u32) -> u32 {
    if HELD_PLACES > 0u && place >= RED_FOCUS - HELD_PLACES {
        return held_and_open(w);
    }
    return candidates(w) & (tier_word(tier, w) | marked_for_red(w) | word(EDITED, w));
}

// The best four in this lane's words, of the nodes for a place that are worse than `ceiling`.
fn shortlist_below(ceiling: vec2u, place: u32, tier: u32, salt: u32) -> Shortlist {
    var best = Shortlist();
    for (var w = lane; w < WORDS; w = next_word(w)) {
        let marked = marked_for_red(w);
        for (var rest = listable(place, tier, w); rest != 0u; rest &= rest - 1u) {
            let node = lowest(w, rest);
            let rank = 1u + vulnerability(node) + select(0u, UNIT + 1u, (marked & bit(node)) != 0u);
            let tie = shuffled(node, salt);
            if rank >= best.ranks.w && is_less(vec2u(tie, rank), ceiling) {
                let beats = (best.ranks < vec4u(rank)) | ((best.ranks == vec4u(rank)) & (best.ties < vec4u(tie)));
                best = Shortlist(inserted(best.ranks, rank, beats), inserted(best.ties, tie, beats));
            }
        }
    }
    return best;
}

// Each place goes to the best of the lanes' first choices. A lane that has given four looks again.
fn fill_red_focus_list() {
    let salt = draw_at(0u, FOR_TIES, 0u, 0u).x;
    let tier = sufficient_tier();
    var best: Shortlist;
    var last_given = vec2u(NONE);
    var left = 0u;
    for (var place = 0u; place < RED_FOCUS; place++) {
        if HELD_PLACES > 0u && place == RED_FOCUS - HELD_PLACES {
            last_given = vec2u(NONE);
            left = 0u;
        }
        if left == 0u {
            best = shortlist_below(last_given, place, tier, salt);
            left = 4u;
        }
        let rank = team_max(best.ranks.x);
        let tie = team_max(select(0u, best.ties.x, best.ranks.x == rank));
        if is_leader() {
            set_note(RED_FOCUS_NOTES + place, select(unshuffled(tie, salt), NONE, rank == 0u));
        }
        if rank != 0u && best.ranks.x == rank && best.ties.x == tie {
            best = Shortlist(vec4u(best.ranks.yzw, 0u), vec4u(best.ties.yzw, 0u));
            last_given = vec2u(tie, rank);
            left--;
        }
    }
}

// Shares are of the graph's own nodes, since the number present would tell of decoys. Its sum waits
// for the list, too.
fn observe_red_summary() {
    var counts = vec3u();
    for (var w = lane; w < WORDS; w = next_word(w)) {
        counts += countOneBits(vec3u(candidates(w), candidates(w) & (word(HIGH_VALUE, w) | bit_in(w, graph.goal)), 0u));
    }
    counts = team_sum(counts);
    if is_leader() {
        let here = red_features(env.location, 2u);
        emit(0u, vec4u(
            float_of_progress(), float_of_few(env.stock),
            float_of_share(min(env.compromised, graph.nodes), graph.nodes), float_of_share(min(counts.x, graph.nodes), graph.nodes),
        ));
        emit(1u, vec4u(
            float_of_few(env.compromised), float_of_few(counts.x), float_of_few(counts.y), select(0u, FLOAT_ONE, env.stock > 0u),
        ));
        emit(2u, vec4u(select(0u, FLOAT_ONE, env.location != NONE), here.x, here.z, float_of_units(ordinary_skill())));
    }
}

fn observe_red_focus() {
    fill_red_focus_list();
    observe_red_summary();
    for (var place = lane; place < RED_FOCUS; place = next_item(place, RED_FOCUS)) {
        for (var part = 0u; part < 3u; part++) {
            emit(3u + 3u * place + part, red_features(red_focus_node(place), part));
        }
    }
}
