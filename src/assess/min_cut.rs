//! The fewest links that part some nodes from others.

use foldhash::HashMap;

use super::options::Options;
use crate::Network;
use crate::batch::Fix;
use crate::network::Links;

/// A flow of one unit along each edge that may be cut, and of any amount along the others.
pub(super) struct Cutter<'a> {
    network: &'a Network,
    links: std::sync::Arc<Links>,
    /// With none, any edge may be cut.
    options: Option<&'a Options>,
    /// The edges among these are gone already.
    plan: &'a [Fix],
    flow: HashMap<(u32, u32), i32>,
}

impl<'a> Cutter<'a> {
    pub fn new(network: &'a Network, options: Option<&'a Options>, plan: &'a [Fix]) -> Self {
        Self { network, links: network.two_way(), options, plan, flow: HashMap::default() }
    }

    fn capacity(&self, from: u32, to: u32) -> i32 {
        let cut = Fix::cut(from, to);
        if !self.network.has_edge(from, to) || self.plan.contains(&cut) {
            return 0;
        }
        if self.options.is_none_or(|options| options.has(cut)) { 1 } else { i32::MAX }
    }

    /// Searches from `starts` along the edges that can take more, or against them if not `forward`.
    /// Returns the node that each was reached from, and the first of `ends` that was.
    fn search(
        &self,
        starts: &[u32],
        ends: &[u32],
        forward: bool,
    ) -> (Vec<Option<u32>>, Option<u32>) {
        let mut before = vec![None; self.network.node_count()];
        starts.iter().for_each(|&node| before[node as usize] = Some(node));
        let mut queue = std::collections::VecDeque::from_iter(starts.iter().copied());
        while let Some(node) = queue.pop_front() {
            for next in self.links.of(node) {
                let (from, to) = if forward { (node, next) } else { (next, node) };
                let used = || self.flow.get(&(from, to)).copied().unwrap_or(0);
                if before[next as usize].is_none() && used() < self.capacity(from, to) {
                    before[next as usize] = Some(node);
                    if ends.binary_search(&next).is_ok() {
                        return (before, Some(next));
                    }
                    queue.push_back(next);
                }
            }
        }
        (before, None)
    }

    /// The arcs of the minimum cut that lies nearest to the sinks, and of that nearest to the sources.
    /// There are none if a cut needs more than `most` edges.
    pub fn cuts(&mut self, sources: &[u32], sinks: &[u32], most: usize) -> Vec<Vec<(u32, u32)>> {
        let mut sinks: Vec<_> = sinks.iter().copied().filter(|it| !sources.contains(it)).collect();
        sinks.sort_unstable();
        self.flow.clear();
        for _ in 0..=most {
            let (before, Some(mut node)) = self.search(sources, &sinks, true) else {
                return vec![self.border(&sinks, false), self.border(sources, true)];
            };
            while let Some(earlier) = before[node as usize].filter(|&earlier| earlier != node) {
                *self.flow.entry((earlier, node)).or_default() += 1;
                *self.flow.entry((node, earlier)).or_default() -= 1;
                node = earlier;
            }
        }
        Vec::new()
    }

    /// The arcs with a flow that leave what `starts` reach, or enter what reaches them.
    fn border(&self, starts: &[u32], forward: bool) -> Vec<(u32, u32)> {
        let reached = self.search(starts, &[], forward).0;
        let is_reached = |node: u32| reached[node as usize].is_some();
        let crosses = |from, to| is_reached(from) == forward && is_reached(to) != forward;
        let used = self.flow.iter().filter(|&(&(from, to), &flow)| flow > 0 && crosses(from, to));
        let mut arcs: Vec<_> = used.map(|(&arc, _)| arc).collect();
        arcs.sort_unstable();
        arcs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_of_the_minimum_cuts_are_found() {
        // The shortest path 0-1-2-5 blocks both others, until its middle is pushed back.
        let edges = [(0, 1), (1, 2), (2, 5), (0, 3), (3, 6), (6, 2), (1, 4), (4, 7), (7, 5)];
        let network = Network::from_edges(8, &edges, true).unwrap();
        let mut cutter = Cutter::new(&network, None, &[]);
        assert_eq!(cutter.cuts(&[0], &[5], 2), [[(2, 5), (7, 5)], [(0, 1), (0, 3)]]);
        assert!(cutter.cuts(&[0], &[5], 1).is_empty());
        assert!(cutter.cuts(&[5], &[0], 2).iter().all(Vec::is_empty));
        let plan = [Fix::cut(4, 7)];
        assert_eq!(Cutter::new(&network, None, &plan).cuts(&[0], &[5], 2), [[(2, 5)], [(2, 5)]]);
    }
}
