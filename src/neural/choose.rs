//! From rows of observations to actions. The twin of `shaders/neural/choose.wgsl` and `unpack.wgsl`.

use std::mem::offset_of;

use ndarray::Array2;

use super::NeuralPolicy;
use super::agent_rows::AgentRows;
use crate::scenario::fields::Dtype;
use crate::scenario::record::Header;

/// The logits of allowed actions are kept within this distance of 0, at the very end of the floats.
const FURTHEST: f32 = 3.4e38;
/// The logit of an action that the mask forbids, which is below all of those.
const FORBIDDEN: f32 = -3.401e38;
/// That of an action which has been drawn in this step is lower still.
const TAKEN: f32 = -3.402e38;
/// A thread takes about this many multiplications at a time, and at least one environment.
const PRODUCTS_A_TASK: usize = 1 << 20;

/// The first word of the key moves on by this for each place in a row of actions, so that every
/// agent has its own draws.
const SEAT_STEP: u32 = 0x9e37_79b9;

/// The words of a record that decide the draw which samples an action: the environment's key,
/// which comes from the seed and its index, the episode, and the step.
pub(crate) const COORDINATES_AT: [usize; 4] = [
    offset_of!(Header, key) / 4,
    offset_of!(Header, key) / 4 + 1,
    offset_of!(Header, episode) / 4,
    offset_of!(Header, t) / 4,
];

/// A number from 0 up to 1, by the hash pcg4d (Jarzynski and Olano, 2020).
fn uniform_draw(coordinates: [u32; 4]) -> f32 {
    let mix = |mut words: [u32; 4]| {
        for (to, a, b) in [(0, 1, 3), (1, 2, 0), (2, 0, 1), (3, 1, 2)] {
            words[to] = words[to].wrapping_add(words[a].wrapping_mul(words[b]));
        }
        words
    };
    let words = mix(coordinates.map(|word| word.wrapping_mul(1664525).wrapping_add(1013904223)));
    (mix(words.map(|word| word ^ word >> 16))[3] >> 8) as f32 / (1 << 24) as f32
}

/// What a policy decided for some agents.
#[derive(Debug, Default)]
pub(crate) struct Choices {
    /// Each agent's draws, in order.
    pub actions: Vec<u32>,
    /// For each agent, the logarithm of the chance that sampling has of giving those.
    pub log_probs: Vec<f32>,
    pub values: Vec<f32>,
}

/// NaN becomes the lowest logit. Only weights that never left a GPU can give one.
#[expect(clippy::manual_clamp, reason = "`clamp` keeps NaN")]
fn bounded(logit: f32) -> f32 {
    logit.max(-FURTHEST).min(FURTHEST)
}

/// The action, and the logarithm of its chance. Without a draw it is the first of the best.
fn choose(logits: &[f32], draw: Option<f32>) -> (u32, f32) {
    let best = logits.iter().copied().fold(f32::MIN, f32::max);
    let weights = logits.iter().map(|logit| (logit - best).exp());
    let total: f32 = weights.clone().sum();
    let (mut chosen, mut before) = (0, 0.0);
    match draw {
        None => chosen = logits.iter().position(|&logit| logit == best).unwrap_or(0),
        Some(draw) => {
            for (action, weight) in weights.enumerate() {
                if weight > 0.0 && before <= draw * total {
                    chosen = action;
                }
                before += weight;
            }
        }
    }
    (chosen as u32, logits[chosen] - best - total.ln())
}

/// Adds an action for each draw, without replacement, and gives the logarithm of their joint
/// chance. After the first `plain` actions come those of the places, so many `kinds` for each, and a
/// place is drawn only once. When no allowed action is left, the last one is repeated.
fn choose_several(
    logits: &mut [f32],
    [plain, kinds]: [usize; 2],
    draws: impl Iterator<Item = Option<f32>>,
    actions: &mut Vec<u32>,
) -> f32 {
    let (mut chosen, mut joint) = (0, 0.0);
    for (turn, draw) in draws.enumerate() {
        if turn == 0 || logits.iter().any(|&logit| logit >= -FURTHEST) {
            let (action, log_prob) = choose(logits, draw);
            (chosen, joint) = (action, joint + log_prob);
            match (action as usize).checked_sub(plain) {
                Some(at) => logits[plain + at / kinds * kinds..][..kinds].fill(TAKEN),
                None => logits[action as usize] = TAKEN,
            }
        }
        actions.push(chosen);
    }
    joint
}

/// The observations in some rows as floats, with a flat row for each agent.
fn unpack(agents: &AgentRows, rows: &[u32]) -> Array2<f32> {
    let (body, mut floats) = (&agents.body, Vec::new());
    let inputs: usize = body.shape.iter().product();
    for view in agents.views(rows) {
        if body.dtype == Dtype::Float32 {
            floats.extend_from_slice(bytemuck::cast_slice(&view[..4 * inputs]));
        } else {
            let lines = view.chunks(body.strides[0]).take(body.shape[0]);
            floats.extend(lines.flat_map(|line| &line[..body.shape[1]]).map(|&b| f32::from(b)));
        }
    }
    Array2::from_shape_vec((floats.len() / inputs, inputs), floats).expect("the rows are whole")
}

impl NeuralPolicy {
    /// Chooses for each agent in each row of observations, which must fit the policy.
    pub(crate) fn choose(&self, agents: &AgentRows, rows: &[u32], records: &[u32]) -> Choices {
        let (row_words, actions) = (agents.row_bytes / 4, self.model.design.game.actions);
        let record_words = records.len() / (rows.len() / row_words);
        let mask_at = agents.mask_at.filter(|_| self.uses_masks());
        let stages = &self.model.stages;
        let layout = [stages.head_logits, stages.on_nodes.map_or(1, |view| view.columns)];
        let agents_a_task = (PRODUCTS_A_TASK / stages.products().max(1)).clamp(16, 1024);
        let envs_a_task = agents_a_task.div_ceil(agents.count);
        let tasks = rows.chunks(envs_a_task * row_words).enumerate().collect();
        let parts = crate::host::threads::map(tasks, |(task, rows): (usize, &[u32])| {
            let mut scores = self.model.forward(unpack(agents, rows).view());
            let scores = scores.as_slice_mut().unwrap_or_default().chunks_mut(actions + 1);
            let mut choices = Choices::default();
            for (agent, (scores, view)) in scores.zip(agents.views(rows)).enumerate() {
                let (value, logits) = (scores[actions], &mut scores[..actions]);
                logits.iter_mut().for_each(|logit| *logit = bounded(*logit));
                if let Some(at) = mask_at {
                    let forbidden = logits.iter_mut().zip(&view[at..]).filter(|(_, on)| **on == 0);
                    forbidden.for_each(|(logit, _)| *logit = FORBIDDEN);
                }
                let record = &records[(task * envs_a_task + agent / agents.count) * record_words..];
                let first_seat = agents.first + agent % agents.count * agents.draws;
                let draws = (first_seat..first_seat + agents.draws).map(|seat| {
                    let mut coordinates = COORDINATES_AT.map(|at| record[at]);
                    coordinates[0] =
                        coordinates[0].wrapping_add(SEAT_STEP.wrapping_mul(seat as u32));
                    (!self.is_greedy).then(|| uniform_draw(coordinates))
                });
                choices.log_probs.push(choose_several(logits, layout, draws, &mut choices.actions));
                choices.values.push(value);
            }
            choices
        });
        Choices {
            actions: parts.iter().flat_map(|part| &part.actions).copied().collect(),
            log_probs: parts.iter().flat_map(|part| &part.log_probs).copied().collect(),
            values: parts.iter().flat_map(|part| &part.values).copied().collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draw_falls_in_its_actions_share_and_never_on_a_forbidden_one() {
        let logits = [FORBIDDEN, 1f32.ln(), FORBIDDEN, 3f32.ln(), FORBIDDEN];
        for (draw, action, chance) in
            [(0.0, 1, 0.25), (0.24, 1, 0.25), (0.26, 3, 0.75), (1.0, 3, 0.75)]
        {
            let (chosen, log_prob) = choose(&logits, Some(draw));
            assert_eq!(chosen, action);
            assert!((log_prob.exp() - chance).abs() < 1e-6);
        }
        assert_eq!(choose(&[1.0, 2.0, 2.0], None).0, 1);
        for logit in [f32::MIN, f32::NEG_INFINITY, f32::NAN, f32::INFINITY] {
            assert_eq!(choose(&[FORBIDDEN, bounded(logit), FORBIDDEN], Some(0.9)), (1, 0.0));
        }
    }

    #[test]
    fn draws_are_even_along_every_coordinate() {
        for axis in 0..4 {
            let draw = |at| uniform_draw(std::array::from_fn(|word| at * u32::from(word == axis)));
            // Neighbouring draws, as the 16 cells of a square.
            let mut cells = [0; 16];
            for pair in 0..16_000 {
                let [a, b] = [0, 1].map(|next| (4.0 * draw(2 * pair + next)) as usize);
                cells[4 * a + b] += 1;
            }
            assert!(cells.iter().all(|count| (880..1120).contains(count)), "{cells:?}");
        }
    }
}
