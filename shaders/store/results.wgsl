// A step's traffic with the caller, but for observations: actions, outcomes and totals.

fn report(part: u32, quad: vec4u) {
    if is_leader() && part < OUTCOME_QUADS {
        outcomes[row_index * OUTCOME_QUADS + part] = quad;
    }
}

// The record marks an episode that the step limit cut off as WON too. Only a win is at the last step.
fn has_won() -> bool {
    return env.ending == WON && env.t == numbers.max_steps;
}

// A byte each, so that learners can view them as booleans: terminated, truncated, won and ended.
// The first three stay on while an environment waits for its reset.
fn ending_flags(has_just_ended: bool) -> u32 {
    let terminated = env.ending == LOST || has_won();
    let truncated = env.ending != 0u && !terminated;
    return u32(terminated) | (u32(truncated) << 8u) | (u32(has_won()) << 16u) | (u32(has_just_ended) << 24u);
}

// An environment has a seat for each defender and, after those, one for a red that is an agent.
fn action_at(seat: u32) -> u32 {
    return actions[env_index * SEATS + seat];
}

// The caller's action. One with its sign bit set is reported, and means nothing.
fn given_action(seat: u32) -> u32 {
    let number = action_at(seat);
    if number >= 0x80000000u {
        atomicOr(&status.faults, 1u);
    }
    return number;
}

fn set_action(seat: u32, number: u32) {
    actions[env_index * SEATS + seat] = number;
}

fn report_action(seat: u32, number: u32) {
    if is_leader() {
        set_action(seat, number);
    }
}

// Fused steps add up their counts here, and hand them in once. Only the kinds that can be played have a
// place, since the less of this memory a workgroup takes, the more of them run at once.
const PLAYED_KINDS = KINDS_ON | (1u << DO_NOTHING) | select(0u, RED_KINDS_ON << RED_COUNTS_AT, ATTACKER == ATTACKER_AGENT);
var<workgroup> unreported: array<u32, WORKGROUP / TEAM * countOneBits(PLAYED_KINDS)>;

fn unreported_at(kind: u32) -> u32 {
    return countOneBits(PLAYED_KINDS & (bit(kind) - 1u)) * (WORKGROUP / TEAM) + team_in_workgroup;
}

fn counts_actions() -> bool {
    return launch.counts != 0u && is_leader();
}

fn report_count(kind: u32, count: u32) {
    atomicAdd(&status.counts[kind * COUNTERS + env_index % COUNTERS], count);
}

// Blue's kinds are counted first, and then red's.
fn count_action(kind: u32) {
    if !counts_actions() {
        return;
    }
    if FUSED_STEPS > 1u {
        unreported[unreported_at(kind)]++;
    } else {
        report_count(kind, 1u);
    }
}

fn start_counts() {
    for (var rest = PLAYED_KINDS; rest != 0u && counts_actions(); rest &= rest - 1u) {
        unreported[unreported_at(lowest(0u, rest))] = 0u;
    }
}

fn report_counts() {
    for (var rest = PLAYED_KINDS; rest != 0u && counts_actions(); rest &= rest - 1u) {
        report_count(lowest(0u, rest), unreported[unreported_at(lowest(0u, rest))]);
    }
}

// Adds this step's share of the network's nodes that are safe and connected to the episode's
// availability. A share has 24 binary places, and a whole episode's availability 31.
fn add_availability() {
    var count = 0u;
    for (var w = start_pass(); w < WORDS; w = next_word(w)) {
        count += countOneBits(safe(w) & ~isolated_word(w) & bits_below(w, graph.nodes));
    }
    let share = fraction(team_sum(vec3u(count, 0u, 0u)).x, graph.nodes);
    if is_leader() {
        let so_far = totals[3u * env_index + 2u];
        totals[3u * env_index + 2u] = vec4u(so_far.xyz, select(so_far.w, 0u, env.t == 0u) + (share << 7u) / numbers.max_steps);
    }
}

fn episodes_counted() -> u32 {
    return totals[3u * env_index].x;
}

// Adds the episode to the totals, and returns how many they now hold.
fn count_episode() -> u32 {
    let at = 3u * env_index;
    let old = array(totals[at], totals[at + 1u], totals[at + 2u]);
    let episodes = add(old[0].xy, vec2u(1u, 0u));
    sync();
    if is_leader() {
        totals[at] = vec4u(episodes, add(old[0].zw, vec2u(u32(has_won()), 0u)));
        totals[at + 1u] = vec4u(add(old[1].xy, vec2u(env.t, 0u)), select(vec2u(), add(old[1].zw, vec2u(old[2].w, 0u)), AVAILABILITY));
        totals[at + 2u] = vec4u(add3(old[2].xyz, env.episode_return), 0u);
        if episodes.x == launch.episode_limit {
            atomicAdd(&status.finished, 1u);
        }
    }
    return episodes.x;
}

// Set by the checks that src/kernel/spirv/audit.rs puts before every access to an array.
var<private> index_strayed: bool;

// Software Vulkan ends every loop after one turn once an invocation has taken 65,535 turns in all.
// A loop of three turns shows whether that has happened.
fn report_audit() {
    var turns = 0u;
    for (var left = 7u * launch.one; left != 0u; left &= left - 1u) {
        turns++;
    }
    if turns != 3u {
        atomicMax(&status.cut_short, 1u);
    }
    if index_strayed {
        atomicMax(&status.stray_index, 1u);
    }
}
