//! Lowers a game mode and a rule set to [`Rules`]. Every difference between rule sets, but those of
//! placement, is decided here.

use super::actions::{ActionKind, RedActionKind};
use super::reward::Weights;
use super::rules::*;
use crate::Result;
use crate::game::{GameMode, MAX_DECOYS, RuleSet};
use crate::host::input::{nearest, quoted};
use crate::host::words::to_two;

/// A vulnerability or skill in units of 0.0001. From a skill of 2 up, every attack succeeds.
pub(crate) fn units(value: f64) -> u32 {
    (value.clamp(0.0, 6.0) * f64::from(UNIT)).round() as u32
}

pub(crate) fn chance(probability: f64) -> u32 {
    (probability.clamp(0.0, 1.0) * f64::from(CERTAIN)).ceil() as u32
}

#[derive(Clone, Copy)]
pub(super) struct Lowering<'a> {
    pub mode: &'a GameMode,
    pub set: RuleSet,
    pub attacker: Attacker,
}

impl Lowering<'_> {
    pub fn rules(&self, weights: Weights) -> Result<Rules> {
        let (numbers, score) = (self.numbers()?, self.score()?);
        let (red, blue) = (self.red(&numbers)?, self.blue(&numbers)?);
        let (own, hooks) = Default::default();
        Ok(Rules { red, blue, score, shown: self.shown(), weights, own, hooks, numbers })
    }

    fn corrected(&self) -> bool {
        self.set == RuleSet::Corrected
    }

    fn yt1(&self) -> bool {
        self.set == RuleSet::Yt1
    }

    /// A chance as YT rolls it, with a die of so many sides.
    fn roll(&self, probability: f64, sides: f64) -> u32 {
        chance(if self.corrected() { probability } else { (100.0 * probability).ceil() / sides })
    }

    fn uses(&self, action: &str) -> bool {
        self.mode.flag(&format!("red.action_set.{action}.use"))
    }

    /// A number of one of red's actions, or 0 if that is off.
    fn of_action(&self, action: &str, key: &str) -> Result<f64> {
        self.mode.number_if(self.uses(action), &format!("red.action_set.{action}.{key}"))
    }

    /// An agent has no use for likelihoods.
    fn likelihood(&self, action: &str) -> Result<f64> {
        if self.attacker == Attacker::Agent {
            return Ok(0.0);
        }
        Ok(self.of_action(action, "likelihood")?.clamp(0.0, 1e300))
    }

    /// Whether the sine-wave red has the faults that it has in YT.
    fn is_yts_wave(&self) -> bool {
        self.attacker == Attacker::SineWave && !self.corrected()
    }

    /// The chances of natural spread to nodes without, and with, a compromised neighbour.
    fn natural_spread(&self) -> Result<[u32; 2]> {
        let mode = self.mode;
        let is_on = if self.is_yts_wave() {
            self.uses("spread")
        } else {
            mode.flag("red.natural_spreading.capable")
        };
        let natural =
            |kind| mode.number_if(is_on, &format!("red.natural_spreading.chance.to_{kind}_node"));
        let (connected, unconnected) = (natural("connected")?, natural("unconnected")?);
        let chances = match self.set {
            RuleSet::Corrected => [unconnected, connected],
            RuleSet::Yt2 if connected <= 0.0 => [0.0; 2],
            RuleSet::Yt2 | RuleSet::Yt1 => [connected, unconnected],
        };
        Ok(chances.map(|chance| self.roll(chance, 101.0)))
    }

    pub fn numbers(&self) -> Result<Numbers> {
        let mode = self.mode;
        let max_steps = mode.number_if(true, "game_rules.max_steps")?;
        if !(1.0..=1e9).contains(&max_steps) {
            let cause =
                format!("it is {max_steps}, but an episode needs from 1 to 1000000000 steps");
            return Err(mode.refuse("game_rules.max_steps", cause));
        }
        let fixed = |used, path| match mode.number_if(used, path)? {
            reward if reward.abs() <= 1e9 => Ok((reward * ONE as f64).round() as i64),
            _ => Err(mode.refuse(path, "a reward may be at most 1000000000 either way")),
        };
        let loss_reward = fixed(self.losses().contains(&true), "rewards.for_loss")?;
        let end_scales = mode.flag("rewards.end_rewards_are_multiplied_by_end_state");
        let end_reward = if end_scales && self.yt1() {
            ONE
        } else {
            fixed(true, "rewards.for_reaching_max_steps")?
        };

        let mut sums = [0.0; 6];
        for (index, action) in ["basic_attack", "spread", "random_infect", "move", "do_nothing"]
            .into_iter()
            .enumerate()
        {
            sums[index + 1] = sums[index] + self.likelihood(action)?;
        }
        let until = sums.map(|sum| chance(if sum > 0.0 { sum / sums[5] } else { 0.0 }));
        let [remote_chance, exposed_chance] = self.natural_spread()?;
        let skill = |used| mode.number_if(used, "red.agent_attack.skill.value").map(units);
        let days = self.of_action("zero_day", "days_required")?;
        let change = "blue.action_set.make_node_safe.vulnerability_change";
        let change = mode.number_if(self.shifts(), change)?;
        let alarm = |kind| chance(mode.number(&format!("blue.false_alarm.{kind}")).unwrap_or(0.0));
        Ok(Numbers {
            loss_reward: to_two(loss_reward.cast_unsigned()),
            end_reward: to_two(end_reward.cast_unsigned()),
            max_steps: max_steps as u32,
            grace: mode.number_if(true, "game_rules.grace_period_length")? as u32,
            skill: if mode.flag("red.agent_attack.skill.use") { skill(true)? } else { UNIT },
            shown_skill: skill(mode.flag("observation_space.red_agent_skill"))?,
            wave_skill: skill(self.attacker == Attacker::SineWave)?,
            spread_skill: units(self.of_action("spread", "chance")?),
            infect_skill: units(self.of_action("random_infect", "chance")?),
            remote_chance,
            exposed_chance,
            first_stock: self.of_action("zero_day", "start_amount")? as u32,
            // No episode lasts 2^32 steps, so a longer wait is for ever, as is a negative one.
            days_required: if days < 0.0 { NONE } else { days as u32 },
            until_basic: until[1],
            until_spread: until[2],
            until_infect: until[3],
            until_move: until[4],
            patch_change: units(change.abs()) as i32 * change.signum() as i32,
            alarm_chance: alarm("seen"),
            false_attack_chance: alarm("attacked"),
            ..self.sight()?
        })
    }

    fn red(&self, numbers: &Numbers) -> Result<Red> {
        let (mode, is_agent) = (self.mode, self.attacker == Attacker::Agent);
        let mut red_kinds_on = 0;
        for &kind in RedActionKind::ALL {
            let is_on = match kind {
                RedActionKind::DoNothing => true,
                _ if is_agent || kind == RedActionKind::ZeroDay => self.uses(&kind.name()),
                _ => self.likelihood(&kind.name())? > 0.0,
            };
            red_kinds_on |= u32::from(is_on) << kind as u32;
        }
        let aims = !is_agent && (numbers.until_basic > 0 || self.uses("zero_day"));
        let main = mode
            .flag("red.agent_attack.attack_from.only_main_red_node")
            .then_some(Origin::FromLocation);
        let any =
            mode.flag("red.agent_attack.attack_from.any_red_node").then_some(Origin::FromAnywhere);
        let seeks_high_values = mode.approaches_high_values();
        let distance = mode.number("red.target_mechanism.approach_high_value_nodes.entry_distance");
        Ok(Red {
            attacker: self.attacker,
            red_kinds_on,
            zero_days: self.uses("zero_day"),
            ignores_defences: mode.flag("red.agent_attack.ignores_defences"),
            always_succeeds: mode.flag("red.agent_attack.always_succeeds"),
            rounded_odds: !self.corrected(),
            spreads_remotely: numbers.remote_chance > 0,
            spreads_nearby: numbers.exposed_chance > 0,
            hides_natural_spread: self.is_yts_wave(),
            attack_origin: any.or(main).unwrap_or(Origin::FromNowhere),
            spread_origin: main.or(any).unwrap_or(Origin::FromNowhere),
            aim: if aims { self.aim()? } else { Weigh::ByNothing },
            seeks_high_values,
            entry_distance: distance.filter(|_| seeks_high_values).unwrap_or(0.0) as u32,
        })
    }

    fn aim(&self) -> Result<Weigh> {
        let mode = self.mode;
        Ok(match mode.mechanism() {
            None => {
                return Err(mode.refuse(
                    "red.target_mechanism",
                    "red must choose targets, but no mechanism is on",
                ));
            }
            Some("approach_high_value_nodes") => Weigh::ByNearness,
            Some("random") => Weigh::ByNothing,
            Some("prioritise_connected_nodes") => Weigh::ByDegree,
            Some("prioritise_unconnected_nodes") => Weigh::ByInverseDegree,
            Some("prioritise_vulnerable_nodes") if self.set != RuleSet::Yt2 => {
                Weigh::ByVulnerability
            }
            Some("prioritise_vulnerable_nodes" | "prioritise_resilient_nodes") => {
                Weigh::ByInverseVulnerability
            }
            _ if mode.target_node().is_none() => {
                let cause = "red aims at a specific node, but none is named";
                return Err(mode.refuse("red.target_mechanism.target_specific_node.target", cause));
            }
            _ if mode.flag(
                "red.target_mechanism.target_specific_node.always_choose_shortest_distance",
            ) =>
            {
                Weigh::ByLeastHops
            }
            _ if self.corrected() => Weigh::ByInverseHops,
            _ => Weigh::ByHops,
        })
    }

    /// Blue's chances to notice, with all other numbers at 0.
    fn sight(&self) -> Result<Numbers> {
        let mode = self.mode;
        let decoys = mode.flag("blue.action_set.deceptive_nodes.use");
        let roll =
            |used, path: String| mode.number_if(used, &path).map(|chance| self.roll(chance, 100.0));
        let see = |when: &str, used: bool| -> Result<[u32; 2]> {
            let path = |kind| format!("blue.intrusion_discovery_chance.{when}.{kind}_node");
            let decoy =
                if self.corrected() { roll(used && decoys, path("deceptive"))? } else { CERTAIN };
            Ok([roll(used, path("standard"))?, decoy])
        };
        let detect = |group: &str, always: bool| -> Result<[u32; 2]> {
            let path = |rest| format!("blue.attack_discovery.{group}.{rest}");
            let used = always || mode.flag(&path("use"));
            Ok([
                roll(used, path("chance.standard_node"))?,
                roll(decoys, path("chance.deceptive_node"))?,
            ])
        };
        let mut detect_seen = detect("succeeded_attacks_known_compromise", false)?;
        if !self.corrected() && detect_seen[0] > 0 {
            detect_seen[0] = chance(0.01);
        }
        Ok(Numbers {
            see_at_once: see("immediate", true)?,
            see_on_scan: see("on_scan", mode.flag("blue.action_set.scan"))?,
            detect_failure: detect("failed_attacks", false)?,
            detect_seen,
            detect_unseen: detect("succeeded_attacks_unknown_compromise", self.yt1())?,
            ..Numbers::default()
        })
    }

    fn shifts(&self) -> bool {
        let on = |key| self.mode.flag(&format!("blue.action_set.make_node_safe.{key}"));
        on("use") && on("increases_vulnerability")
    }

    fn blue(&self, numbers: &Numbers) -> Result<Blue> {
        let mode = self.mode;
        let on = |key: &str| mode.flag(&format!("blue.action_set.{key}"));
        let edge_actions = on("deceptive_nodes.use");
        let count = "blue.action_set.deceptive_nodes.max_number";
        let slots = if edge_actions {
            mode.number_if(true, count)?
        } else {
            mode.number(count).unwrap_or(0.0)
        };
        let slots = if self.corrected() && !edge_actions { 0 } else { slots as u32 };
        if slots > MAX_DECOYS {
            return Err(
                mode.refuse(count, format!("that is over the limit of {MAX_DECOYS} decoys"))
            );
        }
        Ok(Blue {
            slots,
            edge_actions,
            decoys: edge_actions && slots > 0,
            fresh_decoys: on("deceptive_nodes.new_node_on_relocate"),
            kinds_on: ActionKind::ALL
                .iter()
                .map(|&kind| u32::from(on(kind.switch())) << kind as u32)
                .sum(),
            patching: match (self.shifts(), on("make_node_safe.gives_random_vulnerability")) {
                (true, _) if self.yt1() => Patching::ShiftsToBounds,
                (true, _) => Patching::Shifts,
                (false, true) => Patching::Redraws,
                (false, false) => Patching::Keeps,
            },
            false_attacks: numbers.false_attack_chance > 0,
            coarse_vulnerabilities: self.yt1(),
        })
    }

    /// Whether blue loses by a count of nodes, by a high-value node, and by the target node.
    fn losses(&self) -> [bool; 3] {
        let loses = |key: &str| self.mode.flag(&format!("game_rules.blue_loss_condition.{key}"));
        [
            loses("all_nodes_lost") || loses("n_percent_nodes_lost.use"),
            loses("high_value_node_lost"),
            self.mode.target_node().is_some() && (loses("target_node_lost") || self.yt1()),
        ]
    }

    fn score(&self) -> Result<Score> {
        let [lose_by_count, lose_high_value, lose_goal] = self.losses();
        let by_share = |key| {
            self.mode.flag(&format!("game_rules.blue_loss_condition.n_percent_nodes_lost.{key}"))
        };
        Ok(Score {
            lose_by_count,
            counts_isolated: by_share("use") && by_share("counts_isolated"),
            lose_high_value,
            lose_goal,
            reward_function: self.reward_function()?,
            isolation_costs_once: self.yt1(),
            loss_fades: self.mode.flag("rewards.reduce_negative_rewards_for_closer_fails"),
            end_scales: self.mode.flag("rewards.end_rewards_are_multiplied_by_end_state"),
        })
    }

    fn reward_function(&self) -> Result<RewardFunction> {
        const FUNCTIONS: [(&str, RewardFunction); 8] = [
            ("standard_rewards", RewardFunction::Standard),
            ("experimental_rewards", RewardFunction::Experimental),
            ("punish_bad_actions", RewardFunction::PunishBadActions),
            ("dcbo_cost_func", RewardFunction::DcboCost),
            ("safe_nodes_give_rewards", RewardFunction::SafeCount),
            ("num_nodes_safe", RewardFunction::SafeShare),
            ("one_per_timestep", RewardFunction::PerStep),
            ("zero_reward", RewardFunction::Zero),
        ];
        let name = self.mode.name("rewards.function").unwrap_or_default();
        let found = FUNCTIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
        found.map(|&(_, function)| function).ok_or_else(|| {
            let near = nearest(name, FUNCTIONS.map(|(known, _)| known));
            self.mode.refuse(
                "rewards.function",
                format!("{} is no reward function; the nearest is {near}", quoted(name)),
            )
        })
    }

    fn shown(&self) -> Shown {
        let mode = self.mode;
        let on = |key: &str| mode.flag(&format!("observation_space.{key}"));
        let special = |loss: &str| {
            on("special_nodes") && mode.flag(&format!("game_rules.blue_loss_condition.{loss}"))
        };
        Shown {
            show_seen: on("compromised_status"),
            show_vulnerability: on("vulnerabilities"),
            show_links: on("node_connections"),
            show_isolated_block: on("node_connections") && !self.yt1(),
            show_mean: on("average_vulnerability"),
            show_connectivity: on("graph_connectivity"),
            show_attacking: on("attacking_nodes"),
            show_attacked: on("attacked_nodes"),
            show_entry: on("special_nodes"),
            show_high_value: special("high_value_node_lost"),
            show_goal: special("target_node_lost"),
            show_skill: on("red_agent_skill"),
        }
    }
}
