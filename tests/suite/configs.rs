//! A whole game in one file: writing it, reading it, overriding it and sharing it.

use netsiege::{Batch, Device, GameSpec, Network, Observation, Pool, Red};
use serde_json::{Value, json};

use crate::common::{Ran, Scratch, command, on_cpu};

const OFFICE: &str = "source,target\nweb,pc\npc,payroll\npc,printer\nprinter,payroll\n";

fn netsiege_in(folder: &Scratch, line: &str) -> Ran {
    command().current_dir(folder.0.path()).args(line.split_whitespace()).output().unwrap().into()
}

fn checksum(folder: &Scratch, options: &str) -> Value {
    let line = format!("run --envs 4 --steps 20 --device cpu --json {options}");
    netsiege_in(folder, &line).json()["checksum"].clone()
}

fn settled(config: Value) -> GameSpec {
    GameSpec::from_json(&config).unwrap().settled(64, None).unwrap()
}

#[test]
fn a_task_takes_the_place_of_a_configs_game_mode_and_keeps_its_other_keys() {
    let folder = Scratch::default();
    folder.write("office.csv", OFFICE);
    folder.write("game.yaml", "network: office.csv\ngame_mode: yt-default\nseed: 5\n");
    assert_eq!(
        checksum(&folder, "--config game.yaml --task outbreak-100-v1"),
        checksum(&folder, "--network office.csv --seed 5 --task outbreak-100-v1")
    );
}

#[test]
fn a_saved_config_is_the_game_of_its_options_wherever_its_folder_goes() {
    let folder = Scratch::default();
    std::fs::create_dir(folder.path("study")).unwrap();
    folder.write("study/office.csv", OFFICE);
    let options = "--network study/office.csv --entry web --high-value payroll --defenders 2 \
        --zones shared --set red_skill=0.1..0.9 --rules yt2 --reward lost=-1 --red valid \
        --observation focus:2 --seed 5";
    let expected = checksum(&folder, options);
    assert_ne!(expected, checksum(&folder, "--network study/office.csv"));
    for name in ["game.yaml", "game.json"] {
        netsiege_in(&folder, &format!("check --json --save-config study/{name} {options}")).json();
    }
    let with_more = checksum(&folder, &format!("{options} --set max_steps=3"));
    std::fs::rename(folder.path("study"), folder.path("moved")).unwrap();
    for name in ["game.yaml", "game.json"] {
        assert_eq!(checksum(&folder, &format!("--config moved/{name}")), expected);
    }
    assert_eq!(checksum(&folder, "--config moved/game.yaml --set max_steps=3"), with_more);
    let onto_its_network = "check --config moved/game.yaml --save-config moved/office.csv";
    netsiege_in(&folder, onto_its_network).refusal();
    assert_eq!(std::fs::read_to_string(folder.path("moved/office.csv")).unwrap(), OFFICE);
}

#[test]
fn a_config_is_saved_on_the_cpu_too_and_never_under_another_formats_name() {
    let folder = Scratch::default();
    let checked = netsiege_in(&folder, "check --device cpu --json --save-config game.yml").json();
    assert!(checked["trial"].is_null() && folder.0.path().join("game.yml").exists());
    folder.write("blue.safetensors", "weights");
    let ran = netsiege_in(&folder, "check --save-config blue.safetensors");
    assert!(ran.refusal().contains(".yaml"), "{}", ran.stderr);
    assert_eq!(std::fs::read_to_string(folder.path("blue.safetensors")).unwrap(), "weights");
    assert!(netsiege_in(&folder, "view game.yml").refusal().contains("--config"));
}

#[test]
fn a_network_on_which_reds_first_node_wins_gets_a_warning() {
    let warns = |nodes: u32| {
        let loss = json!({ "n_percent_nodes_lost": { "use": true, "value": 0.25 } });
        let overrides = json!({ "game_rules.blue_loss_condition": loss });
        let game = json!({ "network": format!("ring:nodes={nodes}"), "overrides": overrides });
        let warnings = Batch::builder().game(settled(game)).plan().unwrap().warnings;
        warnings.iter().any(|warning| warning.contains("as soon as red holds one node"))
    };
    assert_eq!([4, 5].map(warns), [true, false]);
}

#[test]
fn a_config_is_written_as_people_write_yaml() {
    let folder = Scratch::default();
    let config = "network: ring:nodes=12\nentry: [1, 2]\nhigh_value: 7\ndefenders: 2\nrules: YT2\n\
        overrides:\n  game_rules: {max_steps: 9}\nreward:\n  lost: -1\ndirected:\n";
    folder.write("game.yaml", config);
    let options = "--network ring:nodes=12 --entry 1,2 --high-value 7 --defenders 2 --rules yt2 \
        --set max_steps=9 --reward lost=-1";
    assert_eq!(checksum(&folder, "--config game.yaml"), checksum(&folder, options));
}

#[test]
fn a_generator_takes_the_place_of_a_file_and_of_how_that_is_read() {
    let log =
        GameSpec::from_json(&json!({ "network": "conn.log", "inside": "10.0.0.0/8" })).unwrap();
    let with = |network| log.clone().with("", &json!({ "network": network })).unwrap();
    assert_eq!(with("tomorrow.log").read.inside, ["10.0.0.0/8"]);
    assert_eq!(with("ring:nodes=9").settled(1, None).unwrap().networks()[0].node_count(), 9);
}

#[test]
fn a_wrong_config_is_refused_with_its_place() {
    let folder = Scratch::default();
    for (text, expected) in [
        ("netwrok: a.csv", "game.yaml: a config has no key \"netwrok\"; the nearest is network"),
        ("defenders: many", "game.yaml, defenders: expected a number, or zone"),
        ("pool: sometimes", "game.yaml, pool: unknown variant"),
        ("seed: -1", "game.yaml, seed: "),
        ("network: {nodes: 3}", "game.yaml, network: "),
        ("version: 2", "game.yaml, version: only version 1"),
        ("- a\n- b", "game.yaml: a config is a table"),
        ("red: {}\ngame_rules: {}", "give it with --game-mode"),
        ("network: gone.csv", "gone.csv"),
        ("a: [", "game.yaml: bad YAML"),
    ] {
        folder.write("game.yaml", text);
        let ran = netsiege_in(&folder, "check --config game.yaml");
        assert!(ran.refusal().contains(expected), "{text}: {}", ran.stderr);
    }
}

#[test]
fn the_sample_of_version_1_gives_its_game() {
    let spec = GameSpec::load(crate::common::fixture("samples/config-1.yaml")).unwrap();
    let batch = Batch::builder().game(spec).device(Device::Cpu).build().unwrap();
    let plan = batch.plan();
    assert_eq!((plan.nodes, plan.defenders, plan.max_steps, plan.seed), (30, 2, 50, 7));
    assert_eq!(batch.game_mode().to_json()["rules"], "corrected");
}

#[test]
fn a_network_in_memory_goes_into_the_config() {
    let network = Network::from_edges(5, &[(0, 1), (1, 2), (3, 4)], true).unwrap();
    let batch = on_cpu("default", "").network(network).build().unwrap();
    assert_eq!(batch.spec().difference(&settled(batch.spec().to_json())), None);
}

#[test]
fn a_difference_is_named_by_its_option() {
    let base = settled(json!({ "reward": { "lost": -1, "won": 1 }, "entry": "1,2" }));
    let difference = |change: Value| {
        base.difference(&base.clone().with("", &change).unwrap().settled(64, None).unwrap())
    };
    let spelt_otherwise = json!({
        "reward": { "won": 1.0, "lost": -1 }, "entry": [2, 1], "defenders": 1, "zones": "own",
        "seed": 0, "red": "scripted", "rules": "corrected", "overrides": { "max_steps": 1000.0 },
    });
    assert_eq!(difference(spelt_otherwise), None);
    for (change, option) in [
        (json!({ "network": "ring:nodes=18" }), "--network"),
        (json!({ "rules": "yt2" }), "--rules"),
        (json!({ "overrides": { "max_steps": 9 } }), "--game-mode or --set game_rules.max_steps"),
        (json!({ "red": "valid" }), "--red"),
        (json!({ "high_value": "3" }), "--high-value"),
        (json!({ "reward": null }), "--reward"),
        (json!({ "seed": u64::MAX }), "--seed"),
    ] {
        assert_eq!(difference(change).as_deref(), Some(option));
    }
}

#[test]
fn a_shareable_game_has_no_host_or_path_and_asks_for_its_file() {
    let folder = Scratch::default();
    let office = folder.write("office.csv", OFFICE);
    let table = folder.write("nodes.csv", "name,value\npayroll,9\n");
    let game = settled(json!({
        "network": office, "node_table": table, "directed": true, "entry": "web",
        "high_value": "payroll", "overrides": { "red_target_node": "printer" },
    }));
    let shared = game.shareable().unwrap().to_json();
    for private in ["web", "payroll", "printer", "nodes.csv", &folder.path("")] {
        assert!(!shared.to_string().contains(private), "{private} is in {shared}");
    }
    let given = |options: Value| {
        GameSpec::from_json(&shared).unwrap().with("", &options).unwrap().settled(64, None)
    };
    let asked = given(json!({})).unwrap_err().to_string();
    assert!(asked.contains("needs \"office.csv\"") && asked.contains("--network"), "{asked}");
    let half = given(json!({ "network": office })).unwrap_err().to_string();
    assert!(half.contains("--node-table"), "{half}");
    let whole = given(json!({ "network": office, "node_table": table })).unwrap();
    assert_eq!(game.difference(&whole), None);
    let elsewhere = given(json!({ "network": "ring:nodes=9" })).unwrap();
    assert_eq!((elsewhere.networks()[0].node_count(), elsewhere.entry), (9, None));

    let generated = settled(json!({ "network": "ring:nodes=9", "entry": "3" }));
    assert_eq!(generated.difference(&settled(generated.shareable().unwrap().to_json())), None);
}

#[test]
fn a_pool_is_redrawn_where_a_fixed_one_would_leave_networks_unplayed() {
    let ten =
        GameSpec::from_json(&json!({ "network": "barabasi-albert:nodes=9,count=10" })).unwrap();
    let pool = |envs, first_env| ten.settled(envs, first_env).map(|spec| spec.pool);
    assert_eq!(pool(10, None).unwrap(), Some(Pool::Fixed));
    assert_eq!(pool(9, None).unwrap(), Some(Pool::Redraw));
    assert_eq!(pool(5, Some(5)).unwrap(), Some(Pool::Fixed));
    assert!(pool(5, Some(0)).unwrap_err().to_string().contains("give every part the pool"));
}

#[test]
fn a_red_that_learns_is_not_shown_which_nodes_are_decoys() {
    let reds = |builder: netsiege::Builder| builder.build().unwrap().spec().red_observation;
    let game = |changes| on_cpu("default", changes).red(Red::Caller);
    let (plain, decoys) = (game(""), game("blue_uses_deceptive_nodes"));
    assert_eq!(reds(plain), Some(Observation::Packed));
    for builder in [
        decoys.clone(),
        decoys.clone().observation(Observation::Nodes),
        decoys.clone().blue("clean".parse().unwrap()),
    ] {
        assert_eq!(reds(builder), Some(Observation::Focus(16)));
    }
    assert_eq!(reds(decoys.red_observation(Observation::Packed)), Some(Observation::Packed));
}
