//! Opens the back end for one device.

use std::sync::Arc;

use super::Backend;
use super::cpu::Cpu;
use super::gpu::device::{Adapter, Watch, opened};
use super::gpu::{Gpu, Tuning};
use super::trial::refuse_unless_it_agrees;
use crate::scenario::Scenario;
use crate::{Result, StallLimits};

/// With no adapter, it is the CPU twin. `first` is the global index of the first environment, and
/// `rank` is the device's place among those of its batch.
pub(crate) fn open(
    adapter: Option<Adapter>,
    scenario: Arc<Scenario>,
    (first, envs): (u32, usize),
    tuning: Tuning,
    (stall, rank): (StallLimits, usize),
) -> Result<Box<dyn Backend>> {
    let Some(adapter) = adapter else { return Ok(Box::new(Cpu::new(scenario, first, envs)?)) };
    let mut watch = Watch::new(adapter.about());
    (watch.stall, watch.rank) = (stall, rank);
    opened!(&adapter, watch, tuning.exportable, |context| {
        crate::host::log::done(format_args!("open the device through {}", adapter.about().backend));
        // A variant is forced only by tests, which make their own comparisons.
        let trial = tuning.variant.is_none().then_some(refuse_unless_it_agrees as _);
        Ok(Box::new(Gpu::new(context, scenario, (first, envs), tuning, trial)?) as Box<dyn Backend>)
    })
}
