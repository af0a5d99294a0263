//! Action numbers: what each means, and which a built-in policy would play.

use super::{Agent, Batch, Observations};
use crate::backend::Rows;
use crate::backend::cpu::by_hand::is_allowed;
use crate::scenario::actions::{ActionKind, RedActionKind};
use crate::scenario::hooks::Role;
use crate::scenario::players::Side;
use crate::scenario::rules::NONE;
use crate::scenario::stored::record_from;
use crate::scenario::tables::{DOWNWARD, UPWARD};
use crate::{Error, Result};

/// The flag of red's `packed` observation, and the feature of its others, that marks a candidate.
const CANDIDATE: usize = 1;

/// The place that a number has among those of one kind.
fn place_among([first, stride, count]: [u32; 3], number: u32) -> Option<u32> {
    let offset = number.checked_sub(first)?;
    let place = offset.checked_div(stride).unwrap_or(0);
    (place < count && place * stride == offset).then_some(place)
}

fn idle(cause: &str) -> Result<String> {
    Ok(format!("do nothing ({cause})"))
}

impl Batch {
    /// The number of an action, or `None` if the game mode has no such action.
    ///
    /// `index` is a node, or a place in the list under [`Observation::Focus`](crate::Observation::Focus).
    /// For a decoy it is otherwise an edge's place in [`Network::edges`](crate::Network::edges), or
    /// in YT's order under [`Observation::Yt`](crate::Observation::Yt). Scanning and doing nothing
    /// ignore it.
    pub fn action(&self, kind: ActionKind, index: u32) -> Option<u32> {
        let [first, stride, count] = self.numbering(kind)?;
        let place = self
            .node_ranks()
            .get(index as usize)
            .filter(|_| stride > 0 && kind != ActionKind::PlaceDecoy);
        (stride == 0 || index < count).then(|| first + stride * place.unwrap_or(&index))
    }

    /// The kind of one of blue's actions by its name, which may be one that the user's own rules add.
    pub fn action_kind(&self, name: &str) -> Option<ActionKind> {
        self.game.scenario.rules.own.blue_kinds().find(|(_, own)| own == name).map(|(kind, _)| kind)
    }

    /// The same for red.
    pub fn red_action_kind(&self, name: &str) -> Option<RedActionKind> {
        self.game.scenario.rules.own.red_kinds().find(|(_, own)| own == name).map(|(kind, _)| kind)
    }

    /// The number of one of red's actions, or `None` if red is no agent or has no such action.
    ///
    /// `index` is a node, or a place in red's list under
    /// [`Observation::Focus`](crate::Observation::Focus). Only attacks and zero days use it.
    pub fn red_action(&self, kind: RedActionKind, index: u32) -> Option<u32> {
        let [first, stride, count] = self.red_numbering(kind)?;
        (stride == 0 || index < count).then(|| first + stride * index)
    }

    /// The action that an agent would play now in each environment. No step is played.
    ///
    /// Stepping with these gives exactly the games that the agent would have played by itself.
    pub fn agent_actions(&mut self, agent: &Agent) -> Result<Vec<u32>> {
        let launch = match agent {
            Agent::BuiltIn(policy) => self.choosing_under(*policy)?,
            Agent::Neural(policy) => return self.neural_actions(policy),
        };
        self.backend()?.launch(launch, 1)?;
        self.read_actions()
    }

    /// The same for one of the sides that the caller plays: an action for each defender of each
    /// environment, or one for each environment's red.
    pub fn agent_actions_for(&mut self, side: Side, agent: &Agent) -> Result<Vec<u32>> {
        let scenario = &self.game.scenario;
        let (all, own) = (scenario.seats(self.plan().side), scenario.seats(side));
        if side == Side::Both || ![side, Side::Both].contains(&self.plan().side) {
            return Err(Error::input("side", "it must be one side, and one that you play"));
        }
        let actions = match agent {
            Agent::BuiltIn(policy) => {
                let launch = self.choosing_for(side, *policy)?;
                self.backend()?.launch(launch, 1)?;
                self.read_actions()?
            }
            Agent::Neural(policy) => {
                self.check_fit(side, policy)?;
                self.neural_actions(policy)?
            }
        };
        if actions.len() == self.envs * own.len() {
            return Ok(actions);
        }
        Ok(actions.chunks(all.len()).flat_map(|row| &row[own.clone()]).copied().collect())
    }

    /// What an action number would do now in one environment, such as `isolate node PC 3`.
    ///
    /// The meaning can depend on the environment's network, its decoys and its `focus` list. The
    /// action is red's if the caller plays only red, and otherwise the first defender's.
    pub fn describe_action(&mut self, env: usize, number: u32) -> Result<String> {
        match self.plan().side {
            Side::Red => self.describe_red_action(env, number),
            _ => self.describe_defender_action(env, 0, number),
        }
    }

    /// Why a `may_` hook makes nothing of an action now, if it does.
    fn objection(
        &mut self,
        env: usize,
        may: (Role, u32),
        actor: usize,
        node: u32,
    ) -> Result<Option<String>> {
        let scenario = self.game.scenario.clone();
        let Some(hook) = scenario.rules.own.hook(may.0, may.1) else { return Ok(None) };
        let mut stored = Vec::new();
        self.map_records(&[env], |record| record.stored(&scenario), |state| stored = state)?;
        let allows =
            is_allowed(&scenario, &mut record_from(&scenario, &stored), may, actor as u32, node);
        Ok((!allows).then(|| format!("{} forbids it", hook.name)))
    }

    fn observations_of(&mut self, env: usize) -> Result<Observations> {
        let runs = self.runs(&[env])?;
        let row = self.backend()?.read(Rows::Observations, &runs)?;
        Ok(Observations::new(self.game.fields.clone(), 1, std::sync::Arc::new(row)))
    }

    /// What one of red's action numbers would do now, if the caller plays red. It names the true
    /// victim, even a decoy, so it is for people to read and not for red.
    pub fn describe_red_action(&mut self, env: usize, number: u32) -> Result<String> {
        let not_played = || Error::input("agent", "you do not play red in this game");
        let seen = self.observations_of(env)?.red().ok_or_else(not_played)?;
        if self.state_of(&[env])?.step[0] < self.numbers_of(env)?.grace {
            return idle("red waits until the grace period is over");
        }
        let place_in = |(kind, _)| Some((kind, place_among(self.red_numbering(kind)?, number)?));
        let own = self.game.scenario.rules.own.clone();
        let meaning = own.red_kinds().find_map(place_in);
        let kind = meaning.map_or(0, |(kind, _)| kind as u32);
        let own_verb = own.hook(Role::Red, kind).map(|hook| format!("{} on", hook.subject));
        let (verb, place) = match meaning {
            None => return idle("the game mode has no action with this number"),
            Some((RedActionKind::DoNothing, _)) => return Ok("do nothing".into()),
            Some((RedActionKind::Spread, _)) => return Ok("spread to all neighbours".into()),
            Some((RedActionKind::RandomInfect, _)) => return Ok("attack every safe node".into()),
            Some((RedActionKind::Move, _)) => return Ok("move to a neighbour that it holds".into()),
            Some((RedActionKind::ZeroDay, _)) if seen.zero_days()[0] == 0 => {
                return idle("red has no zero day");
            }
            Some((RedActionKind::ZeroDay, place)) => ("use a zero day on", place as usize),
            Some((RedActionKind::BasicAttack, place)) => ("attack", place as usize),
            Some((_, place)) => (own_verb.as_deref().unwrap_or_default(), place as usize),
        };
        let (mut node, is_candidate) = (
            place as u32,
            match (seen.packed(), seen.nodes()) {
                (Some(packed), _) => packed[[0, 0, place]] >> CANDIDATE & 1 == 1,
                (_, Some(nodes)) => nodes[[0, place, CANDIDATE]] != 0.0,
                // A focus list holds only candidates, and nodes that red holds.
                _ => true,
            },
        );
        if self.game.scenario.red.red_focus > 0 {
            let at = (self.layout().views * self.layout().focus) as usize + place;
            self.map_records(&[env], |record| record.focus_lists()[at], |listed| node = listed)?;
        }
        let graph = seen.graph()[0] as usize;
        let name = match node.checked_sub(self.layout().nodes) {
            _ if node == NONE => return idle("that place in the focus list is empty"),
            _ if node < self.game.scenario.tables.graphs[graph].nodes => {
                format!("node {}", self.networks()[graph].name(node))
            }
            Some(slot) => format!("decoy {slot}"),
            None => return idle("this network has no such node"),
        };
        let is_held = self.state_of(&[env])?.compromised[[0, node as usize]];
        let is_open = if is_held { own_verb.is_some() } else { is_candidate };
        if !is_open {
            return idle(&format!("red can't attack {name} now"));
        }
        match self.objection(env, (Role::RedMay, kind), 0, node)? {
            Some(objection) => idle(&format!("{objection} on {name}")),
            None => Ok(format!("{verb} {name}")),
        }
    }

    /// What an action number would do now for one of the caller's defenders.
    pub fn describe_defender_action(
        &mut self,
        env: usize,
        defender: usize,
        number: u32,
    ) -> Result<String> {
        let not_played =
            || Error::input("agent", format!("you play no defender {defender} in this game"));
        let seen = self.observations_of(env)?.defender(defender).ok_or_else(not_played)?;
        let truth = self.state_of(&[env])?;
        let (layout, tables) = (self.layout(), &self.game.scenario.tables);
        let pool_index = seen.graph()[0] as usize;
        let (graph, network) = (&tables.graphs[pool_index], &self.networks()[pool_index]);
        let table = |start: u32, index: u32| tables.words[(start + index) as usize];
        let is_own =
            |node: u32| !layout.zoned || truth.defender[[0, node as usize]] == defender as i32;

        let place_in =
            |(kind, verb)| Some((kind, verb, place_among(self.numbering(kind)?, number)?));
        let Some((kind, verb, place)) =
            self.game.scenario.rules.own.blue_kinds().find_map(place_in)
        else {
            return idle("the game mode has no action with this number");
        };
        let node = match seen.focus_nodes() {
            _ if kind == ActionKind::Scan && layout.zoned => return Ok("scan the zone".into()),
            _ if kind == ActionKind::Scan => return Ok("scan the network".into()),
            _ if kind == ActionKind::DoNothing => return Ok("do nothing".into()),
            _ if kind == ActionKind::PlaceDecoy && !self.game.scenario.rules.blue.decoys => {
                return idle("there are no decoys to place");
            }
            Some(list) => list[[0, place as usize]].cast_unsigned(),
            None if kind == ActionKind::PlaceDecoy && place >= graph.edges => {
                return idle("this network has no such edge");
            }
            None if kind == ActionKind::PlaceDecoy => {
                let ends = [0, 1]
                    .map(|end| table(graph.edge_ends, 2 * place + end) & !(UPWARD | DOWNWARD));
                if !ends.into_iter().any(is_own) {
                    return idle("that edge is in another defender's zone");
                }
                let [low, high] = ends.map(|node| network.name(node));
                return Ok(format!("place a decoy between node {low} and node {high}"));
            }
            None if graph.node_order != NONE && place < graph.nodes => {
                table(graph.node_order, place)
            }
            None => place,
        };
        let name = match node.checked_sub(layout.nodes) {
            _ if node < graph.nodes => format!("node {}", network.name(node)),
            _ if node == NONE => return idle("that place in the focus list is empty"),
            Some(slot) if truth.present[[0, node as usize]] => format!("decoy {slot}"),
            Some(slot) => return idle(&format!("decoy slot {slot} is empty")),
            None => return idle("this network has no such node"),
        };
        if !is_own(node) {
            return idle(&format!("{name} is in another defender's zone"));
        }
        if let Some(objection) =
            self.objection(env, (Role::BlueMay, kind as u32), defender, node)?
        {
            return idle(&format!("{objection} on {name}"));
        }
        Ok(match kind {
            ActionKind::ReduceVulnerability => format!("reduce the vulnerability of {name}"),
            ActionKind::RestoreNode => format!("restore {name}"),
            ActionKind::MakeNodeSafe => format!("make {name} safe"),
            ActionKind::IsolateNode => format!("isolate {name}"),
            ActionKind::ReconnectNode => format!("reconnect {name}"),
            ActionKind::PlaceDecoy => format!("place a decoy beside {name}"),
            _ => format!("{verb} on {name}"),
        })
    }
}
