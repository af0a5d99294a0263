//! The twin of `shaders/rules/own_reward.wgsl`.

use super::blue::ActionEffect;
use crate::backend::cpu::math::numbers::{fraction, weighed};
use crate::backend::cpu::store::Game;
use crate::scenario::actions::ActionKind::{MakeNodeSafe, RestoreNode};
use crate::scenario::hooks::Role;
use crate::scenario::rules::ONE;

fn weighed_count(weight: i64, count: impl Into<i64>) -> i64 {
    weighed(weight, count.into() * ONE)
}

impl Game<'_> {
    pub fn action_terms(&self, effect: &ActionEffect) -> i64 {
        let (weights, cleans) =
            (&self.rules.weights, matches!(effect.kind, RestoreNode | MakeNodeSafe));
        let in_vain = self.env.compromised == effect.compromised_before;
        weighed_count(weights.weight_cleaned, cleans && !in_vain)
            + weighed_count(weights.weight_wasted, cleans && in_vain)
            + weighed_count(weights.action_weights[effect.kind as usize], 1)
    }

    pub fn step_terms(&self, mode_reward: i64, taken: u32, lost: bool, won: bool) -> i64 {
        let (weights, env) = (&self.rules.weights, &*self.env);
        let share = fraction(env.compromised, self.present_count());
        let value_lost = if weights.weight_value_lost == 0 { 0 } else { self.value_lost() };
        let own = self.rules.own.of_role(Role::Term).zip(&weights.term_weights);
        let own = own.filter(|(_, weight)| **weight != 0);
        weighed(weights.weight_mode, mode_reward)
            + own.map(|(hook, &weight)| weighed(weight, self.own_term(hook))).sum::<i64>()
            + weighed_count(weights.weight_step, 1)
            + weighed_count(weights.weight_lost, lost)
            + weighed_count(weights.weight_won, won)
            + weighed_count(weights.weight_compromised, env.compromised)
            + weighed(weights.weight_compromised_share, share.into())
            + weighed_count(weights.weight_isolated, env.isolated)
            + weighed_count(weights.weight_taken, taken)
            + weighed(weights.weight_value_lost, value_lost)
    }
}
