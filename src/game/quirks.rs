//! Which of YT's surprises a game mode runs into.

use super::{GameMode, RuleSet};

pub(super) fn affecting(mode: &GameMode, rules: RuleSet) -> Vec<String> {
    if rules == RuleSet::Corrected {
        return Vec::new();
    }
    let yt1 = rules == RuleSet::Yt1;
    let flag = |path: &str| mode.flag(path);
    let number = |path: &str| mode.number(path).unwrap_or(0.0);
    let decoys = flag("blue.action_set.deceptive_nodes.use");
    let natural = ["connected", "unconnected"]
        .map(|kind| number(&format!("red.natural_spreading.chance.to_{kind}_node")));
    let known = "blue.attack_discovery.succeeded_attacks_known_compromise";
    let decoy_sight =
        |when: &str| number(&format!("blue.intrusion_discovery_chance.{when}.deceptive_node"));
    let quirks = [
        (
            flag("red.natural_spreading.capable") && natural[0] != natural[1],
            "natural spread's chances are crossed: to_connected_node applies to nodes with no compromised neighbour",
        ),
        (
            !flag("red.agent_attack.always_succeeds") || flag("red.natural_spreading.capable"),
            "chances are rounded up to 100ths, and red's to 101sts, so that even a chance of 1 can fail",
        ),
        (
            flag(&format!("{known}.use")) && number(&format!("{known}.chance.standard_node")) > 0.0,
            "an attack whose compromise blue sees is detected 1 time in 100, whatever its chance says",
        ),
        (
            !yt1 && mode.mechanism() == Some("prioritise_vulnerable_nodes"),
            "prioritise_vulnerable_nodes favours the least vulnerable nodes",
        ),
        (
            mode.mechanism() == Some("target_specific_node")
                && !flag(
                    "red.target_mechanism.target_specific_node.always_choose_shortest_distance",
                ),
            "red favours the nodes that are furthest from its target",
        ),
        (
            decoys && decoy_sight("immediate").min(decoy_sight("on_scan")) < 1.0,
            "a compromised decoy is always seen, whatever intrusion_discovery_chance says",
        ),
        (
            !decoys && number("blue.action_set.deceptive_nodes.max_number") > 0.0,
            "decoys are off, but their slots still pad the actions and observations",
        ),
        (
            yt1 && flag("blue.action_set.make_node_safe.use")
                && flag("blue.action_set.make_node_safe.increases_vulnerability"),
            "make_node_safe drops the vulnerability to its lower bound, unless the increase passes the upper one",
        ),
        (
            yt1 && flag("rewards.end_rewards_are_multiplied_by_end_state"),
            "the end reward is the safe share alone, without for_reaching_max_steps",
        ),
        (
            yt1 && !flag("blue.attack_discovery.succeeded_attacks_unknown_compromise.use"),
            "attacks whose compromise blue misses are detected although their use is false",
        ),
        (
            yt1 && mode.target_node().is_some()
                && !flag("game_rules.blue_loss_condition.target_node_lost"),
            "blue loses with the target node although target_node_lost is false",
        ),
    ];
    quirks.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_owned()).collect()
}
