//! Finding the adapter that a user means.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use super::{About, by_cuda, by_wgpu};
use crate::backend::{Api, wants_plain_kernel};
use crate::host::input::choice;
use crate::{Error, Result};

/// Where a batch runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// A hardware GPU if there is one, else the CPU.
    #[default]
    Auto,
    /// A hardware GPU, or an error.
    Gpu,
    /// The shaders on a software driver, such as Mesa's lavapipe. It is slow, and meant for tests.
    Software,
    /// The CPU twin.
    Cpu,
    /// The adapter with this index. CUDA's cards come first, then other hardware. If
    /// `CUDA_VISIBLE_DEVICES` is set, NVIDIA's cards are those that it names, in its order, here and
    /// for every other choice.
    Adapter(usize),
    /// The card that CUDA gives this number, under either [`Api`].
    Cuda(usize),
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if let Some(Ok(ordinal)) = name.trim().strip_prefix("cuda:").map(str::parse) {
            return Ok(Self::Cuda(ordinal));
        }
        name.trim().parse().map(Self::Adapter).or_else(|_| {
            let named = [
                ("auto", Self::Auto),
                ("gpu", Self::Gpu),
                ("software", Self::Software),
                ("cpu", Self::Cpu),
                ("cuda", Self::Cuda(0)),
            ];
            choice("device (or an adapter's index)", name, named)
        })
    }
}

impl Device {
    /// Reads devices separated by commas. `all` is every hardware GPU, or the CPU if there is none.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        Self::parse_list_for(text, Api::Auto)
    }

    /// The same, where `all` is only what this API reaches.
    pub fn parse_list_for(text: &str, api: Api) -> Result<Vec<Self>> {
        if !text.trim().eq_ignore_ascii_case("all") {
            return text.split(',').map(str::parse).collect();
        }
        let hardware = adapters(api)?.iter().filter(|adapter| !adapter.is_software()).count();
        Ok(if hardware == 0 {
            vec![Self::Auto]
        } else {
            (0..hardware).map(Self::Adapter).collect()
        })
    }
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Adapter(index) => write!(out, "{index}"),
            Self::Cuda(ordinal) => write!(out, "cuda:{ordinal}"),
            named => write!(out, "{}", format!("{named:?}").to_lowercase()),
        }
    }
}

/// A device that can be opened.
#[derive(Clone, Debug)]
pub(crate) enum Adapter {
    Cuda(by_cuda::Adapter),
    Wgpu(wgpu::Adapter),
}

/// Opens an [`Adapter`], and works out an expression of its context, whichever type that has.
/// With `is_exportable`, other processes can import what CUDA allocates.
macro_rules! opened {
    ($adapter:expr, $watch:expr, $is_exportable:expr, |$context:ident| $work:expr) => {{
        use $crate::backend::gpu::device::{Adapter, by_cuda, by_wgpu};
        match $adapter {
            Adapter::Cuda(card) => {
                by_cuda::Cuda::open(card, $watch, $is_exportable).and_then(|$context| $work)
            }
            Adapter::Wgpu(card) => by_wgpu::Wgpu::open(card, $watch).and_then(|$context| $work),
        }
    }};
}
pub(crate) use opened;

impl Adapter {
    pub fn about(&self) -> About {
        match self {
            Self::Cuda(adapter) => adapter.about.clone(),
            Self::Wgpu(adapter) => by_wgpu::about(adapter),
        }
    }

    /// Whether it is a driver that runs on the processor, for tests.
    pub fn is_software(&self) -> bool {
        matches!(self, Self::Wgpu(adapter) if by_wgpu::is_software(adapter))
    }

    /// Why a search under `api` came to this adapter's API.
    pub fn reason(&self, api: Api) -> Result<String> {
        Ok(match (self, api.settled()?) {
            (Self::Cuda(_), Api::Auto) => "NVIDIA's driver and NVRTC were found".into(),
            (Self::Wgpu(_), Api::Auto) => {
                cuda_cards(api)?.err().unwrap_or("it is no card of CUDA's".into())
            }
            _ => "it was asked for".into(),
        })
    }
}

/// The cards to reach through CUDA, or else why there are none.
fn cuda_cards(api: Api) -> Result<Result<Vec<Adapter>, String>> {
    let api = api.settled()?;
    let found = match api {
        Api::Wgpu => Err("wgpu was asked for".to_owned()),
        _ if wants_plain_kernel()? => {
            Err("only wgpu has the plain kernel, which NETSIEGE_KERNEL asks for".into())
        }
        _ => by_cuda::adapters()?,
    };
    match found {
        Err(cause) if api == Api::Cuda => Err(Error::NoDevice(format!("--api cuda: {cause}"))),
        found => Ok(found.map(|cards| cards.into_iter().map(Adapter::Cuda).collect())),
    }
}

/// Every adapter that this process may use: CUDA's cards, then discrete GPUs, other hardware and software.
pub(crate) fn adapters(api: Api) -> Result<Vec<Adapter>> {
    let mut all = cuda_cards(api)?.unwrap_or_default();
    if api.settled()? != Api::Cuda {
        let has_cuda = !all.is_empty();
        let others = by_wgpu::adapters()?.into_iter();
        all.extend(others.filter(|one| !(has_cuda && by_wgpu::is_nvidias(one))).map(Adapter::Wgpu));
    }
    Ok(all)
}

/// The adapter that `device` means, or `None` for the CPU twin.
pub(crate) fn find(device: Device, api: Api) -> Result<Option<Adapter>> {
    // A forked process can't ask the driver, but can know that its parent's wgpu found no hardware.
    static HAS_HARDWARE: OnceLock<bool> = OnceLock::new();
    let first = match device {
        Device::Cpu => return Ok(None),
        Device::Auto | Device::Gpu => Some(0),
        Device::Adapter(index) | Device::Cuda(index) => Some(index),
        Device::Software => None,
    };
    // Starting Vulkan takes a while, so it is left alone where CUDA has the card.
    let cards = if first.is_some() { cuda_cards(api)? } else { Err(String::new()) };
    if let Some(card) = cards.iter().flatten().nth(first.unwrap_or(0)) {
        return Ok(Some(card.clone()));
    }
    if let Device::Cuda(ordinal) = device {
        return of_cuda(ordinal, cards.err()).map(Some);
    }
    if device == Device::Auto && HAS_HARDWARE.get() == Some(&false) {
        return Ok(None);
    }
    let all = adapters(if first.is_none() && api == Api::Auto { Api::Wgpu } else { api })?;
    if cards.is_err() {
        HAS_HARDWARE.get_or_init(|| !all.iter().all(Adapter::is_software));
    }
    let found = match device {
        Device::Adapter(index) => all.get(index),
        _ => all.iter().find(|adapter| adapter.is_software() == (device == Device::Software)),
    };
    if found.is_some() || device == Device::Auto {
        return Ok(found.cloned());
    }
    let named = |(index, adapter): (usize, &Adapter)| format!("{index}: {}", adapter.about().name);
    let names = all.iter().enumerate().map(named).collect::<Vec<_>>().join("; ");
    let advice = match (device, cards) {
        (Device::Software, _) => {
            "Install Mesa's software Vulkan (Debian and Ubuntu: mesa-vulkan-drivers), and leave --api at auto".into()
        }
        (_, Ok(_)) => "Choose one of those".into(),
        (_, Err(cause)) => format!(
            "CUDA is not used, as {cause}. For wgpu, install the GPU's Vulkan driver and the loader (Debian and Ubuntu: \
             libvulkan1, and mesa-vulkan-drivers for AMD or Intel). In an NVIDIA container, \
             NVIDIA_DRIVER_CAPABILITIES must then include graphics"
        ),
    };
    Err(Error::NoDevice(format!(
        "no adapter fits --device {device} (found: {}).{} {advice}; or use --device cpu",
        if names.is_empty() { "none" } else { &names },
        by_wgpu::reminder()
    )))
}

/// wgpu's adapter for one of CUDA's cards. `unused` is why CUDA itself does not play on it.
fn of_cuda(ordinal: usize, unused: Option<String>) -> Result<Adapter> {
    let absent = |cause| Error::NoDevice(format!("there is no device cuda:{ordinal}{cause}"));
    let uuids = by_cuda::uuids().map_err(|cause| absent(format!(", as {cause}")))?;
    let (uuid, cause) = uuids.get(ordinal).zip(unused).ok_or_else(|| absent(String::new()))?;
    let found = by_wgpu::adapters()?.into_iter().find(|one| by_wgpu::uuid(one) == Some(*uuid));
    found.map(Adapter::Wgpu).ok_or_else(|| {
        Error::NoDevice(format!(
            "Vulkan has no adapter for cuda:{ordinal}, and CUDA is not used, as {cause}"
        ))
    })
}
