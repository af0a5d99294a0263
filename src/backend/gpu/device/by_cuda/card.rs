//! The driver: starting it, its cards, and the lifetime of what it hands out.
//!
//! Handles are kept as numbers, since CUDA lets any thread use them.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use cudarc::driver::sys::{self, CUdevice_attribute, CUresult};

use crate::{Error, Result};

/// A call's failure, in words.
pub(super) type Status<T = ()> = Result<T, String>;

pub(super) fn check(status: CUresult) -> Status {
    match status {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
            Err("it ran out of memory; try a smaller batch".into())
        }
        CUresult::CUDA_ERROR_NO_DEVICE => Err("CUDA sees no card".into()),
        other => Err(format!("CUDA reported {other:?}")),
    }
}

/// The driver's version of CUDA, such as 12080 for 12.8. Asking does not start it.
pub(super) fn driver_version() -> Status<i32> {
    // SAFETY: this loads NVIDIA's own library, as every later call would.
    if !unsafe { sys::is_culib_present() } {
        return Err("NVIDIA's driver is not installed".into());
    }
    let mut version = 0;
    // SAFETY: it writes one integer.
    check(unsafe { sys::cuDriverGetVersion(&mut version) })?;
    if version < 12000 {
        return Err("NVIDIA's driver is older than CUDA 12".into());
    }
    Ok(version)
}

/// A card that the driver has listed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Card(pub i32);

/// Starts the driver, and lists its cards in its own order.
pub(super) fn cards() -> Status<Vec<Card>> {
    let mut count = 0;
    driver_version()?;
    // SAFETY: the library is there, and the second call writes one integer.
    unsafe { check(sys::cuInit(0)).and_then(|()| check(sys::cuDeviceGetCount(&mut count)))? };
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    crate::backend::gpu::device::fork::guard_exit();
    let card = |ordinal| {
        let mut device = 0;
        // SAFETY: it writes one integer.
        check(unsafe { sys::cuDeviceGet(&mut device, ordinal) }).map(|()| Card(device))
    };
    (0..count).map(card).collect()
}

pub(crate) fn uuids() -> Status<Vec<[u8; 16]>> {
    cards()?.into_iter().map(Card::uuid).collect()
}

impl Card {
    pub fn attribute(self, which: CUdevice_attribute) -> Status<u32> {
        let mut value = 0;
        // SAFETY: it writes one integer.
        check(unsafe { sys::cuDeviceGetAttribute(&mut value, which, self.0) })
            .map(|()| value as u32)
    }

    pub fn uuid(self) -> Status<[u8; 16]> {
        let mut uuid = sys::CUuuid { bytes: [0; 16] };
        // SAFETY: it writes one UUID.
        check(unsafe { sys::cuDeviceGetUuid_v2(&mut uuid, self.0) })
            .map(|()| bytemuck::cast(uuid.bytes))
    }

    /// Its name, and its address on the PCI bus.
    pub fn texts(self) -> Status<[String; 2]> {
        let [mut name, mut address] = [[0u8; 256]; 2];
        // SAFETY: each writes at most 255 bytes.
        unsafe {
            check(sys::cuDeviceGetName(name.as_mut_ptr().cast(), 255, self.0))?;
            check(sys::cuDeviceGetPCIBusId(address.as_mut_ptr().cast(), 255, self.0))?;
        }
        Ok([name, address].map(|text| {
            CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into_owned()
        }))
    }

    /// Opening takes a good part of a second, so the context then stays until the process ends.
    pub fn open(self) -> Status<Primary> {
        static OPEN: Mutex<Vec<Primary>> = Mutex::new(Vec::new());
        let (mut open, process) =
            (OPEN.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
        if let Some(&known) = open.iter().find(|one| (one.card.0, one.process) == (self.0, process))
        {
            return Ok(known);
        }
        let mut context = std::ptr::null_mut();
        // SAFETY: it writes one handle.
        check(unsafe { sys::cuDevicePrimaryCtxRetain(&mut context, self.0) })?;
        let primary = Primary {
            card: self,
            context: context as usize,
            process,
            is_stuck: Box::leak(Box::default()),
        };
        open.push(primary);
        Ok(primary)
    }
}

/// A card's primary context, which PyTorch and JAX use too.
#[derive(Clone, Copy)]
pub(super) struct Primary {
    pub card: Card,
    context: usize,
    process: u32,
    is_stuck: &'static AtomicBool,
}

/// While this lasts, a context is the thread's current one.
struct Current;

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: `within` pushed a context on this thread.
        let _ = unsafe { sys::cuCtxPopCurrent_v2(&mut std::ptr::null_mut()) };
    }
}

impl Primary {
    /// Makes calls with this as the current context. The outer error is that of a forked process.
    pub fn within<T>(self, calls: impl FnOnce() -> Status<T>) -> Result<Status<T>> {
        Error::unless_same_process(self.process)?;
        // SAFETY: the context is never released.
        let current =
            check(unsafe { sys::cuCtxPushCurrent_v2(self.context as _) }).map(|()| Current);
        Ok(current.and_then(|_current| calls()))
    }

    /// From now on nothing of this card's is released, since that would wait for work that may never end.
    pub fn abandon(self) {
        self.is_stuck.store(true, Ordering::Relaxed);
    }
}

/// Waits until every stream of the current context is idle.
pub(super) fn synchronize() -> Status {
    // SAFETY: it takes no arguments.
    check(unsafe { sys::cuCtxSynchronize() })
}

type Release = Box<dyn FnOnce() -> CUresult + Send + Sync>;

/// Things of the driver's. They are released in reverse order, once the card has done all its work.
pub(super) struct Owned {
    pub primary: Primary,
    releases: Vec<Release>,
}

impl Owned {
    pub fn new(primary: Primary) -> Self {
        Self { primary, releases: Vec::new() }
    }

    pub fn add(&mut self, release: impl FnOnce() -> CUresult + Send + Sync + 'static) {
        self.releases.push(Box::new(release));
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if self.releases.is_empty() || self.primary.is_stuck.load(Ordering::Relaxed) {
            return std::mem::forget(std::mem::take(&mut self.releases));
        }
        // A failure here, as at the process's exit, leaves nothing to be done.
        let _ = self.primary.within(|| {
            synchronize()?;
            self.releases.drain(..).rev().try_for_each(|release| check(release()))
        });
    }
}
