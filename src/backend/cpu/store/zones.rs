//! The twin of `shaders/store/zones.wgsl`.

use super::Game;
use super::graph::bit_in;
use crate::host::bits::bit;
use crate::scenario::record::SLOT;

impl Game<'_> {
    pub fn decoy_owner(&self, slot: u32) -> u32 {
        self.slots[SLOT * slot as usize + 2] >> 16
    }

    #[inline]
    pub fn zone(&self, w: u32) -> u32 {
        if self.layout.zoned { self.own_zone(w) } else { u32::MAX }
    }

    /// It stays out of line, so that the loops which ask about every link remain small.
    #[inline(never)]
    fn own_zone(&self, w: u32) -> u32 {
        let nodes =
            self.table_word(self.graph.zones + self.actor * self.graph.nodes.div_ceil(32), w);
        let own = (0..self.env.placed).filter(|&slot| self.decoy_owner(slot) == self.actor);
        own.fold(nodes, |nodes, slot| nodes | bit_in(w, self.layout.nodes + slot))
    }

    pub fn is_own(&self, node: u32) -> bool {
        self.is_present(node) && self.zone(node / 32) & bit(node) != 0
    }

    pub fn last_scan(&self) -> u32 {
        self.scans.get(self.actor as usize).copied().unwrap_or(self.env.last_scan)
    }

    pub fn note_scan(&mut self) {
        let next_step = self.env.t + 1;
        *self.scans.get_mut(self.actor as usize).unwrap_or(&mut self.env.last_scan) = next_step;
    }

    /// Where the acting defender's focus list lies among all.
    pub fn focus_places(&self) -> std::ops::Range<usize> {
        let start = (self.actor % self.layout.views * self.layout.focus) as usize;
        start..start + self.layout.focus as usize
    }

    pub fn focus_list(&self) -> &[u32] {
        &self.focus[self.focus_places()]
    }
}
