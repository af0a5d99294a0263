//! The twin of `shaders/hooks/calls.wgsl`.

use super::facts::Facts;
use super::visit::{truths, word_of};
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::changes::Node;
use crate::host::bits::bit;
use crate::scenario::actions::ActionKind::{MakeNodeSafe, RestoreNode};
use crate::scenario::hooks::layout::scratch::{ATTENTION, ONCE_COMPROMISED};
use crate::scenario::hooks::program::part;
use crate::scenario::hooks::{Hook, LARGEST_TERM, Role};
use crate::scenario::rules::ONE;

impl Node {
    /// A node that is no longer compromised has no alarm.
    pub fn with_facts(self, facts: &Facts) -> Self {
        let mut after = self;
        [after.compromised, after.seen, after.isolated] =
            [part::COMPROMISED, part::SEEN, part::ISOLATED].map(|flag| facts[flag] != 0);
        after.vulnerability = facts[part::VULNERABILITY];
        after.alarmed &= after.compromised || !self.compromised;
        after
    }
}

impl Game<'_> {
    /// The number or the truth that a hook gives for a node.
    #[inline(never)]
    pub fn call_on(&self, hook: &Hook, node: u32) -> u32 {
        self.run_hook(hook, [node, 0, 0, 0], Facts::default())[0]
    }

    #[inline]
    pub fn is_allowed(&self, role: Role, kind: u32, node: u32) -> bool {
        self.rules.hook(role, kind).is_none_or(|hook| self.call_on(hook, node) != 0)
    }

    #[inline(never)]
    pub fn changed_by_hook(&mut self, hook: &Hook, node: u32, before: Node) -> Node {
        let facts = self.run_hook(hook, [node, 0, 0, 0], self.facts_of(node));
        let mut after = before.with_facts(&facts);
        let cleaning = [RestoreNode, MakeNodeSafe].map(|kind| (Role::Blue, kind as u32));
        after.alarmed &= after.compromised || !cleaning.contains(&(hook.role, hook.index));
        self.set_fields(node, &facts);
        if hook.role == Role::Red && after.compromised && !before.compromised {
            self.scratch_mut(ONCE_COMPROMISED)[node as usize / 32] |= bit(node);
        }
        after
    }

    /// For a change that is no defender's, and so may be in any zone.
    pub fn update_node_anywhere(&mut self, node: u32, before: Node, after: Node) {
        let changes_a_sum =
            self.layout.zoned_summaries && after.vulnerability != before.vulnerability;
        while changes_a_sum && self.actor + 1 < self.layout.defenders && !self.is_own(node) {
            self.actor += 1;
        }
        self.update_node(node, before, after);
        self.actor = 0;
    }

    /// The present nodes for which a hook of this role holds, if there is such a hook.
    fn nodes_where(&self, role: Role, mut take: impl FnMut(u32, u32)) {
        if let Some(hook) = self.rules.hook(role, 0) {
            self.visit(
                hook,
                |w| self.present(w),
                #[inline(always)]
                |it| take(it.w, word_of(it.numbers()) & it.nodes),
            );
        }
    }

    #[inline(never)]
    pub fn any_node_loses(&self) -> bool {
        let mut any = 0;
        self.nodes_where(Role::Loses, |_, nodes| any |= nodes);
        any != 0
    }

    pub fn own_term(&self, hook: &Hook) -> i64 {
        let mut sums = [0; 32];
        self.visit(
            hook,
            |w| self.present(w),
            #[inline(always)]
            |answers| {
                let (numbers, live) = (answers.numbers(), truths(answers.nodes));
                for (at, sum) in sums.iter_mut().enumerate() {
                    *sum += i64::from((numbers[at] & live[at].wrapping_neg()).cast_signed());
                }
            },
        );
        sums.iter().sum::<i64>().clamp(-i64::from(LARGEST_TERM), LARGEST_TERM.into()) * ONE
    }

    #[inline]
    pub fn find_attention(&mut self) {
        if self.rules.hooks.has(Role::NeedsAttention) && self.layout.focus > 0 {
            let mut plane = vec![0; self.layout.words as usize];
            self.nodes_where(Role::NeedsAttention, |w, nodes| plane[w as usize] = nodes);
            self.scratch_mut(ATTENTION).copy_from_slice(&plane);
        }
    }

    #[inline]
    pub fn needing_attention(&self, w: u32) -> u32 {
        if !self.rules.hooks.has(Role::NeedsAttention) {
            return 0;
        }
        self.scratch(ATTENTION)[w as usize] & self.zone(w)
    }
}
