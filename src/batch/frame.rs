//! What a step produced, as ndarray views of the memory that the device wrote.

use std::sync::Arc;

use bytemuck::Pod;
use ndarray::{
    Array1, ArrayView, ArrayView1, ArrayView2, ArrayView3, Dimension, IntoDimension, ShapeBuilder,
};

use crate::backend::Block;
use crate::scenario::Scenario;
use crate::scenario::layout::{LOST, Layout, Observation, REWARD_TERMS, WON};

/// A view of `words`, from word `start` on, with strides counted in elements.
fn view<T: Pod, D: Dimension>(
    words: &[u32],
    start: u32,
    shape: impl IntoDimension<Dim = D>,
    strides: impl IntoDimension<Dim = D>,
) -> ArrayView<'_, T, D> {
    let shape = shape.into_dimension();
    let elements = bytemuck::cast_slice(words.get(start as usize..).unwrap_or_default());
    let strides = if shape.size() == 0 { D::zeros(shape.ndim()) } else { strides.into_dimension() };
    ArrayView::from_shape(shape.strides(strides), elements).expect("the layout sized these rows")
}

/// The observations of some environments. They stay as they are, however the batch goes on.
///
/// Rows are padded to 16 bytes, so the views are not contiguous.
#[derive(Clone)]
pub struct Observations {
    scenario: Arc<Scenario>,
    envs: usize,
    rows: Block,
}

impl Observations {
    pub(crate) fn new(scenario: Arc<Scenario>, envs: usize, rows: Block) -> Self {
        Self { scenario, envs, rows }
    }

    fn layout(&self) -> &Layout {
        &self.scenario.layout
    }

    /// The rows as they lie in memory, padding included.
    pub fn words(&self) -> &[u32] {
        &(*self.rows).as_ref()[..self.envs * self.layout().row_words()]
    }

    fn table<T: Pod>(&self, quad: u32, columns: usize) -> ArrayView2<'_, T> {
        let stride = 4 * self.layout().row_words() / size_of::<T>();
        view(self.words(), 4 * quad, (self.envs, columns), (stride, 1))
    }

    fn scalar<T: Pod>(&self, index: u32) -> ArrayView1<'_, T> {
        view(
            self.words(),
            4 * self.layout().scalars_at + index,
            self.envs,
            self.layout().row_words(),
        )
    }

    /// `[envs, 2, nodes + slots]`, under [`Observation::Packed`]. From the lowest bit, row 0 has:
    /// seen, attacked, attacking, high value, entry, isolated, target, present. Row 1 is `255 v`.
    pub fn packed(&self) -> Option<ArrayView3<'_, u8>> {
        let layout = self.layout();
        let strides = (4 * layout.row_words(), 16 * layout.chunks as usize, 1);
        (layout.observation == Observation::Packed)
            .then(|| view(self.words(), 0, (self.envs, 2, layout.width as usize), strides))
    }

    /// `[envs, length]`, under [`Observation::Yt`] and [`Observation::Focus`].
    pub fn flat(&self) -> Option<ArrayView2<'_, f32>> {
        match self.layout().shape()[..] {
            [length] => Some(self.table(0, length)),
            _ => None,
        }
    }

    /// `[envs, nodes + slots, features]`, under [`Observation::Nodes`].
    pub fn nodes(&self) -> Option<ArrayView3<'_, f32>> {
        let (layout, features) = (self.layout(), crate::NODE_FEATURES.len());
        let shape = (self.envs, layout.width as usize, features);
        (layout.observation == Observation::Nodes)
            .then(|| view(self.words(), 0, shape, (layout.row_words(), features, 1)))
    }

    /// The mean vulnerability of the present nodes, or 0 if the game mode hides it.
    pub fn mean_vulnerability(&self) -> ArrayView1<'_, f32> {
        self.scalar(0)
    }

    /// YT's connectivity of the network, or 0 if the game mode hides it.
    pub fn connectivity(&self) -> ArrayView1<'_, f32> {
        self.scalar(1)
    }

    /// Red's skill, or 0 if the game mode hides it.
    pub fn red_skill(&self) -> ArrayView1<'_, f32> {
        self.scalar(2)
    }

    /// Which network of the pool is in play.
    pub fn graph(&self) -> ArrayView1<'_, u32> {
        self.scalar(3)
    }

    /// `[envs, slots, 2]`: the ends of each decoy's edge, or -1. It has no slots if decoys are off.
    pub fn decoy_edges(&self) -> ArrayView3<'_, i32> {
        let (layout, blue) = (self.layout(), &self.scenario.rules.blue);
        let slots = if blue.decoys { blue.slots as usize } else { 0 };
        view(self.words(), 4 * layout.decoys_at, (self.envs, slots, 2), (layout.row_words(), 2, 1))
    }

    /// `[envs, K]`: the node at each place of the list, or -1, under [`Observation::Focus`].
    pub fn focus_nodes(&self) -> Option<ArrayView2<'_, i32>> {
        let layout = self.layout();
        (layout.focus > 0).then(|| self.table(layout.list_at, layout.focus as usize))
    }

    /// `[envs, actions]`: 1 where an action would do something, if the batch makes masks.
    pub fn action_masks(&self) -> Option<ArrayView2<'_, u8>> {
        let layout = self.layout();
        layout.has_masks().then(|| self.table(layout.mask_at, layout.actions as usize))
    }
}

/// Everything from one step or reset. It stays as it is, however the batch goes on.
#[derive(Clone)]
pub struct Frame {
    observations: Observations,
    outcomes: Block,
}

impl Frame {
    pub(crate) fn new(scenario: Arc<Scenario>, envs: usize, rows: Block, outcomes: Block) -> Self {
        Self { observations: Observations::new(scenario, envs, rows), outcomes }
    }

    /// The outcomes as they lie in memory.
    pub fn outcome_words(&self) -> &[u32] {
        &(*self.outcomes).as_ref()
            [..self.observations.envs * self.observations.layout().outcome_words()]
    }

    fn column<T: Pod>(&self, index: u32) -> ArrayView1<'_, T> {
        view(
            self.outcome_words(),
            index,
            self.observations.envs,
            self.observations.layout().outcome_words(),
        )
    }

    /// What blue sees now.
    pub fn observations(&self) -> &Observations {
        &self.observations
    }

    /// The step's rewards.
    pub fn rewards(&self) -> ArrayView1<'_, f32> {
        self.column(0)
    }

    /// Where blue has lost.
    pub fn terminated(&self) -> Array1<bool> {
        self.column::<u32>(1).mapv(|ending| ending == LOST)
    }

    /// Where the episode has reached `max_steps`.
    pub fn truncated(&self) -> Array1<bool> {
        self.column::<u32>(1).mapv(|ending| ending == WON)
    }

    /// The return of each episode that this step ended, and 0 elsewhere.
    pub fn episode_returns(&self) -> ArrayView1<'_, f32> {
        self.column(2)
    }

    /// The length of each episode that this step ended, and 0 elsewhere.
    pub fn episode_lengths(&self) -> ArrayView1<'_, u32> {
        self.column(3)
    }

    /// `[envs, terms]`, in the order of [`REWARD_TERMS`], if the batch reports them.
    pub fn reward_terms(&self) -> Option<ArrayView2<'_, i32>> {
        let (envs, stride) = (self.observations.envs, self.observations.layout().outcome_words());
        (stride > 4).then(|| view(self.outcome_words(), 4, (envs, REWARD_TERMS.len()), (stride, 1)))
    }
}
