//! Plays one episode, and keeps what happened in each of its steps.

use std::path::Path;

use serde::Serialize;

use super::changes::Changes;
use super::goal::{Ending, Goal};
use super::scene::words_and_fields;
use super::step::{Narrator, Step};
use crate::batch::{Needs, Player, Until, Watcher};
use crate::scenario::rules::Rules;
use crate::{Batch, Network, Result, State};

/// About what a page spends on a step, beside its changes, and on each action in it.
const BYTES_TO_TELL: usize = 80;

/// What a replay's title says that its batch can't.
pub(crate) struct Caption {
    /// Who plays blue, and who red.
    pub players: [String; 2],
    pub seed: u64,
    /// The environment's global index.
    pub env: usize,
    pub episode: u32,
}

/// A replay ends at whichever comes first, if its episode has not ended by then.
pub(crate) struct Limits {
    pub steps: u64,
    /// What the steps take to keep.
    pub bytes: usize,
}

/// How the picture changes at the start of the episode, or in one step.
#[derive(Serialize)]
pub(super) struct Update {
    pub changes: Changes,
    /// The two ends of each slot's edge, or -1.
    pub decoys: Vec<i32>,
    /// Red's location, or -1.
    red: i32,
    #[serde(flatten)]
    step: Option<Step>,
}

/// One episode, ready to be saved as a page or an animation.
pub(crate) struct Replay {
    pub(super) title: String,
    pub(super) subtitle: String,
    pub(super) network: Network,
    pub(super) rules: Rules,
    /// The first decoy slot, which in a pool follows the nodes of the largest network.
    pub(super) first_slot: usize,
    pub(super) width: usize,
    /// The fields of the user's own rules. Each has `width` words, after those of the nodes.
    pub(super) fields: Vec<String>,
    /// Those whose actions are told one by one. Each action of a lone defender counts as one.
    pub(super) defenders: usize,
    pub(super) actions_per_step: usize,
    /// Whether each has a zone of its own.
    pub(super) is_zoned: bool,
    pub(super) goal: Goal,
    pub(super) updates: Vec<Update>,
    pub(super) ending: Option<Ending>,
    pub steps: usize,
    /// Whether the episode ended within the steps that are shown.
    pub is_whole: bool,
    /// Whether it was ended by its size.
    pub is_full: bool,
}

/// Notes what changes in each step of a batch of one environment.
struct Follower<'a> {
    narrator: Narrator,
    goal: Goal,
    /// The state after the latest step, and its word for each node.
    state: State,
    words: Vec<u32>,
    updates: Vec<Update>,
    bytes_left: usize,
    ending: Option<Ending>,
    progress: &'a mut dyn FnMut(usize) -> Result<()>,
}

impl Watcher for Follower<'_> {
    fn needs(&self) -> Needs {
        Needs::EveryStep
    }

    fn pause(&mut self, batch: &mut Batch, steps: u64) -> Result<bool> {
        let (frame, state) = (batch.read()?, batch.state()?);
        let (played, words) =
            (self.narrator.tell(&frame, &self.state, &state)?, words_and_fields(&state));
        let update = update(&state, &self.words, &words, Some(played));
        let bytes = update.changes.bytes()
            + size_of_val(&update.decoys[..])
            + BYTES_TO_TELL * (1 + batch.plan().defenders);
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
        self.updates.push(update);
        if frame.lost()[0] {
            self.ending = Some(self.goal.cause_of_loss(&state));
        } else if frame.won()[0] {
            self.ending = Some(Ending::Survived);
        }
        (self.state, self.words) = (state, words);
        (self.progress)(steps as usize).map(|()| self.ending.is_none() && self.bytes_left > 0)
    }
}

impl Replay {
    /// Plays a batch of one environment, which reports reward terms and does not reset itself,
    /// until its episode ends. `progress` is told the steps so far.
    pub fn play(
        batch: &mut Batch,
        player: &mut dyn Player,
        caption: &Caption,
        limits: Limits,
        progress: &mut dyn FnMut(usize) -> Result<()>,
    ) -> Result<Self> {
        let rules = batch.game.scenario.rules.clone();
        let (narrator, state) = (Narrator::new(batch)?, batch.state()?);
        let (goal, words) = (Goal::of(batch, &state)?, words_and_fields(&state));
        let updates = vec![update(&state, &vec![0; words.len()], &words, None)];
        let mut follower = Follower {
            narrator,
            goal,
            state,
            words,
            updates,
            bytes_left: limits.bytes,
            ending: None,
            progress,
        };
        batch.drive(player, Until::Steps(limits.steps), &mut follower)?;
        let Follower { goal, state, updates, bytes_left, ending, .. } = follower;
        let network = batch.network_in_play(0)?;
        let Caption { players: [blue, red], seed, env, episode } = caption;
        let (mode, rule_set) = (batch.game_mode().label(), batch.game_mode().rules());
        let (defenders, layout) = (batch.plan().defenders, batch.layout());
        let actions_per_step = batch.plan().actions_per_step;
        let settings = state
            .settings
            .iter()
            .map(|(path, value)| format!(" {path} is {}.", (value[0] * 1e6).round() / 1e6));
        Ok(Self {
            title: format!(
                "Blue ({blue}) against red ({red}) in game mode {mode}, environment {env}"
            ),
            subtitle: format!(
                "Network {}, {rule_set} rules, seed {seed}, episode {episode}.{}",
                network.label(),
                settings.collect::<String>()
            ),
            network,
            rules,
            first_slot: batch.plan().nodes,
            width: state.present.ncols(),
            fields: state.own.keys().cloned().collect(),
            defenders,
            actions_per_step,
            is_zoned: layout.zoned,
            goal,
            steps: updates.len() - 1,
            is_whole: ending.is_some(),
            is_full: ending.is_none() && bytes_left == 0,
            updates,
            ending,
        })
    }

    /// Writes an animation if the name ends in `.gif`, and otherwise a page.
    pub fn save(&self, path: &Path) -> Result<()> {
        let is_gif = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gif"));
        crate::host::output::replace(path, |out| {
            if is_gif { self.write_animation(out) } else { self.write_page(out) }
        })
    }
}

fn update(state: &State, before: &[u32], after: &[u32], step: Option<Step>) -> Update {
    Update {
        changes: Changes::between(before, after),
        decoys: state.decoy_edges.iter().copied().collect(),
        red: state.red_location[0],
        step,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::batch::Actions;
    use crate::{Device, GameMode};

    #[test]
    fn frequent_alarms_take_a_byte_each_and_end_the_replay_at_its_limit() {
        let rules = [
            ("blue.false_alarm.seen", 0.5.into()),
            ("game_rules.blue_loss_condition.high_value_node_lost", false.into()),
        ];
        let mode = GameMode::load("default").unwrap().with_overrides(rules).unwrap();
        let builder = Batch::builder().network(Network::load("ring:nodes=2000").unwrap());
        let builder = builder.game_mode(mode).reward_terms(true).device(Device::Cpu);
        // Each scan ends the alarms, so half of the nodes change in every step.
        let (mut batch, scanning) = (builder.build().unwrap(), "constant:0".parse().unwrap());
        let caption = Caption { players: Default::default(), seed: 0, env: 0, episode: 0 };
        let (player, limits) =
            (&mut Actions::Chosen(&scanning), Limits { steps: 99, bytes: 12_000 });
        let replay = Replay::play(&mut batch, player, &caption, limits, &mut |_| Ok(())).unwrap();
        assert!(replay.is_full && !replay.is_whole);
        assert!((9..=12).contains(&replay.steps), "{}", replay.steps);
        let mut words = vec![0; replay.width];
        replay.updates.iter().for_each(|update| update.changes.apply(&mut words));
        assert_eq!(words, words_and_fields(&batch.state().unwrap()));
    }
}
