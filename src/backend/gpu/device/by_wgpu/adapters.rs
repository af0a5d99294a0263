//! wgpu's adapters, and what each can do.

use std::sync::OnceLock;

use pollster::block_on;

use super::visible::{Listed, NVIDIA, visible};
use super::vulkan;
use crate::backend::Api;
use crate::backend::gpu::device::{About, trust};
use crate::kernel::Driver;
use crate::{Error, Result};

pub(crate) fn is_software(adapter: &wgpu::Adapter) -> bool {
    adapter.get_info().device_type == wgpu::DeviceType::Cpu
}

pub(crate) fn is_nvidias(adapter: &wgpu::Adapter) -> bool {
    adapter.get_info().vendor == NVIDIA
}

/// Every adapter that this process may use: discrete GPUs, then other hardware, then software.
pub(crate) fn adapters() -> Result<Vec<wgpu::Adapter>> {
    static INSTANCE: OnceLock<(u32, wgpu::Instance)> = OnceLock::new();
    let (process, instance) = INSTANCE.get_or_init(|| {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = wgpu::Backends::VULKAN | wgpu::Backends::METAL | wgpu::Backends::DX12;
        descriptor.flags = wgpu::InstanceFlags::empty();
        (std::process::id(), wgpu::Instance::new(descriptor.with_env()))
    });
    Error::unless_same_process(*process)?;
    let all = block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let listed = |adapter: &wgpu::Adapter| {
        let wgpu::AdapterInfo { name, vendor, device, backend, device_pci_bus_id, .. } =
            adapter.get_info();
        let uuid = vulkan::uuid(adapter);
        Listed { name, ids: [vendor, device], backend, pci_address: device_pci_bus_id, uuid }
    };
    let visible = visible(&all.iter().map(listed).collect::<Vec<_>>());
    let mut adapters: Vec<_> = visible.into_iter().map(|index| all[index].clone()).collect();
    adapters.sort_by_key(|adapter| {
        (is_software(adapter), adapter.get_info().device_type != wgpu::DeviceType::DiscreteGpu)
    });
    Ok(adapters)
}

pub(crate) fn about(adapter: &wgpu::Adapter) -> About {
    let (info, limits) = (adapter.get_info(), adapter.limits());
    let driver = Driver {
        is_tuned_for: trust::is_tuned_for(&info),
        is_software: is_software(adapter),
        has_ample_workgroup_memory: false,
        converging_lanes: vulkan::converging_lanes(adapter),
        has_raw_access: vulkan::has_raw_access(adapter),
        has_64_bit_integers: adapter.features().contains(wgpu::Features::SHADER_INT64),
        workgroup_bytes: limits.max_compute_workgroup_storage_size,
    };
    let binding_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
    About {
        api: Api::Wgpu,
        backend: format!("{:?}", info.backend),
        version: format!("{} {}", info.driver, info.driver_info),
        ids: Some([info.vendor, info.device]),
        is_tested: driver.is_tuned_for && trust::is_listed(&info.name, &info.driver_info),
        name: info.name,
        pci_address: info.device_pci_bus_id,
        driver,
        buffer_bytes: limits.max_buffer_size,
        binding_bytes,
        segment_bytes: binding_bytes.min(1 << 31),
        workgroups: limits.max_compute_workgroups_per_dimension,
    }
}
