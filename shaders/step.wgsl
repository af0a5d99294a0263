// The kernel: one step, with its reset and observation, for each environment.
// A large kernel is compiled as two: the first PLAYS, and the second resets and OBSERVES.
// src/kernel/source.rs lists the files that come before this one, and docs/kernel.md explains them.

// To time the stages of a step, a launch can leave out the last few.
const RED_STAGE = 4u;
const BLUE_STAGE = 3u;
const RESET_STAGE = 2u;
const OBSERVE_STAGE = 1u;

const NOT_A_NUMBER = 0x7fc00000u;

fn runs(stage: u32) -> bool {
    return launch.skipped_stages < stage;
}

// The caller is told its own side's reward. Red's is minus blue's.
fn as_reported(amount: vec3u) -> u32 {
    return float_of(select(amount, add3(~amount, vec3u(1u, 0u, 0u)), REPORTS_FOR_RED), 24u + EXTRA_PLACES);
}

fn report_outcome(earned: vec2u) {
    var outcome = vec4u(as_reported(widen3(earned)), 0u, 0u, 0u);
    if env.ending != 0u {
        outcome = vec4u(outcome.x, ending_flags(true), as_reported(env.episode_return), env.t);
    }
    // A caller that never reads the status must still notice.
    agree_on_runaways();
    if has_run_away() {
        outcome.x = NOT_A_NUMBER;
    }
    report(0u, outcome);
}

fn play(choices: Choices) {
    forget_attacks();
    let compromised_before = env.compromised;
    var red_action = RED_IDLE;
    if env.t >= numbers.grace && runs(RED_STAGE) {
        red_action = red_turn(choices.red);
    }
    if ATTACKER == ATTACKER_AGENT {
        report(1u + 4u * DEFENDERS, vec4u(choices.red, red_action.kind, red_action.victim, 0u));
    }
    if !runs(BLUE_STAGE) {
        return;
    }
    // A user's hooks can make nodes safe in red's turn.
    let taken = max(env.compromised, compromised_before) - compromised_before;
    let lost = has_lost();
    let won = !lost && env.t + 1u == numbers.max_steps;
    let earnings = blue_turn(choices, lost);
    if !lost {
        play_hook(ROLE_EACH_STEP);
    }
    var earned = earnings.by_mode;
    if lost {
        env.ending = LOST;
        earned = loss_reward();
    } else if won {
        env.ending = WON;
        earned = end_reward();
    } else if env.t >= launch.step_limit - 1u {
        env.ending = WON;
    }
    if OWN_REWARD {
        earned = add(earnings.by_terms, step_terms(earned, taken, lost, won));
    }
    if (ALARMS || FALSE_ATTACKS) && !lost {
        raise_false_alarms();
    }
    if AVAILABILITY {
        add_availability();
    }
    env.t++;
    env.episode_return = add3(env.episode_return, widen3(earned));
    report_outcome(earned);
}

// Whether an environment that has finished this many episodes may start another.
fn may_go_on(episodes: u32) -> bool {
    return launch.episode_limit == 0u || episodes < launch.episode_limit;
}

// What the first of two kernels leaves for the second to do. Between them, the header's `ending` has these.
const SHOWS_ITS_END = 2u;
const RESTARTS = 4u;

fn restart() {
    if runs(RESET_STAGE) {
        reset();
        if TRAILS {
            start_trail();
        }
    }
}

// Does the launch's job but for observing, and returns whether a new episode has started.
fn advance() -> bool {
    if TRAILS && launch.job == JOB_SWAP {
        swap_word(launch.constant_action);
        return false;
    }
    renew_turns();
    var restarts = launch.job == JOB_RESET;
    if (launch.job == JOB_STEP && env.ending == 0u) || launch.job == JOB_CHOOSE {
        if HAS_DCBO && launch.policy == POLICY_DCBO {
            end_timed_isolation();
        }
        let choices = choose_actions();
        if launch.job == JOB_CHOOSE {
            return false;
        }
        play(choices);
        if env.ending != 0u {
            if TRAILS {
                end_trail();
            }
            let episodes = count_episode();
            restarts = launch.autoreset == AUTORESET_SAME_STEP && may_go_on(episodes);
            if FINALS && restarts {
                if OBSERVES {
                    observe(true);
                } else {
                    env.ending |= SHOWS_ITS_END;
                }
            }
        }
    } else {
        if launch.job == JOB_RESET_SOME {
            restarts = action_at(0u) != 0u;
        } else if launch.job == JOB_STEP {
            restarts = launch.autoreset != AUTORESET_DISABLED && may_go_on(episodes_counted());
        }
        for (var part = 0u; part < OUTCOME_QUADS; part++) {
            report(part, vec4u(0u, select(ending_flags(false), 0u, restarts || part > 0u), 0u, 0u));
        }
    }
    if !OBSERVES {
        env.ending |= select(0u, RESTARTS, restarts);
        return false;
    }
    if restarts {
        restart();
    }
    return restarts;
}

// The rest of `advance`, in the second of two kernels.
fn follow_up() -> bool {
    // Or a feature that has run away would take all its turns again in each step.
    agree_on_runaways();
    let due = env.ending & (SHOWS_ITS_END | RESTARTS);
    env.ending ^= due;
    if FINALS && (due & SHOWS_ITS_END) != 0u {
        observe(true);
    }
    if due != 0u {
        restart();
    }
    return due != 0u;
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) workgroup_index: vec3u, @builtin(local_invocation_index) thread: u32) {
    env_index = join_team(workgroup_index.x, thread);
    // Lanes that play alone write their observations together, so none of them may leave.
    var covered = is_covered(env_index);
    if TRAILS && covered {
        covered = !rests();
    }
    if TEAM > 1u && !covered {
        return;
    }
    load();
    if PLAYS && (launch.job != JOB_STEP || env.ending != 0u || (HAS_DEFENDERS && launch.policy == POLICY_CONTAIN)) {
        load_attacks();
    }
    if FUSED_STEPS > 1u {
        start_counts();
    }
    var restarted = false;
    let more_steps = min(launch.more_steps, FUSED_STEPS - 1u);
    for (var done = 0u; done <= more_steps; done++) {
        row_index = (more_steps - done) * launch.envs + env_index;
        if done > 0u {
            sync();
        }
        if !PLAYS {
            restarted = follow_up();
        } else if covered {
            restarted |= advance();
        }
        if OBSERVES && runs(OBSERVE_STAGE) {
            observe(false);
        }
    }
    if covered {
        store(restarted);
    }
    if FUSED_STEPS > 1u {
        report_counts();
    }
    if AUDITED {
        report_audit();
    }
}
