//! What an assessment is asked, and the game that it plays by default.

use indicatif::HumanCount;

use crate::batch::Fix;
use crate::host::input::quoted;
use crate::{Agent, Device, Error, GameSpec, Network, Observation, Result};

const USUAL_CHANGES: usize = 5;
const MOST_CHANGES: usize = 100;
const EPISODES: std::ops::RangeInclusive<usize> = 32..=1 << 22;
/// Beyond so many episodes, surer figures are worth more than a finer search, and cost far less. So
/// they get up to `FINER` times as many.
const AMPLE_EPISODES: usize = 16_000;
const FINER: usize = 4;
const MOST_NODES: usize = 1_000_000;
const MOST_EDGES: usize = 5_000_000;

/// A kind of change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Allow {
    /// Remove a link, in both directions, if every host stays connected to the rest
    Cut,
    /// Lower a host's vulnerability to the network's lower bound
    Harden,
    /// Remove any link, even if that parts hosts from the rest
    Disconnect,
}

impl std::str::FromStr for Allow {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let kinds =
            [("cut", Self::Cut), ("harden", Self::Harden), ("disconnect", Self::Disconnect)];
        crate::host::input::choice("allow", name, kinds)
    }
}

/// What an assessment is asked. A field's doc comment is its help.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct Question {
    /// The defender: a built-in such as contain or idle, or a policy file with an optional :greedy
    #[arg(long, default_value = "contain")]
    pub policy: Agent,
    /// The most changes to search for [default: 5, or 0 with --what-if]
    #[arg(long, value_name = "N")]
    pub changes: Option<usize>,
    /// The kinds of change that the search may make
    #[arg(long, value_name = "KINDS", value_delimiter = ',', default_value = "cut,harden")]
    pub allow: Vec<Allow>,
    /// A change of your own, which starts the plan: "cut A,B" or "harden A". Repeatable
    #[arg(long, value_name = "CHANGE")]
    pub what_if: Vec<String>,
    /// What the search may not touch: the host A, the link A,B, or with A,* every link of A. Repeatable
    #[arg(long, value_name = "HOST_OR_LINK", allow_hyphen_values = true)]
    pub exclude: Vec<String>,
    /// The episodes behind each figure. The search grows with it [default: by the device and the network]
    #[arg(long)]
    pub episodes: Option<usize>,
}

impl Default for Question {
    fn default() -> Self {
        Self {
            policy: "contain".parse().expect("it is built in"),
            changes: None,
            allow: vec![Allow::Cut, Allow::Harden],
            what_if: Vec::new(),
            exclude: Vec::new(),
            episodes: None,
        }
    }
}

impl GameSpec {
    /// This game or, if it names no task and no game mode, the one that assessments play by default:
    /// the default game mode with a quicker worm and fewer steps. Its own options override those.
    #[must_use]
    pub fn for_assessing(mut self) -> Self {
        if self.task.is_none() && self.game_mode.is_none() {
            let ours = [
                ("red.natural_spreading.chance.to_connected_node".to_owned(), 0.3.into()),
                ("game_rules.max_steps".to_owned(), 50.into()),
            ];
            self.overrides = Some([ours.into(), self.overrides.unwrap_or_default()].concat());
            // Under this layout a built-in defender looks at few nodes, and never at their numbers.
            self.observation.get_or_insert(Observation::Ranked(8));
        }
        self
    }
}

pub(super) fn only_network(game: &GameSpec) -> Result<&Network> {
    let [network] = game.networks() else {
        let count = game.networks().len();
        let cause = format!("one is assessed at a time, but this game has {count}; name yours");
        return Err(Error::input("network", cause));
    };
    if network.node_count() > MOST_NODES || network.edge_count() > MOST_EDGES {
        let [nodes, edges] = [MOST_NODES, MOST_EDGES].map(|most| HumanCount(most as u64));
        let cause = format!("an assessment takes at most {nodes} nodes and {edges} edges");
        return Err(Error::input(network.label(), cause));
    }
    Ok(network)
}

/// The ways to split `A,B`, of which there are several if a name has a comma.
pub(super) fn halves(text: &str) -> impl Iterator<Item = [&str; 2]> + Clone {
    text.match_indices(',').map(|(at, _)| [text[..at].trim(), text[at + 1..].trim()])
}

/// The cut of the link that `A,B` names.
pub(super) fn named_link(network: &Network, text: &str, place: &str) -> Result<Fix> {
    let known = |names: &[&str; 2]| names.iter().filter_map(|name| network.find(name)).count();
    let Some(names) = halves(text).max_by_key(known) else {
        return Err(Error::input(
            place,
            "a link is written as its two hosts, with a comma between",
        ));
    };
    let [a, b] = [network.require(names[0], place)?, network.require(names[1], place)?];
    if !network.has_edge(a, b) && !network.has_edge(b, a) {
        let [a, b] = names.map(quoted);
        return Err(Error::input(place, format!("no link joins {a} and {b}")));
    }
    Ok(Fix::cut(a, b))
}

impl Question {
    pub(super) fn own_fixes(&self, network: &Network) -> Result<Vec<Fix>> {
        let mut fixes = Vec::new();
        for change in &self.what_if {
            let place = format!("what-if {}", quoted(change));
            let (verb, rest) = change.trim().split_once(char::is_whitespace).unwrap_or_default();
            let fix = match verb.parse() {
                Ok(Allow::Cut) => named_link(network, rest, &place)?,
                Ok(Allow::Harden) => Fix::harden(network.require(rest.trim(), &place)?),
                _ => return Err(Error::input(place, r#"expected "cut A,B" or "harden A""#)),
            };
            if fixes.contains(&fix) {
                return Err(Error::input(place, "this change is given twice"));
            }
            fixes.push(fix);
        }
        Ok(fixes)
    }

    pub(super) fn searched_changes(&self) -> Result<usize> {
        let count = self.changes.unwrap_or(if self.what_if.is_empty() { USUAL_CHANGES } else { 0 });
        if count.saturating_add(self.what_if.len()) > MOST_CHANGES {
            let cause = format!("a plan has at most {MOST_CHANGES}, counting your own");
            return Err(Error::input("changes", cause));
        }
        Ok(count)
    }

    /// An episode takes longer on a larger network, so by default that gets fewer.
    pub(super) fn episodes_on(&self, network: &Network, devices: &[Device]) -> Result<usize> {
        if let Some(episodes) = self.episodes {
            let [least, most] = [EPISODES.start(), EPISODES.end()].map(|&it| HumanCount(it as u64));
            let refuse = || Error::input("episodes", format!("expected from {least} to {most}"));
            return EPISODES.contains(&episodes).then_some(episodes).ok_or_else(refuse);
        }
        let is_slow = |device: &Device| matches!(device, Device::Cpu | Device::Software);
        let has_gpu = !devices.iter().all(is_slow) && Device::parse_list("all")? != [Device::Auto];
        let (node_episodes, least, most) =
            if has_gpu { (80_000_000, 2_000, 64_000) } else { (300_000, 1_000, 4_000) };
        let unit = (node_episodes / network.node_count()).clamp(least, most) / 500 * 500;
        Ok(if unit > AMPLE_EPISODES { FINER * unit } else { unit })
    }
}

/// The unit of the search's work, where a figure has so many episodes.
pub(super) fn unit_of_search(episodes: usize) -> usize {
    episodes.min(AMPLE_EPISODES).max(episodes / FINER)
}
