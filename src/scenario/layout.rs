//! The sizes and offsets of an environment's record, observation row and actions.
//!
//! Each field of [`Layout`] reaches the shaders as a constant of the same name in capitals.

use super::actions::ActionKind;
use super::constants::shared_struct;
use super::fixes::FIX_SLOT;
use super::observation::{Observation, REWARD_TERMS};
use super::players::{RedView, Side};
use super::record::{HEADER, SLOT, TOTALS, ZONE_SUM, plane};
use super::red_layout::RedLayout;
use super::rules::{Attacker, NONE, Rules, Weigh};
use super::tables::Graph;
use super::trail::{ARC_COUNTERS, NODE_COUNTERS, TRAIL_NOTES};
use crate::{Error, Result};

/// The most places in the focus lists of all defenders together, which a GPU holds in fast memory.
const MAX_LISTED: u32 = 4096;
/// The largest row of observations of several defenders.
const MAX_ROW_BYTES: u64 = 1 << 30;
/// The most nodes that a `focus` observation may hold.
const MAX_FOCUS: u32 = 1024;
/// The largest `yt` observation, which about 2,000 nodes reach.
const MAX_YT_BYTES: u64 = 16 << 20;

/// What a batch produces beside the game itself.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outputs {
    pub side: Side,
    pub observation: Observation,
    pub masks: bool,
    /// Whether the defenders have no views, since a built-in policy plays them.
    pub hides_blue: bool,
    /// These three count only where red is an agent.
    pub red_observation: Observation,
    pub red_masks: bool,
    pub red_view: RedView,
    pub finals: bool,
    pub terms: bool,
    /// Whether the totals include the share of the nodes that are safe and connected.
    pub availability: bool,
    /// Whether episodes may start with nodes compromised or isolated.
    pub starts: bool,
    /// The edges that an environment may cut and the nodes that it may harden, together.
    pub fix_room: u32,
    /// Whether red's trail is followed, on the only graph.
    pub trails: bool,
    /// Whether each reset draws a graph from the pool.
    pub redraw_graphs: bool,
    /// The steps that one dispatch can play, all of whose rows are kept.
    pub fused_steps: u32,
    /// Whether to show and pay what release 0.1 did, as the datasets that it stored require: summaries
    /// of the whole network to every defender, and small amounts rounded however far.
    pub as_in_release_0_1: bool,
}

/// The sizes of a game that its rules and graphs don't give.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub defenders: u32,
    pub views: u32,
    pub zoned: bool,
    pub shares_at: u32,
    /// Where the tables have the arcs, and how many they are, if red's trail is followed.
    pub arcs_at: u32,
    pub arcs: u32,
}

shared_struct! {
    #[derive(Clone, Debug, PartialEq)]
    struct Layout {
        /// The nodes of the largest graph. Decoy slots follow them.
        nodes: u32,
        /// `nodes` and the slots.
        width: u32,
        /// Words of 32 nodes, and chunks of 16, that cover `width`.
        words: u32,
        chunks: u32,
        graphs: u32,
        redraw_graphs: bool,
        /// Where the tables have room for the running sums of the graphs' shares.
        shares_at: u32,
        starts: bool,
        /// Whether a node can be isolated, and whether one can raise a false alarm.
        isolation: bool,
        alarms: bool,
        /// Blue's actions in a step, and the views that they are chosen from: one each, or one for all.
        defenders: u32,
        views: u32,
        /// Whether each defender has only a part of the network.
        zoned: bool,
        /// Whether a defender's mean vulnerability and counts of neighbours tell nothing of other zones.
        zoned_summaries: bool,
        /// The actions of one step: each defender's, then red's if it is an agent.
        seats: u32,
        reports_for_red: bool,
        /// Whether distances to the goal, and the nodes furthest from the entry nodes, change in play.
        live_hops: bool,
        live_furthest: bool,

        /// A record: the header, the slots, the zones' scans, the focus lists, the single nodes, the
        /// planes, the map of chunks, the edited vulnerabilities and their bytes, the history of
        /// `ranked`, distances, and each zone's sum of vulnerabilities. These are offsets in words.
        scans_at: u32,
        focus_at: u32,
        singles_at: u32,
        planes_at: u32,
        map_at: u32,
        own_at: u32,
        bytes_at: u32,
        history_at: u32,
        work_at: u32,
        zone_sums_at: u32,
        /// What a user's own rules keep.
        hooks_at: u32,
        /// Last come red's trail, the plane of the nodes that have a fix, and the slots for fixes. So a
        /// record gets more room for those by growing at its end.
        trail_at: u32,
        fixed_at: u32,
        fixes_at: u32,
        record_words: u32,
        fix_room: u32,
        trails: bool,
        /// Where the tables have the arcs, and the counters of red's traffic that follow the actions'.
        arcs_at: u32,
        traffic_words: u32,

        actions: u32,
        decoy_actions: u32,
        /// The actions before the first node's: those on edges, scan and nothing.
        plain_actions: u32,
        /// The [`ActionKind`]s that each node has, four bits each, and how many they are.
        node_kinds: u64,
        kinds_a_node: u32,
        /// The same kinds, a bit each.
        node_kinds_on: u32,
        /// The places of the focus list, or 0 if there is none.
        focus: u32,
        /// Whether that list is the `ranked` layout's.
        is_ranked: bool,

        /// A defender's view: the body, then these, in quads of 16 bytes.
        scalars_at: u32,
        decoys_at: u32,
        list_at: u32,
        mask_at: u32,
        view_quads: u32,
        /// A row of observations: so many of those views, then red's if it is an agent.
        blue_views: u32,
        row_quads: u32,
        /// The flag of each line of the `bits` layout, four bits each.
        bit_flags: u32,
        /// Where each block of the `yt` vector ends.
        yt_ends: [u32; 12],
        finals: bool,
        availability: bool,
        masks: bool,
        fused_steps: u32,
        outcome_quads: u32,
        /// The layout of its body: 0 for `packed`, 1 `yt`, 2 `nodes`, 3 `focus`, 4 `bits` and 5 `ranked`.
        observation: Observation,
    }
}

/// The places of an observation's focus list, or 0.
pub(super) fn focus_of(observation: Observation) -> Result<u32> {
    match observation.places() {
        None => Ok(0),
        Some(count @ 1..=MAX_FOCUS) => Ok(count),
        Some(_) => {
            let cause = format!("{observation}: a list holds from 1 to {MAX_FOCUS} nodes");
            Err(Error::input("observation", cause))
        }
    }
}

/// A GPU writes sectors of two quads. The shortest views are written together.
pub(super) fn padded(quads: u32) -> u32 {
    if quads > 8 { quads.next_multiple_of(2) } else { quads }
}

impl Layout {
    pub(super) fn new(
        graphs: &[Graph],
        rules: &Rules,
        red: &RedLayout,
        Extent { defenders, views, zoned, shares_at, arcs_at, arcs }: Extent,
        outputs: Outputs,
    ) -> Result<Self> {
        use ActionKind::*;
        let most = |field: fn(&Graph) -> u32| graphs.iter().map(field).max().unwrap_or(0);
        let (blue, nodes) = (&rules.blue, most(|graph| graph.nodes));
        let width = nodes + blue.slots;
        let (words, chunks) = (width.div_ceil(32), width.div_ceil(16));
        let focus = focus_of(outputs.observation)?;
        if views * focus > MAX_LISTED {
            let cause = format!(
                "{defenders} defenders with {focus} places each list more than the limit of {MAX_LISTED} nodes"
            );
            return Err(Error::input("observation", cause));
        }
        let (has_red, alarms) =
            (rules.red.attacker == Attacker::Agent, rules.numbers.alarm_chance > 0);

        let isolation = blue.has(IsolateNode) || outputs.starts || rules.hooks.hooks_isolate;
        let seeks = rules.red.seeks_high_values;
        let aims = seeks
            || matches!(rules.red.aim, Weigh::ByLeastHops | Weigh::ByHops | Weigh::ByInverseHops);
        let (live_hops, live_furthest) = (
            seeks || aims && (isolation || blue.decoys || outputs.fix_room > 0),
            most(|graph| graph.furthest) > 0,
        );
        let scans_at = (HEADER + SLOT * if blue.decoys { blue.slots as usize } else { 0 }) as u32;
        let focus_at = scans_at + u32::from(zoned) * defenders;
        let singles_at = focus_at + views * focus + red.red_focus;
        let planes_at = (singles_at + plane::SINGLE.len() as u32).next_multiple_of(8);
        let map_at = planes_at + (plane::ALARM as u32 + u32::from(alarms)) * words;
        let own_at = (map_at + words).next_multiple_of(8);
        let is_ranked = matches!(outputs.observation, Observation::Ranked(_));
        let history_at = own_at + 12 * chunks;
        let work_at = history_at + u32::from(is_ranked) * 16 * chunks;
        // Room for distances even where none is needed yet: starting states can isolate nodes.
        let work = width * if live_furthest { 2 } else { u32::from(aims) };
        let (zone_sums_at, zoned_summaries) = (work_at + work, zoned && !outputs.as_in_release_0_1);
        let zone_sums = u32::from(zoned_summaries) * defenders * ZONE_SUM as u32;
        let Outputs { fix_room, trails, .. } = outputs;
        let hooks_at = (zone_sums_at + zone_sums).next_multiple_of(8);
        let trail_at = hooks_at + rules.hooks.hook_lines * words;
        let fixed_at = trail_at + u32::from(trails) * (TRAIL_NOTES as u32 + words + nodes);
        let fixes_at = fixed_at + u32::from(fix_room > 0) * words;

        let on_nodes = |kind: &ActionKind| blue.has(*kind) && kind.is_on_nodes(focus > 0);
        let kinds: Vec<_> = rules.own.blue_kinds().map(|(kind, _)| kind).filter(on_nodes).collect();
        let decoy_actions =
            if blue.edge_actions && focus == 0 { most(|graph| graph.edges) } else { 0 };
        let plain_actions =
            decoy_actions + u32::from(blue.has(Scan)) + u32::from(blue.has(DoNothing));
        let actions =
            (plain_actions + kinds.len() as u32 * if focus > 0 { focus } else { width }).max(1);

        let yt_ends =
            if outputs.observation == Observation::Yt { yt_ends(rules, width)? } else { [0; 12] };
        let (own_features, own_quads) = (rules.hooks.own_features, rules.hooks.feature_quads);
        let scalars_at = match outputs.observation {
            Observation::Packed => (2 + own_features) * chunks,
            Observation::Yt => yt_ends[11].div_ceil(4),
            Observation::Nodes => (3 + own_quads) * width,
            Observation::Focus(count) => 3 + (3 + own_quads) * count,
            Observation::Ranked(count) => 4 + (4 + own_quads) * count,
            Observation::Bits(flags) => flags.count * words.div_ceil(4),
        };
        let list_at = scalars_at + 1 + if blue.decoys { blue.slots.div_ceil(2) } else { 0 };
        let mask_at = list_at + focus.div_ceil(4);
        let view_quads = padded(mask_at + if outputs.masks { actions.div_ceil(16) } else { 0 });
        let blue_views = if outputs.hides_blue { 0 } else { views };
        let blue_bytes = 16 * u64::from(blue_views) * u64::from(view_quads);
        if views > 1 && blue_bytes > MAX_ROW_BYTES {
            let [size, limit] = [blue_bytes, MAX_ROW_BYTES].map(indicatif::HumanBytes);
            let cause = format!(
                "the views of {defenders} defenders take {size} for each environment, and the limit \
                 is {limit}; use focus:8"
            );
            return Err(Error::input("observation", cause));
        }
        let term_quads = defenders * REWARD_TERMS.len() as u32 / 4 + u32::from(has_red);
        Ok(Self {
            nodes,
            width,
            words,
            chunks,
            graphs: graphs.len() as u32,
            redraw_graphs: outputs.redraw_graphs,
            shares_at,
            starts: outputs.starts,
            isolation,
            alarms,
            defenders,
            views,
            zoned,
            zoned_summaries,
            seats: defenders + u32::from(has_red),
            reports_for_red: outputs.side == Side::Red,
            live_hops,
            live_furthest,
            scans_at,
            focus_at,
            singles_at,
            planes_at,
            map_at,
            own_at,
            bytes_at: own_at + 8 * chunks,
            history_at,
            work_at,
            zone_sums_at,
            hooks_at,
            trail_at,
            fixed_at,
            fixes_at,
            record_words: (fixes_at + FIX_SLOT as u32 * fix_room).next_multiple_of(8),
            fix_room,
            trails,
            arcs_at,
            traffic_words: u32::from(trails) * NODE_COUNTERS as u32 * nodes
                + ARC_COUNTERS as u32 * arcs,
            actions,
            decoy_actions,
            plain_actions,
            node_kinds: kinds.iter().rev().fold(0, |packed, &kind| packed << 4 | kind as u64),
            node_kinds_on: kinds.iter().map(|&kind| 1 << kind as u32).sum(),
            kinds_a_node: kinds.len() as u32,
            focus,
            is_ranked,
            scalars_at,
            decoys_at: scalars_at + 1,
            list_at,
            mask_at,
            view_quads,
            blue_views,
            row_quads: blue_views * view_quads + if has_red { red.red_quads } else { 0 },
            bit_flags: match outputs.observation {
                Observation::Bits(flags) => flags.numbers,
                _ => 0,
            },
            yt_ends,
            finals: outputs.finals,
            availability: outputs.availability,
            masks: outputs.masks,
            fused_steps: outputs.fused_steps.max(1),
            outcome_quads: 1 + if outputs.terms { term_quads } else { 0 },
            observation: outputs.observation,
        })
    }

    pub fn row_words(&self) -> usize {
        4 * self.row_quads as usize
    }

    pub fn outcome_words(&self) -> usize {
        4 * self.outcome_quads as usize
    }

    /// The shape of one defender's observation.
    pub fn shape(&self) -> Vec<usize> {
        match self.observation {
            Observation::Packed => {
                vec![(self.scalars_at / self.chunks) as usize, self.width as usize]
            }
            Observation::Yt => vec![self.yt_ends[11] as usize],
            Observation::Nodes => {
                vec![self.width as usize, (4 * self.scalars_at / self.width) as usize]
            }
            Observation::Focus(_) | Observation::Ranked(_) => vec![4 * self.scalars_at as usize],
            Observation::Bits(flags) => vec![flags.count as usize, self.width.div_ceil(8) as usize],
        }
    }

    /// The bytes of the record, the observation rows, the outcome, the totals and the actions.
    pub fn bytes_an_env(&self) -> u64 {
        let rows = (self.row_words() + self.outcome_words()) * self.fused_steps as usize;
        let finals = self.row_words() * usize::from(self.finals);
        4 * (self.record_words as usize + rows + finals + TOTALS + self.seats as usize) as u64
    }

    /// The kind of the `index`th action of each node.
    pub fn node_kind(&self, index: u32) -> ActionKind {
        ActionKind::numbered((self.node_kinds >> (4 * index) & 15) as u32)
            .unwrap_or(ActionKind::DoNothing)
    }

    /// The number of an action on a node, or on a place in the focus list, or [`NONE`].
    pub fn node_action(&self, kind: ActionKind, place: u32) -> u32 {
        let index = (0..self.kinds_a_node).find(|&index| self.node_kind(index) == kind);
        index.map_or(NONE, |index| self.plain_actions + place * self.kinds_a_node + index)
    }
}

fn yt_ends(rules: &Rules, width: u32) -> Result<[u32; 12]> {
    let (shown, m) = (&rules.shown, u64::from(width));
    let blocks = [
        (shown.show_links, m * m),
        (shown.show_isolated_block, m),
        (shown.show_seen, m),
        (shown.show_vulnerability, m),
        (shown.show_mean, 1),
        (shown.show_connectivity, 1),
        (shown.show_attacking, m),
        (shown.show_attacked, m),
        (shown.show_entry, m),
        (shown.show_high_value, m),
        (shown.show_goal, m),
        (shown.show_skill, 1),
    ];
    let mut end = 0;
    let ends = blocks.map(|(on, length)| {
        end += if on { length } else { 0 };
        end as u32
    });
    if 4 * end > MAX_YT_BYTES {
        let [size, limit, packed] = [4 * end, MAX_YT_BYTES, 2 * m].map(indicatif::DecimalBytes);
        let cause = format!(
            "yt takes {size} for each environment on {width} nodes, and the limit is {limit}; \
             use packed ({packed}), nodes or focus:32, or switch off observation_space.node_connections"
        );
        return Err(Error::input("observation", cause));
    }
    Ok(ends)
}
