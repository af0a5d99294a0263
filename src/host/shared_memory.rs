//! Memory that two processes have mapped.
#![allow(unsafe_code)]

use std::io;
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::sync::{Arc, OnceLock};

use memmap2::MmapRaw;
use rustix::fs::{MemfdFlags, SealFlags};

/// It is sealed at its size, so neither side can make the other's accesses fault. It holds only
/// integers and floats, so whatever the other side writes, every value read is a valid one.
pub(crate) struct Memory {
    /// The same memory as the GPU's buffer, which is of its back end's own type.
    pub imported: OnceLock<Box<dyn std::any::Any + Send + Sync>>,
    map: Arc<MmapRaw>,
}

impl Memory {
    pub(crate) fn create(bytes: usize) -> io::Result<(Self, OwnedFd)> {
        let file =
            rustix::fs::memfd_create("netsiege", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        rustix::fs::ftruncate(&file, bytes.next_multiple_of(1 << 16) as u64)?;
        rustix::fs::fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
        Ok((Self::open(&file)?, file))
    }

    pub(crate) fn open(file: &OwnedFd) -> io::Result<Self> {
        Ok(Self { imported: OnceLock::new(), map: Arc::new(MmapRaw::map_raw(file)?) })
    }

    pub fn map(&self) -> &Arc<MmapRaw> {
        &self.map
    }

    fn start_of(&self, offset: usize, words: usize) -> *mut u32 {
        assert!(offset.is_multiple_of(4) && offset + 4 * words <= self.map.len());
        self.map.as_mut_ptr().wrapping_add(offset).cast()
    }

    pub(crate) fn write(&self, offset: usize, words: &[u32]) {
        // SAFETY: the range is inside the mapping, and by the protocol no reader holds it now.
        unsafe {
            self.start_of(offset, words.len()).copy_from_nonoverlapping(words.as_ptr(), words.len())
        }
    }

    /// A copy, which the other side can't change after it has been checked.
    pub(crate) fn copy(&self, offset: usize, words: usize) -> Vec<u32> {
        let start = self.start_of(offset, words);
        // SAFETY: the range is inside the mapping, and no reference to it is made.
        (0..words).map(|at| unsafe { start.add(at).read_volatile() }).collect()
    }

    /// For clients, who trust the server to write a slot only when they ask it to.
    pub(crate) fn borrow(&self, bytes: Range<usize>) -> &[u32] {
        // SAFETY: the range is inside the mapping, and a client asks only for slots that it has not lent.
        unsafe {
            std::slice::from_raw_parts(self.start_of(bytes.start, bytes.len() / 4), bytes.len() / 4)
        }
    }
}
