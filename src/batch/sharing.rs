//! A batch as a learner on CUDA uses it: in place, and on the learner's own stream.
//!
//! Every other call of a batch works on the batch's stream, and nothing orders the two. So before
//! one, the learner waits with [`CudaMemory::synchronize`], and after it with [`Batch::prepare_step`].
#![allow(unsafe_code)]

use super::Batch;
use crate::backend::gpu::CudaMemory;
use crate::scenario::launch::job;
use crate::{NeuralPolicy, Result};

#[doc(hidden)]
impl Batch {
    /// The regions `actions`, `observations`, `finals` and `outcomes`.
    pub fn cuda_memory(&mut self) -> Result<CudaMemory> {
        let all = 0..self.envs;
        self.backend()?.on_cuda()?.memory(all)
    }

    /// Waits for the batch's own work, and brings its present settings to [`step_on`](Self::step_on)
    /// and to the CUDA graphs that have captured that.
    pub fn prepare_step(&mut self) -> Result<()> {
        let launch = self.launch_of(job::STEP);
        self.backend()?.on_cuda()?.prepare_step(launch)
    }

    /// Starts the prepared step, with the actions that are in place. A CUDA graph can capture it.
    ///
    /// # Safety
    /// `stream` is a live stream of the batch's card, or one of CUDA's default ones.
    pub unsafe fn step_on(&mut self, stream: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.backend()?.on_cuda()?.step(stream) }
    }

    /// Allocates the regions of a rollout of so many steps, and `weights`, in place of any before.
    pub fn cuda_rollout(&mut self, policy: &NeuralPolicy, steps: usize) -> Result<CudaMemory> {
        self.check_rollout(policy, steps)?;
        self.backend()?.on_cuda()?.allocate_rollout(policy, steps)
    }

    /// Starts that rollout. With `shared_weights`, the weights are the region's and not the policy's own.
    ///
    /// # Safety
    /// As for [`step_on`](Self::step_on).
    pub unsafe fn roll_out_on(
        &mut self,
        policy: &NeuralPolicy,
        shared_weights: bool,
        stream: usize,
    ) -> Result<()> {
        self.check_policy(policy)?;
        let launch = self.rollout_launch();
        // SAFETY: as the caller promises.
        unsafe { self.backend()?.on_cuda()?.roll_out(policy, launch, shared_weights, stream) }
    }
}
