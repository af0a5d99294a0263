//! The changes that a plan may choose from.

use foldhash::HashSet;

use super::loops::Loops;
use super::question::{Allow, Question, halves, named_link};
use crate::batch::Fix;
use crate::host::bits::members;
use crate::host::input::quoted;
use crate::network::Links;
use crate::scenario::Scenario;
use crate::scenario::rules::NONE;
use crate::{Error, Network, Result};

pub(super) struct Options {
    /// Every change that is allowed, in ascending order.
    pub all: Vec<Fix>,
    /// By how much hardening lowers each node's vulnerability, on average.
    pub slack: Vec<u32>,
    network: Network,
    /// There are none if cuts may part hosts from the rest.
    loops: Option<Loops>,
}

/// A plan that is being put together.
pub(super) struct Draft<'a> {
    options: &'a Options,
    plan: Vec<Fix>,
    /// What [`Loops::left_of`] gave for its cuts.
    labels: Vec<u128>,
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
            return Err(Error::input("allow", "expected some of cut, harden and disconnect"));
        }
        let (excluded, slack) = (excluded(question, network)?, slack(scenario));
        let cuts = network.edges().map(|(low, high)| Fix::cut(low, high));
        let soft = (0..network.node_count() as u32).filter(|&node| slack[node as usize] > 0);
        let allows = |kind| question.allow.contains(&kind);
        let is_allowed = |fix: &Fix| {
            let may_cut = allows(Allow::Cut) || allows(Allow::Disconnect);
            !excluded.contains(fix) && if fix.is_cut() { may_cut } else { allows(Allow::Harden) }
        };
        let mut all: Vec<_> = cuts.chain(soft.map(Fix::harden)).filter(is_allowed).collect();
        all.sort_unstable();
        let loops = (!allows(Allow::Disconnect)).then(|| Loops::new(network));
        let options = Self { all: Vec::new(), slack, network: network.clone(), loops };
        let empty = options.draft(&[]);
        all.retain(|&fix| empty.admits(fix));
        Ok(Self { all, ..options })
    }

    pub fn keeps_hosts_connected(&self) -> bool {
        self.loops.is_some()
    }

    pub fn has(&self, fix: Fix) -> bool {
        self.all.binary_search(&fix).is_ok()
    }

    /// The cuts, or else the hardenings, the highest score first. A score of 0 is left out.
    pub fn ranked(&self, cuts: bool, score: impl Fn(Fix) -> f64) -> Vec<Fix> {
        let of_kind = self.all.iter().filter(|fix| fix.is_cut() == cuts);
        let mut scored: Vec<_> =
            of_kind.map(|&fix| (score(fix), fix)).filter(|&(score, _)| score > 0.0).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().map(|(_, fix)| fix).collect()
    }

    /// The plan itself may break the limits, as a user's own changes can.
    pub fn draft(&self, plan: &[Fix]) -> Draft<'_> {
        let mut draft = Draft { options: self, plan: Vec::new(), labels: Vec::new() };
        plan.iter().for_each(|&fix| draft.push(fix));
        draft
    }

    /// A plan with each of `more` that it then admits, up to `room` changes in all.
    pub fn joined(
        &self,
        plan: &[Fix],
        more: impl IntoIterator<Item = Fix>,
        room: usize,
    ) -> Vec<Fix> {
        let mut draft = self.draft(plan);
        for fix in more {
            if draft.plan.len() >= room {
                break;
            }
            if draft.admits(fix) {
                draft.push(fix);
            }
        }
        draft.plan
    }
}

impl Draft<'_> {
    fn push(&mut self, fix: Fix) {
        let loops = self.options.loops.as_ref().filter(|_| fix.is_cut());
        self.labels.extend(loops.map(|loops| loops.left_of(fix, &self.labels)));
        self.plan.push(fix);
    }

    /// Whether a cut takes a host's last way in or its last way out, where links have a direction.
    fn strands(&self, cut @ Fix([a, b]): Fix) -> bool {
        let network = &self.options.network;
        let is_last = |links: &Links, node, other| {
            let is_gone = |fix| fix == cut || self.plan.contains(&fix);
            links.joins(node, other) && links.of(node).all(|it| is_gone(Fix::cut(node, it)))
        };
        let mut sides = [network.out(), network.incoming()].into_iter();
        network.is_directed() && sides.any(|links| is_last(links, a, b) || is_last(links, b, a))
    }

    /// Whether a change is new, and parts no hosts that must stay connected.
    pub fn admits(&self, fix: Fix) -> bool {
        let loops = self.options.loops.as_ref().filter(|_| fix.is_cut());
        !self.plan.contains(&fix)
            && loops.is_none_or(|loops| loops.left_of(fix, &self.labels) != 0 && !self.strands(fix))
    }
}
