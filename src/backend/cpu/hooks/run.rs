//! Gives a hook's program its inputs, and runs it on one node.

use std::array::from_fn;
use std::cell::RefCell;

use bytemuck::cast_slice_mut;

use super::facts::Facts;
use super::machine::{World, run};
use crate::backend::cpu::store::Game;
use crate::scenario::hooks::program::{Input, Program};
use crate::scenario::hooks::{Hook, MOST_TURNS, TURNS_A_NODE, TURNS_A_STEP};

/// Vectors are loaded faster where they don't cross a line of the cache.
#[repr(C, align(64))]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Line([u32; 16]);

thread_local! {
    static VALUES: RefCell<Vec<Line>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn with_values<const COUNT: usize, T>(
    program: &Program,
    work: impl FnOnce(&mut [[u32; COUNT]]) -> T,
) -> T {
    VALUES.with_borrow_mut(|lines| {
        lines.resize(lines.len().max((program.values * COUNT).div_ceil(16)), Line([0; 16]));
        work(cast_slice_mut::<_, u32>(lines).as_chunks_mut().0)
    })
}

impl Game<'_> {
    /// An input that is the same for every node.
    pub(super) fn common(&self, input: Input) -> u32 {
        match input {
            Input::Constant(word) => word,
            Input::Setting(index) => self.scenario.varying.own(index, self.tables, self.env),
            Input::NodeCount => self.graph.nodes,
            Input::StepsPlayed => self.env.t,
            Input::MostTurns if self.faults.get() == 0 => MOST_TURNS,
            Input::MostTurns | Input::Argument(_) | Input::Me(_) => 0,
        }
    }

    pub(super) fn run<const COUNT: usize>(
        &self,
        hook: &Hook,
        values: &mut [[u32; COUNT]],
        live: &[u32; COUNT],
    ) {
        let world = World {
            answer: &|question, node, other| self.answer(hook.role, question, node, other),
            moment: [self.env.episode, self.env.t],
            key: [self.env.key[0], self.env.key[1].wrapping_add(self.actor)],
            turns_left: self.turns_left().into(),
        };
        run(&hook.program.steps, values, live, &world);
        if let Some(turns) = hook.program.turns {
            self.count_turns(
                &from_fn::<_, COUNT, _>(|at| values[turns][at] * live[at]),
                hook.fault,
            );
        }
    }

    fn turns_left(&self) -> i64 {
        let size = (self.graph.nodes + self.graph.edges).min(1 << 25);
        i64::from(TURNS_A_STEP + TURNS_A_NODE * size) - self.turns_taken.get().cast_signed()
    }

    /// The twin of `shaders/hooks/turns.wgsl`, for some calls at once.
    fn count_turns(&self, turns: &[u32], fault: u32) {
        self.turns_taken.update(|taken| taken + turns.iter().copied().map(u64::from).sum::<u64>());
        let is_over = turns.iter().any(|&turns| turns > MOST_TURNS) || self.turns_left() < 0;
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
}
