//! What people look at: replays of an episode, and drawings of a network.

mod animation;
mod changes;
mod episode;
mod goal;
mod page;
pub(crate) mod picture;
mod scene;
mod step;
pub(crate) mod view;

use episode::Replay;
