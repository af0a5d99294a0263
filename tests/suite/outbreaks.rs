//! The `ranked` layout, the defenders `idle`, `camp` and `contain`, and availability.

use netsiege::ActionKind::*;
use netsiege::ndarray::Array2;
use netsiege::{Batch, Builder, Network, Observation, Policy};
use netsiege::{RANKED_NODE_FEATURES, RANKED_SUMMARY_FEATURES};

use crate::common::on_cpu;

const ACTIONS: &str = "blue_uses_isolate_node blue_uses_reconnect_node blue_uses_do_nothing \
    lose_when_high_value_node_lost=false";

/// The hub 0 has the neighbours 1 to 5, and the path 5 - 6 - 7 - 8 follows.
const BROOM: [(u32, u32); 8] = [(0, 1), (0, 2), (0, 3), (0, 4), (0, 5), (5, 6), (6, 7), (7, 8)];

fn policy(name: &str) -> Policy {
    name.parse().unwrap()
}

/// Red never plays, and enters at the last node.
fn calm(edges: &[(u32, u32)], changes: &str) -> Builder {
    let last = edges.iter().map(|&(a, b)| a.max(b)).max().unwrap();
    let network = Network::from_edges(last as usize + 1, edges, false).unwrap();
    let changes = format!("{ACTIONS} grace_period_length=1000 {changes}");
    on_cpu("default", &changes).network(network).entry([last]).reward_terms(true)
}

fn starting_with(builder: &Builder, compromised: &[usize]) -> Batch {
    let mut batch = builder.build().unwrap();
    let held = Array2::from_shape_fn((1, batch.plan().nodes), |at| compromised.contains(&at.1));
    batch.set_starting_state(held.view(), held.mapv(|_| false).view()).unwrap();
    batch.reset().unwrap();
    batch
}

fn play_everywhere(batch: &mut Batch, kind: netsiege::ActionKind, place: u32) {
    let action = batch.action(kind, place).unwrap();
    batch.step(&vec![action; batch.envs() * batch.plan().seats]).unwrap();
}

/// The kind and the node of each of the step's actions.
fn played(batch: &mut Batch, name: &str) -> Vec<(i32, i32)> {
    batch.step_with(policy(name)).unwrap();
    let frame = batch.read().unwrap();
    let terms = (0..batch.plan().seats).map(|seat| frame.reward_terms_of(seat).unwrap());
    terms.map(|terms| (terms[[0, 1]], terms[[0, 2]])).collect()
}

/// Those of a node that the first environment lists.
fn features_of<const N: usize>(batch: &mut Batch, node: i32, names: [&str; N]) -> [f32; N] {
    let frame = batch.read().unwrap();
    let seen = frame.observations();
    let place = seen.focus_nodes().unwrap().iter().position(|&each| each == node).unwrap();
    let column = |name| RANKED_NODE_FEATURES.iter().position(|&each| each == name).unwrap();
    names.map(|name| seen.flat().unwrap()[[0, 16 * (1 + place) + column(name)]])
}

#[track_caller]
fn assert_near<const N: usize>(found: [f32; N], expected: [f32; N]) {
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6);
    assert!(is_near, "{found:?} is not {expected:?}");
}

#[test]
fn the_list_has_seen_nodes_first_and_then_those_most_at_risk() {
    let builder = calm(&BROOM, "").observation(Observation::Ranked(4));
    let batch = &mut starting_with(&builder, &[5, 1]);
    play_everywhere(batch, Scan, 0);
    let frame = batch.read().unwrap();
    // Node 5 has two unseen neighbours, and node 1 one. The hub and node 6 lie beside them.
    assert_eq!(frame.observations().focus_nodes().unwrap().row(0).to_vec(), [5, 1, 0, 6]);
    // The hub has five neighbours, of which two are seen, and their degrees add up to six.
    let names = ["degree", "unseen_neighbours", "seen_neighbours", "reach"];
    assert_near(features_of(batch, 0, names), [5.0 / 9.0, 3.0 / 7.0, 2.0 / 3.0, 6.0 / 26.0]);
    // Two nodes are spreading, none was attacked, and two are threatened.
    let view = batch.read().unwrap().observations().flat().unwrap().to_owned();
    assert_near([4, 6, 7].map(|at| view[[0, at]]), [2.0 / 6.0, 0.0, 2.0 / 10.0]);
}

/// Blue loses with four of the nine nodes.
const SHARE: &str =
    "lose_when_n_percent_of_nodes_lost percentage_of_nodes_compromised_equals_loss=0.4";
const COUNTS_ISOLATED: &str = "game_rules.blue_loss_condition.n_percent_nodes_lost.counts_isolated";

/// Plays an action on a node, wherever the first environment lists it.
fn play_on_listed(batch: &mut Batch, kind: netsiege::ActionKind, node: i32) {
    let listed = batch.read().unwrap().observations().focus_nodes().unwrap().to_owned();
    play_everywhere(batch, kind, listed.iter().position(|&each| each == node).unwrap() as u32);
}

#[test]
fn isolated_nodes_count_towards_a_loss_if_asked_and_a_compromised_one_only_once() {
    let is_lost_after = |changes: &str, isolated: &[u32]| {
        let builder = calm(&BROOM, changes).autoreset(netsiege::AutoReset::Disabled);
        let batch = &mut starting_with(&builder, &[1, 2]);
        isolated.iter().for_each(|&node| play_everywhere(batch, IsolateNode, node));
        play_everywhere(batch, DoNothing, 0);
        batch.statistics().unwrap().episodes == 1
    };
    let counted = format!("{SHARE} {COUNTS_ISOLATED}");
    assert!(is_lost_after(&counted, &[3, 4]));
    assert!(!is_lost_after(&counted, &[1, 2, 3]));
    assert!(!is_lost_after(SHARE, &[3, 4]));
    // The switch belongs to the share, and means nothing without it.
    let all_nodes = format!("lose_when_all_nodes_lost {COUNTS_ISOLATED}");
    assert!(!is_lost_after(&all_nodes, &[0, 3, 4, 5, 6, 7, 8]));
}

#[test]
fn the_summary_shows_the_room_to_a_loss_and_how_far_the_actions_go() {
    for (counts, room) in [("", 3.0), (COUNTS_ISOLATED, 2.0)] {
        let builder = calm(&BROOM, &format!("{SHARE} {counts} max_steps=12"));
        let batch = &mut starting_with(&builder.observation(Observation::Ranked(9)), &[1]);
        play_everywhere(batch, Scan, 0);
        play_on_listed(batch, IsolateNode, 4);
        let view = batch.read().unwrap().observations().flat().unwrap().to_owned();
        let column = |name| RANKED_SUMMARY_FEATURES.iter().position(|&it| it == name).unwrap();
        let found = ["danger", "means", "scarcity"].map(|name| view[[0, column(name)]]);
        assert_near(found, [8.0 / (8.0 + room), 10.0 / 19.0, 10.0 / (10.0 + 4.0 * room)]);
    }
}

#[test]
fn isolated_nodes_are_listed_from_the_safest_to_reconnect_and_keep_their_neighbours() {
    let batch = &mut calm(&BROOM, "").observation(Observation::Ranked(28)).build().unwrap();
    for node in [0, 8, 6, 1] {
        play_on_listed(batch, IsolateNode, node);
    }
    let listed = batch.read().unwrap().observations().focus_nodes().unwrap().row(0).to_vec();
    // Node 8 has as few neighbours as node 1, but is the entry.
    assert_eq!(listed[..4], [1, 6, 0, 8]);
    assert_near(features_of(batch, 0, ["isolated", "unseen_neighbours"]), [1.0, 4.0 / 8.0]);
}

#[test]
fn contain_cleans_and_reconnects_only_where_isolation_has_a_price() {
    for (counts, is_released) in [("", false), (COUNTS_ISOLATED, true)] {
        let builder = calm(&BROOM, &format!("{SHARE} {counts} max_steps=9"));
        let batch = &mut starting_with(&builder, &[1]);
        for kind in [Scan, IsolateNode] {
            play_everywhere(batch, kind, u32::from(kind != Scan));
        }
        let actions = [(); 6].map(|()| played(batch, "contain")).concat();
        let when = |kind| actions.iter().position(|&action| action == (kind as i32, 1));
        assert_eq!(when(ReconnectNode).is_some(), is_released, "{actions:?}");
        assert!(!is_released || when(MakeNodeSafe).unwrap() < when(ReconnectNode).unwrap());
    }
}

#[test]
fn ranked_remembers_when_a_node_was_seen_and_cleaned_even_through_a_snapshot() {
    let builder = calm(&BROOM, "").observation(Observation::Ranked(9));
    let batch = &mut starting_with(&builder, &[5]);
    let lately = |batch: &mut Batch| features_of(batch, 5, ["lately_seen", "lately_cleaned"]);
    for (kind, expected) in [(DoNothing, 0.0), (Scan, 1.0), (Scan, 0.5), (DoNothing, 1.0 / 3.0)] {
        play_everywhere(batch, kind, 0);
        assert_near(lately(batch), [expected, 0.0]);
    }
    let snapshot =
        netsiege::Snapshot::from_bytes(&batch.snapshot(&[0]).unwrap().to_bytes()).unwrap();
    for step in 0..20 {
        play_everywhere(batch, if step == 0 { MakeNodeSafe } else { DoNothing }, 0);
        assert_near(lately(batch), [0.0, if step < 15 { 1.0 / (step + 1) as f32 } else { 0.0 }]);
    }
    batch.restore(&snapshot, &[0]).unwrap();
    assert_near(lately(batch), [1.0 / 3.0, 0.0]);

    // Another layout takes the same game, and gives it back without the history.
    let mut packed = builder.observation(Observation::Packed).build().unwrap();
    packed.restore(&snapshot, &[0]).unwrap();
    batch.restore(&packed.snapshot(&[0]).unwrap(), &[0]).unwrap();
    assert_near(lately(batch), [1.0, 0.0]);
    play_everywhere(batch, MakeNodeSafe, 0);
    batch.reset().unwrap();
    assert_near(lately(batch), [0.0, 0.0]);
}

#[test]
fn an_attacked_node_is_unscanned_until_the_next_scan() {
    let failing = "grace_period_length=0 red_skill=0 red_uses_zero_day_action=false";
    let batch = &mut calm(&BROOM, failing).observation(Observation::Ranked(9)).build().unwrap();
    let (mut attacked_at, mut scanned_at) = (None, 0);
    for step in 1..40 {
        play_everywhere(batch, if step % 4 == 0 { Scan } else { DoNothing }, 0);
        scanned_at = if step % 4 == 0 { step } else { scanned_at };
        attacked_at = batch.state().unwrap().attacked[[0, 8]].then_some(step).or(attacked_at);
        let lately = attacked_at.map_or(0.0, |at| 1.0 / (1 + step - at) as f32);
        let expected = [lately, f32::from(attacked_at > Some(scanned_at))];
        assert_near(features_of(batch, 8, ["lately_attacked", "unscanned"]), expected);
    }
    assert!(attacked_at.is_some());
}

#[test]
fn ranked_and_contain_give_away_no_unseen_compromise() {
    let builder = calm(&BROOM, "").observation(Observation::Ranked(6)).action_masks(true).envs(8);
    let [mut safe, mut held] = [&[][..], &[0, 6]].map(|nodes| starting_with(&builder, nodes));
    for kind in [DoNothing, IsolateNode, ReduceVulnerability, ReconnectNode, MakeNodeSafe] {
        let [ours, theirs] = [&mut safe, &mut held].map(|batch| {
            play_everywhere(batch, kind, 0);
            let words = batch.read().unwrap().observations().words().to_vec();
            (words, batch.agent_actions(&policy("contain").into()).unwrap())
        });
        assert_eq!(ours, theirs, "{kind:?}");
    }
}

#[test]
fn a_nodes_number_does_not_change_how_often_it_is_listed() {
    // All 20 nodes of a ring are alike but for the entry, which takes one of the five places.
    let ring: Vec<_> = (0..20).map(|node| (node, (node + 1) % 20)).collect();
    let mut batch = calm(&ring, "").observation(Observation::Ranked(5)).envs(1900).build().unwrap();
    let mut listed = [0; 20];
    let frame = batch.read().unwrap();
    frame.observations().focus_nodes().unwrap().for_each(|&node| listed[node as usize] += 1);
    assert_eq!(listed[19], 1900);
    assert!(listed[..19].iter().all(|count| (330..470).contains(count)), "{listed:?}");
}

#[test]
fn contain_plays_its_best_actions_on_distinct_nodes_under_any_layout() {
    for layout in ["packed", "focus:9", "ranked:9"] {
        let builder = calm(&BROOM, "").actions_per_step(3).observation(layout.parse().unwrap());
        let batch = &mut starting_with(&builder, &[0, 6]);
        play_everywhere(batch, Scan, 0);
        // The hub has five neighbours to infect, and node 6 only two. Both matter more than a scan.
        let expected = [(IsolateNode as i32, 0), (MakeNodeSafe as i32, 6), (Scan as i32, -1)];
        assert_eq!(played(batch, "contain"), expected, "{layout}");
        let next = played(batch, "contain");
        assert!(next.contains(&(MakeNodeSafe as i32, 0)), "{layout}: {next:?}");
    }
}

#[test]
fn contain_takes_an_unseen_attacker_for_compromised_unless_it_was_just_cleaned() {
    let failing = "grace_period_length=0 red_skill=0 red_uses_zero_day_action=false \
        chance_to_spread_to_connected_node=1";
    let builder = calm(&BROOM, failing).observation(Observation::Ranked(9));
    for (kind, is_cleaned) in [(DoNothing, true), (MakeNodeSafe, false)] {
        let batch = &mut starting_with(&builder, &[6]);
        play_on_listed(batch, kind, 6);
        assert_near(features_of(batch, 6, ["seen", "attacking"]), [0.0, 1.0]);
        assert_eq!(played(batch, "contain") == [(MakeNodeSafe as i32, 6)], is_cleaned);
    }
}

#[test]
fn camp_cleans_the_entry_nodes_in_turn_and_idle_does_nothing() {
    let builder = calm(&BROOM, "blue_uses_do_nothing=false").entry([2, 4, 7]).actions_per_step(2);
    let batch = &mut builder.build().unwrap();
    let turns = [(); 2].map(|()| played(batch, "camp")).concat();
    assert_eq!(turns, [2, 4, 7, 2].map(|node| (MakeNodeSafe as i32, node)));
    assert_eq!(played(batch, "idle"), [(DoNothing as i32, -1); 2]);
}

#[test]
fn availability_counts_safe_connected_nodes_and_nothing_after_a_loss() {
    let builder = on_cpu("ring:nodes=12", "max_steps=40 blue_uses_isolate_node").envs(6);
    let mut batch = builder.autoreset(netsiege::AutoReset::Disabled).build().unwrap();
    assert_eq!(batch.statistics().unwrap().availability, None);
    batch.measure_availability().unwrap();
    let mut expected = 0.0;
    for step in 1..=40 {
        batch.step_with(Policy::Random).unwrap();
        let state = batch.state().unwrap();
        let counts = |(env, node): (usize, usize)| {
            node < 12 && state.step[env] == step && !state.isolated[[env, node]]
        };
        let safe = state.compromised.indexed_iter().filter(|&(at, &held)| counts(at) && !held);
        expected += safe.count() as f64 / (12.0 * 40.0 * 6.0);
    }
    let statistics = batch.statistics().unwrap();
    assert!(statistics.blue_wins < 6, "some episode should end early");
    assert!((statistics.availability.unwrap() - expected).abs() < 1e-6);
}
