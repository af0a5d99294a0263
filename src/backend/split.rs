//! One batch on several devices, each with a run of its environments.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::columns::append;
use crate::backend::{Api, Backend, Block, Rows, StepRows};
use crate::host::topology;
use crate::neural::NeuralPolicy;
use crate::scenario::Scenario;
use crate::scenario::actions::counting::Counts;
use crate::scenario::launch::{Launch, Status, autoreset, job, policy};
use crate::{Error, Result};

/// Each device's speed is measured for about this long, on at most this many nodes in all.
const TRIAL: Duration = Duration::from_millis(50);
const TRIAL_NODES: usize = 1 << 24;

struct Part {
    envs: Range<usize>,
    backend: Box<dyn Backend>,
    /// The cores nearest to the device.
    cores: Vec<usize>,
}

pub(crate) struct Split {
    name: String,
    scenario: Arc<Scenario>,
    parts: Vec<Part>,
}

fn steps_a_second(backend: &mut dyn Backend) -> Result<f64> {
    backend.launch(Launch { job: job::RESET, reseed: 1, ..Launch::default() }, 1)?;
    backend.wait()?;
    let step =
        Launch { policy: policy::RANDOM, autoreset: autoreset::SAME_STEP, ..Launch::default() };
    let (start, mut steps) = (Instant::now(), 0);
    while start.elapsed() < TRIAL {
        backend.launch(step, steps + 1)?;
        backend.wait()?;
        steps = 2 * steps + 1;
    }
    Ok(f64::from(steps) / start.elapsed().as_secs_f64())
}

/// Runs of `envs` in proportion to `speeds`, none of them empty.
fn shares(envs: usize, speeds: &[f64]) -> Vec<Range<usize>> {
    let (spare, total) = ((envs - speeds.len()) as f64, speeds.iter().sum::<f64>());
    let end = |count: usize| {
        count + (spare * speeds[..count].iter().sum::<f64>() / total).round() as usize
    };
    (0..speeds.len()).map(|index| end(index)..end(index + 1)).collect()
}

impl Split {
    /// `open` takes a device's rank, and the first and the number of its environments.
    pub fn new(
        scenario: Arc<Scenario>,
        devices: usize,
        envs: usize,
        open: impl Fn(usize, usize, usize) -> Result<Box<dyn Backend>>,
    ) -> Result<Self> {
        let trial = (envs / devices).min(TRIAL_NODES.div_ceil(scenario.layout.width as usize));
        let speeds = (0..devices).map(|rank| steps_a_second(&mut *open(rank, 0, trial)?));
        let part = |(rank, envs): (usize, Range<usize>)| {
            let backend = open(rank, envs.start, envs.len())?;
            Ok(Part { envs, cores: backend.nearest_cores(), backend })
        };
        let shares = shares(envs, &speeds.collect::<Result<Vec<_>>>()?);
        let parts = shares.into_iter().enumerate().map(part).collect::<Result<Vec<_>>>()?;
        let name = |part: &Part| format!("{} [{}]", part.backend.name(), part.envs.len());
        Ok(Self { name: parts.iter().map(name).collect::<Vec<_>>().join(" + "), scenario, parts })
    }

    /// Works on every part at once, each with its own input and on a thread beside its device.
    fn at_once<I: Send, T: Send>(
        &mut self,
        inputs: impl IntoIterator<Item = I>,
        work: impl Fn(&mut dyn Backend, I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        std::thread::scope(|scope| {
            let (mut threads, work) = (Vec::new(), &work);
            for (part, input) in self.parts.iter_mut().zip(inputs) {
                threads.push(scope.spawn(move || {
                    topology::pin(&part.cores);
                    work(&mut *part.backend, input)
                }));
            }
            let failed = |_| Error::Device("a worker failed".into());
            threads.into_iter().map(|thread| thread.join().map_err(failed)?).collect()
        })
    }
}

fn joined(statuses: Vec<Status>) -> Status {
    statuses.into_iter().fold(Status::default(), |all, status| Status {
        faults: all.faults | status.faults,
        finished: all.finished + status.finished,
        ..all
    })
}

/// The part of `envs` that lies in `part`, counted from the part's start.
fn within(part: &Range<usize>, envs: &Range<usize>) -> Option<Range<usize>> {
    let (start, end) = (envs.start.max(part.start), envs.end.min(part.end));
    (start < end).then(|| start - part.start..end - part.start)
}

impl Backend for Split {
    fn name(&self) -> &str {
        &self.name
    }

    fn api(&self) -> Option<Api> {
        self.parts.iter().find_map(|part| part.backend.api())
    }

    fn launch(&mut self, launch: Launch, times: u32) -> Result<()> {
        self.at_once(0.., |backend, _| backend.launch(launch, times)).map(drop)
    }

    fn wait(&mut self) -> Result<Status> {
        self.at_once(0.., |backend, _| backend.wait()).map(joined)
    }

    fn read_all(&mut self, buffers: &[Rows]) -> Result<(Vec<Block>, Status)> {
        let envs = self.parts.last().map_or(0, |part| part.envs.end);
        let mut blocks: Vec<_> =
            buffers.iter().map(|rows| vec![0; envs * rows.words(&self.scenario)]).collect();
        let mut rests: Vec<_> =
            blocks.iter_mut().map(|block| (block.len() / envs, &mut block[..])).collect();
        let mut places = Vec::new();
        for part in &self.parts {
            let taken = rests
                .iter_mut()
                .filter_map(|(words, rest)| rest.split_off_mut(..*words * part.envs.len()));
            places.push(taken.collect::<Vec<_>>());
        }
        let statuses = self.at_once(places, |backend, places| {
            let (blocks, status) = backend.read_all(buffers)?;
            for (place, block) in places.into_iter().zip(blocks) {
                place.copy_from_slice(&(*block).as_ref()[..place.len()]);
            }
            Ok(status)
        })?;
        Ok((blocks.into_iter().map(|block| Arc::new(block) as Block).collect(), joined(statuses)))
    }

    fn read(&mut self, buffer: Rows, envs: &[Range<usize>]) -> Result<Vec<u32>> {
        let mut words = Vec::new();
        for part in &mut self.parts {
            let own: Vec<_> = envs.iter().filter_map(|run| within(&part.envs, run)).collect();
            words.extend(part.backend.read(buffer, &own)?);
        }
        Ok(words)
    }

    fn read_earlier(&mut self, buffer: Rows, back: usize) -> Result<Block> {
        let mut words = Vec::<u32>::new();
        for part in &mut self.parts {
            words.extend((*part.backend.read_earlier(buffer, back)?).as_ref());
        }
        Ok(Arc::new(words))
    }

    fn write(&mut self, buffer: Rows, first: usize, mut words: &[u32]) -> Result<()> {
        let row = buffer.words(&self.scenario);
        let envs = first..first + words.len() / row;
        for part in &mut self.parts {
            if let Some(own) = within(&part.envs, &envs) {
                part.backend.write(
                    buffer,
                    own.start,
                    words.split_off(..own.len() * row).unwrap_or_default(),
                )?;
            }
        }
        Ok(())
    }

    fn clear_totals(&mut self) -> Result<()> {
        self.parts.iter_mut().try_for_each(|part| part.backend.clear_totals())
    }

    fn action_counts(&mut self) -> Result<Counts> {
        self.parts.iter_mut().try_fold(Counts::default(), |sums, part| {
            let counts = part.backend.action_counts()?;
            Ok(std::array::from_fn(|kind| sums[kind] + counts[kind]))
        })
    }

    fn traffic(&mut self) -> Result<Vec<u32>> {
        let add =
            |sums: Vec<u32>, more: Vec<u32>| sums.iter().zip(more).map(|(a, b)| a + b).collect();
        Ok(self
            .at_once(0.., |backend, _| backend.traffic())?
            .into_iter()
            .reduce(add)
            .unwrap_or_default())
    }

    fn set_graph_shares(&mut self, shares: &[u32]) -> Result<()> {
        self.parts.iter_mut().try_for_each(|part| part.backend.set_graph_shares(shares))
    }

    fn replace_scenario(&mut self, scenario: Arc<Scenario>) {
        self.parts.iter_mut().for_each(|part| part.backend.replace_scenario(scenario.clone()));
    }

    fn lengthen_records(&mut self, scenario: Arc<Scenario>) -> Result<()> {
        self.parts
            .iter_mut()
            .try_for_each(|part| part.backend.lengthen_records(scenario.clone()))?;
        self.scenario = scenario;
        Ok(())
    }

    fn set_opponent(&mut self, policy: &NeuralPolicy) -> Result<()> {
        self.parts.iter_mut().try_for_each(|part| part.backend.set_opponent(policy))
    }

    fn choose(&mut self, policy: &NeuralPolicy) -> Result<()> {
        self.at_once(0.., |backend, _| backend.choose(policy)).map(drop)
    }

    fn play(&mut self, policy: &NeuralPolicy, launch: Launch, steps: usize) -> Result<()> {
        self.at_once(0.., |backend, _| backend.play(policy, launch, steps)).map(drop)
    }

    fn roll_out(
        &mut self,
        policy: &NeuralPolicy,
        launch: Launch,
        steps: usize,
    ) -> Result<Vec<StepRows>> {
        let mut all = vec![StepRows::default(); steps + 1];
        for part in self.at_once(0.., |backend, _| backend.roll_out(policy, launch, steps))? {
            append(&mut all, part);
        }
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn shares_follow_speeds_and_none_is_empty() {
        assert_eq!(super::shares(1002, &[3.0, 1.0]), [0..751, 751..1002]);
        assert_eq!(super::shares(4, &[1e-9, 1e9, 1e-9]), [0..1, 1..3, 3..4]);
    }
}
