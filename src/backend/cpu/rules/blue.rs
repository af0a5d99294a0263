//! The twin of `shaders/rules/blue.wgsl`.

use crate::backend::cpu::math::random::below;
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::changes::Node;
use crate::backend::cpu::store::graph::Edge;
use crate::scenario::actions::ActionKind::{self, *};
use crate::scenario::draws::For;
use crate::scenario::hooks::Role;
use crate::scenario::record::plane::*;
use crate::scenario::rules::{NONE, Patching, UNIT};

#[derive(Clone, Copy)]
pub struct Action {
    pub kind: ActionKind,
    pub node: u32,
    pub edge: Edge,
}

pub struct ActionEffect {
    pub kind: ActionKind,
    pub compromised_before: u32,
    pub seen_before: u32,
    pub vulnerability_before: u32,
    pub vulnerability: u32,
    pub was_isolated: bool,
    pub decoys_full: bool,
}

struct Change {
    node: u32,
    before: Node,
    after: Node,
}

pub const IDLE: Action =
    Action { kind: DoNothing, node: NONE, edge: Edge { low: 0, high: 0, ways: 0 } };

impl Game<'_> {
    pub fn is_on(&self, kind: ActionKind) -> bool {
        self.rules.blue.has(kind)
    }

    pub fn no_effect(&self) -> ActionEffect {
        ActionEffect {
            kind: DoNothing,
            compromised_before: self.env.compromised,
            seen_before: self.env.seen,
            vulnerability_before: 0,
            vulnerability: 0,
            was_isolated: false,
            decoys_full: false,
        }
    }

    fn scan(&mut self) {
        let [standard, decoy] = self.numbers.see_on_scan;
        for w in self.words() {
            let hidden = self.word(COMPROMISED, w) & !self.word(SEEN, w) & self.zone(w);
            let decoys = self.placed_decoys(w);
            let found = self.roll_word(For::Scan, w, hidden & !decoys, standard)
                | self.roll_word(For::Scan, w, hidden & decoys, decoy);
            self.reveal(w, found);
            if self.layout.alarms {
                self.planes[ALARM][w as usize] &= !(self.safe(w) & self.zone(w));
            }
        }
        self.note_scan();
    }

    fn patched(&self, units: u32) -> u32 {
        let (lower, upper) = (self.graph.lower, self.graph.upper);
        let shifted = units.saturating_add_signed(self.numbers.patch_change);
        match self.rules.blue.patching {
            Patching::Keeps => units,
            Patching::Shifts => shifted.clamp(lower, upper),
            Patching::ShiftsToBounds if shifted > upper => upper,
            Patching::ShiftsToBounds => shifted.min(lower),
            Patching::Redraws => {
                (lower + below(self.draw(For::Blue, 0, 0)[0], upper - lower) + 50) / 100 * 100
            }
        }
    }

    fn cleaned(before: Node, vulnerability: u32) -> Node {
        Node { isolated: before.isolated, vulnerability, ..Node::default() }
    }

    pub fn changed_by(&self, kind: ActionKind, node: u32, before: Node) -> Node {
        match kind {
            ReduceVulnerability => {
                let reduced = before.vulnerability.saturating_sub(UNIT / 5);
                Node { vulnerability: reduced.max(self.graph.lower), ..before }
            }
            RestoreNode => Self::cleaned(before, self.base_vulnerability(node)),
            MakeNodeSafe => Self::cleaned(before, self.patched(before.vulnerability)),
            IsolateNode => Node { isolated: true, ..before },
            ReconnectNode => Node { isolated: false, ..before },
            _ => before,
        }
    }

    fn act_on_node(&mut self, kind: ActionKind, node: u32, effect: &mut ActionEffect) -> Change {
        let before = self.node_state(node);
        let after = match self.rules.hook(Role::Blue, kind as u32) {
            Some(hook) => self.changed_by_hook(hook, node, before),
            None => self.changed_by(kind, node, before),
        };
        effect.vulnerability_before = before.vulnerability;
        effect.vulnerability = after.vulnerability;
        effect.was_isolated = before.isolated;
        if matches!(kind, RestoreNode | MakeNodeSafe) {
            self.remember_cleaning(node);
        }
        Change { node, before, after }
    }

    fn place_decoy(&mut self, edge: Edge) -> Change {
        if self.is_decoy(self.env.location) {
            self.push_red();
        }
        let slot = self.env.next_slot;
        let node = self.layout.nodes + slot;
        self.env.next_slot = (slot + 1) % self.rules.blue.slots;

        let moved = self.is_present(node);
        let before = if moved { self.node_state(node) } else { Node::default() };
        let (base, after) = if moved && !self.rules.blue.fresh_decoys {
            (self.base_vulnerability(node), Node { isolated: false, ..before })
        } else {
            let base = self.random_base(self.draw(For::Blue, 0, 0)[0]);
            (base, Self::cleaned(Node::default(), base))
        };
        self.move_decoy(slot, edge, base);
        if self.rules.blue.fresh_decoys {
            self.set_fields(node, &Default::default());
        }
        Change { node, before, after }
    }

    fn apply(&mut self, Change { node, before, after }: Change) {
        self.update_node(node, before, after);
        if self.env.location == node && !after.compromised {
            self.push_red();
        }
    }

    pub fn play_blue(&mut self, action: Action) -> ActionEffect {
        let mut effect = ActionEffect { kind: action.kind, ..self.no_effect() };
        match action.kind {
            DoNothing => {}
            Scan => self.scan(),
            PlaceDecoy => {
                let change = self.place_decoy(action.edge);
                effect.decoys_full = self.env.placed == self.rules.blue.slots;
                self.apply(change);
            }
            kind => {
                let change = self.act_on_node(kind, action.node, &mut effect);
                self.apply(change);
            }
        }
        effect
    }
}
