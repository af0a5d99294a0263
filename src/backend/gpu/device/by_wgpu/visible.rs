//! `CUDA_VISIBLE_DEVICES`, by which schedulers give out NVIDIA cards. Vulkan's driver ignores it.

use crate::backend::gpu::device::by_cuda;

const VARIABLE: &str = "CUDA_VISIBLE_DEVICES";
pub(super) const NVIDIA: u32 = 0x10de;

/// One of NVIDIA's adapters.
struct Card {
    /// Its place among all the adapters.
    adapter: usize,
    /// 32 hexadecimal digits in lower case, or none if the driver doesn't say.
    uuid: String,
}

/// The adapters that `list` names, in its order. `cards` are in CUDA's order.
///
/// An entry is an index or the start of one card's UUID, and the list ends before the first entry
/// that is neither. As in PyTorch, a list that repeats a card leaves none.
fn named(list: &str, cards: &[Card]) -> Vec<usize> {
    let find = |entry: &str| {
        let Some(start) = entry.strip_prefix("GPU-").or(entry.strip_prefix("MIG-")) else {
            return cards.get(entry.parse::<usize>().ok()?);
        };
        let start = start.replace('-', "").to_lowercase();
        let mut matches = cards.iter().filter(|card| card.uuid.starts_with(&start));
        matches.next().filter(|_| !start.is_empty() && matches.next().is_none())
    };
    let found: Vec<_> =
        list.split(',').map_while(|entry| Some(find(entry.trim())?.adapter)).collect();
    let repeats = (0..found.len()).any(|at| found[..at].contains(&found[at]));
    if repeats { Vec::new() } else { found }
}

/// What is needed of an adapter to say whether this process may use it.
pub(super) struct Listed {
    pub name: String,
    /// Its vendor's number and its own.
    pub ids: [u32; 2],
    pub backend: wgpu::Backend,
    pub pci_address: String,
    pub uuid: Option<[u8; 16]>,
}

fn digits(uuid: [u8; 16]) -> String {
    format!("{:032x}", u128::from_be_bytes(uuid))
}

/// The adapters of the cards that CUDA itself sees, or `None` if it can't be asked.
fn seen_by_cuda(cards: &[Card]) -> Option<Vec<usize>> {
    let card = |uuid| Some(cards.iter().find(|card| card.uuid == digits(uuid))?.adapter);
    Some(by_cuda::uuids().ok()?.into_iter().filter_map(card).collect())
}

/// The adapters that this process may use, one for each card.
pub(super) fn visible(adapters: &[Listed]) -> Vec<usize> {
    let list = std::env::var_os(VARIABLE);
    visible_under(list.as_ref().map(|list| list.to_string_lossy()).as_deref(), adapters)
}

/// Puts the NVIDIA cards that `list` names first, in its order, and drops NVIDIA's others.
fn visible_under(list: Option<&str>, adapters: &[Listed]) -> Vec<usize> {
    // Windows lists a card under both Vulkan and DX12. DX12 serves those that have no Vulkan driver.
    let is_double = |own: &Listed| {
        let is_same =
            |other: &Listed| other.backend == wgpu::Backend::Vulkan && other.ids == own.ids;
        own.backend == wgpu::Backend::Dx12 && adapters.iter().any(is_same)
    };
    let single = (0..adapters.len()).filter(|&adapter| !is_double(&adapters[adapter]));
    let Some(list) = list else { return single.collect() };
    let (nvidia, others): (Vec<_>, Vec<_>) =
        single.partition(|&one| adapters[one].ids[0] == NVIDIA);
    let card = |&adapter: &usize| Card {
        adapter,
        uuid: adapters[adapter].uuid.map(digits).unwrap_or_default(),
    };
    let mut cards: Vec<_> = nvidia.iter().map(card).collect();
    cards.sort_by_key(|card| &adapters[card.adapter].pci_address);
    // A driver that is installed twice lists each card twice.
    cards.dedup_by(|a, b| a.uuid == b.uuid && !a.uuid.is_empty());
    // CUDA numbers cards of one model in the order of the bus, but ranks different models by a guess
    // of its own. It is asked only then, since a process that has started CUDA can't fork workers.
    let are_mixed = nvidia.iter().any(|&one| adapters[one].name != adapters[nvidia[0]].name);
    let visible = are_mixed.then(|| seen_by_cuda(&cards)).flatten();
    visible.unwrap_or_else(|| named(list, &cards)).into_iter().chain(others).collect()
}

/// A sentence for the error about a missing GPU, or nothing if the variable is not set.
pub(crate) fn reminder() -> String {
    std::env::var_os(VARIABLE).map_or_else(String::new, |list| {
        format!(" {VARIABLE} is {list:?}, which hides every other NVIDIA card.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cards_directx_double_takes_no_number() {
        use wgpu::Backend::{Dx12, Vulkan};
        let listed = |(backend, vendor, bus): (wgpu::Backend, u32, u8)| Listed {
            name: "a card".into(),
            ids: [vendor, 1],
            backend,
            pci_address: format!("0000:0{bus}:00.0"),
            uuid: (backend == Vulkan).then_some([bus; 16]),
        };
        let adapters = [
            (Vulkan, NVIDIA, 1),
            (Vulkan, NVIDIA, 2),
            (Dx12, NVIDIA, 1),
            (Dx12, NVIDIA, 2),
            (Dx12, 0x8086, 0),
        ];
        let visible = |list| visible_under(list, &adapters.map(listed));
        assert_eq!(visible(None), [0, 1, 4]);
        assert_eq!(visible(Some("1")), [1, 4]);
        assert_eq!(visible(Some("1,0")), [1, 0, 4]);
        assert_eq!(visible(Some("2")), [4]);
    }

    #[test]
    fn the_list_is_read_as_cuda_reads_it() {
        let uuids = ["8932f937d72c4106", "8932aaaa00000000", "c0ffee0000000000"];
        let card = |(adapter, uuid): (usize, &str)| Card { adapter, uuid: uuid.repeat(2) };
        let cards: Vec<_> = (10..).zip(uuids).map(card).collect();
        let cases: [(&str, &[usize]); 14] = [
            ("", &[]),
            ("-1", &[]),
            ("NoDevFiles", &[]),
            ("1", &[11]),
            ("2, 1", &[12, 11]),
            ("0,2,-1,1", &[10, 12]),
            ("0,3,1", &[10]),
            ("1,1", &[]),
            ("GPU-8932f937-d72c-4106-8932-f937d72c4106", &[10]),
            ("GPU-C0F,GPU-8932a", &[12, 11]),
            ("GPU-c0,GPU-8932,GPU-8932a", &[12]),
            ("GPU-", &[]),
            ("MIG-c0ffee00", &[12]),
            ("MIG-GPU-8932f937-d72c-4106-8932-f937d72c4106/1/2", &[]),
        ];
        for (list, expected) in cases {
            assert_eq!(named(list, &cards), expected, "{list:?}");
        }
    }
}
