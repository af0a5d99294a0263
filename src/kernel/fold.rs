//! Works out an expression whose operands are known, as far as pruning needs that.

use wgpu::naga::{BinaryOperator, Expression, Handle, Literal, UnaryOperator};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Bool(bool),
    Word(u32),
}

use Value::{Bool, Word};

impl Value {
    pub fn of(expression: &Expression) -> Option<Self> {
        match *expression {
            Expression::Literal(Literal::Bool(on)) => Some(Bool(on)),
            Expression::Literal(Literal::U32(word)) => Some(Word(word)),
            _ => None,
        }
    }
}

impl From<Value> for Literal {
    fn from(value: Value) -> Self {
        match value {
            Bool(on) => Self::Bool(on),
            Word(word) => Self::U32(word),
        }
    }
}

pub(super) fn fold(
    expression: &Expression,
    known: impl Fn(Handle<Expression>) -> Option<Value>,
) -> Option<Value> {
    match *expression {
        Expression::Unary { op: UnaryOperator::LogicalNot, expr } => {
            Some(Bool(known(expr)? == Bool(false)))
        }
        Expression::Select { condition, accept, reject } => {
            known(if known(condition)? == Bool(true) { accept } else { reject })
        }
        Expression::Binary { op, left, right } => {
            use BinaryOperator::*;
            Some(match (known(left)?, op, known(right)?) {
                (a, Equal, b) => Bool(a == b),
                (a, NotEqual, b) => Bool(a != b),
                (Word(a), Less, Word(b)) => Bool(a < b),
                (Word(a), And, Word(b)) => Word(a & b),
                (Word(a), ShiftLeft, Word(b)) => Word(a.checked_shl(b)?),
                _ => return None,
            })
        }
        _ => None,
    }
}
