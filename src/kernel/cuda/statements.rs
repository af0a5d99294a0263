//! The body of one function.

use foldhash::HashSet;
use wgpu::naga::valid::FunctionInfo;
use wgpu::naga::{
    AtomicFunction, Block, Expression, Function, Handle, LocalVariable, Statement, SwitchCase,
    SwitchValue,
};

use super::expressions::Expressions;
use super::loops::{self, Work};
use super::types::{name, type_name};
use super::{Translated, Unit, global_name, uncovered};
use crate::Result;

type Id = Handle<Expression>;

pub(super) struct Body<'a> {
    unit: &'a Unit<'a>,
    function: &'a Function,
    expressions: Expressions<'a>,
    /// Every variable is declared at the top, so that `continue` can jump to a loop's last part, and
    /// that part can use the values of the first.
    declarations: String,
    code: String,
    /// The loops so far, and the number of the one that is being written.
    loops: usize,
    current_loop: usize,
    /// The variables whose latest assignment so far was not of a constant.
    unknown: HashSet<Handle<LocalVariable>>,
    translated: Translated,
}

impl<'a> Body<'a> {
    pub fn write(
        unit: &'a Unit<'a>,
        function: &'a Function,
        info: &'a FunctionInfo,
    ) -> Result<(String, Translated)> {
        let expressions = Expressions::global(unit.module, unit.info).within(function, info);
        let mut declarations = String::new();
        for (handle, local) in function.local_variables.iter() {
            let value = local.init.map_or(Ok("{}".into()), |value| expressions.text(value))?;
            let kind = type_name(unit.module, local.ty)?;
            declarations += &format!("{kind} v{} = {value};\n", handle.index());
        }
        let translated = Translated { globals: unit.globals_in(function), work: Work::default() };
        let (code, loops, current_loop, unknown) = Default::default();
        let mut body = Self {
            unit,
            function,
            expressions,
            declarations,
            code,
            loops,
            current_loop,
            unknown,
            translated,
        };
        body.block(&function.body)?;
        Ok((body.declarations + &body.code, body.translated))
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.code.extend([line.as_ref(), "\n"]);
    }

    /// Writes `value`, and keeps it as that of `result` if there is one.
    fn evaluate(&mut self, result: Option<Id>, value: String) -> Result<()> {
        if let Some(result) = result {
            let kind = self.expressions.type_name(result)?;
            self.expressions.stored.insert(result);
            let variable = self.expressions.text(result)?;
            self.declarations += &format!("{kind} {variable};\n");
            self.code += &format!("{variable} = ");
        }
        self.line(value + ";");
        Ok(())
    }

    fn block(&mut self, block: &Block) -> Result<()> {
        block.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        let text = |id| self.expressions.text(id);
        match *statement {
            Statement::Emit(ref range) => range.clone().try_for_each(|id| self.emit(id))?,
            Statement::Block(ref inner) => self.block(inner)?,
            Statement::If { condition, ref accept, ref reject } => {
                self.line(format!("if ({}) {{", text(condition)?));
                self.block(accept)?;
                if !reject.is_empty() {
                    self.line("} else {");
                    self.block(reject)?;
                }
                self.line("}");
            }
            Statement::Switch { selector, ref cases } => {
                self.line(format!("switch ({}) {{", text(selector)?));
                cases.iter().try_for_each(|case| self.case(case))?;
                self.line("}");
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                self.repeat(body, continuing, break_if)?
            }
            Statement::Break => self.line("break;"),
            Statement::Continue => self.line(format!("goto continuing_{};", self.current_loop)),
            Statement::Return { value } => {
                self.line(format!("return {};", value.map(text).transpose()?.unwrap_or_default()))
            }
            // WGSL needs one barrier for each kind of memory, where one serves both here.
            Statement::ControlBarrier(_) if self.code.ends_with("barrier();\n") => {}
            Statement::ControlBarrier(_) => {
                self.translated.work.waits_or_loops = true;
                self.line("barrier();");
            }
            // An atomic is loaded and stored like any word, so a barrier must come between that and
            // another lane's change, as it does in all our shaders.
            Statement::Store { pointer, value } => {
                if let Expression::LocalVariable(local) = self.function.expressions[pointer] {
                    match loops::is_constant(&self.function.expressions[value]) {
                        true => self.unknown.remove(&local),
                        false => self.unknown.insert(local),
                    };
                }
                let (place, value) = (text(pointer)?, text(value)?);
                let is_quad = self
                    .expressions
                    .pointee(pointer)
                    .vector_size_and_scalar()
                    .is_some_and(|(size, _)| size.is_some());
                self.line(match is_quad && self.is_in(pointer, self.unit.hints.streamed) {
                    true => format!("stream({place}, {value});"),
                    false => format!("{place} = {value};"),
                });
            }
            Statement::Atomic { pointer, fun, value, result } => {
                let scope =
                    if self.is_in(pointer, self.unit.hints.unshared) { "_block" } else { "" };
                let change =
                    format!("atomic{}{scope}(&{}, {})", atomic(fun)?, text(pointer)?, text(value)?);
                self.evaluate(result, change)?;
            }
            Statement::Call { function, ref arguments, result } => {
                self.call(function, arguments, result)?
            }
            ref other => return Err(uncovered(other)),
        }
        Ok(())
    }

    fn is_in(&self, pointer: Id, buffer: Option<&str>) -> bool {
        buffer.is_some() && self.expressions.root(pointer) == buffer
    }

    /// A pointer is written out where it is used. Its indices are values, so it stays the same.
    fn emit(&mut self, id: Id) -> Result<()> {
        let indexes_registers = self.expressions.indexes_registers(id);
        self.translated.work.add(Work { expressions: 1, indexes_registers, ..Work::default() });
        if self.expressions.kind(id).pointer_space().is_some() {
            return Ok(());
        }
        self.evaluate(Some(id), self.expressions.text(id)?)
    }

    fn case(&mut self, case: &SwitchCase) -> Result<()> {
        self.line(match case.value {
            SwitchValue::I32(value) => format!("case i32({value}ll):"),
            SwitchValue::U32(value) => format!("case {value}u:"),
            SwitchValue::Default => "default:".to_owned(),
        });
        self.block(&case.body)?;
        self.line(if case.fall_through { ";" } else { "break;" });
        Ok(())
    }

    fn repeat(&mut self, body: &Block, continuing: &Block, break_if: Option<Id>) -> Result<()> {
        self.loops += 1;
        let outer = std::mem::replace(&mut self.current_loop, self.loops);
        let before = std::mem::take(&mut self.translated.work);
        let has_known_turns =
            loops::counter(self.function, body).is_some_and(|one| !self.unknown.contains(&one));
        let start = self.code.len();
        self.line("for (;;) {");
        self.block(body)?;
        self.line(format!("continuing_{}:;", self.current_loop));
        self.block(continuing)?;
        if let Some(condition) = break_if {
            self.line(format!("if ({}) break;", self.expressions.text(condition)?));
        }
        self.line("}");
        if self.unit.hints.keeps_loops && !self.translated.work.gains_by_unrolling(has_known_turns)
        {
            self.code.insert_str(start, "#pragma unroll 1\n");
        }
        self.translated.work.add(Work { waits_or_loops: true, ..before });
        self.current_loop = outer;
        Ok(())
    }

    fn call(
        &mut self,
        callee: Handle<Function>,
        arguments: &[Id],
        result: Option<Id>,
    ) -> Result<()> {
        let (module, needs) = (self.unit.module, &self.unit.functions[callee.index()]);
        self.translated.globals.extend(&needs.globals);
        self.translated.work.add(needs.work);
        let own = arguments.iter().map(|&argument| self.expressions.text(argument));
        let globals = needs.globals.iter().map(|&global| Ok(global_name(module, global)));
        let all = own.chain(globals).collect::<Result<Vec<_>>>()?.join(", ");
        self.evaluate(
            result,
            format!("{}({all})", name('f', callee, &module.functions[callee].name)),
        )
    }
}

fn atomic(function: AtomicFunction) -> Result<&'static str> {
    Ok(match function {
        AtomicFunction::Add => "Add",
        AtomicFunction::Subtract => "Sub",
        AtomicFunction::And => "And",
        AtomicFunction::InclusiveOr => "Or",
        AtomicFunction::ExclusiveOr => "Xor",
        AtomicFunction::Min => "Min",
        AtomicFunction::Max => "Max",
        AtomicFunction::Exchange { compare: None } => "Exch",
        other => return Err(uncovered(other)),
    })
}
