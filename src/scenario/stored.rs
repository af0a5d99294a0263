//! The stored form of an environment's state, which checkpoints hold and checksums hash.
//!
//! It is the same for every back end and observation, and has nothing that is stale or can be worked
//! out again. Version 1 is fixed for good: [`StoredHeader`], the decoy slots, [`STORED_PLANES`], and
//! the edited vulnerabilities. A game has further state only if it uses the rule that needs it, so
//! that other games keep their checksums and checkpoints: each zone's latest scan after the slots,
//! and at the end the plane of alarms, the fields of the user's own rules, the wave, the column of the
//! settings' lists, and the slots for fixes.

use bytemuck::{Pod, Zeroable};

use super::Scenario;
use super::fixes::{self, mark_fixed, slots_range};
use super::layout::Layout;
use super::record::plane::*;
use super::record::{HEADER, Header, LOST, Record, WON, header_mut, plane_range};
use super::rules::{Attacker, NONE, UNIT};
use super::tables::{Graph, byte_of};
use crate::host::bits::{below, members};
use crate::host::words::{from_three, to_three, to_two};

const STORED_PLANES: [usize; 12] = [
    COMPROMISED,
    SEEN,
    EXPOSED,
    EDITED,
    ATTACKED,
    ATTACKING,
    ENTRY,
    HIGH_VALUE,
    ISOLATED,
    HAS_DECOY_EDGE,
    START_COMPROMISED,
    START_ISOLATED,
];

/// Declares the stored header, and copies its fields to and from those of the same names in memory.
macro_rules! stored_header {
    ($($field:ident: $kind:ty,)*) => {
        #[repr(C)]
        #[derive(Clone, Copy, Pod, Zeroable)]
        struct StoredHeader {
            $($field: $kind,)*
            /// The 32 binary places of the return below its last, which only small weights need.
            return_fraction: u32,
        }

        impl From<&Header> for StoredHeader {
            fn from(header: &Header) -> Self {
                Self { $($field: header.$field,)* return_fraction: 0 }
            }
        }

        impl From<&StoredHeader> for Header {
            fn from(stored: &StoredHeader) -> Self {
                Self { $($field: stored.$field,)* ..Self::default() }
            }
        }
    };
}

stored_header! {
    key: [u32; 2],
    episode: u32,
    graph: u32,
    own_skill: u32,
    t: u32,
    ending: u32,
    location: u32,
    stock: u32,
    day: u32,
    compromised: u32,
    seen: u32,
    high_values_lost: u32,
    last_scan: u32,
    vulnerability_sum: [u32; 2],
    episode_return: [u32; 3],
    isolated: u32,
    placed: u32,
    next_slot: u32,
    timers: u32,
}

impl StoredHeader {
    /// A stored return has the same unit in every game, whatever `extra_places` its rewards have.
    fn of(header: &Header, extra_places: u32) -> Self {
        let episode_return = from_three(header.episode_return);
        Self {
            episode_return: to_three(episode_return >> extra_places),
            return_fraction: (episode_return << (32 - extra_places)) as u32,
            ..header.into()
        }
    }

    fn header(&self, extra_places: u32) -> Header {
        let exact = from_three(self.episode_return) << 32 | i128::from(self.return_fraction);
        Header { episode_return: to_three(exact >> (32 - extra_places)), ..self.into() }
    }
}

const STORED_HEADER: usize = size_of::<StoredHeader>() / 4;

fn slot_words(layout: &Layout) -> usize {
    layout.focus_at as usize - HEADER
}

/// The words of the header that only some games store.
fn optional_words<'a>(
    scenario: &Scenario,
    env: &'a mut Header,
) -> impl Iterator<Item = &'a mut u32> + use<'a> {
    let has_wave = scenario.rules.red.attacker == Attacker::SineWave;
    let words = [
        (has_wave, &mut env.wave_time),
        (has_wave, &mut env.wave_rates),
        (scenario.varying.columns > 1, &mut env.column),
    ];
    words.into_iter().filter_map(|(is_stored, word)| is_stored.then_some(word))
}

fn field_words(scenario: &Scenario) -> usize {
    (8 * scenario.rules.hooks.own_fields * scenario.layout.words) as usize
}

/// The words of one environment's stored state.
pub(crate) fn stored_words(scenario: &Scenario) -> usize {
    let layout = &scenario.layout;
    let planes = (STORED_PLANES.len() + usize::from(layout.alarms)) * layout.words as usize;
    let optional = optional_words(scenario, &mut Header::default()).count()
        + slots_range(layout).len()
        + field_words(scenario);
    STORED_HEADER + slot_words(layout) + planes + layout.width.div_ceil(2) as usize + optional
}

impl Record<'_> {
    pub fn stored(self, scenario: &Scenario) -> Vec<u32> {
        let length = stored_words(scenario);
        let mut stored = Vec::with_capacity(length);
        let header = StoredHeader::of(self.header(), scenario.rules.weights.extra_places);
        stored.extend_from_slice(bytemuck::cast_slice(&[header]));
        stored.extend_from_slice(self.slots());
        STORED_PLANES.iter().for_each(|&plane| stored.extend_from_slice(self.plane(plane)));
        let start = stored.len();
        stored.resize(start + self.layout.width.div_ceil(2) as usize, 0);
        let own: &mut [u16] = bytemuck::cast_slice_mut(&mut stored[start..]);
        members(self.plane(EDITED))
            .for_each(|node| own[node as usize] = self.own_vulnerabilities()[node as usize]);
        stored.extend_from_slice(self.alarms());
        stored.extend_from_slice(self.fields(scenario.rules.hooks.own_fields));
        stored.extend(optional_words(scenario, &mut { *self.header() }).map(|word| *word));
        stored.extend_from_slice(&self.words[slots_range(self.layout)]);
        stored
    }

    /// Whether the kernel can play from this record without leaving its buffers.
    pub fn is_sound(self, scenario: &Scenario) -> bool {
        let (env, layout, rules) = (self.header(), self.layout, &scenario.rules);
        let Some(graph) = scenario.tables.graphs.get(env.graph as usize) else { return false };
        let slots = if rules.blue.decoys { rules.blue.slots } else { 0 };
        if env.placed > slots || env.next_slot > env.placed.min(slots.saturating_sub(1)) {
            return false;
        }
        let present = |w| {
            below(w, graph.nodes) | below(w, layout.nodes + env.placed) & !below(w, layout.nodes)
        };
        let count = |a, b| {
            self.plane(a).iter().zip(self.plane(b)).map(|(a, b)| (a & b).count_ones()).sum::<u32>()
        };
        let edited = |node: u32| self.plane(EDITED)[node as usize / 32] >> (node % 32) & 1 == 1;
        let planes = (0..START_COMPROMISED).map(|plane| self.plane(plane)).chain([self.alarms()]);
        let scans = &self.words[layout.scans_at as usize..layout.focus_at as usize];
        let is_of_present_nodes = |fields: &[u32]| {
            let bytes =
                bytemuck::cast_slice::<_, u8>(fields).iter().zip((0..32 * layout.words).cycle());
            bytes
                .into_iter()
                .all(|(&byte, node)| byte == 0 || present(node / 32) >> (node % 32) & 1 == 1)
        };
        let owners = if layout.zoned { layout.defenders } else { 1 };
        planes.into_iter().all(|plane| (0..).zip(plane).all(|(w, word)| word & !present(w) == 0))
            && [
                (COMPROMISED, COMPROMISED),
                (SEEN, SEEN),
                (SEEN, COMPROMISED),
                (ISOLATED, ISOLATED),
                (COMPROMISED, HIGH_VALUE),
            ]
            .map(|(a, b)| count(a, b))
                == [env.compromised, env.seen, env.seen, env.isolated, env.high_values_lost]
            && (env.location == NONE
                || env.location < layout.width
                    && present(env.location / 32) >> (env.location % 32) & 1 == 1)
            && self.decoys().all(|[low, high, base, owner]| {
                low < high && high < graph.nodes && base <= UNIT && owner < owners
            })
            && (0..env.placed).all(|slot| edited(layout.nodes + slot))
            && self.own_vulnerabilities().iter().all(|&units| u32::from(units) <= UNIT)
            && is_of_present_nodes(self.fields(rules.hooks.own_fields))
            && [0, LOST, WON].contains(&env.ending)
            && env.t <= scenario.numbers(env).max_steps - u32::from(env.ending == 0)
            && scans.iter().chain([&env.last_scan, &env.day]).all(|&step| step <= env.t)
            && env.column < scenario.varying.columns
            && env.wave_time & 0xffff < 5000
            && (env.timers == 0 || layout.isolation)
            && env.own_skill <= UNIT + 1
            && fixes::are_sound(layout, &self.words[slots_range(layout)])
    }
}

/// The inverse of [`Record::stored`]. `stored` has [`stored_words`] words.
pub(crate) fn record_from(scenario: &Scenario, stored: &[u32]) -> Vec<u32> {
    let Scenario { layout, tables, .. } = scenario;
    let mut record = vec![0; layout.record_words as usize];
    let (header, rest) = stored.split_at(STORED_HEADER);
    let (slots, rest) = rest.split_at(slot_words(layout));
    let (planes, rest) = rest.split_at(STORED_PLANES.len() * layout.words as usize);
    let (own, rest) = rest.split_at(layout.width.div_ceil(2) as usize);
    let (alarms, optional) = rest.split_at(usize::from(layout.alarms) * layout.words as usize);
    let (fields, optional) = optional.split_at(field_words(scenario));
    record[layout.hooks_at as usize..][..fields.len()].copy_from_slice(fields);
    let header: &StoredHeader = bytemuck::from_bytes(bytemuck::cast_slice(header));
    let mut header = header.header(scenario.rules.weights.extra_places);
    optional_words(scenario, &mut header).zip(optional).for_each(|(word, &value)| *word = value);
    *header_mut(&mut record) = header;
    record[plane_range(layout, ALARM).start..][..alarms.len()].copy_from_slice(alarms);
    record[HEADER..][..slots.len()].copy_from_slice(slots);
    for (plane, words) in STORED_PLANES.into_iter().zip(planes.chunks(layout.words as usize)) {
        record[plane_range(layout, plane)].copy_from_slice(words);
    }
    record[layout.own_at as usize..][..own.len()].copy_from_slice(own);
    let fixes = &stored[stored.len() - slots_range(layout).len()..];
    record[slots_range(layout)].copy_from_slice(fixes);
    mark_fixed(&mut record[layout.fixed_at as usize..layout.fixes_at as usize], fixes);

    // The rest is what a GPU keeps beside the state.
    for (at, plane) in (layout.singles_at as usize..).zip(SINGLE) {
        let node = members(&record[plane_range(layout, plane)]).next();
        record[at] = node.map_or(0, |node| node + 1);
    }
    // Every chunk of bytes is whole and in its own place, which suits every kernel variant.
    let map = &mut record[layout.map_at as usize..][..layout.words as usize];
    bytemuck::cast_slice_mut(map).iter_mut().zip(1..=u16::MAX).for_each(|(to, place)| *to = place);
    if let Some(graph) = tables.graphs.get(header.graph as usize) {
        let shared = &tables.words[graph.bytes as usize..][..graph.nodes.div_ceil(4) as usize];
        record[layout.bytes_at as usize..][..shared.len()].copy_from_slice(shared);
    }
    let (start, bytes) = record.split_at_mut(layout.bytes_at as usize);
    let (own, bytes): (&[u16], &mut [u8]) =
        (bytemuck::cast_slice(own), bytemuck::cast_slice_mut(bytes));
    for node in members(&start[plane_range(layout, EDITED)]).take_while(|&node| node < layout.width)
    {
        bytes[node as usize] = byte_of(own[node as usize].into()) as u8;
    }
    if let Some(graph) = tables.graphs.get(header.graph as usize).filter(|_| layout.zoned_summaries)
    {
        let sums = zone_sums(scenario, graph, Record { layout, words: &record });
        record[layout.zone_sums_at as usize..][..sums.len()].copy_from_slice(&sums);
    }
    record
}

/// What `sum_zones` in `shaders/store/vulnerabilities.wgsl` would find.
fn zone_sums(scenario: &Scenario, graph: &Graph, record: Record) -> Vec<u32> {
    let tables = &scenario.tables.words;
    let loaded: &[u16] = bytemuck::cast_slice(&tables[graph.vulnerabilities as usize..]);
    let mut today = loaded[..graph.nodes as usize].to_vec();
    for node in members(record.plane(EDITED)).take_while(|&node| node < graph.nodes) {
        today[node as usize] = record.own_vulnerabilities()[node as usize];
    }
    let zones = tables[graph.zones as usize..].chunks(graph.nodes.div_ceil(32) as usize);
    let sum_of = |zone| {
        let [low, high] = to_two(members(zone).map(|node| u64::from(today[node as usize])).sum());
        [low, high, members(zone).count() as u32]
    };
    zones.take(scenario.layout.defenders as usize).flat_map(sum_of).collect()
}
