//! Translates a compute shader from naga's IR into CUDA C++, with the same results.
//!
//! Each expression becomes one assignment, and vectors are worked on part by part, so C++'s own rules
//! of precedence, order and promotion never come into play. `prelude.cuh` has the operations that it
//! defines otherwise. As in the tuned SPIR-V, no index is checked, and workgroup memory is not cleared.

mod expressions;
mod loops;
mod statements;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod types;

use std::collections::BTreeSet;
use std::fmt::Debug;

use wgpu::naga::back::pipeline_constants::process_overrides;
use wgpu::naga::{
    self, AddressSpace, Binding, BuiltIn, Expression, Function, GlobalVariable, Handle, Module,
    valid,
};

use self::expressions::Expressions;
use self::loops::Work;
use self::statements::Body;
use self::types::{name, type_name};
use super::Variant;
use crate::{Error, Result};

/// The names under which the driver finds the kernel, and its one uniform buffer.
pub(crate) const ENTRY: &std::ffi::CStr = c"kernel";
pub(crate) const UNIFORM: &std::ffi::CStr = c"uniform_values";

/// A shader as CUDA C++.
pub(crate) struct Translation {
    pub code: String,
    /// The lanes of a workgroup.
    pub lanes: u32,
    /// The group and binding of each of the kernel's parameters, which are all addresses.
    pub parameters: Vec<[usize; 2]>,
    /// Those of the uniform buffer, which lies in the module's constant memory.
    pub uniform: Option<[usize; 2]>,
}

/// What WGSL can't say about the step's kernel. None of it changes a result.
#[derive(Default)]
struct Hints {
    /// The lanes that wait for each other at a barrier, or 0 for a whole workgroup.
    team: u32,
    /// So many lanes should fit a multiprocessor at once, which limits their registers, or 0.
    resident_lanes: u32,
    /// A buffer in which no two workgroups change the same word.
    unshared: Option<&'static str>,
    /// A buffer of quads that the kernel writes and does not read.
    streamed: Option<&'static str>,
    /// Whether loops stay rolled, which saves registers and code, unless [`Work::gains_by_unrolling`].
    keeps_loops: bool,
    /// Functions that `warp.cuh` has, under the same names and with the same results.
    in_warp: &'static [&'static str],
}

impl Hints {
    fn of(variant: Variant) -> Self {
        Self {
            team: variant.team,
            resident_lanes: match variant.team {
                1 => 0,
                2..32 => 768,
                _ => 1024,
            },
            unshared: Some("record_atomics"),
            streamed: Some("observations"),
            keeps_loops: variant.team > 1,
            in_warp: match variant.team {
                2..=32 => &[
                    "team_sum",
                    "team_max",
                    "team_scan",
                    "team_claim",
                    "team_count",
                    "team_read",
                    "team_runs",
                    "team_owner",
                ],
                _ => &[],
            },
        }
    }
}

fn uncovered(what: impl Debug) -> Error {
    let cause = format!("{what:?} is not translated to CUDA; --api wgpu can play it");
    Error::input("the shader", cause)
}

/// `variant` is given for the step's kernel.
pub(crate) fn translate(
    source: &str,
    overrides: &[(&str, usize)],
    variant: Option<Variant>,
) -> Result<Translation> {
    let failed = |cause: &dyn Debug| Error::Device(format!("the kernel: {cause:?}"));
    let module = super::prune::module(source)?;
    let info = valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all())
        .validate(&module)
        .map_err(|cause| failed(&cause))?;
    let is_used = |name| module.overrides.iter().any(|(_, one)| one.name.as_deref() == Some(name));
    let used = overrides.iter().filter(|(name, _)| is_used(*name));
    let values = used.map(|&(name, value)| (name.to_owned(), value as f64)).collect();
    let (module, info) =
        process_overrides(&module, &info, None, &values).map_err(|cause| failed(&cause))?;
    let hints = variant.map(Hints::of).unwrap_or_default();
    Unit { module: &module, info: &info, hints, functions: Vec::new() }.write()
}

/// A module that is being translated.
struct Unit<'a> {
    module: &'a Module,
    info: &'a valid::ModuleInfo,
    hints: Hints,
    /// The functions so far. naga puts each before those that call it.
    functions: Vec<Translated>,
}

#[derive(Default)]
struct Translated {
    /// The private variables and the buffers that it or its callees use. It is passed each of them,
    /// since in one struct a single array would keep them all out of the registers.
    globals: BTreeSet<Handle<GlobalVariable>>,
    work: Work,
}

impl Unit<'_> {
    fn write(mut self) -> Result<Translation> {
        let module = self.module;
        let [entry] = &module.entry_points[..] else {
            return Err(uncovered(format_args!("a module without exactly one entry point")));
        };
        let [lanes, 1, 1] = entry.workgroup_size else {
            return Err(uncovered(format_args!("a workgroup of several dimensions")));
        };
        let team = if self.hints.team == 0 { lanes } else { self.hints.team };
        let mut code = format!("#define TEAM {team}u\n#define GROUP {lanes}u\n");
        code += include_str!("prelude.cuh");
        if !self.hints.in_warp.is_empty() {
            code += include_str!("warp.cuh");
        }
        code += &types::declarations(module)?;
        code += &self.file_scope()?;
        for (handle, function) in module.functions.iter() {
            let (body, translated) = match function.name.as_deref() {
                Some(name) if self.hints.in_warp.contains(&name) => {
                    let arguments = (0..function.arguments.len()).map(|at| format!("a{at}"));
                    let arguments = arguments.collect::<Vec<_>>().join(", ");
                    (format!("return {name}({arguments});\n"), Translated::default())
                }
                _ => Body::write(&self, function, &self.info[handle])?,
            };
            let head = self.head(handle, &translated)?;
            code += &format!("\nINLINE {head} {{\n{body}}}\n");
            self.functions.push(translated);
        }

        let (body, Translated { globals, .. }) =
            Body::write(&self, &entry.function, self.info.get_entry_point(0))?;
        let (mut parameters, mut declared) = (Vec::new(), Vec::new());
        let mut start = built_ins(module, &entry.function)? + "follow_earlier_kernel();\n";
        for handle in globals {
            let variable = &module.global_variables[handle];
            if let Some(place) = place_of(variable) {
                parameters.push(place);
                declared.push(self.parameter(handle)?);
            } else {
                let value =
                    variable.init.map(|value| Expressions::global(module, self.info).text(value));
                let (kind, name) = (type_name(module, variable.ty)?, global_name(module, handle));
                start += &format!("{kind} {name} = {};\n", value.unwrap_or(Ok("{}".into()))?);
            }
        }
        let bounds = match self.hints.resident_lanes / lanes {
            0 => "GROUP".to_owned(),
            groups => format!("GROUP, {groups}"),
        };
        code += &format!(
            "\nextern \"C\" __global__ void __launch_bounds__({bounds}) {}({}) {{\n{start}{body}}}\n",
            ENTRY.to_string_lossy(),
            declared.join(", ")
        );
        let mut variables = module.global_variables.iter().map(|(_, variable)| variable);
        let uniform = variables.find(|one| one.space == AddressSpace::Uniform).and_then(place_of);
        Ok(Translation { code, lanes, parameters, uniform })
    }

    /// The constants, the workgroup's variables and the uniform buffer.
    fn file_scope(&self) -> Result<String> {
        let (module, mut code, mut uniforms) = (self.module, String::new(), 0);
        for (handle, constant) in module.constants.iter() {
            let (kind, name) = (type_name(module, constant.ty)?, name('c', handle, &constant.name));
            let value = Expressions::global(module, self.info).text(constant.init)?;
            code += &format!("static __device__ constexpr {kind} {name} = {value};\n");
        }
        // In one struct, the workgroup's variables need only one address between them.
        let mut shared = String::new();
        for (handle, variable) in module.global_variables.iter() {
            let kind = type_name(module, variable.ty)?;
            match variable.space {
                AddressSpace::WorkGroup => {
                    shared += &format!("{kind} {};\n", name('g', handle, &variable.name))
                }
                AddressSpace::Uniform if uniforms == 0 => {
                    uniforms += 1;
                    code += &format!("__constant__ {kind} {};\n", global_name(module, handle));
                }
                AddressSpace::Uniform => return Err(uncovered(format_args!("a second uniform"))),
                AddressSpace::Private | AddressSpace::Storage { .. } => {}
                other => return Err(uncovered(other)),
            }
        }
        code += &format!("struct Shared {{\n{shared}}};\n__shared__ Shared shared;\n");
        Ok(code)
    }

    fn head(&self, handle: Handle<Function>, translated: &Translated) -> Result<String> {
        let (module, function) = (self.module, &self.module.functions[handle]);
        let result = function.result.as_ref().map(|result| type_name(module, result.ty));
        let own = function.arguments.iter().enumerate();
        let own = own.map(|(index, one)| Ok(format!("{} a{index}", type_name(module, one.ty)?)));
        let globals = translated.globals.iter().map(|&global| self.parameter(global));
        Ok(format!(
            "{} {}({})",
            result.unwrap_or(Ok("void".into()))?,
            name('f', handle, &function.name),
            own.chain(globals).collect::<Result<Vec<_>>>()?.join(", ")
        ))
    }

    fn parameter(&self, handle: Handle<GlobalVariable>) -> Result<String> {
        let (module, variable) = (self.module, &self.module.global_variables[handle]);
        let (kind, name) = (type_name(module, variable.ty)?, global_name(module, handle));
        Ok(match variable.space {
            // None is `__restrict__`. NVRTC 13 merges a load from such a buffer with a load from
            // another, and then reads both through a cache that does not see the kernel's own stores.
            AddressSpace::Storage { .. } => format!("{kind}* {name}"),
            _ => format!("{kind}& {name}"),
        })
    }

    /// The variables that a function must be passed for its own expressions.
    fn globals_in(&self, function: &Function) -> BTreeSet<Handle<GlobalVariable>> {
        let passed = |(_, expression): (_, &Expression)| match *expression {
            Expression::GlobalVariable(handle) => {
                let space = self.module.global_variables[handle].space;
                matches!(space, AddressSpace::Private | AddressSpace::Storage { .. })
                    .then_some(handle)
            }
            _ => None,
        };
        function.expressions.iter().filter_map(passed).collect()
    }
}

fn place_of(variable: &GlobalVariable) -> Option<[usize; 2]> {
    variable
        .binding
        .map(|naga::ResourceBinding { group, binding }| [group as usize, binding as usize])
}

fn global_name(module: &Module, handle: Handle<GlobalVariable>) -> String {
    let variable = &module.global_variables[handle];
    match variable.space {
        AddressSpace::Uniform => UNIFORM.to_string_lossy().into_owned(),
        AddressSpace::WorkGroup => format!("shared.{}", name('g', handle, &variable.name)),
        _ => name('g', handle, &variable.name),
    }
}

/// Declares an entry point's arguments.
fn built_ins(module: &Module, entry: &Function) -> Result<String> {
    let declare = |(index, argument): (usize, &naga::FunctionArgument)| {
        let value = match argument.binding {
            Some(Binding::BuiltIn(BuiltIn::LocalInvocationIndex)) => "threadIdx.x",
            Some(Binding::BuiltIn(BuiltIn::LocalInvocationId)) => "{{threadIdx.x, 0, 0}}",
            Some(Binding::BuiltIn(BuiltIn::WorkGroupId)) => "{{blockIdx.x, blockIdx.y, 0}}",
            Some(Binding::BuiltIn(BuiltIn::GlobalInvocationId)) => {
                "{{blockIdx.x * GROUP + threadIdx.x, blockIdx.y, 0}}"
            }
            ref other => return Err(uncovered(other)),
        };
        Ok(format!("{} a{index} = {value};\n", type_name(module, argument.ty)?))
    };
    entry.arguments.iter().enumerate().map(declare).collect()
}
