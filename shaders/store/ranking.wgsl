// Keys that rank nodes by a value. Equal values follow an order that each episode draws, so a node's
// number never matters. A key has the value above the node's place in that order.

fn ranking_salt() -> vec2u {
    return draw_at(0u, FOR_TIES, 1u, 0u).xy;
}

fn place_of(node: u32, salt: vec2u) -> u32 {
    let mixed = (node + salt.x) * 0x7feb352du % PLACES;
    return (mixed ^ (mixed >> 11u) ^ salt.y) * 0x846ca68bu % PLACES;
}

// No two nodes share a key. A value of 0 has the key 0, and no key is NONE.
fn key_of(value: u32, node: u32, salt: vec2u) -> u32 {
    let rough = min(EXACTLY_RANKED / 16u * 15u + value / 16u, 1022u);
    return select(min(value, rough) * PLACES + place_of(node, salt), 0u, value == 0u);
}

// Each factor undoes one of those above.
fn node_of(key: u32, salt: vec2u) -> u32 {
    let mixed = ((key * 0x43021123u) ^ salt.y) % PLACES;
    return ((mixed ^ (mixed >> 11u)) * 0x1d69e2a5u - salt.x) % PLACES;
}

// A game with a ranked list has room for twice as many keys as the list has places, and more.
fn contender(place: u32) -> u32 {
    return contenders[own(place)];
}

fn set_contender(place: u32, key: u32) {
    contenders[own(place)] = key;
}

// A node's degree before any isolation, and the sum of its neighbours' degrees. Only games with the
// `ranked` layout have this table.
fn standing(node: u32) -> vec2u {
    if DECOYS && node >= NODES {
        return vec2u(2u, 0u);
    }
    let both = tables[graph.standings + node];
    return vec2u(both & 0xffffu, both >> 16u);
}
