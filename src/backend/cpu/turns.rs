//! The twin of `shaders/turns.wgsl`.

use super::rules::blue::{ActionEffect, IDLE};
use super::rules::red::{RED_IDLE, RedAction};
use super::store::Game;
use super::store::results::Ports;
use super::store::trail::ANY_NEIGHBOUR;
use crate::scenario::actions::ActionKind::ReconnectNode;
use crate::scenario::actions::RedActionKind::ZeroDay;
use crate::scenario::actions::counting::RED_COUNTS_AT;
use crate::scenario::hooks::Role;
use crate::scenario::rules::Attacker;

#[derive(Clone, Copy, Default)]
pub struct Choices {
    pub blue: u32,
    pub red: u32,
}

pub struct Earnings {
    pub by_mode: i64,
    pub by_terms: i64,
}

impl Game<'_> {
    pub fn choose_actions(&mut self, ports: &mut Ports) -> Choices {
        let (mut choices, defenders) = (Choices::default(), self.layout.defenders);
        let reports = self.launch.reports_actions != 0;
        for defender in 0..defenders {
            self.actor = defender;
            choices.blue = self.choose_action(ports);
            if defenders > 1 || reports {
                ports.actions[defender as usize] = choices.blue;
            }
        }
        self.actor = 0;
        if self.rules.red.attacker == Attacker::Agent {
            choices.red = self.choose_red_action(ports);
            if reports {
                ports.actions[defenders as usize] = choices.red;
            }
        }
        choices
    }

    pub fn end_timed_isolation(&mut self) {
        if let Some(node) = self.node_to_release() {
            let before = self.node_state(node);
            self.update_node(node, before, self.changed_by(ReconnectNode, node, before));
        }
    }

    fn play_and_follow(&mut self, action: RedAction, rolls: [u32; 4], ports: &Ports) {
        let origin = self.layout.trails.then(|| self.origin_of(action));
        self.play_red(action, rolls);
        if let Some(origin) = origin {
            self.extend_trail(origin, ports);
        }
    }

    fn play_the_wave(&mut self, count: u32, ports: &Ports) {
        for turn in 0..count.max(1) {
            self.actor = turn;
            let rolls = self.turn_rolls();
            let action = self.scripted_red(rolls, turn == 0);
            if count > 0 || action.kind == ZeroDay {
                if self.rules.red.hides_natural_spread && turn == 0 {
                    self.forget_attacks();
                }
                self.play_and_follow(action, rolls, ports);
            }
            if self.ends_the_turn(action, rolls) {
                break;
            }
        }
        self.actor = 0;
    }

    #[inline]
    pub fn play_hook(&mut self, role: Role, ports: &Ports) {
        if self.rules.hooks.has(role) {
            self.sweep(role);
            self.leave_a_safe_node();
            if self.layout.trails {
                self.extend_trail(ANY_NEIGHBOUR, ports);
            }
        }
    }

    pub fn red_turn(&mut self, number: u32, ports: &mut Ports) -> RedAction {
        self.recall_turn();
        if self.numbers.remote_chance > 0 || self.numbers.exposed_chance > 0 {
            self.spread_naturally();
            if self.layout.trails {
                self.extend_trail(ANY_NEIGHBOUR, ports);
            }
        }
        let (mut action, rolls) = (RED_IDLE, self.turn_rolls());
        match self.rules.red.attacker {
            Attacker::SineWave => {
                let count = self.ride_the_wave();
                self.play_the_wave(count, ports);
            }
            Attacker::Agent => {
                self.find_candidates();
                action = self.decode_red(number);
                self.count_action(RED_COUNTS_AT + action.kind as usize, ports);
            }
            Attacker::Scripted => action = self.scripted_red(rolls, true),
        }
        self.play_and_follow(action, rolls, ports);
        self.play_hook(Role::WhenTaken, ports);
        self.pass_the_day();
        action
    }

    fn report_terms(&self, number: u32, node: u32, effect: &ActionEffect, ports: &mut Ports) {
        let env = &*self.env;
        let quads = [
            [number, effect.kind as u32, node, env.t + 1],
            [effect.compromised_before, env.compromised, effect.seen_before, env.seen],
            [self.present_count(), env.isolated, effect.vulnerability_before, effect.vulnerability],
            [effect.was_isolated.into(), effect.decoys_full.into(), env.location, env.stock],
        ];
        (1 + 4 * self.actor..).zip(quads).for_each(|(part, quad)| ports.report(part, quad));
    }

    pub fn blue_turn(&mut self, only_number: u32, lost: bool, ports: &mut Ports) -> Earnings {
        let (defenders, mut sum, mut by_terms) = (self.layout.defenders, 0, 0);
        for defender in 0..defenders {
            self.actor = defender;
            let number = if defenders > 1 { ports.actions[defender as usize] } else { only_number };
            let (mut action, mut effect) = (IDLE, self.no_effect());
            if !lost {
                action = self.decode(number);
                if !self.is_allowed(Role::BlueMay, action.kind as u32, action.node) {
                    action = IDLE;
                }
                effect = self.play_blue(action);
                self.count_action(effect.kind as usize, ports);
                sum += i128::from(self.reward(&effect));
                if self.rules.weights.own_reward {
                    by_terms += self.action_terms(&effect);
                }
            }
            if self.layout.outcome_quads > 1 {
                self.report_terms(number, action.node, &effect, ports);
            }
        }
        self.actor = 0;
        let mean = if defenders > 1 { sum / i128::from(defenders) } else { sum };
        Earnings { by_mode: mean as i64, by_terms }
    }
}
