//! The batch API: auto-reset, resets, pools, snapshots, what blue may see, and failures.

use netsiege::ndarray::{Array2, s};
use netsiege::{
    ActionKind, AutoReset, Builder, Device, Error, Network, Observation, Policy, Snapshot,
};

use crate::common::{Scratch, fixture, on_cpu, shader_device};

fn devices() -> impl Iterator<Item = Device> {
    [Some(Device::Cpu), shader_device()].into_iter().flatten()
}

/// Blue always wins after two steps, earning 0.1 and then 7.
fn two_steps() -> Builder {
    let changes = "max_steps=2 lose_when_high_value_node_lost=false reward_function=one_per_timestep \
        rewards_for_reaching_max_steps=7 end_rewards_are_multiplied_by_end_state=false";
    on_cpu("default", changes).envs(3).observation(Observation::Focus(2))
}

#[test]
fn a_cut_off_is_no_win_and_a_win_at_the_limit_is_no_cut_off() {
    for (limit, is_win) in [(1, false), (2, true)] {
        let builder = two_steps().autoreset(AutoReset::Disabled).max_episode_steps(limit);
        for device in devices() {
            let mut batch = builder.clone().device(device).build().unwrap();
            // The flags stay while the environment waits.
            for _ in 0..3 {
                batch.step(&[0; 3]).unwrap();
            }
            let frame = batch.read().unwrap();
            let flags = [frame.terminated(), frame.won(), frame.truncated(), frame.lost()];
            assert_eq!(flags.map(|flag| flag[0]), [is_win, is_win, !is_win, false]);
            assert_eq!(batch.statistics().unwrap().blue_wins, 3 * u64::from(is_win));
        }
    }
}

#[test]
fn the_three_auto_reset_modes() {
    // After each step: the reward, whether blue has won, and the episode's progress as observed.
    let cases = [
        (
            AutoReset::NextStep,
            [(0.1, false, 0.5), (7.0, true, 1.0), (0.0, false, 0.0), (0.1, false, 0.5)],
        ),
        (
            AutoReset::SameStep,
            [(0.1, false, 0.5), (7.0, true, 0.0), (0.1, false, 0.5), (7.0, true, 0.0)],
        ),
        (
            AutoReset::Disabled,
            [(0.1, false, 0.5), (7.0, true, 1.0), (0.0, true, 1.0), (0.0, true, 1.0)],
        ),
    ];
    for device in devices() {
        for (autoreset, expected) in cases {
            let mut batch = two_steps().device(device).autoreset(autoreset).build().unwrap();
            for (reward, won, progress) in expected {
                batch.step(&[0; 3]).unwrap();
                let frame = batch.read().unwrap();
                assert!((frame.rewards()[1] - reward).abs() < 1e-6, "{autoreset:?}");
                assert_eq!((frame.won()[1], frame.terminated()[1]), (won, won));
                assert!(!frame.truncated()[1] && !frame.lost()[1]);
                assert_eq!(frame.observations().flat().unwrap()[[1, 0]], progress);
                assert_eq!(frame.episode_lengths()[1], if reward == 7.0 { 2 } else { 0 });
            }
            let last = batch.read_final_observations(&[1]).map(|last| last.flat().unwrap()[[0, 0]]);
            assert_eq!(last.ok(), (autoreset == AutoReset::SameStep).then_some(1.0));
            assert!((batch.statistics().unwrap().mean_return - 7.1).abs() < 1e-6);
        }
    }
}

#[test]
fn a_mask_resets_only_its_environments() {
    let mut batch = two_steps().build().unwrap();
    batch.step(&[0; 3]).unwrap();
    batch.reset_where(&[false, true, false], None).unwrap();
    let state = batch.state().unwrap();
    assert_eq!((state.step.to_vec(), state.episode.to_vec()), (vec![1, 0, 1], vec![0, 1, 0]));
}

#[test]
fn a_seed_repeats_and_frames_stay_as_they_were() {
    for device in devices() {
        let mut batch = on_cpu("ring:nodes=900", "").envs(64).device(device).build().unwrap();
        let mut after = |seed| {
            batch.reset_with_seed(seed).unwrap();
            batch.play(Policy::Random, 3).unwrap();
            let frame = batch.read().unwrap();
            (frame.observations().words().to_vec(), frame)
        };
        let frames = [1, 2, 3, 4, 5, 6, 1].map(&mut after);
        assert!(frames[0].0 == frames[6].0 && frames[0].0 != frames[1].0);
        assert!(frames.iter().all(|(then, frame)| then == frame.observations().words()));
    }
}

#[test]
fn exactly_so_many_episodes() {
    for device in devices() {
        let mut batch = on_cpu("default", "").envs(70).device(device).build().unwrap();
        assert_eq!(batch.play_episodes(Policy::Random, 3).unwrap().episodes, 210);
        assert!(batch.state().unwrap().episode.iter().all(|&episode| episode == 2));
    }
}

#[test]
fn pools_pad_and_name_their_graphs() {
    let pool =
        ["ring:nodes=5", "ring:nodes=40", "default"].map(|spec| Network::load(spec).unwrap());
    for redraw in [false, true] {
        let builder = on_cpu("default", "").networks(pool.clone()).redraw_graphs(redraw);
        let mut batch = builder.envs(300).build().unwrap();
        let before = batch.state().unwrap().graph;
        batch.reset().unwrap();
        let frame = batch.read().unwrap();
        let (graphs, packed) =
            (frame.observations().graph(), frame.observations().packed().unwrap());
        assert_eq!(packed.shape(), [300, 2, 42]);
        for (env, &graph) in graphs.iter().enumerate() {
            let present =
                packed.slice(s![env, 0, ..]).iter().filter(|&&flags| flags >= 128).count();
            assert_eq!(present, pool[graph as usize].node_count());
        }
        let kept = graphs.iter().zip(&before).filter(|(now, before)| now == before).count();
        assert!(if redraw { (60..140).contains(&kept) } else { kept == 300 }, "{kept}");
    }
}

#[test]
fn nothing_hidden_shows_in_an_observation_or_a_mask() {
    let blind = "compromised_status=false vulnerabilities=false average_vulnerability=false \
        node_connections=false attacking_nodes=false attacked_nodes=false special_nodes=false \
        blue_uses_isolate_node blue_uses_reconnect_node lose_when_high_value_node_lost=false";
    let unseen = "chance_to_immediately_discover_intrusion=0 can_discover_failed_attacks=false \
        can_discover_succeeded_attacks_if_compromise_is_not_discovered=false blue_uses_scan=false \
        blue_uses_do_nothing choose_new_high_value_nodes_on_reset=false lose_when_high_value_node_lost=false";
    let observations =
        [Observation::Packed, Observation::Yt, Observation::Nodes, Observation::Focus(6)];
    for (changes, policy) in [(blind, Policy::Random), (unseen, Policy::Constant(0))] {
        for observation in observations {
            let changes = format!("{changes} blue_uses_scan=false");
            let builder = on_cpu("default", &changes).observation(observation).action_masks(true);
            let mut batch = builder.envs(50).build().unwrap();
            batch.play(policy, 12).unwrap();
            let (frame, truth) = (batch.read().unwrap(), batch.state().unwrap().compromised);
            assert!(truth.rows().into_iter().any(|row| row != truth.row(0)));
            let words = frame.observations().words();
            let mut rows = words.chunks(words.len() / 50);
            assert!(rows.all(|row| *row == words[..row.len()]), "{observation}");
        }
    }
}

#[test]
fn defenders_beat_random_play() {
    let changes = "blue_uses_isolate_node blue_uses_reconnect_node red_can_naturally_spread=false max_steps=200";
    let length = |policy: &str| {
        let mut batch = on_cpu("default", changes).envs(500).build().unwrap();
        batch.play_episodes(policy.parse().unwrap(), 1).unwrap().mean_length
    };
    let scanning = length("constant:0");
    for defender in ["clean", "guard", "isolate"] {
        assert!(length(defender) > 1.5 * scanning, "{defender}");
    }
    assert_eq!(length("clean:1"), length("valid"));
}

fn checkpointed() -> Builder {
    on_cpu("default", "blue_uses_deceptive_nodes blue_uses_isolate_node blue_uses_reconnect_node")
        .envs(4)
}

#[test]
fn the_sample_checkpoint_resumes_bit_for_bit() {
    let sample = Snapshot::load(fixture("samples/checkpoint-1.safetensors")).unwrap();
    let mut unbroken = checkpointed().build().unwrap();
    unbroken.play(Policy::Random, 25 + 40).unwrap();
    for device in devices() {
        let mut batch = checkpointed().device(device).build().unwrap();
        batch.restore(&sample, &[0, 1, 2, 3]).unwrap();
        batch.play(Policy::Random, 40).unwrap();
        assert_eq!(batch.checksum().unwrap(), unbroken.checksum().unwrap());
    }
}

#[test]
fn wrong_checkpoints_are_refused() {
    let (scratch, mut batch) = (Scratch::default(), checkpointed().build().unwrap());
    batch.play(Policy::Random, 25).unwrap();
    let (snapshot, path) = (batch.snapshot(&[0, 1, 2, 3]).unwrap(), scratch.path("saved"));
    snapshot.save(&path).unwrap();
    assert_eq!(Snapshot::load(&path).unwrap(), snapshot);
    let mut bytes = std::fs::read(&path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    for damaged in [&bytes[..], &bytes[..bytes.len() / 2], &[]] {
        let error = Snapshot::load(scratch.write("damaged", damaged)).unwrap_err();
        assert!(error.to_string().contains("not a whole checkpoint"), "{error}");
    }
    let error = on_cpu("default", "").envs(4).build().unwrap().restore(&snapshot, &[0, 1, 2, 3]);
    assert!(error.unwrap_err().to_string().contains("blue.action_set.isolate_node"));
}

#[test]
fn clones_play_alike_and_settings_last() {
    let mut batch =
        on_cpu("default", "red_uses_zero_day_action=false max_steps=30").envs(3).build().unwrap();
    let held = Array2::from_shape_fn((3, 18), |(env, node)| env == node);
    batch.set_starting_state(held.view(), held.view()).unwrap();
    batch.set_red_skill(&[0.0, 0.25, 1.0]).unwrap();
    batch.reset().unwrap();
    let state = batch.state().unwrap();
    assert_eq!(
        (state.isolated.slice(s![.., ..18]), state.red_skill.to_vec()),
        (held.view(), vec![0.0, 0.25, 1.0])
    );
    let first = batch.snapshot(&[1]).unwrap();
    batch.restore(&first, &[2]).unwrap();
    batch.play(Policy::Constant(batch.action(ActionKind::Scan, 0).unwrap()), 100).unwrap();
    assert_eq!(batch.snapshot(&[1]).unwrap(), batch.snapshot(&[2]).unwrap());
    assert_eq!(batch.state().unwrap().compromised.slice(s![0, ..18]), held.row(0));
}

#[test]
fn a_batch_that_cannot_fit_names_one_that_would() {
    for device in devices() {
        let builder = on_cpu("ring:nodes=9000", "").device(device);
        let Err(Error::TooLarge { largest, available, .. }) = builder.clone().envs(1 << 31).build()
        else {
            panic!("it was not refused")
        };
        let each = builder.plan().unwrap().bytes_per_env;
        assert!((0..2 * each + (1 << 20)).contains(&(available - largest as u64 * each)));
    }
}

#[test]
fn bad_calls_are_errors() {
    let mut batch = two_steps().build().unwrap();
    let cause = |result: netsiege::Result<()>| result.unwrap_err().to_string();
    assert_eq!(cause(batch.step(&[0; 2])), "actions: 2 were given for 3 environments");
    assert!(
        cause(batch.step(&[0, u32::MAX, 0])).contains("environment 1 has the negative action -1")
    );
    assert!(cause(batch.state_of(&[3]).map(drop)).contains("no environment 3"));
    assert!(cause(batch.set_red_skill(&[0.5, f64::NAN, 0.5])).contains("NaN"));
    let large = on_cpu("ring:nodes=9000", "").observation(Observation::Yt).plan().map(drop);
    assert!(cause(large).contains("yt takes 324.40 MB"));
}

#[test]
fn a_lost_device_is_an_error() {
    let Some(device) = shader_device() else { return };
    let mut batch =
        on_cpu("default", "").envs(8).device(device).api(netsiege::Api::Wgpu).build().unwrap();
    let saved = batch.snapshot(&[0]).unwrap();
    batch.gpu_buffers().unwrap().device.destroy();
    assert!(matches!(batch.step(&[0; 8]).and_then(|()| batch.wait()), Err(Error::Device(_))));
    assert!(batch.snapshot(&[0]).unwrap_err().to_string().contains("lost"));
    on_cpu("default", "").build().unwrap().restore(&saved, &[0]).unwrap();
    assert!(matches!(batch.play(Policy::Random, 5), Err(Error::Device(_))));
    assert!(matches!(batch.read(), Err(Error::Device(_))));
    assert!(matches!(batch.state(), Err(Error::Device(_))));
}
