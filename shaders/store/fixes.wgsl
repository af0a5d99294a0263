// An environment's own changes to the shared graph: edges that are cut, and nodes that are hardened.
//
// The record has FIX_ROOM slots, of four words each: a fix that waits for the next reset, then one that
// is in force. A fix is the two ends of an edge, or one node twice, each plus 1. Empty slots come last.

// The fix that is in force in a slot, or NONE twice.
fn fix_in(slot: u32) -> vec2u {
    return vec2u(recorded(FIXES_AT + 4u * slot + 2u), recorded(FIXES_AT + 4u * slot + 3u)) - vec2u(1u);
}

// The nodes of word `w` that share a fix with `node`. A hardened node shares one with itself.
fn fixed_with(node: u32, w: u32) -> u32 {
    var others = 0u;
    if (recorded(FIXED_AT + node / 32u) & bit(node)) != 0u {
        for (var slot = 0u; slot < FIX_ROOM; slot++) {
            let ends = fix_in(slot);
            if ends.x == NONE {
                break;
            }
            others |= select(0u, bit_in(w, ends.x + ends.y - node), ends.x == node || ends.y == node);
        }
    }
    return others;
}

fn is_fixed(node: u32, other: u32) -> bool {
    if FIX_ROOM > 0u {
        return (fixed_with(node, other / 32u) & bit(other)) != 0u;
    }
    return false;
}

// Until `enforce_fixes`, the graph is the shared one.
fn lift_fixes() {
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        record(FIXED_AT + w, 0u);
    }
    end_pass();
}

// Puts the fixes that wait into force. Hardened nodes have yet to get their vulnerability.
fn enforce_fixes() {
    sync();
    for (var at = FIXES_AT; at < FIXES_AT + 4u * FIX_ROOM && is_leader(); at += 4u) {
        for (var end = 0u; end < 2u; end++) {
            let node = recorded(at + end) - 1u;
            record(at + 2u + end, node + 1u);
            if node != NONE {
                record(FIXED_AT + node / 32u, recorded(FIXED_AT + node / 32u) | bit(node));
            }
        }
    }
    sync();
}
