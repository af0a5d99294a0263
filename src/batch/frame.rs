//! What a step produced, as ndarray views of the memory that the device wrote.

use std::sync::Arc;

use ndarray::{Array1, ArrayView, ArrayView1, ArrayView2, ArrayView3, Dimension};

use crate::backend::Block;
use crate::scenario::fields::Fields;

const ALWAYS: &str = "every layout has this field";

/// The observations of some environments. They stay as they are, however the batch goes on.
///
/// Rows are padded to 16 bytes, so the views are not contiguous.
#[derive(Clone)]
pub struct Observations {
    fields: Arc<Fields>,
    envs: usize,
    rows: Block,
}

impl Observations {
    pub(crate) fn new(fields: Arc<Fields>, envs: usize, rows: Block) -> Self {
        Self { fields, envs, rows }
    }

    /// The rows as they lie in memory, padding included.
    pub fn words(&self) -> &[u32] {
        &(*self.rows).as_ref()[..self.envs * self.fields.observation_bytes / 4]
    }

    fn view<T: bytemuck::Pod, D: Dimension>(&self, name: &str) -> Option<ArrayView<'_, T, D>> {
        self.fields.get(name)?.view(self.words(), self.fields.observation_bytes)
    }

    /// `[envs, 2, nodes + slots]`, under [`Observation::Packed`](crate::Observation::Packed). From the lowest bit, row 0 has:
    /// seen, attacked, attacking, high value, entry, isolated, target, present. Row 1 is `255 v`.
    pub fn packed(&self) -> Option<ArrayView3<'_, u8>> {
        self.view("observation")
    }

    /// `[envs, length]`, under [`Observation::Yt`](crate::Observation::Yt) and [`Observation::Focus`](crate::Observation::Focus).
    pub fn flat(&self) -> Option<ArrayView2<'_, f32>> {
        self.view("observation")
    }

    /// `[envs, nodes + slots, features]`, under [`Observation::Nodes`](crate::Observation::Nodes).
    pub fn nodes(&self) -> Option<ArrayView3<'_, f32>> {
        self.view("observation")
    }

    /// The mean vulnerability of the present nodes, or 0 if the game mode hides it.
    pub fn mean_vulnerability(&self) -> ArrayView1<'_, f32> {
        self.view("mean_vulnerability").expect(ALWAYS)
    }

    /// YT's connectivity of the network, or 0 if the game mode hides it.
    pub fn connectivity(&self) -> ArrayView1<'_, f32> {
        self.view("connectivity").expect(ALWAYS)
    }

    /// Red's skill, or 0 if the game mode hides it.
    pub fn red_skill(&self) -> ArrayView1<'_, f32> {
        self.view("red_skill").expect(ALWAYS)
    }

    /// Which network of the pool is in play.
    pub fn graph(&self) -> ArrayView1<'_, u32> {
        self.view("graph").expect(ALWAYS)
    }

    /// `[envs, slots, 2]`: the ends of each decoy's edge, or -1. It has no slots if decoys are off.
    pub fn decoy_edges(&self) -> ArrayView3<'_, i32> {
        self.view("decoy_edges").expect(ALWAYS)
    }

    /// `[envs, K]`: the node at each place of the list, or -1, under [`Observation::Focus`](crate::Observation::Focus).
    pub fn focus_nodes(&self) -> Option<ArrayView2<'_, i32>> {
        self.view("focus_nodes")
    }

    /// `[envs, actions]`: 1 where an action would do something, if the batch makes masks.
    pub fn action_masks(&self) -> Option<ArrayView2<'_, u8>> {
        self.view("action_mask")
    }
}

/// Everything from one step or reset. It stays as it is, however the batch goes on.
#[derive(Clone)]
pub struct Frame {
    observations: Observations,
    outcomes: Block,
}

impl Frame {
    pub(crate) fn new(fields: Arc<Fields>, envs: usize, rows: Block, outcomes: Block) -> Self {
        Self { observations: Observations::new(fields, envs, rows), outcomes }
    }

    /// The outcomes as they lie in memory.
    pub fn outcome_words(&self) -> &[u32] {
        &(*self.outcomes).as_ref()
            [..self.observations.envs * self.observations.fields.outcome_bytes / 4]
    }

    fn view<T: bytemuck::Pod, D: Dimension>(&self, name: &str) -> Option<ArrayView<'_, T, D>> {
        let fields = &self.observations.fields;
        fields.get(name)?.view(self.outcome_words(), fields.outcome_bytes)
    }

    /// What blue sees now.
    pub fn observations(&self) -> &Observations {
        &self.observations
    }

    /// The step's rewards.
    pub fn rewards(&self) -> ArrayView1<'_, f32> {
        self.view("reward").expect(ALWAYS)
    }

    /// Where blue has lost.
    pub fn terminated(&self) -> Array1<bool> {
        self.view("terminated").expect(ALWAYS).mapv(|flag: u8| flag != 0)
    }

    /// Where the episode has reached `max_steps`.
    pub fn truncated(&self) -> Array1<bool> {
        self.view("truncated").expect(ALWAYS).mapv(|flag: u8| flag != 0)
    }

    /// The return of each episode that this step ended, and 0 elsewhere.
    pub fn episode_returns(&self) -> ArrayView1<'_, f32> {
        self.view("episode_return").expect(ALWAYS)
    }

    /// The length of each episode that this step ended, and 0 elsewhere.
    pub fn episode_lengths(&self) -> ArrayView1<'_, u32> {
        self.view("episode_length").expect(ALWAYS)
    }

    /// `[envs, terms]`, in the order of [`REWARD_TERMS`](crate::REWARD_TERMS), if the batch reports them.
    pub fn reward_terms(&self) -> Option<ArrayView2<'_, i32>> {
        self.view("reward_terms")
    }
}
