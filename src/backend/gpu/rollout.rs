//! A learner's rollout. The policy and the step write straight into each step's own buffers, so that
//! nothing is copied between steps.

use super::device::{Buffer, Command, Context};
use super::neural::{Player, bind_rows};
use super::stepper::{Prepared, Stepper};
use super::store::{Store, allocate_runs};
use super::transfer::names_of;
use crate::backend::columns::append;
use crate::backend::{Column, Rows, StepRows};
use crate::neural::NeuralPolicy;
use crate::{Error, Result};

/// A step has room for a whole multiple of so many rows. Lanes that write their rows together need
/// that, and it keeps each step of a learner's arrays aligned.
pub(super) const ROW_GRANULE: usize = 64;

/// The buffers of a rollout.
pub(super) struct Steps<C: Context> {
    pub count: usize,
    /// They count through the segments of each step in order.
    pub turns: Vec<Turn<C>>,
    /// Where a learner writes new weights.
    pub weights: Buffer<C>,
}

/// One segment's part of one [`StepRows`].
pub(super) struct Turn<C: Context> {
    pub columns: [Buffer<C>; Column::ALL.len()],
    for_policy: C::Bindings,
    for_opponent: C::Bindings,
    /// The policy's, to value the last observations of episodes, if the batch keeps those.
    for_finals: Option<C::Bindings>,
    /// The step's bindings. It writes its observations into the next step's buffers, so the last has none.
    for_step: Option<C::Bindings>,
}

impl<C: Context> Steps<C> {
    pub fn new(store: &Store<C>, count: usize, weight_bytes: u64) -> Result<Self> {
        let (context, segments, layout) = (&store.context, &store.segments, &store.scenario.layout);
        let each = Column::bytes_an_env(layout, count);
        Error::unless_fits(&context.about().name, store.envs, each, 0, context.spare_memory())?;
        let run = |column: Column| {
            let rows = (0..=count).flat_map(|_| segments).map(|segment| match segment.envs.end {
                last if last == store.envs => {
                    last.next_multiple_of(ROW_GRANULE) - segment.envs.start
                }
                _ => segment.envs.len(),
            });
            rows.map(|rows| 4 * (column.words(layout) * rows) as u64).collect()
        };
        let lengths: Vec<_> =
            Column::ALL.map(run).into_iter().chain([vec![weight_bytes]]).collect();
        Self::bound(store, count, &allocate_runs(context, &lengths)?)
    }

    /// The same buffers, for a store whose records have moved.
    pub fn rebound(&self, store: &Store<C>) -> Result<Self> {
        let run = |column: Column| {
            self.turns.iter().map(|turn| turn.columns[column as usize].clone()).collect()
        };
        let runs: Vec<_> =
            Column::ALL.map(run).into_iter().chain([vec![self.weights.clone()]]).collect();
        Self::bound(store, self.count, &runs)
    }

    /// `runs` has each column's buffer of every turn, and then the weights.
    fn bound(store: &Store<C>, count: usize, runs: &[Vec<Buffer<C>>]) -> Result<Self> {
        let (context, segments, layout) = (&store.context, &store.segments, &store.scenario.layout);
        // Nobody reads an opponent's log-probabilities and values, nor what is chosen for a last observation.
        let unread =
            context.allocate(&[4 * segments[0].envs.len() as u64 * u64::from(layout.seats); 2])?;
        let turn = |index: usize| {
            let segment = &segments[index % segments.len()];
            let columns = Column::ALL.map(|column| &runs[column as usize][index]);
            let [observations, actions, log_probs, values, outcomes, final_values] = columns;
            let next = runs[Column::Observations as usize].get(index + segments.len());
            let for_step = next.map(|next| {
                let swaps = [
                    (Rows::Actions, actions),
                    (Rows::Outcomes, outcomes),
                    (Rows::Observations, next),
                ];
                store.bind(&segment.launch, segment.rows_but(&swaps))
            });
            let bind = |rows| bind_rows(context, segment, rows);
            let finals = [segment.buffer(Rows::Finals), &unread[0], &unread[1], final_values];
            Ok(Turn {
                for_finals: layout.finals.then(|| bind(finals)).transpose()?,
                for_policy: bind([observations, actions, log_probs, values])?,
                for_opponent: bind([observations, actions, &unread[0], &unread[1]])?,
                for_step: for_step.transpose()?,
                columns: columns.map(Buffer::clone),
            })
        };
        let turns = (0..runs[0].len()).map(turn).collect::<Result<_>>()?;
        Ok(Self { count, turns, weights: runs[Column::ALL.len()][0].clone() })
    }

    /// It starts from the batch's observations, and leaves the batch's buffers as single steps would have.
    pub fn play(
        &self,
        stepper: &Stepper<C>,
        prepared: &Prepared<C>,
        (player, policy): (&Player<C>, &NeuralPolicy),
    ) -> Result<()> {
        let Store { scenario, segments, .. } = &stepper.store;
        let cuts_off = prepared.launch.step_limit > 0;
        stepper.submit(prepared.launch, Some(policy), self.count + 1, |commands, step, segment| {
            let turn_of = |step: usize| &self.turns[step * segments.len() + segment];
            let both = |rows: Rows, step: usize, column: Column| {
                let bytes = 4 * (rows.words(scenario) * segments[segment].envs.len()) as u64;
                [segments[segment].buffer(rows), &turn_of(step).columns[column as usize]]
                    .map(|all| all.part(0, bytes))
            };
            if step == 0 {
                let [own, kept] = both(Rows::Observations, 0, Column::Observations);
                commands.push(Command::Copy(own, kept));
            }
            let turn = turn_of(step);
            player.add_choice(commands, segment, Some(&turn.for_policy), policy.is_greedy);
            let Some(for_step) = &turn.for_step else {
                let last = [
                    both(Rows::Observations, step, Column::Observations),
                    both(Rows::Outcomes, step - 1, Column::Outcomes),
                ];
                return commands.extend(last.map(|[own, kept]| Command::Copy(kept, own)));
            };
            stepper.add_step(
                commands,
                prepared,
                segment,
                [Some(for_step), Some(&turn.for_opponent)],
            );
            if turn.for_finals.is_some() && cuts_off {
                player.add_choice(commands, segment, turn.for_finals.as_ref(), true);
            }
        })
    }

    pub fn read(&self, store: &Store<C>) -> Result<Vec<StepRows>> {
        let (mut rows_of_steps, segments) =
            (vec![StepRows::default(); self.count + 1], &store.segments);
        for (index, segment) in segments.iter().enumerate() {
            let turns = self.turns[index..].iter().step_by(segments.len());
            let words =
                Column::ALL.map(|each| each.words(&store.scenario.layout) * segment.envs.len());
            let parts = turns.flat_map(|turn| turn.columns.iter().zip(words));
            let parts: Vec<_> =
                parts.map(|(buffer, words)| buffer.part(0, 4 * words as u64)).collect();
            let stagings = parts.iter().map(|part| store.context.staging(part.bytes));
            let mut stagings = stagings.collect::<Result<Vec<_>>>()?;
            let mut jobs: Vec<_> =
                stagings.iter_mut().zip(parts.into_iter().map(|part| vec![part])).collect();
            store.context.fetch(&mut jobs, &|| names_of(&[Rows::Observations, Rows::Outcomes]))?;
            let read = stagings.chunks(words.len()).map(|stagings| {
                std::array::from_fn(|column| stagings[column].as_ref()[..words[column]].to_vec())
            });
            append(&mut rows_of_steps, read.collect());
        }
        Ok(rows_of_steps)
    }
}
