//! A hook as both back ends run it: operations on 32-bit words, and loops.
//!
//! It has no branches, calls, memory or signed numbers, and every operation is defined for every
//! operand. So whatever the user wrote, it means the same on each device, and can reach only what
//! a [`Question`] tells.

/// The number of a word that a program works out. An operation's operands have lower numbers.
/// A truth is 0 or 1.
pub(crate) type Value = usize;

/// What a call starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    Constant(u32),
    /// The node. An attack also has its source, its chance and a roll of its own.
    Argument(usize),
    /// One of the node's [`part`]s.
    Me(usize),
    Setting(usize),
    NodeCount,
    StepsPlayed,
    /// The turns of loops that the call may take.
    MostTurns,
}

/// The words of a `Node`, in order.
pub(crate) mod part {
    pub(crate) const COMPROMISED: usize = 0;
    pub(crate) const SEEN: usize = 1;
    pub(crate) const ISOLATED: usize = 2;
    pub(crate) const VULNERABILITY: usize = 3;
    /// The first of the user's own fields.
    pub(crate) const OWN: usize = 4;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Less,
    Equal,
    Min,
    /// These two ignore their second operand.
    CountOnes,
    TopBit,
}

impl Op {
    #[inline(always)]
    pub fn of(self, a: u32, b: u32) -> u32 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Multiply => a.wrapping_mul(b),
            Self::Divide => a / b.max(1),
            Self::Remainder => a % b.max(1),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::ShiftLeft => a.wrapping_shl(b),
            Self::ShiftRight => a.wrapping_shr(b),
            Self::Less => (a < b).into(),
            Self::Equal => (a == b).into(),
            Self::Min => a.min(b),
            Self::CountOnes => a.count_ones(),
            Self::TopBit => 31u32.wrapping_sub(a.leading_zeros()),
        }
    }
}

/// What a hook can ask the game about a node, which may be any number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Question {
    Part(usize),
    IsEntry,
    IsHighValue,
    Zone,
    Degree,
    /// Its lowest neighbour from the second operand on.
    NeighbourFrom,
    /// A draw below a million, which the second operand tells from the node's others.
    Roll,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Work {
    Op(Op, [Value; 2]),
    /// The second if the first is true, and else the third.
    Select([Value; 3]),
    /// Whether to ask, the node, and a second operand. It gives 0 if it is not asked.
    Ask(Question, [Value; 3]),
}

impl Work {
    pub(super) fn operands(&mut self) -> &mut [Value] {
        match self {
            Self::Op(_, operands) => operands,
            Self::Select(operands) | Self::Ask(_, operands) => operands,
        }
    }
}

/// A value that is `first` when its loop starts, and `next` after each turn. No `next` is itself
/// carried by that loop, so they can be copied in any order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Carried {
    pub value: Value,
    pub first: Value,
    pub next: Value,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Let(Value, Work),
    /// It runs while its first carried value is true. Once that is false, a further turn would change
    /// nothing, so nodes that are run together can wait for each other.
    Loop(Vec<Carried>, Vec<Step>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    pub inputs: Vec<(Value, Input)>,
    pub steps: Vec<Step>,
    /// The words of the result. A part of a node that it leaves as it was is `None`.
    pub outputs: Vec<Option<Value>>,
    /// The turns that the call took, if it has loops. One more than it may take ends them all.
    pub turns: Option<Value>,
    /// For a sweep: it is not 0 where a node's flags or vulnerability change, if they can.
    pub changes: Option<Value>,
    pub values: usize,
}

impl Program {
    pub fn reads(&self, input: Input) -> bool {
        self.inputs.iter().any(|&(_, read)| read == input)
    }

    pub fn sets(&self, part: usize) -> bool {
        self.outputs.get(part).is_some_and(Option::is_some)
    }

    pub fn asks(&self, is_it: impl Fn(Question) -> bool) -> bool {
        fn any(steps: &[Step], is_it: &dyn Fn(Question) -> bool) -> bool {
            steps.iter().any(|step| match step {
                Step::Let(_, work) => matches!(*work, Work::Ask(question, _) if is_it(question)),
                Step::Loop(_, body) => any(body, is_it),
            })
        }
        any(&self.steps, &is_it)
    }
}
