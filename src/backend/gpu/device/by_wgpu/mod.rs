//! Any GPU, through wgpu and so through Vulkan, Metal or DirectX.

mod adapters;
mod compile;
mod context;
#[cfg(target_os = "linux")]
mod external;
mod staging;
mod visible;
mod vulkan;

pub(super) use self::adapters::{about, adapters, is_nvidias, is_software};
pub(crate) use self::context::Wgpu;
pub(super) use self::visible::reminder;
pub(super) use self::vulkan::uuid;
