//! The twin of `shaders/observe/row.wgsl`.

use crate::backend::cpu::store::Game;
use crate::scenario::observation::Observation;
use crate::scenario::rules::NONE;

impl Game<'_> {
    fn observe_for_defender(&mut self, row: &mut [u32]) {
        let layout = self.layout;
        let (row, mask) = row.split_at_mut(4 * layout.mask_at as usize);
        let (row, list) = row.split_at_mut(4 * layout.list_at as usize);
        let (row, decoys) = row.split_at_mut(4 * layout.decoys_at as usize);
        let (body, scalars) = row.split_at_mut(4 * layout.scalars_at as usize);
        match layout.observation {
            Observation::Packed => self.observe_packed(body),
            Observation::Yt => self.observe_yt(body),
            Observation::Nodes => self.observe_nodes(body),
            Observation::Focus(_) => self.observe_focus(body),
            Observation::Ranked(_) => self.observe_ranked(body),
            Observation::Bits(flags) => self.observe_bits(flags, body),
        }
        scalars[..3].copy_from_slice(&self.scalars());
        scalars[3] = self.env.graph;
        for (slot, ends) in (0..).zip(decoys.as_chunks_mut().0) {
            let edge = (self.rules.shown.show_links && self.is_own(layout.nodes + slot))
                .then(|| self.decoy_edge(slot));
            *ends = edge.map_or([NONE; 2], |edge| [edge.low, edge.high]);
        }
        for (index, node) in list.iter_mut().enumerate() {
            *node = self.focus_list().get(index).copied().unwrap_or(NONE);
        }
        for (number, valid) in (0..).zip(bytemuck::cast_slice_mut::<u32, u8>(mask)) {
            *valid = (layout.masks && self.is_valid(number)).into();
        }
    }

    pub fn observe(&mut self, mut row: &mut [u32]) {
        if self.layout.blue_views > 0 {
            self.find_attention();
        }
        for defender in 0..self.layout.blue_views {
            self.actor = defender;
            let view = row.split_off_mut(..4 * self.layout.view_quads as usize);
            self.observe_for_defender(view.unwrap_or_default());
        }
        self.actor = 0;
        if !row.is_empty() {
            self.observe_for_red(row);
        }
    }
}
