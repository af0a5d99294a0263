//! The options that say which game is played.

use std::path::PathBuf;

use clap::ValueEnum;

use crate::game::parse_override;
use crate::{Batch, Builder, GameMode, LoadOptions, Network, Observation, Result, RuleSet};

/// How a network's file is read.
#[derive(clap::Args, Clone, Debug)]
pub struct ReadArgs {
    /// Keep the direction of a file's edges
    #[arg(long)]
    pub directed: bool,
    /// A CSV file that gives nodes names, positions, vulnerabilities, or entry and high-value marks
    #[arg(long, value_name = "FILE.csv")]
    pub node_table: Option<PathBuf>,
}

impl ReadArgs {
    pub fn options(&self) -> LoadOptions {
        LoadOptions { directed: self.directed, node_table: self.node_table.clone() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Pool {
    /// Environment i keeps network i, modulo their number
    Fixed,
    /// Every reset draws a network
    Redraw,
}

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "The game")]
pub struct GameArgs {
    /// A file, FILE#NAME, a folder, `default`, or a generator such as
    /// watts-strogatz:nodes=9000,k=4,p=0.1,seed=1. Repeat it for a pool
    #[arg(long, value_name = "SPEC", default_value = "default")]
    pub network: Vec<String>,
    /// A file, FILE#NAME, `default`, `low-skill-red` or `dcbo`
    #[arg(long, value_name = "SPEC", default_value = "default")]
    pub game_mode: String,
    /// Change a setting, as in red.agent_attack.skill.value=0.8. Repeatable
    #[arg(long, value_name = "PATH=VALUE")]
    pub set: Vec<String>,
    /// yt2, yt1 or corrected
    #[arg(long, default_value = "yt2")]
    pub rules: RuleSet,
    /// The entry nodes' names. They override the file, and are never redrawn
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub entry: Option<Vec<String>>,
    /// The high-value nodes' names. They override the file, and are never redrawn
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub high_value: Option<Vec<String>>,
    /// How environments use a pool of networks
    #[arg(long, value_enum, default_value = "fixed")]
    pub pool: Pool,
    /// packed, yt, nodes or focus:K
    #[arg(long, default_value = "packed")]
    pub observation: Observation,
    /// The seed [default: the game mode's random_seed, else 0]
    #[arg(long)]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub read: ReadArgs,
}

impl GameArgs {
    /// Loads the files.
    pub fn load(&self) -> Result<(Vec<Network>, GameMode)> {
        let overrides =
            self.set.iter().map(|text| parse_override(text)).collect::<Result<Vec<_>>>()?;
        let game_mode = GameMode::load(&self.game_mode)?.with_overrides(overrides)?;
        crate::stages::done("load the game mode");
        let networks = Network::load_pool(&self.network, &self.read.options())?;
        crate::stages::done("load the network");
        Ok((networks, game_mode))
    }

    pub fn builder(&self, networks: Vec<Network>, game_mode: GameMode) -> Builder {
        let mut builder = Batch::builder()
            .networks(networks)
            .game_mode(game_mode)
            .rules(self.rules)
            .redraw_graphs(self.pool == Pool::Redraw)
            .observation(self.observation);
        let trimmed = |names: &[String]| {
            names
                .iter()
                .map(|name| name.trim().to_owned())
                .filter(|name| !name.is_empty())
                .collect::<Vec<_>>()
        };
        if let Some(names) = &self.entry {
            builder = builder.entry(trimmed(names));
        }
        if let Some(names) = &self.high_value {
            builder = builder.high_value(trimmed(names));
        }
        self.seed.into_iter().fold(builder, Builder::seed)
    }
}

/// The nodes and edges of a pool's largest network, by each measure.
pub fn largest(networks: &[Network]) -> (usize, usize) {
    let most = |measure: fn(&Network) -> usize| networks.iter().map(measure).max().unwrap_or(0);
    (most(Network::node_count), most(Network::edge_count))
}

/// One line about a network or a pool.
pub fn describe(networks: &[Network]) -> String {
    let (nodes, edges) = largest(networks);
    let [nodes, edges, count] =
        [nodes, edges, networks.len()].map(|count| indicatif::HumanCount(count as u64));
    match networks {
        [only] => format!("{}: {nodes} nodes, {edges} edges", only.label()),
        _ => format!("a pool of {count}, with up to {nodes} nodes and {edges} edges"),
    }
}
