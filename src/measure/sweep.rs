//! The benchmark sweep, its stored form, and comparison with an earlier one.

use std::path::Path;

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::point::{self, Figures, Limit, Output};
use crate::host::input;
use crate::scenario::reward::in_words;
use crate::{Agent, AutoReset, Batch, Builder, Error, GameMode, Network, Red, RedView, Result};

const FORMAT: &str = "netsiege-bench";
const VERSION: u64 = 1;
/// A point has regressed when its fastest run is below this share of the earlier slowest.
const REGRESSED_BELOW: f64 = 0.95;

/// What is swept, but for the batch size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Case {
    pub topology: String,
    pub game_mode: String,
    pub nodes: usize,
    pub output: Output,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Point {
    #[serde(flatten)]
    pub case: Case,
    pub envs: usize,
    /// Why there are no figures, as for a size that doesn't fit.
    pub error: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
    /// Whether this is the best batch size for its case.
    pub best: bool,
    /// Its speed over the earlier sweep's, and whether that is a regression beyond their spreads.
    pub change: Option<f64>,
    pub regressed: bool,
    /// What else decides its speed. Sweeps from before these were kept have none.
    #[serde(default)]
    settings: Settings,
    /// How its settings differ from the earlier sweep's, if that kept it from being compared.
    pub not_compared: Option<String>,
    /// The batch size and the speed of the earlier sweep's fastest point with this case and these
    /// settings. It need not be of this batch size.
    #[serde(skip)]
    pub earlier_best: Option<(usize, f64)>,
}

/// Values by name. Of the game mode's settings, it holds those that differ from the default's.
type Settings = IndexMap<String, Value>;

fn settings_of(batch: &Batch, agent: &Agent, limit: Limit) -> Result<Settings> {
    let mut edges = xxhash_rust::xxh3::Xxh3::new();
    for network in batch.networks() {
        let arrows = (0..network.node_count() as u32)
            .flat_map(|from| network.neighbours(from).map(move |to| [from, to]));
        arrows.for_each(|arrow| edges.update(bytemuck::cast_slice(&arrow)));
    }
    let given = [
        ("rules", json!(batch.game_mode().rules())),
        ("observation", json!(batch.layout().observation.to_string())),
        ("policy", json!(agent.to_string())),
        ("steps", json!(limit.steps)),
        ("seconds", json!(limit.time.as_secs_f64())),
        ("edge_checksum", json!(format!("{:016x}", edges.digest()))),
    ];
    let default = GameMode::load("yt-default")?;
    let changed = batch.game_mode().settings().zip(default.settings());
    let changed =
        changed.filter(|(own, default)| own.path != "rules" && !same(own.value, default.value));
    let changed = changed.map(|(own, _)| (own.path, own.value.clone()));
    let (own, layout) = (batch.spec().players(), batch.layout());
    // These are left out at their defaults, as in the sweeps of the first release.
    let players = [
        (!matches!(batch.red(), Red::Scripted)).then(|| ("red", json!(batch.red().to_string()))),
        (batch.red_view() != RedView::default()).then(|| ("red_view", json!(batch.red_view()))),
        (layout.views > 1).then(|| ("defenders", json!(own.defenders.to_string()))),
        (own.actions_per_step > 1).then(|| ("actions_per_step", json!(own.actions_per_step))),
        batch.spec().hooks().map(|rules| ("own_rules", json!(rules.label()))),
        own.shared_zones.then(|| ("zones", json!("shared"))),
        batch.spec().reward.as_ref().map(|terms| ("reward", json!(in_words(terms)))),
    ];
    Ok(given
        .into_iter()
        .chain(players.into_iter().flatten())
        .chain(changed)
        .map(|(name, value)| (name.to_owned(), value))
        .collect())
}

/// Unlike `==`, this takes 1 and 1.0 for the same.
fn same(a: &Value, b: &Value) -> bool {
    a == b || a.is_number() && a.as_f64() == b.as_f64()
}

/// The first difference between two points' settings, in words.
fn difference(earlier: &Settings, now: &Settings) -> Option<String> {
    let differs = |name: &&String| match (earlier.get(*name), now.get(*name)) {
        (Some(a), Some(b)) => !same(a, b),
        _ => true,
    };
    let name = earlier.keys().chain(now.keys()).find(differs)?;
    let [was, is] = [earlier, now]
        .map(|settings| settings.get(name).map_or("the default".to_owned(), Value::to_string));
    Some(format!("{name} was {was} and is {is}"))
}

/// The sweep that another was compared with.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Earlier {
    pub file: String,
    pub device: String,
    /// Whether it kept its points' settings, so that they could be checked.
    pub has_settings: bool,
}

/// One size of message, from `python -m netsiege.collectives`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Collective {
    pub operation: String,
    pub bytes: u64,
    pub bytes_per_second: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Collectives {
    pub backend: String,
    pub ranks: usize,
    pub points: Vec<Collective>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Sweep {
    format: String,
    version: u64,
    pub device: String,
    pub write_bytes_per_second: Option<f64>,
    pub points: Vec<Point>,
    pub collectives: Option<Collectives>,
    pub earlier: Option<Earlier>,
    /// The file that it was read from.
    #[serde(skip)]
    file: String,
}

/// Reads one of our JSON files, of this format and of version 1.
pub(crate) fn read<T: DeserializeOwned>(path: &Path, format: &str) -> Result<T> {
    const LIMIT: u64 = 64 << 20;
    let label = &path.display().to_string();
    let document = input::json(label, &input::text(path, input::open(path, LIMIT)?, LIMIT)?)?;
    if document["format"] == format && document["version"].as_u64() > Some(VERSION) {
        return Err(Error::input(label, "a later netsiege wrote this; upgrade to read it"));
    }
    if document["format"] != format || document["version"] != VERSION {
        return Err(Error::input(
            label,
            format!("expected JSON with the format {format}, version {VERSION}"),
        ));
    }
    serde_json::from_value(document).map_err(|cause| Error::input(label, cause))
}

impl Sweep {
    pub fn new() -> Self {
        Self {
            format: FORMAT.to_owned(),
            version: VERSION,
            device: String::new(),
            write_bytes_per_second: None,
            points: Vec::new(),
            collectives: None,
            earlier: None,
            file: String::new(),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { file: path.display().to_string(), ..read(path, FORMAT)? })
    }

    /// Measures one batch on the output path of each case. What can't be played is a result too.
    pub fn measure(
        &mut self,
        builder: Builder,
        networks: &Result<Vec<Network>>,
        envs: usize,
        cases: &[Case],
        agent: &Agent,
        limit: Limit,
    ) -> Result<()> {
        let builder = builder.envs(envs).autoreset(AutoReset::SameStep).final_observations(false);
        let mut batch =
            match networks.as_ref().map(|networks| builder.networks(networks.clone()).build()) {
                Ok(Err(error @ Error::NoDevice(_))) => return Err(error),
                Ok(built) => built.map_err(|error| error.to_string()),
                Err(error) => Err(error.to_string()),
            };
        if let Some(batch) = batch.as_mut().ok().filter(|_| self.device.is_empty()) {
            self.device = batch.device_name().to_owned();
            self.write_bytes_per_second = batch.backend()?.write_bandwidth()?;
        }
        let settings =
            batch.as_ref().ok().map(|batch| settings_of(batch, agent, limit)).transpose()?;
        for case in cases {
            let figures = batch.as_mut().map_err(|error| error.clone()).and_then(|batch| {
                point::measure(batch, agent, case.output, limit, self.write_bytes_per_second)
                    .map_err(|error| error.to_string())
            });
            let (error, figures) = (figures.as_ref().err().cloned(), figures.unwrap_or_default());
            let rivals = self.points.iter_mut().filter(|point| point.case == *case && point.best);
            let mut best = error.is_none();
            for rival in rivals {
                rival.best = rival.figures.steps_per_second >= figures.steps_per_second;
                best &= !rival.best;
            }
            self.points.push(Point {
                case: case.clone(),
                envs,
                error,
                figures,
                best,
                change: None,
                regressed: false,
                settings: settings.clone().unwrap_or_default(),
                not_compared: None,
                earlier_best: None,
            });
        }
        Ok(())
    }

    /// Compares each measured point with the earlier one that played the same game in the same way.
    pub fn compare(&mut self, earlier: &Self) {
        let measured = || earlier.points.iter().filter(|old| old.error.is_none());
        let has_settings = measured().all(|old| !old.settings.is_empty());
        for point in self.points.iter_mut().filter(|point| point.error.is_none()) {
            let is_alike = |old: &&Point| {
                old.case == point.case
                    && (!has_settings || difference(&old.settings, &point.settings).is_none())
            };
            let speeds =
                measured().filter(is_alike).map(|old| (old.envs, old.figures.steps_per_second));
            point.earlier_best = speeds.max_by(|a, b| a.1.total_cmp(&b.1));
            let Some(old) = measured().find(|old| old.case == point.case && old.envs == point.envs)
            else {
                continue;
            };
            point.not_compared =
                difference(&old.settings, &point.settings).filter(|_| has_settings);
            if point.not_compared.is_none() {
                point.change = Some(point.figures.steps_per_second / old.figures.steps_per_second);
                point.regressed = point.figures.fastest < REGRESSED_BELOW * old.figures.slowest;
            }
        }
        let (file, device) = (earlier.file.clone(), earlier.device.clone());
        self.earlier = Some(Earlier { file, device, has_settings });
    }
}

impl Point {
    /// The speed of the earlier point that it was compared with.
    pub fn earlier_speed(&self) -> Option<f64> {
        self.change.map(|change| self.figures.steps_per_second / change)
    }
}
