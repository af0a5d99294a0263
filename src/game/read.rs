//! From a parsed file to settings, with each value's type checked.

use serde_json::{Map, Value};

use super::keys::{KEYS, Kind, RENAMED};
use super::own::OWN;
use super::{GameMode, RuleSet, Variation};
use crate::host::input::{nearest, quoted};
use crate::{Error, Result};

/// YT keeps one value for these two paths.
pub(super) const TWINS: [&str; 2] = [
    "blue.attack_discovery.succeeded_attacks_known_compromise.chance.deceptive_node",
    "blue.attack_discovery.succeeded_attacks_unknown_compromise.chance.deceptive_node",
];

/// Keys that YT's database and editors put in a file.
pub(super) const NOT_SETTINGS: [&str; 2] = ["_doc_metadata", "$schema"];

pub(crate) fn yaml(place: &str, text: &str) -> Result<Value> {
    // As in PyYAML, which YT reads with, the last of two equal keys counts.
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options)
        .map_err(|cause| Error::input(place, format!("bad YAML: {cause}")))
}

pub(super) fn document(label: &str, document: &Value) -> Result<GameMode> {
    let section = |name: &str| {
        document.as_object()?.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case(name))
    };
    let (Some(root), Some((_, red))) = (document.as_object(), section("red").or(section("blue")))
    else {
        return Err(Error::input(label, "this is not a game mode: it has no red or blue section"));
    };
    let mut mode = GameMode::blank(label);
    let is_legacy_key =
        |name: &String| KEYS.iter().any(|key| key.legacy.eq_ignore_ascii_case(name));
    mode.legacy = red.as_object().is_some_and(|red| red.keys().any(is_legacy_key));
    mode.read_group("", root)?;
    let counts_targets = mode.legacy && mode.has_placement();
    if counts_targets && mode.number("placement.high_value.count").is_none() {
        // YT v0.1 has no such key, and always one high-value node.
        mode.values["placement.high_value.count"] = 1.into();
    }
    Ok(mode)
}

fn normal(name: &str) -> String {
    let name = name.trim().to_lowercase();
    RENAMED.iter().find(|(old, _)| *old == name).map_or(name, |(_, new)| (*new).to_owned())
}

impl GameMode {
    fn read_group(&mut self, prefix: &str, group: &Map<String, Value>) -> Result<()> {
        for (written, value) in
            group.iter().filter(|(name, _)| !NOT_SETTINGS.contains(&name.as_str()))
        {
            let path = format!("{prefix}{}", normal(written));
            let place = format!("{}, {}", self.label, if self.legacy { written } else { &path });
            let inside = format!("{path}.");
            let is_group = KEYS.iter().any(|key| key.path.starts_with(&inside));
            if self.set(&path, value, &place)? || self.legacy && self.set(written, value, &place)? {
                continue;
            }
            match value {
                Value::Object(inner) if is_group || self.legacy => {
                    self.read_group(&inside, inner)?
                }
                Value::Null if is_group => {}
                _ if is_group => {
                    return Err(Error::input(
                        place,
                        format!("expected a group of settings, not {}", shown(value)),
                    ));
                }
                _ if self.notes.len() >= 100 => {}
                _ => self.note_unknown(&path, written),
            }
        }
        Ok(())
    }

    fn note_unknown(&mut self, path: &str, written: &str) {
        let groups = |path: &'static str| {
            path.match_indices('.').map(move |(at, _)| &path[..at]).chain([path])
        };
        let (name, near) = if self.legacy {
            (written, nearest(written, KEYS.iter().map(|key| key.legacy)))
        } else {
            (path, nearest(path, KEYS.iter().flat_map(|key| groups(key.path))))
        };
        let name = name.escape_debug();
        self.notes.push(format!(
            "{}: unknown key {name} is ignored; the nearest known key is {near}",
            self.label
        ));
    }

    /// Sets the setting with this path or legacy key, and returns whether there is one.
    pub(super) fn set(&mut self, name: &str, value: &Value, place: &str) -> Result<bool> {
        if let Some((OWN, own)) = name.split_once('.') {
            return self.set_own(own, value, place).map(|()| true);
        }
        if let (OWN, Some(group)) = (name, value.as_object()) {
            return group
                .iter()
                .try_for_each(|(own, value)| self.set_own(own, value, place))
                .map(|()| true);
        }
        let name = normal(name);
        let Some(key) = KEYS
            .iter()
            .find(|key| !name.is_empty() && [key.path, key.legacy].contains(&name.as_str()))
        else {
            return Ok(false);
        };
        let variation = Variation::of(key, value).map_err(|cause| Error::input(place, cause))?;
        let highest = variation.as_ref().map(|variation| Value::from(variation.bounds()[1]));
        let value = highest.as_ref().unwrap_or(value);
        let wrong = |expected: &str| {
            Err(Error::input(place, format!("expected {expected}, not {}", shown(value))))
        };
        let value = match (key.kind, value, value.as_f64()) {
            (_, Value::String(name), _) if key.path == "rules" => match name.parse::<RuleSet>() {
                Ok(rules) => rules.to_string().into(),
                Err(_) => return wrong("yt2, yt1 or corrected"),
            },
            _ if key.path == "rules" => return wrong("yt2, yt1 or corrected"),
            (_, Value::Null, _)
            | (Kind::Flag, Value::Bool(_), _)
            | (Kind::Name, Value::String(_), _) => value.clone(),
            (Kind::Flag, _, Some(number @ (0.0 | 1.0))) => {
                self.notes.push(format!("{place}: {number} is read as {}", number == 1.0));
                (number == 1.0).into()
            }
            (Kind::Flag, ..) => return wrong("true or false"),
            (Kind::Name, Value::Number(number), _) => number.to_string().into(),
            (Kind::Name, ..) => return wrong("a name"),
            (Kind::Whole, _, Some(number)) if number.fract() == 0.0 => {
                if value.is_f64() {
                    (number as i64).into()
                } else {
                    value.clone()
                }
            }
            (Kind::Whole, ..) => return wrong("a whole number"),
            (_, _, Some(_)) => value.clone(),
            _ => return wrong("a number"),
        };
        let paths = if TWINS.contains(&key.path) { &TWINS[..] } else { &[key.path] };
        for &path in paths {
            self.values[path] = value.clone();
            self.varying.swap_remove(path);
            self.varying.extend(variation.clone().map(|variation| (path, variation)));
        }
        Ok(true)
    }
}

pub(super) fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => format!("the text {}", quoted(text)),
        Value::Array(_) => "a list".to_owned(),
        Value::Object(_) => "a group".to_owned(),
        other => other.to_string(),
    }
}
