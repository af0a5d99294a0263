//! Measures what rivals gain over one plan, with few episodes.
//!
//! The plan plays first. A rival with the same draws will mostly end alike: a win by a wide margin stays
//! one, and so does most of what happens far from the rival's changes. So episodes are sorted into
//! *kinds* by these two facts, and rivals replay only a share of the kinds that have seldom ended
//! otherwise. Each kind's mean is over the episodes that were looked at for it, so no gain is biased.

use super::harm::{Harm, REACH};
use super::lab::Lab;
use crate::Result;
use crate::batch::{Case, Ending, Fix};

/// Wins of three margins and losses, each without and with the fall of a host that a rival changes.
const KINDS: usize = 8;
/// The least share of a kind that is replayed.
const LEAST_SHARE: f64 = 1.0 / 64.0;
/// The first episodes of a trial are all replayed, and take this part of its first work.
const PILOT: usize = 4;

/// Differences in harm, between the plan and a rival.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: f64,
    sum: f64,
    squares: f64,
}

/// By how much a rival lowers the mean harm. An episode of another kind counts as 0 in each kind's sums.
#[derive(Clone, Copy, Default)]
pub(super) struct Estimate([Sums; KINDS]);

impl Estimate {
    pub fn mean(&self) -> f64 {
        self.0.iter().map(|kind| kind.sum / kind.count).sum()
    }

    /// The mean, give or take this, is a 95% interval.
    pub fn interval(&self) -> f64 {
        let squares: f64 = self.0.iter().map(|kind| kind.squares / kind.count.powi(2)).sum();
        let most = self.0.iter().map(|kind| kind.count).fold(1.0, f64::max);
        REACH * (squares - self.mean().powi(2) / most).max(0.0).sqrt()
    }
}

/// What all rivals have shown of one kind.
#[derive(Clone, Copy, Default)]
struct Tally {
    /// Its part of the episodes, when that was last seen.
    part: f64,
    replayed: f64,
    /// The replays whose harm differed, and the sum of the squares of the differences.
    differing: f64,
    squares: f64,
}

pub(super) struct Trial<'a> {
    plan: &'a [Fix],
    harm: Harm,
    tallies: Option<[Tally; KINDS]>,
}

/// The share to replay of each kind that gives `rivals` the least variance for the work.
fn best_shares(tallies: &[Tally; KINDS], rivals: usize) -> [f64; KINDS] {
    let sum = |of: fn(&Tally) -> f64| tallies.iter().map(of).sum::<f64>();
    let usual = sum(|tally| tally.squares) / sum(|tally| tally.differing);
    if !usual.is_normal() {
        return [1.0; KINDS];
    }
    // A kind is taken to have differed once more than it did, so that none is given up too soon.
    let variances = tallies.map(|tally| (tally.squares + usual) / (tally.replayed + 1.0));
    let waste = |shares: &[f64; KINDS]| {
        let variance = (0..KINDS).map(|kind| tallies[kind].part * variances[kind] / shares[kind]);
        variance.sum::<f64>() * work_of(tallies, shares, rivals)
    };
    // Neyman's allocation: shares go as standard deviations, as far as they can.
    let scaled = |doublings| {
        let share = |variance: f64| (variance / usual * f64::from(1 << doublings)).sqrt();
        variances.map(|variance| share(variance).clamp(LEAST_SHARE, 1.0))
    };
    (0..12).map(scaled).min_by(|a, b| waste(a).total_cmp(&waste(b))).expect("there are some")
}

/// The episodes that are played for each one of the plan's, counting that.
fn work_of(tallies: &[Tally; KINDS], shares: &[f64; KINDS], rivals: usize) -> f64 {
    let replayed: f64 = tallies.iter().zip(shares).map(|(tally, share)| tally.part * share).sum();
    1.0 + rivals as f64 * replayed
}

impl<'a> Trial<'a> {
    pub fn new(plan: &'a [Fix], harm: Harm) -> Self {
        Self { plan, harm, tallies: None }
    }

    /// The kind of an episode in which none of a rival's hosts fell. The next is for one in which any did.
    fn kind(&self, ending: &Ending) -> usize {
        let closeness = self.harm.closeness(ending);
        let margin = usize::from(closeness > 0.1) + usize::from(closeness > 0.5);
        2 * if ending.is_lost { 3 } else { margin }
    }

    /// The hosts at which a rival differs from the plan.
    fn changed_by(&self, rival: &[Fix]) -> Vec<u32> {
        let added = rival.iter().filter(|fix| !self.plan.contains(fix));
        let dropped = self.plan.iter().filter(|fix| !rival.contains(fix));
        added.chain(dropped).flat_map(|fix| fix.0).collect()
    }

    /// Adds about `work` fresh episodes, in all, to the rivals' estimates.
    pub fn run(&mut self, lab: &mut Lab, rivals: &mut [Rival], mut work: usize) -> Result<()> {
        let tallies = match self.tallies {
            Some(tallies) => tallies,
            None => {
                let count = work / PILOT / (1 + rivals.len());
                work -= work / PILOT;
                self.play(lab, rivals, count, [1.0; KINDS])?
            }
        };
        let shares = best_shares(&tallies, rivals.len());
        let count = work as f64 / work_of(&tallies, &shares, rivals.len());
        self.play(lab, rivals, count as usize, shares).map(drop)
    }

    /// What one rival gains, from up to `work` episodes.
    pub fn settle(mut self, lab: &mut Lab, rival: &[Fix], work: usize) -> Result<Estimate> {
        let mut only = Rival::all([rival.to_vec()]);
        // A first look settles a clear case. Its bar is high, so that looking twice adds little luck.
        self.run(lab, &mut only, work / 4)?;
        if only[0].gain.mean().abs() <= 1.5 * only[0].gain.interval() {
            self.run(lab, &mut only, work - work / 4)?;
        }
        Ok(only[0].gain)
    }

    /// The plan plays `count` episodes. Rivals replay those of a kind among the first share of them.
    fn play(
        &mut self,
        lab: &mut Lab,
        rivals: &mut [Rival],
        count: usize,
        shares: [f64; KINDS],
    ) -> Result<[Tally; KINDS]> {
        let (seed, count) = (lab.fresh_seed(), count.max(2));
        let hosts: Vec<_> = rivals.iter().map(|rival| self.changed_by(&rival.plan)).collect();
        let (before, touched) = lab.play_watching(seed, self.plan, count, &hosts)?;
        let ends = shares.map(|share| (share * count as f64).ceil() as usize);
        let untouched: Vec<_> = before.iter().map(|ending| self.kind(ending)).collect();
        let (mut replays, mut met) = (Vec::new(), [0; KINDS]);
        for (rival, touched) in touched.iter().enumerate() {
            for (episode, (kind, &is_touched)) in untouched.iter().zip(touched).enumerate() {
                let kind = kind + usize::from(is_touched);
                met[kind] += 1;
                replays.extend((episode < ends[kind]).then_some((rival, episode, kind)));
            }
        }
        let case = |&(rival, episode, _): &(usize, usize, _)| Case {
            fixes: &rivals[rival].plan,
            episode: episode as u32,
        };
        let after = lab.play_cases(seed, &Vec::from_iter(replays.iter().map(case)))?;

        let mut tallies = self.tallies.unwrap_or_default();
        for ((rival, episode, kind), after) in replays.into_iter().zip(after) {
            let gain = self.harm.of(&before[episode]) - self.harm.of(&after);
            let (sums, tally) = (&mut rivals[rival].gain.0[kind], &mut tallies[kind]);
            sums.sum += gain;
            sums.squares += gain * gain;
            tally.replayed += 1.0;
            tally.differing += f64::from(u8::from(gain != 0.0));
            tally.squares += gain * gain;
        }
        for kind in 0..KINDS {
            tallies[kind].part = met[kind] as f64 / (count * rivals.len()) as f64;
            rivals.iter_mut().for_each(|rival| rival.gain.0[kind].count += ends[kind] as f64);
        }
        Ok(*self.tallies.insert(tallies))
    }
}

/// Another plan, and what it has gained so far.
pub(super) struct Rival {
    pub plan: Vec<Fix>,
    pub gain: Estimate,
    /// Where it stood among the others before any had played.
    pub place: usize,
}

impl Rival {
    pub fn all(plans: impl IntoIterator<Item = Vec<Fix>>) -> Vec<Self> {
        let rival = |(place, plan)| Self { plan, gain: Estimate::default(), place };
        plans.into_iter().enumerate().map(rival).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::assess::harm::gain_in_risk;
    use crate::{Batch, Device, GameSpec};

    #[test]
    fn replaying_a_share_adds_no_bias_and_saves_work() {
        const EACH: usize = 400;
        let overrides = json!({ "game_rules.max_steps": 6 });
        let game = json!({ "network": "ring:nodes=20", "overrides": overrides });
        let game = GameSpec::from_json(&game).unwrap().for_assessing();
        let builder = Batch::builder().game(game).devices([Device::Cpu]);
        let (idle, progress) = ("idle".parse().unwrap(), &mut |_, _| Ok(()));
        let mut lab = Lab::new(builder, &idle, 20, EACH, &|it| it.build(), progress).unwrap();
        let cuts: Vec<_> = (0..20).map(|node| Fix::cut(node, (node + 1) % 20)).collect();
        let plans = [Vec::new(), cuts[..1].to_vec(), cuts.clone()];
        let endings = plans.map(|plan| lab.play(0, &plan, 2 * EACH).unwrap());
        let harm = Harm::among(lab.scenario(), &endings[0]);

        let (gain, interval) = gain_in_risk(&endings[0], &endings[2]);
        let mut all = Rival::all([cuts.clone()]);
        Trial::new(&[], harm).play(&mut lab, &mut all, 4 * EACH, [0.3; KINDS]).unwrap();
        let found = all[0].gain.mean();
        assert!(gain > 4.0 * interval && (found - gain).abs() < 2.0 * interval, "{found}, {gain}");

        // Each single cut does better than if all had played alike, with about as many episodes in all.
        let alike = gain_in_risk(&endings[0], &endings[1]).1 * (2.0 * 21.0 / 8.0f64).sqrt();
        let (mut singles, start) = (Rival::all(cuts.iter().map(|&cut| vec![cut])), lab.played());
        Trial::new(&[], harm).run(&mut lab, &mut singles, 8 * EACH).unwrap();
        let interval = singles.iter().map(|it| it.gain.interval()).sum::<f64>() / 20.0;
        let played = lab.played() - start;
        assert!(interval < 0.8 * alike && played < 10 * EACH as u64, "{interval} {alike} {played}");
    }
}
