//! Tasks: their splits, their reds, and their scaling to other networks. `tests/python/test_tasks.py`
//! holds their checksums and their soundness.

use std::collections::HashSet;

use netsiege::{Batch, Device, GameSpec, Score, Task};
use serde_json::{Value, json};

fn settled(config: Value) -> netsiege::Result<GameSpec> {
    GameSpec::from_json(&config)?.settled(4096, None)
}

fn setting(game: &GameSpec, path: &str) -> f64 {
    let mode = game.loaded_game_mode().unwrap().to_json();
    path.split('.').fold(&mode, |group, key| &group[key]).as_f64().unwrap()
}

const FROM_OUTSIDE: &str = "red.natural_spreading.chance.to_unconnected_node";

#[test]
fn no_two_splits_share_a_network() {
    let mut seen = HashSet::new();
    for split in ["train", "validation", "test"] {
        let game = settled(json!({ "task": "outbreak-100-v1", "split": split })).unwrap();
        for network in game.networks() {
            assert!(seen.insert(network.edges().collect::<Vec<_>>()), "{}", network.label());
        }
    }
    assert_eq!(seen.len(), 3 * (512 + 64 + 64));
}

#[test]
fn every_task_plays_a_small_network_of_ones_own() {
    for task in Task::all() {
        let game = settled(json!({ "task": task.name, "network": "ring:nodes=12" })).unwrap();
        let plan = Batch::builder().game(game.clone()).plan().unwrap();
        assert_eq!((plan.nodes, plan.max_steps), (12, 200));
        assert_eq!(plan.actions_per_step, if task.name.starts_with("intrusion") { 2 } else { 1 });
        assert_eq!(setting(&game, "placement.entry.count"), 4.0);
        assert!(plan.drawn_once.is_empty() && plan.warnings.is_empty(), "{:?}", plan.warnings);
    }
}

#[test]
fn a_task_marks_no_more_nodes_than_a_pools_smallest_network_has() {
    for task in Task::all() {
        let pool = json!({ "task": task.name, "network": ["ring:nodes=41", "ring:nodes=3"] });
        let game = settled(pool).unwrap();
        assert_eq!(setting(&game, "placement.entry.count"), 1.0);
        Batch::builder().game(game).plan().unwrap();
    }
}

#[test]
fn a_task_on_four_times_the_nodes_has_twice_the_actions_and_infections() {
    let on = |nodes: u32| {
        settled(json!({ "task": "outbreak-1k-v1", "network": format!("ring:nodes={nodes}") }))
    };
    let (own, larger) = (on(1000).unwrap(), on(4000).unwrap());
    assert_eq!((own.actions_per_step, larger.actions_per_step), (Some(4), Some(8)));
    assert_eq!(setting(&larger, FROM_OUTSIDE), setting(&own, FROM_OUTSIDE) / 2.0);
}

#[test]
fn a_worm_spreads_more_slowly_on_a_denser_network_than_the_tasks() {
    let along_edges = |k: u32| {
        let network = format!("watts-strogatz:nodes=100,k={k}");
        let game = settled(json!({ "task": "outbreak-1k-v1", "network": network })).unwrap();
        setting(&game, "red.natural_spreading.chance.to_connected_node")
    };
    assert_eq!([2, 4, 16].map(along_edges), [0.52, 0.52, 0.52 / 8.0]);
}

#[test]
fn options_override_a_task_and_a_task_replaces_another_game() {
    let task = json!({ "task": "outbreak-100-v1", "split": "test" });
    let plain = settled(task.clone()).unwrap();
    assert_eq!(plain.difference(&settled(plain.to_json()).unwrap()), None);
    let shorter = GameSpec::from_json(&task).unwrap();
    let shorter = shorter.with("", &json!({ "overrides": { "max_steps": 9 } })).unwrap();
    let difference = plain.difference(&shorter.settled(4096, None).unwrap());
    assert_eq!(difference.as_deref(), Some("--game-mode or --set game_rules.max_steps"));
    let other = settled(json!({ "network": "ring:nodes=9", "defenders": 2 })).unwrap();
    assert_eq!(
        plain.difference(&other.with("", &task).unwrap().settled(4096, None).unwrap()),
        None
    );
}

#[test]
fn a_wrong_task_or_split_is_refused() {
    for (config, expected) in [
        (json!({ "task": "outbreak" }), "is not one of outbreak-100-v1"),
        (json!({ "split": "test" }), "only a task has splits"),
        (
            json!({ "task": "outbreak-100-v1", "split": "test", "network": "default" }),
            "named others",
        ),
    ] {
        let refusal = settled(config).unwrap_err().to_string();
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn an_intrusion_keeps_its_actions_on_any_network_and_scales_its_marks_and_alarms() {
    let game = json!({ "task": "intrusion-1k-v1", "network": "ring:nodes=250" });
    let game = settled(game).unwrap();
    let paths = ["placement.entry.count", "placement.high_value.count", "blue.false_alarm.seen"];
    assert_eq!(paths.map(|path| setting(&game, path)), [16.0, 4.0, 0.008]);
    assert_eq!(game.actions_per_step, Some(2));
}

#[test]
fn a_duel_on_four_times_the_nodes_has_twice_the_actions_and_random_infections() {
    let game = settled(json!({ "task": "duel-100-v1", "network": "ring:nodes=400" })).unwrap();
    assert_eq!(game.actions_per_step, Some(2));
    let skill = setting(&game, "red.action_set.random_infect.chance");
    assert!((400.0 * skill.powi(2) - 2.0 * 100.0 * 0.028f64.powi(2)).abs() < 1e-9, "{skill}");
}

#[test]
fn a_duels_red_is_known_by_its_name_and_gives_way_to_any_other() {
    let duel = json!({ "task": "duel-100-v1", "network": "ring:nodes=9" });
    let with = |more: Value| {
        let game = GameSpec::from_json(&duel).unwrap().with("", &more).unwrap();
        let game = game.settled(1, None).unwrap();
        assert!(game.files().is_empty());
        game.shareable().unwrap().to_json()["red"].clone()
    };
    assert_eq!(with(json!({})), "duel-100-v1-red-0");
    assert_eq!(with(json!({ "red": "scripted" })), "scripted");
    assert_eq!(with(json!({ "blue": "contain" })), "agent");
}

#[test]
fn a_score_adds_up_its_parts() {
    let score = Score::of_parts(&[(200, 61, 0.5), (63, 20, 1.0)]);
    let figures = [score.win_rate_low, score.win_rate_high, score.availability];
    assert_eq!(figures.map(|figure| (figure * 1e4).round()), [2553.0, 3662.0, 6198.0]);
    let task = Task::named("duel-100-v1").unwrap();
    let score = task.score(&"idle".parse().unwrap(), Some(6), Device::Cpu).unwrap();
    assert_eq!((score.episodes, score.win_rate), (6, 0.0));
}

#[test]
fn bench_times_a_tasks_own_game_on_each_family_of_its_networks() {
    let line = "bench --task outbreak-100-v1 --split test --device cpu --envs 4 --steps 2 \
                --output device --json";
    let sweep = crate::common::netsiege(line.split_whitespace()).json();
    let points = sweep["points"].as_array().unwrap();
    assert_eq!(points.len(), 3);
    for point in points {
        assert_eq!(
            (&point["game_mode"], &point["error"]),
            (&json!("outbreak-100-v1"), &Value::Null)
        );
    }
}
