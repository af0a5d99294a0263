//! The sizes and offsets of the actions and the view of a red that is an agent.

use super::actions::RedActionKind;
use super::constants::shared_struct;
use super::layout::{Outputs, focus_of, padded};
use super::observation::{NODE_FEATURES, Observation};
use super::players::RedView;
use super::rules::{Attacker, Rules};
use super::tables::Graph;
use crate::{Error, Result};

shared_struct! {
    #[derive(Clone, Debug)]
    struct RedLayout {
        red_actions: u32,
        /// Its [`RedActionKind`]s, four bits each: so many that aim at no node, then so many for each.
        red_kinds: u64,
        red_plain_actions: u32,
        red_kinds_a_node: u32,
        /// The layout of its body, numbered as `observation` is.
        red_observation: Observation,
        red_is_packed: bool,
        red_focus: u32,
        red_sees_network: bool,
        red_masks: bool,
        /// Its view: the body, a quad of small numbers, and the mask.
        red_scalars_at: u32,
        red_quads: u32,
    }
}

impl RedLayout {
    pub(super) fn new(graphs: &[Graph], rules: &Rules, outputs: Outputs) -> Result<Self> {
        let width = graphs.iter().map(|graph| graph.nodes).max().unwrap_or(0) + rules.blue.slots;
        let is_agent = rules.red.attacker == Attacker::Agent;
        let observation = if is_agent { outputs.red_observation } else { Observation::Packed };
        let focus = focus_of(observation)?;
        let red_scalars_at = match observation {
            Observation::Packed => 3 * width.div_ceil(16),
            Observation::Nodes => 3 * width,
            Observation::Focus(count) => 3 + 3 * count,
            other => {
                let cause = format!("red sees packed, nodes or focus:K, and not {other}");
                return Err(Error::input("observation", cause));
            }
        };
        let kinds =
            || rules.own.red_kinds().map(|(kind, _)| kind).filter(|&kind| rules.red.has(kind));
        let on_nodes = kinds().filter(|kind| kind.is_on_nodes()).count() as u32;
        let plain = kinds().count() as u32 - on_nodes;
        let red_actions = plain + on_nodes * if focus > 0 { focus } else { width };
        let red_masks = is_agent && outputs.red_masks;
        Ok(Self {
            red_actions,
            red_kinds: kinds().zip(0..).map(|(kind, index)| (kind as u64) << (4 * index)).sum(),
            red_plain_actions: plain,
            red_kinds_a_node: on_nodes,
            red_observation: observation,
            red_is_packed: observation == Observation::Packed,
            red_focus: focus,
            red_sees_network: outputs.red_view == RedView::Network,
            red_masks,
            red_scalars_at,
            red_quads: padded(red_scalars_at + 1 + u32::from(red_masks) * red_actions.div_ceil(16)),
        })
    }

    /// The kinds that aim at no node come first.
    pub fn kind(&self, index: u32) -> RedActionKind {
        RedActionKind::numbered((self.red_kinds >> (4 * index) & 15) as u32)
            .unwrap_or(RedActionKind::DoNothing)
    }

    /// The shape of red's observation.
    pub fn shape(&self, width: u32) -> Vec<usize> {
        match self.red_observation {
            Observation::Packed => vec![3, width as usize],
            Observation::Nodes => vec![width as usize, NODE_FEATURES.len()],
            _ => vec![4 * self.red_scalars_at as usize],
        }
    }
}
