//! A batch that plays single episodes, each under fixes of its own, and follows red through them.

use super::{Actions, Agent, AutoReset, Batch, Builder, Until};
use crate::Result;
use crate::backend::Rows;
use crate::host::bits::{bit, members};
use crate::scenario::Scenario;
use crate::scenario::fixes::FIX_SLOT;
use crate::scenario::launch::{Launch, job};
use crate::scenario::record::plane::{COMPROMISED, ENTRY, HIGH_VALUE};
use crate::scenario::record::{LOST, Record};
use crate::scenario::rules::NONE;
use crate::scenario::trail::*;

/// An edge that is cut, by its lower and its higher end, or a node that is hardened, twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Fix(pub [u32; 2]);

impl Fix {
    pub fn cut(a: u32, b: u32) -> Self {
        Self([a.min(b), a.max(b)])
    }

    pub fn harden(node: u32) -> Self {
        Self([node; 2])
    }

    pub fn is_cut(self) -> bool {
        self.0[0] != self.0[1]
    }
}

/// One episode to be played.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub fixes: &'a [Fix],
    /// It has the random draws of the environment of this index. So cases can share their luck.
    pub episode: u32,
}

/// How a case ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ending {
    pub is_lost: bool,
    pub steps: u32,
    /// The most nodes that red held at once.
    pub peak: u32,
    /// After a win, the least hops from a fallen node to one whose fall loses, up to [`OUT_OF_REACH`].
    pub hops_left: u32,
}

/// What a counted case drew and where red went, as its record has them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Trail {
    pub entry: Vec<u32>,
    /// The high-value nodes, and the target.
    pub prized: Vec<u32>,
    /// The way from outside to each of those that red held when blue lost.
    pub routes: Vec<Vec<u32>>,
}

pub(crate) struct Tracker {
    batch: Batch,
    agent: Agent,
    /// What was last put into the words of the fixes' slots, for every environment.
    slots: Vec<Vec<u32>>,
}

impl Tracker {
    /// Readies a game on one network for cases of up to `room` fixes.
    pub fn prepared(builder: Builder, agent: &Agent, room: usize) -> Builder {
        builder.agent(agent).autoreset(AutoReset::Disabled).with_trails(room)
    }

    /// The batch must have been [`prepared`](Self::prepared).
    pub fn new(batch: Batch, agent: &Agent) -> Self {
        let slots = vec![vec![0; batch.envs]; 2 * batch.layout().fix_room as usize];
        Self { batch, agent: agent.clone(), slots }
    }

    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    /// Puts a word into every record. The buffer of actions then has those that were there.
    fn swap(&mut self, at: usize, words: &[u32]) -> Result<()> {
        let seats = self.batch.layout().seats as usize;
        let rows: Vec<_> =
            words.iter().flat_map(|&word| std::iter::repeat_n(word, seats)).collect();
        let constant_action = at as u32;
        let launch =
            Launch { job: job::SWAP, constant_action, skipped_stages: 1, ..Launch::default() };
        self.batch.backend()?.write(Rows::Actions, 0, &rows)?;
        self.batch.backend()?.launch(launch, 1)
    }

    /// A word of the first `count` records, which is left as 0 in all.
    fn take(&mut self, at: usize, count: usize) -> Result<Vec<u32>> {
        self.swap(at, &vec![0; self.batch.envs])?;
        let rows = self.batch.backend()?.read(Rows::Actions, std::slice::from_ref(&(0..count)))?;
        Ok(rows.into_iter().step_by(self.batch.layout().seats as usize).collect())
    }

    fn set_fixes(&mut self, cases: &[Case]) -> Result<()> {
        for column in 0..self.slots.len() {
            let mut words = self.slots[column].clone();
            for (word, case) in words.iter_mut().zip(cases) {
                *word = case.fixes.get(column / 2).map_or(0, |fix| fix.0[column % 2] + 1);
            }
            if words != self.slots[column] {
                let slot = self.batch.layout().fixes_at as usize + FIX_SLOT * (column / 2);
                self.swap(slot + column % 2, &words)?;
                self.slots[column] = words;
            }
        }
        Ok(())
    }

    /// Plays up to one case in each environment. If `counts`, they make up the next
    /// [`traffic`](Self::traffic) and [`trails`](Self::trails). `progress` is told how many have ended.
    pub fn play(
        &mut self,
        seed: u64,
        cases: &[Case],
        counts: bool,
        progress: &mut dyn FnMut(u64) -> Result<()>,
    ) -> Result<Vec<Ending>> {
        let (envs, notes) = (self.batch.envs, self.batch.layout().trail_at as usize);
        let mut draws: Vec<_> = (0..).zip(cases).map(|(env, case)| env ^ case.episode).collect();
        let mut roles = vec![if counts { IS_COUNTED } else { 0 }; cases.len()];
        draws.resize(envs, 0);
        roles.resize(envs, SITS_OUT);
        self.set_fixes(cases)?;
        self.swap(notes + TRAIL_DRAWS, &draws)?;
        self.swap(notes + TRAIL_ROLE, &roles)?;
        // A rule may take nodes as an episode starts, so the counters are cleared only before that.
        self.batch.count_episodes(1)?;
        self.batch.reset_with_seed(seed)?;
        let (steps, mut told) = (Until::Steps(self.batch.plan().max_steps.into()), Ok(()));
        self.batch.drive(&mut Actions::Chosen(&self.agent), steps, &mut |done| {
            told = progress(done);
            told.is_ok() && done < cases.len() as u64
        })?;
        told?;
        let totals = self.batch.totals()?;
        let closest = self.take(notes + TRAIL_CLOSEST, cases.len())?;
        let endings = totals.iter().zip(closest).map(|(totals, closest)| Ending {
            is_lost: totals.wins == 0,
            steps: totals.steps as u32,
            peak: closest % (1 << HOPS_SHIFT),
            hops_left: closest >> HOPS_SHIFT,
        });
        Ok(endings.collect())
    }

    /// For each list of nodes, whether any of them fell in each of the first `count` cases that were
    /// played last. Their records forget it, so ask only once.
    pub fn any_fell(&mut self, lists: &[Vec<u32>], count: usize) -> Result<Vec<Vec<bool>>> {
        let mut by_word = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (list, nodes) in lists.iter().enumerate() {
            for &node in nodes {
                by_word.entry(node as usize / 32).or_default().push((list, bit(node)));
            }
        }
        let fallen_at = self.batch.layout().trail_at as usize + TRAIL_NOTES;
        let mut fell = vec![vec![false; count]; lists.len()];
        for (word, wanted) in by_word {
            let fallen = self.take(fallen_at + word, count)?;
            for (list, mask) in wanted {
                fell[list].iter_mut().zip(&fallen).for_each(|(any, it)| *any |= it & mask != 0);
            }
        }
        Ok(fell)
    }

    /// The counters of every node and arc, summed over the cases that were played last.
    pub fn traffic(&mut self) -> Result<Vec<u32>> {
        self.batch.backend()?.traffic()
    }

    /// The trails of the first `count` of those cases.
    pub fn trails(&mut self, count: usize) -> Result<Vec<Trail>> {
        let (scenario, mut trails) = (self.batch.game.scenario.clone(), Vec::new());
        let envs: Vec<_> = (0..count).collect();
        self.batch.map_records(
            &envs,
            |record| trail_of(&scenario, record),
            |one| trails.push(one),
        )?;
        Ok(trails)
    }
}

fn trail_of(scenario: &Scenario, record: Record) -> Trail {
    let Scenario { layout, tables, .. } = scenario;
    let came_by = &record.words[(layout.trail_at + layout.words) as usize + TRAIL_NOTES..];
    let sources = &tables.words[(layout.arcs_at + layout.nodes + 1) as usize..];
    let mut prized: Vec<_> = members(record.plane(HIGH_VALUE)).collect();
    let goal = tables.graphs[0].goal;
    prized.extend((goal != NONE && !prized.contains(&goal)).then_some(goal));
    let held = record.plane(COMPROMISED);
    let is_lost = |node: &&u32| {
        record.header().ending == LOST && held[**node as usize / 32] >> (**node % 32) & 1 == 1
    };
    let route = |&end: &u32| {
        let before = |&node: &u32| sources.get(came_by[node as usize] as usize).copied();
        let mut route: Vec<_> = std::iter::successors(Some(end), before).collect();
        route.reverse();
        route
    };
    let routes = prized.iter().filter(is_lost).map(route).collect();
    Trail { entry: members(record.plane(ENTRY)).collect(), prized, routes }
}
