//! `netsiege record`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use indicatif::HumanBytes;
use serde_json::json;

use super::device_args::DeviceArgs;
use super::game_args::GameArgs;
use super::given::Given;
use super::length::Length;
use super::output;
use crate::batch::Until;
use crate::dataset::{Existing, Folder, Game, Keep, Recipe};
use crate::host::input::counted;
use crate::network::digest;
use crate::playback::{Recorder, limits};
use crate::{Agent, Error, GameSpec, LoadOptions, Network, Result};

/// Write trajectories as safetensors shards, with a list of episodes and a manifest
///
/// With neither --steps nor --episodes, each environment plays 1,000 steps.
#[derive(Parser)]
pub struct Args {
    #[command(flatten)]
    given: Given,
    /// The dataset's folder
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    /// The number of environments
    #[arg(long, default_value_t = 256)]
    envs: usize,
    /// The global index of the first environment
    #[arg(long, default_value_t = 0)]
    first_env: usize,
    /// The environments of all parts together, where this is a part. It decides how a pool is played
    #[arg(long, requires = "first_env")]
    total_envs: Option<usize>,
    #[command(flatten)]
    length: Length,
    /// pretrained, contain, camp, idle, random, constant:N, valid, dcbo, or clean, guard or isolate with an optional :EPSILON; or a policy
    /// file with an optional :greedy
    #[arg(long, default_value = "random")]
    policy: Agent,
    /// What to store of each step
    #[arg(long, value_enum, default_value = "all")]
    keep: Keep,
    /// Record the true state too
    #[arg(long)]
    state: bool,
    /// About how large a shard is. Recording holds three in memory
    #[arg(long, value_name = "MB", default_value_t = 128, value_parser = clap::value_parser!(u32).range(1..))]
    shard_mb: u32,
    /// Finish the dataset that is there, or start the one that the options describe
    #[arg(long)]
    resume: bool,
    /// Replace the dataset that is there
    #[arg(long, conflicts_with = "resume")]
    overwrite: bool,
    /// Afterwards, measure the disk and the readback, which limit the speed
    #[arg(long)]
    measure: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    game: GameArgs,
}

/// A policy file is known by its contents, wherever it lies now.
fn is_same(given: &Agent, kept: Option<&Agent>) -> bool {
    match (given, kept) {
        (Agent::Neural(given), Some(Agent::Neural(kept))) => {
            given.is_greedy() == kept.is_greedy() && given.digest() == kept.digest()
        }
        (Agent::BuiltIn(given), Some(Agent::BuiltIn(kept))) => given == kept,
        _ => false,
    }
}

impl Args {
    /// `recipe`, with the options that only a recording has.
    fn completing(&self, recipe: Recipe) -> Recipe {
        Recipe {
            first_env: self.first_env,
            envs: self.envs,
            until: self.length.until().unwrap_or(Until::Steps(1000)),
            state: self.state,
            shard_bytes: u64::from(self.shard_mb) * 1_000_000,
            keep: self.keep,
            ..recipe
        }
    }

    fn describes_a_dataset(&self) -> bool {
        let own = ["envs", "first_env", "policy", "keep", "state", "shard_mb"];
        own.iter().any(|field| self.given.has(field))
            || self.given.has_any_of::<Length>()
            || self.given.has_any_of::<GameArgs>()
    }

    fn new_game(&self) -> Result<Game> {
        let spec = self.game.played_by(std::slice::from_ref(&self.policy))?;
        let spec = match self.total_envs {
            Some(total) => spec.settled(total, None),
            None => spec.settled(self.envs, self.given.has("first_env").then_some(self.first_env)),
        };
        let mut game = Game::new(spec?, self.completing(Recipe::default()));
        game.set_agent(self.policy.clone());
        Ok(game)
    }

    /// The first of the game's options that is given, and is not what the dataset was begun with.
    fn changed_game(&self, begun: &Game) -> Result<Option<String>> {
        let mut given = match self.game.config {
            Some(_) => self.game.played_by(std::slice::from_ref(&self.policy))?,
            None => self.game.typed(),
        };
        // Rules that are not repeated stay, though another game mode would bring its own.
        given.rules = given.rules.or(self.game.config.is_none().then(|| begun.spec.mode().rules()));
        if given.network.is_empty() && given.read != LoadOptions::default() {
            // The dataset keeps its graphs and not their files, so only the default can be read again.
            let read = Network::load_pool(&["default"], &given.read);
            if !read.is_ok_and(|networks| digest(&networks) == digest(begun.spec.networks())) {
                let cause =
                    "options for reading a network need --network; --resume needs only --out";
                return Err(Error::input(self.out.display(), cause));
            }
        }
        let was = GameSpec { seed: Some(begun.seed_of_play()), ..begun.spec.clone() };
        Ok(was.difference(&was.clone().overridden_by(given).settled(begun.recipe.envs, None)?))
    }

    /// Refuses an option that is given, and is not what the dataset was begun with.
    fn agree(&self, begun: &Game) -> Result<()> {
        let (was, has) = (&begun.recipe, |field| self.given.has(field));
        let now = self.completing(was.clone());
        let changed = self.changed_game(begun)?;
        let differences = [
            (changed.as_deref().unwrap_or_default(), changed.is_some()),
            ("--policy", has("policy") && !is_same(&self.policy, begun.agent.as_ref())),
            ("--envs", has("envs") && now.envs != was.envs),
            ("--first-env", has("first_env") && now.first_env != was.first_env),
            ("--steps or --episodes", self.given.has_any_of::<Length>() && now.until != was.until),
            ("--state", now.state && !was.state),
            ("--shard-mb", has("shard_mb") && now.shard_bytes != was.shard_bytes),
            ("--keep", has("keep") && now.keep != was.keep),
        ];
        match differences.into_iter().find(|&(_, differs)| differs) {
            Some((option, _)) => Err(Error::input(
                self.out.display(),
                format!("it was begun with another value of {option}; --resume needs only --out"),
            )),
            None => Ok(()),
        }
    }

    fn recorder(&self, build: &dyn Fn(crate::Builder) -> Result<crate::Batch>) -> Result<Recorder> {
        let existing = match (self.resume, self.overwrite) {
            (true, _) => Existing::Resume,
            (_, true) => Existing::Overwrite,
            _ => Existing::Refuse,
        };
        let folder = Folder::open(&self.out, existing)?;
        if self.resume && folder.found.is_some() {
            return Recorder::resume(folder, |begun| self.agree(begun), build);
        }
        if self.resume && !self.describes_a_dataset() {
            let cause = "there is no manifest, so there is nothing to resume; repeat the options that began the recording";
            return Err(Error::input(self.out.display(), cause));
        }
        if self.resume {
            output::notice(format_args!(
                "There is nothing to resume in {}, so a new recording starts.",
                self.out.display()
            ));
        }
        Recorder::begin(folder, self.new_game()?, build)
    }
}

pub fn run(mut args: Args) -> Result<()> {
    args.game.choose_pretrained(std::slice::from_mut(&mut args.policy))?;
    let mut recorder = args.recorder(&|builder| args.device.build(builder))?;
    if let Some(&Agent::BuiltIn(policy)) = recorder.agent() {
        output::warnings(recorder.batch().policy_warnings(policy));
    }
    recorder.batch().pin_thread();
    let (total, unit) = recorder.goal();
    let (mut progress, start) = (output::Progress::new(total, unit), Instant::now());
    let bytes = recorder.run(None, &mut |done| {
        progress.set(done);
        Ok(())
    })?;
    let seconds = start.elapsed().as_secs_f64();
    drop(progress);
    let manifest = recorder.manifest().clone();
    let (envs, shards) = (manifest.recipe.envs as u64, manifest.shards());
    let limits =
        args.measure.then(|| limits::measure(&mut recorder, bytes, bytes / shards)).transpose()?;
    let (steps, device) = (manifest.totals.steps * envs, recorder.batch().device_name().to_owned());
    let (rate, speed) = (bytes as f64 / seconds, steps as f64 / seconds);
    let bytes_per_step = recorder.bytes_on_disk() as f64 / steps as f64;
    if args.json {
        return output::json(&json!({
            "device": device,
            "envs": envs,
            "steps": steps,
            "episodes": manifest.totals.episodes,
            "shards": shards,
            "bytes": bytes,
            "seconds": seconds,
            "bytes_per_second": rate,
            "steps_per_second": speed,
            "bytes_per_step": bytes_per_step,
            "readback_bytes_per_second": limits.map(|limits| limits[0]),
            "disk_bytes_per_second": limits.map(|limits| limits[1]),
        }));
    }
    let limits = limits.map(|limits| {
        let [readback, disk] = limits.map(output::rate);
        ("limits", format!("readback {readback}B/s, disk {disk}B/s"))
    });
    let counts = [(steps, "step"), (manifest.totals.episodes, "episode"), (shards, "shard")];
    let counts = counts.map(|(count, noun)| counted(count as usize, noun)).join(", ");
    let [rate, speed] = [rate, speed].map(output::rate);
    let fields = [
        ("device", device),
        ("dataset", format!("{}: {counts}", args.out.display())),
        ("written", format!("{} in {seconds:.2} s ({rate}B/s)", HumanBytes(bytes))),
        ("speed", format!("{speed} steps/s, at {bytes_per_step:.1} bytes a step")),
    ];
    output::fields(fields.into_iter().chain(limits))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::path::Path;

    use super::*;
    use crate::{Batch, Builder, Device};

    fn args(out: &Path, options: &str) -> Args {
        let out = out.display().to_string();
        let words = ["record", "--json", "--device=cpu", "--out", &out];
        Args::parse_from(words.into_iter().chain(options.split_whitespace()))
    }

    /// A recording in tiny shards, or `None` if there is no adapter to play it on.
    fn begin(args: &Args, build: &dyn Fn(Builder) -> Option<Batch>) -> Option<Recorder> {
        let mut game = args.new_game().unwrap();
        game.recipe.shard_bytes = 275 * args.envs as u64;
        let folder = Folder::open(&args.out, Existing::Refuse).unwrap();
        let build = |builder| build(builder).ok_or(Error::NoDevice(String::new()));
        match Recorder::begin(folder, game, &build) {
            Err(Error::NoDevice(_)) => None,
            begun => Some(begun.unwrap()),
        }
    }

    fn on_the_cpu(builder: Builder) -> Option<Batch> {
        Some(builder.device(Device::Cpu).build().unwrap())
    }

    fn files(folder: &Path) -> BTreeMap<std::ffi::OsString, Vec<u8>> {
        let files = folder.read_dir().unwrap().map(Result::unwrap);
        let files = files.filter(|file| file.path().is_file());
        files.map(|file| (file.file_name(), std::fs::read(file.path()).unwrap())).collect()
    }

    #[test]
    fn a_device_destroyed_in_mid_run_leaves_a_recording_that_resumes() {
        let scratch = tempfile::tempdir().unwrap();
        let [broken, whole] = ["broken", "whole"].map(|name| scratch.path().join(name));
        let options = "--envs=8 --steps=40";
        let Some(mut recorder) = begin(&args(&broken, options), &crate::cli::on_an_adapter) else {
            return;
        };
        let device = recorder.batch().gpu_buffers().unwrap().device;
        let ended = recorder.run(None, &mut |steps| {
            (steps >= 18).then(|| device.destroy());
            Ok(())
        });
        assert!(matches!(ended, Err(Error::Device(_))), "{ended:?}");
        drop((recorder, begin(&args(&whole, options), &on_the_cpu)));
        run(args(&broken, "--resume")).unwrap();
        run(args(&whole, "--resume")).unwrap();
        assert!(files(&broken).len() >= 12 && files(&broken) == files(&whole));
    }

    #[test]
    fn many_steps_at_once_over_several_buffers_record_what_single_steps_do() {
        let options = "--keep=actions --envs=70 --episodes=9 --set=game_rules.max_steps=9";
        let in_segments =
            |builder: Builder| crate::cli::on_an_adapter(builder.tuning(None, Some(32)));
        let record = |build: &dyn Fn(Builder) -> Option<Batch>| {
            let scratch = tempfile::tempdir().unwrap();
            begin(&args(scratch.path(), options), build)?.run(None, &mut |_| Ok(())).unwrap();
            Some(files(scratch.path()))
        };
        let Some(at_once) = record(&in_segments) else { return };
        assert!(at_once.len() >= 5 && Some(at_once) == record(&on_the_cpu));
    }
}
