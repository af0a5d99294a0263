//! The twin of `shaders/store/groups.wgsl`.

use super::Game;
use crate::scenario::record::plane::*;
use crate::scenario::rules::{NONE, Origin};

#[derive(Clone, Copy)]
pub enum Group {
    Candidates,
    PossibleEntries,
    PossibleHighValues,
    MarkedNodes,
    CompromisedEntries,
    OwnNodes,
    WithinReach,
    DistantEntries,
}

impl Game<'_> {
    pub fn find_candidates(&mut self) {
        if self.rules.red.attack_origin == Origin::FromLocation {
            self.mark_only_neighbours(self.env.location);
        }
    }

    #[inline]
    pub fn candidates(&self, w: u32) -> u32 {
        let near = match self.rules.red.attack_origin {
            Origin::FromAnywhere => self.word(EXPOSED, w),
            Origin::FromLocation => self.marked[w as usize],
            Origin::FromNowhere => 0,
        };
        (self.word(ENTRY, w) | near) & self.safe(w)
    }

    pub fn entry_pool(&self, w: u32) -> u32 {
        match self.graph.entry_pool {
            NONE => NONE,
            pool => self.table_word(pool, w),
        }
    }

    #[inline]
    pub fn members(&self, group: Group, w: u32) -> u32 {
        let free = || self.present(w) & !self.word(ENTRY, w);
        match group {
            Group::Candidates => self.candidates(w),
            Group::WithinReach => self.candidates(w) | self.word(COMPROMISED, w),
            Group::MarkedNodes => self.marked[w as usize],
            Group::CompromisedEntries => self.word(ENTRY, w) & self.word(COMPROMISED, w),
            Group::OwnNodes => self.present(w) & self.zone(w),
            Group::PossibleEntries => free() & self.entry_pool(w),
            Group::DistantEntries => free() & self.marked[w as usize],
            Group::PossibleHighValues => {
                let allowed = match (self.graph.furthest, self.graph.high_value_pool) {
                    (1.., _) => self.marked[w as usize],
                    (_, NONE) => NONE,
                    (_, pool) => self.table_word(pool, w),
                };
                free() & allowed & !self.word(HIGH_VALUE, w)
            }
        }
    }

    pub fn count_members(&self, group: Group) -> u32 {
        self.words().map(|w| self.members(group, w).count_ones()).sum()
    }
}
