//! The plans that one would make from the graph alone, which a searched plan is shown beside.

use foldhash::HashMap;

use super::lab::Survey;
use super::min_cut::Cutter;
use super::options::Options;
use crate::Network;
use crate::batch::Fix;
use crate::network::Dice;

/// Betweenness and minimum cuts are sampled, where all of them would visit more edges than this.
const VISITED_EDGES: usize = 20_000_000;
/// The draws of entry and high-value nodes that get a minimum cut, and the largest that is sought.
const MOST_DRAWS: usize = 256;
const LARGEST_CUT: usize = 256;

/// The rule that draws its changes afresh for each episode.
pub(super) const RANDOM: &str = "random";

/// A rule, with its order of cuts and its order of hardenings. Either may be empty.
pub(super) struct Rule {
    pub name: &'static str,
    pub orders: [Vec<Fix>; 2],
}

/// All but the random one, which has no order.
pub(super) struct SimpleRules(pub [Rule; 4]);

/// How many shortest paths pass each node and edge, by Brandes's algorithm from a sample of sources.
fn betweenness(network: &Network) -> HashMap<Fix, f64> {
    let (links, nodes) = (network.out(), network.node_count());
    let starts: Vec<_> = links.starts().map(|start| start as usize).collect();
    let targets: Vec<u32> = (0..links.nodes()).flat_map(|node| links.of(node)).collect();
    let (mut at_nodes, mut at_arcs) = (vec![0.0; nodes], vec![0.0; targets.len()]);
    let count = (VISITED_EDGES / (targets.len() + nodes)).max(8);
    for source in some_of(nodes, count, &mut Dice::new(0)) {
        let (mut hops, mut paths) = (vec![u32::MAX; nodes], vec![0.0; nodes]);
        (hops[source], paths[source]) = (0, 1.0);
        let (mut order, mut next) = (vec![source], 0);
        while let Some(&node) = order.get(next) {
            for other in targets[starts[node]..starts[node + 1]].iter().map(|&it| it as usize) {
                if hops[other] == u32::MAX {
                    hops[other] = hops[node] + 1;
                    order.push(other);
                }
                if hops[other] == hops[node] + 1 {
                    paths[other] += paths[node];
                }
            }
            next += 1;
        }
        let mut beyond = vec![0.0; nodes];
        for &node in order.iter().rev() {
            for arc in starts[node]..starts[node + 1] {
                let other = targets[arc] as usize;
                if hops[other] == hops[node] + 1 {
                    let share = paths[node] / paths[other] * (1.0 + beyond[other]);
                    at_arcs[arc] += share;
                    beyond[node] += share;
                }
            }
            at_nodes[node] += if node == source { 0.0 } else { beyond[node] };
        }
    }
    let mut scores: HashMap<_, _> = (0..).map(Fix::harden).zip(at_nodes).collect();
    let arcs = (0..links.nodes()).flat_map(|node| links.of(node).map(move |to| Fix::cut(node, to)));
    arcs.zip(at_arcs).for_each(|(cut, paths)| *scores.entry(cut).or_default() += paths);
    scores
}

/// Up to `count` different numbers below `end`, by Floyd's algorithm.
fn some_of(end: usize, count: usize, dice: &mut Dice) -> Vec<usize> {
    let mut chosen = indexmap::IndexSet::new();
    for last in end.saturating_sub(count)..end {
        if !chosen.insert(dice.below(last as u32 + 1) as usize) {
            chosen.insert(last);
        }
    }
    chosen.into_iter().collect()
}

/// In how many of the episodes' minimum cuts each edge is, and each node on its far side.
fn in_minimum_cuts(network: &Network, options: &Options, survey: &Survey) -> HashMap<Fix, f64> {
    let most = (VISITED_EDGES / 16 / network.edge_count()).clamp(4, MOST_DRAWS);
    let mut draws: Vec<_> =
        survey.trails.iter().take(most).map(|it| (&it.entry, &it.prized)).collect();
    draws.dedup();
    let mut counts = HashMap::default();
    // A host may be hardened behind a link that may not be cut.
    for limits in [Some(options), None] {
        let mut cutter = Cutter::new(network, limits, &[]);
        for (entry, prized) in &draws {
            for (from, to) in cutter.cuts(entry, prized, LARGEST_CUT).into_iter().take(1).flatten()
            {
                let fix = if limits.is_some() { Fix::cut(from, to) } else { Fix::harden(to) };
                *counts.entry(fix).or_default() += 1.0;
            }
        }
    }
    counts
}

impl SimpleRules {
    /// Each order has up to `count` changes.
    pub fn new(network: &Network, options: &Options, survey: &Survey, count: usize) -> Self {
        let rule = |name, score: &dyn Fn(Fix) -> f64| Rule {
            name,
            orders: [true, false]
                .map(|cuts| options.joined(&[], options.ranked(cuts, score), count)),
        };
        let links = network.two_way();
        let degrees: Vec<_> =
            (0..links.nodes()).map(|node| f64::from(links.degree(node))).collect();
        let vector = network.centrality().unwrap_or_else(|| vec![1.0; degrees.len()]);
        // An edge scores the product of its ends.
        let product = |values: &[f64], Fix([a, b])| values[a as usize] * values[b as usize];
        let (paths, in_cuts) = (betweenness(network), in_minimum_cuts(network, options, survey));
        let most_paths = paths.values().copied().fold(1.0, f64::max);
        // Betweenness breaks the ties within a cut, and fills a plan that is longer than the cuts.
        let by_cuts = |fix| in_cuts.get(&fix).unwrap_or(&0.0) + paths[&fix] / most_paths;
        Self([
            rule("degree", &|fix| product(&degrees, fix)),
            rule("betweenness", &|fix| paths[&fix]),
            rule("eigenvector", &|fix| product(&vector, fix)),
            rule("minimum cut", &by_cuts),
        ])
    }

    pub fn orders(&self) -> impl Iterator<Item = &Vec<Fix>> {
        self.0.iter().flat_map(|rule| &rule.orders).filter(|order| !order.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn betweenness_counts_the_shortest_paths_of_every_ordered_pair() {
        // A square, and a tail at node 3.
        let edges = [(0, 1), (0, 2), (1, 3), (2, 3), (3, 4)];
        let paths = betweenness(&Network::from_edges(5, &edges, false).unwrap());
        assert_eq!(
            [0, 1, 2, 3, 4].map(|node| paths[&Fix::harden(node)]),
            [1.0, 2.0, 2.0, 7.0, 0.0]
        );
        assert_eq!(edges.map(|(a, b)| paths[&Fix::cut(a, b)]), [5.0, 5.0, 7.0, 7.0, 8.0]);
    }
}
