//! The twin of `shaders/store/ranking.wgsl`. It keeps each node beside its key.

use super::Game;
use crate::scenario::draws::For;
pub(crate) use crate::scenario::tables::PLACES;
use crate::scenario::tables::key_value;

pub fn key_of(value: u32, node: u32, salt: [u32; 2]) -> u32 {
    let mixed = node.wrapping_add(salt[0]).wrapping_mul(0x7feb_352d) % PLACES;
    let place = (mixed ^ mixed >> 11 ^ salt[1]).wrapping_mul(0x846c_a68b) % PLACES;
    if value == 0 { 0 } else { key_value(value) + place }
}

impl Game<'_> {
    pub fn ranking_salt(&self) -> [u32; 2] {
        let [first, second, ..] = self.draw_at(0, For::Ties, 1, 0);
        [first, second]
    }

    #[inline]
    pub fn standing(&self, node: u32) -> [u32; 2] {
        if node >= self.layout.nodes {
            return [2, 0];
        }
        let both = self.table(self.graph.standings, node);
        [both & 0xffff, both >> 16]
    }
}
