//! CUDA's kinds of memory, and loaded kernels, which hold one kind. Each function here needs the
//! card's context to be current.
#![allow(unsafe_code)]

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cudarc::driver::sys;

use super::card::{Owned, Primary, Status, check};
use crate::backend::gpu::device::Staging;
use crate::kernel::cuda::{ENTRY, UNIFORM};

/// The pinned memory that is kept for later reads.
const MOST_KEPT: usize = 256 << 20;

pub(super) fn locked<T>(list: &Mutex<T>) -> MutexGuard<'_, T> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Memory that kernels can address.
pub(crate) struct Allocation {
    pub(super) address: u64,
    pub(super) bytes: usize,
    /// The handle by which it can be exported, if it can.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub(super) handle: Option<u64>,
    pub(super) owned: Owned,
}

#[derive(Clone)]
pub(crate) enum Memory {
    Own(Arc<Allocation>),
    /// The caller's, from address 0 on.
    Lent,
    Uniform(Arc<Uniform>),
}

impl Allocation {
    pub(super) fn new(primary: Primary, bytes: usize) -> Status<Self> {
        let (mut address, mut owned) = (0, Owned::new(primary));
        // SAFETY: it writes one address, which is freed once, after all work that could use it.
        unsafe {
            check(sys::cuMemAlloc_v2(&mut address, bytes))?;
            owned.add(move || sys::cuMemFree_v2(address));
        }
        Ok(Self { address, bytes, handle: None, owned })
    }

    /// Memory that another process can import through a file descriptor.
    pub(super) fn exportable(primary: Primary, bytes: usize) -> Status<Self> {
        let kind = sys::CUmemAllocationProp {
            type_: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            requestedHandleTypes: AS_FD,
            location: location(primary),
            win32HandleMetaData: std::ptr::null_mut(),
            // SAFETY: these flags are plain integers.
            allocFlags: unsafe { std::mem::zeroed() },
        };
        let (mut granule, mut handle) = (0, 0);
        let least = sys::CUmemAllocationGranularity_flags::CU_MEM_ALLOC_GRANULARITY_MINIMUM;
        // SAFETY: each call reads the description and writes one word. The handle is then ours.
        unsafe {
            check(sys::cuMemGetAllocationGranularity(&mut granule, &kind, least))?;
            let bytes = bytes.next_multiple_of(granule);
            check(sys::cuMemCreate(&mut handle, bytes, &kind, 0))?;
            Self::mapped(primary, handle, bytes)
        }
    }

    /// # Safety
    /// The handle is of an allocation of so many bytes, and nobody else releases it.
    pub(super) unsafe fn mapped(primary: Primary, handle: u64, bytes: usize) -> Status<Self> {
        let (mut address, mut owned) = (0, Owned::new(primary));
        let flags = sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
        // SAFETY: as the caller promises. Each step is undone once, in reverse order.
        unsafe {
            owned.add(move || sys::cuMemRelease(handle));
            check(sys::cuMemAddressReserve(&mut address, bytes, 0, 0, 0))?;
            owned.add(move || sys::cuMemAddressFree(address, bytes));
            check(sys::cuMemMap(address, bytes, 0, handle, 0))?;
            owned.add(move || sys::cuMemUnmap(address, bytes));
            let access = sys::CUmemAccessDesc { location: location(primary), flags };
            check(sys::cuMemSetAccess(address, bytes, &access, 1))?;
        }
        Ok(Self { address, bytes, handle: Some(handle), owned })
    }

    /// Pins a mapping of the host's, so that the card can copy into it.
    #[cfg(target_os = "linux")]
    pub(super) fn registered(primary: Primary, host: Arc<memmap2::MmapRaw>) -> Status<Self> {
        let (address, bytes, mut owned) =
            (host.as_mut_ptr() as u64, host.len(), Owned::new(primary));
        // SAFETY: the mapping has so many bytes, and is kept until it has been unregistered.
        unsafe {
            check(sys::cuMemHostRegister_v2(address as _, bytes, 0))?;
            owned.add(move || sys::cuMemHostUnregister(host.as_mut_ptr().cast()));
        }
        Ok(Self { address, bytes, handle: None, owned })
    }
}

pub(super) const AS_FD: sys::CUmemAllocationHandleType =
    sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

fn location(primary: Primary) -> sys::CUmemLocation {
    sys::CUmemLocation {
        type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
        id: primary.card.0,
    }
}

/// Pinned memory that is free. Pinning takes far longer than a small read.
pub(super) type Pool = Arc<Mutex<Vec<Allocation>>>;

/// Pinned memory of the host's. It goes back to its pool afterwards.
pub(crate) struct Pinned {
    block: Option<Allocation>,
    pub(super) address: u64,
    pub(super) bytes: usize,
    /// The bytes that the latest fetch has finished writing.
    pub(super) filled: usize,
    pool: Pool,
}

impl Pinned {
    pub(super) fn new(primary: Primary, pool: &Pool, bytes: usize) -> Status<Self> {
        let size = if bytes > MOST_KEPT / 4 { bytes } else { bytes.max(4096).next_power_of_two() };
        let mut free = locked(pool);
        let block = match free.iter().position(|block| block.bytes == size) {
            Some(found) => free.swap_remove(found),
            None => {
                let (mut start, mut owned) = (std::ptr::null_mut(), Owned::new(primary));
                // SAFETY: it writes one pointer.
                check(unsafe { sys::cuMemHostAlloc(&mut start, size, 0) })?;
                let address = start as u64;
                // SAFETY: it is freed once, after all work that could use it.
                owned.add(move || unsafe { sys::cuMemFreeHost(address as _) });
                Allocation { address, bytes: size, handle: None, owned }
            }
        };
        Ok(Self {
            address: block.address,
            block: Some(block),
            bytes,
            filled: 0,
            pool: pool.clone(),
        })
    }
}

impl AsRef<[u32]> for Pinned {
    fn as_ref(&self) -> &[u32] {
        // SAFETY: the block is ours and is aligned to a page, and a fetch needs it mutably to write again.
        unsafe { std::slice::from_raw_parts(self.address as *const u32, self.filled / 4) }
    }
}

impl Staging for Pinned {}

impl Drop for Pinned {
    fn drop(&mut self) {
        let mut free = locked(&self.pool);
        let kept: usize = free.iter().map(|block| block.bytes).sum();
        free.extend(self.block.take().filter(|block| kept + block.bytes <= MOST_KEPT));
    }
}

/// A compiled kernel, which is loaded once for each uniform buffer that it is run with.
pub(crate) struct Image {
    pub(super) code: Vec<u8>,
    pub(super) lanes: u32,
    /// As in [`Translation`](crate::kernel::cuda::Translation).
    pub(super) parameters: Vec<[usize; 2]>,
    pub(super) uniform: Option<[usize; 2]>,
}

struct Loaded {
    image: Arc<Image>,
    function: usize,
    /// The address and the length of its uniform values.
    constants: (u64, usize),
    _owned: Owned,
}

/// A uniform buffer lies in the constant memory of each kernel that has been run with it. A kernel
/// reads that as fast as its arguments, and unlike those, a CUDA graph does not freeze it.
#[derive(Default)]
pub(crate) struct Uniform(Mutex<(Vec<u8>, Vec<Loaded>)>);

impl Loaded {
    fn write(&self, values: &[u8], stream: usize) -> Status {
        let (address, bytes) = (self.constants.0, self.constants.1.min(values.len()));
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: both ends have so many bytes, and CUDA has taken ordinary memory when it returns.
        check(unsafe {
            sys::cuMemcpyHtoDAsync_v2(address, values.as_ptr().cast(), bytes, stream as _)
        })
    }
}

impl Uniform {
    pub(super) fn write(&self, values: &[u8], stream: usize) -> Status {
        let (kept, kernels) = &mut *locked(&self.0);
        values.clone_into(kept);
        kernels.iter().try_for_each(|kernel| kernel.write(values, stream))
    }

    /// The kernel's function that reads this buffer. It stays loaded for as long as the buffer lasts.
    pub(super) fn function(
        &self,
        primary: Primary,
        image: &Arc<Image>,
        stream: usize,
    ) -> Status<usize> {
        let (values, kernels) = &mut *locked(&self.0);
        if let Some(loaded) = kernels.iter().find(|loaded| Arc::ptr_eq(&loaded.image, image)) {
            return Ok(loaded.function);
        }
        let (mut module, mut function) = (std::ptr::null_mut(), std::ptr::null_mut());
        let (mut address, mut bytes, mut _owned) = (0, 0, Owned::new(primary));
        // SAFETY: the image is NVRTC's own, and each call writes only its outputs. The module is
        // unloaded once, after all work that could use it.
        unsafe {
            check(sys::cuModuleLoadData(&mut module, image.code.as_ptr().cast()))?;
            let handle = module as usize;
            _owned.add(move || sys::cuModuleUnload(handle as _));
            check(sys::cuModuleGetFunction(&mut function, module, ENTRY.as_ptr()))?;
            if image.uniform.is_some() {
                check(sys::cuModuleGetGlobal_v2(
                    &mut address,
                    &mut bytes,
                    module,
                    UNIFORM.as_ptr(),
                ))?;
            }
        }
        let loaded = Loaded {
            image: image.clone(),
            function: function as usize,
            constants: (address, bytes),
            _owned,
        };
        loaded.write(values, stream)?;
        kernels.push(loaded);
        Ok(function as usize)
    }
}
