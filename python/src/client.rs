//! A rank of a batch in another process. `reset`, `step` and `ask` send, and `read` or `wait` receives.

use std::time::Duration;

use pyo3::prelude::*;

use crate::cuda::Cuda;
use crate::memory::{Memory, flags};
use crate::{Handle, json, raised};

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

    fn about(&self, py: Python) -> PyResult<String> {
        self.0.with(py, |client| Ok(json(client.about())))
    }

    fn reset(&self, py: Python, mask: &[u8], seed: Option<u64>) -> PyResult<()> {
        self.0.with(py, |client| client.send_reset(&flags(mask), seed))
    }

    fn step(&self, py: Python, actions: &[u8]) -> PyResult<()> {
        self.0.with(py, |client| client.send(&bytemuck::pod_collect_to_vec(actions)))
    }

    fn ask(&self, py: Python, steps: bool) -> PyResult<()> {
        self.0.with(py, |client| client.send_bare(steps))
    }

    fn read(&self, py: Python) -> PyResult<(Memory, Memory)> {
        self.await_answer(py)?;
        self.0.with(py, |client| client.recv().map(Memory::of_frame))
    }

    fn wait(&self, py: Python) -> PyResult<()> {
        self.await_answer(py)?;
        self.0.with(py, netsiege::Client::finish)
    }

    fn finals(&self, py: Python, envs: Vec<usize>) -> PyResult<Memory> {
        self.0.with(py, |client| client.final_observations(&envs).map(Memory::of_rows))
    }

    fn cuda(&self, py: Python) -> PyResult<Cuda> {
        let absent = || netsiege::Error::NoDevice("the server is not on one NVIDIA GPU".into());
        self.0.with(py, |client| Cuda::new(client.take_exported().ok_or_else(absent)?))
    }

    fn close(&self, py: Python) {
        self.0.close(py);
    }
}
