//! How the machine is wired, as Linux's sysfs tells it: NUMA nodes, GPUs and network cards.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

/// A GPU or a network card.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Card {
    pub address: String,
    /// Its network interfaces.
    pub names: Vec<String>,
    pub numa_node: Option<usize>,
    /// From the host bridge, through the root port and any switches, to the card.
    pub path: Vec<String>,
}

/// The nearest thing that two cards have in common.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Closeness {
    Switch,
    HostBridge,
    NumaNode,
    Machine,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Topology {
    /// The cores of each NUMA node that has any.
    pub numa_nodes: BTreeMap<usize, Vec<usize>>,
    pub gpus: Vec<Card>,
    pub network_cards: Vec<Card>,
}

fn text(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_default().trim().to_owned()
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> =
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

/// Reads a list such as `0-3,8`.
fn cores(list: &str) -> Vec<usize> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    list.split(',').filter_map(range).flatten().collect()
}

impl Card {
    pub fn closeness(&self, other: &Self) -> Closeness {
        // Below the host bridge and a root port, whatever two cards share is a switch's port.
        match self.path.iter().zip(&other.path).take_while(|(a, b)| a == b).count() {
            3.. => Closeness::Switch,
            1.. => Closeness::HostBridge,
            _ if self.numa_node.is_some() && self.numa_node == other.numa_node => {
                Closeness::NumaNode
            }
            _ => Closeness::Machine,
        }
    }
}

impl Topology {
    /// `sys` is `/sys`. Whatever is absent there is absent here.
    pub fn read(sys: &Path) -> Self {
        let (nodes, devices) = (sys.join("devices/system/node"), sys.join("bus/pci/devices"));
        let node = |name: &String| {
            Some((
                name.strip_prefix("node")?.parse().ok()?,
                cores(&text(&nodes.join(name).join("cpulist"))),
            ))
        };
        let numa_nodes = names_in(&nodes)
            .iter()
            .filter_map(node)
            .filter(|(_, cores)| !cores.is_empty())
            .collect();
        let mut topology = Self { numa_nodes, ..Self::default() };
        for address in names_in(&devices) {
            let folder = devices.join(&address);
            let list = match text(&folder.join("class")).get(..4) {
                Some("0x03") => &mut topology.gpus,
                Some("0x02") => &mut topology.network_cards,
                _ => continue,
            };
            let real = folder.canonicalize().unwrap_or_default();
            let parts = real.iter().map(|part| part.to_string_lossy().into_owned());
            list.push(Card {
                address,
                names: names_in(&folder.join("net")),
                numa_node: text(&folder.join("numa_node")).parse().ok(),
                path: parts
                    .skip_while(|part| !(part.starts_with("pci") && part.contains(':')))
                    .collect(),
            });
        }
        topology
    }

    pub fn gpu(&self, address: &str) -> Option<&Card> {
        self.gpus.iter().find(|gpu| gpu.address.eq_ignore_ascii_case(address))
    }

    /// The network card nearest to a GPU: the one with which it shares the most of its path.
    pub fn nearest_card(&self, gpu: &Card) -> Option<(&Card, Closeness)> {
        let shared =
            |card: &Card| card.path.iter().zip(&gpu.path).take_while(|(a, b)| a == b).count();
        let cards = self.network_cards.iter().map(|card| (card, card.closeness(gpu)));
        cards.min_by_key(|&(card, closeness)| (closeness as u8, std::cmp::Reverse(shared(card))))
    }
}

/// The cores of the NUMA node of the GPU at a PCI address. There are none where there is no choice of node.
pub(crate) fn cores_near(address: &str) -> Vec<usize> {
    let topology = Topology::read(Path::new("/sys"));
    let node = topology
        .gpu(address)
        .and_then(|gpu| gpu.numa_node)
        .filter(|_| topology.numa_nodes.len() > 1);
    node.and_then(|node| topology.numa_nodes.get(&node).cloned()).unwrap_or_default()
}

/// Keeps this thread on those of `cores` that it may use. Returns false if there are none.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(crate) fn pin(cores: &[usize]) -> bool {
    #[cfg(target_os = "linux")]
    if let Some(Ok(allowed)) = (!cores.is_empty()).then(|| rustix::thread::sched_getaffinity(None))
    {
        let mut wanted = rustix::thread::CpuSet::new();
        let usable =
            |&&core: &&usize| core < rustix::thread::CpuSet::MAX_CPU && allowed.is_set(core);
        cores.iter().filter(usable).for_each(|&core| wanted.set(core));
        return rustix::thread::sched_setaffinity(None, &wanted).is_ok();
    }
    false
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// Two sockets. The first has a switch with two GPUs and a card, and a GPU on a port of its own.
    fn made_up() -> Topology {
        let sys = tempfile::tempdir().unwrap();
        let write = |path: String, content: &str| {
            std::fs::create_dir_all(sys.path().join(&path).parent().unwrap()).unwrap();
            std::fs::write(sys.path().join(path), content).unwrap();
        };
        for (node, list) in ["0-2,8\n", "4-5\n", "\n"].into_iter().enumerate() {
            write(format!("devices/system/node/node{node}/cpulist"), list);
        }
        std::fs::create_dir_all(sys.path().join("bus/pci/devices")).unwrap();
        for (path, class, node) in [
            ("pci0000:00/00:01.0/01:00.0/02:00.0/gpu0", "0x030200", "0"),
            ("pci0000:00/00:01.0/01:00.0/02:01.0/gpu1", "0x030200", "0"),
            ("pci0000:00/00:01.0/01:00.0/02:02.0/nic0", "0x020700", "0"),
            ("pci0000:00/00:02.0/gpu2", "0x030000", "0"),
            ("pci0000:80/80:01.0/gpu3", "0x030200", "1"),
            ("pci0000:c0/c0:01.0/nic1", "0x020000", "1"),
            ("pci0000:c0/c0:02.0/disk", "0x010802", "1"),
            ("pci0000:e0/e0:01.0/gpu4", "0x030200", "-1"),
        ] {
            write(format!("devices/{path}/class"), class);
            write(format!("devices/{path}/numa_node"), node);
            let link = sys.path().join("bus/pci/devices").join(path.rsplit('/').next().unwrap());
            std::os::unix::fs::symlink(format!("../../../devices/{path}"), link).unwrap();
        }
        Topology::read(sys.path())
    }

    #[test]
    fn each_gpu_finds_its_nearest_card() {
        use Closeness::*;
        let topology = made_up();
        assert_eq!(topology.numa_nodes, [(0, vec![0, 1, 2, 8]), (1, vec![4, 5])].into());
        let nearest = |gpu| {
            topology.nearest_card(gpu).map(|(card, closeness)| (&*card.address, closeness)).unwrap()
        };
        let found: Vec<_> = topology.gpus.iter().map(nearest).collect();
        assert_eq!(
            found,
            [
                ("nic0", Switch),
                ("nic0", Switch),
                ("nic0", HostBridge),
                ("nic1", NumaNode),
                ("nic0", Machine)
            ]
        );
        assert_eq!(topology.gpus[4].numa_node, None);
    }

    #[test]
    fn a_machine_with_no_sysfs_is_empty() {
        let topology = Topology::read(Path::new("/nowhere"));
        assert!(topology.numa_nodes.is_empty() && topology.gpus.is_empty());
    }

    #[test]
    fn pinning_narrows_the_thread() {
        let allowed = || rustix::thread::sched_getaffinity(None).unwrap();
        let core = (0..).find(|&core| allowed().is_set(core)).unwrap();
        assert!(!pin(&[]) && !pin(&[1 << 20]) && pin(&[core, 1 << 20]));
        assert_eq!(allowed().count(), 1);
    }
}
