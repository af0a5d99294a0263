//! YAWNING-TITAN's network defence game, thousands of copies at once, on the GPU or its CPU twin.

mod error;
pub mod game;
pub mod network;

pub use error::{Error, Result};
