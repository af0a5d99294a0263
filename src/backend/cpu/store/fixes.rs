//! The twin of `shaders/store/fixes.wgsl`.

use super::Game;
use super::graph::bit_in;
use crate::host::bits::bit;
use crate::scenario::fixes::{FIX_SLOT, fixes_in_force, mark_fixed};

impl Game<'_> {
    /// A word of the record's last part, which has the trail and the fixes.
    #[inline]
    pub fn tail_at(&self, offset: u32) -> usize {
        (offset - self.layout.trail_at) as usize
    }

    pub fn fixes(&self) -> impl Iterator<Item = [u32; 2]> + '_ {
        let length = FIX_SLOT * self.layout.fix_room as usize;
        fixes_in_force(&self.tail[self.tail_at(self.layout.fixes_at)..][..length])
    }

    #[inline]
    pub fn fixed_with(&self, node: u32, w: u32) -> u32 {
        let has_fixes = self.tail[self.tail_at(self.layout.fixed_at + node / 32)] & bit(node) != 0;
        if has_fixes { self.search_fixes(node, w) } else { 0 }
    }

    #[cold]
    fn search_fixes(&self, node: u32, w: u32) -> u32 {
        let own = self.fixes().filter(|ends| ends.contains(&node));
        own.fold(0, |others, [a, b]| others | bit_in(w, a + b - node))
    }

    pub fn is_fixed(&self, node: u32, other: u32) -> bool {
        self.layout.fix_room > 0 && self.fixed_with(node, other / 32) & bit(other) != 0
    }

    pub fn lift_fixes(&mut self) {
        let start = self.tail_at(self.layout.fixed_at);
        self.tail[start..][..self.layout.words as usize].fill(0);
    }

    pub fn enforce_fixes(&mut self) {
        let start = self.tail_at(self.layout.fixed_at);
        let (fixed, slots) = self.tail[start..].split_at_mut(self.layout.words as usize);
        let slots = &mut slots[..FIX_SLOT * self.layout.fix_room as usize];
        slots.chunks_mut(FIX_SLOT).for_each(|slot| slot.copy_within(..2, 2));
        mark_fixed(fixed, slots);
    }
}
