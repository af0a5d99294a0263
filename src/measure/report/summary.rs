//! What a sweep found, in a few sentences.

use indexmap::IndexMap;

use super::{count, gain};
use crate::host::output::rate;
use crate::measure::sweep::{Point, Sweep};

/// So many regressions are named. The tables mark them all.
const MOST_NAMED: usize = 5;

impl Point {
    fn in_words(&self) -> String {
        format!("{}, {} nodes, {} envs", self.series(), count(self.case.nodes), count(self.envs))
    }
}

impl Sweep {
    pub fn summary(&self) -> Vec<String> {
        let tally = |test: fn(&&Point) -> bool, what: &str| {
            let found = self.points.iter().filter(test).count();
            (found > 0).then(|| format!("{found} of the {} points {what}.", self.points.len()))
        };
        let others = [
            self.change_of_best(),
            self.fastest(),
            self.bottlenecks(),
            tally(|point| point.error.is_some(), "could not be played"),
            tally(|point| point.not_compared.is_some(), "had other settings in the earlier run"),
        ];
        self.regressions().into_iter().chain(others.into_iter().flatten()).collect()
    }

    fn regressions(&self) -> Vec<String> {
        if self.earlier.is_none() {
            return Vec::new();
        }
        let mut points: Vec<_> =
            self.points.iter().filter_map(|point| Some((point.change?, point))).collect();
        let compared = points.len();
        points.retain(|(_, point)| point.regressed);
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut total = format!("{} of {compared} comparable points have regressed.", points.len());
        if points.len() > MOST_NAMED {
            total += &format!(" The worst {MOST_NAMED} follow.");
        }
        let named = points
            .iter()
            .take(MOST_NAMED)
            .map(|&(change, point)| format!("Regressed, {}: {}.", gain(change), point.in_words()));
        [total].into_iter().chain(named).collect()
    }

    fn change_of_best(&self) -> Option<String> {
        let ratios = || self.best().filter_map(Point::over_earlier_best);
        let [least, most] = [ratios().reduce(f64::min)?, ratios().reduce(f64::max)?].map(gain);
        let range = if least == most { least } else { format!("between {least} and {most}") };
        Some(format!("With each run at its own best batch size, speed has changed by {range}."))
    }

    fn fastest(&self) -> Option<String> {
        let speed = |point: &Point| point.figures.steps_per_second;
        let point = self.best().max_by(|a, b| speed(a).total_cmp(&speed(b)))?;
        Some(format!(
            "The fastest, at {} steps a second: {}.",
            rate(speed(point)),
            point.in_words()
        ))
    }

    fn bottlenecks(&self) -> Option<String> {
        let mut cases = IndexMap::<&str, usize>::new();
        self.best().for_each(|point| *cases.entry(&point.figures.bottleneck).or_default() += 1);
        cases.sort_by_key(|_, &found| std::cmp::Reverse(found));
        let all = self.best().count();
        let each: Vec<_> =
            cases.iter().map(|(name, found)| format!("{name} ({found} of {all} cases)")).collect();
        (all > 0).then(|| format!("The bottleneck at the best batch size: {}.", each.join("; ")))
    }
}
