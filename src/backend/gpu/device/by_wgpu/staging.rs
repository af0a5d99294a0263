//! A buffer that the host can map.

use crate::backend::gpu::device::Staging;

/// It can be read while `view` is there.
pub(crate) struct Mappable {
    view: Option<wgpu::BufferView>,
    is_mapped: bool,
    buffer: wgpu::Buffer,
}

impl AsRef<[u32]> for Mappable {
    fn as_ref(&self) -> &[u32] {
        bytemuck::cast_slice(self.view.as_deref().unwrap_or_default())
    }
}

impl Staging for Mappable {
    /// wgpu panics if a device ends with views open.
    fn release(&mut self) {
        self.view = None;
    }
}

/// Makes what the device has written to a buffer visible to the host. Waiting for the device does
/// not, and wgpu adds no barrier of its own before it maps a buffer.
pub(super) fn show_to_host(encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer) {
    let transition = wgpu::BufferTransition { buffer, state: wgpu::BufferUses::MAP_READ };
    encoder.transition_resources([transition].into_iter(), [].into_iter());
}

impl Mappable {
    pub(super) fn new(buffer: wgpu::Buffer) -> Self {
        Self { view: None, is_mapped: false, buffer }
    }

    /// Copies parts of buffers, each with its offset and length, one after another.
    pub(super) fn fill<'a>(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        parts: impl Iterator<Item = (&'a wgpu::Buffer, u64, u64)>,
    ) {
        self.view = None;
        if std::mem::replace(&mut self.is_mapped, true) {
            self.buffer.unmap();
        }
        let mut at = 0;
        for (source, offset, bytes) in parts {
            encoder.copy_buffer_to_buffer(source, offset, &self.buffer, at, bytes);
            at += bytes;
        }
        show_to_host(encoder, &self.buffer);
    }

    /// It comes after the submission. A failure shows in `open`.
    pub(super) fn map(&self) {
        self.buffer.map_async(wgpu::MapMode::Read, .., drop);
    }

    /// It comes after the wait.
    pub(super) fn open(&mut self) -> Result<(), impl ToString + use<>> {
        self.buffer.get_mapped_range(..).map(|view| self.view = Some(view))
    }
}
