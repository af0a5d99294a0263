//! The neural policies that play the caller's side. A policy's dispatches and the step's share one
//! pass, many steps to a submission, so nothing returns to the host on the way.

use super::device::Context;
use super::neural::Player;
use super::stepper::{Prepared, Stepper};
use super::store::Store;
use crate::Result;
use crate::neural::NeuralPolicy;

/// The designs whose pipelines are kept.
const MOST_PLAYERS: usize = 4;

/// A player for each design that has played lately, the latest first.
pub(super) struct Players<C: Context>(Vec<Player<C>>);

impl<C: Context> Players<C> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// The player of this policy's design, with whichever weights it had last.
    pub fn of_design(&mut self, store: &Store<C>, policy: &NeuralPolicy) -> Result<&mut Player<C>> {
        match self.0.iter().position(|player| player.design == *policy.design()) {
            Some(index) => self.0[..=index].rotate_right(1),
            None => {
                self.0.truncate(MOST_PLAYERS - 1);
                self.0.insert(0, Player::new(store, policy)?);
            }
        }
        Ok(&mut self.0[0])
    }

    /// The same, with the policy's own weights.
    pub fn loaded(&mut self, store: &Store<C>, policy: &NeuralPolicy) -> Result<&Player<C>> {
        let player = self.of_design(store, policy)?;
        player.load(&store.context, policy)?;
        Ok(player)
    }

    /// Chooses so many times in the batch's own buffers, each followed by the step if one is given.
    pub fn play(
        &mut self,
        stepper: &Stepper<C>,
        policy: &NeuralPolicy,
        step: Option<&Prepared<C>>,
        steps: usize,
    ) -> Result<()> {
        let player = self.loaded(&stepper.store, policy)?;
        let launch = step.map(|step| step.launch).unwrap_or_default();
        stepper.submit(launch, Some(policy), steps, |commands, _, segment| {
            player.add_choice(commands, segment, None, policy.is_greedy);
            step.inspect(|step| stepper.add_step(commands, step, segment, [None; 2]));
        })
    }
}
