//! What wins and loses an episode, and which of those ended it.

use ndarray::Array2;
use serde::Serialize;

use crate::scenario::hooks::Role;
use crate::{Batch, Result, State};

#[derive(Serialize)]
pub(super) struct Goal {
    /// Blue wins if it lasts so many.
    steps: u32,
    /// It loses if red takes a high-value node, its target, every node, or this share of them.
    high_value: bool,
    target: bool,
    all_nodes: bool,
    share: Option<f64>,
    /// Whether isolated nodes count towards that share.
    counts_isolated: bool,
    /// Whether the user's own rules can lose it too.
    own: bool,
}

#[derive(Serialize)]
#[serde(tag = "cause", rename_all = "snake_case")]
pub(super) enum Ending {
    Survived,
    HighValue { nodes: Vec<usize> },
    Target { nodes: Vec<usize> },
    AllNodes,
    Share,
    Own,
}

impl Goal {
    /// That of the episode which `state` is from.
    pub fn of(batch: &mut Batch, state: &State) -> Result<Self> {
        let steps = batch.numbers_of(0)?.max_steps;
        let (score, mode) = (&batch.game.scenario.rules.score, batch.game_mode());
        let path = |key: &str| format!("game_rules.blue_loss_condition.{key}");
        let limit = path("n_percent_nodes_lost.value");
        let share = state.settings.get(&limit).map(|values| values[0]).or(mode.number(&limit));
        Ok(Self {
            steps,
            high_value: score.lose_high_value && state.high_value.iter().any(|&is| is),
            target: score.lose_goal,
            own: batch.game.scenario.rules.hooks.has(Role::Loses),
            all_nodes: mode.flag(&path("all_nodes_lost")),
            share: share.filter(|_| mode.flag(&path("n_percent_nodes_lost.use"))),
            counts_isolated: score.counts_isolated,
        })
    }

    /// Blue does not act in a losing step, so the last state still shows why it lost.
    pub fn cause_of_loss(&self, state: &State) -> Ending {
        let fallen = |marked: &Array2<bool>, loses: bool| -> Vec<usize> {
            let is_lost = |&node: &usize| marked[[0, node]] && state.compromised[[0, node]];
            (0..marked.ncols()).filter(|node| loses && is_lost(node)).collect()
        };
        let prizes = fallen(&state.high_value, self.high_value);
        let targets = fallen(&state.target, self.target);
        let [held, present] = [&state.compromised, &state.present]
            .map(|flags| flags.iter().filter(|&&is| is).count() as f64);
        let nodes = state.compromised.iter().zip(&state.isolated);
        let down = nodes.filter(|&(&held, &cut)| held || cut && self.counts_isolated).count();
        let meets_share = self.share.is_some_and(|share| down as f64 / present >= share);
        if !prizes.is_empty() {
            Ending::HighValue { nodes: prizes }
        } else if !targets.is_empty() {
            Ending::Target { nodes: targets }
        } else if held == present && (self.all_nodes || meets_share) {
            Ending::AllNodes
        } else if meets_share {
            Ending::Share
        } else {
            Ending::Own
        }
    }
}
