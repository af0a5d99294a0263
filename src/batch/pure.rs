//! A game whose states the caller keeps, as JAX needs: nothing here changes once it is built.

use super::{Agent, AutoReset, Batch, Builder, Description};
use crate::backend::Rows;
use crate::backend::cpu::Task;
use crate::backend::gpu::LentKernel;
use crate::scenario::launch::{Launch, job, reseed};
use crate::scenario::players::Side;
use crate::{Error, Result};

/// Plays on the caller's own rows, for any number of environments.
///
/// A reset takes records that hold a seed in their first two words, and zeros after it. Each then
/// plays the games that its seed gives a batch of one. A step resets an episode that it ends.
pub struct PureGame {
    /// One environment, which is never played. It holds the tables, and on a GPU the kernel.
    batch: Batch,
}

impl PureGame {
    /// Builds the game of `builder`, on its device.
    pub fn new(builder: Builder) -> Result<Self> {
        let batch =
            builder.envs(1).autoreset(AutoReset::SameStep).final_observations(false).build()?;
        let (place, cause) = match batch.spec().opponent() {
            Some((side, Agent::Neural(_))) => (
                if side == Side::Red { "red" } else { "blue" },
                "a trained policy can't be the opponent",
            ),
            _ if batch.plan().side == Side::Both => ("opponent", "Python can't play both sides"),
            _ => return Ok(Self { batch }),
        };
        let advice = r#"name a built-in opponent, or use make_vec with output="jax""#;
        Err(Error::input(place, format!("in a pure function, {cause}; {advice}")))
    }

    /// That of a batch of one.
    pub fn description(&self) -> Description {
        self.batch.description()
    }

    /// What looks wrong in the game.
    pub fn warnings(&self) -> &[String] {
        &self.batch.plan().warnings
    }

    /// An environment's words of actions, and then of the five buffers that a launch writes: its
    /// record, observations, final observations, outcomes and totals.
    pub fn words(&self) -> [usize; 6] {
        use Rows::*;
        let rows = [Actions, Records, Observations, Finals, Outcomes, Totals];
        rows.map(|rows| rows.words(&self.batch.game.scenario))
    }

    fn launch(&self, resets: bool) -> Launch {
        match resets {
            true => Launch { reseed: reseed::FROM_RECORD, ..self.batch.launch_of(job::RESET) },
            false => self.batch.launch_of(job::STEP),
        }
    }

    /// The reset or the step of so many environments, on the game's card.
    pub fn cuda_kernel(&mut self, resets: bool, envs: usize) -> Result<LentKernel> {
        let launch = self.launch(resets);
        self.batch.backend()?.on_cuda()?.lent_kernel(launch, envs)
    }

    /// Resets or steps on the twin. Each slice has a row of [`Self::words`] for every environment.
    pub fn play_on_cpu(&self, resets: bool, actions: &[u32], buffers: [&mut [u32]; 5]) {
        let all = Task { first: 0, actions: &mut actions.to_vec(), buffers, traffic: &[] };
        all.run_on_threads(&self.batch.game.scenario, &self.launch(resets), 1, &[]);
    }
}
