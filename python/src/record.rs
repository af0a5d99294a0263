//! `netsiege.record` and `netsiege.view`. Both play a copy of an environment's game.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use netsiege::binding::{Caller, Existing, Folder, Game, Move, Recorder, Shown, Until, view_game};
use netsiege::{Device, Error, Side};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::policy::Chosen;
use crate::raised;

/// Python gets the interpreter this often, to show progress and to act on Ctrl-C.
const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

/// Who plays a copy of an environment's game, from which seed, and where.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Playing {
    /// The policy, or else a function that plays one step in the environment.
    policy: Option<Chosen>,
    step: Option<Py<PyAny>>,
    /// The policy's name and then, where Python plays the other side too, that player's.
    names: Vec<String>,
    side: String,
    seed: u64,
    device: String,
    api: String,
    report: Py<PyAny>,
}

impl Playing {
    fn devices(&self) -> netsiege::Result<Vec<Device>> {
        Device::parse_list_for(&self.device, self.api.parse()?)
    }

    fn game(&self, py: Python, batch: &Batch) -> PyResult<Game> {
        let side = match self.side.as_str() {
            "blue" => Side::Blue,
            "red" => Side::Red,
            _ => Side::Both,
        };
        let mut game = batch.0.with(py, |batch| Game::of(batch, side, self.seed))?;
        game.recipe.opponent = self.names.get(1).cloned();
        match &self.policy {
            Some(chosen) => game.set_agent(chosen.agent().map_err(raised)?),
            None => game.recipe.policy = self.names[0].clone(),
        }
        Ok(game)
    }
}

/// What a dataset holds, and how it is stored.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Stored {
    steps: u64,
    /// It replaces `steps`.
    episodes: Option<u32>,
    keep: String,
    terminate_on_win: bool,
    state: bool,
    shard_bytes: u64,
    overwrite: bool,
}

/// Calls into Python from the engine, and keeps an exception until the engine has stopped.
pub struct Callbacks<'a> {
    step: Option<&'a Py<PyAny>>,
    report: &'a Py<PyAny>,
    last_report: RefCell<Instant>,
    exception: RefCell<Option<PyErr>>,
}

impl Callbacks<'_> {
    /// Runs `work` with the interpreter released.
    pub fn run<T: Send>(
        py: Python,
        step: Option<&Py<PyAny>>,
        report: &Py<PyAny>,
        work: impl FnOnce(&Callbacks) -> netsiege::Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| {
            let (last_report, exception) = (Instant::now().into(), None.into());
            let callbacks = Callbacks { step, report, last_report, exception };
            let ended = work(&callbacks);
            callbacks.exception.take().map_or_else(|| ended.map_err(raised), Err)
        })
    }

    fn call<T>(&self, work: impl FnOnce(Python) -> PyResult<T>) -> netsiege::Result<T> {
        Python::attach(work).map_err(|exception| {
            self.exception.replace(Some(exception));
            Error::Io { path: "Python".into(), source: std::io::ErrorKind::Interrupted.into() }
        })
    }

    fn play(&self, step: &Py<PyAny>) -> netsiege::Result<Move> {
        self.call(|py| {
            let (actions, rewards): (PyReadonlyArray1<u32>, PyReadonlyArray1<f32>) =
                step.bind(py).call0()?.extract()?;
            Ok(Move { actions: actions.as_array().to_vec(), rewards: rewards.as_array().to_vec() })
        })
    }

    pub fn report(&self, done: u64) -> netsiege::Result<()> {
        if self.last_report.borrow().elapsed() < BETWEEN_REPORTS {
            return Ok(());
        }
        self.last_report.replace(Instant::now());
        self.call(|py| py.check_signals().and_then(|()| self.report.call1(py, (done,)).map(drop)))
    }
}

fn with_callbacks<T: Send>(
    py: Python,
    playing: &Playing,
    work: impl FnOnce(Option<&mut Caller>, &dyn Fn(u64) -> netsiege::Result<()>) -> netsiege::Result<T>
    + Send,
) -> PyResult<T> {
    Callbacks::run(py, playing.step.as_ref(), &playing.report, |callbacks| {
        let mut caller = callbacks.step.map(|step| move || callbacks.play(step));
        work(caller.as_mut().map(|caller| caller as &mut Caller), &|done| callbacks.report(done))
    })
}

#[pyfunction]
pub fn record(
    py: Python,
    batch: &Batch,
    out: PathBuf,
    playing: Playing,
    stored: Stored,
) -> PyResult<()> {
    let keep = stored.keep.parse().map_err(raised)?;
    let existing = if stored.overwrite { Existing::Overwrite } else { Existing::Refuse };
    let folder = Folder::open(&out, existing).map_err(raised)?;
    let mut game = playing.game(py, batch)?;
    let recipe = &mut game.recipe;
    recipe.until = stored.episodes.map_or(Until::Steps(stored.steps), Until::Episodes);
    (recipe.keep, recipe.state, recipe.shard_bytes) = (keep, stored.state, stored.shard_bytes);
    recipe.terminate_on_win = stored.terminate_on_win;
    with_callbacks(py, &playing, |caller, report| {
        let build = |builder: netsiege::Builder| {
            builder.devices(playing.devices()?).api(playing.api.parse()?).build()
        };
        Recorder::begin(folder, game, &build)?.run(caller, &mut |done| report(done)).map(drop)
    })
}

/// Shows at most so many steps of one episode of one environment. Returns why it shows fewer, if
/// its size is the cause.
#[pyfunction]
pub fn view(
    py: Python,
    batch: &Batch,
    out: PathBuf,
    playing: Playing,
    env: usize,
    episode: u32,
    most_steps: usize,
) -> PyResult<Option<String>> {
    let game = playing.game(py, batch)?;
    // A function meets the opponent in its own environment, so the copy's must choose alike.
    let own_device = playing.devices().map_err(raised)?.first().copied();
    let device = own_device.filter(|_| playing.step.is_some() && game.has_neural_player());
    let api = playing.api.parse().map_err(raised)?;
    let shown = Shown { env, episode, most_steps, device: device.unwrap_or(Device::Cpu), api };
    with_callbacks(py, &playing, |caller, report| {
        let viewed = view_game(&game, caller, shown, &out, &mut |_, steps| report(steps as u64))?;
        Ok(viewed.too_large)
    })
}
