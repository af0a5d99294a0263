//! One point of a sweep: a batch's speed on one output path, and where its time goes.

use std::time::{Duration, Instant};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{median, sensors};
use crate::batch::Until;
use crate::scenario::launch::{Launch, STAGES, job};
use crate::{Agent, Batch, Error, NeuralPolicy, Policy, Red, Result};

const RUNS: usize = 3;
/// With a launch for every step, the host waits after so many, so that it knows when time is up.
const STEPS_AHEAD: u64 = 64;
/// The shares of a step's time that are no kernel's.
const OUTSIDE: [&str; 2] = ["transfer", "host"];
/// A kernel that moves this share of the card's bandwidth is held back by memory.
const MEMORY_BOUND: f64 = 0.6;

/// Where the observations go.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Output {
    /// They stay on the device, where the policy plays
    Device,
    /// They are read back at every step, and a random blue's actions come from the host
    Host,
    /// They stay on the device, and the host starts each step by itself through CUDA, as PyTorch does
    Cuda,
}

/// A run ends at whichever limit comes first.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub steps: u64,
    pub time: Duration,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Figures {
    /// The median of the runs, and the slowest and fastest.
    pub steps_per_second: f64,
    pub slowest: f64,
    pub fastest: f64,
    pub steps_timed: u64,
    /// The seconds of one step of the whole batch, in each stage and in each of [`OUTSIDE`].
    pub seconds: IndexMap<String, f64>,
    pub gpu_busy: Option<f64>,
    /// The least that the kernel reads and writes, and its share of the card's bandwidth.
    pub bytes_per_second: f64,
    pub bandwidth_share: Option<f64>,
    pub device_memory: u64,
    pub host_memory: Option<u64>,
    pub nvml_utilisation: Option<f64>,
    pub nvml_watts: Option<f64>,
    pub bottleneck: String,
}

impl Figures {
    /// The seconds of the game, the observation, the policy, the way to the learner, and the host.
    /// Sweeps of earlier releases also have a hand-over to CUDA.
    pub fn breakdown(&self) -> [f64; 5] {
        let of = |name: &str| self.seconds.get(name).copied().unwrap_or(0.0);
        let others = [of("observe"), of("policy"), of("transfer") + of("hand-over"), of("host")];
        let game = self.seconds.values().sum::<f64>() - others.iter().sum::<f64>();
        [game.max(0.0), others[0], others[1], others[2], others[3]]
    }
}

/// Plays from a reset. Returns the steps played, and the seconds that each took.
fn run(batch: &mut Batch, agent: &Agent, output: Output, limit: Limit) -> Result<(u64, f64)> {
    let (mut dice, count) = (crate::network::Dice::new(0), batch.plan().actions as u32);
    let seats = if output == Output::Host { batch.envs() * batch.plan().seats } else { 0 };
    let actions: Vec<_> = (0..2 * seats).map(|_| dice.below(count)).collect();
    batch.reset_with_seed(batch.plan().seed)?;
    if output == Output::Host { batch.read().map(drop) } else { batch.wait() }?;
    let (start, mut steps) = (Instant::now(), 0);
    if output == Output::Device {
        batch.drive(
            &mut crate::batch::Actions::Chosen(agent),
            Until::Steps(limit.steps),
            &mut |done| {
                steps = done;
                start.elapsed() < limit.time
            },
        )?;
    }
    while output != Output::Device
        && (steps == 0 || steps < limit.steps && start.elapsed() < limit.time)
    {
        match (agent, output) {
            (Agent::BuiltIn(Policy::Random), Output::Host) => {
                batch.step(&actions[steps as usize % seats..][..seats])
            }
            _ => batch.step_agent(agent),
        }?;
        steps += 1;
        if output == Output::Host {
            batch.read()?;
        } else if steps.is_multiple_of(STEPS_AHEAD) {
            batch.wait()?;
        }
    }
    if output == Output::Cuda {
        batch.wait()?;
    }
    Ok((steps, start.elapsed().as_secs_f64() / steps as f64))
}

fn timed(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut once = || {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64())
    };
    Ok(median((0..5).map(|_| once()).collect::<Result<_>>()?))
}

/// The kernel's mean time over a run of `steps`, shared out between its stages.
///
/// The stages are fused, so their shares come from a staged run at mid-run: the kernel is timed
/// with one more stage each time. Off the GPU, observing is timed alone, and the rest is the rules.
fn kernel_seconds(
    batch: &mut Batch,
    policy: Policy,
    steps: u64,
    wall: f64,
) -> Result<IndexMap<String, f64>> {
    let (step, observe) =
        (batch.under(policy, batch.launch_of(job::STEP))?, batch.launch_of(job::OBSERVE));
    batch.reset_with_seed(batch.plan().seed)?;
    let backend = batch.backend()?;
    let half = steps.div_ceil(2).min(1 << 12) as u32;
    let Some(first_half) = backend.time(step, half)? else {
        let observing =
            (timed(|| backend.launch(observe, 8).and_then(|()| backend.wait().map(drop)))? / 8.0)
                .min(wall);
        return Ok(
            [("rules".to_owned(), wall - observing), ("observe".to_owned(), observing)].into()
        );
    };
    let mut time = |launch, times| backend.time(launch, times).map(Option::unwrap_or_default);
    let staged = |skipped_stages| time(Launch { skipped_stages, ..step }, half.min(8));
    let ends = (0..STAGES.len() as u32).rev().map(staged).collect::<Result<Vec<_>>>()?;
    let whole = (first_half + time(step, half)?) / 2.0;
    let reached = |count: usize| ends[..count].iter().copied().fold(0.0, f64::max);
    let share = |index: usize| (reached(index + 1) - reached(index)) / reached(ends.len());
    Ok((0..).zip(STAGES).map(|(index, stage)| (stage.to_owned(), whole * share(index))).collect())
}

/// The time that a neural policy takes to choose the whole batch's actions.
fn choosing_seconds(batch: &mut Batch, policy: &NeuralPolicy) -> Result<f64> {
    const TIMES: u32 = 4;
    let backend = batch.backend()?;
    let mut choose = || {
        (0..TIMES).try_for_each(|_| backend.choose(policy))?;
        backend.wait().map(drop)
    };
    Ok(timed(&mut choose)? / f64::from(TIMES))
}

fn bottleneck(seconds: &IndexMap<String, f64>, bandwidth_share: Option<f64>) -> String {
    let outside = |name: &str| OUTSIDE.contains(&name);
    let longest = |wanted: bool| {
        seconds.iter().filter(|(name, _)| outside(name) == wanted).max_by(|a, b| a.1.total_cmp(b.1))
    };
    let kernel: f64 = seconds.iter().filter(|(name, _)| !outside(name)).map(|(_, time)| time).sum();
    match (longest(true), longest(false)) {
        (Some((name, &time)), _) if time > kernel => name.clone(),
        _ if bandwidth_share > Some(MEMORY_BOUND) => "memory bandwidth".to_owned(),
        (_, stage) => format!("kernel: {}", stage.map_or("", |(name, _)| name)),
    }
}

/// `bandwidth` is the card's, in bytes a second.
pub(super) fn measure(
    batch: &mut Batch,
    agent: &Agent,
    output: Output,
    limit: Limit,
    bandwidth: Option<f64>,
) -> Result<Figures> {
    // A policy's kernels are compiled on first use, which is no part of the timing.
    batch.step_agent(agent)?;
    if output == Output::Cuda && batch.api() != Some(crate::Api::Cuda) {
        return Err(Error::input(
            "--output cuda",
            "it needs an NVIDIA GPU that is driven through CUDA",
        ));
    }
    let address = batch.backend()?.pci_address().map(str::to_owned);
    let on_gpu = address.is_some();
    let (runs, [nvml_utilisation, nvml_watts]) = sensors::watching(address, || {
        (0..RUNS).map(|_| run(batch, agent, output, limit)).collect::<Result<Vec<_>>>()
    });
    let (runs, envs) = (runs?, batch.envs() as f64);
    let (steps, wall) = (
        runs.iter().map(|run| run.0).min().unwrap_or(1),
        median(runs.iter().map(|run| run.1).collect()),
    );
    let transfer = match output {
        Output::Host => {
            (timed(|| batch.read().map(drop))? - timed(|| batch.wait())?).clamp(0.0, wall)
        }
        Output::Device | Output::Cuda => 0.0,
    };
    let host_memory = crate::host::memory::resident();
    let mut seconds = match agent {
        Agent::BuiltIn(policy) => kernel_seconds(batch, *policy, steps, wall - transfer)?,
        Agent::Neural(policy) => {
            let choosing = choosing_seconds(batch, policy)?.min(wall - transfer);
            // The game's own stages are timed under a random blue.
            let mut seconds =
                kernel_seconds(batch, Policy::Random, steps, wall - transfer - choosing)?;
            seconds.insert("policy".to_owned(), choosing);
            seconds
        }
    };
    if let Red::Agent(Agent::Neural(red)) = batch.red().clone() {
        // It chooses ahead of every step, so its time was counted with the first stage's.
        let choosing = choosing_seconds(batch, &red)?.min(seconds[0]);
        seconds[0] -= choosing;
        *seconds.entry("policy".to_owned()).or_default() += choosing;
    }
    let kernel: f64 = seconds.values().sum();
    let rest = (wall - kernel - transfer).max(0.0);
    seconds.extend(OUTSIDE.map(String::from).into_iter().zip([transfer, rest]));
    let (layout, plan) = (batch.layout(), batch.plan());
    // Five planes and the header are read; two planes, the header and the rows are written.
    let words = 7 * layout.words as usize + 32 + layout.row_words() + layout.outcome_words();
    let bytes_per_second = 4.0 * words as f64 * envs / wall;
    let bandwidth_share = bandwidth.map(|bandwidth| bytes_per_second / bandwidth);
    let speeds = || runs.iter().map(|run| envs / run.1);
    Ok(Figures {
        steps_per_second: envs / wall,
        slowest: speeds().fold(f64::MAX, f64::min),
        fastest: speeds().fold(0.0, f64::max),
        steps_timed: steps,
        gpu_busy: on_gpu.then_some((kernel / wall).min(1.0)),
        bytes_per_second,
        bandwidth_share,
        device_memory: plan.shared_bytes + plan.bytes_per_env * envs as u64,
        host_memory,
        nvml_utilisation,
        nvml_watts,
        bottleneck: bottleneck(&seconds, bandwidth_share),
        seconds,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_bottleneck_is_the_largest_cost() {
        for (times, share, expected) in [
            ([2.0, 3.0, 6.0, 1.0], 0.1, "transfer"),
            ([2.0, 3.0, 0.0, 7.0], 0.1, "host"),
            ([2.0, 3.0, 4.0, 0.0], 0.1, "kernel: observe"),
            ([3.0, 2.0, 0.0, 0.0], 0.9, "memory bandwidth"),
        ] {
            let seconds = ["red", "observe", "transfer", "host"]
                .map(str::to_owned)
                .into_iter()
                .zip(times)
                .collect();
            assert_eq!(super::bottleneck(&seconds, Some(share)), expected);
        }
    }
}
