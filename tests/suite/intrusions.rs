//! A red that approaches the high-value nodes, and how `contain` and `ranked` meet it.

use netsiege::ActionKind::*;
use netsiege::ndarray::Array2;
use netsiege::{Builder, Network, Observation, Policy};

use crate::common::on_cpu;

const SETTING: &str = "red.target_mechanism.approach_high_value_nodes";

/// Red makes one attack in each step, and it succeeds. Blue is shown all.
fn on_a_path(nodes: u32, changes: &str) -> Builder {
    let edges = Vec::from_iter((1..nodes).map(|node| (node - 1, node)));
    let changes = format!(
        "{SETTING}.use red_chooses_target_at_random=false red_always_succeeds blue_uses_do_nothing \
         red_uses_zero_day_action=false red_uses_do_nothing_action=false \
         red_can_naturally_spread=false rules=corrected on_reset.draw_unstated {changes}"
    );
    on_cpu("default", &changes).network(Network::from_edges(nodes as usize, &edges, false).unwrap())
}

fn nodes_of(row: netsiege::ndarray::ArrayView1<bool>) -> Vec<usize> {
    row.indexed_iter().filter(|(_, on)| **on).map(|(node, _)| node).collect()
}

#[test]
fn each_hop_from_the_nearest_high_value_node_makes_a_victim_four_times_rarer() {
    // The entry nodes are 1, 2 and 3 hops from an end, so they weigh 16, 4 and 1.
    let builder = on_a_path(9, "").high_value([0, 8]).entry([1, 6, 3]).envs(4200);
    let mut batch = builder.build().unwrap();
    batch.step_with("idle".parse().unwrap()).unwrap();
    let held = batch.state().unwrap().compromised;
    for (node, expected) in [(1, 3200.0f64), (6, 800.0), (3, 200.0)] {
        let count = nodes_of(held.column(node)).len() as f64;
        assert!((count - expected).abs() < 4.0 * expected.min(1000.0).sqrt(), "{node}: {count}");
    }
}

#[test]
fn entry_nodes_are_drawn_far_from_each_episodes_high_value_node_if_enough_nodes_are() {
    let changes = format!("{SETTING}.entry_distance=5 placement.entry.count=2");
    let mut batch = on_a_path(9, &changes).envs(400).build().unwrap();
    let state = batch.state().unwrap();
    let mut is_ever_near = [false; 9];
    for env in 0..400 {
        let (prize, entries) = (nodes_of(state.high_value.row(env))[0], state.entry.row(env));
        let hops = Vec::from_iter(nodes_of(entries).iter().map(|entry| entry.abs_diff(prize)));
        assert!(hops.len() == 2 && !hops.contains(&0));
        is_ever_near[prize] |= hops.iter().any(|&hops| hops < 5);
    }
    // From the three nodes in the middle, at most one node is five hops away.
    assert_eq!(is_ever_near, [false, false, false, true, true, true, false, false, false]);
}

#[test]
fn contain_and_the_list_put_a_seen_node_first_if_it_is_nearer_the_prize() {
    let changes = "grace_period_length=1000 blue_uses_reduce_vulnerability=false";
    let builder = on_a_path(12, changes).high_value([0]).entry([11]).reward_terms(true);
    let mut batch = builder.observation(Observation::Ranked(2)).build().unwrap();
    let held = Array2::from_shape_fn((1, 12), |at| [1, 9].contains(&at.1));
    batch.set_starting_state(held.view(), held.mapv(|_| false).view()).unwrap();
    batch.reset().unwrap();
    let contain: Policy = "contain".parse().unwrap();
    let mut played = || {
        batch.step_with(contain).unwrap();
        let frame = batch.read().unwrap();
        let terms = frame.reward_terms_of(0).unwrap();
        (terms[[0, 1]], terms[[0, 2]], frame.observations().focus_nodes().unwrap().row(0).to_vec())
    };
    // Node 2 is not seen, but it lies beside one that is, and seven hops nearer than node 9.
    assert_eq!(played(), (Scan as i32, -1, vec![1, 2]));
    assert_eq!(played(), (MakeNodeSafe as i32, 1, vec![1, 2]));
}
