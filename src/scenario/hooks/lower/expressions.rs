//! Expressions. A struct or an array is its words, and an index that varies is a choice among them all.

use naga::{Arena, Expression, Handle, Literal, Module, ScalarKind, TypeInner, UnaryOperator};

use super::{Frame, Held, Lowering, not_allowed};
use crate::scenario::hooks::program::{Input, Op, Value};
use crate::scenario::hooks::subset::{Fault, words_of};
use crate::scenario::hooks::writer::{FALSE, TRUE};

impl<'a> Lowering<'a> {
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

    /// naga emits no constants, arguments or variables, so those are worked out where they are used.
    pub fn held(&mut self, frame: &Frame, expression: Handle<Expression>) -> Result<Held, Fault> {
        let held = frame.held.get(&expression).cloned();
        let held = held.map_or_else(|| self.evaluate(frame, expression), Ok)?;
        self.spend(match &held {
            Held::Words(words) => words.len(),
            Held::Pointer(places) => places.len(),
        })?;
        Ok(held)
    }

    pub fn words(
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

    pub fn evaluate(
        &mut self,
        frame: &Frame,
        expression: Handle<Expression>,
    ) -> Result<Held, Fault> {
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
