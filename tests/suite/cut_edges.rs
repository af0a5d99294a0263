//! An environment with cut edges plays the game of a network that lacks them.

use netsiege::ndarray::{Array3, array};
use netsiege::{AutoReset, Batch, Builder, Network, Observation, Policy, Snapshot};

use crate::common::{VARIANTS, in_full, in_parallel, on_cpu, shader_device};
use crate::random_games::Dice;

const ENVS: usize = 4;
/// Red heads for node 30 and spreads, and blue isolates nodes.
const RULES: &str = "rules=corrected max_steps=25 red_uses_spread_action red_uses_move_action \
    chance_to_spread_to_connected_node=0.5 red_chooses_target_at_random=false red_target_node=\"30\" \
    blue_uses_isolate_node blue_uses_reconnect_node graph_connectivity=false";

fn game(rules: &str) -> Builder {
    on_cpu("gnp:nodes=70,p=0.06", rules).entry([0, 1, 2]).envs(ENVS).autoreset(AutoReset::SameStep)
}

/// So many of the edges for each environment, with a gap among them.
fn some_cuts(batch: &Batch, count: usize, dice: &mut Dice) -> Array3<i64> {
    let edges: Vec<_> = batch.networks()[0].edges().collect();
    let mut cuts = Array3::from_elem((ENVS, count, 2), -1);
    for mut pair in cuts.rows_mut().into_iter().skip(1) {
        let (low, high) = dice.one_of(&edges);
        [pair[0], pair[1]] = dice.one_of(&[[low, high], [high, low]]).map(i64::from);
    }
    cuts
}

#[test]
fn cuts_are_as_if_the_network_lacked_those_edges() {
    for (observation, count) in [(Observation::Yt, 3), (Observation::Nodes, 60)] {
        let builder = game(RULES).observation(observation);
        let mut batch = builder.build().unwrap();
        let cuts = some_cuts(&batch, count, &mut Dice::new(1));
        batch.cut_edges(cuts.view()).unwrap();
        batch.reset_with_seed(0).unwrap();
        batch.play(Policy::Random, 60).unwrap();
        for (env, cuts) in cuts.outer_iter().enumerate() {
            let is_cut =
                |a, b| cuts.outer_iter().any(|it| it == array![a, b] || it == array![b, a]);
            let left =
                batch.networks()[0].edges().filter(|&(a, b)| !is_cut(i64::from(a), i64::from(b)));
            let network = Network::from_edges(70, &left.collect::<Vec<_>>(), false).unwrap();
            let mut alone =
                builder.clone().network(network).first_env(env).envs(1).build().unwrap();
            alone.play(Policy::Random, 60).unwrap();
            assert_eq!(batch.state_of(&[env]).unwrap(), alone.state().unwrap());
            let [ours, theirs] = [&mut batch, &mut alone].map(|batch| batch.read().unwrap());
            let row = theirs.observations().words().len();
            assert_eq!(
                &ours.observations().words()[env * row..][..row],
                theirs.observations().words()
            );
        }
    }
}

#[test]
fn cuts_wait_for_the_next_reset_and_travel_with_a_snapshot() {
    let all: Vec<_> = (0..ENVS).collect();
    let [mut cut, mut whole, mut restored] = [(); 3].map(|()| game(RULES).build().unwrap());
    let play = |batch: &mut Batch, steps| {
        batch.play(Policy::Random, steps).unwrap();
        batch.state().unwrap()
    };
    assert_eq!(play(&mut cut, 2), play(&mut whole, 2));
    cut.cut_edges(some_cuts(&cut, 80, &mut Dice::new(2)).view()).unwrap();
    assert_eq!(play(&mut cut, 2), play(&mut whole, 2));
    assert_ne!(play(&mut cut, 40), play(&mut whole, 40));

    let saved = Snapshot::from_bytes(&cut.snapshot(&all).unwrap().to_bytes()).unwrap();
    restored.restore(&saved, &all).unwrap();
    assert_eq!(play(&mut restored, 40), play(&mut cut, 40));
    restored.restore(&whole.snapshot(&all).unwrap(), &all).unwrap();
    assert_eq!(play(&mut restored, 40), play(&mut whole, 40));

    cut.cut_edges(Array3::zeros((1, 0, 2)).view()).unwrap();
    [&mut cut, &mut whole].into_iter().for_each(|batch| batch.reset_with_seed(5).unwrap());
    assert_eq!(play(&mut cut, 40), play(&mut whole, 40));
}

#[test]
fn a_decoy_does_not_bridge_a_cut() {
    let rules = "rules=corrected blue_uses_deceptive_nodes red_always_succeeds";
    let builder = on_cpu("ring:nodes=6", rules).entry([0]).high_value([3]).envs(2);
    let mut batch = builder.autoreset(AutoReset::Disabled).build().unwrap();
    batch.cut_edges(array![[[0, 1], [0, 5]], [[-1, -1], [0, 5]]].view()).unwrap();
    batch.reset().unwrap();
    // The first action places a decoy on the first edge.
    batch.play(Policy::Constant(0), 30).unwrap();
    let held = batch.state().unwrap().compromised;
    assert_eq!([held.row(0).iter().filter(|&&is| is).count(), usize::from(held[[1, 3]])], [1, 1]);
}

#[test]
fn only_edges_can_be_cut() {
    let mut batch = on_cpu("ring:nodes=6", "").envs(2).build().unwrap();
    for [a, b] in [[0, 2], [1, 1], [0, -1], [5, 6], [0, (1 << 32) + 1]] {
        let error = batch.cut_edges(array![[[0, 1]], [[a, b]]].view()).unwrap_err().to_string();
        assert!(error.starts_with("pairs[1, 0]: no edge joins"), "{error}");
    }
    assert!(batch.cut_edges(Array3::zeros((3, 0, 2)).view()).is_err());
}

#[test]
#[ignore = "compiles large kernels"]
fn the_shaders_cut_as_the_twin_does() {
    let Some(device) = shader_device() else { return };
    // On the last graph, a team's lanes share out the links of its hubs.
    let games = [
        game("rules=corrected max_steps=25"),
        game(&format!("{RULES} blue_uses_deceptive_nodes")),
        on_cpu("barabasi-albert:nodes=500,m=2", RULES)
            .envs(ENVS)
            .observation(Observation::Ranked(8)),
    ];
    let cases = games.iter().flat_map(|game| VARIANTS.map(|variant| (game.clone(), variant)));
    in_parallel(cases.take(if in_full() { usize::MAX } else { 1 }), |(builder, variant)| {
        let on_the_device = builder.clone().device(device).tuning(Some(variant), None);
        let [ours, theirs] = [builder, on_the_device].map(|builder| {
            let mut batch = builder.build().unwrap();
            batch.play(Policy::Random, 10).unwrap();
            batch.cut_edges(some_cuts(&batch, 30, &mut Dice::new(3)).view()).unwrap();
            batch.play(Policy::Random, 100).unwrap();
            (batch.checksum().unwrap(), batch.read().unwrap().observations().words().to_vec())
        });
        assert_eq!(ours, theirs, "{variant:?}");
    });
}
