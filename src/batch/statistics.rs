//! Means over finished episodes, with their confidence intervals.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::Batch;
use crate::Result;
use crate::backend::Rows;
use crate::host::words::{from_three, from_two};
use crate::scenario::record::{FULLY_AVAILABLE, TOTALS};
use crate::scenario::rules::ONE;

/// The quantile that leaves 2.5% on each side of an interval.
const UPPER_QUANTILE: f64 = 0.975;
/// Past this, Student's t is the same to five digits.
const MOST_FREEDOM: f64 = 1e5;

/// Totals over finished episodes, and their means.
///
/// The means are NaN unless every environment has ended the same number of episodes, as after
/// [`Batch::play_episodes`]. The episodes that end within some number of steps are mostly the short
/// ones, so their means would mislead.
///
/// The mean, give or take its interval, is a 95% confidence interval. Those of the return and the
/// length come from the spread between environments, and are NaN with fewer than two.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// The episodes that have ended.
    pub episodes: u64,
    /// Those that reached `max_steps`.
    pub blue_wins: u64,
    /// Their steps.
    pub steps: u64,
    /// Their mean return, which is red's if the caller plays only red.
    pub mean_return: f64,
    /// Their mean length.
    pub mean_length: f64,
    /// The share that blue won.
    pub blue_win_rate: f64,
    /// The interval of `mean_return`.
    pub return_interval: f64,
    /// The interval of `mean_length`.
    pub length_interval: f64,
    /// The distance from `blue_win_rate` to the further of its two bounds.
    pub win_rate_interval: f64,
    /// The lower bound of Wilson's 95% interval for the win rate, which is lopsided near 0 and 1.
    pub win_rate_low: f64,
    /// The upper bound.
    pub win_rate_high: f64,
    /// The mean share of the nodes that are safe and connected after each of `max_steps` steps,
    /// counting 0 for the steps after a loss. It is `None` unless it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub availability: Option<f64>,
}

/// Sums over the finished episodes of one environment, or of many.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    pub episodes: u64,
    pub wins: u64,
    pub steps: u64,
    /// In the rules' fixed point, so that the order of adding doesn't matter.
    returns: i128,
    /// The binary places that `returns` has beyond the usual, in a game with small reward weights.
    extra_places: u32,
    /// In units of [`FULLY_AVAILABLE`], if it is measured.
    availability: Option<u128>,
}

impl Totals {
    fn of_row(row: &[u32; TOTALS]) -> Self {
        let [episodes, wins, steps] = [0, 2, 4].map(|at| from_two([row[at], row[at + 1]]));
        Self {
            episodes,
            wins,
            steps,
            returns: from_three([row[8], row[9], row[10]]),
            extra_places: 0,
            availability: Some(from_two([row[6], row[7]]).into()),
        }
    }

    pub fn plus(self, other: &Self) -> Self {
        Self {
            episodes: self.episodes + other.episodes,
            wins: self.wins + other.wins,
            steps: self.steps + other.steps,
            returns: self.returns + other.returns,
            extra_places: other.extra_places,
            availability: other.availability.map(|theirs| theirs + self.availability.unwrap_or(0)),
        }
    }

    pub fn returns(&self) -> f64 {
        self.returns as f64 / (ONE << self.extra_places) as f64
    }
}

impl Statistics {
    pub(super) fn of(each_env: &[Totals]) -> Self {
        let all = each_env.iter().fold(Totals::default(), Totals::plus);
        let is_fair = each_env.iter().all(|env| env.episodes == each_env[0].episodes);
        let envs = each_env.len() as f64;
        let episodes = if is_fair { all.episodes as f64 } else { f64::NAN };
        // One environment's episodes may be alike, as they share a network. So a mean's variance
        // comes from each environment's sum, less what the mean predicts for it.
        let estimate = |sum: fn(&Totals) -> f64| {
            let mean = sum(&all) / episodes;
            let residuals = each_env.iter().map(|env| sum(env) - mean * env.episodes as f64);
            (mean, residuals.map(|residual| residual.powi(2)).sum::<f64>() / episodes.powi(2))
        };
        let (mean_return, return_variance) = estimate(Totals::returns);
        let (mean_length, length_variance) = estimate(|totals| totals.steps as f64);
        let (rate, rate_variance) = estimate(|totals| totals.wins as f64);
        let spread = students_t(envs - 1.0) * (envs / (envs - 1.0)).sqrt();
        // The number of independent episodes that would give that variance. `min` skips the NaN of 0/0.
        let independent = episodes.min(rate * (1.0 - rate) / rate_variance);
        let [win_rate_low, win_rate_high] = wilson(rate, independent);
        Self {
            episodes: all.episodes,
            blue_wins: all.wins,
            steps: all.steps,
            mean_return,
            mean_length,
            blue_win_rate: rate,
            return_interval: spread * return_variance.sqrt(),
            length_interval: spread * length_variance.sqrt(),
            win_rate_interval: (rate - win_rate_low).max(win_rate_high - rate),
            win_rate_low,
            win_rate_high,
            availability: all
                .availability
                .map(|sum| sum as f64 / f64::from(FULLY_AVAILABLE) / episodes),
        }
    }
}

/// NaN with no degree of freedom.
fn students_t(freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom.min(MOST_FREEDOM))
        .map_or(f64::NAN, |t| t.inverse_cdf(UPPER_QUANTILE))
}

/// Wilson's score interval for a share of `trials`.
pub(crate) fn wilson(share: f64, trials: f64) -> [f64; 2] {
    let weight = Normal::standard().inverse_cdf(UPPER_QUANTILE).powi(2) / trials;
    let reach = (weight * (share * (1.0 - share) + weight / 4.0)).sqrt();
    let bound = |side: f64| (share + weight / 2.0 + side * reach) / (1.0 + weight);
    // Rounding must not move a bound off 0 or 1.
    [if share == 0.0 { 0.0 } else { bound(-1.0) }, if share == 1.0 { 1.0 } else { bound(1.0) }]
}

impl Batch {
    pub(super) fn totals(&mut self) -> Result<Vec<Totals>> {
        let (blocks, status) = self.backend()?.read_all(&[Rows::Totals])?;
        self.check(status)?;
        let sign = if self.layout().reports_for_red { -1 } else { 1 };
        let each = (*blocks[0]).as_ref().as_chunks().0.iter().map(Totals::of_row);
        let is_measured = self.layout().availability;
        let extra_places = self.game.scenario.rules.weights.extra_places;
        Ok(each
            .map(|totals| Totals {
                returns: sign * totals.returns,
                extra_places,
                availability: totals.availability.filter(|_| is_measured),
                ..totals
            })
            .collect())
    }

    /// Reads the totals of the episodes that ended since the batch was built or they were cleared.
    pub fn statistics(&mut self) -> Result<Statistics> {
        Ok(Statistics::of(&self.totals()?))
    }

    /// Whether every environment has ended an episode since then.
    pub(crate) fn has_ended_everywhere(&mut self) -> Result<bool> {
        Ok(self.totals()?.iter().all(|totals| totals.episodes > 0))
    }

    /// Has the statistics include availability, for the episodes that start from now on. Unless the
    /// batch was built with [`Builder::availability`](crate::Builder::availability), a GPU compiles again.
    pub fn measure_availability(&mut self) -> Result<()> {
        if !self.layout().availability {
            let scenario = std::sync::Arc::new(self.game.scenario.with_availability()?);
            self.backend()?.replace_scenario(scenario.clone());
            self.game.scenario = scenario;
        }
        Ok(())
    }

    /// Sets the statistics to zero.
    pub fn clear_statistics(&mut self) -> Result<()> {
        self.backend()?.clear_totals()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// So many environments win all of their episodes, and the others none.
    fn bounds(winners: u64, envs: u64, episodes: u64) -> [f64; 3] {
        let env = |env| Totals {
            episodes,
            wins: if env < winners { episodes } else { 0 },
            ..Totals::default()
        };
        let found = Statistics::of(&(0..envs).map(env).collect::<Vec<_>>());
        [found.win_rate_low, found.win_rate_high, found.win_rate_interval]
            .map(|value| (value * 1e4).round() / 1e4)
    }

    #[test]
    fn win_rates_have_wilsons_interval() {
        assert_eq!(bounds(0, 20, 1), [0.0, 0.1611, 0.1611]);
        assert_eq!(bounds(20, 20, 1), [0.8389, 1.0, 0.1611]);
        assert_eq!(bounds(1, 1, 20), [0.8389, 1.0, 0.1611]);
        assert_eq!(bounds(81, 263, 1), [0.2553, 0.3662, 0.0582]);
        assert!(bounds(0, 3, 0).iter().all(|bound| bound.is_nan()));
    }

    #[test]
    fn episodes_that_repeat_their_environments_result_add_no_certainty() {
        assert_eq!(bounds(81, 263, 50), bounds(81, 263, 1));
    }

    #[test]
    fn unequal_numbers_of_episodes_have_totals_but_no_means() {
        let env = |episodes| Totals { episodes, wins: 1, steps: 9, ..Totals::default() };
        let found = Statistics::of(&[env(1), env(3)]);
        assert_eq!([found.episodes, found.blue_wins, found.steps], [4, 2, 18]);
        let means = [found.mean_length, found.blue_win_rate, found.win_rate_low];
        assert!(means.iter().all(|mean| mean.is_nan()), "{found:?}");
    }

    #[test]
    fn students_t_has_its_tabled_values() {
        let tabled = [(1.0, 12.7062), (4.0, 2.7764), (30.0, 2.0423), (4095.0, 1.9605), (4e9, 1.96)];
        for (freedom, expected) in tabled {
            assert!((students_t(freedom) - expected).abs() < 1e-4, "{freedom}");
        }
        assert!(students_t(0.0).is_nan());
    }
}
