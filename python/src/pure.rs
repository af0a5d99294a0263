//! The games of `netsiege.jax`, and the handlers through which XLA plays them.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use netsiege::Device;
use netsiege::binding::PureGame;
use pyo3::prelude::*;

use crate::description::{Described, described};
use crate::game::Game;
use crate::raised;
use crate::xla::{self, Buffer, Call, MAY_BE_CAPTURED, MAY_WAIT, Outcome};

const PLAY: &str = "netsiege_play";
/// The same call, which XLA keeps out of its CUDA graphs.
const PLAY_AND_WAIT: &str = "netsiege_play_and_wait";

/// By a game's digest, and then by CUDA's number for the device or `None` for the CPU. A compiled
/// program may run long after Python has dropped its environment, so none is ever freed.
static GAMES: RwLock<BTreeMap<String, BTreeMap<Option<i32>, &'static PureGame>>> =
    RwLock::new(BTreeMap::new());

fn opened(digest: &str, card: Option<i32>) -> Option<&'static PureGame> {
    GAMES.read().unwrap_or_else(PoisonError::into_inner).get(digest)?.get(&card).copied()
}

/// Readies a game for XLA on one device. Returns its description, words and warnings.
#[pyfunction]
fn open_pure<'py>(
    py: Python<'py>,
    digest: String,
    card: Option<i32>,
    game: &Game,
    max_episode_steps: u32,
    reward_terms: bool,
) -> PyResult<(Described<'py>, [usize; 6], Vec<String>)> {
    let open = || {
        let builder = netsiege::Batch::builder()
            .game(game.0.clone())
            .device(card.map_or(Device::Cpu, |card| Device::Cuda(card as usize)))
            .api(if card.is_some() { netsiege::Api::Cuda } else { netsiege::Api::Auto })
            .max_episode_steps(max_episode_steps)
            .reward_terms(reward_terms);
        let game: &PureGame = Box::leak(PureGame::new(builder)?.into());
        let mut games = GAMES.write().unwrap_or_else(PoisonError::into_inner);
        Ok(*games.entry(digest.clone()).or_default().entry(card).or_insert(game))
    };
    let game = opened(&digest, card).map_or_else(|| py.detach(open), Ok).map_err(raised)?;
    Ok((described(py, &game.description), game.words(), game.warnings.clone()))
}

/// Readies a reset or a step of so many environments, on every card that the game is open on. Returns
/// the name of the call that plays it.
#[pyfunction]
fn prepare_pure(py: Python, digest: &str, resets: bool, envs: usize) -> PyResult<&'static str> {
    let games = GAMES.read().unwrap_or_else(PoisonError::into_inner).get(digest).cloned();
    let mut on_cards = games.into_iter().flatten().filter(|(card, _)| card.is_some() && envs > 0);
    py.detach(|| on_cards.try_for_each(|(_, game)| game.prepare_on_cuda(resets, envs)))
        .map_err(raised)?;
    let waits = opened(digest, None).is_some_and(PureGame::waits_on_cuda);
    Ok(if waits { PLAY_AND_WAIT } else { PLAY })
}

/// A call that has been checked. Its operands are the actions and the records, and its results the
/// five buffers of [`PureGame::words`], of which the first is those same records.
struct Play {
    game: &'static PureGame,
    resets: bool,
    envs: usize,
    actions: Buffer,
    results: [Buffer; 5],
}

impl Play {
    fn of(call: &Call, card: Option<i32>) -> Outcome<Self> {
        let game = opened(call.text("game")?, card)
            .ok_or("netsiege.jax.make has not made this game in this process, for this device")?;
        let misfit = "the arrays do not fit the game";
        let [actions, records] = call.operands()?[..].try_into().map_err(|_| misfit)?;
        let results: [Buffer; 5] = call.results()?[..].try_into().map_err(|_| misfit)?;
        let [seats, words @ ..] = game.words();
        let envs = actions.words / seats;
        if results.map(|each| each.words) != words.map(|words| envs * words)
            || actions.words != envs * seats
            || records.data != results[0].data
        {
            return Err(misfit.into());
        }
        Ok(Self { game, resets: call.text("job")? == "reset", envs, actions, results })
    }
}

fn play_on_cpu(call: &Call) -> Outcome {
    let Play { game, resets, envs, actions, results } = Play::of(call, None)?;
    if envs > 0 {
        // SAFETY: these are in host memory, aligned, and apart from one another. During the call,
        // nothing writes to an operand, and nothing else touches a result.
        let (actions, results) = unsafe {
            let results = results.map(|Buffer { data, words }| match words {
                0 => &mut [][..],
                _ => std::slice::from_raw_parts_mut(data, words),
            });
            (std::slice::from_raw_parts(actions.data, actions.words), results)
        };
        // The twin adds to the totals.
        results[4].fill(0);
        game.play_on_cpu(resets, actions, results)?;
    }
    Ok(())
}

fn play_on_cuda(call: &Call) -> Outcome {
    let (card, stream) = call.device_and_stream()?;
    let Play { game, resets, envs, actions, results: [a, b, c, d, e] } =
        Play::of(call, Some(card))?;
    let rows = [actions, a, b, c, d, e].map(|rows| rows.data.addr() as u64);
    if envs > 0 {
        // SAFETY: XLA aligns its buffers, and frees them only in the order of this stream. Their sizes
        // were checked, and the package passes only records of this game.
        unsafe { game.play_on_cuda(resets, envs, stream, rows) }?;
    }
    Ok(())
}

/// For each of our calls and each of XLA's platforms, the address of its handler.
#[pyfunction]
fn xla_handlers() -> [(&'static str, &'static str, usize); 5] {
    [
        (PLAY, "cpu", xla::handler!(play_on_cpu, MAY_BE_CAPTURED)),
        (PLAY, "CUDA", xla::handler!(play_on_cuda, MAY_BE_CAPTURED)),
        (PLAY_AND_WAIT, "cpu", xla::handler!(play_on_cpu, MAY_WAIT)),
        (PLAY_AND_WAIT, "CUDA", xla::handler!(play_on_cuda, MAY_WAIT)),
        ("netsiege_exchange", "CUDA", xla::handler!(crate::cuda::exchange, MAY_BE_CAPTURED)),
    ]
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(open_pure, module)?)?;
    module.add_function(wrap_pyfunction!(prepare_pure, module)?)?;
    module.add_function(wrap_pyfunction!(xla_handlers, module)?)
}
