//! Where each array lies in the rows of observations and outcomes. Rust's views, Python's arrays,
//! recordings and the shared ring all read rows through this one description.

use bytemuck::Pod;
use ndarray::{ArrayView, Dimension, IxDyn, ShapeBuilder};
use serde::{Deserialize, Serialize};

use super::Scenario;
use super::layout::{Observation, REWARD_TERMS};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[doc(hidden)]
pub enum Dtype {
    Bool,
    Uint8,
    Int32,
    Float32,
}

impl Dtype {
    pub fn bytes(self) -> usize {
        if matches!(self, Self::Bool | Self::Uint8) { 1 } else { 4 }
    }
}

/// One environment's part of an array. The offset and strides count bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Field {
    pub name: String,
    pub dtype: Dtype,
    pub offset: usize,
    pub shape: Vec<usize>,
    pub strides: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fields {
    pub observation_bytes: usize,
    pub observation_fields: Vec<Field>,
    pub outcome_bytes: usize,
    pub outcome_fields: Vec<Field>,
}

impl Field {
    fn new(name: &str, dtype: Dtype, offset: u32, shape: &[usize]) -> Self {
        let stride = |axis: usize| dtype.bytes() * shape[axis + 1..].iter().product::<usize>();
        let strides = (0..shape.len()).map(stride).collect();
        Self {
            name: name.to_owned(),
            dtype,
            offset: offset as usize,
            shape: shape.to_vec(),
            strides,
        }
    }

    pub fn bytes(&self) -> usize {
        self.dtype.bytes() * self.shape.iter().product::<usize>()
    }

    /// The array over all rows, or `None` if it has another number of axes or size of element.
    pub fn view<'a, T: Pod, D: Dimension>(
        &self,
        words: &'a [u32],
        row_bytes: usize,
    ) -> Option<ArrayView<'a, T, D>> {
        let size = Some(size_of::<T>()).filter(|&size| size == self.dtype.bytes())?;
        let shape = IxDyn(&[&[4 * words.len() / row_bytes], &self.shape[..]].concat());
        let strides = [&[row_bytes], &self.strides[..]].concat().into_iter();
        let strides = strides.map(|bytes| if shape.size() == 0 { 0 } else { bytes / size });
        let strides = IxDyn(&strides.collect::<Vec<_>>());
        let elements = bytemuck::cast_slice(words).get(self.offset / size..).unwrap_or_default();
        ArrayView::from_shape(shape.strides(strides), elements).ok()?.into_dimensionality().ok()
    }
}

impl Fields {
    pub fn of(scenario: &Scenario) -> Self {
        use Dtype::*;
        let (layout, blue) = (&scenario.layout, &scenario.rules.blue);
        let mut body = Field::new("observation", Float32, 0, &layout.shape());
        if layout.observation == Observation::Packed {
            (body.dtype, body.strides) = (Uint8, vec![16 * layout.chunks as usize, 1]);
        }
        let (scalars, slots) = (16 * layout.scalars_at, if blue.decoys { blue.slots } else { 0 });
        let focus = Field::new("focus_nodes", Int32, 16 * layout.list_at, &[layout.focus as usize]);
        let mask = Field::new("action_mask", Bool, 16 * layout.mask_at, &[layout.actions as usize]);
        let mut observation_fields = vec![
            body,
            Field::new("mean_vulnerability", Float32, scalars, &[]),
            Field::new("connectivity", Float32, scalars + 4, &[]),
            Field::new("red_skill", Float32, scalars + 8, &[]),
            Field::new("graph", Int32, scalars + 12, &[]),
            Field::new("decoy_edges", Int32, 16 * layout.decoys_at, &[slots as usize, 2]),
        ];
        observation_fields.extend((layout.focus > 0).then_some(focus));
        observation_fields.extend(layout.masks.then_some(mask));
        let terms = Field::new("reward_terms", Int32, 16, &[REWARD_TERMS.len()]);
        let mut outcome_fields = vec![
            Field::new("reward", Float32, 0, &[]),
            Field::new("terminated", Bool, 4, &[]),
            Field::new("truncated", Bool, 5, &[]),
            Field::new("episode_return", Float32, 8, &[]),
            Field::new("episode_length", Int32, 12, &[]),
        ];
        outcome_fields.extend((layout.outcome_quads > 1).then_some(terms));
        Self {
            observation_bytes: 4 * layout.row_words(),
            observation_fields,
            outcome_bytes: 4 * layout.outcome_words(),
            outcome_fields,
        }
    }

    pub fn get(&self, name: &str) -> Option<&Field> {
        self.observation_fields.iter().chain(&self.outcome_fields).find(|field| field.name == name)
    }
}
