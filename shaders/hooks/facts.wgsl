// What a user's hooks are given of a node, and where its own fields lie.

// A word for each field. It holds one node's value or, for a group of four nodes, a byte for each.
struct Fields {
    first: vec4u,
    second: vec4u,
}

// A hook's `Node`. A hook that gives a number or a truth puts that first.
struct Facts {
    // Compromised, seen, isolated and the vulnerability.
    built_in: vec4u,
    fields: Fields,
}

fn is_among(bits: u32, number: u32) -> bool {
    return bits != 0u && (bits & bit(number)) != 0u;
}

fn has_hook(role: u32) -> bool {
    return is_among(HOOKED, role);
}

fn hook_word(line: u32, at: u32) -> u32 {
    return HOOKS_AT + line * WORDS + at;
}

fn scratch_word(plane: u32, w: u32) -> u32 {
    return recorded(hook_word(SCRATCH_LINE + plane, w));
}

fn put_scratch(plane: u32, w: u32, nodes: u32) {
    record(hook_word(SCRATCH_LINE + plane, w), nodes);
}

// The fields start at `line`, and each takes eight lines.
fn field_word(line: u32, index: u32, group: u32) -> u32 {
    if index < OWN_FIELDS {
        return recorded(hook_word(line + 8u * index, group));
    }
    return 0u;
}

fn fields_of_group(line: u32, group: u32) -> Fields {
    return Fields(
        vec4u(field_word(line, 0u, group), field_word(line, 1u, group), field_word(line, 2u, group), field_word(line, 3u, group)),
        vec4u(field_word(line, 4u, group), field_word(line, 5u, group), field_word(line, 6u, group), field_word(line, 7u, group)),
    );
}

fn put_group(line: u32, group: u32, words: Fields) {
    for (var index = 0u; index < OWN_FIELDS; index++) {
        record(hook_word(line + 8u * index, group), part_of(select(words.first, words.second, index > 3u), index % 4u));
    }
}

fn fields_in(words: Fields, node: u32) -> Fields {
    let shift = vec4u(node % 4u * 8u);
    return Fields((words.first >> shift) & vec4u(255u), (words.second >> shift) & vec4u(255u));
}

// A group's words, with one node's fields changed.
fn with_fields(words: Fields, node: u32, before: Fields, after: Fields) -> Fields {
    let shift = vec4u(node % 4u * 8u);
    return Fields(words.first ^ ((before.first ^ after.first) << shift), words.second ^ ((before.second ^ after.second) << shift));
}

fn differ(a: Fields, b: Fields) -> bool {
    return any(((a.first ^ b.first) | (a.second ^ b.second)) != vec4u());
}

// Sets the fields of one node, which all lanes agree on.
fn set_fields(node: u32, after: Fields) {
    if OWN_FIELDS > 0u {
        let words = fields_of_group(0u, node / 4u);
        sync();
        if is_leader() {
            put_group(0u, node / 4u, with_fields(words, node, fields_in(words, node), after));
        }
        sync();
    }
}

fn clear_fields() {
    if OWN_FIELDS > 0u {
        for (var at = start_pass(); at < SCRATCH_LINE * WORDS; at += TEAM) {
            record(hook_word(0u, at), 0u);
        }
        end_pass();
    }
}

// Call it before red's turn. Nothing else that a hook sees can change before red's last attack.
fn recall_turn() {
    if RECALLS_TURN {
        for (var w = start_pass(); w < WORDS; w = next_word(w)) {
            put_scratch(ONCE_COMPROMISED, w, word(COMPROMISED, w));
            if has_hook(ROLE_ATTACK_CHANCE) {
                put_scratch(ONCE_SEEN, w, word(SEEN, w));
            }
        }
        end_pass();
    }
}

// A word of each plane that a hook of this role sees.
fn flag_words(role: u32, w: u32) -> vec3u {
    if RECALLS_TURN && role == ROLE_ATTACK_CHANCE {
        return vec3u(scratch_word(ONCE_COMPROMISED, w), scratch_word(ONCE_SEEN, w), isolated_word(w));
    }
    return vec3u(word(COMPROMISED, w), word(SEEN, w), isolated_word(w));
}

// A present node's facts, given its words of the planes and its group's fields.
fn facts_in(role: u32, node: u32, flags: vec3u, words: Fields) -> Facts {
    var units = 0u;
    if is_among(USES_VULNERABILITY, role) {
        units = vulnerability(node);
    }
    return Facts(vec4u((flags >> vec3u(node % 32u)) & vec3u(1u), units), fields_in(words, node));
}

fn facts_of(role: u32, node: u32) -> Facts {
    return facts_in(role, node, flag_words(role, node / 32u), fields_of_group(0u, node / 4u));
}
