//! Lowers one hook from naga's form to a [`Program`], with every call written out in place.

mod expressions;
mod statements;

use foldhash::HashMap;
use naga::valid::ModuleInfo;
use naga::{Expression, Function, Handle, Module, Span};

use super::program::{Input, Op, Program, Question, Value, part};
use super::subset::{Fault, is_the_engines, words_of};
use super::writer::{FALSE, TRUE, UNSET, Writer};
use super::{MOST_FIELDS, MOST_OPERATIONS, Role};
use crate::scenario::rules::{NONE, UNIT};

/// The words that lowering one hook may handle. Calls of calls can multiply without end.
const MOST_EFFORT: usize = 1 << 20;

/// The first two cells of memory count the call's draws, and its turns of loops.
const DRAWS: usize = 0;
const TURNS: usize = 1;

#[derive(Clone)]
enum Held {
    Words(Vec<Value>),
    /// The cells that it may start at, each with the truth that it does. Out of range, none is true.
    Pointer(Vec<(Value, usize)>),
}

/// One call that is being written out.
struct Frame<'a> {
    handle: Handle<Function>,
    function: &'a Function,
    arguments: Vec<Held>,
    held: HashMap<Handle<Expression>, Held>,
    /// Whether the call is made.
    is_called: Value,
    /// Its first cell says whether it has returned. Its result follows, and then its variables.
    cells: usize,
    variables: Vec<usize>,
    /// Whether the innermost `switch` has been left by `break`, and the loop by `continue`.
    broke: Value,
    continued: Value,
}

struct Lowering<'a> {
    module: &'a Module,
    info: &'a ModuleInfo,
    out: Writer,
    memory: Vec<Value>,
    active: Value,
    depth: usize,
    effort: usize,
    hook: Span,
}

/// A call of a hook that has been written out.
struct Written {
    out: Writer,
    me: Vec<Value>,
    result: Vec<Value>,
    /// Its turns of loops.
    turns: Value,
}

/// `zeros` has a bit for each part of the node that is known to be 0.
fn write_out(
    module: &Module,
    info: &ModuleInfo,
    handle: Handle<Function>,
    role: Role,
    zeros: u32,
) -> Result<Written, Fault> {
    let (function, hook) = (&module.functions[handle], module.functions.get_span(handle));
    let mut out = Writer::new();
    let [node, second, third, roll] = [0, 1, 2, 3].map(|index| out.input(Input::Argument(index)));
    let parts = words_of(module, &module.types[function.arguments[1].ty].inner);
    let of_me = |part| if zeros >> part & 1 == 1 { FALSE } else { out.input(Input::Me(part)) };
    let me: Vec<_> = (0..parts).map(of_me).collect();
    // Draws follow the hook's name, so that they stay as they are when another hook is added.
    let name = function.name.as_deref().unwrap_or_default();
    let mut draws = out.constant(xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u32);
    let mut arguments = vec![vec![node], me.clone()];
    if role == Role::AttackChance {
        (arguments, draws) =
            (vec![vec![second], vec![node], vec![third]], out.op(Op::Add, draws, roll));
    }
    let memory = vec![draws, FALSE];
    let mut lowering =
        Lowering { module, info, out, memory, active: TRUE, depth: 0, effort: 0, hook };
    let result = lowering.call(handle, arguments.into_iter().map(Held::Words).collect())?;
    Ok(Written { out: lowering.out, me, result, turns: lowering.memory[TURNS] })
}

/// See [`Hook::wakers`](super::Hook::wakers). It starts from every part that the program uses, and
/// drops each that it can. The flags go first, since in an outbreak most nodes have them.
pub(super) fn wakers(
    module: &Module,
    info: &ModuleInfo,
    handle: Handle<Function>,
    role: Role,
    program: &Program,
) -> Option<u32> {
    let rests_without = |zeros: u32| {
        write_out(module, info, handle, role, zeros).is_ok_and(
            |Written { me, result, turns, .. }| {
                turns == FALSE && result == if role.changes_nodes() { me } else { vec![FALSE] }
            },
        )
    };
    let is_used = |&part: &usize| {
        program.reads(Input::Me(part)) || role.changes_nodes() && program.sets(part)
    };
    let used = (0..part::VULNERABILITY).chain(part::OWN..part::OWN + MOST_FIELDS).filter(is_used);
    let all = used.clone().map(|part| 1 << part).sum();
    let fewer = |parts: u32, part: usize| {
        Some(parts & !(1 << part)).filter(|&rest| rests_without(rest)).unwrap_or(parts)
    };
    (role.visits_nodes() && rests_without(all)).then(|| used.fold(all, fewer))
}

pub(super) fn hook(
    module: &Module,
    info: &ModuleInfo,
    handle: Handle<Function>,
    role: Role,
) -> Result<Program, Fault> {
    let Written { mut out, me, mut result, turns } = write_out(module, info, handle, role, 0)?;
    let outputs: Vec<_> = if role.changes_nodes() {
        if result[..part::ISOLATED] != me[..part::ISOLATED] {
            result[part::SEEN] = out.both(result[part::SEEN], result[part::COMPROMISED]);
        }
        let kept = |(part, (after, before)): (usize, (Value, Value))| {
            (after != before).then(|| match part {
                part::VULNERABILITY => out.with(Op::Min, after, UNIT),
                part::OWN.. => out.with(Op::Min, after, 255),
                _ => after,
            })
        };
        result.into_iter().zip(me.clone()).enumerate().map(kept).collect()
    } else if role == Role::Feature {
        vec![Some(out.with(Op::Min, result[0], 255))]
    } else {
        vec![Some(result[0])]
    };
    let mut changes = FALSE;
    for (after, before) in outputs.iter().zip(me).take(part::OWN).filter(|_| role.is_a_sweep()) {
        let flips = after.map_or(FALSE, |after| out.op(Op::Xor, after, before));
        changes = out.op(Op::Or, changes, flips);
    }
    Some(out.finish(outputs, turns, changes))
        .filter(|program| program.values <= MOST_OPERATIONS)
        .ok_or_else(|| too_long(module.functions.get_span(handle)))
}

fn too_long(hook: Span) -> Fault {
    let cause = "with its calls and indices written out, this hook is over the limit of";
    Fault(hook, format!("{cause} {MOST_OPERATIONS} operations"))
}

fn not_allowed(span: Span) -> Fault {
    Fault(span, "rules can't use this; they only compute with integers and booleans".into())
}

impl Lowering<'_> {
    fn spend(&mut self, words: usize) -> Result<(), Fault> {
        self.effort += words;
        if self.effort > MOST_EFFORT { Err(too_long(self.hook)) } else { Ok(()) }
    }

    fn size(&self, kind: Handle<naga::Type>) -> usize {
        words_of(self.module, &self.module.types[kind].inner)
    }

    fn call(
        &mut self,
        handle: Handle<Function>,
        arguments: Vec<Held>,
    ) -> Result<Vec<Value>, Fault> {
        let (function, cells) = (&self.module.functions[handle], self.memory.len());
        let length = function.result.as_ref().map_or(0, |result| self.size(result.ty));
        if is_the_engines(self.module.functions.get_span(handle)) {
            return Ok(self.ask(function.name.as_deref().unwrap_or_default(), &arguments, length));
        }
        let mut frame = Frame {
            handle,
            function,
            arguments,
            held: HashMap::default(),
            is_called: self.active,
            cells,
            variables: Vec::new(),
            broke: FALSE,
            continued: FALSE,
        };
        self.memory.push(FALSE);
        self.memory.extend(vec![UNSET; length]);
        for (_, variable) in function.local_variables.iter() {
            let first = match variable.init {
                Some(first) => self.words(&frame, first)?,
                None => vec![FALSE; self.size(variable.ty)],
            };
            self.spend(first.len())?;
            frame.variables.push(self.memory.len());
            self.memory.extend(first);
        }
        self.block(&mut frame, &function.body)?;
        self.active = frame.is_called;
        Ok(self.memory.split_off(cells)[1..=length].to_vec())
    }

    /// A call of one of the functions that the engine declares, whose result has so many words.
    fn ask(&mut self, name: &str, arguments: &[Held], length: usize) -> Vec<Value> {
        let word = |index: usize| match arguments.get(index) {
            Some(Held::Words(words)) => words[0],
            _ => FALSE,
        };
        let (out, when, first) = (&mut self.out, self.active, word(0));
        let mut ask = |question| out.ask(question, when, first, FALSE);
        vec![match name {
            "node" => return (0..length).map(|part| ask(Question::Part(part))).collect(),
            "is_entry" => ask(Question::IsEntry),
            "is_high_value" => ask(Question::IsHighValue),
            "zone" => ask(Question::Zone),
            "degree" => ask(Question::Degree),
            "first_neighbour" => ask(Question::NeighbourFrom),
            "next_neighbour" => {
                let after = out.with(Op::Min, word(1), NONE - 1);
                let from = out.op(Op::Add, after, TRUE);
                out.ask(Question::NeighbourFrom, when, first, from)
            }
            "node_count" => out.input(Input::NodeCount),
            "steps_played" => out.input(Input::StepsPlayed),
            _ => {
                let (node, draws) = (out.input(Input::Argument(0)), self.memory[DRAWS]);
                let roll = out.ask(Question::Roll, when, node, draws);
                self.memory[DRAWS] = out.op(Op::Add, draws, when);
                out.op(Op::Less, roll, first)
            }
        }]
    }
}
