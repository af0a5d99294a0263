//! An open card, and the stream that its work goes to.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::time::{Duration, Instant};

use cudarc::driver::sys::{self, CUresult};

use super::adapters::Adapter;
use super::card::{Owned, Primary, Status, check};
use super::graphs;
use super::memory::{Allocation, Image, Memory, Pinned, Pool, Uniform};
use crate::backend::gpu::device::{Access, Buffer, Command, Context, Program, Watch};
use crate::kernel::cuda::{Translation, translate};
use crate::{Error, Result};

/// How long a wait sleeps before it asks the card again.
const NAP: Duration = Duration::from_micros(50);
/// A wait starts to sleep only after this long, when oversleeping is a small part of it.
const AWAKE: Duration = Duration::from_millis(16);

/// The two groups of bindings of a dispatch.
type Groups<'a> = [&'a Arc<[Buffer<Cuda>]>; 2];

#[derive(Clone)]
pub(crate) struct Cuda {
    /// Whether other processes can import what it allocates.
    is_exportable: bool,
    stream: usize,
    shared: Arc<Shared>,
    watch: Watch,
}

struct Shared {
    adapter: Adapter,
    pinned: Pool,
    /// For the kernels that read no uniform buffer.
    no_uniform: Uniform,
    /// Our own stream.
    owned: Owned,
}

impl Buffer<Cuda> {
    /// A caller's memory, which is not kept allocated.
    ///
    /// # Safety
    /// It is the card's, and is all there for as long as any work that is given this buffer lasts.
    pub unsafe fn lent(address: u64, bytes: u64) -> Self {
        Self { memory: Memory::Lent, offset: address, bytes }
    }

    pub fn address(&self) -> u64 {
        self.offset
            + if let Memory::Own(allocation) = &self.memory { allocation.address } else { 0 }
    }
}

impl Cuda {
    pub fn open(adapter: &Adapter, watch: Watch, is_exportable: bool) -> Result<Self> {
        graphs::release_unheld();
        let refused =
            |cause| Error::NoDevice(format!("{} can't be opened: {cause}", adapter.about.name));
        let mut owned = Owned::new(adapter.card.open().map_err(refused)?);
        let stream = owned.primary.within(|| {
            let mut stream = std::ptr::null_mut();
            let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
            // SAFETY: it writes one handle.
            check(unsafe { sys::cuStreamCreate(&mut stream, flags) }).map(|()| stream as usize)
        });
        let stream = stream?.map_err(refused)?;
        // SAFETY: it is destroyed once, when the last context that could use it has gone.
        owned.add(move || unsafe { sys::cuStreamDestroy_v2(stream as _) });
        let (pinned, no_uniform) = Default::default();
        let shared = Arc::new(Shared { adapter: adapter.clone(), pinned, no_uniform, owned });
        Ok(Self { is_exportable, stream, shared, watch })
    }

    /// The same card, whose work goes to another stream.
    ///
    /// # Safety
    /// That is one of this card's, or one of CUDA's default streams, for as long as the result is used.
    pub unsafe fn on_stream(&self, stream: usize) -> Self {
        Self { stream, ..self.clone() }
    }

    /// Whether the stream's work is being recorded in a CUDA graph, and not done.
    pub fn is_capturing(&self) -> Result<bool> {
        let none = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        let mut status = none;
        // SAFETY: the stream is alive, and the call writes one status.
        self.call(|| check(unsafe { sys::cuStreamIsCapturing(self.stream as _, &mut status) }))?;
        Ok(status != none)
    }

    /// The same. If it is, the commands' kernels and memory are kept for as long as that graph lasts.
    pub fn hold_if_capturing(&self, commands: &Arc<[Command<Self>]>) -> Result<bool> {
        // SAFETY: the stream is alive, and `call` makes its context current.
        self.call(|| unsafe { graphs::hold_if_captured(self.stream, commands) })
    }

    /// Runs commands, in a way that a graph can capture.
    pub fn run(&self, commands: &[Command<Self>]) -> Result<()> {
        self.call(|| commands.iter().try_for_each(|command| self.start(command, false)))
    }

    /// The same outside a graph. A kernel that follows another is launched as that ends, which saves
    /// about a microsecond.
    fn run_closely(&self, mut commands: impl Iterator<Item = Command<Self>>) -> Result<()> {
        let mut follows_a_kernel = false;
        self.call(|| {
            commands.try_for_each(|command| {
                let is_kernel = matches!(command, Command::Dispatch(..));
                self.start(&command, std::mem::replace(&mut follows_a_kernel, is_kernel))
            })
        })
    }

    /// Loads the commands' kernels, which a later run then need not.
    pub fn load(&self, commands: &[Command<Self>]) -> Result<()> {
        self.call(|| {
            commands.iter().try_for_each(|command| match command {
                Command::Dispatch(image, first, second, _) => {
                    self.function(image, [first, second.as_ref().unwrap_or(first)]).map(drop)
                }
                _ => Ok(()),
            })
        })
    }

    /// Waits for the stream, and reads a buffer's first word. It does not sleep as `fetch` does, so it
    /// can follow every step.
    pub fn read_word(&self, buffer: &Buffer<Self>) -> Result<u32> {
        let (mut word, from, stream) = (0u32, buffer.part(0, 4).address(), self.stream as _);
        // SAFETY: both ends have four bytes, and the copy has ended when the wait returns.
        self.call(|| unsafe {
            check(sys::cuMemcpyDtoHAsync_v2((&raw mut word).cast(), from, 4, stream))?;
            check(sys::cuStreamSynchronize(stream))
        })?;
        Ok(word)
    }

    fn primary(&self) -> Primary {
        self.shared.owned.primary
    }

    fn call<T>(&self, calls: impl FnOnce() -> Status<T>) -> Result<T> {
        self.watch.check()?;
        self.primary().within(calls)?.map_err(|cause| self.watch.fail(cause))
    }

    fn function(&self, image: &Arc<Image>, groups: Groups) -> Status<usize> {
        let uniform = match image.uniform.map(|[group, at]| &groups[group][at].memory) {
            Some(Memory::Uniform(uniform)) => uniform,
            _ => &self.shared.no_uniform,
        };
        uniform.function(self.primary(), image, self.stream)
    }

    fn launch(&self, image: &Arc<Image>, groups: Groups, grid: [u32; 2], is_early: bool) -> Status {
        let function = self.function(image, groups)?;
        let mut addresses: Vec<_> =
            image.parameters.iter().map(|&[group, at]| groups[group][at].address()).collect();
        let mut arguments: Vec<_> =
            addresses.iter_mut().map(|one| std::ptr::from_mut(one).cast()).collect();
        let mut early = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue { programmaticStreamSerializationAllowed: 1 },
        };
        let config = sys::CUlaunchConfig {
            gridDimX: grid[0],
            gridDimY: grid[1],
            gridDimZ: 1,
            blockDimX: image.lanes,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: 0,
            hStream: self.stream as _,
            attrs: &raw mut early,
            numAttrs: is_early.into(),
        };
        // SAFETY: there is an address for each parameter, and what they and the function belong to is
        // released only when the card is idle. No index leaves its buffer, for the reasons in
        // `by_wgpu/compile.rs`; a policy's come from the sizes of its matrices.
        check(unsafe {
            sys::cuLaunchKernelEx(
                &config,
                function as _,
                arguments.as_mut_ptr(),
                std::ptr::null_mut(),
            )
        })
    }

    fn start(&self, command: &Command<Self>, follows_a_kernel: bool) -> Status {
        match command {
            Command::Dispatch(image, first, second, grid) => {
                let groups = [first, second.as_ref().unwrap_or(first)];
                self.launch(image, groups, *grid, follows_a_kernel && self.shared.adapter.overlaps)
            }
            Command::Copy(from, to) | Command::Deliver(from, to) => {
                self.copy(from, to.part(0, from.bytes).address())
            }
            // SAFETY: a buffer lies within its allocation.
            Command::Clear(part) => check(unsafe {
                sys::cuMemsetD8Async(part.address(), 0, part.bytes as usize, self.stream as _)
            }),
        }
    }

    /// `to` is the start of so many bytes, on the card or pinned.
    fn copy(&self, from: &Buffer<Self>, to: u64) -> Status {
        // SAFETY: each caller has checked the length, and both ends are released only when the card is idle.
        check(unsafe {
            sys::cuMemcpyAsync(to, from.address(), from.bytes as usize, self.stream as _)
        })
    }

    fn is_done(&self, within: Duration) -> Result<bool> {
        let start = Instant::now();
        self.call(|| {
            loop {
                // SAFETY: the stream is alive.
                match unsafe { sys::cuStreamQuery(self.stream as _) } {
                    CUresult::CUDA_ERROR_NOT_READY if start.elapsed() >= within => {
                        return Ok(false);
                    }
                    CUresult::CUDA_ERROR_NOT_READY if start.elapsed() < AWAKE => {
                        std::thread::yield_now()
                    }
                    CUresult::CUDA_ERROR_NOT_READY => std::thread::sleep(NAP),
                    status => return check(status).map(|()| true),
                }
            }
        })
    }
}

impl Context for Cuda {
    type Memory = Memory;
    type Staging = Pinned;
    type Kernel = Arc<Image>;
    type Bindings = Arc<[Buffer<Self>]>;

    fn watch(&self) -> &Watch {
        &self.watch
    }

    fn spare_memory(&self) -> u64 {
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes two sizes. After a failure, none is spare.
        _ = self.call(|| check(unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) }));
        // The driver needs some for kernels and their stacks.
        (free as u64).saturating_sub(256 << 20)
    }

    fn allocate(&self, lengths: &[u64]) -> Result<Vec<Buffer<Self>>> {
        let (primary, bytes) = (self.primary(), lengths.iter().sum::<u64>().max(16));
        let allocation = self.call(|| {
            // Where the system can't export memory, clients get their rows through the host.
            let exportable =
                self.is_exportable.then(|| Allocation::exportable(primary, bytes as usize));
            exportable
                .and_then(Status::ok)
                .map_or_else(|| Allocation::new(primary, bytes as usize), Ok)
        })?;
        let mut rest = Buffer { memory: Memory::Own(Arc::new(allocation)), offset: 0, bytes };
        self.run(&[Command::Clear(rest.clone())])?;
        let next = |&bytes: &u64| {
            let after = rest.after(bytes);
            std::mem::replace(&mut rest, after).part(0, bytes)
        };
        Ok(lengths.iter().map(next).collect())
    }

    fn uniform(&self, bytes: u64) -> Result<Buffer<Self>> {
        Ok(Buffer { memory: Memory::Uniform(Arc::default()), offset: 0, bytes })
    }

    fn staging(&self, bytes: u64) -> Result<Pinned> {
        self.call(|| Pinned::new(self.primary(), &self.shared.pinned, bytes as usize))
    }

    #[cfg(target_os = "linux")]
    fn import(&self, host: Arc<memmap2::MmapRaw>) -> Option<Buffer<Self>> {
        let pinned =
            self.primary().within(|| Allocation::registered(self.primary(), host)).ok()?.ok()?;
        Some(Buffer {
            bytes: pinned.bytes as u64,
            memory: Memory::Own(Arc::new(pinned)),
            offset: 0,
        })
    }

    fn compile(&self, program: &Program) -> Result<Self::Kernel> {
        let Translation { code, lanes, parameters, uniform } =
            translate(program.source, program.overrides, program.variant)?;
        let Adapter { nvrtc, target, .. } = &self.shared.adapter;
        Ok(Arc::new(Image {
            code: super::cache::compiled(nvrtc, &code, target)?,
            lanes,
            parameters,
            uniform,
        }))
    }

    fn bind(&self, _: &[Access], buffers: &[&Buffer<Self>]) -> Result<Self::Bindings> {
        Ok(buffers.iter().copied().cloned().collect())
    }

    fn write(&self, buffer: &Buffer<Self>, bytes: &[u8]) -> Result<()> {
        let address = buffer.part(0, bytes.len() as u64).address();
        self.call(|| match &buffer.memory {
            Memory::Uniform(uniform) => uniform.write(bytes, self.stream),
            // SAFETY: both ends have so many bytes, and CUDA has taken ordinary memory when it returns.
            _ => check(unsafe {
                sys::cuMemcpyHtoDAsync_v2(
                    address,
                    bytes.as_ptr().cast(),
                    bytes.len(),
                    self.stream as _,
                )
            }),
        })
    }

    fn submit(&self, lists: impl IntoIterator<Item = Vec<Command<Self>>>) -> Result<()> {
        self.run_closely(lists.into_iter().flatten())
    }

    fn time(&self, dispatches: Vec<Command<Self>>) -> Result<f64> {
        let (mut owned, mut milliseconds) = (Owned::new(self.primary()), 0.0);
        let mut mark = || {
            let mut event = std::ptr::null_mut();
            // SAFETY: the event is made here, and is destroyed once, when this function ends.
            self.call(|| unsafe {
                check(sys::cuEventCreate(&mut event, 0))?;
                let handle = event as usize;
                owned.add(move || sys::cuEventDestroy_v2(handle as _));
                check(sys::cuEventRecord(event, self.stream as _)).map(|()| event)
            })
        };
        self.load(&dispatches)?;
        let (start, (), end) = (mark()?, self.run_closely(dispatches.into_iter())?, mark()?);
        self.wait()?;
        // SAFETY: both events are alive and have happened.
        self.call(|| check(unsafe { sys::cuEventElapsedTime(&mut milliseconds, start, end) }))?;
        Ok(f64::from(milliseconds) / 1e3)
    }

    fn fetch(
        &self,
        jobs: &mut [(&mut Pinned, Vec<Buffer<Self>>)],
        names: &dyn Fn() -> Vec<String>,
    ) -> Result<()> {
        let total = |parts: &[Buffer<Self>]| parts.iter().map(|part| part.bytes as usize).sum();
        self.call(|| {
            for (staging, parts) in jobs.iter_mut() {
                assert!(staging.bytes >= total(parts));
                staging.filled = 0;
                parts.iter().try_fold(staging.address, |to, part| {
                    self.copy(part, to).map(|()| to + part.bytes)
                })?;
            }
            Ok(())
        })?;
        let waited = self.watch.wait(names, |within| self.is_done(within));
        waited.inspect_err(|_| self.primary().abandon())?;
        jobs.iter_mut().for_each(|(staging, parts)| staging.filled = total(parts));
        Ok(())
    }
}
