//! The GPU back end: one dispatch of the fused kernel for each step.
//!
//! `device` speaks to the driver. `store` lays a batch out on it, and `stepper` plays that. The other
//! files each add one way to read it or to choose its actions, and [`Gpu`] holds them together.

#[cfg(target_os = "linux")]
mod delivery;
pub(crate) mod device;
#[cfg(target_os = "linux")]
mod export;
mod exposed;
#[cfg(target_os = "linux")]
mod hand_over;
mod neural;
mod outcomes;
mod players;
mod rollout;
#[cfg(target_os = "linux")]
mod shared_rollout;
mod stepper;
mod store;
mod transfer;
#[cfg(target_os = "linux")]
mod with_cuda;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

pub use self::device::Device;
pub(crate) use self::device::compile::Compiled;
use self::device::context::Context;
#[cfg(target_os = "linux")]
pub use self::device::cuda::{Exported, Imported};
pub use self::exposed::{GpuBuffers, GpuShard};
use self::outcomes::OutcomeLog;
use self::players::Players;
use self::rollout::Steps;
use self::stepper::{Stepper, Trial};
pub(crate) use self::store::Store;
use self::transfer::Reader;
use crate::Result;
use crate::backend::{Backend, Block, Rows, StepRows};
use crate::kernel::Variant;
use crate::neural::NeuralPolicy;
use crate::scenario::Scenario;
use crate::scenario::actions::counting::Counts;
use crate::scenario::launch::{Launch, Status};

/// Choices that change no result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tuning {
    pub variant: Option<Variant>,
    pub largest_segment: Option<usize>,
    /// Whether CUDA should be able to import the buffers.
    pub exportable: bool,
    pub stall: crate::StallLimits,
    /// Its place among the devices of a batch.
    pub rank: usize,
    /// Whether to use the plain kernel even on a driver that the tuned one is written for.
    pub plain: bool,
    /// It is skipped for the tuned kernel on a card and driver that we have tested.
    pub trial: Option<Trial>,
    /// Whether the first kernel should have the built-in defenders, since one is about to play.
    pub defenders: bool,
}

pub(crate) struct Gpu {
    reader: Reader,
    players: Players,
    outcomes: OutcomeLog,
    /// The buffers of the last rollout that the host read.
    rollout: Option<Steps>,
    #[cfg(target_os = "linux")]
    shared: Option<with_cuda::Shared>,
    /// It holds the device, which must outlive all of the above.
    stepper: Stepper,
}

impl dyn Backend {
    pub(crate) fn as_gpu(&mut self) -> Option<&mut Gpu> {
        (self as &mut dyn Any).downcast_mut()
    }

    /// Refuses a batch that is not on one GPU with exported buffers.
    #[cfg(target_os = "linux")]
    pub(crate) fn with_cuda(&mut self) -> Result<with_cuda::WithCuda<'_>> {
        match self.as_gpu() {
            Some(Gpu { shared: Some(shared), players, stepper, .. }) => {
                Ok(with_cuda::WithCuda { shared, players, stepper })
            }
            _ => Err(export::not_exportable()),
        }
    }
}

impl Gpu {
    pub fn new(
        adapter: wgpu::Adapter,
        scenario: Arc<Scenario>,
        first: u32,
        envs: usize,
        tuning: Tuning,
    ) -> Result<Self> {
        let mut context = Context::open(adapter)?;
        (context.stall, context.rank) = (tuning.stall, tuning.rank);
        crate::host::log::done("open the device");
        Self::on(context, scenario, first, envs, tuning)
    }

    /// A few environments of the same game on the same device, played by this very kernel.
    pub fn sibling(store: &Store, kernel: &Compiled, envs: usize) -> Result<Self> {
        let tuning = Tuning { variant: Some(store.variant), ..Tuning::default() };
        let mut sibling = Self::on(store.context.clone(), store.scenario.clone(), 0, envs, tuning)?;
        sibling.stepper.kernel = Some(kernel.clone());
        Ok(sibling)
    }

    fn on(
        context: Context,
        scenario: Arc<Scenario>,
        first: u32,
        envs: usize,
        tuning: Tuning,
    ) -> Result<Self> {
        let plain = tuning.plain || !context.driver.is_tuned_for;
        let chosen = || Variant::choose(&scenario.layout, &context.driver, plain);
        let variant = tuning.variant.unwrap_or_else(chosen);
        let variant = variant.fitted_to(&context.driver);
        // Exported segments lie end to end, and each must start on a multiple of 256 bytes.
        let granule = if tuning.exportable { 64 } else { variant.interleave() };
        let largest = tuning.largest_segment.unwrap_or(usize::MAX);
        let size = store::segment_size(&context, &scenario, variant, envs, largest, granule)?;
        #[cfg(target_os = "linux")]
        let export =
            tuning.exportable.then(|| export::Export::new(&context, &scenario, envs)).flatten();
        let allocate = |_rows, _first, bytes| {
            #[cfg(target_os = "linux")]
            if let Some(buffer) =
                export.as_ref().and_then(|export| export.buffer(&context, _rows, _first, bytes))
            {
                return buffer;
            }
            context.buffer(bytes, device::STORAGE)
        };
        let store = Store::new(&context, &scenario, variant, envs, size, allocate)?;
        crate::host::log::done(format_args!(
            "allocate {} segments for {variant:?}",
            store.segments.len()
        ));
        let is_trusted = !variant.plain && device::trust::is_tested(&context.adapter.get_info());
        Ok(Self {
            reader: Reader::new(&store)?,
            players: Players::default(),
            outcomes: OutcomeLog::default(),
            rollout: None,
            #[cfg(target_os = "linux")]
            shared: export.map(Into::into),
            stepper: Stepper::new(
                store,
                first,
                tuning.defenders,
                tuning.trial.filter(|_| !is_trusted),
            ),
        })
    }

    pub fn store(&self) -> &Store {
        &self.stepper.store
    }

    pub fn buffers(&self) -> GpuBuffers {
        GpuBuffers::of(self.store())
    }

    /// Compiles the game's kernel afresh, with or without the built-in defenders.
    pub fn compile(&self, defenders: bool) -> Result<Compiled> {
        self.stepper.compile(defenders)
    }

    /// The seconds that the device spends on each of `times` launches.
    pub fn time(&mut self, launch: Launch, times: u32) -> Result<f64> {
        self.stepper.time(launch, times)
    }
}

impl Backend for Gpu {
    fn name(&self) -> &str {
        &self.store().context.name
    }

    fn launch(&mut self, launch: Launch, times: u32) -> Result<()> {
        let kernel = self.stepper.prepare(launch)?;
        self.stepper.submit(&kernel, times, || ())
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
        let store = self.store();
        store.context.submit(|encoder| {
            encoder.clear_buffer(
                &store.status,
                std::mem::offset_of!(Status, finished) as u64,
                None,
            );
            for segment in &store.segments {
                encoder.clear_buffer(segment.buffer(Rows::Totals), 0, None);
            }
        })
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
            tables,
            4 * u64::from(scenario.layout.shares_at),
            bytemuck::cast_slice(shares),
        )
    }

    fn replace_scenario(&mut self, scenario: Arc<Scenario>) {
        (self.stepper.store.scenario, self.stepper.kernel) = (scenario, None);
    }

    fn set_opponent(&mut self, policy: &NeuralPolicy) -> Result<()> {
        self.stepper.set_opponent(policy)
    }

    fn choose(&mut self, policy: &NeuralPolicy) -> Result<()> {
        self.players.play(&self.stepper, policy, None, 1)
    }

    fn play(&mut self, policy: &NeuralPolicy, launch: Launch, steps: usize) -> Result<()> {
        let kernel = self.stepper.prepare(launch)?;
        self.players.play(&self.stepper, policy, Some(kernel), steps)
    }

    fn roll_out(
        &mut self,
        policy: &NeuralPolicy,
        launch: Launch,
        count: usize,
    ) -> Result<Vec<StepRows>> {
        let kernel = self.stepper.prepare(launch)?;
        let (stepper, store) = (&self.stepper, &self.stepper.store);
        let player = self.players.loaded(store, policy)?;
        let kept = self.rollout.take().filter(|steps| steps.count == count);
        let steps =
            self.rollout.insert(kept.map_or_else(|| Steps::for_the_host(store, count), Ok)?);
        stepper.submit_turns(Some(policy), steps.turns.len(), |encoder, turns| {
            steps.encode_turns(encoder, (stepper, &kernel), (player, policy), turns)
        })?;
        steps.read(store)
    }

    fn play_and_read_outcomes(
        &mut self,
        policy: Option<&NeuralPolicy>,
        launch: Launch,
        most: usize,
        take: &mut dyn FnMut(&[&[u32]]),
    ) -> Result<usize> {
        let kernel = self.stepper.prepare(launch)?;
        let player =
            policy.map(|policy| self.players.loaded(&self.stepper.store, policy)).transpose()?;
        self.outcomes.play((&self.stepper, &kernel), player.zip(policy), most, take)
    }

    fn nearest_cores(&self) -> Vec<usize> {
        crate::host::topology::cores_near(&self.store().context.adapter)
    }
}
