//! `netsiege tasks`.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::output;
use super::score::percent;
use crate::{Result, Task};

/// List the tasks, with the share of games that each baseline wins
#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// Each task's `name`, `summary`, `episodes`, `reds` and `baselines`.
pub fn listed() -> Value {
    let row = |task: &Task| {
        json!({
            "name": task.name,
            "summary": task.summary,
            "episodes": task.episodes,
            "reds": task.reds,
            "baselines": task.scores,
        })
    };
    Task::all().iter().map(row).collect()
}

pub fn run(args: Args) -> Result<()> {
    if args.json {
        return output::json(&json!({ "tasks": listed() }));
    }
    let baselines: IndexSet<&str> =
        Task::all().iter().flat_map(|task| task.scores.keys()).map(String::as_str).collect();
    let row = |task: &Task| {
        let wins =
            |name: &&str| task.scores.get(*name).map_or("-".to_owned(), |&wins| percent(wins));
        let cells = [task.name.to_owned()].into_iter().chain(baselines.iter().map(wins));
        cells.chain([task.summary.clone()]).collect()
    };
    let headings: Vec<_> = ["task"].into_iter().chain(baselines.clone()).chain(["game"]).collect();
    output::table(&headings, Task::all().iter().map(row))
}
