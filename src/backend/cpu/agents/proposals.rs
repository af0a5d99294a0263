//! The twin of `shaders/agents/proposals.wgsl`.

use crate::backend::cpu::rules::sight::Neighbours;
use crate::backend::cpu::store::Game;
use crate::scenario::actions::ActionKind::{self, *};
use crate::scenario::record::plane::*;
use crate::scenario::rules::UNIT;

type Proposal = (ActionKind, u32);

#[derive(Clone, Copy, Default)]
pub struct Outlook {
    danger: u32,
    means: u32,
}

impl Game<'_> {
    fn isolates(&self) -> bool {
        self.is_on(IsolateNode) && self.rules.shown.show_links
    }

    pub fn guards_approaches(&self) -> bool {
        self.shows_hops() && !self.isolates()
    }

    fn shown_vulnerability(&self, node: u32) -> u32 {
        if self.rules.shown.show_vulnerability { self.vulnerability(node) } else { UNIT / 2 }
    }

    fn nearness(&self, node: u32, around: Neighbours) -> u32 {
        if self.is_prized(node) { 4 } else { 1 + u32::from(around.prized > 0) }
    }

    pub fn harm_of_spreading(&self, node: u32, around: Neighbours) -> u32 {
        let unseen = around.all - around.seen;
        let is_a_hub = self.isolates() && unseen > 2 && !self.is_prized(node);
        self.nearness(node, around) * if is_a_hub { 24 * unseen } else { 32 + 8 * unseen }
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
    pub fn against_intruder(&self, node: u32, threatened: bool, confirmed: bool) -> Proposal {
        let (hops, shows_units) =
            (self.shown_hops(node).min(12), self.rules.shown.show_vulnerability);
        let units = self.shown_vulnerability(node);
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

    pub fn take_stock(&self) -> Outlook {
        if !self.isolates() {
            return Outlook::default();
        }
        let (seen, nodes) = (self.count_shown(SEEN), self.graph.nodes);
        let losing = self.table(self.graph.losing_counts, 0).clamp(1, nodes);
        let steps_left = self.numbers.max_steps.wrapping_sub(self.env.t).min(0xffff);
        let actions_left = self.layout.defenders * steps_left;
        Outlook {
            danger: 256 * seen.min(losing) / losing,
            means: 256 * actions_left.min(nodes) / nodes,
        }
    }

    fn against_a_source(&self, node: u32, around: Neighbours, outlook: Outlook) -> Proposal {
        let (unseen, each) = (around.all - around.seen, if around.seen > 0 { 38 } else { 52 });
        let cleaning = 1 + each * unseen + 76 * outlook.danger / 256;
        let isolating = if self.is_prized(node) { 0 } else { 70 * unseen };
        let kind = if isolating > cleaning { IsolateNode } else { self.cleaning() };
        (kind, cleaning.max(isolating) * self.nearness(node, around))
    }

    fn as_a_firebreak(&self, node: u32, around: Neighbours, outlook: Outlook) -> Proposal {
        let unseen = (around.all - around.seen).min(4096);
        let may_have_fallen = self.is_shown(ATTACKED, node)
            && self.last_scan() != self.env.t
            && !self.was_just_cleaned(node);
        let threat = 6 * outlook.means
            + u32::from(around.seen > 0) * (3 * 256 + 18 * outlook.means)
            + 12 * 256 * u32::from(may_have_fallen);
        let risk = threat * (8000 + self.shown_vulnerability(node)) / 11000;
        let is_a_way_in = self.is_shown(ENTRY, node) && unseen > 0;
        (IsolateNode, unseen * risk / 256 + u32::from(is_a_way_in) * (8 * unseen + 32))
    }

    fn against_outbreak(&self, node: u32, outlook: Outlook) -> Proposal {
        let is_seen = self.is_shown(SEEN, node);
        if self.is_shown(ISOLATED, node) {
            let value = 1 + (24 * outlook.means + 48 * outlook.danger) / 256;
            return (self.cleaning(), u32::from(is_seen) * value);
        }
        let around = self.shown_neighbours(node);
        let has_attacked = self.layout.is_ranked && self.is_shown(ATTACKING, node);
        if is_seen || has_attacked && !self.was_just_cleaned(node) {
            return self.against_a_source(node, around, outlook);
        }
        self.as_a_firebreak(node, around, outlook)
    }

    pub fn propose(&self, node: u32, outlook: Outlook) -> Proposal {
        if self.isolates() {
            return self.against_outbreak(node, outlook);
        }
        let around = self.shown_neighbours(node);
        if self.guards_approaches() {
            return self.against_intruder(node, around.seen > 0, self.is_confirmed(node));
        }
        let is_isolated = self.is_shown(ISOLATED, node);
        if self.is_shown(SEEN, node) {
            let value = if is_isolated { 16 } else { self.harm_of_spreading(node, around) };
            return (self.cleaning(), value);
        }
        let is_at_risk = around.seen > 0 || self.is_shown(ENTRY, node) || self.is_prized(node);
        let units = self.vulnerability(node);
        let can_harden = self.rules.shown.show_vulnerability && units > self.graph.lower;
        let hardens = is_at_risk && can_harden && !is_isolated;
        (ReduceVulnerability, u32::from(hardens) * (1 + 6 * units / UNIT))
    }

    pub fn value_of_scanning(&self) -> u32 {
        let actions = if self.layout.zoned { 1 } else { self.layout.defenders };
        let stale = actions * (self.env.t - self.last_scan()).min(0xffff);
        if self.isolates() {
            return 4 * stale + 8 * actions * (actions - 1) * u32::from(self.env.t > 0);
        }
        if self.guards_approaches() { 236 + 3 * stale } else { 8 * stale }
    }
}
