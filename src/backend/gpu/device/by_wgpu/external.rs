//! Memory of the host's that Vulkan copies into. wgpu has no call to import it.
#![allow(unsafe_code)]

use std::sync::Arc;

use ash::{ext, vk};
use memmap2::MmapRaw;
use wgpu::hal::api::Vulkan;

const FROM_HOST: vk::ExternalMemoryHandleTypeFlags =
    vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

/// A buffer and its allocation. wgpu drops this when the device has finished with the buffer and is
/// itself still alive.
struct Imported {
    device: ash::Device,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    _host: Arc<MmapRaw>,
}

impl Drop for Imported {
    fn drop(&mut self) {
        // SAFETY: see the type. Null handles are allowed here.
        unsafe {
            self.device.destroy_buffer(self.buffer, None);
            self.device.free_memory(self.memory, None);
        }
    }
}

/// The mapping's length is a multiple of 64 KiB.
pub(super) fn import(device: &wgpu::Device, host: Arc<MmapRaw>) -> Option<wgpu::Buffer> {
    // SAFETY: the device's handles are only used, and never destroyed by us.
    let hal = unsafe { device.as_hal::<Vulkan>() }?;
    let (size, pointer) = (host.len() as u64, host.as_mut_ptr().cast());
    let is_on = hal.enabled_device_extensions().contains(&ext::external_memory_host::NAME);
    if !is_on || size > device.limits().max_buffer_size {
        return None;
    }
    let (instance, raw) = (hal.shared_instance().raw_instance(), hal.raw_device());
    let (buffer, memory) = Default::default();
    let mut imported = Imported { device: raw.clone(), buffer, memory, _host: host };
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(FROM_HOST);
    let wanted =
        vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::TRANSFER_DST);
    let mut allowed = vk::MemoryHostPointerPropertiesEXT::default();
    let mut source =
        vk::ImportMemoryHostPointerInfoEXT::default().handle_type(FROM_HOST).host_pointer(pointer);
    // SAFETY: the extension is on, the mapping is whole pages, and it outlives the allocation. That
    // has a type which both the buffer and the mapping accept, and is as large as the buffer needs.
    unsafe {
        imported.buffer = raw.create_buffer(&wanted.push_next(&mut external), None).ok()?;
        let needs = raw.get_buffer_memory_requirements(imported.buffer);
        let calls = ext::external_memory_host::Device::new(instance, raw);
        let ask = calls.fp().get_memory_host_pointer_properties_ext;
        ask(calls.device(), FROM_HOST, pointer, &mut allowed).result().ok()?;
        let heaps = instance.get_physical_device_memory_properties(hal.raw_physical_device());
        let fits = |&index: &u32| {
            let flags = heaps.memory_types[index as usize].property_flags;
            (allowed.memory_type_bits & needs.memory_type_bits) >> index & 1 == 1
                && flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT)
        };
        let index = (0..heaps.memory_type_count).find(fits).filter(|_| needs.size <= size)?;
        let allocation =
            vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(index);
        imported.memory = raw.allocate_memory(&allocation.push_next(&mut source), None).ok()?;
        raw.bind_buffer_memory(imported.buffer, imported.memory, 0).ok()?;
    }
    drop(hal);
    let (buffer, usage) = (imported.buffer, wgpu::BufferUsages::COPY_DST);
    let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
    // SAFETY: it is this device's buffer, with this size and usage. Its words are plain integers.
    Some(unsafe {
        let release = Box::new(move || drop(imported));
        let hal = wgpu::hal::vulkan::Buffer::from_raw_externally_owned(buffer, release);
        device.create_buffer_from_hal::<Vulkan>(hal, &descriptor)
    })
}
