//! `netsiege view`.

use std::path::{Path, PathBuf};

use super::game_args::GameArgs;
use super::given::Given;
use super::output;
use crate::dataset::{Dataset, Game, Recipe};
use crate::host::input::counted;
use crate::host::output::check;
use crate::replay::view::{Progress, Shown, Viewed, view_dataset, view_game};
use crate::{Agent, Device, Error, Result};

/// Replay an episode, as one self-contained HTML page or as a GIF
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    given: Given,
    /// A folder that `record` wrote. Without one, the game's options and --policy say what is played
    #[arg(conflicts_with = "policy")]
    recording: Option<PathBuf>,
    /// The .html page, or a .gif animation
    #[arg(long, value_name = "FILE.html", default_value = "replay.html")]
    out: PathBuf,
    /// pretrained, contain, camp, idle, random, constant:N, valid, dcbo, or clean, guard or isolate with an optional :EPSILON; or a policy
    /// file with an optional :greedy
    #[arg(long, default_value = "random")]
    policy: Agent,
    /// The environment's global index [default: the first]
    #[arg(long)]
    env: Option<u32>,
    /// Which of its episodes, from 0
    #[arg(long, default_value_t = 0)]
    episode: u32,
    /// The most steps to show
    #[arg(long, default_value_t = 5000)]
    steps: usize,
    /// One environment plays soonest on the CPU, and every device gives the same episode
    #[arg(long, default_value = "cpu")]
    device: Device,
    #[command(flatten)]
    api: super::device_args::ApiArg,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    game: GameArgs,
}

impl Args {
    fn shown(&self, env: usize) -> Shown {
        Shown {
            env,
            episode: self.episode,
            most_steps: self.steps,
            device: self.device,
            api: self.api.api,
        }
    }

    fn of_recording(&self, folder: &Path, progress: &mut Progress) -> Result<Viewed> {
        if folder.is_file() {
            let cause = "a recording is a folder; give a file with --config, --network or --policy";
            return Err(Error::input(folder.display(), cause));
        }
        let recording = Dataset::open(folder)?;
        if self.given.has_any_of::<GameArgs>() {
            let cause = "a recording is shown as it was played, so it takes no option of the game; --config FOLDER plays its game anew";
            return Err(Error::input(folder.display(), cause));
        }
        check(&self.out, &recording.files())?;
        let (first, envs) = (recording.manifest.recipe.first_env, recording.manifest.recipe.envs);
        let env = self.env.map_or(0, |env| (env as usize).wrapping_sub(first));
        if env >= envs {
            let cause = format!("the recording has {envs} environments, from {first} on");
            return Err(Error::input("--env", cause));
        }
        view_dataset(&recording, self.shown(env), &self.out, progress)
    }

    fn of_game(&self, progress: &mut Progress) -> Result<Viewed> {
        let blues = std::slice::from_ref(&self.policy);
        let spec = self.game.played_by(blues)?;
        check(&self.out, &self.game.files(&spec, blues))?;
        let recipe = Recipe { first_env: self.env.unwrap_or(0) as usize, ..Recipe::default() };
        // Any environment can be shown, so the batch has no end.
        let mut game = Game::new(spec.settled(usize::MAX, None)?, recipe);
        game.set_agent(self.policy.clone());
        view_game(&game, None, self.shown(0), &self.out, progress)
    }
}

pub fn run(mut args: Args) -> Result<()> {
    args.game.choose_pretrained(std::slice::from_mut(&mut args.policy))?;
    let mut bar = output::Progress::new(args.episode.into(), "earlier episodes");
    let mut progress = |episodes: u32, steps: usize| {
        if steps == 1 {
            bar = output::Progress::new(args.steps as u64, "steps at most");
        }
        bar.set(if steps == 0 { episodes.into() } else { steps as u64 });
        Ok(())
    };
    let viewed = match &args.recording {
        Some(folder) => args.of_recording(folder, &mut progress),
        None => args.of_game(&mut progress),
    };
    drop(bar);
    let viewed = viewed?;
    output::warnings(&viewed.warnings);
    let rest = match viewed {
        Viewed { whole: true, .. } => String::new(),
        Viewed { too_large: Some(ref cause), .. } => format!("; {cause}"),
        Viewed { steps, .. } if steps < args.steps => {
            "; the recording ends before the episode does".to_owned()
        }
        _ => "; the episode goes on, and --steps shows more".to_owned(),
    };
    let steps = counted(viewed.steps, "step");
    output::notice(format_args!("Wrote {}: {steps}{rest}", args.out.display()));
    if args.json { output::json(&viewed) } else { Ok(()) }
}
