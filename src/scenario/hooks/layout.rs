//! What a game needs for its user's hooks: their switches, their part of the record, and their
//! actions among the game's.

use super::program::{Input, Question, part};
use super::{Hook, OwnRules, Role};
use crate::scenario::actions::{ActionKind, RedActionKind};
use crate::scenario::constants::shared_struct;
use crate::scenario::layout::Outputs;
use crate::scenario::observation::Observation;
use crate::scenario::rules::{Attacker, Rules};
use crate::{Error, Result};

/// The planes that pass results from one part of a step to another. They are no part of the state.
pub(crate) mod scratch {
    crate::scenario::constants::shared_constants! {
        "";
        /// What was compromised and seen when red's turn began.
        ONCE_COMPROMISED: usize = 0;
        ONCE_SEEN: usize = 1;
        /// The nodes for which `needs_attention` holds.
        ATTENTION: usize = 2;
        /// A word is not 0 if a sweep has changes to apply there. Only then do the rest count.
        CHANGED: usize = 3;
        /// The first node of each group of four whose fields change.
        REFIELDED: usize = 4;
        /// Four planes: whether `compromised`, `seen`, `isolated` and `vulnerability` change.
        FLIPPED: usize = 5;
    }

    pub(crate) const COUNT: usize = FLIPPED + 4;
}

shared_struct! {
    #[derive(Clone, Debug, Default)]
    struct HookLayout {
        /// The `Role`s that have a hook, a bit each.
        hooked: u32,
        /// Those with a hook that can change a flag, one that can change a vulnerability, one that
        /// uses its own node's vulnerability, and one that reads the fields of other nodes.
        sets_flags: u32,
        sets_vulnerability: u32,
        uses_vulnerability: u32,
        reads_others: u32,
        /// The kinds of action that a hook plays, and those that have a `may_`, a bit each.
        blue_hooked: u32,
        blue_guarded: u32,
        red_guarded: u32,
        has_loops: bool,
        /// Whether `attack_chance` uses its source.
        needs_sources: bool,
        /// Whether a hook needs the planes as they were when red's turn began.
        recalls_turn: bool,
        /// The places at the end of red's focus list that are for nodes which it holds.
        held_places: u32,
        own_fields: u32,
        own_terms: u32,
        own_features: u32,
        /// The quads that hold those features as floats.
        feature_quads: u32,
        /// The hooks' part of the record: a line of bytes for each field, the scratch planes, and
        /// the fields and vulnerabilities that a sweep has yet to apply. These are offsets in lines
        /// as long as a plane.
        scratch_line: u32,
        next_fields_line: u32,
        next_units_line: u32,
        hook_lines: u32,
        /// Whether any hook can isolate or reconnect a node, and whether a sweep can change a
        /// vulnerability.
        hooks_isolate: bool,
        sweeps_revalue: bool,
    }
}

impl HookLayout {
    fn new(own: &OwnRules, red_observation: Observation) -> Self {
        let roles = |test: &dyn Fn(&Hook) -> bool| {
            own.hooks()
                .iter()
                .fold(0, |bits, hook| bits | u32::from(test(hook)) << hook.role as u32)
        };
        let kinds = |role| own.of_role(role).fold(0, |bits, hook| bits | 1 << hook.index);
        let sets = |hook: &Hook, part| hook.role.changes_nodes() && hook.program.sets(part);
        let reads_others = |hook: &Hook| {
            hook.program.asks(|question| matches!(question, Question::Part(part::OWN..)))
        };
        let attacks = own.hook(Role::AttackChance, 0).map(|hook| &hook.program);
        let of_the_turn = |question| matches!(question, Question::Part(..=part::SEEN));
        let sweeps_revalue =
            roles(&|hook| hook.role.is_a_sweep() && sets(hook, part::VULNERABILITY));
        let stages_fields = roles(&|hook| hook.role.is_a_sweep() && reads_others(hook)) != 0;
        let (own_fields, own_features) =
            (own.fields().len() as u32, own.of_role(Role::Feature).count() as u32);
        let scratch_line = 8 * own_fields;
        let next_fields_line = scratch_line + (scratch::COUNT * own.hooks().len().min(1)) as u32;
        let next_units_line = next_fields_line + u32::from(stages_fields) * 8 * own_fields;
        let red_places = red_observation.places().filter(|_| kinds(Role::Red) != 0);
        Self {
            hooked: roles(&|_| true),
            sets_flags: roles(&|hook| (0..part::VULNERABILITY).any(|flag| sets(hook, flag))),
            sets_vulnerability: roles(&|hook| sets(hook, part::VULNERABILITY)),
            uses_vulnerability: roles(&|hook| {
                !hook.role.is_a_sweep() && hook.role.changes_nodes()
                    || sets(hook, part::VULNERABILITY)
                    || hook.program.reads(Input::Me(part::VULNERABILITY))
            }),
            reads_others: roles(&reads_others),
            blue_hooked: kinds(Role::Blue),
            blue_guarded: kinds(Role::BlueMay),
            red_guarded: kinds(Role::RedMay),
            has_loops: own.hooks().iter().any(|hook| hook.program.turns.is_some()),
            needs_sources: attacks.is_some_and(|program| program.reads(Input::Argument(1))),
            recalls_turn: attacks.is_some_and(|program| program.asks(of_the_turn))
                || own.hook(Role::WhenTaken, 0).is_some(),
            held_places: red_places.map_or(0, |places| places.saturating_add(2) / 4),
            own_fields,
            own_terms: own.of_role(Role::Term).count() as u32,
            own_features,
            feature_quads: own_features.div_ceil(4),
            scratch_line,
            next_fields_line,
            next_units_line,
            hook_lines: next_units_line + if sweeps_revalue != 0 { 16 } else { 0 },
            hooks_isolate: roles(&|hook| sets(hook, part::ISOLATED)) != 0,
            sweeps_revalue: sweeps_revalue != 0,
        }
    }

    #[inline]
    pub fn has(&self, role: Role) -> bool {
        self.hooked >> role as u32 & 1 == 1
    }
}

impl Rules {
    /// The hook of a role and an index. Where there is none of that role, it costs one test.
    #[inline]
    pub fn hook(&self, role: Role, index: u32) -> Option<&Hook> {
        if self.hooks.has(role) { self.own.hook(role, index) } else { None }
    }
}

impl OwnRules {
    /// Blue's new actions, each with its name.
    pub(crate) fn blue_actions(&self) -> impl Iterator<Item = (ActionKind, &str)> {
        let hook = |kind: ActionKind| self.hook(Role::Blue, kind as u32);
        ActionKind::OWN.iter().map_while(move |&kind| Some((kind, hook(kind)?.subject.as_str())))
    }

    pub(crate) fn red_actions(&self) -> impl Iterator<Item = (RedActionKind, &str)> {
        let hook = |kind: RedActionKind| self.hook(Role::Red, kind as u32);
        RedActionKind::OWN.iter().map_while(move |&kind| Some((kind, hook(kind)?.subject.as_str())))
    }

    /// Every kind of blue's actions that a game with these rules can have, with its name.
    pub(crate) fn blue_kinds(&self) -> impl Iterator<Item = (ActionKind, String)> {
        let own = self.blue_actions().map(|(kind, name)| (kind, name.to_owned()));
        ActionKind::ALL.iter().map(|&kind| (kind, kind.name())).chain(own)
    }

    pub(crate) fn red_kinds(&self) -> impl Iterator<Item = (RedActionKind, String)> {
        let own = self.red_actions().map(|(kind, name)| (kind, name.to_owned()));
        RedActionKind::ALL.iter().map(|&kind| (kind, kind.name())).chain(own)
    }

    pub(crate) fn asks_for_zones(&self) -> bool {
        self.hooks().iter().any(|hook| hook.program.asks(|question| question == Question::Zone))
    }

    /// Adds these rules to a game mode's, and warns of hooks that the game would never run.
    pub(in crate::scenario) fn join(
        &self,
        rules: &mut Rules,
        outputs: Outputs,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let is_agent = rules.red.attacker == Attacker::Agent;
        if !outputs.hides_blue {
            self.check_observation(outputs.observation)?;
        }
        let red_observation = if is_agent { outputs.red_observation } else { Observation::Packed };
        (rules.own, rules.hooks) = (self.clone(), HookLayout::new(self, red_observation));
        self.blue_actions().for_each(|(kind, _)| rules.blue.kinds_on |= 1 << kind as u32);
        for (kind, _) in self.red_actions().filter(|_| is_agent) {
            rules.red.red_kinds_on |= 1 << kind as u32;
        }
        if rules.hooks.has(Role::Loses) {
            warnings.retain(|warning| !warning.ends_with(crate::game::NO_LOSS));
        }
        for name in &self.compiled.uncalled {
            let cause = "it is no hook, and nothing calls it";
            warnings.push(format!("{}: `{name}` never runs, since {cause}", self.label()));
        }
        for Hook { name, subject, role, index, .. } in self.hooks() {
            let cause = match role {
                Role::Red if !is_agent => "red is no agent, such as valid".to_owned(),
                Role::RedMay if !is_agent && (*index as usize) < RedActionKind::ALL.len() => {
                    "red is no agent, and a scripted one has no mask".to_owned()
                }
                Role::Blue | Role::BlueMay if rules.blue.kinds_on >> index & 1 == 0 => {
                    format!("the game mode has {subject} off")
                }
                Role::Term if !rules.weights.own_reward => {
                    format!("the game has no reward of your own, such as mode=1,{subject}=-1")
                }
                Role::NeedsAttention if outputs.observation.places().is_none() => {
                    "blue has no list of nodes, as under focus:K or ranked:K".to_owned()
                }
                _ => continue,
            };
            warnings.push(format!("{}: `{name}` never runs, since {cause}", self.label()));
        }
        Ok(())
    }

    /// Refuses a layout that has no room for the rules' features.
    fn check_observation(&self, observation: Observation) -> Result<()> {
        match (self.of_role(Role::Feature).next(), observation) {
            (Some(Hook { name, .. }), Observation::Yt | Observation::Bits(_)) => {
                let cause = format!(
                    "{observation} has no room for `{name}` of {}; use packed, nodes, focus:K or ranked:K",
                    self.label()
                );
                Err(Error::input("observation", cause))
            }
            _ => Ok(()),
        }
    }
}
