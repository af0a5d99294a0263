//! The cards that can be played on: those of the driver, if some NVRTC compiles for them all.

use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::CUdevice_attribute::*;

use super::card::{Card, Status, cards, driver_version};
use super::nvrtc::{Nvrtc, VARIABLE, candidates};
use crate::backend::Api;
use crate::backend::gpu::device::{About, trust};
use crate::kernel::Driver;
use crate::{Error, Result};

/// From this compute capability on, the teams of one warp can wait at different barriers.
const OLDEST: u32 = 70;
/// From this one on, a kernel can be launched while the one before it is ending.
const OVERLAPPING: u32 = 90;

#[derive(Clone, Debug)]
pub(crate) struct Adapter {
    pub about: About,
    pub(super) card: Card,
    pub(super) nvrtc: Arc<Nvrtc>,
    /// What NVRTC compiles for.
    pub(super) target: String,
    /// Whether that has launches which overlap.
    pub(super) overlaps: bool,
}

impl Adapter {
    fn new(card: Card, nvrtc: &Arc<Nvrtc>, cuda: i32) -> Status<Self> {
        let ([name, pci_address], [major, minor]) = (card.texts()?, nvrtc.version);
        let capability = 10 * card.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + card.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let target = nvrtc.target(capability as i32).filter(|_| capability >= OLDEST);
        let target =
            target.ok_or(format!("{name} is too old for it with NVRTC {major}.{minor}"))?;
        let version =
            format!("CUDA {}.{} with NVRTC {major}.{minor}", cuda / 1000, cuda % 1000 / 10);
        let about = About {
            is_tested: trust::is_listed(&name, &version),
            name,
            api: Api::Cuda,
            backend: "CUDA".into(),
            version,
            ids: None,
            pci_address,
            driver: Driver::CUDA,
            buffer_bytes: 1 << 40,
            // The shaders' indices have 32 bits, and count words.
            binding_bytes: 1 << 34,
            segment_bytes: 1 << 33,
            workgroups: card.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
        };
        let overlaps = capability >= OVERLAPPING && nvrtc.knows(OVERLAPPING as i32);
        Ok(Self { about, card, nvrtc: nvrtc.clone(), target, overlaps })
    }
}

/// The driver is started only once a compiler is found, since a process that has started it can't
/// fork workers that use it.
fn search() -> Status<Vec<Adapter>> {
    let (cuda, mut cause) = (driver_version()?, None);
    for file in candidates() {
        let nvrtc = match Nvrtc::load(&file) {
            Ok(nvrtc) => Arc::new(nvrtc),
            Err(_) if std::env::var_os(VARIABLE).is_some_and(|named| named == file) => {
                return Err(format!("{VARIABLE} is {file:?}, which can't be loaded as NVRTC"));
            }
            Err(_) => continue,
        };
        let (major, of_driver) = (nvrtc.version[0], cuda / 1000);
        if major > of_driver {
            cause.get_or_insert(format!(
                "NVRTC {major} is newer than the driver's CUDA {of_driver}"
            ));
            continue;
        }
        match cards()?
            .into_iter()
            .map(|card| Adapter::new(card, &nvrtc, cuda))
            .collect::<Status<Vec<_>>>()
        {
            Ok(all) if all.is_empty() => return Err("CUDA sees no card".into()),
            Ok(all) => return Ok(all),
            Err(unfit) => cause = Some(unfit),
        }
    }
    let cause = cause.unwrap_or("its compiler NVRTC was not found".into());
    Err(format!("{cause} (netsiege's `cuda` extra installs NVRTC 12)"))
}

/// The cards, or why CUDA can't be used. The outer error is that of a forked process.
pub(crate) fn adapters() -> Result<Status<Vec<Adapter>>> {
    static FOUND: OnceLock<(u32, Status<Vec<Adapter>>)> = OnceLock::new();
    let (process, found) = FOUND.get_or_init(|| (std::process::id(), search()));
    if found.is_ok() {
        Error::unless_same_process(*process)?;
    }
    Ok(found.clone())
}
