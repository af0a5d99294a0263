//! What an assessment found. Every figure comes from episodes that the search never saw.

use indexmap::IndexMap;
use serde::Serialize;

use super::harm::{Harm, gain_in_risk, risk_of};
use super::lab::{Lab, Survey};
use super::options::Options;
use super::simple_rules::{RANDOM, SimpleRules};
use super::trial::Trial;
use super::{assumptions, summary};
use crate::batch::{Case, Ending, Fix, wilson};
use crate::network::Dice;
use crate::scenario::hooks::Role;
use crate::scenario::trail::*;
use crate::{Network, Result};

const FORMAT: &str = "netsiege-assessment";
const VERSION: u32 = 1;
const MOST_ROUTES: usize = 20;
/// The random rule gives up after so many, since the limits may leave too few changes.
const DRAWS_A_CHANGE: usize = 16;

/// The chance that blue loses.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Risk {
    /// The share of the episodes that it lost.
    pub risk: f64,
    /// The distance from that to the further of its two bounds.
    pub risk_interval: f64,
    /// The lower bound of Wilson's 95% interval.
    pub risk_low: f64,
    /// The upper bound.
    pub risk_high: f64,
    /// The mean steps of an episode, which still tell plans apart where blue always loses.
    pub steps: f64,
}

/// One host. Its shares are of all episodes, before any change unless they say otherwise.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Host {
    /// Its name.
    pub name: String,
    /// The share in which red took it, if only for a step.
    pub falls: f64,
    /// The mean step at which red first did, if it ever did.
    pub falls_at: Option<f64>,
    /// The share in which it first fell to an attack from no neighbour.
    pub from_outside: f64,
    /// The share in which red took it, after the whole plan.
    pub falls_after: f64,
    /// Whether it is an entry node in every episode.
    pub entry: bool,
    /// Whether it is of high value, or the target, in every episode.
    pub high_value: bool,
}

/// One link, before any change.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Link {
    /// Its hosts, in the direction that red took more often.
    pub nodes: [String; 2],
    /// The share of the episodes in which one of them first fell to an attack from the other.
    pub crossed: f64,
    /// The part of that in which red went from the second to the first.
    pub crossed_back: f64,
    #[serde(skip)]
    pub(super) numbers: [u32; 2],
}

/// A way by which red took a high-value host, and won.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Route {
    /// Its hosts, from the one that fell to an attack from outside.
    pub nodes: Vec<String>,
    /// Its share of all such routes.
    pub share: f64,
    #[serde(skip)]
    pub(super) numbers: Vec<u32>,
}

/// One change of the plan.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PlannedChange {
    /// `cut` or `harden`.
    pub change: &'static str,
    /// The link's two hosts, or the one host.
    pub nodes: Vec<String>,
    /// After this change and those before it.
    #[serde(flatten)]
    pub after: Risk,
    /// By how much this change lowers the risk.
    pub gain: f64,
    /// The gain, give or take this, is its 95% interval.
    pub gain_interval: f64,
    /// Whether the user gave it.
    pub what_if: bool,
    #[serde(skip)]
    pub(super) fix: Fix,
}

/// What a simple rule achieves with as many changes as the plan has.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Baseline {
    /// `degree`, `betweenness`, `eigenvector`, `minimum cut` or `random`.
    pub rule: &'static str,
    /// Its changes, as `what_if` takes them. The random rule draws others for every episode.
    pub changes: Vec<String>,
    /// After them.
    #[serde(flatten)]
    pub after: Risk,
    /// By how much the plan's risk is lower.
    pub lead: f64,
    /// The lead, give or take this, is its 95% interval.
    pub lead_interval: f64,
}

/// A network's risk, and what to change first. `docs/assess.md` explains each figure.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Assessment {
    format: &'static str,
    version: u32,
    /// The findings in words.
    pub summary: Vec<String>,
    /// Before any change.
    #[serde(flatten)]
    pub today: Risk,
    /// The changes, in the order in which to make them.
    pub plan: Vec<PlannedChange>,
    /// The hosts that the plan's cuts part from the rest of the network.
    pub cut_off: Vec<String>,
    /// The five simple rules.
    pub baselines: Vec<Baseline>,
    /// The commonest routes, the commonest first.
    pub routes: Vec<Route>,
    /// Every host, in the network's order.
    pub nodes: Vec<Host>,
    /// Every link, in the network's order.
    pub edges: Vec<Link>,
    /// What the model assumes, and what it knows nothing of.
    pub assumptions: Vec<String>,
    /// What was dropped, or is doubtful, in the network and the game.
    pub warnings: Vec<String>,
    /// The episodes behind each figure.
    pub episodes: usize,
    /// All that were played.
    pub episodes_played: u64,
    /// How many changes the search could choose from.
    pub candidates: usize,
    #[serde(skip)]
    pub(super) network: Network,
}

impl Risk {
    fn of(endings: &[Ending]) -> Self {
        let (risk, count) = (risk_of(endings), endings.len() as f64);
        let [risk_low, risk_high] = wilson(risk, count);
        let steps = endings.iter().map(|ending| f64::from(ending.steps)).sum::<f64>() / count;
        let risk_interval = (risk - risk_low).max(risk_high - risk);
        Self { risk, risk_interval, risk_low, risk_high, steps }
    }
}

/// The kind of a change, and its hosts' names.
fn named(network: &Network, fix: Fix) -> (&'static str, Vec<String>) {
    let (kind, count) = if fix.is_cut() { ("cut", 2) } else { ("harden", 1) };
    (kind, fix.0[..count].iter().map(|&node| network.name(node)).collect())
}

fn hosts(network: &Network, before: &Survey, after: &Survey) -> Vec<Host> {
    let episodes = before.endings.len() as f64;
    let host = |node| {
        let count = |counter| before.traffic.at_node(node, counter);
        Host {
            name: network.name(node),
            falls: count(NODE_FALLS) / episodes,
            falls_at: (count(NODE_FALLS) > 0.0).then(|| count(NODE_STEPS) / count(NODE_FALLS)),
            from_outside: count(NODE_FROM_OUTSIDE) / episodes,
            falls_after: after.traffic.at_node(node, NODE_FALLS) / episodes,
            entry: before.trails.iter().all(|trail| trail.entry.contains(&node)),
            high_value: before.trails.iter().all(|trail| trail.prized.contains(&node)),
        }
    };
    (0..network.node_count() as u32).map(host).collect()
}

fn links(network: &Network, survey: &Survey) -> Vec<Link> {
    let share = |a, b| survey.traffic.at_arc(a, b, ARC_CROSSINGS) / survey.endings.len() as f64;
    let link = |(low, high)| {
        let is_upward = share(low, high) >= share(high, low) && network.has_edge(low, high);
        let numbers @ [a, b] = if is_upward { [low, high] } else { [high, low] };
        let nodes = numbers.map(|node| network.name(node));
        Link { nodes, crossed: share(a, b) + share(b, a), crossed_back: share(b, a), numbers }
    };
    network.edges().map(link).collect()
}

fn routes(network: &Network, survey: &Survey) -> Vec<Route> {
    let mut counts = IndexMap::<_, f64>::new();
    let all = survey.trails.iter().flat_map(|trail| &trail.routes);
    all.for_each(|route| *counts.entry(route).or_default() += 1.0);
    counts.sort_by(|a, of_a, b, of_b| of_b.total_cmp(of_a).then(a.len().cmp(&b.len())));
    let total: f64 = counts.values().sum();
    let route = |(numbers, count): (&Vec<u32>, f64)| Route {
        nodes: numbers.iter().map(|&node| network.name(node)).collect(),
        share: count / total,
        numbers: numbers.clone(),
    };
    // A route that was seen once says nothing about the next episode.
    counts.into_iter().filter(|&(_, count)| count > 1.0).take(MOST_ROUTES).map(route).collect()
}

/// The nodes of each component that are not in its largest part, once the plan's edges are gone.
fn cut_off(network: &Network, plan: &[Fix]) -> impl Iterator<Item = u32> {
    let left = network.without_edges(plan.iter().map(|fix| fix.0));
    let before = network.two_way().components();
    let after = left.two_way().components();
    let (mut sizes, mut largest) = (vec![0; after.len()], vec![(0, 0); after.len()]);
    for (&whole, &part) in before.iter().zip(&after) {
        sizes[part as usize] += 1;
        largest[whole as usize] = largest[whole as usize].max((sizes[part as usize], part));
    }
    let is_cut_off =
        move |&node: &u32| largest[before[node as usize] as usize].1 != after[node as usize];
    (0..network.node_count() as u32).filter(is_cut_off)
}

/// A simple rule, its changes, and the episodes after them.
type Tried = (&'static str, Vec<Fix>, Vec<Ending>);

/// A rule cuts or hardens, whichever serves it better. `today` has the episodes with no change.
fn simple_plans(
    lab: &mut Lab,
    options: &Options,
    rules: &SimpleRules,
    count: usize,
    today: &[Ending],
) -> Result<Vec<Tried>> {
    if count == 0 {
        let names = rules.0.iter().map(|rule| rule.name).chain([RANDOM]);
        return Ok(names.map(|name| (name, Vec::new(), today.to_vec())).collect());
    }
    let (seed, episodes, mut found) = (lab.reserved_seed(), lab.episodes, Vec::new());
    let harm = Harm::among(lab.scenario(), today).for_ranking();
    for rule in &rules.0 {
        let orders = rule.orders.iter().filter(|order| !order.is_empty());
        let mut plans: Vec<_> =
            orders.map(|order| order[..count.min(order.len())].to_vec()).collect();
        if plans.len() == 2 {
            let gain = Trial::new(&plans[0], harm).settle(lab, &plans[1], 2 * episodes)?;
            plans.remove(usize::from(gain.mean() <= 0.0));
        }
        let plan = plans.pop().unwrap_or_default();
        let endings = lab.play(seed, &plan, episodes)?;
        found.push((rule.name, plan, endings));
    }
    let mut dice = Dice::new(seed);
    let draw = |_| {
        let fixes = (0..DRAWS_A_CHANGE * count).map(|_| dice.below(options.all.len() as u32));
        options.joined(&[], fixes.filter_map(|at| options.all.get(at as usize).copied()), count)
    };
    let drawn: Vec<Vec<Fix>> = (0..episodes).map(draw).collect();
    let cases: Vec<_> = (0..).zip(&drawn).map(|(episode, fixes)| Case { fixes, episode }).collect();
    found.push((RANDOM, Vec::new(), lab.play_cases(seed, &cases)?));
    Ok(found)
}

/// The work of the findings for a plan of so many changes, in units of a figure's episodes.
pub(super) fn cost(changes: usize) -> usize {
    2 + if changes == 0 { 0 } else { changes + 13 }
}

/// The first `own` changes of the plan are the user's, and the search was asked for `wanted` more.
pub(super) fn measure(
    lab: &mut Lab,
    options: &Options,
    rules: &SimpleRules,
    plan: &[Fix],
    own: usize,
    wanted: usize,
) -> Result<Assessment> {
    let network = lab.tracker().batch().networks()[0].clone();
    let before = lab.final_survey(&[], true)?;
    let after = (!plan.is_empty()).then(|| lab.final_survey(plan, false)).transpose()?;
    let after = after.as_ref().unwrap_or(&before);
    let (mut planned, mut earlier) = (Vec::new(), before.endings.clone());
    for (at, &fix) in plan.iter().enumerate() {
        let endings = match at + 1 < plan.len() {
            true => lab.play(lab.reserved_seed(), &plan[..=at], lab.episodes)?,
            false => after.endings.clone(),
        };
        let ((change, nodes), what_if) = (named(&network, fix), at < own);
        let (after, (gain, gain_interval)) = (Risk::of(&endings), gain_in_risk(&earlier, &endings));
        planned.push(PlannedChange { change, nodes, after, gain, gain_interval, what_if, fix });
        earlier = endings;
    }
    let baseline = |(rule, fixes, endings): (_, Vec<Fix>, Vec<Ending>)| {
        let (lead, lead_interval) = gain_in_risk(&endings, &after.endings);
        let text = |(kind, names): (&str, Vec<String>)| format!("{kind} {}", names.join(","));
        let changes = fixes.iter().map(|&fix| text(named(&network, fix))).collect();
        Baseline { rule, changes, after: Risk::of(&endings), lead, lead_interval }
    };
    // In an outbreak, red wins nothing by a high-value host that it happens to hold.
    let score = &lab.scenario().rules.score;
    let has_prizes =
        score.lose_high_value || score.lose_goal || lab.scenario().rules.hooks.has(Role::Loses);
    let (batch, agent) = (lab.tracker().batch(), lab.tracker().agent());
    let mut found = Assessment {
        format: FORMAT,
        version: VERSION,
        summary: Vec::new(),
        today: Risk::of(&before.endings),
        plan: planned,
        cut_off: cut_off(&network, plan).map(|node| network.name(node)).collect(),
        baselines: Vec::new(),
        routes: if has_prizes { routes(&network, &before) } else { Vec::new() },
        nodes: hosts(&network, &before, after),
        edges: links(&network, &before),
        assumptions: assumptions::in_words(
            batch,
            agent,
            wanted > 0 && options.keeps_hosts_connected(),
        ),
        warnings: [batch.plan().warnings.clone(), batch.agent_warnings(agent)?].concat(),
        episodes: lab.episodes,
        episodes_played: 0,
        candidates: options.all.len(),
        network: network.without_folders(),
    };
    let tried = simple_plans(lab, options, rules, plan.len(), &before.endings)?;
    found.baselines = tried.into_iter().map(baseline).collect();
    found.episodes_played = lab.played();
    found.summary = summary::in_words(&found, lab.scenario(), own + wanted);
    Ok(found)
}
