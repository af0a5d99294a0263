//! All integration tests, as one binary because each binary links wgpu. One module a subject.
//!
//! The long shader tests are `#[ignore]`d, to keep `cargo test` quick. `scripts/test` runs them.

mod assess;
mod batches;
mod command_line;
pub mod common;
mod configs;
mod conformance;
mod cuda;
mod cut_edges;
mod default_game;
mod defenders;
mod drivers;
mod experiments;
mod intrusions;
mod layers;
mod machine;
mod network_bounds;
mod network_exports;
mod network_files;
mod network_flows;
mod network_tables;
mod networks;
mod outbreaks;
mod own_rules;
mod policies;
mod random_games;
mod random_hooks;
mod real_files;
mod red_agent;
mod rule_sets;
mod shaping;
mod tasks;
mod twins;
