//! The twin of `shaders/store/trail.wgsl`.

use std::sync::atomic::Ordering::Relaxed;

use super::Game;
use super::graph::{INWARD, bit_in};
use super::pick::nth_member;
use super::results::Ports;
use crate::backend::cpu::math::random::below;
use crate::host::bits::{self, bit, members, nodes_in};
use crate::scenario::draws::For;
use crate::scenario::launch::job;
use crate::scenario::record::LOST;
use crate::scenario::record::plane::{COMPROMISED, HIGH_VALUE};
use crate::scenario::rules::NONE;
use crate::scenario::trail::*;

pub const ANY_NEIGHBOUR: u32 = NONE - 1;

impl Game<'_> {
    pub fn drawing_index(&self, ports: &Ports) -> u32 {
        ports.global_index ^ if self.layout.trails { self.tail[TRAIL_DRAWS] } else { 0 }
    }

    fn fallen(&self, w: u32) -> u32 {
        self.tail[TRAIL_NOTES + w as usize]
    }

    fn came_by_at(&self, node: u32) -> usize {
        TRAIL_NOTES + (self.layout.words + node) as usize
    }

    /// The source of each arc.
    fn sources(&self) -> &[u32] {
        &self.tables[(self.layout.arcs_at + self.layout.nodes + 1) as usize..]
    }

    pub fn swap_word(&mut self, at: u32, ports: &mut Ports) {
        let at = self.tail_at(at);
        std::mem::swap(&mut self.tail[at], &mut ports.actions[0]);
    }

    pub fn rests(&self, ports: &Ports) -> bool {
        let limit = self.launch.episode_limit;
        let is_done = limit != 0 && ports.totals[0] >= limit;
        self.launch.job != job::SWAP && (is_done || self.tail[TRAIL_ROLE] == SITS_OUT)
    }

    fn count_at_node(&self, node: u32, counter: usize, amount: u32, ports: &Ports) {
        ports.traffic[NODE_COUNTERS * node as usize + counter].fetch_add(amount, Relaxed);
    }

    fn count_at_arc(&self, arc: u32, counter: usize, amount: u32, ports: &Ports) {
        let arcs = &ports.traffic[NODE_COUNTERS * self.layout.nodes as usize..];
        arcs[ARC_COUNTERS * arc as usize + counter].fetch_add(amount, Relaxed);
    }

    fn arc_between(&self, source: u32, node: u32) -> u32 {
        let [first, end] = [node, node + 1].map(|node| self.table(self.layout.arcs_at, node));
        let sources = &self.sources()[first as usize..end as usize];
        first + sources.partition_point(|&other| other < source) as u32
    }

    fn drawn_source(&self, node: u32, origin: u32) -> u32 {
        let possible = self.links(node, INWARD).map(|(w, mask)| {
            let from = if origin == ANY_NEIGHBOUR { NONE } else { bit_in(w, origin) };
            (w, mask & self.word(COMPROMISED, w) & self.fallen(w) & from)
        });
        let count = possible.clone().map(|(_, mask)| mask.count_ones()).sum();
        let roll = self.draw(For::Trail, node, 0)[0];
        let source = nth_member(possible, below(roll, count)).unwrap_or(NONE);
        if !self.is_decoy(source) {
            return source;
        }
        let edge = self.decoy_edge(source - self.layout.nodes);
        let other = edge.low + edge.high - node;
        if self.fallen(other / 32) & bit(other) != 0 { other } else { NONE }
    }

    fn count_fall(&mut self, node: u32, source: u32, ports: &Ports) {
        self.count_at_node(node, NODE_FALLS, 1, ports);
        self.count_at_node(node, NODE_STEPS, self.env.t + 1, ports);
        let mut arc = NONE;
        if source == NONE {
            self.count_at_node(node, NODE_FROM_OUTSIDE, 1, ports);
        } else {
            arc = self.arc_between(source, node);
            self.count_at_arc(arc, ARC_CROSSINGS, 1, ports);
        }
        let at = self.came_by_at(node);
        self.tail[at] = arc;
    }

    pub fn extend_trail(&mut self, origin: u32, ports: &Ports) {
        if self.tail[TRAIL_ROLE] == IS_COUNTED {
            for w in self.words() {
                let fresh = self.word(COMPROMISED, w) & !self.fallen(w);
                for node in nodes_in(w, fresh & bits::below(w, self.layout.nodes)) {
                    self.count_fall(node, self.drawn_source(node, origin), ports);
                }
            }
        }
        let both = self.tail[TRAIL_NOTES..].iter_mut().zip(self.planes[COMPROMISED].iter());
        both.for_each(|(fallen, held)| *fallen |= held);
        self.tail[TRAIL_CLOSEST] = self.tail[TRAIL_CLOSEST].max(self.env.compromised);
    }

    pub fn start_trail(&mut self, ports: &Ports) {
        self.tail[TRAIL_NOTES..][..self.layout.words as usize].fill(0);
        self.tail[TRAIL_CLOSEST] = 0;
        self.extend_trail(NONE, ports);
    }

    fn fatal(&self, w: u32) -> u32 {
        let score = &self.rules.score;
        (u32::from(score.lose_high_value) * self.word(HIGH_VALUE, w))
            | (u32::from(score.lose_goal) * bit_in(w, self.graph.goal))
    }

    fn blame_routes(&self, ports: &Ports) {
        let held = || members(self.planes[COMPROMISED]);
        let is_fatal = |node: u32| self.fatal(node / 32) & bit(node) != 0;
        let count = held().filter(|&node| is_fatal(node)).count() as u32;
        let shares = if count == 0 { self.env.compromised } else { count };
        let blame = (FULL_BLAME / shares.max(1)).max(1);
        for mut node in
            held().filter(|&node| !self.is_decoy(node) && (count == 0 || is_fatal(node)))
        {
            loop {
                self.count_at_node(node, NODE_BLAME, blame, ports);
                let arc = self.tail[self.came_by_at(node)];
                if arc == NONE {
                    break;
                }
                self.count_at_arc(arc, ARC_BLAME, blame, ports);
                node = self.sources()[arc as usize];
            }
        }
    }

    fn hops_left(&self) -> u32 {
        let mut reached: Vec<u32> = self.words().map(|w| self.fatal(w)).collect();
        let mut frontier: Vec<u32> = members(&reached).collect();
        for hops in 0..OUT_OF_REACH {
            if frontier.iter().any(|&node| self.fallen(node / 32) & bit(node) != 0) {
                return hops;
            }
            for node in std::mem::take(&mut frontier) {
                let row = self.wires(node, INWARD);
                for (w, mask) in (0..row.length).map(|index| self.wire(row, index)) {
                    frontier.extend(nodes_in(w, mask & !reached[w as usize]));
                    reached[w as usize] |= mask;
                }
            }
        }
        OUT_OF_REACH
    }

    pub fn end_trail(&mut self, ports: &Ports) {
        self.extend_trail(NONE, ports);
        if self.env.ending != LOST {
            self.tail[TRAIL_CLOSEST] |= self.hops_left() << HOPS_SHIFT;
        } else if self.tail[TRAIL_ROLE] == IS_COUNTED {
            self.blame_routes(ports);
        }
    }
}
