//! The twin of `shaders/agents/proposals.wgsl`.

use super::outbreak::{Outlook, Proposal};
use crate::backend::cpu::store::Game;
use crate::scenario::actions::ActionKind::*;
use crate::scenario::record::plane::*;
use crate::scenario::rules::UNIT;

impl Game<'_> {
    pub fn guards_approaches(&self) -> bool {
        self.shows_hops() && !self.isolates()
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

    pub fn propose(&self, node: u32, outlook: Outlook) -> Proposal {
        let around = self.shown_neighbours(node);
        if self.isolates() {
            return self.against_outbreak(node, around, outlook);
        }
        if self.guards_approaches() {
            return self.against_intruder(node, around.seen > 0, self.is_confirmed(node));
        }
        let is_isolated = self.is_shown(ISOLATED, node);
        if self.is_shown(SEEN, node) {
            let harm = (32 + 8 * (around.all - around.seen)) * self.nearness(node, around);
            return (self.cleaning(), if is_isolated { 16 } else { harm });
        }
        let is_at_risk = around.seen > 0 || self.is_shown(ENTRY, node) || self.is_prized(node);
        let units = self.vulnerability(node);
        let can_harden = self.rules.shown.show_vulnerability && units > self.graph.lower;
        let hardens = is_at_risk && can_harden && !is_isolated;
        (ReduceVulnerability, u32::from(hardens) * (1 + 6 * units / UNIT))
    }

    pub fn value_of_scanning(&self) -> u32 {
        let actions = self.own_actions();
        let stale = actions * (self.env.t - self.last_scan()).min(0xffff);
        if self.isolates() {
            let each = if self.in_a_duel() { 20 } else { 10 };
            return each * stale + 11 * actions * (actions - 1) * u32::from(self.env.t > 0);
        }
        if self.guards_approaches() { 236 + 3 * stale } else { 8 * stale }
    }
}
