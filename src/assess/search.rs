//! The search for a plan.
//!
//! A plan grows by *moves*: single changes, or a few that help only together. The device's counts say
//! of every change how often red's winning routes pass it. The moves that score best there run a
//! *race*, and its winner must prove itself in fresh episodes.

use indexmap::IndexSet;

use super::harm::{Gain, Harm};
use super::lab::{Lab, Survey};
use super::min_cut::Cutter;
use super::options::Options;
use super::simple_rules::SimpleRules;
use crate::batch::Fix;
use crate::{Network, Result};

/// The single changes in a race, and the groups.
const SINGLES: usize = 48;
const GROUPS: usize = 16;
/// So many of the first entrants sit through the early rounds, whose few episodes could drop them
/// by bad luck. The counts that put them first rest on many more.
const FAVOURITES: usize = 4;
/// The work of a round of a race, and of each side of a proof, in units of a figure's episodes.
const ROUND: usize = 2;
const PROOF: usize = 2;
/// From fewer episodes than these, an interval can't be trusted.
const LEAST_FOR_BOUNDS: usize = 32;
/// So many of the most blamed links are tried in pairs.
const PAIRED: usize = 4;
/// The routes whose ends get minimum cuts.
const ROUTES: usize = 4;

/// About the most work that a search for so many changes takes, in the same units.
pub(super) fn cost(changes: usize) -> usize {
    let race = 1 + ROUND * (SINGLES + GROUPS).ilog2() as usize + 2 * PROOF;
    if changes == 0 { 0 } else { (changes + 1) * (race + 1) }
}

pub(super) struct Search<'a, 'b, 'c> {
    pub lab: &'a mut Lab<'b, 'c>,
    pub network: &'a Network,
    pub options: &'a Options,
}

/// A plan with those of `more` that it lacks, up to `room` changes in all.
fn joined(plan: &[Fix], more: &[Fix], room: usize) -> Vec<Fix> {
    let new = more.iter().filter(|fix| !plan.contains(fix));
    plan.iter().chain(new).take(room).copied().collect()
}

/// The first of every list, then the second of every list, and so on, with none twice.
fn in_turns(lists: &[Vec<Fix>]) -> IndexSet<Fix> {
    let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
    (0..longest).flat_map(|at| lists.iter().filter_map(move |list| list.get(at).copied())).collect()
}

impl Search<'_, '_, '_> {
    /// A plan of up to `room` changes, which starts with the user's `own`.
    pub fn plan(&mut self, own: &[Fix], room: usize, rules: &SimpleRules) -> Result<Vec<Fix>> {
        if own.len() == room {
            return Ok(own.to_vec());
        }
        let mut groups = Vec::new();
        let grown = self.grow(own.to_vec(), room, &mut groups)?;
        // Growing can miss a plan that is good only as a whole, or whose every change is slight.
        let survey = self.lab.survey(&grown)?;
        let blamed = [true, false].map(|cuts| self.most_blamed(&survey, &grown, cuts, room));
        let additions = blamed.iter().chain(rules.orders()).map(|more| joined(&grown, more, room));
        let others = groups.iter().chain(rules.orders()).map(|more| joined(own, more, room));
        let rivals: IndexSet<_> = additions.chain(others).filter(|it| *it != grown).collect();
        let best = self.improved(&grown, Vec::from_iter(rivals), &survey, |_| 1.0)?;
        let pruned = self.pruned(best.unwrap_or_else(|| grown.clone()), own.len())?;
        if pruned == grown { Ok(grown) } else { self.grow(pruned, room, &mut Vec::new()) }
    }

    /// Adds moves until the plan is full, or none helps. `groups` gets those that could be the first.
    fn grow(
        &mut self,
        mut plan: Vec<Fix>,
        room: usize,
        groups: &mut Vec<Vec<Fix>>,
    ) -> Result<Vec<Fix>> {
        let start = plan.len();
        while plan.len() < room {
            let survey = self.lab.survey(&plan)?;
            let together = self.groups(&survey, &plan, room - plan.len());
            if plan.len() == start {
                groups.clone_from(&together);
            }
            let singles = self.singles(&survey, &plan).into_iter().map(|fix| vec![fix]);
            let plans: IndexSet<_> =
                singles.chain(together).map(|it| joined(&plan, &it, room)).collect();
            let added = |longer: &[Fix]| (longer.len() - plan.len()) as f64;
            match self.improved(&plan, Vec::from_iter(plans), &survey, added)? {
                Some(longer) => plan = longer,
                None => break,
            }
        }
        Ok(plan)
    }

    /// The changes that a plan lacks, by their score. A hardening counts by how much it hardens.
    fn ranked(&self, plan: &[Fix], cuts: bool, count: usize, by: impl Fn(Fix) -> f64) -> Vec<Fix> {
        let slack = |fix: Fix| if cuts { 1 } else { self.options.slack[fix.0[0] as usize] };
        let score = |fix| if plan.contains(&fix) { 0.0 } else { by(fix) * f64::from(slack(fix)) };
        self.options.best(cuts, count, score)
    }

    fn most_blamed(&self, survey: &Survey, plan: &[Fix], cuts: bool, count: usize) -> Vec<Fix> {
        // Where blue seldom loses, what red uses at all breaks the ties.
        let score = |fix| survey.traffic.blame(fix) + survey.traffic.uses(fix);
        self.ranked(plan, cuts, count, score)
    }

    /// The single changes that are worth a race, the likeliest first.
    fn singles(&self, survey: &Survey, plan: &[Fix]) -> IndexSet<Fix> {
        let blamed = [true, false].map(|cuts| self.most_blamed(survey, plan, cuts, SINGLES));
        let used = |cuts| self.ranked(plan, cuts, SINGLES / 8, |fix| survey.traffic.uses(fix));
        let (blamed, mut singles) = (in_turns(&blamed), IndexSet::new());
        singles.extend(blamed.iter().take(SINGLES * 3 / 4));
        singles.extend(in_turns(&[true, false].map(used)).into_iter().chain(blamed));
        singles.truncate(SINGLES);
        singles
    }

    /// Sets of up to `most` cuts that may help only together: minimum cuts between where red got in
    /// and what it was after, and pairs of the most blamed links.
    fn groups(&self, survey: &Survey, plan: &[Fix], most: usize) -> Vec<Vec<Fix>> {
        let lost = survey.trails.iter().filter(|trail| !trail.routes.is_empty());
        let mut ends = IndexSet::new();
        ends.extend(survey.trails.first().map(|trail| (&trail.entry[..], &trail.prized[..])));
        for trail in lost {
            let route = &trail.routes[0];
            for sources in [&trail.entry[..], &route[..1]] {
                let sinks = [&trail.prized[..], &route[route.len() - 1..]];
                ends.extend(sinks.map(|sinks| (sources, sinks)));
            }
        }
        let mut cutter = Cutter::new(self.network, Some(self.options), plan);
        let mut groups = IndexSet::<Vec<Fix>>::new();
        for (sources, sinks) in ends.into_iter().take(4 * ROUTES) {
            let cuts = cutter.cuts(sources, sinks, most).into_iter().filter(|cut| !cut.is_empty());
            groups.extend(cuts.map(|arcs| arcs.iter().map(|&(a, b)| Fix::cut(a, b)).collect()));
        }
        let blame = |group: &Vec<Fix>| {
            group.iter().map(|&fix| survey.traffic.blame(fix)).sum::<f64>() / group.len() as f64
        };
        groups.sort_by(|a, b| blame(b).total_cmp(&blame(a)));
        groups.truncate(GROUPS - PAIRED * (PAIRED - 1) / 2);
        let blamed = self.most_blamed(survey, plan, true, if most > 1 { PAIRED } else { 0 });
        for (at, &second) in blamed.iter().enumerate() {
            groups.extend(blamed[..at].iter().map(|&first| vec![first, second]));
        }
        groups.into_iter().collect()
    }

    /// The rival that gains most over `plan` for its `price`, if it then proves better in fresh
    /// episodes. The survey is that of `plan`.
    fn improved(
        &mut self,
        plan: &[Fix],
        rivals: Vec<Vec<Fix>>,
        survey: &Survey,
        price: impl Fn(&[Fix]) -> f64,
    ) -> Result<Option<Vec<Fix>>> {
        let harm = Harm::among(self.lab.scenario(), &survey.endings);
        if survey.endings.iter().all(|ending| harm.of(ending) == 0.0) {
            return Ok(None);
        }
        let Some(winner) = self.race(plan, rivals, harm.for_ranking(), price)? else {
            return Ok(None);
        };
        // A first look settles a clear case. Its bar is high, so that looking twice adds little luck.
        let (mut gain, both) = (Gain::default(), [plan.to_vec(), winner.clone()]);
        let first_look = self.lab.episodes / 2;
        for each in [first_look, PROOF * self.lab.episodes - first_look] {
            let seed = self.lab.fresh_seed();
            let endings = self.lab.play(seed, &both, each)?;
            gain = gain.plus(harm.gain(&endings[0], &endings[1]));
            if gain.mean() > 1.5 * gain.interval() {
                break;
            }
        }
        // Only a longer plan asks more of anyone, and so needs to be better beyond doubt.
        let is_free = winner.len() <= plan.len() && gain.mean() > 0.0;
        Ok((is_free || gain.is_beyond_its_interval()).then_some(winner))
    }

    /// Successive halving. In each round all play the same episodes, and the worse half leaves.
    /// So does any whose whole interval lies below another's.
    fn race(
        &mut self,
        plan: &[Fix],
        rivals: Vec<Vec<Fix>>,
        harm: Harm,
        price: impl Fn(&[Fix]) -> f64,
    ) -> Result<Option<Vec<Fix>>> {
        let mut field: Vec<_> = (0..rivals.len()).map(|index| (index, Gain::default())).collect();
        while field.len() > 1 {
            let mut plans: Vec<_> = field.iter().map(|&(index, _)| rivals[index].clone()).collect();
            plans.push(plan.to_vec());
            let (seed, each) = (self.lab.fresh_seed(), ROUND * self.lab.episodes / plans.len());
            let endings = self.lab.play(seed, &plans, each.max(2))?;
            for ((_, gain), after) in field.iter_mut().zip(&endings) {
                *gain = gain.plus(harm.gain(&endings[plans.len() - 1], after));
            }
            let staying = field.len().div_ceil(2);
            let rank = |&(index, gain): &(usize, Gain)| match index < FAVOURITES {
                true if staying >= 2 * FAVOURITES => f64::INFINITY,
                _ => gain.mean() / price(&rivals[index]),
            };
            field.sort_by(|a, b| rank(b).total_cmp(&rank(a)).then(a.0.cmp(&b.0)));
            field.truncate(staying);
            let bound = |&(index, gain): &(usize, Gain), side: f64| {
                (gain.mean() + side * gain.interval()) / price(&rivals[index])
            };
            let to_beat = field.iter().map(|entrant| bound(entrant, -1.0)).fold(f64::MIN, f64::max);
            field.retain(|entrant| bound(entrant, 1.0) >= to_beat || each < LEAST_FOR_BOUNDS);
        }
        Ok(field.first().map(|&(index, _)| rivals[index].clone()))
    }

    /// Drops each change after the first `kept` that the others have made useless.
    fn pruned(&mut self, mut plan: Vec<Fix>, kept: usize) -> Result<Vec<Fix>> {
        if plan.len() < kept + 2 {
            return Ok(plan);
        }
        let (seed, each) = (self.lab.fresh_seed(), self.lab.episodes);
        let with_all = self.lab.play(seed, &[plan.clone()], each)?.remove(0);
        let harm = Harm::among(self.lab.scenario(), &with_all);
        for at in (kept..plan.len()).rev() {
            let shorter = [&plan[..at], &plan[at + 1..]].concat();
            let without = self.lab.play(seed, std::slice::from_ref(&shorter), each)?;
            let gain = harm.gain(&without[0], &with_all);
            if gain.mean() + gain.interval() <= 0.0 {
                plan = shorter;
            }
        }
        Ok(plan)
    }
}
