//! The twin of `shaders/agents/contain.wgsl`.

use super::outbreak::Outlook;
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::groups::Group;
use crate::backend::cpu::store::ranking::{PLACES, key_of};
use crate::host::bits::nodes_in;
use crate::scenario::actions::ActionKind::*;
use crate::scenario::record::plane::*;
use crate::scenario::rules::NONE;

const SCANNING: u32 = PLACES - 1;

impl Game<'_> {
    pub fn doing_nothing(&self) -> u32 {
        if self.is_on(DoNothing) { self.layout.plain_actions - 1 } else { self.layout.actions }
    }

    pub fn camp(&mut self) -> u32 {
        for w in self.words() {
            self.marked[w as usize] = self.shown(ENTRY, w) & self.actionable(w);
        }
        let turn = match self.layout.zoned {
            true => self.env.t,
            false => self.env.t.wrapping_mul(self.layout.defenders).wrapping_add(self.actor),
        };
        let node =
            self.pick_in_turn(Group::MarkedNodes, turn).filter(|_| self.is_on(self.cleaning()));
        node.map_or(self.doing_nothing(), |node| self.encode(self.cleaning(), node))
    }

    fn unchosen_key(&self, node: u32, salt: [u32; 2], outlook: Outlook) -> u32 {
        let (kind, value) = self.propose(node, outlook);
        let key = key_of(value, node, salt);
        if self.is_on(kind) && key < self.last_choice { key } else { 0 }
    }

    /// The key, and its node.
    fn best_unchosen(&self, salt: [u32; 2], outlook: Outlook) -> (u32, u32) {
        let listed = self.focus_list().iter().copied().filter(|&node| node != NONE);
        let words = self.words().take_while(|_| self.layout.focus == 0);
        let nodes = listed.chain(words.flat_map(|w| nodes_in(w, self.present(w) & self.zone(w))));
        nodes.map(|node| (self.unchosen_key(node, salt, outlook), node)).max().unwrap_or_default()
    }

    pub fn contain(&mut self) -> u32 {
        self.update_shown_hops();
        let (salt, outlook, layout) = (self.ranking_salt(), self.take_stock(), self.layout);
        let scanning = key_of(self.value_of_scanning(), SCANNING, salt);
        let may_scan = self.is_on(Scan) && scanning < self.last_choice;
        let (key, node) =
            self.best_unchosen(salt, outlook).max((scanning * u32::from(may_scan), SCANNING));
        self.last_choice = key;
        match (key, node) {
            (0, _) if self.is_on(DoNothing) || !self.is_on(Scan) => self.doing_nothing(),
            (0, _) | (_, SCANNING) => layout.decoy_actions,
            _ => self.encode(self.propose(node, outlook).0, node),
        }
    }
}
