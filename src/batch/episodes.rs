//! Whole episodes under any policy, and the result of each.

use super::statistics::Totals;
use super::{Batch, Statistics};
use crate::Result;

/// How one episode went.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Episode {
    /// The environment that played it, counted within the batch.
    pub env: usize,
    /// The sum of its rewards.
    pub episode_return: f64,
    /// Its steps.
    pub length: u32,
    /// Whether it reached `max_steps`.
    pub won: bool,
    /// Which network of the pool it was played on.
    pub graph: u32,
}

/// The episodes that [`Batch::each_episode`] played.
#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    totals: Vec<Totals>,
    /// A round is one episode of every environment.
    rounds: Vec<Vec<Episode>>,
}

impl Evaluation {
    /// The statistics of them all.
    pub fn statistics(&self) -> Statistics {
        Statistics::of(&self.totals)
    }

    /// The first environment's episodes in order, then the second's, and so on.
    pub fn episodes(&self) -> impl Iterator<Item = Episode> {
        (0..self.totals.len()).flat_map(|env| self.rounds.iter().map(move |round| round[env]))
    }

    /// Adds the one episode that each environment has counted, and still waits at the end of.
    #[doc(hidden)]
    pub fn add_round(&mut self, batch: &mut Batch) -> Result<()> {
        let round = batch.totals()?;
        if round.iter().any(|totals| totals.episodes != 1) {
            let cause = "each round must play exactly one episode in every environment";
            return Err(crate::Error::input("each_episode", cause));
        }
        let graphs = match batch.networks() {
            [_] => vec![0; round.len()],
            _ => batch.read()?.observations().graph().to_vec(),
        };
        self.totals.resize(round.len(), Totals::default());
        self.totals.iter_mut().zip(&round).for_each(|(sum, one)| *sum = sum.plus(one));
        let episodes = round.iter().zip(graphs).enumerate().map(|(env, (totals, graph))| Episode {
            env,
            episode_return: totals.returns(),
            length: totals.steps as u32,
            won: totals.wins == 1,
            graph,
        });
        self.rounds.push(episodes.collect());
        Ok(())
    }
}

impl Batch {
    /// Clears the statistics, and makes all later steps stop each environment at the end of its
    /// `episodes`-th episode. With 0, environments go on as usual and the statistics stay.
    #[doc(hidden)]
    pub fn count_episodes(&mut self, episodes: u32) -> Result<()> {
        self.episode_limit = episodes;
        if episodes == 0 { Ok(()) } else { self.clear_statistics() }
    }

    /// Waits, and says whether every environment has ended the episodes that are being counted.
    #[doc(hidden)]
    pub fn has_finished(&mut self) -> Result<bool> {
        let status = self.backend()?.wait()?;
        self.check(status)?;
        Ok(status.finished as usize == self.envs)
    }

    /// Plays `episodes` episodes in every environment, counting the one that it is in, and keeps
    /// the result of each. `play_one` is called for each round of one episode an environment.
    ///
    /// ```
    /// use netsiege::{Batch, Device, Policy};
    ///
    /// let mut batch = Batch::builder().envs(4).device(Device::Cpu).build()?;
    /// let played = batch.each_episode(3, |batch| batch.play_episodes(Policy::Random, 1))?;
    /// assert_eq!(played.episodes().count(), 12);
    /// # Ok::<(), netsiege::Error>(())
    /// ```
    pub fn each_episode(
        &mut self,
        episodes: u32,
        mut play_one: impl FnMut(&mut Self) -> Result<Statistics>,
    ) -> Result<Evaluation> {
        let mut evaluation = Evaluation::default();
        for round in 0..episodes {
            if round > 0 {
                self.reset()?;
            }
            play_one(self)?;
            evaluation.add_round(self)?;
        }
        Ok(evaluation)
    }
}
