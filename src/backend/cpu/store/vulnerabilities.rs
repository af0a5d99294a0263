//! The twin of `shaders/store/vulnerabilities.wgsl`.

use super::Game;
use crate::host::bits::nodes_in;
use crate::host::words::{from_two, to_two};
use crate::scenario::draws::For;
use crate::scenario::record::SLOT;
use crate::scenario::record::plane::EDITED;
use crate::scenario::rules::NONE;
use crate::scenario::tables::byte_of;

impl Game<'_> {
    pub fn loaded_vulnerability(&self, node: u32) -> u32 {
        self.table(self.graph.vulnerabilities, node / 2) >> (16 * (node % 2)) & 0xffff
    }

    pub fn vulnerability(&self, node: u32) -> u32 {
        if self.has(EDITED, node) {
            self.own[node as usize].into()
        } else {
            self.loaded_vulnerability(node)
        }
    }

    fn zone_sum(&self) -> (u64, u32) {
        let [low, high, count] = self.zone_sums[self.actor as usize];
        (from_two([low, high]), count)
    }

    fn set_zone_sum(&mut self, sum: u64, count: u32) {
        let [low, high] = to_two(sum);
        self.zone_sums[self.actor as usize] = [low, high, count];
    }

    pub fn sum_zones(&mut self) {
        for defender in 0..self.layout.defenders {
            self.actor = defender;
            let nodes = self.words().flat_map(|w| nodes_in(w, self.zone(w)));
            let (sum, count) = self.sum_onto((0, 0), nodes);
            self.set_zone_sum(sum, count);
        }
        self.actor = 0;
    }

    fn sum_onto(&self, start: (u64, u32), nodes: impl Iterator<Item = u32>) -> (u64, u32) {
        nodes.fold(start, |(sum, count), node| {
            (sum + u64::from(self.vulnerability(node)), count + 1)
        })
    }

    pub fn summed_vulnerabilities(&self) -> (u64, u32) {
        if !self.layout.zoned_summaries {
            return (from_two(self.env.vulnerability_sum), self.present_count());
        }
        let own = (0..self.env.placed).filter(|&slot| self.decoy_owner(slot) == self.actor);
        let (sum, count) = self.sum_onto(self.zone_sum(), own.map(|slot| self.layout.nodes + slot));
        (sum, count.max(1))
    }

    pub fn set_vulnerability(&mut self, node: u32, old: u32, value: u32) {
        self.own[node as usize] = value as u16;
        self.bytes[node as usize] = byte_of(value) as u8;
        self.set_to(EDITED, node, true);
        let sum = from_two(self.env.vulnerability_sum) + u64::from(value);
        self.env.vulnerability_sum = to_two(sum.wrapping_sub(old.into()));
        if self.layout.zoned_summaries && node < self.layout.nodes {
            let (sum, count) = self.zone_sum();
            self.set_zone_sum(sum.wrapping_add(value.into()).wrapping_sub(old.into()), count);
        }
    }

    fn drawn_bases(&self, quad: u32) -> [u32; 4] {
        let mut bases = self.draw_at(0, For::Base, quad, 0).map(|roll| self.random_base(roll));
        if self.graph.stated != NONE {
            for (node, base) in (4 * quad..self.graph.nodes).zip(&mut bases) {
                if self.table(self.graph.stated, node / 32) >> (node % 32) & 1 != 0 {
                    *base = self.loaded_vulnerability(node);
                }
            }
        }
        bases
    }

    pub fn base_vulnerability(&self, node: u32) -> u32 {
        if let Some(slot) = node.checked_sub(self.layout.nodes) {
            return self.slots[SLOT * slot as usize + 2] & 0xffff;
        }
        let base = match self.graph.redraw_vulnerabilities {
            0 => self.loaded_vulnerability(node),
            _ => self.drawn_bases(node / 4)[node as usize % 4],
        };
        if self.is_fixed(node, node) { base.min(self.graph.lower) } else { base }
    }

    pub fn redraw_vulnerabilities(&mut self) {
        self.env.vulnerability_sum = [0; 2];
        for quad in 0..self.graph.nodes.div_ceil(4) {
            for (node, base) in (4 * quad..self.graph.nodes).zip(self.drawn_bases(quad)) {
                self.set_vulnerability(node, 0, base);
            }
        }
    }
}
