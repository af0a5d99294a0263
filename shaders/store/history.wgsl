// What the `ranked` layout remembers of each node: when its list first showed the node as seen, when
// it last showed it as attacked, and when blue last cleaned it. No rule reads any of this.
//
// The *freshness* of such an event falls by 1 with each step, from FRESH to 0. A node's word holds the
// three of them below the step at which they were so, and is therefore written only when there is news.

const FRESH = 15u;

struct History {
    seen: u32,
    attacked: u32,
    cleaned: u32,
}

fn write_history(node: u32, step: u32, history: History) {
    record(HISTORY_AT + node, (step << 12u) | (history.seen << 8u) | (history.attacked << 4u) | history.cleaned);
}

fn forget_history() {
    for (var quad = lane; quad < 4u * CHUNKS && IS_RANKED; quad += TEAM) {
        record_quad(HISTORY_AT / 4u + quad, vec4u());
    }
}

// The next view is the first to show it.
fn remember_cleaning(node: u32) {
    if IS_RANKED && is_leader() {
        write_history(node, env.t + 1u, History(0u, 0u, FRESH));
    }
}

// Whether blue cleaned a node in the latest step, as far as that is remembered.
fn was_just_cleaned(node: u32) -> bool {
    return IS_RANKED && (recorded(HISTORY_AT + node) & (~0xfffu | FRESH)) == ((env.t << 12u) | FRESH);
}

// The steps since the list first showed a node as seen, or 0 if that is not remembered.
fn steps_seen(node: u32) -> u32 {
    if !IS_RANKED {
        return 0u;
    }
    let stored = recorded(HISTORY_AT + node);
    let steps = FRESH - ((stored >> 8u) & FRESH) + (((env.t << 12u) - (stored & ~0xfffu)) >> 12u);
    return select(0u, steps, steps < FRESH);
}

// Adds what a view shows of a node now. Doing so twice in a step changes nothing.
fn updated_history(node: u32, is_seen: bool, is_attacked: bool) -> History {
    let stored = recorded(HISTORY_AT + node);
    let then = (vec3u(stored) >> vec3u(8u, 4u, 0u)) & vec3u(FRESH);
    let now = then - min(then, vec3u(((env.t << 12u) - (stored & ~0xfffu)) >> 12u));
    // A node that stays seen never counts as new again.
    let seen = select(max(now.x, 1u), FRESH, then.x == 0u);
    let history = History(select(0u, seen, is_seen), select(now.y, FRESH, is_attacked), now.z);
    if (is_attacked || is_seen != (then.x != 0u)) && is_covered(env_index) {
        write_history(node, env.t, history);
    }
    return history;
}
