//! The twin of `shaders/observe/nodes.wgsl`.

use crate::backend::cpu::store::Game;

impl Game<'_> {
    pub fn observe_nodes(&self, body: &mut [u32]) {
        for (node, place) in (0..).zip(body.chunks_mut(self.place_length(12))) {
            self.write_place(node, &self.features(node), place);
        }
    }
}
