//! The twin of `shaders/rules/reward.wgsl`.

use super::blue::ActionEffect;
use crate::backend::cpu::math::numbers::{fraction, scale};
use crate::backend::cpu::store::Game;
use crate::host::words::from_two;
use crate::scenario::actions::ActionKind::*;
use crate::scenario::hooks::Role;
use crate::scenario::record::plane::{COMPROMISED, ISOLATED};
use crate::scenario::rules::{ONE, RewardFunction, UNIT};

const HALF: i64 = ONE / 2;
const THREE_TENTHS: i64 = 5_033_165;
const FIFTH: i64 = 3_355_443;
const TENTH: i64 = 1_677_722;
const HUNDREDTH: i64 = 167_772;

fn when(condition: bool, amount: i64) -> i64 {
    if condition { amount } else { 0 }
}

impl Game<'_> {
    fn too_many_are_down(&self) -> bool {
        let losing = self.table(self.graph.losing_counts, self.env.placed);
        if self.rules.score.counts_isolated && self.env.compromised + self.env.isolated >= losing {
            let down = |w| (self.word(COMPROMISED, w) | self.word(ISOLATED, w)).count_ones();
            return self.words().map(down).sum::<u32>() >= losing;
        }
        self.env.compromised >= losing
    }

    pub fn has_lost(&self) -> bool {
        let score = &self.rules.score;
        self.rules.hooks.has(Role::Loses) && self.any_node_loses()
            || score.lose_high_value && self.env.high_values_lost > 0
            || score.lose_by_count && self.too_many_are_down()
            || score.lose_goal && self.has(COMPROMISED, self.graph.goal)
    }

    fn safe_share(&self) -> u32 {
        fraction(self.present_count() - self.env.compromised, self.present_count())
    }

    pub fn loss_reward(&self) -> i64 {
        let (amount, steps) =
            (from_two(self.numbers.loss_reward).cast_signed(), self.numbers.max_steps);
        if self.rules.score.loss_fades {
            scale(amount, fraction(steps - self.env.t, steps))
        } else {
            amount
        }
    }

    pub fn end_reward(&self) -> i64 {
        let amount = from_two(self.numbers.end_reward).cast_signed();
        if self.rules.score.end_scales { scale(amount, self.safe_share()) } else { amount }
    }

    fn clean_up_reward(&self) -> i64 {
        let (hundredfold, count) = (100 * self.env.compromised, self.present_count());
        let percent = hundredfold / count;
        self.table(0, percent + u32::from(2 * (hundredfold % count) + percent % 2 > count)).into()
    }

    fn standard_reward(&self, effect: &ActionEffect, unchanged: bool) -> i64 {
        let compromised = self.env.compromised;
        let crowding =
            (i64::from(fraction(compromised, self.present_count())) - THREE_TENTHS).max(0);
        let once = self.rules.score.isolation_costs_once;
        let cleaning = || {
            if compromised < effect.compromised_before { self.clean_up_reward() } else { -3 * ONE }
        };
        let share = |units| i64::from(fraction(units, UNIT));
        let own = match effect.kind {
            DoNothing => HALF - FIFTH * i64::from(compromised) - crowding,
            Scan => HALF * i64::from((self.env.seen - effect.seen_before).min(5)) - crowding,
            ReduceVulnerability => {
                let fall = share(effect.vulnerability_before) - share(effect.vulnerability);
                when(!self.rules.red.ignores_defences, 4 * fall)
                    - HALF
                    - when(unchanged, HALF)
                    - crowding
            }
            RestoreNode => cleaning() - ONE - when(unchanged, HALF),
            MakeNodeSafe => cleaning() - HALF,
            ReconnectNode => (if effect.was_isolated { 5 * ONE } else { -5 * ONE }) - crowding,
            PlaceDecoy => -8 * ONE - when(effect.decoys_full, 5 * ONE) - crowding,
            kind => -when(once && kind == IsolateNode, 10 * ONE) - crowding,
        };
        let has_cleaned = compromised < effect.compromised_before;
        let by_the_way = has_cleaned && !matches!(effect.kind, RestoreNode | MakeNodeSafe);
        own + if by_the_way { self.clean_up_reward() } else { 0 }
            - when(!once, ONE * i64::from(self.env.isolated))
    }

    pub fn reward(&self, effect: &ActionEffect) -> i64 {
        let (kind, compromised) = (effect.kind, i64::from(self.env.compromised));
        let cleans = matches!(kind, RestoreNode | MakeNodeSafe);
        let unchanged = effect.vulnerability == effect.vulnerability_before;
        let in_vain = cleans && self.env.compromised == effect.compromised_before;
        let idling = when(kind == DoNothing, HALF * compromised);
        match self.rules.score.reward_function {
            RewardFunction::Standard => self.standard_reward(effect, unchanged),
            RewardFunction::Experimental => {
                let cost = match kind {
                    DoNothing => -HALF,
                    RestoreNode => ONE,
                    IsolateNode => 10 * ONE,
                    PlaceDecoy => 2 * ONE,
                    _ => 0,
                };
                let hidden = compromised - i64::from(self.env.seen);
                let cleaning =
                    when(cleans && self.env.seen < effect.seen_before, self.clean_up_reward());
                cleaning - when(in_vain, ONE) - cost - idling - HUNDREDTH * hidden * hidden
            }
            RewardFunction::PunishBadActions => {
                let wasted = when(kind == ReduceVulnerability && unchanged, ONE)
                    + when(effect.decoys_full, 5 * ONE);
                -wasted - idling - when(in_vain, FIFTH * compromised)
            }
            RewardFunction::DcboCost => {
                -10 * ONE * compromised - when(cleans || kind == IsolateNode, ONE)
            }
            RewardFunction::SafeCount => ONE * (i64::from(self.present_count()) - compromised),
            RewardFunction::SafeShare => self.safe_share().into(),
            RewardFunction::PerStep => TENTH,
            RewardFunction::Zero => 0,
        }
    }
}
