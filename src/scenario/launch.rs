//! What one launch of the kernel is asked to do, and what it reports.

use bytemuck::{Pod, Zeroable};

/// The twin of `Launch` in `shaders/step.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, serde::Serialize)]
pub(crate) struct Launch {
    pub job: u32,
    pub autoreset: u32,
    pub policy: u32,
    pub constant_action: u32,
    /// The chance that a built-in defender plays a random valid action.
    pub epsilon: u32,
    /// An environment stops after this many episodes, unless it is 0.
    pub episode_limit: u32,
    pub seed: [u32; 2],
    /// The global index of the first environment, and how many there are. Back ends set these.
    pub first: u32,
    pub envs: u32,
    /// Whether a reset derives new keys from `seed`.
    pub reseed: u32,
    /// 1. The compiler can't know that, so a loop of this length shows whether loops still run.
    pub one: u32,
    /// With a count, only so many environments take part, from the global index `only_first` on.
    pub only_first: u32,
    pub only_count: u32,
    /// For timing: the kernel leaves out this many of the last [`STAGES`].
    pub skipped_stages: u32,
    /// The steps of a rollout that follow its first.
    pub more_steps: u32,
}

/// The stages of the kernel, in order. The first is loading and storing the state.
pub(crate) const STAGES: [&str; 5] = ["state", "red", "blue", "reset", "observe"];

impl Launch {
    pub fn covers(&self, global_index: u32) -> bool {
        self.only_count == 0 || global_index.wrapping_sub(self.only_first) < self.only_count
    }
}

pub(crate) mod job {
    pub const STEP: u32 = 0;
    pub const RESET: u32 = 1;
    /// Resets the environments whose action is not 0.
    pub const RESET_SOME: u32 = 2;
    pub const OBSERVE: u32 = 3;
}

pub(crate) mod autoreset {
    pub const NEXT_STEP: u32 = 0;
    pub const SAME_STEP: u32 = 1;
    pub const DISABLED: u32 = 2;
}

pub(crate) mod policy {
    pub const GIVEN: u32 = 0;
    pub const RANDOM: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const VALID: u32 = 3;
    pub const CLEAN: u32 = 4;
    pub const GUARD: u32 = 5;
    pub const ISOLATE: u32 = 6;
}

/// The twin of `Status` in `shaders/step.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable, serde::Serialize)]
pub(crate) struct Status {
    /// Not 0 when the driver ended a loop early.
    pub cut_short: u32,
    /// Not 0 when a given action had its sign bit set.
    pub negative_action: u32,
    /// The environments that have reached the episode limit.
    pub finished: u32,
    pub spare: u32,
}
