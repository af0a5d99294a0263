//! Networks: the graph that a game is played on, from a file, a generator or your own edges.

mod draft;
mod facts;
mod formats;
mod generators;
mod layout;
mod left_out;
mod links;
mod load;
mod measures;
mod options;
mod placement;
mod spectrum;
mod stored;
mod zones;

use std::sync::Arc;

use facts::Facts;
pub(crate) use facts::Reading;
pub(crate) use formats::export::{Export, csv_cell};
pub(crate) use generators::{Dice, consecutive_seeds, exists as is_generator, takes_a_size};
pub(crate) use left_out::LeftOut;
pub(crate) use links::Links;
pub(crate) use load::files_of;
pub use options::{Flows, LoadOptions};
pub(crate) use placement::{EntryPreference, HighValuePreference, Placement};
pub use spectrum::Spectrum;
pub(crate) use stored::{digest, restore, store};

use crate::host::input::quoted;
use crate::{Error, Result};

/// The most nodes that a network may have.
pub const MAX_NODES: usize = 4_000_000;
/// The most edges that a network, or all the networks of a pool, may have.
pub const MAX_EDGES: usize = 100_000_000;
/// The most networks that a pool may hold.
pub const MAX_POOL: usize = 100_000;

/// A graph with no self-loops or parallel edges, and what its source says about each node.
///
/// Nodes are numbered from 0 in file order. Clones share the graph.
#[derive(Clone, Debug)]
pub struct Network {
    label: String,
    out: Arc<Links>,
    /// The same as `out` when every edge is two-way.
    into: Arc<Links>,
    edges: usize,
    facts: Arc<Facts>,
    warnings: Vec<String>,
    reading: Reading,
}

impl Network {
    /// A network of `nodes` nodes, named by number. Its edges are two-way unless `directed`.
    pub fn from_edges(nodes: usize, edges: &[(u32, u32)], directed: bool) -> Result<Self> {
        let mut draft = draft::Draft::numbered("the edge list", nodes)?;
        if let Some(at) = edges.iter().position(|&(a, b)| a.max(b) as usize >= nodes) {
            let cause = format!("{:?} names a node past the last of {nodes}", edges[at]);
            return Err(Error::input(format!("edge {at}"), cause));
        }
        draft.pairs = edges.to_vec();
        // Callers often list both directions, which is nothing to warn of.
        draft.mirrored = true;
        draft.called("edges in memory").finish(directed)
    }

    /// Gives every node a name.
    pub fn with_names(mut self, names: Vec<String>) -> Result<Self> {
        self.expect_one_each("names", names.len())?;
        Arc::make_mut(&mut self.facts).names = names;
        Ok(self)
    }

    /// Gives every node a fixed vulnerability, from 0 to 1.
    pub fn with_vulnerabilities(mut self, vulnerabilities: Vec<f64>) -> Result<Self> {
        self.expect_one_each("vulnerabilities", vulnerabilities.len())?;
        if let Some(bad) = vulnerabilities.iter().find(|value| !(0.0..=1.0).contains(*value)) {
            return Err(Error::input("vulnerabilities", format!("{bad} is not from 0 to 1")));
        }
        let facts = Arc::make_mut(&mut self.facts);
        facts.vulnerabilities = vulnerabilities;
        facts.placement.iter_mut().for_each(|placement| placement.random_vulnerabilities = false);
        Ok(self)
    }

    fn expect_one_each(&self, what: &str, given: usize) -> Result<()> {
        if given == self.node_count() {
            return Ok(());
        }
        Err(Error::input(what, format!("{given} were given for {} nodes", self.node_count())))
    }

    /// The same nodes, with nothing between any of these pairs in either direction.
    pub(crate) fn without_edges(&self, pairs: impl IntoIterator<Item = [u32; 2]>) -> Self {
        let gone: foldhash::HashSet<_> =
            pairs.into_iter().flat_map(|[a, b]| [(a, b), (b, a)]).collect();
        if gone.is_empty() {
            return self.clone();
        }
        let arcs =
            (0..self.out.nodes()).flat_map(|from| self.out.of(from).map(move |to| (from, to)));
        let left: Vec<_> = arcs.filter(|arc| !gone.contains(arc)).collect();
        let out = Arc::new(Links::from_pairs(self.node_count(), &left).0);
        let into = if self.is_directed() { Arc::new(out.reversed()) } else { out.clone() };
        let network = Self { out, into, ..self.clone() };
        Self { edges: network.two_way().count() / 2, ..network }
    }

    /// The file or specification that this came from.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The network with no folder in its label or its warnings, for a file that others may get.
    pub(crate) fn without_folders(&self) -> Self {
        let file_name = |path: &str| {
            path.trim_end_matches(['/', '\\'])
                .rsplit(['/', '\\'])
                .next()
                .unwrap_or_default()
                .to_owned()
        };
        let shorten = |warning: &String| match warning.split_once(": ") {
            Some((file, rest)) => format!("{}: {rest}", file_name(file)),
            None => warning.clone(),
        };
        Self {
            label: file_name(&self.label),
            warnings: self.warnings.iter().map(shorten).collect(),
            ..self.clone()
        }
    }

    /// What was dropped or assumed in reading it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn reading(&self) -> &Reading {
        &self.reading
    }

    /// The network as bytes that lose nothing. Saved to a file, they load as any network does.
    pub fn to_bytes(&self) -> Vec<u8> {
        store(std::slice::from_ref(self))
    }

    /// The network that [`to_bytes`](Self::to_bytes) was called on.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        load::only("the network's bytes", restore("the network's bytes", bytes)?)
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.out.nodes() as usize
    }

    /// The number of pairs of nodes that are joined, one way or both.
    pub fn edge_count(&self) -> usize {
        self.edges
    }

    /// Whether any edge is one-way.
    pub fn is_directed(&self) -> bool {
        !Arc::ptr_eq(&self.out, &self.into)
    }

    /// The nodes that `node`'s edges lead to, ascending. Panics if there is no such node.
    pub fn neighbours(&self, node: u32) -> impl Iterator<Item = u32> + '_ {
        self.out.of(node)
    }

    /// Whether an edge leads from `from` to `to`.
    pub fn has_edge(&self, from: u32, to: u32) -> bool {
        from < self.out.nodes() && self.out.joins(from, to)
    }

    /// Each joined pair as (lower, higher), in the order of blue's decoy actions.
    pub fn edges(&self) -> impl Iterator<Item = (u32, u32)> + use<> {
        let links = self.two_way();
        (0..links.nodes()).flat_map(move |low| {
            links.of(low).filter(|&high| high > low).map(|high| (low, high)).collect::<Vec<_>>()
        })
    }

    /// A node's name. Where the source has none, it is the node's number.
    pub fn name(&self, node: u32) -> String {
        self.facts.names.get(node as usize).cloned().unwrap_or_else(|| node.to_string())
    }

    /// The first node with this name or, failing that, with this id in its file.
    pub fn find(&self, name: &str) -> Option<u32> {
        let among = |list: &[String]| Some(list.iter().position(|other| other == name)? as u32);
        let numbered = || {
            let number = name.parse().ok().filter(|&number| number < self.out.nodes());
            number.filter(|_| self.facts.names.is_empty())
        };
        among(&self.facts.names).or_else(|| among(&self.facts.ids)).or_else(numbered)
    }

    /// The node called `name`, or an error at `place`.
    pub(crate) fn require(&self, name: &str, place: &str) -> Result<u32> {
        self.find(name).ok_or_else(|| {
            let names = self.facts.names.iter().take(20_000).map(String::as_str);
            let hint = match crate::host::input::nearest(name, names) {
                "" => format!("its nodes are numbered 0 to {}", self.node_count() - 1),
                near => format!("the nearest name is {}", quoted(near)),
            };
            Error::input(place, format!("{} has no node {}; {hint}", self.label, quoted(name)))
        })
    }

    pub(crate) fn out(&self) -> &Links {
        &self.out
    }

    pub(crate) fn incoming(&self) -> &Links {
        &self.into
    }

    /// The links with direction ignored.
    pub(crate) fn two_way(&self) -> Arc<Links> {
        if self.is_directed() { Arc::new(self.out.union(&self.into)) } else { self.out.clone() }
    }

    pub(crate) fn entry_nodes(&self) -> &[u32] {
        &self.facts.entry
    }

    pub(crate) fn high_value_nodes(&self) -> &[u32] {
        &self.facts.high_value
    }

    /// The source's vulnerabilities, with NaN for a node that has none.
    pub(crate) fn vulnerabilities(&self) -> Option<&[f64]> {
        Some(self.facts.vulnerabilities.as_slice()).filter(|given| !given.is_empty())
    }

    /// Whether the source has placement settings of its own.
    pub(crate) fn states_placement(&self) -> bool {
        self.facts.placement.is_some()
    }

    pub(crate) fn placement(&self) -> Placement {
        let Facts { entry, high_value, placement, .. } = &*self.facts;
        placement.unwrap_or_else(|| {
            Placement::filling(entry.len(), high_value.len(), self.vulnerabilities())
        })
    }

    /// The nodes in the order of YT's node actions.
    pub(crate) fn yt_node_order(&self) -> Vec<u32> {
        match self.facts.yt_nodes.as_slice() {
            [] => (0..self.out.nodes()).collect(),
            order => order.to_vec(),
        }
    }

    /// The edges in the order of YT's decoy actions.
    pub(crate) fn yt_edge_order(&self) -> Vec<(u32, u32)> {
        match self.facts.yt_edges.as_slice() {
            [] => self.edges().collect(),
            order => order.to_vec(),
        }
    }
}
