//! The twin of `shaders/observe/features.wgsl`.

use super::common::{float_if, float_of_degree};
use crate::backend::cpu::math::numbers::{float_of_share, float_of_units};
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::graph::OUTWARD;
use crate::host::bits::bit;

impl Game<'_> {
    pub fn features(&self, node: u32) -> [u32; 12] {
        if !self.is_own(node) {
            return [0; 12];
        }
        let around = self.shown_in(self.neighbours(node, OUTWARD));
        let (mut features, shown) = ([0; 12], &self.rules.shown);
        features[..8]
            .copy_from_slice(&self.flags(node / 32).map(|flags| float_if(flags & bit(node) != 0)));
        features[8..].copy_from_slice(&[
            u32::from(shown.show_vulnerability) * float_of_units(self.vulnerability(node)),
            float_if(node >= self.layout.nodes),
            float_of_degree(around.all),
            float_of_share(around.seen, around.all),
        ]);
        features
    }
}
