//! Which of a team's loops the compiler may unroll.

use wgpu::naga::{BinaryOperator, Block, Expression, Function, Handle, LocalVariable, Statement};

/// A loop of up to so many expressions is short.
const SHORT: usize = 150;

/// What some statements do, with all that they call.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    pub expressions: usize,
    pub waits_or_loops: bool,
    /// Whether they index one of the lane's own arrays by a variable.
    pub indexes_registers: bool,
}

impl Work {
    pub fn add(&mut self, more: Self) {
        self.expressions = self.expressions.saturating_add(more.expressions);
        self.waits_or_loops |= more.waits_or_loops;
        self.indexes_registers |= more.indexes_registers;
    }

    /// Unrolled, a loop can keep an array in registers, and a short one whose turns are known can
    /// ask for all its words at once.
    pub fn gains_by_unrolling(self, has_known_turns: bool) -> bool {
        self.indexes_registers
            || has_known_turns && !self.waits_or_loops && self.expressions <= SHORT
    }
}

pub(super) fn is_constant(expression: &Expression) -> bool {
    matches!(
        expression,
        Expression::Literal(_) | Expression::Constant(_) | Expression::ZeroValue(_)
    )
}

/// The variable that a loop first compares with a constant, as `for` does.
pub(super) fn counter(function: &Function, body: &Block) -> Option<Handle<LocalVariable>> {
    use BinaryOperator::{Greater, Less, LessEqual};
    let all = &function.expressions;
    let first = body.iter().find(|statement| !matches!(statement, Statement::Emit(_)));
    if let Some(&Statement::If { condition, .. }) = first
        && let Expression::Binary { op: Less | LessEqual | Greater, left, right } = all[condition]
        && let Expression::Load { pointer } = all[left]
        && let Expression::LocalVariable(counter) = all[pointer]
    {
        return is_constant(&all[right]).then_some(counter);
    }
    None
}
