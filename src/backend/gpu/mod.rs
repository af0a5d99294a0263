//! The GPU back end: one dispatch of the fused kernel for each step.
//!
//! `device` speaks to the driver. `store` lays a batch out on it, and `stepper` plays that. The other
//! files each add one way to read it or to choose its actions, and [`Gpu`] holds them together.

#[cfg(target_os = "linux")]
mod delivery;
pub(crate) mod device;
mod exposed;
mod in_stream;
mod neural;
mod outcomes;
mod players;
mod rollout;
mod stepper;
mod store;
mod transfer;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

pub use self::device::Device;
use self::device::by_cuda::Cuda;
pub use self::device::by_cuda::CudaMemory;
use self::device::by_wgpu::Wgpu;
use self::device::{About, Command, Context};
pub use self::exposed::{GpuBuffers, GpuShard};
pub use self::in_stream::LentKernel;
use self::in_stream::{InStream, Learner};
use self::outcomes::OutcomeLog;
use self::players::Players;
use self::rollout::Steps;
use self::stepper::Stepper;
pub(crate) use self::stepper::{Compiled, Trial};
pub(crate) use self::store::Store;
use self::transfer::Reader;
use crate::backend::{Api, Backend, Block, Rows, StepRows};
use crate::kernel::Variant;
use crate::neural::NeuralPolicy;
use crate::scenario::Scenario;
use crate::scenario::actions::counting::Counts;
use crate::scenario::launch::{Launch, Status};
use crate::{Error, Result};

/// Choices that change no result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tuning {
    pub variant: Option<Variant>,
    pub largest_segment: Option<usize>,
    /// Whether other processes should be able to import the buffers, where CUDA has them.
    pub exportable: bool,
    /// For [`LentKernel`]s: about how many environments their callers will bring.
    pub lent_envs: Option<usize>,
    /// The highest number of the built-in policies that are about to play. The first kernel has it.
    pub expected_policy: u32,
}

pub(crate) struct Gpu<C: Context> {
    reader: Reader<C>,
    players: Players<C>,
    outcomes: OutcomeLog<C>,
    /// The buffers of the last rollout that the host read.
    rollout: Option<Steps<C>>,
    /// It stays empty under wgpu.
    learner: Learner,
    /// It holds the device, which must outlive all of the above.
    stepper: Stepper<C>,
}

/// For callers that run kernels of their own on a batch's buffers, and so need one API's handles.
impl dyn Backend {
    pub(crate) fn wgpu_buffers(&self) -> Option<GpuBuffers> {
        (self as &dyn Any).downcast_ref::<Gpu<Wgpu>>().map(|gpu| GpuBuffers::of(gpu.store()))
    }

    pub(crate) fn on_cuda(&mut self) -> Result<InStream<'_>> {
        let refusal = || {
            Error::NoDevice(
                "the batch is not played on one GPU through CUDA; `netsiege check` says why".into(),
            )
        };
        let Gpu::<Cuda> { learner, players, stepper, .. } =
            (self as &mut dyn Any).downcast_mut().ok_or_else(refusal)?;
        Ok(InStream { learner, players, stepper })
    }
}

impl<C: Context> Gpu<C> {
    /// `first` is the global index of its first environment. `trial` is given every kernel but the
    /// tuned one on a card and driver that we have tested.
    pub fn new(
        context: C,
        scenario: Arc<Scenario>,
        (first, envs): (u32, usize),
        tuning: Tuning,
        trial: Option<Trial<C>>,
    ) -> Result<Self> {
        let About { driver, is_tested, .. } = *context.about();
        let plain = crate::backend::wants_plain_kernel()? || !driver.is_tuned_for;
        let at_once = tuning.lent_envs.unwrap_or(envs);
        let chosen = match Variant::choose(&scenario.layout, at_once, &driver, plain) {
            // Lanes that play alone interleave their records, and a caller's lie one after another.
            alone @ Variant { team: 1, .. } if tuning.lent_envs.is_some() => {
                Variant { team: 8, ..alone }
            }
            chosen => chosen,
        };
        let variant = tuning.variant.unwrap_or(chosen).fitted_to(&driver);
        let store = Store::new(
            context,
            scenario,
            variant,
            envs,
            tuning.largest_segment.unwrap_or(usize::MAX),
        )?;
        crate::host::log::done(format_args!(
            "allocate {} segments for {variant:?}",
            store.segments.len()
        ));
        Ok(Self {
            reader: Reader::new(&store)?,
            players: Players::new(),
            outcomes: OutcomeLog::new(),
            rollout: None,
            learner: Learner::default(),
            stepper: Stepper::new(
                store,
                first,
                tuning.expected_policy,
                trial.filter(|_| variant.plain || !is_tested),
            ),
        })
    }

    /// A few environments of the same game on the same device, played by this very kernel.
    pub fn sibling(store: &Store<C>, compiled: &Compiled<C>, envs: usize) -> Result<Self> {
        let tuning = Tuning { variant: Some(store.variant), ..Tuning::default() };
        let mut sibling =
            Self::new(store.context.clone(), store.scenario.clone(), (0, envs), tuning, None)?;
        sibling.stepper.compiled = Some(compiled.clone());
        Ok(sibling)
    }

    pub fn store(&self) -> &Store<C> {
        &self.stepper.store
    }
}

impl<C: Context> Backend for Gpu<C> {
    fn name(&self) -> &str {
        &self.store().context.about().name
    }

    fn api(&self) -> Option<Api> {
        Some(self.store().context.about().api)
    }

    fn launch(&mut self, launch: Launch, times: u32) -> Result<()> {
        self.stepper.launch(launch, times)
    }

    fn wait(&mut self) -> Result<Status> {
        Ok(self.read_all(&[])?.1)
    }

    fn read_all(&mut self, buffers: &[Rows]) -> Result<(Vec<Block>, Status)> {
        self.reader.read_whole(&self.stepper.store, buffers)
    }

    fn read(&mut self, buffer: Rows, envs: &[Range<usize>]) -> Result<Vec<u32>> {
        self.store().read_rows(buffer, envs)
    }

    fn read_earlier(&mut self, buffer: Rows, back: usize) -> Result<Block> {
        Ok(Arc::new(self.store().read_step(buffer, back)?))
    }

    fn write(&mut self, buffer: Rows, first: usize, words: &[u32]) -> Result<()> {
        self.store().write_rows(buffer, first, words)
    }

    fn clear_totals(&mut self) -> Result<()> {
        self.reader.counts = Counts::default();
        let Store { context, status, segments, .. } = self.store();
        let totals = segments.iter().map(|segment| segment.buffer(Rows::Totals).clone());
        let counted = status.after(std::mem::offset_of!(Status, finished) as u64);
        context.submit([totals.chain([counted]).map(Command::Clear).collect()])
    }

    fn action_counts(&mut self) -> Result<Counts> {
        self.reader.gather_counts(&self.stepper.store)
    }

    fn traffic(&mut self) -> Result<Vec<u32>> {
        self.store().read_traffic()
    }

    fn set_graph_shares(&mut self, shares: &[u32]) -> Result<()> {
        let Store { context, scenario, tables, .. } = self.store();
        context.write(
            &tables.after(4 * u64::from(scenario.layout.shares_at)),
            bytemuck::cast_slice(shares),
        )
    }

    fn replace_scenario(&mut self, scenario: Arc<Scenario>) {
        (self.stepper.store.scenario, self.stepper.compiled) = (scenario, None);
    }

    fn lengthen_records(&mut self, scenario: Arc<Scenario>) -> Result<()> {
        self.stepper.store.lengthen_records(scenario)?;
        // All of these were bound to the old records, or compiled for their length.
        (self.players, self.outcomes) = (Players::new(), OutcomeLog::new());
        (self.rollout, self.stepper.compiled) = (None, None);
        self.learner.rebind(&self.stepper.store)?;
        self.stepper.opponent.take().map_or(Ok(()), |(_, own)| self.stepper.set_opponent(&own))
    }

    fn set_opponent(&mut self, policy: &NeuralPolicy) -> Result<()> {
        self.stepper.set_opponent(policy)
    }

    fn choose(&mut self, policy: &NeuralPolicy) -> Result<()> {
        self.players.play(&self.stepper, policy, None, 1)
    }

    fn play(&mut self, policy: &NeuralPolicy, launch: Launch, steps: usize) -> Result<()> {
        let prepared = self.stepper.prepare(launch)?;
        self.players.play(&self.stepper, policy, Some(&prepared), steps)
    }

    fn roll_out(
        &mut self,
        policy: &NeuralPolicy,
        launch: Launch,
        count: usize,
    ) -> Result<Vec<StepRows>> {
        let prepared = self.stepper.prepare(launch)?;
        let (stepper, store) = (&self.stepper, &self.stepper.store);
        let player = self.players.loaded(store, policy)?;
        let kept = self.rollout.take().filter(|steps| steps.count == count);
        let steps = self.rollout.insert(kept.map_or_else(|| Steps::new(store, count, 0), Ok)?);
        steps.play(stepper, &prepared, (player, policy))?;
        steps.read(store)
    }

    fn play_and_read_outcomes(
        &mut self,
        policy: Option<&NeuralPolicy>,
        launch: Launch,
        most: usize,
        take: &mut dyn FnMut(&[&[u32]]),
    ) -> Result<usize> {
        let prepared = self.stepper.prepare(launch)?;
        let player =
            policy.map(|policy| self.players.loaded(&self.stepper.store, policy)).transpose()?;
        self.outcomes.play((&self.stepper, &prepared), player.zip(policy), most, take)
    }

    #[cfg(target_os = "linux")]
    fn deliver(&mut self, deliveries: &[crate::backend::Delivery]) -> Result<bool> {
        self.store().deliver(deliveries)
    }

    fn time(&mut self, launch: Launch, times: u32) -> Result<Option<f64>> {
        self.stepper.time(launch, times).map(Some)
    }

    fn write_bandwidth(&self) -> Result<Option<f64>> {
        device::timing::write_bandwidth(&self.store().context).map(Some)
    }

    fn pci_address(&self) -> Option<&str> {
        Some(&self.store().context.about().pci_address)
    }
}
