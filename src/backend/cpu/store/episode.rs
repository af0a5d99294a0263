//! The twin of `shaders/store/episode.wgsl`.

use super::Game;
use super::tallies::Attack;
use crate::scenario::record::plane::*;

impl Game<'_> {
    pub fn clear_nodes(&mut self) {
        let graph = self.graph;
        self.env.vulnerability_sum = [graph.sum_low, graph.sum_high];
        self.planes[..START_COMPROMISED].iter_mut().for_each(|plane| plane.fill(0));
        self.planes[ALARM].fill(0);
        self.slots.fill(0);
        self.scans.fill(0);
        self.forget_history();
        for w in self.words() {
            if graph.entry_draws == 0 {
                self.raise(ENTRY, w, self.table_word(graph.entry, w));
            }
            if graph.high_value_draws == 0 {
                self.raise(HIGH_VALUE, w, self.table_word(graph.high_value, w));
            }
        }
    }

    pub fn apply_fixes(&mut self) {
        self.enforce_fixes();
        let hardened: Vec<_> = self.fixes().filter(|[a, b]| a == b).collect();
        for [node, _] in hardened {
            let old = self.vulnerability(node);
            self.set_vulnerability(node, old, old.min(self.graph.lower));
        }
    }

    pub fn apply_starting_state(&mut self) {
        for w in self.words() {
            self.raise(ISOLATED, w, self.word(START_ISOLATED, w) & self.present(w));
            self.env.isolated += self.word(ISOLATED, w).count_ones();
            let taken = self.word(START_COMPROMISED, w) & self.present(w);
            self.note_attacks(w, Attack { taken, ..Attack::default() });
        }
        self.settle_attacks();
    }
}
