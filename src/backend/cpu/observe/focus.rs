//! The twin of `shaders/observe/focus.wgsl`, `urgent.wgsl` and `focus_list.wgsl`.

use crate::backend::cpu::store::Game;
use crate::host::bits::{bit, nodes_in};
use crate::scenario::hooks::Role;
use crate::scenario::record::plane::*;
use crate::scenario::rules::NONE;

const EIGHTHS: [usize; 10] = [1, 5, 5, 6, 6, 7, 8, 8, 8, 8];

impl Game<'_> {
    fn urgent(&self, urgency: usize, w: u32) -> u32 {
        let nodes = match urgency {
            0 => self.prized(w),
            1 => self.shown(SEEN, w) & self.shown(ATTACKING, w),
            2 | 7 => self.shown(SEEN, w),
            3 | 8 => self.needing_attention(w),
            4 => self.shown(ISOLATED, w),
            5 => self.shown(ATTACKED, w),
            6 => self.shown(ENTRY, w),
            _ => self.present(w) & self.zone(w),
        };
        nodes & !self.marked[w as usize]
    }

    fn fill_focus_list(&mut self) {
        self.marked.fill(0);
        let places = self.focus_places();
        let mut filled = places.start;
        for (urgency, eighths) in EIGHTHS.into_iter().enumerate() {
            if matches!(urgency, 3 | 8) && !self.rules.hooks.has(Role::NeedsAttention) {
                continue;
            }
            let limit = places.start + (places.len() * eighths).div_ceil(8);
            for w in self.words() {
                if filled == limit {
                    break;
                }
                for node in nodes_in(w, self.urgent(urgency, w)).take(limit - filled) {
                    self.focus[filled] = node;
                    self.marked[w as usize] |= bit(node);
                    filled += 1;
                }
            }
        }
        self.focus[filled..places.end].fill(NONE);
    }

    pub fn observe_focus(&mut self, body: &mut [u32]) {
        self.fill_focus_list();
        let (summary, places) = body.split_at_mut(12);
        summary.copy_from_slice(&self.summary());
        for (place, &node) in places.chunks_mut(self.place_length(12)).zip(self.focus_list()) {
            self.write_place(node, &self.features(node), place);
        }
    }
}
