//! Playing a batch under any policy that runs in the engine: a built-in one, or a neural one.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::spec::{is_shipped, shipped};
use super::{Batch, Builder, Policy, Red, Source};
use crate::backend::Rows;
use crate::neural::agent_rows::AgentRows;
use crate::neural::design::Interface;
use crate::neural::{NeuralPolicy, split_greedy};
use crate::scenario::hooks::Role;
use crate::scenario::launch::Launch;
use crate::scenario::players::Side;
use crate::{Error, Result};

/// Whoever plays a side inside the engine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Agent {
    /// A scripted policy.
    BuiltIn(Policy),
    /// A trained one.
    Neural(NeuralPolicy),
}

impl From<Policy> for Agent {
    fn from(policy: Policy) -> Self {
        Self::BuiltIn(policy)
    }
}

impl From<NeuralPolicy> for Agent {
    fn from(policy: NeuralPolicy) -> Self {
        Self::Neural(policy)
    }
}

impl FromStr for Agent {
    type Err = Error;

    /// A built-in [`Policy`]. Or else `pretrained:TASK`, a duel's red or the path of a policy file,
    /// with an optional `:greedy`.
    fn from_str(text: &str) -> Result<Self> {
        if is_shipped(text) {
            return Ok(shipped(text)?.into());
        }
        let (path, greedy) =
            if Path::new(text).exists() { (text, false) } else { split_greedy(text) };
        // Names ignore punctuation, but ./clean is a file.
        let has_folder = path.contains(std::path::is_separator);
        let is_file = Path::new(path).exists() || path.ends_with(".safetensors");
        match text.parse() {
            Ok(policy) if !has_folder => Ok(Self::BuiltIn(policy)),
            Err(Error::Input { place, cause }) if !has_folder && !is_file => {
                Err(Error::input(place, format!("{cause}; nor is there such a policy file")))
            }
            _ if greedy => Ok(NeuralPolicy::load(path)?.greedy(true).into()),
            _ => Ok(NeuralPolicy::load(path)?.into()),
        }
    }
}

impl Agent {
    /// The file that it was read from, if it has one.
    pub(crate) fn file(&self) -> Option<PathBuf> {
        let Self::Neural(policy) = self else { return None };
        let name = policy.name();
        (!is_shipped(name)).then(|| name.into())
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(policy) => policy.fmt(out),
            Self::Neural(policy) => policy.fmt(out),
        }
    }
}

/// Refuses a policy that was made for the other side.
pub(super) fn check_side(side: Side, policy: &NeuralPolicy) -> Result<()> {
    if policy.side() != side {
        let [own, other] = if side == Side::Red { ["blue", "red"] } else { ["red", "blue"] };
        return Err(Error::input(
            policy,
            format!("it was made for {own}, so it can't play {other}"),
        ));
    }
    Ok(())
}

impl Builder {
    /// Takes the observation that a neural agent was made for, and masks if it uses them.
    pub fn agent(mut self, agent: &Agent) -> Self {
        let policy = match agent {
            Agent::BuiltIn(policy) => {
                let launch = policy.applied_to(Side::Blue, Launch::default());
                self.tuning.expected_policy = self.tuning.expected_policy.max(launch.policy);
                return self;
            }
            Agent::Neural(policy) => policy,
        };
        let builder = self.observation(policy.observation());
        if policy.uses_masks() { builder.action_masks(true) } else { builder }
    }
}

impl Batch {
    /// The observation and actions that a policy for one side of this batch must be made for.
    #[doc(hidden)]
    pub fn interface(&self, side: Side) -> Interface {
        let (layout, red) = (self.layout(), &self.game.scenario.red);
        let own = &self.game.scenario.rules.own;
        if side == Side::Red {
            let kinds = own.red_kinds().filter(|&(kind, _)| self.red_numbering(kind).is_some());
            return Interface {
                side,
                observation: red.red_observation.to_string(),
                shape: red.shape(layout.width),
                actions: red.red_actions as usize,
                plain_actions: red.red_plain_actions as usize,
                action_kinds: kinds.map(|(_, name)| name).collect(),
                own_features: Vec::new(),
            };
        }
        let numbered = |(kind, name)| Some((self.numbering(kind)?[0], name));
        let mut kinds: Vec<_> = own.blue_kinds().filter_map(numbered).collect();
        kinds.sort_by_key(|&(first, _)| first);
        Interface {
            side: Side::Blue,
            observation: layout.observation.to_string(),
            shape: layout.shape(),
            actions: layout.actions as usize,
            plain_actions: layout.plain_actions as usize,
            action_kinds: kinds.into_iter().map(|(_, name)| name).collect(),
            own_features: own.subjects(Role::Feature),
        }
    }

    /// Refuses an agent that was made for another observation, or for other actions.
    pub fn check_agent(&self, agent: &Agent) -> Result<()> {
        self.agent_warnings(agent).map(drop)
    }

    /// Refuses an agent that does not fit, and says what is amiss with one that does.
    #[doc(hidden)]
    pub fn agent_warnings(&self, agent: &Agent) -> Result<Vec<String>> {
        match agent {
            Agent::BuiltIn(policy) => {
                self.under(*policy, Launch::default()).map(|_| self.policy_warnings(*policy))
            }
            Agent::Neural(policy) => self.check_policy(policy).map(|()| Vec::new()),
        }
    }

    /// Refuses a policy that can't play the caller's side by itself.
    pub(super) fn check_policy(&self, policy: &NeuralPolicy) -> Result<()> {
        if self.plan().side == Side::Both {
            let cause = "you play both sides of this game, so give each its actions";
            return Err(Error::input(policy, cause));
        }
        self.check_fit(self.plan().side, policy)
    }

    /// Refuses a policy that was not made for this side of this game.
    pub(super) fn check_fit(&self, side: Side, policy: &NeuralPolicy) -> Result<()> {
        check_side(side, policy)?;
        let (made_for, game) = (&policy.design().game, self.interface(side));
        if *made_for != game {
            let mut cause = format!("it was made for {made_for}, but this game has {game}");
            if self.fits_only_yt_default(made_for, &game) {
                cause += crate::game::NAME_YT_DEFAULT;
            }
            return Err(Error::input(policy, cause));
        }
        if policy.uses_masks() && AgentRows::of(&self.game.scenario, side).mask_at.is_none() {
            let cause = "it obeys action masks, so make the environment with action_masks on";
            return Err(Error::input(policy, cause));
        }
        Ok(())
    }

    /// Whether a policy has actions for the unused decoy slots that `yt-default` keeps, and that
    /// `default` drops, and otherwise fits this game.
    fn fits_only_yt_default(&self, made_for: &Interface, game: &Interface) -> bool {
        let mode = self.game_mode();
        let slots = mode.number("blue.action_set.deceptive_nodes.max_number").unwrap_or(0.0);
        let on_a_node = (game.actions - game.plain_actions) / self.layout().width as usize;
        mode.flag("on_reset.draw_unstated")
            && made_for.observation == game.observation
            && made_for.actions == game.actions + on_a_node * slots as usize
            && made_for.actions > game.actions
    }

    /// Replaces the policy file or [`NeuralPolicy`] that plays against the caller, from the next
    /// step on. The games go on. The new one needs the same observation and actions.
    pub fn set_opponent(&mut self, policy: &NeuralPolicy) -> Result<()> {
        let Some((side, Agent::Neural(_))) = self.game.spec.opponent() else {
            let cause = "it can be replaced only in a batch that was made with a trained one";
            return Err(Error::input("opponent", cause));
        };
        self.seat_opponent(side, policy)?;
        match side {
            Side::Red => self.game.spec.red = Some(Source::of(Red::Agent(policy.clone().into()))),
            _ => self.game.spec.blue = Some(Source::of(policy.clone().into())),
        }
        Ok(())
    }

    pub(super) fn seat_opponent(&mut self, side: Side, policy: &NeuralPolicy) -> Result<()> {
        self.check_fit(side, policy)?;
        self.backend()?.set_opponent(policy)
    }

    /// The actions that a neural policy would play now, for each agent of its side in each
    /// environment. No step is played.
    ///
    /// A sampled action is drawn from the seed, the environment, the agent, the episode and the step.
    pub fn neural_actions(&mut self, policy: &NeuralPolicy) -> Result<Vec<u32>> {
        let side = Some(self.plan().side).filter(|&side| side != Side::Both);
        self.check_fit(side.unwrap_or(policy.side()), policy)?;
        self.backend()?.choose(policy)?;
        let envs = 0..self.envs;
        let rows = self.backend()?.read(Rows::Actions, &[envs])?;
        Ok(AgentRows::of(&self.game.scenario, policy.side()).actions_in(&rows))
    }
}
