//! The twin of `shaders/agents/outbreak.wgsl`.

use crate::backend::cpu::rules::sight::Neighbours;
use crate::backend::cpu::store::Game;
use crate::scenario::actions::ActionKind::{self, *};
use crate::scenario::actions::RedActionKind;
use crate::scenario::record::plane::*;
use crate::scenario::rules::{Attacker, UNIT};

pub type Proposal = (ActionKind, u32);

#[derive(Clone, Copy, Default)]
pub struct Outlook {
    danger: u32,
    means: u32,
    price: u32,
}

fn frailty(units: u32) -> u32 {
    256 * 8740 / (15000 - units)
}

impl Game<'_> {
    pub fn isolates(&self) -> bool {
        self.is_on(IsolateNode) && self.rules.shown.show_links
    }

    pub fn in_a_duel(&self) -> bool {
        self.rules.red.attacker == Attacker::Agent
    }

    pub fn shown_vulnerability(&self, node: u32) -> u32 {
        if self.rules.shown.show_vulnerability { self.vulnerability(node) } else { UNIT / 2 }
    }

    pub fn nearness(&self, node: u32, around: Neighbours) -> u32 {
        if self.is_prized(node) { 4 } else { 1 + u32::from(around.prized > 0) }
    }

    pub fn take_stock(&self) -> Outlook {
        if !self.isolates() {
            return Outlook::default();
        }
        let room = self.room_beside(self.shown_down());
        let (left, actions) = (self.actions_left(), self.own_actions());
        let price = 3 + if self.in_a_duel() { 520 } else { 350 } * actions / room;
        Outlook {
            danger: 256 * 8 * actions / (8 * actions + room),
            means: 256 * left / (left + self.graph.nodes),
            price: u32::from(self.rules.score.counts_isolated) * price,
        }
    }

    fn as_a_firebreak(&self, node: u32, around: Neighbours, outlook: Outlook) -> u32 {
        let degree = around.all.min(4096);
        let weight = if self.rules.score.counts_isolated { 11 } else { 14 };
        let each = weight * outlook.means * frailty(self.shown_vulnerability(node)) / 256;
        let is_a_way_in = self.is_shown(ENTRY, node) && degree > 0;
        let as_a_way_in = if self.in_a_duel() { 6 * degree } else { 11 * degree + 35 };
        degree * each / 256 + u32::from(is_a_way_in) * as_a_way_in
    }

    fn against_a_source(&self, node: u32, around: Neighbours, outlook: Outlook) -> Proposal {
        let (unseen, each) = (around.all - around.seen, if around.seen > 0 { 19 } else { 50 });
        let cleaning = 16 + each * unseen + 145 * outlook.danger / 256;
        let saved = 78 * unseen + self.as_a_firebreak(node, around, outlook);
        let isolating = if self.is_prized(node) { 0 } else { saved.saturating_sub(outlook.price) };
        let kind = if isolating > cleaning { IsolateNode } else { self.cleaning() };
        (kind, cleaning.max(isolating) * self.nearness(node, around))
    }

    fn for_a_bystander(&self, node: u32, around: Neighbours, outlook: Outlook) -> Proposal {
        let (unseen, units) =
            ((around.all - around.seen).min(4096), self.shown_vulnerability(node));
        let may_have_fallen = self.is_shown(ATTACKED, node)
            && self.last_scan() != self.env.t
            && !self.was_just_cleaned(node);
        let [threatened, entry] = [around.seen > 0, self.is_shown(ENTRY, node)].map(u32::from);
        let threat =
            threatened * (6 * 256 + 8 * outlook.means) + 9 * 256 * u32::from(may_have_fallen);
        let saved = self.as_a_firebreak(node, around, outlook)
            + unseen * (threat * frailty(units) / 256) / 256;
        let isolating = saved.saturating_sub(outlook.price);

        let hardened = units.max(self.graph.lower + UNIT / 5) - UNIT / 5;
        let gain = unseen * frailty(units).saturating_sub(frailty(hardened));
        let exposure = 9 * outlook.means / 2 + 4 * 256 * threatened + 2 * 256 * entry;
        let tries_all = self.rules.red.has(RedActionKind::RandomInfect);
        let over = u32::from(tries_all) * units.saturating_sub(6 * UNIT / 10);
        let can_harden =
            self.is_on(ReduceVulnerability) && self.rules.shown.show_vulnerability && gain > 0;
        let hardening = u32::from(can_harden)
            * (1 + gain * exposure / 0x10000 + 120 * over * over / (UNIT * UNIT));
        let kind = if hardening > isolating { ReduceVulnerability } else { IsolateNode };
        (kind, isolating.max(hardening))
    }

    fn for_an_isolated_node(&self, node: u32, around: Neighbours, outlook: Outlook) -> Proposal {
        let each = if self.in_a_duel() { 20 } else { 7 };
        let worth = self.as_a_firebreak(node, around, outlook) + each * around.all / 2;
        let release =
            u32::from(self.is_on(ReconnectNode)) * outlook.price.saturating_sub(worth) / 2;
        if !self.is_shown(SEEN, node) {
            return (ReconnectNode, release);
        }
        let is_bait = self.is_shown(ENTRY, node) && !self.in_a_duel();
        let value = match self.rules.score.counts_isolated {
            true => 5 * release / 8,
            false => 1 + 50 * outlook.danger / 256,
        };
        (self.cleaning(), u32::from(is_bait) * (28 / self.own_actions()) + value)
    }

    pub fn against_outbreak(&self, node: u32, around: Neighbours, outlook: Outlook) -> Proposal {
        if self.is_shown(ISOLATED, node) {
            return self.for_an_isolated_node(node, around, outlook);
        }
        let has_attacked = self.layout.is_ranked && self.is_shown(ATTACKING, node);
        if self.is_shown(SEEN, node) || has_attacked && !self.was_just_cleaned(node) {
            return self.against_a_source(node, around, outlook);
        }
        self.for_a_bystander(node, around, outlook)
    }
}
