//! Game modes as their files give them, and the rule sets that they can be played under.

mod builtin;
mod checks;
pub(crate) mod describe;
mod keys;
mod own;
mod quirks;
mod read;
mod variation;

use std::fmt;
use std::str::FromStr;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::checks::NO_LOSS;
pub(crate) use self::read::yaml;
pub(crate) use self::variation::Variation;
use crate::host::input::{self, nearest, quoted};
use crate::{Error, Result};

/// The most decoy slots that a game mode may have.
pub const MAX_DECOYS: u32 = 256;

/// What a refusal adds where a stored file seems to come from `yt-default`.
pub(crate) const NAME_YT_DEFAULT: &str = "; if it is from YT's default game, name that: \
    --game-mode yt-default, or game_mode=\"yt-default\" in Python";

/// Whose rules are played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RuleSet {
    /// YAWNING-TITAN v2.0.1, with its quirks.
    #[default]
    Yt2,
    /// YAWNING-TITAN v1.0.1.
    Yt1,
    /// v2.0.1 with every setting doing what its name says.
    Corrected,
}

impl FromStr for RuleSet {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        input::choice(
            "rules",
            name,
            [("yt2", Self::Yt2), ("yt1", Self::Yt1), ("corrected", Self::Corrected)],
        )
    }
}

impl fmt::Display for RuleSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

/// What red and blue may do, what blue sees, and how it is rewarded.
#[derive(Clone, Debug)]
pub struct GameMode {
    label: String,
    /// Every setting, by its YT v2 path.
    values: IndexMap<&'static str, Value>,
    varying: IndexMap<&'static str, Variation>,
    /// The settings of a user's own rules, by their names.
    own: std::collections::BTreeMap<String, Variation>,
    legacy: bool,
    /// Warnings from reading. Those about the values are worked out on demand.
    notes: Vec<String>,
}

impl GameMode {
    /// Loads a path, `path#name`, or a built-in: `default`, `yt-default`, `low-skill-red` or `dcbo`.
    pub fn load(spec: &str) -> Result<Self> {
        const LIMIT: u64 = 64 << 20;
        let (path, entry) = input::split_entry(spec);
        if !path.is_file() {
            if let Some(settings) = builtin::settings(spec) {
                return Self::blank(spec).with_overrides(settings);
            }
            if !path.exists() && !spec.contains(['/', '\\', '.']) {
                let cause = "there is no such file; the built-ins are default, yt-default, low-skill-red and dcbo";
                return Err(Error::input(format!("game mode {}", quoted(spec)), cause));
            }
        }
        let file = &path.display().to_string();
        let text = input::text(path, input::open(path, LIMIT)?, LIMIT)?;
        let is_json =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let document = if is_json { input::json(file, &text)? } else { read::yaml(file, &text)? };
        read::document(spec, input::entry(file, &document, entry)?)
    }

    pub(crate) fn is_built_in(name: &str) -> bool {
        builtin::settings(name).is_some()
    }

    /// Reads a game mode that is already parsed, nested as in YT v2 or flat as in legacy files.
    pub fn from_json(document: &Value) -> Result<Self> {
        read::document("the game mode", document)
    }

    /// Changes settings, each named by its YT v2 path or its legacy key.
    ///
    /// A chance, skill, likelihood or reward amount, `max_steps`, the grace period or a zero-day
    /// number may also be a range such as `"0.2..0.9"`, which each episode draws from, or a list.
    /// The environment with the global index `i` then has value `i` modulo the list's length.
    pub fn with_overrides(
        mut self,
        overrides: impl IntoIterator<Item = (impl AsRef<str>, Value)>,
    ) -> Result<Self> {
        for (name, value) in overrides {
            let name = name.as_ref().trim();
            let place = format!("setting {}", quoted(name));
            if let Value::Object(group) = value {
                let inner = group.into_iter().map(|(key, value)| (format!("{name}.{key}"), value));
                self = self.with_overrides(inner.collect::<Vec<_>>())?;
            } else if !self.set(name, &value, &place)? {
                let near = nearest(name, keys::KEYS.iter().flat_map(|key| [key.path, key.legacy]));
                return Err(Error::input(
                    place,
                    format!("there is no such setting; the nearest is {near}"),
                ));
            }
        }
        Ok(self)
    }

    /// The settings, nested as in a YT v2 file. Legacy keys about the network are under `placement`.
    pub fn to_json(&self) -> Value {
        let mut document = Value::Null;
        for key in keys::KEYS {
            let value = &self.values[key.path];
            if !key.is_optional() || *value != key.when_absent() {
                *key.path.split('.').fold(&mut document, |group, part| &mut group[part]) =
                    self.varying.get(key.path).map_or_else(|| value.clone(), Variation::to_json);
            }
        }
        self.write_own(&mut document);
        document
    }

    /// The rules that it is played by: the setting `rules`, which is `yt2` where a file has none.
    pub fn rules(&self) -> RuleSet {
        self.name("rules").and_then(|name| name.parse().ok()).unwrap_or_default()
    }

    /// The same settings, played by other rules.
    pub fn with_rules(mut self, rules: RuleSet) -> Self {
        self.values["rules"] = rules.to_string().into();
        self
    }

    /// The file or built-in that this came from.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Unknown keys, and whatever YT's validator objects to although YT plays it.
    pub fn warnings(&self) -> Vec<String> {
        let objections = checks::objections(self).into_iter();
        self.notes
            .iter()
            .cloned()
            .chain(objections.map(|text| format!("{}: {text}", self.label)))
            .collect()
    }

    /// Where, under `rules`, this game mode does not do what its settings seem to say.
    pub fn quirks(&self, rules: RuleSet) -> Vec<String> {
        quirks::affecting(self, rules)
    }

    fn blank(label: &str) -> Self {
        let values = keys::KEYS.iter().map(|key| (key.path, key.when_absent())).collect();
        let (varying, own, notes) = Default::default();
        Self { label: label.to_owned(), values, varying, own, legacy: false, notes }
    }

    /// The same settings under another label.
    pub(crate) fn labelled(self, label: &str) -> Self {
        Self { label: label.to_owned(), ..self }
    }

    /// Whether this came from a flat file of YT v0.1 or v1.0.
    pub(crate) fn is_legacy(&self) -> bool {
        self.legacy
    }

    /// Whether any of the legacy keys about the network is set.
    pub(crate) fn has_placement(&self) -> bool {
        keys::KEYS
            .iter()
            .any(|key| key.is_placement() && self.values[key.path] != key.when_absent())
    }

    pub(crate) fn flag(&self, path: &str) -> bool {
        self.values[path] == true
    }

    pub(crate) fn name(&self, path: &str) -> Option<&str> {
        self.values[path].as_str().filter(|name| !name.is_empty())
    }

    pub(crate) fn number(&self, path: &str) -> Option<f64> {
        self.values[path].as_f64()
    }

    /// A number that play needs if `used`, and that counts as 0 otherwise.
    pub(crate) fn number_if(&self, used: bool, path: &str) -> Result<f64> {
        let needed = || self.refuse(path, "a number is needed here, but it is null or absent");
        if used { self.number(path).ok_or_else(needed) } else { Ok(0.0) }
    }

    pub(crate) fn seed(&self) -> Option<u64> {
        let seed = &self.values["miscellaneous.random_seed"];
        seed.as_u64().or(seed.as_i64().map(i64::unsigned_abs))
    }

    pub(crate) fn target_node(&self) -> Option<&str> {
        self.name("red.target_mechanism.target_specific_node.target")
    }

    pub(crate) fn approaches_high_values(&self) -> bool {
        self.flag("red.target_mechanism.approach_high_value_nodes.use")
    }

    /// The first of red's target mechanisms that is on, by its last name.
    pub(crate) fn mechanism(&self) -> Option<&'static str> {
        self.mechanisms().next()
    }

    fn mechanisms(&self) -> impl Iterator<Item = &'static str> {
        let general = [
            "random",
            "prioritise_connected_nodes",
            "prioritise_unconnected_nodes",
            "prioritise_vulnerable_nodes",
            "prioritise_resilient_nodes",
        ];
        let specific = self.flag("red.target_mechanism.target_specific_node.use")
            || self.target_node().is_some();
        let on =
            general.into_iter().filter(|name| self.flag(&format!("red.target_mechanism.{name}")));
        let approaches = self.approaches_high_values().then_some("approach_high_value_nodes");
        approaches.into_iter().chain(on).chain(specific.then_some("target_specific_node"))
    }

    /// A setting as the user's file spells it.
    fn spelling(&self, path: &str) -> String {
        let legacy = keys::KEYS.iter().find(|key| key.path == path).map(|key| key.legacy);
        match legacy.filter(|name| self.legacy && !name.is_empty()) {
            Some(name) => format!("{name} ({path})"),
            None => path.to_owned(),
        }
    }

    pub(crate) fn place(&self, path: &str) -> String {
        format!("{}, {}", self.label, self.spelling(path))
    }

    pub(crate) fn refuse(&self, path: &str, cause: impl ToString) -> Error {
        Error::input(self.place(path), cause)
    }
}

/// Splits `path=value`, where the value is YAML: `0.8`, `true`, `null` or a name.
pub(crate) fn parse_override(text: &str) -> Result<(String, Value)> {
    let place = format!("--set {}", quoted(text));
    let (path, value) =
        text.split_once('=').ok_or_else(|| Error::input(&place, "expected path=value"))?;
    let is_name = path.trim().ends_with(".target") || path.trim() == "red_target_node";
    let verbatim = is_name && !value.starts_with(['"', '\'']) && !["", "null"].contains(&value);
    Ok((path.to_owned(), if verbatim { value.into() } else { read::yaml(&place, value)? }))
}
