//! WGSL's operators and functions on integers, made of a program's few unsigned operations.

use naga::{BinaryOperator, MathFunction};

use super::program::Op::*;
use super::program::Value;
use super::writer::{FALSE, TRUE, Writer};

impl Writer {
    fn less(&mut self, is_signed: bool, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|value| self.with(Xor, value, u32::from(is_signed) << 31));
        self.op(Less, a, b)
    }

    fn min(&mut self, is_signed: bool, a: Value, b: Value) -> Value {
        if !is_signed {
            return self.op(Min, a, b);
        }
        let is_less = self.less(true, a, b);
        self.select(is_less, a, b)
    }

    fn max(&mut self, is_signed: bool, a: Value, b: Value) -> Value {
        let is_less = self.less(is_signed, a, b);
        self.select(is_less, b, a)
    }

    /// All ones for a negative number, and else 0.
    fn sign_bits(&mut self, is_signed: bool, value: Value) -> Value {
        let top = if is_signed { self.with(ShiftRight, value, 31) } else { FALSE };
        self.op(Subtract, FALSE, top)
    }

    fn negated_by(&mut self, sign_bits: Value, value: Value) -> Value {
        let flipped = self.op(Xor, value, sign_bits);
        self.op(Subtract, flipped, sign_bits)
    }

    fn shift_right(&mut self, is_signed: bool, value: Value, by: Value) -> Value {
        let sign = self.sign_bits(is_signed, value);
        let flipped = self.op(Xor, value, sign);
        let shifted = self.op(ShiftRight, flipped, by);
        self.op(Xor, shifted, sign)
    }

    pub fn binary(&mut self, op: BinaryOperator, is_signed: bool, a: Value, b: Value) -> Value {
        use BinaryOperator as Wgsl;
        match op {
            Wgsl::Add => self.op(Add, a, b),
            Wgsl::Subtract => self.op(Subtract, a, b),
            Wgsl::Multiply => self.op(Multiply, a, b),
            Wgsl::Divide | Wgsl::Modulo => {
                let [of_a, of_b] = [a, b].map(|value| self.sign_bits(is_signed, value));
                let (a, b) = (self.negated_by(of_a, a), self.negated_by(of_b, b));
                let (sign, size) = match op {
                    Wgsl::Divide => (self.op(Xor, of_a, of_b), self.op(Divide, a, b)),
                    _ => (of_a, self.op(Remainder, a, b)),
                };
                self.negated_by(sign, size)
            }
            Wgsl::Equal => self.op(Equal, a, b),
            Wgsl::Less => self.less(is_signed, a, b),
            Wgsl::Greater => self.less(is_signed, b, a),
            Wgsl::NotEqual => self.opposite(Wgsl::Equal, is_signed, a, b),
            Wgsl::LessEqual => self.opposite(Wgsl::Greater, is_signed, a, b),
            Wgsl::GreaterEqual => self.opposite(Wgsl::Less, is_signed, a, b),
            Wgsl::And | Wgsl::LogicalAnd => self.op(And, a, b),
            Wgsl::InclusiveOr | Wgsl::LogicalOr => self.op(Or, a, b),
            Wgsl::ExclusiveOr => self.op(Xor, a, b),
            Wgsl::ShiftLeft => self.op(ShiftLeft, a, b),
            Wgsl::ShiftRight => self.shift_right(is_signed, a, b),
        }
    }

    fn opposite(&mut self, op: BinaryOperator, is_signed: bool, a: Value, b: Value) -> Value {
        let truth = self.binary(op, is_signed, a, b);
        self.not(truth)
    }

    fn trailing_zeros(&mut self, value: Value) -> Value {
        let (below, others) = (self.with(Subtract, value, 1), self.with(Xor, value, u32::MAX));
        let zeros = self.op(And, below, others);
        self.op(CountOnes, zeros, FALSE)
    }

    /// A field's offset and length, kept within a word, and the bits outside its length.
    fn bit_field(&mut self, offset: Value, length: Value) -> [Value; 3] {
        let (offset, word) = (self.with(Min, offset, 32), self.constant(32));
        let room = self.op(Subtract, word, offset);
        let length = self.op(Min, length, room);
        [offset, length, self.op(Subtract, word, length)]
    }

    /// `None` for a function that is not on integers.
    pub fn math(&mut self, function: MathFunction, signed: bool, of: &[Value]) -> Option<Value> {
        use MathFunction as Wgsl;
        Some(match (function, of) {
            (Wgsl::Min, &[a, b]) => self.min(signed, a, b),
            (Wgsl::Max, &[a, b]) => self.max(signed, a, b),
            (Wgsl::Clamp, &[value, low, high]) => {
                let raised = self.max(signed, value, low);
                self.min(signed, raised, high)
            }
            (Wgsl::Abs, &[value]) => {
                let sign = self.sign_bits(signed, value);
                self.negated_by(sign, value)
            }
            (Wgsl::Sign, &[value]) => {
                let (sign, size) = (self.sign_bits(signed, value), self.op(Min, value, TRUE));
                self.op(Or, sign, size)
            }
            (Wgsl::CountOneBits, &[value]) => self.op(CountOnes, value, FALSE),
            (Wgsl::CountTrailingZeros, &[value]) => self.trailing_zeros(value),
            (Wgsl::CountLeadingZeros, &[value]) => {
                let (last, top) = (self.constant(31), self.op(TopBit, value, FALSE));
                self.op(Subtract, last, top)
            }
            (Wgsl::FirstTrailingBit, &[value]) => {
                let negated = self.op(Subtract, FALSE, value);
                let lowest = self.op(And, value, negated);
                self.op(TopBit, lowest, FALSE)
            }
            (Wgsl::FirstLeadingBit, &[value]) => {
                let sign = self.sign_bits(signed, value);
                let flipped = self.op(Xor, value, sign);
                self.op(TopBit, flipped, FALSE)
            }
            (Wgsl::ReverseBits, &[value]) => {
                [1, 2, 4, 8, 16].into_iter().fold(value, |word, by| {
                    let lower_halves = u32::MAX / ((1 << by) + 1);
                    let (low, high) =
                        (self.with(And, word, lower_halves), self.with(ShiftRight, word, by));
                    let (up, down) =
                        (self.with(ShiftLeft, low, by), self.with(And, high, lower_halves));
                    self.op(Or, up, down)
                })
            }
            (Wgsl::ExtractBits, &[value, offset, length]) => {
                let [offset, length, spare] = self.bit_field(offset, length);
                let above = self.op(Subtract, spare, offset);
                let at_the_top = self.op(ShiftLeft, value, above);
                let field = self.shift_right(signed, at_the_top, spare);
                let is_empty = self.op(Equal, length, FALSE);
                self.select(is_empty, FALSE, field)
            }
            (Wgsl::InsertBits, &[value, bits, offset, length]) => {
                let ([offset, length, spare], all) =
                    (self.bit_field(offset, length), self.constant(u32::MAX));
                let ones = self.op(ShiftRight, all, spare);
                let [mask, bits] = [ones, bits].map(|word| self.op(ShiftLeft, word, offset));
                let differences = self.op(Xor, value, bits);
                let flips = self.op(And, differences, mask);
                let (inserted, is_empty) =
                    (self.op(Xor, value, flips), self.op(Equal, length, FALSE));
                self.select(is_empty, value, inserted)
            }
            _ => return None,
        })
    }
}
