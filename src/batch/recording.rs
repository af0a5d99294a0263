//! What a recording needs of a batch beyond its public interface.

use std::ops::Range;

use super::{Batch, Snapshot};
use crate::backend::Rows;
use crate::host::words::to_two;
use crate::scenario::actions::ActionKind::{MakeNodeSafe, RestoreNode};
use crate::scenario::draws::philox;
use crate::scenario::record::{Header, Record, cleaned_in, header_mut, history_range};
use crate::{REWARD_TERMS, Result};

impl Batch {
    /// The global indices of its environments.
    pub(crate) fn global_envs(&self) -> Range<usize> {
        self.first_env..self.first_env + self.envs
    }

    /// Whether any environment has a skill for red, a starting state or cuts, which resets keep.
    pub(crate) fn has_own_settings(&mut self) -> Result<bool> {
        let mut any = self.layout().starts || self.layout().fix_room > 0;
        let all: Vec<_> = (0..self.envs).collect();
        self.map_records(&all, |record| record.header().own_skill != 0, |own| any |= own)?;
        Ok(any)
    }

    /// Takes the states of `envs` from a batch with another layout, in which they have just been reset.
    pub(crate) fn mirror_reset(&mut self, played: &mut Batch, envs: &[usize]) -> Result<()> {
        self.restore(&Snapshot { history: Vec::new(), ..played.snapshot(envs)? }, envs)
    }

    /// Takes every state from that batch after its next step, which it must report the terms of.
    /// What `ranked` remembers depends on the list that was shown, so this batch keeps its own.
    pub(crate) fn mirror_step(&mut self, played: &mut Batch) -> Result<()> {
        let (all, mut history) = (Vec::from_iter(0..self.envs), Vec::new());
        let place = history_range(self.layout());
        if !place.is_empty() {
            let own = |record: Record| record.words[place.clone()].to_vec();
            self.map_records(&all, own, |words| history.extend(words))?;
            let frame = played.read()?;
            let column = |name| REWARD_TERMS.iter().position(|&term| term == name);
            let columns = ["kind", "node", "step"].map(|name| column(name).expect("it is a term"));
            for terms in (0..).map_while(|seat| frame.reward_terms_of(seat)) {
                for (own, terms) in history.chunks_mut(place.len()).zip(terms.rows()) {
                    let [kind, node, step] = columns.map(|column| terms[column].cast_unsigned());
                    if [RestoreNode as u32, MakeNodeSafe as u32].contains(&kind) {
                        own[node as usize] = cleaned_in(step);
                    }
                }
            }
        }
        self.restore(&Snapshot { history, ..played.snapshot(&all)? }, &all)
    }

    /// The first environment's clock of the sine-wave red.
    pub(crate) fn wave_time(&mut self) -> Result<u32> {
        let mut time = 0;
        self.map_records(&[0], |record| record.header().wave_time, |own| time = own)?;
        Ok(time)
    }

    /// Resets a batch of one to an episode that `seed` gives the environment with this global index.
    pub(crate) fn reset_as(
        &mut self,
        seed: u64,
        index: u32,
        episode: u32,
        wave_time: Option<u32>,
    ) -> Result<()> {
        let (graphs, columns) = (self.layout().graphs, self.game.scenario.varying.columns);
        let [low, high, ..] = philox([index, 0, 0, 0], to_two(seed));
        // A reset counts on by one episode. Episode 0 comes first, since it draws red's wave.
        self.reset_after(|header| {
            (header.key, header.episode) = ([low, high], u32::MAX);
            (header.graph, header.column) = (index % graphs, index % columns);
        })?;
        let Some(before) = episode.checked_sub(1) else { return Ok(()) };
        self.reset_after(|header| {
            (header.episode, header.wave_time) = (before, wave_time.unwrap_or(header.wave_time));
        })
    }

    /// Between the edit and the reset the record is no game, so nothing observes it.
    fn reset_after(&mut self, edit: impl Fn(&mut Header)) -> Result<()> {
        let mut record = self.backend()?.read(Rows::Records, std::slice::from_ref(&(0..1)))?;
        edit(header_mut(&mut record));
        self.backend()?.write(Rows::Records, 0, &record)?;
        self.reset()
    }
}

impl Snapshot {
    /// Those of its states that lie in `envs`.
    pub(crate) fn part(&self, envs: Range<usize>) -> Self {
        let [start, end] = [envs.start, envs.end].map(|env| env.min(self.envs));
        let [words, history] = [&self.words, &self.history].map(|all| {
            let length = all.len() / self.envs.max(1);
            all[start * length..end * length].to_vec()
        });
        Self { envs: end - start, words, history, settings: self.settings.clone(), ..*self }
    }
}
