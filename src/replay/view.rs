//! Finds the episode that a replay shows: in a game that is played now, or in a recording.

use std::path::Path;

use super::episode::{Caption, Limits, Replay};
use crate::batch::{Actions, Needs, Player, Until, Watcher};
use crate::dataset::{Dataset, Game, StepLayout};
use crate::playback::{Caller, CallersActions, StoredActions, check_graphs};
use crate::{AutoReset, Batch, Device, Error, Result};

/// A browser could not open a page whose steps took much more.
const MOST_BYTES: usize = 48 << 20;

/// Which episode to show, and how much of it.
#[derive(Clone, Copy)]
pub struct Shown {
    /// Counted from the game's first environment.
    pub env: usize,
    /// Counted from 0.
    pub episode: u32,
    /// A longer episode is cut short.
    pub most_steps: usize,
    /// Where it is played.
    pub device: Device,
    /// How that is driven, if it is a GPU.
    pub api: crate::Api,
}

/// What was written.
#[derive(serde::Serialize)]
pub struct Viewed {
    pub steps: usize,
    /// Whether the episode ended within those steps.
    pub whole: bool,
    /// Why it ends early, if more steps would have made it too large.
    #[serde(skip)]
    pub too_large: Option<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// Is told the episodes that have been passed over, and then the steps that have been followed.
/// An error from it stops the work.
pub type Progress<'a> = dyn FnMut(u32, usize) -> Result<()> + 'a;

/// Plays an episode with the game's agent, or else with `caller`, and writes it to `out`.
pub fn view_game(
    game: &Game,
    caller: Option<&mut Caller>,
    shown: Shown,
    out: &Path,
    progress: &mut Progress,
) -> Result<Viewed> {
    crate::host::output::check(out, &game.source_files())?;
    let batch = open(game, shown)?;
    let (envs, layout) = (shown.env..shown.env + 1, StepLayout::new(&batch, game));
    let player: &mut dyn Player = match (&game.agent, caller) {
        (Some(agent), _) => &mut Actions::Chosen(agent),
        (_, Some(caller)) => &mut CallersActions::new(caller, envs, layout),
        _ => return Err(Error::input("policy", "none was given")),
    };
    view(game, batch, player, u64::MAX, shown, out, progress)
}

/// The same for an episode of a recording. No step is shown that was not recorded.
pub(crate) fn view_dataset(
    dataset: &Dataset,
    shown: Shown,
    out: &Path,
    progress: &mut Progress,
) -> Result<Viewed> {
    let mut game = dataset.game()?;
    if let Until::Episodes(each) = game.recipe.until
        && shown.episode >= each
    {
        return Err(unrecorded(shown.episode, each));
    }
    check_graphs(dataset)?;
    // Built-in players need only the manifest, so the shards can be left on another machine.
    let are_built_in = game.agent.is_some() && !game.recipe.has_policy_files();
    let plays_again = are_built_in && !dataset.has_all_shards();
    if plays_again {
        game.read_players(&dataset.path)?;
    }
    let batch = open(&game, shown)?;
    let (envs, layout) = (shown.env..shown.env + 1, StepLayout::new(&batch, &game));
    dataset.expect_actions(layout.actions)?;
    let player: &mut dyn Player = match &game.agent {
        Some(agent) if plays_again => &mut Actions::Chosen(agent),
        _ => &mut StoredActions::new(dataset.clone(), envs, layout),
    };
    view(&game, batch, player, dataset.steps()?, shown, out, progress)
}

fn unrecorded(episode: u32, recorded: u32) -> Error {
    let cause = format!(
        "episode {episode} was not recorded: this environment has {recorded}, counted from 0"
    );
    Error::input("--episode", cause)
}

fn open(game: &Game, Shown { env, device, api, .. }: Shown) -> Result<Batch> {
    let builder = game.builder(env..env + 1)?.first_env(game.recipe.first_env.saturating_add(env));
    builder.autoreset(AutoReset::Disabled).device(device).api(api).build()
}

/// Passes over the episodes before the one that is shown.
struct Skipper<'a, 'b> {
    wanted: u32,
    /// The episodes that have ended, and those of which a step has been played.
    ended: u32,
    begun: u32,
    steps: u64,
    progress: &'a mut Progress<'b>,
}

impl Watcher for Skipper<'_, '_> {
    fn needs(&self) -> Needs {
        Needs::EveryStep
    }

    fn pause(&mut self, batch: &mut Batch, steps: u64) -> Result<bool> {
        (self.steps, self.begun) = (steps, self.ended + 1);
        if batch.read()?.episode_lengths()[0] > 0 {
            batch.reset()?;
            self.ended += 1;
        }
        (self.progress)(self.ended, 0).map(|()| self.ended < self.wanted)
    }
}

/// The player has `limit` steps in all.
fn view(
    game: &Game,
    mut batch: Batch,
    player: &mut dyn Player,
    limit: u64,
    shown: Shown,
    out: &Path,
    progress: &mut Progress,
) -> Result<Viewed> {
    crate::host::output::check_ending(out, &["html", "htm", "gif"])?;
    let (Shown { env, episode, most_steps, .. }, recipe) = (shown, &game.recipe);
    let mut warnings = batch.plan().warnings.clone();
    if let Some(agent) = game.agent.as_ref().filter(|_| batch.plan().side == recipe.side) {
        warnings.extend(batch.agent_warnings(agent)?);
    }
    game.begin(&mut batch)?;
    let mut skipper = Skipper { wanted: episode, ended: 0, begun: 0, steps: 0, progress };
    if episode > 0 {
        batch.drive(player, Until::Steps(limit), &mut skipper)?;
    }
    if skipper.steps == limit {
        return Err(unrecorded(episode, skipper.begun));
    }
    let caption = Caption {
        players: game.players(),
        seed: game.seed_of_play(),
        env: recipe.first_env + env,
        episode,
    };
    let steps = (limit - skipper.steps).min(most_steps as u64);
    let limits = Limits { steps, bytes: MOST_BYTES };
    let replay =
        Replay::play(&mut batch, player, &caption, limits, &mut |steps| progress(episode, steps))?;
    replay.save(out)?;
    let Replay { steps, is_whole, is_full, .. } = replay;
    let too_large = is_full.then(|| {
        format!("so much changes that more than {steps} steps would be too large for a browser")
    });
    Ok(Viewed { steps, whole: is_whole, too_large, warnings })
}
