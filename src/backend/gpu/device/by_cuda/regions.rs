//! Named parts of a batch's memory, for a learner in this process or in another.
#![allow(unsafe_code)]

use std::sync::Arc;

use cudarc::driver::sys;
use indexmap::IndexMap;

use super::card::{Primary, Status, check, synchronize};
use super::context::Cuda;
use super::memory::{Allocation, Memory};
use crate::backend::gpu::device::Buffer;
use crate::{Error, Result};

/// Regions of one allocation in CUDA's primary context. They last as long as this or a clone does,
/// even when their batch or its process has ended.
#[derive(Clone)]
pub struct CudaMemory {
    allocation: Arc<Allocation>,
    /// The offset and length of each.
    regions: IndexMap<String, [u64; 2]>,
}

fn call<T>(primary: Primary, calls: impl FnOnce() -> Status<T>) -> Result<T> {
    primary.within(calls)?.map_err(Error::Device)
}

impl CudaMemory {
    /// Each region has its name, the buffer that it starts with, and its length. They were allocated together.
    pub(crate) fn of(
        regions: impl IntoIterator<Item = (String, Buffer<Cuda>, u64)>,
    ) -> Result<Self> {
        let regions: Vec<_> = regions.into_iter().collect();
        let Some((_, Buffer { memory: Memory::Own(allocation), .. }, _)) = regions.first() else {
            return Err(Error::Device("there is no memory to share".into()));
        };
        let allocation = allocation.clone();
        let regions = regions.into_iter().map(|(name, start, bytes)| (name, [start.offset, bytes]));
        Ok(Self { allocation, regions: regions.collect() })
    }

    /// CUDA's number of the card.
    pub fn ordinal(&self) -> i32 {
        self.allocation.owned.primary.card.0
    }

    /// A region's address on the card, and its bytes.
    pub fn region(&self, name: &str) -> Option<[u64; 2]> {
        self.regions.get(name).map(|&[offset, bytes]| [self.allocation.address + offset, bytes])
    }

    /// Waits until every stream of the card is idle.
    pub fn synchronize(&self) -> Result<()> {
        call(self.allocation.owned.primary, synchronize)
    }

    /// Starts to copy the card's memory.
    ///
    /// # Safety
    /// The stream is one of this card's, and both ranges stay allocated until it has made the copy.
    pub unsafe fn copy(&self, stream: usize, to: u64, from: u64, bytes: usize) -> Result<()> {
        call(self.allocation.owned.primary, || {
            // SAFETY: as the caller promises.
            check(unsafe { sys::cuMemcpyAsync(to, from, bytes, stream as _) })
        })
    }
}

/// What another process needs, beside a file descriptor, to import the regions.
#[cfg(target_os = "linux")]
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Exported {
    uuid: [u8; 16],
    /// The size of the allocation.
    bytes: usize,
    regions: IndexMap<String, [u64; 2]>,
}

#[cfg(target_os = "linux")]
impl CudaMemory {
    pub(crate) fn export(&self) -> Result<(Exported, std::os::fd::OwnedFd)> {
        let Allocation { bytes, handle, ref owned, .. } = *self.allocation;
        call(owned.primary, || {
            let (handle, mut file) = (handle.ok_or("this memory can't be exported")?, -1);
            let exported =
                Exported { uuid: owned.primary.card.uuid()?, bytes, regions: self.regions.clone() };
            // SAFETY: the handle was made to be exported in this way, which gives us a new descriptor.
            unsafe {
                check(sys::cuMemExportToShareableHandle(
                    (&raw mut file).cast(),
                    handle,
                    super::memory::AS_FD,
                    0,
                ))?;
                Ok((exported, std::os::fd::FromRawFd::from_raw_fd(file)))
            }
        })
    }

    pub(crate) fn import(exported: &Exported, file: &std::os::fd::OwnedFd) -> Result<Self> {
        let cards = super::card::cards().map_err(Error::NoDevice)?;
        let card = cards.into_iter().find(|card| card.uuid() == Ok(exported.uuid));
        let card = card.ok_or_else(|| Error::NoDevice("CUDA can't see the server's GPU".into()))?;
        let (primary, file) =
            (card.open().map_err(Error::NoDevice)?, std::os::fd::AsRawFd::as_raw_fd(file));
        let mut handle = 0;
        // SAFETY: CUDA only borrows the descriptor, checks the size as it maps, and gives us the handle.
        let allocation = call(primary, || unsafe {
            check(sys::cuMemImportFromShareableHandle(
                &mut handle,
                file as usize as _,
                super::memory::AS_FD,
            ))?;
            Allocation::mapped(primary, handle, exported.bytes)
        })?;
        Ok(Self { allocation: Arc::new(allocation), regions: exported.regions.clone() })
    }
}
