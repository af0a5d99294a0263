//! What we ask of Vulkan itself, past wgpu: its extensions, its cards' UUIDs and the memory left.
#![allow(unsafe_code)]

#[cfg(target_vendor = "apple")]
pub(crate) use elsewhere::*;
#[cfg(not(target_vendor = "apple"))]
pub(crate) use on_vulkan::*;

#[cfg(target_vendor = "apple")]
mod elsewhere {
    pub fn open(
        _: &wgpu::Adapter,
        _: &wgpu::DeviceDescriptor,
    ) -> Option<Result<(wgpu::Device, wgpu::Queue), String>> {
        None
    }

    pub fn converging_lanes(_: &wgpu::Adapter) -> u32 {
        0
    }

    pub fn has_raw_access(_: &wgpu::Adapter) -> bool {
        false
    }

    pub fn spare_memory(_: &wgpu::Adapter) -> Option<u64> {
        None
    }

    pub fn uuid(_: &wgpu::Adapter) -> Option<[u8; 16]> {
        None
    }
}

#[cfg(not(target_vendor = "apple"))]
mod on_vulkan {
    use ash::{ext, khr, nv, vk};
    use wgpu::hal::api::Vulkan;

    const RECONVERGENCE: &std::ffi::CStr = khr::shader_maximal_reconvergence::NAME;
    const RAW_ACCESS: &std::ffi::CStr = nv::raw_access_chains::NAME;

    fn supports(adapter: &wgpu::Adapter, extension: &std::ffi::CStr) -> bool {
        // SAFETY: the adapter is only queried.
        let hal = unsafe { adapter.as_hal::<Vulkan>() };
        hal.is_some_and(|hal| hal.physical_device_capabilities().supports_extension(extension))
    }

    pub fn has_raw_access(adapter: &wgpu::Adapter) -> bool {
        supports(adapter, RAW_ACCESS)
    }

    /// How many neighbouring lanes are known to stay together while they take the same branches.
    pub fn converging_lanes(adapter: &wgpu::Adapter) -> u32 {
        let info = adapter.get_info();
        let converges = info.driver == "llvmpipe" || supports(adapter, RECONVERGENCE);
        if converges { info.subgroup_min_size } else { 0 }
    }

    /// Opens a device with the extensions that we use, or returns `None` if this adapter has none.
    pub fn open(
        adapter: &wgpu::Adapter,
        descriptor: &wgpu::DeviceDescriptor,
    ) -> Option<Result<(wgpu::Device, wgpu::Queue), String>> {
        // SAFETY: the adapter is only queried and opened, never destroyed.
        let hal = unsafe { adapter.as_hal::<Vulkan>() }?;
        let mut extra = vec![ext::external_memory_host::NAME, RECONVERGENCE, RAW_ACCESS];
        extra.retain(|name| supports(adapter, name));
        if extra.is_empty() {
            return None;
        }
        let wgpu::DeviceDescriptor { required_features, required_limits, memory_hints, .. } =
            descriptor;
        let mut reconvergence = vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR::default()
            .shader_maximal_reconvergence(true);
        let mut raw_access =
            vk::PhysicalDeviceRawAccessChainsFeaturesNV::default().shader_raw_access_chains(true);
        // SAFETY: the features and limits are the adapter's own, and the extensions added are
        // supported. Each feature added comes with its extension, and outlives the call.
        let opened = unsafe {
            let extend = Box::new(|args: wgpu::hal::vulkan::CreateDeviceCallbackArgs| {
                if extra.contains(&RECONVERGENCE) {
                    reconvergence.p_next = args.create_info.p_next.cast_mut();
                    args.create_info.p_next = (&raw const reconvergence).cast();
                }
                if extra.contains(&RAW_ACCESS) {
                    raw_access.p_next = args.create_info.p_next.cast_mut();
                    args.create_info.p_next = (&raw const raw_access).cast();
                }
                args.extensions.extend(extra)
            });
            hal.open_with_callback(*required_features, required_limits, memory_hints, Some(extend))
        };
        Some(opened.map_err(|cause| cause.to_string()).and_then(|opened| {
            // SAFETY: it was opened from this adapter, with this descriptor.
            unsafe { adapter.create_device_from_hal(opened, descriptor) }
                .map_err(|cause| cause.to_string())
        }))
    }

    /// The UUID by which CUDA knows this adapter.
    pub fn uuid(adapter: &wgpu::Adapter) -> Option<[u8; 16]> {
        // SAFETY: the adapter is only queried.
        let hal = unsafe { adapter.as_hal::<Vulkan>() }?;
        let instance = Some(hal.shared_instance())
            .filter(|instance| instance.instance_api_version() >= vk::API_VERSION_1_1)?;
        let mut ids = vk::PhysicalDeviceIDProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
        // SAFETY: the call and the chained structure are core in Vulkan 1.1.
        unsafe {
            instance
                .raw_instance()
                .get_physical_device_properties2(hal.raw_physical_device(), &mut properties)
        };
        Some(ids.device_uuid)
    }

    /// What is left of this process's budget in the largest heap of the device's own memory.
    pub fn spare_memory(adapter: &wgpu::Adapter) -> Option<u64> {
        // SAFETY: the adapter is only queried.
        let hal = unsafe { adapter.as_hal::<Vulkan>() }?;
        let has_budget = supports(adapter, ext::memory_budget::NAME);
        let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        let mut properties = vk::PhysicalDeviceMemoryProperties2::default();
        if has_budget {
            properties = properties.push_next(&mut budget);
        }
        let instance = Some(hal.shared_instance())
            .filter(|instance| instance.instance_api_version() >= vk::API_VERSION_1_1)?;
        // SAFETY: the handles are alive while `hal` is, the call is core in Vulkan 1.1, and the
        // chained structure is one that the device supports.
        unsafe {
            instance
                .raw_instance()
                .get_physical_device_memory_properties2(hal.raw_physical_device(), &mut properties)
        };
        let heaps = properties.memory_properties;
        let own = heaps
            .memory_heaps_as_slice()
            .iter()
            .enumerate()
            .filter(|(_, heap)| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let (index, heap) = own.max_by_key(|(_, heap)| heap.size)?;
        Some(if has_budget {
            budget.heap_budget[index].saturating_sub(budget.heap_usage[index])
        } else {
            heap.size
        })
    }
}
