//! A user's own rules: one WGSL file of *hooks*, checked and lowered to programs.
//!
//! None of the user's text reaches a device. The kernel gets WGSL that is written from the
//! programs, and the twin interprets them.

mod arithmetic;
mod bounds;
pub(crate) mod layout;
mod lower;
mod messages;
mod names;
pub(crate) mod program;
mod subset;
mod writer;

use std::path::Path;
use std::sync::Arc;

use self::program::Program;
use self::subset::Fault;
use super::constants::{shared_constants, shared_enum};
use crate::host::input;
use crate::{Error, Result};

const MOST_BYTES: usize = 64 << 10;
/// Of brackets in the text, and of blocks and calls as they run.
const MOST_NESTING: usize = 32;
const MOST_DEPTH: usize = 128;
/// In one value, and in one hook's program.
const MOST_WORDS: usize = 256;
const MOST_OPERATIONS: usize = 4096;
/// Of structs and arrays within each other.
const MOST_LEVELS: usize = 8;
/// Each has a bit in a launch's status.
const MOST_HOOKS: usize = 31;
/// Of each side's new actions, of terms and of features.
const MOST_OF_A_KIND: usize = 8;
pub(crate) const MOST_FIELDS: usize = 8;
const MOST_SETTINGS: usize = 32;
/// naga needs more than a thread has by default, for a file that is just within the limits.
const STACK_BYTES: usize = 64 << 20;

shared_constants! {
    "";
    /// The turns of loops that one call of a hook may take.
    MOST_TURNS: u32 = 1 << 20;
    /// All calls in one step of a game may take so many, and more for each node and edge.
    TURNS_A_STEP: u32 = 1 << 23;
    TURNS_A_NODE: u32 = 64;
    /// The sum of a hook's term is kept within this, either way.
    LARGEST_TERM: u32 = 1 << 24;
}

shared_enum! {
    /// When a hook runs.
    pub(crate) enum Role as "ROLE_" {
        AtReset,
        WhenTaken,
        EachStep,
        Blue,
        Red,
        BlueMay,
        RedMay,
        AttackChance,
        Loses,
        Term,
        Feature,
        NeedsAttention,
    }
}

impl Role {
    /// Whether its hooks return a `Node`.
    pub fn changes_nodes(self) -> bool {
        self.is_a_sweep() || matches!(self, Self::Blue | Self::Red)
    }

    /// Whether its hooks can run for every node.
    pub fn visits_nodes(self) -> bool {
        self.is_a_sweep()
            || matches!(self, Self::Loses | Self::Term | Self::Feature | Self::NeedsAttention)
    }

    /// Whether its hook changes many nodes at once.
    pub fn is_a_sweep(self) -> bool {
        matches!(self, Self::AtReset | Self::WhenTaken | Self::EachStep)
    }
}

#[derive(Debug)]
pub(crate) struct Hook {
    pub name: String,
    /// The action, term or feature that it is about.
    pub subject: String,
    pub role: Role,
    /// Which of its role it is: the kind of its action, or its place among the terms or features.
    pub index: u32,
    /// Its bit among a launch's faults.
    pub fault: u32,
    pub program: Program,
    /// Some parts of a node, a bit each. A node in which all of them are 0 is *at rest*: the hook would
    /// give it back as it was, or give 0 or false, so it need not run. `None` if no node is known to be.
    pub wakers: Option<u32>,
}

#[derive(Debug, Default)]
struct Compiled {
    text: String,
    fields: Vec<String>,
    settings: Vec<(String, u32)>,
    hooks: Vec<Hook>,
    /// The functions that are no hooks, and that nothing calls.
    uncalled: Vec<String>,
}

/// A file of a user's own rules, which has been checked. `docs/own-rules.md` says what it may hold.
///
/// ```
/// use netsiege::{Batch, OwnRules};
///
/// let text = "fn blue_wipe(n: u32, me: Node) -> Node { return Node(false, false, true, 0); }";
/// let rules = OwnRules::from_text("wipe.wgsl", text)?;
/// assert_eq!(Batch::builder().own_rules(rules).plan()?.actions, 1 + 3 * 18);
/// # Ok::<(), netsiege::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct OwnRules {
    label: String,
    compiled: Arc<Compiled>,
}

impl OwnRules {
    /// Reads and checks a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, limit) = (path.as_ref(), MOST_BYTES as u64);
        let text = input::text(path, input::open(path, limit)?, limit)?;
        Self::from_text(&path.display().to_string(), &text)
    }

    /// Checks a file's text. `label` stands for the file in messages.
    pub fn from_text(label: &str, text: &str) -> Result<Self> {
        if text.len() > MOST_BYTES {
            let limit = indicatif::HumanBytes(MOST_BYTES as u64);
            return Err(Error::input(label, format!("is over the limit of {limit}")));
        }
        let compiled = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let thread = thread.spawn_scoped(scope, || compile(text));
            let compiled = thread.map_err(|source| Error::io(label, source))?.join();
            let compiled = compiled.map_err(|_| Error::input(label, "it could not be compiled"))?;
            compiled.map_err(|fault| explain(label, text, &fault))
        })?;
        Ok(Self { label: label.to_owned(), compiled: Arc::new(compiled) })
    }

    /// The file that it came from.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The text of that file.
    pub fn text(&self) -> &str {
        &self.compiled.text
    }

    /// The names of the fields of `Own`.
    pub fn fields(&self) -> &[String] {
        &self.compiled.fields
    }

    /// The name and the default of each `override`.
    pub fn settings(&self) -> &[(String, u32)] {
        &self.compiled.settings
    }

    pub(crate) fn hooks(&self) -> &[Hook] {
        &self.compiled.hooks
    }

    pub(crate) fn of_role(&self, role: Role) -> impl Iterator<Item = &Hook> + Clone {
        self.hooks().iter().filter(move |hook| hook.role == role)
    }

    #[inline(never)]
    pub(crate) fn hook(&self, role: Role, index: u32) -> Option<&Hook> {
        self.of_role(role).find(|hook| hook.index == index)
    }

    /// The names of its actions, terms or features.
    pub(crate) fn subjects(&self, role: Role) -> Vec<String> {
        self.of_role(role).map(|hook| hook.subject.clone()).collect()
    }

    /// Its hooks, fields and settings, for people to read.
    pub(crate) fn summary(&self) -> String {
        let hooks = self.hooks().iter().map(|hook| hook.name.clone()).collect();
        let settings = self.settings().iter().map(|(name, _)| format!("own.{name}")).collect();
        let lists = [("hooks", hooks), ("fields", self.fields().to_vec()), ("settings", settings)];
        let part = |(what, names): (&str, Vec<String>)| {
            (!names.is_empty()).then(|| format!("; {what} {}", names.join(", ")))
        };
        self.label.clone() + &lists.into_iter().filter_map(part).collect::<String>()
    }

    /// Identifies what the rules do, whatever their comments and spacing.
    pub(crate) fn digest(&self) -> String {
        let words: Vec<_> = bounds::tokens(self.text()).iter().map(|token| token.0).collect();
        format!("{:032x}", xxhash_rust::xxh3::xxh3_128(words.join(" ").as_bytes()))
    }

    /// Refuses to go on if a launch's `faults` name a hook.
    pub(crate) fn check_faults(&self, faults: u32) -> Result<()> {
        self.hooks().iter().find(|hook| faults & hook.fault != 0).map_or(Ok(()), |hook| {
            let cause = format!(
                "`{}` ran over the limit on turns of loops: {MOST_TURNS} in a call, and in all calls \
                 of a game's step {TURNS_A_STEP} and {TURNS_A_NODE} for each node and edge",
                hook.name
            );
            Err(Error::input(&self.label, cause))
        })
    }
}

impl std::str::FromStr for OwnRules {
    type Err = Error;

    /// Loads the file at a path.
    fn from_str(path: &str) -> Result<Self> {
        if path.contains("fn ") && path.contains('{') && !Path::new(path).exists() {
            let cause = r#"this is no path; to give the rules themselves, write {"text": ...}"#;
            return Err(Error::input("own_rules", cause));
        }
        Self::load(path)
    }
}

fn compile(text: &str) -> Result<Compiled, Fault> {
    let tokens = bounds::tokens(text);
    bounds::check(&tokens)?;
    let (module, info) = subset::read(text, &tokens)?;
    let (fields, settings) = (subset::fields(&module, &tokens)?, subset::settings(&module)?);
    let lowered = |(names::Found { function, role, subject, index }, bit): (_, u32)| {
        let name = module.functions[function].name.clone().unwrap_or_default();
        let program = lower::hook(&module, &info, function, role)?;
        let wakers = lower::wakers(&module, &info, function, role, &program);
        let subject = str::to_owned(subject);
        Ok(Hook { name, subject, role, index, fault: 1 << bit, program, wakers })
    };
    let hooks = names::hooks(&module)?.into_iter().zip(1..).map(lowered);
    Ok(Compiled {
        text: text.to_owned(),
        fields,
        settings,
        hooks: hooks.collect::<Result<_, _>>()?,
        uncalled: names::uncalled(&module),
    })
}

/// A compiler's message: the place, the cause, and the line with the place marked.
fn explain(label: &str, text: &str, fault: &Fault) -> Error {
    const SHOWN: usize = 60;
    let parts = fault.bytes().and_then(|bytes| Some((text.get(..bytes.start)?, text.get(bytes)?)));
    let Some((before, marked)) = parts else { return Error::input(label, &fault.1) };
    let (line, start) = (input::line_of(text, before.len()), before.rsplit('\n').next());
    let column = start.unwrap_or_default().chars().count();
    let hidden = column.saturating_sub(SHOWN);
    let code = text.split('\n').nth(line - 1).unwrap_or_default().replace('\t', " ");
    let code: String = code.chars().skip(hidden).take(2 * SHOWN).collect();
    let marks = marked.lines().next().unwrap_or_default().chars().count().clamp(1, SHOWN);
    let marks = " ".repeat(column - hidden) + &"^".repeat(marks);
    let cause = format!("{}\n{line:5} | {code}\n      | {marks}", fault.1);
    Error::input(format!("{label}:{line}:{}", column + 1), cause)
}

#[cfg(test)]
mod tests {
    use super::OwnRules;

    #[test]
    fn only_nodes_that_a_hook_would_leave_alone_are_at_rest() {
        let [compromised, first, second] = [1, 1 << 4, 1 << 5];
        for (body, wakers) in [
            ("", Some(0)),
            ("after.own.a = max(me.own.a, 1) - 1;", Some(first)),
            ("if me.own.b > 0 && chance(5) { after = Node(); }", Some(second)),
            ("after.own.a = 0; after.own.b *= degree(n);", Some(first | second)),
            ("if me.compromised { after.own.a++; }", Some(compromised)),
            ("if me.compromised && me.own.a == 1 { after.seen = true; }", Some(first)),
            ("if me.own.a > 0 { while n > after.own.b { after.own.b++; } }", Some(first)),
            ("after.own.a--;", None),
            ("if chance(5) { after.isolated = true; }", None),
            ("after.own.a = node(n + 1).own.a;", None),
            ("while n == 3 {}", None),
        ] {
            let text = format!(
                "struct Own {{ a: u32, b: u32 }}
                fn each_step(n: u32, me: Node) -> Node {{ var after = me; {body} return after; }}"
            );
            assert_eq!(OwnRules::from_text("", &text).unwrap().hooks()[0].wakers, wakers, "{body}");
        }
    }
}
