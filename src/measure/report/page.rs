//! A sweep as one HTML page, which needs no script.

use std::ops::Range;
use std::path::Path;

use quick_xml::escape::escape;

use super::plot::{Sample, figure};
use super::{HEADINGS, count, gain};
use crate::host::output::rate;
use crate::measure::sweep::{Point, Sweep};

const STYLE: &str = include_str!("report.css");
/// The columns that say which point a row is about.
const CASE_COLUMNS: usize = 5;
/// Those that say where its time and memory go.
const USE_COLUMNS: Range<usize> = 7..13;

fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let row = |tag: &str, cells: Vec<String>| {
        // A figure stays on one line. Longer text wraps, so that the table fits a laptop.
        let class = |cell: &str| if cell.chars().count() > 16 { " class=long" } else { "" };
        let cells: String =
            cells.iter().map(|cell| format!("<{tag}{}>{}", class(cell), escape(cell))).collect();
        format!("<tr>{cells}\n")
    };
    let head = row("th", headings.iter().map(|&heading| heading.to_owned()).collect());
    let body: String = rows.map(|cells| row("td", cells)).collect();
    format!("<div class=scrolls tabindex=0><table>{head}{body}</table></div>")
}

/// A table of the points' cases, and of their cells under `headings`.
fn columns<'a>(headings: &[&str], points: impl Iterator<Item = &'a Point>) -> String {
    let headings = [&HEADINGS[..CASE_COLUMNS], headings].concat();
    table(&headings, points.map(|point| point.cells_under(&headings)))
}

impl Point {
    fn cells_under(&self, headings: &[&str]) -> Vec<String> {
        let cells = HEADINGS.iter().zip(self.cells());
        cells.filter(|(heading, _)| headings.contains(heading)).map(|(_, cell)| cell).collect()
    }
}

impl Sweep {
    fn figures(&self) -> String {
        let by_nodes = |point: &Point, scale: usize| Sample {
            line: point.series(),
            x: point.case.nodes as f64,
            y: point.figures.steps_per_second * scale as f64,
            earlier: point.earlier_best.map(|(_, speed)| speed * scale as f64),
        };
        let mut figures = figure(
            "Speed at each run's best batch size",
            ["nodes", "steps a second"],
            self.best().map(|point| by_nodes(point, 1)),
        );
        figures += &figure(
            "Speed times size: level where cost grows in step with the network",
            ["nodes", "nodes played a second"],
            self.best().map(|point| by_nodes(point, point.case.nodes)),
        );
        let first = self.points.first().map(Point::series).unwrap_or_default();
        let by_envs = |point: &Point| Sample {
            line: format!("{} nodes", count(point.case.nodes)),
            x: point.envs as f64,
            y: point.figures.steps_per_second,
            earlier: point.earlier_speed(),
        };
        figures += &figure(
            &format!("Speed by batch size: {first}"),
            ["environments", "steps a second"],
            self.points.iter().filter(|point| point.series() == first).map(by_envs),
        );
        if let Some(group) = &self.collectives {
            let samples = group.points.iter().map(|point| Sample {
                line: point.operation.clone(),
                x: point.bytes as f64,
                y: point.bytes_per_second,
                earlier: None,
            });
            let title = format!("Collectives: {}, {} ranks", group.backend, group.ranks);
            figures += &figure(&title, ["message bytes", "bytes a second"], samples);
        }
        figures
    }

    fn best_table(&self) -> String {
        let mut headings = [&HEADINGS[..CASE_COLUMNS], &["steps/s", "bottleneck"]].concat();
        let rows = self.best().map(|point| point.cells_under(&headings));
        let mut rows: Vec<_> = rows.collect();
        if self.earlier.is_some() {
            headings.extend(["the earlier run's best", "change"]);
            for (row, point) in rows.iter_mut().zip(self.best()) {
                let best = |(envs, speed)| format!("{} with {} envs", rate(speed), count(envs));
                let cells = [point.earlier_best.map(best), point.over_earlier_best().map(gain)];
                row.extend(cells.map(|cell| cell.unwrap_or("-".to_owned())));
            }
        }
        table(&headings, rows.into_iter())
    }

    fn stage_table(&self) -> String {
        let stages = self.best().take(1).flat_map(|point| point.figures.seconds.keys());
        let headings = HEADINGS[..CASE_COLUMNS].iter().copied().chain(stages.map(String::as_str));
        let rows = self.best().map(|point| {
            let times = point.figures.seconds.values().map(|time| format!("{:.1}", time * 1e6));
            point.cells().into_iter().take(CASE_COLUMNS).chain(times).collect()
        });
        table(&headings.collect::<Vec<_>>(), rows)
    }

    pub fn save_report(&self, path: &Path) -> crate::Result<()> {
        let runs: String =
            self.headline().lines().map(|run| format!("<p>{}", escape(run))).collect();
        let summary: String =
            self.summary().iter().map(|finding| format!("<li>{}", escape(finding))).collect();
        let measured = self.points.iter().filter(|point| point.error.is_none());
        let page = format!(
            "<!doctype html><html lang=en><meta charset=utf-8>\
             <meta name=viewport content='width=device-width, initial-scale=1'>\
             <title>netsiege benchmark</title><style>{STYLE}</style>\
             <h1>netsiege benchmark</h1><header>{runs}</header><ul id=summary>{summary}</ul>\
             <div class=figures>{}</div>\
             <h2>Each case at its best batch size</h2>{}\
             <h2>Microseconds of one step of the best batch, by stage</h2>{}\
             <h2>The speed of every point</h2>{}\
             <h2>What every point uses</h2>{}",
            self.figures(),
            self.best_table(),
            self.stage_table(),
            columns(&["steps/s", "spread", "bottleneck", "note"], self.points.iter()),
            columns(&HEADINGS[USE_COLUMNS], measured),
        );
        crate::host::output::replace(path, |out| writeln!(out, "{page}"))
    }
}
