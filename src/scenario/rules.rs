//! The rules in integers. Both back ends play from these alone, and know nothing of rule sets.
//!
//! Each field reaches the shaders as a constant of the same name in capitals, but for those of
//! [`Numbers`], which are data.

use bytemuck::{Pod, Zeroable};

use super::actions::{ActionKind, RedActionKind};
use super::constants::{shared_constants, shared_enum, shared_struct};
use super::hooks::OwnRules;
use super::hooks::layout::HookLayout;
use super::reward::Weights;

shared_constants! {
    "";
    /// No node, no table, or never.
    NONE: u32 = u32::MAX;
    /// A vulnerability or skill of 1.
    UNIT: u32 = 10_000;
    /// A chance of 1. A roll succeeds when its top 31 bits are below the chance.
    CERTAIN: u32 = 1 << 31;
}

/// A reward or share of 1.
pub(crate) const ONE: i64 = 1 << 24;

shared_enum! {
    /// The weights of a draw among nodes.
    #[expect(clippy::enum_variant_names, reason = "the shaders' constants have these names")]
    pub(crate) enum Weigh as "" {
        ByNothing,
        ByDegree,
        ByInverseDegree,
        ByVulnerability,
        ByInverseVulnerability,
        ByLeastHops,
        ByHops,
        ByInverseHops,
        ByCentrality,
        ByNearness,
    }
}

shared_enum! {
    /// The nodes that red's attacks can come from.
    #[expect(clippy::enum_variant_names, reason = "the shaders' constants have these names")]
    pub(crate) enum Origin as "" {
        FromNowhere,
        FromLocation,
        FromAnywhere,
    }
}

shared_enum! {
    /// What making a node safe does to its vulnerability.
    pub(crate) enum Patching as "" {
        Keeps,
        Shifts,
        ShiftsToBounds,
        Redraws,
    }
}

shared_enum! {
    pub(crate) enum RewardFunction as "REWARD_" {
        Standard,
        Experimental,
        PunishBadActions,
        DcboCost,
        SafeCount,
        SafeShare,
        PerStep,
        Zero,
    }
}

shared_enum! {
    /// Who chooses red's actions.
    pub(crate) enum Attacker as "ATTACKER_" {
        Scripted,
        SineWave,
        Agent,
    }
}

shared_struct! {
    /// The amounts of a game. Unlike its switches, they shape no array and prune no code.
    #[repr(C)]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
    struct Numbers {
        /// The low word comes first.
        loss_reward: [u32; 2],
        end_reward: [u32; 2],
        /// Blue's chances to notice that a node is compromised. Each is for a node, then for a decoy.
        see_at_once: [u32; 2],
        see_on_scan: [u32; 2],
        /// Its chances to notice an attack, by what came of it.
        detect_failure: [u32; 2],
        detect_seen: [u32; 2],
        detect_unseen: [u32; 2],
        max_steps: u32,
        /// The steps at the start in which red does nothing.
        grace: u32,
        /// Red's ordinary skill, the skill that blue is shown, and the sine-wave red's least strength.
        skill: u32,
        shown_skill: u32,
        wave_skill: u32,
        spread_skill: u32,
        infect_skill: u32,
        /// The chances that natural spread attacks a node without, and with, a compromised neighbour.
        remote_chance: u32,
        exposed_chance: u32,
        first_stock: u32,
        days_required: u32,
        /// Running sums of the chances of red's actions. What is left over does nothing.
        until_basic: u32,
        until_spread: u32,
        until_infect: u32,
        until_move: u32,
        /// What making a node safe adds to its vulnerability.
        patch_change: i32,
        /// The chances that a safe node raises an alarm, and that it shows as attacked.
        alarm_chance: u32,
        false_attack_chance: u32,
    }
}

shared_struct! {
    #[derive(Clone, Debug)]
    struct Red {
        attacker: Attacker,
        /// The [`RedActionKind`]s that red can play, a bit each.
        red_kinds_on: u32,
        zero_days: bool,
        ignores_defences: bool,
        always_succeeds: bool,
        /// Whether an attack's odds are rounded up to 101sts.
        rounded_odds: bool,
        /// Whether natural spread can attack a node without, and with, a compromised neighbour.
        spreads_remotely: bool,
        spreads_nearby: bool,
        /// Whether the sine-wave red's actions keep natural spread from being detected.
        hides_natural_spread: bool,
        attack_origin: Origin,
        spread_origin: Origin,
        /// How the scripted red weighs its candidates.
        aim: Weigh,
        /// Whether hops are counted to the nearest high-value node, and not to the target node.
        seeks_high_values: bool,
        /// The fewest such hops that a drawn entry node has.
        entry_distance: u32,
    }
}

impl Red {
    pub fn has(&self, kind: RedActionKind) -> bool {
        self.red_kinds_on >> kind as u32 & 1 == 1
    }
}

shared_struct! {
    #[derive(Clone, Debug)]
    struct Blue {
        /// The decoy slots, which pad the nodes even when `decoys` is off.
        slots: u32,
        edge_actions: bool,
        decoys: bool,
        fresh_decoys: bool,
        /// The [`ActionKind`]s that are on, a bit each.
        kinds_on: u32,
        patching: Patching,
        /// Whether safe nodes can show as attacked.
        false_attacks: bool,
        /// Whether base vulnerabilities are drawn in steps of 0.01.
        coarse_vulnerabilities: bool,
    }
}

impl Blue {
    pub fn has(&self, kind: ActionKind) -> bool {
        self.kinds_on >> kind as u32 & 1 == 1
    }
}

shared_struct! {
    #[derive(Clone, Debug)]
    struct Score {
        /// Whether a count of compromised nodes loses. Each graph has its own counts.
        lose_by_count: bool,
        /// Whether isolated nodes are in that count too.
        counts_isolated: bool,
        lose_high_value: bool,
        lose_goal: bool,
        reward_function: RewardFunction,
        /// Whether the standard reward charges for each isolation, not for each isolated node.
        isolation_costs_once: bool,
        /// Whether a late loss costs less, and whether the end reward follows the safe share.
        loss_fades: bool,
        end_scales: bool,
    }
}

shared_struct! {
    /// What observations may show.
    #[derive(Clone, Debug, serde::Serialize)]
    struct Shown {
        show_seen: bool,
        show_vulnerability: bool,
        show_links: bool,
        show_isolated_block: bool,
        show_mean: bool,
        show_connectivity: bool,
        show_attacking: bool,
        show_attacked: bool,
        show_entry: bool,
        show_high_value: bool,
        show_goal: bool,
        show_skill: bool,
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub red: Red,
    pub blue: Blue,
    pub score: Score,
    pub shown: Shown,
    pub weights: Weights,
    /// With no file of rules, it has no hooks.
    pub own: OwnRules,
    pub hooks: HookLayout,
    /// Where a setting varies, they are those of its highest value.
    pub numbers: Numbers,
}
