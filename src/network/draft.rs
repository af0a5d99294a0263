//! A network as a reader or generator collects it, and the checks that make it a [`Network`].

use std::sync::Arc;

use super::{Facts, Links, MAX_EDGES, MAX_NODES, Network};
use crate::{Error, Result};

pub(super) struct Draft {
    pub label: String,
    pub nodes: usize,
    /// Edges as (from, to), with any self-loops and repeats.
    pub pairs: Vec<(u32, u32)>,
    /// Edges that are two-way even when direction is kept.
    pub two_way: Vec<(u32, u32)>,
    /// In place of `pairs`, from a source that has rows already: the rows and their self-loops.
    pub rows: Option<(Links, u64)>,
    /// Whether the format lists a two-way edge from both ends, so that this is no repeat.
    pub mirrored: bool,
    /// Whether the source says that its edges have direction.
    pub says_directed: bool,
    pub facts: Facts,
    pub warnings: Vec<String>,
}

pub(super) fn check_nodes(place: &str, nodes: usize) -> Result<()> {
    match nodes {
        0 => Err(Error::input(place, "the network has no nodes")),
        1..=MAX_NODES => Ok(()),
        _ => Err(Error::input(place, format!("{nodes} nodes are over the limit of {MAX_NODES}"))),
    }
}

pub(super) fn check_edges(place: &str, edges: usize) -> Result<()> {
    if edges <= MAX_EDGES {
        return Ok(());
    }
    Err(Error::input(place, format!("{edges} edges are over the limit of {MAX_EDGES}")))
}

impl Draft {
    pub fn numbered(label: &str, nodes: usize) -> Result<Self> {
        check_nodes(label, nodes)?;
        Ok(Self {
            label: label.to_owned(),
            nodes,
            pairs: Vec::new(),
            two_way: Vec::new(),
            rows: None,
            mirrored: false,
            says_directed: false,
            facts: Facts::default(),
            warnings: Vec::new(),
        })
    }

    pub fn from_rows(label: &str, rows: super::links::Rows) -> Result<Self> {
        let loops = rows.loops;
        let links = rows.finish();
        let draft = Self::numbered(label, links.nodes() as usize)?;
        Ok(Self { rows: Some((links, loops)), mirrored: true, ..draft })
    }

    pub fn warn(&mut self, warning: impl std::fmt::Display) {
        self.warnings.push(format!("{}: {warning}", self.label));
    }

    pub fn finish(mut self, directed: bool) -> Result<Network> {
        let mut records = (self.pairs.len() + self.two_way.len()) as u64;
        for (a, b) in std::mem::take(&mut self.two_way) {
            self.pairs.push((a, b));
            self.pairs.extend((directed && a != b).then_some((b, a)));
            records += u64::from(directed && a != b);
        }
        let pairs = std::mem::take(&mut self.pairs);
        let (listed, loops) =
            self.rows.take().unwrap_or_else(|| Links::from_pairs(self.nodes, &pairs));
        drop(pairs);
        let (distinct, reversed) = (listed.count(), listed.reversed());
        let symmetric = listed == reversed;
        let (out, into, edges);
        if symmetric || !directed {
            out = Arc::new(if symmetric { listed } else { listed.union(&reversed) });
            (into, edges) = (out.clone(), out.count() / 2);
        } else {
            edges = listed.union(&reversed).count() / 2;
            (out, into) = (Arc::new(listed), Arc::new(reversed));
        }
        check_edges(&self.label, edges)?;
        let kept = if directed || self.mirrored { distinct } else { edges };
        let repeats = records.saturating_sub(loops + kept as u64);
        if loops + repeats > 0 {
            self.warn(format!("dropped {loops} self-loops and {repeats} parallel edges"));
        }
        if self.says_directed && !directed && !symmetric {
            self.warn("its one-way edges are played as two-way; --directed keeps them");
        }
        let missing = self.facts.vulnerabilities.iter().filter(|value| value.is_nan()).count();
        if missing > 0 {
            self.warn(format!("{missing} nodes have no vulnerability, so each gets a random one"));
        }
        let Self { label, facts, warnings, .. } = self;
        Ok(Network { label, out, into, edges, facts: Arc::new(facts), warnings })
    }
}
