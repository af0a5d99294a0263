//! Removes the branches that a game's constants switch off, before the driver sees them.
//!
//! Drivers inline every call before they drop dead code, so this shortens compilation. A function is
//! copied for each set of constant arguments, such as a plane's number, since those switch off more.

use foldhash::HashMap;
use wgpu::naga::{self, Arena, Block, Expression, Function, Handle, Literal, Module, Statement};

use super::fold::{Value, fold};
use crate::{Error, Result};

pub(crate) fn module(source: &str) -> Result<Module> {
    let mut module = naga::front::wgsl::parse_str(source)
        .map_err(|cause| Error::Device(cause.emit_to_string(source)))?;
    let written = std::mem::take(&mut module.functions);
    let mut entry_points = std::mem::take(&mut module.entry_points);
    let mut copies = Copies {
        module: &module,
        written: &written,
        made: Arena::new(),
        known: HashMap::default(),
    };
    for entry in &mut entry_points {
        copies.prune(&mut entry.function, &[]);
    }
    (module.functions, module.entry_points) = (copies.made, entry_points);
    naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    Ok(module)
}

/// What is left of a call.
#[derive(Clone, Copy)]
enum Call {
    To(Handle<Function>),
    /// It has no effect, and gives this if it gives anything.
    Gone(Option<Value>),
}

struct Copies<'a> {
    module: &'a Module,
    written: &'a Arena<Function>,
    made: Arena<Function>,
    known: HashMap<(Handle<Function>, Vec<Option<Value>>), Call>,
}

impl Copies<'_> {
    fn call(&mut self, callee: Handle<Function>, arguments: Vec<Option<Value>>) -> Call {
        let key = (callee, arguments);
        if let Some(&call) = self.known.get(&key) {
            return call;
        }
        let mut copy = self.written[callee].clone();
        let call = self
            .prune(&mut copy, &key.1)
            .unwrap_or_else(|| Call::To(self.made.append(copy, self.written.get_span(callee))));
        *self.known.entry(key).or_insert(call)
    }

    /// Returns what a call becomes, if nothing of the function is needed.
    fn prune(&mut self, function: &mut Function, arguments: &[Option<Value>]) -> Option<Call> {
        let Module { constants, global_expressions, .. } = self.module;
        let fixed = function.expressions.iter().filter_map(|(handle, expression)| {
            let value = match *expression {
                Expression::FunctionArgument(index) => *arguments.get(index as usize)?,
                Expression::Constant(constant) => {
                    Value::of(&global_expressions[constants[constant].init])
                }
                ref other => Value::of(other),
            };
            Some((handle, value?))
        });
        let mut pruner = Pruner {
            known: fixed.collect(),
            copies: self,
            expressions: &mut function.expressions,
            stored: None,
            is_needed: false,
            result: None,
        };
        pruner.prune(&mut function.body);
        // A name would keep its expression alive.
        function.named_expressions.clear();
        (!pruner.is_needed).then_some(Call::Gone(pruner.result))
    }
}

struct Pruner<'a, 'b> {
    copies: &'a mut Copies<'b>,
    expressions: &'a mut Arena<Expression>,
    known: HashMap<Handle<Expression>, Value>,
    /// A local variable, and the known value that was stored there just now. `&&` and `||` become this.
    stored: Option<(Handle<Expression>, Value)>,
    /// Whether the function does more than return `result`.
    is_needed: bool,
    result: Option<Value>,
}

impl Pruner<'_, '_> {
    /// Returns whether the block is sure to return.
    fn prune(&mut self, block: &mut Block) -> bool {
        let Some(last) = block.iter_mut().position(|statement| self.prune_one(statement)) else {
            return false;
        };
        block.cull(last + 1..);
        true
    }

    /// A block that may run any number of times.
    fn prune_branch(&mut self, block: &mut Block) {
        self.stored = None;
        self.prune(block);
    }

    fn prune_one(&mut self, statement: &mut Statement) -> bool {
        if let Statement::If { condition, accept, reject } = statement
            && let Some(&Value::Bool(on)) = self.known.get(condition)
        {
            *statement = Statement::Block(std::mem::take(if on { accept } else { reject }));
        }
        match statement {
            Statement::Block(inner) => return self.prune(inner),
            Statement::Emit(range) => {
                range.clone().for_each(|handle| self.learn(handle));
                return false;
            }
            Statement::Store { pointer, value }
                if matches!(self.expressions[*pointer], Expression::LocalVariable(_)) =>
            {
                self.stored = self.known.get(value).map(|&value| (*pointer, value));
                return false;
            }
            Statement::Return { value } => {
                self.result = value.and_then(|value| self.known.get(&value).copied());
                self.is_needed |= value.is_some() && self.result.is_none();
                return true;
            }
            Statement::Call { function, arguments, result } => {
                let arguments = arguments.iter().map(|one| self.known.get(one).copied()).collect();
                match self.copies.call(*function, arguments) {
                    Call::To(copy) => {
                        *function = copy;
                        if let Some(result) = *result {
                            self.expressions[result] = Expression::CallResult(copy);
                        }
                    }
                    Call::Gone(value) => {
                        if let Some((result, value)) = result.zip(value) {
                            self.expressions[result] = Expression::Literal(Literal::from(value));
                            self.known.insert(result, value);
                        }
                        *statement = Statement::Block(Block::new());
                        return false;
                    }
                }
            }
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                [first, second].into_iter().for_each(|inner| self.prune_branch(inner));
            }
            Statement::Switch { cases, .. } => {
                cases.iter_mut().for_each(|case| self.prune_branch(&mut case.body));
            }
            _ => {}
        }
        (self.stored, self.is_needed) = (None, true);
        false
    }

    fn learn(&mut self, handle: Handle<Expression>) {
        let value = match (&self.expressions[handle], self.stored) {
            (&Expression::Load { pointer }, Some((stored, value))) => {
                (self.expressions[pointer] == self.expressions[stored]).then_some(value)
            }
            (expression, _) => fold(expression, |operand| self.known.get(&operand).copied()),
        };
        self.known.extend(value.map(|value| (handle, value)));
    }
}
