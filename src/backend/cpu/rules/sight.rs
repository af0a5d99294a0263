//! The twin of `shaders/rules/sight.wgsl`.

use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::graph::{OUTWARD, Row, bit_in};
use crate::backend::cpu::store::ranking::PLACES;
use crate::host::bits::bit;
use crate::scenario::record::plane::*;
use crate::scenario::rules::NONE;

/// How many of a node's neighbours blue is shown, and how many of them as seen, and as prized.
#[derive(Clone, Copy, Default)]
pub struct Neighbours {
    pub all: u32,
    pub seen: u32,
    pub prized: u32,
}

impl Game<'_> {
    #[inline]
    pub fn shows(&self, plane: usize) -> bool {
        let shown = &self.rules.shown;
        match plane {
            SEEN => shown.show_seen,
            ATTACKED => shown.show_attacked,
            ATTACKING => shown.show_attacking,
            ENTRY => shown.show_entry,
            HIGH_VALUE => shown.show_high_value,
            ISOLATED => shown.show_links,
            _ => false,
        }
    }

    #[inline]
    pub fn shown(&self, plane: usize, w: u32) -> u32 {
        match plane {
            _ if !self.shows(plane) => 0,
            SEEN => (self.word(SEEN, w) | self.alarmed_word(w)) & self.zone(w),
            _ => self.word(plane, w) & self.zone(w),
        }
    }

    #[inline]
    pub fn shown_goal(&self, w: u32) -> u32 {
        if self.rules.shown.show_goal { bit_in(w, self.graph.goal) & self.zone(w) } else { 0 }
    }

    #[inline]
    pub fn prized(&self, w: u32) -> u32 {
        self.shown(HIGH_VALUE, w) | self.shown_goal(w)
    }

    pub fn is_shown(&self, plane: usize, node: u32) -> bool {
        self.shown(plane, node / 32) & bit(node) != 0
    }

    pub fn is_prized(&self, node: u32) -> bool {
        self.prized(node / 32) & bit(node) != 0
    }

    pub fn shows_hops(&self) -> bool {
        let shown = &self.rules.shown;
        self.rules.red.seeks_high_values
            && shown.show_high_value
            && shown.show_links
            && !self.layout.zoned
    }

    pub fn update_shown_hops(&mut self) {
        if self.shows_hops() {
            self.update_hops();
        }
    }

    #[inline]
    pub fn shown_hops(&self, node: u32) -> u32 {
        if self.shows_hops() { self.hops_of(node) } else { NONE }
    }

    #[inline]
    fn shown_link(&self, row: Row, index: usize) -> (u32, u32) {
        if !self.layout.zoned_summaries {
            return self.link(row, index);
        }
        let (w, mask) = self.wire(row, index);
        (w, mask & !self.shown(ISOLATED, w))
    }

    pub fn shown_in(&self, row: Row) -> Neighbours {
        let length = if self.rules.shown.show_links { row.length } else { 0 };
        let links = (0..length).map(|index| self.shown_link(row, index));
        links.fold(Neighbours::default(), |sum, (w, mask)| Neighbours {
            all: sum.all + mask.count_ones(),
            seen: sum.seen + (mask & self.shown(SEEN, w)).count_ones(),
            prized: sum.prized + (mask & self.prized(w)).count_ones(),
        })
    }

    pub fn shown_neighbours(&self, node: u32) -> Neighbours {
        self.shown_in(self.wires(node, OUTWARD))
    }

    pub fn own_actions(&self) -> u32 {
        if self.layout.zoned { 1 } else { self.layout.defenders }
    }

    pub fn shown_down(&self) -> u32 {
        let counts_isolated = self.rules.score.counts_isolated;
        let isolated = |w| if counts_isolated { self.shown(ISOLATED, w) } else { 0 };
        self.words().map(|w| (self.shown(SEEN, w) | isolated(w)).count_ones()).sum()
    }

    pub fn room_beside(&self, down: u32) -> u32 {
        let zones = self.layout.defenders / self.own_actions();
        let losing = self.table(self.graph.losing_counts, 0).min(self.graph.nodes) / zones;
        losing.saturating_sub(down).max(1)
    }

    pub fn actions_left(&self) -> u32 {
        let steps_left = self.numbers.max_steps.wrapping_sub(self.env.t).min(0xffff);
        (self.layout.defenders * steps_left).min(PLACES)
    }

    pub fn known_to_red(&self, w: u32) -> u32 {
        if self.red.red_sees_network {
            return self.present(w);
        }
        self.word(COMPROMISED, w) | self.candidates(w) | self.word(ENTRY, w)
    }
}
