//! Neural policies.

use std::path::PathBuf;

use netsiege::binding::Origin;
use netsiege::{Agent, NeuralPolicy, Side, serde_json};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::game::Game;
use crate::{json, raised};

/// A policy that runs in the engine, as the package passes it.
#[derive(FromPyObject)]
pub enum Chosen {
    Loaded(Py<Policy>),
    /// A built-in's name, or a file's path.
    Named(String),
}

impl Chosen {
    pub fn agent(&self) -> netsiege::Result<Agent> {
        match self {
            Self::Loaded(policy) => Ok(policy.get().0.clone().into()),
            Self::Named(text) => text.parse(),
        }
    }
}

fn parsed<T: serde::de::DeserializeOwned>(text: &str) -> PyResult<T> {
    serde_json::from_str(text).map_err(|cause| PyValueError::new_err(format!("policy: {cause}")))
}

#[pyclass(frozen, module = "netsiege._core")]
pub struct Policy(pub NeuralPolicy);

#[pymethods]
impl Policy {
    /// A policy of this design, whose weights are 0.
    #[new]
    fn new(design: &str) -> PyResult<Self> {
        let policy = NeuralPolicy::new("policy", parsed(design)?, None).map_err(raised)?;
        let version = Some(env!("CARGO_PKG_VERSION").into());
        Ok(Self(policy.with_origin(Origin { version, ..Origin::default() })))
    }

    #[staticmethod]
    fn from_file(bytes: &[u8]) -> PyResult<Self> {
        NeuralPolicy::from_file("policy", bytes).map(Self).map_err(raised)
    }

    fn to_file(&self) -> PyResult<Vec<u8>> {
        self.0.to_file().map_err(raised)
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| NeuralPolicy::load(path)).map(Self).map_err(raised)
    }

    /// The trained policy that a name or a path gives, or `None` for a scripted one. `pretrained`
    /// needs a game.
    #[staticmethod]
    #[pyo3(signature = (text, game = None))]
    fn named(py: Python, text: &str, game: Option<&Game>) -> PyResult<Option<Self>> {
        let in_game = |agent: Agent| game.iter().try_fold(agent, |it, game| it.in_game(&game.0));
        Ok(match py.detach(|| text.parse().and_then(in_game)).map_err(raised)? {
            Agent::Neural(policy) => Some(Self(policy)),
            _ => None,
        })
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(raised)
    }

    fn with_parameters(&self, parameters: PyReadonlyArray1<f32>) -> PyResult<Self> {
        let policy =
            NeuralPolicy::new("policy", self.0.design().clone(), Some(parameters.as_slice()?));
        let policy = policy.map_err(raised)?.with_origin(self.0.origin().clone());
        Ok(Self(policy.greedy(self.0.is_greedy())))
    }

    /// The same policy, with a game and the trainer's settings as JSON.
    fn with_origin(&self, game: &str, training: &str) -> PyResult<Self> {
        let (game, training) = (parsed(game)?, parsed(training)?);
        let version = self.0.origin().version.clone();
        Ok(Self(self.0.clone().with_origin(Origin { game, training, version })))
    }

    fn game(&self) -> String {
        json(&self.0.game())
    }

    fn training(&self) -> String {
        json(&self.0.training())
    }

    fn greedy(&self, on: bool) -> Self {
        Self(self.0.clone().greedy(on))
    }

    fn is_greedy(&self) -> bool {
        self.0.is_greedy()
    }

    fn design(&self) -> String {
        json(self.0.design())
    }

    fn parameters<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        self.0.parameters().into_pyarray(py)
    }

    fn places<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        self.0.places().into_pyarray(py)
    }

    fn logits<'py>(
        &self,
        py: Python<'py>,
        observations: PyReadonlyArray2<f32>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        Ok(self.0.logits(observations.as_array()).map_err(raised)?.into_pyarray(py))
    }

    /// The observation and actions of a batch, as a design names them.
    #[staticmethod]
    fn interface_of(py: Python, batch: &Batch, is_red: bool) -> PyResult<String> {
        let side = if is_red { Side::Red } else { Side::Blue };
        batch.0.with(py, |batch| Ok(json(&batch.interface(side))))
    }

    fn oppose(&self, py: Python, batch: &Batch) -> PyResult<()> {
        batch.0.with(py, |batch| batch.set_opponent(&self.0))
    }
}
