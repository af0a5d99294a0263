//! Runs a hook on a set of nodes, many at a time.
//!
//! Unpacking the nodes' facts and packing the answers is more work than most hooks are. So all of it is
//! inlined into one function, which is compiled for each width of vector.

use bytemuck::cast_slice;
use multiversion::multiversion;

use super::run::with_values;
use crate::backend::cpu::store::Game;
use crate::host::bits::nodes_in;
use crate::scenario::hooks::program::{Input, Program, part};
use crate::scenario::hooks::{Hook, Role};
use crate::scenario::record::plane::EDITED;

/// The most words whose nodes are run together.
const WORDS: usize = 8;

/// A value for each node of a word. Unlike `from_fn`, it is sure to be inlined.
#[inline(always)]
pub fn for_a_word<T: Copy + Default>(value: impl Fn(usize) -> T) -> [T; 32] {
    let mut values = [T::default(); 32];
    for (at, out) in values.iter_mut().enumerate() {
        *out = value(at);
    }
    values
}

const BITS: [u32; 32] = {
    let (mut bits, mut at) = ([0; 32], 0);
    while at < 32 {
        (bits[at], at) = (1 << at, at + 1);
    }
    bits
};

/// A truth for each node of a word.
#[inline(always)]
pub fn truths(word: u32) -> [u32; 32] {
    for_a_word(|at| (word & BITS[at] != 0).into())
}

/// The nodes of a word whose numbers are not 0.
#[inline(always)]
pub fn word_of(numbers: &[u32; 32]) -> u32 {
    let mut word = 0;
    for (&number, bit) in numbers.iter().zip(BITS) {
        word |= if number != 0 { bit } else { 0 };
    }
    word
}

/// What a hook gave for the nodes of word `w`. Only what it gave for `nodes` means anything.
pub struct Answers<'a> {
    pub w: u32,
    pub nodes: u32,
    program: &'a Program,
    /// Those of this word are every `stride`th.
    values: &'a [[u32; 32]],
    stride: usize,
}

impl Answers<'_> {
    /// `None` for a part of a node that the hook leaves as it was.
    #[inline(always)]
    pub fn of(&self, part: usize) -> Option<&[u32; 32]> {
        let value = (*self.program.outputs.get(part)?)?;
        Some(&self.values[value * self.stride])
    }

    /// The nodes whose flags or vulnerability a sweep changes.
    #[inline(always)]
    pub fn changed(&self) -> u32 {
        let flips = self.program.changes.map(|value| &self.values[value * self.stride]);
        word_of(flips.unwrap_or(&[0; 32])) & self.nodes
    }

    /// Those of a hook that gives a number or a truth.
    #[inline(always)]
    pub fn numbers(&self) -> &[u32; 32] {
        self.of(0).unwrap_or(&[0; 32])
    }
}

impl Game<'_> {
    /// For a word that runs past the end of a table. Inlined, it would keep the others from vectors.
    #[inline(never)]
    fn last_vulnerabilities(&self, w: u32) -> [u32; 32] {
        let mut units = [0; 32];
        for node in nodes_in(w, self.present(w)) {
            units[node as usize % 32] = self.vulnerability(node);
        }
        units
    }

    /// One part of each node of word `w`. It is right only for those that are present.
    #[inline(always)]
    fn facts_in(&self, role: Role, part: usize, w: u32) -> [u32; 32] {
        match part {
            ..part::VULNERABILITY => truths(self.flag_for(role, part, w)),
            part::VULNERABILITY => {
                let loaded = cast_slice(&self.tables[self.graph.vulnerabilities as usize..]);
                let whole = |table| <[u16]>::get(table, 32 * w as usize..)?.first_chunk::<32>();
                let (Some(loaded), Some(own)) = (whole(loaded), whole(self.own)) else {
                    return self.last_vulnerabilities(w);
                };
                let edited = self.word(EDITED, w);
                for_a_word(|at| {
                    let (loaded, own) = (u32::from(loaded[at]), u32::from(own[at]));
                    if edited & BITS[at] != 0 { own } else { loaded }
                })
            }
            _ => {
                let bytes = &self.fields()[self.field_word(part, w)];
                for_a_word(|at| bytes[at].into())
            }
        }
    }

    /// The nodes of word `w`, but for those that are at rest.
    #[inline(always)]
    fn awake(&self, hook: &Hook, w: u32) -> u32 {
        let Some(parts) = hook.wakers else { return u32::MAX };
        let mut nodes = 0;
        for part in nodes_in(0, parts).map(|part| part as usize) {
            nodes |= match part {
                ..part::OWN => self.flag_for(hook.role, part, w),
                _ => match &self.fields()[self.field_word(part, w)] {
                    bytes if *bytes == [0; 32] => 0,
                    bytes => word_of(&for_a_word(|at| bytes[at].into())),
                },
            };
        }
        nodes
    }

    /// Runs a hook on a set of present nodes, but for those that are at rest. It passes on what the
    /// hook gave for each word that has any of the others.
    pub fn visit(&self, hook: &Hook, set: impl Fn(u32) -> u32, take: impl FnMut(Answers)) {
        let (program, busy) = (&hook.program, busy_words(self, hook, set));
        // Few nodes would leave most of a long vector idle.
        if busy.len() < WORDS / 2 {
            with_values::<32, _>(program, |values| visit(self, hook, values, &busy, take));
        } else {
            with_values::<{ 32 * WORDS }, _>(program, |values| {
                visit(self, hook, values, &busy, take)
            });
        }
    }
}

/// Each word that has nodes to visit, with those nodes.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512dq", "x86_64+avx2"))]
fn busy_words<Set: Fn(u32) -> u32>(game: &Game<'_>, hook: &Hook, set: Set) -> Vec<(u32, u32)> {
    let mut busy = Vec::with_capacity(game.words().len());
    for w in game.words() {
        let nodes = game.awake(hook, w) & set(w);
        if nodes != 0 {
            busy.push((w, nodes));
        }
    }
    busy
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512dq", "x86_64+avx2"))]
fn visit<const NODES: usize, Take: FnMut(Answers<'_>)>(
    game: &Game<'_>,
    hook: &Hook,
    values: &mut [[u32; NODES]],
    busy: &[(u32, u32)],
    take: Take,
) {
    let (program, stride, mut take) = (&hook.program, NODES / 32, take);
    let (mut live, mut faults) = ([0; NODES], None);
    let needs_live = program.turns.is_some() || program.asks(|_| true);
    for words in busy.chunks(stride) {
        let is_stale = faults.replace(game.faults.get()) != Some(game.faults.get());
        for &(value, input) in &program.inputs {
            match input {
                Input::Argument(_) => {
                    for (&(w, _), out) in words.iter().zip(values[value].as_chunks_mut().0) {
                        *out = for_a_word(|at| 32 * w + at as u32);
                    }
                }
                Input::Me(part) => {
                    for (&(w, _), out) in words.iter().zip(values[value].as_chunks_mut().0) {
                        *out = game.facts_in(hook.role, part, w);
                    }
                }
                _ if is_stale => values[value].fill(game.common(input)),
                _ => {}
            }
        }
        if needs_live {
            for (index, out) in live.as_chunks_mut().0.iter_mut().enumerate() {
                *out = truths(words.get(index).map_or(0, |&(_, nodes)| nodes));
            }
        }
        game.run(hook, values, &live);
        for (index, &(w, nodes)) in words.iter().enumerate() {
            let values = &values.as_flattened().as_chunks().0[index..];
            take(Answers { w, nodes, program, values, stride });
        }
    }
}
