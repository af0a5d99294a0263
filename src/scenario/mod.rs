//! A game mode on its networks, lowered to the integers that both back ends play from.

pub(crate) mod actions;
pub(crate) mod constants;
pub(crate) mod draws;
pub(crate) mod fields;
pub(crate) mod fixes;
pub(crate) mod hooks;
pub(crate) mod launch;
pub(crate) mod layout;
pub(crate) mod lower;
pub(crate) mod observation;
mod placing;
pub(crate) mod players;
mod precision;
pub(crate) mod record;
pub(crate) mod red_layout;
pub(crate) mod reward;
pub(crate) mod rules;
pub(crate) mod stored;
pub(crate) mod tables;
pub(crate) mod trail;
pub(crate) mod varying;

use std::sync::Arc;

pub(crate) use placing::Chosen;

use self::hooks::OwnRules;
use self::layout::{Extent, Layout, Outputs};
use self::lower::Lowering;
use self::observation::Observation;
use self::players::{Players, Side};
use self::record::Header;
use self::red_layout::RedLayout;
use self::reward::{Sizes, Weights};
use self::rules::{NONE, Numbers, Rules};
use self::tables::Tables;
use self::varying::Varying;
use crate::Result;
use crate::game::{GameMode, RuleSet};
use crate::network::{Dice, Network};

#[derive(Debug)]
pub(crate) struct Scenario {
    pub rules: Rules,
    pub varying: Arc<Varying>,
    pub tables: Arc<Tables>,
    pub layout: Layout,
    pub red: RedLayout,
    /// Identifies the game, whatever is observed of it. States move only between equal games.
    pub fingerprint: u64,
    /// As in `Placed`, on any of the networks.
    pub drawn_once: [bool; 3],
    extent: Extent,
    outputs: Outputs,
}

/// A game as its user gave it.
#[derive(Clone, Copy)]
pub(crate) struct Written<'a> {
    pub networks: &'a [Network],
    pub mode: &'a GameMode,
    pub chosen: Chosen<'a>,
    pub players: Players,
    /// The user's own reward, as weights of terms.
    pub reward: Option<&'a [(String, f64)]>,
    pub own: &'a OwnRules,
    /// The seed of the draws at loading.
    pub seed: u64,
}

impl Scenario {
    /// Lowers the game, and adds to `warnings`.
    pub fn new(written: Written, outputs: Outputs, warnings: &mut Vec<String>) -> Result<Self> {
        let Written { networks, mode, chosen, players, reward, own, seed } = written;
        let set = mode.rules();
        // Where every episode draws for itself, the seed must not even change the fingerprint.
        let seed = if placing::draws_unstated(mode) { 0 } else { seed };
        let lowering = Lowering { mode, set, attacker: players.attacker };
        let mut rules = lowering.rules(Weights::of(reward, own)?)?;
        own.join(&mut rules, outputs, warnings)?;
        let defenders = players.count_defenders(networks)?;
        let views = defenders / players.actions_per_step;
        let zoned = views > 1 && !players.shared_zones;
        let (mut tables, mut drawn_once) = (Tables::new(), [false; 3]);
        let varying = Varying::new(lowering, &rules, &mut tables)?;
        let shares_at = tables.push(networks.iter().filter(|_| outputs.redraw_graphs).map(|_| 0));
        for (index, network) in (0u64..).zip(networks) {
            // Apart from the generators' streams, which start at small seeds too.
            let dice = Dice::new(xxhash_rust::xxh3::xxh3_64_with_seed(&index.to_le_bytes(), seed));
            let placed = placing::place(network, mode, chosen, dice, warnings)?;
            drawn_once = std::array::from_fn(|what| drawn_once[what] || placed.drawn_once[what]);
            let in_yt_order = outputs.observation == Observation::Yt && set != RuleSet::Yt1;
            let zones = if zoned {
                players.zones(network, defenders, !outputs.as_in_release_0_1)?
            } else {
                Vec::new()
            };
            tables.add(network, &placed, mode, &rules, in_yt_order, &zones)?;
            if let Observation::Ranked(_) = outputs.observation {
                tables.add_standings(network)?;
            }
        }
        let followed = networks.first().filter(|_| outputs.trails);
        let arcs_at = followed.map_or(0, |network| tables.push(trail::table(network)));
        let arcs = followed.map_or(0, |network| network.incoming().count() as u32);
        let extent = Extent { defenders, views, zoned, shares_at, arcs_at, arcs };
        let red = RedLayout::new(&tables.graphs, &rules, outputs)?;
        let layout = Layout::new(&tables.graphs, &rules, &red, extent, outputs)?;
        if !outputs.as_in_release_0_1 {
            precision::check(mode, networks, &rules)?;
        }
        if let Some(terms) = reward {
            let sizes = Sizes::new(&rules, mode, networks, &layout);
            rules.weights = Weights::fitted(terms, own, &sizes, outputs.as_in_release_0_1)?;
        }
        let fingerprint = fingerprint(&rules, &tables, &layout);
        let (varying, tables) = (Arc::new(varying), Arc::new(tables));
        Ok(Self { rules, varying, tables, layout, red, fingerprint, drawn_once, extent, outputs })
    }

    /// The same game, in the same buffers, with starting states switched on.
    pub fn with_starts(&self) -> Result<Self> {
        self.with_outputs(Outputs { starts: true, ..self.outputs })
    }

    /// The same game, in the same buffers, whose totals include availability.
    pub fn with_availability(&self) -> Result<Self> {
        self.with_outputs(Outputs { availability: true, ..self.outputs })
    }

    /// The same game, in records that are longer by slots for so many fixes.
    pub fn with_fix_room(&self, fix_room: u32) -> Result<Self> {
        self.with_outputs(Outputs { fix_room, ..self.outputs })
    }

    fn with_outputs(&self, outputs: Outputs) -> Result<Self> {
        let layout =
            Layout::new(&self.tables.graphs, &self.rules, &self.red, self.extent, outputs)?;
        Ok(Self {
            rules: self.rules.clone(),
            varying: self.varying.clone(),
            tables: self.tables.clone(),
            red: self.red.clone(),
            layout,
            outputs,
            ..*self
        })
    }

    /// The side that the caller plays.
    pub fn side(&self) -> Side {
        self.outputs.side
    }

    /// The places of a side's actions among those of one step.
    pub fn seats(&self, side: Side) -> std::ops::Range<usize> {
        let [defenders, seats] = [self.layout.defenders, self.layout.seats].map(|n| n as usize);
        match side {
            Side::Blue => 0..defenders,
            Side::Red => defenders..seats,
            Side::Both => 0..seats,
        }
    }

    /// The observations that one side gets in each environment.
    pub fn views(&self, side: Side) -> usize {
        if side == Side::Red { 1 } else { self.layout.views as usize }
    }

    /// The numbers that an environment's episode is played by.
    pub fn numbers(&self, env: &Header) -> Numbers {
        self.varying.numbers(self.rules.numbers, &self.tables.words, env)
    }
}

/// Hashes what a saved state depends on: the graphs, their loaded values and zones, and the decoy slots.
fn fingerprint(rules: &Rules, tables: &Tables, layout: &Layout) -> u64 {
    let mut hash = xxhash_rust::xxh3::Xxh3::new();
    let mut add = |words: &[u32]| hash.update(bytemuck::cast_slice(words));
    add(&[layout.width, layout.nodes, rules.blue.decoys.into()]);
    for graph in &tables.graphs {
        let table = |offset: u32, length: u32| &tables.words[offset as usize..][..length as usize];
        let starts = table(graph.out_rows, graph.nodes + 1);
        add(&starts.iter().map(|start| start - starts[0]).collect::<Vec<_>>());
        add(table(starts[0], starts[graph.nodes as usize] - starts[0]));
        add(table(graph.vulnerabilities, graph.nodes.div_ceil(2)));
        add(&[
            graph.lower,
            graph.upper,
            graph.entry_draws,
            graph.high_value_draws,
            graph.redraw_vulnerabilities,
        ]);
        add(table(graph.entry, graph.nodes.div_ceil(32)));
        add(table(graph.high_value, graph.nodes.div_ceil(32)));
        if graph.stated != NONE {
            add(table(graph.stated, graph.nodes.div_ceil(32)));
        }
        if layout.zoned {
            add(table(graph.zones, layout.defenders * graph.nodes.div_ceil(32)));
        }
    }
    hash.digest()
}
