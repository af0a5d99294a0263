//! The layouts of observation, and the names of what they hold.

use std::fmt;
use std::str::FromStr;

use super::constants::Wgsl;
use crate::host::input::{choice, plain, quoted};
use crate::{Error, Result};

/// What the learner is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Observation {
    /// Two bytes a node: eight flags, and the vulnerability.
    #[default]
    Packed,
    /// YAWNING-TITAN's flat vector, with its order of actions.
    Yt,
    /// The floats of [`NODE_FEATURES`] for each node.
    Nodes,
    /// [`SUMMARY_FEATURES`], then [`NODE_FEATURES`] for this many of the most urgent nodes, over
    /// which actions are numbered.
    Focus(u32),
    /// One bit a node, lowest bit first, in a line for each of some of `Packed`'s flags.
    Bits(Flags),
    /// [`RANKED_SUMMARY_FEATURES`], then [`RANKED_NODE_FEATURES`] for this many nodes, over which
    /// actions are numbered. They are chosen by the graph and by what blue is shown, never by number.
    Ranked(u32),
}

/// The flags of the `packed` observation, from its lowest bit.
const FLAGS: [&str; 8] =
    ["seen", "attacked", "attacking", "high_value", "entry", "isolated", "target", "present"];

/// Some of the flags of [`Observation::Packed`], in an order. Parse them from `seen,isolated`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags {
    /// The number of each, four bits a flag.
    pub(crate) numbers: u32,
    pub(crate) count: u32,
}

impl Flags {
    pub(crate) fn each(self) -> impl Iterator<Item = usize> {
        (0..self.count).map(move |line| (self.numbers >> (4 * line) & 15) as usize)
    }
}

impl FromStr for Flags {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut flags = Self { numbers: 0, count: 0 };
        for name in text.split(',') {
            let number =
                choice("observation", name, std::array::from_fn::<_, 8, _>(|at| (FLAGS[at], at)))?;
            if flags.each().any(|earlier| earlier == number) {
                return Err(Error::input(
                    "observation",
                    format!("bits has {} twice", FLAGS[number]),
                ));
            }
            flags.numbers |= (number as u32) << (4 * flags.count);
            flags.count += 1;
        }
        Ok(flags)
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.each().map(|number| FLAGS[number]).collect::<Vec<_>>().join(",").fmt(out)
    }
}

/// The features of a node in the `nodes` and `focus` observations.
pub const NODE_FEATURES: [&str; 12] = [
    "seen",
    "attacked",
    "attacking",
    "high_value",
    "entry",
    "isolated",
    "target",
    "present",
    "vulnerability",
    "decoy",
    "connectedness",
    "seen_neighbours",
];

/// The network-wide features that start a `focus` observation.
pub const SUMMARY_FEATURES: [&str; 12] = [
    "progress",
    "since_scan",
    "seen_share",
    "attacked_share",
    "attacking_share",
    "isolated_share",
    "seen_count",
    "attacked_count",
    "decoy_share",
    "mean_vulnerability",
    "connectivity",
    "skill",
];

/// The features of a node in the `ranked` observation.
pub const RANKED_NODE_FEATURES: [&str; 16] = [
    "seen",
    "attacking",
    "isolated",
    "entry",
    "prized",
    "decoy",
    "vulnerability",
    "nearness",
    "degree",
    "unseen_neighbours",
    "seen_neighbours",
    "reach",
    "lately_seen",
    "lately_attacked",
    "lately_cleaned",
    "unscanned",
];

/// The network-wide features that start a `ranked` observation.
pub const RANKED_SUMMARY_FEATURES: [&str; 16] = [
    "progress",
    "since_scan",
    "danger",
    "means",
    "spreading",
    "scarcity",
    "attacked",
    "threatened",
    "isolated_share",
    "connected_entries",
    "seen_entries",
    "backlog",
    "decoy_share",
    "mean_vulnerability",
    "connectivity",
    "skill",
];

/// The features of a node in red's `nodes` and `focus` observations. The first eight are also the
/// flags of its `packed` one.
pub const RED_NODE_FEATURES: [&str; 12] = [
    "held",
    "candidate",
    "location",
    "high_value",
    "entry",
    "open_to_zero_day",
    "target",
    "known",
    "vulnerability",
    "progress",
    "connectedness",
    "zero_days",
];

/// The features that start red's `focus` observation.
pub const RED_SUMMARY_FEATURES: [&str; 12] = [
    "progress",
    "zero_days",
    "held_share",
    "candidate_share",
    "held_count",
    "candidate_count",
    "prized_candidate_count",
    "has_zero_day",
    "has_location",
    "location_vulnerability",
    "location_connectedness",
    "skill",
];

/// The facts about a step that its reward is made from.
pub const REWARD_TERMS: [&str; 16] = [
    "action",
    "kind",
    "node",
    "step",
    "compromised_before",
    "compromised",
    "seen_before",
    "seen",
    "present",
    "isolated",
    "vulnerability_before",
    "vulnerability",
    "was_isolated",
    "decoys_full",
    "red_location",
    "zero_days",
];

impl FromStr for Observation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, argument) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
        let flags = argument.filter(|_| plain(name) == "bits");
        let count = argument.filter(|_| flags.is_none()).unwrap_or("32");
        let count = count.trim().parse().map_err(|_| {
            Error::input("observation", format!("{} needs a count, as in focus:32", quoted(text)))
        })?;
        choice(
            "observation",
            name,
            [
                ("packed", Self::Packed),
                ("yt", Self::Yt),
                ("nodes", Self::Nodes),
                ("focus", Self::Focus(count)),
                ("ranked", Self::Ranked(count)),
                ("bits", Self::Bits(flags.unwrap_or("seen,attacked,isolated").parse()?)),
            ],
        )
    }
}

/// The shaders have a file for each layout, so this only tells a reader which one is in use.
impl Wgsl for Observation {
    fn literal(&self) -> String {
        let number: u32 = match self {
            Self::Packed => 0,
            Self::Yt => 1,
            Self::Nodes => 2,
            Self::Focus(_) => 3,
            Self::Bits(_) => 4,
            Self::Ranked(_) => 5,
        };
        number.literal()
    }
}

impl fmt::Display for Observation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Packed => write!(out, "packed"),
            Self::Yt => write!(out, "yt"),
            Self::Nodes => write!(out, "nodes"),
            Self::Focus(count) => write!(out, "focus:{count}"),
            Self::Ranked(count) => write!(out, "ranked:{count}"),
            Self::Bits(flags) => write!(out, "bits:{flags}"),
        }
    }
}

impl Observation {
    /// The places of its list of nodes, if its actions are numbered over one.
    pub fn places(self) -> Option<u32> {
        match self {
            Self::Focus(count) | Self::Ranked(count) => Some(count),
            _ => None,
        }
    }

    /// Whether it is made of bytes, and not of floats.
    pub(crate) fn is_bytes(self) -> bool {
        matches!(self, Self::Packed | Self::Bits(_))
    }
}
