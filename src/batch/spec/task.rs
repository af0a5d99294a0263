//! Tasks: named, frozen games in which defence matters. Each is a file of `tasks/`, and no code.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{GameSpec, Pool, Source};
use crate::host::input::quoted;
use crate::scenario::trail::arcs;
use crate::{Error, Network, Result};

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("tasks/", $name, ".yaml")))),*] };
}

static TASKS: LazyLock<Vec<Task>> = LazyLock::new(|| {
    let published: Value = serde_json::from_str(include_str!("tasks/published.json"))
        .expect("benches/tasks.py writes JSON");
    let scores = |name: &str| {
        let each = published[name]["scores"].as_object().into_iter().flatten();
        each.filter_map(|(policy, score)| Some((policy.clone(), score["win_rate"].as_f64()?)))
    };
    let read = |(name, text): (&'static str, _)| Task {
        name,
        scores: scores(name).collect(),
        ..serde_saphyr::from_str(text).expect("the tests read every task")
    };
    files!(
        "outbreak-100-v1",
        "outbreak-1k-v1",
        "outbreak-9k-v1",
        "outbreak-100k-v1",
        "intrusion-1k-v1",
        "duel-100-v1"
    )
    .map(read)
    .into()
});

/// Which of a task's networks are played. No two splits share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    /// To learn from
    Train,
    /// To choose among settings and checkpoints
    Validation,
    /// Only for the final score
    Test,
}

/// A game that never changes, with networks to train on and others to be scored on.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// Such as `outbreak-1k-v1`.
    #[serde(skip)]
    pub name: &'static str,
    /// What it is, in a line.
    pub summary: String,
    /// The episodes of a score. Each test network plays equally many.
    pub episodes: usize,
    /// The seed of those episodes.
    pub seed: u64,
    /// In a duel, the trained reds that share those episodes.
    #[serde(default)]
    pub reds: Vec<String>,
    /// The share of them that each built-in defender wins.
    #[serde(skip)]
    pub scores: IndexMap<String, f64>,
    /// Another task, whose trained defender is this one's too.
    defender_of: Option<String>,
    /// The size of network that `config` is made for.
    nodes: usize,
    /// Which counts follow the square root of another network's size: blue's actions, or [`MARKS`].
    grows: Vec<String>,
    /// Generators, and how many graphs of each a split has.
    families: Vec<String>,
    graphs: IndexMap<Split, usize>,
    config: Value,
}

/// The settings that decide a chance for each node in each step, and the power of that chance which
/// each is. A low skill succeeds about as often as its square.
const RATES: [(&str, f64); 4] = [
    ("red.natural_spreading.chance.to_unconnected_node", 1.0),
    ("red.action_set.random_infect.chance", 0.5),
    ("blue.false_alarm.seen", 1.0),
    ("blue.false_alarm.attacked", 1.0),
];
/// The same for the chances along an edge.
const ALONG_EDGES: [(&str, f64); 2] = [
    ("red.natural_spreading.chance.to_connected_node", 1.0),
    ("red.action_set.spread.chance", 0.5),
];
/// The mean number of a node's neighbours, in every task's networks.
const DEGREE: f64 = 4.0;
/// The settings that count the nodes which an episode marks.
const MARKS: [&str; 2] = ["placement.entry.count", "placement.high_value.count"];
const MOST_ACTIONS: usize = 32;

impl Task {
    /// Every task.
    pub fn all() -> &'static [Self] {
        &TASKS
    }

    /// The task of this name.
    pub fn named(name: &str) -> Result<&'static Self> {
        Self::all().iter().find(|task| task.name == name).ok_or_else(|| {
            let names: Vec<_> = Self::all().iter().map(|task| task.name).collect();
            Error::input("task", format!("{} is not one of {}", quoted(name), names.join(", ")))
        })
    }

    /// The file of its trained defender.
    pub(super) fn defender(&self) -> &str {
        self.defender_of.as_deref().unwrap_or(self.name)
    }

    /// Its game, with no network yet.
    fn game(&self) -> Result<GameSpec> {
        let spec = GameSpec::default().with(self.name, &self.config)?;
        let game_mode = Some(Source::of(spec.loaded_game_mode()?.labelled(self.name)));
        Ok(GameSpec { game_mode, overrides: None, ..spec })
    }

    fn on_split(&self, split: Split) -> Result<GameSpec> {
        let (word, count) = (format!("{split:?}").to_lowercase(), self.graphs[&split]);
        let pool =
            |family| Source::Named(format!("{family},shuffle=true,split={word},count={count}"));
        Ok(GameSpec {
            network: self.families.iter().map(pool).collect(),
            pool: (split == Split::Train).then_some(Pool::Redraw),
            ..self.game()?
        })
    }

    /// Its game for other networks. On the largest, each of blue's actions meets as many new
    /// infections and false alarms as in the task.
    fn scaled_to(&self, networks: &[Network]) -> Result<GameSpec> {
        let nodes = networks.iter().map(Network::node_count).max().unwrap_or(1);
        let (mut spec, growth) = (self.game()?, nodes as f64 / self.nodes as f64);
        let grown = |name: &str, count: f64, most: usize| {
            let factor = if self.grows.iter().any(|it| it == name) { growth.sqrt() } else { 1.0 };
            (count * factor).round().clamp(1.0, most.max(1) as f64)
        };
        let before = f64::from(spec.actions_per_step.unwrap_or(1));
        let actions = grown("actions_per_step", before, MOST_ACTIONS);
        spec.actions_per_step = Some(actions as u32);
        let (mode, rarer) = (spec.mode(), actions / before / growth);
        // More edges give red more victims, and also more ways round each node that blue isolates.
        let slower = (DEGREE / mean_degree(networks).max(DEGREE)).powf(1.5);
        let factors = RATES.map(|(path, power)| (path, rarer.powf(power))).into_iter();
        let rates = factors
            .chain(ALONG_EDGES.map(|(path, power)| (path, slower.powf(power))))
            .filter_map(|(path, factor)| Some((path, (mode.number(path)? * factor).min(1.0))));
        let fewest = networks.iter().map(Network::node_count).min().unwrap_or(1);
        let marks = MARKS
            .into_iter()
            .filter_map(|path| Some((path, grown(path, mode.number(path)?, fewest / 3))));
        let changes = rates.chain(marks).map(|(path, value)| (path, value.into()));
        spec.game_mode = Some(Source::of(mode.clone().with_overrides(changes)?));
        Ok(spec)
    }
}

fn mean_degree(networks: &[Network]) -> f64 {
    let nodes: usize = networks.iter().map(Network::node_count).sum();
    networks.iter().flat_map(arcs).count() as f64 / nodes.max(1) as f64
}

impl GameSpec {
    /// The game of its task, if it names one, overridden by its other options.
    pub(crate) fn without_task(&self) -> Result<Self> {
        let mut own = Self { task: None, split: None, ..self.clone() };
        let mut base = match (self.task.as_deref().map(Task::named).transpose()?, self.split) {
            (None, None) => return Ok(own),
            (None, Some(_)) => {
                return Err(Error::input("split", "only a task has splits; name one"));
            }
            (Some(task), split) if own.network.is_empty() => {
                task.on_split(split.unwrap_or(Split::Train))?
            }
            (Some(task), None) => {
                own.load_networks()?;
                task.scaled_to(own.networks())?
            }
            (Some(_), Some(_)) => {
                let cause = "it chooses among the task's own networks, but you have named others";
                return Err(Error::input("split", cause));
            }
        };
        // Against a given blue, the caller takes the place of a duel's red.
        base.red.take_if(|_| own.blue.is_some());
        Ok(base.overridden_by(own))
    }
}
