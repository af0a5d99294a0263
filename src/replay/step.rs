//! What each agent did in one step, as its outcome tells it.

use foldhash::HashMap;
use ndarray::ArrayView2;
use serde::Serialize;

use crate::scenario::rules::Numbers;
use crate::{ActionKind, Batch, Error, Frame, REWARD_TERMS, Result, Side, State};

#[derive(Serialize)]
pub(super) struct Step {
    /// Blue's, whichever side the batch reports for.
    reward: f32,
    /// One for each defender.
    actions: Vec<Action>,
    /// It is known only where red is an agent.
    attack: Option<Attack>,
    /// Whether the grace period kept red from playing.
    waited: bool,
    zero_day: bool,
}

#[derive(Serialize)]
struct Action {
    kind: String,
    /// Or -1, as for a decoy that a later defender moved in the same step.
    node: i32,
    /// Whether it cleaned a compromised node.
    cleaned: bool,
    /// Whether red took that node in this very step, so that no change shows it.
    retaken: bool,
    /// Whether red holds the node at the end of the step.
    held: bool,
}

#[derive(Serialize)]
struct Attack {
    kind: String,
    /// Or -1.
    victim: i32,
}

/// Follows one episode of a batch of one environment, from its start.
pub(super) struct Narrator {
    numbers: Numbers,
    /// The names of the kinds of action, with those that the user's own rules add.
    blue_kinds: HashMap<u32, String>,
    red_kinds: HashMap<u32, String>,
    has_zero_days: bool,
    reports_for_red: bool,
    first_slot: usize,
    slots: usize,
    /// The terms don't name the decoy that was placed, but the slots are taken in turn.
    decoys_placed: usize,
}

fn term(terms: &ArrayView2<i32>, name: &str) -> i32 {
    terms[[0, REWARD_TERMS.iter().position(|term| *term == name).expect("a term's name")]]
}

impl Narrator {
    pub fn new(batch: &mut Batch) -> Result<Self> {
        let own = batch.game.scenario.rules.own.clone();
        Ok(Self {
            blue_kinds: own.blue_kinds().map(|(kind, name)| (kind as u32, name)).collect(),
            red_kinds: own.red_kinds().map(|(kind, name)| (kind as u32, name)).collect(),
            numbers: batch.numbers_of(0)?,
            has_zero_days: batch.game.scenario.rules.red.zero_days,
            reports_for_red: batch.plan().side == Side::Red,
            first_slot: batch.plan().nodes,
            slots: batch.plan().slots,
            decoys_placed: 0,
        })
    }

    fn action(&mut self, terms: &ArrayView2<i32>, before: &State, after: &State) -> Action {
        let (kind, mut node) = (term(terms, "kind") as u32, term(terms, "node"));
        if kind == ActionKind::PlaceDecoy as u32 {
            node = (self.first_slot + self.decoys_placed % self.slots) as i32;
            self.decoys_placed += 1;
        }
        let cleaned = term(terms, "compromised") < term(terms, "compromised_before");
        let was_safe = before.compromised.row(0).get(node as usize) == Some(&false);
        let held = after.compromised.row(0).get(node as usize) == Some(&true);
        Action {
            kind: self.blue_kinds[&kind].clone(),
            node,
            cleaned,
            retaken: cleaned && was_safe,
            held,
        }
    }

    /// The step led from the state `before` to the state `after`.
    pub fn tell(&mut self, frame: &Frame, before: &State, after: &State) -> Result<Step> {
        let absent = || Error::input("a replay", "its batch must report reward terms");
        let stock = term(&frame.reward_terms().ok_or_else(absent)?, "zero_days").cast_unsigned();
        let each = (0..).map_while(|defender| frame.reward_terms_of(defender));
        let mut actions: Vec<_> = each.map(|terms| self.action(&terms, before, after)).collect();
        let placing = ActionKind::PlaceDecoy.name();
        let placings = actions.iter_mut().filter(|action| action.kind == placing);
        for moved in placings.rev().skip(self.slots) {
            (moved.node, moved.retaken) = (-1, false);
        }
        let attack = frame.red_actions().map(|red| Attack {
            kind: self.red_kinds[&(red[[0, 1]] as u32)].clone(),
            victim: red[[0, 2]],
        });
        // Red earns a zero day on every (days_required + 1)th turn, which can hide one that it spent.
        let turn = (before.step[0] + 1).saturating_sub(self.numbers.grace);
        let earned = turn > 0 && u64::from(turn) % (u64::from(self.numbers.days_required) + 1) == 0;
        let unspent = before.zero_days[0].saturating_add(earned.into());
        let reward = frame.rewards()[0];
        Ok(Step {
            reward: if self.reports_for_red { 0.0 - reward } else { reward },
            actions,
            attack,
            waited: turn == 0,
            zero_day: self.has_zero_days && stock < unspent,
        })
    }
}
