//! Removes the branches that a game's constants switch off, before the driver sees them.
//!
//! Drivers inline every call before they drop dead code, and most of their time goes on that. So
//! each function is copied for each set of constant arguments, such as a plane, and pruned.

use foldhash::HashMap;
use wgpu::naga::{
    self, Arena, BinaryOperator, Block, Expression, Function, Handle, Literal, Module, Statement,
    UnaryOperator,
};

use crate::{Error, Result};

/// A `u32` or `bool`, if it is known before the kernel runs.
type Known = Option<u32>;

pub(super) fn module(source: &str) -> Result<Module> {
    let mut module = naga::front::wgsl::parse_str(source)
        .map_err(|cause| Error::Device(cause.emit_to_string(source)))?;
    let mut entry_points = std::mem::take(&mut module.entry_points);
    let mut copier = Copier { module: &module, copies: Arena::new(), made: HashMap::default() };
    for entry in &mut entry_points {
        copier.prune(&mut entry.function, &[]);
    }
    (module.functions, module.entry_points) = (copier.copies, entry_points);
    naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    Ok(module)
}

struct Copier<'a> {
    module: &'a Module,
    copies: Arena<Function>,
    made: HashMap<(Handle<Function>, Vec<Known>), (Handle<Function>, Known)>,
}

impl Copier<'_> {
    fn copy(&mut self, of: Handle<Function>, arguments: Vec<Known>) -> (Handle<Function>, Known) {
        let key = (of, arguments);
        if !self.made.contains_key(&key) {
            let mut function = self.module.functions[of].clone();
            let result = self.prune(&mut function, &key.1);
            let copy = self.copies.append(function, naga::Span::UNDEFINED);
            self.made.insert(key.clone(), (copy, result));
        }
        self.made[&key]
    }

    /// Returns the function's result, if it is known and the function does nothing else.
    fn prune(&mut self, function: &mut Function, arguments: &[Known]) -> Known {
        let Module { constants, global_expressions, .. } = self.module;
        let fixed = function.expressions.iter().filter_map(|(handle, expression)| {
            let expression = match *expression {
                Expression::Constant(constant) => &global_expressions[constants[constant].init],
                ref other => other,
            };
            let value = match *expression {
                Expression::Literal(Literal::Bool(on)) => on.into(),
                Expression::Literal(Literal::U32(value)) => value,
                Expression::FunctionArgument(index) => (*arguments.get(index as usize)?)?,
                _ => return None,
            };
            Some((handle, value))
        });
        let known = fixed.collect();
        let expressions = &mut function.expressions;
        let mut pruner = Pruner { expressions, known, stored: None, is_pure: true, result: None };
        pruner.prune(&mut function.body, self);
        // A name would keep its expression alive.
        function.named_expressions.clear();
        pruner.result.filter(|_| pruner.is_pure)
    }
}

struct Pruner<'a> {
    expressions: &'a mut Arena<Expression>,
    known: HashMap<Handle<Expression>, u32>,
    /// A pointer, and the known value that was stored there just now. `&&` and `||` become this.
    stored: Option<(Handle<Expression>, u32)>,
    is_pure: bool,
    result: Known,
}

impl Pruner<'_> {
    /// Returns whether the block always ends in a `return`.
    fn prune(&mut self, block: &mut Block, copier: &mut Copier) -> bool {
        let last = block.iter_mut().position(|statement| self.visit(statement, copier));
        last.inspect(|last| block.cull(last + 1..)).is_some()
    }

    fn prune_branches<'b>(
        &mut self,
        branches: impl IntoIterator<Item = &'b mut Block>,
        copier: &mut Copier,
    ) {
        for branch in branches {
            self.stored = None;
            self.prune(branch, copier);
        }
        (self.stored, self.is_pure) = (None, false);
    }

    fn value(&self, handle: Handle<Expression>) -> Known {
        self.known.get(&handle).copied()
    }

    fn visit(&mut self, statement: &mut Statement, copier: &mut Copier) -> bool {
        if let Statement::If { condition, accept, reject } = statement
            && let Some(on) = self.value(*condition)
        {
            *statement = Statement::Block(std::mem::take(if on == 1 { accept } else { reject }));
        }
        match statement {
            Statement::Block(inner) => return self.prune(inner, copier),
            Statement::Return { value } => {
                self.result = value.and_then(|value| self.value(value));
                return true;
            }
            Statement::Emit(range) => {
                for handle in range.clone() {
                    self.evaluate(handle).map(|value| self.known.insert(handle, value));
                }
            }
            Statement::Call { .. } => self.call(statement, copier),
            Statement::Store { pointer, value } => {
                self.stored = self.value(*value).map(|value| (*pointer, value));
                self.is_pure = false;
            }
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                self.prune_branches([first, second], copier)
            }
            Statement::Switch { cases, .. } => {
                self.prune_branches(cases.iter_mut().map(|case| &mut case.body), copier)
            }
            _ => (self.stored, self.is_pure) = (None, false),
        }
        false
    }

    fn call(&mut self, statement: &mut Statement, copier: &mut Copier) {
        let Statement::Call { function, arguments, result } = statement else { return };
        let (copy, value) =
            copier.copy(*function, arguments.iter().map(|&handle| self.value(handle)).collect());
        *function = copy;
        self.is_pure &= value.is_some();
        self.stored = self.stored.filter(|_| value.is_some());
        let Some(result) = *result else { return };
        self.expressions[result] = Expression::CallResult(copy);
        let Some(value) = value else { return };
        self.known.insert(result, value);
        // Numbers stay calls, since naga refuses a literal divisor of 0 even where it is never used.
        let kind = copier.copies[copy].result.as_ref().map(|of| &copier.module.types[of.ty].inner);
        if kind == Some(&naga::TypeInner::Scalar(naga::Scalar::BOOL)) {
            self.expressions[result] = Expression::Literal(Literal::Bool(value == 1));
            *statement = Statement::Block(Block::new());
        }
    }

    fn evaluate(&self, handle: Handle<Expression>) -> Known {
        match self.expressions[handle] {
            Expression::Load { pointer } => {
                let (stored, value) = self.stored?;
                (self.expressions[pointer] == self.expressions[stored]).then_some(value)
            }
            Expression::Unary { op: UnaryOperator::LogicalNot, expr } => {
                Some(1 - self.value(expr)?)
            }
            Expression::Binary { op, left, right } => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                match op {
                    BinaryOperator::And => Some(left & right),
                    BinaryOperator::ShiftLeft => left.checked_shl(right),
                    BinaryOperator::Equal => Some((left == right).into()),
                    BinaryOperator::NotEqual => Some((left != right).into()),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
