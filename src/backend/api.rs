//! The choice between the two ways to a GPU.

use std::fmt;
use std::str::FromStr;

use crate::host::input::choice;
use crate::{Error, Result};

/// The environment variable that says what [`Api::Auto`] means.
const VARIABLE: &str = "NETSIEGE_API";

/// How a GPU is driven. Both ways play the same shaders, and give the same games.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Api {
    /// CUDA for NVIDIA's cards where its compiler NVRTC is installed, and wgpu otherwise. The
    /// environment variable `NETSIEGE_API` can name one of them instead.
    #[default]
    Auto,
    /// CUDA, or an error. Only with this do PyTorch and JAX use the batch's buffers in place.
    Cuda,
    /// wgpu, which reaches any GPU through Vulkan, Metal or DirectX.
    Wgpu,
}

impl Api {
    fn named(place: &str, name: &str) -> Result<Self> {
        choice(place, name, [("auto", Self::Auto), ("cuda", Self::Cuda), ("wgpu", Self::Wgpu)])
    }

    /// The same, unless it is `Auto` and the environment names one.
    pub(crate) fn settled(self) -> Result<Self> {
        match std::env::var(VARIABLE) {
            Ok(name) if self == Self::Auto && !name.is_empty() => Self::named(VARIABLE, &name),
            _ => Ok(self),
        }
    }
}

impl FromStr for Api {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::named("api", name)
    }
}

impl fmt::Display for Api {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", format!("{self:?}").to_lowercase())
    }
}

/// Whether the user has asked for the plain kernel, which goes through all of wgpu's checks.
pub(crate) fn wants_plain_kernel() -> Result<bool> {
    const SWITCH: &str = "NETSIEGE_KERNEL";
    let name = std::env::var(SWITCH).ok().filter(|name| !name.is_empty());
    choice(SWITCH, name.as_deref().unwrap_or("auto"), [("auto", false), ("plain", true)])
}
