//! Who plays each side: the caller, or the engine.

use std::fmt;
use std::str::FromStr;

use super::{Agent, Batch, GameSpec, Policy, Pool};
use crate::backend::Rows;
use crate::host::input::plain;
use crate::scenario::Scenario;
use crate::scenario::actions::ActionKind::*;
use crate::scenario::launch::{Launch, policy};
use crate::scenario::layout::Outputs;
use crate::scenario::observation::Observation;
use crate::scenario::players::{RedView, Side};
use crate::{Error, Result};

/// Who plays red.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Red {
    /// YT's usual red, which draws its actions by the game mode's likelihoods.
    #[default]
    Scripted,
    /// YT's other red, whose number of actions in a turn rises and falls.
    SineWave,
    /// The caller, who gives red's action with each step.
    Caller,
    /// A policy that chooses from red's observation: `random`, `valid`, `constant:N`, or one
    /// that was trained as red.
    Agent(Agent),
}

impl FromStr for Red {
    type Err = Error;

    /// `scripted`, `sine-wave`, `agent` for the caller, or an [`Agent`].
    fn from_str(text: &str) -> Result<Self> {
        match plain(text).as_str() {
            _ if text.contains(std::path::is_separator) => text.parse().map(Self::Agent),
            "scripted" => Ok(Self::Scripted),
            "sinewave" => Ok(Self::SineWave),
            "agent" => Ok(Self::Caller),
            _ => text.parse().map(Self::Agent).map_err(|cause| match cause {
                Error::Input { place, .. }
                    if place.starts_with("policy") && !text.contains(':') =>
                {
                    Error::input(
                        format!("red {}", crate::host::input::quoted(text)),
                        "expected scripted, sine-wave, valid, random, constant:N or a policy file",
                    )
                }
                other => other,
            }),
        }
    }
}

impl fmt::Display for Red {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scripted => write!(out, "scripted"),
            Self::SineWave => write!(out, "sine-wave"),
            Self::Caller => write!(out, "agent"),
            Self::Agent(agent) => agent.fmt(out),
        }
    }
}

impl GameSpec {
    /// The agent that the engine plays against the caller, and its side.
    pub(crate) fn opponent(&self) -> Option<(Side, &Agent)> {
        match (self.blue(), self.red()) {
            (Some(agent), _) => Some((Side::Blue, agent)),
            (_, Red::Agent(agent)) => Some((Side::Red, agent)),
            _ => None,
        }
    }

    /// Adds the game's part to the outputs of a `batch`. The caller has the observation and masks
    /// that it asked for, and an opponent those that it needs.
    pub(super) fn outputs(&self, batch: Outputs) -> Result<Outputs> {
        let asked = Outputs {
            observation: self.observation.unwrap_or_default(),
            masks: self.action_masks,
            red_view: self.red_view.unwrap_or_default(),
            redraw_graphs: self.pool == Some(Pool::Redraw),
            ..batch
        };
        let needs = |agent: &Agent| match agent {
            Agent::Neural(policy) => Some((policy.observation(), policy.uses_masks())),
            Agent::BuiltIn(_) => None,
        };
        let red_observation = self.red_observation.unwrap_or(asked.observation);
        let both = Outputs { side: Side::Both, red_observation, red_masks: asked.masks, ..asked };
        match (self.blue(), self.red()) {
            (None, Red::Scripted | Red::SineWave) => Ok(asked),
            (None, Red::Caller) => Ok(both),
            (None, Red::Agent(red)) => {
                let alike =
                    asked.observation.places().map_or(Observation::Packed, Observation::Focus);
                let (red_observation, red_masks) =
                    needs(red).unwrap_or((self.red_observation.unwrap_or(alike), false));
                Ok(Outputs { red_observation, red_masks, ..asked })
            }
            (Some(blue), Red::Caller) => {
                let (observation, masks) = needs(blue).unwrap_or_default();
                Ok(Outputs {
                    side: Side::Red,
                    observation,
                    masks,
                    hides_blue: needs(blue).is_none(),
                    ..both
                })
            }
            (Some(blue), red) => Err(Error::input(
                "blue",
                format!("with {blue} as blue and {red} as red, no side is left for you to play"),
            )),
        }
    }
}

/// Refuses a built-in policy that can't play this side of this game.
pub(super) fn check_built_in(scenario: &Scenario, side: Side, policy: Policy) -> Result<()> {
    let (layout, on) = (&scenario.layout, |kind| scenario.rules.blue.has(kind));
    let cause = match (side, policy) {
        (Side::Both, _) => "you play both sides of this game, so give each its actions",
        (Side::Blue, Policy::Pretrained { .. }) => {
            return Err(super::spec::pretrained::without_a_task());
        }
        (Side::Red, Policy::Defender(..) | Policy::Dcbo(_) | Policy::Pretrained { .. }) => {
            "it is a defender; red's policies are idle, valid, random, constant:N and policy files"
        }
        (_, Policy::Dcbo(_)) if layout.defenders > 1 => "it plays alone, with one action a step",
        (_, Policy::Dcbo(_)) if layout.focus > 0 => {
            "it needs an action for every node, which focus and ranked lack"
        }
        (_, Policy::Dcbo(_))
            if !on(IsolateNode) || !on(ReconnectNode) || !on(RestoreNode) && !on(MakeNodeSafe) =>
        {
            "it needs isolate_node, reconnect_node and restore_node, as the game mode dcbo has"
        }
        _ => return Ok(()),
    };
    Err(Error::input(format!("policy {policy}"), cause))
}

impl Batch {
    /// Who plays red.
    pub fn red(&self) -> &Red {
        self.spec().red()
    }

    /// How much of the network red sees, if it is an agent.
    pub fn red_view(&self) -> RedView {
        self.spec().red_view.unwrap_or_default()
    }

    /// Who plays blue, where the caller plays only red.
    pub fn blue(&self) -> Option<&Agent> {
        self.spec().blue()
    }

    /// A launch in which a built-in opponent, if there is one, chooses for its side.
    pub(super) fn with_opponent(&self, launch: Launch) -> Launch {
        match self.game.spec.opponent() {
            Some((side, Agent::BuiltIn(policy))) => policy.applied_to(side, launch),
            _ => launch,
        }
    }

    /// The same launch, in which a built-in policy chooses for the caller's side.
    pub(crate) fn under(&self, policy: Policy, launch: Launch) -> Result<Launch> {
        check_built_in(&self.game.scenario, self.plan().side, policy)?;
        Ok(policy.applied_to(self.plan().side, launch))
    }

    /// A launch that only writes the actions which a built-in policy would play now. Where the
    /// caller plays both sides, they are blue's.
    pub(super) fn choosing_under(&self, policy: Policy) -> Result<Launch> {
        self.choosing_for(
            if self.plan().side == Side::Red { Side::Red } else { Side::Blue },
            policy,
        )
    }

    /// The same for one side.
    pub(super) fn choosing_for(&self, side: Side, policy: Policy) -> Result<Launch> {
        if let Policy::Dcbo(_) = policy {
            let cause = "it also ends isolations between steps, so its actions alone don't play it";
            return Err(Error::input("policy dcbo", cause));
        }
        check_built_in(&self.game.scenario, side, policy)?;
        let idle =
            Launch { policy: policy::CONSTANT, red_policy: policy::CONSTANT, ..Launch::default() };
        Ok(policy.applied_to(side, idle).choosing())
    }

    /// Writes [`Plan::seats`](super::Plan::seats) actions for each environment from `first` on.
    pub(crate) fn write_actions(&mut self, first: usize, actions: &[u32]) -> Result<()> {
        let (own, seats) =
            (self.game.scenario.seats(self.plan().side), self.layout().seats as usize);
        if own.len() == seats {
            return self.backend()?.write(Rows::Actions, first, actions);
        }
        let mut rows = vec![0; actions.len() / own.len() * seats];
        for (row, given) in rows.chunks_mut(seats).zip(actions.chunks(own.len())) {
            row[own.clone()].copy_from_slice(given);
        }
        self.backend()?.write(Rows::Actions, first, &rows)
    }

    /// Reads those of every environment.
    pub(crate) fn read_actions(&mut self) -> Result<Vec<u32>> {
        let (own, seats) =
            (self.game.scenario.seats(self.plan().side), self.layout().seats as usize);
        let envs = 0..self.envs;
        let rows = self.backend()?.read(Rows::Actions, &[envs])?;
        Ok(if own.len() == seats {
            rows
        } else {
            rows.chunks(seats).flat_map(|row| &row[own.clone()]).copied().collect()
        })
    }
}
