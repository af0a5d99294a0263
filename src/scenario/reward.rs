//! A user's own reward: the names of its terms, and their weights in fixed point.

use super::actions::ActionKind;
use super::constants::shared_struct;
use super::hooks::{LARGEST_TERM, OwnRules, Role};
use super::layout::Layout;
use super::rules::{ONE, RewardFunction, Rules};
use crate::game::GameMode;
use crate::host::input::{nearest, plain, quoted};
use crate::host::words::from_two;
use crate::network::Network;
use crate::{Error, Result};

/// A weight of 1.
const WHOLE: f64 = (1u64 << 32) as f64;
const HEAVIEST: f64 = 1e9;
/// The most that one step may pay either way, which leaves room in a reward's 64 bits.
const MOST_A_STEP: f64 = 2.5e11;
/// A payment is rounded down to a whole unit, so one of so many units is right to a thousandth.
const FEWEST_UNITS: f64 = 1e3;
/// Where rewards get more places, the least payment gets so many units if there is room.
const AMPLE_UNITS: f64 = 1e7;
/// A stored state has one word for these.
const MOST_EXTRA_PLACES: u32 = 32;

/// The terms that are no kind of action, in the order of [`Weights`].
const TERMS: [&str; 11] = [
    "mode",
    "step",
    "lost",
    "won",
    "compromised",
    "compromised_share",
    "isolated",
    "taken",
    "value_lost",
    "cleaned",
    "wasted",
];

shared_struct! {
    #[derive(Clone, Debug)]
    struct Weights {
        /// Whether these terms replace the game mode's reward. Each has 32 binary places.
        own_reward: bool,
        /// The weights are multiplied by 2 to this power, and so are rewards until they are reported.
        extra_places: u32,
        weight_mode: i64,
        weight_step: i64,
        weight_lost: i64,
        weight_won: i64,
        weight_compromised: i64,
        weight_compromised_share: i64,
        weight_isolated: i64,
        weight_taken: i64,
        weight_value_lost: i64,
        weight_cleaned: i64,
        weight_wasted: i64,
        /// Whether any of the next is not 0.
        weighs_actions: bool,
        /// For each [`ActionKind`].
        action_weights: Vec<i64>,
        /// For each `term_` hook, and then a 0.
        term_weights: Vec<i64>,
    }
}

fn names(own: &OwnRules) -> Vec<String> {
    let actions = own.blue_kinds().map(|(_, name)| name);
    TERMS.map(String::from).into_iter().chain(actions).chain(own.subjects(Role::Term)).collect()
}

/// Whether every game has a term that goes by this name.
pub(super) fn is_a_term(name: &str) -> bool {
    place_of(name, &names(&OwnRules::default())).is_ok()
}

/// A term's place among the `names`. An action also goes by the name of its switch.
fn place_of(term: &str, names: &[String]) -> Result<usize> {
    let switches = ActionKind::ALL.iter().map(|kind| kind.switch().trim_end_matches(".use"));
    let is_it = |name: &str| plain(name) == plain(term);
    let by_switch = || Some(TERMS.len() + switches.clone().position(is_it)?);
    names.iter().position(|name| is_it(name)).or_else(by_switch).ok_or_else(|| {
        let (near, all) = (nearest(term, names.iter().map(String::as_str)), names.join(", "));
        let cause = format!("{} is no term; the nearest is {near}, of {all}", quoted(term));
        Error::input("reward", cause)
    })
}

/// The terms as text that does not depend on their order or spelling.
pub(crate) fn in_words(terms: &[(String, f64)]) -> String {
    let mut names = names(&OwnRules::default());
    let of_own_rules = terms.iter().filter(|(term, _)| !is_a_term(term));
    names.extend(
        of_own_rules.map(|(term, _)| plain(term)).collect::<std::collections::BTreeSet<_>>(),
    );
    let weight = |place| terms.iter().find(|(term, _)| place_of(term, &names).ok() == Some(place));
    let given = (0..names.len()).filter_map(|place| Some((&names[place], weight(place)?.1)));
    let given = given.filter(|&(_, weight)| weight != 0.0);
    given.map(|(name, weight)| format!("{name}={weight}")).collect::<Vec<_>>().join(",")
}

impl Weights {
    /// `terms` is `None` for the game mode's own reward.
    pub(super) fn of(terms: Option<&[(String, f64)]>, own: &OwnRules) -> Result<Self> {
        Self::with_places(terms, own, 0)
    }

    fn with_places(
        terms: Option<&[(String, f64)]>,
        own: &OwnRules,
        extra_places: u32,
    ) -> Result<Self> {
        let whole = WHOLE * f64::from(extra_places).exp2();
        let refuse = |cause: String| Err(Error::input("reward", cause));
        if terms.is_some_and(<[_]>::is_empty) {
            return refuse("it needs at least one term, as in compromised=-1".into());
        }
        let names = names(own);
        let mut weights = vec![None; names.len()];
        for (term, weight) in terms.unwrap_or_default() {
            let (place, fixed) = (place_of(term, &names)?, (weight * whole).round() as i64);
            if !(-HEAVIEST..=HEAVIEST).contains(weight) || fixed == 0 && *weight != 0.0 {
                let name = &names[place];
                return refuse(format!(
                    "{name} weighs {weight:e}, but a weight is 0, or from 1e-9 to 1e9 either way"
                ));
            }
            if weights[place].replace(fixed).is_some() {
                return refuse(format!("{} is given twice", names[place]));
            }
        }
        let mut weights = weights.into_iter().map(Option::unwrap_or_default);
        let mut next = || weights.next().unwrap_or_default();
        let weights = Self {
            weighs_actions: false,
            own_reward: terms.is_some(),
            extra_places,
            weight_mode: next(),
            weight_step: next(),
            weight_lost: next(),
            weight_won: next(),
            weight_compromised: next(),
            weight_compromised_share: next(),
            weight_isolated: next(),
            weight_taken: next(),
            weight_value_lost: next(),
            weight_cleaned: next(),
            weight_wasted: next(),
            action_weights: weights.by_ref().take(own.blue_kinds().count()).collect(),
            term_weights: weights.chain([0]).collect(),
        };
        Ok(Self { weighs_actions: weights.action_weights.iter().any(|&one| one != 0), ..weights })
    }

    /// The weights of `terms` in a game of this size. Where one is so small that its payments would be
    /// rounded, every reward gets more binary places. Refuses weights whose sum could overflow.
    pub(super) fn fitted(
        terms: &[(String, f64)],
        own: &OwnRules,
        sizes: &Sizes,
        may_round: bool,
    ) -> Result<Self> {
        let (names, mut most, mut least) = (names(own), 0.0, (f64::INFINITY, ""));
        for (term, weight) in terms {
            let name = names[place_of(term, &names)?].as_str();
            let [smallest, largest] = sizes.of(name).map(|amount| amount * weight.abs());
            most += largest;
            // A whole weight multiplies exactly.
            if weight.fract() != 0.0 && smallest < least.0 && !may_round {
                least = (smallest, name);
            }
        }
        let weighs_values = Self::of(Some(terms), own)?.weight_value_lost != 0;
        if most > MOST_A_STEP || weighs_values && sizes.values[1] > MOST_A_STEP {
            let cause = format!(
                "one step could pay {most:.1e}, from nodes worth {:.1e} in all, and the limit on each \
                 is {MOST_A_STEP:.1e}; use smaller weights or values",
                sizes.values[1]
            );
            return Err(Error::input("reward", cause));
        }
        let heaviest = terms.iter().map(|(_, weight)| weight.abs()).fold(0.0, f64::max);
        let room = (MOST_A_STEP / most).min(HEAVIEST / heaviest).log2() as u32;
        let units_paid = |places: u32| least.0 * (ONE << places) as f64;
        let places = match units_paid(0) < FEWEST_UNITS {
            true => ((AMPLE_UNITS / units_paid(0)).log2() as u32).min(room).min(MOST_EXTRA_PLACES),
            false => 0,
        };
        if units_paid(places) < FEWEST_UNITS {
            let (smallest, name) = least;
            let cause = format!(
                "{name} can pay as little as {smallest:.1e}, which would be rounded beside the \
                 {most:.1e} that one step can pay; give it more weight, or the others less"
            );
            return Err(Error::input("reward", cause));
        }
        Self::with_places(Some(terms), own, places)
    }
}

/// The amounts that weights multiply, in one game.
pub(super) struct Sizes {
    nodes: f64,
    defenders: f64,
    /// The most that the game mode pays in a step.
    by_mode: f64,
    /// The least value of a node but for 0, and the most that a network is worth.
    values: [f64; 2],
    /// The terms of the user's own rules.
    own: Vec<String>,
}

impl Sizes {
    pub(super) fn new(
        rules: &Rules,
        mode: &GameMode,
        networks: &[Network],
        layout: &Layout,
    ) -> Self {
        let nodes = f64::from(layout.width);
        let is_square = rules.score.reward_function == RewardFunction::Experimental;
        let ends = [rules.numbers.loss_reward, rules.numbers.end_reward]
            .map(|reward| (from_two(reward).cast_signed() as f64 / ONE as f64).abs());
        let varies = mode.variations().filter(|(path, _)| path.starts_with("rewards."));
        let lowest = varies.map(|(_, variation)| variation.bounds()[0].abs());
        let each_step = 20.0 + nodes * if is_square { 1.0 + nodes / 100.0 } else { 10.0 };
        let least = networks.iter().flat_map(values).filter(|&value| value > 0.0);
        let worth = networks.iter().map(|network| values(network).sum::<f64>());
        Self {
            nodes,
            own: rules.own.subjects(Role::Term),
            defenders: layout.defenders.into(),
            by_mode: ends.into_iter().chain(lowest).fold(each_step, f64::max),
            values: [least.fold(f64::INFINITY, f64::min), worth.fold(0.0, f64::max)],
        }
    }

    /// The least that a term can be but for 0, and the most.
    fn of(&self, term: &str) -> [f64; 2] {
        match term {
            // YT's reward functions pay in tenths or more, but for their smooth penalties.
            "mode" => [0.1, self.by_mode],
            "step" | "lost" | "won" => [1.0, 1.0],
            "compromised" | "isolated" | "taken" => [1.0, self.nodes],
            "compromised_share" => [1.0 / self.nodes, 1.0],
            "value_lost" => self.values,
            _ if self.own.iter().any(|own| own == term) => [1.0, LARGEST_TERM.into()],
            _ => [1.0, self.defenders],
        }
    }
}

fn values(network: &Network) -> impl Iterator<Item = f64> {
    (0..network.node_count() as u32).map(|node| network.value(node).abs())
}
