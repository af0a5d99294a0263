//! Many copies of one game, on a GPU or on the CPU.

mod actions;
mod agent;
mod builder;
mod built_in;
mod checkpoint;
mod counts;
mod description;
mod episodes;
mod fixes;
mod frame;
mod own_settings;
mod paths;
mod plan;
mod play;
mod players;
mod pool;
mod pure;
mod recording;
mod rollout;
mod seeds;
mod set_state;
mod sharing;
mod shorthands;
mod snapshot;
mod spec;
mod state;
mod statistics;
mod tables;
mod tracker;
mod warnings;

use std::ops::Range;
use std::str::FromStr;

pub use agent::Agent;
pub use builder::Builder;
pub use built_in::{Defender, Policy};
pub use counts::ActionCounts;
pub use description::Description;
pub use episodes::{Episode, Evaluation};
pub use frame::{Frame, Observations};
pub use plan::Plan;
pub use play::{Actions, Needs, OutcomeRows, Player, Until, Watcher};
pub use players::Red;
pub use pure::PureGame;
pub use rollout::Rollout;
pub use set_state::StateChanges;
pub use snapshot::Snapshot;
pub(crate) use spec::split_names;
pub use spec::{GameSpec, Pool, Score, Source, Split, Task, Withheld, Zones};
pub use state::{Array, State};
pub use statistics::Statistics;
pub(crate) use statistics::wilson;
pub(crate) use tracker::{Case, Ending, Fix, Tracker, Trail};

use self::builder::Lowered;
use crate::backend::gpu::GpuBuffers;
use crate::backend::{Api, Backend, Rows};
use crate::game::GameMode;
use crate::host::topology;
use crate::network::Network;
use crate::scenario::launch::{Launch, Status, autoreset, job};
use crate::scenario::layout::Layout;
use crate::{Error, Result};

/// What happens to an environment whose episode has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AutoReset {
    /// The ending step shows the last observation. The next step ignores its action and resets.
    #[default]
    NextStep,
    /// The ending step shows the next episode's first observation. The last one is kept apart.
    SameStep,
    /// It stays as it is, with reward 0, until it is reset.
    Disabled,
}

impl FromStr for AutoReset {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let modes = [
            ("next_step", Self::NextStep),
            ("same_step", Self::SameStep),
            ("disabled", Self::Disabled),
        ];
        crate::host::input::choice("autoreset_mode", name, modes)
    }
}

/// A batch of environments.
///
/// Calls that change it may return before the device has finished. Calls that read it wait.
///
/// ```
/// use netsiege::{Batch, Device, Network};
///
/// let network = Network::load("watts-strogatz:nodes=100")?;
/// let mut batch = Batch::builder().network(network).envs(8).device(Device::Cpu).build()?;
/// batch.step(&[0; 8])?;
/// let frame = batch.read()?;
/// assert_eq!(frame.observations().packed().unwrap().shape(), [8, 2, 100]);
/// assert_eq!(frame.rewards().len(), 8);
/// # Ok::<(), netsiege::Error>(())
/// ```
pub struct Batch {
    pub(crate) game: Lowered,
    /// It is only `None` while a forked process drops the batch.
    backend: Option<Box<dyn Backend>>,
    first_env: usize,
    envs: usize,
    autoreset: AutoReset,
    /// While this is not 0, steps stop each environment once it has ended so many episodes.
    episode_limit: u32,
    /// While this is not 0, episodes that are not being counted are cut off after so many steps.
    step_limit: u32,
    /// The weights that the caller has given the networks, if any.
    graph_weights: Option<Vec<f64>>,
    process: u32,
}

impl std::fmt::Debug for Batch {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Batch of {} environments on {}", self.envs, self.device_name())
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            // The driver's threads did not come through the fork, so releasing the device would hang.
            std::mem::forget(self.backend.take());
        }
    }
}

impl Batch {
    /// Starts describing a batch.
    pub fn builder() -> Builder {
        Builder::new()
    }

    fn new(
        game: Lowered,
        backend: Box<dyn Backend>,
        envs: Range<usize>,
        autoreset: AutoReset,
    ) -> Self {
        let (first_env, envs) = (envs.start, envs.len());
        Self {
            game,
            backend: Some(backend),
            first_env,
            envs,
            autoreset,
            episode_limit: 0,
            step_limit: 0,
            graph_weights: None,
            process: std::process::id(),
        }
    }

    pub(crate) fn backend(&mut self) -> Result<&mut dyn Backend> {
        Error::unless_same_process(self.process)?;
        let backend = self
            .backend
            .as_deref_mut()
            .ok_or_else(|| Error::Device("the batch is closed".into()))?;
        Ok(backend)
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.game.scenario.layout
    }

    /// The number of environments.
    pub fn envs(&self) -> usize {
        self.envs
    }

    /// The game's sizes, seed and warnings.
    pub fn plan(&self) -> &Plan {
        &self.game.plan
    }

    /// The game in play, [settled](GameSpec::settled).
    pub fn spec(&self) -> &GameSpec {
        &self.game.spec
    }

    /// The networks in play.
    pub fn networks(&self) -> &[Network] {
        self.spec().networks()
    }

    /// The game mode in play.
    pub fn game_mode(&self) -> &GameMode {
        self.spec().mode()
    }

    /// The name of the adapter, or `CPU` and its threads.
    pub fn device_name(&self) -> &str {
        self.backend.as_ref().map_or("", |backend| backend.name())
    }

    /// How the batch's GPU is driven, which is never [`Api::Auto`], or `None` on the CPU.
    pub fn api(&self) -> Option<Api> {
        self.backend.as_ref()?.api()
    }

    /// The device and its buffers, or `None` unless the batch is on one GPU through [`Api::Wgpu`].
    pub fn gpu_buffers(&mut self) -> Option<GpuBuffers> {
        self.backend().ok()?.wgpu_buffers()
    }

    /// Keeps the calling thread on the NUMA node nearest to the batch's GPU, where there is one.
    pub fn pin_thread(&mut self) {
        if let Ok(backend) = self.backend() {
            topology::pin(&backend.nearest_cores());
        }
    }

    pub(crate) fn launch_of(&self, job: u32) -> Launch {
        let episode_limit = if job == job::STEP { self.episode_limit } else { 0 };
        let autoreset = match self.autoreset {
            _ if episode_limit > 0 => autoreset::SAME_STEP,
            AutoReset::NextStep => autoreset::NEXT_STEP,
            AutoReset::SameStep => autoreset::SAME_STEP,
            AutoReset::Disabled => autoreset::DISABLED,
        };
        let step_limit = if episode_limit == 0 { self.step_limit } else { 0 };
        self.with_opponent(Launch {
            job,
            autoreset,
            episode_limit,
            step_limit,
            counts: (episode_limit > 0).into(),
            weighs_graphs: self.graph_weights.is_some().into(),
            ..Launch::default()
        })
    }

    fn seeded(&self, job: u32, seed: Option<u64>) -> Launch {
        let (reseed, seed) = (seed.is_some().into(), crate::host::words::to_two(seed.unwrap_or(0)));
        Launch { reseed, seed, ..self.launch_of(job) }
    }

    fn launch(&mut self, job: u32, seed: Option<u64>) -> Result<()> {
        let launch = self.seeded(job, seed);
        self.backend()?.launch(launch, 1)
    }

    /// Starts the next episode in every environment.
    pub fn reset(&mut self) -> Result<()> {
        self.launch(job::RESET, None)
    }

    /// Starts again from episode 0 of a seed. The draws at loading are not repeated.
    pub fn reset_with_seed(&mut self, seed: u64) -> Result<()> {
        self.launch(job::RESET, Some(seed))
    }

    /// Resets the environments where `mask` is true, to episode 0 of `seed` if one is given.
    pub fn reset_where(&mut self, mask: &[bool], seed: Option<u64>) -> Result<()> {
        self.expect_one_each("mask", mask.len())?;
        self.reset_part(0, &mask.iter().map(|&on| on.into()).collect::<Vec<_>>(), seed)
    }

    /// The same for the environments from `first` on. No other is touched.
    pub(crate) fn reset_part(
        &mut self,
        first: usize,
        mask: &[u32],
        seed: Option<u64>,
    ) -> Result<()> {
        let launch = Launch {
            only_first: (self.first_env + first) as u32,
            only_count: mask.len() as u32,
            ..self.seeded(job::RESET_SOME, seed)
        };
        let seats = self.layout().seats as usize;
        let rows: Vec<_> =
            mask.iter().flat_map(|&resets| std::iter::repeat_n(resets, seats)).collect();
        self.backend()?.write(Rows::Actions, first, &rows)?;
        self.backend()?.launch(launch, 1)
    }

    /// Has the CPU twin write the observations again. It lends readers its own rows, not a copy,
    /// and Python may have written to them.
    #[doc(hidden)]
    pub fn refresh_observations(&mut self) -> Result<()> {
        if self.backend()?.pci_address().is_some() {
            Ok(())
        } else {
            self.launch(job::OBSERVE, None)
        }
    }

    /// Refuses to go on after a fault that a launch has reported.
    pub(crate) fn check(&self, status: Status) -> Result<()> {
        let cause = "a negative action was given on the device, and played as do_nothing";
        if status.faults == 0 { Ok(()) } else { Err(Error::input("actions", cause)) }
    }

    /// Waits until the device has done all that was asked of it.
    pub fn wait(&mut self) -> Result<()> {
        let status = self.backend()?.wait()?;
        self.check(status)
    }

    /// Reads the observations, rewards and flags of the last step or reset.
    pub fn read(&mut self) -> Result<Frame> {
        let (blocks, status) = self.backend()?.read_all(&[Rows::Observations, Rows::Outcomes])?;
        self.check(status)?;
        Ok(Frame::new(self.game.fields.clone(), self.envs, blocks[0].clone(), blocks[1].clone()))
    }

    /// Reads the last observation of the latest finished episode of each of `envs`, which must
    /// ascend. Only [`AutoReset::SameStep`] keeps these; the other modes show them in [`Self::read`].
    pub fn read_final_observations(&mut self, envs: &[usize]) -> Result<Observations> {
        if !self.layout().finals || self.autoreset != AutoReset::SameStep {
            return Err(Error::input(
                "final observations",
                "they are kept only under same-step auto-reset",
            ));
        }
        if !envs.is_sorted_by(|a, b| a < b) {
            return Err(Error::input("envs", "the indices must ascend"));
        }
        let runs = self.runs(envs)?;
        let rows = self.backend()?.read(Rows::Finals, &runs)?;
        Ok(Observations::new(self.game.fields.clone(), envs.len(), std::sync::Arc::new(rows)))
    }

    fn expect_one_each(&self, what: &str, given: usize) -> Result<()> {
        expect_one_each(what, given, self.envs)
    }

    /// Checks indices, and joins consecutive ones.
    fn runs(&self, envs: &[usize]) -> Result<Vec<Range<usize>>> {
        if let Some(env) = envs.iter().find(|&&env| env >= self.envs) {
            return Err(Error::input(
                "envs",
                format!("there is no environment {env} in a batch of {}", self.envs),
            ));
        }
        Ok(envs.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()).collect())
    }
}

pub(crate) fn expect_one_each(what: &str, given: usize, envs: usize) -> Result<()> {
    if given == envs {
        return Ok(());
    }
    Err(Error::input(what, format!("{given} were given for {envs} environments")))
}

/// Refuses any but `seats` actions for each environment, and negative ones.
pub(crate) fn expect_actions(actions: &[u32], envs: usize, seats: usize) -> Result<()> {
    let refuse = |cause: String| Err(Error::input("actions", cause));
    if seats > 1 && actions.len() != envs * seats {
        return refuse(format!(
            "{} were given for {envs} environments of {seats} agents",
            actions.len()
        ));
    }
    expect_one_each("actions", actions.len() / seats, envs)?;
    match actions.iter().position(|action| action.cast_signed() < 0) {
        Some(at) => refuse(format!(
            "environment {} has the negative action {}",
            at / seats,
            actions[at].cast_signed()
        )),
        None => Ok(()),
    }
}
