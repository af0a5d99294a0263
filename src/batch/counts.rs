//! How many actions of each kind were played.

use std::collections::BTreeMap;

use super::Batch;
use crate::Result;
use crate::scenario::actions::ActionKind;
use crate::scenario::actions::counting::RED_COUNTS_AT;
use crate::scenario::rules::Attacker;

/// The actions that were played, by the name of their kind, such as `make_node_safe`.
///
/// An action that could not be played counts as `do_nothing`. Blue plays none in a step that it
/// loses, and red none in the grace period.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct ActionCounts {
    /// Every defender's, for `do_nothing` and each kind that the game mode has.
    pub blue: BTreeMap<String, u64>,
    /// Red's likewise. It is empty unless red is an agent.
    pub red: BTreeMap<String, u64>,
}

impl Batch {
    /// Counts the actions of the calls that play many steps, such as [`play`](Self::play) and
    /// [`play_episodes`](Self::play_episodes), since the statistics were cleared. Single steps are
    /// not counted.
    pub fn action_counts(&mut self) -> Result<ActionCounts> {
        let counts = self.backend()?.action_counts()?;
        let rules = &self.game.scenario.rules;
        let blue = rules
            .own
            .blue_kinds()
            .filter(|&(kind, _)| kind == ActionKind::DoNothing || rules.blue.has(kind));
        let is_agent = rules.red.attacker == Attacker::Agent;
        let red = rules.own.red_kinds().filter(|&(kind, _)| is_agent && rules.red.has(kind));
        Ok(ActionCounts {
            blue: blue.map(|(kind, name)| (name, counts[kind as usize])).collect(),
            red: red.map(|(kind, name)| (name, counts[RED_COUNTS_AT + kind as usize])).collect(),
        })
    }
}
