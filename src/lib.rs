//! YAWNING-TITAN's network defence game, thousands of copies at once, on the GPU or its CPU twin.
//!
//! Load a [`Network`] and a [`GameMode`], build a [`Batch`], then step it with your own actions or
//! play it under a built-in [`Policy`]:
//!
//! ```
//! use netsiege::{Batch, GameMode, Network, Policy};
//!
//! let mut batch = Batch::builder()
//!     .network(Network::load("watts-strogatz:nodes=100,k=4,p=0.1")?)
//!     .game_mode(GameMode::load("default")?)
//!     .envs(256)
//!     .build()?;
//! let statistics = batch.play_episodes(Policy::Random, 2)?;
//! assert_eq!(statistics.episodes, 512);
//! # Ok::<(), netsiege::Error>(())
//! ```

mod backend;
mod batch;
mod bits;
#[doc(hidden)]
pub mod cli;
mod cpu;
mod error;
mod game;
mod gpu;
mod input;
mod measure;
mod network;
mod output;
mod picture;
mod rollout;
mod scenario;
#[cfg(target_os = "linux")]
mod share;
mod split;
mod stages;
mod stall;
mod threads;

pub use batch::{
    AutoReset, Batch, Builder, Defender, Frame, Observations, Plan, Policy, Snapshot, State,
    Statistics,
};
pub use error::{Error, Result};
pub use game::{GameMode, MAX_DECOYS, RuleSet};
pub use gpu::{Device, GpuBuffers, GpuShard, Variant};
pub use network::{LoadOptions, MAX_EDGES, MAX_NODES, MAX_POOL, Network, Spectrum};
pub use scenario::layout::{NODE_FEATURES, Observation, REWARD_TERMS, SUMMARY_FEATURES};
pub use scenario::rules::ActionKind;
#[cfg(target_os = "linux")]
pub use share::Client;
pub use stall::StallLimits;
/// The libraries whose types appear in this one's interface.
pub use {ndarray, serde_json, sprs, wgpu};

/// The version of the random stream. Within one version, a seed gives the same episodes.
pub const STREAM_VERSION: u32 = 1;

/// What the Python binding needs beyond the public interface. It may change at any time.
#[doc(hidden)]
pub mod binding {
    pub use crate::batch::{About, Array, Until};
    #[cfg(target_os = "linux")]
    pub use crate::gpu::{cuda::Imported, cuda::adapter_of_cuda, sharing::Exported};
}
