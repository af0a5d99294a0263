//! Seeded random games, for property tests.

use netsiege::{
    AutoReset, Batch, Builder, Defenders, Device, GameMode, Network, Observation, Red, RedView,
    RuleSet,
};
use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::common::mode;

pub struct Dice(Pcg64Mcg);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Pcg64Mcg::seed_from_u64(seed))
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.next_u32() as usize % end
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

fn random_network(dice: &mut Dice, most: usize) -> Network {
    let nodes = 4 + dice.below(most);
    let node = |dice: &mut Dice| dice.below(nodes) as u32;
    let (count, directed) = (nodes * dice.one_of(&[1, 2, 2, 8]), dice.below(3) == 0);
    let mut edges = vec![json!({}); nodes];
    for _ in 0..count {
        let (from, to) = (node(dice) * u32::from(dice.below(8) > 0), node(dice));
        edges[from as usize][format!("id{}", to * 7919 % 1009)] = json!({});
    }
    let id = |node: usize| format!("id{}", node * 7919 % 1009);
    let describe = |node: usize| {
        let marks = (node == 1 || dice.below(nodes) == 0, dice.below(nodes) < 2);
        let vulnerability = dice.below(101) as f64 / 100.0;
        (
            id(node),
            json!({ "name": format!("n{node}"), "entry_node": marks.0, "high_value_node": marks.1, "vulnerability": vulnerability }),
        )
    };
    let described: Value = (0..nodes).map(describe).collect();
    let document = json!({
        "nodes": described,
        "edges": (0..nodes).map(id).zip(edges).collect::<Value>(),
        "set_random_entry_nodes": dice.below(2) == 0,
        "random_entry_node_preference": dice.one_of(&["NONE", "CENTRAL", "EDGE"]),
        "num_of_random_entry_nodes": dice.below(nodes.min(5)),
        "set_random_high_value_nodes": dice.below(2) == 0,
        "random_high_value_node_preference": dice.one_of(&["NONE", "FURTHEST_AWAY_FROM_ENTRY"]),
        "num_of_random_high_value_nodes": dice.below(3),
        "set_random_vulnerabilities": dice.below(2) == 0,
        "node_vulnerability_lower_bound": dice.one_of(&[0.01, 0.1, 0.333]),
        "node_vulnerability_upper_bound": dice.one_of(&[0.5, 0.85, 1.0]),
    });
    let network = Network::from_json(&document, directed).unwrap();
    let values = (0..nodes).map(|_| dice.one_of(&[1.0, 0.25, -3.0, 1000.0])).collect();
    if dice.below(2) == 0 { network } else { network.with_values(values).unwrap() }
}

/// Gives every setting a random value of its kind.
fn scramble(path: &str, value: &mut Value, dice: &mut Dice) {
    let key = path.rsplit('.').next().unwrap();
    let functions = [
        "standard_rewards",
        "standard_rewards",
        "experimental_rewards",
        "punish_bad_actions",
        "dcbo_cost_func",
        "safe_nodes_give_rewards",
        "num_nodes_safe",
        "one_per_timestep",
    ];
    *value = match (&mut *value, key) {
        (Value::Object(group), _) => {
            return group
                .iter_mut()
                .for_each(|(key, value)| scramble(&format!("{path}.{key}"), value, dice));
        }
        (_, "always_succeeds" | "ignores_defences") => json!(dice.below(6) == 0),
        (Value::Bool(_), _) if path.contains("target_mechanism") && !key.starts_with("always") => {
            json!(dice.below(7) == 0)
        }
        (Value::Bool(_), _) if path.contains("loss_condition") => json!(dice.below(3) == 0),
        (Value::Bool(_), _) => json!(dice.below(3) > 0),
        (_, "rules") => return,
        (_, "target") => json!("n0"),
        (_, "function") => json!(dice.one_of(&functions)),
        (_, "max_steps") => json!(5 + dice.below(40)),
        (_, "max_number") => json!(dice.one_of(&[0, 1, 2, 3, 5, 64])),
        (_, "for_loss" | "for_reaching_max_steps") => {
            json!(dice.one_of(&[-100_000_000, -100, 0, 7, 100]))
        }
        (_, "vulnerability_change") => json!(dice.one_of(&[-0.3, 0.15, 0.4])),
        (_, "likelihood" | "start_amount" | "days_required" | "grace_period_length") => {
            json!(dice.below(4))
        }
        (_, "min" | "max" | "random_seed") => Value::Null,
        _ if path.contains("false_alarm") => json!(0),
        _ => json!(dice.one_of(&[0.0, 0.02, 0.07, 0.3, 0.5, 0.555, 0.9, 1.0])),
    };
}

fn random_mode(dice: &mut Dice) -> GameMode {
    let mut settings = mode("").to_json();
    scramble("", &mut settings, dice);
    GameMode::from_json(&settings).unwrap()
}

/// A game by YT's rules alone.
pub fn random_game(dice: &mut Dice) -> Builder {
    let game_mode = random_mode(dice);
    let most = dice.one_of(&[10, 30, 70, 300]);
    let observations = [
        Observation::Packed,
        Observation::Nodes,
        Observation::Focus(1 + dice.below(20) as u32),
        dice.one_of(&["bits", "bits:present,target,entry,high_value,attacking"]).parse().unwrap(),
        Observation::Yt,
    ];
    Batch::builder()
        .networks(
            (0..dice.one_of(&[1, 1, 3])).map(|_| random_network(dice, most)).collect::<Vec<_>>(),
        )
        .redraw_graphs(dice.below(2) == 0)
        .game_mode(game_mode)
        .rules(dice.one_of(&[RuleSet::Yt2, RuleSet::Yt1, RuleSet::Corrected]))
        .observation(dice.one_of(&observations[..if most < 70 { 5 } else { 4 }]))
        .autoreset(dice.one_of(&[
            AutoReset::NextStep,
            AutoReset::SameStep,
            AutoReset::SameStep,
            AutoReset::Disabled,
        ]))
        .action_masks(most < 300 && dice.below(2) == 0)
        .reward_terms(true)
        .seed(dice.0.next_u64())
        .device(Device::Cpu)
}

/// A game with some of the rules that YT lacks, and its other red.
pub fn random_game_with_agents(dice: &mut Dice) -> Builder {
    let additions = [
        ("blue.false_alarm.seen", json!(dice.one_of(&[0.003, 0.1, 1.0]))),
        ("blue.false_alarm.attacked", json!("0..0.2")),
        ("red_skill", json!("0.1..1")),
        ("max_steps", json!("3..30")),
        ("grace_period_length", json!([0, 2, 1])),
        ("move_action_likelihood", json!("0..3")),
        ("spread_action_likelihood", json!([0, 1, 5])),
        ("chance_to_spread_to_connected_node", json!([0, 0.1, 0.02])),
        ("chance_to_discover_intrusion_on_scan", json!("0..1")),
        ("rewards_for_loss", json!("-1000..10")),
        ("zero_day_start_amount", json!("0..2")),
    ];
    let additions: Vec<_> = additions.into_iter().filter(|_| dice.below(3) == 0).collect();
    let game_mode = random_mode(dice).with_overrides(additions).unwrap();
    let approach = json!({ "use": dice.below(4) == 0, "entry_distance": dice.below(4) });
    let approach = [("red.target_mechanism.approach_high_value_nodes", approach)];
    let game_mode = game_mode.with_overrides(approach).unwrap();
    let focus = Observation::Focus(1 + dice.below(12) as u32);
    let mut builder = random_game(dice)
        .game_mode(game_mode)
        .defenders(Defenders::Count(dice.one_of(&[1, 2, 3, 4])))
        .shared_zones(dice.below(3) == 0)
        .red_view(dice.one_of(&[RedView::Foothold, RedView::Network]));
    if dice.below(4) == 0 {
        builder = builder.observation(Observation::Ranked(1 + dice.below(20) as u32));
    }
    if dice.below(2) == 0 {
        let terms = "mode step lost won compromised compromised_share isolated taken value_lost \
                     cleaned wasted scan make_node_safe place_decoy do_nothing";
        let weighed = |term| (term, dice.one_of(&[0.0, 1.0, -0.3, 1e-4, -70.0]));
        builder = builder.reward(terms.split_whitespace().map(weighed).collect::<Vec<_>>());
    }
    let reds = dice.one_of(&[Observation::Packed, Observation::Nodes, focus, focus]);
    match dice.one_of(&["scripted", "sine-wave", "sine-wave", "agent", "valid", "valid", "blue"]) {
        "blue" => builder.red_observation(reds).blue("clean:0.2".parse().unwrap()),
        red @ ("agent" | "valid") => builder.red_observation(reds).red(red.parse().unwrap()),
        red => builder.red(red.parse::<Red>().unwrap()),
    }
}
