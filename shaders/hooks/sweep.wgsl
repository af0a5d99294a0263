// A sweep runs a hook that changes nodes on many at once. All of them read the state from before, so
// one pass notes what the hook says, and a second applies it.

// Where no call reads another node's fields, those need not wait for the second pass.
fn line_of_new_fields(role: u32) -> u32 {
    return select(0u, NEXT_FIELDS_LINE, is_among(READS_OTHERS, role));
}

fn has_second_pass(role: u32) -> bool {
    return is_among(SETS_FLAGS, role) || is_among(SETS_VULNERABILITY, role) || is_among(READS_OTHERS, role);
}

fn swept(role: u32, w: u32) -> u32 {
    if role == ROLE_WHEN_TAKEN {
        return word(COMPROMISED, w) & ~scratch_word(ONCE_COMPROMISED, w);
    }
    return present(w);
}

// Returns the nodes of the word that the second pass has work on.
fn note_changes(role: u32, w: u32) -> u32 {
    let nodes = swept(role, w) & awake(role, 0u, w);
    let flags = flag_words(role, w);
    var flips = vec4u();
    var changed = 0u;
    for (var rest = nodes; rest != 0u; ) {
        let group = lowest(w, rest) / 4u;
        rest &= ~(15u * bit(4u * group));
        let old = fields_of_group(0u, group);
        var words = old;
        for (var at = 0u; at < 4u; at++) {
            let node = 4u * group + at;
            if (nodes & bit(node)) != 0u {
                let before = facts_in(role, node, flags, old);
                let after = run_hook(role, 0u, vec4u(node, 0u, 0u, 0u), before);
                words = with_fields(words, node, before.fields, after.fields);
                flips |= select(vec4u(), vec4u(bit(node)), after.built_in != before.built_in);
                if is_among(SETS_VULNERABILITY, role) && after.built_in.w != before.built_in.w {
                    let pair = hook_word(NEXT_UNITS_LINE, node / 2u);
                    record(pair, with_field(recorded(pair), 16u, node, after.built_in.w));
                }
            }
        }
        if differ(words, old) {
            put_group(line_of_new_fields(role), group, words);
            changed |= select(0u, bit(4u * group), is_among(READS_OTHERS, role));
        }
    }
    let flipped = flips.x | flips.y | flips.z | flips.w;
    if has_second_pass(role) && (changed | flipped) != 0u {
        put_scratch(REFIELDED, w, changed);
        for (var part = 0u; part < 4u; part++) {
            put_scratch(FLIPPED + part, w, part_of(flips, part));
        }
    }
    return changed | flipped;
}

// Returns the change in the sum of vulnerabilities. No game that gets here packs its chunks.
fn apply_vulnerabilities(w: u32) -> vec2u {
    var sum = vec2u();
    for (var rest = scratch_word(FLIPPED + 3u, w); rest != 0u; rest &= rest - 1u) {
        let node = lowest(w, rest);
        let units = field(recorded(hook_word(NEXT_UNITS_LINE, node / 2u)), 16u, node);
        sum = add(sum, widen(i32(units) - i32(vulnerability(node))));
        record(OWN_AT + node / 2u, with_field(recorded(OWN_AT + node / 2u), 16u, node, units));
        if SHOWS_BYTES {
            let bytes = bytes_of(node / 16u, chunk_place(node / 16u));
            let part = node / 4u % 4u;
            record_quad(BYTES_AT / 4u + node / 16u, with_part(bytes, part, with_field(part_of(bytes, part), 8u, node, byte_of(units))));
        }
        put_node(EDITED, node, true);
    }
    return sum;
}

// Tallies the changes in the counts, and returns those of the isolated nodes: how many were cut off or
// reconnected, and how many more are cut off now.
fn apply_flags(w: u32) -> vec2u {
    let flips = vec3u(scratch_word(FLIPPED, w), scratch_word(FLIPPED + 1u, w), scratch_word(FLIPPED + 2u, w));
    let before = vec3u(word(COMPROMISED, w), word(SEEN, w), isolated_word(w));
    let after = before ^ flips;
    put(COMPROMISED, w, after.x);
    put(SEEN, w, after.y);
    if ISOLATION {
        put(ISOLATED, w, after.z);
    }
    if ALARMS {
        put(ALARM, w, word(ALARM, w) & ~(before.x & flips.x));
    }
    tally += counts_of(w, Attack(after.x, after.y, 0u)) - counts_of(w, Attack(before.x, before.y, 0u));
    return vec2u(countOneBits(flips.z), countOneBits(after.z) - countOneBits(before.z));
}

// For the nodes that have changed sides, or have been cut off or reconnected.
fn update_exposure_after(w: u32) {
    let relinked_nodes = scratch_word(FLIPPED + 2u, w);
    let sources = scratch_word(FLIPPED, w) | (relinked_nodes & word(COMPROMISED, w));
    for (var rest = sources | relinked_nodes; rest != 0u; rest &= rest - 1u) {
        let node = lowest(w, rest);
        let row = wires(node, OUTWARD);
        update_exposure(node);
        for (var index = 0u; index < row.length && (sources & bit(node)) != 0u; index++) {
            let found = wire(row, index);
            for (var others = found.mask; others != 0u; others &= others - 1u) {
                update_exposure(lowest(found.w, others));
            }
        }
    }
}

fn apply_changes(role: u32) {
    var isolations = vec2u();
    var added_units = vec2u();
    var revalued = 0u;
    for (var w = lane; w < WORDS; w = next_word(w)) {
        if scratch_word(CHANGED, w) == 0u {
            continue;
        }
        if is_among(READS_OTHERS, role) {
            for (var rest = scratch_word(REFIELDED, w); rest != 0u; rest &= rest - 1u) {
                put_group(0u, lowest(w, rest) / 4u, fields_of_group(NEXT_FIELDS_LINE, lowest(w, rest) / 4u));
            }
        }
        if is_among(SETS_VULNERABILITY, role) {
            revalued += countOneBits(scratch_word(FLIPPED + 3u, w));
            added_units = add(added_units, apply_vulnerabilities(w));
        }
        if is_among(SETS_FLAGS, role) {
            isolations += apply_flags(w);
        }
    }
    let counts = team_sum(vec3u(isolations, revalued));
    if is_among(SETS_FLAGS, role) {
        count_tallies();
        env.isolated += counts.y;
        env.hops_known &= u32(counts.x == 0u);
        for (var w = lane; w < WORDS; w = next_word(w)) {
            if scratch_word(CHANGED, w) != 0u {
                update_exposure_after(w);
            }
        }
        end_pass();
    }
    if is_among(SETS_VULNERABILITY, role) && counts.z != 0u {
        env.vulnerability_sum = add(env.vulnerability_sum, amount_of_pass(added_units));
        if ZONED_SUMMARIES {
            sum_zones();
        }
    }
}

fn sweep(role: u32) {
    var any_changed = 0u;
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        let changed = note_changes(role, w);
        if has_second_pass(role) {
            put_scratch(CHANGED, w, changed);
            any_changed |= changed;
        }
    }
    if !has_second_pass(role) {
        end_pass();
    } else if team_max(any_changed) != 0u {
        apply_changes(role);
    }
}
