//! A game whose states the caller keeps, as JAX needs: playing it changes nothing here.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use super::{Agent, AutoReset, Batch, Builder, Description};
use crate::backend::Rows;
use crate::backend::cpu::Task;
use crate::backend::gpu::LentKernel;
use crate::scenario::Scenario;
use crate::scenario::launch::{Launch, job, reseed};
use crate::scenario::players::Side;
use crate::{Error, Result};

/// A record's form follows the kernel's variant, and a state may go from one size of batch to
/// another. So all sizes get the variant that suits this one.
const USUAL_ENVS: usize = 4096;

/// Plays on the caller's own rows, for any number of environments.
///
/// A reset takes records that hold a seed in their first two words, and zeros after it. Each then
/// plays the games that its seed gives a batch of one. A step resets an episode that it ends.
pub struct PureGame {
    /// That of a batch of one.
    pub description: Description,
    /// What looks wrong in the game.
    pub warnings: Vec<String>,
    scenario: Arc<Scenario>,
    /// That of a step, and that of a reset.
    launches: [Launch; 2],
    /// One environment, which is never played. On a GPU, it holds the tables and the kernel.
    batch: Mutex<Batch>,
    /// By whether they reset, and by their environments.
    kernels: RwLock<BTreeMap<(bool, usize), LentKernel>>,
}

fn refuse_other_players(batch: &Batch) -> Result<()> {
    let cause = match batch.spec().opponent() {
        Some((_, Agent::Neural(_))) => "a trained policy can't be the opponent",
        _ if batch.plan().side == Side::Both => "Python can't play both sides",
        _ => return Ok(()),
    };
    let advice = r#"name a built-in one, or use make_vec with output="jax""#;
    Err(Error::input("the opponent", format!("in a pure function, {cause}; {advice}")))
}

impl PureGame {
    /// Builds the game of `builder`, on its device.
    pub fn new(builder: Builder) -> Result<Self> {
        let builder = builder.envs(1).lends_rows(USUAL_ENVS).autoreset(AutoReset::SameStep);
        let batch = builder.final_observations(false).build()?;
        refuse_other_players(&batch)?;
        let reset = Launch { reseed: reseed::FROM_RECORD, ..batch.launch_of(job::RESET) };
        Ok(Self {
            description: batch.description(),
            warnings: batch.plan().warnings.clone(),
            scenario: batch.game.scenario.clone(),
            launches: [batch.launch_of(job::STEP), reset],
            batch: batch.into(),
            kernels: RwLock::default(),
        })
    }

    /// An environment's words of actions, and then of the five buffers that a launch writes: its
    /// record, observations, final observations, outcomes and totals.
    pub fn words(&self) -> [usize; 6] {
        use Rows::*;
        [Actions, Records, Observations, Finals, Outcomes, Totals]
            .map(|rows| rows.words(&self.scenario))
    }

    /// Resets or steps on the twin. Each slice has a row of [`Self::words`] for every environment.
    pub fn play_on_cpu(
        &self,
        resets: bool,
        actions: &[u32],
        buffers: [&mut [u32]; 5],
    ) -> Result<()> {
        let all = Task { first: 0, actions: &mut actions.to_vec(), buffers, traffic: &[] };
        let reports =
            all.run_on_threads(&self.scenario, &self.launches[usize::from(resets)], 1, &[]);
        let own_rules = &self.scenario.rules.own;
        reports.iter().try_for_each(|(status, _)| own_rules.check_faults(status.faults))
    }

    /// Does all the waiting and allocating that [`Self::play_on_cuda`] needs for so many environments.
    pub fn prepare_on_cuda(&self, resets: bool, envs: usize) -> Result<()> {
        let mut batch = self.batch.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (resets, envs);
        if !self.kernels.read().unwrap_or_else(PoisonError::into_inner).contains_key(&key) {
            let launch = self.launches[usize::from(resets)];
            let kernel = batch.backend()?.on_cuda()?.lent_kernel(launch, envs)?;
            self.kernels.write().unwrap_or_else(PoisonError::into_inner).insert(key, kernel);
        }
        Ok(())
    }

    /// Whether [`Self::play_on_cuda`] waits for its kernel, to learn if a user's hook has run away.
    pub fn waits_on_cuda(&self) -> bool {
        self.scenario.rules.hooks.has_loops
    }

    /// Starts a reset or a step. A CUDA graph can capture this, unless it waits.
    ///
    /// # Safety
    /// As for [`LentKernel::launch`], but the addresses are in the order of [`Self::words`].
    pub unsafe fn play_on_cuda(
        &self,
        resets: bool,
        envs: usize,
        stream: usize,
        mut rows: [u64; 6],
    ) -> Result<()> {
        let kernels = self.kernels.read().unwrap_or_else(PoisonError::into_inner);
        let unprepared = || Error::input("envs", format!("no launch was prepared for {envs}"));
        rows.swap(0, 1);
        // SAFETY: as the caller promises.
        unsafe { kernels.get(&(resets, envs)).ok_or_else(unprepared)?.launch(stream, rows) }
    }
}
