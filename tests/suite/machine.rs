//! Several devices, the ring's Rust client, `bench` and `probe`.

use netsiege::{AutoReset, Builder, Device, Policy};
use serde_json::{Value, json};

use crate::common::{Scratch, command, fixture, netsiege, on_cpu, shader_device};

fn busy() -> Builder {
    let changes = "blue.action_set.isolate_node game_rules.max_steps=9";
    on_cpu("ring:nodes=40", changes).envs(101).autoreset(AutoReset::SameStep)
}

#[test]
fn several_devices_play_as_one() {
    let Some(gpu) = shader_device() else { return };
    for devices in [vec![gpu, gpu], vec![Device::Cpu, gpu, Device::Cpu]] {
        let mut batches = [busy(), busy().devices(devices.clone())].map(|b| b.build().unwrap());
        assert_eq!(batches[1].device_name().split(" + ").count(), devices.len());
        let [one, split] = batches.each_mut().map(|batch| {
            batch.play(Policy::Random, 12).unwrap();
            batch.reset_where(&(0..101).map(|env| env % 3 == 0).collect::<Vec<_>>(), None).unwrap();
            let snapshot = batch.snapshot(&[100, 0]).unwrap();
            batch.restore(&snapshot, &[1, 99]).unwrap();
            batch.step(&(0..101).collect::<Vec<_>>()).unwrap();
            let frame = batch.read().unwrap();
            (
                [frame.observations().words().to_vec(), frame.outcome_words().to_vec()],
                batch.play_episodes(Policy::Random, 2).unwrap(),
                batch.checksum().unwrap(),
            )
        });
        assert!(one == split);
    }
    let checksum = |device| {
        netsiege(["run", "--json", "--steps=40", "--envs=50", "--device", device]).json()["checksum"].clone()
    };
    assert_eq!([checksum("all"), checksum("cpu,0")], [checksum("cpu"), checksum("cpu")]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_rust_client_gets_the_batchs_frames() {
    use std::io::BufRead;
    let name = format!("test-{}", std::process::id());
    let mut server = command();
    server.args([
        "serve",
        "--json",
        "--device=cpu",
        "--game-mode=yt-default",
        "--envs=5",
        "--name",
        &name,
    ]);
    let mut server = server.stdout(std::process::Stdio::piped()).spawn().unwrap();
    std::io::BufReader::new(server.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let mut client = netsiege::Client::attach(&name, 0).unwrap();
    let frames: Vec<_> = (0..9).map(|action| client.step(&[action; 5])).collect();
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(client.step(&[0; 5]).is_err_and(|error| error.to_string().contains("has gone")));
    let mut batch = on_cpu("default", "").envs(5).build().unwrap();
    for (action, frame) in (0..).zip(frames) {
        batch.step(&[action; 5]).unwrap();
        let (frame, expected) = (frame.unwrap(), batch.read().unwrap());
        assert_eq!(frame.observations().words(), expected.observations().words());
        assert_eq!(frame.rewards(), expected.rewards());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_rust_client_plays_both_sides() {
    use std::io::BufRead;

    use netsiege::{Client, Defenders, Red, Side};
    let name = format!("test-both-{}", std::process::id());
    let mut server = command();
    server.args([
        "serve",
        "--json",
        "--device=cpu",
        "--game-mode=yt-default",
        "--envs=2",
        "--red=agent",
        "--defenders=2",
    ]);
    let mut server =
        server.args(["--name", &name]).stdout(std::process::Stdio::piped()).spawn().unwrap();
    std::io::BufReader::new(server.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let mut client = Client::attach(&name, 0).unwrap();
    let too_few = client.step(&[0; 2]).map(drop);
    let actions = |step: u32| [0, 5, 9, 14, 20, 2].map(|action| action + step);
    let frames: Vec<_> = (0..18).map(|step| client.step(&actions(step))).collect();
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(too_few.is_err_and(|error| error.to_string().contains("of 3 agents")));
    let builder = on_cpu("default", "").red(Red::Caller).defenders(Defenders::Count(2));
    let mut batch = builder.envs(2).build().unwrap();
    assert_eq!((client.side(), client.seats()), (Side::Both, 3));
    assert_eq!(client.red_actions(), batch.plan().red_actions);
    for (step, frame) in (0..).zip(frames) {
        batch.step(&actions(step)).unwrap();
        let (frame, expected) = (frame.unwrap(), batch.read().unwrap());
        assert_eq!(frame.observations().words(), expected.observations().words());
        assert_eq!(frame.rewards(), expected.rewards());
    }
}

fn bench(options: &str, files: &[&str]) -> Value {
    let always = ["bench", "--json", "--steps=4"];
    netsiege(always.into_iter().chain(options.split(' ')).chain(files.iter().copied())).json()
}

#[test]
fn a_sweep_times_each_stage_and_keeps_a_size_that_does_not_fit() {
    let Some(_) = shader_device() else { return };
    let sweep = bench("--device=0 --nodes=300 --envs=8,64,2000000000", &[]);
    let points = sweep["points"].as_array().unwrap();
    let (measured, refused) = points.split_at(4);
    assert_eq!(refused.len(), 2);
    assert!(refused.iter().all(|point| point["error"].as_str().unwrap().contains("largest batch")));
    for point in measured {
        let stages: Vec<_> = point["seconds"].as_object().unwrap().keys().collect();
        assert_eq!(stages, ["state", "red", "blue", "reset", "observe", "transfer", "host"]);
        let [slowest, median, fastest] =
            ["slowest", "steps_per_second", "fastest"].map(|key| point[key].as_f64().unwrap());
        assert!(0.0 < slowest && slowest <= median && median <= fastest);
    }
    assert_eq!(points.iter().filter(|point| point["best"] == true).count(), 2);
}

#[test]
fn a_sweep_is_compared_with_a_stored_one() {
    let (scratch, sample) = (Scratch::default(), fixture("samples/bench-1.json"));
    let mut earlier: Value = serde_json::from_slice(&std::fs::read(&sample).unwrap()).unwrap();
    let options = "--device=cpu --nodes=18 --envs=4 --compare";
    let collectives = fixture("samples/collectives-1.json").display().to_string();
    let sweep = bench(options, &[&sample.display().to_string(), "--collectives", &collectives]);
    assert!(sweep["points"][0]["change"].is_f64() && sweep["collectives"]["ranks"] == 2);
    for (index, speed) in [1e15, 1e-3].into_iter().enumerate() {
        earlier["points"][index]["slowest"] = json!(speed);
    }
    let sweep = bench(options, &[&scratch.write("earlier.json", earlier.to_string())]);
    assert_eq!([0, 1].map(|index| &sweep["points"][index]["regressed"]), [true, false]);
    assert!(netsiege(["bench", "--compare", &collectives]).refusal().contains("netsiege-bench"));
}

#[test]
fn the_probe_measures_a_pair_and_works_with_no_adapter() {
    let none = command()
        .args(["probe", "--json"])
        .envs(["VK_ICD_FILENAMES", "VK_DRIVER_FILES"].map(|name| (name, "none")))
        .output()
        .unwrap();
    let none: Value = serde_json::from_slice(&none.stdout).unwrap();
    assert!(!cfg!(target_os = "linux") || none["not_measured"].to_string().contains("no adapter"));
    let Some(_) = shader_device() else { return };
    let probe = netsiege(["probe", "--json", "--device=0,0"]).json();
    assert!(probe["adapters"][1]["links"][0]["download_bytes_per_second"].as_f64() > Some(0.0));
    assert_eq!(probe["best_pair"], json!([0, 0]));
}
