//! The rules in integers. Both back ends play from these alone, and know nothing of rule sets.
//!
//! Each field reaches the shaders as a constant of the same name in capitals.

use serde::Serialize;

/// No node, no table, or never.
pub(crate) const NONE: u32 = u32::MAX;
/// A vulnerability or skill of 1.
pub(crate) const UNIT: u32 = 10_000;
/// A chance of 1. A roll succeeds when its top 31 bits are below the chance.
pub(crate) const CERTAIN: u32 = 1 << 31;
/// A reward of 1.
pub(crate) const ONE: i64 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[expect(clippy::enum_variant_names, reason = "the shaders' constants have these names")]
pub(crate) enum Weigh {
    ByNothing,
    ByDegree,
    ByInverseDegree,
    ByVulnerability,
    ByInverseVulnerability,
    ByLeastHops,
    ByHops,
    ByInverseHops,
    ByCentrality,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[expect(clippy::enum_variant_names, reason = "the shaders' constants have these names")]
pub(crate) enum Origin {
    FromNowhere,
    FromLocation,
    FromAnywhere,
}

/// What making a node safe does to its vulnerability.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Patching {
    Keeps,
    Shifts,
    ShiftsToBounds,
    Redraws,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum RewardFunction {
    Standard,
    Experimental,
    PunishBadActions,
    DcboCost,
    SafeCount,
    SafeShare,
    PerStep,
    Zero,
}

/// What one of blue's actions does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ActionKind {
    /// Nothing.
    DoNothing,
    /// Look for compromised nodes.
    Scan,
    /// Lower a node's vulnerability.
    ReduceVulnerability,
    /// Clean a node and return its vulnerability to its base.
    RestoreNode,
    /// Clean a node.
    MakeNodeSafe,
    /// Cut a node off.
    IsolateNode,
    /// Undo that.
    ReconnectNode,
    /// Put a decoy on an edge.
    PlaceDecoy,
}

impl ActionKind {
    /// Every kind, in the order of its number.
    pub const ALL: &[Self] = &[
        Self::DoNothing,
        Self::Scan,
        Self::ReduceVulnerability,
        Self::RestoreNode,
        Self::MakeNodeSafe,
        Self::IsolateNode,
        Self::ReconnectNode,
        Self::PlaceDecoy,
    ];
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Red {
    pub grace: u32,
    pub skill: u32,
    pub ignores_defences: bool,
    pub always_succeeds: bool,
    /// Whether an attack's odds are rounded up to 101sts.
    pub rounded_odds: bool,
    pub remote_chance: u32,
    pub exposed_chance: u32,
    pub zero_days: bool,
    pub first_stock: u32,
    pub days_required: u32,
    /// Running sums of the chances of red's actions. What is left over does nothing.
    pub until_basic: u32,
    pub until_spread: u32,
    pub until_infect: u32,
    pub until_move: u32,
    pub spread_skill: u32,
    pub infect_skill: u32,
    pub attack_origin: Origin,
    pub spread_origin: Origin,
    pub aim: Weigh,
}

/// Blue's chances to notice, for other nodes and then for decoys.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Sight {
    pub see_at_once: [u32; 2],
    pub see_on_scan: [u32; 2],
    pub detect_failure: [u32; 2],
    pub detect_seen: [u32; 2],
    pub detect_unseen: [u32; 2],
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Blue {
    /// The decoy slots, which pad the nodes even when `decoys` is off.
    pub slots: u32,
    pub edge_actions: bool,
    pub decoys: bool,
    pub fresh_decoys: bool,
    /// The [`ActionKind`]s that are on, a bit each.
    pub kinds_on: u32,
    pub patching: Patching,
    pub patch_change: i32,
    /// Whether base vulnerabilities are drawn in steps of 0.01.
    pub coarse_vulnerabilities: bool,
}

impl Blue {
    pub fn has(&self, kind: ActionKind) -> bool {
        self.kinds_on >> kind as u32 & 1 == 1
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Score {
    pub max_steps: u32,
    /// Whether a count of compromised nodes loses. Each graph has its own counts.
    pub lose_by_count: bool,
    pub lose_high_value: bool,
    pub lose_goal: bool,
    pub reward_function: RewardFunction,
    /// Whether the standard reward charges for each isolation, not for each isolated node.
    pub isolation_costs_once: bool,
    #[serde(serialize_with = "two_words")]
    pub loss_reward: i64,
    pub loss_fades: bool,
    #[serde(serialize_with = "two_words")]
    pub end_reward: i64,
    pub end_scales: bool,
}

fn two_words<S: serde::Serializer>(value: &i64, out: S) -> Result<S::Ok, S::Error> {
    [*value as u32, (*value >> 32) as u32].serialize(out)
}

/// What observations may show.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Shown {
    pub show_seen: bool,
    pub show_vulnerability: bool,
    pub show_links: bool,
    pub show_isolated_block: bool,
    pub show_mean: bool,
    pub show_connectivity: bool,
    pub show_attacking: bool,
    pub show_attacked: bool,
    pub show_entry: bool,
    pub show_high_value: bool,
    pub show_goal: bool,
    pub show_skill: bool,
    pub shown_skill: u32,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Rules {
    #[serde(flatten)]
    pub red: Red,
    #[serde(flatten)]
    pub sight: Sight,
    #[serde(flatten)]
    pub blue: Blue,
    #[serde(flatten)]
    pub score: Score,
    #[serde(flatten)]
    pub shown: Shown,
}
