//! The twin of `shaders/rules/red_numbering.wgsl`.

use super::red::{RED_IDLE, RedAction};
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::groups::Group;
use crate::host::bits::{bit, nodes_in};
use crate::scenario::actions::RedActionKind;
use crate::scenario::actions::counting::RED_OWN_KIND;
use crate::scenario::hooks::Role;
use crate::scenario::record::plane::COMPROMISED;
use crate::scenario::rules::NONE;

impl Game<'_> {
    fn red_kind(&self, index: u32) -> RedActionKind {
        self.red.kind(index)
    }

    fn open_to(&self, kind: RedActionKind, w: u32) -> u32 {
        let is_own = kind as usize >= RED_OWN_KIND;
        self.members(if is_own { Group::WithinReach } else { Group::Candidates }, w)
    }

    pub fn held_and_open(&self, w: u32) -> u32 {
        let is_open = |&node: &u32| {
            self.rules
                .own
                .red_actions()
                .any(|(kind, _)| self.is_allowed(Role::RedMay, kind as u32, node))
        };
        nodes_in(w, self.word(COMPROMISED, w)).filter(is_open).map(bit).sum()
    }

    pub fn decode_red(&self, number: u32) -> RedAction {
        let (plain, kinds) = (self.red.red_plain_actions, self.red.red_kinds_a_node);
        if number < plain {
            return RedAction { kind: self.red_kind(number), victim: NONE };
        }
        if number >= self.red.red_actions {
            return RED_IDLE;
        }
        let (place, kind) =
            ((number - plain) / kinds, self.red_kind(plain + (number - plain) % kinds));
        let victim = if self.red_focus.is_empty() { place } else { self.red_focus[place as usize] };
        let is_candidate = victim != NONE && self.open_to(kind, victim / 32) & bit(victim) != 0;
        let is_affordable = kind != RedActionKind::ZeroDay || self.env.stock > 0;
        if is_candidate && is_affordable && self.is_allowed(Role::RedMay, kind as u32, victim) {
            RedAction { kind, victim }
        } else {
            RED_IDLE
        }
    }

    pub fn is_valid_for_red(&self, number: u32) -> bool {
        number < self.red.red_plain_actions || self.decode_red(number).victim != NONE
    }
}
