//! The twin of `shaders/observe/ranked_list.wgsl`. It ranks every node, and so needs no tiers.

use std::cmp::Reverse;

use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::graph::OUTWARD;
use crate::backend::cpu::store::ranking::{PLACES, key_of};
use crate::host::bits::{bit, nodes_in};
use crate::scenario::actions::ActionKind::ReconnectNode;
use crate::scenario::record::plane::*;
use crate::scenario::rules::NONE;
use crate::scenario::tables::EXACTLY_RANKED;

/// Nodes, each after its key.
type Keyed = Vec<(Reverse<u32>, u32)>;

/// Moves the best of a class to the end of the list, up to its quota and the list's room.
fn take(class: &mut Keyed, quota: usize, list: &mut &mut [u32]) {
    let count = quota.min(list.len()).min(class.len());
    if count < class.len() {
        class.select_nth_unstable(count);
    }
    class[..count].sort_unstable();
    let places = list.split_off_mut(..count).unwrap_or_default();
    places.iter_mut().zip(class.drain(..count)).for_each(|(place, (_, node))| *place = node);
}

/// Drops all but the best `count` of a class that has more. Returns a key that none of those is below.
fn keep_best(class: &mut Keyed, count: usize) -> u32 {
    let Reverse(floor) = class.select_nth_unstable(count).1.0;
    class.truncate(count);
    floor
}

fn suspicion(signs: [bool; 3]) -> u32 {
    let [threatened, attacked, entry] = signs.map(u32::from);
    1 + 6 * threatened + 5 * attacked + 6 * entry
}

impl Game<'_> {
    pub fn quiet(&self, w: u32) -> u32 {
        self.present(w) & self.zone(w) & !self.shown(SEEN, w) & !self.shown(ISOLATED, w)
    }

    pub fn mark_threatened(&mut self) {
        self.marked.fill(0);
        for w in self.words().filter(|_| self.rules.shown.show_links) {
            nodes_in(w, self.shown(SEEN, w)).for_each(|node| self.mark_neighbours(node, OUTWARD));
        }
    }

    #[inline]
    pub fn shown_standing(&self, node: u32) -> [u32; 2] {
        if self.rules.shown.show_links { self.standing(node) } else { [0; 2] }
    }

    fn value_of_a_source(&self, node: u32) -> u32 {
        let around = self.shown_neighbours(node);
        let unseen = around.all - around.seen;
        let is_a_hub = self.isolates() && unseen > 2 && !self.is_prized(node);
        self.nearness(node, around) * if is_a_hub { 24 * unseen } else { 32 + 8 * unseen }
    }

    fn value_in_isolation(&self, node: u32) -> u32 {
        let value = 256 - self.shown_standing(node)[0].min(254);
        match (self.is_shown(ENTRY, node), self.is_shown(SEEN, node)) {
            (true, true) => 256 + value,
            (true, false) => 1,
            (false, _) => value,
        }
    }

    pub fn fill_ranked_list(&mut self) {
        let salt = self.ranking_salt();
        let [mut spreading, mut in_quarantine, mut reconnectable]: [Keyed; 3] = Default::default();
        let all = self.layout.focus as usize;
        let (mut remaining, mut floor) = (Keyed::with_capacity(2 * all + 32), 0);
        for w in self.words() {
            if remaining.len() > 2 * all {
                floor = keep_best(&mut remaining, all);
            }
            let [seen, isolated, prized] =
                [self.shown(SEEN, w), self.shown(ISOLATED, w), self.prized(w)];
            let signs = [self.marked[w as usize], self.shown(ATTACKED, w), self.shown(ENTRY, w)];
            let keyed = |value, node| (Reverse(key_of(value, node, salt)), node);
            let noted = self.needing_attention(w);
            if self.guards_approaches() {
                let value = |node| {
                    self.against_intruder(node, signs[0] & bit(node) != 0, false)
                        .1
                        .max(1 + (noted >> (node % 32) & 1))
                };
                remaining.extend(nodes_in(w, self.present(w)).map(|node| keyed(value(node), node)));
                continue;
            }
            let bonus = |node| if prized & bit(node) != 0 { EXACTLY_RANKED } else { 0 };
            let by_degree = |node, signs: [u32; 3]| {
                let weight = suspicion(signs.map(|nodes| nodes & bit(node) != 0));
                let attention = 8 * EXACTLY_RANKED * ((noted & !seen) >> (node % 32) & 1);
                keyed(self.shown_standing(node)[0].max(1) * weight + bonus(node) + attention, node)
            };
            let by_threat = |node| keyed(self.value_of_a_source(node), node);
            let by_safety = |node| keyed(self.value_in_isolation(node) + bonus(node), node);
            spreading.extend(nodes_in(w, seen & !isolated).map(by_threat));
            in_quarantine.extend(nodes_in(w, seen & isolated).map(by_safety));
            reconnectable.extend(nodes_in(w, !seen & isolated & !noted).map(by_safety));
            // Most nodes show no sign, and have too few neighbours to pass the floor.
            let plain = self.quiet(w) & !(signs[0] | signs[1] | signs[2] | prized | noted);
            let has_a_chance = |&node: &u32| self.shown_standing(node)[0].max(1) >= floor / PLACES;
            let hopeful =
                nodes_in(w, plain).filter(has_a_chance).map(|node| by_degree(node, [0; 3]));
            let suspects = nodes_in(w, (self.quiet(w) | noted & !seen) & !plain);
            let is_above = |&(Reverse(key), _): &(Reverse<u32>, u32)| key > floor;
            remaining.extend(hopeful.filter(is_above));
            remaining.extend(suspects.map(|node| by_degree(node, signs)).filter(is_above));
        }
        let (places, reconnects) = (self.focus_places(), self.is_on(ReconnectNode));
        let list = &mut &mut self.focus[places];
        take(&mut spreading, (3 * all).div_ceil(8), list);
        take(&mut in_quarantine, (all + 5) / 8, list);
        take(&mut reconnectable, usize::from(reconnects) * ((all + 4) / 8), list);
        remaining.append(&mut spreading);
        take(&mut remaining, all, list);
        list.fill(NONE);
    }
}
