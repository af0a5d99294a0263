//! The twin of `shaders/observe/own_features.wgsl`.

use bytemuck::cast_slice_mut;

use crate::backend::cpu::store::Game;
use crate::scenario::hooks::Role;

impl Game<'_> {
    /// Writes the floats of a node's place: the `usual` ones, then the hooks' features, then zeros.
    #[inline]
    pub fn write_place(&self, node: u32, usual: &[u32], place: &mut [u32]) {
        let (first, own) = place.split_at_mut(usual.len());
        first.copy_from_slice(usual);
        if !own.is_empty() {
            own.fill(0);
            let hooks = self.rules.own.of_role(Role::Feature).filter(|_| self.is_own(node));
            for (float, hook) in own.iter_mut().zip(hooks) {
                *float = (self.call_on(hook, node) as f32 * (1.0 / 255.0)).to_bits();
            }
        }
    }

    /// The floats of a place that has so many without the hooks' features.
    pub fn place_length(&self, usual: usize) -> usize {
        usual + 4 * self.rules.hooks.feature_quads as usize
    }

    pub fn observe_own_rows(&self, rows: &mut [u32]) {
        rows.fill(0);
        let rows = rows.chunks_mut(4 * self.layout.chunks as usize).map(cast_slice_mut::<u32, u8>);
        for (row, hook) in rows.zip(self.rules.own.of_role(Role::Feature)) {
            self.visit(
                hook,
                |w| self.present(w) & self.zone(w),
                |answers| {
                    let bytes = row[32 * answers.w as usize..].iter_mut().zip(answers.numbers());
                    for (at, (byte, &number)) in bytes.enumerate() {
                        *byte = (number * (answers.nodes >> at & 1)) as u8;
                    }
                },
            );
        }
    }
}
