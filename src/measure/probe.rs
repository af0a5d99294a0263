//! Measures each adapter's link from each NUMA node, and each pair of links at once.

use std::path::Path;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::median;
use crate::backend::gpu::device::timing::TransferTimer;
use crate::backend::gpu::device::{Adapter, Context, Watch, adapters, find, opened};
use crate::host::topology::{Closeness, Topology, pin};
use crate::{Api, Device, Error, Result};

const BYTES: u64 = 128 << 20;
/// A pair that keeps less than this share of its separate speeds is taken to share a link.
const SHARED_BELOW: f64 = 0.75;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct LinkSpeed {
    pub numa_node: Option<usize>,
    pub round_trip_seconds: f64,
    pub upload_bytes_per_second: f64,
    pub download_bytes_per_second: f64,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct AdapterFacts {
    pub index: usize,
    pub name: String,
    pub driver: String,
    pub software: bool,
    pub pci_address: Option<String>,
    pub spare_memory: u64,
    pub max_buffer_bytes: u64,
    pub max_binding_bytes: u64,
    pub workgroup_memory_bytes: u32,
    pub max_workgroups: u32,
    pub cuda_sharing: bool,
    pub links: Vec<LinkSpeed>,
    pub nearest_numa_node: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Pair {
    pub adapters: [usize; 2],
    /// Both downloading at once, and that as a share of the sum of each alone.
    pub bytes_per_second: f64,
    pub share_of_separate: f64,
    pub shares_a_link: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Neighbour {
    pub gpu: String,
    pub network_card: String,
    pub shared: Closeness,
}

#[derive(Debug, Serialize)]
pub(crate) struct Probe {
    pub adapters: Vec<AdapterFacts>,
    pub pairs: Vec<Pair>,
    pub best_pair: Option<[usize; 2]>,
    #[serde(flatten)]
    pub topology: Topology,
    pub nearest_cards: Vec<Neighbour>,
    pub not_measured: Vec<String>,
}

/// The link with the most bandwidth both ways.
fn nearest(links: &[LinkSpeed]) -> Option<&LinkSpeed> {
    let speed = |link: &LinkSpeed| link.upload_bytes_per_second + link.download_bytes_per_second;
    links.iter().max_by(|a, b| speed(a).total_cmp(&speed(b)))
}

impl Pair {
    fn new(adapters: [usize; 2], together: f64, alone: [f64; 2]) -> Self {
        let share_of_separate = together / (alone[0] + alone[1]);
        Self {
            adapters,
            bytes_per_second: together,
            share_of_separate,
            shares_a_link: share_of_separate < SHARED_BELOW,
        }
    }
}

fn best(pairs: &[Pair]) -> Option<[usize; 2]> {
    Some(pairs.iter().max_by(|a, b| a.bytes_per_second.total_cmp(&b.bytes_per_second))?.adapters)
}

fn on_own_thread<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| scope.spawn(work).join())
        .map_err(|_| Error::Device("a worker failed".into()))?
}

/// The device is opened after pinning, so that its host memory lies on that node.
fn link_speed(adapter: &Adapter, node: Option<(usize, &[usize])>) -> Result<LinkSpeed> {
    on_own_thread(|| {
        if node.is_some_and(|(_, cores)| !pin(cores)) {
            return Err(Error::Device("this process may not use that node's cores".into()));
        }
        opened!(adapter, Watch::new(adapter.about()), false, |context| {
            let mut link = TransferTimer::new(context, BYTES)?;
            Ok(LinkSpeed {
                numa_node: node.map(|(node, _)| node),
                round_trip_seconds: median(
                    (0..101).map(|_| link.round_trip()).collect::<Result<_>>()?,
                ),
                upload_bytes_per_second: median(
                    (0..5).map(|_| link.upload()).collect::<Result<_>>()?,
                ),
                download_bytes_per_second: median(
                    (0..5).map(|_| link.download()).collect::<Result<_>>()?,
                ),
            })
        })
    })
}

fn download_together(pair: [(&Adapter, &[usize]); 2]) -> Result<f64> {
    let ready = Barrier::new(2);
    let download = |(adapter, cores): (&Adapter, &[usize])| {
        pin(cores);
        let mut is_ready = false;
        let speed = opened!(adapter, Watch::new(adapter.about()), false, |context| {
            let mut link = TransferTimer::new(context, BYTES)?;
            is_ready = true;
            ready.wait();
            let (start, mut bytes) = (Instant::now(), 0);
            while start.elapsed() < Duration::from_millis(300) {
                bytes += link.download().map(|_| BYTES)?;
            }
            Ok(bytes as f64 / start.elapsed().as_secs_f64())
        });
        // The other must not wait for one that has failed.
        if !is_ready {
            ready.wait();
        }
        speed
    };
    let threads = std::thread::scope(|scope| {
        pair.map(|side| scope.spawn(move || download(side))).map(|thread| thread.join())
    });
    threads
        .into_iter()
        .map(|speed| speed.map_err(|_| Error::Device("a worker failed".into()))?)
        .sum()
}

impl Probe {
    /// `chosen` are the adapters to measure, which may repeat. With none, it is all of them.
    pub fn run(chosen: &[usize]) -> Result<Self> {
        let (all, topology) = (adapters(Api::Auto)?, Topology::read(Path::new("/sys")));
        chosen.iter().try_for_each(|&index| find(Device::Adapter(index), Api::Auto).map(drop))?;
        let indices = if chosen.is_empty() { (0..all.len()).collect() } else { chosen.to_vec() };
        let mut not_measured = Vec::new();
        let mut nodes: Vec<_> =
            topology.numa_nodes.iter().map(|(&node, cores)| Some((node, &cores[..]))).collect();
        if nodes.is_empty() {
            not_measured.push("NUMA: the system reports no nodes".to_owned());
            nodes.push(None);
        }
        let mut facts = Vec::new();
        for &index in &indices {
            let (adapter, about) = (&all[index], all[index].about());
            let mut missed = |what: &str, error: Error| {
                not_measured.push(format!("adapter {index}, {what}: {error}"))
            };
            let links: Vec<_> = nodes
                .iter()
                .filter_map(|&node| {
                    link_speed(adapter, node).map_err(|error| missed("a link", error)).ok()
                })
                .collect();
            if about.api != Api::Cuda && !adapter.is_software() {
                missed("CUDA sharing", Error::NoDevice(adapter.reason(Api::Auto)?));
            }
            let spare = opened!(adapter, Watch::new(about.clone()), false, |context| Ok(
                context.spare_memory()
            ));
            facts.push(AdapterFacts {
                index,
                name: about.name,
                driver: about.version,
                software: adapter.is_software(),
                pci_address: topology.gpu(&about.pci_address).map(|gpu| gpu.address.clone()),
                spare_memory: spare.unwrap_or(0),
                max_buffer_bytes: about.buffer_bytes,
                max_binding_bytes: about.binding_bytes,
                workgroup_memory_bytes: about.driver.workgroup_bytes,
                max_workgroups: about.workgroups,
                cuda_sharing: about.api == Api::Cuda,
                nearest_numa_node: nearest(&links).and_then(|link| link.numa_node),
                links,
            });
        }
        let paired: Vec<_> = facts
            .iter()
            .filter(|facts| !facts.links.is_empty() && (!facts.software || !chosen.is_empty()))
            .collect();
        let mut pairs = Vec::new();
        for pair in (0..paired.len())
            .flat_map(|b| (0..b).map(move |a| [a, b]))
            .map(|pair| pair.map(|at| paired[at]))
        {
            let cores = |facts: &AdapterFacts| {
                facts.nearest_numa_node.map_or(&[][..], |node| &topology.numa_nodes[&node])
            };
            let alone = pair.map(|facts| {
                nearest(&facts.links).map_or(0.0, |link| link.download_bytes_per_second)
            });
            let together = download_together(pair.map(|facts| (&all[facts.index], cores(facts))))?;
            pairs.push(Pair::new(pair.map(|facts| facts.index), together, alone));
        }
        let neighbour = |gpu| {
            let (card, shared) = topology.nearest_card(gpu)?;
            Some(Neighbour { gpu: gpu.address.clone(), network_card: card.address.clone(), shared })
        };
        let nearest_cards: Vec<_> = topology.gpus.iter().filter_map(neighbour).collect();
        let lacks = [
            (all.is_empty(), "links: there is no adapter"),
            (pairs.is_empty(), "pairs: there are not two GPUs"),
            (
                nearest_cards.is_empty(),
                "switches: the PCI bus does not show both a GPU and a network card",
            ),
        ];
        not_measured
            .extend(lacks.iter().filter(|(lacks, _)| *lacks).map(|(_, why)| (*why).to_owned()));
        Ok(Self {
            adapters: facts,
            best_pair: best(&pairs),
            pairs,
            topology,
            nearest_cards,
            not_measured,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_node_has_the_fastest_link() {
        let link = |node, upload_bytes_per_second, download_bytes_per_second| LinkSpeed {
            numa_node: Some(node),
            upload_bytes_per_second,
            download_bytes_per_second,
            ..LinkSpeed::default()
        };
        assert_eq!(
            nearest(&[link(0, 26.0, 20.0), link(1, 25.0, 25.0), link(2, 9.0, 9.0)])
                .unwrap()
                .numa_node,
            Some(1)
        );
    }

    #[test]
    fn gpus_under_one_switch_share_a_link() {
        // 0 and 1 are under one switch, and 2 is on the other socket. 3 has a narrow link of its own.
        let pairs = [
            Pair::new([0, 1], 26.0, [25.0, 25.0]),
            Pair::new([0, 2], 49.0, [25.0, 25.0]),
            Pair::new([1, 2], 48.0, [25.0, 25.0]),
            Pair::new([2, 3], 31.0, [25.0, 6.0]),
        ];
        assert_eq!(pairs.each_ref().map(|pair| pair.shares_a_link), [true, false, false, false]);
        assert_eq!(best(&pairs), Some([0, 2]));
    }
}
