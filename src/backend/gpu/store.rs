//! A batch's buffers on its device. They are split into *segments*, runs of environments that each
//! fit one binding and one dispatch.

use std::ops::Range;
use std::sync::Arc;

use wgpu::BufferUsages as Usage;

use super::device::STORAGE;
use super::device::context::Context;
use crate::backend::Rows;
use crate::kernel::Variant;
use crate::scenario::Scenario;
use crate::scenario::actions::counting::{COUNTED_KINDS, COUNTERS};
use crate::scenario::launch::{Launch, Status};
use crate::{Error, Result};

/// The counters of actions, which follow the status.
pub(super) const COUNTER_BYTES: u64 = 4 * (COUNTED_KINDS * COUNTERS) as u64;

/// The buffers of rows, in the order of their bindings, which start at 4.
const BOUND: [Rows; 6] =
    [Rows::Records, Rows::Actions, Rows::Observations, Rows::Finals, Rows::Outcomes, Rows::Totals];

pub(super) struct Segment {
    pub envs: Range<usize>,
    pub launch: wgpu::Buffer,
    pub bindings: wgpu::BindGroup,
    rows: Vec<wgpu::Buffer>,
    /// The buffer of each of `bindings`.
    pub bound: Vec<wgpu::Buffer>,
}

impl Segment {
    pub fn buffer(&self, rows: Rows) -> &wgpu::Buffer {
        &self.rows[BOUND.iter().position(|&bound| bound == rows).unwrap_or_default()]
    }
}

pub(crate) struct Store {
    pub scenario: Arc<Scenario>,
    /// It decides how records are laid out.
    pub variant: Variant,
    pub(super) envs: usize,
    pub(super) binding_layout: wgpu::BindGroupLayout,
    pub(super) tables: wgpu::Buffer,
    pub(super) status: wgpu::Buffer,
    pub(super) segments: Vec<Segment>,
    /// It comes last, so that the device outlives its buffers.
    pub context: Context,
}

fn binding_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let entry = |binding| {
        let ty = match binding {
            0 => wgpu::BufferBindingType::Uniform,
            _ => wgpu::BufferBindingType::Storage { read_only: matches!(binding, 1..=3) },
        };
        let ty =
            wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        }
    };
    let entries: Vec<_> = (0..13).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

/// The most environments in a segment, or an error if the batch does not fit the device.
fn most_in_a_segment(
    context: &Context,
    scenario: &Scenario,
    variant: Variant,
    envs: usize,
    granule: usize,
) -> Result<usize> {
    let limits = context.device.limits();
    let binding = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 31);
    let widest = BOUND.iter().map(|rows| rows.kept_words(scenario)).fold(1, usize::max);
    let shared = size_of_val(&scenario.tables.words[..]) as u64;
    for (what, bytes) in [("the graph", shared), ("one environment", 4 * (widest * granule) as u64)]
    {
        if bytes > binding {
            let [bytes, binding] = [bytes, binding].map(indicatif::HumanBytes);
            let cause = format!(
                "{what} takes {bytes}, but a binding holds at most {binding} here; --device cpu has no such limit"
            );
            return Err(Error::input(&context.name, cause));
        }
    }
    let each = scenario.layout.bytes_an_env();
    Error::unless_fits(&context.name, envs, each, shared, context.spare_memory())?;
    let by_dispatch = limits.max_compute_workgroups_per_dimension as usize * variant.envs_a_group();
    Ok((binding as usize / (4 * widest)).min(by_dispatch))
}

/// The environments in each segment but the last, which is a multiple of `granule`.
pub(super) fn segment_size(
    context: &Context,
    scenario: &Scenario,
    variant: Variant,
    envs: usize,
    largest: usize,
    granule: usize,
) -> Result<usize> {
    let most = (most_in_a_segment(context, scenario, variant, envs, granule)?.min(largest)
        / granule)
        .max(1)
        * granule;
    // Equal segments, so that none is too small to fill the device.
    Ok(envs.div_ceil(envs.div_ceil(most)).next_multiple_of(granule))
}

impl Store {
    /// `allocate` makes a buffer of so many bytes for these rows, from this environment on.
    pub(super) fn new(
        context: &Context,
        scenario: &Arc<Scenario>,
        variant: Variant,
        envs: usize,
        size: usize,
        allocate: impl Fn(Rows, usize, u64) -> Result<wgpu::Buffer>,
    ) -> Result<Self> {
        let interleave = variant.interleave();
        let upload = |bytes: &[u8]| -> Result<wgpu::Buffer> {
            let buffer = context.buffer(bytes.len() as u64, STORAGE)?;
            context.write(&buffer, 0, bytes).map(|()| buffer)
        };
        let graphs = upload(bytemuck::cast_slice(&scenario.tables.graphs))?;
        let tables = upload(bytemuck::cast_slice(&scenario.tables.words))?;
        let counters = COUNTER_BYTES + 4 * u64::from(scenario.layout.traffic_words);
        let status = context.buffer(size_of::<Status>() as u64 + counters, STORAGE)?;
        let layout = context.guard(|| binding_layout(&context.device))?;
        let mut segments = Vec::new();
        for first in (0..envs).step_by(size) {
            let envs = first..envs.min(first + size);
            let bytes = |words: usize| {
                (4 * (words * envs.len().next_multiple_of(interleave)) as u64).max(16)
            };
            let rows = BOUND
                .iter()
                .map(|&rows| allocate(rows, first, bytes(rows.kept_words(scenario))))
                .collect::<Result<Vec<_>>>()?;
            let launch =
                context.buffer(size_of::<Launch>() as u64, Usage::UNIFORM | Usage::COPY_DST)?;
            let bound = [&launch, &graphs, &tables, &tables]
                .into_iter()
                .chain(&rows)
                .chain([&status, &rows[0], &rows[0]]);
            let bound: Vec<_> = bound.cloned().collect();
            let entries: Vec<_> = (0..)
                .zip(&bound)
                .map(|(binding, buffer)| wgpu::BindGroupEntry {
                    binding,
                    resource: buffer.as_entire_binding(),
                })
                .collect();
            let descriptor =
                wgpu::BindGroupDescriptor { label: None, layout: &layout, entries: &entries };
            let bindings = context.guard(|| context.device.create_bind_group(&descriptor))?;
            segments.push(Segment { envs, launch, bindings, rows, bound });
        }
        let (scenario, context) = (scenario.clone(), context.clone());
        Ok(Self {
            scenario,
            variant,
            envs,
            binding_layout: layout,
            tables,
            status,
            segments,
            context,
        })
    }

    /// The parts of `envs` in each segment, counted from the segment's start.
    pub(super) fn parts(
        &self,
        envs: Range<usize>,
    ) -> impl Iterator<Item = (&Segment, Range<usize>)> {
        self.segments.iter().filter_map(move |segment| {
            let (start, end) = (envs.start.max(segment.envs.start), envs.end.min(segment.envs.end));
            (start < end).then(|| (segment, start - segment.envs.start..end - segment.envs.start))
        })
    }
}
