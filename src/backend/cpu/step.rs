//! The twin of `shaders/step.wgsl`.

use super::math::numbers::float_of;
use super::rules::red::RED_IDLE;
use super::store::Game;
use super::store::results::Ports;
use super::turns::Choices;
use crate::host::words::{from_three, to_three};
use crate::scenario::hooks::Role;
use crate::scenario::launch::{autoreset, job, policy};
use crate::scenario::record::{LOST, WON};
use crate::scenario::rules::Attacker;

const NOT_A_NUMBER: u32 = 0x7fc0_0000;

impl Game<'_> {
    fn as_reported(&self, amount: i128) -> u32 {
        let places = 24 + self.rules.weights.extra_places;
        float_of(if self.layout.reports_for_red { -amount } else { amount }, places)
    }

    fn report_outcome(&self, earned: i64, ports: &mut Ports) {
        let env = &*self.env;
        let [flags, returned, length] = match env.ending {
            0 => [0, 0, 0],
            _ => [self.ending_flags(true), self.as_reported(from_three(env.episode_return)), env.t],
        };
        let reward =
            if self.faults.get() == 0 { self.as_reported(earned.into()) } else { NOT_A_NUMBER };
        ports.report(0, [reward, flags, returned, length]);
    }

    fn play(&mut self, choices: Choices, ports: &mut Ports) {
        self.forget_attacks();
        let compromised_before = self.env.compromised;
        let red_plays = self.env.t >= self.numbers.grace;
        let red_action = if red_plays { self.red_turn(choices.red, ports) } else { RED_IDLE };
        if self.rules.red.attacker == Attacker::Agent {
            let quad = [choices.red, red_action.kind as u32, red_action.victim, 0];
            ports.report(1 + 4 * self.layout.defenders, quad);
        }
        let (taken, lost) =
            (self.env.compromised.saturating_sub(compromised_before), self.has_lost());
        let won = !lost && self.env.t + 1 == self.numbers.max_steps;
        let earnings = self.blue_turn(choices.blue, lost, ports);
        if !lost {
            self.play_hook(Role::EachStep, ports);
        }
        let is_cut_off = self.env.t >= self.launch.step_limit.wrapping_sub(1);
        let mut earned;
        (self.env.ending, earned) = match (lost, won) {
            (true, _) => (LOST, self.loss_reward()),
            (_, true) => (WON, self.end_reward()),
            _ => (if is_cut_off { WON } else { 0 }, earnings.by_mode),
        };
        if self.rules.weights.own_reward {
            earned = earnings.by_terms + self.step_terms(earned, taken, lost, won);
        }
        if (self.layout.alarms || self.rules.blue.false_attacks) && !lost {
            self.raise_false_alarms();
        }
        if self.layout.availability {
            self.add_availability(ports);
        }
        self.env.t += 1;
        self.env.episode_return =
            to_three(from_three(self.env.episode_return) + i128::from(earned));
        self.report_outcome(earned, ports);
    }

    fn may_go_on(&self, episodes: u32) -> bool {
        self.launch.episode_limit == 0 || episodes < self.launch.episode_limit
    }

    fn advance(&mut self, ports: &mut Ports) {
        let launch = self.launch;
        if launch.job == job::SWAP {
            return self.swap_word(launch.constant_action, ports);
        }
        let restarts;
        self.turns_taken.set(0);
        if launch.job == job::STEP && self.env.ending == 0 || launch.job == job::CHOOSE {
            if launch.policy == policy::DCBO {
                self.end_timed_isolation();
            }
            let choices = self.choose_actions(ports);
            if launch.job == job::CHOOSE {
                return;
            }
            self.play(choices, ports);
            if self.env.ending != 0 {
                if self.layout.trails {
                    self.end_trail(ports);
                }
                self.count_episode(ports);
            }
            restarts = self.env.ending != 0
                && launch.autoreset == autoreset::SAME_STEP
                && self.may_go_on(ports.totals[0]);
            if self.layout.finals && restarts {
                self.observe(ports.final_observation);
            }
        } else {
            restarts = match launch.job {
                job::RESET => true,
                job::RESET_SOME => ports.actions[0] != 0,
                job::STEP => {
                    launch.autoreset != autoreset::DISABLED && self.may_go_on(ports.totals[0])
                }
                _ => false,
            };
            ports.outcome.fill(0);
            ports.outcome[1] = if restarts { 0 } else { self.ending_flags(false) };
        }
        if restarts {
            self.reset(self.drawing_index(ports));
            if self.layout.trails {
                self.start_trail(ports);
            }
        }
    }

    pub fn step(&mut self, ports: &mut Ports) {
        if self.layout.trails && self.rests(ports) {
            return;
        }
        self.advance(ports);
        if self.launch.observes() {
            self.observe(ports.observation);
        }
    }
}
