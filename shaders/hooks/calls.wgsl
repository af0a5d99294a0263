// Calls of hooks for one node, and passes that gather what a hook says of every node.

fn call_on(role: u32, index: u32, node: u32) -> Facts {
    return run_hook(role, index, vec4u(node, 0u, 0u, 0u), facts_of(role, node));
}

// Whether an action has no `may_` hook, or that allows it on this node.
fn is_allowed(role: u32, kind: u32, node: u32) -> bool {
    if is_among(select(RED_GUARDED, BLUE_GUARDED, role == ROLE_BLUE_MAY), kind) {
        return call_on(role, kind, node).built_in.x != 0u;
    }
    return true;
}

// Sets the node's fields as an action's hook says, and returns the rest of what the node becomes.
fn changed_by_hook(role: u32, kind: u32, node: u32, before: Node) -> Node {
    let facts = call_on(role, kind, node);
    var after = before;
    after.compromised = facts.built_in.x != 0u;
    after.seen = facts.built_in.y != 0u;
    after.isolated = facts.built_in.z != 0u;
    after.vulnerability = facts.built_in.w;
    let cleans = before.compromised || (role == ROLE_BLUE && (kind == RESTORE_NODE || kind == MAKE_NODE_SAFE));
    after.alarmed &= after.compromised || !cleans;
    set_fields(node, facts.fields);
    // No attack took this node, so `when_taken` passes it by.
    if role == ROLE_RED && has_hook(ROLE_WHEN_TAKEN) && after.compromised && !before.compromised && is_leader() {
        put_scratch(ONCE_COMPROMISED, node / 32u, scratch_word(ONCE_COMPROMISED, node / 32u) | bit(node));
    }
    return after;
}

// The store takes a change to be the actor's, in its own zone. Red's may be in any.
fn update_node_for_red(node: u32, before: Node, after: Node) {
    if ZONED_SUMMARIES {
        for (var defender = 1u; defender < DEFENDERS && !is_own(node); defender++) {
            act_as(defender);
        }
    }
    update_node(node, before, after);
    act_as(0u);
    if LIVE_HOPS {
        mend_hops();
    }
}

// The nodes of a word, but for most of those that are at rest, for which a hook need not run.
fn awake(role: u32, index: u32, w: u32) -> u32 {
    let parts = wakers_of(role, index);
    if parts == NONE {
        return NONE;
    }
    let flags = select(vec3u(), flag_words(role, w), (vec3u(parts) & vec3u(1u, 2u, 4u)) != vec3u());
    var nodes = flags.x | flags.y | flags.z;
    for (var own_field = 0u; own_field < OWN_FIELDS; own_field++) {
        if is_among(parts, 4u + own_field) {
            for (var at = 0u; at < 8u; at++) {
                nodes |= select(0u, 15u << (4u * at), field_word(0u, own_field, 8u * w + at) != 0u);
            }
        }
    }
    return nodes;
}

// What a hook says of the present nodes of a word: those for which it is not 0, and its sum over them.
struct Answers {
    nodes: u32,
    sum: vec2u,
}

fn answers_in(role: u32, index: u32, w: u32) -> Answers {
    let nodes = present(w) & awake(role, index, w);
    let flags = flag_words(role, w);
    var answers = Answers();
    for (var rest = nodes; rest != 0u; ) {
        let group = lowest(w, rest) / 4u;
        rest &= ~(15u * bit(4u * group));
        let words = fields_of_group(0u, group);
        for (var at = 0u; at < 4u; at++) {
            let node = 4u * group + at;
            if (nodes & bit(node)) != 0u {
                let answer = run_hook(role, index, vec4u(node, 0u, 0u, 0u), facts_in(role, node, flags, words)).built_in.x;
                answers = Answers(answers.nodes | select(0u, bit(node), answer != 0u), add(answers.sum, widen(bitcast<i32>(answer))));
            }
        }
    }
    return answers;
}

fn any_node_loses() -> bool {
    var found = NONE;
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        found = select(found, w, answers_in(ROLE_LOSES, 0u, w).nodes != 0u);
    }
    return lowest_of_pass(found) != NONE;
}

// A term's sum over the present nodes, in units of 1 / ONE.
fn own_term(index: u32) -> vec2u {
    var sum = vec2u();
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        sum = add(sum, answers_in(ROLE_TERM, index, w).sum);
    }
    sum = amount_of_pass(sum);
    let is_negative = bitcast<i32>(sum.y) < 0;
    let size = select(sum, negate(sum), is_negative);
    let kept = multiply(select(LARGEST_TERM, min(size.x, LARGEST_TERM), size.y == 0u), u32(ONE));
    return select(kept, negate(kept), is_negative);
}

fn find_attention() {
    if has_hook(ROLE_NEEDS_ATTENTION) && FOCUS > 0u {
        for (var w = start_pass(); w < WORDS; w = next_word(w)) {
            put_scratch(ATTENTION, w, answers_in(ROLE_NEEDS_ATTENTION, 0u, w).nodes);
        }
        end_pass();
    }
}

// The nodes of the actor's zone that need attention. Call `find_attention` first.
fn needing_attention(w: u32) -> u32 {
    if has_hook(ROLE_NEEDS_ATTENTION) {
        return scratch_word(ATTENTION, w) & zone(w);
    }
    return 0u;
}
