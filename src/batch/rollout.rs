//! Many steps under a neural policy, with all that a learner needs of each.

use std::sync::Arc;

use ndarray::{Array1, ArrayView1};

use super::{Batch, Frame, Observations};
use crate::backend::{Block, Column, Rows};
use crate::neural::NeuralPolicy;
use crate::neural::agent_rows::AgentRows;
use crate::scenario::fields::{Ending, Fields};
use crate::scenario::launch::{Launch, autoreset, job};
use crate::{Error, Result};

const MOST_STEPS: usize = 4096;

/// What [`Batch::neural_rollout`] played. It stays as it is, however the batch goes on.
///
/// With several defenders, actions, log-probabilities and values have one for each defender of each
/// environment. Under `actions_per_step`, a step's actions share one log-probability and one value.
/// Each method takes a step, counted from 0, and panics if the rollout has no such step.
#[derive(Clone)]
pub struct Rollout {
    fields: Arc<Fields>,
    envs: usize,
    seats: Arc<AgentRows>,
    /// One for each step, and one for the observations that follow the last.
    rows_of_steps: Vec<[Block; Column::ALL.len()]>,
}

impl Rollout {
    /// The steps that were played.
    pub fn steps(&self) -> usize {
        self.rows_of_steps.len() - 1
    }

    /// The rows of each region that [`Batch::cuda_rollout`] has, by its name, without padding.
    #[doc(hidden)]
    pub fn regions(&self) -> [(String, Vec<u32>); Column::ALL.len()] {
        Column::ALL.map(|column| {
            let steps = self.rows_of_steps.iter().map(|step| (*step[column as usize]).as_ref());
            (column.name(), steps.collect::<Vec<_>>().concat())
        })
    }

    fn column<T: bytemuck::Pod>(&self, step: usize, column: Column) -> ArrayView1<'_, T> {
        ndarray::aview1(bytemuck::cast_slice((*self.rows_of_steps[step][column as usize]).as_ref()))
    }

    /// What the policy saw before a step. With [`steps`](Self::steps), what it will see next.
    pub fn observations(&self, step: usize) -> Observations {
        let rows = self.rows_of_steps[step][Column::Observations as usize].clone();
        Observations::new(self.fields.clone(), self.envs, rows)
    }

    /// The policy's value of those observations, or 0 if it has no value head.
    pub fn values(&self, step: usize) -> ArrayView1<'_, f32> {
        self.column(step, Column::Values)
    }

    /// The value of what a step led to, so that a learner's target is always the reward plus this,
    /// discounted. It is 0 after a win or a loss. After a cut-off, it is the policy's value of the
    /// episode's last observation.
    pub fn next_values(&self, step: usize) -> Array1<f32> {
        let frame = self.frame(step);
        let (terminated, truncated) = (frame.terminated(), frame.truncated());
        let (following, finals) = (self.values(step + 1), self.column(step, Column::FinalValues));
        Array1::from_shape_fn(following.len(), |agent| match agent / self.seats.count {
            env if terminated[env] => 0.0,
            env if truncated[env] => finals[agent],
            _ => following[agent],
        })
    }

    /// The actions that it played.
    pub fn actions(&self, step: usize) -> Array1<u32> {
        self.seats.actions_in((*self.rows_of_steps[step][Column::Actions as usize]).as_ref()).into()
    }

    /// The logarithm of the chance that sampling had of giving each of those.
    pub fn log_probs(&self, step: usize) -> ArrayView1<'_, f32> {
        self.column(step, Column::LogProbs)
    }

    /// What the step gave: its rewards and endings, and the observations after it.
    pub fn frame(&self, step: usize) -> Frame {
        let rows = self.rows_of_steps[step + 1][Column::Observations as usize].clone();
        let outcomes = self.rows_of_steps[step][Column::Outcomes as usize].clone();
        Frame::new(self.fields.clone(), self.envs, rows, outcomes)
    }
}

impl Batch {
    pub(super) fn check_rollout(&self, policy: &NeuralPolicy, steps: usize) -> Result<()> {
        if !(1..=MOST_STEPS).contains(&steps) {
            return Err(Error::input("rollout", format!("it has from 1 to {MOST_STEPS} steps")));
        }
        self.check_policy(policy)
    }

    /// A rollout's step. It spends none on a reset, so every one is a transition to learn from.
    pub(super) fn rollout_launch(&self) -> Launch {
        Launch { autoreset: autoreset::SAME_STEP, ..self.launch_of(job::STEP) }
    }

    /// Resets the environments that wait at the end of an episode, as a rollout needs first.
    #[doc(hidden)]
    pub fn reset_ended(&mut self) -> Result<()> {
        // A step also flags the episodes that it has restarted. Observing flags only those that wait.
        self.launch(job::OBSERVE, None)?;
        let (all, row_words) = (0..self.envs, self.layout().outcome_words());
        let outcomes = self.backend()?.read(Rows::Outcomes, &[all])?;
        let endings = outcomes.chunks(row_words).map(Ending::of);
        let waits: Vec<_> = endings.map(|end| end.terminated() || end.truncated()).collect();
        if waits.contains(&true) { self.reset_where(&waits, None) } else { Ok(()) }
    }

    /// Plays from 1 to 4,096 steps under a neural policy, and reads them all back at once.
    /// Under any [`AutoReset`](crate::AutoReset), an episode that ends restarts within its last step.
    pub fn neural_rollout(&mut self, policy: &NeuralPolicy, steps: usize) -> Result<Rollout> {
        self.check_rollout(policy, steps)?;
        // The steps are held twice while they are gathered.
        let each = 2 * Column::bytes_an_env(self.layout(), steps);
        Error::unless_fits("the host", self.envs, each, 0, crate::host::memory::spare())?;
        self.reset_ended()?;
        let launch = self.rollout_launch();
        let rows_of_steps = self.backend()?.roll_out(policy, launch, steps)?;
        self.wait()?;
        let rows_of_steps =
            rows_of_steps.into_iter().map(|step| step.map(|rows| Arc::new(rows) as Block));
        Ok(Rollout {
            fields: self.game.fields.clone(),
            envs: self.envs,
            seats: Arc::new(AgentRows::of(&self.game.scenario, policy.side())),
            rows_of_steps: rows_of_steps.collect(),
        })
    }
}
