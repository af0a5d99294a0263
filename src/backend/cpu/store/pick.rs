//! The twin of `shaders/store/pick.wgsl`.

use super::Game;
use super::groups::Group;
use crate::backend::cpu::math::random::{below, finely_below};
use crate::host::bits::{bit, nodes_in};
use crate::scenario::draws::For;
use crate::scenario::record::plane::SEEN;
use crate::scenario::rules::{NONE, Weigh};

const BLIND_TRIES_ABOVE: u32 = 128;

/// The member of these (word, mask) pairs that has `rank` members before it.
pub fn nth_member(mut words: impl Iterator<Item = (u32, u32)>, mut rank: u32) -> Option<u32> {
    words.find_map(|(w, mask)| match rank.checked_sub(mask.count_ones()) {
        Some(left) => {
            rank = left;
            None
        }
        None => nodes_in(w, mask).nth(rank as usize),
    })
}

impl Game<'_> {
    fn rank(&self, weigh: Weigh, node: u32) -> u32 {
        match weigh {
            Weigh::ByCentrality => self.table(self.graph.entry_weights, node) >> 24,
            _ => !self.hops_of(node),
        }
    }

    fn weight(&self, weigh: Weigh, node: u32, best: u32) -> u32 {
        let degree = || self.count_neighbours(node, SEEN).0;
        match weigh {
            Weigh::ByNothing => 1,
            Weigh::ByDegree => degree(),
            Weigh::ByInverseDegree => {
                0x400_0000u32.checked_div(degree()).unwrap_or(10 * 0x400_0000)
            }
            Weigh::ByVulnerability => self.vulnerability(node),
            Weigh::ByInverseVulnerability => 0x4000_0000 / self.vulnerability(node).max(1),
            Weigh::ByCentrality => {
                let floating = self.table(self.graph.entry_weights, node);
                (floating & 0xff_ffff) << 6 >> (best - (floating >> 24)).min(31)
            }
            _ if self.hops_of(node) == NONE => 0,
            Weigh::ByLeastHops => u32::from(!self.hops_of(node) == best),
            Weigh::ByNearness => 0x4000_0000 >> (2 * (self.hops_of(node) - !best).min(15)),
            Weigh::ByHops => self.hops_of(node),
            Weigh::ByInverseHops => 0x4000_0000 / (1 + self.hops_of(node)),
        }
    }

    fn try_blindly(&self, group: Group, roll: u32) -> Option<u32> {
        let mut node = below(roll, self.present_count());
        if node >= self.graph.nodes {
            node += self.layout.nodes - self.graph.nodes;
        }
        (self.members(group, node / 32) & bit(node) != 0).then_some(node)
    }

    pub fn pick_in_turn(&self, group: Group, turn: u32) -> Option<u32> {
        let position = turn % self.count_members(group).max(1);
        nth_member(self.words().map(|w| (w, self.members(group, w))), position)
    }

    pub fn pick_evenly(&self, group: Group, purpose: For, index: u32) -> Option<u32> {
        if self.graph.nodes > BLIND_TRIES_ABOVE {
            let found = self
                .draw(purpose, index, 1)
                .into_iter()
                .find_map(|roll| self.try_blindly(group, roll));
            if found.is_some() {
                return found;
            }
        }
        let rank = finely_below(self.draw(purpose, index, 0), self.count_members(group));
        nth_member(self.words().map(|w| (w, self.members(group, w))), rank)
    }

    pub fn pick_weighted(
        &self,
        group: Group,
        weigh: Weigh,
        purpose: For,
        index: u32,
    ) -> Option<u32> {
        let members = || self.words().flat_map(|w| nodes_in(w, self.members(group, w)));
        let best = match weigh {
            Weigh::ByLeastHops | Weigh::ByNearness | Weigh::ByCentrality => {
                members().map(|node| self.rank(weigh, node)).max()?
            }
            _ => 0,
        };
        let total: u64 = members().map(|node| u64::from(self.weight(weigh, node, best))).sum();
        let ([first, second, ..], high) = (self.draw(purpose, index, 0), (total >> 32) as u32);
        let point = u64::from(first) * u64::from(high)
            + u64::from(below(second, high))
            + u64::from(below(first, total as u32));
        let mut passed = 0;
        members().find(|&node| {
            passed += u64::from(self.weight(weigh, node, best));
            point < passed
        })
    }
}
