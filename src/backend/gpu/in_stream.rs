//! Steps and rollouts on a learner's own CUDA stream. The learner views the batch's buffers in place,
//! and nobody waits, unless a user's hook has loops that could run away.
#![allow(unsafe_code)]

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, Weak};

use super::device::by_cuda::{Cuda, CudaMemory, release_unheld};
use super::device::{Buffer, Command, Context};
use super::players::Players;
use super::rollout::{ROW_GRANULE, Steps};
use super::stepper::{Stepper, dispatches};
use super::store::{BINDINGS, Store, in_order};
use crate::backend::{Column, Rows};
use crate::kernel::Variant;
use crate::neural::NeuralPolicy;
use crate::neural::design::Design;
use crate::scenario::Scenario;
use crate::scenario::launch::{Launch, Status};
use crate::scenario::layout::Layout;
use crate::{Error, Result};

/// A learner's steps are checked for runaways once in so many, so that it seldom waits.
const STEPS_A_CHECK: usize = 64;

/// Where a user's hooks have loops, it waits for the stream, and names a hook that has run away.
fn check_for_runaways(context: &Cuda, scenario: &Scenario, status: &Buffer<Cuda>) -> Result<()> {
    if !scenario.rules.hooks.has_loops {
        return Ok(());
    }
    let faults = status.after(std::mem::offset_of!(Status, faults) as u64);
    let checked = scenario.rules.own.check_faults(context.read_word(&faults)?);
    checked.or_else(|error| context.write(&faults, &[0; 4]).and(Err(error)))
}

/// What a batch keeps for a learner.
#[derive(Default)]
pub(super) struct Learner {
    /// Each segment's launch of the learner's step. A CUDA graph goes on reading these, so no other
    /// launch is written there.
    launches: Vec<Buffer<Cuda>>,
    step: Option<Step>,
    /// Those that it has launched outside a CUDA graph.
    steps_launched: usize,
    rollout: Option<Steps<Cuda>>,
}

impl Learner {
    /// Follows records that have moved. The learner's views of its rollout stay as they are.
    pub fn rebind(&mut self, store: &dyn Any) -> Result<()> {
        if let Some((steps, store)) = self.rollout.as_mut().zip(store.downcast_ref()) {
            *steps = steps.rebound(store)?;
        }
        Ok(())
    }
}

impl Drop for Learner {
    fn drop(&mut self) {
        release_unheld();
    }
}

struct Step {
    commands: Arc<[Command<Cuda>]>,
    frozen: Frozen,
    /// Whether a graph has captured this step, or an earlier one with the same `frozen`.
    is_captured: bool,
}

/// What a captured step can't follow a change of: the layout, and the opponent's design and greed.
type Frozen = (Layout, Option<(Design, bool)>);

/// A batch that is played through CUDA.
pub(crate) struct InStream<'a> {
    pub(super) learner: &'a mut Learner,
    pub(super) players: &'a mut Players<Cuda>,
    pub(super) stepper: &'a mut Stepper<Cuda>,
}

impl InStream<'_> {
    /// The latest actions, observations, finals and outcomes of `envs`.
    pub fn memory(self, envs: Range<usize>) -> Result<CudaMemory> {
        let store = &self.stepper.store;
        let parts: Vec<_> = store.parts(envs.clone()).collect();
        // A segment's rows of earlier steps lie between its latest and those of the next segment.
        if parts.len() > 1 && store.scenario.layout.fused_steps > 1 {
            let cause = "CUDA can share a batch that keeps several steps only if they fit one \
                         buffer; use fewer environments or fewer steps";
            return Err(Error::input("rollout_steps", cause));
        }
        store.context.wait()?;
        CudaMemory::of([Rows::Actions, Rows::Observations, Rows::Finals, Rows::Outcomes].map(
            |rows| {
                let (row, (segment, within)) = (4 * rows.words(&store.scenario) as u64, &parts[0]);
                (
                    rows.name(),
                    segment.buffer(rows).after(row * within.start as u64),
                    row * envs.len() as u64,
                )
            },
        ))
    }

    /// Makes this the launch of [`step`](Self::step), and of the graphs that have captured that.
    pub fn prepare_step(self, launch: Launch) -> Result<()> {
        let Self { learner, stepper, .. } = self;
        let (prepared, mut commands) = (stepper.compile_for(launch)?, Vec::new());
        let store = &stepper.store;
        for (index, segment) in store.segments.iter().enumerate() {
            if index == learner.launches.len() {
                learner.launches.push(store.context.uniform(size_of::<Launch>() as u64)?);
            }
            stepper.write_launch(&learner.launches[index], launch, segment.envs.clone())?;
            let bindings = store.bind(&learner.launches[index], segment.rows_but(&[]))?;
            stepper.add_step(&mut commands, &prepared, index, [Some(&bindings), None]);
        }
        store.context.load(&commands)?;
        store.context.wait()?;
        // Measuring availability changes the kernel, but no game.
        let layout = Layout { availability: false, ..store.scenario.layout.clone() };
        let opponent =
            stepper.opponent.as_ref().map(|(player, own)| (player.design.clone(), own.is_greedy));
        let frozen = (layout, opponent);
        let captured =
            learner.step.take().filter(|step| step.is_captured).map(|step| step.frozen == frozen);
        learner.step =
            Some(Step { commands: commands.into(), frozen, is_captured: captured == Some(true) });
        if captured == Some(false) {
            let cause = "this change was made, but it needs other kernels than those that were \
                         captured; capture the step again, or make the change before capturing";
            return Err(Error::input("the CUDA graph", cause));
        }
        Ok(())
    }

    /// Launches the prepared step, in a way that a graph can capture.
    ///
    /// # Safety
    /// The stream is one of this card's.
    pub unsafe fn step(self, stream: usize) -> Result<()> {
        let Learner { step, steps_launched, .. } = self.learner;
        let step = step.as_mut().ok_or_else(|| Error::input("the step", "it was not prepared"))?;
        let Store { context, scenario, status, .. } = &self.stepper.store;
        // SAFETY: as the caller promises.
        let context = unsafe { context.on_stream(stream) };
        let is_capturing = context.hold_if_capturing(&step.commands)?;
        step.is_captured |= is_capturing;
        context.run(&step.commands)?;
        *steps_launched += usize::from(!is_capturing);
        if !is_capturing && *steps_launched % STEPS_A_CHECK == 1 {
            check_for_runaways(&context, scenario, status)?;
        }
        Ok(())
    }

    /// Allocates a rollout of `count` steps and room for the policy's weights, in place of any before.
    pub fn allocate_rollout(self, policy: &NeuralPolicy, count: usize) -> Result<CudaMemory> {
        let store = &self.stepper.store;
        self.learner.rollout = None;
        let weights = size_of_val(&policy.model.weights[..]) as u64;
        let steps = self.learner.rollout.insert(Steps::new(store, count, weights)?);
        self.players.of_design(store, policy)?;
        store.context.wait()?;
        let rows = (count + 1) * store.envs.next_multiple_of(ROW_GRANULE);
        let columns = Column::ALL.map(|column| {
            let bytes = 4 * (column.words(&store.scenario.layout) * rows) as u64;
            (column.name(), steps.turns[0].columns[column as usize].clone(), bytes)
        });
        CudaMemory::of(columns.into_iter().chain([(
            "weights".into(),
            steps.weights.clone(),
            weights,
        )]))
    }

    /// Starts that rollout. With `shared_weights`, the weights are those that the learner wrote there.
    ///
    /// # Safety
    /// The stream is one of this card's.
    pub unsafe fn roll_out(
        self,
        policy: &NeuralPolicy,
        launch: Launch,
        shared_weights: bool,
        stream: usize,
    ) -> Result<()> {
        let Self { learner, players, stepper } = self;
        let steps = learner
            .rollout
            .as_ref()
            .ok_or_else(|| Error::input("rollout", "none was allocated"))?;
        // SAFETY: as the caller promises. The batch has its own stream back before this returns.
        let theirs = unsafe { stepper.store.context.on_stream(stream) };
        if theirs.is_capturing()? {
            return Err(Error::input("rollout", "a CUDA graph can capture steps, but no rollout"));
        }
        stepper.compile_for(launch)?;
        let player = players.of_design(&stepper.store, policy)?;
        let own = std::mem::replace(&mut stepper.store.context, theirs);
        let played = stepper.prepare(launch).and_then(|prepared| {
            let context = &stepper.store.context;
            if shared_weights {
                player.loaded = Weak::new();
                context
                    .submit([vec![Command::Copy(steps.weights.clone(), player.weights.clone())]])?;
            } else {
                player.load(context, policy)?;
            }
            steps.play(stepper, &prepared, (player, policy))?;
            let Store { context, scenario, status, .. } = &stepper.store;
            check_for_runaways(context, scenario, status)
        });
        stepper.store.context = own;
        played
    }

    /// A launch on so many environments, whose rows the caller brings.
    pub fn lent_kernel(self, launch: Launch, envs: usize) -> Result<LentKernel> {
        let kernels = self.stepper.compile_for(launch)?.kernels;
        let Store { context, scenario, variant, graphs, tables, status, .. } = &self.stepper.store;
        let words = super::store::BOUND.map(|rows| rows.kept_words(scenario) as u64 * envs as u64);
        if envs == 0 || variant.interleave() > 1 || words.iter().any(|&words| words >> 32 != 0) {
            return Err(Error::input("envs", format!("one launch can't play {envs} of this game")));
        }
        let uniform = context.uniform(size_of::<Launch>() as u64)?;
        self.stepper.write_launch(&uniform, launch, 0..envs)?;
        let own = [&uniform, graphs, tables, status].map(Buffer::clone);
        let (variant, scenario) = (*variant, scenario.clone());
        let lent = LentKernel { kernels, own, variant, envs, scenario, context: context.clone() };
        context.load(&lent.commands([&uniform; 6])?)?;
        context.wait().map(|()| lent)
    }
}

/// One launch of a game's kernel, on rows that its caller owns. It needs no batch.
pub struct LentKernel {
    kernels: Vec<<Cuda as Context>::Kernel>,
    /// The launch, the graphs, the tables and the status.
    own: [Buffer<Cuda>; 4],
    variant: Variant,
    envs: usize,
    scenario: Arc<Scenario>,
    context: Cuda,
}

impl LentKernel {
    fn commands(&self, rows: [&Buffer<Cuda>; 6]) -> Result<Vec<Command<Cuda>>> {
        let bindings = self.context.bind(&BINDINGS, &in_order(self.own.each_ref(), rows))?;
        Ok(dispatches(&self.kernels, self.variant, &bindings, self.envs).collect())
    }

    /// Launches the kernel. A graph can capture this, unless a user's hooks have loops: it then waits.
    ///
    /// # Safety
    /// The stream is one of this card's. `rows` are the addresses of every environment's records,
    /// actions, observations, finals, outcomes and totals. Each is a multiple of 16, and stays allocated
    /// until the kernel has ended. The records are zeros before a reset, or as this game's kernels left them.
    pub unsafe fn launch(&self, stream: usize, rows: [u64; 6]) -> Result<()> {
        // SAFETY: as the caller promises. A dispatch uses no buffer's length.
        let (context, rows) =
            unsafe { (self.context.on_stream(stream), rows.map(|start| Buffer::lent(start, 0))) };
        context.run(&self.commands(rows.each_ref())?)?;
        let [.., status] = &self.own;
        check_for_runaways(&context, &self.scenario, status)
    }
}
