//! A game as a document of keys and values, and one game's options laid over another's.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::source::{Part, rename_files};
use super::{GameSpec, Source};
use crate::host::input::{nearest, quoted, split_entry};
use crate::network::{LoadOptions, Network};
use crate::{Error, Result};

/// The version of a config's format. One that is written by hand need not give it.
const VERSION: u64 = 1;

impl GameSpec {
    /// Reads a config that is already parsed. No file is opened yet.
    pub fn from_json(document: &Value) -> Result<Self> {
        Self::default().with("the config", document)
    }

    /// This game, with the keys of a config in place of its own. `overrides` are added to its own,
    /// and `null` gives a key its default. `place` names the config in an error.
    pub fn with(self, place: &str, document: &Value) -> Result<Self> {
        let Some(given) = document.as_object() else {
            return Err(Error::input(place, "a config is a table of options, such as network"));
        };
        if given
            .get("version")
            .is_some_and(|version| version.to_string().trim_matches('"') != VERSION.to_string())
        {
            let cause =
                format!("only version {VERSION} is known; upgrade if a later netsiege wrote this");
            return Err(Error::input(format!("{place}, version"), cause));
        }
        let (defaults, mut options) = (Self::default().options(), Map::new());
        for (key, value) in
            given.iter().filter(|(key, _)| !["version", "$schema"].contains(&&***key))
        {
            let Some(default) = defaults.get(key) else {
                let near = nearest(key, defaults.keys().map(String::as_str));
                let cause = format!("a config has no key {}; the nearest is {near}", quoted(key));
                return Err(Error::input(place, cause));
            };
            let value = if value.is_null() { default.clone() } else { as_typed(key, value) };
            options.insert(key.clone(), value);
        }
        let top = Self::deserialize(&options).map_err(|cause| {
            let is_wrong = |(key, value): &(&String, &Value)| {
                Self::deserialize(json!({ *key: value })).is_err()
            };
            let key = options.iter().find(is_wrong).map_or("", |(key, _)| key);
            Error::input(format!("{place}, {key}"), cause)
        })?;
        Ok(self.taking(top, |key| options.contains_key(key)))
    }

    /// This game, with every option that `top` gives in place of its own.
    #[must_use]
    pub fn overridden_by(self, top: Self) -> Self {
        let given = top.given();
        self.taking(top, |key| given.iter().any(|given| given == key))
    }

    /// Every key that a config may have.
    pub fn keys() -> Vec<String> {
        Self::default().options().into_iter().map(|(key, _)| key).collect()
    }

    /// The keys that do not have their defaults.
    pub(crate) fn given(&self) -> Vec<String> {
        let defaults = Self::default().options();
        let sources = [
            ("network", !self.network.is_empty()),
            ("game_mode", self.game_mode.is_some()),
            ("own_rules", self.own_rules.is_some()),
            ("red", self.red.is_some()),
            ("blue", self.blue.is_some()),
        ];
        let is_given = |(key, value): &(String, Value)| {
            *value != defaults[key] || sources.contains(&(key, true))
        };
        self.options().into_iter().filter(is_given).map(|(key, _)| key).collect()
    }

    fn taking(mut self, top: Self, takes: impl Fn(&str) -> bool) -> Self {
        // A task brings its own game mode. A stored game holds its mode in full, and is a whole game
        // as the task is, so it has nothing to add.
        if let Some(Source::Loaded(..)) = self.game_mode.take_if(|_| top.task.is_some()) {
            return top;
        }
        let (mut options, theirs) = (self.options(), top.options());
        let is_file = |name: &String| !Vec::<Network>::is_built_in(name);
        if takes("network") && !top.network.iter().flat_map(Source::names).any(is_file) {
            // No file is left for the options that said how to read one.
            options.extend(json!(LoadOptions::default()).as_object().cloned().unwrap_or_default());
        }
        options.extend(theirs.into_iter().filter(|(key, _)| takes(key)));
        let asked_for = match &self.network[..] {
            [Source::Withheld(file)] if takes("network") => Some(file.clone()),
            _ => self.asked_for,
        };
        let overrides = match top.overrides {
            Some(more) => Some([self.overrides.unwrap_or_default(), more].concat()),
            None => self.overrides.filter(|_| !takes("overrides")),
        };
        // A layout that was chosen for one player is no choice for the one who takes its place.
        if takes("red") && !takes("red_observation") && self.blue.is_none() {
            options["red_observation"] = Value::Null;
        }
        if top.blue.is_some() && !takes("observation") {
            options["observation"] = Value::Null;
        }
        // JSON would lose a weight that is repeated or not finite, which must be refused.
        options["reward"] = Value::Null;
        Self {
            network: if takes("network") { top.network } else { self.network },
            game_mode: if takes("game_mode") { top.game_mode } else { self.game_mode },
            own_rules: if takes("own_rules") { top.own_rules } else { self.own_rules },
            red: if takes("red") { top.red } else { self.red },
            blue: if takes("blue") { top.blue } else { self.blue },
            reward: if takes("reward") { top.reward } else { self.reward },
            overrides,
            asked_for,
            ..Self::deserialize(Value::Object(options)).expect("options read back as written")
        }
    }

    /// Every key and its value, but with the sources left empty, since they can be large.
    pub(crate) fn options(&self) -> Map<String, Value> {
        let (network, game_mode, own_rules, red, blue) = Default::default();
        match json!(Self { network, game_mode, own_rules, red, blue, ..self.clone() }) {
            Value::Object(options) => options,
            _ => unreachable!("a struct is written as an object"),
        }
    }

    /// The config of this game. It names the files that were read, and holds whatever has no name.
    pub fn to_json(&self) -> Value {
        fn by_name<T: Clone>(source: &Source<T>) -> Vec<Source<T>> {
            match source.names() {
                [] => vec![source.clone()],
                names => names.iter().cloned().map(Source::Named).collect(),
            }
        }
        let named = Self {
            network: self.network.iter().flat_map(by_name).collect(),
            own_rules: self.own_rules.as_ref().and_then(|rules| by_name(rules).pop()),
            red: self.red.as_ref().and_then(|red| by_name(red).pop()),
            blue: self.blue.as_ref().and_then(|blue| by_name(blue).pop()),
            ..self.clone()
        };
        named.to_whole_json()
    }

    /// A config that holds all that was read, so that it needs no file.
    pub fn to_whole_json(&self) -> Value {
        let mut all = json!(self);
        let mut document = json!({ "version": VERSION });
        // The game mode is long, so it goes last.
        let (last, first): (Vec<_>, _) =
            self.given().into_iter().partition(|key| key == "game_mode");
        first.iter().chain(&last).for_each(|key| document[key] = all[key].take());
        document
    }

    /// Passes the name of each file that the game speaks of through `change`.
    pub(crate) fn rename_files(&mut self, change: &mut dyn FnMut(&str) -> String) {
        self.network.iter_mut().for_each(|source| rename_files(source, change));
        self.game_mode.iter_mut().for_each(|source| rename_files(source, change));
        self.own_rules.iter_mut().for_each(|source| rename_files(source, change));
        self.red.iter_mut().for_each(|source| rename_files(source, change));
        self.blue.iter_mut().for_each(|source| rename_files(source, change));
        if let Some(table) = &mut self.read.node_table {
            *table = change(&table.to_string_lossy()).into();
        }
    }

    /// The files that the game is read from, none of which an output may replace.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        self.clone().rename_files(&mut |name| {
            let path = split_entry(crate::neural::split_greedy(name).0).0;
            let inside = crate::network::files_of(name, &self.read).unwrap_or_default();
            files.extend(if path.is_dir() { inside } else { vec![Path::to_owned(path)] });
            name.to_owned()
        });
        files
    }
}

/// Where a key takes a list, people also write one item, items with commas, or numbers for names.
fn as_typed(key: &str, value: &Value) -> Value {
    let text = |item: &Value| if item.is_number() { item.to_string().into() } else { item.clone() };
    match (key, value) {
        ("network", Value::String(_) | Value::Object(_)) => json!([value]),
        ("entry" | "high_value" | "columns" | "inside", _) => match text(value) {
            Value::String(list) => json!(split_names(&list)),
            Value::Array(items) => items.iter().map(text).collect(),
            other => other,
        },
        _ => value.clone(),
    }
}

/// A comma within brackets, as in NASim's `(1, 0)`, is part of a name.
pub(crate) fn split_names(list: &str) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for piece in list.split(',') {
        match names.last_mut().filter(|name| name.trim().starts_with('(') && !name.contains(')')) {
            Some(open) => *open = format!("{open},{piece}"),
            None => names.push(piece.to_owned()),
        }
    }
    names.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
}

/// Writes a value as the command line spells it.
pub(super) mod as_text {
    use std::fmt::Display;
    use std::str::FromStr;

    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
    use serde_json::Value;

    use crate::Error;

    pub fn serialize<S: Serializer>(
        value: &Option<impl Display>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        let typed = |text: String| text.parse::<u32>().map_or(text.into(), Value::from);
        value.as_ref().map(|value| typed(value.to_string())).serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: FromStr<Err = Error>>(
        given: D,
    ) -> Result<Option<T>, D::Error> {
        let parsed = match Value::deserialize(given)? {
            Value::Null => return Ok(None),
            Value::String(text) => text.parse(),
            other => other.to_string().parse(),
        };
        parsed.map(Some).map_err(|error| match error {
            Error::Input { cause, .. } => de::Error::custom(cause),
            other => de::Error::custom(other),
        })
    }
}

/// Writes pairs as a table.
pub(super) mod as_map {
    use indexmap::IndexMap;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    type Pairs<T> = Option<Vec<(String, T)>>;

    pub fn serialize<S: Serializer>(
        pairs: &Pairs<impl Serialize>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        let table = pairs.as_ref().map(|pairs| pairs.iter().map(|(key, value)| (key, value)));
        table.map(IndexMap::<_, _>::from_iter).serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
        given: D,
    ) -> Result<Pairs<T>, D::Error> {
        Ok(Option::<IndexMap<String, T>>::deserialize(given)?.map(Vec::from_iter))
    }
}
