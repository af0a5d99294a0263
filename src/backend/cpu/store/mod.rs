//! An environment's state, and how it is read and changed.

pub mod changes;
mod distances;
mod draws;
mod episode;
mod fixes;
mod furthest;
pub mod graph;
pub mod groups;
pub mod history;
mod nodes;
mod pick;
mod planes;
pub mod ranking;
mod record;
pub mod results;
pub mod tallies;
pub mod trail;
mod vulnerabilities;
mod zones;

pub use record::Game;
