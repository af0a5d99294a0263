//! How the work of a step is laid over lanes and memory. Every variant gives the same results.

use crate::scenario::layout::{Layout, plane};

/// A choice of kernel variant, for tests and tuning.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// The lanes that play one environment: 1, or a multiple of 8 up to 256.
    pub team: u32,
    /// Whether a team's working planes are in a buffer, not in workgroup memory.
    pub global_planes: bool,
    /// Whether to do without 64-bit integers.
    pub portable: bool,
}

/// The planes that working memory copies from the record.
pub(super) fn loaded_planes(layout: &Layout, decoys: bool) -> u32 {
    (if decoys { plane::TAPPED + 1 } else { plane::ISOLATED + usize::from(layout.isolation) })
        as u32
}

/// Those, one for passing results, and two more for searches.
pub(super) fn working_planes(layout: &Layout, decoys: bool) -> u32 {
    loaded_planes(layout, decoys) + if layout.live_hops || layout.live_furthest { 3 } else { 1 }
}

/// The most planes that any game needs. Starting states can raise a batch's need to this.
pub(super) const MOST_PLANES: u32 = plane::TAPPED as u32 + 4;

impl Variant {
    pub(super) fn choose(layout: &Layout, device: &wgpu::Device) -> Self {
        let team = match layout.words.max(layout.row_quads / 16) {
            ..=4 if layout.row_quads <= 24 => 1,
            ..=64 => 32,
            ..=128 => 64,
            ..=512 => 128,
            _ => 256,
        };
        let bytes = 4 * (MOST_PLANES * layout.words + layout.planes_at) + 9 * team + 64;
        Self {
            team,
            global_planes: bytes > device.limits().max_compute_workgroup_storage_size,
            portable: !device.features().contains(wgpu::Features::SHADER_INT64),
        }
    }

    /// The lanes of a workgroup.
    pub(super) fn group(self) -> u32 {
        if self.team == 1 { 64 } else { self.team }
    }

    pub(super) fn envs_a_group(self) -> usize {
        (self.group() / self.team) as usize
    }

    /// How many environments' records are interleaved, word by word.
    pub(super) fn weave(self) -> usize {
        if self.team == 1 { 32 } else { 1 }
    }

    /// The words of the buffer of working planes for each environment.
    pub(super) fn scratch_words(self, layout: &Layout) -> usize {
        if self.global_planes { (MOST_PLANES * layout.words) as usize } else { 0 }
    }
}
