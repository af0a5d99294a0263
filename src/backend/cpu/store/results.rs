//! The twin of `shaders/store/results.wgsl`.

use std::sync::atomic::AtomicU32;

use super::Game;
use crate::backend::cpu::math::numbers::fraction;
use crate::host::bits::below;
use crate::host::words::{from_three, from_two, to_three, to_two};
use crate::scenario::actions::counting::Counts;
use crate::scenario::launch::Status;
use crate::scenario::record::plane::ISOLATED;
use crate::scenario::record::{LOST, TOTALS, WON};

/// One environment's part of each buffer but the records, and what a task reports of all.
pub struct Ports<'a> {
    pub global_index: u32,
    pub actions: &'a mut [u32],
    pub observation: &'a mut [u32],
    pub final_observation: &'a mut [u32],
    pub outcome: &'a mut [u32],
    pub totals: &'a mut [u32; TOTALS],
    pub status: &'a mut Status,
    pub counts: &'a mut Counts,
    /// All threads add to the same counters of red's traffic.
    pub traffic: &'a [AtomicU32],
}

impl Ports<'_> {
    /// Writes a quad of the outcome, if that is so long.
    pub fn report(&mut self, part: u32, quad: [u32; 4]) {
        if let Some(place) = self.outcome.as_chunks_mut().0.get_mut(part as usize) {
            *place = quad;
        }
    }

    pub fn given_action(&mut self, seat: u32) -> u32 {
        self.status.faults |= self.actions[seat as usize] >> 31;
        self.actions[seat as usize]
    }
}

impl Game<'_> {
    fn has_won(&self) -> bool {
        self.env.ending == WON && self.env.t == self.numbers.max_steps
    }

    pub fn ending_flags(&self, has_just_ended: bool) -> u32 {
        let terminated = self.env.ending == LOST || self.has_won();
        let truncated = self.env.ending != 0 && !terminated;
        u32::from_le_bytes([terminated, truncated, self.has_won(), has_just_ended].map(u8::from))
    }

    pub fn count_action(&self, kind: usize, ports: &mut Ports) {
        ports.counts[kind] += u64::from(self.launch.counts);
    }

    pub fn add_availability(&self, Ports { totals, .. }: &mut Ports) {
        let available = |w| self.safe(w) & !self.word(ISOLATED, w) & below(w, self.graph.nodes);
        let share =
            fraction(self.words().map(|w| available(w).count_ones()).sum(), self.graph.nodes);
        let so_far = if self.env.t == 0 { 0 } else { totals[11] };
        totals[11] = so_far + (share << 7) / self.numbers.max_steps;
    }

    pub fn count_episode(&self, Ports { totals, status, .. }: &mut Ports) {
        let counts = [
            1,
            u64::from(self.has_won()),
            self.env.t.into(),
            std::mem::take(&mut totals[11]).into(),
        ];
        for (total, count) in totals.as_chunks_mut().0.iter_mut().zip(counts) {
            *total = to_two(from_two(*total) + count);
        }
        let returns =
            from_three([totals[8], totals[9], totals[10]]) + from_three(self.env.episode_return);
        totals[8..11].copy_from_slice(&to_three(returns));
        status.finished += u32::from(totals[0] == self.launch.episode_limit);
    }
}
