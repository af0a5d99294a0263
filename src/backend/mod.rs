//! Where a batch's games are played: the [`Backend`] trait, and its answers for a GPU, for the CPU
//! twin, and for several devices at once.

mod api;
mod columns;
pub(crate) mod cpu;
pub(crate) mod gpu;
mod interface;
mod open;
pub(crate) mod split;
pub(crate) mod trial;

pub use self::api::Api;
use self::api::wants_plain_kernel;
pub(crate) use self::columns::{Column, StepRows};
#[cfg(target_os = "linux")]
pub(crate) use self::interface::Delivery;
pub(crate) use self::interface::{Backend, Block, Rows};
pub(crate) use self::open::open;
