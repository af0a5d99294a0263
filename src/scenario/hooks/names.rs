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

fn is_called(module: &Module, handle: Handle<Function>) -> bool {
    module.functions.iter().any(|(_, caller)| calls(&caller.body, handle))
}

fn fits(role: Role, types: &str) -> bool {
    let [_, arguments, result] = signature_of(role);
    types == format!("{arguments} -> {result}")
}

/// The hook that a function is most like, and whether it was surely meant to be one: if it has a hook's
/// arguments, or nearly its name. Of two that are about as like it, that with its signature wins.
fn nearest_hook(module: &Module, function: &Function) -> (String, bool) {
    let (name, types) = (name_of(function), signature(module, function));
    let (head, subject) = name.split_once('_').unwrap_or((name, name));
    let likeness = |a: &str, b: &str| strsim::normalized_damerau_levenshtein(&plain(a), &plain(b));
    let wholes = WHOLE_NAMES.map(|(whole, role)| (whole.to_owned(), role, likeness(name, whole)));
    let prefixed =
        PREFIXES.map(|(prefix, role)| (format!("{prefix}{subject}"), role, likeness(head, prefix)));
    let score = |&(_, role, likeness): &(String, Role, f64)| {
        likeness + if fits(role, &types) { 0.5 } else { 0.0 }
    };
    let best = wholes.into_iter().chain(prefixed).max_by(|a, b| score(a).total_cmp(&score(b)));
    let (near, _, likeness) = best.unwrap_or((String::new(), Role::Blue, 0.0));
    let is_an_attacks = fits(Role::AttackChance, &types) && head == "attack";
    (near, likeness > 0.7 || is_an_attacks || types.starts_with("u32, Node ->"))
}

/// The file's functions that are no hooks, and that nothing calls.
pub(super) fn uncalled(module: &Module) -> Vec<String> {
    let is_idle = |&(handle, function): &(_, &Function)| {
        !is_the_engines(module.functions.get_span(handle))
            && role_of(name_of(function)).is_none()
            && !is_called(module, handle)
    };
    module.functions.iter().filter(is_idle).map(|(_, function)| name_of(function).into()).collect()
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
        Err(format!(
            "`{subject}` is too like the name of an earlier hook; choose another, since actions and \
             terms share their names, and each of blue's actions is a term already"
        ))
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
        let action = role_of(subject).map_or(subject, |(_, action)| action);
        let near = nearest(action, actions.iter().map(|(name, ..)| name.as_str()));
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
            let (near, is_meant) = nearest_hook(module, function);
            if is_meant && !is_called(module, handle) {
                let cause = format!("`{name}` is no hook, and nothing calls it");
                return Err(fault(format!("{cause}; the nearest hook is `{near}`")));
            }
            continue;
        };
        if !fits(role, &signature(module, function)) {
            let [arguments, _, result] = signature_of(role);
            let advice =
                if is_called(module, handle) { "; if it is no hook, rename it" } else { "" };
            let cause = format!("this hook must be `fn {name}({arguments}) -> {result}`{advice}");
            return Err(fault(cause));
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
