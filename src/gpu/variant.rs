//! How the work of a step is laid over lanes and memory. Every variant gives the same results.

use crate::bits::members;
use crate::scenario::Scenario;
use crate::scenario::layout::{Layout, plane};
use crate::scenario::rules::Origin;
use crate::scenario::tables::Graph;

/// A choice of kernel variant, for tests and tuning.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// The lanes that play one environment: 1, or a multiple of 8 up to 256.
    pub team: u32,
    /// Whether a team's working planes are in a buffer, not in workgroup memory.
    pub global_planes: bool,
    /// Whether to do without 64-bit integers.
    pub portable: bool,
}

/// The planes of working memory, a bit each, numbered as in `shaders/state.wgsl`.
pub(super) struct Planes {
    /// Those with a bit for every node.
    pub held: u32,
    /// Those that never have more than one node, which a team holds as a number.
    pub lone: u32,
}

impl Planes {
    /// NVIDIA's Vulkan gives the workgroups of a multiprocessor 64 KiB between them, and speed on
    /// a large graph follows how many fit, so every plane that can be left out is.
    pub fn of(scenario: &Scenario, variant: Variant, defenders: bool) -> Self {
        let Scenario { rules, layout, tables, .. } = scenario;
        let red = &rules.red;
        let at_most_one = |marks: fn(&Graph) -> (u32, u32)| {
            tables.graphs.iter().all(|graph| {
                let (draws, table) = marks(graph);
                let fixed = &tables.words[table as usize..][..graph.nodes.div_ceil(32) as usize];
                draws == 1 || draws == 0 && members(fixed).count() <= 1
            })
        };
        let spreads = red.until_spread > red.until_basic;
        let lone = u32::from(red.exposed_chance == 0 && !spreads) << plane::ATTACKING
            | u32::from(at_most_one(|graph| (graph.entry_draws, graph.entry))) << plane::ENTRY
            | u32::from(at_most_one(|graph| (graph.high_value_draws, graph.high_value)))
                << plane::HIGH_VALUE;
        let lone = if variant.team > 1 { lone } else { 0 };
        let searches = layout.live_hops || layout.live_furthest;
        let marks = searches
            || defenders
            || layout.focus > 0
            || layout.words > 4 * variant.team
            || red.attack_origin == Origin::FromLocation
            || spreads && red.spread_origin == Origin::FromLocation;
        let optional = [layout.isolation, rules.blue.decoys, marks, searches, searches];
        let used = (plane::ISOLATED..).zip(optional).map(|(plane, on)| u32::from(on) << plane);
        Self { held: (0xff + used.sum::<u32>()) & !lone, lone }
    }
}

/// The most planes that any game needs. Starting states can raise a batch's need to this.
pub(super) const MOST_PLANES: u32 = plane::TAPPED as u32 + 4;

impl Variant {
    pub(super) fn choose(layout: &Layout, device: &wgpu::Device) -> Self {
        let team = match layout.words.max(layout.row_quads / 16) {
            ..=8 if layout.row_quads <= 36 => 1,
            words if words <= 128 => 32,
            129..=192 => 64,
            193..=512 => 128,
            _ => 256,
        };
        let bytes = 4 * (MOST_PLANES * layout.words + layout.planes_at) + 9 * team + 64;
        Self {
            team,
            global_planes: bytes > device.limits().max_compute_workgroup_storage_size,
            portable: !device.features().contains(wgpu::Features::SHADER_INT64),
        }
    }

    /// The lanes of a workgroup.
    pub(super) fn group(self) -> u32 {
        if self.team == 1 { 64 } else { self.team }
    }

    pub(super) fn envs_a_group(self) -> usize {
        (self.group() / self.team) as usize
    }

    /// How many environments' records are interleaved, word by word.
    pub(super) fn weave(self) -> usize {
        if self.team == 1 { 32 } else { 1 }
    }

    /// The words of the buffer of working planes for each environment.
    pub(super) fn scratch_words(self, layout: &Layout) -> usize {
        if self.global_planes { (MOST_PLANES * layout.words) as usize } else { 0 }
    }
}
