//! The search for a plan.
//!
//! Every step is alike: rivals of the plan run a *race*, and its winner takes the plan's place if it
//! proves itself in fresh episodes. The rivals are longer plans, the simple rules' plans, or the plan
//! with one change swapped.

use std::collections::BTreeSet;

use super::harm::Harm;
use super::lab::{Lab, Survey};
use super::moves::{MOST_MOVES, Moves};
use super::options::Options;
use super::simple_rules::SimpleRules;
use super::trial::{Estimate, Rival, Trial};
use crate::batch::Fix;
use crate::{Network, Result};

/// The work of a round of a race, and the most of a proof, in the lab's units.
#[derive(Clone, Copy)]
struct Effort {
    round: usize,
    proof: usize,
}

const FOR_A_MOVE: Effort = Effort { round: 2, proof: 4 };
/// The findings will compare whole plans, so the search must tell them apart at least as finely.
const FOR_WHOLE_PLANS: Effort = Effort { round: 5, proof: 8 };
/// One in so many stays after a round.
const THINNING: usize = 3;
/// The minimum cuts that challenge a plan as a whole.
const BARRIERS: usize = 4;

/// About the most work that a search for so many changes takes, in the same units.
pub(super) fn cost(changes: usize) -> usize {
    let step = |Effort { round, proof }, rivals: usize| {
        1 + round * (rivals.ilog(THINNING) as usize + 1) + proof
    };
    let moves = (changes + changes.div_ceil(2)) * step(FOR_A_MOVE, MOST_MOVES);
    if changes == 0 { 0 } else { moves + step(FOR_WHOLE_PLANS, 16) + changes + 2 }
}

pub(super) struct Search<'a, 'b, 'c> {
    pub lab: &'a mut Lab<'b, 'c>,
    pub network: &'a Network,
    pub options: &'a Options,
    pub rules: &'a SimpleRules,
    /// The user's changes, with which every plan starts.
    pub own: &'a [Fix],
}

impl<'a> Search<'a, '_, '_> {
    /// A plan of up to `room` changes.
    pub fn plan(&mut self, room: usize) -> Result<Vec<Fix>> {
        if self.own.len() == room {
            return Ok(self.own.to_vec());
        }
        let survey = self.lab.survey(self.own)?;
        let mut barriers = self.moves(self.own, &survey).barriers(room - self.own.len());
        barriers.truncate(BARRIERS);
        let grown = self.grown(self.own.to_vec(), room)?;
        // Growing can miss a plan that is good only as a whole, or whose every change is slight.
        let best = self.challenged(grown.clone(), room, &barriers)?;
        let best = self.weighed(best)?;
        let mut plan = self.swapped(best)?;
        if plan.iter().any(|fix| !grown.contains(fix)) || plan.len() < grown.len() {
            plan = self.grown(plan, room)?;
        }
        // A plan that ends early is shown beside shorter rules than it has met.
        let length = plan.len();
        if length < room { self.challenged(plan, length, &[]) } else { Ok(plan) }
    }

    fn moves<'m>(&self, plan: &'m [Fix], survey: &'m Survey) -> Moves<'m>
    where
        'a: 'm,
    {
        Moves { network: self.network, options: self.options, plan, survey }
    }

    /// The survey of a plan, and how its rivals are measured. There is none if it leaves no harm.
    fn surveyed(&mut self, plan: &[Fix]) -> Result<Option<(Survey, Harm)>> {
        let survey = self.lab.survey(plan)?;
        let harm = Harm::among(self.lab.scenario(), &survey.endings);
        Ok(survey.endings.iter().any(|ending| harm.of(ending) > 0.0).then_some((survey, harm)))
    }

    /// The plan with whichever of these moves gains most for each of its changes.
    fn best_move(
        &mut self,
        plan: &[Fix],
        moves: impl Iterator<Item = Vec<Fix>>,
        harm: Harm,
    ) -> Result<Option<Vec<Fix>>> {
        let longer = moves.map(|more| self.options.joined(plan, more, usize::MAX)).collect();
        let added = |longer: &[Fix]| (longer.len() - plan.len()) as f64;
        self.race(plan, longer, harm, FOR_A_MOVE, added)
    }

    /// Adds moves until the plan is full, or none helps.
    fn grown(&mut self, mut plan: Vec<Fix>, room: usize) -> Result<Vec<Fix>> {
        while plan.len() < room {
            let Some((survey, harm)) = self.surveyed(&plan)? else { break };
            let (moves, most) = (self.moves(&plan, &survey), room - plan.len());
            let pairs = if most > 1 { moves.pairs() } else { Vec::new() };
            let all = moves.singles().chain(moves.barriers(most)).chain(pairs);
            match self.best_move(&plan, all, harm)? {
                Some(longer) if self.proves(&plan, &longer, harm, FOR_A_MOVE)? => plan = longer,
                _ => break,
            }
        }
        Ok(plan)
    }

    /// The best of a plan, the simple rules' plans, the `others`, and longer versions of itself.
    fn challenged(&mut self, plan: Vec<Fix>, room: usize, others: &[Vec<Fix>]) -> Result<Vec<Fix>> {
        if room == self.own.len() {
            return Ok(plan);
        }
        let Some((survey, harm)) = self.surveyed(&plan)? else { return Ok(plan) };
        let blamed = [true, false].map(|cuts| self.moves(&plan, &survey).most_blamed(cuts, room));
        let joined = |start, more: &Vec<Fix>| self.options.joined(start, more.clone(), room);
        let whole = self.rules.orders().chain(others).map(|more| joined(self.own, more));
        let longer = blamed.iter().chain(self.rules.orders()).map(|more| joined(&plan, more));
        let rivals = whole.chain(longer).collect();
        Ok(match self.race(&plan, rivals, harm, FOR_WHOLE_PLANS, |_| 1.0)? {
            Some(best) if self.proves(&plan, &best, harm, FOR_WHOLE_PLANS)? => best,
            _ => plan,
        })
    }

    /// Puts first the changes that would be missed most, and drops those that wouldn't be at all.
    fn weighed(&mut self, plan: Vec<Fix>) -> Result<Vec<Fix>> {
        let found = &plan[self.own.len()..];
        if found.len() < 2 {
            return Ok(plan);
        }
        let harm =
            self.lab.survey(&plan).map(|it| Harm::among(self.lab.scenario(), &it.endings))?;
        let mut shorter = Rival::all(found.iter().map(|&fix| without(&plan, fix)));
        let work = (found.len() + 1) * self.lab.unit;
        Trial::new(&plan, harm).run(self.lab, &mut shorter, work)?;
        shorter.sort_by(|a, b| a.gain.mean().total_cmp(&b.gain.mean()));
        let mut kept = self.own.to_vec();
        kept.extend(shorter.iter().map(|rival| found[rival.place]));
        // Of two changes that do the same, each seems useless until the other has gone.
        let loses_nothing = |gain: Estimate| gain.mean() >= gain.interval();
        for rival in shorter.iter().rev().filter(|rival| loses_nothing(rival.gain)) {
            let (fewer, work) = (without(&kept, found[rival.place]), 2 * self.lab.unit);
            if loses_nothing(Trial::new(&kept, harm).settle(self.lab, &fewer, work)?) {
                kept = fewer;
            }
        }
        Ok(kept)
    }

    /// Chooses each change of the plan's later half anew, now that the others are known.
    fn swapped(&mut self, mut plan: Vec<Fix>) -> Result<Vec<Fix>> {
        let found = plan.len() - self.own.len();
        for at in (plan.len() - found.div_ceil(2)..plan.len()).rev() {
            let rest = without(&plan, plan[at]);
            let Some((survey, harm)) = self.surveyed(&rest)? else { continue };
            let moves = self.moves(&rest, &survey);
            let all = [vec![plan[at]]].into_iter().chain(moves.singles());
            let Some(mut other) = self.best_move(&rest, all, harm)? else { continue };
            other[at..].rotate_right(1);
            if other != plan && self.proves(&plan, &other, harm, FOR_A_MOVE)? {
                plan = other;
            }
        }
        Ok(plan)
    }

    /// The rival that gains most over `plan` for its `price`. After each round most leave, and so does
    /// any that is clearly worse than another, or than the plan. The likeliest rivals must come first.
    fn race(
        &mut self,
        plan: &[Fix],
        rivals: Vec<Vec<Fix>>,
        harm: Harm,
        effort: Effort,
        price: impl Fn(&[Fix]) -> f64,
    ) -> Result<Option<Vec<Fix>>> {
        let as_set = |plan: &[Fix]| BTreeSet::from_iter(plan.iter().copied());
        let mut met = BTreeSet::from([as_set(plan)]);
        let mut field = Rival::all(rivals.into_iter().filter(|rival| met.insert(as_set(rival))));
        let mut trial = Trial::new(plan, harm.for_ranking());
        let bound = |rival: &Rival, side: f64| {
            (rival.gain.mean() + side * rival.gain.interval()) / price(&rival.plan)
        };
        while field.len() > 1 {
            let work = effort.round * self.lab.unit;
            trial.run(self.lab, &mut field, work)?;
            let to_beat = field.iter().map(|rival| bound(rival, -1.0)).fold(0.0, f64::max);
            let staying = field.len().div_ceil(THINNING);
            // The early rounds have few episodes for each, so half of their places go to the likeliest.
            let favourites = if staying > THINNING { staying / 2 } else { 0 };
            let rank = |it: &Rival| if it.place < favourites { f64::MAX } else { bound(it, 0.0) };
            field.retain(|rival| bound(rival, 1.5) >= to_beat);
            field.sort_by(|a, b| rank(b).total_cmp(&rank(a)).then(a.place.cmp(&b.place)));
            field.truncate(staying);
        }
        Ok(field.pop().map(|winner| winner.plan))
    }

    /// Whether a rival is better than the plan in fresh episodes.
    fn proves(&mut self, plan: &[Fix], rival: &[Fix], harm: Harm, effort: Effort) -> Result<bool> {
        let work = effort.proof * self.lab.unit;
        let gain = Trial::new(plan, harm).settle(self.lab, rival, work)?;
        // Only a longer plan asks more of anyone, and so needs to be better beyond doubt.
        let doubt = if rival.len() > plan.len() { gain.interval() } else { 0.0 };
        Ok(gain.mean() > doubt)
    }
}

fn without(plan: &[Fix], fix: Fix) -> Vec<Fix> {
    plan.iter().copied().filter(|&other| other != fix).collect()
}
