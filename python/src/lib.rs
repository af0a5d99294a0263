//! `netsiege._core`: what the Python package needs of the engine. It converts arrays, maps errors
//! and releases the interpreter. Nothing here is public; `netsiege/_core.pyi` gives the signatures.

mod arrays;
mod assess;
mod batch;
#[cfg(target_os = "linux")]
mod client;
mod cuda;
mod dataset;
mod description;
mod evaluate;
mod game;
mod network;
mod output;
mod policy;
mod pure;
mod record;
mod snapshot;
mod tasks;
mod training;
mod xla;

use std::sync::{Mutex, OnceLock, PoisonError};

use netsiege::{ActionKind, Error, RedActionKind};
use pyo3::exceptions::{PyConnectionError, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

pyo3::create_exception!(
    netsiege,
    DeviceError,
    PyRuntimeError,
    "A device is missing, has failed or has stalled."
);

fn raised(error: Error) -> PyErr {
    let text = error.to_string();
    match error {
        Error::Input { .. } => PyValueError::new_err(text),
        Error::Io { source, .. } => std::io::Error::new(source.kind(), text).into(),
        Error::TooLarge { .. } => PyMemoryError::new_err(text),
        Error::Ring(_) => PyConnectionError::new_err(text),
        _ => DeviceError::new_err(text),
    }
}

fn json(value: &impl serde::Serialize) -> String {
    netsiege::serde_json::json!(value).to_string()
}

/// A value that Python's threads take turns with, until it is closed.
pub struct Handle<T> {
    value: Mutex<Option<T>>,
    process: u32,
    /// What comes before the work of `with`, and after it.
    around: OnceLock<[Hook<T>; 2]>,
}

type Hook<T> = fn(&mut T) -> netsiege::Result<()>;

impl<T: Send> Handle<T> {
    fn new(value: T) -> Self {
        Self {
            value: Mutex::new(Some(value)),
            process: std::process::id(),
            around: OnceLock::new(),
        }
    }

    /// Runs `work` with the interpreter released.
    fn with<U: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut T) -> netsiege::Result<U> + Send,
    ) -> PyResult<U> {
        let Some(&[before, after]) = self.around.get() else { return self.directly(py, work) };
        self.directly(py, |value| {
            let result = before(value).and_then(|()| work(value));
            let afterwards = after(value);
            result.and_then(|result| afterwards.map(|()| result))
        })
    }

    /// The same, with nothing around it.
    fn directly<U: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut T) -> netsiege::Result<U> + Send,
    ) -> PyResult<U> {
        if self.process != std::process::id() {
            let cause = "an environment can't be used after fork; make it in the new process, started with spawn";
            return Err(DeviceError::new_err(cause));
        }
        let result = py.detach(|| {
            self.value.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(work)
        });
        result.ok_or_else(|| PyRuntimeError::new_err("the environment is closed"))?.map_err(raised)
    }

    fn close(&self, py: Python) {
        if self.process == std::process::id() {
            py.detach(|| drop(self.value.lock().unwrap_or_else(PoisonError::into_inner).take()));
        }
    }
}

#[pyfunction]
fn main(py: Python, args: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| netsiege::cli::main(args))
}

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    let packages = module.py().import("sys")?.getattr("path")?.try_iter()?;
    netsiege::binding::look_for_nvrtc_in(
        packages.filter_map(|one| one.ok()?.extract().ok()).collect(),
    );
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("DeviceError", module.py().get_type::<DeviceError>())?;
    let blue = ActionKind::ALL.iter().map(|&kind| (kind.name(), kind as u32));
    let red = RedActionKind::ALL.iter().map(|&kind| (kind.name(), kind as u32));
    module.add("ACTION_KINDS", blue.into_py_dict(module.py())?)?;
    module.add("RED_ACTION_KINDS", red.into_py_dict(module.py())?)?;
    module.add("NODE_FEATURES", netsiege::NODE_FEATURES)?;
    module.add("SUMMARY_FEATURES", netsiege::SUMMARY_FEATURES)?;
    module.add("RED_NODE_FEATURES", netsiege::RED_NODE_FEATURES)?;
    module.add("RANKED_NODE_FEATURES", netsiege::RANKED_NODE_FEATURES)?;
    module.add("RANKED_SUMMARY_FEATURES", netsiege::RANKED_SUMMARY_FEATURES)?;
    module.add("RED_SUMMARY_FEATURES", netsiege::RED_SUMMARY_FEATURES)?;
    module.add("REWARD_TERMS", netsiege::REWARD_TERMS)?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(output::check_output, module)?)?;
    module.add_function(wrap_pyfunction!(output::write_output, module)?)?;
    training::register(module)?;
    pure::register(module)?;
    module.add_function(wrap_pyfunction!(game::game_mode, module)?)?;
    module.add_function(wrap_pyfunction!(game::game_options, module)?)?;
    module.add_function(wrap_pyfunction!(game::typed_options, module)?)?;
    module.add_class::<game::Game>()?;
    #[cfg(target_os = "linux")]
    module.add_class::<client::Client>()?;
    module.add_class::<cuda::Cuda>()?;
    module.add_function(wrap_pyfunction!(record::record, module)?)?;
    module.add_function(wrap_pyfunction!(record::view, module)?)?;
    module.add_function(wrap_pyfunction!(assess::assess, module)?)?;
    module.add_function(wrap_pyfunction!(assess::assessed_game, module)?)?;
    module.add_function(wrap_pyfunction!(tasks::tasks, module)?)?;
    module.add_function(wrap_pyfunction!(tasks::scored_games, module)?)?;
    module.add_function(wrap_pyfunction!(tasks::score_of_parts, module)?)?;
    module.add_function(wrap_pyfunction!(tasks::measure_availability, module)?)?;
    module.add_class::<dataset::Part>()?;
    module.add_class::<dataset::Series>()?;
    module.add_class::<batch::Batch>()?;
    module.add_function(wrap_pyfunction!(evaluate::evaluate, module)?)?;
    module.add_class::<snapshot::Snapshot>()?;
    module.add_class::<policy::Policy>()?;
    module.add_class::<network::Network>()
}
