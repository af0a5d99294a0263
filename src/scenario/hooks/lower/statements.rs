//! Statements. Both arms of a branch are followed: `active` says whether the code at hand would run,
//! and a variable takes a new value only if so.

use naga::{Block, Expression, Handle, Span, Statement, SwitchCase, SwitchValue};

use super::{Frame, Held, Lowering, TURNS, not_allowed};
use crate::scenario::hooks::MOST_DEPTH;
use crate::scenario::hooks::program::{Carried, Input, Op, Value};
use crate::scenario::hooks::subset::Fault;
use crate::scenario::hooks::writer::{FALSE, TRUE};

impl<'a> Lowering<'a> {
    pub fn block(&mut self, frame: &mut Frame<'a>, block: &Block) -> Result<(), Fault> {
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
        if self.active == FALSE {
            return Ok(());
        }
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
}
