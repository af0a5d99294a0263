//! Neural policies: their file, the stages that compute them, and those stages on the CPU.
//!
//! Nothing here knows the rules of the game. A policy reads rows of observations, and gives the
//! number of an action for each.

pub(crate) mod agent_rows;
pub(crate) mod choose;
pub(crate) mod design;
mod file;
mod forward;
mod range;
pub(crate) mod stages;
pub(crate) mod tensor_file;

use std::fmt;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2, s};
use serde_json::Value;

use self::design::Design;
use self::stages::Stages;
use crate::scenario::observation::Observation;
use crate::scenario::players::Side;
use crate::{Error, Result};

/// A neural network that plays red or every defender, with the observation and actions that it was made for.
///
/// It runs on the device of the batch that plays it. Clones share their weights.
///
/// ```
/// use netsiege::{Agent, Batch, NeuralPolicy};
///
/// let agent = Agent::from(NeuralPolicy::load("tests/samples/policy-1.safetensors")?);
/// let mut batch = Batch::builder().agent(&agent).envs(4).build()?;
/// assert_eq!(batch.play_agent_episodes(&agent, 1)?.episodes, 4);
/// # Ok::<(), netsiege::Error>(())
/// ```
#[derive(Clone)]
pub struct NeuralPolicy {
    pub(crate) model: Arc<Model>,
    /// What messages and reports call it: the path of its file, if it has one.
    name: Arc<str>,
    pub(crate) is_greedy: bool,
    origin: Arc<Origin>,
}

/// Where a policy came from. A file of version 1 says none of this.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The game that it was made for, as a configuration that holds no path and no host.
    pub game: Option<Value>,
    /// The trainer's settings, if the trainer made it.
    pub training: Option<Value>,
    /// The version of netsiege that made it.
    pub version: Option<String>,
}

/// A network and its weights.
pub(crate) struct Model {
    pub design: Design,
    observation: Observation,
    pub stages: Stages,
    /// The weights as the stages read them, which [`Stages::places`] describes.
    pub weights: Vec<f32>,
}

impl NeuralPolicy {
    /// `parameters` holds the tensors of a policy file, one after another, or all are 0.
    #[doc(hidden)]
    pub fn new(name: &str, design: Design, parameters: Option<&[f32]>) -> Result<Self> {
        let refuse = |cause: String| Error::input(name, cause);
        let observation = design.check().map_err(refuse)?;
        let stages = Stages::of(&design);
        let mut weights = vec![0.0; stages.weights];
        if let Some(parameters) = parameters {
            design.check_parameters(parameters).map_err(refuse)?;
            stages.places().zip(parameters).for_each(|(place, &number)| weights[place] = number);
            let is_bytes = matches!(observation, Observation::Packed | Observation::Bits(_));
            let highest = if is_bytes { 255.0 } else { 1.0 };
            if !range::stays_finite(&stages, &weights, design.game.inputs(), highest) {
                let cause = "its weights are so large that its sums could overflow 32-bit floats";
                return Err(refuse(cause.into()));
            }
        }
        let model = Arc::new(Model { design, observation, stages, weights });
        Ok(Self { model, name: name.into(), is_greedy: false, origin: Arc::default() })
    }

    /// The same policy, with another origin.
    #[doc(hidden)]
    #[must_use]
    pub fn with_origin(self, origin: impl Into<Arc<Origin>>) -> Self {
        Self { origin: origin.into(), ..self }
    }

    /// Where it came from.
    #[doc(hidden)]
    pub fn origin(&self) -> &Arc<Origin> {
        &self.origin
    }

    /// The game that it was made for, as a configuration. A file of version 1 holds none.
    pub fn game(&self) -> Option<&Value> {
        self.origin.game.as_ref()
    }

    /// The trainer's settings, if the trainer made it.
    pub fn training(&self) -> Option<&Value> {
        self.origin.training.as_ref()
    }

    /// The same policy, which always plays its best action if `on`, and otherwise samples one.
    #[must_use]
    pub fn greedy(self, on: bool) -> Self {
        Self { is_greedy: on, ..self }
    }

    /// Whether it always plays its best action.
    pub fn is_greedy(&self) -> bool {
        self.is_greedy
    }

    /// The path of its file, or whatever else it is called.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The side that it was made for.
    pub fn side(&self) -> Side {
        self.model.design.game.side
    }

    /// The observation that it was made for.
    pub fn observation(&self) -> Observation {
        self.model.observation
    }

    /// Whether it chooses only among the actions that the action mask allows.
    pub fn uses_masks(&self) -> bool {
        self.model.design.masks
    }

    /// The score of each action, before any mask, for each row of flattened observations.
    /// A sampled action's chance is the softmax of its score. This is computed on the CPU.
    pub fn logits(&self, observations: ArrayView2<f32>) -> Result<Array2<f32>> {
        let game = &self.model.design.game;
        if observations.ncols() != game.inputs() {
            let (needed, given) = (game.inputs(), observations.ncols());
            return Err(Error::input(self, format!("it takes {needed} numbers, not {given}")));
        }
        Ok(self.model.forward(observations).slice_move(s![.., ..game.actions]))
    }

    /// Its architecture, and the game that it was made for.
    #[doc(hidden)]
    pub fn design(&self) -> &Design {
        &self.model.design
    }

    /// The tensors of its file, one after another.
    #[doc(hidden)]
    pub fn parameters(&self) -> Vec<f32> {
        self.model.stages.places().map(|place| self.model.weights[place]).collect()
    }

    /// Where each of those numbers lies in the weights that a GPU reads.
    #[doc(hidden)]
    pub fn places(&self) -> Vec<i64> {
        self.model.stages.places().map(|place| place as i64).collect()
    }
}

const GREEDY: &str = ":greedy";

/// A policy's name without the suffix that makes it greedy, and whether it had that.
pub(crate) fn split_greedy(name: &str) -> (&str, bool) {
    name.strip_suffix(GREEDY).map_or((name, false), |rest| (rest, true))
}

impl fmt::Display for NeuralPolicy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.name, if self.is_greedy { GREEDY } else { "" })
    }
}

impl fmt::Debug for NeuralPolicy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "NeuralPolicy({self}, for {})", self.model.design.game)
    }
}
