//! The loop that plays a batch. A [`Player`] supplies the actions, and a [`Watcher`] follows.
//!
//! Running, evaluating, recording, viewing and serving are all this loop, with other players and
//! watchers. The less the watcher needs, the more steps the device plays without the host.

use std::time::{Duration, Instant};

use super::{Agent, Batch, Policy};
use crate::Result;
use crate::backend::{Block, Rows};
use crate::scenario::launch::{Launch, autoreset, job};
use crate::scenario::players::Side;

/// The host looks in about this often, to report progress and to keep the device's queue short.
const BETWEEN_WAITS: Duration = Duration::from_millis(100);

/// A GPU's counters of actions are emptied this often, long before one could overflow.
const BETWEEN_GATHERINGS: Duration = Duration::from_secs(10);

/// How long every environment plays.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    /// So many steps.
    Steps(u64),
    /// So many whole episodes, counting the one that it is in. The statistics are cleared first,
    /// and each environment then waits at the end of its last episode.
    Episodes(u32),
}

/// Where a step's actions come from.
#[derive(Clone, Copy)]
pub enum Actions<'a> {
    /// An agent chooses them on the device, so many steps can follow each other there.
    Chosen(&'a Agent),
    /// The host gives them, as [`Batch::step`] takes them.
    Given(&'a [u32]),
    /// The same, but a built-in policy chooses for blue in place of its part of them.
    GivenWithBlue(&'a [u32], Policy),
    /// They have been written to the device's buffer already.
    InPlace,
}

/// One step's rows of outcomes, in a piece for each of the device's buffers.
pub type OutcomeRows<'a> = &'a [&'a [u32]];

/// Supplies the actions of each step.
pub trait Player {
    fn actions(&mut self, batch: &mut Batch) -> Result<Actions<'_>>;

    /// A player that repeats a game from elsewhere refuses here a step that went otherwise. It is
    /// asked after each single step whose outcomes the watcher reads.
    fn confirm(&mut self, _rows: OutcomeRows) -> Result<()> {
        Ok(())
    }
}

impl Player for Actions<'_> {
    fn actions(&mut self, _: &mut Batch) -> Result<Actions<'_>> {
        Ok(*self)
    }
}

/// What a watcher needs of the steps that come next.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    /// Nothing is read back. An agent's actions are counted by kind.
    Nothing,
    /// The outcomes of every step, of which many may come at once. Observations may go stale.
    Outcomes,
    /// The outcomes, and a pause after each step in which the whole batch can be read.
    EveryStep,
}

/// Follows the play, and may end it.
pub trait Watcher {
    fn needs(&self) -> Needs {
        Needs::Nothing
    }

    /// Takes the outcomes of one step, if it needs them.
    fn take(&mut self, _rows: OutcomeRows) {}

    /// Is called whenever the play pauses, and says whether it goes on. `done` counts the steps,
    /// or under [`Until::Episodes`] the environments that have finished.
    fn pause(&mut self, batch: &mut Batch, done: u64) -> Result<bool>;
}

/// A function of the progress alone.
impl<F: FnMut(u64) -> bool> Watcher for F {
    fn pause(&mut self, _: &mut Batch, done: u64) -> Result<bool> {
        Ok(self(done))
    }
}

/// Gives a device as many launches at once as it plays in about [`BETWEEN_WAITS`].
struct Pacer {
    launches: u64,
    gathered: Instant,
}

impl Pacer {
    /// Plays from 1 to `most` steps. Returns their number, and the environments that have finished.
    fn play(
        &mut self,
        batch: &mut Batch,
        actions: Actions,
        launch: Launch,
        most: u64,
    ) -> Result<(u64, u32)> {
        let each = u64::from(batch.layout().fused_steps).min(most);
        let (start, launches) = (Instant::now(), self.launches.min(most / each));
        let launch = Launch { more_steps: each as u32 - 1, counts: 1, ..launch };
        batch.start_steps(actions, launch, launches as u32)?;
        let finished = batch.backend()?.wait()?.finished;
        if self.gathered.elapsed() > BETWEEN_GATHERINGS {
            batch.backend()?.action_counts()?;
            self.gathered = Instant::now();
        }
        // When episodes are counted, most of a long queue could come after the last has ended.
        let fastest_growth = if launch.episode_limit == 0 { 16.0 } else { 1.5 };
        let growth = BETWEEN_WAITS.div_duration_f64(start.elapsed()).min(fastest_growth);
        self.launches = ((launches as f64 * growth).ceil() as u64).clamp(1, 1 << 20);
        Ok((launches * each, finished))
    }
}

impl Batch {
    /// Plays until `until`, or until the watcher says so.
    #[doc(hidden)]
    pub fn drive(
        &mut self,
        player: &mut dyn Player,
        until: Until,
        watcher: &mut dyn Watcher,
    ) -> Result<()> {
        let (launch, most) = self.prepare(until)?;
        let counts_episodes = launch.episode_limit > 0;
        let (mut pacer, mut steps) = (Pacer { launches: 1, gathered: Instant::now() }, 0);
        while steps < most {
            let (played, finished) = match (player.actions(self)?, watcher.needs()) {
                (actions @ Actions::Chosen(_), Needs::Nothing) => {
                    let (played, finished) = pacer.play(self, actions, launch, most - steps)?;
                    if steps == 0 {
                        crate::host::log::done("play the first step");
                    }
                    (played, Some(finished))
                }
                (Actions::Chosen(agent), Needs::Outcomes) => {
                    (self.play_for_outcomes(agent, launch, most - steps, watcher)?, None)
                }
                (actions, needs) => {
                    self.start_steps(actions, launch, 1)?;
                    if needs != Needs::Nothing {
                        let rows = self.read_outcomes()?;
                        player.confirm(&[(*rows).as_ref()])?;
                        watcher.take(&[(*rows).as_ref()]);
                    }
                    (1, None)
                }
            };
            steps += played;
            let done = match finished {
                _ if !counts_episodes => steps,
                Some(finished) => finished.into(),
                None => self.backend()?.wait()?.finished.into(),
            };
            if !watcher.pause(self, done)? || counts_episodes && done == self.envs as u64 {
                break;
            }
        }
        Ok(())
    }

    /// The launch of each step, and the most steps that there can be.
    fn prepare(&mut self, until: Until) -> Result<(Launch, u64)> {
        let step = self.launch_of(job::STEP);
        let episodes = match until {
            Until::Steps(steps) => return Ok((step, steps)),
            Until::Episodes(episodes) => episodes,
        };
        self.clear_statistics()?;
        let autoreset = autoreset::SAME_STEP;
        let launch =
            Launch { episode_limit: episodes, autoreset, step_limit: 0, counts: 1, ..step };
        // One step more, for an environment that has to be reset first.
        Ok((
            launch,
            u64::from(episodes) * u64::from(self.plan().max_steps) + u64::from(episodes > 0),
        ))
    }

    /// Starts one step, and does not wait for it.
    pub(super) fn start_step(&mut self, actions: Actions) -> Result<()> {
        self.start_steps(actions, self.launch_of(job::STEP), 1)
    }

    /// Starts a launch `times` times, and does not wait for them.
    pub(super) fn start_steps(
        &mut self,
        actions: Actions,
        launch: Launch,
        times: u32,
    ) -> Result<()> {
        if let Actions::Given(numbers) | Actions::GivenWithBlue(numbers, _) = actions {
            super::expect_actions(numbers, self.envs, self.plan().seats)?;
            self.write_actions(0, numbers)?;
        }
        let launch = match actions {
            Actions::Chosen(Agent::Neural(policy)) => {
                self.check_policy(policy)?;
                // The policy's kernels come between the steps, so each step is a dispatch.
                let steps = times as usize * (launch.more_steps as usize + 1);
                let launch = Launch { more_steps: 0, ..launch };
                return self.backend()?.play(policy, launch, steps);
            }
            Actions::Chosen(Agent::BuiltIn(policy)) => self.under(*policy, launch)?,
            Actions::GivenWithBlue(_, policy) => {
                super::players::check_built_in(&self.game.scenario, Side::Blue, policy)?;
                policy.applied_to(Side::Blue, launch)
            }
            Actions::Given(_) | Actions::InPlace => launch,
        };
        self.backend()?.launch(launch, times)
    }

    /// Plays from 1 to `most` steps, as many as the device can hand back at once, and gives the
    /// watcher their outcomes. Returns their number.
    fn play_for_outcomes(
        &mut self,
        agent: &Agent,
        step: Launch,
        most: u64,
        watcher: &mut dyn Watcher,
    ) -> Result<u64> {
        let (neural, launch) = match agent {
            Agent::Neural(policy) => (self.check_policy(policy).map(|()| Some(policy))?, step),
            Agent::BuiltIn(policy) => {
                // On a large network, observing takes longer than the game does, so it is skipped.
                // But it makes the focus list, which numbers actions, and a trained opponent needs it.
                let skips = self.layout().focus + self.game.scenario.red.red_focus == 0
                    && !matches!(self.game.spec.opponent(), Some((_, Agent::Neural(_))));
                (None, self.under(*policy, Launch { skipped_stages: skips.into(), ..step })?)
            }
        };
        let most = most.try_into().unwrap_or(usize::MAX);
        let take = &mut |rows: &[&[u32]]| watcher.take(rows);
        let steps = self.backend()?.play_and_read_outcomes(neural, launch, most, take)?;
        self.wait().map(|()| steps as u64)
    }

    /// Reads the rows of the last step's outcomes, and leaves the observations on the device.
    fn read_outcomes(&mut self) -> Result<Block> {
        let (mut blocks, status) = self.backend()?.read_all(&[Rows::Outcomes])?;
        self.check(status).map(|()| blocks.swap_remove(0))
    }
}
