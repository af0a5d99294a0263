//! Where red's *trail* lies in a record, and its *traffic* among a batch's counters.
//!
//! A trail has its notes, then the plane of the nodes that have fallen, then for each of those the arc
//! that red came by. The traffic has the counters of every node, then those of every arc. An *arc* is
//! one direction of an edge.

use super::constants::shared_constants;
use crate::network::Network;

shared_constants! {
    "";
    /// A trail's notes. The environment draws as the one whose global index is its own XOR the first.
    TRAIL_DRAWS: usize = 0;
    TRAIL_ROLE: usize = 1;
    /// The most nodes that red held at once. After a win, the hops that red had left lie above them.
    TRAIL_CLOSEST: usize = 2;
    TRAIL_NOTES: usize = 3;
    HOPS_SHIFT: u32 = 24;
    /// So many hops stand for any more, and for no way at all.
    OUT_OF_REACH: u32 = 12;
    /// The roles beside 0, which only plays: adding to the traffic too, and taking no part.
    IS_COUNTED: u32 = 1;
    SITS_OUT: u32 = 2;
    /// A node's counters: its falls, the sum of their steps, those from no neighbour, and its blame.
    NODE_FALLS: usize = 0;
    NODE_STEPS: usize = 1;
    NODE_FROM_OUTSIDE: usize = 2;
    NODE_BLAME: usize = 3;
    NODE_COUNTERS: usize = 4;
    /// An arc's: the falls that came by it, and its blame.
    ARC_CROSSINGS: usize = 0;
    ARC_BLAME: usize = 1;
    ARC_COUNTERS: usize = 2;
    /// What a loss adds to the blame of each node and arc on its route, if it has only one.
    FULL_BLAME: u32 = 256;
}

/// Each arc as (source, target), in the order of their numbers.
pub(crate) fn arcs(network: &Network) -> impl Iterator<Item = (u32, u32)> + '_ {
    let links = network.incoming();
    (0..links.nodes()).flat_map(|node| links.of(node).map(move |source| (source, node)))
}

/// The number of the first arc into each node and one more, then each arc's source.
pub(super) fn table(network: &Network) -> impl Iterator<Item = u32> + '_ {
    network.incoming().starts().chain(arcs(network).map(|(source, _)| source))
}
