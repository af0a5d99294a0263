//! An environment's record: its state as both back ends hold it in memory. [`Layout`] has its
//! offsets. It is free to change, because files and checksums use the form in `stored.rs`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::constants::shared_constants;
use super::layout::Layout;
use super::tables::UPWARD;

/// The numbers that start a record, in whole quads. The twin of `Header` in
/// `shaders/store/header.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, serde::Serialize)]
pub(crate) struct Header {
    /// The key of the environment's random draws.
    pub key: [u32; 2],
    pub episode: u32,
    /// Which graph of the pool is in play.
    pub graph: u32,
    /// This environment's own skill for red, plus 1. With 0, the game mode's applies.
    pub own_skill: u32,
    /// The steps that the episode has completed.
    pub t: u32,
    /// 0 while the episode runs, then [`LOST`] or [`WON`].
    pub ending: u32,
    /// The node that red is on, or `NONE`.
    pub location: u32,
    /// Red's zero days, and the days towards its next.
    pub stock: u32,
    pub day: u32,
    /// These three count nodes, as `isolated` does.
    pub compromised: u32,
    pub seen: u32,
    pub high_values_lost: u32,
    /// The step after blue's latest scan.
    pub last_scan: u32,
    pub vulnerability_sum: [u32; 2],
    pub episode_return: [u32; 3],
    pub isolated: u32,
    /// The decoys that are present, and the slot that the next one takes.
    pub placed: u32,
    pub next_slot: u32,
    /// Whether the record's distances to the goal fit today's neighbours.
    pub hops_known: u32,
    /// The chunks of edited vulnerabilities that a GPU has packed together.
    pub packed_chunks: u32,
    /// The sine-wave red's clock, phases and frequencies, as `shaders/rules/wave.wgsl` packs them.
    pub wave_time: u32,
    pub wave_rates: u32,
    /// Which value this environment has of each setting that is given as a list.
    pub column: u32,
    /// The isolations that the DCBO agent has yet to end, as `shaders/agents/dcbo.wgsl` packs them.
    pub timers: u32,
}

shared_constants! {
    "";
    /// The words of a record's header.
    HEADER: usize = size_of::<Header>() / 4;
    /// How an episode has ended. Checkpoints store these numbers.
    LOST: u32 = 1;
    WON: u32 = 1 << 8;
    /// The words of a zone's sum: its nodes' vulnerabilities in two, then their number. Decoys move
    /// between zones, so they are left out.
    ZONE_SUM: usize = 3;
}

/// The words of a decoy slot: its edge's two ends, and its base vulnerability below its owner.
pub(crate) const SLOT: usize = 3;
/// The words of an environment's totals: episodes, wins and steps in two each, availability in
/// two, returns in three, and the availability of the episode in play.
pub(crate) const TOTALS: usize = 12;
/// The availability of an episode in which every node stays safe and connected.
pub(crate) const FULLY_AVAILABLE: u32 = 1 << 31;

/// The planes of a record, in order.
pub(crate) mod plane {
    crate::scenario::constants::shared_constants! {
        "";
        COMPROMISED: usize = 0;
        /// Blue knows that the node is compromised.
        SEEN: usize = 1;
        /// Has a compromised neighbour.
        EXPOSED: usize = 2;
        /// Has a vulnerability of its own in the record, in place of the graph's.
        EDITED: usize = 3;
        /// The victims and the sources of the attacks that blue detected in this step.
        ATTACKED: usize = 4;
        ATTACKING: usize = 5;
        ENTRY: usize = 6;
        HIGH_VALUE: usize = 7;
        ISOLATED: usize = 8;
        /// Is an end of an edge that holds a decoy.
        HAS_DECOY_EDGE: usize = 9;
        /// The nodes that the caller chose to start each episode so.
        START_COMPROMISED: usize = 10;
        START_ISOLATED: usize = 11;
        /// These three pass results within a step, and are no part of the state.
        MARKED: usize = COUNT;
        FRONTIER: usize = COUNT + 1;
        VISITED: usize = COUNT + 2;
        /// Has raised a false alarm. Only the records of games with such alarms have this plane.
        ALARM: usize = COUNT + 3;
    }

    /// The planes that are state in every game, and all of them.
    pub(crate) const COUNT: usize = 12;
    pub(crate) const ALL: usize = COUNT + 4;
    /// A GPU may note the single node of each of these, plus 1, and read only that.
    pub(crate) const SINGLE: [usize; 3] = [ATTACKING, ENTRY, HIGH_VALUE];
}

/// One environment's record, on the host.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub layout: &'a Layout,
    pub words: &'a [u32],
}

pub(crate) fn header_mut(record: &mut [u32]) -> &mut Header {
    bytemuck::from_bytes_mut(bytemuck::cast_slice_mut(&mut record[..HEADER]))
}

pub(crate) fn plane_range(layout: &Layout, plane: usize) -> Range<usize> {
    let start = layout.planes_at as usize + plane * layout.words as usize;
    start..start + layout.words as usize
}

/// What the `ranked` layout remembers of each node. Under any other, this is empty.
pub(crate) fn history_range(layout: &Layout) -> Range<usize> {
    layout.history_at as usize..layout.work_at as usize
}

/// The word of that history for a node that blue cleans in this step, as `store/history.wgsl` writes it.
pub(crate) fn cleaned_in(step: u32) -> u32 {
    step << 12 | 15
}

impl<'a> Record<'a> {
    pub fn header(self) -> &'a Header {
        bytemuck::from_bytes(bytemuck::cast_slice(&self.words[..HEADER]))
    }

    /// The decoy slots, and then each zone's latest scan.
    pub fn slots(self) -> &'a [u32] {
        &self.words[HEADER..self.layout.focus_at as usize]
    }

    /// The focus list of each defender, and then red's.
    pub fn focus_lists(self) -> &'a [u32] {
        &self.words[self.layout.focus_at as usize..self.layout.singles_at as usize]
    }

    pub fn plane(self, plane: usize) -> &'a [u32] {
        &self.words[plane_range(self.layout, plane)]
    }

    /// Empty in a game with no false alarms.
    pub fn alarms(self) -> &'a [u32] {
        if self.layout.alarms { self.plane(plane::ALARM) } else { &[] }
    }

    /// Valid only at the nodes of the `EDITED` plane.
    pub fn own_vulnerabilities(self) -> &'a [u16] {
        bytemuck::cast_slice(
            &self.words[self.layout.own_at as usize..self.layout.bytes_at as usize],
        )
    }

    /// A line of bytes for each of so many fields of the user's own rules, 32 to each word of a plane.
    pub fn fields(self, count: u32) -> &'a [u32] {
        &self.words[self.layout.hooks_at as usize..][..(8 * count * self.layout.words) as usize]
    }

    /// The two ends of each placed decoy's edge, its base vulnerability and its defender.
    pub fn decoys(self) -> impl Iterator<Item = [u32; 4]> + 'a {
        let placed = self.slots().as_chunks().0.iter().take(self.header().placed as usize);
        placed.map(|&[low, high, base]| [low % UPWARD, high, base & 0xffff, base >> 16])
    }
}
