//! A policy that is a shader of its own: it reads observations and writes actions on the GPU.

use netsiege::{Api, Batch, Device, wgpu};

/// Makes the first seen node safe, or else scans. The default game has 18 nodes.
const POLICY: &str = "
@group(0) @binding(0) var<storage, read> observations: array<u32>;
@group(0) @binding(1) var<storage, read_write> actions: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) env: vec3u) {
    if env.x >= arrayLength(&actions) {
        return;
    }
    var action = 0u;
    for (var node = 0u; node < 18u && action == 0u; node++) {
        let flags = observations[env.x * ROW_WORDS + node / 4u] >> (8u * (node % 4u));
        action = select(0u, 2u + 2u * node, (flags & 1u) == 1u);
    }
    actions[env.x] = action;
}";

fn main() -> netsiege::Result<()> {
    let mut batch =
        Batch::builder().envs(1024).device(Device::Adapter(0)).api(Api::Wgpu).build()?;
    let gpu = batch.gpu_buffers().expect("wgpu was asked for");
    let source = format!("const ROW_WORDS = {}u;{POLICY}", gpu.observation_stride / 4);
    let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let shard = &gpu.shards[0];
    let entries = [(0, &shard.observations), (1, &shard.actions)].map(|(binding, buffer)| {
        wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }
    });
    let layout = &pipeline.get_bind_group_layout(0);
    let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
    let bindings = gpu.device.create_bind_group(&descriptor);

    for _ in 0..1000 {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(shard.envs.len().div_ceil(64) as u32, 1, 1);
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
        batch.step_on_device()?;
    }
    let episodes = batch.statistics()?.episodes as f64 / batch.envs() as f64;
    println!("each environment on {} ended {episodes:.1} episodes", batch.device_name());
    assert!(episodes < 20.0, "random play loses over 30 in these steps");
    Ok(())
}
