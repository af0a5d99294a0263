//! The names of types and of other things, and the declarations of structs.

use wgpu::naga::{ArraySize, Handle, Module, Scalar, StructMember, Type, TypeInner};

use super::uncovered;
use crate::Result;

/// A name that is like no other and is no keyword, whatever the shader called the thing.
pub(super) fn name<T>(kind: char, handle: Handle<T>, given: &Option<String>) -> String {
    numbered(kind, handle.index(), given)
}

fn numbered(kind: char, number: usize, given: &Option<String>) -> String {
    let letters = given.iter().flat_map(|given| given.chars());
    let kept: String = letters.filter(|&one| one.is_ascii_alphanumeric() || one == '_').collect();
    format!("{kind}{number}_{kept}")
}

pub(super) fn member_name(members: &[StructMember], index: usize) -> String {
    numbered('m', index, &members[index].name)
}

pub(super) fn scalar_name(scalar: Scalar) -> Result<&'static str> {
    Ok(match scalar {
        Scalar::BOOL => "bool",
        Scalar::I32 => "i32",
        Scalar::U32 => "u32",
        Scalar::I64 => "i64",
        Scalar::U64 => "u64",
        Scalar::F32 => "f32",
        other => return Err(uncovered(other)),
    })
}

/// The type in which a scalar is kept. NVIDIA's compiler would keep a `bool` in part of a register,
/// and spend instructions on cutting it out.
fn kept_name(scalar: Scalar) -> Result<&'static str> {
    scalar_name(if scalar == Scalar::BOOL { Scalar::U32 } else { scalar })
}

pub(super) fn type_name(module: &Module, handle: Handle<Type>) -> Result<String> {
    match &module.types[handle] {
        Type { name: given, inner: TypeInner::Struct { .. } } => Ok(name('s', handle, given)),
        Type { inner, .. } => inner_name(module, inner),
    }
}

/// A pointer is a reference. An array that fills a buffer has the name of its elements.
pub(super) fn inner_name(module: &Module, inner: &TypeInner) -> Result<String> {
    Ok(match *inner {
        TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => kept_name(scalar)?.into(),
        TypeInner::Vector { size, scalar } => {
            format!("vec<{}, {}>", kept_name(scalar)?, size as u8)
        }
        TypeInner::Matrix { columns, rows, scalar } => {
            format!("list<vec<{}, {}>, {}>", scalar_name(scalar)?, rows as u8, columns as u8)
        }
        TypeInner::Array { base, size: ArraySize::Constant(length), .. } => {
            format!("list<{}, {length}>", type_name(module, base)?)
        }
        TypeInner::Array { base, size: ArraySize::Pending(length), .. } => {
            let size = ArraySize::Pending(length).resolve(module.to_ctx());
            let Ok(wgpu::naga::proc::IndexableLength::Known(length)) = size else {
                return Err(uncovered(inner));
            };
            format!("list<{}, {length}>", type_name(module, base)?)
        }
        TypeInner::Array { base, size: ArraySize::Dynamic, .. } => type_name(module, base)?,
        TypeInner::Pointer { base, .. } if !fills_a_buffer(&module.types[base].inner) => {
            type_name(module, base)? + "&"
        }
        ref other => return Err(uncovered(other)),
    })
}

pub(super) fn fills_a_buffer(inner: &TypeInner) -> bool {
    matches!(inner, TypeInner::Array { size: ArraySize::Dynamic, .. })
}

/// Every struct, and a check that C++ lays out each buffer as WGSL does.
pub(super) fn declarations(module: &Module) -> Result<String> {
    let mut code = String::new();
    for (handle, kind) in module.types.iter() {
        let TypeInner::Struct { members, .. } = &kind.inner else { continue };
        code += &format!("struct {} {{\n", type_name(module, handle)?);
        for (index, member) in members.iter().enumerate() {
            if fills_a_buffer(&module.types[member.ty].inner) {
                return Err(uncovered(format_args!("a struct that ends in an array of no size")));
            }
            code +=
                &format!("{} {};\n", type_name(module, member.ty)?, member_name(members, index));
        }
        code += "};\n";
    }
    for (_, buffer) in module.global_variables.iter().filter(|(_, one)| one.binding.is_some()) {
        let bytes = module.types[buffer.ty].inner.size(module.to_ctx());
        let kind = type_name(module, buffer.ty)?;
        code += &format!("static_assert(sizeof({kind}) == {bytes}, \"WGSL pads this type\");\n");
    }
    Ok(code)
}
