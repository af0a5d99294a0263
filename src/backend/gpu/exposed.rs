//! A batch's wgpu buffers, for a Rust program that runs shaders of its own on them.

use std::ops::Range;

use super::device::by_wgpu::Wgpu;
use super::store::{Segment, Store};
use crate::backend::Rows;

/// The buffers of a run of environments, for a learner that shares the batch's device.
///
/// Each holds a row of 32-bit words for every environment; `docs/architecture.md` gives the layout.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GpuShard {
    /// The environments of the batch that these buffers hold.
    pub envs: Range<usize>,
    /// For each, an action of every defender and then, if it is an agent, of red. Write your side's, then call [`Batch::step_on_device`](crate::Batch::step_on_device).
    pub actions: wgpu::Buffer,
    /// Observation rows, [`GpuBuffers::observation_stride`] bytes apart. The rows of a dispatch's
    /// earlier steps follow those of its last, latest first, here and in `outcomes`.
    pub observations: wgpu::Buffer,
    /// The same for the last observation of each episode, where a batch keeps those.
    pub final_observations: wgpu::Buffer,
    /// Reward, ending, episode return and length, [`GpuBuffers::outcome_stride`] bytes apart.
    pub outcomes: wgpu::Buffer,
}

/// A batch's device and buffers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GpuBuffers {
    /// The device that the batch runs on.
    pub device: wgpu::Device,
    /// Its queue. Work submitted here is ordered with the batch's steps.
    pub queue: wgpu::Queue,
    /// One shard, or several when the batch is too large for one binding or dispatch.
    pub shards: Vec<GpuShard>,
    /// The bytes from one observation row to the next.
    pub observation_stride: usize,
    /// The bytes from one outcome to the next.
    pub outcome_stride: usize,
}

impl GpuBuffers {
    pub(super) fn of(store: &Store<Wgpu>) -> Self {
        let shard = |segment: &Segment<Wgpu>| GpuShard {
            envs: segment.envs.clone(),
            actions: segment.buffer(Rows::Actions).memory.clone(),
            observations: segment.buffer(Rows::Observations).memory.clone(),
            final_observations: segment.buffer(Rows::Finals).memory.clone(),
            outcomes: segment.buffer(Rows::Outcomes).memory.clone(),
        };
        Self {
            device: store.context.device.clone(),
            queue: store.context.queue.clone(),
            shards: store.segments.iter().map(shard).collect(),
            observation_stride: 4 * store.scenario.layout.row_words(),
            outcome_stride: 4 * store.scenario.layout.outcome_words(),
        }
    }
}
