//! A batch's buffers on its device. They are split into *segments*, runs of environments that each
//! fit one binding and one dispatch.

use std::ops::Range;
use std::sync::Arc;

use super::device::{Access, Buffer, Context};
use crate::backend::Rows;
use crate::kernel::Variant;
use crate::scenario::Scenario;
use crate::scenario::actions::counting::{COUNTED_KINDS, COUNTERS};
use crate::scenario::launch::{Launch, Status};
use crate::{Error, Result};

/// The counters of actions, which follow the status.
pub(super) const COUNTER_BYTES: u64 = 4 * (COUNTED_KINDS * COUNTERS) as u64;

/// The buffers of rows, in the order of their bindings, which start at 4.
pub(super) const BOUND: [Rows; 6] =
    [Rows::Records, Rows::Actions, Rows::Observations, Rows::Finals, Rows::Outcomes, Rows::Totals];

/// How the kernel uses each binding of `shaders/store`.
pub(super) const BINDINGS: [Access; 13] = {
    use Access::*;
    [Uniform, Read, Read, Read, Write, Write, Write, Write, Write, Write, Write, Write, Write]
};

/// The buffer of each of those bindings.
pub(super) fn in_order<T: Copy>([launch, graphs, tables, status]: [T; 4], rows: [T; 6]) -> [T; 13] {
    let [records, actions, observations, finals, outcomes, totals] = rows;
    [
        launch,
        graphs,
        tables,
        tables,
        records,
        actions,
        observations,
        finals,
        outcomes,
        totals,
        status,
        records,
        records,
    ]
}

pub(super) struct Segment<C: Context> {
    pub envs: Range<usize>,
    pub launch: Buffer<C>,
    pub bindings: C::Bindings,
    rows: [Buffer<C>; BOUND.len()],
}

impl<C: Context> Segment<C> {
    pub fn buffer(&self, rows: Rows) -> &Buffer<C> {
        &self.rows[BOUND.iter().position(|&bound| bound == rows).unwrap_or_default()]
    }

    /// Its buffers of rows, but for those that are given in their place.
    pub fn rows_but<'a>(&'a self, swaps: &[(Rows, &'a Buffer<C>)]) -> [&'a Buffer<C>; BOUND.len()] {
        BOUND.map(|rows| {
            swaps.iter().find(|swap| swap.0 == rows).map_or(self.buffer(rows), |swap| swap.1)
        })
    }
}

pub(crate) struct Store<C: Context> {
    pub scenario: Arc<Scenario>,
    /// It decides how records are laid out.
    pub variant: Variant,
    pub(super) envs: usize,
    pub(super) graphs: Buffer<C>,
    pub(super) tables: Buffer<C>,
    pub(super) status: Buffer<C>,
    pub(super) segments: Vec<Segment<C>>,
    /// It comes last, so that the device outlives its buffers.
    pub context: C,
}

/// Allocates runs of buffers together. Where they lie end to end, each run starts on a multiple of 256 bytes.
pub(super) fn allocate_runs<C: Context>(
    context: &C,
    runs: &[Vec<u64>],
) -> Result<Vec<Vec<Buffer<C>>>> {
    let with_gap =
        |run: &Vec<u64>| [&run[..], &[run.iter().sum::<u64>().wrapping_neg() % 256]].concat();
    let all = context.allocate(&runs.iter().flat_map(with_gap).collect::<Vec<_>>())?;
    let starts =
        runs.iter().scan(0, |next, run| Some(std::mem::replace(next, *next + run.len() + 1)));
    Ok(starts.zip(runs).map(|(start, run)| all[start..][..run.len()].to_vec()).collect())
}

/// The most environments in a segment, or an error if the batch does not fit the device.
fn most_in_a_segment(
    context: &impl Context,
    scenario: &Scenario,
    variant: Variant,
    envs: usize,
) -> Result<usize> {
    let (about, granule) = (context.about(), variant.interleave());
    let binding = about.segment_bytes;
    let widest = BOUND.iter().map(|rows| rows.kept_words(scenario)).fold(1, usize::max);
    let shared = size_of_val(&scenario.tables.words[..]) as u64;
    for (what, bytes) in [("the graph", shared), ("one environment", 4 * (widest * granule) as u64)]
    {
        if bytes > binding {
            let [bytes, binding] = [bytes, binding].map(indicatif::HumanBytes);
            let cause = format!(
                "{what} takes {bytes}, but a binding holds at most {binding} here; --device cpu has no such limit"
            );
            return Err(Error::input(&about.name, cause));
        }
    }
    let each = scenario.layout.bytes_an_env();
    Error::unless_fits(&about.name, envs, each, shared, context.spare_memory())?;
    let by_dispatch = about.workgroups as usize * variant.envs_a_group();
    Ok((binding as usize / (4 * widest)).min(by_dispatch))
}

/// The size of a segment's buffer.
fn bytes_of(rows: Rows, scenario: &Scenario, variant: Variant, envs: &Range<usize>) -> u64 {
    4 * (rows.kept_words(scenario) * envs.len().next_multiple_of(variant.interleave())) as u64
}

impl<C: Context> Store<C> {
    /// No segment has more than `largest` environments, unless one run of interleaved records does.
    pub(super) fn new(
        context: C,
        scenario: Arc<Scenario>,
        variant: Variant,
        envs: usize,
        largest: usize,
    ) -> Result<Self> {
        let interleave = variant.interleave();
        let most = most_in_a_segment(&context, &scenario, variant, envs)?.min(largest);
        let most = (most / interleave).max(1) * interleave;
        // Equal segments, so that none is too small to fill the device.
        let size = envs.div_ceil(envs.div_ceil(most)).next_multiple_of(interleave);
        let runs: Vec<_> =
            (0..envs).step_by(size).map(|first| first..envs.min(first + size)).collect();
        let lengths = BOUND.map(|rows| {
            runs.iter().map(|envs| bytes_of(rows, &scenario, variant, envs)).collect::<Vec<_>>()
        });
        // The records lie apart from what a learner may be shown.
        let mut rows = allocate_runs(&context, &lengths[..1])?;
        rows.extend(allocate_runs(&context, &lengths[1..])?);
        let upload = |bytes: &[u8]| -> Result<Buffer<C>> {
            let buffer = context.buffer(bytes.len() as u64)?;
            context.write(&buffer, bytes).map(|()| buffer)
        };
        let graphs = upload(bytemuck::cast_slice(&scenario.tables.graphs))?;
        let tables = upload(bytemuck::cast_slice(&scenario.tables.words))?;
        let counters = COUNTER_BYTES + 4 * u64::from(scenario.layout.traffic_words);
        let status = context.buffer(size_of::<Status>() as u64 + counters)?;
        let segments = Vec::new();
        let mut store = Self { scenario, variant, envs, graphs, tables, status, segments, context };
        for (index, envs) in runs.into_iter().enumerate() {
            let rows: [_; BOUND.len()] = std::array::from_fn(|kind| rows[kind][index].clone());
            let launch = store.context.uniform(size_of::<Launch>() as u64)?;
            let bindings = store.bind(&launch, rows.each_ref())?;
            store.segments.push(Segment { envs, launch, bindings, rows });
        }
        Ok(store)
    }

    /// Changes to a scenario with longer records, which start empty. The other buffers stay.
    pub(super) fn lengthen_records(&mut self, scenario: Arc<Scenario>) -> Result<()> {
        let Self { context, variant, segments, envs, .. } = &*self;
        let length =
            |segment: &Segment<C>| bytes_of(Rows::Records, &scenario, *variant, &segment.envs);
        let (about, each) = (context.about(), 4 * u64::from(scenario.layout.record_words));
        Error::unless_fits(&about.name, *envs, each, 0, context.spare_memory())?;
        Error::unless_fits(
            &about.name,
            segments[0].envs.len(),
            each,
            0,
            about.binding_bytes.min(2 * about.segment_bytes),
        )?;
        let records = allocate_runs(context, &[segments.iter().map(length).collect()])?.concat();
        let rebound = |(segment, own): (&Segment<C>, _)| {
            self.bind(&segment.launch, segment.rows_but(&[(Rows::Records, own)]))
        };
        let bindings = segments.iter().zip(&records).map(rebound).collect::<Result<Vec<_>>>()?;
        for (segment, own) in self.segments.iter_mut().zip(records.into_iter().zip(bindings)) {
            (segment.rows[0], segment.bindings) = own;
        }
        self.scenario = scenario;
        Ok(())
    }

    /// The kernel's bindings, with this launch and these buffers of rows.
    pub(super) fn bind(
        &self,
        launch: &Buffer<C>,
        rows: [&Buffer<C>; BOUND.len()],
    ) -> Result<C::Bindings> {
        let all = in_order([launch, &self.graphs, &self.tables, &self.status], rows);
        self.context.bind(&BINDINGS, &all)
    }

    /// The parts of `envs` in each segment, counted from the segment's start.
    pub(super) fn parts(
        &self,
        envs: Range<usize>,
    ) -> impl Iterator<Item = (&Segment<C>, Range<usize>)> {
        self.segments.iter().filter_map(move |segment| {
            let (start, end) = (envs.start.max(segment.envs.start), envs.end.min(segment.envs.end));
            (start < end).then(|| (segment, start - segment.envs.start..end - segment.envs.start))
        })
    }
}
