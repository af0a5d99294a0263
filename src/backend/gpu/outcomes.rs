//! Many steps whose outcomes come back to the host in one transfer.
//!
//! Each step is bound to its own part of a long buffer of outcomes, so the steps share a pass and
//! nothing is copied between them. Observations stay on the device.

use super::device::{Buffer, Context, Staging};
use super::neural::Player;
use super::stepper::{Prepared, Stepper};
use super::store::{Segment, Store};
use super::transfer::names_of;
use crate::Result;
use crate::backend::Rows;
use crate::neural::NeuralPolicy;

/// A binding may start on any multiple of this, on every device.
const ALIGNMENT: usize = 256;
/// A segment's buffer holds about so many rows: enough that waiting for them costs little beside
/// playing them, and few enough to allocate in a moment.
const ROWS: usize = 1 << 18;
const MOST_STEPS: usize = 256;

/// One segment's outcomes of each step.
struct SegmentLog<C: Context> {
    outcomes: Buffer<C>,
    staging: C::Staging,
    /// The bytes of a step's rows, and those from one step's to the next's.
    bytes: usize,
    stride: usize,
    /// The kernel's bindings for each step.
    bindings: Vec<C::Bindings>,
}

impl<C: Context> SegmentLog<C> {
    fn new(store: &Store<C>, segment: &Segment<C>) -> Result<Self> {
        let (context, steps) = (&store.context, most_steps(store));
        let bytes = 4 * Rows::Outcomes.words(&store.scenario) * segment.envs.len();
        let stride = bytes.next_multiple_of(ALIGNMENT);
        let outcomes = context.buffer((steps * stride) as u64)?;
        let bindings_of = |step: usize| {
            let part = outcomes.part((step * stride) as u64, bytes as u64);
            store.bind(&segment.launch, segment.rows_but(&[(Rows::Outcomes, &part)]))
        };
        let bindings = (0..steps).map(bindings_of).collect::<Result<_>>()?;
        let staging = context.staging(outcomes.bytes)?;
        Ok(Self { outcomes, staging, bytes, stride, bindings })
    }
}

fn most_steps(store: &Store<impl Context>) -> usize {
    (ROWS / store.segments[0].envs.len()).clamp(1, MOST_STEPS)
}

/// Room for the outcomes of many steps. It is allocated when it is first used.
pub(super) struct OutcomeLog<C: Context>(Vec<SegmentLog<C>>);

impl<C: Context> OutcomeLog<C> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// Plays the prepared launch `most` times, or as often as there is room for, each time after the
    /// choice of a neural policy if one is given. `take` is given each step's outcomes, in a piece for
    /// each segment. The batch's own buffer of outcomes is left as it was.
    pub fn play(
        &mut self,
        (stepper, prepared): (&Stepper<C>, &Prepared<C>),
        chooser: Option<(&Player<C>, &NeuralPolicy)>,
        most: usize,
        take: &mut dyn FnMut(&[&[u32]]),
    ) -> Result<usize> {
        let (store, logs) = (&stepper.store, &mut self.0);
        if logs.is_empty() {
            *logs = store
                .segments
                .iter()
                .map(|segment| SegmentLog::new(store, segment))
                .collect::<Result<_>>()?;
        }
        let (steps, policy) = (most.min(most_steps(store)), chooser.map(|(_, policy)| policy));
        stepper.submit(prepared.launch, policy, steps, |commands, step, segment| {
            if let Some((player, policy)) = chooser {
                player.add_choice(commands, segment, None, policy.is_greedy);
            }
            stepper.add_step(
                commands,
                prepared,
                segment,
                [Some(&logs[segment].bindings[step]), None],
            );
        })?;
        let copies = logs.iter_mut().map(|SegmentLog { outcomes, staging, stride, .. }| {
            (staging, vec![outcomes.part(0, (steps * *stride) as u64)])
        });
        store.context.fetch(&mut copies.collect::<Vec<_>>(), &|| names_of(&[Rows::Outcomes]))?;
        for step in 0..steps {
            let pieces = logs
                .iter()
                .map(|log| &log.staging.as_ref()[step * log.stride / 4..][..log.bytes / 4]);
            take(&pieces.collect::<Vec<_>>());
        }
        logs.iter_mut().for_each(|log| log.staging.release());
        Ok(steps)
    }
}
