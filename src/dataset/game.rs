//! A recipe, with the things that it names: the game, the policy and the starting states.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::inputs::{self, Inputs};
use super::recipe::Recipe;
use crate::{
    Agent, AutoReset, Batch, Builder, Error, GameSpec, NeuralPolicy, Observation, Policy, Red,
    Result, Side, Snapshot, Source,
};

/// All that it takes to play a dataset's episodes.
pub struct Game {
    /// What is particular to the recording.
    pub recipe: Recipe,
    /// It is settled.
    pub(crate) spec: GameSpec,
    /// It is there where environments have their own skills or starting states.
    pub(crate) start: Option<Snapshot>,
    /// Who chooses the recorded side's actions. It is `None` where the caller gives them.
    pub(crate) agent: Option<Agent>,
    /// Whether the engine's opponent stands aside, because the actions of both sides are stored.
    repeats: bool,
}

/// A policy's name, without the folders of its file.
fn label(agent: &Agent) -> String {
    let name = agent.to_string();
    Path::new(&name).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Game {
    /// Any settled game, with no policy yet.
    pub(crate) fn new(spec: GameSpec, recipe: Recipe) -> Self {
        Self { recipe, spec, start: None, agent: None, repeats: false }
    }

    /// The game that a batch plays from `seed`. `side` is the one to record, which can be either
    /// where the batch's caller plays both.
    pub fn of(batch: &mut Batch, side: Side, seed: u64) -> Result<Self> {
        let recipe = Recipe {
            side,
            both_given: batch.plan().side == Side::Both,
            first_env: batch.global_envs().start,
            envs: batch.envs(),
            play_seed: Some(seed).filter(|&seed| seed != batch.plan().seed),
            graph_weights: batch.graph_weights().map(Vec::from),
            ..Recipe::default()
        };
        let all: Vec<_> = (0..batch.envs()).collect();
        let start = batch.has_own_settings()?.then(|| batch.snapshot(&all)).transpose()?;
        Ok(Self { start, ..Self::new(batch.spec().clone(), recipe) })
    }

    /// Has the engine choose the recorded side's actions.
    pub fn set_agent(&mut self, agent: Agent) {
        self.recipe.policy = label(&agent);
        self.spec.action_masks |= matches!(&agent, Agent::Neural(policy) if policy.uses_masks());
        self.agent = Some(agent);
    }

    fn opponent(&self) -> Option<&Agent> {
        self.spec.opponent().map(|(_, agent)| agent)
    }

    /// The names of those who play blue and red.
    pub(crate) fn players(&self) -> [String; 2] {
        let in_the_game = || self.opponent().map_or_else(|| self.spec.red().to_string(), label);
        let (own, other) =
            (self.recipe.policy.clone(), self.recipe.opponent.clone().unwrap_or_else(in_the_game));
        if self.recipe.side == Side::Red { [other, own] } else { [own, other] }
    }

    /// Blue's policy, if it is DCBO. That also ends isolations between steps, so its actions alone
    /// don't repeat its games.
    pub(crate) fn dcbo(&self) -> Option<Policy> {
        match if self.recipe.side == Side::Red { self.spec.blue() } else { self.agent.as_ref() } {
            Some(&Agent::BuiltIn(dcbo @ Policy::Dcbo(_))) => Some(dcbo),
            _ => None,
        }
    }

    /// Whether floating-point numbers decide any action, so that devices may play it differently.
    pub fn has_neural_player(&self) -> bool {
        self.agent.iter().chain(self.opponent()).any(|agent| matches!(agent, Agent::Neural(_)))
    }

    /// The files that it was read from, none of which an output may replace.
    pub(crate) fn source_files(&self) -> Vec<PathBuf> {
        let policies = self.agent.iter().chain(self.opponent()).filter_map(Agent::file);
        policies.chain(self.spec.files()).collect()
    }

    pub(crate) fn seed_of_play(&self) -> u64 {
        self.recipe.play_seed.unwrap_or(self.spec.seed_in_use())
    }

    /// Reads what a dataset keeps, for repeating its stored actions. That needs no policy file.
    pub(super) fn read(dataset: &Path, recipe: Recipe) -> Result<Self> {
        let place = dataset.join(super::MANIFEST).display().to_string();
        let mut spec = GameSpec::default().with(&place, &Value::Object(recipe.game.clone()))?;
        if let Some(file) = spec.files().first() {
            let cause = format!("it names {}, which is not in the dataset", file.display());
            return Err(Error::input(place, cause));
        }
        spec.network = vec![Source::of(inputs::networks(dataset, &recipe)?)];
        let start = recipe.start.as_ref().map(|name| Snapshot::load(dataset.join(name)));
        Ok(Self {
            spec: spec.settled(recipe.envs, None)?,
            start: start.transpose()?,
            agent: recipe.built_in().map(Agent::from),
            repeats: true,
            recipe,
        })
    }

    /// Reads the copies of policy files. If the engine played both sides, it now chooses again.
    pub(crate) fn read_players(&mut self, dataset: &Path) -> Result<()> {
        let Self { recipe, spec, agent, .. } = self;
        let load = |file: &Option<String>, name: &str| -> Result<Option<Agent>> {
            let policy = file.as_ref().map(|file| NeuralPolicy::load(dataset.join(file)));
            Ok(policy
                .transpose()?
                .map(|policy| policy.greedy(crate::neural::split_greedy(name).1).into()))
        };
        *agent = load(&recipe.policy_file, &recipe.policy)?.or(agent.take());
        match load(&recipe.opponent_file, recipe.opponent.as_deref().unwrap_or_default())? {
            Some(blue) if recipe.side == Side::Red => {
                (spec.blue, spec.observation) = (Some(Source::of(blue)), None);
            }
            Some(red) => {
                (spec.red, spec.red_observation) = (Some(Source::of(Red::Agent(red))), None)
            }
            None => {}
        }
        self.repeats = self.agent.is_none();
        Ok(())
    }

    /// Gives the files that a dataset keeps, and completes the recipe. `batch` plays the game.
    pub(crate) fn store(&mut self, batch: &Batch) -> Result<Inputs> {
        let (mut inputs, mut spec) = (Inputs::default(), self.spec.clone());
        let opponent = self.opponent().cloned();
        let recipe = &mut self.recipe;
        let networks: Vec<_> = spec.networks().iter().map(|it| it.without_folders()).collect();
        recipe.graphs = Some(inputs.add("networks", crate::network::store(&networks)));
        recipe.network_files = None;
        recipe.start = self.start.as_ref().map(|start| inputs.add("start", start.to_bytes()));
        if let Some(Agent::Neural(policy)) = &self.agent {
            recipe.policy_file = Some(inputs.add("policy", policy.to_bytes()?));
        }
        if let Some(agent @ Agent::Neural(policy)) = &opponent {
            recipe.opponent_file = Some(inputs.add("opponent", policy.to_bytes()?));
            recipe.opponent = Some(label(agent));
            (spec.red, spec.blue) = (Some(Source::of(Red::Caller)), None);
        }
        let red = batch.plan().red_actions.map(|_| batch.game.scenario.red.red_observation);
        let other = if recipe.side == Side::Red { Some(batch.layout().observation) } else { red };
        recipe.opponent_observation = other.map(|layout| layout.to_string());
        (spec.seed, spec.read) = (Some(spec.seed_in_use()), Default::default());
        spec.network.clear();
        recipe.game = spec.to_whole_json().as_object().cloned().unwrap_or_default();
        Ok(inputs)
    }

    /// Some of the environments, counted from the first. An episode that ends is reset within its
    /// last step.
    pub(crate) fn builder(&self, envs: Range<usize>) -> Result<Builder> {
        let (recipe, first) = (&self.recipe, self.recipe.first_env.saturating_add(envs.start));
        let mut spec = self.spec.clone();
        if let Some(layout) = recipe.opponent_observation.as_ref().filter(|_| self.repeats) {
            (spec.red, spec.blue) = (Some(Source::of(Red::Caller)), None);
            let other = if recipe.side == Side::Red {
                &mut spec.observation
            } else {
                &mut spec.red_observation
            };
            *other = Some(layout.parse()?);
        }
        let builder = Batch::builder()
            .game(spec)
            .envs(envs.len())
            .autoreset(AutoReset::SameStep)
            .reward_terms(true)
            .as_in_release_0_1(recipe.as_in_release_0_1);
        let is_whole = first == 0 && envs.len() == recipe.envs;
        Ok(if is_whole { builder } else { builder.first_env(first) })
    }

    /// The same, with another observation for the recorded side.
    pub(crate) fn builder_under(&self, envs: Range<usize>, layout: Observation) -> Result<Builder> {
        let builder = self.builder(envs)?;
        Ok(match self.recipe.side {
            Side::Red => builder.red_observation(layout),
            _ => builder.observation(layout),
        })
    }

    /// Brings a batch from [`Self::builder`] to the first step.
    pub(crate) fn begin(&self, batch: &mut Batch) -> Result<()> {
        if let Some(start) = &self.start {
            let first = batch.global_envs().start - self.recipe.first_env;
            let all: Vec<_> = (0..batch.envs()).collect();
            batch.restore(&start.part(first..first + all.len()), &all)?;
        }
        if let Some(weights) = &self.recipe.graph_weights {
            batch.set_graph_weights(weights)?;
        }
        batch.reset_with_seed(self.seed_of_play())
    }
}
