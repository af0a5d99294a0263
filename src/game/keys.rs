//! Every setting of a game mode: its path in YT v2, its name in legacy files, its type and its
//! meaning. `netsiege settings`, the settings page and the JSON Schema are all made from this table.

use serde_json::{Value, json};

use Kind::{Chance, ChanceOrZero, Change, Flag, Name, Reward, Sight, Weight, Whole};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Flag,
    Name,
    /// From 0 to 1, and null when absent.
    Chance,
    /// From 0 to 1, and 0 when absent.
    ChanceOrZero,
    /// One of blue's chances to notice: above 0 and up to 1, and a half when absent.
    Sight,
    /// From -1 to 1.
    Change,
    /// From 0 upwards.
    Weight,
    Reward,
    Whole,
}

#[derive(Debug)]
pub(super) struct Key {
    pub path: &'static str,
    /// Empty where legacy files have no such key.
    pub legacy: &'static str,
    pub kind: Kind,
    pub meaning: &'static str,
}

impl Key {
    /// The value that YT gives the setting when a file leaves it out.
    pub fn when_absent(&self) -> Value {
        match (self.kind, self.path.rsplit('.').next()) {
            (Flag, _) => json!(false),
            (Sight, _) => json!(0.5),
            (_, Some("rules")) => json!("yt2"),
            (_, Some("function")) => json!("standard_rewards"),
            (_, Some("max_number")) => json!(1),
            (ChanceOrZero | Reward, _) => json!(0),
            (_, Some("start_amount" | "days_required" | "grace_period_length" | "max_steps")) => {
                json!(0)
            }
            _ => Value::Null,
        }
    }

    /// Whether it may differ between environments and episodes. What shapes an array, or is worked
    /// into a network's tables, may not.
    pub fn may_vary(&self) -> bool {
        let counts = ["max_steps", "grace_period_length", "start_amount", "days_required"];
        match self.kind {
            Chance => !self.is_placement() && !self.path.starts_with("game_rules."),
            ChanceOrZero | Sight | Weight | Reward => true,
            Whole => counts.iter().any(|name| self.path.ends_with(name)),
            Flag | Name | Change => false,
        }
    }

    /// Whether the setting is one of those that YT v2 moved from the game mode to the network.
    pub fn is_placement(&self) -> bool {
        self.path.starts_with("placement.")
    }

    /// Whether a game mode is written down without the setting, unless that has been given.
    pub fn is_optional(&self) -> bool {
        self.is_placement() || self.path.contains(".approach_high_value_nodes.")
    }
}

/// Other spellings: YT v0.1's keys, and a section's name in nested files from before v2.
pub(super) const RENAMED: [(&str, &str); 5] = [
    ("lose_when_high_value_target_lost", "lose_when_high_value_node_lost"),
    ("choose_new_high_value_target_on_reset", "choose_new_high_value_nodes_on_reset"),
    ("choose_high_value_target_placement_at_random", "choose_high_value_nodes_placement_at_random"),
    (
        "choose_high_value_target_furthest_away_from_entry",
        "choose_high_value_nodes_furthest_away_from_entry",
    ),
    ("blue_can_observe", "observation_space"),
];

const fn key(path: &'static str, legacy: &'static str, kind: Kind, meaning: &'static str) -> Key {
    Key { path, legacy, kind, meaning }
}

#[rustfmt::skip]
pub(super) const KEYS: &[Key] = &[
    key("rules", "", Name,
        "The rules that the game mode is played by. YT's own files have no such key."),
    key("red.agent_attack.ignores_defences", "red_ignores_defences", Flag,
        "Attacks treat every node as fully vulnerable."),
    key("red.agent_attack.always_succeeds", "red_always_succeeds", Flag,
        "Every attack succeeds."),
    key("red.agent_attack.skill.use", "red_uses_skill", Flag,
        "Red attacks with the skill given here, and not with a skill of 1."),
    key("red.agent_attack.skill.value", "red_skill", Chance,
        "Red's skill in basic attacks and natural spread."),
    key("red.agent_attack.attack_from.only_main_red_node", "red_can_only_attack_from_red_agent_node", Flag,
        "Red attacks only from the one node where it stands."),
    key("red.agent_attack.attack_from.any_red_node", "red_can_attack_from_any_red_node", Flag,
        "Red attacks from any compromised node."),
    key("red.action_set.spread.use", "red_uses_spread_action", Flag,
        "Red may spread, which attacks every safe neighbour of the nodes that it can attack from."),
    key("red.action_set.spread.likelihood", "spread_action_likelihood", Weight,
        "The weight of spreading when red draws an action."),
    key("red.action_set.spread.chance", "chance_for_red_to_spread", Chance,
        "The skill of each attack when red spreads."),
    key("red.action_set.random_infect.use", "red_uses_random_infect_action", Flag,
        "Red may attack every safe node at once, with no need of an edge."),
    key("red.action_set.random_infect.likelihood", "random_infect_action_likelihood", Weight,
        "The weight of random infection when red draws an action."),
    key("red.action_set.random_infect.chance", "chance_for_red_to_random_compromise", Chance,
        "The skill of each attack in a random infection."),
    key("red.action_set.move.use", "red_uses_move_action", Flag,
        "Red may move to a compromised neighbour."),
    key("red.action_set.move.likelihood", "move_action_likelihood", Weight,
        "The weight of moving when red draws an action."),
    key("red.action_set.basic_attack.use", "red_uses_basic_attack_action", Flag,
        "Red may attack one node of its choice."),
    key("red.action_set.basic_attack.likelihood", "basic_attack_action_likelihood", Weight,
        "The weight of a basic attack when red draws an action."),
    key("red.action_set.do_nothing.use", "red_uses_do_nothing_action", Flag,
        "Red may let its action pass."),
    key("red.action_set.do_nothing.likelihood", "do_nothing_action_likelihood", Weight,
        "The weight of doing nothing when red draws an action."),
    key("red.action_set.zero_day.use", "red_uses_zero_day_action", Flag,
        "Red has zero days, which are attacks that can't fail. It spends one whenever it can."),
    key("red.action_set.zero_day.start_amount", "zero_day_start_amount", Whole,
        "The zero days that red starts an episode with."),
    key("red.action_set.zero_day.days_required", "days_required_for_zero_day", Whole,
        "Red earns a zero day once in this many turns plus one."),
    key("red.natural_spreading.capable", "red_can_naturally_spread", Flag,
        "Before red's action, each safe node may be attacked by chance."),
    key("red.natural_spreading.chance.to_connected_node", "chance_to_spread_to_connected_node", ChanceOrZero,
        "The chance of natural spread to a node with no compromised neighbour (with one, under the corrected rules)."),
    key("red.natural_spreading.chance.to_unconnected_node", "chance_to_spread_to_unconnected_node", ChanceOrZero,
        "The chance of natural spread to a node with a compromised neighbour (with none, under the corrected rules)."),
    key("red.target_mechanism.random", "red_chooses_target_at_random", Flag,
        "Red chooses evenly among the nodes that it can attack."),
    key("red.target_mechanism.prioritise_connected_nodes", "red_prioritises_connected_nodes", Flag,
        "Red favours nodes with many neighbours."),
    key("red.target_mechanism.prioritise_unconnected_nodes", "red_prioritises_un_connected_nodes", Flag,
        "Red favours nodes with few neighbours."),
    key("red.target_mechanism.prioritise_vulnerable_nodes", "red_prioritises_vulnerable_nodes", Flag,
        "Red favours vulnerable nodes. Under the yt2 rules it favours the least vulnerable."),
    key("red.target_mechanism.prioritise_resilient_nodes", "red_prioritises_resilient_nodes", Flag,
        "Red favours the least vulnerable nodes."),
    key("red.target_mechanism.target_specific_node.use", "", Flag,
        "Red chooses nodes by their distance from the target node."),
    key("red.target_mechanism.target_specific_node.target", "red_target_node", Name,
        "The name of the target node. Naming one switches this mechanism on."),
    key("red.target_mechanism.target_specific_node.always_choose_shortest_distance", "red_always_chooses_shortest_distance_to_target", Flag,
        "Red always attacks a node that is nearest to the target."),
    key("red.target_mechanism.approach_high_value_nodes.use", "", Flag,
        "Red favours the nodes that are few hops from a high-value node. YT lacks this."),
    key("red.target_mechanism.approach_high_value_nodes.entry_distance", "", Whole,
        "Entry nodes that an episode draws are at least this many hops from every high-value node, if enough nodes are."),
    key("blue.action_set.reduce_vulnerability", "blue_uses_reduce_vulnerability", Flag,
        "Blue may lower a node's vulnerability by 0.2."),
    key("blue.action_set.restore_node", "blue_uses_restore_node", Flag,
        "Blue may clean a node and return its vulnerability to its base."),
    key("blue.action_set.scan", "blue_uses_scan", Flag,
        "Blue may look for the compromised nodes that it has not seen."),
    key("blue.action_set.isolate_node", "blue_uses_isolate_node", Flag,
        "Blue may cut a node off from its neighbours."),
    key("blue.action_set.reconnect_node", "blue_uses_reconnect_node", Flag,
        "Blue may reconnect an isolated node."),
    key("blue.action_set.do_nothing", "blue_uses_do_nothing", Flag,
        "Blue has an action that does nothing."),
    key("blue.action_set.make_node_safe.use", "blue_uses_make_node_safe", Flag,
        "Blue may clean a node."),
    key("blue.action_set.make_node_safe.increases_vulnerability", "making_node_safe_modifies_vulnerability", Flag,
        "Making a node safe adds vulnerability_change to its vulnerability."),
    key("blue.action_set.make_node_safe.gives_random_vulnerability", "making_node_safe_gives_random_vulnerability", Flag,
        "Making a node safe draws a new vulnerability for it."),
    key("blue.action_set.make_node_safe.vulnerability_change", "vulnerability_change_during_node_patch", Change,
        "What increases_vulnerability adds. It may be negative."),
    key("blue.action_set.deceptive_nodes.use", "blue_uses_deceptive_nodes", Flag,
        "Blue may put a decoy node on an edge."),
    key("blue.action_set.deceptive_nodes.max_number", "max_number_deceptive_nodes", Whole,
        "The number of decoys. Once all are placed, placing another moves the oldest."),
    key("blue.action_set.deceptive_nodes.new_node_on_relocate", "relocating_deceptive_nodes_generates_a_new_node", Flag,
        "A decoy that is moved becomes safe, with a new vulnerability."),
    key("blue.intrusion_discovery_chance.immediate.standard_node", "chance_to_immediately_discover_intrusion", Sight,
        "The chance that blue sees a compromise as it happens."),
    key("blue.intrusion_discovery_chance.immediate.deceptive_node", "chance_to_immediately_discover_intrusion_deceptive_node", Sight,
        "The chance of seeing a decoy's compromise as it happens. Outside the corrected rules it is 1."),
    key("blue.intrusion_discovery_chance.on_scan.standard_node", "chance_to_discover_intrusion_on_scan", Sight,
        "The chance that a scan finds each compromised node."),
    key("blue.intrusion_discovery_chance.on_scan.deceptive_node", "chance_to_discover_intrusion_on_scan_deceptive_node", Sight,
        "The chance that a scan finds a compromised decoy. Outside the corrected rules it is 1."),
    key("blue.attack_discovery.failed_attacks.use", "can_discover_failed_attacks", Flag,
        "Blue can detect attacks that fail."),
    key("blue.attack_discovery.failed_attacks.chance.standard_node", "chance_to_discover_failed_attack", Sight,
        "The chance of detecting an attack that fails."),
    key("blue.attack_discovery.failed_attacks.chance.deceptive_node", "chance_to_discover_failed_attack_deceptive_node", Sight,
        "The chance of detecting a failed attack on a decoy."),
    key("blue.attack_discovery.succeeded_attacks_known_compromise.use", "can_discover_succeeded_attacks_if_compromise_is_discovered", Flag,
        "Blue can detect the attack behind a compromise that it sees at once."),
    key("blue.attack_discovery.succeeded_attacks_known_compromise.chance.standard_node", "chance_to_discover_succeeded_attack_compromise_known", Sight,
        "The chance of detecting an attack whose compromise blue sees. Outside the corrected rules, any chance above 0 is 0.01."),
    key("blue.attack_discovery.succeeded_attacks_known_compromise.chance.deceptive_node", "chance_to_discover_succeeded_attack_deceptive_node", Sight,
        "The chance of detecting an attack that takes a decoy."),
    key("blue.attack_discovery.succeeded_attacks_unknown_compromise.use", "can_discover_succeeded_attacks_if_compromise_is_not_discovered", Flag,
        "Blue can detect the attack behind a compromise that it misses."),
    key("blue.attack_discovery.succeeded_attacks_unknown_compromise.chance.standard_node", "chance_to_discover_succeeded_attack_compromise_not_known", Sight,
        "The chance of detecting an attack whose compromise blue misses."),
    key("blue.attack_discovery.succeeded_attacks_unknown_compromise.chance.deceptive_node", "chance_to_discover_succeeded_attack_deceptive_node", Sight,
        "The same value as for a known compromise of a decoy: setting either sets both."),
    key("blue.false_alarm.seen", "", ChanceOrZero,
        "The chance at each step that a safe node raises an alarm, which blue takes for a compromise. YT lacks this."),
    key("blue.false_alarm.attacked", "", ChanceOrZero,
        "The chance at each step that a safe node shows as attacked. YT lacks this."),
    key("game_rules.grace_period_length", "grace_period_length", Whole,
        "The steps at the start of an episode in which red does not play."),
    key("game_rules.max_steps", "max_steps", Whole,
        "The steps that blue must last to win."),
    key("game_rules.blue_loss_condition.all_nodes_lost", "lose_when_all_nodes_lost", Flag,
        "Blue loses when every node is compromised."),
    key("game_rules.blue_loss_condition.high_value_node_lost", "lose_when_high_value_node_lost", Flag,
        "Blue loses when a high-value node is compromised."),
    key("game_rules.blue_loss_condition.target_node_lost", "lose_when_target_node_lost", Flag,
        "Blue loses when the target node is compromised."),
    key("game_rules.blue_loss_condition.n_percent_nodes_lost.use", "lose_when_n_percent_of_nodes_lost", Flag,
        "Blue loses when a share of the nodes is compromised."),
    key("game_rules.blue_loss_condition.n_percent_nodes_lost.value", "percentage_of_nodes_compromised_equals_loss", Chance,
        "The compromised share of the nodes at which blue loses, as a fraction and not a percentage."),
    key("game_rules.blue_loss_condition.n_percent_nodes_lost.counts_isolated", "", Flag,
        "Isolated nodes count towards that share too, so blue can't win by unplugging the network. YT lacks this."),
    key("game_rules.network_compatibility.node_count.restrict", "", Flag,
        "The game mode is meant for a range of network sizes. This has no effect on play."),
    key("game_rules.network_compatibility.node_count.min", "min_number_of_network_nodes", Whole,
        "The fewest nodes that the game mode is meant for."),
    key("game_rules.network_compatibility.node_count.max", "", Whole,
        "The most nodes that the game mode is meant for."),
    key("game_rules.network_compatibility.entry_node_count.restrict", "", Flag,
        "The game mode is meant for a range of counts of entry nodes. This has no effect on play."),
    key("game_rules.network_compatibility.entry_node_count.min", "", Whole,
        "The fewest entry nodes that the game mode is meant for."),
    key("game_rules.network_compatibility.entry_node_count.max", "", Whole,
        "The most entry nodes that the game mode is meant for."),
    key("game_rules.network_compatibility.high_value_node_count.restrict", "", Flag,
        "The game mode is meant for a range of counts of high-value nodes. This has no effect on play."),
    key("game_rules.network_compatibility.high_value_node_count.min", "", Whole,
        "The fewest high-value nodes that the game mode is meant for."),
    key("game_rules.network_compatibility.high_value_node_count.max", "", Whole,
        "The most high-value nodes that the game mode is meant for."),
    key("observation_space.compromised_status", "compromised_status", Flag,
        "Blue observes which nodes it has seen to be compromised."),
    key("observation_space.vulnerabilities", "vulnerabilities", Flag,
        "Blue observes each node's vulnerability."),
    key("observation_space.node_connections", "node_connections", Flag,
        "Blue observes the edges, and which nodes are isolated."),
    key("observation_space.average_vulnerability", "average_vulnerability", Flag,
        "Blue observes the mean vulnerability."),
    key("observation_space.graph_connectivity", "graph_connectivity", Flag,
        "Blue observes one number for how densely the network is connected."),
    key("observation_space.attacking_nodes", "attacking_nodes", Flag,
        "Blue observes the sources of the attacks that it detected in this step."),
    key("observation_space.attacked_nodes", "attacked_nodes", Flag,
        "Blue observes the victims of the attacks that it detected in this step."),
    key("observation_space.special_nodes", "special_nodes", Flag,
        "Blue observes the entry nodes, and the high-value or target nodes if losing them loses the game."),
    key("observation_space.red_agent_skill", "red_agent_skill", Flag,
        "Blue observes red's skill."),
    key("on_reset.randomise_vulnerabilities", "randomise_vulnerabilities_on_reset", Flag,
        "Each episode draws new vulnerabilities, if the network's are random too."),
    key("on_reset.choose_new_high_value_nodes", "choose_new_high_value_nodes_on_reset", Flag,
        "Each episode draws new high-value nodes."),
    key("on_reset.choose_new_entry_nodes", "choose_new_entry_nodes_on_reset", Flag,
        "Each episode draws new entry nodes."),
    key("on_reset.draw_unstated", "", Flag,
        "Each episode draws what the network leaves open: three entry nodes, a high-value node and the vulnerabilities. What it states is kept."),
    key("rewards.for_loss", "rewards_for_loss", Reward,
        "The reward of the step in which blue loses."),
    key("rewards.for_reaching_max_steps", "rewards_for_reaching_max_steps", Reward,
        "The reward of the last step, when blue wins."),
    key("rewards.end_rewards_are_multiplied_by_end_state", "end_rewards_are_multiplied_by_end_state", Flag,
        "The reward for winning is multiplied by the share of nodes that are safe."),
    key("rewards.reduce_negative_rewards_for_closer_fails", "reduce_negative_rewards_for_closer_fails", Flag,
        "The reward for losing is multiplied by the share of the episode that was left."),
    key("rewards.function", "reward_function", Name,
        "The function that rewards each step but the last."),
    key("miscellaneous.random_seed", "random_seed", Whole,
        "The seed, where none is given for the run."),
    key("miscellaneous.output_timestep_data_to_json", "output_timestep_data_to_json", Flag,
        "YT writes a file for each step. This has no effect here."),
    key("placement.vulnerability_lower_bound", "node_vulnerability_lower_bound", Chance,
        "The lowest vulnerability, unless the network fixes its own."),
    key("placement.vulnerability_upper_bound", "node_vulnerability_upper_bound", Chance,
        "The highest vulnerability, unless the network fixes its own."),
    key("placement.entry.random", "choose_entry_nodes_randomly", Flag,
        "Entry nodes are drawn where the network marks none. Otherwise they are its first nodes."),
    key("placement.entry.count", "number_of_entry_nodes", Whole,
        "The number of entry nodes, where the network marks none."),
    key("placement.entry.central", "prefer_central_nodes_for_entry_nodes", Flag,
        "Drawn entry nodes tend to be central in the network."),
    key("placement.entry.edge", "prefer_edge_nodes_for_entry_nodes", Flag,
        "Drawn entry nodes tend to lie on the fringe of the network."),
    key("placement.high_value.count", "number_of_high_value_nodes", Whole,
        "The number of high-value nodes, where the network marks none."),
    key("placement.high_value.random", "choose_high_value_nodes_placement_at_random", Flag,
        "High-value nodes are drawn from all but the entry nodes."),
    key("placement.high_value.furthest", "choose_high_value_nodes_furthest_away_from_entry", Flag,
        "High-value nodes are drawn from those furthest from the entry nodes."),
];
