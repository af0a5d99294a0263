//! Interprets a hook's program for many nodes at once. Each operation is a loop over the nodes, which
//! the compiler vectorises, so choosing the operation costs little for each.

use std::cell::Cell;

use multiversion::multiversion;

use super::questions::roll;
use crate::scenario::hooks::program::{Op, Question, Step, Work};

/// What a program runs in.
pub struct World<'a> {
    /// Answers any question but a roll, given the node and the second operand.
    pub answer: &'a dyn Fn(Question, u32, u32) -> u32,
    /// The episode and the step, and the key of the actor's draws.
    pub moment: [u32; 2],
    pub key: [u32; 2],
    /// The turns that the step has left. Once it is negative, no loop goes on.
    pub turns_left: Cell<i64>,
}

/// `values` has a word for each node. Those that are not `live` are asked nothing, and enter no loop.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512dq", "x86_64+avx2"))]
pub fn run<const NODES: usize>(
    steps: &[Step],
    values: &mut [[u32; NODES]],
    live: &[u32; NODES],
    world: &World<'_>,
) {
    for step in steps {
        let (to, work) = match *step {
            Step::Let(to, work) => (to, work),
            Step::Loop(ref carried, ref body) => {
                carried.iter().for_each(|one| values[one.value] = values[one.first]);
                let going = carried[0].value;
                values[going].iter_mut().zip(live).for_each(|(going, live)| *going &= live);
                let mut count: u32 = values[going].iter().sum();
                while count != 0 && world.turns_left.get() >= 0 {
                    run(body, values, live, world);
                    carried.iter().for_each(|one| values[one.value] = values[one.next]);
                    count = values[going].iter().sum();
                    world.turns_left.update(|left| left - i64::from(count));
                }
                continue;
            }
        };
        let (known, rest) = values.split_at_mut(to);
        let out = &mut rest[0];
        match work {
            Work::Op(op, [a, b]) => operate(op, &known[a], &known[b], out),
            Work::Select([holds, yes, no]) => {
                let (holds, yes, no) = (&known[holds], &known[yes], &known[no]);
                for at in 0..NODES {
                    out[at] = no[at] ^ (no[at] ^ yes[at]) & holds[at].wrapping_neg();
                }
            }
            Work::Ask(question, [when, node, other]) => {
                let (when, node, other) = (&known[when], &known[node], &known[other]);
                let count: u32 = (0..NODES).map(|at| when[at] & live[at]).sum();
                let draw = |at: usize| roll(world.moment, world.key, node[at], other[at]);
                if question == Question::Roll && count as usize > NODES / 8 {
                    for at in 0..NODES {
                        out[at] = draw(at) * when[at];
                    }
                    continue;
                }
                out.fill(0);
                for at in (0..NODES).filter(|&at| when[at] & live[at] != 0).take(count as usize) {
                    out[at] = match question {
                        Question::Roll => draw(at),
                        _ => (world.answer)(question, node[at], other[at]),
                    };
                }
            }
        }
    }
}

#[inline(always)]
fn operate<const NODES: usize>(op: Op, a: &[u32; NODES], b: &[u32; NODES], out: &mut [u32; NODES]) {
    macro_rules! a_loop_for_each {
        ($($name:ident)+) => {
            match op {
                $(Op::$name => for at in 0..NODES { out[at] = Op::$name.of(a[at], b[at]) },)+
            }
        };
    }
    a_loop_for_each!(
        Add Subtract Multiply Divide Remainder And Or Xor ShiftLeft ShiftRight Less Equal Min
        CountOnes TopBit
    );
}
