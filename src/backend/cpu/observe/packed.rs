//! The twin of `shaders/observe/packed.wgsl`.

use crate::backend::cpu::math::vectors::{lay_over, transpose_planes};
use crate::backend::cpu::store::Game;
use crate::host::bits::members;
use crate::scenario::record::plane::*;
use bytemuck::{cast_slice, cast_slice_mut};

const SEEN_FLAG: u8 = 1;
const GOAL_FLAG: u8 = 1 << 6;
const PRESENT_FLAG: u8 = 1 << 7;

impl Game<'_> {
    /// Clears the bytes of the nodes outside the zone.
    fn within_zone(&self, bytes: &mut [u8]) {
        for (w, bytes) in (0..).zip(bytes.chunks_mut(32)) {
            let zone = self.zone(w);
            (0..).zip(bytes).for_each(|(at, byte)| *byte *= (zone >> at & 1u32) as u8);
        }
    }

    pub fn observe_packed(&self, body: &mut [u32]) {
        let (body, own) = body.split_at_mut(8 * self.layout.chunks as usize);
        if !own.is_empty() {
            self.observe_own_rows(own);
        }
        self.observe_whole_network(body);
        if self.layout.zoned {
            body.chunks_mut(body.len() / 2).for_each(|row| self.within_zone(cast_slice_mut(row)));
        }
    }

    fn observe_whole_network(&self, body: &mut [u32]) {
        let (flags, bytes) = body.split_at_mut(body.len() / 2);
        let (flags, bytes): (&mut [u8], &mut [u8]) = (cast_slice_mut(flags), cast_slice_mut(bytes));
        let planes = [SEEN, ATTACKED, ATTACKING, HIGH_VALUE, ENTRY, ISOLATED];
        let visible =
            planes.iter().rfold(0, |bits, &plane| bits << 1 | u8::from(self.shows(plane)));
        let planes = planes.map(|plane| cast_slice(self.planes[plane]));
        transpose_planes(planes, visible, PRESENT_FLAG, flags.as_chunks_mut().0);
        members(self.planes[ALARM]).for_each(|node| flags[node as usize] |= visible & SEEN_FLAG);
        let nodes = self.graph.nodes as usize;
        for (node, flags) in (self.graph.nodes..).zip(&mut flags[nodes..]) {
            *flags &= if self.is_present(node) { u8::MAX } else { !PRESENT_FLAG };
        }
        if let Some(flags) = flags.get_mut(self.graph.goal as usize) {
            *flags |= if self.rules.shown.show_goal { GOAL_FLAG } else { 0 };
        }

        if !self.rules.shown.show_vulnerability {
            return bytes.fill(0);
        }
        let shared: &[u8] = cast_slice(&self.tables[self.graph.bytes as usize..]);
        bytes[..nodes].copy_from_slice(&shared[..nodes]);
        bytes[nodes..].fill(0);
        lay_over(
            cast_slice(self.planes[EDITED]),
            self.bytes.as_chunks().0,
            bytes.as_chunks_mut().0,
        );
    }
}
