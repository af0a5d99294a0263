//! Everything that decides a dataset's bytes: its game, and what is particular to a recording.

use std::ops::Not;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::earlier::NetworkFiles;
use super::step::{FLAG_ARRAYS, FlagArray, SURPLUS, TERMINATED, TRUNCATED, WON};
use crate::batch::Until;
use crate::{Error, Observation, Policy, Result, Side};

/// What a dataset stores of each step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    /// Observations, actions, rewards and endings
    #[default]
    All,
    /// No observations: they are played again as the dataset is read
    Actions,
}

impl FromStr for Keep {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        crate::host::input::choice("keep", name, [("all", Self::All), ("actions", Self::Actions)])
    }
}

/// The part of a manifest that says how the data was made. It holds no path but those of the
/// dataset's own files, since people share datasets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// Whose observations and rewards are recorded.
    pub side: Side,
    /// Who played that side: a built-in policy, or the name of any other.
    pub policy: String,
    /// The name of whoever played the other side, unless the game names a built-in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opponent: Option<String>,
    /// That player's layout, which numbers its actions. It is there where red is an agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opponent_observation: Option<String>,
    /// Whether the caller gave the actions of both sides, so that the names are only labels.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub both_given: bool,
    /// The global index of the first environment.
    pub first_env: usize,
    /// The number of environments.
    pub envs: usize,
    /// How long each plays.
    pub until: Until,
    /// The seed of the episodes, where that is not the game's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub play_seed: Option<u64>,
    /// How often each network of a pool is drawn, unless that is evenly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub graph_weights: Option<Vec<f64>>,
    /// What is stored of each step.
    #[serde(default)]
    pub keep: Keep,
    /// Whether the true state comes with the observations.
    pub state: bool,
    /// Whether a win is `terminated`, or else `truncated`.
    pub terminate_on_win: bool,
    /// About how large a shard is.
    pub shard_bytes: u64,
    /// Whether release 0.1 began it. Its shards then have no `won`, and are played as they were.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub as_in_release_0_1: bool,
    /// The dataset's file of networks. Only version 1 has none, and has `network_files` instead.
    pub graphs: Option<String>,
    #[serde(skip_serializing)]
    pub(crate) network_files: Option<NetworkFiles>,
    /// Its checkpoint of each environment's own skill for red, starting state and cuts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// Its copy of the policy's file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_file: Option<String>,
    /// Its copy of the opponent's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opponent_file: Option<String>,
    /// Every other key is one of the game's config, which lacks only what those files hold.
    #[serde(flatten)]
    pub(crate) game: Map<String, Value>,
}

impl Default for Recipe {
    /// One step of blue in one environment.
    fn default() -> Self {
        Self {
            side: Side::Blue,
            policy: String::new(),
            opponent: None,
            opponent_observation: None,
            both_given: false,
            first_env: 0,
            envs: 1,
            until: Until::Steps(1),
            play_seed: None,
            graph_weights: None,
            keep: Keep::All,
            state: false,
            terminate_on_win: true,
            shard_bytes: 1,
            as_in_release_0_1: false,
            graphs: None,
            network_files: None,
            start: None,
            policy_file: None,
            opponent_file: None,
            game: Map::new(),
        }
    }
}

impl Recipe {
    /// The layout of the recorded side, or blue's where both are recorded. It needs no file.
    pub(crate) fn observation(&self) -> Result<Observation> {
        let key = if self.side == Side::Red { "red_observation" } else { "observation" };
        self.game.get(key).and_then(Value::as_str).unwrap_or_default().parse()
    }

    /// The recorded side's policy, if the engine can play it by its name.
    pub(crate) fn built_in(&self) -> Option<Policy> {
        self.policy.parse().ok().filter(|_| self.policy_file.is_none() && !self.both_given)
    }

    pub(crate) fn steps_per_shard(&self, step_bytes: u64, envs: usize) -> u64 {
        (self.shard_bytes / (step_bytes * envs as u64)).max(1)
    }

    /// The flags of a step in which blue wins.
    pub(super) fn win_flags(&self) -> u8 {
        let ending = if self.terminate_on_win { TERMINATED } else { TRUNCATED };
        if self.as_in_release_0_1 { ending } else { ending | WON }
    }

    /// The arrays that a shard with observations has for the flags.
    pub(super) fn flag_arrays(&self) -> impl Iterator<Item = FlagArray> {
        let surplus = if matches!(self.until, Until::Episodes(_)) { SURPLUS } else { 0 };
        let bits = TERMINATED | TRUNCATED | surplus | self.win_flags();
        FLAG_ARRAYS.into_iter().filter(move |array| array.bit & bits != 0)
    }

    /// One of those, or `won` where that is not stored: no recording cuts an episode short, so
    /// `truncated` is then the same.
    pub(crate) fn flag_array(&self, name: &str) -> Option<FlagArray> {
        let won = FlagArray { name: "won", bit: TRUNCATED, when_set: true };
        self.flag_arrays().chain([won]).find(|array| array.name == name)
    }

    pub(crate) fn has_policy_files(&self) -> bool {
        self.policy_file.is_some() || self.opponent_file.is_some()
    }

    /// The files that are named by their digests.
    pub(super) fn stored_files(&self) -> impl Iterator<Item = &String> {
        [&self.graphs, &self.start, &self.policy_file, &self.opponent_file].into_iter().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_option_of_the_game_is_taken_for_one_of_the_recording() {
        let options = crate::GameSpec::default().options();
        let stored = serde_json::json!(Recipe { game: options.clone(), ..Recipe::default() });
        assert_eq!(Recipe::deserialize(stored).unwrap().game, options);
    }
}
