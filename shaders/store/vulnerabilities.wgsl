// Vulnerabilities: the graph's, and those that an environment has changed.
//
// Observations show them as bytes, in chunks of 16 nodes. Once a node is edited, the record holds its
// whole chunk. On a large graph those lie side by side, in the order of their first edits, since
// memory is slow to give scattered ones. A map then has each chunk's place, plus 1.

// Only the `packed` layout, blue's or red's, shows the bytes, so no other game keeps them.
const SHOWS_BYTES = OBSERVATION == 0u || (ATTACKER == ATTACKER_AGENT && RED_IS_PACKED);

fn vulnerability(node: u32) -> u32 {
    var pair: u32;
    if ALL_EDITED || has(EDITED, node) {
        pair = recorded(OWN_AT + node / 2u);
    } else {
        pair = tables[graph.vulnerabilities + node / 2u];
    }
    return field(pair, 16u, node);
}

fn byte_of(units: u32) -> u32 {
    return (units * 255u + UNIT / 2u) / UNIT;
}

fn packs_chunks() -> bool {
    return PACKS_CHUNKS && SHOWS_BYTES && graph.redraw_vulnerabilities == 0u;
}

// The chunk's place among the record's bytes plus 1, or 0 if the graph's are right.
fn chunk_place(chunk: u32) -> u32 {
    if packs_chunks() {
        return field(recorded(MAP_AT + chunk / 2u), 16u, chunk);
    }
    return select(0u, chunk + 1u, field(word(EDITED, chunk / 2u), 16u, chunk) != 0u);
}

fn bytes_of(chunk: u32, place: u32) -> vec4u {
    if place != 0u {
        return recorded_quad(BYTES_AT / 4u - 1u + place);
    }
    if chunk * 16u < graph.nodes {
        return table_quads[graph.bytes / 4u + chunk];
    }
    return vec4u();
}

// The sum of the vulnerabilities in the actor's zone, and the number of its nodes. It has no decoys.
fn zone_sum() -> vec3u {
    let at = ZONE_SUMS_AT + ZONE_SUM * actor;
    return vec3u(recorded(at), recorded(at + 1u), recorded(at + 2u));
}

fn set_zone_sum(sum: vec3u) {
    let at = ZONE_SUMS_AT + ZONE_SUM * actor;
    record(at, sum.x);
    record(at + 1u, sum.y);
    record(at + 2u, sum.z);
}

fn sum_zones() {
    for (var defender = 0u; defender < DEFENDERS; defender++) {
        act_as(defender);
        var sum = 0u;
        var count = 0u;
        for (var w = start_pass(); w < WORDS; w = next_word(w)) {
            for (var rest = zone(w) & ~placed_decoys(w); rest != 0u; rest &= rest - 1u) {
                sum += vulnerability(lowest(w, rest));
                count++;
            }
        }
        let parts = team_sum(vec3u(sum & 0xffffu, sum >> 16u, count));
        if is_leader() {
            set_zone_sum(vec3u(add(multiply(parts.y, 0x10000u), vec2u(parts.x, 0u)), parts.z));
        }
    }
    act_as(0u);
    sync();
}

// The sum of the vulnerabilities that the actor's mean covers, and their number.
fn summed_vulnerabilities() -> vec3u {
    if !ZONED_SUMMARIES {
        return vec3u(env.vulnerability_sum, present_count());
    }
    var sum = zone_sum();
    for (var slot = 0u; slot < env.placed; slot++) {
        if decoy_owner(slot) == actor {
            sum = vec3u(add(sum.xy, vec2u(vulnerability(NODES + slot), 0u)), sum.z + 1u);
        }
    }
    return vec3u(sum.xy, max(sum.z, 1u));
}

fn set_vulnerability(node: u32, old: u32, value: u32) {
    let chunk = node / 16u;
    let before = select(0u, chunk_place(chunk), SHOWS_BYTES);
    // Only the leader needs these, but asked for here they arrive during the wait.
    let pair = recorded(OWN_AT + node / 2u);
    var bytes: vec4u;
    if SHOWS_BYTES {
        bytes = bytes_of(chunk, before);
    }
    var place = chunk + 1u;
    if packs_chunks() {
        env.packed_chunks += u32(before == 0u);
        place = select(before, env.packed_chunks, before == 0u);
    }
    sync();
    if is_leader() {
        let part = node / 4u % 4u;
        if packs_chunks() {
            record(MAP_AT + chunk / 2u, with_field(recorded(MAP_AT + chunk / 2u), 16u, chunk, place));
        }
        record(OWN_AT + node / 2u, with_field(pair, 16u, node, value));
        if SHOWS_BYTES {
            record_quad(BYTES_AT / 4u - 1u + place, with_part(bytes, part, with_field(part_of(bytes, part), 8u, node, byte_of(value))));
        }
        raise(EDITED, node / 32u, select(bit(node), 0u, ALL_EDITED));
        // A defender changes only the nodes of its own zone.
        if ZONED_SUMMARIES && node < NODES {
            let sum = zone_sum();
            set_zone_sum(vec3u(add(sum.xy, widen(i32(value) - i32(old))), sum.z));
        }
    }
    sync();
    env.vulnerability_sum = add(env.vulnerability_sum, widen(i32(value) - i32(old)));
}

// The bases of four nodes in this episode. Those that the network states are kept.
fn drawn_bases(quad: u32) -> vec4u {
    let rolls = draw_at(0u, FOR_BASE, quad, 0u);
    let drawn = vec4u(random_base(rolls.x), random_base(rolls.y), random_base(rolls.z), random_base(rolls.w));
    if !KEEPS_STATED || graph.stated == NONE || 4u * quad >= graph.nodes {
        return drawn;
    }
    let stated = vec4u(tables[graph.stated + quad / 8u] >> (quad % 8u * 4u)) & vec4u(1u, 2u, 4u, 8u);
    let low = tables[graph.vulnerabilities + 2u * quad];
    let high = tables[graph.vulnerabilities + 2u * quad + 1u];
    return select(drawn, vec4u(low & 0xffffu, low >> 16u, high & 0xffffu, high >> 16u), stated != vec4u());
}

// A redrawn base is drawn again when it is needed, so that only today's value is stored.
fn base_vulnerability(node: u32) -> u32 {
    if DECOYS && node >= NODES {
        return note(3u * (node - NODES) + 2u) & 0xffffu;
    }
    var base: u32;
    if graph.redraw_vulnerabilities != 0u {
        base = part_of(drawn_bases(node / 4u), node % 4u);
    } else {
        base = field(tables[graph.vulnerabilities + node / 2u], 16u, node);
    }
    return select(base, min(base, graph.lower), is_fixed(node, node));
}

fn redraw_vulnerabilities() {
    var sum = 0u;
    for (var chunk = lane; chunk * 16u < graph.nodes; chunk += TEAM) {
        var bytes = vec4u();
        var pairs = vec4u();
        for (var quad = 4u * chunk; quad < 4u * chunk + 4u; quad++) {
            let bases = select(vec4u(), drawn_bases(quad), 4u * quad + vec4u(0u, 1u, 2u, 3u) < vec4u(graph.nodes));
            pairs = vec4u(pairs.zw, bases.xz | (bases.yw << vec2u(16u)));
            if quad % 2u == 1u {
                record_quad(OWN_AT / 4u + quad / 2u, pairs);
            }
            bytes = vec4u(bytes.yzw, byte_of(bases.x) | (byte_of(bases.y) << 8u) | (byte_of(bases.z) << 16u) | (byte_of(bases.w) << 24u));
            sum += bases.x + bases.y + bases.z + bases.w;
        }
        if SHOWS_BYTES {
            record_quad(BYTES_AT / 4u + chunk, bytes);
        }
    }
    let halves = team_sum(vec3u(sum & 0xffffu, sum >> 16u, 0u));
    env.vulnerability_sum = add(multiply(halves.y, 0x10000u), vec2u(halves.x, 0u));
}
