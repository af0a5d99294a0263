//! `netsiege.assess`.

use std::path::PathBuf;

use netsiege::{Assessment, Builder, Device, GameSpec, Question};
use pyo3::prelude::*;

use crate::game::Game;
use crate::json;
use crate::policy::Chosen;
use crate::record::Callbacks;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Asked {
    policy: Chosen,
    changes: Option<usize>,
    allow: Vec<String>,
    what_if: Vec<String>,
    exclude: Vec<String>,
    episodes: Option<usize>,
    out: Option<PathBuf>,
    csv: Option<PathBuf>,
    /// The files that no output may replace, beside the game's.
    inputs: Vec<PathBuf>,
    device: String,
    api: String,
}

/// The config of the game that is played by default, as JSON.
#[pyfunction]
pub fn assessed_game() -> String {
    GameSpec::default().for_assessing().to_json().to_string()
}

/// Returns the assessment as JSON. `report` takes the thousandths of the work that are done.
#[pyfunction]
pub fn assess(py: Python, game: &Game, asked: Asked, report: Py<PyAny>) -> PyResult<String> {
    Callbacks::run(py, None, &report, |callbacks| {
        let mut question = Question::default();
        question.policy = asked.policy.agent()?;
        question.allow = asked.allow.iter().map(|kind| kind.parse()).collect::<Result<_, _>>()?;
        (question.changes, question.episodes) = (asked.changes, asked.episodes);
        (question.what_if, question.exclude) = (asked.what_if, asked.exclude);
        let (out, csv) = (asked.out.as_deref(), asked.csv.as_deref());
        Assessment::check_outputs(out, csv, &[game.0.files(), asked.inputs].concat())?;
        let progress = &mut |done: u64, most: u64| callbacks.report(1000 * done / most.max(1));
        let api = asked.api.parse()?;
        let build = |builder: Builder| builder.api(api).build();
        let devices = Device::parse_list_for(&asked.device, api)?;
        let found = question.assess_with(&game.0, &devices, &build, progress)?;
        found.save(out, csv).map(|()| json(&found))
    })
}
