//! Gives actions that were numbered for one observation the numbers that another has for them.

use indexmap::IndexMap;

use crate::{ActionKind, Batch, Network, Observation, Observations, RuleSet};

/// It stands for an action that has no number, and reads as -1.
const NO_NUMBER: u32 = u32::MAX;

/// Whether every action has the same number under both.
pub(super) fn number_alike(a: Observation, b: Observation) -> bool {
    let is_plain = |layout: Observation| layout != Observation::Yt && layout.places().is_none();
    a == b || is_plain(a) && is_plain(b)
}

/// What an action acts on.
#[derive(Clone, Copy, PartialEq)]
enum Object {
    Nothing,
    Node(u32),
    /// A place in [`Network::edges`].
    Edge(u32),
}

/// The nodes and the edges of one network, in the order of YT's actions.
struct YtOrder([Vec<u32>; 2]);

impl YtOrder {
    fn of(network: &Network) -> Self {
        let edges: Vec<_> = network.edges().collect();
        let place = |edge| edges.partition_point(|&other| other < edge) as u32;
        Self([network.yt_node_order(), network.yt_edge_order().into_iter().map(place).collect()])
    }
}

/// How one batch numbers its actions.
pub(super) struct Numbering {
    /// For each kind that is on: its first number, the step between its numbers, and their count.
    kinds: IndexMap<ActionKind, [u32; 3]>,
    has_focus: bool,
    seats: usize,
    /// For each network, if actions are in YT's order.
    orders: Vec<YtOrder>,
}

impl Numbering {
    pub fn of(batch: &Batch) -> Self {
        let layout = batch.layout().observation;
        let in_yt_order = layout == Observation::Yt && batch.game_mode().rules() != RuleSet::Yt1;
        let numbered = |(kind, _)| Some((kind, batch.numbering(kind)?));
        Self {
            kinds: batch.game.scenario.rules.own.blue_kinds().filter_map(numbered).collect(),
            has_focus: layout.places().is_some(),
            seats: batch.plan().seats,
            orders: batch.networks().iter().filter(|_| in_yt_order).map(YtOrder::of).collect(),
        }
    }

    fn acts_on_edges(&self, kind: ActionKind) -> bool {
        kind == ActionKind::PlaceDecoy && !self.has_focus
    }

    /// The nodes or edges at the first places of a kind's actions. Later places stand for themselves.
    fn listed(&self, kind: ActionKind, seen: &Observations, env: usize) -> Vec<u32> {
        match (seen.focus_nodes(), self.orders.get(seen.graph()[env] as usize)) {
            (Some(list), _) => list.row(env).iter().map(|node| node.cast_unsigned()).collect(),
            (_, Some(order)) => order.0[usize::from(self.acts_on_edges(kind))].clone(),
            _ => Vec::new(),
        }
    }

    fn decode(&self, number: u32, seen: &Observations, env: usize) -> (ActionKind, Object) {
        let meaning = self.kinds.iter().find_map(|(&kind, &[first, stride, count])| {
            let offset = number.checked_sub(first)?;
            if stride == 0 {
                return (offset == 0).then_some((kind, Object::Nothing));
            }
            let place =
                Some(offset / stride).filter(|&place| offset % stride == 0 && place < count)?;
            let object = self.listed(kind, seen, env).get(place as usize).copied().unwrap_or(place);
            let of = if self.acts_on_edges(kind) { Object::Edge } else { Object::Node };
            // An empty place of a focus list holds -1.
            (object != NO_NUMBER).then(|| (kind, of(object)))
        });
        meaning.unwrap_or((ActionKind::DoNothing, Object::Nothing))
    }

    fn encode(
        &self,
        kind: ActionKind,
        object: Object,
        seen: &Observations,
        env: usize,
    ) -> Option<u32> {
        let &[first, stride, _] = self.kinds.get(&kind)?;
        let wanted = match object {
            Object::Nothing => return Some(first),
            Object::Node(node) if !self.acts_on_edges(kind) => node,
            Object::Edge(edge) if self.acts_on_edges(kind) => edge,
            _ => return None,
        };
        let place = self.listed(kind, seen, env).iter().position(|&other| other == wanted);
        let place = place.map(|place| place as u32).or((!self.has_focus).then_some(wanted))?;
        Some(first + stride * place)
    }

    /// The numbers under `other` of one step's actions, given what each batch showed before it.
    /// Red's stay as they are.
    pub fn translate(&self, actions: &[u32], other: &Self, seen: [&Observations; 2]) -> Vec<u32> {
        let mut numbers = actions.to_vec();
        let views = |defender| Some((seen[0].defender(defender)?, seen[1].defender(defender)?));
        for (seat, (ours, theirs)) in (0..).map_while(views).enumerate() {
            for (env, row) in numbers.chunks_mut(self.seats).enumerate() {
                let (kind, object) = self.decode(row[seat], &ours, env);
                row[seat] = other.encode(kind, object, &theirs, env).unwrap_or(NO_NUMBER);
            }
        }
        numbers
    }
}
