//! A batch in this process.

use netsiege::{Builder, Device, Side, StateChanges, serde_json};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Rows, frame_rows, observation_rows};
use crate::cuda::Cuda;
use crate::description::{Described, described};
use crate::game::Game;
use crate::policy::{Chosen, Policy};
use crate::snapshot::Snapshot;
use crate::{Handle, raised};

/// How a batch is run: the keywords of `make_vec` that are no part of its game.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Running {
    envs: usize,
    first_env: Option<usize>,
    device: String,
    api: String,
    autoreset: String,
    reward_terms: bool,
    max_episode_steps: u32,
}

#[pyclass(frozen, module = "netsiege._core")]
pub struct Batch(pub(crate) Handle<netsiege::Batch>);

#[pymethods]
impl Batch {
    #[new]
    fn new(py: Python, game: &Game, running: Running) -> PyResult<Self> {
        let build = || {
            let api = running.api.parse()?;
            let builder = netsiege::Batch::builder()
                .game(game.0.clone())
                .envs(running.envs)
                .devices(Device::parse_list_for(&running.device, api)?)
                .api(api)
                .autoreset(running.autoreset.parse()?)
                .reward_terms(running.reward_terms)
                .max_episode_steps(running.max_episode_steps);
            running.first_env.into_iter().fold(builder, Builder::first_env).build()
        };
        Ok(Self(Handle::new(py.detach(build).map_err(raised)?)))
    }

    /// The game in play, with its present opponent.
    fn game(&self, py: Python) -> PyResult<Game> {
        self.0.with(py, |batch| Ok(Game(batch.spec().clone())))
    }

    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Described<'py>> {
        Ok(described(py, &self.0.with(py, |batch| Ok(batch.description()))?))
    }

    fn warnings(&self, py: Python) -> PyResult<Vec<String>> {
        self.0.with(py, |batch| Ok(batch.plan().warnings.clone()))
    }

    fn reset(&self, py: Python, mask: PyReadonlyArray1<bool>, seed: Option<u64>) -> PyResult<()> {
        let mask = mask.as_array().to_vec();
        self.0.with(py, |batch| batch.reset_where(&mask, seed))
    }

    fn reset_each(
        &self,
        py: Python,
        mask: PyReadonlyArray1<bool>,
        seeds: Vec<Option<u64>>,
    ) -> PyResult<()> {
        let mask = mask.as_array().to_vec();
        self.0.with(py, |batch| batch.reset_with_seeds(&mask, &seeds))
    }

    fn step(&self, py: Python, actions: PyReadonlyArray1<u32>) -> PyResult<()> {
        let actions = actions.as_slice()?;
        self.0.with(py, |batch| batch.step(actions))
    }

    fn observe(&self, py: Python) -> PyResult<()> {
        self.0.with(py, netsiege::Batch::refresh_observations)
    }

    fn read<'py>(&self, py: Python<'py>) -> PyResult<(Rows<'py>, Rows<'py>)> {
        frame_rows(py, self.0.with(py, netsiege::Batch::read)?)
    }

    fn finals<'py>(&self, py: Python<'py>, envs: Vec<usize>) -> PyResult<Rows<'py>> {
        observation_rows(py, self.0.with(py, |batch| batch.read_final_observations(&envs))?)
    }

    fn wait(&self, py: Python) -> PyResult<()> {
        self.0.with(py, netsiege::Batch::wait)
    }

    fn state<'py>(&self, py: Python<'py>, envs: Vec<usize>) -> PyResult<Bound<'py, PyDict>> {
        let (arrays, settings) = (PyDict::new(py), PyDict::new(py));
        let mut state = self.0.with(py, |batch| batch.state_of(&envs))?;
        for (path, values) in std::mem::take(&mut state.settings) {
            settings.set_item(path, values.into_pyarray(py))?;
        }
        let own = PyDict::new(py);
        for (field, values) in std::mem::take(&mut state.own) {
            own.set_item(field, values.into_pyarray(py))?;
        }
        for array in state.into_arrays() {
            let dtype = serde_json::json!(array.dtype);
            let typed = array.bytes.into_pyarray(py).call_method1("view", (dtype.as_str(),))?;
            arrays.set_item(array.name, typed.call_method1("reshape", (array.shape,))?)?;
        }
        arrays.set_item("own", own)?;
        arrays.set_item("settings", settings)?;
        Ok(arrays)
    }

    fn set_state(
        &self,
        py: Python,
        envs: Vec<usize>,
        flags: [Option<PyReadonlyArray2<bool>>; 3],
        vulnerability: Option<PyReadonlyArray2<f32>>,
        own: Vec<(String, PyReadonlyArray2<u8>)>,
    ) -> PyResult<()> {
        let [compromised, seen, isolated] = flags.map(|flag| Some(flag?.as_array().to_owned()));
        let changes = StateChanges {
            compromised,
            seen,
            isolated,
            vulnerability: vulnerability.map(|values| values.as_array().to_owned()),
            own: own
                .into_iter()
                .map(|(name, values)| (name, values.as_array().to_owned()))
                .collect(),
        };
        self.0.with(py, |batch| batch.set_state(&envs, &changes))
    }

    fn set_graph_weights(&self, py: Python, weights: Vec<f64>) -> PyResult<()> {
        self.0.with(py, |batch| batch.set_graph_weights(&weights))
    }

    fn graph_weights(&self, py: Python) -> PyResult<Option<Vec<f64>>> {
        self.0.with(py, |batch| Ok(batch.graph_weights().map(Vec::from)))
    }

    fn set_red_skill(&self, py: Python, skills: Vec<f64>) -> PyResult<()> {
        self.0.with(py, |batch| batch.set_red_skill(&skills))
    }

    fn set_starting_state(
        &self,
        py: Python,
        compromised: PyReadonlyArray2<bool>,
        isolated: PyReadonlyArray2<bool>,
    ) -> PyResult<()> {
        let (compromised, isolated) =
            (compromised.as_array().to_owned(), isolated.as_array().to_owned());
        self.0.with(py, |batch| batch.set_starting_state(compromised.view(), isolated.view()))
    }

    fn cut_edges(&self, py: Python, pairs: numpy::PyReadonlyArray3<i64>) -> PyResult<()> {
        let pairs = pairs.as_array().to_owned();
        self.0.with(py, |batch| batch.cut_edges(pairs.view()))
    }

    fn snapshot(&self, py: Python, envs: Vec<usize>) -> PyResult<Snapshot> {
        self.0.with(py, |batch| batch.snapshot(&envs).map(Snapshot))
    }

    fn restore(&self, py: Python, snapshot: &Snapshot, envs: Vec<usize>) -> PyResult<()> {
        self.0.with(py, |batch| batch.restore(&snapshot.0, &envs))
    }

    fn count_episodes(&self, py: Python, episodes: u32) -> PyResult<()> {
        self.0.with(py, |batch| batch.count_episodes(episodes))
    }

    fn policy_warnings(&self, py: Python, policy: Chosen) -> PyResult<Vec<String>> {
        self.0.with(py, |batch| batch.agent_warnings(&policy.agent()?))
    }

    fn policy_actions<'py>(
        &self,
        py: Python<'py>,
        policy: Chosen,
        is_red: bool,
    ) -> PyResult<Bound<'py, PyArray1<u32>>> {
        let side = if is_red { Side::Red } else { Side::Blue };
        let actions = self.0.with(py, |batch| batch.agent_actions_for(side, &policy.agent()?))?;
        Ok(actions.into_pyarray(py))
    }

    /// With no `defender`, the action is red's.
    fn describe_action(
        &self,
        py: Python,
        env: usize,
        defender: Option<usize>,
        number: u32,
    ) -> PyResult<String> {
        self.0.with(py, |batch| match defender {
            Some(defender) => batch.describe_defender_action(env, defender, number),
            None => batch.describe_red_action(env, number),
        })
    }

    /// The height, the width and the pixels.
    fn render<'py>(
        &self,
        py: Python<'py>,
        env: usize,
    ) -> PyResult<(usize, usize, Bound<'py, PyArray1<u8>>)> {
        let (height, width, pixels) = self.0.with(py, |batch| batch.render(env))?;
        Ok((height, width, pixels.into_pyarray(py)))
    }

    fn pin_thread(&self, py: Python) -> PyResult<()> {
        self.0.with(py, |batch| {
            batch.pin_thread();
            Ok(())
        })
    }

    /// Plays a rollout, and gives the words of each of its regions, by name.
    fn roll_out<'py>(
        &self,
        py: Python<'py>,
        policy: &Policy,
        steps: usize,
    ) -> PyResult<Vec<(String, Bound<'py, PyArray1<u32>>)>> {
        let regions =
            self.0.with(py, |batch| Ok(batch.neural_rollout(&policy.0, steps)?.regions()))?;
        Ok(regions.map(|(name, words)| (name, words.into_pyarray(py))).into())
    }

    fn reset_ended(&self, py: Python) -> PyResult<()> {
        self.0.with(py, netsiege::Batch::reset_ended)
    }

    fn share_rollout(&self, py: Python, policy: &Policy, steps: usize) -> PyResult<Cuda> {
        self.0.with(py, |batch| batch.cuda_rollout(&policy.0, steps).map(Cuda::new))
    }

    #[allow(unsafe_code)]
    fn roll_out_on(
        &self,
        py: Python,
        policy: &Policy,
        shared_weights: bool,
        stream: usize,
    ) -> PyResult<()> {
        // SAFETY: the package passes only streams that a framework gave it.
        self.0.directly(py, |batch| unsafe { batch.roll_out_on(&policy.0, shared_weights, stream) })
    }

    /// From now on a learner has work of its own on the card, perhaps in a CUDA graph that Python never
    /// sees. So every call but the two that take a stream waits for that, and prepares the next step.
    fn cuda(&self, py: Python) -> PyResult<Cuda> {
        let memory = self.0.with(py, netsiege::Batch::cuda_memory)?;
        let wait = |batch: &mut netsiege::Batch| batch.cuda_memory()?.synchronize();
        self.0.around.get_or_init(|| [wait, netsiege::Batch::prepare_step]);
        self.0.with(py, |_| Ok(Cuda::new(memory)))
    }

    #[allow(unsafe_code)]
    fn step_on(&self, py: Python, stream: usize) -> PyResult<()> {
        // SAFETY: as above.
        self.0.directly(py, |batch| unsafe { batch.step_on(stream) })
    }

    fn close(&self, py: Python) {
        self.0.close(py);
    }
}
