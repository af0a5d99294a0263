//! Where two games differ.

use serde_json::{Map, Value, json};

use super::share::digest_of;
use super::{GameSpec, Pool, Zones};
use crate::batch::{Agent, Red};
use crate::network::LoadOptions;
use crate::scenario::reward::in_words;

impl GameSpec {
    /// The first option, as it is typed, in which two settled games differ. Files count by what
    /// they hold, wherever they lie.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let [ours, theirs] = [self, other].map(|spec| Value::Object(spec.essence()));
        let path = first_difference(&ours, &theirs)?;
        Some(match path.split_once('.') {
            Some(("game_mode", "rules")) => "--rules".to_owned(),
            Some(("game_mode", setting)) => format!("--game-mode or --set {setting}"),
            _ => format!("--{}", path.replace('_', "-")),
        })
    }

    /// Every option in a form that is equal for equal games.
    fn essence(&self) -> Map<String, Value> {
        let player = |agent: &Agent| match agent {
            Agent::Neural(policy) => json!([policy.digest(), policy.is_greedy()]),
            built_in => json!(built_in.to_string()),
        };
        let sorted = |names: &Option<Vec<String>>| {
            let places = |names: &Vec<String>| {
                std::collections::BTreeSet::from_iter(names.iter().cloned()).into_iter().collect()
            };
            names.as_ref().map(places)
        };
        let mut options = Self {
            read: LoadOptions::default(),
            pool: self.pool.or(Some(Pool::Fixed)),
            entry: sorted(&self.entry),
            high_value: sorted(&self.high_value),
            defenders: Some(self.players().defenders),
            actions_per_step: Some(self.players().actions_per_step),
            zones: self.zones.or(Some(Zones::Own)),
            red_view: Some(self.red_view.unwrap_or_default()),
            seed: Some(self.seed_in_use()),
            ..self.clone()
        }
        .options();
        options["network"] = json!(digest_of(self.networks()));
        options["game_mode"] = self.mode().to_json();
        options["own_rules"] = json!(self.hooks().map(|rules| rules.digest()));
        options["reward"] = json!(self.reward.as_deref().map(in_words));
        options["blue"] = json!(self.blue().map(player));
        options["red"] = match self.red() {
            Red::Agent(agent) => player(agent),
            red => json!(red.to_string()),
        };
        options
    }
}

/// The path of the first value that differs. Numbers count by value, so 1 is 1.0.
pub(crate) fn first_difference(ours: &Value, theirs: &Value) -> Option<String> {
    let (Some(own), Some(other)) = (ours.as_object(), theirs.as_object()) else {
        let is_float = ours.is_f64() || theirs.is_f64();
        let is_same = ours == theirs || is_float && ours.as_f64() == theirs.as_f64();
        return (!is_same).then(String::new);
    };
    own.keys().chain(other.keys()).find_map(|key| {
        let inner = first_difference(&ours[key], &theirs[key])?;
        Some(if inner.is_empty() { key.clone() } else { format!("{key}.{inner}") })
    })
}
