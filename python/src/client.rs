//! A rank of a batch in another process. Requests only send, and `read` or `wait` receives.

use std::time::Duration;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::arrays::{Rows, frame_rows, observation_rows};
use crate::cuda::Cuda;
use crate::description::{Described, described};
use crate::{Handle, raised};

#[pyclass(frozen, module = "netsiege._core")]
pub struct Client(Handle<netsiege::Client>);

impl Client {
    /// Waits for the server, looking at Python's signals on the way.
    fn await_answer(&self, py: Python) -> PyResult<()> {
        while !self.0.with(py, |client| Ok(client.is_answered(Duration::from_millis(100))))? {
            py.check_signals()?;
        }
        Ok(())
    }
}

#[pymethods]
impl Client {
    #[new]
    fn new(py: Python, name: &str, rank: usize, cuda: bool) -> PyResult<Self> {
        Ok(Self(Handle::new(
            py.detach(|| netsiege::Client::attach_with(name, rank, cuda)).map_err(raised)?,
        )))
    }

    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Described<'py>> {
        Ok(described(py, &self.0.with(py, |client| Ok(client.description().clone()))?))
    }

    fn reset(&self, py: Python, mask: PyReadonlyArray1<bool>, seed: Option<u64>) -> PyResult<()> {
        let mask = mask.as_array().to_vec();
        self.0.with(py, |client| client.send_reset(&mask, seed))
    }

    fn step(&self, py: Python, actions: PyReadonlyArray1<u32>) -> PyResult<()> {
        let actions = actions.as_slice()?;
        self.0.with(py, |client| client.send(actions))
    }

    fn observe(&self, py: Python) -> PyResult<()> {
        self.0.with(py, |client| client.send_bare(false))
    }

    /// Asks for a step with the actions that are on the GPU.
    fn step_on_device(&self, py: Python) -> PyResult<()> {
        self.0.with(py, |client| client.send_bare(true))
    }

    fn read<'py>(&self, py: Python<'py>) -> PyResult<(Rows<'py>, Rows<'py>)> {
        self.await_answer(py)?;
        frame_rows(py, self.0.with(py, netsiege::Client::recv)?)
    }

    fn wait(&self, py: Python) -> PyResult<()> {
        self.await_answer(py)?;
        self.0.with(py, netsiege::Client::finish)
    }

    fn finals<'py>(&self, py: Python<'py>, envs: Vec<usize>) -> PyResult<Rows<'py>> {
        observation_rows(py, self.0.with(py, |client| client.final_observations(&envs))?)
    }

    fn cuda(&self, py: Python) -> PyResult<Cuda> {
        self.0.with(py, |client| client.cuda_memory().map(Cuda::new))
    }

    fn close(&self, py: Python) {
        self.0.close(py);
    }
}
