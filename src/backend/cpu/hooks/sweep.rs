//! The twin of `shaders/hooks/sweep.wgsl`. It applies the changes one node at a time where the shader
//! applies whole words, so each checks the other.

use std::array::from_fn;

use super::facts::Facts;
use super::visit::{for_a_word, truths};
use crate::backend::cpu::store::Game;
use crate::host::bits::nodes_in;
use crate::scenario::hooks::Role;
use crate::scenario::hooks::layout::scratch::ONCE_COMPROMISED;
use crate::scenario::hooks::program::part;
use crate::scenario::record::plane::COMPROMISED;

impl Game<'_> {
    fn swept(&self, role: Role, w: u32) -> u32 {
        match role {
            Role::WhenTaken => {
                self.word(COMPROMISED, w) & !self.scratch(ONCE_COMPROMISED)[w as usize]
            }
            _ => self.present(w),
        }
    }

    pub fn sweep(&mut self, role: Role) {
        let Some(hook) = self.rules.hook(role, 0) else { return };
        let (mut fields, mut changes) = (self.fields().to_vec(), Vec::<(u32, Facts)>::new());
        self.visit(
            hook,
            |w| self.swept(role, w),
            #[inline(always)]
            |answers| {
                for own in part::OWN..hook.program.outputs.len() {
                    let Some(after) = answers.of(own) else { continue };
                    let (bytes, live) =
                        (&mut fields[self.field_word(own, answers.w)], truths(answers.nodes));
                    *bytes = match answers.nodes {
                        u32::MAX => for_a_word(|at| after[at] as u8),
                        _ => {
                            for_a_word(|at| if live[at] == 1 { after[at] as u8 } else { bytes[at] })
                        }
                    };
                }
                for node in nodes_in(answers.w, answers.changed()) {
                    let before = self.facts_of(node);
                    let after =
                        |part| answers.of(part).map_or(before[part], |all| all[node as usize % 32]);
                    changes.push((node, from_fn(after)));
                }
            },
        );
        self.fields_mut().copy_from_slice(&fields);
        for (node, facts) in changes {
            let before = self.node_state(node);
            self.update_node_anywhere(node, before, before.with_facts(&facts));
        }
    }
}
