//! What the back end asks of an open device. wgpu and CUDA are its two answers.

use super::about::{About, Watch};
use crate::Result;
use crate::kernel::Variant;

/// A run of bytes on a device. Its clones and parts share the memory, and keep it allocated.
#[derive(Clone)]
pub(crate) struct Buffer<C: Context> {
    pub memory: C::Memory,
    pub offset: u64,
    pub bytes: u64,
}

impl<C: Context> Buffer<C> {
    pub fn part(&self, offset: u64, bytes: u64) -> Self {
        // CUDA checks no bounds of its own.
        assert!(offset + bytes <= self.bytes);
        Self { memory: self.memory.clone(), offset: self.offset + offset, bytes }
    }

    /// The part from `offset` to the end.
    pub fn after(&self, offset: u64) -> Self {
        self.part(offset, self.bytes - offset)
    }
}

/// How a kernel uses a binding.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Uniform,
    Read,
    Write,
}

/// A kernel's WGSL, and what compiling it takes.
pub(crate) struct Program<'a> {
    pub source: &'a str,
    pub overrides: &'a [(&'a str, usize)],
    /// Its one or two groups of bindings.
    pub groups: &'a [&'a [Access]],
    /// The variant, if this is the step's kernel.
    pub variant: Option<Variant>,
}

/// A piece of work. Each starts when the one before it is over.
#[derive(Clone)]
pub(crate) enum Command<C: Context> {
    /// Runs a kernel with these groups of bindings, on so many workgroups down and across.
    Dispatch(C::Kernel, C::Bindings, Option<C::Bindings>, [u32; 2]),
    /// Copies the first buffer to the start of the second.
    Copy(Buffer<C>, Buffer<C>),
    /// The same, into memory from `Context::import`, which only Linux has.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    Deliver(Buffer<C>, Buffer<C>),
    Clear(Buffer<C>),
}

/// Host memory that the device copies into. It can be read from a fetch until it is released.
pub(crate) trait Staging: AsRef<[u32]> + Send + Sync + 'static {
    fn release(&mut self) {}
}

/// An open device, with one queue of work.
pub(crate) trait Context: Clone + Send + Sync + 'static {
    type Memory: Clone + Send + Sync;
    type Staging: Staging;
    type Kernel: Clone + Send + Sync;
    type Bindings: Clone + Send + Sync;

    fn watch(&self) -> &Watch;

    /// The memory that this process could still take on the device.
    fn spare_memory(&self) -> u64;

    /// Buffers of so many bytes, full of zeros. CUDA lays them end to end, so that a learner can
    /// view several as one array.
    fn allocate(&self, lengths: &[u64]) -> Result<Vec<Buffer<Self>>>;

    /// A buffer for [`Access::Uniform`]. It can only be bound, and written whole.
    fn uniform(&self, bytes: u64) -> Result<Buffer<Self>>;

    fn staging(&self, bytes: u64) -> Result<Self::Staging>;

    /// Memory of the host's as a buffer to deliver into, if the driver allows that.
    #[cfg(target_os = "linux")]
    fn import(&self, host: std::sync::Arc<memmap2::MmapRaw>) -> Option<Buffer<Self>>;

    fn compile(&self, program: &Program) -> Result<Self::Kernel>;

    fn bind(&self, group: &[Access], buffers: &[&Buffer<Self>]) -> Result<Self::Bindings>;

    /// Writes to the start of a buffer, after all that has been submitted.
    fn write(&self, buffer: &Buffer<Self>, bytes: &[u8]) -> Result<()>;

    /// Starts lists of commands. Each should be short, since desktop drivers kill long ones.
    fn submit(&self, lists: impl IntoIterator<Item = Vec<Command<Self>>>) -> Result<()>;

    /// Runs dispatches, and gives the seconds that they took on the device.
    fn time(&self, dispatches: Vec<Command<Self>>) -> Result<f64>;

    /// Fills each staging buffer with its parts, one after another, and waits for that and all work
    /// before it. `names` says what is being read, should the device stall.
    fn fetch(
        &self,
        jobs: &mut [(&mut Self::Staging, Vec<Buffer<Self>>)],
        names: &dyn Fn() -> Vec<String>,
    ) -> Result<()>;

    fn about(&self) -> &About {
        &self.watch().about
    }

    fn buffer(&self, bytes: u64) -> Result<Buffer<Self>> {
        Ok(self.allocate(&[bytes])?.remove(0))
    }

    /// Waits, and reads parts of buffers, one after another.
    fn read(
        &self,
        parts: Vec<Buffer<Self>>,
        names: &dyn Fn() -> Vec<String>,
    ) -> Result<Self::Staging> {
        let mut staging = self.staging(parts.iter().map(|part| part.bytes).sum())?;
        self.fetch(&mut [(&mut staging, parts)], names).map(|()| staging)
    }

    fn wait(&self) -> Result<()> {
        self.fetch(&mut [], &Vec::new)
    }
}
