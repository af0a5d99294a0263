//! The twin of `shaders/hooks/questions.wgsl`.

use crate::backend::cpu::math::random::{below, philox};
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::graph::OUTWARD;
use crate::host::bits::{self, nodes_in};
use crate::scenario::draws::For;
use crate::scenario::hooks::Role;
use crate::scenario::hooks::program::Question;
use crate::scenario::record::plane::*;
use crate::scenario::rules::NONE;

pub const MILLIONTHS: u32 = 1_000_000;

#[inline(always)]
pub fn roll([episode, t]: [u32; 2], key: [u32; 2], node: u32, count: u32) -> u32 {
    below(philox([episode, t, (For::Hook as u32) << 24 | node, count], key)[0], MILLIONTHS)
}

impl Game<'_> {
    fn zone_number(&self, node: u32) -> u32 {
        let slot = node.checked_sub(self.layout.nodes);
        match self.graph.zone_numbers {
            NONE => 0,
            numbers => self.table(numbers, slot.map_or(node, |slot| self.decoy_edge(slot).low)),
        }
    }

    fn neighbour_from(&self, node: u32, least: u32) -> u32 {
        let row = self.neighbours(node, OUTWARD);
        let first = row.stored.partition_point(|&[w, _]| w < least / 32);
        let mut links = (first..row.length).map(|index| self.link(row, index));
        links
            .find_map(|(w, mask)| nodes_in(w, mask & !bits::below(w, least)).next())
            .unwrap_or(NONE)
    }

    /// The machine makes its own rolls, many at once.
    pub fn answer(&self, role: Role, question: Question, node: u32, other: u32) -> u32 {
        match question {
            Question::NeighbourFrom if !self.is_present(node) => NONE,
            _ if !self.is_present(node) => 0,
            Question::Part(part) => self.fact(role, node, part),
            Question::IsEntry => self.has(ENTRY, node).into(),
            Question::IsHighValue => self.has(HIGH_VALUE, node).into(),
            Question::Zone => self.zone_number(node),
            Question::Degree => self.count_neighbours(node, COMPROMISED).0,
            Question::NeighbourFrom => self.neighbour_from(node, other),
            Question::Roll => 0,
        }
    }
}
