//! Reading what a game names, and choosing the defaults that depend on it.

use super::{GameSpec, Pool, Source, Zones};
use crate::batch::{Agent, Red};
use crate::game::GameMode;
use crate::network::{LoadOptions, Network};
use crate::scenario::hooks::OwnRules;
use crate::scenario::observation::Observation;
use crate::scenario::players::{Defenders, Players};
use crate::scenario::rules::Attacker;
use crate::{Error, Result};

/// Red's layout where another would show which nodes are decoys, by their numbers.
const HIDING_DECOYS: Observation = Observation::Focus(16);

impl GameSpec {
    /// The same game with every file read, and with the defaults chosen that depend on the files or
    /// on the batch. Building from it gives this very game, in a batch of any size.
    ///
    /// `first_env` is given where the batch of `envs` is a part of a larger one.
    pub fn settled(&self, envs: usize, first_env: Option<usize>) -> Result<Self> {
        let spec = self.without_task()?;
        let names = spec.game_mode.iter().flat_map(Source::names).cloned().collect();
        let game_mode = Some(Source::Loaded(spec.loaded_game_mode()?, names));
        let mut spec = Self { game_mode, overrides: None, rules: None, ..spec };
        spec.own_rules = spec.own_rules.take().map(|rules| rules.load("own_rules")).transpose()?;
        spec.load_networks()?;
        spec.red = spec.red.take().map(|red| red.load("red")).transpose()?;
        spec.blue = spec.blue.take().map(|blue| blue.load("blue")).transpose()?;
        if let Some(Source::Loaded(blue, names)) = spec.blue.take() {
            spec.blue = Some(Source::Loaded(blue.in_game(&spec)?, names));
        }
        spec.choose_players()?;
        spec.choose_pool(envs, first_env)?;
        let absolute =
            |name: &str| std::path::absolute(name).map(|path| path.display().to_string());
        spec.rename_files(&mut |name| absolute(name).unwrap_or_else(|_| name.to_owned()));
        Ok(spec)
    }

    /// The game mode, with `overrides` and `rules` applied.
    pub fn loaded_game_mode(&self) -> Result<GameMode> {
        let mode = match &self.game_mode {
            None => GameMode::load("default")?,
            Some(Source::Named(name)) => GameMode::load(name)?,
            Some(Source::Loaded(mode, _)) => mode.clone(),
            Some(Source::Withheld(file)) => return Err(file.ask_for("game_mode")),
        };
        let mode = mode.with_overrides(self.overrides.clone().unwrap_or_default())?;
        Ok(self.rules.into_iter().fold(mode, GameMode::with_rules))
    }

    /// Leaves one source, which holds the whole pool.
    pub(super) fn load_networks(&mut self) -> Result<()> {
        if self.network.is_empty() {
            self.network.push(Source::Named("default".into()));
        }
        let asked_for = self.asked_for.take();
        asked_for.iter().for_each(|file| file.lend_reading(self));
        let names: Vec<String> = self.network.iter().flat_map(Source::names).cloned().collect();
        let is_named = |source: &Source<_>| matches!(source, Source::Named(_));
        let pool = if self.network.iter().all(is_named) {
            crate::host::log::done("load the game mode");
            let pool = Network::load_pool(&names, &self.read)?;
            crate::host::log::done("load the network");
            pool
        } else {
            let each = self.network.iter().map(|source| match source {
                Source::Named(name) => Network::load_pool(&[name], &self.read),
                Source::Loaded(networks, _) => Ok(networks.clone()),
                Source::Withheld(file) => Err(file.ask_for("network")),
            });
            each.collect::<Result<Vec<_>>>()?.concat()
        };
        let all_have_names = self.network.iter().all(|source| !source.names().is_empty());
        if !all_have_names {
            // A config will hold the networks themselves, so nothing is left to read.
            self.read = LoadOptions::default();
        }
        self.network = vec![Source::Loaded(pool, if all_have_names { names } else { Vec::new() })];
        asked_for.map_or(Ok(()), |file| file.restore_marks(self))
    }

    /// Only a side that the caller plays keeps a layout. An opponent has the one that it needs.
    fn choose_players(&mut self) -> Result<()> {
        if let Some((side, Agent::Neural(policy))) = self.opponent() {
            crate::batch::agent::check_side(side, policy)?;
        }
        if self.blue.is_some() {
            self.red.get_or_insert(Source::of(Red::Caller));
            self.red_observation = self.red_observation.or(self.observation);
            self.observation = None;
        } else {
            self.observation.get_or_insert_default();
        }
        if matches!(self.red(), Red::Caller) {
            let has_decoys = self.mode().flag("blue.action_set.deceptive_nodes.use");
            self.red_observation.get_or_insert(match self.observation {
                Some(Observation::Focus(count) | Observation::Ranked(count)) => {
                    Observation::Focus(count)
                }
                _ if has_decoys => HIDING_DECOYS,
                Some(Observation::Nodes) => Observation::Nodes,
                _ => Observation::Packed,
            });
        } else if self.red_observation.is_some() && !matches!(self.red(), Red::Agent(_)) {
            let cause = format!("it is for a red that is an agent, but red is {}", self.red());
            return Err(Error::input("red_observation", cause));
        }
        Ok(())
    }

    fn choose_pool(&mut self, envs: usize, first_env: Option<usize>) -> Result<()> {
        let networks = self.networks().len();
        if self.pool.is_some() || networks == 1 {
            return Ok(());
        }
        self.pool = Some(match first_env {
            _ if networks <= envs.saturating_add(first_env.unwrap_or(0)) => Pool::Fixed,
            None => Pool::Redraw,
            Some(_) => {
                let cause = format!(
                    "a part of a batch can't tell whether the whole has room for {networks} \
                     networks; give every part the pool fixed, or redraw"
                );
                return Err(Error::input("pool", cause));
            }
        });
        Ok(())
    }

    /// The networks of a settled game.
    pub fn networks(&self) -> &[Network] {
        self.network.first().and_then(Source::loaded).map_or(&[], Vec::as_slice)
    }

    /// The game mode of a settled game, with its overrides and its rules.
    pub(crate) fn mode(&self) -> &GameMode {
        self.game_mode.as_ref().and_then(Source::loaded).expect("the game is settled")
    }

    /// The user's own rules in a settled game, if it has any.
    pub fn hooks(&self) -> Option<&OwnRules> {
        self.own_rules.as_ref().and_then(Source::loaded)
    }

    /// Who plays red in a settled game.
    pub(crate) fn red(&self) -> &Red {
        self.red.as_ref().and_then(Source::loaded).unwrap_or(&Red::Scripted)
    }

    /// Who plays blue in a settled game, unless that is the caller.
    pub(crate) fn blue(&self) -> Option<&Agent> {
        self.blue.as_ref().and_then(Source::loaded)
    }

    /// The seed of a settled game's draws at loading, and of its first episodes.
    pub(crate) fn seed_in_use(&self) -> u64 {
        self.chosen_seed().unwrap_or(0)
    }

    /// The seed that a settled game or its game mode gives, if either does.
    pub fn chosen_seed(&self) -> Option<u64> {
        self.seed.or(self.mode().seed())
    }

    pub(crate) fn players(&self) -> Players {
        Players {
            attacker: match self.red() {
                Red::Scripted => Attacker::Scripted,
                Red::SineWave => Attacker::SineWave,
                Red::Caller | Red::Agent(_) => Attacker::Agent,
            },
            defenders: self.defenders.unwrap_or(Defenders::Count(1)),
            actions_per_step: self.actions_per_step.unwrap_or(1),
            shared_zones: self.zones == Some(Zones::Shared),
        }
    }
}
