//! The changes that a plan may choose from.

use foldhash::HashSet;

use super::question::{Allow, Question, halves, named_link};
use crate::batch::Fix;
use crate::host::bits::members;
use crate::host::input::quoted;
use crate::scenario::Scenario;
use crate::scenario::rules::NONE;
use crate::{Error, Network, Result};

pub(super) struct Options {
    /// Every change that is allowed, in ascending order.
    pub all: Vec<Fix>,
    /// By how much hardening lowers each node's vulnerability, on average.
    pub slack: Vec<u32>,
}

fn excluded(question: &Question, network: &Network) -> Result<HashSet<Fix>> {
    let mut fixes = HashSet::default();
    for text in &question.exclude {
        let (place, text) = (format!("exclude {}", quoted(text)), text.trim());
        if network.find(text).is_some() || !text.contains(',') {
            fixes.insert(Fix::harden(network.require(text, &place)?));
        } else if let Some([name, _]) = halves(text).find(|[_, rest]| *rest == "*") {
            let node = network.require(name, &place)?;
            fixes.extend(network.two_way().of(node).map(|other| Fix::cut(node, other)));
        } else {
            fixes.insert(named_link(network, text, &place)?);
        }
    }
    Ok(fixes)
}

fn slack(scenario: &Scenario) -> Vec<u32> {
    let (words, graph) = (&scenario.tables.words, &scenario.tables.graphs[0]);
    let loaded: &[u16] = bytemuck::cast_slice(&words[graph.vulnerabilities as usize..]);
    let own = |node: u32| u32::from(loaded[node as usize]).saturating_sub(graph.lower);
    if graph.redraw_vulnerabilities == 0 {
        return (0..graph.nodes).map(own).collect();
    }
    let mut slack = vec![(graph.upper - graph.lower).div_ceil(2); graph.nodes as usize];
    if graph.stated != NONE {
        let stated = &words[graph.stated as usize..][..graph.nodes.div_ceil(32) as usize];
        members(stated).for_each(|node| slack[node as usize] = own(node));
    }
    slack
}

impl Options {
    pub fn new(question: &Question, network: &Network, scenario: &Scenario) -> Result<Self> {
        if question.allow.is_empty() {
            return Err(Error::input("allow", "expected cut, harden or both"));
        }
        let (excluded, slack) = (excluded(question, network)?, slack(scenario));
        let cuts = network.edges().map(|(low, high)| Fix::cut(low, high));
        let soft = (0..network.node_count() as u32).filter(|&node| slack[node as usize] > 0);
        let is_allowed = |fix: &Fix| {
            let kind = if fix.is_cut() { Allow::Cut } else { Allow::Harden };
            question.allow.contains(&kind) && !excluded.contains(fix)
        };
        let mut all: Vec<_> = cuts.chain(soft.map(Fix::harden)).filter(is_allowed).collect();
        all.sort_unstable();
        Ok(Self { all, slack })
    }

    pub fn has(&self, fix: Fix) -> bool {
        self.all.binary_search(&fix).is_ok()
    }

    /// Up to `count` cuts, or else hardenings, the highest score first. A score of 0 is left out.
    pub fn best(&self, cuts: bool, count: usize, score: impl Fn(Fix) -> f64) -> Vec<Fix> {
        let of_kind = self.all.iter().filter(|fix| fix.is_cut() == cuts);
        let mut scored: Vec<_> =
            of_kind.map(|&fix| (score(fix), fix)).filter(|&(score, _)| score > 0.0).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().take(count).map(|(_, fix)| fix).collect()
    }
}
