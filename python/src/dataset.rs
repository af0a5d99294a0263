//! The reader behind `netsiege.Dataset`.

use std::path::PathBuf;

use netsiege::binding::{self, ListedEpisode, Piece};
use netsiege::serde_json::json;
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::batch::Batch;
use crate::{Handle, raised};

/// One folder of shards. A dataset in parts has several.
#[pyclass(frozen, module = "netsiege._core")]
pub struct Part {
    reader: binding::Reader,
    #[pyo3(get)]
    folder: PathBuf,
    device: String,
    verify: bool,
}

#[pymethods]
impl Part {
    #[new]
    fn new(
        py: Python,
        folder: PathBuf,
        observation: Option<&str>,
        device: String,
        verify: bool,
    ) -> PyResult<Self> {
        let open =
            || binding::Reader::open(&folder, observation.map(str::parse).transpose()?, verify);
        Ok(Self { reader: py.detach(open).map_err(raised)?, folder, device, verify })
    }

    fn __getnewargs__(&self) -> (PathBuf, String, String, bool) {
        (self.folder.clone(), self.observation(), self.device.clone(), self.verify)
    }

    #[staticmethod]
    fn folders(py: Python, dataset: PathBuf) -> PyResult<Vec<PathBuf>> {
        py.detach(|| binding::parts_of(&dataset)).map_err(raised)
    }

    #[getter]
    fn observation(&self) -> String {
        self.reader.observation.to_string()
    }

    #[getter]
    fn actions(&self) -> usize {
        self.reader.actions
    }

    #[getter]
    fn envs(&self) -> usize {
        self.reader.dataset.envs()
    }

    #[getter]
    fn is_complete(&self) -> bool {
        self.reader.dataset.is_complete()
    }

    fn steps(&self) -> PyResult<u64> {
        self.reader.dataset.steps().map_err(raised)
    }

    fn groups(&self, py: Python, bytes: u64) -> PyResult<Vec<(usize, usize)>> {
        let groups = py.detach(|| self.reader.groups(bytes)).map_err(raised)?;
        Ok(groups.into_iter().map(|envs| (envs.start, envs.end)).collect())
    }

    fn shards(&self, py: Python, first: usize, end: usize) -> PyResult<Pieces> {
        let pieces = py
            .detach(|| self.reader.shards(first..end, netsiege::Device::parse_list(&self.device)?));
        Ok(Pieces(Handle::new(pieces.map_err(raised)?)))
    }

    fn pieces_with(&self, py: Python, name: &str) -> PyResult<Pieces> {
        let pieces = py
            .detach(|| self.reader.pieces_with(name, netsiege::Device::parse_list(&self.device)?));
        Ok(Pieces(Handle::new(pieces.map_err(raised)?)))
    }

    /// The list of episodes, by column.
    fn episodes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (list, table) =
            (py.detach(|| self.reader.episodes()).map_err(raised)?, PyDict::new(py));
        let counts =
            |count: fn(&ListedEpisode) -> i64| PyArray1::from_iter(py, list.iter().map(count));
        table.set_item("env", counts(|it| it.env as i64))?;
        table.set_item("episode", counts(|it| it.episode.into()))?;
        table.set_item("first_step", counts(|it| it.first_step as i64))?;
        table.set_item("length", counts(|it| it.length.into()))?;
        table
            .set_item("return", PyArray1::from_iter(py, list.iter().map(|it| it.episode_return)))?;
        table.set_item("won", PyArray1::from_iter(py, list.iter().map(|it| it.blue_won)))?;
        Ok(table)
    }

    #[getter]
    fn policy(&self) -> &str {
        &self.reader.dataset.recipe().policy
    }

    #[getter]
    fn has_both_sides(&self) -> bool {
        self.reader.dataset.recipe().side == netsiege::Side::Both
    }

    /// Its game as JSON, given that it is the first part of so many environments.
    fn exported(&self, py: Python, envs: usize) -> PyResult<String> {
        let game = py.detach(|| binding::ExportedGame::of(&self.reader, envs));
        Ok(crate::json(&game.map_err(raised)?))
    }
}

#[pyclass(frozen, module = "netsiege._core")]
pub struct Series(binding::Series);

#[pymethods]
impl Series {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        let series = netsiege::serde_json::from_str(text);
        series.map(Self).map_err(|cause| PyValueError::new_err(format!("series: {cause}")))
    }

    fn __getnewargs__(&self) -> (String,) {
        (crate::json(&self.0),)
    }

    fn seed_of(&self, env: u64, episode: u32) -> u64 {
        self.0.seed_of(env, episode)
    }

    fn start(&self, py: Python, batch: &Batch, seed: u64, red_clock: Option<u32>) -> PyResult<()> {
        batch.0.with(py, |batch| self.0.start(batch, seed, red_clock))
    }

    #[staticmethod]
    fn red_clock(py: Python, batch: &Batch) -> PyResult<Option<u32>> {
        batch.0.with(py, binding::Series::red_clock)
    }
}

/// An iterator of dictionaries of arrays.
#[pyclass(frozen, module = "netsiege._core")]
pub struct Pieces(Handle<binding::Pieces>);

#[pymethods]
impl Pieces {
    fn __iter__(this: Bound<Self>) -> Bound<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let (piece, warning) = self.0.with(py, |it| Ok((it.next_piece()?, it.warning.take())))?;
        if let Some(warning) = warning {
            py.import("warnings")?.call_method1("warn", (warning,))?;
        }
        let (numpy, arrays) = (py.import("numpy")?, PyDict::new(py));
        match piece {
            None => return Ok(None),
            Some(Piece::Stored(path, places)) => {
                // In the mode "c", writes to the arrays never reach the file.
                let file = numpy.call_method1("memmap", (path, "uint8", "c"))?;
                for place in places {
                    let dtype = json!(place.dtype);
                    let view = (place.shape, dtype.as_str(), &file, place.offset);
                    arrays.set_item(place.name, numpy.call_method1("ndarray", view)?)?;
                }
            }
            Some(Piece::Made(made)) => {
                for (name, array) in made {
                    let dtype = json!(array.dtype);
                    let view = (array.shape, dtype.as_str(), array.bytes.into_pyarray(py));
                    arrays.set_item(name, numpy.call_method1("ndarray", view)?)?;
                }
            }
        }
        Ok(Some(arrays))
    }
}
