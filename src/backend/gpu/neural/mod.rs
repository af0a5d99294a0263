//! A neural policy's kernels, and their buffers on a device.

mod kernels;
mod player;

pub(super) use self::player::{Player, bind_rows};
