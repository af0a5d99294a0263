//! NVIDIA's cards, through CUDA. The driver and the compiler NVRTC are loaded when they are first
//! needed, so a machine can lack both.

mod adapters;
mod cache;
mod card;
mod context;
mod graphs;
mod memory;
pub(crate) mod nvrtc;
mod regions;

pub(crate) use self::adapters::Adapter;
pub(super) use self::adapters::adapters;
pub(super) use self::card::uuids;
pub(crate) use self::context::Cuda;
pub(crate) use self::graphs::release_unheld;
pub use self::regions::CudaMemory;
#[cfg(target_os = "linux")]
pub(crate) use self::regions::Exported;
