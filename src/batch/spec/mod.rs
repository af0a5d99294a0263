//! A game, described once. Options, Python's keywords, configs, datasets and policy files are all
//! views of a [`GameSpec`].

mod compare;
mod document;
pub(super) mod pretrained;
mod score;
mod settle;
mod share;
mod shipped;
mod source;
mod task;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::compare::first_difference;
pub(crate) use self::document::split_names;
use self::document::{as_map, as_text};
pub use self::score::Score;
pub use self::share::Withheld;
pub(crate) use self::shipped::{is_shipped, shipped};
pub use self::source::Source;
pub use self::task::{Split, Task};
use super::{Agent, Red};
use crate::game::{GameMode, RuleSet, parse_override};
use crate::network::{LoadOptions, Network};
use crate::scenario::hooks::OwnRules;
use crate::scenario::observation::Observation;
use crate::scenario::players::{Defenders, RedView};

/// Which game is played: the networks, the game mode, the players, the reward and the observations.
/// How a batch is run, such as its size and its device, is no part of it.
///
/// A field's name is its key in a config, its option on the command line and its keyword in Python.
/// Its doc comment is its help. A field that is `None` has its default.
///
/// ```
/// use netsiege::{Batch, GameSpec, serde_json::json};
///
/// let game = GameSpec::from_json(&json!({ "network": "ring:nodes=30", "defenders": 2 }))?;
/// let plan = Batch::builder().game(game).plan()?;
/// assert_eq!((plan.nodes, plan.defenders), (30, 2));
/// # Ok::<(), netsiege::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize, clap::Args)]
#[command(about = None, long_about = None)]
#[serde(default)]
#[non_exhaustive]
pub struct GameSpec {
    /// A named game in which defence matters, which `netsiege tasks` lists. With a network of your
    /// own, it is scaled to that size
    #[arg(long, value_name = "NAME")]
    pub task: Option<String>,
    /// Which of the task's networks are played (by default train)
    #[arg(long, value_enum)]
    pub split: Option<Split>,
    /// A file, FILE#NAME, a folder, `default`, or a generator such as
    /// watts-strogatz:nodes=9000,k=4,p=0.1,seed=1. Repeat it for a pool
    #[arg(long, value_name = "SPEC")]
    pub network: Vec<Source<Vec<Network>>>,
    /// How a network's file is read.
    #[command(flatten)]
    #[serde(flatten)]
    pub read: LoadOptions,
    /// How environments use a pool of networks (by default fixed, unless that leaves some unplayed)
    #[arg(long, value_enum)]
    pub pool: Option<Pool>,
    /// The entry nodes' names. They override the file, and are never redrawn
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub entry: Option<Vec<String>>,
    /// The high-value nodes' names. They override the file, and are never redrawn
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub high_value: Option<Vec<String>>,
    /// A file, FILE#NAME, `default`, `yt-default`, `low-skill-red` or `dcbo`
    #[arg(long, value_name = "SPEC")]
    pub game_mode: Option<Source<GameMode>>,
    /// Change a setting, as in red.agent_attack.skill.value=0.8. With LOW..HIGH for the value,
    /// each episode draws its own. Repeatable
    #[arg(long = "set", value_name = "PATH=VALUE", value_parser = parse_override)]
    #[serde(with = "as_map")]
    pub overrides: Option<Vec<(String, Value)>>,
    /// yt2, yt1 or corrected (by default the game mode's own)
    #[arg(long)]
    #[serde(with = "as_text")]
    pub rules: Option<RuleSet>,
    /// A WGSL file of your own rules, which adds state, actions, chances, losses, terms and features
    #[arg(long, value_name = "FILE")]
    pub own_rules: Option<Source<OwnRules>>,
    /// Replace the game mode's reward by a weighted sum, as in compromised=-1,cleaned=0.5
    #[arg(long, value_name = "TERM=WEIGHT,...", value_delimiter = ',', value_parser = weighted_term)]
    #[serde(with = "as_map")]
    pub reward: Option<Vec<(String, f64)>>,
    /// scripted (the default) or sine-wave; or an agent: valid, random, constant:N, a duel's red
    /// or a policy file with an optional :greedy, or `agent` for a learner
    #[arg(long)]
    pub red: Option<Source<Red>>,
    /// Have this policy play blue, so that a learner plays red
    #[arg(long, value_name = "POLICY")]
    pub blue: Option<Source<Agent>>,
    /// How many defenders there are, or `zone` for one in each of the network's zones (by default 1)
    #[arg(long, value_name = "COUNT")]
    #[serde(with = "as_text")]
    pub defenders: Option<Defenders>,
    /// How several defenders divide the network (by default own)
    #[arg(long, value_enum)]
    pub zones: Option<Zones>,
    /// How many actions blue plays in a step, all chosen from one observation (by default 1)
    #[arg(long, value_name = "COUNT")]
    pub actions_per_step: Option<u32>,
    /// packed, yt, nodes, focus:K, ranked:K or bits:FLAG,... (by default a policy file's own, else packed)
    #[arg(long, value_name = "LAYOUT")]
    #[serde(with = "as_text")]
    pub observation: Option<Observation>,
    /// The layout of a red that learns: packed, nodes or focus:K (by default like blue's, or
    /// focus:16 where that would give decoys away)
    #[arg(long, value_name = "LAYOUT")]
    #[serde(with = "as_text")]
    pub red_observation: Option<Observation>,
    /// What a red that is an agent sees: foothold (the default), or the whole network
    #[arg(long, value_name = "VIEW")]
    #[serde(with = "as_text")]
    pub red_view: Option<RedView>,
    /// Give a mask of the actions that would do something with each observation
    #[arg(long)]
    pub action_masks: bool,
    /// The seed (by default the game mode's random_seed, else 0)
    #[arg(long)]
    pub seed: Option<u64>,
    /// The network of a policy file's game, once another has been named in its place.
    #[arg(skip)]
    #[serde(skip)]
    pub(crate) asked_for: Option<Box<Withheld>>,
}

/// How the environments of a batch use a pool of networks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Pool {
    /// Environment i keeps network i, modulo their number
    Fixed,
    /// Every reset draws a network
    Redraw,
}

/// How several defenders divide a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Zones {
    /// Each defender sees and acts on its own zone
    Own,
    /// Every defender sees and acts on the whole network
    Shared,
}

fn weighted_term(text: &str) -> Result<(String, f64), &'static str> {
    let split = text.split_once('=');
    let parsed = split.and_then(|(term, weight)| Some((term.trim(), weight.trim().parse().ok()?)));
    let (term, weight) = parsed.ok_or("expected a term and its weight, as in compromised=-1")?;
    Ok((term.to_owned(), weight))
}
