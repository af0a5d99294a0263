//! The shaders and their CPU twin agree bit for bit, on random games and on awkward graphs.

use netsiege::ndarray::Array2;
use netsiege::{ActionKind, AutoReset, Batch, Builder, Device, Network, Policy, Side};

use crate::common::{VARIANTS, in_full, in_parallel, on_cpu, shader_device};
use crate::random_games::{Dice, random_game, random_game_with_agents};

#[track_caller]
fn assert_same_words(ours: &[u32], theirs: &[u32], envs: usize, what: &str) {
    assert_eq!(ours.len(), theirs.len(), "{what}");
    if let Some(at) = ours.iter().zip(theirs).position(|(a, b)| a != b) {
        let row = ours.len() / envs;
        panic!(
            "{what}: environment {}, word {}: {:#x} on the CPU, {:#x} in the shader",
            at / row,
            at % row,
            ours[at],
            theirs[at]
        );
    }
}

fn assert_alike(cpu: &mut Batch, gpu: &mut Batch, when: &str) {
    let (ours, theirs, envs) = (cpu.read().unwrap(), gpu.read().unwrap(), cpu.envs());
    assert_same_words(
        ours.outcome_words(),
        theirs.outcome_words(),
        envs,
        &format!("{when}: outcome"),
    );
    assert_same_words(
        ours.observations().words(),
        theirs.observations().words(),
        envs,
        &format!("{when}: observation"),
    );
    if cpu.checksum().unwrap() != gpu.checksum().unwrap() {
        assert_eq!(cpu.state().unwrap(), gpu.state().unwrap(), "{when}");
        panic!("{when}: the states differ in a hidden field");
    }
    let ended: Vec<_> = (0..envs).filter(|&env| ours.episode_lengths()[env] > 0).collect();
    if serde_json::to_value(cpu.description()).unwrap()["autoreset"] == "same_step" {
        let [ours, theirs] = [cpu, gpu].map(|batch| batch.read_final_observations(&ended).unwrap());
        assert_same_words(
            ours.words(),
            theirs.words(),
            ended.len(),
            &format!("{when}: final observation"),
        );
    }
}

fn play_a_random_game(seed: u64, device: Device) {
    let dice = &mut Dice::new(seed);
    let game = if seed.is_multiple_of(2) { random_game } else { random_game_with_agents };
    play_alike(game(dice), seed, dice, device);
}

/// Plays a game in many ways, on the twin and on one variant of the kernel.
pub fn play_alike(game: Builder, seed: u64, dice: &mut Dice, device: Device) {
    const ENVS: usize = 37;
    let builder = game.envs(ENVS).rollout_steps([1, 1, 3][seed as usize % 3]);
    let variant = VARIANTS[[0, 1, 2, 6, 3, 1, 7, 4, 0, 5, 2][seed as usize % 11]];
    let mut cpu = builder.build().unwrap();
    let builder = builder.device(device).tuning(Some(variant), dice.one_of(&[None, Some(16)]));
    let plan = cpu.plan().clone();
    let policies = [
        "valid",
        "random",
        "random",
        "clean:0.3",
        "guard:0.3",
        "isolate:0.3",
        "dcbo",
        "contain:0.1",
    ];
    let policies = policies.map(|name| name.parse::<Policy>().unwrap()).into_iter();
    let fitting: Vec<_> = policies.filter(|&one| cpu.check_agent(&one.into()).is_ok()).collect();
    // Where the caller plays both sides, no policy does.
    let scripted = (plan.side != Side::Both).then(|| dice.one_of(&fitting));
    // A batch that is not told of its policy compiles a second kernel for it, in mid-game.
    let announced = scripted.filter(|_| seed > 1 && !in_full()).unwrap_or(Policy::Random);
    let mut gpu = builder.agent(&announced.into()).build().unwrap();
    let weights: Vec<_> = cpu.networks().iter().map(|_| 1.0 + dice.below(9) as f64).collect();
    if dice.below(2) == 0 && cpu.set_graph_weights(&weights).is_ok() {
        gpu.set_graph_weights(&weights).unwrap();
    }
    if dice.below(4) == 0 {
        let shape = (ENVS, cpu.plan().nodes);
        let [compromised, isolated] =
            [(); 2].map(|()| Array2::from_shape_simple_fn(shape, || dice.below(12) == 0));
        let skills: Vec<_> = (0..ENVS).map(|_| dice.below(11) as f64 / 10.0).collect();
        for batch in [&mut cpu, &mut gpu] {
            batch.set_starting_state(compromised.view(), isolated.view()).unwrap();
            batch.set_red_skill(&skills).unwrap();
            batch.reset().unwrap();
        }
    }
    let mut numbers = vec![plan.actions; plan.seats];
    if plan.side == Side::Both {
        numbers[plan.defenders] = plan.red_actions.unwrap();
    }
    for step in 0..60 {
        let when = format!("seed {seed}, {variant:?}, step {step}");
        assert_alike(&mut cpu, &mut gpu, &when);
        let actions: Vec<_> = (0..ENVS * plan.seats)
            .map(|at| dice.below(numbers[at % plan.seats] + 2) as u32)
            .collect();
        let mask: Vec<_> = (0..ENVS).map(|_| dice.below(3) == 0).collect();
        for batch in [&mut cpu, &mut gpu] {
            match (step % 30, scripted) {
                (29, _) => batch.reset_where(&mask, None).unwrap(),
                (0 | 7 | 8 | 20, _) | (_, None) => batch.step(&actions).unwrap(),
                (_, Some(policy)) => batch.step_with(policy).unwrap(),
            }
        }
    }
    assert_eq!(
        format!("{:?}", cpu.statistics().unwrap()),
        format!("{:?}", gpu.statistics().unwrap())
    );
    // Each goes on from the other's states.
    let all: Vec<_> = (0..ENVS).collect();
    let backwards: Vec<_> = (0..ENVS).rev().collect();
    let (ours, theirs) = (cpu.snapshot(&all).unwrap(), gpu.snapshot(&all).unwrap());
    for (batch, snapshot) in [(&mut cpu, theirs), (&mut gpu, ours)] {
        batch.restore(&snapshot, &backwards).unwrap();
        match scripted {
            Some(policy) => drop(batch.play_episodes(policy, 2).unwrap()),
            None => batch.step(&vec![1; ENVS * plan.seats]).unwrap(),
        }
        batch.reset_where(&[false; ENVS], None).unwrap();
    }
    assert_alike(&mut cpu, &mut gpu, &format!("seed {seed}, {variant:?}, after restoring"));
    assert_eq!(cpu.action_counts().unwrap(), gpu.action_counts().unwrap(), "seed {seed}");
}

#[test]
fn a_few_random_games() {
    let Some(device) = shader_device() else { return };
    (0..2).for_each(|seed| play_a_random_game(seed, device));
}

#[test]
#[ignore = "compiles many large kernels"]
fn many_random_games() {
    let Some(device) = shader_device() else { return };
    let games = if in_full() { 132 } else { 14 };
    in_parallel(2..games, |seed| play_a_random_game(seed, device));
}

#[test]
fn an_environment_plays_alike_in_any_batch() {
    for seed in 100..140 {
        let game = if seed % 2 == 0 { random_game } else { random_game_with_agents };
        let builder = game(&mut Dice::new(seed));
        if builder.plan().unwrap().side == Side::Both {
            continue;
        }
        let mut batches = [(0, 70), (41, 1), (39, 5)].map(|(first, envs)| {
            let mut batch = builder.clone().first_env(first).envs(envs).build().unwrap();
            batch.play(Policy::Random, 50).unwrap();
            (first, batch)
        });
        let [whole, alone, part] =
            batches.each_mut().map(|(first, batch)| batch.snapshot(&[41 - *first]).unwrap());
        assert!(whole == alone && whole == part, "seed {seed}");
        assert!(whole != batches[0].1.snapshot(&[40]).unwrap(), "seed {seed}");
    }
}

#[test]
fn shards_and_batch_sizes_do_not_show() {
    let Some(device) = shader_device() else { return };
    for network in ["default", "watts-strogatz:nodes=200"] {
        let builder = on_cpu(network, "").autoreset(AutoReset::SameStep);
        let mut whole = builder.clone().envs(150).build().unwrap();
        let mut part =
            builder.first_env(50).envs(100).device(device).tuning(None, Some(32)).build().unwrap();
        assert!(part.gpu_buffers().is_none_or(|buffers| buffers.shards.len() == 4));
        for batch in [&mut whole, &mut part] {
            batch.play(Policy::Random, 70).unwrap();
        }
        let [later, all] = [50..150, 0..100].map(|envs| envs.collect::<Vec<_>>());
        assert!(whole.snapshot(&later).unwrap() == part.snapshot(&all).unwrap());
    }
}

#[test]
fn a_rollout_keeps_the_frames_of_single_steps() {
    let mut devices = vec![vec![Device::Cpu], vec![Device::Cpu; 2]];
    devices.extend(shader_device().map(|device| vec![device]));
    for network in ["default", "watts-strogatz:nodes=200"] {
        let builder = on_cpu(network, "max_steps=5").envs(70).autoreset(AutoReset::SameStep);
        for devices in &devices {
            let mut single = builder.build().unwrap();
            let builder = builder.clone().devices(devices.clone()).tuning(None, Some(64));
            let mut batch = builder.rollout_steps(7).build().unwrap();
            let frames = [(); 2].map(|()| batch.rollout(Policy::Random).unwrap()).concat();
            assert_eq!(frames.len(), 14);
            for frame in frames {
                single.step_with(Policy::Random).unwrap();
                let ours = single.read().unwrap();
                assert_same_words(ours.outcome_words(), frame.outcome_words(), 70, network);
                let rows = [&ours, &frame].map(|frame| frame.observations().words());
                assert_same_words(rows[0], rows[1], 70, network);
            }
            for batch in [&mut single, &mut batch] {
                batch.play(Policy::Random, 17).unwrap();
            }
            assert_alike(&mut single, &mut batch, network);
        }
    }
}

const EVERYTHING: &str = "red_uses_spread_action red_uses_move_action chance_to_spread_to_unconnected_node=0.02 \
    blue_uses_isolate_node blue_uses_reconnect_node blue_uses_restore_node blue_uses_deceptive_nodes \
    lose_when_high_value_node_lost=false max_steps=14";

/// These reach what small games never do: distances mended over many rounds or given up, more nodes
/// than the work queue holds, and edited vulnerabilities packed side by side.
#[test]
#[ignore = "compiles large kernels"]
fn large_graphs_that_blue_keeps_changing() {
    let Some(device) = shader_device() else { return };
    let changes = format!(
        "{EVERYTHING} max_steps=40 red_chooses_target_at_random=false red_target_node=77 \
         red_always_chooses_shortest_distance_to_target placement.high_value.furthest \
         chance_to_spread_to_connected_node=0 chance_to_spread_to_unconnected_node=0.3"
    );
    let networks = [
        "watts-strogatz:nodes=700,k=2",
        "directed-ring:nodes=420",
        "barabasi-albert:nodes=4200,m=8",
    ];
    in_parallel(networks.into_iter(), |network| {
        let builder = on_cpu(network, &changes).envs(9).autoreset(AutoReset::SameStep);
        let [mut cpu, mut gpu] =
            [Device::Cpu, device].map(|device| builder.clone().device(device).build().unwrap());
        let (dice, all) = (&mut Dice::new(1), Vec::from_iter(0..9));
        for step in 0..60 {
            use ActionKind::*;
            let kinds = [IsolateNode, ReconnectNode, PlaceDecoy, ReduceVulnerability, RestoreNode];
            let actions =
                [(); 9].map(|()| cpu.action(dice.one_of(&kinds), 70 + dice.below(40) as u32));
            let actions = actions.map(Option::unwrap);
            let halfway = (step == 25).then(|| cpu.snapshot(&all).unwrap());
            for batch in [&mut cpu, &mut gpu] {
                halfway.iter().for_each(|states| batch.restore(states, &all).unwrap());
                batch.step(&actions).unwrap();
            }
            assert_alike(&mut cpu, &mut gpu, &format!("{network}, step {step}"));
        }
    });
}

/// A defender's list is filled by a team that walks, by one that counts, and by a lane for each. Red
/// comes to have enough candidates in each tier of vulnerability.
#[test]
#[ignore = "compiles large kernels"]
fn focus_lists_of_large_graphs() {
    let Some(device) = shader_device() else { return };
    let games = [
        ("watts-strogatz:nodes=90000", "", "1", "scripted"),
        ("watts-strogatz:nodes=9000", "blue.false_alarm.seen=0.001", "1", "valid"),
        ("enterprise:nodes=2500", EVERYTHING, "5", "valid"),
    ];
    in_parallel(games.into_iter(), |(network, changes, defenders, red)| {
        let builder = on_cpu(network, changes).envs(5).observation("focus:20".parse().unwrap());
        let builder = builder.defenders(defenders.parse().unwrap()).red(red.parse().unwrap());
        let [mut cpu, mut gpu] =
            [Device::Cpu, device].map(|device| builder.clone().device(device).build().unwrap());
        for step in 0..30 {
            for batch in [&mut cpu, &mut gpu] {
                batch.step_with(Policy::Random).unwrap();
            }
            assert_alike(&mut cpu, &mut gpu, &format!("{network}, step {step}"));
        }
    });
}

/// Each zone's sum of vulnerabilities is kept by the kernel, and worked out by the host on a restore.
#[test]
#[ignore = "compiles a large kernel"]
fn zones_with_redrawn_vulnerabilities_and_a_tiny_weight() {
    let Some(device) = shader_device() else { return };
    let changes = "max_steps=9 on_reset.randomise_vulnerabilities blue_uses_isolate_node \
                   blue_uses_deceptive_nodes";
    let builder = on_cpu("ring:nodes=70", changes).envs(3).defenders("3".parse().unwrap());
    let builder = builder.observation("nodes".parse().unwrap()).reward([("compromised", -1e-8)]);
    let mut cpu = builder.build().unwrap();
    let mut gpu = builder.device(device).tuning(Some(VARIANTS[1]), None).build().unwrap();
    for step in 0..25 {
        if step == 14 {
            gpu.restore(&cpu.snapshot(&[0, 1, 2]).unwrap(), &[0, 1, 2]).unwrap();
        }
        for batch in [&mut cpu, &mut gpu] {
            batch.step_with(Policy::Random).unwrap();
        }
        assert_alike(&mut cpu, &mut gpu, &format!("step {step}"));
    }
}

/// Lists that are longer than their team and lists that it sorts in its lanes, with and without shared links.
#[test]
#[ignore = "compiles large kernels"]
fn ranked_lists_and_the_defenders_of_outbreaks() {
    let Some(device) = shader_device() else { return };
    let outbreak = "max_steps=25 blue_uses_isolate_node blue_uses_reconnect_node \
                    chance_to_spread_to_connected_node=0.03 chance_to_spread_to_unconnected_node=0.5";
    let with_more = format!("{outbreak} blue_uses_deceptive_nodes blue.false_alarm.seen=0.01");
    let intrusion = "red.target_mechanism.approach_high_value_nodes.use red_skill=0.9 \
                     red.target_mechanism.approach_high_value_nodes.entry_distance=3 \
                     placement.high_value.count=3 blue.false_alarm.seen=0.01 blue_uses_deceptive_nodes";
    let task = r#"{"task": "outbreak-1k-v1", "split": "validation"}"#;
    let task: netsiege::GameSpec = serde_json::from_str(task).unwrap();
    let games = [
        (1, on_cpu("watts-strogatz:nodes=200", intrusion).actions_per_step(2), 16),
        (0, on_cpu("barabasi-albert:nodes=60", &with_more).defenders("2".parse().unwrap()), 12),
        (1, on_cpu("barabasi-albert:nodes=100", outbreak).actions_per_step(2), 8),
        (2, Batch::builder().game(task).device(Device::Cpu).actions_per_step(12), 32),
        (3, on_cpu("barabasi-albert:nodes=4200", outbreak).actions_per_step(4), 20),
    ];
    in_parallel(games.into_iter(), |(variant, builder, places)| {
        let builder = builder.observation(netsiege::Observation::Ranked(places));
        let builder = builder.envs(5).action_masks(true).availability(true);
        let builder = builder.agent(&Policy::Valid.into());
        let mut cpu = builder.build().unwrap();
        let mut gpu = builder.device(device).tuning(Some(VARIANTS[variant]), None).build().unwrap();
        for step in 0..60 {
            let policy = ["contain", "valid", "contain:0.2", "camp", "idle"][step % 5];
            for batch in [&mut cpu, &mut gpu] {
                batch.step_with(policy.parse().unwrap()).unwrap();
            }
            assert_alike(&mut cpu, &mut gpu, &format!("variant {variant}, step {step}"));
        }
        let [ours, theirs] =
            [&mut cpu, &mut gpu].map(|batch| batch.play_episodes(Policy::Valid, 2).unwrap());
        assert_eq!(ours.availability, theirs.availability);
    });
}

/// Under `yt2` this chance governs the nodes that have no compromised neighbour. Their attacks are
/// shared out through the work queue, and here they fill it many times.
#[test]
fn natural_spread_to_more_nodes_than_the_queue_holds() {
    let Some(device) = shader_device() else { return };
    let changes = "chance_to_spread_to_connected_node=0.5 lose_when_high_value_node_lost=false";
    // A lane skips its idle words on the first graph, and has too many for that on the second.
    for (nodes, variant) in [(5000, VARIANTS[3]), (9000, VARIANTS[1])] {
        let builder = on_cpu(&format!("watts-strogatz:nodes={nodes}"), changes).envs(5);
        let mut cpu = builder.build().unwrap();
        let mut gpu = builder.device(device).tuning(Some(variant), None).build().unwrap();
        for step in 0..3 {
            for batch in [&mut cpu, &mut gpu] {
                batch.step_with(Policy::Random).unwrap();
            }
            assert_alike(&mut cpu, &mut gpu, &format!("{nodes} nodes, step {step}"));
        }
    }
}

#[test]
fn a_hub_of_70_000_neighbours() {
    let Some(device) = shader_device() else { return };
    let edges: Vec<_> = (1..=70_000).map(|leaf| (0, leaf)).collect();
    let network = Network::from_edges(70_001, &edges, false).unwrap();
    let builder = on_cpu("default", EVERYTHING)
        .network(network)
        .entry([0])
        .envs(2)
        .autoreset(AutoReset::SameStep);
    let [mut cpu, mut gpu] =
        [Device::Cpu, device].map(|device| builder.clone().device(device).build().unwrap());
    use ActionKind::*;
    let script =
        [Scan, MakeNodeSafe, PlaceDecoy, IsolateNode, ReconnectNode, Scan, RestoreNode, Scan];
    let mut hub_fell = false;
    for (step, kind) in script.into_iter().cycle().take(16).enumerate() {
        let actions = [cpu.action(kind, 0).unwrap(); 2];
        for batch in [&mut cpu, &mut gpu] {
            batch.step(&actions).unwrap();
        }
        assert_alike(&mut cpu, &mut gpu, &format!("step {step}"));
        hub_fell |= cpu.state().unwrap().compromised[[0, 0]];
    }
    assert!(hub_fell);
}

#[test]
fn a_graph_too_large_for_workgroup_memory() {
    let Some(device) = shader_device() else { return };
    let changes = format!(
        "{EVERYTHING} red_chooses_target_at_random=false red_target_node=77 randomise_vulnerabilities_on_reset"
    );
    // Even one plane of these nodes is over 48 KiB.
    let builder =
        on_cpu("watts-strogatz:nodes=400000", &changes).envs(2).autoreset(AutoReset::SameStep);
    let [mut cpu, mut gpu] =
        [Device::Cpu, device].map(|device| builder.clone().device(device).build().unwrap());
    for step in 0..4 {
        for batch in [&mut cpu, &mut gpu] {
            batch.step_with(Policy::Random).unwrap();
        }
        assert_alike(&mut cpu, &mut gpu, &format!("step {step}"));
    }
    assert!(cpu.state().unwrap().compromised.iter().filter(|&&taken| taken).count() > 1000);
}

/// One lane that attacks each of so many nodes takes more turns of a loop than older releases of
/// software Vulkan allow. They must say so, never give a wrong game. Other drivers must play it.
#[test]
fn a_driver_that_cuts_loops_short_is_caught() {
    let Some(device) = shader_device() else { return };
    let builder = on_cpu("ring:nodes=70000", "chance_to_spread_to_connected_node=1");
    let mut cpu = builder.build().unwrap();
    let mut gpu = builder.device(device).tuning(Some(VARIANTS[0]), None).build().unwrap();
    let played = gpu.step_with(Policy::Random).and_then(|()| gpu.wait());
    let name = gpu.device_name();
    // Debian 12's Mesa, which is built on LLVM 15, is known to cut loops.
    if name.starts_with("llvmpipe (LLVM 15") || name.starts_with("llvmpipe") && played.is_err() {
        assert!(played.unwrap_err().to_string().contains("65,535"));
    } else {
        played.unwrap();
        cpu.step_with(Policy::Random).unwrap();
        assert_alike(&mut cpu, &mut gpu, "on the ring");
    }
}
