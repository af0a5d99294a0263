//! The twin of `shaders/hooks/facts.wgsl`.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::backend::cpu::store::Game;
use crate::scenario::hooks::layout::scratch::{ONCE_COMPROMISED, ONCE_SEEN};
use crate::scenario::hooks::program::part;
use crate::scenario::hooks::{MOST_FIELDS, Role};
use crate::scenario::record::plane::*;

/// The words of a hook's `Node`.
pub type Facts = [u32; part::OWN + MOST_FIELDS];

impl Game<'_> {
    fn lines(&self, first: u32, count: u32) -> Range<usize> {
        (first * self.layout.words) as usize..((first + count) * self.layout.words) as usize
    }

    pub fn scratch(&self, plane: usize) -> &[u32] {
        &self.hooked[self.lines(self.rules.hooks.scratch_line + plane as u32, 1)]
    }

    pub fn scratch_mut(&mut self, plane: usize) -> &mut [u32] {
        let words = self.lines(self.rules.hooks.scratch_line + plane as u32, 1);
        &mut self.hooked[words]
    }

    /// Every field, as a byte for each node of each word.
    #[inline]
    pub fn fields(&self) -> &[[u8; 32]] {
        cast_slice(&self.hooked[self.lines(0, self.rules.hooks.scratch_line)])
    }

    pub fn fields_mut(&mut self) -> &mut [[u8; 32]] {
        let words = self.lines(0, self.rules.hooks.scratch_line);
        cast_slice_mut(&mut self.hooked[words])
    }

    /// Where one of a node's parts, which is a field, lies among those.
    pub fn field_word(&self, part: usize, w: u32) -> usize {
        (part - part::OWN) * self.layout.words as usize + w as usize
    }

    pub fn set_fields(&mut self, node: u32, facts: &Facts) {
        let own = facts.iter().enumerate().skip(part::OWN);
        for (part, &value) in own.take(self.rules.hooks.own_fields as usize) {
            let at = self.field_word(part, node / 32);
            self.fields_mut()[at][node as usize % 32] = value as u8;
        }
    }

    pub fn clear_fields(&mut self) {
        self.fields_mut().fill([0; 32]);
    }

    #[inline]
    pub fn recall_turn(&mut self) {
        if self.rules.hooks.recalls_turn {
            for (once, plane) in [(ONCE_COMPROMISED, COMPROMISED), (ONCE_SEEN, SEEN)] {
                let words = self.lines(self.rules.hooks.scratch_line + once as u32, 1);
                self.hooked[words].copy_from_slice(self.planes[plane]);
            }
        }
    }

    /// A word of the plane of one of a node's three flags, as a hook of this role sees it.
    #[inline(always)]
    pub fn flag_for(&self, role: Role, flag: usize, w: u32) -> u32 {
        if role == Role::AttackChance && flag != part::ISOLATED {
            return self.scratch([ONCE_COMPROMISED, ONCE_SEEN][flag])[w as usize];
        }
        self.word([COMPROMISED, SEEN, ISOLATED][flag], w)
    }

    /// One part of a node that is present.
    pub fn fact(&self, role: Role, node: u32, part: usize) -> u32 {
        match part {
            ..part::VULNERABILITY => self.flag_for(role, part, node / 32) >> (node % 32) & 1,
            part::VULNERABILITY => self.vulnerability(node),
            _ => self.fields()[self.field_word(part, node / 32)][node as usize % 32].into(),
        }
    }

    pub fn facts_of(&self, node: u32) -> Facts {
        let parts = part::OWN + self.rules.hooks.own_fields as usize;
        std::array::from_fn(|part| if part < parts { self.fact(Role::Blue, node, part) } else { 0 })
    }
}
