//! Lowers one hook from naga's form to a [`Program`].
//!
//! Calls are written out in place, and structs and arrays become their words. Both arms of a branch
//! are followed: `active` says whether the code at hand would run, and a variable takes a new value
//! only if so.

use foldhash::HashMap;
use naga::valid::ModuleInfo;
use naga::{Arena, Block, Expression, Function, Handle, Literal, Module, ScalarKind, Span};
use naga::{Statement, SwitchCase, SwitchValue, TypeInner, UnaryOperator};

use super::program::{Carried, Input, Op, Program, Question, Value, part};
use super::subset::{Fault, is_the_engines, words_of};
use super::writer::{FALSE, TRUE, UNSET, Writer};
use super::{MOST_DEPTH, MOST_OPERATIONS, Role};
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

pub(super) fn hook(
    module: &Module,
    info: &ModuleInfo,
    handle: Handle<Function>,
    role: Role,
) -> Result<Program, Fault> {
    let (function, hook) = (&module.functions[handle], module.functions.get_span(handle));
    let mut out = Writer::new();
    let [node, second, third, roll] = [0, 1, 2, 3].map(|index| out.input(Input::Argument(index)));
    let parts = words_of(module, &module.types[function.arguments[1].ty].inner);
    let me: Vec<_> = (0..parts).map(|part| out.input(Input::Me(part))).collect();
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
    let mut result = lowering.call(handle, arguments.into_iter().map(Held::Words).collect())?;
    let Lowering { mut out, memory, .. } = lowering;

    let outputs = if role.changes_nodes() {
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
        result.into_iter().zip(me).enumerate().map(kept).collect()
    } else if role == Role::Feature {
        vec![Some(out.with(Op::Min, result[0], 255))]
    } else {
        vec![Some(result[0])]
    };
    let most = out.input(Input::MostTurns);
    let ran_away = (memory[TURNS] != FALSE).then(|| out.op(Op::Less, most, memory[TURNS]));
    Some(out.finish(outputs, ran_away))
        .filter(|program| program.values <= MOST_OPERATIONS)
        .ok_or_else(|| too_long(hook))
}

fn too_long(hook: Span) -> Fault {
    let cause = "with its calls and indices written out, this hook is over the limit of";
    Fault(hook, format!("{cause} {MOST_OPERATIONS} operations"))
}

fn not_allowed(span: Span) -> Fault {
    Fault(span, "rules can't use this; they only compute with integers and booleans".into())
}

impl<'a> Lowering<'a> {
    fn spend(&mut self, words: usize) -> Result<(), Fault> {
        self.effort += words;
        if self.effort > MOST_EFFORT { Err(too_long(self.hook)) } else { Ok(()) }
    }

    fn size(&self, kind: Handle<naga::Type>) -> usize {
        words_of(self.module, &self.module.types[kind].inner)
    }

    fn type_of(&self, frame: &Frame, expression: Handle<Expression>) -> &'a TypeInner {
        self.info[frame.handle][expression].ty.inner_with(&self.module.types)
    }

    /// The same, but of what it points to if it is a pointer.
    fn type_behind(&self, frame: &Frame, expression: Handle<Expression>) -> &'a TypeInner {
        match *self.type_of(frame, expression) {
            TypeInner::Pointer { base, .. } => &self.module.types[base].inner,
            ref other => other,
        }
    }

    fn is_signed(&self, frame: &Frame, expression: Handle<Expression>) -> bool {
        self.type_of(frame, expression).scalar_kind() == Some(ScalarKind::Sint)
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

    fn block(&mut self, frame: &mut Frame<'a>, block: &Block) -> Result<(), Fault> {
        self.depth += 1;
        for (statement, &span) in block.span_iter() {
            if self.depth > MOST_DEPTH {
                let cause = format!("blocks, `else if`s and calls nest over {MOST_DEPTH} deep");
                return Err(Fault(if span.is_defined() { span } else { self.hook }, cause));
            }
            self.spend(1)?;
            self.statement(frame, statement, span)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn statement(
        &mut self,
        frame: &mut Frame<'a>,
        one: &Statement,
        span: Span,
    ) -> Result<(), Fault> {
        match *one {
            Statement::Emit(ref range) => {
                for expression in range.clone() {
                    let held = self.evaluate(frame, expression)?;
                    frame.held.insert(expression, held);
                }
            }
            Statement::Block(ref inner) => self.block(frame, inner)?,
            Statement::If { condition, ref accept, ref reject } => {
                let (holds, before) = (self.words(frame, condition)?[0], self.active);
                let fails = self.out.not(holds);
                let starts = [holds, fails].map(|truth| self.out.both(before, truth));
                let mut ends = starts;
                for (end, arm) in ends.iter_mut().zip([accept, reject]) {
                    self.active = *end;
                    self.block(frame, arm)?;
                    *end = self.active;
                }
                self.active =
                    if ends == starts { before } else { self.out.either(ends[0], ends[1]) };
            }
            Statement::Switch { selector, ref cases } => {
                let selector = self.words(frame, selector)?[0];
                self.switch(frame, selector, cases)?;
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                self.repeat(frame, [body, continuing], break_if)?;
            }
            Statement::Break | Statement::Continue => {
                let is_break = matches!(one, Statement::Break);
                let left = if is_break { &mut frame.broke } else { &mut frame.continued };
                *left = self.out.either(*left, std::mem::replace(&mut self.active, FALSE));
            }
            Statement::Return { value } => {
                let result = value.map(|value| self.words(frame, value)).transpose()?;
                self.store(frame, self.active, frame.cells + 1, &result.unwrap_or_default());
                let active = std::mem::replace(&mut self.active, FALSE);
                self.memory[frame.cells] = self.out.either(self.memory[frame.cells], active);
            }
            Statement::Store { pointer, value } => {
                let (words, Held::Pointer(places)) =
                    (self.words(frame, value)?, self.held(frame, pointer)?)
                else {
                    return Err(not_allowed(span));
                };
                self.spend(places.len() * words.len())?;
                for (is_there, cell) in places {
                    let when = self.out.both(self.active, is_there);
                    self.store(frame, when, cell, &words);
                }
            }
            Statement::Call { function, ref arguments, result } => {
                let arguments = arguments.iter().map(|&argument| self.held(frame, argument));
                let arguments = arguments.collect::<Result<_, _>>()?;
                let words = self.call(function, arguments)?;
                self.spend(words.len())?;
                frame.held.extend(result.map(|result| (result, Held::Words(words))));
            }
            _ => return Err(not_allowed(span)),
        }
        Ok(())
    }

    fn store(&mut self, frame: &Frame, when: Value, cell: usize, words: &[Value]) {
        // Nobody reads the cells of a call that is not made.
        let when = if when == frame.is_called && cell >= frame.cells { TRUE } else { when };
        for (old, &new) in self.memory[cell..].iter_mut().zip(words) {
            *old = self.out.select(when, new, *old);
        }
    }

    fn switch(
        &mut self,
        frame: &mut Frame<'a>,
        selector: Value,
        cases: &[SwitchCase],
    ) -> Result<(), Fault> {
        let matches = cases.iter().map(|case| match case.value {
            SwitchValue::I32(value) => Some(self.out.with(Op::Equal, selector, value as u32)),
            SwitchValue::U32(value) => Some(self.out.with(Op::Equal, selector, value)),
            SwitchValue::Default => None,
        });
        let matches: Vec<_> = matches.collect();
        self.spend(matches.len())?;
        let any = matches.iter().flatten().fold(FALSE, |any, &one| self.out.either(any, one));
        let (none, outer) = (self.out.not(any), std::mem::replace(&mut frame.broke, FALSE));
        let before = std::mem::replace(&mut self.active, FALSE);
        for (case, matches) in cases.iter().zip(matches) {
            let is_chosen = self.out.both(before, matches.unwrap_or(none));
            self.active = self.out.either(self.active, is_chosen);
            self.block(frame, &case.body)?;
            if !case.fall_through {
                self.statement(frame, &Statement::Break, self.hook)?;
            }
        }
        self.active = std::mem::replace(&mut frame.broke, outer);
        Ok(())
    }

    /// Writes one turn of a loop, in which the `cells` hold anything. It gives whether the loop goes
    /// on, and then those cells, as the loop would carry them.
    fn turn(
        &mut self,
        frame: &mut Frame<'a>,
        [body, continuing]: [&Block; 2],
        break_if: Option<Handle<Expression>>,
        cells: &[usize],
    ) -> Result<Vec<Carried>, Fault> {
        self.spend(self.memory.len())?;
        let (memory, outer) = (self.memory.clone(), (self.active, frame.broke, frame.continued));
        let going = self.out.unknown();
        let values: Vec<_> = cells.iter().map(|_| self.out.unknown()).collect();
        cells.iter().zip(&values).for_each(|(&cell, &value)| self.memory[cell] = value);
        (self.active, frame.continued) = (going, FALSE);
        self.block(frame, body)?;
        self.active = self.out.either(self.active, frame.continued);
        self.block(frame, continuing)?;
        let ends =
            break_if.map_or(Ok(FALSE), |ends| self.words(frame, ends).map(|ends| ends[0]))?;
        let stays = self.out.not(ends);
        let goes_on = self.out.both(self.active, stays);
        self.memory[TURNS] = self.out.op(Op::Add, self.memory[TURNS], goes_on);
        let most = self.out.input(Input::MostTurns);
        let ran_away = self.out.op(Op::Less, most, self.memory[TURNS]);
        let next = self.out.select(ran_away, FALSE, goes_on);

        let after = std::mem::replace(&mut self.memory, memory);
        (self.active, frame.broke, frame.continued) = outer;
        let of_cell = |(&cell, value): (&usize, _)| Carried {
            value,
            first: self.memory[cell],
            next: after[cell],
        };
        let first = Carried { value: going, first: self.active, next };
        Ok([first].into_iter().chain(cells.iter().zip(values).map(of_cell)).collect())
    }

    /// A trial turn finds the cells that the loop changes. Only those are carried.
    fn repeat(
        &mut self,
        frame: &mut Frame<'a>,
        blocks: [&Block; 2],
        break_if: Option<Handle<Expression>>,
    ) -> Result<(), Fault> {
        let (mut cells, before) = (Vec::from_iter(0..self.memory.len()), self.out.open_loop());
        let trial = self.turn(frame, blocks, break_if, &cells)?;
        self.out.close_loop(before, Vec::new());
        cells.retain(|cell| trial[1 + cell].next != trial[1 + cell].value);

        let before = self.out.open_loop();
        let carried = self.turn(frame, blocks, break_if, &cells)?;
        cells.iter().zip(&carried[1..]).for_each(|(&cell, one)| self.memory[cell] = one.value);
        self.out.close_loop(before, carried);
        if cells.contains(&frame.cells) {
            self.active = self.out.select(self.memory[frame.cells], FALSE, self.active);
        }
        Ok(())
    }

    /// naga emits no constants, arguments or variables, so those are worked out where they are used.
    fn held(&mut self, frame: &Frame, expression: Handle<Expression>) -> Result<Held, Fault> {
        let held = frame.held.get(&expression).cloned();
        let held = held.map_or_else(|| self.evaluate(frame, expression), Ok)?;
        self.spend(match &held {
            Held::Words(words) => words.len(),
            Held::Pointer(places) => places.len(),
        })?;
        Ok(held)
    }

    fn words(
        &mut self,
        frame: &Frame,
        expression: Handle<Expression>,
    ) -> Result<Vec<Value>, Fault> {
        match self.held(frame, expression)? {
            Held::Words(words) => Ok(words),
            Held::Pointer(_) => Err(not_allowed(frame.function.expressions.get_span(expression))),
        }
    }

    fn constant(
        &mut self,
        arena: &Arena<Expression>,
        expression: Handle<Expression>,
    ) -> Result<Vec<Value>, Fault> {
        let word = match arena[expression] {
            Expression::Literal(Literal::U32(word)) => word,
            Expression::Literal(Literal::I32(number)) => number.cast_unsigned(),
            Expression::Literal(Literal::Bool(truth)) => truth.into(),
            Expression::Override(setting) => {
                return Ok(vec![self.out.input(Input::Setting(setting.index()))]);
            }
            Expression::ZeroValue(kind) => return Ok(vec![FALSE; self.size(kind)]),
            Expression::Constant(constant) => {
                let Module { constants, global_expressions, .. } = self.module;
                return self.constant(global_expressions, constants[constant].init);
            }
            Expression::Compose { ref components, .. } => {
                let each = components.iter().map(|&component| self.constant(arena, component));
                return Ok(each.collect::<Result<Vec<_>, _>>()?.concat());
            }
            _ => return Err(not_allowed(arena.get_span(expression))),
        };
        Ok(vec![self.out.constant(word)])
    }

    /// The `length` words at whichever of some offsets is the one, or zeros if none is.
    fn pick(&mut self, from: &[Value], places: &[(Value, usize)], length: usize) -> Vec<Value> {
        let word = |index: usize| {
            let or = |other, &(is_there, at): &(Value, usize)| {
                self.out.select(is_there, from[at + index], other)
            };
            places.iter().fold(FALSE, or)
        };
        (0..length).map(word).collect()
    }

    /// A member or an element: `offsets` are those that it may have, each with the truth that it does.
    fn within(&mut self, base: Held, offsets: &[(Value, usize)], length: usize) -> Held {
        match base {
            Held::Words(words) => Held::Words(self.pick(&words, offsets, length)),
            Held::Pointer(places) => {
                let pairs =
                    places.iter().flat_map(|place| offsets.iter().map(move |to| (place, to)));
                let joined =
                    pairs.map(|(place, to)| (self.out.both(place.0, to.0), place.1 + to.1));
                Held::Pointer(joined.collect())
            }
        }
    }

    fn evaluate(&mut self, frame: &Frame, expression: Handle<Expression>) -> Result<Held, Fault> {
        let arena = &frame.function.expressions;
        let length = words_of(self.module, self.type_behind(frame, expression));
        let word = match arena[expression] {
            Expression::FunctionArgument(index) => {
                return Ok(frame.arguments[index as usize].clone());
            }
            Expression::LocalVariable(variable) => {
                return Ok(Held::Pointer(vec![(TRUE, frame.variables[variable.index()])]));
            }
            Expression::Load { pointer } => {
                let Held::Pointer(places) = self.held(frame, pointer)? else {
                    return Err(not_allowed(arena.get_span(expression)));
                };
                self.spend(places.len() * length)?;
                let memory = std::mem::take(&mut self.memory);
                let words = self.pick(&memory, &places, length);
                self.memory = memory;
                return Ok(Held::Words(words));
            }
            Expression::Compose { ref components, .. } => {
                let each = components.iter().map(|&component| self.words(frame, component));
                return Ok(Held::Words(each.collect::<Result<Vec<_>, _>>()?.concat()));
            }
            Expression::AccessIndex { base, index } => {
                let offset = match self.type_behind(frame, base) {
                    TypeInner::Struct { members, .. } => {
                        members[..index as usize].iter().map(|member| self.size(member.ty)).sum()
                    }
                    _ => index as usize * length,
                };
                let base = self.held(frame, base)?;
                return Ok(self.within(base, &[(TRUE, offset)], length));
            }
            Expression::Access { base, index } => {
                let count = words_of(self.module, self.type_behind(frame, base)) / length;
                let (base, index) = (self.held(frame, base)?, self.words(frame, index)?[0]);
                self.spend(count)?;
                let offset = |at: usize| (self.out.with(Op::Equal, index, at as u32), at * length);
                let offsets: Vec<_> = (0..count).map(offset).collect();
                return Ok(self.within(base, &offsets, length));
            }
            Expression::Unary { op, expr } => {
                let operand = self.words(frame, expr)?[0];
                match op {
                    UnaryOperator::Negate => self.out.op(Op::Subtract, FALSE, operand),
                    UnaryOperator::LogicalNot => self.out.not(operand),
                    UnaryOperator::BitwiseNot => self.out.with(Op::Xor, operand, u32::MAX),
                }
            }
            Expression::Binary { op, left, right } => {
                let (a, b) = (self.words(frame, left)?[0], self.words(frame, right)?[0]);
                self.out.binary(op, self.is_signed(frame, left), a, b)
            }
            Expression::Select { condition, accept, reject } => {
                let holds = self.words(frame, condition)?[0];
                let (yes, no) = (self.words(frame, accept)?[0], self.words(frame, reject)?[0]);
                self.out.select(holds, yes, no)
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let each = [Some(arg), arg1, arg2, arg3].into_iter().flatten();
                let each = each.map(|operand| self.words(frame, operand));
                let operands = each.collect::<Result<Vec<_>, _>>()?.concat();
                let result = self.out.math(fun, self.is_signed(frame, arg), &operands);
                result.ok_or_else(|| not_allowed(arena.get_span(expression)))?
            }
            Expression::As { expr, target } if target.kind == ScalarKind::Bool => {
                let operand = self.words(frame, expr)?[0];
                self.out.op(Op::Min, operand, TRUE)
            }
            Expression::As { expr, .. }
            | Expression::Bitcast { expr, .. }
            | Expression::Relational { argument: expr, .. } => self.words(frame, expr)?[0],
            _ => return self.constant(arena, expression).map(Held::Words),
        };
        Ok(Held::Words(vec![word]))
    }
}
