//! The CPU twin: the shaders' folders and functions, under the same names, on the same records, with rayon.

mod agents;
pub(crate) mod by_hand;
mod hooks;
mod math;
mod observe;
mod rules;
mod step;
mod store;
mod task;
mod turns;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

pub(crate) use self::task::Task;
use crate::backend::{Backend, Block, Column, Rows, StepRows};
use crate::neural::NeuralPolicy;
use crate::neural::agent_rows::AgentRows;
use crate::neural::choose::Choices;
use crate::scenario::Scenario;
use crate::scenario::actions::counting::Counts;
use crate::scenario::launch::{Launch, Status, job};
use crate::{Error, Result};

pub(crate) struct Cpu {
    name: String,
    scenario: Arc<Scenario>,
    first: u32,
    records: Vec<u32>,
    actions: Vec<u32>,
    finals: Vec<u32>,
    /// Readers share these. A launch writes to new memory if one still holds the old.
    observations: Arc<Vec<u32>>,
    outcomes: Arc<Vec<u32>>,
    totals: Arc<Vec<u32>>,
    /// The observations and outcomes of the last fused steps, latest first.
    fused: Vec<[Block; 2]>,
    status: Status,
    counts: Counts,
    traffic: Vec<AtomicU32>,
    shares: Vec<u32>,
    /// The policy that chooses for the other side before every step.
    opponent: Option<NeuralPolicy>,
}

impl Cpu {
    pub fn new(scenario: Arc<Scenario>, first: u32, envs: usize) -> Result<Self> {
        let name = format!("CPU ({} threads)", crate::host::threads::count());
        Error::unless_fits(
            &name,
            envs,
            scenario.layout.bytes_an_env(),
            0,
            crate::host::memory::spare() / 10 * 9,
        )?;
        let zeros = |rows: Rows| vec![0; envs * rows.words(&scenario)];
        Ok(Self {
            name,
            first,
            records: zeros(Rows::Records),
            actions: zeros(Rows::Actions),
            finals: zeros(Rows::Finals),
            observations: zeros(Rows::Observations).into(),
            outcomes: zeros(Rows::Outcomes).into(),
            totals: zeros(Rows::Totals).into(),
            fused: Vec::new(),
            status: Status::default(),
            counts: Counts::default(),
            traffic: (0..scenario.layout.traffic_words).map(|_| 0.into()).collect(),
            shares: Vec::new(),
            opponent: None,
            scenario,
        })
    }

    /// Writes the policy's actions, and returns them with their log-probabilities and values.
    fn choices(&mut self, policy: &NeuralPolicy) -> Choices {
        let seats = AgentRows::of(&self.scenario, policy.side());
        let choices = policy.choose(&seats, &self.observations, &self.records);
        let own = self.actions.chunks_mut(seats.all).flat_map(|row| &mut row[seats.own()]);
        own.zip(&choices.actions).for_each(|(action, &chosen)| *action = chosen);
        choices
    }
}

/// A buffer that is about to be overwritten, in part or whole.
fn overwritable(buffer: &mut Arc<Vec<u32>>, whole: bool) -> &mut [u32] {
    if whole && Arc::get_mut(buffer).is_none() {
        *buffer = vec![0; buffer.len()].into();
    }
    Arc::make_mut(buffer).as_mut_slice()
}

impl Backend for Cpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn launch(&mut self, launch: Launch, times: u32) -> Result<()> {
        if times == 0 {
            return Ok(());
        }
        if launch.more_steps > 0 {
            for _ in 0..times {
                self.fused.clear();
                for _ in 0..=launch.more_steps {
                    self.launch(Launch { more_steps: 0, ..launch }, 1)?;
                    self.fused.insert(0, [self.observations.clone(), self.outcomes.clone()]);
                }
            }
            return Ok(());
        }
        if let Some(opponent) = self.opponent.clone().filter(|_| launch.job == job::STEP) {
            if times > 1 {
                return (0..times).try_for_each(|_| self.launch(launch, 1));
            }
            self.choices(&opponent);
        }
        let buffers = [
            &mut self.records[..],
            overwritable(&mut self.observations, launch.only_count == 0 && launch.observes()),
            &mut self.finals[..],
            overwritable(&mut self.outcomes, launch.only_count == 0 && launch.job != job::CHOOSE),
            Arc::make_mut(&mut self.totals).as_mut_slice(),
        ];
        let all =
            Task { first: self.first, actions: &mut self.actions, buffers, traffic: &self.traffic };
        for (status, counts) in all.run_on_threads(&self.scenario, &launch, times, &self.shares) {
            self.counts.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
            self.status.faults |= status.faults;
            self.status.finished += status.finished;
        }
        Ok(())
    }

    fn wait(&mut self) -> Result<Status> {
        let status = self.status;
        self.status.faults = 0;
        self.scenario.rules.own.check_faults(status.faults).map(|()| status)
    }

    fn read_all(&mut self, buffers: &[Rows]) -> Result<(Vec<Block>, Status)> {
        let share = |buffer: &Rows| -> Block {
            match buffer {
                Rows::Observations => self.observations.clone(),
                Rows::Outcomes => self.outcomes.clone(),
                _ => self.totals.clone(),
            }
        };
        Ok((buffers.iter().map(share).collect(), self.wait()?))
    }

    fn read(&mut self, buffer: Rows, envs: &[Range<usize>]) -> Result<Vec<u32>> {
        let all: &[u32] = match buffer {
            Rows::Records => &self.records,
            Rows::Actions => &self.actions,
            Rows::Observations => &self.observations,
            Rows::Finals => &self.finals,
            Rows::Outcomes => &self.outcomes,
            Rows::Totals => &self.totals,
        };
        let words = buffer.words(&self.scenario);
        Ok(envs
            .iter()
            .map(|run| &all[run.start * words..run.end * words])
            .collect::<Vec<_>>()
            .concat())
    }

    fn read_earlier(&mut self, buffer: Rows, back: usize) -> Result<Block> {
        Ok(self.fused[back][usize::from(buffer == Rows::Outcomes)].clone())
    }

    fn write(&mut self, buffer: Rows, first: usize, words: &[u32]) -> Result<()> {
        let all = if buffer == Rows::Records { &mut self.records } else { &mut self.actions };
        all[first * buffer.words(&self.scenario)..][..words.len()].copy_from_slice(words);
        Ok(())
    }

    fn clear_totals(&mut self) -> Result<()> {
        overwritable(&mut self.totals, true).fill(0);
        (self.status.finished, self.counts) = Default::default();
        self.traffic.fill_with(AtomicU32::default);
        Ok(())
    }

    fn action_counts(&mut self) -> Result<Counts> {
        Ok(self.counts)
    }

    fn traffic(&mut self) -> Result<Vec<u32>> {
        Ok(self.traffic.iter_mut().map(|counter| *counter.get_mut()).collect())
    }

    fn set_graph_shares(&mut self, shares: &[u32]) -> Result<()> {
        self.shares = shares.to_vec();
        Ok(())
    }

    fn replace_scenario(&mut self, scenario: Arc<Scenario>) {
        self.scenario = scenario;
    }

    fn lengthen_records(&mut self, scenario: Arc<Scenario>) -> Result<()> {
        let envs = self.actions.len() / scenario.layout.seats as usize;
        let bytes = 4 * u64::from(scenario.layout.record_words);
        Error::unless_fits(&self.name, envs, bytes, 0, crate::host::memory::spare())?;
        (self.records, self.scenario) = (vec![0; envs * Rows::Records.words(&scenario)], scenario);
        Ok(())
    }

    fn set_opponent(&mut self, policy: &NeuralPolicy) -> Result<()> {
        self.opponent = Some(policy.clone());
        Ok(())
    }

    fn choose(&mut self, policy: &NeuralPolicy) -> Result<()> {
        self.choices(policy);
        Ok(())
    }

    fn play(&mut self, policy: &NeuralPolicy, launch: Launch, steps: usize) -> Result<()> {
        (0..steps).try_for_each(|_| {
            self.choices(policy);
            self.launch(launch, 1)
        })
    }

    fn roll_out(
        &mut self,
        policy: &NeuralPolicy,
        launch: Launch,
        steps: usize,
    ) -> Result<Vec<StepRows>> {
        let play_step = |step| {
            let choices = self.choices(policy);
            let mut rows = Column::ALL.map(|column| match column {
                Column::Observations => self.observations.to_vec(),
                Column::Actions => self.actions.clone(),
                Column::LogProbs => bytemuck::pod_collect_to_vec(&choices.log_probs),
                Column::Values => bytemuck::pod_collect_to_vec(&choices.values),
                Column::Outcomes => vec![0; self.outcomes.len()],
                Column::FinalValues => vec![0; choices.values.len()],
            });
            if step < steps {
                self.launch(launch, 1)?;
                // Now they include the opponent's.
                rows[Column::Actions as usize].clone_from(&self.actions);
                rows[Column::Outcomes as usize] = self.outcomes.to_vec();
            }
            if step < steps && launch.step_limit > 0 {
                let seats = AgentRows::of(&self.scenario, policy.side());
                let finals = policy.choose(&seats, &self.finals, &self.records);
                rows[Column::FinalValues as usize] = bytemuck::pod_collect_to_vec(&finals.values);
            }
            Ok(rows)
        };
        (0..=steps).map(play_step).collect()
    }
}
