//! The twin of `shaders/store/distances.wgsl`. It searches afresh where the shader mends, so each
//! checks the other.

use super::Game;
use super::graph::INWARD;
use crate::host::bits::{members, nodes_in, set_of};
use crate::scenario::record::plane::HIGH_VALUE;
use crate::scenario::rules::NONE;

impl Game<'_> {
    fn goals(&self) -> Vec<u32> {
        match self.rules.red.seeks_high_values {
            true => members(self.planes[HIGH_VALUE]).collect(),
            false => vec![self.graph.goal],
        }
    }

    /// Each node that any of `starts` reaches, with its hops.
    pub fn search(&self, starts: &[u32], outward: bool) -> Vec<(u32, u32)> {
        let mut visited = set_of(starts.iter().copied(), self.layout.words);
        let (mut reached, mut next) = (Vec::from_iter(starts.iter().map(|&start| (start, 0))), 0);
        while let Some(&(node, hops)) = reached.get(next) {
            for (w, mask) in self.links(node, outward) {
                reached.extend(
                    nodes_in(w, mask & !visited[w as usize]).map(|other| (other, hops + 1)),
                );
                visited[w as usize] |= mask;
            }
            next += 1;
        }
        reached
    }

    fn hops_are_live(&self) -> bool {
        self.rules.red.seeks_high_values
            || self.layout.live_hops
                && self.env.isolated + self.env.placed + self.layout.fix_room > 0
    }

    pub fn start_hops(&mut self) {
        self.env.hops_known &= u32::from(self.env.isolated + self.layout.fix_room == 0);
    }

    pub fn update_hops(&mut self) {
        if self.hops_are_live() && self.env.hops_known == 0 {
            self.work.fill(NONE);
            for (node, hops) in self.search(&self.goals(), INWARD) {
                self.work[node as usize] = hops;
            }
            self.env.hops_known = 1;
        }
    }

    pub fn hops_of(&self, node: u32) -> u32 {
        if self.hops_are_live() {
            self.work[node as usize]
        } else {
            self.table(self.graph.hops, node)
        }
    }

    pub fn note_relinked(&mut self) {
        self.env.hops_known = 0;
    }
}
