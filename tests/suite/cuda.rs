//! The CUDA back end without a card: `tests/cuda` stands in for the driver and for NVRTC.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

use std::io::BufRead;
use std::process::{Command, Stdio};

use netsiege::binding::{CudaMemory, PureGame};
use netsiege::ndarray::Array2;
use netsiege::{Agent, Api, Batch, Client, Device, GameSpec, NeuralPolicy, Observation, OwnRules};

use crate::common::{Ran, Scratch, VARIANTS, command, fixture, on_cpu};

/// The stand-in's stream that says that a graph is capturing it.
const CAPTURING: usize = 0xCA;

/// A machine with two cards, CUDA and no Vulkan.
struct Machine(Scratch);

impl Machine {
    fn new() -> Self {
        let folder = Scratch::default();
        let lanes = format!("-DLANES={:?}", fixture("cuda/lanes.h"));
        let mut compiler = Command::new("g++");
        compiler.args(["-w", "-shared", "-fPIC", &lanes, "-o", &folder.path("libcuda.so")]);
        assert!(compiler.arg(fixture("cuda/stand_in.cpp")).status().expect("g++").success());
        Self(folder)
    }

    fn run(&self, mut command: Command, nvrtc: &str, args: &str) -> Ran {
        command.env("LD_LIBRARY_PATH", self.0.path("")).env("XDG_CACHE_HOME", self.0.path(""));
        command.env("NETSIEGE_NVRTC", self.0.path(nvrtc)).env("VK_ICD_FILENAMES", "none.json");
        command.env_remove("NETSIEGE_API").current_dir(fixture("samples"));
        command.args(args.split_whitespace()).output().unwrap().into()
    }

    fn netsiege_with(&self, nvrtc: &str, args: &str) -> Ran {
        self.run(command(), nvrtc, args)
    }

    fn netsiege(&self, args: &str) -> Ran {
        self.netsiege_with("libcuda.so", args)
    }

    /// Returns the name of the device.
    #[track_caller]
    fn plays_as_the_twin(&self, device: &str, options: &str) -> String {
        let run = |device| {
            self.netsiege(&format!("run --json --steps 30 --device {device} {options}")).json()
        };
        let (ours, twin) = (run(device), run("cpu"));
        assert!(ours["checksum"].is_string());
        assert_eq!(ours["checksum"], twin["checksum"], "{options}");
        ours["device"].as_str().unwrap().to_owned()
    }

    fn kernels(&self) -> Vec<std::time::SystemTime> {
        let files = std::fs::read_dir(self.0.path("netsiege/kernels")).unwrap();
        files.map(|file| file.unwrap().metadata().unwrap().modified().unwrap()).collect()
    }
}

#[test]
fn without_vulkan_the_gpu_is_reached_through_cuda_and_a_kernel_is_compiled_once() {
    let machine = Machine::new();
    assert_eq!(machine.plays_as_the_twin("auto", "--envs 40"), "Stand-in 0");
    let compiled = machine.kernels();
    assert_eq!(machine.plays_as_the_twin("cuda:1", "--envs 40"), "Stand-in 1");
    let both = machine.plays_as_the_twin("all", "--envs 40");
    assert!(both.starts_with("Stand-in 0 [") && both.contains("+ Stand-in 1 ["), "{both}");
    assert_eq!((compiled.len(), machine.kernels()), (1, compiled));
    machine.plays_as_the_twin("gpu", "--envs 9 --policy policy-1.safetensors");
    machine.plays_as_the_twin("gpu", "--envs 9 --own-rules ../../examples/rules/ransomware.wgsl");
}

#[test]
fn teams_of_lanes_play_as_the_twin() {
    if !has_the_stand_in("teams_of_lanes_play_as_the_twin") {
        return;
    }
    let on = |nodes| on_cpu(&format!("watts-strogatz:nodes={nodes}"), "max_steps=20");
    let outbreak: GameSpec =
        serde_json::from_str(r#"{"task": "outbreak-1k-v1", "split": "validation"}"#).unwrap();
    for (variant, game, policy) in [
        (1, on(600).observation(Observation::Focus(8)).red("valid".parse().unwrap()), "guard"),
        (2, Batch::builder().game(outbreak), "contain"),
        (3, on(5000).rollout_steps(4), "random"),
    ] {
        let game =
            game.envs(5).agent(&policy.parse().unwrap()).tuning(Some(VARIANTS[variant]), None);
        let [ours, twin] = [Device::Gpu, Device::Cpu].map(|device| {
            let mut batch = game.clone().device(device).build().unwrap();
            batch.play(policy.parse().unwrap(), 32).unwrap();
            (batch.checksum().unwrap(), batch.read().unwrap().observations().words().to_vec())
        });
        assert!(ours == twin, "{:?}", VARIANTS[variant]);
    }
}

#[test]
fn check_says_which_api_plays_and_why() {
    let machine = Machine::new();
    let choice = |nvrtc, options| {
        machine.netsiege_with(nvrtc, &format!("check --json {options}")).json()["runs_on"].clone()
    };
    let chosen = choice("libcuda.so", "");
    assert_eq!([&chosen["device"], &chosen["api"]], ["Stand-in 0", "cuda"]);
    assert!(chosen["reason"].as_str().unwrap().contains("NVRTC"));
    for other in [choice("absent.so", ""), choice("libcuda.so", "--api wgpu")] {
        assert!(other["api"].is_null(), "{other}");
    }
    for (nvrtc, options, cause) in [
        ("absent.so", "--api cuda", "absent.so"),
        ("absent.so", "--device gpu", "absent.so"),
        ("libcuda.so", "--device cuda:2", "no device cuda:2"),
        ("libcuda.so", "--device 2", "0: Stand-in 0; 1: Stand-in 1"),
        ("libcuda.so", "--api vulkan", "wgpu"),
    ] {
        let ran = machine.netsiege_with(nvrtc, &format!("run {options}"));
        assert!(ran.status != 0 && ran.stderr.contains(cause), "{ran:?}");
    }
}

/// Whether this process has the stand-in. If not, the test is run in one that has.
fn has_the_stand_in(test: &str) -> bool {
    if std::env::var("NETSIEGE_NVRTC").is_ok_and(|file| file.ends_with("libcuda.so")) {
        return true;
    }
    let again = Command::new(std::env::current_exe().unwrap());
    let ran = Machine::new().run(again, "libcuda.so", &format!("--exact cuda::{test}"));
    assert!(ran.status == 0 && ran.stdout.contains("1 passed"), "{}", ran.stdout);
    false
}

fn read(memory: &CudaMemory, region: &str) -> Vec<u32> {
    let [address, bytes] = memory.region(region).unwrap();
    // SAFETY: the stand-in's memory is the host's, and its work is always done.
    unsafe { std::slice::from_raw_parts(address as *const u32, bytes as usize / 4).to_vec() }
}

fn write_actions(memory: &CudaMemory, actions: &[u32]) {
    let [address, bytes] = memory.region("actions").unwrap();
    assert_eq!(bytes as usize, size_of_val(actions));
    // SAFETY: as above.
    unsafe { (address as *mut u32).copy_from(actions.as_ptr(), actions.len()) }
}

#[test]
fn a_learner_steps_and_rolls_out_in_place_over_several_segments() {
    if !has_the_stand_in("a_learner_steps_and_rolls_out_in_place_over_several_segments") {
        return;
    }
    let policy = NeuralPolicy::load(fixture("samples/policy-1.safetensors")).unwrap();
    let builder = on_cpu("default", "max_steps=5").agent(&Agent::from(policy.clone())).envs(70);
    let mut twin = builder.build().unwrap();
    let mut batch = builder.device(Device::Gpu).tuning(None, Some(32)).build().unwrap();
    assert_eq!((batch.api(), twin.api()), (Some(Api::Cuda), None));
    let memory = batch.cuda_memory().unwrap();
    batch.prepare_step().unwrap();
    for step in 0..12 {
        // A reset is another launch, and must leave the prepared one alone.
        if step == 7 {
            [&mut batch, &mut twin].into_iter().for_each(|both| both.reset_with_seed(9).unwrap());
        }
        let actions: Vec<_> = (0..70).map(|env| (env * 7 + step) % 30).collect();
        write_actions(&memory, &actions);
        // SAFETY: the stand-in takes any stream.
        unsafe { batch.step_on(CAPTURING) }.unwrap();
        twin.step(&actions).unwrap();
        let frame = twin.read().unwrap();
        assert_eq!(read(&memory, "observations"), frame.observations().words());
        assert_eq!(read(&memory, "outcomes"), frame.outcome_words());
    }

    batch.reset_with_seed(3).unwrap();
    let expected = batch.neural_rollout(&policy, 6).unwrap().regions();
    batch.reset_with_seed(3).unwrap();
    let rollout = batch.cuda_rollout(&policy, 6).unwrap();
    // SAFETY: as above.
    unsafe { batch.roll_out_on(&policy, false, 0) }.unwrap();
    for (name, words) in expected {
        let (padded, row) = (read(&rollout, &name), words.len() / (7 * 70));
        let rows = padded.chunks(128 * row).flat_map(|step| &step[..70 * row]);
        assert!(rows.eq(&words), "{name}");
    }

    let none = Array2::from_elem((70, 18), false);
    batch.set_starting_state(none.view(), none.view()).unwrap();
    assert!(batch.prepare_step().unwrap_err().to_string().contains("capture the step again"));
    batch.prepare_step().unwrap();
    let last = read(&memory, "observations");
    drop(batch);
    assert_eq!(read(&memory, "observations"), last);
}

#[test]
fn a_hook_that_runs_away_is_named_on_a_learners_stream() {
    if !has_the_stand_in("a_hook_that_runs_away_is_named_on_a_learners_stream") {
        return;
    }
    let text = "override at: u32 = 40;
        fn loses(n: u32, me: Node) -> bool { while steps_played() == at {} return false; }";
    let rules = OwnRules::from_text("mine.wgsl", text).unwrap();
    let game = |at| {
        let changes = format!("grace_period_length=999 own.at={at}");
        on_cpu("default", &changes).device(Device::Gpu).own_rules(rules.clone())
    };
    let is_named = |error: netsiege::Error| error.to_string().starts_with("mine.wgsl: `loses` ran");
    // The kernel's trial meets this one.
    assert!(game(3).build().is_err_and(is_named));

    let mut batch = game(40).build().unwrap();
    batch.prepare_step().unwrap();
    // SAFETY: the stand-in takes any stream.
    let failing = (0..130).filter(|_| unsafe { batch.step_on(0) }.is_err_and(is_named));
    assert_eq!(Vec::from_iter(failing), [64]);

    let pure = PureGame::new(game(40)).unwrap();
    let mut rows = pure.words().map(|words| vec![0u128; words / 4 + 1]);
    let rows = rows.each_mut().map(|row| row.as_mut_ptr() as u64);
    let failing = (0..50).filter(|&call| {
        pure.prepare_on_cuda(call == 0, 1).unwrap();
        // SAFETY: the stand-in's memory is the host's, and each row is aligned and long enough.
        unsafe { pure.play_on_cuda(call == 0, 1, 0, rows) }.is_err_and(is_named)
    });
    assert_eq!(Vec::from_iter(failing), [41]);
}

/// It stops the server even if the test fails.
struct Server(std::process::Child);

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn a_server_fills_one_ranks_ring_and_lends_the_other_its_buffers() {
    if !has_the_stand_in("a_server_fills_one_ranks_ring_and_lends_the_other_its_buffers") {
        return;
    }
    let name = format!("stand-in-{}", std::process::id());
    let options = format!("serve --json --ranks 2 --envs 10 --game-mode yt-default --name {name}");
    let mut server =
        Server(command().args(options.split(' ')).stdout(Stdio::piped()).spawn().unwrap());
    std::io::BufReader::new(server.0.stdout.as_mut().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    let [mut ring, mut lent] =
        [0, 1].map(|rank| Client::attach_with(&name, rank, rank == 1).unwrap());
    let (memory, mut twin) =
        (lent.cuda_memory().unwrap(), on_cpu("default", "").envs(10).build().unwrap());
    let actions: Vec<_> = (0..10).collect();
    write_actions(&memory, &actions[5..]);
    lent.send_bare(true).unwrap();
    let first = ring.step(&actions[..5]).unwrap();
    lent.finish().unwrap();
    drop(server);
    twin.step(&actions).unwrap();
    let both = [first.observations().words(), &read(&memory, "observations")].concat();
    assert_eq!(both, twin.read().unwrap().observations().words());
}
