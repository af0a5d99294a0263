//! Every setting of a game mode: its path in YT v2, its name in legacy files, and its type.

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
}

impl Key {
    /// The value that YT gives the setting when a file leaves it out.
    pub fn when_absent(&self) -> Value {
        match (self.kind, self.path.rsplit('.').next()) {
            (Flag, _) => json!(false),
            (Sight, _) => json!(0.5),
            (_, Some("function")) => json!("standard_rewards"),
            (_, Some("max_number")) => json!(1),
            (ChanceOrZero | Reward, _) => json!(0),
            (_, Some("start_amount" | "days_required" | "grace_period_length" | "max_steps")) => {
                json!(0)
            }
            _ => Value::Null,
        }
    }

    /// Whether the setting is one of those that YT v2 moved from the game mode to the network.
    pub fn is_placement(&self) -> bool {
        self.path.starts_with("placement.")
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

const fn key(path: &'static str, legacy: &'static str, kind: Kind) -> Key {
    Key { path, legacy, kind }
}

#[rustfmt::skip]
pub(super) const KEYS: &[Key] = &[
    key("red.agent_attack.ignores_defences", "red_ignores_defences", Flag),
    key("red.agent_attack.always_succeeds", "red_always_succeeds", Flag),
    key("red.agent_attack.skill.use", "red_uses_skill", Flag),
    key("red.agent_attack.skill.value", "red_skill", Chance),
    key("red.agent_attack.attack_from.only_main_red_node", "red_can_only_attack_from_red_agent_node", Flag),
    key("red.agent_attack.attack_from.any_red_node", "red_can_attack_from_any_red_node", Flag),
    key("red.action_set.spread.use", "red_uses_spread_action", Flag),
    key("red.action_set.spread.likelihood", "spread_action_likelihood", Weight),
    key("red.action_set.spread.chance", "chance_for_red_to_spread", Chance),
    key("red.action_set.random_infect.use", "red_uses_random_infect_action", Flag),
    key("red.action_set.random_infect.likelihood", "random_infect_action_likelihood", Weight),
    key("red.action_set.random_infect.chance", "chance_for_red_to_random_compromise", Chance),
    key("red.action_set.move.use", "red_uses_move_action", Flag),
    key("red.action_set.move.likelihood", "move_action_likelihood", Weight),
    key("red.action_set.basic_attack.use", "red_uses_basic_attack_action", Flag),
    key("red.action_set.basic_attack.likelihood", "basic_attack_action_likelihood", Weight),
    key("red.action_set.do_nothing.use", "red_uses_do_nothing_action", Flag),
    key("red.action_set.do_nothing.likelihood", "do_nothing_action_likelihood", Weight),
    key("red.action_set.zero_day.use", "red_uses_zero_day_action", Flag),
    key("red.action_set.zero_day.start_amount", "zero_day_start_amount", Whole),
    key("red.action_set.zero_day.days_required", "days_required_for_zero_day", Whole),
    key("red.natural_spreading.capable", "red_can_naturally_spread", Flag),
    key("red.natural_spreading.chance.to_connected_node", "chance_to_spread_to_connected_node", ChanceOrZero),
    key("red.natural_spreading.chance.to_unconnected_node", "chance_to_spread_to_unconnected_node", ChanceOrZero),
    key("red.target_mechanism.random", "red_chooses_target_at_random", Flag),
    key("red.target_mechanism.prioritise_connected_nodes", "red_prioritises_connected_nodes", Flag),
    key("red.target_mechanism.prioritise_unconnected_nodes", "red_prioritises_un_connected_nodes", Flag),
    key("red.target_mechanism.prioritise_vulnerable_nodes", "red_prioritises_vulnerable_nodes", Flag),
    key("red.target_mechanism.prioritise_resilient_nodes", "red_prioritises_resilient_nodes", Flag),
    key("red.target_mechanism.target_specific_node.use", "", Flag),
    key("red.target_mechanism.target_specific_node.target", "red_target_node", Name),
    key("red.target_mechanism.target_specific_node.always_choose_shortest_distance", "red_always_chooses_shortest_distance_to_target", Flag),
    key("blue.action_set.reduce_vulnerability", "blue_uses_reduce_vulnerability", Flag),
    key("blue.action_set.restore_node", "blue_uses_restore_node", Flag),
    key("blue.action_set.scan", "blue_uses_scan", Flag),
    key("blue.action_set.isolate_node", "blue_uses_isolate_node", Flag),
    key("blue.action_set.reconnect_node", "blue_uses_reconnect_node", Flag),
    key("blue.action_set.do_nothing", "blue_uses_do_nothing", Flag),
    key("blue.action_set.make_node_safe.use", "blue_uses_make_node_safe", Flag),
    key("blue.action_set.make_node_safe.increases_vulnerability", "making_node_safe_modifies_vulnerability", Flag),
    key("blue.action_set.make_node_safe.gives_random_vulnerability", "making_node_safe_gives_random_vulnerability", Flag),
    key("blue.action_set.make_node_safe.vulnerability_change", "vulnerability_change_during_node_patch", Change),
    key("blue.action_set.deceptive_nodes.use", "blue_uses_deceptive_nodes", Flag),
    key("blue.action_set.deceptive_nodes.max_number", "max_number_deceptive_nodes", Whole),
    key("blue.action_set.deceptive_nodes.new_node_on_relocate", "relocating_deceptive_nodes_generates_a_new_node", Flag),
    key("blue.intrusion_discovery_chance.immediate.standard_node", "chance_to_immediately_discover_intrusion", Sight),
    key("blue.intrusion_discovery_chance.immediate.deceptive_node", "chance_to_immediately_discover_intrusion_deceptive_node", Sight),
    key("blue.intrusion_discovery_chance.on_scan.standard_node", "chance_to_discover_intrusion_on_scan", Sight),
    key("blue.intrusion_discovery_chance.on_scan.deceptive_node", "chance_to_discover_intrusion_on_scan_deceptive_node", Sight),
    key("blue.attack_discovery.failed_attacks.use", "can_discover_failed_attacks", Flag),
    key("blue.attack_discovery.failed_attacks.chance.standard_node", "chance_to_discover_failed_attack", Sight),
    key("blue.attack_discovery.failed_attacks.chance.deceptive_node", "chance_to_discover_failed_attack_deceptive_node", Sight),
    key("blue.attack_discovery.succeeded_attacks_known_compromise.use", "can_discover_succeeded_attacks_if_compromise_is_discovered", Flag),
    key("blue.attack_discovery.succeeded_attacks_known_compromise.chance.standard_node", "chance_to_discover_succeeded_attack_compromise_known", Sight),
    key("blue.attack_discovery.succeeded_attacks_known_compromise.chance.deceptive_node", "chance_to_discover_succeeded_attack_deceptive_node", Sight),
    key("blue.attack_discovery.succeeded_attacks_unknown_compromise.use", "can_discover_succeeded_attacks_if_compromise_is_not_discovered", Flag),
    key("blue.attack_discovery.succeeded_attacks_unknown_compromise.chance.standard_node", "chance_to_discover_succeeded_attack_compromise_not_known", Sight),
    key("blue.attack_discovery.succeeded_attacks_unknown_compromise.chance.deceptive_node", "chance_to_discover_succeeded_attack_deceptive_node", Sight),
    key("game_rules.grace_period_length", "grace_period_length", Whole),
    key("game_rules.max_steps", "max_steps", Whole),
    key("game_rules.blue_loss_condition.all_nodes_lost", "lose_when_all_nodes_lost", Flag),
    key("game_rules.blue_loss_condition.high_value_node_lost", "lose_when_high_value_node_lost", Flag),
    key("game_rules.blue_loss_condition.target_node_lost", "lose_when_target_node_lost", Flag),
    key("game_rules.blue_loss_condition.n_percent_nodes_lost.use", "lose_when_n_percent_of_nodes_lost", Flag),
    key("game_rules.blue_loss_condition.n_percent_nodes_lost.value", "percentage_of_nodes_compromised_equals_loss", Chance),
    key("game_rules.network_compatibility.node_count.restrict", "", Flag),
    key("game_rules.network_compatibility.node_count.min", "min_number_of_network_nodes", Whole),
    key("game_rules.network_compatibility.node_count.max", "", Whole),
    key("game_rules.network_compatibility.entry_node_count.restrict", "", Flag),
    key("game_rules.network_compatibility.entry_node_count.min", "", Whole),
    key("game_rules.network_compatibility.entry_node_count.max", "", Whole),
    key("game_rules.network_compatibility.high_value_node_count.restrict", "", Flag),
    key("game_rules.network_compatibility.high_value_node_count.min", "", Whole),
    key("game_rules.network_compatibility.high_value_node_count.max", "", Whole),
    key("observation_space.compromised_status", "compromised_status", Flag),
    key("observation_space.vulnerabilities", "vulnerabilities", Flag),
    key("observation_space.node_connections", "node_connections", Flag),
    key("observation_space.average_vulnerability", "average_vulnerability", Flag),
    key("observation_space.graph_connectivity", "graph_connectivity", Flag),
    key("observation_space.attacking_nodes", "attacking_nodes", Flag),
    key("observation_space.attacked_nodes", "attacked_nodes", Flag),
    key("observation_space.special_nodes", "special_nodes", Flag),
    key("observation_space.red_agent_skill", "red_agent_skill", Flag),
    key("on_reset.randomise_vulnerabilities", "randomise_vulnerabilities_on_reset", Flag),
    key("on_reset.choose_new_high_value_nodes", "choose_new_high_value_nodes_on_reset", Flag),
    key("on_reset.choose_new_entry_nodes", "choose_new_entry_nodes_on_reset", Flag),
    key("rewards.for_loss", "rewards_for_loss", Reward),
    key("rewards.for_reaching_max_steps", "rewards_for_reaching_max_steps", Reward),
    key("rewards.end_rewards_are_multiplied_by_end_state", "end_rewards_are_multiplied_by_end_state", Flag),
    key("rewards.reduce_negative_rewards_for_closer_fails", "reduce_negative_rewards_for_closer_fails", Flag),
    key("rewards.function", "reward_function", Name),
    key("miscellaneous.random_seed", "random_seed", Whole),
    key("miscellaneous.output_timestep_data_to_json", "output_timestep_data_to_json", Flag),
    key("placement.vulnerability_lower_bound", "node_vulnerability_lower_bound", Chance),
    key("placement.vulnerability_upper_bound", "node_vulnerability_upper_bound", Chance),
    key("placement.entry.random", "choose_entry_nodes_randomly", Flag),
    key("placement.entry.count", "number_of_entry_nodes", Whole),
    key("placement.entry.central", "prefer_central_nodes_for_entry_nodes", Flag),
    key("placement.entry.edge", "prefer_edge_nodes_for_entry_nodes", Flag),
    key("placement.high_value.count", "number_of_high_value_nodes", Whole),
    key("placement.high_value.random", "choose_high_value_nodes_placement_at_random", Flag),
    key("placement.high_value.furthest", "choose_high_value_nodes_furthest_away_from_entry", Flag),
];
