// The kernel: one step, with its reset and observation, for each environment.
//
// The host puts constants in front of these files (src/gpu/source.rs): the rules, the layout and
// the size of a team. Whatever a game mode does not use compiles away.

// Documented with their twins, in src/scenario/launch.rs.
struct Launch {
    job: u32,
    autoreset: u32,
    policy: u32,
    constant_action: u32,
    epsilon: u32,
    episode_limit: u32,
    seed: vec2u,
    first: u32,
    envs: u32,
    reseed: u32,
    one: u32,
    only_first: u32,
    only_count: u32,
    last_stage: u32,
    spare: u32,
}

struct Status {
    cut_short: atomic<u32>,
    negative_action: atomic<u32>,
    finished: atomic<u32>,
    spare: u32,
}

const STEP = 0u;
const RESET = 1u;
const RESET_SOME = 2u;
const OBSERVE = 3u;

const NEXT_STEP = 0u;
const SAME_STEP = 1u;
const DISABLED = 2u;

@group(0) @binding(0) var<uniform> launch: Launch;
@group(0) @binding(8) var<storage, read_write> outcomes: array<vec4u>;
@group(0) @binding(9) var<storage, read_write> totals: array<vec4u>;
@group(0) @binding(10) var<storage, read_write> status: Status;

fn report(part: u32, quad: vec4u) {
    if lane == 0u && part < OUTCOME_QUADS {
        outcomes[env_index * OUTCOME_QUADS + part] = quad;
    }
}

fn play() {
    let number = choose_action();
    var action = decode(number);
    if DEFENDERS {
        sync();
    }
    if env.t >= GRACE {
        red_turn();
    }
    if launch.last_stage == 2u {
        return;
    }
    var deed = no_deed();
    var earned: vec2u;
    if has_lost() {
        env.ending = LOST;
        earned = loss_reward();
        action = IDLE;
    } else {
        deed = blue_turn(action);
        earned = reward(deed);
        if env.t + 1u == MAX_STEPS {
            env.ending = WON;
            earned = end_reward();
        }
    }
    env.t++;
    env.episode_return = add3(env.episode_return, widen3(earned));
    var outcome = vec4u(float_of(widen3(earned)), env.ending, 0u, 0u);
    if env.ending != 0u {
        outcome = vec4u(outcome.xy, float_of(env.episode_return), env.t);
    }
    report(0u, outcome);
    report(1u, vec4u(number, deed.kind, action.node, env.t));
    report(2u, vec4u(deed.compromised_before, env.compromised, deed.seen_before, env.seen));
    report(3u, vec4u(present_count(), env.isolated, deed.vulnerability_before, deed.vulnerability));
    report(4u, vec4u(u32(deed.was_isolated), u32(deed.decoys_full), env.location, env.stock));
}

// Whether an environment that has finished this many episodes may start another.
fn may_go_on(episodes: u32) -> bool {
    return launch.episode_limit == 0u || episodes < launch.episode_limit;
}

// Adds the episode to the totals, and returns how many they now hold.
fn count_episode() -> u32 {
    let at = 3u * env_index;
    let counts = totals[at];
    let episodes = add(counts.xy, vec2u(1u, 0u));
    sync();
    if lane == 0u {
        totals[at] = vec4u(episodes, add(counts.zw, vec2u(u32(env.ending == WON), 0u)));
        totals[at + 1u] = vec4u(add(totals[at + 1u].xy, vec2u(env.t, 0u)), 0u, 0u);
        totals[at + 2u] = vec4u(add3(totals[at + 2u].xyz, env.episode_return), 0u);
        if episodes.x == launch.episode_limit {
            atomicAdd(&status.finished, 1u);
        }
    }
    return episodes.x;
}

// Software Vulkan ends every loop after one turn once an invocation has taken 65,535 turns in all.
fn prove_finished() {
    var turns = 0u;
    for (var left = 7u * launch.one; left != 0u; left &= left - 1u) {
        turns++;
    }
    if turns != 3u {
        atomicStore(&status.cut_short, 1u);
    }
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let index = join_team(group.x, thread);
    let covered = launch.only_count == 0u || launch.first + index - launch.only_first < launch.only_count;
    if !covered || (TEAM == 1u && index >= launch.envs) {
        return;
    }
    load(index);
    if launch.last_stage == 1u {
        return;
    }
    let plays = launch.job == STEP && env.ending == 0u;
    var restarts = launch.job == RESET;
    if plays {
        play();
        if launch.last_stage == 2u || launch.last_stage == 3u {
            return;
        }
        if env.ending != 0u {
            let episodes = count_episode();
            restarts = launch.autoreset == SAME_STEP && may_go_on(episodes);
            if FINALS && restarts {
                observe(true);
            }
        }
    } else {
        load_attacks();
        if launch.job == RESET_SOME {
            restarts = actions[index] != 0u;
        } else if launch.job == STEP {
            restarts = launch.autoreset != DISABLED && may_go_on(totals[3u * index].x);
        }
        for (var part = 0u; part < OUTCOME_QUADS; part++) {
            report(part, vec4u(0u, select(env.ending, 0u, restarts || part > 0u), 0u, 0u));
        }
    }
    if restarts {
        reset(launch.reseed != 0u);
    }
    if launch.last_stage == 4u {
        return;
    }
    observe(false);
    if launch.last_stage == 5u {
        return;
    }
    store(restarts);
    if COUNTS_LOOPS {
        prove_finished();
    }
}
