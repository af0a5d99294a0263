//! What holds for the command line, whatever the subcommand.

use crate::common::{Scratch, command, mode, netsiege, shader_device};

#[test]
fn version_is_printed() {
    let ran = netsiege(["--version"]);
    assert_eq!(ran.status, 0);
    assert_eq!(ran.stdout.trim(), concat!("netsiege ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn unknown_option_is_refused() {
    assert!(netsiege(["--no-such-option"]).refusal().contains("--no-such-option"));
}

#[test]
fn closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command().arg("--help").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn run_reports_the_same_game_on_every_device() {
    let run = |device: &str| {
        let args = ["run", "--json", "--envs", "40", "--steps", "60", "--seed", "3", "--device"];
        netsiege(args.into_iter().chain([device])).json()
    };
    let cpu = run("cpu");
    assert_eq!([&cpu["nodes"], &cpu["edges"], &cpu["envs"], &cpu["steps"]], [18, 17, 40, 2400]);
    assert!(
        cpu["steps_per_second"].as_f64().unwrap() > 0.0 && cpu["episodes"].as_u64().unwrap() > 40
    );
    let Some(device) = shader_device() else { return };
    let gpu = run(&device.to_string());
    for key in ["episodes", "mean_length", "mean_return", "blue_win_rate", "checksum"] {
        assert_eq!(cpu[key], gpu[key], "{key}");
    }
}

#[test]
fn a_run_of_steps_gives_the_means_of_whole_episodes_or_none() {
    let run = |length: &str| {
        let line = "run --json --device cpu --envs 60 --policy clean --set game_rules.max_steps=30";
        netsiege(line.split(' ').chain(length.split_whitespace())).json()
    };
    let (whole, short, long) = (run(""), run("--steps 20"), run("--steps 45"));
    assert_eq!(whole["episodes"], 60);
    assert!(whole["blue_win_rate"].as_f64() > Some(0.0), "{whole}");
    assert!(short["episodes"].as_u64() > Some(0) && long["episodes"].as_u64() > Some(60));
    assert_eq!([&short["episodes_averaged"], &long["episodes_averaged"]], [0, 60]);
    for key in ["blue_win_rate", "win_rate_high", "mean_return", "mean_length", "return_interval"] {
        assert!(short[key].is_null(), "{key}");
        assert_eq!(long[key], whole[key], "{key}");
    }
}

#[test]
fn policies_are_compared_on_the_same_seeds() {
    let line = "run --json --device cpu --envs 300 --episodes 2 --policy clean --policy random --policy clean";
    let policies = &netsiege(line.split(' ')).json()["policies"];
    assert_eq!(
        (&policies[0]["checksum"], &policies[0]["episodes"]),
        (&policies[2]["checksum"], &600.into())
    );
    let number = |index: usize, key: &str| policies[index][key].as_f64().unwrap();
    assert!(
        number(0, "mean_return") - number(1, "mean_return")
            > number(0, "return_interval") + number(1, "return_interval")
    );
}

#[test]
fn check_gives_sizes_quirks_and_warnings() {
    let scratch = Scratch::default();
    let mut settings = mode("").to_json();
    settings["rewards"]["for_los"] = 5.into();
    let path = scratch.write("mode.json", settings.to_string());
    let checked =
        netsiege(["check", "--json", "--network", "ring:nodes=100", "--game-mode", &path]).json();
    assert_eq!(
        [&checked["components"], &checked["actions"], &checked["observation_bytes"]],
        [1, 205, 204]
    );
    assert!(checked["warnings"].to_string().contains("rewards.for_loss"), "{checked}");
    assert!(checked["quirks"].to_string().contains("crossed"));
}

#[test]
fn bad_input_names_its_place_and_cause() {
    for (options, message) in [
        ("--set red.agent_attack.skill.value=high", "red.agent_attack.skill.value"),
        ("--set red.agent_attack.skill.value=null", "a number is needed"),
        ("--set red.agent_attack.skil.value=1", "the nearest is red.agent_attack.skill.value"),
        ("--set red_target_node=nowhere", "has no node \"nowhere\""),
        ("--game-mode yt-default --set max_number_deceptive_nodes=257", "limit of 256"),
        ("--entry 99", "has no node \"99\""),
        ("--network missing.txt", "missing.txt"),
        ("--network ring:nodes=5000000", "4000000"),
        ("--network complete:nodes=20000", "100000000"),
        ("--network ring:node=5", "the nearest is nodes"),
        ("--game-mode defualt", "the built-ins are"),
        ("--envs 0", "at least 1"),
        ("--envs 4000000000 --network ring:nodes=9000", "the largest batch that fits is"),
        ("--policy constant", "constant:0"),
    ] {
        let ran = netsiege(["run", "--device", "cpu"].into_iter().chain(options.split(' ')));
        assert!(ran.refusal().contains(message), "{options}: {}", ran.stderr);
    }
}

#[test]
fn only_the_target_is_set_as_a_name() {
    for (settings, status) in [
        ("--set red_always_chooses_shortest_distance_to_target=true --set red_target_node=7", 0),
        ("--set red.target_mechanism.target_specific_node.target=07", 2),
    ] {
        let ran = netsiege(["check"].into_iter().chain(settings.split(' ')));
        assert_eq!(ran.status, status, "{}", ran.stderr);
    }
}

#[test]
fn with_no_driver_auto_uses_the_cpu_and_gpu_says_what_to_install() {
    let run = |device| {
        let mut command = command();
        command.args(["run", "--envs", "4", "--steps", "4", "--device", device]);
        let output = command
            .env("VK_DRIVER_FILES", "none")
            .env("VK_ICD_FILENAMES", "none")
            .env("CUDA_VISIBLE_DEVICES", "")
            .env_remove("NETSIEGE_API")
            .output()
            .unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    let (auto, gpu) = (run("auto"), run("gpu"));
    assert!(auto.0 == 0 && auto.1.contains("CPU twin"), "{auto:?}");
    let advice = ["CUDA is not used, as", "install the GPU's Vulkan driver"];
    assert!(gpu.0 == 1 && advice.iter().all(|words| gpu.1.contains(words)), "{gpu:?}");
}

#[test]
fn score_gives_what_the_library_does() {
    let (task, agent) =
        (netsiege::Task::named("outbreak-100-v1").unwrap(), "camp".parse().unwrap());
    let score = task.score(&agent, Some(6), netsiege::Device::Cpu).unwrap();
    let line = "score --json --device cpu --task outbreak-100-v1 --episodes 6 --policy camp";
    let mut expected = netsiege::serde_json::json!(score);
    expected["policy"] = "camp".into();
    assert_eq!(netsiege(line.split(' ')).json()["policies"][0], expected);
    assert!(score.episodes == 6 && score.availability > 0.0);
}
