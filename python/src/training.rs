//! What the trainer needs of the engine: locks, files of tensors, configs, and the memory that is left.

use std::collections::BTreeMap;
use std::path::PathBuf;

use netsiege::GameSpec;
use netsiege::binding::{self, Claim, TensorFile};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::raised;

type Texts = BTreeMap<String, String>;
type Vectors<'py> = BTreeMap<String, Bound<'py, PyArray1<f32>>>;

/// An output that no other process can lock until this is closed.
#[pyclass(module = "netsiege._core")]
struct OutputLock(Option<Claim>);

#[pymethods]
impl OutputLock {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        binding::lock_output(&path).map(|claim| Self(Some(claim))).map_err(raised)
    }

    fn close(&mut self) {
        self.0.take();
    }
}

/// Writes arrays and their metadata with a digest, whole or not at all.
#[pyfunction]
fn save_vectors(
    py: Python,
    path: PathBuf,
    about: Texts,
    vectors: BTreeMap<String, PyReadonlyArrayDyn<f32>>,
) -> PyResult<()> {
    let tensors = vectors.into_iter().map(|(name, vector)| {
        let array = vector.as_array();
        (name, (array.shape().to_vec(), array.iter().copied().collect()))
    });
    let file = TensorFile { about, tensors: tensors.collect() }.sealed();
    let bytes = file.to_bytes().map_err(|cause| PyValueError::new_err(cause.to_string()))?;
    py.detach(|| binding::write_output(&path, &bytes)).map_err(raised)
}

/// The metadata and vectors in the bytes of such a file, and whether they match its digest.
#[pyfunction]
fn parse_vectors<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<(Texts, Vectors<'py>, bool)> {
    let file = TensorFile::parse(bytes, "checkpoint").map_err(PyValueError::new_err)?;
    let is_whole = file.check_digest().is_ok();
    let vectors = file.tensors.into_iter().map(|(name, (_, each))| (name, each.into_pyarray(py)));
    Ok((file.about, vectors.collect(), is_whole))
}

/// The game of a config, a policy file or a dataset, as JSON. No file that it names is opened.
#[pyfunction]
fn read_config(py: Python, path: PathBuf) -> PyResult<String> {
    py.detach(|| Ok(GameSpec::load(path)?.to_json().to_string())).map_err(raised)
}

#[pyfunction]
fn spare_memory() -> u64 {
    binding::spare_memory()
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(save_vectors, module)?)?;
    module.add_function(wrap_pyfunction!(parse_vectors, module)?)?;
    module.add_function(wrap_pyfunction!(spare_memory, module)?)?;
    module.add_function(wrap_pyfunction!(read_config, module)?)?;
    module.add_class::<OutputLock>()
}
