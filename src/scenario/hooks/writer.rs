//! Writes a [`Program`]. It works out what is constant, does nothing twice, and at the end leaves
//! out what no result needs.

use foldhash::HashMap;

use super::program::{Carried, Input, Op, Program, Question, Step, Value, Work};

pub(super) const FALSE: Value = 0;
pub(super) const TRUE: Value = 1;
/// A result before any `return`. It reads as 0, but a choice between it and another is that other.
pub(super) const UNSET: Value = 2;

#[derive(Clone, Copy)]
enum Origin {
    Input(Input),
    Work(Work),
    /// Its first and next values, and whether its loop goes on.
    Carried([Value; 3]),
}

pub(super) struct Writer {
    origins: Vec<Origin>,
    inputs: HashMap<Input, Value>,
    done: HashMap<Work, Value>,
    steps: Vec<Step>,
}

impl Writer {
    pub fn new() -> Self {
        let [zero, one] = [0, 1].map(Input::Constant);
        Self {
            origins: [zero, one, zero].map(Origin::Input).into(),
            inputs: [(zero, FALSE), (one, TRUE)].into_iter().collect(),
            done: HashMap::default(),
            steps: Vec::new(),
        }
    }

    fn add(&mut self, origin: Origin) -> Value {
        self.origins.push(origin);
        self.origins.len() - 1
    }

    pub fn input(&mut self, input: Input) -> Value {
        let known = self.inputs.get(&input).copied();
        let value = known.unwrap_or_else(|| self.add(Origin::Input(input)));
        *self.inputs.entry(input).or_insert(value)
    }

    pub fn constant(&mut self, word: u32) -> Value {
        self.input(Input::Constant(word))
    }

    fn known(&self, value: Value) -> Option<u32> {
        match self.origins[value] {
            Origin::Input(Input::Constant(word)) => Some(word),
            _ => None,
        }
    }

    fn work(&mut self, work: Work) -> Value {
        if let Some(&value) = self.done.get(&work) {
            return value;
        }
        let value = self.add(Origin::Work(work));
        self.steps.push(Step::Let(value, work));
        *self.done.entry(work).or_insert(value)
    }

    pub fn op(&mut self, op: Op, a: Value, b: Value) -> Value {
        use Op::*;
        match (self.known(a), op, self.known(b)) {
            (Some(a), _, Some(b)) => self.constant(op.of(a, b)),
            (_, Add | Subtract | Or | Xor | ShiftLeft | ShiftRight, Some(0)) => a,
            (Some(0), Add | Or | Xor, _) => b,
            (_, Multiply | And | Min | Less, Some(0)) => FALSE,
            (Some(0), Multiply | Divide | Remainder | And | Min | ShiftLeft | ShiftRight, _) => {
                FALSE
            }
            (_, Divide, Some(by)) if by.is_power_of_two() => self.with(ShiftRight, a, by.ilog2()),
            (_, Remainder, Some(by)) if by.is_power_of_two() => self.with(And, a, by - 1),
            _ => self.work(Work::Op(op, [a, b])),
        }
    }

    /// An operation whose second operand is a constant.
    pub fn with(&mut self, op: Op, a: Value, b: u32) -> Value {
        let b = self.constant(b);
        self.op(op, a, b)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        match self.known(condition) {
            Some(0) => no,
            None if yes != no && no != UNSET => self.work(Work::Select([condition, yes, no])),
            _ => yes,
        }
    }

    pub fn not(&mut self, truth: Value) -> Value {
        self.op(Op::Xor, truth, TRUE)
    }

    pub fn both(&mut self, a: Value, b: Value) -> Value {
        match (a.min(b), a.max(b)) {
            (FALSE, _) => FALSE,
            (TRUE, other) => other,
            (a, b) => self.op(Op::And, a, b),
        }
    }

    pub fn either(&mut self, a: Value, b: Value) -> Value {
        if a == TRUE || b == TRUE { TRUE } else { self.op(Op::Or, a, b) }
    }

    pub fn ask(&mut self, question: Question, when: Value, node: Value, other: Value) -> Value {
        if when == FALSE { FALSE } else { self.work(Work::Ask(question, [when, node, other])) }
    }

    /// A value of which nothing is known, for [`Self::close_loop`] to carry.
    pub fn unknown(&mut self) -> Value {
        self.add(Origin::Carried([FALSE; 3]))
    }

    /// Starts a loop's body, and gives the steps before it.
    pub fn open_loop(&mut self) -> Vec<Step> {
        std::mem::take(&mut self.steps)
    }

    /// Ends the body. With nothing `carried`, it is thrown away.
    pub fn close_loop(&mut self, before: Vec<Step>, mut carried: Vec<Carried>) {
        let going = carried.first().map_or(FALSE, |first| first.value);
        for Carried { value, first, next } in &mut carried {
            if matches!(self.origins[*next], Origin::Carried(_)) {
                *next = self.work(Work::Op(Op::Or, [*next, FALSE]));
            }
            self.origins[*value] = Origin::Carried([*first, *next, going]);
        }
        let body = std::mem::replace(&mut self.steps, before);
        for step in &body {
            if let Step::Let(_, work) = step {
                self.done.remove(work);
            }
        }
        if !carried.is_empty() {
            self.steps.push(Step::Loop(carried, body));
        }
    }

    pub fn finish(self, outputs: Vec<Option<Value>>, turns: Value, changes: Value) -> Program {
        let [turns, changes] = [turns, changes].map(|value| (value != FALSE).then_some(value));
        let mut is_needed = vec![false; self.origins.len()];
        let mut wanted: Vec<_> =
            outputs.iter().copied().chain([turns, changes]).flatten().collect();
        while let Some(value) = wanted.pop() {
            if !std::mem::replace(&mut is_needed[value], true) {
                match self.origins[value] {
                    Origin::Input(_) => {}
                    Origin::Work(mut work) => wanted.extend(&*work.operands()),
                    Origin::Carried(sources) => wanted.extend(sources),
                }
            }
        }
        let needed = (0..is_needed.len()).filter(|&value| is_needed[value]);
        let numbers: HashMap<Value, Value> = needed.clone().zip(0..).collect();
        let input = |value: Value| match self.origins[value] {
            Origin::Input(input) => Some((numbers[&value], input)),
            _ => None,
        };
        let renumbered = |value: Option<Value>| value.map(|value| numbers[&value]);
        Program {
            inputs: needed.filter_map(input).collect(),
            steps: kept(&self.steps, &numbers),
            outputs: outputs.into_iter().map(renumbered).collect(),
            turns: renumbered(turns),
            changes: renumbered(changes),
            values: numbers.len(),
        }
    }
}

/// The steps whose values have new `numbers`.
fn kept(steps: &[Step], numbers: &HashMap<Value, Value>) -> Vec<Step> {
    let carry = |one: &Carried| {
        let value = *numbers.get(&one.value)?;
        Some(Carried { value, first: numbers[&one.first], next: numbers[&one.next] })
    };
    let keep = |step: &Step| match *step {
        Step::Let(value, mut work) => {
            let value = *numbers.get(&value)?;
            work.operands().iter_mut().for_each(|operand| *operand = numbers[operand]);
            Some(Step::Let(value, work))
        }
        Step::Loop(ref carried, ref body) => numbers
            .contains_key(&carried[0].value)
            .then(|| Step::Loop(carried.iter().filter_map(carry).collect(), kept(body, numbers))),
    };
    steps.iter().filter_map(keep).collect()
}
