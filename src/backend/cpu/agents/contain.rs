//! The twin of `shaders/agents/contain.wgsl`.

use crate::backend::cpu::rules::sight::Neighbours;
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::groups::Group;
use crate::backend::cpu::store::ranking::{PLACES, key_of};
use crate::host::bits::nodes_in;
use crate::scenario::actions::ActionKind::{self, *};
use crate::scenario::record::plane::*;
use crate::scenario::rules::{NONE, UNIT};

const SCANNING: u32 = PLACES - 1;

impl Game<'_> {
    fn isolates(&self) -> bool {
        self.is_on(IsolateNode) && self.rules.shown.show_links
    }

    pub fn guards_approaches(&self) -> bool {
        self.shows_hops() && !self.isolates()
    }

    pub fn doing_nothing(&self) -> u32 {
        if self.is_on(DoNothing) { self.layout.plain_actions - 1 } else { self.layout.actions }
    }

    pub fn camp(&mut self) -> u32 {
        for w in self.words() {
            self.marked[w as usize] = self.shown(ENTRY, w) & self.actionable(w);
        }
        let turn = match self.layout.zoned {
            true => self.env.t,
            false => self.env.t.wrapping_mul(self.layout.defenders).wrapping_add(self.actor),
        };
        let node =
            self.pick_in_turn(Group::MarkedNodes, turn).filter(|_| self.is_on(self.cleaning()));
        node.map_or(self.doing_nothing(), |node| self.encode(self.cleaning(), node))
    }

    pub fn against_spreading(&self, node: u32, around: Neighbours) -> (ActionKind, u32) {
        let unseen = around.all - around.seen;
        let nearness = if self.is_prized(node) { 4 } else { 1 + u32::from(around.prized > 0) };
        if self.isolates() && unseen > 2 && !self.is_prized(node) {
            return (IsolateNode, 24 * unseen * nearness);
        }
        (self.cleaning(), (32 + 8 * unseen) * nearness)
    }

    #[inline]
    pub fn suspicion(signs: [bool; 3]) -> u32 {
        let [threatened, attacked, entry] = signs.map(u32::from);
        1 + 6 * threatened + 5 * attacked + 6 * entry
    }

    fn is_confirmed(&self, node: u32) -> bool {
        self.is_shown(SEEN, node) && self.steps_seen(node) > self.env.t - self.last_scan()
    }

    #[inline]
    pub fn against_intruder(
        &self,
        node: u32,
        threatened: bool,
        confirmed: bool,
    ) -> (ActionKind, u32) {
        let (hops, shows_units) =
            (self.shown_hops(node).min(12), self.rules.shown.show_vulnerability);
        let units = if shows_units { self.vulnerability(node) } else { UNIT / 2 };
        let [seen, attacking, attacked, entry] =
            [SEEN, ATTACKING, ATTACKED, ENTRY].map(|plane| u32::from(self.is_shown(plane, node)));
        let [threatened, confirmed] = [threatened, confirmed].map(u32::from);
        let signs = 38 * seen + 36 * confirmed + 68 * attacking + 34 * attacked;
        let evidence = (signs + 24 * entry + 15 * threatened + 5 * units / UNIT).min(72);
        let can_clean = hops > 0 && self.is_on(self.cleaning());
        let cleaning =
            u32::from(can_clean) * (218 + evidence + 10 * u32::from(hops == 1) - 17 * hops);
        let can_harden =
            self.is_on(ReduceVulnerability) && shows_units && units > self.graph.lower + UNIT / 20;
        let hardening = u32::from(can_harden)
            * (228 + 5 * entry + 13 * units / UNIT - 6 * threatened - 10 * hops);
        let kind = if hardening > cleaning { ReduceVulnerability } else { self.cleaning() };
        (kind, cleaning.max(hardening))
    }

    fn propose(&self, node: u32) -> (ActionKind, u32) {
        if self.guards_approaches() {
            return self.against_intruder(
                node,
                self.shown_neighbours(node).seen > 0,
                self.is_confirmed(node),
            );
        }
        if self.is_shown(ISOLATED, node) {
            return (self.cleaning(), 16 * u32::from(self.is_shown(SEEN, node)));
        }
        let around = self.shown_neighbours(node);
        if self.is_shown(SEEN, node) {
            return self.against_spreading(node, around);
        }
        if self.isolates() {
            let signs =
                [around.seen > 0, self.is_shown(ATTACKED, node), self.is_shown(ENTRY, node)];
            return (IsolateNode, (around.all - around.seen) * Self::suspicion(signs));
        }
        let is_at_risk = around.seen > 0 || self.is_shown(ENTRY, node) || self.is_prized(node);
        let units = self.vulnerability(node);
        let hardens = is_at_risk && self.rules.shown.show_vulnerability && units > self.graph.lower;
        (ReduceVulnerability, u32::from(hardens) * (1 + 6 * units / UNIT))
    }

    fn unchosen_key(&self, node: u32, salt: [u32; 2]) -> u32 {
        let (kind, value) = self.propose(node);
        let key = key_of(value, node, salt);
        if self.is_on(kind) && key < self.last_choice { key } else { 0 }
    }

    /// The key, and its node.
    fn best_unchosen(&self, salt: [u32; 2]) -> (u32, u32) {
        let listed = self.focus_list().iter().copied().filter(|&node| node != NONE);
        let words = self.words().take_while(|_| self.layout.focus == 0);
        let nodes = listed.chain(words.flat_map(|w| nodes_in(w, self.present(w) & self.zone(w))));
        nodes.map(|node| (self.unchosen_key(node, salt), node)).max().unwrap_or_default()
    }

    fn value_of_scanning(&self) -> u32 {
        let actions = if self.layout.zoned { 1 } else { self.layout.defenders };
        let stale = actions * (self.env.t - self.last_scan()).min(0xffff);
        if self.guards_approaches() { 236 + 3 * stale } else { 8 * stale }
    }

    pub fn contain(&mut self) -> u32 {
        self.update_shown_hops();
        let (salt, layout) = (self.ranking_salt(), self.layout);
        let scanning = key_of(self.value_of_scanning(), SCANNING, salt);
        let may_scan = self.is_on(Scan) && scanning < self.last_choice;
        let (key, node) = self.best_unchosen(salt).max((scanning * u32::from(may_scan), SCANNING));
        self.last_choice = key;
        match (key, node) {
            (0, _) if self.is_on(DoNothing) || !self.is_on(Scan) => self.doing_nothing(),
            (0, _) | (_, SCANNING) => layout.decoy_actions,
            _ => self.encode(self.propose(node).0, node),
        }
    }
}
