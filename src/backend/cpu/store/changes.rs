//! The twin of `shaders/store/changes.wgsl`.

use super::Game;
use super::graph::{Edge, OUTWARD};
use crate::host::bits::{bit, nodes_in};
use crate::scenario::record::SLOT;
use crate::scenario::record::plane::*;
use crate::scenario::rules::NONE;

#[derive(Clone, Copy, Default)]
pub struct Node {
    pub compromised: bool,
    pub seen: bool,
    pub alarmed: bool,
    pub isolated: bool,
    pub vulnerability: u32,
}

impl Game<'_> {
    #[inline]
    pub fn node_state(&self, node: u32) -> Node {
        Node {
            compromised: self.has(COMPROMISED, node),
            seen: self.has(SEEN, node),
            alarmed: self.alarmed_word(node / 32) & bit(node) != 0,
            isolated: self.is_isolated(node),
            vulnerability: self.vulnerability(node),
        }
    }

    fn update_exposure(&mut self, node: u32) {
        self.set_to(EXPOSED, node, self.source_of(node) != NONE);
    }

    fn update_exposure_around(&mut self, node: u32) {
        let row = self.wires(node, OUTWARD);
        for index in 0..row.length {
            let (w, mask) = self.wire(row, index);
            nodes_in(w, mask).for_each(|other| self.update_exposure(other));
        }
    }

    fn set_flags(&mut self, node: u32, before: Node, after: Node) {
        let recount = |count: u32, before, after| count + u32::from(after) - u32::from(before);
        if self.has(HIGH_VALUE, node) {
            self.env.high_values_lost =
                recount(self.env.high_values_lost, before.compromised, after.compromised);
        }
        self.env.compromised = recount(self.env.compromised, before.compromised, after.compromised);
        self.env.seen = recount(self.env.seen, before.seen, after.seen);
        self.env.isolated = recount(self.env.isolated, before.isolated, after.isolated);
        self.set_to(COMPROMISED, node, after.compromised);
        self.set_to(SEEN, node, after.seen);
        self.set_to(ISOLATED, node, after.isolated);
    }

    pub fn update_node(&mut self, node: u32, before: Node, after: Node) {
        let relinks = after.isolated != before.isolated;
        if relinks || after.compromised != before.compromised || after.seen != before.seen {
            self.set_flags(node, before, after);
            if before.compromised || after.compromised {
                self.update_exposure_around(node);
            }
        }
        if after.alarmed != before.alarmed {
            self.set_to(ALARM, node, after.alarmed);
        }
        if relinks {
            self.update_exposure(node);
            self.note_relinked();
        }
        let is_new = self.is_decoy(node) && !self.has(EDITED, node);
        if after.vulnerability != before.vulnerability || is_new {
            self.set_vulnerability(node, before.vulnerability, after.vulnerability);
        }
    }

    pub fn move_decoy(&mut self, slot: u32, edge: Edge, base: u32) {
        let old = if slot < self.env.placed { self.decoy_edge(slot) } else { edge };
        self.env.placed = self.env.placed.max(slot + 1);
        let owner = if self.layout.zoned { self.actor } else { 0 };
        let ways = if self.is_fixed(edge.low, edge.high) { 0 } else { edge.ways };
        let notes = [edge.low | ways, edge.high, owner << 16 | base];
        self.slots[SLOT * slot as usize..][..SLOT].copy_from_slice(&notes);
        self.set_to(HAS_DECOY_EDGE, old.low, false);
        self.set_to(HAS_DECOY_EDGE, old.high, false);
        for other in 0..self.env.placed {
            self.set_to(HAS_DECOY_EDGE, self.decoy_edge(other).low, true);
            self.set_to(HAS_DECOY_EDGE, self.decoy_edge(other).high, true);
        }
        for changed in [edge.low, edge.high, old.low, old.high, self.layout.nodes + slot] {
            self.update_exposure(changed);
        }
        self.note_relinked();
    }
}
