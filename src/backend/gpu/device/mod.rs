//! A device, through CUDA or wgpu: finding, opening, compiling, copying and waiting. Nothing here
//! knows of games, and nothing above knows how either API is called.

mod about;
mod adapters;
pub(crate) mod by_cuda;
pub(crate) mod by_wgpu;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod fork;
mod interface;
pub(crate) mod timing;
mod trust;

pub(crate) use self::about::{About, Watch};
pub use self::adapters::Device;
pub(crate) use self::adapters::{Adapter, adapters, find, opened};
pub(crate) use self::interface::{Access, Buffer, Command, Context, Program, Staging};
