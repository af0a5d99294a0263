//! Environments' states in a form that is the same for every back end and observation: for
//! checksums, cloning and checkpoints.

use serde_json::{Value, json};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::Batch;
use crate::backend::Rows;
use crate::host::bits::members;
use crate::scenario::fixes::{FIX_SLOT, MOST_FIXES};
use crate::scenario::launch::job;
use crate::scenario::record::plane::{START_COMPROMISED, START_ISOLATED};
use crate::scenario::record::{Record, history_range};
use crate::scenario::rules::Attacker;
use crate::scenario::stored::{record_from, stored_words};
use crate::{Error, Result};

/// Records are moved in pieces of about this many words.
const PIECE: usize = 4 << 20;

/// The whole states of some environments, random keys included: restored, they play on alike.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub(super) fingerprint: u64,
    /// The rule set and the game mode's settings that affect play.
    pub(super) settings: Value,
    pub(super) envs: usize,
    /// For each environment: its state, in the form of `scenario::stored`.
    pub(super) words: Vec<u32>,
    /// For each environment: what the `ranked` layout remembers. It changes no game, so under any
    /// other layout it is neither taken nor put back.
    pub(super) history: Vec<u32>,
}

impl Snapshot {
    /// The number of environments that it holds.
    pub fn envs(&self) -> usize {
        self.envs
    }
}

impl Batch {
    pub(super) fn envs_a_piece(&self) -> usize {
        (PIECE / self.layout().record_words as usize).max(1)
    }

    /// Reads the records of `envs`, in any order, a piece at a time, and maps each.
    pub(super) fn map_records<T: Send>(
        &mut self,
        envs: &[usize],
        map: impl Fn(Record) -> T + Sync,
        mut take: impl FnMut(T),
    ) -> Result<()> {
        self.wait()?;
        for piece in envs.chunks(self.envs_a_piece()) {
            let mut sorted = piece.to_vec();
            sorted.sort_unstable();
            sorted.dedup();
            let runs = self.runs(&sorted)?;
            let (words, layout) = (self.backend()?.read(Rows::Records, &runs)?, self.layout());
            let length = layout.record_words as usize;
            let record = |env| Record {
                layout,
                words: &words[sorted.partition_point(|other| other < env) * length..][..length],
            };
            crate::host::threads::map(piece.iter().collect(), |env| map(record(env)))
                .into_iter()
                .for_each(&mut take);
        }
        Ok(())
    }

    /// Changes every record on the host, then observes again.
    pub(super) fn edit_records(&mut self, edit: impl Fn(usize, &mut [u32])) -> Result<()> {
        let (piece, length) = (self.envs_a_piece(), self.layout().record_words as usize);
        for first in (0..self.envs).step_by(piece) {
            let envs = first..self.envs.min(first + piece);
            let mut words = self.backend()?.read(Rows::Records, std::slice::from_ref(&envs))?;
            envs.zip(words.chunks_mut(length)).for_each(|(env, record)| edit(env, record));
            self.backend()?.write(Rows::Records, first, &words)?;
        }
        self.launch(job::OBSERVE, None)
    }

    /// A hash of every environment's integer state, which is the same on every device.
    pub fn checksum(&mut self) -> Result<u64> {
        let (mut hash, all) = (Xxh3::new(), (0..self.envs).collect::<Vec<_>>());
        let scenario = self.game.scenario.clone();
        self.map_records(
            &all,
            |record| xxh3_64(bytemuck::cast_slice(&record.stored(&scenario))),
            |one| hash.update(&one.to_le_bytes()),
        )?;
        Ok(hash.digest())
    }

    fn settings(&self) -> Value {
        let mode = self.game_mode().to_json();
        let mut settings: Value = ["red", "blue", "game_rules", "on_reset", "rewards"]
            .into_iter()
            .map(|key| (key, mode[key].clone()))
            .collect();
        settings["rules"] = self.game_mode().rules().to_string().into();
        let (spec, layout) = (self.spec(), self.layout());
        let reward = spec.reward.as_deref().map(crate::scenario::reward::in_words);
        let red = (spec.players().attacker == Attacker::SineWave).then_some("sine-wave");
        let later = [layout.defenders.into(), layout.zoned.into(), red.into(), reward.into()];
        LATER_SETTINGS.into_iter().zip(later).for_each(|(name, value)| settings[name] = value);
        if let Some(rules) = spec.hooks() {
            settings["own_rules"] = rules.digest().into();
            for (name, default) in rules.settings() {
                settings["own"][name] = mode["own"].get(name).cloned().unwrap_or((*default).into());
            }
        }
        settings
    }

    /// Copies out the states of `envs`, in that order.
    pub fn snapshot(&mut self, envs: &[usize]) -> Result<Snapshot> {
        let scenario = self.game.scenario.clone();
        let mut words = Vec::with_capacity(envs.len() * stored_words(&scenario));
        let (mut history, place) = (Vec::new(), history_range(&scenario.layout));
        self.map_records(
            envs,
            |record| (record.stored(&scenario), record.words[place.clone()].to_vec()),
            |(state, remembered)| {
                words.extend(state);
                history.extend(remembered);
            },
        )?;
        Ok(Snapshot {
            fingerprint: self.game.scenario.fingerprint,
            settings: self.settings(),
            envs: envs.len(),
            words,
            history,
        })
    }

    /// Puts a snapshot's states into `envs`, in order, or its only state into all of them. The
    /// snapshot may come from another batch of the same game, on any device.
    pub fn restore(&mut self, snapshot: &Snapshot, envs: &[usize]) -> Result<()> {
        let refuse = |cause: String| Err(Error::input("the saved state", cause));
        // A state ends with its slots for fixes, of which the batch may have more or fewer.
        let own_room = self.layout().fix_room as usize;
        let least = stored_words(&self.game.scenario) - FIX_SLOT * own_room;
        let room = (snapshot.words.len() / snapshot.envs.max(1)).saturating_sub(least) / FIX_SLOT;
        let room = room.min(MOST_FIXES);
        let (scenario, runs) = (self.game.scenario.with_fix_room(room as u32)?, self.runs(envs)?);
        let (layout, length) = (&scenario.layout, stored_words(&scenario));
        let today = self.settings();
        let saved = completed(&snapshot.settings, &today);
        if let Some(path) = super::spec::first_difference(&saved, &today) {
            let draws_unstated = |settings: &Value| settings["on_reset"]["draw_unstated"] == true;
            let advice = if draws_unstated(&today) && !draws_unstated(&saved) {
                crate::game::NAME_YT_DEFAULT
            } else {
                ""
            };
            return refuse(format!("it is from a game in which {path} differs{advice}"));
        }
        if snapshot.fingerprint != scenario.fingerprint
            || snapshot.words.len() != snapshot.envs * length
        {
            return refuse("it is from other networks, entry or high-value nodes, or a batch built with another seed".into());
        }
        if ![1, envs.len()].contains(&snapshot.envs) {
            return refuse(format!("it holds {} environments, not {}", snapshot.envs, envs.len()));
        }
        let mut starts = false;
        for (index, state) in snapshot.words.chunks(length).enumerate() {
            let record = Record { layout, words: &record_from(&scenario, state) };
            if !record.is_sound(&scenario) {
                return refuse(format!("environment {index} is damaged"));
            }
            starts |= [START_COMPROMISED, START_ISOLATED]
                .iter()
                .any(|&plane| members(record.plane(plane)).next().is_some());
            starts |= record.header().isolated > 0 && !layout.isolation;
        }
        if starts {
            self.allow_starting_states()?;
        }
        self.make_room_for_fixes(room)?;
        let scenario = self.game.scenario.clone();
        let empty_slots = vec![0; stored_words(&scenario) - length];
        let remembered = snapshot.history.len() / snapshot.envs.max(1);
        let record_of = |(index, state): (usize, &[u32])| {
            let mut record = record_from(&scenario, &[state, &empty_slots].concat());
            let kept = &snapshot.history[index * remembered..][..remembered];
            let history = record[history_range(&scenario.layout)].iter_mut();
            history.zip(kept).for_each(|(word, &kept)| *word = kept);
            record
        };
        let mut states = snapshot.words.chunks(length).enumerate().cycle();
        let piece = self.envs_a_piece();
        for run in runs {
            for first in run.clone().step_by(piece) {
                let records = states.by_ref().take(piece.min(run.end - first)).flat_map(record_of);
                self.backend()?.write(Rows::Records, first, &records.collect::<Vec<_>>())?;
            }
        }
        self.launch(job::OBSERVE, None)
    }
}

/// What the first release's checkpoints don't hold, apart from false alarms.
const LATER_SETTINGS: [&str; 4] = ["defenders", "zones", "the kind of red", "reward"];

/// Gives the settings that an older checkpoint lacks the values that its game had.
fn completed(saved: &Value, today: &Value) -> Value {
    let mut saved = saved.clone();
    if saved["blue"].is_object() && saved.get("defenders").is_none() {
        saved["blue"]["false_alarm"] = json!({ "seen": 0, "attacked": 0 });
        let values = [json!(1), json!(false), Value::Null, Value::Null];
        LATER_SETTINGS.into_iter().zip(values).for_each(|(name, value)| saved[name] = value);
    }
    switch_off_absent(&mut saved, today);
    saved
}

/// A switch that a later release adds was off in every game before it.
fn switch_off_absent(saved: &mut Value, today: &Value) {
    let (Some(saved), Some(today)) = (saved.as_object_mut(), today.as_object()) else { return };
    for (key, value) in today {
        match saved.get_mut(key) {
            Some(group) => switch_off_absent(group, value),
            None if value.is_boolean() => drop(saved.insert(key.clone(), false.into())),
            None => {}
        }
    }
}
