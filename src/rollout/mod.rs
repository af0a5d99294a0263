//! What is kept of play: datasets, and replays to watch.

pub(crate) mod dataset;
pub(crate) mod recipe;
pub(crate) mod record;
pub(crate) mod replay;
mod shard;
