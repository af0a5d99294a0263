//! A batch's description, for learners that are not linked with it: Python and ring clients.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{AutoReset, Batch};
use crate::scenario::actions::{ActionKind, RedActionKind};
use crate::scenario::fields::Fields;
use crate::scenario::hooks::Role;
use crate::scenario::players::Side;
use crate::scenario::rules::NONE;

/// `docs/serving.md` documents its keys.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    pub(crate) device: String,
    pub(crate) api: Option<crate::Api>,
    pub(crate) envs: usize,
    pub(crate) nodes: usize,
    pub(crate) slots: usize,
    pub(crate) networks: usize,
    pub(crate) max_steps: u32,
    pub(crate) observation: String,
    pub(crate) autoreset: AutoReset,
    pub(crate) actions: usize,
    /// For each kind that is on: its first number, the step between its numbers, and their count.
    pub(crate) numbering: IndexMap<String, [u32; 3]>,
    /// Each node's place among the node actions, where that is not its own number.
    pub(crate) node_ranks: Vec<u32>,
    pub(crate) shows_links: bool,
    /// The features that a user's own rules add to each node.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) own_features: Vec<String>,
    /// It is there where red is an agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) red: Option<RedDescription>,
    #[serde(flatten)]
    pub(crate) origin: Origin,
    #[serde(flatten)]
    pub(crate) fields: Fields,
}

/// The same as `Description`'s keys of these names, for red.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RedDescription {
    pub observation: String,
    pub actions: usize,
    pub numbering: IndexMap<String, [u32; 3]>,
}

/// What the game was made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// In a pool, the first.
    network: String,
    game_mode: String,
    seed: u64,
    drawn_once: Vec<String>,
    step_limit: u32,
}

impl Batch {
    #[doc(hidden)]
    pub fn description(&self) -> Description {
        let plan = self.plan();
        let rules = &self.game.scenario.rules.own;
        let numbered = |(kind, name)| Some((name, self.numbering(kind)?));
        let for_red = |(kind, name)| Some((name, self.red_numbering(kind)?));
        let red = plan.red_actions.map(|actions| RedDescription {
            observation: self.game.scenario.red.red_observation.to_string(),
            actions,
            numbering: rules.red_kinds().filter_map(for_red).collect(),
        });
        let own =
            red.as_ref().filter(|_| plan.side == Side::Red).map(|red| red.observation.clone());
        Description {
            device: self.device_name().to_owned(),
            api: self.api(),
            envs: self.envs,
            nodes: plan.nodes,
            slots: plan.slots,
            networks: self.networks().len(),
            max_steps: plan.max_steps,
            observation: own.unwrap_or_else(|| self.layout().observation.to_string()),
            autoreset: self.autoreset,
            actions: plan.actions,
            numbering: rules.blue_kinds().filter_map(numbered).collect(),
            node_ranks: self.node_ranks().to_vec(),
            shows_links: self.game.scenario.rules.shown.show_links,
            own_features: rules.subjects(Role::Feature),
            red,
            origin: Origin {
                network: self.networks()[0].label().to_owned(),
                game_mode: self.game_mode().label().to_owned(),
                seed: plan.seed,
                drawn_once: plan.drawn_once.iter().map(|&what| what.to_owned()).collect(),
                step_limit: self.step_limit,
            },
            fields: (*self.game.fields).clone(),
        }
    }

    pub(crate) fn numbering(&self, kind: ActionKind) -> Option<[u32; 3]> {
        let layout = self.layout();
        let places = if layout.focus > 0 { layout.focus } else { layout.width };
        self.game.scenario.rules.blue.has(kind).then(|| match kind {
            ActionKind::Scan => [layout.decoy_actions, 0, 1],
            ActionKind::DoNothing => [layout.plain_actions - 1, 0, 1],
            ActionKind::PlaceDecoy if layout.focus == 0 => [0, 1, layout.decoy_actions],
            _ => [layout.node_action(kind, 0), layout.kinds_a_node, places],
        })
    }

    pub(super) fn red_numbering(&self, kind: RedActionKind) -> Option<[u32; 3]> {
        let red = self.plan().red_actions.map(|_| &self.game.scenario.red)?;
        let places = if red.red_focus > 0 { red.red_focus } else { self.layout().width };
        let first = (0..red.red_plain_actions + red.red_kinds_a_node)
            .find(|&index| red.kind(index) == kind)?;
        Some(if kind.is_on_nodes() { [first, red.red_kinds_a_node, places] } else { [first, 0, 1] })
    }

    /// In a pool, these are the first network's.
    pub(super) fn node_ranks(&self) -> &[u32] {
        let tables = &self.game.scenario.tables;
        match tables.graphs[0] {
            graph if graph.node_ranks == NONE => &[],
            graph => &tables.words[graph.node_ranks as usize..][..graph.nodes as usize],
        }
    }
}
