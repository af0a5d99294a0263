// The start of an episode.

fn drawn_bases(quad: u32) -> vec4u {
    let rolls = draw_at(0u, FOR_BASE, quad, 0u);
    return vec4u(
        base_between(rolls.x, graph.lower, graph.upper),
        base_between(rolls.y, graph.lower, graph.upper),
        base_between(rolls.z, graph.lower, graph.upper),
        base_between(rolls.w, graph.lower, graph.upper),
    );
}

// A redrawn base is drawn again when it is needed, so that only today's value is stored.
fn base_vulnerability(node: u32) -> u32 {
    if DECOYS && node >= NODES {
        return note(3u * (node - NODES) + 2u);
    }
    if graph.redraw_vulnerabilities != 0u {
        return part_of(drawn_bases(node / 4u), node % 4u);
    }
    return field(tables[graph.vulnerabilities + node / 2u], 16u, node);
}

fn redraw_vulnerabilities() {
    var sum = 0u;
    for (var chunk = lane; chunk * 16u < graph.nodes; chunk += TEAM) {
        var bytes = vec4u();
        for (var quad = 4u * chunk; quad < 4u * chunk + 4u; quad++) {
            let bases = select(vec4u(), drawn_bases(quad), 4u * quad + vec4u(0u, 1u, 2u, 3u) < vec4u(graph.nodes));
            record(OWN_AT + 2u * quad, bases.x | (bases.y << 16u));
            record(OWN_AT + 2u * quad + 1u, bases.z | (bases.w << 16u));
            bytes = vec4u(bytes.yzw, byte_of(bases.x) | (byte_of(bases.y) << 8u) | (byte_of(bases.z) << 16u) | (byte_of(bases.w) << 24u));
            sum += bases.x + bases.y + bases.z + bases.w;
        }
        record_quad(BYTES_AT / 4u + chunk, bytes);
    }
    let halves = team_sum(vec3u(sum & 0xffffu, sum >> 16u, 0u));
    env.vulnerability_sum = add(multiply(halves.y, 0x10000u), vec2u(halves.x, 0u));
}

fn mark_drawn(plane: u32, node: u32) {
    sync();
    if lane == 0u && node != NONE {
        set_to(plane, node, true);
    }
    sync();
}

fn apply_starting_state() {
    for (var w = lane; w < WORDS; w += TEAM) {
        let isolated = kept(START_ISOLATED, w) & present(w);
        put(ISOLATED, w, isolated);
        tally.x += countOneBits(isolated);
    }
    env.isolated = team_sum(tally).x;
    tally = vec3u();
    for (var w = lane; w < WORDS; w += TEAM) {
        note_attacks(w, vec3u(kept(START_COMPROMISED, w) & present(w), 0u, 0u));
    }
    settle();
}

fn reset(reseed: bool) {
    let global_index = launch.first + env_index;
    var key = env.key;
    var episode = env.episode + 1u;
    if reseed {
        key = philox(vec4u(global_index, 0u, 0u, 0u), launch.seed).xy;
        episode = 0u;
        env.graph = global_index % GRAPHS;
    }
    env = Header(key, episode, env.graph, env.own_skill, 0u, 0u, NONE, FIRST_STOCK, 0u, 0u, 0u, 0u, 0u, vec2u(), vec3u(), 0u, 0u, 0u, 0u, 0u);
    if REDRAW_GRAPHS && GRAPHS > 1u {
        env.graph = below(draw(FOR_GRAPH, 0u, 0u).x, GRAPHS);
    }
    load_graph();
    env.vulnerability_sum = vec2u(graph.sum_low, graph.sum_high);

    sync();
    forget_attacks();
    empty_lone(ENTRY);
    empty_lone(HIGH_VALUE);
    sync();
    for (var w = lane; w < WORDS; w += TEAM) {
        put(COMPROMISED, w, 0u);
        put(SEEN, w, 0u);
        put(EXPOSED, w, 0u);
        put(EDITED, w, select(0u, present(w), graph.redraw_vulnerabilities != 0u));
        put(ENTRY, w, select(0u, table_word(graph.entry, w), graph.entry_draws == 0u));
        put(HIGH_VALUE, w, select(0u, table_word(graph.high_value, w), graph.high_value_draws == 0u));
        if packs_chunks() {
            record(MAP_AT + w, 0u);
        }
        if ISOLATION {
            put(ISOLATED, w, 0u);
        }
        if DECOYS {
            put(TAPPED, w, 0u);
        }
    }
    for (var at = lane; at < FOCUS_NOTES; at += TEAM) {
        set_note(at, 0u);
    }
    sync();

    for (var index = 0u; index < graph.entry_draws; index++) {
        if WEIGHS_ENTRIES && graph.entry_weights != NONE {
            mark_drawn(ENTRY, pick_weighted(AMONG_ENTRIES, BY_CENTRALITY, FOR_ENTRY, index));
        } else if DRAWS_ENTRIES {
            mark_drawn(ENTRY, pick_evenly(AMONG_ENTRIES, FOR_ENTRY, index));
        }
    }
    if LIVE_FURTHEST && graph.furthest > 0u {
        find_furthest();
    }
    for (var index = 0u; index < graph.high_value_draws; index++) {
        mark_drawn(HIGH_VALUE, pick_evenly(AMONG_HIGH_VALUES, FOR_HIGH_VALUE, index));
    }
    if graph.redraw_vulnerabilities != 0u {
        redraw_vulnerabilities();
    }
    if STARTS {
        apply_starting_state();
    }
    if LIVE_HOPS && env.isolated == 0u {
        copy_hops();
        env.hops_known = 1u;
    }
}
