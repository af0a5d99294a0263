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

mod assess;
mod backend;
mod batch;
#[doc(hidden)]
pub mod cli;
mod config;
mod dataset;
mod game;
mod host;
mod kernel;
mod measure;
mod network;
mod neural;
mod playback;
mod replay;
mod scenario;
#[cfg(target_os = "linux")]
mod share;

pub use assess::{
    Allow, Assessment, Baseline, Host, Link, PlannedChange, Progress, Question, Risk, Route,
};
pub use backend::Api;
pub use backend::gpu::{Device, GpuBuffers, GpuShard};
pub use batch::{
    ActionCounts, Agent, AutoReset, Batch, Builder, Defender, Episode, Evaluation, Frame, GameSpec,
    Observations, Plan, Policy, Pool, Red, Rollout, Score, Snapshot, Source, Split, State,
    StateChanges, Statistics, Task, Withheld, Zones,
};
pub use game::{GameMode, MAX_DECOYS, RuleSet};
pub use host::error::{Error, Result};
pub use host::stall::StallLimits;
pub use kernel::Variant;
pub use network::{Flows, LoadOptions, MAX_EDGES, MAX_NODES, MAX_POOL, Network, Spectrum};
pub use neural::NeuralPolicy;
pub use scenario::actions::{ActionKind, RedActionKind};
pub use scenario::hooks::OwnRules;
pub use scenario::observation::{
    Flags, NODE_FEATURES, Observation, RANKED_NODE_FEATURES, RANKED_SUMMARY_FEATURES,
    RED_NODE_FEATURES, RED_SUMMARY_FEATURES, REWARD_TERMS, SUMMARY_FEATURES,
};
pub use scenario::players::{Defenders, MAX_DEFENDERS, RedView, Side};
#[cfg(target_os = "linux")]
pub use share::Client;
/// The libraries whose types appear in this one's interface.
pub use {ndarray, serde_json, sprs, wgpu};

/// The version of the random stream. Within one version, a seed gives the same episodes.
pub const STREAM_VERSION: u32 = 1;

/// What the Python binding needs beyond the public interface. It may change at any time.
#[doc(hidden)]
pub mod binding {
    pub use crate::backend::gpu::device::by_cuda::nvrtc::look_for_nvrtc_in;
    pub use crate::backend::gpu::{CudaMemory, LentKernel};
    pub use crate::batch::{Actions, Array, Description, PureGame, Until};
    pub use crate::cli::{game_options, typed_options};
    pub use crate::dataset::{Existing, Folder, Game, ListedEpisode, parts_of};
    pub use crate::host::claim::Claim;
    pub use crate::host::memory::spare as spare_memory;
    pub use crate::host::output::{
        check as check_output, lock as lock_output, save as write_output,
    };
    pub use crate::neural::Origin;
    pub use crate::neural::design::{Design, Interface};
    pub use crate::neural::tensor_file::TensorFile;
    pub use crate::playback::{
        Caller, ExportedGame, Move, Piece, Pieces, Reader, Recorder, Series,
    };
    pub use crate::replay::view::{Shown, view_game};
}
