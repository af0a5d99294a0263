//! Plays plans against each other, on the same random draws.

use super::question::unit_of_search;
use super::traffic::Traffic;
use crate::batch::{Case, Ending, Fix, Tracker, Trail};
use crate::scenario::Scenario;
use crate::{Agent, Batch, Builder, Error, Result};

/// The batch takes at most this much memory.
const BATCH_BYTES: u64 = 2 << 30;
const MOST_ENVS: usize = 1 << 17;
/// Routes are read from as many records as fit these bytes: for the search, and for the findings.
const SURVEYED_BYTES: u64 = 4 << 20;
const REPORTED_BYTES: u64 = 512 << 20;
const LEAST_TRAILS: u64 = 64;

/// It is told the episodes that have been played, and about the most that will be. An error ends the work.
pub type Progress<'a> = dyn FnMut(u64, u64) -> Result<()> + 'a;

/// The episodes of one plan, with all that was counted in them.
pub(super) struct Survey {
    pub endings: Vec<Ending>,
    pub traffic: Traffic,
    /// Those of the first episodes.
    pub trails: Vec<Trail>,
}

pub(super) struct Lab<'a, 'b> {
    tracker: Tracker,
    /// The episodes behind a figure, and those that make a unit of the search's work.
    pub episodes: usize,
    pub unit: usize,
    seeds_used: u64,
    played: u64,
    expected: u64,
    progress: &'a mut Progress<'b>,
}

impl<'a, 'b> Lab<'a, 'b> {
    pub fn new(
        builder: Builder,
        policy: &Agent,
        room: usize,
        episodes: usize,
        build: &dyn Fn(Builder) -> Result<Batch>,
        progress: &'a mut Progress<'b>,
    ) -> Result<Self> {
        let builder = Tracker::prepared(builder, policy, room);
        let plan = builder.plan()?;
        // A counter of 32 bits holds the steps at which a node fell in every environment.
        let limits = [BATCH_BYTES / plan.bytes_per_env, (u32::MAX / plan.max_steps).into()];
        let wanted = MOST_ENVS.min(3 * episodes);
        let envs = limits.into_iter().fold(wanted, |envs, most| envs.min(most as usize)).max(1);
        let batch = match build(builder.clone().envs(envs)) {
            Err(Error::TooLarge { largest: envs @ 2.., .. }) => build(builder.envs(envs / 2)),
            built => built,
        }?;
        batch.check_agent(policy)?;
        let tracker = Tracker::new(batch, policy);
        let unit = unit_of_search(episodes);
        Ok(Self { tracker, episodes, unit, seeds_used: 0, played: 0, expected: 0, progress })
    }

    /// Says how much work lies ahead: that of so many figures, and so many units of the search.
    pub fn expect(&mut self, figures: usize, units: usize) {
        self.expected = (figures * self.episodes + units * self.unit) as u64;
    }

    pub fn tracker(&self) -> &Tracker {
        &self.tracker
    }

    pub fn scenario(&self) -> &Scenario {
        &self.tracker.batch().game.scenario
    }

    pub fn played(&self) -> u64 {
        self.played
    }

    fn seed(&self, number: u64) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(
            &number.to_le_bytes(),
            self.tracker.batch().plan().seed,
        )
    }

    /// A seed that nothing has been played with.
    pub fn fresh_seed(&mut self) -> u64 {
        self.seeds_used += 1;
        self.seed(self.seeds_used)
    }

    /// The seed of the findings. The search never has it, and it is the same however long that took.
    pub fn reserved_seed(&self) -> u64 {
        self.seed(0)
    }

    fn play_batch(&mut self, seed: u64, cases: &[Case], counts: bool) -> Result<Vec<Ending>> {
        let (before, expected) = (self.played, self.expected);
        self.played += cases.len() as u64;
        let progress = &mut |done: u64| (self.progress)((before + done).min(expected), expected);
        self.tracker.play(seed, cases, counts, progress)
    }

    pub fn play_cases(&mut self, seed: u64, cases: &[Case]) -> Result<Vec<Ending>> {
        let mut endings = Vec::with_capacity(cases.len());
        for batch in cases.chunks(self.tracker.batch().envs()) {
            endings.extend(self.play_batch(seed, batch, false)?);
        }
        Ok(endings)
    }

    /// A plan's endings and, for each list of hosts, whether any of them fell in each episode.
    pub fn play_watching(
        &mut self,
        seed: u64,
        plan: &[Fix],
        count: usize,
        hosts: &[Vec<u32>],
    ) -> Result<(Vec<Ending>, Vec<Vec<bool>>)> {
        let (mut endings, mut fell) = (Vec::new(), vec![Vec::new(); hosts.len()]);
        for cases in Vec::from_iter(cases_of(plan, count)).chunks(self.tracker.batch().envs()) {
            endings.extend(self.play_batch(seed, cases, false)?);
            let more = self.tracker.any_fell(hosts, cases.len())?;
            fell.iter_mut().zip(more).for_each(|(all, more)| all.extend(more));
        }
        Ok((endings, fell))
    }

    pub fn play(&mut self, seed: u64, plan: &[Fix], count: usize) -> Result<Vec<Ending>> {
        self.play_cases(seed, &Vec::from_iter(cases_of(plan, count)))
    }

    fn counted(
        &mut self,
        seed: u64,
        plan: &[Fix],
        count: usize,
        bytes_of_trails: u64,
    ) -> Result<Survey> {
        let batch = self.tracker.batch();
        let (envs, traffic) = (batch.envs(), Traffic::new(&batch.networks()[0]));
        let wanted = (bytes_of_trails / batch.plan().bytes_per_env).max(LEAST_TRAILS) as usize;
        let mut survey = Survey { endings: Vec::new(), traffic, trails: Vec::new() };
        for cases in cases_of(plan, count).collect::<Vec<_>>().chunks(envs) {
            survey.endings.extend(self.play_batch(seed, cases, true)?);
            survey.traffic.add(&self.tracker.traffic()?);
            let more = self.tracker.trails(cases.len().min(wanted - survey.trails.len()))?;
            survey.trails.extend(more);
        }
        Ok(survey)
    }

    /// Follows red through fresh episodes, for the search.
    pub fn survey(&mut self, plan: &[Fix]) -> Result<Survey> {
        let seed = self.fresh_seed();
        self.counted(seed, plan, self.unit, SURVEYED_BYTES)
    }

    /// Follows red through the episodes of the findings, and reads many routes if `routes`.
    pub fn final_survey(&mut self, plan: &[Fix], routes: bool) -> Result<Survey> {
        self.counted(self.reserved_seed(), plan, self.episodes, u64::from(routes) * REPORTED_BYTES)
    }
}

fn cases_of(fixes: &[Fix], count: usize) -> impl Iterator<Item = Case<'_>> {
    (0..count as u32).map(move |episode| Case { fixes, episode })
}
