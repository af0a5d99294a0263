//! Watches a batch play, and reads from the device what a dataset holds of each step.

use std::fmt::Write;
use std::sync::Arc;

use crate::batch::{Array, Needs, OutcomeRows, Player, Until, Watcher};
use crate::dataset::{ListedEpisode, Observed, Outcomes, SURPLUS, Step, StepLayout};
use crate::scenario::fields::Dtype;
use crate::{Batch, Observations, Result};

/// The steps between two pauses of the play.
#[derive(Default)]
pub(super) struct Collected {
    pub steps: Vec<Step>,
    /// The lines of the episodes that ended in them.
    pub episodes: String,
    /// The steps or episodes that have been played in all, as [`Collector::goal`] counts.
    pub progress: u64,
}

pub(super) struct Collector {
    pub layout: StepLayout,
    until: Until,
    first_env: usize,
    /// The steps so far, and the episodes that have been listed: in all, and for each environment.
    pub steps: u64,
    pub episodes: u64,
    episodes_of: Vec<u32>,
    /// The environments whose episodes ended in the latest step.
    ended: Vec<usize>,
    collected: Collected,
    /// It is `None` where only outcomes are kept.
    observer: Option<Observer>,
}

impl Collector {
    /// It reads outcomes alone.
    pub fn new(batch: &Batch, layout: StepLayout, until: Until) -> Self {
        Self {
            layout,
            until,
            first_env: batch.global_envs().start,
            steps: 0,
            episodes: 0,
            episodes_of: vec![0; batch.envs()],
            ended: Vec::new(),
            collected: Collected::default(),
            observer: None,
        }
    }

    /// Makes it read observations too, and if `state` the truth. With a `mirror`, the observations
    /// are that batch's.
    pub fn observing(
        self,
        batch: &mut Batch,
        state: bool,
        mut mirror: Option<Batch>,
    ) -> Result<Self> {
        let seen = observe(batch, mirror.as_mut(), &all_envs(batch))?;
        let state = state.then(|| true_state(batch)).transpose()?;
        Ok(Self { observer: Some(Observer { mirror, seen, state }), ..self })
    }

    /// The steps or episodes that were asked for.
    pub fn goal(&self) -> u64 {
        match self.until {
            Until::Steps(steps) => steps,
            Until::Episodes(each) => u64::from(each) * self.episodes_of.len() as u64,
        }
    }

    fn progress(&self) -> u64 {
        if matches!(self.until, Until::Steps(_)) { self.steps } else { self.episodes }
    }

    pub fn is_done(&self) -> bool {
        self.progress() >= self.goal()
    }

    /// Plays `most` steps, or fewer if the goal is reached, and hands them to `sink` as they come.
    ///
    /// Where a GPU plays many steps at once, it may be left some steps past the goal.
    pub fn play(
        &mut self,
        batch: &mut Batch,
        player: &mut dyn Player,
        most: u64,
        sink: &mut dyn FnMut(Collected) -> Result<()>,
    ) -> Result<()> {
        batch.drive(player, Until::Steps(most), &mut Collecting { collector: self, sink })
    }

    /// It reads each row once, since this pass sets the speed of a recording that keeps only actions.
    fn add_step(&mut self, rows: OutcomeRows) {
        let envs = self.episodes_of.len();
        let limit = if let Until::Episodes(each) = self.until { each } else { u32::MAX };
        let mut actions = Vec::with_capacity(envs * self.layout.seats);
        let (mut rewards, mut flags) = (vec![0.0; envs], vec![0; envs]);
        self.ended.clear();
        self.steps += 1;
        for (env, row) in self.layout.rows(rows).take(envs).enumerate() {
            let episode = self.episodes_of[env];
            actions.extend(row.actions());
            rewards[env] = row.reward();
            flags[env] = row.flags() | (u8::from(episode >= limit) * SURPLUS);
            let Some((length, episode_return)) = row.ended_episode() else { continue };
            self.ended.push(env);
            if episode < limit {
                let listed = ListedEpisode {
                    env: self.first_env + env,
                    episode,
                    first_step: self.steps - u64::from(length),
                    length,
                    episode_return,
                    blue_won: row.blue_won(),
                };
                // Writing to memory can't fail.
                let _ = write!(self.collected.episodes, "{listed}");
                self.episodes_of[env] += 1;
                self.episodes += 1;
            }
        }
        let outcomes = Outcomes { actions, rewards, flags };
        self.collected.steps.push(Step { outcomes, observed: None });
    }
}

struct Collecting<'a> {
    collector: &'a mut Collector,
    sink: &'a mut dyn FnMut(Collected) -> Result<()>,
}

impl Watcher for Collecting<'_> {
    fn needs(&self) -> Needs {
        if self.collector.observer.is_some() { Needs::EveryStep } else { Needs::Outcomes }
    }

    fn take(&mut self, rows: OutcomeRows) {
        if !self.collector.is_done() {
            self.collector.add_step(rows);
        }
    }

    fn pause(&mut self, batch: &mut Batch, _: u64) -> Result<bool> {
        let collector = &mut *self.collector;
        let (is_done, progress) = (collector.is_done(), collector.progress());
        let mut collected = std::mem::take(&mut collector.collected);
        if let (Some(observer), [step]) = (&mut collector.observer, &mut collected.steps[..]) {
            step.observed = Some(observer.after_step(batch, collector.ended.clone(), is_done)?);
        }
        (self.sink)(Collected { progress, ..collected }).map(|()| !is_done)
    }
}

/// Holds what is seen, and what is true, before the next step.
struct Observer {
    /// A batch with another observation, into which the states are copied to be observed. The
    /// played batch then doesn't reset itself, so that each episode's last state can be copied too.
    mirror: Option<Batch>,
    seen: Observations,
    state: Option<Vec<(String, Array)>>,
}

impl Observer {
    fn after_step(
        &mut self,
        batch: &mut Batch,
        ended: Vec<usize>,
        is_last: bool,
    ) -> Result<Observed> {
        let finals = match &mut self.mirror {
            None => batch.read_final_observations(&ended)?,
            Some(mirror) => {
                let fields = mirror.game.fields.clone();
                mirror.mirror_step(batch)?;
                let all = mirror.read()?.observations().clone();
                let rows: Vec<_> = all.words().chunks(fields.observation_bytes / 4).collect();
                let finals: Vec<u32> = ended.iter().flat_map(|&env| rows[env]).copied().collect();
                let mut mask = vec![false; batch.envs()];
                ended.iter().for_each(|&env| mask[env] = true);
                batch.reset_where(&mask, None)?;
                Observations::new(fields, ended.len(), Arc::new(finals))
            }
        };
        let next = observe(batch, self.mirror.as_mut(), &ended)?;
        let state = match &mut self.state {
            Some(state) => std::mem::replace(state, true_state(batch)?),
            None => Vec::new(),
        };
        let last = is_last.then(|| next.clone());
        Ok(Observed { before: std::mem::replace(&mut self.seen, next), state, ended, finals, last })
    }
}

fn all_envs(batch: &Batch) -> Vec<usize> {
    (0..batch.envs()).collect()
}

/// Reads every observation. A mirror first gets the states of those that have been `reset`.
fn observe(batch: &mut Batch, mirror: Option<&mut Batch>, reset: &[usize]) -> Result<Observations> {
    let Some(mirror) = mirror else { return Ok(batch.read()?.observations().clone()) };
    if !reset.is_empty() {
        mirror.mirror_reset(batch, reset)?;
    }
    Ok(mirror.read()?.observations().clone())
}

/// It has alarms, zones, settings and own fields only in a game with those.
fn true_state(batch: &mut Batch) -> Result<Vec<(String, Array)>> {
    let (mut state, layout) = (batch.state()?, batch.layout());
    let settings = std::mem::take(&mut state.settings).into_iter().map(|(path, values)| {
        let bytes = values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect();
        let array = Array { name: "", dtype: Dtype::Float32, shape: vec![values.len()], bytes };
        (format!("settings.{path}"), array)
    });
    let own = std::mem::take(&mut state.own).into_iter().map(|(field, values)| {
        let (shape, bytes) = (values.shape().to_vec(), values.into_iter().collect());
        (format!("own.{field}"), Array { name: "", dtype: Dtype::Uint8, shape, bytes })
    });
    let arrays = state.into_arrays().into_iter().filter(|array| match array.name {
        "alarm" => layout.alarms,
        "defender" => layout.zoned,
        _ => true,
    });
    Ok(arrays.map(|array| (array.name.to_owned(), array)).chain(settings).chain(own).collect())
}
