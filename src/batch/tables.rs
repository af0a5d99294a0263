//! What the Python package reads in place of restating it: each side's actions, and where every
//! array lies. It is all worked out from a batch's description, so a server's client has it too.

use indexmap::IndexMap;
use ndarray::Array2;
use serde::Serialize;

use super::Description;
use crate::backend::Column;
use crate::scenario::actions::{ActionKind, RedActionKind};
use crate::scenario::fields::{Dtype, Field, OF_RED};
use crate::scenario::players::Side;

/// What a learner's batch calls the fields that it takes from rows of observations and outcomes.
const ROLLOUT_KEYS: [(&str, &str); 8] = [
    ("observation", "observations"),
    ("action_mask", "action_masks"),
    ("reward", "rewards"),
    ("terminated", "terminated"),
    ("truncated", "truncated"),
    ("won", "won"),
    ("episode_return", "episode_returns"),
    ("episode_length", "episode_lengths"),
];

/// The length of one environment's row in a buffer, and some of the arrays in it.
#[derive(Serialize)]
struct RowLayout {
    bytes: usize,
    fields: Vec<Field>,
}

impl RowLayout {
    fn for_rollout(&self) -> Self {
        let renamed = |field: &Field| {
            let &(_, key) = ROLLOUT_KEYS.iter().find(|(name, _)| *name == field.name)?;
            Some(Field { name: key.to_owned(), ..field.clone() })
        };
        Self { bytes: self.bytes, fields: self.fields.iter().filter_map(renamed).collect() }
    }
}

/// A side that the caller plays.
#[derive(Serialize)]
pub struct SideTable {
    name: Side,
    /// Its agents have so many of the `seats` in a row of actions, from `first_seat` on.
    agents: usize,
    first_seat: usize,
    /// Its observations: one for each agent, or one for all under `actions_per_step`.
    views: usize,
    seats: usize,
    observation: String,
    actions: usize,
    /// For each kind that is on: the kind, its first number, the step to its next, and their count.
    numbering: Vec<[u32; 4]>,
    /// The names of the last kinds, which a user's own rules add.
    own_kinds: Vec<String>,
    /// The number of the action that each pair of a kind and a node means. The last row and column
    /// are for whatever is out of range. A pair that means nothing has the number `actions`.
    #[serde(skip)]
    pub pairs: Array2<i32>,
    /// False where a pair means another number on each network of a pool.
    takes_pairs: bool,
    observations: RowLayout,
    outcomes: RowLayout,
    /// By the name of each region of a rollout.
    rollout: IndexMap<String, RowLayout>,
}

impl Description {
    /// The sides that the caller plays, in the order of their actions in a row.
    pub fn sides(&self) -> Vec<SideTable> {
        let played = [Side::Blue, Side::Red].into_iter();
        let played = played.filter(|&side| [side, Side::Both].contains(&self.fields.side));
        played.map(|side| self.side_table(side)).collect()
    }

    fn side_table(&self, side: Side) -> SideTable {
        let (fields, red) = (&self.fields, self.red.as_ref().filter(|_| side == Side::Red));
        let (observation, actions, by_name, mut kinds): (_, _, _, Vec<_>) = match red {
            Some(red) => {
                let kinds = RedActionKind::ALL.iter().map(|kind| kind.name());
                (&red.observation, red.actions, &red.numbering, kinds.collect())
            }
            None => {
                let kinds = ActionKind::ALL.iter().map(|kind| kind.name());
                (&self.observation, self.actions, &self.numbering, kinds.collect())
            }
        };
        let own_kinds: Vec<_> =
            by_name.keys().filter(|name| !kinds.contains(name)).cloned().collect();
        kinds.extend(own_kinds.clone());
        let row = |(kind, name)| {
            by_name.get(name).map(|&[first, step, count]| [kind, first, step, count])
        };
        let numbering: Vec<_> = (0..).zip(&kinds).filter_map(row).collect();
        let seats = fields.defenders + usize::from(self.red.is_some());
        let own = if red.is_some() { fields.defenders..seats } else { 0..fields.defenders };
        let observations =
            RowLayout { bytes: fields.observation_bytes, fields: self.observation_fields(side) };
        let outcomes =
            RowLayout { bytes: fields.outcome_bytes, fields: fields.outcome_fields.clone() };
        let views = if red.is_some() { 1 } else { fields.views };
        // Some words of a row of `all`. A lone one has no axis.
        let words = |column: Column, dtype, some: std::ops::Range<usize>, all: usize| {
            let shape = if some.len() > 1 { vec![some.len()] } else { Vec::new() };
            let field = Field::new(&column.name(), dtype, 4 * some.start as u32, &shape);
            RowLayout { bytes: 4 * all, fields: vec![field] }
        };
        let region = |column: Column| match column {
            Column::Observations => observations.for_rollout(),
            Column::Outcomes => outcomes.for_rollout(),
            Column::Actions => words(column, Dtype::Int32, own.clone(), seats),
            _ => words(column, Dtype::Float32, 0..views, views),
        };
        SideTable {
            name: side,
            agents: own.len(),
            first_seat: own.start,
            views,
            seats,
            observation: observation.clone(),
            actions,
            pairs: self.pairs(side, kinds.len(), &numbering, actions),
            takes_pairs: observation != "yt" || self.networks == 1,
            rollout: Column::ALL.iter().map(|&column| (column.name(), region(column))).collect(),
            numbering,
            own_kinds,
            observations,
            outcomes,
        }
    }

    /// One side's fields, under their plain names.
    fn observation_fields(&self, side: Side) -> Vec<Field> {
        let is_prefixed = side == Side::Red && self.fields.side == Side::Both;
        let own = |field: &Field| match field.name.strip_prefix(OF_RED) {
            Some(name) => is_prefixed.then(|| Field { name: name.to_owned(), ..field.clone() }),
            None => (!is_prefixed).then(|| field.clone()),
        };
        self.fields.observation_fields.iter().filter_map(own).collect()
    }

    fn pairs(
        &self,
        side: Side,
        kinds: usize,
        numbering: &[[u32; 4]],
        actions: usize,
    ) -> Array2<i32> {
        let places = numbering.iter().map(|&[.., count]| count as usize).max().unwrap_or(1);
        let mut pairs = Array2::from_elem((kinds + 1, places + 1), actions as i32);
        for &[kind, first, step, count] in numbering {
            // A decoy's place is an edge, so the order of the nodes does not apply to it.
            let is_ranked = side == Side::Blue && kind != ActionKind::PlaceDecoy as u32;
            // A kind that acts on no node takes any.
            let count = if step == 0 { places + 1 } else { count as usize };
            for place in 0..count {
                let rank = self.node_ranks.get(place).filter(|_| is_ranked);
                pairs[[kind as usize, place]] =
                    (first + step * rank.copied().unwrap_or(place as u32)) as i32;
            }
        }
        pairs
    }
}
