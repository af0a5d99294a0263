//! The read-only data that all environments share: one array of words, and a [`Graph`] for each
//! network that says where its parts lie.

use bytemuck::{Pod, Zeroable};

use super::constants::{shared_constants, shared_struct};
use super::placing::{Placed, furthest_pool};
use super::rules::{Attacker, NONE, ONE, Rules, UNIT, Weigh};
use crate::game::GameMode;
use crate::host::bits::{nodes_in, set_of};
use crate::host::words::to_two;
use crate::network::{Links, Network};
use crate::{Error, Result};

shared_constants! {
    "";
    /// An edge's directions, kept in the top bits of its lower end.
    UPWARD: u32 = 1 << 30;
    DOWNWARD: u32 = 1 << 31;
    /// A ranking tells apart all values up to this one, and larger ones only roughly.
    EXACTLY_RANKED: u32 = 512;
    /// Every node and decoy has a number below this.
    PLACES: u32 = 1 << 22;
    /// Where the tables have the floats `1 / (n + 1)`, `n / (n + 1)` and `n / (n + 4)`, and for how many `n` each.
    RATIOS_AT: u32 = 104;
    RATIOS: u32 = 256;
}

pub(crate) const DENSE_NODES: u32 = 128;

shared_struct! {
    /// Where the parts of one network lie in the tables. Offsets count words, and are [`NONE`] if unused.
    #[repr(C)]
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    struct Graph {
        nodes: u32,
        edges: u32,
        /// For each node and one more, the offset of its first (word, mask) pair.
        out_rows: u32,
        in_rows: u32,
        /// The same rows as four words for each node, on a graph of up to [`DENSE_NODES`].
        out_masks: u32,
        in_masks: u32,
        /// Two nodes to a word.
        vulnerabilities: u32,
        /// `round(255 v)`, four nodes to a word, starting on a multiple of four words.
        bytes: u32,
        sum_low: u32,
        sum_high: u32,
        lower: u32,
        upper: u32,
        entry: u32,
        high_value: u32,
        /// The target node itself.
        goal: u32,
        /// Each node's hops to the goal while nothing is isolated and no decoy is placed.
        hops: u32,
        /// The bits of a float.
        connectivity: u32,
        /// The count of compromised nodes that loses, for each number of decoys present.
        losing_counts: u32,
        /// The two ends of each decoy action's edge.
        edge_ends: u32,
        /// The node of each node action, where that is not its own number.
        node_order: u32,
        /// The inverse of `node_order`.
        node_ranks: u32,
        entry_draws: u32,
        /// The set that they are drawn from, unless that is all nodes.
        entry_pool: u32,
        /// An 8-bit exponent above a 24-bit mantissa for each node.
        entry_weights: u32,
        high_value_draws: u32,
        /// The set that high-value nodes are drawn from, where it is the same in every episode.
        high_value_pool: u32,
        /// The size of that set, where each reset has to find it.
        furthest: u32,
        redraw_vulnerabilities: u32,
        /// The set of nodes that keep their loaded vulnerability then, if there are any.
        stated: u32,
        /// The set of each defender's nodes, one after another.
        zones: u32,
        /// Each node's value in two words, unless all are 1 or no reward needs them.
        values: u32,
        /// Three sets of the most vulnerable nodes, by which a GPU shortens red's search for its list.
        tiers: u32,
        /// For the `ranked` layout: each node's degree, below the sum of its neighbours' degrees.
        standings: u32,
        /// Three sets of the nodes with the highest degrees, by which a GPU shortens its search for those.
        /// Before them come a degree above all, and the least degree in each set.
        hubs: u32,
        /// The nodes from the highest degree down, each with that degree as its [`key_value`].
        by_degree: u32,
        /// The number of each node's zone, where a hook asks for it.
        zone_numbers: u32,
    }
}

#[derive(Debug)]
pub(crate) struct Tables {
    /// It starts with the reward for a clean-up at each percentage of compromised nodes, and
    /// the ratios.
    pub words: Vec<u32>,
    pub graphs: Vec<Graph>,
}

/// The byte that the packed observation shows for a vulnerability.
pub(crate) fn byte_of(vulnerability: u32) -> u32 {
    (vulnerability * 255 + UNIT / 2) / UNIT
}

/// The upper bits of a ranking's key, for a value.
pub(crate) fn key_value(value: u32) -> u32 {
    value.min(EXACTLY_RANKED / 16 * 15 + value / 16).min(1022) * PLACES
}

fn pack(values: &[u32], bits: usize) -> impl Iterator<Item = u32> + '_ {
    values
        .chunks(32 / bits)
        .map(move |parts| parts.iter().rev().fold(0, |word, part| word << bits | part))
}

impl Tables {
    pub(super) fn new() -> Self {
        let reward = |percent: u8| ((-0.004 * f64::from(percent)).exp() * 1e4).round() / 1e4;
        let words =
            (0..=100).map(|percent| (reward(percent) * ONE as f64).round() as u32).collect();
        let mut tables = Self { words, graphs: Vec::new() };
        let ratios: [fn(u32) -> [u32; 2]; 3] = [|n| [1, n + 1], |n| [n, n + 1], |n| [n, n + 4]];
        let float =
            |[part, whole]: [u32; 2]| (((part << 24) / whole) as f32 / ONE as f32).to_bits();
        let at =
            tables.push(ratios.into_iter().flat_map(|ratio| (0..RATIOS).map(ratio)).map(float));
        debug_assert_eq!(at, RATIOS_AT);
        tables
    }

    /// Appends a table, padded to 16 bytes, and returns its offset.
    pub(super) fn push(&mut self, words: impl IntoIterator<Item = u32>) -> u32 {
        self.words.resize(self.words.len().next_multiple_of(4), 0);
        let offset = self.words.len() as u32;
        self.words.extend(words);
        self.words.resize(self.words.len().next_multiple_of(4), 0);
        offset
    }

    fn push_if<I: IntoIterator<Item = u32>>(
        &mut self,
        wanted: bool,
        table: impl FnOnce() -> I,
    ) -> u32 {
        if wanted { self.push(table()) } else { NONE }
    }

    fn push_rows(&mut self, links: &Links) -> u32 {
        self.words.reserve(2 * links.entries() + links.nodes() as usize + 16);
        let mut next = self
            .push((0..links.nodes()).flat_map(|node| links.row(node)).flat_map(<[u32; 2]>::from));
        self.push((0..=links.nodes()).map(|node| {
            next += node.checked_sub(1).map_or(0, |before| 2 * links.row(before).count() as u32);
            next
        }))
    }

    fn push_masks(&mut self, links: &Links) -> u32 {
        self.push_if(links.nodes() <= DENSE_NODES, || {
            (0..links.nodes()).flat_map(|node| {
                let mut masks = [0; 4];
                links.row(node).for_each(|(w, mask)| masks[w as usize] = mask);
                masks
            })
        })
    }

    pub(super) fn add(
        &mut self,
        network: &Network,
        placed: &Placed,
        mode: &GameMode,
        rules: &Rules,
        yt_order: bool,
        zones: &[Vec<u32>],
    ) -> Result<()> {
        let nodes = network.node_count() as u32;
        let set = |members: &[u32]| set_of(members.iter().copied(), nodes.div_ceil(32));
        let place = mode.place("red.target_mechanism.target_specific_node.target");
        let goal = mode.target_node().map(|name| network.require(name, &place)).transpose()?;
        let aims =
            matches!(rules.red.aim, Weigh::ByLeastHops | Weigh::ByHops | Weigh::ByInverseHops);
        let far = placed.furthest > 0 && placed.high_value_draws > 0;
        if far && (placed.entry_draws > 0xffff || placed.entry_draws.checked_mul(nodes).is_none()) {
            let cause = "too many entry nodes are redrawn to find the nodes furthest from them";
            return Err(Error::input(network.label(), cause));
        }
        let order = network.yt_node_order();
        let reordered = yt_order && !order.is_sorted();
        let sum: u64 = placed.vulnerabilities.iter().copied().map(u64::from).sum();
        let bytes: Vec<u32> = placed.vulnerabilities.iter().copied().map(byte_of).collect();
        let density = network.edge_count() as f64 / (2.0 * f64::from(nodes));
        let losing_counts = (0..=rules.blue.slots).map(|decoys| losing_count(mode, nodes + decoys));
        let has_values = rules.weights.weight_value_lost != 0
            && (0..nodes).any(|node| network.value(node) != 1.0);
        let out_rows = self.push_rows(network.out());
        let out_masks = self.push_masks(network.out());
        let graph = Graph {
            nodes,
            edges: network.edge_count() as u32,
            out_rows,
            in_rows: if network.is_directed() {
                self.push_rows(network.incoming())
            } else {
                out_rows
            },
            out_masks,
            in_masks: if network.is_directed() {
                self.push_masks(network.incoming())
            } else {
                out_masks
            },
            vulnerabilities: self.push(pack(&placed.vulnerabilities, 16)),
            bytes: self.push(pack(&bytes, 8)),
            sum_low: sum as u32,
            sum_high: (sum >> 32) as u32,
            lower: placed.lower,
            upper: placed.upper,
            entry: self.push(set(&placed.entry)),
            high_value: self.push(set(&placed.high_value)),
            goal: goal.unwrap_or(NONE),
            hops: self.push_if(aims, || network.incoming().distances(goal.unwrap_or(0))),
            connectivity: ((1.0 - (-0.1 * density).exp()) as f32).to_bits(),
            losing_counts: self.push(losing_counts.collect::<Result<Vec<_>>>()?),
            edge_ends: self.push_if(rules.blue.decoys, || {
                let edges =
                    if yt_order { network.yt_edge_order() } else { network.edges().collect() };
                edges.into_iter().flat_map(|(low, high)| {
                    let way = |from, to, way| if network.has_edge(from, to) { way } else { 0 };
                    [low | way(low, high, UPWARD) | way(high, low, DOWNWARD), high]
                })
            }),
            node_order: self.push_if(reordered, || order.clone()),
            node_ranks: self.push_if(reordered, || {
                let mut ranks: Vec<u32> = (0..nodes).collect();
                ranks.sort_by_key(|&rank| order[rank as usize]);
                ranks
            }),
            entry_draws: placed.entry_draws,
            entry_pool: placed.entry_pool.as_ref().map_or(NONE, |pool| self.push(set(pool))),
            entry_weights: self
                .push_if(placed.entry_draws > 0 && placed.entry_weights.is_some(), || {
                    floating(placed.entry_weights.as_deref().unwrap_or_default())
                }),
            high_value_draws: placed.high_value_draws,
            high_value_pool: self.push_if(far && placed.entry_draws == 0, || {
                set(&furthest_pool(network, &placed.entry, placed.furthest))
            }),
            furthest: if far && placed.entry_draws > 0 { placed.furthest } else { 0 },
            redraw_vulnerabilities: placed.redraw_vulnerabilities.into(),
            stated: self.push_if(!placed.stated.is_empty(), || set(&placed.stated)),
            zones: self.push_if(!zones.is_empty(), || zones.iter().flat_map(|zone| set(zone))),
            tiers: self
                .push_if(rules.red.attacker == Attacker::Agent && nodes > DENSE_NODES, || {
                    tiers(&placed.vulnerabilities).flat_map(|tier| set(&tier))
                }),
            standings: NONE,
            hubs: NONE,
            by_degree: NONE,
            zone_numbers: self
                .push_if(rules.own.asks_for_zones() && !network.zones().is_empty(), || {
                    network.defenders_by_zone().unwrap_or_default()
                }),
            values: self.push_if(has_values, || {
                let fixed = |node| (network.value(node) * ONE as f64).round() as i64;
                (0..nodes).flat_map(move |node| to_two(fixed(node).cast_unsigned()))
            }),
        };
        self.graphs.push(graph);
        self.check_size(network)
    }

    /// Adds what the `ranked` layout needs to the graph that was added last.
    pub(super) fn add_standings(&mut self, network: &Network) -> Result<()> {
        let (links, nodes) = (network.out(), network.node_count() as u32);
        let neighbours = |node| links.row(node).flat_map(|(w, mask)| nodes_in(w, mask));
        let degree = |node| links.row(node).map(|(_, mask)| mask.count_ones()).sum::<u32>();
        let degrees: Vec<u32> = (0..nodes).map(|node| degree(node).min(0xffff)).collect();
        let standings = self.push((0..nodes).map(|node| {
            let reach: u64 = neighbours(node).map(|other| u64::from(degrees[other as usize])).sum();
            (reach.min(0xffff) as u32) << 16 | degrees[node as usize]
        }));
        let ranked: Vec<_> =
            degrees.iter().map(|&degree| degree.clamp(1, EXACTLY_RANKED)).collect();
        let sets: Vec<_> = tiers(&ranked).collect();
        let least = sets.iter().filter_map(|set| set.iter().map(|&at| ranked[at as usize]).min());
        let beyond_all = degrees.iter().fold(1, |most, &degree| degree.max(most)) + 1;
        let members = sets.iter().flat_map(|set| set_of(set.iter().copied(), nodes.div_ceil(32)));
        let hubs = self.push([beyond_all].into_iter().chain(least).chain(members));
        let keyed = (0..).zip(&degrees).map(|(node, &degree)| key_value(degree.max(1)) + node);
        let mut keyed: Vec<u32> = keyed.collect();
        keyed.sort_unstable_by(|a, b| b.cmp(a));
        let by_degree = self.push(keyed);
        if let Some(graph) = self.graphs.last_mut() {
            (graph.standings, graph.hubs, graph.by_degree) = (standings, hubs, by_degree);
        }
        self.check_size(network)
    }

    fn check_size(&self, network: &Network) -> Result<()> {
        if u32::try_from(self.words.len()).is_err() {
            return Err(Error::input(
                network.label(),
                "the graphs' tables are over the limit of 16 GiB",
            ));
        }
        Ok(())
    }
}

/// The 64th, 16th and quarter of the nodes that have the highest values, each with all that tie with its last.
fn tiers(values: &[u32]) -> impl Iterator<Item = Vec<u32>> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(|a, b| b.cmp(a));
    [64, 16, 4].into_iter().map(move |share| {
        let least = sorted[sorted.len() / share];
        (0..).zip(values).filter(|&(_, &own)| own >= least).map(|(node, _)| node).collect()
    })
}

/// Weights, from their logarithms, in a form that keeps their ratios as the largest are drawn.
fn floating(logarithms: &[f64]) -> impl Iterator<Item = u32> + '_ {
    let top = logarithms.iter().copied().fold(f64::MIN, f64::max);
    logarithms.iter().map(move |logarithm| {
        let scaled = (logarithm - top + 255.0).max(0.0);
        (scaled as u32) << 24 | (scaled.fract() + 23.0).exp2().min(f64::from(0xff_ffff)) as u32
    })
}

/// The least count that loses among `present` nodes, with the share compared in floats as YT does.
fn losing_count(mode: &GameMode, present: u32) -> Result<u32> {
    let all =
        if mode.flag("game_rules.blue_loss_condition.all_nodes_lost") { present } else { NONE };
    if !mode.flag("game_rules.blue_loss_condition.n_percent_nodes_lost.use") {
        return Ok(all);
    }
    let share =
        mode.number_if(true, "game_rules.blue_loss_condition.n_percent_nodes_lost.value")?;
    let near = ((share * f64::from(present)) as u32).saturating_sub(1);
    Ok((near..=present)
        .find(|&count| f64::from(count) / f64::from(present) >= share)
        .unwrap_or(all))
}
