//! A policy's stages as kernels: which shader each is, what it reads, and how it is dispatched.

use crate::neural::agent_rows::AgentRows;
use crate::neural::choose::COORDINATES_AT;
use crate::neural::design::Design;
use crate::neural::stages::{Dense, Stage, Stages};
use crate::scenario::Scenario;
use crate::scenario::fields::Dtype;

/// The lanes of every workgroup.
const LANES: usize = 128;
/// A lane takes eight rows, and not four, once that still leaves so many workgroups.
const GROUPS_THAT_FILL_A_GPU: usize = 512;
/// With more quads of logits, several lanes choose an agent's actions together.
const QUADS_FOR_ONE_LANE: usize = 16;

macro_rules! shader {
    ($name:literal) => {
        concat!(
            include_str!("../../../../shaders/neural/bindings.wgsl"),
            include_str!(concat!("../../../../shaders/neural/", $name, ".wgsl")),
        )
    };
}

/// One dispatch of a policy.
pub(super) struct Kernel {
    pub source: &'static str,
    pub overrides: Vec<(&'static str, usize)>,
    /// The matrices that it reads as `input` and `other_input`, and the one that it writes.
    pub reads: [Option<usize>; 2],
    pub writes: Option<usize>,
    pub grid: Grid,
    /// The turns that a lane's loops take in all.
    pub turns: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Grid {
    /// Each agent has so many items, and a workgroup takes so many.
    items_an_agent: usize,
    items_a_group: usize,
    columns: usize,
}

impl Grid {
    fn of_lanes(items_an_agent: usize) -> Self {
        Self { items_an_agent, items_a_group: LANES, columns: 1 }
    }

    pub fn groups(self, agents: usize) -> [u32; 2] {
        [(agents * self.items_an_agent).div_ceil(self.items_a_group) as u32, self.columns as u32]
    }

    /// The most agents of one dispatch, or 0.
    pub fn most_agents(self, most_groups: usize) -> usize {
        let fits = usize::from(self.columns <= most_groups);
        fits * most_groups * self.items_a_group / self.items_an_agent
    }
}

/// The kernels of a policy, in order.
pub(super) struct Kernels {
    pub list: Vec<Kernel>,
    /// The rows of each matrix for one agent, and the quads of a row. Matrix 0 has no rows
    /// when the observation is floats, which are read where they lie.
    pub matrices: Vec<[usize; 2]>,
}

impl Kernels {
    /// `agents` is the usual number in a dispatch, and so many records are `interleaved`.
    pub fn new(design: &Design, scenario: &Scenario, agents: usize, interleaved: usize) -> Self {
        let (stages, seats) = (Stages::of(design), AgentRows::of(scenario, design.game.side));
        let body = &seats.body;
        let (is_bytes, quads) = (body.dtype != Dtype::Float32, design.game.inputs().div_ceil(4));
        let mut kernels = Self { list: Vec::new(), matrices: vec![[is_bytes.into(), quads]] };
        if is_bytes {
            kernels.list.push(Kernel {
                source: shader!("unpack"),
                overrides: vec![
                    ("LINES", body.shape[0]),
                    ("LINE_BYTES", body.shape[1]),
                    ("LINE_STRIDE", body.strides[0]),
                    ("OUTPUT_QUADS", quads),
                ],
                reads: [None, None],
                writes: Some(0),
                grid: Grid::of_lanes(quads),
                turns: 0,
            });
        }
        for stage in &stages.list {
            let writes = Some(kernels.matrices.len());
            kernels.list.push(match stage {
                Stage::Dense(layer) => kernels.dense(layer, agents),
                Stage::Pool { summary, input } => Kernel {
                    source: shader!("pool"),
                    overrides: vec![
                        ("SUMMARY_QUADS", summary / 4),
                        ("ROWS_AN_AGENT", input.rows),
                        ("INPUT_QUADS", input.columns / 4),
                    ],
                    reads: [Some(input.matrix), None],
                    writes,
                    grid: Grid::of_lanes(input.columns / 4),
                    turns: input.rows + 4,
                },
            });
            let [rows, columns] = stage.shape();
            kernels.matrices.push([rows, columns / 4]);
        }
        let mut choose = kernels.choose(design, &stages, &seats);
        let records = scenario.layout.record_words as usize;
        choose.overrides.extend([("RECORD_WORDS", records), ("INTERLEAVED", interleaved)]);
        kernels.list.push(choose);
        for kernel in &mut kernels.list {
            kernel.overrides.extend([
                ("OBSERVATION_QUADS", seats.row_bytes / 16),
                ("AGENTS", seats.count),
                ("VIEW_QUADS", seats.view_bytes / 16),
                ("FIRST_VIEW", body.offset / 16),
            ]);
        }
        kernels
    }

    fn dense(&self, layer: &Dense, agents: usize) -> Kernel {
        let (input, output_quads) = (layer.input, layer.outputs / 4);
        let [input_rows, input_stride] = self.matrices[input.matrix];
        let across = (output_quads / 2).next_power_of_two().clamp(4, 16);
        let grid = |rows_a_lane| Grid {
            items_an_agent: input.rows,
            items_a_group: LANES / across * rows_a_lane,
            columns: output_quads.div_ceil(2 * across),
        };
        let fills =
            grid(8).groups(agents).iter().product::<u32>() as usize >= GROUPS_THAT_FILL_A_GPU;
        let rows_a_lane = if fills && across > 4 { 8 } else { 4 };
        let input_quads = input.columns.div_ceil(4);
        Kernel {
            source: shader!("dense"),
            overrides: vec![
                ("READS_OBSERVATIONS", usize::from(input_rows == 0)),
                ("FIRST_QUAD", input.first_column / 4),
                ("ROWS_AN_AGENT", input.rows),
                ("INPUT_QUADS", input_quads),
                ("INPUT_STRIDE", input_stride),
                ("OUTPUT_QUADS", output_quads),
                ("WEIGHTS_AT", layer.weights_at / 4),
                ("BIAS_AT", layer.bias_at() / 4),
                ("ADDS", layer.added.is_some().into()),
                ("ACTIVATION", layer.activation as usize),
                ("ACROSS", across),
                ("ROWS_A_LANE", rows_a_lane),
            ],
            reads: [Some(input.matrix), layer.added],
            writes: Some(self.matrices.len()),
            grid: grid(rows_a_lane),
            turns: 2 * input_quads + 8,
        }
    }

    fn choose(&self, design: &Design, stages: &Stages, seats: &AgentRows) -> Kernel {
        let mask = seats.mask_at.filter(|_| design.masks);
        let [places, kinds, place_stride] = stages
            .on_nodes
            .map_or([0, 1, 0], |view| [view.rows, view.columns, self.matrices[view.matrix][1]]);
        let [key_at, _, episode_at, step_at] = COORDINATES_AT;
        let quads = stages.head_logits.div_ceil(4) + places * kinds.div_ceil(4);
        // A larger team leaves a workgroup fewer agents, whose draws must fit its memory.
        let for_draws = seats.draws.div_ceil(16).next_power_of_two().min(LANES);
        let team = for_draws.max(if quads > QUADS_FOR_ONE_LANE { 8 } else { 1 });
        Kernel {
            source: shader!("choose"),
            overrides: vec![
                ("HEAD_LOGITS", stages.head_logits),
                ("HEAD_STRIDE", self.matrices[stages.head][1]),
                ("HAS_VALUE", design.value.into()),
                ("PLACES", places),
                ("KINDS", kinds),
                ("PLACE_STRIDE", place_stride),
                ("HAS_MASK", mask.is_some().into()),
                ("MASK_AT", mask.unwrap_or(0)),
                ("DRAWS", seats.draws),
                ("TEAM", team),
                ("SEATS", seats.all),
                ("FIRST_SEAT", seats.first),
                ("KEY_AT", key_at),
                ("EPISODE_AT", episode_at),
                ("STEP_AT", step_at),
            ],
            reads: [Some(stages.head), stages.on_nodes.map(|view| view.matrix)],
            writes: None,
            grid: Grid::of_lanes(team),
            // Each draw goes through a run twice, and at each quad through the earlier draws.
            turns: seats.draws * (quads.div_ceil(team) * (seats.draws + 1) + 3 * team + 2),
        }
    }
}
