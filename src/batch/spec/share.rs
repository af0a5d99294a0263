//! A game in the form that a policy file holds. People share those files, so it has no path, and
//! nothing of a network that came from a file: no host, address or edge.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::is_shipped;
use super::source::Part;
use super::{GameSpec, Source};
use crate::batch::{Agent, Red};
use crate::host::input::{quoted, split_entry};
use crate::network::{self, LoadOptions, Network};
use crate::{Error, Result};

const TARGET: &str = "red.target_mechanism.target_specific_node.target";

/// What is known of a file that a game needs, but does not hold.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Withheld {
    /// The file's name, without its folder.
    name: String,
    /// A hash of what was read from it.
    digest: String,
    /// The options that it was read with, apart from those in `needs`.
    #[serde(skip_serializing_if = "Option::is_none")]
    read: Option<LoadOptions>,
    /// The options that it was read with, and whose values are withheld too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    needs: Vec<String>,
    /// The nodes that the game names, by their places in the first network.
    #[serde(skip_serializing_if = "Option::is_none")]
    entry: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    high_value: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u32>,
}

/// A name without the folders before it.
pub(super) fn file_name(name: &str) -> String {
    let (path, entry) = split_entry(name);
    let file = Path::file_name(path).unwrap_or_default().to_string_lossy();
    entry.map_or(file.to_string(), |entry| format!("{file}#{entry}"))
}

fn file_names(names: &[String]) -> String {
    match names {
        [] => "a network in memory".to_owned(),
        [only] => file_name(only),
        [first, rest @ ..] => format!("{} and {} more", file_name(first), rest.len()),
    }
}

pub(super) fn digest_of(networks: &[Network]) -> String {
    format!("{:032x}", network::digest(networks))
}

impl Withheld {
    pub(super) fn ask_for(&self, key: &str) -> Error {
        let (name, option) = (quoted(&self.name), key.replace('_', "-"));
        let also: String = self.needs.iter().map(|need| format!(", and its {need}")).collect();
        let cause = format!(
            "this game needs {name}, which a policy file does not hold; give it with --{option} \
             ({key}= in Python){also}"
        );
        Error::input(key, cause)
    }

    fn is_named_by(&self, spec: &GameSpec) -> bool {
        let names: Vec<_> = spec.network.iter().flat_map(Source::names).cloned().collect();
        !names.is_empty() && file_names(&names) == self.name
    }

    /// Has a file of the same name read as this one was.
    pub(super) fn lend_reading(&self, spec: &mut GameSpec) {
        if let Some(read) = self.read.clone().filter(|_| self.is_named_by(spec)) {
            let (own, given) = (&mut spec.read, LoadOptions { node_table: None, ..read });
            own.directed |= given.directed;
            own.columns = own.columns.take().or(given.columns);
            own.flows = own.flows.or(given.flows);
        }
    }

    /// Gives the game back the nodes that it named, if its network is this one.
    pub(super) fn restore_marks(&self, spec: &mut GameSpec) -> Result<()> {
        if digest_of(spec.networks()) != self.digest {
            let has_marks = self.entry.is_some() && spec.entry.is_none()
                || self.high_value.is_some() && spec.high_value.is_none();
            let lacks = |need: &&String| !spec.given().contains(&need[2..].replace('-', "_"));
            let cause = match self.needs.iter().filter(|need| need.starts_with("--")).find(lacks) {
                _ if !self.is_named_by(spec) => return Ok(()),
                Some(need) => {
                    format!("the policy's game read it with {need}; give that too")
                }
                None if has_marks => "it has changed since the policy was made, so give the \
                    game's --entry and --high-value again"
                    .to_owned(),
                None => return Ok(()),
            };
            return Err(Error::input(quoted(&self.name), cause));
        }
        let first = spec.networks()[0].clone();
        let named = |places: &Vec<u32>| places.iter().map(|&node| first.name(node)).collect();
        spec.entry = spec.entry.take().or(self.entry.as_ref().map(named));
        spec.high_value = spec.high_value.take().or(self.high_value.as_ref().map(named));
        if let (Some(node), None) = (self.target, spec.mode().target_node()) {
            let mode = spec.mode().clone().with_overrides([(TARGET, first.name(node).into())])?;
            spec.game_mode = Some(Source::of(mode));
        }
        Ok(())
    }
}

impl GameSpec {
    /// A settled game, with each file replaced by its name and a digest.
    pub fn shareable(&self) -> Result<Self> {
        let mut spec = self.clone();
        let names = self.network.first().map_or(&[][..], Source::names);
        let is_generated = |name: &String| Vec::<Network>::is_built_in(name);
        if names.is_empty() || !names.iter().all(is_generated) || self.read.node_table.is_some() {
            spec.withhold_networks(names)?;
        }
        spec.game_mode = Some(Source::of(spec.mode().clone()));
        spec.own_rules = self.hooks().cloned().map(Source::of);
        let is_ours = self.red.iter().flat_map(Source::names).any(|name| is_shipped(name));
        if let (Red::Agent(Agent::Neural(policy)), false) = (self.red(), is_ours) {
            spec.red = Some(withheld_policy(policy));
        }
        if let Some(Agent::Neural(policy)) = self.blue() {
            spec.blue = Some(withheld_policy(policy));
        }
        Ok(spec)
    }

    fn withhold_networks(&mut self, names: &[String]) -> Result<()> {
        let (first, mut read) = (self.networks()[0].clone(), std::mem::take(&mut self.read));
        let places =
            |names: Vec<String>| names.iter().filter_map(|name| first.find(name)).collect();
        let needs = [
            read.node_table.take().map(|_| "--node-table".to_owned()),
            (!std::mem::take(&mut read.inside).is_empty()).then(|| "--inside".to_owned()),
        ];
        let file = Withheld {
            name: file_names(names),
            digest: digest_of(self.networks()),
            read: Some(read).filter(|read| *read != LoadOptions::default()),
            needs: needs.into_iter().flatten().collect(),
            entry: self.entry.take().map(places),
            high_value: self.high_value.take().map(places),
            target: self.mode().target_node().and_then(|name| first.find(name)),
        };
        let mode = self.mode().clone().with_overrides([(TARGET, serde_json::Value::Null)])?;
        (self.game_mode, self.network) =
            (Some(Source::of(mode)), vec![Source::Withheld(file.into())]);
        Ok(())
    }
}

fn withheld_policy<T>(policy: &crate::NeuralPolicy) -> Source<T> {
    let name = file_name(&policy.to_string());
    Source::Withheld(Withheld { name, digest: policy.digest(), ..Withheld::default() }.into())
}
