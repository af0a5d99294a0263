// Calls the hook of this role and index. `arguments` has the node and, for an attack, its source, its
// chance and a roll. In a game with hooks, src/kernel/hooks.rs writes them in this file's place.
fn run_hook(role: u32, index: u32, arguments: vec4u, me: Facts) -> Facts {
    return me;
}

// The parts of a node, a bit each, without which that hook does nothing. NONE if it may do something anyway.
fn wakers_of(role: u32, index: u32) -> u32 {
    return NONE;
}
