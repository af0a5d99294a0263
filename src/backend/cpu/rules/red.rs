//! The twin of `shaders/rules/red.wgsl`.

use super::attack::UNSTOPPABLE;
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::groups::Group;
use crate::backend::cpu::store::trail::ANY_NEIGHBOUR;
use crate::scenario::actions::RedActionKind::{self, *};
use crate::scenario::draws::For;
use crate::scenario::hooks::Role;
use crate::scenario::record::plane::{COMPROMISED, ENTRY};
use crate::scenario::rules::{NONE, Origin};

#[derive(Clone, Copy)]
pub struct RedAction {
    pub kind: RedActionKind,
    pub victim: u32,
}

pub const RED_IDLE: RedAction = RedAction { kind: DoNothing, victim: NONE };

impl Game<'_> {
    pub fn turn_rolls(&self) -> [u32; 4] {
        self.draw(For::Turn, 0, 0)
    }

    fn source_of_attack(&self, victim: u32) -> u32 {
        match self.rules.red.attack_origin {
            _ if self.has(ENTRY, victim) => NONE,
            Origin::FromAnywhere => self.source_of(victim),
            _ => self.env.location,
        }
    }

    fn advance_to(&mut self, victim: u32) {
        let advances = match self.env.location {
            NONE => self.has(ENTRY, victim),
            location => self.is_neighbour(location, victim),
        };
        if advances {
            self.env.location = victim;
        }
    }

    fn strike(&mut self, victim: u32, skill: u32) {
        let origin =
            if self.rules.hooks.needs_sources { self.source_of_attack(victim) } else { NONE };
        let result = self.attack_with(self.draw(For::Attack, victim, NONE), origin, victim, skill);
        let source = if result.detected != 0 { self.source_of_attack(victim) } else { NONE };
        self.apply_attack(victim, source, result);
        if result.taken != 0 {
            self.advance_to(victim);
        }
    }

    fn move_red(&mut self, roll: u32) {
        let node = match self.env.location {
            NONE => self.pick_evenly(Group::CompromisedEntries, For::Move, 0),
            location => self.compromised_neighbour(location, roll),
        };
        self.env.location = node.unwrap_or(self.env.location);
    }

    pub fn push_red(&mut self) {
        let roll = self.draw(For::Blue, 0, 0)[1];
        self.env.location = self.compromised_neighbour(self.env.location, roll).unwrap_or(NONE);
    }

    pub fn origin_of(&self, action: RedAction) -> u32 {
        let red = &self.rules.red;
        match action.kind {
            BasicAttack | ZeroDay if self.has(ENTRY, action.victim) => NONE,
            BasicAttack | ZeroDay if red.attack_origin == Origin::FromAnywhere => ANY_NEIGHBOUR,
            Spread if red.spread_origin != Origin::FromLocation => ANY_NEIGHBOUR,
            BasicAttack | ZeroDay | Spread => self.env.location,
            Move | RandomInfect | DoNothing => NONE,
            _ => ANY_NEIGHBOUR,
        }
    }

    pub fn leave_a_safe_node(&mut self) {
        if self.env.location != NONE && !self.has(COMPROMISED, self.env.location) {
            self.push_red();
        }
    }

    fn play_own_red(&mut self, RedAction { kind, victim }: RedAction) {
        let Some(hook) = self.rules.hook(Role::Red, kind as u32) else { return };
        let before = self.node_state(victim);
        let after = self.changed_by_hook(hook, victim, before);
        self.update_node_anywhere(victim, before, after);
        self.leave_a_safe_node();
    }

    pub fn play_red(&mut self, action: RedAction, rolls: [u32; 4]) {
        match action.kind {
            BasicAttack => self.strike(action.victim, self.ordinary_skill()),
            ZeroDay => {
                self.env.stock -= 1;
                self.strike(action.victim, UNSTOPPABLE);
            }
            Move => self.move_red(rolls[2]),
            Spread if self.rules.red.spread_origin != Origin::FromNowhere => self.spread(),
            RandomInfect => self.infect_at_random(),
            Spread | DoNothing => {}
            _ => self.play_own_red(action),
        }
    }

    pub fn pass_the_day(&mut self) {
        if self.rules.red.zero_days {
            let earned = self.env.day == self.numbers.days_required;
            self.env.stock = self.env.stock.saturating_add(earned.into());
            self.env.day = if earned { 0 } else { self.env.day + 1 };
        }
    }
}
