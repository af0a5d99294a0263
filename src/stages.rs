//! The log of `-v`: each stage, with the time since the start and the memory in use.

use std::fmt::Display;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The bytes of host memory that this process holds.
pub(crate) fn resident_memory() -> Option<u64> {
    let (mut system, process) = (System::new(), sysinfo::get_current_pid().ok()?);
    let only_memory = ProcessRefreshKind::nothing().with_memory().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, only_memory);
    Some(system.process(process)?.memory())
}

pub(crate) fn done(stage: impl Display) {
    tracing::debug!(target: "netsiege", "{stage}; host memory {}", indicatif::HumanBytes(resident_memory().unwrap_or(0)));
}
