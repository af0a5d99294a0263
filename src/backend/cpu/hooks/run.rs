//! Gives a hook's program its inputs, and runs it on one node or on a set of them.

use std::array::from_fn;
use std::cell::RefCell;

use bytemuck::{cast_slice, cast_slice_mut};

use super::facts::Facts;
use super::machine::{World, run};
use crate::backend::cpu::store::Game;
use crate::host::bits::nodes_in;
use crate::scenario::hooks::program::{Input, Program, part};
use crate::scenario::hooks::{Hook, MOST_TURNS, Role, TURNS_A_NODE, TURNS_A_STEP};
use crate::scenario::record::plane::EDITED;

/// The most words whose nodes are run together.
const WORDS: usize = 8;

/// Vectors are loaded faster where they don't cross a line of the cache.
#[repr(C, align(64))]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Line([u32; 16]);

thread_local! {
    static VALUES: RefCell<Vec<Line>> = const { RefCell::new(Vec::new()) };
}

fn with_values<const COUNT: usize, T>(
    program: &Program,
    work: impl FnOnce(&mut [[u32; COUNT]]) -> T,
) -> T {
    VALUES.with_borrow_mut(|lines| {
        lines.resize(lines.len().max((program.values * COUNT).div_ceil(16)), Line([0; 16]));
        work(cast_slice_mut::<_, u32>(lines).as_chunks_mut().0)
    })
}

const BITS: [u32; 32] = {
    let (mut bits, mut at) = ([0; 32], 0);
    while at < 32 {
        (bits[at], at) = (1 << at, at + 1);
    }
    bits
};

/// A truth for each node of a word.
pub fn truths(word: u32) -> [u32; 32] {
    from_fn(|at| (word & BITS[at] != 0).into())
}

/// The inverse.
pub fn word_of(truths: &[u32; 32]) -> u32 {
    (0..32).fold(0, |word, at| word | BITS[at] & truths[at].wrapping_neg())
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
    pub fn of(&self, part: usize) -> Option<&[u32; 32]> {
        let value = (*self.program.outputs.get(part)?)?;
        Some(&self.values[value * self.stride])
    }

    /// Those of a hook that gives a number or a truth.
    pub fn numbers(&self) -> &[u32; 32] {
        self.of(0).unwrap_or(&[0; 32])
    }
}

impl Game<'_> {
    /// An input that is the same for every node.
    fn common(&self, input: Input) -> u32 {
        match input {
            Input::Constant(word) => word,
            Input::Setting(index) => self.scenario.varying.own(index, self.tables, self.env),
            Input::NodeCount => self.graph.nodes,
            Input::StepsPlayed => self.env.t,
            Input::MostTurns if self.faults.get() == 0 => MOST_TURNS,
            Input::MostTurns | Input::Argument(_) | Input::Me(_) => 0,
        }
    }

    fn run<const COUNT: usize>(
        &self,
        hook: &Hook,
        values: &mut [[u32; COUNT]],
        live: &[u32; COUNT],
    ) {
        let world = World {
            answer: &|question, node, other| self.answer(hook.role, question, node, other),
            moment: [self.env.episode, self.env.t],
            key: [self.env.key[0], self.env.key[1].wrapping_add(self.actor)],
        };
        run(&hook.program.steps, values, live, &world);
        if let Some(turns) = hook.program.turns {
            self.count_turns(
                &from_fn::<_, COUNT, _>(|at| values[turns][at] * live[at]),
                hook.fault,
            );
        }
    }

    /// The twin of `shaders/hooks/turns.wgsl`, for some calls at once.
    fn count_turns(&self, turns: &[u32], fault: u32) {
        let size = (self.graph.nodes + self.graph.edges).min(1 << 25);
        let sum = self.turns_taken.get() + turns.iter().copied().map(u64::from).sum::<u64>();
        let is_over = turns.iter().any(|&turns| turns > MOST_TURNS)
            || sum > (TURNS_A_STEP + TURNS_A_NODE * size).into();
        self.turns_taken.set(sum);
        if is_over && self.faults.get() == 0 {
            self.faults.set(fault);
        }
    }

    /// Writes what the hook gives over `facts`. The first of the `arguments` is its node.
    #[inline(never)]
    pub fn run_hook(&self, hook: &Hook, arguments: [u32; 4], mut facts: Facts) -> Facts {
        with_values(&hook.program, |values| {
            for &(value, input) in &hook.program.inputs {
                values[value] = [match input {
                    Input::Argument(index) => arguments[index],
                    Input::Me(part) => self.fact(hook.role, arguments[0], part),
                    _ => self.common(input),
                }];
            }
            self.run(hook, values, &[1]);
            for (fact, output) in facts.iter_mut().zip(&hook.program.outputs) {
                *fact = output.map_or(*fact, |value| values[value][0]);
            }
            facts
        })
    }

    /// Right only for the `nodes` of word `w`.
    pub fn vulnerabilities_in(&self, w: u32, nodes: u32) -> [u32; 32] {
        let loaded: &[u16] = cast_slice(&self.tables[self.graph.vulnerabilities as usize..]);
        let edited = self.word(EDITED, w);
        let (usual, rare) =
            if edited & nodes == nodes { (&*self.own, 0) } else { (loaded, edited) };
        let usual = usual.get(32 * w as usize..).unwrap_or_default();
        let mut units = [0; 32];
        units.iter_mut().zip(usual).for_each(|(units, &usual)| *units = usual.into());
        for node in nodes_in(w, rare & nodes) {
            units[node as usize % 32] = self.own[node as usize].into();
        }
        units
    }

    /// Runs a hook on a set of present nodes, and passes on what it gave for each word that has any.
    pub fn visit(&self, hook: &Hook, set: impl Fn(u32) -> u32, mut take: impl FnMut(Answers)) {
        // Few nodes would leave most of a long vector idle.
        if self.layout.words <= 4 || hook.role == Role::WhenTaken {
            self.visit_by::<32>(hook, &set, &mut take);
        } else {
            self.visit_by::<{ 32 * WORDS }>(hook, &set, &mut take);
        }
    }

    fn visit_by<const NODES: usize>(
        &self,
        hook: &Hook,
        set: &dyn Fn(u32) -> u32,
        take: &mut dyn FnMut(Answers),
    ) {
        let (program, stride) = (&hook.program, NODES / 32);
        with_values::<NODES, _>(program, |values| {
            let (mut live, mut faults) = ([0; NODES], None);
            for first in self.words().step_by(stride) {
                let words = first..self.layout.words.min(first + stride as u32);
                let sets: [u32; WORDS] = from_fn(|at| words.clone().nth(at).map_or(0, set));
                if sets == [0; WORDS] {
                    continue;
                }
                let is_stale = faults.replace(self.faults.get()) != Some(self.faults.get());
                for &(value, input) in &program.inputs {
                    let parts = words.clone().zip(sets).zip(values[value].as_chunks_mut().0);
                    match input {
                        Input::Argument(_) => {
                            parts.for_each(|((w, _), out)| *out = from_fn(|at| 32 * w + at as u32));
                        }
                        Input::Me(flag @ ..part::VULNERABILITY) => {
                            parts.for_each(|((w, _), out)| {
                                *out = truths(self.flag_for(hook.role, flag, w));
                            })
                        }
                        Input::Me(part::VULNERABILITY) => {
                            parts
                                .for_each(|((w, set), out)| *out = self.vulnerabilities_in(w, set));
                        }
                        Input::Me(own) => parts.for_each(|((w, _), out)| {
                            let bytes = &self.fields()[self.field_word(own, w)];
                            *out = from_fn(|at| bytes[at].into());
                        }),
                        _ if is_stale => values[value].fill(self.common(input)),
                        _ => {}
                    }
                }
                live.as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(sets)
                    .for_each(|(out, set)| *out = truths(set));
                self.run(hook, values, &live);
                for (w, nodes) in words.zip(sets).filter(|&(_, nodes)| nodes != 0) {
                    let values = &values.as_flattened().as_chunks().0[(w - first) as usize..];
                    take(Answers { w, nodes, program, values, stride });
                }
            }
        });
    }
}
