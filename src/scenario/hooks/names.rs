//! Finds the hooks among a file's functions, by their names, and checks their signatures.

use naga::{Block, Function, Handle, Module, Scalar, Statement, TypeInner};

use super::subset::{Fault, is_the_engines};
use super::{MOST_HOOKS, MOST_OF_A_KIND, Role};
use crate::host::input::{nearest, plain};
use crate::scenario::actions::{ActionKind, RedActionKind};
use crate::scenario::reward::is_a_term;

const WHOLE_NAMES: [(&str, Role); 6] = [
    ("at_reset", Role::AtReset),
    ("attack_chance", Role::AttackChance),
    ("when_taken", Role::WhenTaken),
    ("loses", Role::Loses),
    ("each_step", Role::EachStep),
    ("needs_attention", Role::NeedsAttention),
];

const PREFIXES: [(&str, Role); 5] = [
    ("blue_", Role::Blue),
    ("red_", Role::Red),
    ("may_", Role::BlueMay),
    ("term_", Role::Term),
    ("feature_", Role::Feature),
];

/// A function that is a hook.
pub(super) struct Found<'a> {
    pub function: Handle<Function>,
    pub role: Role,
    /// What follows its prefix.
    pub subject: &'a str,
    pub index: u32,
}

fn name_of(function: &Function) -> &str {
    function.name.as_deref().unwrap_or_default()
}

fn role_of(name: &str) -> Option<(Role, &str)> {
    let whole = WHOLE_NAMES.into_iter().find(|&(whole, _)| whole == name);
    let prefixed = |(prefix, role): (&str, Role)| Some((role, name.strip_prefix(prefix)?));
    whole.map(|(_, role)| (role, "")).or_else(|| PREFIXES.into_iter().find_map(prefixed))
}

/// A function's types, as in `u32, Node -> bool`.
fn signature(module: &Module, function: &Function) -> String {
    let name = |kind: Handle<naga::Type>| match module.types[kind].inner {
        TypeInner::Scalar(Scalar::U32) => "u32",
        TypeInner::Scalar(Scalar::I32) => "i32",
        TypeInner::Scalar(Scalar::BOOL) => "bool",
        _ => module.types[kind].name.as_deref().unwrap_or_default(),
    };
    let arguments: Vec<_> = function.arguments.iter().map(|argument| name(argument.ty)).collect();
    let result = function.result.as_ref().map_or("", |result| name(result.ty));
    format!("{} -> {result}", arguments.join(", "))
}

/// A hook's arguments as they are declared, their types alone, and its result.
fn signature_of(role: Role) -> [&'static str; 3] {
    let result = match role {
        Role::AttackChance => {
            return ["source: u32, victim: u32, millionths: u32", "u32, u32, u32", "u32"];
        }
        Role::Term => "i32",
        Role::Feature => "u32",
        _ if role.changes_nodes() => "Node",
        _ => "bool",
    };
    ["n: u32, me: Node", "u32, Node", result]
}

fn calls(block: &Block, callee: Handle<Function>) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Call { function, .. } => *function == callee,
        Statement::Block(inner) => calls(inner, callee),
        Statement::If { accept: first, reject: second, .. }
        | Statement::Loop { body: first, continuing: second, .. } => {
            calls(first, callee) || calls(second, callee)
        }
        Statement::Switch { cases, .. } => cases.iter().any(|case| calls(&case.body, callee)),
        _ => false,
    })
}

/// A function that nothing calls is a misspelt hook if it has a hook's arguments, or nearly its name.
fn misspelling(module: &Module, handle: Handle<Function>) -> Option<String> {
    let name = name_of(&module.functions[handle]);
    let subject = name.split_once('_').map_or(name, |(_, subject)| subject);
    let prefixed = PREFIXES.map(|(prefix, _)| format!("{prefix}{subject}"));
    let head = name.split('_').next().unwrap_or_default();
    let likeness = |a: &str, b: &str| strsim::normalized_damerau_levenshtein(&plain(a), &plain(b));
    let whole = nearest(name, WHOLE_NAMES.map(|(whole, _)| whole));
    let prefix = nearest(head, PREFIXES.map(|(prefix, _)| prefix));
    let (of_whole, of_prefix) = (likeness(name, whole), likeness(head, prefix));
    let near = prefixed.iter().find(|near| of_prefix > of_whole && near.starts_with(prefix));
    let is_meant = of_whole.max(of_prefix) > 0.7
        || signature(module, &module.functions[handle]).starts_with("u32, Node ->");
    let is_called = module.functions.iter().any(|(_, caller)| calls(&caller.body, handle));
    let near = near.map_or(whole, String::as_str);
    (is_meant && !is_called)
        .then(|| format!("`{name}` is no hook, and nothing calls it; the nearest hook is `{near}`"))
}

/// The number of the next action, term or feature that a file adds.
fn next_index(earlier: &[Found], role: Role, subject: &str) -> Result<u32, String> {
    let first = match role {
        Role::Blue => ActionKind::ALL.len(),
        Role::Red => RedActionKind::ALL.len(),
        _ => 0,
    } as u32;
    let is_red = RedActionKind::ALL.iter().any(|kind| plain(&kind.name()) == plain(subject));
    let is_rival = |other: &&Found| (other.role == Role::Feature) == (role == Role::Feature);
    let is_taken =
        earlier.iter().filter(is_rival).any(|other| plain(other.subject) == plain(subject));
    let count = earlier.iter().filter(|other| other.role == role && other.index >= first).count();
    if plain(subject).is_empty() {
        Err("a name must follow the prefix".into())
    } else if is_taken {
        Err(format!("`{subject}` is too like the name of an earlier hook; choose another"))
    } else if role != Role::Feature && is_a_term(subject) || role == Role::Red && is_red {
        Err(format!(
            "`{subject}` is the name of one of the engine's actions or terms, and only blue's \
             actions on a node can be replaced; choose another"
        ))
    } else if count == MOST_OF_A_KIND {
        Err(format!("a file adds at most {MOST_OF_A_KIND} hooks with one prefix"))
    } else {
        Ok(first + count as u32)
    }
}

/// Each action on a node that is built in: its name, the role of its `may_`, and its kind.
fn built_in() -> impl Iterator<Item = (String, Role, u32)> {
    let blue = ActionKind::ALL.iter().filter(|kind| kind.is_on_nodes(false));
    let red = RedActionKind::ALL.iter().filter(|kind| kind.is_on_nodes());
    let blue = blue.map(|&kind| (kind.name(), Role::BlueMay, kind as u32));
    blue.chain(red.map(|&kind| (kind.name(), Role::RedMay, kind as u32)))
}

/// The role and the kind of `may_SUBJECT`.
fn guarded(hooks: &[Found], subject: &str) -> Result<(Role, u32), String> {
    let own = hooks.iter().filter_map(|hook| match hook.role {
        Role::Blue => Some((hook.subject.to_owned(), Role::BlueMay, hook.index)),
        Role::Red => Some((hook.subject.to_owned(), Role::RedMay, hook.index)),
        _ => None,
    });
    let actions: Vec<_> = own.chain(built_in()).collect();
    let found = actions.iter().find(|(name, ..)| name == subject);
    found.map(|&(_, role, kind)| (role, kind)).ok_or_else(|| {
        let near = nearest(subject, actions.iter().map(|(name, ..)| name.as_str()));
        format!("`{subject}` is no action on a node; the nearest hook is `may_{near}`")
    })
}

/// The hooks in the file's order, but with each `may_` after all that it could be about.
pub(super) fn hooks(module: &Module) -> Result<Vec<Found<'_>>, Fault> {
    let span = |function| module.functions.get_span(function);
    let mut functions: Vec<_> = module.functions.iter().collect();
    functions.retain(|&(handle, _)| !is_the_engines(span(handle)));
    functions.sort_by_key(|&(handle, function)| {
        (name_of(function).starts_with("may_"), span(handle).to_range().map(|bytes| bytes.start))
    });
    let mut hooks = Vec::new();
    for (handle, function) in functions {
        let (name, fault) = (name_of(function), |cause| Fault(span(handle), cause));
        let Some((role, subject)) = role_of(name) else {
            misspelling(module, handle).map_or(Ok(()), |cause| Err(fault(cause)))?;
            continue;
        };
        let [arguments, types, result] = signature_of(role);
        if signature(module, function) != format!("{types} -> {result}") {
            return Err(fault(format!("this hook must be `fn {name}({arguments}) -> {result}`")));
        }
        if hooks.len() == MOST_HOOKS {
            return Err(fault(format!("a file has at most {MOST_HOOKS} hooks")));
        }
        let replaced = built_in().find(|(name, may, _)| name == subject && *may == Role::BlueMay);
        let (role, index) = match (role, replaced) {
            (Role::BlueMay, _) => guarded(&hooks, subject).map_err(fault)?,
            (Role::Blue, Some((.., kind))) => (role, kind),
            (Role::Blue | Role::Red | Role::Term | Role::Feature, _) => {
                (role, next_index(&hooks, role, subject).map_err(fault)?)
            }
            _ => (role, 0),
        };
        hooks.push(Found { function: handle, role, subject, index });
    }
    Ok(hooks)
}
