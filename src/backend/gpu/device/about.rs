//! What is known of a device under either API, and how an open one is watched for failures and stalls.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::backend::Api;
use crate::host::stall::{Inspector, StallLimits};
use crate::kernel::Driver;
use crate::{Error, Result};

/// How long a device may stay silent before it counts as lost.
const PATIENCE: Duration = Duration::from_secs(300);
/// A wait polls for this long before it sleeps, since waking takes a seventh of a large readback.
const SPIN: Duration = Duration::from_millis(4);

#[derive(Clone, Debug)]
pub(crate) struct About {
    pub name: String,
    pub api: Api,
    /// CUDA, or what wgpu calls: Vulkan, Metal or Dx12.
    pub backend: String,
    /// The driver's name and version.
    pub version: String,
    /// Its vendor's number and its own on the PCI bus, where the API gives them.
    pub ids: Option<[u32; 2]>,
    pub pci_address: String,
    /// Whether our tests have run on this very card and driver.
    pub is_tested: bool,
    pub driver: Driver,
    /// The most bytes of a buffer and of a binding, and the most workgroups of a dispatch.
    pub buffer_bytes: u64,
    pub binding_bytes: u64,
    pub workgroups: u32,
    /// The most bytes that a new batch puts in one binding. Its records can then grow to twice that.
    pub segment_bytes: u64,
}

/// After an open device's first failure, every call gives that error.
#[derive(Clone)]
pub(crate) struct Watch {
    pub about: Arc<About>,
    pub stall: StallLimits,
    /// Its place among the devices of a batch.
    pub rank: usize,
    failure: Arc<OnceLock<String>>,
}

impl Watch {
    pub fn new(about: About) -> Self {
        let (stall, failure) = Default::default();
        Self { about: Arc::new(about), stall, rank: 0, failure }
    }

    pub fn fail(&self, cause: impl ToString) -> Error {
        let first = self.failure.get_or_init(|| cause.to_string());
        Error::Device(format!("{}: {first}", self.about.name))
    }

    pub fn out_of_memory(&self) -> Error {
        self.fail("it ran out of memory; try a smaller batch")
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(self.fail(cause)))
    }

    /// Waits until `is_done`, which may take as long as it is told to find out. `waiting` names the
    /// buffers that are held up, should they stall.
    pub(super) fn wait(
        &self,
        waiting: &dyn Fn() -> Vec<String>,
        is_done: impl Fn(Duration) -> Result<bool>,
    ) -> Result<()> {
        let (mut inspector, start) = (Inspector::new(self.stall), Instant::now());
        while !self.about.driver.is_software && start.elapsed() < SPIN {
            if is_done(Duration::ZERO)? {
                return Ok(());
            }
        }
        while !is_done(inspector.patience().min(PATIENCE))? {
            if inspector.waited() >= PATIENCE {
                return Err(self.fail(format!("it gave no answer for {PATIENCE:?}")));
            }
            let what = format!("the work submitted to {}", self.about.name);
            inspector
                .check(&what, &[(self.rank, waiting())])
                .inspect_err(|cause| drop(self.fail(cause)))?;
        }
        Ok(())
    }
}
