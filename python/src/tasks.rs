//! What `netsiege.tasks` and `netsiege.score` need.

use netsiege::{Score, Task};
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::{json, raised};

/// The rows of `netsiege tasks --json`.
#[pyfunction]
pub fn tasks() -> String {
    json(&netsiege::cli::listed_tasks())
}

/// Each part of a score: the config of its game as JSON, and its environments.
#[pyfunction]
pub fn scored_games(task: &str, episodes: Option<usize>) -> PyResult<Vec<(String, usize)>> {
    let parts = Task::named(task).and_then(|it| it.scored_games(episodes)).map_err(raised)?;
    Ok(parts.into_iter().map(|(game, envs)| (json(&game.to_json()), envs)).collect())
}

/// A score as JSON, from each part's episodes, wins and availability.
#[pyfunction]
pub fn score_of_parts(parts: Vec<(u64, u64, f64)>) -> String {
    json(&Score::of_parts(&parts))
}

#[pyfunction]
pub fn measure_availability(py: Python, batch: &Batch) -> PyResult<()> {
    batch.0.with(py, netsiege::Batch::measure_availability)
}
