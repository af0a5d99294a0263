//! The twin of `shaders/rules/attack.wgsl`.

use crate::backend::cpu::hooks::{Facts, MILLIONTHS};
use crate::backend::cpu::math::random::{below, succeeds};
use crate::backend::cpu::store::Game;
use crate::backend::cpu::store::tallies::Attack;
use crate::host::bits::bit;
use crate::scenario::draws::For;
use crate::scenario::hooks::Role;
use crate::scenario::record::plane::EXPOSED;
use crate::scenario::rules::{NONE, UNIT};

/// The skill of a zero day.
pub const UNSTOPPABLE: u32 = NONE;

impl Game<'_> {
    pub fn ordinary_skill(&self) -> u32 {
        self.env.own_skill.checked_sub(1).unwrap_or(self.numbers.skill)
    }

    #[inline]
    fn breaks_in(&self, roll: u32, victim: u32, skill: u32) -> bool {
        let red = &self.rules.red;
        if red.always_succeeds || skill == UNSTOPPABLE {
            return true;
        }
        let total =
            skill + if red.ignores_defences { 0 } else { UNIT - self.vulnerability(victim) };
        let rolled = if red.rounded_odds {
            below(roll, 101) * 100 * total
        } else {
            below(roll, UNIT * total)
        };
        rolled < skill * skill
    }

    fn millionths_of(&self, victim: u32, skill: u32) -> u32 {
        let red = &self.rules.red;
        if red.always_succeeds || skill == UNSTOPPABLE {
            return MILLIONTHS;
        }
        let defences = if red.ignores_defences { 0 } else { UNIT - self.vulnerability(victim) };
        let (square, total) = (skill * skill, (skill + defences).max(1));
        if red.rounded_odds {
            return square.div_ceil(100 * total).min(101) * MILLIONTHS / 101;
        }
        (100 * u64::from(square) / u64::from(total)).min(MILLIONTHS.into()) as u32
    }

    #[inline]
    fn takes(&self, rolls: [u32; 4], source: u32, victim: u32, skill: u32) -> bool {
        if let Some(hook) = self.rules.hook(Role::AttackChance, 0) {
            let usual = self.millionths_of(victim, skill);
            let chance =
                self.run_hook(hook, [victim, source, usual, rolls[3]], Facts::default())[0];
            if chance != usual {
                return below(rolls[0], MILLIONTHS) < chance;
            }
        }
        self.breaks_in(rolls[0], victim, skill)
    }

    #[inline]
    fn chance_at(&self, node: u32, chances: &[u32; 2]) -> u32 {
        chances[usize::from(node >= self.layout.nodes)]
    }

    #[inline]
    pub fn attack_with(&self, rolls: [u32; 4], source: u32, victim: u32, skill: u32) -> Attack {
        let (sight, taken) = (&self.numbers, self.takes(rolls, source, victim, skill));
        let seen = taken & succeeds(rolls[1], self.chance_at(victim, &sight.see_at_once));
        let detections = [&sight.detect_failure, &sight.detect_unseen, &sight.detect_seen];
        let detection = detections[usize::from(taken) + usize::from(seen)];
        let detected = succeeds(rolls[2], self.chance_at(victim, detection));
        let [taken, seen, detected] = [taken, seen, detected].map(|on| u32::from(on) * bit(victim));
        Attack { taken, seen, detected }
    }

    #[inline]
    pub fn attack(&self, purpose: For, victim: u32, source: u32, skill: u32) -> Attack {
        let looks_up =
            self.rules.hooks.needs_sources && purpose == For::Natural && self.has(EXPOSED, victim);
        let origin = if looks_up { self.source_of(victim) } else { source };
        self.attack_with(self.draw(purpose, victim, source), origin, victim, skill)
    }
}
