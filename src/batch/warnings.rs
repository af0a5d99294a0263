//! Set-ups that can be played, but not as their author is likely to expect.

use std::collections::HashSet;

use indexmap::IndexMap;
use indicatif::HumanCount;

use super::{Agent, Batch, Defender, Policy};
use crate::network::Network;
use crate::scenario::Scenario;
use crate::scenario::actions::ActionKind::*;
use crate::scenario::players::Side;
use crate::scenario::rules::NONE;
use crate::scenario::tables::Graph;

/// The most different warnings that are listed.
const MOST_WARNINGS: usize = 40;

/// Names the networks on which the loss of a high-value node can't happen.
pub(super) fn nothing_to_lose(scenario: &Scenario, networks: &[Network]) -> Vec<String> {
    let (tables, mut found) = (&scenario.tables, Vec::new());
    for (graph, network) in tables.graphs.iter().zip(networks) {
        let size = |set: u32| -> u32 {
            let words = &tables.words[set as usize..][..graph.nodes.div_ceil(32) as usize];
            words.iter().map(|word| word.count_ones()).sum()
        };
        let high_value = match (graph.high_value_draws, graph.high_value_pool, graph.entry_draws) {
            (0, ..) => size(graph.high_value),
            (_, NONE, 0) => graph.nodes - size(graph.entry),
            (_, NONE, entries) => graph.nodes - entries,
            (_, pool, _) => size(pool),
        };
        if scenario.rules.score.lose_high_value && high_value == 0 {
            found.push(format!(
                "{}: high_value_node_lost is on, but no node is of high value, so blue can't lose \
                 that way; name some with --high-value",
                network.label()
            ));
        }
    }
    found
}

/// Names the networks that are so small that red's first node ends the game.
pub(super) fn lost_at_once(scenario: &Scenario, networks: &[Network]) -> Vec<String> {
    let Scenario { rules, tables, .. } = scenario;
    let is_lost = |graph: &Graph| {
        rules.score.lose_by_count && tables.words[graph.losing_counts as usize] <= 1
    };
    let warning = |(_, network): (_, &Network)| {
        format!(
            "{}: blue loses as soon as red holds one node, so it has nothing to clean; use a larger \
             network, or raise game_rules.blue_loss_condition.n_percent_nodes_lost.value",
            network.label()
        )
    };
    tables.graphs.iter().zip(networks).filter(|(graph, _)| is_lost(graph)).map(warning).collect()
}

/// For a pool in which each environment keeps its network.
pub(super) fn unplayed_networks(networks: usize, envs: usize) -> Option<String> {
    (networks > envs).then(|| {
        format!(
            "each environment keeps one network, so this batch plays only {} of the fixed pool's {}",
            HumanCount(envs as u64),
            HumanCount(networks as u64)
        )
    })
}

/// Keeps the first of the warnings that differ only in their network and its figures, with a count.
pub(super) fn counted(warnings: Vec<String>, networks: &[Network]) -> Vec<String> {
    let labels: HashSet<&str> = networks.iter().map(Network::label).collect();
    let mut kinds = IndexMap::<String, (&str, u64)>::new();
    for warning in &warnings {
        let label = warning.match_indices(": ").find(|&(end, _)| labels.contains(&warning[..end]));
        let kind = match label {
            Some((end, _)) => warning[end..].replace(|c: char| c.is_ascii_digit(), ""),
            None => warning.clone(),
        };
        kinds.entry(kind).or_insert((warning, 0)).1 += 1;
    }
    let line = |&(first, count): &(&str, u64)| match count {
        1 => first.to_owned(),
        _ => format!("{first} ({} warnings like this one)", HumanCount(count)),
    };
    let hidden: u64 = kinds.values().skip(MOST_WARNINGS).map(|(_, count)| count).sum();
    let rest = (hidden > 0).then(|| format!("{} more warnings are not shown", HumanCount(hidden)));
    kinds.values().take(MOST_WARNINGS).map(line).chain(rest).collect()
}

impl Batch {
    /// What keeps a built-in policy from playing this game as its name says.
    pub fn policy_warnings(&self, policy: Policy) -> Vec<String> {
        self.warnings_among(self.plan().actions, policy)
    }

    /// The same for a built-in opponent.
    pub(super) fn opponent_warnings(&self) -> Vec<String> {
        let Some((side, Agent::BuiltIn(policy))) = self.game.spec.opponent() else {
            return Vec::new();
        };
        let reds = self.plan().red_actions.filter(|_| side == Side::Red);
        let warnings = self.warnings_among(reds.unwrap_or(self.layout().actions as usize), *policy);
        warnings.into_iter().map(|warning| format!("the opponent: {warning}")).collect()
    }

    fn warnings_among(&self, actions: usize, policy: Policy) -> Vec<String> {
        let rules = &self.game.scenario.rules;
        let (shown, on) = (&rules.shown, |kind| rules.blue.has(kind));
        let defender = match policy {
            Policy::Defender(defender, _) => defender,
            Policy::Constant(number) if number as usize >= actions => {
                let last = actions - 1;
                return vec![format!(
                    "the last action is {last}; a higher number is played as do_nothing"
                )];
            }
            _ => return Vec::new(),
        };
        let (guards, isolates) = (defender == Defender::Guard, defender == Defender::Isolate);
        let faults = [
            (
                !on(MakeNodeSafe) && !on(RestoreNode),
                "never cleans a node, since make_node_safe and restore_node are both off",
            ),
            (!shown.show_seen, "never finds red, since compromised_status is hidden"),
            (
                isolates && !(on(IsolateNode) && on(ReconnectNode) && shown.show_links),
                "never isolates a node: that needs isolate_node and reconnect_node on, and \
                 node_connections shown",
            ),
            (
                guards && !(shown.show_high_value || shown.show_goal),
                "has nothing to guard, since no high-value or target node is shown",
            ),
            (
                guards && !shown.show_links,
                "can't tell which nodes lie beside those it guards, since node_connections is hidden",
            ),
            (
                guards && !(on(ReduceVulnerability) && shown.show_vulnerability),
                "never hardens a node: that needs reduce_vulnerability on, and vulnerabilities shown",
            ),
        ];
        let found = faults.into_iter().filter(|&(applies, _)| applies);
        found.map(|(_, fault)| format!("in this game mode, the policy {policy} {fault}")).collect()
    }
}
