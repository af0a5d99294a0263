//! The twin of `shaders/store/graph.wgsl`.

use super::Game;
use super::pick::nth_member;
use crate::backend::cpu::math::random::below;
use crate::host::bits::bit;
use crate::scenario::record::SLOT;
use crate::scenario::record::plane::*;
use crate::scenario::rules::NONE;
use crate::scenario::tables::{DOWNWARD, UPWARD};

pub const OUTWARD: bool = true;
pub const INWARD: bool = false;

#[derive(Clone, Copy, Default)]
pub struct Edge {
    pub low: u32,
    pub high: u32,
    pub ways: u32,
}

impl Edge {
    pub fn new(first: u32, second: u32) -> Self {
        Self { low: first & (UPWARD - 1), high: second, ways: first & (UPWARD | DOWNWARD) }
    }
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    node: u32,
    outward: bool,
    pub stored: &'a [[u32; 2]],
    pub length: usize,
}

pub fn bit_in(w: u32, node: u32) -> u32 {
    if node / 32 == w { bit(node) } else { 0 }
}

impl<'a> Game<'a> {
    pub fn decoy_edge(&self, slot: u32) -> Edge {
        Edge::new(self.slots[SLOT * slot as usize], self.slots[SLOT * slot as usize + 1])
    }

    #[inline]
    pub fn wires(&self, node: u32, outward: bool) -> Row<'a> {
        if node >= self.layout.nodes {
            return Row { node, outward, stored: &[], length: 2 };
        }
        let rows = if outward { self.graph.out_rows } else { self.graph.in_rows };
        let range = self.table(rows, node) as usize..self.table(rows, node + 1) as usize;
        let stored = self.tables[range].as_chunks().0;
        let tapped = self.env.placed > 0 && self.has(HAS_DECOY_EDGE, node);
        let extra = if tapped { self.layout.words - self.layout.nodes / 32 } else { 0 };
        Row { node, outward, stored, length: stored.len() + extra as usize }
    }

    fn wire_near_decoys(&self, row: Row, index: usize) -> (u32, u32) {
        let leads =
            |edge: Edge, upward: bool| edge.ways & if upward { UPWARD } else { DOWNWARD } != 0;
        if row.node >= self.layout.nodes {
            let edge = self.decoy_edge(row.node - self.layout.nodes);
            let end = if index == 1 { edge.high } else { edge.low };
            return (end / 32, if leads(edge, (index == 1) == row.outward) { bit(end) } else { 0 });
        }
        let extra = || [self.layout.nodes / 32 + (index - row.stored.len()) as u32, 0];
        let [w, mut mask] = row.stored.get(index).copied().unwrap_or_else(extra);
        for slot in 0..self.env.placed {
            let edge = self.decoy_edge(slot);
            if edge.low == row.node || edge.high == row.node {
                mask &= !bit_in(w, edge.low + edge.high - row.node);
                if index >= row.stored.len() && leads(edge, (edge.low == row.node) == row.outward) {
                    mask |= bit_in(w, self.layout.nodes + slot);
                }
            }
        }
        (w, mask)
    }

    #[inline]
    pub fn wire(&self, row: Row, index: usize) -> (u32, u32) {
        let (w, mask) = if row.length == row.stored.len() {
            row.stored[index].into()
        } else {
            self.wire_near_decoys(row, index)
        };
        (w, if self.layout.fix_room > 0 { mask & !self.fixed_with(row.node, w) } else { mask })
    }

    #[inline]
    pub fn neighbours(&self, node: u32, outward: bool) -> Row<'a> {
        let row = self.wires(node, outward);
        if self.is_isolated(node) { Row { length: 0, ..row } } else { row }
    }

    #[inline]
    pub fn link(&self, row: Row, index: usize) -> (u32, u32) {
        let (w, mask) = self.wire(row, index);
        (w, mask & !self.word(ISOLATED, w))
    }

    /// Today's neighbours as (word, mask), ascending.
    #[inline]
    pub fn links(
        &self,
        node: u32,
        outward: bool,
    ) -> impl DoubleEndedIterator<Item = (u32, u32)> + Clone + '_ {
        let row = self.neighbours(node, outward);
        (0..row.length).map(move |index| self.link(row, index))
    }

    pub fn count_neighbours(&self, node: u32, plane: usize) -> (u32, u32) {
        self.links(node, OUTWARD).fold((0, 0), |(all, members), (w, mask)| {
            (all + mask.count_ones(), members + (mask & self.word(plane, w)).count_ones())
        })
    }

    pub fn source_of(&self, node: u32) -> u32 {
        let highest = |(w, mask): (u32, u32)| {
            Some(w * 32 + (mask & self.word(COMPROMISED, w)).checked_ilog2()?)
        };
        self.links(node, INWARD).rev().find_map(highest).unwrap_or(NONE)
    }

    #[inline]
    pub fn expose_neighbours(&mut self, node: u32) {
        let row = self.neighbours(node, OUTWARD);
        for index in 0..row.length {
            let (w, mask) = self.link(row, index);
            self.raise(EXPOSED, w, mask);
        }
    }

    pub fn mark_neighbours(&mut self, node: u32, outward: bool) {
        let row = self.neighbours(node, outward);
        for index in 0..row.length {
            let (w, mask) = self.link(row, index);
            self.marked[w as usize] |= mask;
        }
    }

    pub fn compromised_neighbour(&self, node: u32, roll: u32) -> Option<u32> {
        let held = self.links(node, OUTWARD).map(|(w, mask)| (w, mask & self.word(COMPROMISED, w)));
        nth_member(held, below(roll, self.count_neighbours(node, COMPROMISED).1))
    }

    pub fn is_neighbour(&self, node: u32, other: u32) -> bool {
        self.links(node, OUTWARD).any(|(w, mask)| mask & bit_in(w, other) != 0)
    }

    pub fn mark_only_neighbours(&mut self, node: u32) {
        self.marked.fill(0);
        if node != NONE {
            self.mark_neighbours(node, OUTWARD);
        }
    }
}
