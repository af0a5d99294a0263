//! What one launch of the kernel is asked to do, and what it reports.

use bytemuck::{Pod, Zeroable};

use super::constants::shared_struct;
use super::layout::Layout;
use super::rules::Numbers;

shared_struct! {
    #[repr(C)]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
    struct Launch {
        /// A GPU's back end sets these.
        numbers: Numbers,
        job: u32,
        autoreset: u32,
        policy: u32,
        constant_action: u32,
        /// The chance that a built-in defender plays a random valid action, or that DCBO isolates.
        epsilon: u32,
        /// An environment stops after this many episodes, unless it is 0.
        episode_limit: u32,
        seed: [u32; 2],
        /// The global index of the first environment, and how many there are. Back ends set these.
        first: u32,
        envs: u32,
        /// With 1, a reset derives new keys from `seed`. See also [`reseed::FROM_RECORD`].
        reseed: u32,
        /// 1. The compiler can't know that, so a loop of this length shows whether loops still run.
        one: u32,
        /// With a count, only so many environments take part, from the global index `only_first` on.
        only_first: u32,
        only_count: u32,
        /// For timing: the kernel leaves out this many of the last [`STAGES`].
        skipped_stages: u32,
        /// The fused steps that follow the first of a dispatch.
        more_steps: u32,
        /// Whether the action that is played is written to the buffer of actions.
        reports_actions: u32,
        /// An episode is cut off after this many steps, with no end reward, unless it is 0.
        step_limit: u32,
        /// As `policy` and `constant_action`, for a red that is an agent.
        red_policy: u32,
        red_constant_action: u32,
        /// Whether the actions of each kind are counted.
        counts: u32,
        /// Whether a reset draws its graph by the caller's weights.
        weighs_graphs: u32,
    }
}

/// The stages of the kernel, in order. The first is loading and storing the state.
pub(crate) const STAGES: [&str; 5] = ["state", "red", "blue", "reset", "observe"];

impl Launch {
    /// A launch that only writes the actions which this one's policy would play now.
    pub fn choosing(self) -> Self {
        Self { job: job::CHOOSE, reports_actions: 1, skipped_stages: 1, more_steps: 0, ..self }
    }

    /// Whether it needs the kernel that has the built-in defenders. Every kernel with a ranked list
    /// can play valid actions, since the defenders would make that one half as long again.
    pub fn needs_defenders(&self, layout: &Layout) -> bool {
        self.policy >= policy::VALID + u32::from(layout.is_ranked)
    }

    /// A focus list numbers the next step's actions, so a game that has one must always observe.
    pub fn observes(&self) -> bool {
        self.skipped_stages == 0
    }

    pub fn covers(&self, global_index: u32) -> bool {
        self.only_count == 0 || global_index.wrapping_sub(self.only_first) < self.only_count
    }
}

pub(crate) mod job {
    crate::scenario::constants::shared_constants! {
        "JOB_";
        STEP: u32 = 0;
        RESET: u32 = 1;
        /// Resets the environments whose action is not 0.
        RESET_SOME: u32 = 2;
        OBSERVE: u32 = 3;
        /// Chooses an action, and does not play it.
        CHOOSE: u32 = 4;
        /// Where red's trail is followed: trades each record's word `constant_action` for its first action.
        SWAP: u32 = 5;
    }
}

pub(crate) mod reseed {
    crate::scenario::constants::shared_constants! {
        "RESEED_";
        /// Each record has a seed in place of its key, and starts as a batch of one would from it.
        FROM_RECORD: u32 = 2;
    }
}

pub(crate) mod autoreset {
    crate::scenario::constants::shared_constants! {
        "AUTORESET_";
        NEXT_STEP: u32 = 0;
        SAME_STEP: u32 = 1;
        DISABLED: u32 = 2;
    }
}

pub(crate) mod policy {
    crate::scenario::constants::shared_constants! {
        "POLICY_";
        GIVEN: u32 = 0;
        RANDOM: u32 = 1;
        CONSTANT: u32 = 2;
        IDLE: u32 = 3;
        /// This one and those after it need the kernel that has the built-in defenders.
        VALID: u32 = 4;
        CLEAN: u32 = 5;
        GUARD: u32 = 6;
        ISOLATE: u32 = 7;
        DCBO: u32 = 8;
        CAMP: u32 = 9;
        CONTAIN: u32 = 10;
    }
}

/// The twin of `Status` in `shaders/store/buffers.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable, serde::Serialize)]
pub(crate) struct Status {
    /// Not 0 when the driver ended a loop early.
    pub cut_short: u32,
    /// Not 0 when an audited kernel indexed an array past its end.
    pub stray_index: u32,
    /// Bit 0 is set when a given action had its sign bit set. Each other bit is for a hook of the
    /// user's own rules, and is set when that has run away.
    pub faults: u32,
    /// The environments that have reached the episode limit.
    pub finished: u32,
}
