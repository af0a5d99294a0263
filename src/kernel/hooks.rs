//! Writes a user's hooks as WGSL, from their programs, in place of `shaders/hooks/none.wgsl`.

use crate::scenario::Scenario;
use crate::scenario::constants::Wgsl;
use crate::scenario::hooks::program::{Input, Op, Question, Step, Work};
use crate::scenario::hooks::{Hook, Role};
use crate::scenario::rules::NONE;

/// Where each part of a node lies in `Facts`.
fn part(index: usize) -> String {
    format!(
        "{}.{}",
        ["built_in", "fields.first", "fields.second"][index / 4],
        &"xyzw"[index % 4..][..1]
    )
}

fn input(scenario: &Scenario, input: Input) -> String {
    match input {
        Input::Constant(word) => word.literal(),
        Input::Argument(index) => format!("arguments[{index}]"),
        Input::Me(index) => format!("me.{}", part(index)),
        Input::Setting(index) => format!("drawn_words[{}]", scenario.varying.place_of_own(index)),
        Input::NodeCount => "graph.nodes".into(),
        Input::StepsPlayed => "env.t".into(),
        Input::MostTurns => "most_turns()".into(),
    }
}

fn operation(op: Op, [a, b]: [usize; 2]) -> String {
    match op {
        Op::Add => format!("v{a} + v{b}"),
        Op::Subtract => format!("v{a} - v{b}"),
        Op::Multiply => format!("v{a} * v{b}"),
        Op::Divide => format!("v{a} / max(v{b}, 1u)"),
        Op::Remainder => format!("v{a} % max(v{b}, 1u)"),
        Op::And => format!("v{a} & v{b}"),
        Op::Or => format!("v{a} | v{b}"),
        Op::Xor => format!("v{a} ^ v{b}"),
        Op::ShiftLeft => format!("v{a} << (v{b} & 31u)"),
        Op::ShiftRight => format!("v{a} >> (v{b} & 31u)"),
        Op::Less => format!("u32(v{a} < v{b})"),
        Op::Equal => format!("u32(v{a} == v{b})"),
        Op::Min => format!("min(v{a}, v{b})"),
        Op::CountOnes => format!("countOneBits(v{a})"),
        Op::TopBit => format!("firstLeadingBit(v{a})"),
    }
}

fn question(role: Role, question: Question, node: usize, other: usize) -> String {
    match question {
        Question::Part(part) => format!("ask_part({}, v{node}, {part}u)", role.literal()),
        Question::IsEntry => format!("ask_mark(ENTRY, v{node})"),
        Question::IsHighValue => format!("ask_mark(HIGH_VALUE, v{node})"),
        Question::Zone => format!("ask_zone(v{node})"),
        Question::Degree => format!("ask_degree(v{node})"),
        Question::NeighbourFrom => format!("ask_neighbour_from(v{node}, v{other})"),
        Question::Roll => format!("ask_roll(v{node}, v{other})"),
    }
}

fn statements(role: Role, steps: &[Step]) -> String {
    let statement = |step: &Step| match *step {
        Step::Let(to, Work::Op(op, operands)) => {
            format!("let v{to} = {};\n", operation(op, operands))
        }
        Step::Let(to, Work::Select([holds, yes, no])) => {
            format!("let v{to} = select(v{no}, v{yes}, v{holds} != 0u);\n")
        }
        Step::Let(to, Work::Ask(asked, [when, node, other])) => {
            let answer = question(role, asked, node, other);
            format!("var v{to} = 0u;\nif v{when} != 0u {{ v{to} = {answer}; }}\n")
        }
        Step::Loop(ref carried, ref body) => {
            let firsts =
                carried.iter().map(|one| format!("var v{} = v{};\n", one.value, one.first));
            let nexts = carried.iter().map(|one| format!("v{} = v{};\n", one.value, one.next));
            let (firsts, nexts): (String, String) = (firsts.collect(), nexts.collect());
            format!(
                "{firsts}while v{} != 0u {{\n{}{nexts}}}\n",
                carried[0].value,
                statements(role, body)
            )
        }
    };
    steps.iter().map(statement).collect()
}

fn function(scenario: &Scenario, Hook { role, fault, program, .. }: &Hook) -> String {
    let mut text = format!("fn hook_{fault}(arguments: vec4u, me: Facts) -> Facts {{\n");
    for &(value, read) in &program.inputs {
        text += &format!("let v{value} = {};\n", input(scenario, read));
    }
    text += &statements(*role, &program.steps);
    if let Some(turns) = program.turns {
        text += &format!("count_turns(v{turns}, {fault}u);\n");
    }
    text += "var after = me;\n";
    for (index, value) in program.outputs.iter().enumerate() {
        text.extend(value.map(|value| format!("after.{} = v{value};\n", part(index))));
    }
    text + "return after;\n}\n"
}

/// The lines of a function that return the value of whichever hook its `role` and `index` name.
fn choices(hooks: &[Hook], value: impl Fn(&Hook) -> String) -> String {
    let choice = |hook: &Hook| {
        let (role, index) = (hook.role.literal(), hook.index);
        format!("if role == {role} && index == {index}u {{ return {}; }}\n", value(hook))
    };
    hooks.iter().map(choice).collect()
}

pub(super) fn write(scenario: &Scenario) -> String {
    let hooks = scenario.rules.own.hooks();
    format!(
        "{}fn run_hook(role: u32, index: u32, arguments: vec4u, me: Facts) -> Facts {{\n{}return me;\n}}\n\
         fn wakers_of(role: u32, index: u32) -> u32 {{\n{}return NONE;\n}}\n",
        hooks.iter().map(|hook| function(scenario, hook)).collect::<String>(),
        choices(hooks, |hook| format!("hook_{}(arguments, me)", hook.fault)),
        choices(hooks, |hook| hook.wakers.unwrap_or(NONE).literal()),
    )
}
