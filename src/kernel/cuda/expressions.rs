//! The text of one expression. A pointer's text is the place that it points to.

use foldhash::HashSet;
use wgpu::naga::proc::TypeResolution;
use wgpu::naga::valid::{FunctionInfo, ModuleInfo};
use wgpu::naga::{
    AddressSpace, Arena, BinaryOperator, Expression, Function, Handle, Literal, MathFunction,
    Module, RelationalFunction, Scalar, ScalarKind, TypeInner, UnaryOperator,
};

use super::types::{fills_a_buffer, inner_name, member_name, name, scalar_name, type_name};
use super::{global_name, uncovered};
use crate::Result;

type Id = Handle<Expression>;

/// The step's buffers that are indexed by the start of an environment's row plus a place in it. That
/// sum never wraps around, and if it is left to the address, a constant place costs no instruction.
const IN_ROWS: [&str; 3] = ["records", "record_atomics", "record_quads"];

/// The expressions of a function, or the module's constant ones.
pub(super) struct Expressions<'a> {
    module: &'a Module,
    info: &'a ModuleInfo,
    function: Option<(&'a Function, &'a FunctionInfo)>,
    /// Those whose values lie in variables by now.
    pub stored: HashSet<Id>,
}

impl<'a> Expressions<'a> {
    pub fn global(module: &'a Module, info: &'a ModuleInfo) -> Self {
        Self { module, info, function: None, stored: HashSet::default() }
    }

    pub fn within(self, function: &'a Function, info: &'a FunctionInfo) -> Self {
        Self { function: Some((function, info)), ..self }
    }

    fn arena(&self) -> &'a Arena<Expression> {
        self.function.map_or(&self.module.global_expressions, |(function, _)| &function.expressions)
    }

    fn resolution(&self, id: Id) -> &'a TypeResolution {
        self.function.map_or_else(|| &self.info[id], |(_, info)| &info[id].ty)
    }

    pub fn kind(&self, id: Id) -> &'a TypeInner {
        self.resolution(id).inner_with(&self.module.types)
    }

    /// The type of a value, or of what a pointer points to.
    pub fn pointee(&self, id: Id) -> &'a TypeInner {
        match *self.kind(id) {
            TypeInner::Pointer { base, .. } => &self.module.types[base].inner,
            ref other => other,
        }
    }

    pub fn type_name(&self, id: Id) -> Result<String> {
        match self.resolution(id) {
            TypeResolution::Handle(handle) => type_name(self.module, *handle),
            TypeResolution::Value(inner) => inner_name(self.module, inner),
        }
    }

    /// The name of the global variable that a pointer points into.
    pub fn root(&self, pointer: Id) -> Option<&'a str> {
        match self.arena()[pointer] {
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => {
                self.root(base)
            }
            Expression::GlobalVariable(handle) => {
                self.module.global_variables[handle].name.as_deref()
            }
            _ => None,
        }
    }

    /// Whether it takes an element of one of the lane's own arrays, by a variable.
    pub fn indexes_registers(&self, id: Id) -> bool {
        let Expression::Access { base, .. } = self.arena()[id] else { return false };
        match self.kind(base) {
            TypeInner::Vector { .. } => false,
            other => other.pointer_space().is_none_or(|space| {
                matches!(space, AddressSpace::Function | AddressSpace::Private)
            }),
        }
    }

    fn scalar(&self, id: Id) -> Result<Scalar> {
        match *self.kind(id) {
            TypeInner::Scalar(scalar) | TypeInner::Vector { scalar, .. } => Ok(scalar),
            _ => Err(uncovered(format_args!("arithmetic on matrices"))),
        }
    }

    fn width(&self, id: Id) -> Option<usize> {
        match *self.kind(id) {
            TypeInner::Vector { size, .. } => Some(size as usize),
            _ => None,
        }
    }

    /// One part of a vector. Anything else is its own every part.
    pub fn part(&self, id: Id, index: usize) -> Result<String> {
        let text = self.text(id)?;
        Ok(if self.width(id).is_some() { format!("{text}.at[{index}]") } else { text })
    }

    fn parts(&self, id: Id) -> Result<Vec<String>> {
        (0..self.width(id).unwrap_or(1)).map(|index| self.part(id, index)).collect()
    }

    /// The scalar or vector `id`, from the text of each of its parts.
    pub fn by_parts(&self, id: Id, part: impl Fn(usize) -> Result<String>) -> Result<String> {
        let Some(width) = self.width(id) else { return part(0) };
        let parts = (0..width).map(part).collect::<Result<Vec<_>>>()?;
        Ok(format!("{}{{{{{}}}}}", self.type_name(id)?, parts.join(", ")))
    }

    pub fn text(&self, id: Id) -> Result<String> {
        if self.stored.contains(&id) {
            return Ok(format!("e{}", id.index()));
        }
        let module = self.module;
        Ok(match self.arena()[id] {
            Expression::Literal(value) => literal(value)?,
            Expression::Constant(handle) => name('c', handle, &module.constants[handle].name),
            Expression::ZeroValue(_) => format!("{}{{}}", self.type_name(id)?),
            Expression::FunctionArgument(index) => format!("a{index}"),
            Expression::LocalVariable(handle) => format!("v{}", handle.index()),
            Expression::GlobalVariable(handle) => {
                let in_a_buffer =
                    matches!(module.global_variables[handle].space, AddressSpace::Storage { .. });
                let is_single = in_a_buffer && !fills_a_buffer(self.pointee(id));
                global_name(module, handle) + if is_single { "[0]" } else { "" }
            }
            Expression::Load { pointer } => self.text(pointer)?,
            Expression::Compose { ref components, .. } => self.composed(id, components)?,
            Expression::Access { base, index } if self.width(base).is_some() => {
                format!("pick({}, {})", self.text(base)?, self.text(index)?)
            }
            Expression::Access { base, index } => match self.arena()[index] {
                Expression::Binary { op: BinaryOperator::Add, left, right }
                    if self.is_in_rows(base) =>
                {
                    format!("({} + {})[{}]", self.text(base)?, self.text(left)?, self.text(right)?)
                }
                _ => self.element(base, &self.text(index)?)?,
            },
            Expression::AccessIndex { base, index } => match self.pointee(base) {
                TypeInner::Struct { members, .. } => {
                    format!("{}.{}", self.text(base)?, member_name(members, index as usize))
                }
                _ => self.element(base, &index.to_string())?,
            },
            Expression::Splat { value, .. } => self.by_parts(id, |_| self.text(value))?,
            Expression::Swizzle { vector, pattern, .. } => {
                self.by_parts(id, |index| self.part(vector, pattern[index] as usize))?
            }
            Expression::Unary { op, expr } => {
                self.by_parts(id, |index| unary(op, self.scalar(expr)?, &self.part(expr, index)?))?
            }
            Expression::Binary { op, left, right } => {
                let (scalar, _) = (self.scalar(left)?, self.scalar(right)?);
                self.by_parts(id, |at| {
                    binary(op, scalar, &self.part(left, at)?, &self.part(right, at)?)
                })?
            }
            Expression::Select { condition, accept, reject } => self.by_parts(id, |index| {
                let [when, then, otherwise] =
                    [condition, accept, reject].map(|one| self.part(one, index));
                Ok(format!("({} ? {} : {})", when?, then?, otherwise?))
            })?,
            Expression::Relational { fun: RelationalFunction::All, argument } => {
                format!("bool({})", self.parts(argument)?.join(" & "))
            }
            Expression::Relational { fun: RelationalFunction::Any, argument } => {
                format!("bool({})", self.parts(argument)?.join(" | "))
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let arguments: Vec<_> =
                    [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect();
                self.math(id, fun, &arguments)?
            }
            Expression::As { expr, target } => {
                let is_rounded = self.scalar(expr)? == Scalar::F32
                    && matches!(target.kind, ScalarKind::Sint | ScalarKind::Uint);
                let (way, target) =
                    (if is_rounded { "saturated_" } else { "" }, scalar_name(target)?);
                self.by_parts(id, |index| {
                    Ok(format!("{way}{target}({})", self.part(expr, index)?))
                })?
            }
            Expression::Bitcast { expr, .. } => {
                format!("bitcast<{}>({})", self.type_name(id)?, self.text(expr)?)
            }
            ref other => return Err(uncovered(other)),
        })
    }

    fn is_in_rows(&self, buffer: Id) -> bool {
        fills_a_buffer(self.pointee(buffer))
            && self.root(buffer).is_some_and(|name| IN_ROWS.contains(&name))
    }

    fn element(&self, base: Id, index: &str) -> Result<String> {
        let field = if fills_a_buffer(self.pointee(base)) { "" } else { ".at" };
        Ok(format!("{}{field}[{index}]", self.text(base)?))
    }

    fn composed(&self, id: Id, components: &[Id]) -> Result<String> {
        let mut parts = Vec::new();
        for &component in components {
            match self.width(id) {
                Some(_) => parts.extend(self.parts(component)?),
                None => parts.push(self.text(component)?),
            }
        }
        let (kind, parts) = (self.type_name(id)?, parts.join(", "));
        Ok(match self.kind(id) {
            TypeInner::Struct { .. } => format!("{kind}{{{parts}}}"),
            _ => format!("{kind}{{{{{parts}}}}}"),
        })
    }

    fn math(&self, id: Id, function: MathFunction, arguments: &[Id]) -> Result<String> {
        use MathFunction::*;
        let called = match function {
            Dot => {
                let scalar = self.scalar(id)?;
                let pairs = self.parts(arguments[0])?.into_iter().zip(self.parts(arguments[1])?);
                let mut products =
                    pairs.map(|(a, b)| binary(BinaryOperator::Multiply, scalar, &a, &b));
                let first = products.next().unwrap_or_else(|| Err(uncovered(function)))?;
                return products.try_fold(first, |sum, next| {
                    binary(BinaryOperator::Add, scalar, &sum, &next?)
                });
            }
            Pack4xU8 | Unpack4xU8 => {
                return Ok(format!("{function:?}({})", self.text(arguments[0])?));
            }
            // The prelude has these.
            Abs | Min | Max | Clamp | Sign | CountOneBits | CountLeadingZeros
            | CountTrailingZeros | ReverseBits | FirstTrailingBit | FirstLeadingBit
            | ExtractBits | InsertBits => {
                format!("{function:?}")
            }
            // C has these, under the same names.
            Fma | Exp | Exp2 | Log | Log2 | Pow | Sqrt | Sin | Cos | Tan | Tanh | Ceil | Floor
            | Trunc => format!("{function:?}f").to_lowercase(),
            Round => "rintf".to_owned(),
            other => return Err(uncovered(other)),
        };
        self.by_parts(id, |index| {
            let parts = arguments.iter().map(|&argument| self.part(argument, index));
            Ok(format!("{called}({})", parts.collect::<Result<Vec<_>>>()?.join(", ")))
        })
    }
}

fn literal(value: Literal) -> Result<String> {
    Ok(match value {
        Literal::Bool(on) => on.to_string(),
        Literal::U32(number) => format!("{number}u"),
        Literal::U64(number) => format!("{number}ull"),
        Literal::I32(number) => format!("i32({number}ll)"),
        Literal::I64(number) => format!("i64({}ull)", number.cast_unsigned()),
        // These digits give back the very same float. Without the `f`, C++ would work in doubles.
        Literal::F32(number) => format!("({number:e}f)"),
        other => return Err(uncovered(other)),
    })
}

/// The type in which arithmetic wraps around, where C++ leaves a signed overflow undefined.
fn wrapping(scalar: Scalar) -> Result<&'static str> {
    let is_signed = scalar.kind == ScalarKind::Sint;
    scalar_name(if is_signed { Scalar { kind: ScalarKind::Uint, ..scalar } } else { scalar })
}

fn unary(operator: UnaryOperator, scalar: Scalar, a: &str) -> Result<String> {
    let sign = match operator {
        UnaryOperator::Negate => '-',
        UnaryOperator::LogicalNot => '!',
        UnaryOperator::BitwiseNot => '~',
    };
    Ok(format!("{}({sign}{}({a}))", scalar_name(scalar)?, wrapping(scalar)?))
}

fn binary(operator: BinaryOperator, scalar: Scalar, a: &str, b: &str) -> Result<String> {
    use BinaryOperator::*;
    let (kind, wrapping, last_bit) =
        (scalar_name(scalar)?, wrapping(scalar)?, 8 * scalar.width - 1);
    let compared = |sign| format!("({a} {sign} {b})");
    let worked = |sign| format!("{kind}({wrapping}({a}) {sign} {wrapping}({b}))");
    Ok(match operator {
        Add => worked("+"),
        Subtract => worked("-"),
        Multiply => worked("*"),
        And | LogicalAnd => worked("&"),
        InclusiveOr | LogicalOr => worked("|"),
        ExclusiveOr => worked("^"),
        Divide | Modulo => format!("{operator:?}({a}, {b})"),
        ShiftLeft => format!("{kind}({wrapping}({a}) << ({b} & {last_bit}))"),
        ShiftRight => format!("({a} >> ({b} & {last_bit}))"),
        Equal => compared("=="),
        NotEqual => compared("!="),
        Less => compared("<"),
        LessEqual => compared("<="),
        Greater => compared(">"),
        GreaterEqual => compared(">="),
    })
}
