//! The bandwidths of a device's memory and of its link to the host.

use std::time::Instant;

use super::{Access, Buffer, Command, Context, Program};
use crate::Result;

const FILL: &str = "
@group(0) @binding(0) var<storage, read_write> quads: array<vec4u>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var part = 0u; part < 4u; part++) {
        let at = (group.x * 4u + part) * 256u + lane;
        quads[at] = vec4u(at) * vec4u(2654435761u, 40503u, 2246822519u, 3266489917u);
    }
}";

/// The bytes a second that a kernel can write to the device's memory.
pub(crate) fn write_bandwidth<C: Context>(context: &C) -> Result<f64> {
    let about = context.about();
    let bytes = about.binding_bytes.min(if about.driver.is_software { 1 << 24 } else { 1 << 29 })
        >> 14
        << 14;
    let group = [Access::Write];
    let kernel = context.compile(&Program {
        source: FILL,
        overrides: &[],
        groups: &[&group],
        variant: None,
    })?;
    let bindings = context.bind(&group, &[&context.buffer(bytes)?])?;
    let once = Command::Dispatch(kernel, bindings, None, [(bytes >> 14) as u32, 1]);
    let fill = || context.time(vec![once.clone(); 8]);
    Ok(8.0 * bytes as f64 / fill()?.min(fill()?).min(fill()?))
}

/// Buffers for timing the link between the host and a device. They are allocated by the thread
/// that makes this, and so on its NUMA node.
pub(crate) struct TransferTimer<C: Context> {
    on_device: Buffer<C>,
    on_host: Vec<u8>,
    incoming: C::Staging,
    context: C,
}

impl<C: Context> TransferTimer<C> {
    pub fn new(context: C, bytes: u64) -> Result<Self> {
        let (on_device, incoming) = (context.buffer(bytes)?, context.staging(bytes)?);
        let mut link = Self { context, on_device, on_host: vec![1; bytes as usize], incoming };
        link.upload().and_then(|_| link.download()).map(|_| link)
    }

    /// The seconds from submitting next to nothing to knowing that it is done.
    pub fn round_trip(&self) -> Result<f64> {
        let start = Instant::now();
        self.context.submit([vec![Command::Clear(self.on_device.part(0, 4))]])?;
        self.context.wait().map(|()| start.elapsed().as_secs_f64())
    }

    /// Bytes a second, from the host's ordinary memory, as a batch's actions come.
    pub fn upload(&self) -> Result<f64> {
        let start = Instant::now();
        self.context.write(&self.on_device, &self.on_host)?;
        self.context.wait().map(|()| self.on_device.bytes as f64 / start.elapsed().as_secs_f64())
    }

    /// Bytes a second.
    pub fn download(&mut self) -> Result<f64> {
        let start = Instant::now();
        self.context.fetch(&mut [(&mut self.incoming, vec![self.on_device.clone()])], &Vec::new)?;
        Ok(self.on_device.bytes as f64 / start.elapsed().as_secs_f64())
    }
}
