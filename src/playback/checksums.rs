//! Checksums of true states. A dataset without observations stores some, so that a reader can tell
//! that it plays the very games that were recorded, and not only games with the same rewards.

use xxhash_rust::xxh3::Xxh3;

use crate::batch::Until;
use crate::dataset::digest::{self, Digest};
use crate::dataset::{Checksum, Manifest};
use crate::{Batch, Result};

/// The environments that are checked at a time. Reading all would take longer than playing a
/// shard, and every reward of every environment is checked in any case.
const CHECKED_ENVS: usize = 8;

/// The arrays of a state that a checksum covers, after the fields of a user's own rules.
/// Stored datasets depend on this list.
const COVERED: [&str; 13] = [
    "compromised",
    "seen",
    "isolated",
    "entry",
    "high_value",
    "attacked",
    "attacking",
    "vulnerability",
    "decoy_edges",
    "red_location",
    "zero_days",
    "step",
    "graph",
];

/// The first count of steps above `steps` after which states are checked: a power of 4, the end
/// of a shard, or an end that is known beforehand. So the checks are the same on every device,
/// however many steps it plays at once.
pub(super) fn next_check(manifest: &Manifest, steps: u64) -> u64 {
    let power = 4_u64.saturating_pow(steps.checked_ilog(4).map_or(0, |exponent| exponent + 1));
    let end = if let Until::Steps(end) = manifest.recipe.until { end } else { u64::MAX };
    power.min((steps + 1).next_multiple_of(manifest.steps_per_shard)).min(end)
}

/// Checksums of some environments that are spread over the batch, and differ from check to check.
pub(super) fn take(batch: &mut Batch, steps: u64) -> Result<Vec<Checksum>> {
    let stride = batch.envs().div_ceil(CHECKED_ENVS);
    let first = xxhash_rust::xxh3::xxh3_64(&steps.to_le_bytes()) % stride as u64;
    let envs: Vec<_> = (first as usize..batch.envs()).step_by(stride).collect();
    let digests = of_states(batch, &envs)?;
    Ok(envs.into_iter().zip(digests).map(|(env, digest)| Checksum { steps, env, digest }).collect())
}

/// They are the same on every device and in every layout.
pub(super) fn of_states(batch: &mut Batch, envs: &[usize]) -> Result<Vec<Digest>> {
    if envs.is_empty() {
        return Ok(Vec::new());
    }
    let (state, mut hashes) = (batch.state_of(envs)?, vec![Xxh3::new(); envs.len()]);
    for field in state.own.values() {
        hashes.iter_mut().zip(field.rows()).for_each(|(hash, row)| hash.update(&row.to_vec()));
    }
    let arrays = state.into_arrays();
    for array in COVERED.iter().filter_map(|name| arrays.iter().find(|it| it.name == *name)) {
        let rows = array.bytes.chunks((array.bytes.len() / envs.len()).max(1));
        hashes.iter_mut().zip(rows).for_each(|(hash, row)| hash.update(row));
    }
    Ok(hashes.iter().map(digest::finish).collect())
}
