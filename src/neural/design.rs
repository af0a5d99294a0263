//! What a policy file says about its network, apart from the weights.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::scenario::observation::{
    NODE_FEATURES, Observation, RANKED_NODE_FEATURES, RANKED_SUMMARY_FEATURES, SUMMARY_FEATURES,
};
use crate::scenario::players::Side;

const MOST_LAYERS: usize = 32;
const WIDEST_LAYER: usize = 1 << 14;
/// The most numbers in an observation, and the most actions.
const MOST_INPUTS: usize = 1 << 24;
/// The most weights, which take 1 GiB.
pub(super) const MOST_WEIGHTS: u64 = 1 << 28;

/// A policy without its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Design {
    pub(crate) architecture: Architecture,
    pub(crate) game: Interface,
    /// Whether it obeys the action mask.
    pub(crate) masks: bool,
    /// Whether it also estimates the return that is still to come.
    pub(crate) value: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Architecture {
    /// Layers one after another, on the flattened observation.
    Mlp { hidden: Vec<Hidden> },
    /// The same weights score every node of a list. Each node is encoded in `width`
    /// numbers, and the `hidden` layers work on the summary and on those numbers' mean and maximum.
    Nodes { width: usize, hidden: Vec<Hidden> },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Hidden {
    pub width: usize,
    pub activation: Activation,
}

/// The numbers are those of `shaders/neural/dense.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Activation {
    None = 0,
    Relu = 1,
    Tanh = 2,
}

/// The observation and actions of a game. A policy plays any game that has its interface.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Interface {
    #[serde(default, skip_serializing_if = "is_blue")]
    pub(crate) side: Side,
    pub(crate) observation: String,
    pub(crate) shape: Vec<usize>,
    pub(crate) actions: usize,
    /// The actions that come before those on nodes.
    pub(crate) plain_actions: usize,
    /// The kinds of action that the game mode has, in the order of their numbers.
    pub(crate) action_kinds: Vec<String>,
    /// The features that a user's own rules add to each node.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) own_features: Vec<String>,
}

fn is_blue(side: &Side) -> bool {
    *side == Side::Blue
}

impl Interface {
    pub(crate) fn inputs(&self) -> usize {
        self.shape.iter().fold(1, |product: usize, &length| product.saturating_mul(length))
    }
}

impl fmt::Display for Interface {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { observation, shape, actions, action_kinds, .. } = self;
        let kinds = action_kinds.join(", ");
        let whose = if self.side == Side::Red { "red's" } else { "the" };
        write!(
            out,
            "{whose} observation {observation} of shape {shape:?} and {actions} actions ({kinds})"
        )?;
        match &self.own_features[..] {
            [] => Ok(()),
            own => write!(out, ", with the features {}", own.join(", ")),
        }
    }
}

/// One array of a policy file.
pub(super) struct Tensor {
    pub(crate) name: String,
    pub(crate) shape: Vec<usize>,
}

impl Tensor {
    pub(super) fn count(&self) -> usize {
        self.shape.iter().product()
    }
}

impl Design {
    /// The arrays that it needs. Each layer has a weight and a bias, shaped as in PyTorch.
    pub(super) fn tensors(&self) -> Vec<Tensor> {
        let stages = super::stages::Stages::of(self);
        let both = |linear: &super::stages::Linear| {
            [("weight", vec![linear.outputs, linear.inputs]), ("bias", vec![linear.outputs])]
                .map(|(part, shape)| Tensor { name: format!("{}.{part}", linear.name), shape })
        };
        stages.linears.iter().flat_map(both).collect()
    }

    /// The numbers in the summary of a list of nodes, and in each of its places.
    pub(super) fn list_features(&self) -> [usize; 2] {
        let own = self.game.own_features.len().next_multiple_of(4);
        match self.game.observation.parse() {
            Ok(Observation::Ranked(_)) => {
                [RANKED_SUMMARY_FEATURES.len(), RANKED_NODE_FEATURES.len() + own]
            }
            _ => [SUMMARY_FEATURES.len(), NODE_FEATURES.len() + own],
        }
    }

    /// The places of a list of nodes.
    pub(crate) fn places(&self) -> usize {
        let [summary, of_a_node] = self.list_features();
        self.game.inputs().saturating_sub(summary) / of_a_node
    }

    pub(super) fn check_parameters(&self, mut parameters: &[f32]) -> Result<(), String> {
        let tensors = self.tensors();
        let needed: usize = tensors.iter().map(Tensor::count).sum();
        if parameters.len() != needed {
            return Err(format!("it needs {needed} weights, not {}", parameters.len()));
        }
        for tensor in tensors {
            let numbers = parameters.split_off(..tensor.count()).unwrap_or_default();
            if let Some(number) = numbers.iter().find(|number| !number.is_finite()) {
                return Err(format!("{} holds {number}, but weights must be finite", tensor.name));
            }
        }
        Ok(())
    }

    /// Refuses a design that can't be computed, and gives the observation of one that can.
    pub(super) fn check(&self) -> Result<Observation, String> {
        let game = &self.game;
        let observation: Observation =
            game.observation.parse().map_err(|cause| format!("{cause}"))?;
        if game.side == Side::Both {
            return Err("a policy plays one side, blue or red".into());
        }
        if ![game.inputs(), game.actions].iter().all(|count| (1..=MOST_INPUTS).contains(count)) {
            return Err(format!("a policy takes and gives from 1 to {MOST_INPUTS} numbers"));
        }
        let (Architecture::Mlp { hidden } | Architecture::Nodes { hidden, .. }) =
            &self.architecture;
        let fits = |width: usize| (1..=WIDEST_LAYER).contains(&width);
        if hidden.len() > MOST_LAYERS || !hidden.iter().all(|layer| fits(layer.width)) {
            return Err(format!(
                "a policy has up to {MOST_LAYERS} hidden layers, each from 1 to {WIDEST_LAYER} wide"
            ));
        }
        if let Architecture::Nodes { width, .. } = self.architecture {
            let places = self.places();
            let on_nodes = game.actions.saturating_sub(game.plain_actions);
            let [summary, of_a_node] = self.list_features();
            let is_list = places > 0 && observation.places() == Some(places as u32);
            if !is_list || game.inputs() != summary + places * of_a_node {
                let cause = "the architecture `nodes` needs the observation focus:K or ranked:K";
                return Err(cause.into());
            }
            if on_nodes == 0 || !on_nodes.is_multiple_of(places) {
                return Err("the architecture `nodes` needs the same actions on each node".into());
            }
            if !fits(width) || !width.is_multiple_of(8) {
                return Err(format!("a node's width is a multiple of 8 up to {WIDEST_LAYER}"));
            }
        }
        if super::stages::Stages::of(self).weights as u64 > MOST_WEIGHTS {
            return Err(format!("a policy has up to {MOST_WEIGHTS} weights"));
        }
        Ok(observation)
    }
}
