//! Where red went in many episodes, as the device has counted it.

use crate::Network;
use crate::batch::Fix;
use crate::scenario::trail::{ARC_BLAME, ARC_COUNTERS, NODE_BLAME, NODE_COUNTERS, NODE_FALLS};
use crate::scenario::trail::{ARC_CROSSINGS, arcs};

pub(super) struct Traffic {
    nodes: usize,
    /// Each arc as (target, source), which ascend.
    arcs: Vec<(u32, u32)>,
    counters: Vec<u64>,
}

impl Traffic {
    pub fn new(network: &Network) -> Self {
        let arcs: Vec<_> = arcs(network).map(|(source, target)| (target, source)).collect();
        let nodes = network.node_count();
        Self { nodes, counters: vec![0; NODE_COUNTERS * nodes + ARC_COUNTERS * arcs.len()], arcs }
    }

    pub fn add(&mut self, counters: &[u32]) {
        self.counters.iter_mut().zip(counters).for_each(|(sum, &more)| *sum += u64::from(more));
    }

    pub fn at_node(&self, node: u32, counter: usize) -> f64 {
        self.counters[NODE_COUNTERS * node as usize + counter] as f64
    }

    /// It is 0 where no edge leads that way.
    pub fn at_arc(&self, source: u32, target: u32, counter: usize) -> f64 {
        let at = |arc| NODE_COUNTERS * self.nodes + ARC_COUNTERS * arc + counter;
        self.arcs.binary_search(&(target, source)).map_or(0.0, |arc| self.counters[at(arc)] as f64)
    }

    fn at_fix(&self, fix: Fix, of_node: usize, of_arc: usize) -> f64 {
        match fix.0 {
            [a, b] if fix.is_cut() => self.at_arc(a, b, of_arc) + self.at_arc(b, a, of_arc),
            [node, _] => self.at_node(node, of_node),
        }
    }

    /// How often red took the node, or came by the edge, that a fix would change.
    pub fn uses(&self, fix: Fix) -> f64 {
        self.at_fix(fix, NODE_FALLS, ARC_CROSSINGS)
    }

    /// How much of that lay on the routes by which blue lost.
    pub fn blame(&self, fix: Fix) -> f64 {
        self.at_fix(fix, NODE_BLAME, ARC_BLAME)
    }
}
