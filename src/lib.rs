//! YAWNING-TITAN's network defence game, thousands of copies at once, on the GPU or its CPU twin.

#[doc(hidden)]
pub mod cli;
mod bits;
mod error;
mod input;
mod output;
pub mod game;
pub mod network;

pub use error::{Error, Result};
