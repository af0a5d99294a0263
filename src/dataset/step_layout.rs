//! Where each agent's actions go in a dataset, and whose observations and rewards it holds.
//!
//! A dataset stores the actions of every agent. So its games are played again with all of them
//! given, and no opponent has to choose alike a second time.

use std::ops::Range;

use super::game::Game;
use super::step::{FlagArray, TERMINATED};
use crate::batch::OutcomeRows;
use crate::scenario::fields::{Ending, Field, Fields, OF_RED};
use crate::{Batch, Policy, REWARD_TERMS, Side};

/// How one batch's rows become a dataset's.
#[derive(Clone)]
pub(crate) struct StepLayout {
    side: Side,
    pub defenders: usize,
    /// The agents of an environment: the defenders, and then red if it is one.
    pub seats: usize,
    /// The number of actions on the recorded side.
    pub actions: usize,
    /// The recorded side's part of a row of observations.
    pub fields: Fields,
    /// Whether the batch reports blue's rewards, where red's are recorded.
    negates: bool,
    /// DCBO ends isolations between steps, so it plays again itself in place of its actions.
    pub dcbo: Option<Policy>,
    /// The flags of a step in which blue wins.
    win_flags: u8,
    /// The arrays in which the flags are stored beside observations.
    pub flag_arrays: Vec<FlagArray>,
    /// The bytes of a step's actions, its reward and its flags, in one environment.
    pub bytes_of_outcome: u64,
    /// About the same with its observation, and with the true state if that is kept.
    pub bytes_when_observed: u64,
}

impl StepLayout {
    pub fn new(batch: &Batch, game: &Game) -> Self {
        let recipe = &game.recipe;
        let (side, plan) = (recipe.side, batch.plan());
        let mut fields = (*batch.game.fields).clone();
        if plan.side != side {
            let own = |field: &Field| {
                let name = field.name.strip_prefix(OF_RED);
                let is_own = name.is_some() == (side == Side::Red);
                is_own.then(|| Field { name: name.unwrap_or(&field.name).into(), ..field.clone() })
            };
            fields.observation_fields = fields.observation_fields.iter().filter_map(own).collect();
        }
        let is_large = |it: &&Field| it.name.ends_with("observation") || it.name.ends_with("mask");
        let large: usize =
            fields.observation_fields.iter().filter(is_large).map(Field::bytes).sum();
        let own = batch.game.scenario.rules.own.fields().len();
        let truth = usize::from(recipe.state) * (13 + own) * batch.layout().width as usize;
        let bytes_of_outcome = 4 * u64::from(batch.layout().seats) + 5;
        Self {
            side,
            defenders: plan.defenders,
            seats: batch.layout().seats as usize,
            actions: plan.red_actions.filter(|_| side == Side::Red).unwrap_or(plan.actions),
            fields,
            negates: side == Side::Red && plan.side != side,
            dcbo: game.dcbo(),
            win_flags: recipe.win_flags(),
            flag_arrays: recipe.flag_arrays().collect(),
            bytes_of_outcome,
            bytes_when_observed: (large + 17 + truth) as u64 + bytes_of_outcome,
        }
    }

    /// The name of each tensor of actions, and its seats.
    pub fn tensors(&self) -> impl Iterator<Item = (&'static str, Range<usize>)> + use<> {
        let names = match self.side {
            Side::Red => ["blue.actions", "actions"],
            _ => ["actions", "red.actions"],
        };
        let seats = [0..self.defenders, self.defenders..self.seats];
        names.into_iter().zip(seats).filter(|(_, seats)| !seats.is_empty())
    }

    /// Each environment's row, from a batch that reports the reward's terms.
    pub fn rows<'a>(&'a self, pieces: OutcomeRows<'a>) -> impl Iterator<Item = OutcomeRow<'a>> {
        let rows =
            pieces.iter().flat_map(|piece| piece.chunks_exact(self.fields.outcome_bytes / 4));
        rows.map(|words| OutcomeRow { layout: self, words })
    }
}

/// One environment's outcome of a step. Its words are the reward, the ending, the return and the
/// length of an episode that has just ended, and then the reward's terms.
pub(crate) struct OutcomeRow<'a> {
    layout: &'a StepLayout,
    words: &'a [u32],
}

impl OutcomeRow<'_> {
    /// An amount as the recorded side is paid it. No zero gets a sign.
    fn amount(&self, word: usize) -> f32 {
        let reported = f32::from_bits(self.words[word]);
        if self.layout.negates { 0.0 - reported } else { reported }
    }

    pub fn reward(&self) -> f32 {
        self.amount(0)
    }

    pub fn blue_won(&self) -> bool {
        Ending::of(self.words).won()
    }

    pub fn flags(&self) -> u8 {
        let ending = Ending::of(self.words);
        (u8::from(ending.lost()) * TERMINATED) | (u8::from(ending.won()) * self.layout.win_flags)
    }

    /// The length and the return of the episode, if it ended in this step.
    pub fn ended_episode(&self) -> Option<(u32, f32)> {
        (self.words[3] > 0).then(|| (self.words[3], self.amount(2)))
    }

    /// Each defender's terms start with its action's number, and red's follows the last's.
    pub fn actions(&self) -> impl Iterator<Item = &u32> {
        self.words[4..].iter().step_by(REWARD_TERMS.len()).take(self.layout.seats)
    }
}
