//! Components, diameter and centrality.

use super::{Links, Network};
use crate::host::bits::bit;

impl Links {
    /// Each node's component, named by its lowest node. The links must be two-way.
    pub(crate) fn components(&self) -> Vec<u32> {
        let mut roots: Vec<u32> = (0..self.nodes()).collect();
        let mut visited = vec![0; roots.len().div_ceil(32)];
        for root in 0..self.nodes() {
            if visited[root as usize / 32] & bit(root) == 0 {
                self.search(root, &mut visited, |_, node| roots[node as usize] = root);
            }
        }
        roots
    }
}

impl Network {
    /// The number of connected components, with direction ignored.
    pub fn component_count(&self) -> usize {
        (0..).zip(self.two_way().components()).filter(|(node, root)| node == root).count()
    }

    /// A lower bound on the diameter of the largest component, from four sweeps that each start at
    /// the furthest node of the last. It is exact on trees and rings.
    pub(crate) fn diameter_estimate(&self) -> u32 {
        let links = self.two_way();
        let mut sizes = vec![0u32; self.node_count()];
        links.components().iter().for_each(|&root| sizes[root as usize] += 1);
        let mut start = (0..links.nodes()).max_by_key(|&root| sizes[root as usize]).unwrap_or(0);
        let mut longest = 0;
        for _ in 0..4 {
            let reached =
                links.distances(start).into_iter().zip(0..).filter(|&(h, _)| h != u32::MAX);
            (longest, start) = reached.max().unwrap_or_default();
        }
        longest
    }

    /// Eigenvector centrality as YT gets it, or `None` when 500 rounds don't settle it.
    pub(crate) fn centrality(&self) -> Option<Vec<f64>> {
        let (links, nodes) = (self.two_way(), self.node_count() as f64);
        let mut last = vec![1.0 / nodes; self.node_count()];
        for _ in 0..500 {
            let gather =
                |node| links.of(node).fold(last[node as usize], |sum, n| sum + last[n as usize]);
            let mut next: Vec<f64> = (0..links.nodes()).map(gather).collect();
            let length = next.iter().map(|value| value * value).sum::<f64>().sqrt();
            next.iter_mut().for_each(|value| *value /= length);
            if next.iter().zip(&last).map(|(a, b)| (a - b).abs()).sum::<f64>() < nodes * 1e-6 {
                return Some(next);
            }
            last = next;
        }
        None
    }
}
