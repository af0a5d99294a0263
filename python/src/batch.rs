//! A batch in this process.

use std::path::PathBuf;

use netsiege::binding::Until;
use netsiege::ndarray::Array2;
use netsiege::serde_json::{self, Map, Value};
use netsiege::{Builder, Device, GameMode};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::memory::{Memory, flags};
use crate::network::Network;
use crate::{Handle, json, raised};

#[derive(serde::Deserialize)]
struct Options {
    game_mode: Value,
    overrides: Map<String, Value>,
    rules: String,
    entry: Option<Vec<String>>,
    high_value: Option<Vec<String>>,
    redraw_graphs: bool,
    seed: Option<u64>,
    envs: usize,
    first_env: usize,
    device: String,
    autoreset: String,
    observation: String,
    action_masks: bool,
    reward_terms: bool,
    exportable: bool,
}

fn devices(text: &str) -> netsiege::Result<Vec<Device>> {
    #[cfg(target_os = "linux")]
    if let Some(ordinal) = text
        .strip_prefix("cuda")
        .and_then(|rest| rest.strip_prefix(':').unwrap_or("0").parse().ok())
    {
        return Ok(vec![Device::Adapter(netsiege::binding::adapter_of_cuda(ordinal)?)]);
    }
    Device::parse_list(text)
}

impl Options {
    fn build(self, networks: Vec<netsiege::Network>) -> netsiege::Result<netsiege::Batch> {
        let mode = self
            .game_mode
            .as_str()
            .map_or_else(|| GameMode::from_json(&self.game_mode), GameMode::load)?;
        let mut builder = netsiege::Batch::builder()
            .networks(networks)
            .redraw_graphs(self.redraw_graphs)
            .game_mode(mode.with_overrides(self.overrides)?)
            .rules(self.rules.parse()?)
            .envs(self.envs)
            .first_env(self.first_env)
            .devices(devices(&self.device)?)
            .autoreset(self.autoreset.parse()?)
            .observation(self.observation.parse()?)
            .action_masks(self.action_masks)
            .reward_terms(self.reward_terms)
            .exportable(self.exportable);
        builder = self.entry.into_iter().fold(builder, Builder::entry);
        builder = self.high_value.into_iter().fold(builder, Builder::high_value);
        self.seed.into_iter().fold(builder, Builder::seed).build()
    }
}

/// The whole states of some environments. Restored, they play on bit for bit.
#[pyclass(frozen, module = "netsiege")]
pub struct Snapshot(netsiege::Snapshot);

#[pymethods]
impl Snapshot {
    /// Reads a checkpoint file.
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| netsiege::Snapshot::load(path)).map(Self).map_err(raised)
    }

    /// Writes a checkpoint file, whole or not at all.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(raised)
    }

    fn __len__(&self) -> usize {
        self.0.envs()
    }
}

#[pyclass(frozen, module = "netsiege._core")]
pub struct Batch(Handle<netsiege::Batch>);

#[pymethods]
impl Batch {
    #[new]
    fn new(py: Python, networks: Vec<PyRef<Network>>, options: &str) -> PyResult<Self> {
        let options: Options = serde_json::from_str(options)
            .map_err(|cause| PyValueError::new_err(format!("an option is wrong: {cause}")))?;
        let networks = networks.iter().map(|network| network.0.clone()).collect();
        Ok(Self(Handle::new(py.detach(|| options.build(networks)).map_err(raised)?)))
    }

    fn about(&self, py: Python) -> PyResult<String> {
        self.0.with(py, |batch| Ok(json(&batch.about())))
    }

    fn warnings(&self, py: Python) -> PyResult<Vec<String>> {
        self.0.with(py, |batch| Ok(batch.plan().warnings.clone()))
    }

    fn reset(&self, py: Python, mask: &[u8], seed: Option<u64>) -> PyResult<()> {
        self.0.with(py, |batch| batch.reset_where(&flags(mask), seed))
    }

    fn step(&self, py: Python, actions: &[u8]) -> PyResult<()> {
        self.0.with(py, |batch| batch.step(&bytemuck::pod_collect_to_vec(actions)))
    }

    fn read(&self, py: Python) -> PyResult<(Memory, Memory)> {
        self.0.with(py, |batch| batch.read().map(Memory::of_frame))
    }

    fn finals(&self, py: Python, envs: Vec<usize>) -> PyResult<Memory> {
        self.0.with(py, |batch| batch.read_final_observations(&envs).map(Memory::of_rows))
    }

    fn wait(&self, py: Python) -> PyResult<()> {
        self.0.with(py, netsiege::Batch::wait)
    }

    fn state(&self, py: Python, envs: Vec<usize>) -> PyResult<Vec<(String, Memory)>> {
        let arrays = self.0.with(py, |batch| Ok(batch.state_of(&envs)?.into_arrays()))?;
        Ok(arrays.into_iter().map(|array| (json(&array), Memory::of_vec(array.bytes))).collect())
    }

    fn set_red_skill(&self, py: Python, skills: Vec<f64>) -> PyResult<()> {
        self.0.with(py, |batch| batch.set_red_skill(&skills))
    }

    fn set_starting_state(&self, py: Python, masks: [(Vec<u8>, [usize; 2]); 2]) -> PyResult<()> {
        let [compromised, isolated] = masks.map(|(bytes, shape)| {
            Array2::from_shape_vec(shape, flags(&bytes))
                .map_err(|cause| PyValueError::new_err(cause.to_string()))
        });
        let (compromised, isolated) = (compromised?, isolated?);
        self.0.with(py, |batch| batch.set_starting_state(compromised.view(), isolated.view()))
    }

    fn snapshot(&self, py: Python, envs: Vec<usize>) -> PyResult<Snapshot> {
        self.0.with(py, |batch| batch.snapshot(&envs).map(Snapshot))
    }

    fn restore(&self, py: Python, snapshot: &Snapshot, envs: Vec<usize>) -> PyResult<()> {
        self.0.with(py, |batch| batch.restore(&snapshot.0, &envs))
    }

    /// Plays whole episodes under a built-in policy, until done or until a signal's handler raises.
    fn evaluate(&self, py: Python, policy: &str, episodes: u32) -> PyResult<String> {
        let mut signals = Ok(());
        let statistics = self.0.with(py, |batch| {
            batch.drive(policy.parse()?, Until::Episodes(episodes), &mut |_| {
                signals = Python::attach(|py| py.check_signals());
                signals.is_ok()
            })?;
            batch.statistics()
        });
        signals.and(statistics).map(|statistics| json(&statistics))
    }

    fn render(&self, py: Python, env: usize) -> PyResult<(usize, usize, Memory)> {
        self.0.with(py, |batch| {
            batch.render(env).map(|(height, width, rgb)| (height, width, Memory::of_vec(rgb)))
        })
    }

    fn pin_thread(&self, py: Python) -> PyResult<()> {
        self.0.with(py, |batch| {
            batch.pin_thread();
            Ok(())
        })
    }

    /// For tests of a lost device.
    fn destroy_device(&self, py: Python) -> PyResult<()> {
        self.0.with(py, |batch| {
            batch.gpu_buffers().inspect(|buffers| buffers.device.destroy());
            Ok(())
        })
    }

    #[cfg(target_os = "linux")]
    fn cuda(&self, py: Python) -> PyResult<crate::cuda::Cuda> {
        self.0.with(py, |batch| crate::cuda::Cuda::new(batch.export(0..batch.envs())?))
    }

    #[cfg(target_os = "linux")]
    fn step_after(&self, py: Python, value: u64) -> PyResult<()> {
        self.0.with(py, |batch| batch.step_after(value))
    }

    fn close(&self, py: Python) {
        self.0.close(py);
    }
}
