//! A launch's rows, and each thread's share of them.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::store::Game;
use super::store::results::Ports;
use crate::scenario::Scenario;
use crate::scenario::actions::counting::Counts;
use crate::scenario::launch::{Launch, Status};
use crate::scenario::record::TOTALS;

/// A thread takes about this many words of records and rows, and at least one environment. Less
/// work than that is done sooner than another thread wakes.
const WORDS_A_TASK: usize = 1 << 15;

/// The rows of a run of environments in each buffer.
pub(crate) struct Task<'a> {
    pub first: u32,
    pub actions: &'a mut [u32],
    /// The records, observations, final observations, outcomes and totals.
    pub buffers: [&'a mut [u32]; 5],
    /// The whole batch's counters of red's traffic.
    pub traffic: &'a [AtomicU32],
}

impl Task<'_> {
    /// Splits it into smaller tasks, and gives what each of them reports.
    pub fn run_on_threads(
        self,
        scenario: &Scenario,
        launch: &Launch,
        times: u32,
        shares: &[u32],
    ) -> Vec<(Status, Counts)> {
        let seats = scenario.layout.seats as usize;
        let envs = self.actions.len() / seats;
        let words = (scenario.layout.bytes_an_env() as usize / 4).saturating_mul(times as usize);
        let envs_a_task = (WORDS_A_TASK / words).max(envs / 1024).max(1);
        let mut parts = self.buffers.map(|buffer| {
            let words = buffer.len() / envs * envs_a_task;
            buffer.chunks_mut(words.max(1))
        });
        let task = |(index, actions)| Task {
            first: self.first + (index * envs_a_task) as u32,
            actions,
            buffers: parts.each_mut().map(|parts| parts.next().unwrap_or_default()),
            traffic: self.traffic,
        };
        let tasks = self.actions.chunks_mut(envs_a_task * seats).enumerate().map(task).collect();
        // Once a hook has run away on one thread, no other gives its loops any turns.
        let faults = AtomicU32::new(0);
        crate::host::threads::map(tasks, |task| task.run(scenario, launch, times, shares, &faults))
    }

    fn run(
        self,
        scenario: &Scenario,
        launch: &Launch,
        times: u32,
        shares: &[u32],
        faults: &AtomicU32,
    ) -> (Status, Counts) {
        let (mut status, mut counts) = Default::default();
        let (seats, mut marked) =
            (scenario.layout.seats as usize, vec![0; scenario.layout.words as usize]);
        let mut rows = self.buffers.map(|buffer| {
            let words = buffer.len() / (self.actions.len() / seats);
            buffer.chunks_mut(words.max(1))
        });
        for (global_index, actions) in (self.first..).zip(self.actions.chunks_mut(seats)) {
            let [record, observation, final_observation, outcome, totals] =
                rows.each_mut().map(|rows| rows.next().unwrap_or_default());
            if !launch.covers(global_index) {
                continue;
            }
            let mut ports = Ports {
                global_index,
                actions,
                observation,
                final_observation,
                outcome,
                totals: &mut totals.as_chunks_mut::<TOTALS>().0[0],
                status: &mut status,
                counts: &mut counts,
                traffic: self.traffic,
            };
            let mut game = Game::load(scenario, launch, record, &mut marked, shares);
            game.faults.set(faults.load(Relaxed));
            (0..times).for_each(|_| game.step(&mut ports));
            if game.faults.get() != 0 {
                faults.store(game.faults.get(), Relaxed);
                status.faults |= game.faults.get();
            }
        }
        (status, counts)
    }
}
