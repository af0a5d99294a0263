//! Changing games in the middle of an episode.

use std::collections::BTreeMap;

use ndarray::Array2;

use super::Batch;
use crate::backend::cpu::by_hand::edit_nodes;
use crate::host::input::{nearest, quoted};
use crate::scenario::hooks::program::part;
use crate::scenario::record::Record;
use crate::scenario::rules::UNIT;
use crate::scenario::stored::{record_from, stored_words};
use crate::{Error, Result};

/// New values for some of the arrays of a [`State`](crate::State). Each is `[envs, nodes + slots]`.
/// It may leave out the slots, and may have one row for all environments.
#[derive(Clone, Debug, Default)]
pub struct StateChanges {
    /// Red holds the node.
    pub compromised: Option<Array2<bool>>,
    /// Blue knows that. It counts only where the node is compromised.
    pub seen: Option<Array2<bool>>,
    /// The node is cut off.
    pub isolated: Option<Array2<bool>>,
    /// From 0 to 1. It is rounded to four places.
    pub vulnerability: Option<Array2<f32>>,
    /// Fields of the user's own rules, by name.
    pub own: BTreeMap<String, Array2<u8>>,
}

impl StateChanges {
    /// Each array's name, the part of a node that it sets, and its words.
    fn parts(&self, fields: &[String]) -> Result<Vec<(&str, usize, Array2<u32>)>> {
        let flags = [
            ("compromised", part::COMPROMISED, &self.compromised),
            ("seen", part::SEEN, &self.seen),
            ("isolated", part::ISOLATED, &self.isolated),
        ];
        let flags = flags.map(|(name, part, on)| Some((name, part, on.as_ref()?.mapv(u32::from))));
        let mut parts: Vec<_> = flags.into_iter().flatten().collect();
        if let Some(given) = &self.vulnerability {
            if let Some(bad) = given.iter().find(|value| !(0.0..=1.0).contains(*value)) {
                return Err(Error::input("vulnerability", format!("{bad} is not from 0 to 1")));
            }
            let units = given.mapv(|value| (value * UNIT as f32).round() as u32);
            parts.push(("vulnerability", part::VULNERABILITY, units));
        }
        for (name, values) in &self.own {
            let Some(index) = fields.iter().position(|field| field == name) else {
                let hint = match nearest(name, fields.iter().map(String::as_str)) {
                    "" => "this game has no rules with a struct Own".to_owned(),
                    near => format!("the nearest is {near}"),
                };
                return Err(Error::input("own", format!("{} is no field; {hint}", quoted(name))));
            };
            parts.push((name, part::OWN + index, values.mapv(u32::from)));
        }
        Ok(parts)
    }
}

impl Batch {
    /// Changes the nodes of `envs` at once, and observes again. No step is played, and no hook runs.
    ///
    /// The engine keeps its own facts right: a safe node is never seen, counts and exposure follow,
    /// and red is pushed off a node that has become safe. Nodes that are not present are left out.
    pub fn set_state(&mut self, envs: &[usize], changes: &StateChanges) -> Result<()> {
        let scenario = self.game.scenario.clone();
        let (layout, parts) = (&scenario.layout, changes.parts(scenario.rules.own.fields())?);
        for (name, _, values) in &parts {
            let ((rows, columns), width) = (values.dim(), layout.width as usize);
            if ![1, envs.len()].contains(&rows)
                || ![layout.nodes as usize, width].contains(&columns)
            {
                let cause =
                    format!("its shape is [{rows}, {columns}], not [{}, {width}]", envs.len());
                return Err(Error::input(name, cause));
            }
        }
        let mut snapshot = self.snapshot(envs)?;
        let states = snapshot.words.chunks_mut(stored_words(&scenario)).enumerate().collect();
        crate::host::threads::map(states, |(row, state): (usize, &mut [u32])| {
            let mut record = record_from(&scenario, state);
            edit_nodes(&scenario, &mut record, |node, facts| {
                for (_, part, values) in &parts {
                    facts[*part] =
                        *values.get([row % values.nrows(), node]).unwrap_or(&facts[*part]);
                }
            });
            state.copy_from_slice(&Record { layout, words: &record }.stored(&scenario));
        });
        self.restore(&snapshot, envs)
    }
}
