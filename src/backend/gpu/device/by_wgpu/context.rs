//! An open wgpu device: submitting to it, waiting for it, and turning its failures into errors.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pollster::block_on;
use wgpu::BufferUsages as Usage;

use super::staging::{Mappable, show_to_host};
use super::{compile, vulkan};
use crate::backend::gpu::device::{Access, Buffer, Command, Context, Program, Watch};
use crate::{Error, Result};

/// The submissions of one call that may be in flight. The driver keeps host memory for each.
const IN_FLIGHT: usize = 8;

#[derive(Clone)]
pub(crate) struct Wgpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    adapter: wgpu::Adapter,
    watch: Watch,
}

impl Wgpu {
    pub fn open(adapter: &wgpu::Adapter, watch: Watch) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features()
                & (wgpu::Features::SHADER_INT64
                    | wgpu::Features::TIMESTAMP_QUERY
                    | wgpu::Features::PASSTHROUGH_SHADERS),
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let extended = watch.about.driver.is_tuned_for.then(|| vulkan::open(adapter, &descriptor));
        let opened = extended.flatten().unwrap_or_else(|| {
            block_on(adapter.request_device(&descriptor)).map_err(|cause| cause.to_string())
        });
        let (device, queue) = opened.map_err(|cause| {
            Error::NoDevice(format!(
                "{} can't be opened: {cause}. Drivers allow only a few dozen batches at once; \
                 if that many are open, use fewer and larger ones",
                watch.about.name
            ))
        })?;
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        crate::backend::gpu::device::fork::guard_exit();
        let (on_error, on_loss) = (watch.clone(), watch.clone());
        device.on_uncaptured_error(Arc::new(move |error| {
            drop(match error {
                wgpu::Error::OutOfMemory { .. } => on_error.out_of_memory(),
                other => on_error.fail(other),
            })
        }));
        device.set_device_lost_callback(move |reason, message| {
            on_loss.fail(format!("it was lost ({reason:?}) {message}").trim_end());
        });
        Ok(Self { device, queue, adapter: adapter.clone(), watch })
    }

    /// Runs calls into wgpu, some of which panic when the device is lost.
    fn guard<T>(&self, calls: impl FnOnce() -> T) -> Result<T> {
        self.watch.check()?;
        let result =
            catch_unwind(AssertUnwindSafe(calls)).map_err(|_| self.watch.fail("it was lost"))?;
        self.watch.check().map(|()| result)
    }

    fn encode(
        &self,
        encode: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<Option<wgpu::SubmissionIndex>> {
        self.guard(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            encode(&mut encoder);
            self.queue.submit([encoder.finish()])
        })
    }

    /// Whether a submission, or else every one, is done within this time.
    fn is_done(
        &self,
        submission_index: Option<wgpu::SubmissionIndex>,
        within: Duration,
    ) -> Result<bool> {
        let poll = match within {
            Duration::ZERO => wgpu::PollType::Poll,
            timeout => wgpu::PollType::Wait { submission_index, timeout: Some(timeout) },
        };
        match self.guard(|| self.device.poll(poll))? {
            Ok(status) => Ok(!within.is_zero() || status.is_queue_empty()),
            Err(wgpu::PollError::Timeout) => Ok(false),
            Err(cause) => Err(self.watch.fail(cause)),
        }
    }

    fn create(&self, bytes: u64, usage: Usage) -> Result<Buffer<Self>> {
        let size = bytes.max(16);
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        Ok(Buffer {
            memory: self.guard(|| self.device.create_buffer(&descriptor))?,
            offset: 0,
            bytes: size,
        })
    }
}

fn dispatch(pass: &mut wgpu::ComputePass, commands: &[Command<Wgpu>]) {
    for command in commands {
        let Command::Dispatch(kernel, first, second, [down, across]) = command else { continue };
        pass.set_pipeline(kernel);
        pass.set_bind_group(0, first, &[]);
        second.iter().for_each(|second| pass.set_bind_group(1, second, &[]));
        pass.dispatch_workgroups(*down, *across, 1);
    }
}

/// Dispatches that follow each other share a pass.
fn record(encoder: &mut wgpu::CommandEncoder, commands: &[Command<Wgpu>]) {
    for run in
        commands.chunk_by(|a, b| matches!((a, b), (Command::Dispatch(..), Command::Dispatch(..))))
    {
        match &run[0] {
            Command::Dispatch(..) => {
                dispatch(&mut encoder.begin_compute_pass(&Default::default()), run)
            }
            Command::Copy(from, to) | Command::Deliver(from, to) => encoder.copy_buffer_to_buffer(
                &from.memory,
                from.offset,
                &to.memory,
                to.offset,
                from.bytes,
            ),
            Command::Clear(part) => {
                encoder.clear_buffer(&part.memory, part.offset, Some(part.bytes))
            }
        }
        if let Command::Deliver(_, to) = &run[0] {
            show_to_host(encoder, &to.memory);
        }
    }
}

impl Context for Wgpu {
    type Memory = wgpu::Buffer;
    type Staging = Mappable;
    type Kernel = wgpu::ComputePipeline;
    type Bindings = wgpu::BindGroup;

    fn watch(&self) -> &Watch {
        &self.watch
    }

    fn spare_memory(&self) -> u64 {
        let own = self.adapter.get_info().device_type == wgpu::DeviceType::DiscreteGpu;
        let reported = vulkan::spare_memory(&self.adapter).filter(|_| own);
        // The driver needs some for pipelines and staging.
        reported.map_or_else(
            || crate::host::memory::spare() / 10 * 9,
            |spare| spare.saturating_sub(128 << 20),
        )
    }

    fn allocate(&self, lengths: &[u64]) -> Result<Vec<Buffer<Self>>> {
        let usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
        lengths.iter().map(|&bytes| self.create(bytes, usage)).collect()
    }

    fn uniform(&self, bytes: u64) -> Result<Buffer<Self>> {
        self.create(bytes, Usage::UNIFORM | Usage::COPY_DST)
    }

    fn staging(&self, bytes: u64) -> Result<Mappable> {
        Ok(Mappable::new(self.create(bytes, Usage::MAP_READ | Usage::COPY_DST)?.memory))
    }

    #[cfg(target_os = "linux")]
    fn import(&self, host: Arc<memmap2::MmapRaw>) -> Option<Buffer<Self>> {
        let memory = super::external::import(&self.device, host)?;
        Some(Buffer { bytes: memory.size(), memory, offset: 0 })
    }

    fn compile(&self, program: &Program) -> Result<Self::Kernel> {
        self.guard(|| compile::pipeline(&self.device, self.about().driver, program))?
    }

    fn bind(&self, group: &[Access], buffers: &[&Buffer<Self>]) -> Result<Self::Bindings> {
        let entries = (0..).zip(buffers).map(|(binding, Buffer { memory, offset, bytes })| {
            let part = wgpu::BufferBinding {
                buffer: memory,
                offset: *offset,
                size: wgpu::BufferSize::new(*bytes),
            };
            wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(part) }
        });
        self.guard(|| {
            let (layout, entries) =
                (&compile::layout(&self.device, group), &entries.collect::<Vec<_>>());
            self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            })
        })
    }

    /// It writes in pieces, so that the staging memory stays small.
    fn write(&self, buffer: &Buffer<Self>, bytes: &[u8]) -> Result<()> {
        const PIECE: usize = 32 << 20;
        for (offset, piece) in (buffer.offset..).step_by(PIECE).zip(bytes.chunks(PIECE)) {
            self.guard(|| self.queue.write_buffer(&buffer.memory, offset, piece))?;
            if piece.len() == PIECE {
                self.fetch(&mut [], &|| vec!["an upload".to_owned()])?;
            }
        }
        Ok(())
    }

    fn submit(&self, lists: impl IntoIterator<Item = Vec<Command<Self>>>) -> Result<()> {
        let mut in_flight = VecDeque::new();
        for commands in lists {
            // The oldest is given a moment to finish. A stall is left for a wait to report.
            if in_flight.len() == IN_FLIGHT {
                self.is_done(in_flight.pop_front(), Duration::from_millis(100))?;
            }
            in_flight.extend(self.encode(|encoder| record(encoder, &commands))?);
        }
        Ok(())
    }

    /// By timestamps where there are any, else by the host's clock.
    fn time(&self, dispatches: Vec<Command<Self>>) -> Result<f64> {
        let stamped = self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        let queries = self.guard(|| stamped.then(|| self.device.create_query_set(&descriptor)))?;
        let (stamps, start) =
            (self.create(16, Usage::QUERY_RESOLVE | Usage::COPY_SRC)?, Instant::now());
        self.encode(|encoder| {
            let timestamp_writes =
                queries.as_ref().map(|query_set| wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(0),
                    end_of_pass_write_index: Some(1),
                });
            let pass = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            dispatch(&mut encoder.begin_compute_pass(&pass), &dispatches);
            queries
                .iter()
                .for_each(|queries| encoder.resolve_query_set(queries, 0..2, &stamps.memory, 0));
        })?;
        let stamps = self.read(vec![stamps], &Vec::new)?;
        let [begin, end]: [u64; 2] =
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(stamps.as_ref()));
        let measured =
            end.saturating_sub(begin) as f64 * f64::from(self.queue.get_timestamp_period()) / 1e9;
        Ok(if measured > 0.0 { measured } else { start.elapsed().as_secs_f64() })
    }

    fn fetch(
        &self,
        jobs: &mut [(&mut Mappable, Vec<Buffer<Self>>)],
        names: &dyn Fn() -> Vec<String>,
    ) -> Result<()> {
        self.encode(|encoder| {
            for (staging, parts) in jobs.iter_mut() {
                staging.fill(
                    encoder,
                    parts.iter().map(|part| (&part.memory, part.offset, part.bytes)),
                );
            }
        })?;
        self.guard(|| jobs.iter().for_each(|(staging, _)| staging.map()))?;
        let waited = self.watch.wait(names, |within| self.is_done(None, within));
        // Dropping the last handle of a queue waits for it, with no time limit.
        waited.inspect_err(|_| std::mem::forget(self.queue.clone()))?;
        jobs.iter_mut().try_for_each(|(staging, _)| {
            self.guard(|| staging.open())?.map_err(|cause| self.watch.fail(cause))
        })
    }
}
