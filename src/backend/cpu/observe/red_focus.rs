//! The twin of `shaders/observe/red_focus.wgsl`. It sorts where the shader keeps shortlists, so each
//! checks the other.

use std::cmp::Reverse;

use super::common::{float_if, float_of_few};
use crate::backend::cpu::math::numbers::{float_of_share, float_of_units};
use crate::backend::cpu::math::random::shuffled;
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::graph::bit_in;
use crate::backend::cpu::store::groups::Group;
use crate::host::bits::nodes_in;
use crate::scenario::draws::For;
use crate::scenario::record::plane::*;
use crate::scenario::rules::NONE;

impl Game<'_> {
    fn fill_red_focus_list(&mut self) {
        let places = self.red_focus.len();
        let first_held = places - self.rules.hooks.held_places as usize;
        self.list_for_red(0..first_held, Self::candidates);
        if first_held < places {
            self.list_for_red(first_held..places, Self::held_and_open);
        }
    }

    fn list_for_red(&mut self, list: std::ops::Range<usize>, listable: impl Fn(&Self, u32) -> u32) {
        let salt = self.draw_at(0, For::Ties, 0, 0)[0];
        let appeal = |node| {
            let is_marked =
                self.has(ENTRY, node) || self.has(HIGH_VALUE, node) || node == self.graph.goal;
            Reverse((is_marked, self.vulnerability(node), shuffled(node, salt), node))
        };
        let candidates = self.words().flat_map(|w| nodes_in(w, listable(self, w)));
        let (mut best, places) = (candidates.map(appeal).collect::<Vec<_>>(), list.len());
        if best.len() > places {
            best.select_nth_unstable(places);
            best.truncate(places);
        }
        best.sort_unstable();
        self.red_focus[list.clone()].fill(NONE);
        self.red_focus[list]
            .iter_mut()
            .zip(best)
            .for_each(|(place, Reverse((.., node)))| *place = node);
    }

    fn red_summary(&self) -> [u32; 12] {
        let (env, nodes, here) =
            (&*self.env, self.graph.nodes, self.red_features(self.env.location));
        let prized =
            |w| self.candidates(w) & (self.word(HIGH_VALUE, w) | bit_in(w, self.graph.goal));
        let candidates = self.count_members(Group::Candidates);
        [
            self.float_of_progress(),
            float_of_few(env.stock),
            float_of_share(env.compromised.min(nodes), nodes),
            float_of_share(candidates.min(nodes), nodes),
            float_of_few(env.compromised),
            float_of_few(candidates),
            float_of_few(self.words().map(|w| prized(w).count_ones()).sum()),
            float_if(env.stock > 0),
            float_if(env.location != NONE),
            here[8],
            here[10],
            float_of_units(self.ordinary_skill()),
        ]
    }

    pub fn observe_red_focus(&mut self, body: &mut [u32]) {
        self.fill_red_focus_list();
        let rows = std::iter::once(self.red_summary())
            .chain(self.red_focus.iter().map(|&node| self.red_features(node)));
        body.as_chunks_mut().0.iter_mut().zip(rows).for_each(|(out, row)| *out = row);
    }
}
