//! What YT's validator objects to. YT plays such game modes all the same, and so do we.

use super::GameMode;
use super::keys::{KEYS, Kind};

pub(crate) const NO_LOSS: &str = "no loss condition is on, so every episode lasts max_steps";

pub(super) fn objections(mode: &GameMode) -> Vec<String> {
    let mut found = out_of_range(mode);
    let flag = |path: &str| mode.flag(path);
    let any_under = |group: &str| {
        let switch = |rest: &str| !rest.contains('.') || rest.ends_with(".use");
        KEYS.iter().any(|key| key.path.strip_prefix(group).is_some_and(switch) && flag(key.path))
    };
    let positive = |path: &str| mode.number(path).is_some_and(|value| value > 0.0);
    let mechanisms: Vec<_> = mode.mechanisms().collect();
    let mut object = |broken: bool, text: &str| found.extend(broken.then(|| text.to_owned()));

    object(
        flag("red.agent_attack.attack_from.only_main_red_node")
            && flag("red.agent_attack.attack_from.any_red_node"),
        "only_main_red_node and any_red_node are both true, so red spreads from its location and attacks from any node",
    );
    object(!any_under("red.action_set."), "red has no action");
    object(
        flag("red.natural_spreading.capable")
            && !positive("red.natural_spreading.chance.to_connected_node")
            && !positive("red.natural_spreading.chance.to_unconnected_node"),
        "natural spreading is on, but both of its chances are 0",
    );
    if let [first, _, ..] = mechanisms[..] {
        object(true, &format!("several target mechanisms are on; the first, {first}, is used"));
    }
    object(
        mode.target_node().is_some()
            && !mode.legacy
            && !flag("red.target_mechanism.target_specific_node.use"),
        "target_specific_node names a target, which counts although its use is false",
    );
    object(
        flag("red.agent_attack.ignores_defences")
            && mechanisms
                .iter()
                .any(|name| name.contains("vulnerable") || name.contains("resilient")),
        "red ignores defences, yet chooses targets by their vulnerability",
    );
    object(!any_under("blue.action_set."), "blue has no action, so every step is do_nothing");
    object(
        flag("blue.action_set.isolate_node") != flag("blue.action_set.reconnect_node"),
        "only one of isolate_node and reconnect_node is on",
    );
    object(
        flag("blue.action_set.make_node_safe.increases_vulnerability")
            && flag("blue.action_set.make_node_safe.gives_random_vulnerability"),
        "make_node_safe both increases and redraws the vulnerability; the increase is used",
    );
    let decoys = flag("blue.action_set.deceptive_nodes.use");
    object(
        decoys && !positive("blue.action_set.deceptive_nodes.max_number"),
        "decoys are on, but max_number is 0, so placing one does nothing",
    );
    let sees_all =
        mode.number("blue.intrusion_discovery_chance.immediate.standard_node") >= Some(1.0);
    object(
        flag("blue.action_set.scan") && sees_all,
        "scan can find nothing: every intrusion is seen at once",
    );
    object(
        !flag("blue.action_set.scan") && !sees_all,
        "blue misses some intrusions, and has no scan to find them",
    );
    for group in KEYS.iter().filter_map(|key| key.path.strip_suffix(".deceptive_node")) {
        let [decoy, other] =
            ["deceptive", "standard"].map(|kind| mode.number(&format!("{group}.{kind}_node")));
        object(
            decoys && !group.ends_with("immediate") && decoy <= other && decoy < Some(1.0),
            &format!("{group} is no higher for decoys than for other nodes"),
        );
    }
    object(!any_under("game_rules.blue_loss_condition."), NO_LOSS);
    object(
        flag("game_rules.blue_loss_condition.target_node_lost") && mode.target_node().is_none(),
        "target_node_lost is on, but no target is named",
    );
    object(
        mode.number("game_rules.grace_period_length") > mode.number("game_rules.max_steps"),
        "the grace period outlasts max_steps, so red never plays",
    );
    object(!any_under("observation_space."), "every observation is switched off");
    found
}

fn out_of_range(mode: &GameMode) -> Vec<String> {
    let objection = |key: &super::keys::Key, value: f64| {
        let range = match key.kind {
            Kind::Sight if value <= 0.0 || value > 1.0 => "above 0 and up to 1",
            Kind::Chance | Kind::ChanceOrZero if !(0.0..=1.0).contains(&value) => "from 0 to 1",
            Kind::Change if value.abs() > 1.0 => "from -1 to 1",
            Kind::Weight | Kind::Whole if value < 0.0 && !key.path.ends_with("seed") => "0 or more",
            _ => return None,
        };
        Some(format!("{} is {value}, where YT expects {range}", mode.spelling(key.path)))
    };
    let at_either_end = |key: &super::keys::Key| {
        let lowest = mode.varying.get(key.path).map(|variation| variation.bounds()[0]);
        mode.number(key.path).into_iter().chain(lowest).find_map(|value| objection(key, value))
    };
    KEYS.iter().filter_map(at_either_end).collect()
}
