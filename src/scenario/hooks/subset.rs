//! Has naga read a file after what the engine declares, and holds it to integers and booleans.

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, ArraySize, Expression, Literal, Module, Scalar, Span, TypeInner};

use super::bounds::Token;
use super::{MOST_FIELDS, MOST_LEVELS, MOST_SETTINGS, MOST_WORDS, messages};

/// The bytes before the user's text. They hold the engine's declarations, and then spaces.
const PRELUDE: usize = 1024;

/// Only the signatures count. `lower/mod.rs` gives each function its meaning.
const DECLARED: [&str; 11] = [
    "const NONE = 0xffffffffu;",
    "fn node(n: u32) -> Node { return Node(); }",
    "fn is_entry(n: u32) -> bool { return false; }",
    "fn is_high_value(n: u32) -> bool { return false; }",
    "fn zone(n: u32) -> u32 { return 0; }",
    "fn degree(n: u32) -> u32 { return 0; }",
    "fn first_neighbour(n: u32) -> u32 { return 0; }",
    "fn next_neighbour(n: u32, after: u32) -> u32 { return 0; }",
    "fn node_count() -> u32 { return 0; }",
    "fn steps_played() -> u32 { return 0; }",
    "fn chance(millionths: u32) -> bool { return false; }",
];

/// What is wrong, and where, as naga counts places.
pub(super) struct Fault(pub Span, pub String);

impl Fault {
    /// At a place that is counted from the start of the user's text.
    pub fn in_the_file(span: Span, cause: String) -> Self {
        let bytes = span.to_range().unwrap_or_default();
        Self(Span::new((PRELUDE + bytes.start) as u32, (PRELUDE + bytes.end) as u32), cause)
    }

    /// The bytes of the user's text that it is about.
    pub fn bytes(&self) -> Option<std::ops::Range<usize>> {
        let bytes = self.0.to_range()?;
        Some(bytes.start.checked_sub(PRELUDE)?..bytes.end - PRELUDE)
    }
}

pub(super) fn is_the_engines(span: Span) -> bool {
    span.to_range().is_none_or(|bytes| bytes.start < PRELUDE)
}

/// As with WGSL's own functions, a file's declaration hides one of the engine's that has its name.
fn prelude(tokens: &[Token]) -> String {
    let mut depth = 0;
    let at_the_top = |pair: &&[Token]| {
        depth += i32::from(pair[0].0 == "{") - i32::from(pair[0].0 == "}");
        depth == 0 && ["fn", "const", "override", "struct", "alias"].contains(&pair[0].0)
    };
    let taken: Vec<_> = tokens.windows(2).filter(at_the_top).map(|pair| pair[1].0).collect();
    let own = if taken.contains(&"Own") { "own: Own" } else { "" };
    let is_free =
        |line: &&str| line.split([' ', '(']).nth(1).is_some_and(|name| !taken.contains(&name));
    let text = format!(
        "struct Node {{ compromised: bool, seen: bool, isolated: bool, vulnerability: u32, {own} }} {}",
        DECLARED.into_iter().filter(is_free).collect::<String>()
    );
    format!("{text:PRELUDE$}")
}

pub(super) fn read(text: &str, tokens: &[Token]) -> Result<(Module, ModuleInfo), Fault> {
    let source = prelude(tokens) + text;
    let module = naga::front::wgsl::parse_str(&source);
    let module = module.map_err(|error| messages::of_parsing(&error, &source))?;
    if let Some((variable, _)) = module.global_variables.iter().next() {
        let cause = "rules have no variables outside functions; keep state in the fields of `Own`";
        return Err(Fault(module.global_variables.get_span(variable), cause.into()));
    }
    if let Some(entry) = module.entry_points.first() {
        let name = tokens.iter().find(|token| token.0 == entry.name).unwrap_or(&tokens[0]);
        return Err(name.fault("rules have no entry point; the engine calls their hooks".into()));
    }
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    let info = info.map_err(|error| messages::of_validation(&error, &source))?;
    check_types(&module, &info)?;
    Ok((module, info))
}

/// The words of a value of a type that has been checked.
pub(super) fn words_of(module: &Module, kind: &TypeInner) -> usize {
    let of = |inner: naga::Handle<naga::Type>| words_of(module, &module.types[inner].inner);
    match *kind {
        TypeInner::Array { base, size: ArraySize::Constant(length), .. } => {
            of(base) * length.get() as usize
        }
        TypeInner::Struct { ref members, .. } => members.iter().map(|member| of(member.ty)).sum(),
        _ => 1,
    }
}

fn levels_of(module: &Module, kind: &TypeInner) -> usize {
    let of = |inner: naga::Handle<naga::Type>| 1 + levels_of(module, &module.types[inner].inner);
    match kind {
        TypeInner::Array { base, .. } => of(*base),
        TypeInner::Struct { members, .. } => {
            members.iter().map(|one| of(one.ty)).max().unwrap_or(1)
        }
        _ => 0,
    }
}

/// Why rules can't have a type, whose parts they can have.
fn objection(module: &Module, kind: &TypeInner) -> Option<String> {
    let what = match *kind {
        TypeInner::Scalar(Scalar::U32 | Scalar::I32 | Scalar::BOOL)
        | TypeInner::Scalar(Scalar::ABSTRACT_INT)
        | TypeInner::Pointer { space: AddressSpace::Function, .. } => return None,
        TypeInner::Struct { .. } | TypeInner::Array { size: ArraySize::Constant(_), .. } => {
            let is_over =
                words_of(module, kind) > MOST_WORDS || levels_of(module, kind) > MOST_LEVELS;
            return is_over.then(|| format!(
                "a value has at most {MOST_WORDS} integers and booleans, in up to {MOST_LEVELS} levels of structs and arrays"
            ));
        }
        TypeInner::Scalar(Scalar::U64 | Scalar::I64) => "64-bit integers",
        TypeInner::Scalar(_) => "floats, which devices round differently",
        TypeInner::Vector { .. } | TypeInner::Matrix { .. } => "vectors or matrices",
        _ => "such type",
    };
    Some(format!("rules have no {what}; use u32, i32, bool, and structs and arrays of those"))
}

/// A type comes after its parts, so the first that is refused has no part that is too large to count.
fn check_types(module: &Module, info: &ModuleInfo) -> Result<(), Fault> {
    let of_type = |kind: &TypeInner| objection(module, kind);
    let declared = module.types.iter().find_map(|(handle, kind)| {
        Some((handle, Fault(module.types.get_span(handle), of_type(&kind.inner)?)))
    });
    // Types that are not structs have no place of their own, so look for a use.
    for (handle, function) in module.functions.iter() {
        for (expression, _) in function.expressions.iter() {
            let kind = info[handle][expression].ty.inner_with(&module.types);
            let kind = if let TypeInner::Pointer { base, .. } = *kind {
                &module.types[base].inner
            } else {
                kind
            };
            let cause = match &declared {
                Some((first, Fault(_, cause))) => {
                    (*kind == module.types[*first].inner).then(|| cause.clone())
                }
                None => of_type(kind),
            };
            let span = function.expressions.get_span(expression);
            if let Some(cause) = cause.filter(|_| !is_the_engines(span)) {
                return Err(Fault(span, cause));
            }
        }
    }
    let Some((first, Fault(span, cause))) = declared else { return Ok(()) };
    let holders = module.types.iter().filter(|(_, kind)| {
        matches!(&kind.inner, TypeInner::Struct { members, .. } if members.iter().any(|one| one.ty == first))
    });
    let holders = holders.map(|(holder, _)| module.types.get_span(holder));
    let constants = module.constants.iter().filter(|(_, constant)| constant.ty == first);
    let constants = constants.map(|(constant, _)| module.constants.get_span(constant));
    let settings = module.overrides.iter().filter(|(_, setting)| setting.ty == first);
    let settings = settings.map(|(setting, _)| module.overrides.get_span(setting));
    let mut places = [span].into_iter().chain(holders).chain(constants).chain(settings);
    Err(Fault(places.find(|&span| !is_the_engines(span)).unwrap_or_default(), cause))
}

fn is_u32(module: &Module, kind: naga::Handle<naga::Type>) -> bool {
    module.types[kind].inner == TypeInner::Scalar(Scalar::U32)
}

/// The names of the fields of `Own`.
pub(super) fn fields(module: &Module, tokens: &[Token]) -> Result<Vec<String>, Fault> {
    let members_of = |kind: &naga::Type| match &kind.inner {
        TypeInner::Struct { members, .. } => Some(members.clone()),
        _ => None,
    };
    let node = module.types.iter().find(|(_, kind)| kind.name.as_deref() == Some("Node"));
    let own = node.and_then(|(_, node)| members_of(node)?.get(4).map(|own| own.ty));
    let Some(own) = own else { return Ok(Vec::new()) };
    match members_of(&module.types[own]) {
        Some(all) if all.len() <= MOST_FIELDS && all.iter().all(|one| is_u32(module, one.ty)) => {
            Ok(all.into_iter().filter_map(|member| member.name).collect())
        }
        _ => {
            let name = tokens.iter().find(|token| token.0 == "Own").unwrap_or(&tokens[0]);
            Err(name.fault(format!("`Own` is a struct of up to {MOST_FIELDS} fields, each a u32; for a truth, keep 0 or 1")))
        }
    }
}

/// The name and the default of each `override`.
pub(super) fn settings(module: &Module) -> Result<Vec<(String, u32)>, Fault> {
    let read = |(handle, setting): (naga::Handle<_>, &naga::Override)| {
        let refuse = |cause: String| Err(Fault(module.overrides.get_span(handle), cause));
        let name = setting.name.clone().unwrap_or_default();
        let value = setting.init.map(|value| match module.global_expressions[value] {
            Expression::Constant(constant) => module.constants[constant].init,
            _ => value,
        });
        match value.map(|value| &module.global_expressions[value]) {
            _ if handle.index() >= MOST_SETTINGS => {
                refuse(format!("a file has at most {MOST_SETTINGS} settings"))
            }
            Some(&Expression::Literal(Literal::U32(default))) => Ok((name, default)),
            _ => refuse(format!(
                "a setting is a u32 with a default, as in `override {name}: u32 = 3;`"
            )),
        }
    };
    module.overrides.iter().map(read).collect()
}
