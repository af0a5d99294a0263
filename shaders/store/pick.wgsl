// One draw among a group of nodes, even or weighted. The result does not depend on the size of the team.

// On graphs above this size, an even draw first tries a few nodes blindly.
const BLIND_TRIES_ABOVE = 128u;

// Weights that are relative to the best in the group rank nodes by this.
fn rank(weigh: u32, node: u32) -> u32 {
    if weigh == BY_CENTRALITY {
        return tables[graph.entry_weights + node] >> 24u;
    }
    return ~hops_of(node);
}

fn weight(weigh: u32, node: u32, best: u32) -> u32 {
    if weigh == BY_DEGREE || weigh == BY_INVERSE_DEGREE {
        let degree = count_neighbours(node, SEEN).x;
        let inverse = select(0x4000000u / max(degree, 1u), 10u * 0x4000000u, degree == 0u);
        return select(inverse, degree, weigh == BY_DEGREE);
    }
    if weigh == BY_VULNERABILITY || weigh == BY_INVERSE_VULNERABILITY {
        let units = vulnerability(node);
        return select(0x40000000u / max(units, 1u), units, weigh == BY_VULNERABILITY);
    }
    if weigh == BY_CENTRALITY {
        let floating = tables[graph.entry_weights + node];
        return ((floating & 0xffffffu) << 6u) >> min(best - (floating >> 24u), 31u);
    }
    let hops = hops_of(node);
    if hops == NONE {
        return 0u;
    }
    if weigh == BY_LEAST_HOPS {
        return u32(~hops == best);
    }
    if weigh == BY_NEARNESS {
        return 0x40000000u >> (2u * min(hops - ~best, 15u));
    }
    return select(0x40000000u / (1u + hops), hops, weigh == BY_HOPS);
}

fn try_blindly(group: u32, roll: u32) -> u32 {
    var node = below(roll, present_count());
    node += select(0u, NODES - graph.nodes, node >= graph.nodes);
    return select(NONE, node, (members(group, node / 32u) & bit(node)) != 0u);
}

// The node of the group that has so many before it, or NONE. `run` counts the members in this lane's
// run of words, and `before` those in the runs of earlier lanes.
fn find_member(group: u32, position: u32, run: u32, before: u32) -> u32 {
    var left = position - before;
    var found = 0u;
    if left < run {
        for (var turn = 0u; turn < WORDS_A_LANE && found == 0u; turn++) {
            let nodes = members(group, run_start() + turn);
            if left < countOneBits(nodes) {
                found = (run_start() + turn) * 32u + nth_bit(nodes, left) + 1u;
            }
            left -= countOneBits(nodes);
        }
    }
    return team_max(found) - 1u;
}

fn count_in_run(group: u32) -> u32 {
    var count = 0u;
    for (var w = run_start(); w < run_end(); w++) {
        count += countOneBits(members(group, w));
    }
    return count;
}

// The group's nodes take turns, in the order of their numbers. NONE if it is empty.
fn pick_in_turn(group: u32, turn: u32) -> u32 {
    let count = count_in_run(group);
    let sums = team_scan(vec2u(count, 0u));
    return find_member(group, turn % max(sums.z, 1u), count, sums.x);
}

// A node of the group, or NONE if it is empty.
fn pick_evenly(group: u32, purpose: u32, index: u32) -> u32 {
    if graph.nodes > BLIND_TRIES_ABOVE {
        let rolls = draw(purpose, index, 1u);
        var node = NONE;
        for (var attempt = 0u; attempt < 4u && node == NONE; attempt++) {
            node = try_blindly(group, part_of(rolls, attempt));
        }
        if node != NONE {
            return node;
        }
    }
    let count = count_in_run(group);
    let sums = team_scan(vec2u(count, 0u));
    return find_member(group, finely_below(draw(purpose, index, 0u).xy, sums.z), count, sums.x);
}

// Adds up the weights of the group's nodes from `start` to `end`, but stops at the one that takes the
// sum past `point`. Returns the sum, and that node plus 1 or else 0.
fn weigh_up_to(group: u32, weigh: u32, best: u32, start: u32, end: u32, point: vec2u) -> vec3u {
    var sum = vec2u();
    for (var w = start / 32u; w * 32u < end; w++) {
        for (var rest = members(group, w) & bits_below(w, end) & ~bits_below(w, start); rest != 0u; rest &= rest - 1u) {
            sum = add(sum, vec2u(weight(weigh, lowest(w, rest), best), 0u));
            if is_less(point, sum) {
                return vec3u(sum, lowest(w, rest) + 1u);
            }
        }
    }
    return vec3u(sum, 0u);
}

// A node of the group, or NONE if all weights are 0.
fn pick_weighted(group: u32, weigh: u32, purpose: u32, index: u32) -> u32 {
    var best = 0u;
    if weigh == BY_LEAST_HOPS || weigh == BY_NEARNESS || weigh == BY_CENTRALITY {
        for (var w = lane; w < WORDS; w = next_word(w)) {
            for (var rest = members(group, w); rest != 0u; rest &= rest - 1u) {
                best = max(best, rank(weigh, lowest(w, rest)));
            }
        }
        best = team_max(best);
    }
    // The lanes split all nodes, and then the span in which the point falls.
    var start = 0u;
    var end = WIDTH;
    var point: vec2u;
    for (var level = 0u; level < min(TEAM, 2u); level++) {
        let span = (end - start + TEAM - 1u) / TEAM;
        let first = min(end, start + lane * span);
        let last = min(end, first + span);
        let share = weigh_up_to(group, weigh, best, first, last, vec2u(NONE)).xy;
        let sums = team_scan(share);
        if level == 0u {
            let rolls = draw(purpose, index, 0u);
            point = add(multiply(rolls.x, sums.w), add(vec2u(below(rolls.y, sums.w), 0u), vec2u(below(rolls.x, sums.z), 0u)));
        }
        let rest = add(point, negate(sums.xy));
        let chosen = team_sum(select(vec3u(), vec3u(rest, first + 1u), is_less(rest, share)));
        if chosen.z == 0u {
            return NONE;
        }
        point = chosen.xy;
        start = chosen.z - 1u;
        end = min(end, start + span);
    }
    let node = weigh_up_to(group, weigh, best, start, end, point).z - 1u;
    sync();
    return node;
}
