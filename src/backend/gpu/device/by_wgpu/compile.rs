//! Hands a kernel to the driver: the tuned step past wgpu's checks, and any other through them.
#![allow(unsafe_code)]

use crate::Result;
use crate::backend::gpu::device::{Access, Program};
use crate::kernel::Driver;

/// wgpu takes equal layouts for one and the same.
pub(super) fn layout(device: &wgpu::Device, group: &[Access]) -> wgpu::BindGroupLayout {
    let entry = |(binding, access): (u32, &Access)| {
        let ty = match access {
            Access::Uniform => wgpu::BufferBindingType::Uniform,
            _ => wgpu::BufferBindingType::Storage { read_only: *access == Access::Read },
        };
        let ty =
            wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        }
    };
    let entries: Vec<_> = (0..).zip(group).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

pub(super) fn pipeline(
    device: &wgpu::Device,
    driver: Driver,
    program: &Program,
) -> Result<wgpu::ComputePipeline> {
    let groups: Vec<_> = program.groups.iter().map(|group| layout(device, group)).collect();
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &groups.iter().map(Some).collect::<Vec<_>>(),
        ..Default::default()
    });
    let constants: Vec<_> =
        program.overrides.iter().map(|&(name, value)| (name, value as f64)).collect();
    Ok(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&layout),
        module: &module(device, driver, program)?,
        entry_point: Some("main"),
        compilation_options: wgpu::PipelineCompilationOptions {
            constants: &constants,
            zero_initialize_workgroup_memory: program.variant.is_some_and(|variant| variant.plain),
        },
        cache: None,
    }))
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn module(device: &wgpu::Device, driver: Driver, program: &Program) -> Result<wgpu::ShaderModule> {
    #[cfg(target_os = "linux")]
    if let Some(variant) = program.variant.filter(|variant| !variant.plain) {
        return unchecked(device, driver, program.source, variant);
    }
    let source = wgpu::ShaderSource::Wgsl(program.source.into());
    Ok(device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }))
}

/// Bounds checks cost up to a fifth of the kernel's speed.
#[cfg(target_os = "linux")]
fn unchecked(
    device: &wgpu::Device,
    driver: Driver,
    source: &str,
    variant: crate::Variant,
) -> Result<wgpu::ShaderModule> {
    let spirv =
        crate::kernel::spirv::write(&crate::kernel::prune::module(source)?, variant, driver)?;
    let main = wgpu::PassthroughShaderEntryPoint {
        name: "main".into(),
        workgroup_size: (variant.group(), 1, 1),
    };
    let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
        label: Some("step"),
        entry_points: vec![main].into(),
        spirv: Some(spirv.into()),
        ..Default::default()
    };
    // SAFETY: wgpu hands these words to the driver unread, so it falls to us to show three things.
    // - They are valid SPIR-V for this device. naga validated the module before our edits, the tests
    //   run spirv-val after them, and `vulkan::open` switched on each extension that they use.
    // - They fit the pipeline's layout. `store::BINDINGS` has every binding of
    //   `shaders/store`, with its access, and each segment binds them all.
    // - No index leaves its array, even in the unused arm of a `select`. Indices come from the layout
    //   that sized the buffers, from tables that the host built, from actions that `decode` bounds,
    //   and from records that only the kernel writes or that `Record::is_sound` has passed. On
    //   software Vulkan the kernel checks every index, so each shader test tests this too.
    Ok(unsafe { device.create_shader_module_passthrough(descriptor) })
}
