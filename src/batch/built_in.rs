//! The built-in policies, and their names.

use std::fmt;
use std::str::FromStr;

use crate::host::input::{choice, quoted};
use crate::scenario::launch::{Launch, policy};
use crate::scenario::lower::chance;
use crate::scenario::players::Side;
use crate::{Error, Result};

/// A scripted blue that uses only what the game mode shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Defender {
    /// Cleans a random seen node, and otherwise scans.
    Clean,
    /// Cleans beside the high-value and target nodes, hardens them, and then plays as `Clean`.
    Guard,
    /// Isolates a seen node, restores it and reconnects it.
    Isolate,
    /// Cleans the entry nodes in turn, whatever it sees.
    Camp,
    /// Weighs cleaning or isolating each node by the neighbours that this protects, and scanning by
    /// the time since the last scan. It plays the best actions, each on another node.
    Contain,
}

/// Where actions come from, when they are chosen on the device. The first four can play red too.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Policy {
    /// Does nothing, whether or not the game mode has an action for that.
    Idle,
    /// Uniform over all action numbers.
    Random,
    /// The same action number at every step.
    Constant(u32),
    /// Uniform over the actions that the action mask allows.
    Valid,
    /// A defender, and the chance at each step that it plays as `Valid` instead.
    Defender(Defender, f64),
    /// YT's agent for causal optimisation. With this chance it isolates a random node, which is
    /// reconnected five steps later at no cost. Otherwise it restores the first seen node, or a
    /// random one.
    Dcbo(f64),
    /// Stands for the trained defender of a game's task, which [`Agent::in_game`](crate::Agent::in_game) gives.
    Pretrained {
        /// Whether it always plays its best action.
        greedy: bool,
    },
}

impl FromStr for Policy {
    type Err = Error;

    /// `idle`, `random`, `constant:N` or `valid`. Or `clean`, `guard`, `isolate`, `camp` or `contain`,
    /// with an optional `:EPSILON`.
    /// Or `dcbo`, with an optional `:CHANCE` of isolating, or the weights `:RESTORING,ISOLATING`.
    /// Or `pretrained`, with an optional `:greedy`.
    fn from_str(text: &str) -> Result<Self> {
        let (name, argument) =
            text.split_once(':').map_or((text, None), |(name, rest)| (name, Some(rest.trim())));
        let defender = |defender| Self::Defender(defender, 0.0);
        let named = [
            ("idle", Self::Idle),
            ("random", Self::Random),
            ("constant", Self::Constant(0)),
            ("valid", Self::Valid),
            ("clean", defender(Defender::Clean)),
            ("guard", defender(Defender::Guard)),
            ("isolate", defender(Defender::Isolate)),
            ("camp", defender(Defender::Camp)),
            ("contain", defender(Defender::Contain)),
            ("dcbo", Self::Dcbo(0.5)),
            ("pretrained", Self::Pretrained { greedy: false }),
        ];
        let refuse = |cause| Error::input(format!("policy {}", quoted(text)), cause);
        match (choice("policy", name, named)?, argument) {
            (Self::Constant(_), number) => {
                let number = number.and_then(|number| number.parse().ok());
                number
                    .map(Self::Constant)
                    .ok_or_else(|| refuse("expected an action's number, as in constant:0"))
            }
            (policy, None) => Ok(policy),
            (Self::Pretrained { .. }, Some("greedy")) => Ok(Self::Pretrained { greedy: true }),
            (Self::Defender(defender, _), Some(epsilon)) => {
                let epsilon = epsilon
                    .trim_start_matches("epsilon=")
                    .parse()
                    .ok()
                    .filter(|epsilon| (0.0..=1.0).contains(epsilon));
                epsilon
                    .map(|epsilon| Self::Defender(defender, epsilon))
                    .ok_or_else(|| refuse("expected an epsilon from 0 to 1"))
            }
            (Self::Dcbo(_), Some(weights)) => chance_to_isolate(weights).map(Self::Dcbo).ok_or_else(|| {
                refuse("expected a chance to isolate, or two weights that are not both 0, as in dcbo:3,1")
            }),
            _ => Err(refuse("this policy takes no argument")),
        }
    }
}

fn chance_to_isolate(text: &str) -> Option<f64> {
    let weight = |text: &str| text.trim().parse::<f64>().ok().filter(|weight| *weight >= 0.0);
    let chance = match text.split_once(',') {
        Some((restoring, isolating)) => {
            weight(isolating)? / (weight(restoring)? + weight(isolating)?)
        }
        None => weight(text)?,
    };
    (chance <= 1.0).then_some(chance)
}

impl fmt::Display for Policy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lower = |name: &dyn fmt::Debug| format!("{name:?}").to_lowercase();
        match self {
            Self::Constant(number) => write!(out, "constant:{number}"),
            Self::Defender(defender, 0.0) => write!(out, "{}", lower(defender)),
            Self::Defender(defender, epsilon) => write!(out, "{}:{epsilon}", lower(defender)),
            Self::Dcbo(0.5) => write!(out, "dcbo"),
            Self::Dcbo(chance) => write!(out, "dcbo:{chance}"),
            Self::Pretrained { greedy: false } => write!(out, "pretrained"),
            Self::Pretrained { greedy: true } => write!(out, "pretrained:greedy"),
            plain => write!(out, "{}", lower(plain)),
        }
    }
}

impl Policy {
    pub(super) fn applied_to(self, side: Side, launch: Launch) -> Launch {
        let (policy, constant_action, epsilon) = match self {
            // Red's action 0 does nothing in every game mode.
            Self::Idle if side == Side::Red => (policy::CONSTANT, 0, 0.0),
            // `check_built_in` refuses the second.
            Self::Idle | Self::Pretrained { .. } => (policy::IDLE, 0, 0.0),
            Self::Random => (policy::RANDOM, 0, 0.0),
            Self::Constant(number) => (policy::CONSTANT, number, 0.0),
            Self::Valid => (policy::VALID, 0, 0.0),
            Self::Defender(Defender::Clean, epsilon) => (policy::CLEAN, 0, epsilon),
            Self::Defender(Defender::Guard, epsilon) => (policy::GUARD, 0, epsilon),
            Self::Defender(Defender::Isolate, epsilon) => (policy::ISOLATE, 0, epsilon),
            Self::Defender(Defender::Camp, epsilon) => (policy::CAMP, 0, epsilon),
            Self::Defender(Defender::Contain, epsilon) => (policy::CONTAIN, 0, epsilon),
            Self::Dcbo(chance) => (policy::DCBO, 0, chance),
        };
        if side == Side::Red {
            return Launch { red_policy: policy, red_constant_action: constant_action, ..launch };
        }
        Launch { policy, constant_action, epsilon: chance(epsilon), ..launch }
    }
}
