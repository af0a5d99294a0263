//! Host memory that NumPy views in place.

use std::any::Any;

use netsiege::{Frame, Observations};
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// `numpy.asarray` makes bytes of this, which keep it alive. They may be written: the engine
/// gives this memory up for as long as it is held, and never plays from it.
#[pyclass(frozen, module = "netsiege._core")]
pub struct Memory {
    address: usize,
    bytes: usize,
    _owner: Box<dyn Any + Send + Sync>,
}

impl Memory {
    pub fn of<T: Send + Sync + 'static, U: bytemuck::Pod>(
        owner: T,
        part: impl Fn(&T) -> &[U],
    ) -> Self {
        let owner = Box::new(owner);
        Self {
            address: part(&owner).as_ptr() as usize,
            bytes: size_of_val(part(&owner)),
            _owner: owner,
        }
    }

    pub fn of_vec(values: Vec<impl bytemuck::Pod + Send + Sync>) -> Self {
        Self::of(values, Vec::as_slice)
    }

    pub fn of_rows(rows: Observations) -> Self {
        Self::of(rows, Observations::words)
    }

    /// The outcomes are copied, so that a reward that is kept doesn't keep the observations.
    pub fn of_frame(frame: Frame) -> (Self, Self) {
        (Self::of_rows(frame.observations().clone()), Self::of_vec(frame.outcome_words().to_vec()))
    }
}

#[pymethods]
impl Memory {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("typestr", "|u1")?;
        interface.set_item("shape", (self.bytes,))?;
        interface.set_item("data", (self.address, false))?;
        Ok(interface)
    }
}

pub fn flags(bytes: &[u8]) -> Vec<bool> {
    bytes.iter().map(|&flag| flag != 0).collect()
}
