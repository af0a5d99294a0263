//! Everything that is decided before a batch exists.

use std::sync::Arc;

use super::players::check_built_in;
use super::warnings::{counted, lost_at_once, nothing_to_lose, unplayed_networks};
use super::{Agent, AutoReset, Batch, GameSpec, Plan, Pool, Red, Source, Zones};
use crate::backend::gpu::{self, Device, Tuning};
use crate::backend::split::Split;
use crate::backend::{self, Api};
use crate::game::{GameMode, RuleSet};
use crate::kernel::Variant;
use crate::network::Network;
use crate::scenario::fields::Fields;
use crate::scenario::hooks::OwnRules;
use crate::scenario::layout::Outputs;
use crate::scenario::observation::Observation;
use crate::scenario::players::{Defenders, RedView};
use crate::scenario::{Chosen, Scenario, Written};
use crate::{Error, Result, StallLimits};

const MOST_ROLLOUT_STEPS: u32 = 1024;

/// Options for a [`Batch`]. With none set, it is one copy of the default game.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    game: GameSpec,
    envs: usize,
    first_env: Option<usize>,
    devices: Vec<Device>,
    api: Api,
    stall: Option<StallLimits>,
    autoreset: AutoReset,
    max_episode_steps: u32,
    outputs: Outputs,
    pub(super) tuning: Tuning,
}

/// A game, ready for any device.
pub(crate) struct Lowered {
    /// It is settled.
    pub spec: GameSpec,
    pub scenario: Arc<Scenario>,
    pub plan: Plan,
    pub fields: Arc<Fields>,
}

/// Shorthands that each set one field of the [`GameSpec`].
impl Builder {
    /// The network to play on.
    pub fn network(self, network: Network) -> Self {
        self.networks([network])
    }

    /// A pool of networks.
    pub fn networks(mut self, networks: impl IntoIterator<Item = Network>) -> Self {
        let pool: Vec<_> = networks.into_iter().collect();
        self.game.network = if pool.is_empty() { Vec::new() } else { vec![Source::of(pool)] };
        self
    }

    /// Whether each reset draws a network from the pool. If not, environment `i` keeps network `i`
    /// modulo their number. By default they are drawn if there are more of them than environments.
    pub fn redraw_graphs(mut self, on: bool) -> Self {
        self.game.pool = Some(if on { Pool::Redraw } else { Pool::Fixed });
        self
    }

    /// The game mode to play.
    pub fn game_mode(mut self, game_mode: GameMode) -> Self {
        self.game.game_mode = Some(Source::of(game_mode));
        self
    }

    /// Whose rules to play by, in place of the game mode's own.
    pub fn rules(mut self, rules: RuleSet) -> Self {
        self.game.rules = Some(rules);
        self
    }

    /// Adds a user's own rules to the game mode's.
    pub fn own_rules(mut self, rules: OwnRules) -> Self {
        self.game.own_rules = Some(Source::of(rules));
        self
    }

    /// Who plays red. With [`Red::Caller`], the caller plays both sides unless [`blue`](Self::blue) is set.
    pub fn red(mut self, red: Red) -> Self {
        self.game.red = Some(Source::of(red));
        self
    }

    /// Has the engine play every defender, so that the caller plays red. The observation, masks,
    /// actions and rewards are then red's.
    pub fn blue(mut self, agent: Agent) -> Self {
        self.game.blue = Some(Source::of(agent));
        self.red(Red::Caller)
    }

    /// What the learner is shown.
    pub fn observation(mut self, observation: Observation) -> Self {
        self.game.observation = Some(observation);
        self
    }

    /// What a red that is an agent is shown, where that differs from [`observation`](Self::observation).
    pub fn red_observation(mut self, observation: Observation) -> Self {
        self.game.red_observation = Some(observation);
        self
    }

    /// How much of the network a red that is an agent sees.
    pub fn red_view(mut self, view: RedView) -> Self {
        self.game.red_view = Some(view);
        self
    }

    /// Whether observations come with a mask of the actions that would do something.
    pub fn action_masks(mut self, on: bool) -> Self {
        self.game.action_masks = on;
        self
    }

    /// How many defenders there are.
    pub fn defenders(mut self, defenders: Defenders) -> Self {
        self.game.defenders = Some(defenders);
        self
    }

    /// How many actions a lone defender plays in a step, all chosen from one observation. Given the
    /// same actions, the game is that of so many defenders with shared zones.
    pub fn actions_per_step(mut self, count: u32) -> Self {
        self.game.actions_per_step = Some(count);
        self
    }

    /// Whether every defender sees and acts on the whole network, and not only on its own zone.
    pub fn shared_zones(mut self, on: bool) -> Self {
        self.game.zones = Some(if on { Zones::Shared } else { Zones::Own });
        self
    }

    /// Replaces the game mode's reward by a weighted sum of terms, such as `("compromised", -1.0)`.
    /// `docs/rewards.md` lists them.
    pub fn reward(mut self, terms: impl IntoIterator<Item = (impl ToString, f64)>) -> Self {
        self.game.reward =
            Some(terms.into_iter().map(|(term, weight)| (term.to_string(), weight)).collect());
        self
    }

    /// Fixes the entry nodes, by name, in place of the file's and of any redraws.
    pub fn entry(mut self, names: impl IntoIterator<Item = impl ToString>) -> Self {
        self.game.entry = Some(names.into_iter().map(|name| name.to_string()).collect());
        self
    }

    /// Fixes the high-value nodes in the same way.
    pub fn high_value(mut self, names: impl IntoIterator<Item = impl ToString>) -> Self {
        self.game.high_value = Some(names.into_iter().map(|name| name.to_string()).collect());
        self
    }

    /// The seed of the draws at loading and of the first episodes. It defaults to the game mode's
    /// `random_seed`, else 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.game.seed = Some(seed);
        self
    }
}

impl Builder {
    pub(super) fn new() -> Self {
        Self {
            game: GameSpec::default(),
            envs: 1,
            first_env: None,
            devices: Vec::new(),
            api: Api::Auto,
            stall: None,
            autoreset: AutoReset::default(),
            max_episode_steps: 0,
            outputs: Outputs { finals: true, fused_steps: 1, ..Outputs::default() },
            tuning: Tuning::default(),
        }
    }

    /// The whole game to play.
    pub fn game(mut self, game: GameSpec) -> Self {
        self.game = game;
        self
    }

    /// The number of environments.
    pub fn envs(mut self, envs: usize) -> Self {
        self.envs = envs;
        self
    }

    /// The global index of the first environment. Batches with the same seed play as the parts of
    /// one larger batch.
    pub fn first_env(mut self, index: usize) -> Self {
        self.first_env = Some(index);
        self
    }

    /// Where to run.
    pub fn device(self, device: Device) -> Self {
        self.devices([device])
    }

    /// Splits the batch between devices, in proportion to their speeds, which building measures.
    /// The results are those of one device.
    pub fn devices(mut self, devices: impl IntoIterator<Item = Device>) -> Self {
        self.devices = devices.into_iter().collect();
        self
    }

    /// How a GPU is driven. [`Batch::gpu_buffers`] needs [`Api::Wgpu`].
    pub fn api(mut self, api: Api) -> Self {
        self.api = api;
        self
    }

    /// When a device that keeps the batch waiting is reported, or given up. The default is
    /// [`StallLimits::from_env`].
    pub fn stall_limits(mut self, limits: StallLimits) -> Self {
        self.stall = Some(limits);
        self
    }

    /// Asks for a kernel that suits about so many environments whose rows a caller brings.
    #[doc(hidden)]
    pub fn lends_rows(mut self, envs: usize) -> Self {
        self.tuning.lent_envs = Some(envs);
        self
    }

    /// Asks for buffers that CUDA can import in another process.
    #[doc(hidden)]
    pub fn exportable(mut self, on: bool) -> Self {
        self.tuning.exportable = on;
        self
    }

    /// What happens to an environment whose episode has ended.
    pub fn autoreset(mut self, autoreset: AutoReset) -> Self {
        self.autoreset = autoreset;
        self
    }

    /// Truncates episodes after so many steps, with no reward for winning, as Gymnasium's
    /// `TimeLimit` does. 0 is no limit. Calls that count whole episodes ignore it.
    pub fn max_episode_steps(mut self, steps: u32) -> Self {
        self.max_episode_steps = steps;
        self
    }

    /// Whether [`AutoReset::SameStep`] keeps each episode's last observation. It does by default.
    pub fn final_observations(mut self, on: bool) -> Self {
        self.outputs.finals = on;
        self
    }

    /// Whether [`Statistics::availability`](crate::Statistics::availability) is measured, which takes
    /// a little time in every step.
    pub fn availability(mut self, on: bool) -> Self {
        self.outputs.availability = on;
        self
    }

    /// Whether each step reports the facts that its reward was made from.
    pub fn reward_terms(mut self, on: bool) -> Self {
        self.outputs.terms = on;
        self
    }

    /// The steps of a [`Batch::rollout`], from 1 to 1,024. The batch keeps the observations and
    /// outcomes of each, and [`Batch::play`] plays so many in one dispatch.
    pub fn rollout_steps(mut self, steps: u32) -> Self {
        self.outputs.fused_steps = steps;
        self
    }

    /// Shows and pays what release 0.1 did, so that a dataset which it stored plays as it was recorded.
    #[doc(hidden)]
    pub fn as_in_release_0_1(mut self, on: bool) -> Self {
        self.outputs.as_in_release_0_1 = on;
        self
    }

    /// Has red's trail followed, and gives each environment room for so many fixes.
    pub(super) fn with_trails(mut self, fix_room: usize) -> Self {
        (self.outputs.trails, self.outputs.fix_room) = (true, fix_room as u32);
        self
    }

    /// Forces a kernel variant and a largest segment. For tests and tuning; it may change or go.
    #[doc(hidden)]
    pub fn tuning(mut self, variant: Option<Variant>, largest_segment: Option<usize>) -> Self {
        (self.tuning.variant, self.tuning.largest_segment) = (variant, largest_segment);
        self
    }

    /// Checks the game and works out its sizes, without opening a device.
    pub fn plan(&self) -> Result<Plan> {
        Ok(self.lower()?.plan)
    }

    pub(crate) fn lower(&self) -> Result<Lowered> {
        let spec = self.game.settled(self.envs, self.first_env)?;
        let (networks, mode, seed) = (spec.networks(), spec.mode(), spec.seed_in_use());
        if !(1..=MOST_ROLLOUT_STEPS).contains(&self.outputs.fused_steps) {
            return Err(Error::input(
                "rollout",
                format!("it has from 1 to {MOST_ROLLOUT_STEPS} steps"),
            ));
        }
        // A rollout values the last observation of an episode that is cut off, under any auto-reset.
        let finals = self.max_episode_steps > 0
            || self.outputs.finals && self.autoreset == AutoReset::SameStep;
        let outputs = spec.outputs(Outputs { finals, ..self.outputs })?;
        let mut warnings = mode.warnings();
        if mode.is_legacy() && mode.rules() == RuleSet::Yt2 {
            let label = mode.label();
            warnings.push(format!("{label}: this legacy file is played by the rules of YT v2; --rules yt1 plays those of v1.0.1"));
        }
        warnings.extend(networks.iter().flat_map(Network::warnings).cloned());
        let chosen =
            Chosen { entry: spec.entry.as_deref(), high_value: spec.high_value.as_deref() };
        let (players, reward) = (spec.players(), spec.reward.as_deref());
        let own = &spec.hooks().cloned().unwrap_or_default();
        let written = Written { networks, mode, chosen, players, reward, own, seed };
        let scenario = Scenario::new(written, outputs, &mut warnings)?;
        match spec.opponent() {
            Some((side, Agent::BuiltIn(policy))) => check_built_in(&scenario, side, *policy)?,
            Some((_, Agent::Neural(policy))) if self.outputs.fused_steps > 1 => {
                let cause = format!("{policy} chooses between steps, so a dispatch has only one");
                return Err(Error::input("rollout", cause));
            }
            _ => {}
        }
        warnings.extend(nothing_to_lose(&scenario, networks));
        warnings.extend(lost_at_once(&scenario, networks));
        warnings.extend(super::paths::pointless(&scenario, networks));
        let plan = Plan::of(&scenario, seed, counted(warnings, networks));
        crate::host::log::done("lower the rules and pack the graphs");
        let (fields, scenario) = (Arc::new(Fields::of(&scenario)), Arc::new(scenario));
        Ok(Lowered { spec, scenario, plan, fields })
    }

    /// Opens the device, allocates the batch and resets every environment.
    pub fn build(&self) -> Result<Batch> {
        if self.envs == 0 {
            return Err(Error::input("envs", "a batch needs at least 1 environment"));
        }
        self.tuning.variant.map_or(Ok(()), Variant::check)?;
        let mut game = self.lower()?;
        if !self.outputs.as_in_release_0_1 {
            super::paths::refuse_without_edges(game.spec.networks())?;
        }
        if game.spec.pool == Some(Pool::Fixed) && self.first_env.is_none() {
            game.plan.warnings.extend(unplayed_networks(game.spec.networks().len(), self.envs));
        }
        let first_env = self.first_env.unwrap_or(0);
        let stall = self.stall.map_or_else(StallLimits::from_env, Ok)?;
        let open = |rank: usize, first: usize, envs: usize| {
            let adapter =
                gpu::device::find(self.devices.get(rank).copied().unwrap_or_default(), self.api)?;
            let run = (first_env.wrapping_add(first) as u32, envs);
            backend::open(adapter, game.scenario.clone(), run, self.tuning, (stall, rank))
        };
        let backend = match self.devices.len().min(self.envs) {
            0 | 1 => open(0, 0, self.envs)?,
            devices => Box::new(Split::new(game.scenario.clone(), devices, self.envs, open)?),
        };
        if u32::try_from(first_env.saturating_add(self.envs)).is_err() {
            return Err(Error::input(
                "first_env",
                "global environment indices must stay below 2^32",
            ));
        }
        let bytes = indicatif::HumanBytes(
            game.plan.shared_bytes + game.plan.bytes_per_env * self.envs as u64,
        );
        let seed = game.plan.seed;
        let mut batch = Batch::new(game, backend, first_env..first_env + self.envs, self.autoreset);
        batch.step_limit = self.max_episode_steps;
        if let Some((side, Agent::Neural(policy))) = batch.spec().opponent() {
            batch.seat_opponent(side, &policy.clone())?;
        }
        let warnings = batch.opponent_warnings();
        batch.game.plan.warnings.extend(warnings);
        batch.reset_with_seed(seed)?;
        batch.wait()?;
        crate::host::log::done(format_args!(
            "reset {} environments, in {bytes} on {}",
            self.envs,
            batch.device_name()
        ));
        Ok(batch)
    }
}
