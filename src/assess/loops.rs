//! Which links can go, while every host stays connected to the rest.
//!
//! Each link that a spanning tree leaves out closes one loop, and gets 128 random bits. A link's
//! *label* is the XOR of the bits of all the loops that pass it. A loop crosses the border of any part
//! of the network an even number of times, so the labels on that border cancel. A cut therefore parts
//! hosts if its label is an XOR of those of earlier cuts, as a bridge's 0 always is. Other labels
//! cancel only by a chance of 1 in 2^28 or less, and then a harmless cut is passed over.

use crate::Network;
use crate::batch::Fix;

pub(super) struct Loops {
    /// Each node's parent in the tree, which for a root is itself, and the label of the link to it.
    parents: Vec<u32>,
    labels: Vec<u128>,
}

fn bits_of(cut: Fix) -> u128 {
    xxhash_rust::xxh3::xxh3_128(cut.0.map(u32::to_le_bytes).as_flattened())
}

impl Loops {
    pub fn new(network: &Network) -> Self {
        let (links, nodes) = (network.two_way(), network.node_count());
        let (mut parents, mut order, mut next) = (vec![u32::MAX; nodes], Vec::new(), 0);
        for root in 0..links.nodes() {
            if parents[root as usize] == u32::MAX {
                parents[root as usize] = root;
                order.push(root);
            }
            while let Some(&node) = order.get(next) {
                for other in links.of(node) {
                    if parents[other as usize] == u32::MAX {
                        parents[other as usize] = node;
                        order.push(other);
                    }
                }
                next += 1;
            }
        }
        let mut loops = Self { parents, labels: vec![0; nodes] };
        for cut in network.edges().map(|(low, high)| Fix::cut(low, high)) {
            if loops.child_end(cut).is_none() {
                cut.0.iter().for_each(|&end| loops.labels[end as usize] ^= bits_of(cut));
            }
        }
        // A loop passes the link above a node if just one of its closing link's ends lies below.
        for &node in order.iter().rev() {
            let label = loops.labels[node as usize];
            loops.labels[loops.parents[node as usize] as usize] ^= label;
        }
        loops
    }

    /// The end that is further from the root, if the link is in the tree.
    fn child_end(&self, Fix([a, b]): Fix) -> Option<u32> {
        let is_below = |&[node, other]: &[u32; 2]| self.parents[node as usize] == other;
        [[a, b], [b, a]].into_iter().find(is_below).map(|[node, _]| node)
    }

    /// A cut's label, less all that `earlier` can cancel. Those must be what this gave for the cuts
    /// before it, in their order. It is 0 if the cut parts hosts that those left connected.
    pub fn left_of(&self, cut: Fix, earlier: &[u128]) -> u128 {
        let label = self.child_end(cut).map_or_else(|| bits_of(cut), |it| self.labels[it as usize]);
        earlier.iter().fold(label, |label, other| label.min(label ^ other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::Dice;

    #[test]
    fn a_label_cancels_just_when_its_cut_makes_one_more_component() {
        for seed in 0..30 {
            let mut dice = Dice::new(seed);
            let pairs = (0..30).map(|_| (dice.below(16), dice.below(16))).filter(|(a, b)| a != b);
            let mut network = Network::from_edges(16, &Vec::from_iter(pairs), false).unwrap();
            let (loops, mut earlier) = (Loops::new(&network), Vec::new());
            let mut cuts: Vec<_> = network.edges().map(|(a, b)| Fix::cut(a, b)).collect();
            while !cuts.is_empty() {
                let cut = cuts.swap_remove(dice.below(cuts.len() as u32) as usize);
                let (before, left) = (network.component_count(), loops.left_of(cut, &earlier));
                network = network.without_edges([cut.0]);
                assert_eq!(left == 0, network.component_count() > before, "seed {seed}, {cut:?}");
                earlier.push(left);
            }
        }
    }
}
