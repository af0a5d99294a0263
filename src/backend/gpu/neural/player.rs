//! One design of policy on a device: its pipelines, its weights, and the matrices between its stages.

use std::sync::{Arc, Weak};

use super::kernels::{Kernel, Kernels};
use crate::backend::Rows;
use crate::backend::gpu::device::Access::{self, Read, Uniform, Write};
use crate::backend::gpu::device::{Buffer, Command, Context, Program};
use crate::backend::gpu::store::{Segment, Store};
use crate::neural::design::Design;
use crate::neural::{Model, NeuralPolicy};
use crate::{Error, Result};

/// A segment's agents pass through the stages in runs whose matrices take about this much.
const BYTES_A_RUN: usize = 512 << 20;
/// Software Vulkan silently ends a lane's loops after 65,535 turns in all.
const MOST_TURNS_IN_SOFTWARE: usize = 65_000;

/// Groups 0 and 1 of `shaders/neural/bindings.wgsl`.
const OF_A_STAGE: [Access; 5] = [Uniform, Read, Read, Read, Write];
const OF_ROWS: [Access; 5] = [Read, Write, Write, Write, Read];

/// One kernel's work on a run of one segment's agents.
struct Dispatch<C: Context> {
    kernel: C::Kernel,
    /// For a job that samples, and for one that is greedy.
    bindings: [C::Bindings; 2],
    groups: [u32; 2],
}

pub(in crate::backend::gpu) struct Player<C: Context> {
    pub design: Design,
    pub weights: Buffer<C>,
    /// The model whose weights those are, unless a learner wrote them.
    pub loaded: Weak<Model>,
    /// Those of each segment, in order.
    dispatches: Vec<Vec<Dispatch<C>>>,
    /// For each segment, the bindings with which the policy plays on the batch's own buffers.
    in_place: Vec<C::Bindings>,
}

/// Binds the observations that a policy reads, and the actions, log-probabilities and values that
/// it writes.
pub(in crate::backend::gpu) fn bind_rows<C: Context>(
    context: &C,
    segment: &Segment<C>,
    [observations, actions, log_probs, values]: [&Buffer<C>; 4],
) -> Result<C::Bindings> {
    context
        .bind(&OF_ROWS, &[observations, actions, log_probs, values, segment.buffer(Rows::Records)])
}

fn compile<C: Context>(
    context: &C,
    Kernel { source, overrides, .. }: &Kernel,
) -> Result<C::Kernel> {
    context.compile(&Program { source, overrides, groups: &[&OF_A_STAGE, &OF_ROWS], variant: None })
}

/// The most agents in a run, or an error if the policy does not fit the device.
fn most_in_a_run(
    context: &impl Context,
    policy: &NeuralPolicy,
    kernels: &Kernels,
) -> Result<usize> {
    let about = context.about();
    let binding = about.binding_bytes as usize;
    let bytes = kernels.matrices.iter().map(|[rows, quads]| 16 * rows * quads);
    let room = BYTES_A_RUN.min(context.spare_memory() as usize / 2);
    let by_memory = (room / bytes.clone().sum::<usize>()).min(binding / bytes.fold(1, usize::max));
    let groups = about.workgroups as usize;
    let most =
        kernels.list.iter().map(|each| each.grid.most_agents(groups)).fold(by_memory, usize::min);
    let is_cut_short = about.driver.is_software
        && kernels.list.iter().any(|each| each.turns > MOST_TURNS_IN_SOFTWARE);
    if most == 0 || is_cut_short || size_of_val(&policy.model.weights[..]) > binding {
        let cause = format!("it is too large for {}; --device cpu can play it", about.name);
        return Err(Error::input(policy, cause));
    }
    Ok(most)
}

impl<C: Context> Player<C> {
    pub fn new(store: &Store<C>, policy: &NeuralPolicy) -> Result<Self> {
        let (context, segments, design) =
            (&store.context, &store.segments, policy.design().clone());
        let agents_an_env = store.scenario.views(policy.side());
        let largest = segments[0].envs.len() * agents_an_env;
        let kernels = Kernels::new(&design, &store.scenario, largest, store.variant.interleave());
        // Equal runs, so that none is too small to fill the device.
        let size = largest.div_ceil(largest.div_ceil(most_in_a_run(context, policy, &kernels)?));
        let storage = |bytes: usize| context.buffer(bytes as u64);
        let (weights, unwritten) = (storage(size_of_val(&policy.model.weights[..]))?, storage(0)?);
        let matrices =
            kernels.matrices.iter().map(|[rows, quads]| storage(16 * rows * quads * size));
        let matrices = matrices.collect::<Result<Vec<_>>>()?;
        let compiled = kernels.list.iter().map(|kernel| compile(context, kernel));
        let compiled = compiled.collect::<Result<Vec<_>>>()?;
        let of_segment = |segment: &Segment<C>| {
            let (all, mut dispatches) = (segment.envs.len() * agents_an_env, Vec::new());
            for (first_row, agents) in
                (0..all).step_by(size).map(|first| (first, size.min(all - first)))
            {
                let job = |is_greedy| {
                    let (job, words) = (context.uniform(16)?, [first_row, agents, is_greedy, 0]);
                    context
                        .write(&job, bytemuck::bytes_of(&words.map(|word| word as u32)))
                        .map(|()| job)
                };
                let jobs = [job(0)?, job(1)?];
                for (kernel, compiled) in kernels.list.iter().zip(&compiled) {
                    let [input, other] =
                        kernel.reads.map(|read| read.map_or(&weights, |at| &matrices[at]));
                    let output = kernel.writes.map_or(&unwritten, |at| &matrices[at]);
                    let bind =
                        |job| context.bind(&OF_A_STAGE, &[job, &weights, input, other, output]);
                    let (bindings, groups) =
                        ([bind(&jobs[0])?, bind(&jobs[1])?], kernel.grid.groups(agents));
                    dispatches.push(Dispatch { kernel: compiled.clone(), bindings, groups });
                }
            }
            Ok(dispatches)
        };
        let dispatches = segments.iter().map(of_segment).collect::<Result<_>>()?;

        // Outside a rollout, nobody reads these.
        let (log_probs, values) = (storage(4 * largest)?, storage(4 * largest)?);
        let in_place = segments.iter().map(|segment| {
            let [observations, actions] =
                [Rows::Observations, Rows::Actions].map(|rows| segment.buffer(rows));
            bind_rows(context, segment, [observations, actions, &log_probs, &values])
        });
        let in_place = in_place.collect::<Result<_>>()?;
        crate::host::log::done("compile the policy");
        Ok(Self { design, weights, loaded: Weak::new(), dispatches, in_place })
    }

    /// Uploads the policy's weights, unless they are there.
    pub fn load(&mut self, context: &C, policy: &NeuralPolicy) -> Result<()> {
        let model = Arc::downgrade(&policy.model);
        if !self.loaded.ptr_eq(&model) {
            context.write(&self.weights, bytemuck::cast_slice(&policy.model.weights))?;
            self.loaded = model;
        }
        Ok(())
    }

    /// Adds the dispatches that choose one segment's actions, in its own rows unless others are bound.
    pub fn add_choice(
        &self,
        commands: &mut Vec<Command<C>>,
        segment: usize,
        rows: Option<&C::Bindings>,
        is_greedy: bool,
    ) {
        let rows = rows.unwrap_or(&self.in_place[segment]);
        commands.extend(self.dispatches[segment].iter().map(
            |Dispatch { kernel, bindings, groups }| {
                let stage = bindings[usize::from(is_greedy)].clone();
                Command::Dispatch(kernel.clone(), stage, Some(rows.clone()), *groups)
            },
        ));
    }
}
