//! How the work of a step is laid over lanes and memory. Every variant gives the same results.

use super::Plan;
use crate::host::bits::members;
use crate::scenario::Scenario;
use crate::scenario::actions::RedActionKind;
use crate::scenario::layout::Layout;
use crate::scenario::observation::Observation;
use crate::scenario::record::plane;
use crate::scenario::rules::{Attacker, Origin};
use crate::scenario::tables::Graph;
use crate::{Error, Result};

/// The lanes of the smallest workgroup.
const LEAST_GROUP: u32 = 32;
/// Planes of up to this many words fit the registers of a lane that plays alone.
const IN_REGISTERS: u32 = 4;
/// A search's four planes of up to this many words fit any device's workgroup memory.
const SEARCHED_IN_WORKGROUP: u32 = 768;
/// Four planes of up to this many words leave room for 30 teams on a multiprocessor of an H100.
const BUSIEST_IN_WORKGROUP: u32 = 320;

/// With fewer lanes in all, much of a large GPU is idle, so a batch takes larger teams.
const LANES_THAT_FILL_A_GPU: usize = 1 << 16;

/// A choice of kernel variant, for tests and tuning.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// The lanes that play one environment: 1, or a power of two from 4 to 256.
    pub team: u32,
    /// Whether the planes stay in the record during a step, and are not held in working memory.
    pub in_place: bool,
    /// Whether to do without 64-bit integers.
    pub portable: bool,
    /// Whether the WGSL goes through wgpu untouched, with all of its checks.
    pub plain: bool,
}

/// What the choice of a variant needs to know of a device and its driver.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Driver {
    /// Whether the tuned kernel is written for it. Any other gets the plain variant.
    pub is_tuned_for: bool,
    /// It runs on the processor. Such a driver is for tests, so its kernels audit themselves.
    pub is_software: bool,
    /// So many neighbouring lanes stay together while they take the same branches, or 0.
    pub converging_lanes: u32,
    /// Whether it has `SPV_NV_raw_access_chains`.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub has_raw_access: bool,
    pub has_64_bit_integers: bool,
    pub workgroup_bytes: u32,
    /// Whether the workgroups of a multiprocessor can have most of its fast memory between them.
    pub has_ample_workgroup_memory: bool,
}

impl Driver {
    /// Every card that CUDA is used on.
    pub const CUDA: Self = Self {
        is_tuned_for: true,
        is_software: false,
        converging_lanes: 32,
        has_raw_access: false,
        has_64_bit_integers: true,
        workgroup_bytes: 48 << 10,
        has_ample_workgroup_memory: true,
    };
}

/// The part of a step that a kernel does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Whole,
    Playing,
    /// Resetting too.
    Observing,
}

impl Part {
    /// The kernels of a step, in order. A multiprocessor caches about 2,000 instructions, and a step
    /// with a ranked list runs twice as many, so each half of it is a kernel of its own.
    pub fn all_of(scenario: &Scenario, variant: Variant) -> &'static [Self] {
        let Layout { is_ranked, fused_steps, trails, .. } = scenario.layout;
        // These keep more than the record from a step's start to its end.
        let is_one_piece = fused_steps > 1 || trails || scenario.rules.hooks.has_loops;
        match is_ranked && variant.team > 1 && !is_one_piece {
            true => &[Self::Playing, Self::Observing],
            false => &[Self::Whole],
        }
    }

    /// The four planes that it looks up or changes most, node by node.
    fn busiest_planes(self) -> u32 {
        let own = match self {
            Self::Whole => return 0,
            Self::Playing => 1 << plane::COMPROMISED | 1 << plane::EXPOSED,
            Self::Observing => 1 << plane::SEEN | 1 << plane::ATTACKED,
        };
        own | 1 << plane::ISOLATED | 1 << plane::MARKED
    }
}

/// Where each plane lies during a step: a bit each, numbered as in [`plane`].
pub(super) struct Planes {
    /// In working memory.
    pub cached: u32,
    /// As a number, since they never have more than one node.
    pub single: u32,
}

impl Planes {
    /// NVIDIA's Vulkan gives the workgroups of a multiprocessor 64 KiB between them, and speed on
    /// a large graph follows how many fit, so every plane that can be left out is.
    pub fn of(scenario: &Scenario, Plan { variant, part, driver, defenders }: Plan) -> Self {
        let Scenario { rules, layout, tables, .. } = scenario;
        let red = &rules.red;
        let at_most_one = |marks: fn(&Graph) -> (u32, u32)| {
            tables.graphs.iter().all(|graph| {
                let (draws, table) = marks(graph);
                let fixed = &tables.words[table as usize..][..graph.nodes.div_ceil(32) as usize];
                draws == 1 || draws == 0 && members(fixed).count() <= 1
            })
        };
        let spreads = red.has(RedActionKind::Spread);
        let blames_many = red.spreads_nearby || spreads || red.attacker == Attacker::SineWave;
        let single = u32::from(!blames_many) << plane::ATTACKING
            | u32::from(at_most_one(|graph| (graph.entry_draws, graph.entry))) << plane::ENTRY
            | u32::from(at_most_one(|graph| (graph.high_value_draws, graph.high_value)))
                << plane::HIGH_VALUE;
        let in_registers = variant.team == 1 && !variant.in_place && layout.words <= IN_REGISTERS;
        let single = if in_registers { 0 } else { single };
        let searches = layout.live_hops || layout.live_furthest;
        let marks = searches
            || defenders
            || layout.is_ranked
            || red.attack_origin == Origin::FromLocation
            || spreads && red.spread_origin == Origin::FromLocation;
        let optional = [
            (plane::ISOLATED, layout.isolation),
            (plane::HAS_DECOY_EDGE, rules.blue.decoys),
            (plane::MARKED, marks),
            (plane::FRONTIER, searches),
            (plane::VISITED, searches),
            (plane::ALARM, layout.alarms),
        ];
        let used =
            optional.into_iter().fold(0xff, |used, (plane, on)| used | u32::from(on) << plane);
        let shared = used
            & !single
            & !(u32::from(is_all_edited(scenario) && !in_registers) << plane::EDITED);
        let cached = if in_registers || variant.team > 1 && !variant.in_place {
            shared
        } else if variant.team > 1 && searches && layout.words <= SEARCHED_IN_WORKGROUP {
            shared & (1 << plane::ISOLATED | 7 << plane::MARKED)
        } else if driver.has_ample_workgroup_memory && layout.words <= BUSIEST_IN_WORKGROUP {
            shared & part.busiest_planes()
        } else {
            0
        };
        // What only playing reads, a reset can write straight into the record.
        let is_hidden = part == Part::Observing && red.attacker != Attacker::Agent;
        let hidden = u32::from(is_hidden) * (1 << plane::COMPROMISED | 1 << plane::EXPOSED);
        Self { cached: cached & !hidden, single }
    }
}

/// Whether every node has a vulnerability of its own from each reset on.
pub(super) fn is_all_edited(scenario: &Scenario) -> bool {
    let redraws = scenario.tables.graphs.iter().all(|graph| graph.redraw_vulnerabilities != 0);
    redraws && !scenario.rules.blue.decoys
}

impl Variant {
    pub(crate) fn choose(layout: &Layout, envs: usize, driver: &Driver, plain: bool) -> Self {
        let searches = layout.live_hops || layout.live_furthest;
        let has_focus = layout.singles_at > layout.focus_at;
        let least = match layout.words.max(layout.row_quads / 16) {
            ..=12 if layout.row_quads <= 52 => 1,
            // A team of 32 sorts a ranked list in its lanes.
            ..=48 if layout.is_ranked => 32,
            ..=48 if !plain && driver.converging_lanes >= 8 => 8,
            ..=128 => 32,
            129..=512 if searches => 128,
            // Much of a focus list's work is the same for every lane, so a smaller team wastes less.
            129..=320 if has_focus => 32,
            129..=512 => 64,
            _ => 256,
        };
        let sorts_in_lanes = layout.is_ranked && least == 32;
        let can_grow =
            !plain && !driver.is_software && layout.words > IN_REGISTERS && !sorts_in_lanes;
        // A lane has little to do with fewer than two words.
        let most = if can_grow { LEAST_GROUP.max(layout.words / 2) } else { least };
        let teams =
            [8, 32, 64, 128, 256].into_iter().filter(|team| (least + 1..=most).contains(team));
        let is_small = |team: u32| envs.saturating_mul(team as usize) < LANES_THAT_FILL_A_GPU;
        let team = teams.fold(least, |team, larger| if is_small(team) { larger } else { team });
        // Starting states and defenders can add planes later.
        let bytes = 4 * layout.map_at + 25 * team + 64;
        Self {
            team,
            in_place: least == 8 && team == 8
                || layout.words > 128
                || team > 1 && bytes > driver.workgroup_bytes,
            portable: plain || !driver.has_64_bit_integers,
            plain,
        }
    }

    /// Refuses a team that the shaders can't form.
    pub(crate) fn check(self) -> Result<()> {
        if self.team == 1 || self.team.is_power_of_two() && (4..=256).contains(&self.team) {
            return Ok(());
        }
        let cause =
            format!("a team has 1 lane, or a power of two from 4 to 256, not {}", self.team);
        Err(Error::input("tuning", cause))
    }

    /// The same, with a whole workgroup for a team where several can't share one.
    pub(crate) fn fitted_to(self, driver: &Driver) -> Self {
        let plain = self.plain || !driver.is_tuned_for;
        let fits = !self.shares_a_group() || !plain && self.team <= driver.converging_lanes;
        let portable = self.portable || !driver.has_64_bit_integers;
        Self { team: if fits { self.team } else { LEAST_GROUP }, plain, portable, ..self }
    }

    /// The lanes of a workgroup.
    pub(crate) fn group(self) -> u32 {
        self.team.max(LEAST_GROUP)
    }

    /// Whether a team is part of a subgroup, in a workgroup that it shares with others.
    pub(crate) fn shares_a_group(self) -> bool {
        self.team > 1 && self.team < self.group()
    }

    /// Whether each lane can hold a place of a ranked list while that is filled.
    pub(super) fn contests_in_lanes(self, observation: Observation) -> bool {
        matches!(observation, Observation::Ranked(places) if (places.max(2)..=32).contains(&self.team))
    }

    pub(crate) fn envs_a_group(self) -> usize {
        (self.group() / self.team) as usize
    }

    /// How many environments' records are interleaved, word by word. Buffers hold whole runs.
    pub(crate) fn interleave(self) -> usize {
        if self.team == 1 { self.group() as usize } else { 1 }
    }
}
