//! The twin of `shaders/rules/numbering.wgsl`.

use super::blue::{Action, IDLE};
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::graph::{Edge, INWARD, OUTWARD, bit_in};
use crate::host::bits::nodes_in;
use crate::scenario::actions::ActionKind::{self, *};
use crate::scenario::hooks::Role;
use crate::scenario::rules::NONE;
use crate::scenario::tables::{DOWNWARD, UPWARD};

impl Game<'_> {
    pub fn node_kind(&self, index: u32) -> ActionKind {
        self.layout.node_kind(index)
    }

    fn holds_decoy(&self, edge: Edge) -> bool {
        (0..self.env.placed)
            .map(|slot| self.decoy_edge(slot))
            .any(|held| (held.low, held.high) == (edge.low, edge.high))
    }

    fn decoy_beside(&self, node: u32) -> Option<Action> {
        let row = self.wires(node, OUTWARD);
        let mut wires = (0..row.stored.len()).map(|index| self.wire(row, index));
        let other = wires.find_map(|(w, mask)| nodes_in(w, mask).next())?;
        let two_way =
            self.wires(node, INWARD).stored.iter().any(|&[w, mask]| mask & bit_in(w, other) != 0);
        let one_way = if node < other { UPWARD } else { DOWNWARD };
        let edge = Edge {
            low: node.min(other),
            high: node.max(other),
            ways: if two_way { UPWARD | DOWNWARD } else { one_way },
        };
        Some(Action { kind: PlaceDecoy, node, edge })
    }

    pub fn decode(&self, number: u32) -> Action {
        let (layout, graph, decoys) = (self.layout, self.graph, self.rules.blue.decoys);
        if number < layout.decoy_actions {
            let end = |end| self.table(graph.edge_ends, 2 * number + end);
            let edge = (decoys && number < graph.edges).then(|| Edge::new(end(0), end(1)));
            let free = edge.filter(|&edge| {
                !self.holds_decoy(edge) && (self.is_own(edge.low) || self.is_own(edge.high))
            });
            return free.map_or(IDLE, |edge| Action { kind: PlaceDecoy, node: NONE, edge });
        }
        if self.is_on(Scan) && number == layout.decoy_actions {
            return Action { kind: Scan, ..IDLE };
        }
        if !(layout.plain_actions..layout.actions).contains(&number) || layout.kinds_a_node == 0 {
            return IDLE;
        }
        let mut node = (number - layout.plain_actions) / layout.kinds_a_node;
        let kind = self.node_kind((number - layout.plain_actions) % layout.kinds_a_node);
        if layout.focus > 0 {
            node = self.focus_list()[node as usize];
        } else if graph.node_order != NONE && node < graph.nodes {
            node = self.table(graph.node_order, node);
        }
        match kind {
            _ if !self.is_own(node) => IDLE,
            PlaceDecoy => self.decoy_beside(node).filter(|_| decoys).unwrap_or(IDLE),
            _ => Action { kind, node, ..IDLE },
        }
    }

    fn encode_at(&self, kind: ActionKind, place: u32) -> u32 {
        self.layout.node_action(kind, place)
    }

    pub fn encode(&self, kind: ActionKind, node: u32) -> u32 {
        let place = if self.layout.focus > 0 {
            self.focus_list().iter().position(|&listed| listed == node).unwrap_or(0) as u32
        } else if self.graph.node_ranks != NONE && node < self.graph.nodes {
            self.table(self.graph.node_ranks, node)
        } else {
            node
        };
        self.encode_at(kind, place)
    }

    fn is_useful(&self, Action { kind, node, .. }: Action) -> bool {
        let shown = &self.rules.shown;
        match kind {
            _ if !self.is_allowed(Role::BlueMay, kind as u32, node) => false,
            _ if self.rules.hooks.blue_hooked >> kind as u32 & 1 == 1 => true,
            ReduceVulnerability if shown.show_vulnerability => {
                self.vulnerability(node) > self.graph.lower
            }
            IsolateNode | ReconnectNode if shown.show_links => {
                self.is_isolated(node) == (kind == ReconnectNode)
            }
            _ => true,
        }
    }

    pub fn is_valid(&self, number: u32) -> bool {
        let action = self.decode(number);
        match action.kind {
            DoNothing if self.rules.blue.kinds_on == 0 => number == 0,
            DoNothing => self.is_on(DoNothing) && number == self.layout.plain_actions - 1,
            _ => self.is_useful(action),
        }
    }
}
