// The classes of a ranked list. It takes the best nodes of one class after another, and the last class
// fills it. Nothing in it depends on a node's number, or on what blue is not shown.

// Seen and connected; seen and isolated; unseen and isolated.
const SPREADING = 0u;
const IN_QUARANTINE = 1u;
const RECONNECTABLE = 2u;
// Unseen and connected or in need of attention, and the spreading nodes that found no place in their own class.
const REMAINING = 3u;

const QUOTAS = vec4u(
    (3u * FOCUS + 7u) / 8u,
    (FOCUS + 5u) / 8u,
    select(0u, (FOCUS + 4u) / 8u, (KINDS_ON & (1u << RECONNECT_NODE)) != 0u),
    FOCUS,
);

const RANKS_BY_DEGREE = SHOW_LINKS && !GUARDS_APPROACHES;

// The tables have three tiers of hubs: the 64th, 16th and quarter of the nodes with the most neighbours.
// They are numbered from 1, since tier 0 has no node. This one has all.
const EVERY_NODE = 4u;

fn shown_standing(node: u32) -> vec2u {
    return select(vec2u(), standing(node), SHOW_LINKS);
}

// Where red heads for the high-value nodes, all are of the last class, and the first only marks.
fn class_members(kind: u32, w: u32) -> u32 {
    if GUARDS_APPROACHES && kind != SPREADING {
        return select(0u, present(w), kind == REMAINING);
    }
    let seen = shown(SEEN, w);
    let isolated = shown(ISOLATED, w) & (seen | ~needing_attention(w));
    return present(w) & zone(w) & select(~seen, seen, kind <= IN_QUARANTINE)
        & select(isolated, ~isolated, kind == SPREADING || kind == REMAINING);
}

// How much harm a spreading node can do. `around` is its `shown_neighbours`.
fn value_of_a_source(node: u32, around: vec3u) -> u32 {
    let unseen = around.x - around.y;
    let is_a_hub = ISOLATES && unseen > 2u && !is_prized(node);
    return select(32u + 8u * unseen, 24u * unseen, is_a_hub) * nearness(node, around);
}

// How much likelier than others an unseen node is to be taken soon, or to have been. The signs are
// that it has a seen neighbour, that it was attacked in this step, and that it is an entry node.
fn suspicion(signs: vec3<bool>) -> u32 {
    return 1u + dot(vec3u(signs), vec3u(6u, 5u, 6u));
}

// Nodes with few neighbours are the safest to reconnect. An entry node is not, but draws red's attacks once it is clean.
fn value_in_isolation(kind: u32, node: u32) -> u32 {
    let value = 256u - min(shown_standing(node).x, 254u);
    return select(value, select(1u, 256u + value, kind == IN_QUARANTINE), is_shown(ENTRY, node));
}

// What `suspicion` asks of the nodes of a word. Only the last class is ranked by it.
fn signs_in(kind: u32, w: u32) -> vec3u {
    if kind != REMAINING {
        return vec3u();
    }
    return vec3u(word(MARKED, w), shown(ATTACKED, w), shown(ENTRY, w));
}

// 1 if a user's hook says that the node needs attention.
fn attention_to(node: u32) -> u32 {
    return field(needing_attention(node / 32u), 1u, node);
}

// The value of a node of any class but the first, given the `signs_in` its word.
fn value_in_class(kind: u32, node: u32, signs: vec3u) -> u32 {
    if GUARDS_APPROACHES {
        return max(against_intruder(node, has(MARKED, node), false).value, 1u + attention_to(node));
    }
    var value = max(shown_standing(node).x, 1u) * suspicion((signs & vec3u(bit(node))) != vec3u());
    if kind != REMAINING {
        value = value_in_isolation(kind, node);
    }
    return value + select(0u, EXACTLY_RANKED, is_prized(node)) + select(0u, 8u * EXACTLY_RANKED * attention_to(node), kind == REMAINING);
}

// It has no branch, so that the waits of several overlap.
fn hub_word(tier: u32, w: u32) -> u32 {
    let words = (graph.nodes + 31u) / 32u;
    let hubs = tables[graph.hubs + 4u + (clamp(tier, 1u, 3u) - 1u) * words + min(w, words - 1u)];
    return select(select(hubs, 0u, tier == 0u), NONE, tier == EVERY_NODE);
}

// The hubs outside which no node's degree times this weight reaches the value of the key `floor`.
fn hubs_worth(weight: u32, floor: u32, w: u32) -> u32 {
    // A tier is all the nodes that have at least its degree.
    let outside_could = (table_quads[graph.hubs / 4u] - vec4u(1u)) * weight >= vec4u(floor / PLACES);
    return hub_word(dot(vec4u(outside_could), vec4u(1u)), w);
}

// In the last class, a *plain* node's value is just its degree. They are many, so they are tried from the
// highest degree down, until none can be listed.
fn tries_by_degree(kind: u32) -> bool {
    return RANKS_BY_DEGREE && kind == REMAINING;
}

fn not_plain(kind: u32, w: u32) -> u32 {
    let signs = signs_in(kind, w);
    return signs.x | signs.y | signs.z | prized(w) | placed_decoys(w) | needing_attention(w);
}

// The nodes of a class that could have a key above `floor`, but for those that are tried by degree.
fn hopefuls(kind: u32, floor: u32, w: u32) -> u32 {
    var nodes = class_members(kind, w);
    if tries_by_degree(kind) {
        let signs = signs_in(kind, w);
        var suspects = signs.x | signs.y;
        if floor != 0u {
            suspects &= hubs_worth(max(suspicion(vec3(true, false, false)), suspicion(vec3(false, true, false))), floor, w);
            suspects |= signs.x & signs.y & hubs_worth(suspicion(vec3(true, true, false)), floor, w);
        }
        nodes &= suspects | signs.z | prized(w) | placed_decoys(w) | needing_attention(w);
    }
    return nodes;
}
