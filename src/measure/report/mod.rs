//! A sweep as a table, and as an HTML page with plots.

mod page;
mod plot;
mod summary;

use indicatif::{HumanBytes, HumanCount};

use super::sweep::{Earlier, Point, Sweep};
use crate::host::output::rate;

pub(crate) const HEADINGS: [&str; 15] = [
    "topology",
    "game mode",
    "nodes",
    "output",
    "envs",
    "steps/s",
    "spread",
    "game/observation/policy/transfer/host",
    "GPU busy",
    "bandwidth",
    "device memory",
    "host memory",
    "NVML",
    "bottleneck",
    "note",
];

fn percent(share: Option<f64>) -> String {
    share.map_or("-".to_owned(), |share| format!("{:.0}%", 100.0 * share))
}

/// A ratio of two speeds, as a gain or a loss.
fn gain(ratio: f64) -> String {
    format!("{:+}%", (100.0 * (ratio - 1.0)).round() as i64)
}

fn count(count: usize) -> String {
    HumanCount(count as u64).to_string()
}

impl Point {
    /// Its speed over the earlier run's best.
    fn over_earlier_best(&self) -> Option<f64> {
        self.earlier_best.map(|(_, speed)| self.figures.steps_per_second / speed)
    }

    fn series(&self) -> String {
        format!("{}, {}, {}", self.case.topology, self.case.game_mode, self.output())
    }

    fn output(&self) -> String {
        format!("{:?}", self.case.output).to_lowercase()
    }

    pub fn cells(&self) -> Vec<String> {
        let (case, figures) = (&self.case, &self.figures);
        let mut cells = vec![
            case.topology.clone(),
            case.game_mode.clone(),
            count(case.nodes),
            self.output(),
            count(self.envs),
        ];
        let mut notes: Vec<_> =
            self.error.iter().cloned().chain(self.best.then(|| "best batch".to_owned())).collect();
        notes.extend(self.change.zip(self.earlier_speed()).map(|(change, earlier)| {
            format!("{} from the earlier run's {} at this batch size", gain(change), rate(earlier))
        }));
        notes.extend(self.not_compared.iter().map(|cause| format!("not compared: {cause}")));
        notes.extend(self.regressed.then(|| "REGRESSION".to_owned()));
        if self.error.is_none() {
            let times = figures.breakdown().map(|time| format!("{:.0}", time * 1e6));
            cells.extend([
                rate(figures.steps_per_second),
                percent(Some((figures.fastest - figures.slowest) / figures.steps_per_second)),
                format!("{} µs", times.join("/")),
                percent(figures.gpu_busy),
                percent(figures.bandwidth_share),
                HumanBytes(figures.device_memory).to_string(),
                HumanBytes(figures.host_memory.unwrap_or(0)).to_string(),
                figures.nvml_watts.map_or("-".to_owned(), |watts| {
                    format!("{} {watts:.0} W", percent(figures.nvml_utilisation))
                }),
                figures.bottleneck.clone(),
            ]);
        }
        cells.resize(HEADINGS.len() - 1, "-".to_owned());
        cells.push(notes.join(", "));
        cells
    }
}

impl Sweep {
    /// Each case at its best batch size.
    fn best(&self) -> impl Iterator<Item = &Point> {
        self.points.iter().filter(|point| point.best)
    }

    /// A line that names this run's device, and a line for any run that it was compared with.
    pub fn headline(&self) -> String {
        let bandwidth =
            self.write_bytes_per_second.map(|bytes| format!(", which writes {}B/s", rate(bytes)));
        let own = format!("{}{}", self.device, bandwidth.unwrap_or_default());
        let Some(Earlier { file, device, has_settings }) = &self.earlier else { return own };
        let doubt = if *has_settings { "" } else { ". It kept no settings, so they may differ" };
        format!("This run: {own}\nThe earlier run: {file}, on {device}{doubt}")
    }
}
