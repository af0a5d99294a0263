//! A policy's score: how it does in a task's test episodes.

use serde::Serialize;

use super::{GameSpec, Pool, Source, Split, Task};
use crate::batch::statistics::wilson;
use crate::batch::{Agent, AutoReset, Batch, Builder, Statistics};
use crate::{Device, Error, Result};

/// It comes from the true state of the games, so no reward changes it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The share of the episodes that blue won.
    pub win_rate: f64,
    /// The lower bound of Wilson's 95% interval for that.
    pub win_rate_low: f64,
    /// The upper bound.
    pub win_rate_high: f64,
    /// As [`Statistics::availability`].
    pub availability: f64,
    /// The episodes that were played.
    pub episodes: u64,
}

impl Score {
    /// From each part's episodes, wins and availability.
    #[doc(hidden)]
    pub fn of_parts(parts: &[(u64, u64, f64)]) -> Self {
        let episodes: u64 = parts.iter().map(|part| part.0).sum();
        let share = |sum: f64| sum / episodes as f64;
        let win_rate = share(parts.iter().map(|part| part.1 as f64).sum());
        let availability = share(parts.iter().map(|part| part.0 as f64 * part.2).sum());
        let [win_rate_low, win_rate_high] = wilson(win_rate, episodes as f64);
        Self { win_rate, win_rate_low, win_rate_high, availability, episodes }
    }

    pub(crate) fn of(parts: impl Iterator<Item = Result<Statistics>>) -> Result<Self> {
        let counted = |played: Statistics| {
            (played.episodes, played.blue_wins, played.availability.unwrap_or(f64::NAN))
        };
        Ok(Self::of_parts(&parts.map(|part| part.map(counted)).collect::<Result<Vec<_>>>()?))
    }
}

impl Task {
    /// The parts of a score: a game for each of a duel's reds, or else one. Beside each are its
    /// environments, which play their first episodes.
    #[doc(hidden)]
    pub fn scored_games(&self, episodes: Option<usize>) -> Result<Vec<(GameSpec, usize)>> {
        let (episodes, parts) = (episodes.unwrap_or(self.episodes), self.reds.len().max(1));
        if episodes == 0 {
            return Err(Error::input("episodes", "a score needs at least 1"));
        }
        // Any other number could leave some networks with more episodes than others, or with none.
        let is_even = episodes.is_multiple_of(self.episodes);
        let part = |index: usize| {
            let game = GameSpec {
                task: Some(self.name.to_owned()),
                split: Some(Split::Test),
                pool: Some(if is_even { Pool::Fixed } else { Pool::Redraw }),
                red: self.reds.get(index).cloned().map(Source::Named),
                seed: Some(self.seed + index as u64),
                ..GameSpec::default()
            };
            (game, (episodes - index).div_ceil(parts))
        };
        Ok((0..parts.min(episodes)).map(part).collect())
    }

    /// The batches of a score. Their networks are made once, however often they are built.
    pub(crate) fn scored_batches(&self, episodes: Option<usize>) -> Result<Vec<Builder>> {
        let batch = |(game, envs): (GameSpec, usize)| {
            let builder = Batch::builder().game(game.settled(envs, None)?).envs(envs);
            Ok(builder.autoreset(AutoReset::Disabled).availability(true))
        };
        self.scored_games(episodes)?.into_iter().map(batch).collect()
    }

    /// Plays the task's test episodes, or so many of its test networks' episodes. A trained policy
    /// gets the observation that it was made for.
    pub fn score(&self, agent: &Agent, episodes: Option<usize>, device: Device) -> Result<Score> {
        let agent = &agent.clone().in_task(self)?;
        let play =
            |part: Builder| part.agent(agent).device(device).build()?.play_agent_episodes(agent, 1);
        Score::of(self.scored_batches(episodes)?.into_iter().map(play))
    }
}
