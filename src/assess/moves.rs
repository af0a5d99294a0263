//! What could be added to a plan: single changes, or a few that may help only together.
//!
//! The device's counts say of every change how often red's winning routes pass it. The moves are those
//! that score best there.

use indexmap::IndexSet;

use super::lab::Survey;
use super::min_cut::Cutter;
use super::options::Options;
use crate::Network;
use crate::batch::Fix;

const SINGLES: usize = 48;
const GROUPS: usize = 16;
pub(super) const MOST_MOVES: usize = SINGLES + GROUPS;
/// So many of the most blamed links are tried in pairs.
const PAIRED: usize = 4;
/// The routes whose ends get minimum cuts.
const ROUTES: usize = 4;

pub(super) struct Moves<'a> {
    pub network: &'a Network,
    pub options: &'a Options,
    pub plan: &'a [Fix],
    /// That of the plan.
    pub survey: &'a Survey,
}

/// The first of every list, then the second of every list, and so on, with none twice.
fn in_turns(lists: &[Vec<Fix>]) -> IndexSet<Fix> {
    let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
    (0..longest).flat_map(|at| lists.iter().filter_map(move |list| list.get(at).copied())).collect()
}

impl Moves<'_> {
    /// The changes that the plan could take, by their score. A hardening counts by how much it hardens.
    fn ranked(&self, cuts: bool, count: usize, by: impl Fn(Fix) -> f64) -> Vec<Fix> {
        let slack = |fix: Fix| if cuts { 1 } else { self.options.slack[fix.0[0] as usize] };
        let ranked = self.options.ranked(cuts, |fix| by(fix) * f64::from(slack(fix)));
        let draft = self.options.draft(self.plan);
        ranked.into_iter().filter(|&fix| draft.admits(fix)).take(count).collect()
    }

    pub fn most_blamed(&self, cuts: bool, count: usize) -> Vec<Fix> {
        // Where blue seldom loses, what red uses at all breaks the ties.
        let traffic = &self.survey.traffic;
        self.ranked(cuts, count, |fix| traffic.blame(fix) + traffic.uses(fix))
    }

    /// The likeliest come first.
    pub fn singles(&self) -> impl Iterator<Item = Vec<Fix>> {
        let blamed = [true, false].map(|cuts| self.most_blamed(cuts, SINGLES));
        let used = |cuts| self.ranked(cuts, SINGLES / 8, |fix| self.survey.traffic.uses(fix));
        let (blamed, mut singles) = (in_turns(&blamed), IndexSet::new());
        singles.extend(blamed.iter().take(SINGLES * 3 / 4));
        singles.extend(in_turns(&[true, false].map(used)).into_iter().chain(blamed));
        singles.into_iter().take(SINGLES).map(|fix| vec![fix])
    }

    /// Minimum cuts of up to `most` links between where red got in and what it was after, the most
    /// blamed first. Where hosts must stay connected, the least blamed link of each is left.
    pub fn barriers(&self, most: usize) -> Vec<Vec<Fix>> {
        let Survey { trails, traffic, .. } = self.survey;
        let mut ends = IndexSet::new();
        ends.extend(trails.first().map(|trail| (&trail.entry[..], &trail.prized[..])));
        for (trail, route) in trails.iter().filter_map(|it| Some((it, it.routes.first()?))) {
            for sources in [&trail.entry[..], &route[..1]] {
                let sinks = [&trail.prized[..], &route[route.len() - 1..]];
                ends.extend(sinks.map(|sinks| (sources, sinks)));
            }
        }
        let mut cutter = Cutter::new(self.network, Some(self.options), self.plan);
        let mut groups = IndexSet::new();
        for (sources, sinks) in ends.into_iter().take(4 * ROUTES) {
            for arcs in cutter.cuts(sources, sinks, most + 1) {
                let mut cuts: Vec<_> = arcs.iter().map(|&(a, b)| Fix::cut(a, b)).collect();
                cuts.sort_by(|&a, &b| traffic.blame(b).total_cmp(&traffic.blame(a)));
                let group =
                    self.options.joined(self.plan, cuts, usize::MAX).split_off(self.plan.len());
                groups.extend((1..=most).contains(&group.len()).then_some(group));
            }
        }
        let blame = |group: &Vec<Fix>| {
            group.iter().map(|&fix| traffic.blame(fix)).sum::<f64>() / group.len() as f64
        };
        groups.sort_by(|a, b| blame(b).total_cmp(&blame(a)));
        groups.into_iter().take(GROUPS - PAIRED * (PAIRED - 1) / 2).collect()
    }

    /// Pairs of the most blamed links.
    pub fn pairs(&self) -> Vec<Vec<Fix>> {
        let blamed = &self.most_blamed(true, PAIRED);
        let ending_at = |at: usize| blamed[..at].iter().map(move |&first| vec![first, blamed[at]]);
        (0..blamed.len()).flat_map(ending_at).collect()
    }
}
