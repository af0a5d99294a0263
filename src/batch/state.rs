//! The truth, which blue never sees whole.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use ndarray::{Array1, Array2, Array3, Axis};

use super::Batch;
use crate::Result;
use crate::host::bits::members;
use crate::scenario::Scenario;
use crate::scenario::fields::Dtype;
use crate::scenario::record::plane::*;
use crate::scenario::record::{Header, Record};
use crate::scenario::rules::{Numbers, UNIT};

/// The true state of some environments. Arrays of nodes are `[envs, nodes + slots]`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// Red holds the node.
    pub compromised: Array2<bool>,
    /// Blue knows that.
    pub seen: Array2<bool>,
    /// The node is cut off.
    pub isolated: Array2<bool>,
    /// Red can attack the node from outside.
    pub entry: Array2<bool>,
    /// The node is of high value.
    pub high_value: Array2<bool>,
    /// The node is the game mode's target.
    pub target: Array2<bool>,
    /// The node is one of the network's, or a placed decoy.
    pub present: Array2<bool>,
    /// An attack on the node was detected in the last step.
    pub attacked: Array2<bool>,
    /// An attack from the node was detected in the last step.
    pub attacking: Array2<bool>,
    /// The node has raised a false alarm, which blue takes for `seen`.
    pub alarm: Array2<bool>,
    /// The defender whose zone has the node, or -1 if it is not present. It is 0 where all share the network.
    pub defender: Array2<i32>,
    /// From 0 to 1.
    pub vulnerability: Array2<f32>,
    /// `[envs, slots, 2]`: the ends of each decoy's edge, or -1.
    pub decoy_edges: Array3<i32>,
    /// The node that red is on, or -1.
    pub red_location: Array1<i32>,
    /// Red's ordinary skill.
    pub red_skill: Array1<f32>,
    /// Red's stock of zero days.
    pub zero_days: Array1<u32>,
    /// The steps taken in this episode.
    pub step: Array1<u32>,
    /// The episodes started before this one, since the last seed.
    pub episode: Array1<u32>,
    /// Which network of the pool is in play.
    pub graph: Array1<u32>,
    /// Each field of the user's own rules, by its name, in the file's order.
    pub own: IndexMap<String, Array2<u8>>,
    /// The value in this episode of each setting that varies, by its path.
    pub settings: BTreeMap<String, Array1<f64>>,
}

/// One of a state's arrays, as plain bytes.
#[doc(hidden)]
#[derive(serde::Serialize)]
pub struct Array {
    pub name: &'static str,
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

impl State {
    #[doc(hidden)]
    pub fn into_arrays(self) -> Vec<Array> {
        macro_rules! arrays {
            ($($dtype:ident: $($name:ident)+;)+) => {
                vec![$($(Array {
                    name: stringify!($name),
                    dtype: Dtype::$dtype,
                    shape: self.$name.shape().to_vec(),
                    bytes: bytemuck::cast_slice(&self.$name.into_raw_vec_and_offset().0).to_vec(),
                }),+),+]
            };
        }
        arrays! {
            Bool: compromised seen isolated entry high_value target present attacked attacking alarm;
            Float32: vulnerability red_skill;
            Int32: decoy_edges red_location zero_days step episode graph defender;
        }
    }
}

/// One environment: its header, ten flags and the vulnerability of each node, its decoys, and its own fields.
struct Truth(Header, Vec<(u16, u16)>, Vec<[u32; 4]>, Vec<u8>);

const PLANES: [usize; 7] = [COMPROMISED, SEEN, ISOLATED, ENTRY, HIGH_VALUE, ATTACKED, ATTACKING];
const TARGET_FLAG: usize = 7;
const PRESENT_FLAG: usize = 8;
const ALARM_FLAG: usize = 9;

fn truth(scenario: &Scenario, record: Record) -> Truth {
    let (env, layout) = (*record.header(), &scenario.layout);
    let graph = &scenario.tables.graphs[env.graph as usize];
    let loaded: &[u16] =
        bytemuck::cast_slice(&scenario.tables.words[graph.vulnerabilities as usize..]);
    let mut nodes: Vec<_> =
        loaded[..graph.nodes as usize].iter().map(|&units| (1 << PRESENT_FLAG, units)).collect();
    nodes.resize(layout.width as usize, (0, 0));
    for node in members(record.plane(EDITED)).map(|node| node as usize) {
        nodes[node] = (1 << PRESENT_FLAG, record.own_vulnerabilities()[node]);
    }
    for (flag, plane) in PLANES.into_iter().enumerate() {
        members(record.plane(plane)).for_each(|node| nodes[node as usize].0 |= 1 << flag);
    }
    members(record.alarms()).for_each(|node| nodes[node as usize].0 |= 1 << ALARM_FLAG);
    if let Some(goal) = nodes.get_mut(graph.goal as usize) {
        goal.0 |= 1 << TARGET_FLAG;
    }
    let fields = bytemuck::cast_slice(record.fields(scenario.rules.hooks.own_fields));
    Truth(env, nodes, record.decoys().collect(), fields.to_vec())
}

fn defenders(scenario: &Scenario, all: &[Truth]) -> Array2<i32> {
    let Scenario { layout, tables, .. } = scenario;
    let mut defenders = Array2::from_elem((all.len(), layout.width as usize), -1);
    for (mut row, Truth(env, _, decoys, _)) in defenders.rows_mut().into_iter().zip(all) {
        let graph = &tables.graphs[env.graph as usize];
        row.slice_mut(ndarray::s![..graph.nodes as usize]).fill(0);
        let zones = tables.words.get(graph.zones as usize..).unwrap_or_default();
        for (defender, zone) in
            (0..layout.defenders as i32).zip(zones.chunks(graph.nodes.div_ceil(32) as usize))
        {
            members(zone).for_each(|node| row[node as usize] = defender);
        }
        (layout.nodes as usize..).zip(decoys).for_each(|(node, decoy)| row[node] = decoy[3] as i32);
    }
    defenders
}

fn settings(scenario: &Scenario, all: &[Truth]) -> BTreeMap<String, Array1<f64>> {
    let mut settings = BTreeMap::<_, Vec<_>>::new();
    for (path, value) in all.iter().flat_map(|truth| scenario.varying.values(&truth.0)) {
        settings.entry(path).or_default().push(value);
    }
    settings.into_iter().map(|(path, values)| (path.to_owned(), values.into())).collect()
}

impl Batch {
    /// The numbers that an environment's episode is played by.
    pub(crate) fn numbers_of(&mut self, env: usize) -> Result<Numbers> {
        let (scenario, mut found) = (self.game.scenario.clone(), Numbers::default());
        self.map_records(&[env], |record| scenario.numbers(record.header()), |own| found = own)?;
        Ok(found)
    }

    /// Reads the true state of every environment.
    pub fn state(&mut self) -> Result<State> {
        self.state_of(&(0..self.envs).collect::<Vec<_>>())
    }

    /// Reads the true state of `envs`, in that order.
    pub fn state_of(&mut self, envs: &[usize]) -> Result<State> {
        let (scenario, mut all) = (self.game.scenario.clone(), Vec::new());
        self.map_records(envs, |record| truth(&scenario, record), |truth| all.push(truth))?;
        let shape = (envs.len(), scenario.layout.width as usize);
        let flag = |flag: usize| {
            Array2::from_shape_fn(shape, |(env, node)| all[env].1[node].0 >> flag & 1 == 1)
        };
        let scalar = |field: fn(&Header) -> u32| {
            all.iter().map(|truth| field(&truth.0)).collect::<Array1<u32>>()
        };
        let mut decoy_edges =
            Array3::from_elem((envs.len(), scenario.rules.blue.slots as usize, 2), -1);
        for (mut slots, truth) in decoy_edges.axis_iter_mut(Axis(0)).zip(&all) {
            let ends = truth.2.iter().flat_map(|decoy| &decoy[..2]);
            slots.iter_mut().zip(ends).for_each(|(out, &end)| *out = end as i32);
        }
        let [
            compromised,
            seen,
            isolated,
            entry,
            high_value,
            attacked,
            attacking,
            target,
            present,
            alarm,
        ] = std::array::from_fn(flag);
        let skill = |Truth(env, ..): &Truth| {
            env.own_skill.checked_sub(1).unwrap_or(scenario.numbers(env).skill) as f32 / UNIT as f32
        };
        let field = |(name, line): (&String, usize)| {
            let start = 32 * line * scenario.layout.words as usize;
            (name.clone(), Array2::from_shape_fn(shape, |(env, node)| all[env].3[start + node]))
        };
        Ok(State {
            own: scenario.rules.own.fields().iter().zip(0..).map(field).collect(),
            compromised,
            seen,
            isolated,
            entry,
            high_value,
            target,
            present,
            attacked,
            attacking,
            alarm,
            defender: defenders(&scenario, &all),
            settings: settings(&scenario, &all),
            vulnerability: Array2::from_shape_fn(shape, |(env, node)| {
                f32::from(all[env].1[node].1) / UNIT as f32
            }),
            decoy_edges,
            red_location: scalar(|env| env.location).mapv(u32::cast_signed),
            red_skill: all.iter().map(skill).collect(),
            zero_days: scalar(|env| env.stock),
            step: scalar(|env| env.t),
            episode: scalar(|env| env.episode),
            graph: scalar(|env| env.graph),
        })
    }
}
