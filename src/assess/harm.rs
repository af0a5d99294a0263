//! How bad an episode was, and whether one plan's episodes were better than another's.

use crate::batch::Ending;
use crate::scenario::Scenario;
use crate::scenario::trail::OUT_OF_REACH;

/// A 95% interval reaches so many standard errors to each side.
pub(super) const REACH: f64 = 1.96;
/// Beyond these risks, losses are too rare or too sure to tell changes apart.
const RARE: f64 = 0.05;
pub(super) const SURE: f64 = 0.9;
/// With so many losses among a figure's episodes, no risk is too rare.
const ENOUGH_LOSSES: f64 = 200.0;

/// The harm of an episode: 1 for a loss, and more for an early one; for a win, a little if it was close.
#[derive(Clone, Copy)]
pub(super) struct Harm {
    /// The weights of how early a loss was, and of how close a win.
    early: f64,
    close: f64,
    risk: f64,
    /// From 1 where losses are few, towards 0 where they are enough to rank changes by.
    scarcity: f64,
    max_steps: f64,
    /// The count of compromised nodes that loses, if one does.
    losing_count: Option<f64>,
    has_fatal_nodes: bool,
}

pub(super) fn is_rare(risk: f64, episodes: usize) -> bool {
    risk < RARE && risk * (episodes as f64) < ENOUGH_LOSSES
}

pub(super) fn risk_of(endings: &[Ending]) -> f64 {
    endings.iter().filter(|ending| ending.is_lost).count() as f64 / endings.len() as f64
}

impl Harm {
    /// The measure by which a change is said to help, among episodes like these. It is the risk
    /// itself, unless that is near 0 or 1.
    pub fn among(scenario: &Scenario, endings: &[Ending]) -> Self {
        let risk = risk_of(endings);
        let (score, tables) = (&scenario.rules.score, &scenario.tables);
        let losing_count = tables.words[tables.graphs[0].losing_counts as usize];
        Self {
            early: if risk > SURE { 1.0 } else { 0.0 },
            close: if is_rare(risk, endings.len()) { 0.5 } else { 0.0 },
            risk,
            scarcity: (ENOUGH_LOSSES / (risk * endings.len() as f64)).min(1.0),
            max_steps: scenario.rules.numbers.max_steps.into(),
            losing_count: score.lose_by_count.then_some(losing_count.max(1).into()),
            has_fatal_nodes: score.lose_high_value || score.lose_goal,
        }
    }

    /// The measure by which changes are ranked, which has a little of both further terms.
    /// Close wins far outnumber the losses where the risk is low, and must not outweigh them.
    pub fn for_ranking(self) -> Self {
        let [early, close] = [0.2, self.risk.min(0.2)].map(|weight| weight * self.scarcity);
        Self { early: self.early.max(early), close: self.close.max(close), ..self }
    }

    /// From 0 to 1. It is 0 where red had no way to win.
    pub fn closeness(&self, ending: &Ending) -> f64 {
        let is_in_reach = ending.hops_left < OUT_OF_REACH;
        let by_hops =
            if is_in_reach { 0.4f64.powi(ending.hops_left.max(1) as i32 - 1) } else { 0.0 };
        // Beside fatal nodes, a count that red never nears is no reason to go on changing things.
        let floor = if self.has_fatal_nodes { 0.5 } else { 0.0 };
        let share = self.losing_count.map_or(0.0, |count| f64::from(ending.peak) / count);
        by_hops.max(((share - floor) / (1.0 - floor)).clamp(0.0, 1.0).powi(2))
    }

    pub fn of(&self, ending: &Ending) -> f64 {
        match ending.is_lost {
            true => 1.0 + self.early * (1.0 - f64::from(ending.steps) / self.max_steps),
            false => self.close * self.closeness(ending),
        }
    }
}

/// By how much the risk is lower `after` than `before`, in the same episodes. The first figure, give or
/// take the second, is a 95% interval.
pub(super) fn gain_in_risk(before: &[Ending], after: &[Ending]) -> (f64, f64) {
    let (count, gain) = (before.len() as f64, risk_of(before) - risk_of(after));
    let differing = before.iter().zip(after).filter(|(a, b)| a.is_lost != b.is_lost).count();
    let variance = (differing as f64 - count * gain * gain).max(0.0) / (count - 1.0);
    (gain, REACH * (variance / count).sqrt())
}
