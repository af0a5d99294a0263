//! The parts of a game that come from elsewhere: networks, the game mode and players.

use std::convert::Infallible;
use std::path::Path;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Value, json};

use super::Withheld;
use super::is_shipped;
use crate::batch::{Agent, Policy, Red};
use crate::game::GameMode;
use crate::host::input::plain;
use crate::network::{self, Network};
use crate::neural::{NeuralPolicy, split_greedy};
use crate::scenario::hooks::OwnRules;
use crate::{Error, Result};

/// Where a part of a game comes from.
#[derive(Clone, Debug)]
pub enum Source<T> {
    /// A built-in, a generator or a file, which is yet to be read.
    Named(String),
    /// The thing itself, and the names that give it again. One that was made in memory has none.
    Loaded(T, Vec<String>),
    /// A file that a policy file speaks of, but does not hold.
    Withheld(Box<Withheld>),
}

impl<T> Source<T> {
    /// A thing that has no name.
    pub fn of(thing: T) -> Self {
        Self::Loaded(thing, Vec::new())
    }

    /// The thing itself, once it has been read.
    pub fn loaded(&self) -> Option<&T> {
        if let Self::Loaded(thing, _) = self { Some(thing) } else { None }
    }

    pub(super) fn names(&self) -> &[String] {
        match self {
            Self::Named(name) => std::slice::from_ref(name),
            Self::Loaded(_, names) => names,
            Self::Withheld(_) => &[],
        }
    }
}

impl<T: FromStr<Err = Error>> Source<T> {
    /// Reads a player. `key` is its option.
    pub(crate) fn load(self, key: &str) -> Result<Self> {
        match self {
            Self::Named(name) => Ok(Self::Loaded(name.parse()?, vec![name])),
            Self::Withheld(file) => Err(file.ask_for(key)),
            loaded => Ok(loaded),
        }
    }
}

impl<T> FromStr for Source<T> {
    type Err = Infallible;

    fn from_str(name: &str) -> Result<Self, Infallible> {
        Ok(Self::Named(name.to_owned()))
    }
}

/// What a [`Source`] can hold.
pub trait Part: Sized {
    /// Whether `name` needs no file.
    fn is_built_in(name: &str) -> bool;
    /// The whole thing, as a config holds it.
    fn write(&self) -> Result<Value>;
    /// What `write` gave. `name` is for messages.
    fn read(name: &str, document: &Value) -> Result<Self>;
}

/// Passes each of a source's names that is a file's through `change`.
pub(super) fn rename_files<T: Part>(
    source: &mut Source<T>,
    change: &mut dyn FnMut(&str) -> String,
) {
    let names = match source {
        Source::Named(name) => std::slice::from_mut(name),
        Source::Loaded(_, names) => names,
        Source::Withheld(_) => &mut [],
    };
    names.iter_mut().filter(|name| !T::is_built_in(name)).for_each(|name| *name = change(name));
}

impl<T: Part> Serialize for Source<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Named(name) => name.serialize(out),
            Self::Withheld(file) => file.serialize(out),
            Self::Loaded(thing, names) => {
                let mut whole = thing.write().map_err(serde::ser::Error::custom)?;
                if whole.get(STORED).is_some() && !names.is_empty() {
                    whole["names"] = json!(names);
                }
                whole.serialize(out)
            }
        }
    }
}

impl<'de, T: Part> Deserialize<'de> for Source<T> {
    fn deserialize<D: Deserializer<'de>>(given: D) -> Result<Self, D::Error> {
        match Value::deserialize(given)? {
            Value::String(name) => Ok(Self::Named(name)),
            file if file.get("digest").is_some() => {
                Box::deserialize(file).map(Self::Withheld).map_err(de::Error::custom)
            }
            whole => {
                let names = Vec::<String>::deserialize(&whole["names"]).unwrap_or_default();
                let thing = T::read(names.first().map_or("policy", String::as_str), &whole);
                Ok(Self::Loaded(thing.map_err(de::Error::custom)?, names))
            }
        }
    }
}

/// The key under which a config holds a whole file, in Base64.
const STORED: &str = "stored";

fn stored(bytes: Vec<u8>) -> Value {
    json!({ STORED: BASE64.encode(bytes) })
}

fn stored_bytes(document: &Value) -> Result<Vec<u8>> {
    let refuse = |cause: &dyn ToString| Error::input("its value", cause.to_string());
    let text = document[STORED].as_str().ok_or_else(|| refuse(&"expected a name or a path"))?;
    BASE64.decode(text).map_err(|cause| refuse(&cause))
}

impl Part for Vec<Network> {
    fn is_built_in(name: &str) -> bool {
        network::is_generator(name) && !Path::new(name).is_file()
    }

    fn write(&self) -> Result<Value> {
        Ok(stored(network::store(self)))
    }

    fn read(_: &str, document: &Value) -> Result<Self> {
        network::restore("the stored networks", &stored_bytes(document)?)
    }
}

impl Part for GameMode {
    fn is_built_in(name: &str) -> bool {
        Self::is_built_in(name) && !Path::new(name).is_file()
    }

    /// Its label goes where YT's files have theirs.
    fn write(&self) -> Result<Value> {
        let mut settings = self.to_json();
        settings["_doc_metadata"] = json!({ "name": super::share::file_name(self.label()) });
        Ok(settings)
    }

    fn read(_: &str, document: &Value) -> Result<Self> {
        let mode = Self::from_json(document)?;
        let label = document["_doc_metadata"]["name"].as_str();
        Ok(label
            .iter()
            .fold(mode, |mode, label| mode.labelled(&label.replace(char::is_control, " "))))
    }
}

impl Part for OwnRules {
    fn is_built_in(_: &str) -> bool {
        false
    }

    fn write(&self) -> Result<Value> {
        Ok(json!({ "name": super::share::file_name(self.label()), "text": self.text() }))
    }

    fn read(_: &str, document: &Value) -> Result<Self> {
        let absent =
            || Error::input("its value", "expected a path, or a table with the rules' text");
        let text = document["text"].as_str().ok_or_else(absent)?;
        Self::from_text(document["name"].as_str().unwrap_or("the rules"), text)
    }
}

impl Part for Agent {
    fn is_built_in(name: &str) -> bool {
        !name.contains(std::path::is_separator) && name.parse::<Policy>().is_ok()
            || is_shipped(name)
    }

    fn write(&self) -> Result<Value> {
        Ok(match self {
            Self::BuiltIn(policy) => policy.to_string().into(),
            Self::Neural(policy) => stored(policy.to_file()?),
        })
    }

    fn read(name: &str, document: &Value) -> Result<Self> {
        let (name, _) = split_greedy(name);
        Ok(NeuralPolicy::from_file(name, &stored_bytes(document)?)?.into())
    }
}

impl Part for Red {
    fn is_built_in(name: &str) -> bool {
        let is_word = !name.contains(std::path::is_separator);
        is_word && ["scripted", "sinewave", "agent"].contains(&plain(name).as_str())
            || Agent::is_built_in(name)
    }

    fn write(&self) -> Result<Value> {
        if let Self::Agent(agent) = self { agent.write() } else { Ok(self.to_string().into()) }
    }

    fn read(name: &str, document: &Value) -> Result<Self> {
        Agent::read(name, document).map(Self::Agent)
    }
}
