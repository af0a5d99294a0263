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
    skipped_stages: u32,
    more_steps: u32,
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

// The row of observations and outcomes that this step writes. A rollout's last step comes first.
var<private> row_index: u32;

const RED_STAGE = 4u;
const BLUE_STAGE = 3u;
const RESET_STAGE = 2u;
const OBSERVE_STAGE = 1u;

fn runs(stage: u32) -> bool {
    return launch.skipped_stages < stage;
}

fn is_covered(index: u32) -> bool {
    return index < launch.envs && launch.first + index - launch.only_first <= launch.only_count - 1u;
}

fn report(part: u32, quad: vec4u) {
    if lane == 0u && part < OUTCOME_QUADS {
        outcomes[row_index * OUTCOME_QUADS + part] = quad;
    }
}

fn play() {
    forget_attacks();
    let number = choose_action();
    var action = decode(number);
    sync();
    if env.t >= GRACE && runs(RED_STAGE) {
        red_turn();
    }
    if !runs(BLUE_STAGE) {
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
    let old = array(totals[at], totals[at + 1u], totals[at + 2u]);
    let episodes = add(old[0].xy, vec2u(1u, 0u));
    sync();
    if lane == 0u {
        totals[at] = vec4u(episodes, add(old[0].zw, vec2u(u32(env.ending == WON), 0u)));
        totals[at + 1u] = vec4u(add(old[1].xy, vec2u(env.t, 0u)), 0u, 0u);
        totals[at + 2u] = vec4u(add3(old[2].xyz, env.episode_return), 0u);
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
        atomicMax(&status.cut_short, 1u);
    }
}

// Does the launch's job but for observing, and returns whether a new episode has started.
fn advance() -> bool {
    var restarts = launch.job == RESET;
    if launch.job == STEP && env.ending == 0u {
        play();
        if env.ending != 0u {
            let episodes = count_episode();
            restarts = launch.autoreset == SAME_STEP && may_go_on(episodes);
            if FINALS && restarts {
                observe(true);
            }
        }
    } else {
        if launch.job == RESET_SOME {
            restarts = actions[env_index] != 0u;
        } else if launch.job == STEP {
            restarts = launch.autoreset != DISABLED && may_go_on(totals[3u * env_index].x);
        }
        for (var part = 0u; part < OUTCOME_QUADS; part++) {
            report(part, vec4u(0u, select(env.ending, 0u, restarts || part > 0u), 0u, 0u));
        }
    }
    if restarts && runs(RESET_STAGE) {
        reset(launch.reseed != 0u);
    }
    return restarts;
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    env_index = join_team(group.x, thread);
    // Lanes that play alone write their observations together, so none of them may leave.
    let covered = is_covered(env_index);
    if TEAM > 1u && !covered {
        return;
    }
    load();
    if launch.job != STEP || env.ending != 0u {
        load_attacks();
    }
    var restarted = false;
    let more_steps = min(launch.more_steps, ROLLOUT - 1u);
    for (var done = 0u; done <= more_steps; done++) {
        row_index = (more_steps - done) * launch.envs + env_index;
        if done > 0u {
            sync_record();
        }
        if covered {
            restarted |= advance();
        }
        if runs(OBSERVE_STAGE) {
            observe(false);
        }
    }
    if covered {
        store(restarted);
    }
    if COUNTS_LOOPS {
        prove_finished();
    }
}
