//! The twin of `shaders/store/furthest.wgsl`.

use super::Game;
use super::graph::OUTWARD;
use crate::host::bits::{members, set_of};
use crate::scenario::draws::furthest;
use crate::scenario::record::plane::ENTRY;

impl Game<'_> {
    /// Marks the nodes furthest from the entry nodes.
    pub fn find_furthest(&mut self) {
        let mut reach = vec![(0, 0); self.graph.nodes as usize];
        for (node, hops) in
            members(self.planes[ENTRY]).flat_map(|entry| self.search(&[entry], OUTWARD))
        {
            let (sum, count) = &mut reach[node as usize];
            (*sum, *count) = (*sum + u64::from(hops), *count + 1);
        }
        self.marked
            .copy_from_slice(&set_of(furthest(&reach, self.graph.furthest), self.layout.words));
    }
}
