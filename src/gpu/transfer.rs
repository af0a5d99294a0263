//! Moves rows between the device and the host.

use std::ops::Range;
use std::sync::Arc;

use super::Gpu;
use super::device::Context;
use crate::Result;
use crate::backend::{Block, Rows};
use crate::scenario::launch::Status;

/// Up to this size a copy is cheaper than keeping a mapped buffer busy.
const COPIED_UP_TO: u64 = 1 << 16;
/// The mapped buffers of one kind that readers may hold before they are given copies.
const MOST_LENT: usize = 4;
/// Runs of rows with less than this between them are fetched in one copy.
const SMALL_GAP: usize = 1 << 14;
/// A read of chosen rows goes through a buffer of about this size.
const PIECE: u64 = 64 << 20;

/// Host memory that the device copies into. It is mapped while `view` is there.
pub(super) struct Staging {
    view: Option<wgpu::BufferView>,
    buffer: wgpu::Buffer,
}

impl AsRef<[u32]> for Staging {
    fn as_ref(&self) -> &[u32] {
        bytemuck::cast_slice(self.view.as_deref().unwrap_or_default())
    }
}

impl Staging {
    pub fn new(context: &Context, bytes: u64) -> Result<Self> {
        Ok(Self {
            view: None,
            buffer: context
                .buffer(bytes, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST)?,
        })
    }
}

/// Part of a buffer: the offset and length are in bytes.
type Part<'a> = (&'a wgpu::Buffer, u64, u64);

/// Fills each staging buffer with its parts, one after another, and waits until all can be read.
pub(super) fn fetch(context: &Context, jobs: &mut [(&mut Staging, Vec<Part>)]) -> Result<()> {
    context.submit(|encoder| {
        for (staging, parts) in jobs.iter_mut() {
            if staging.view.take().is_some() {
                staging.buffer.unmap();
            }
            let mut at = 0;
            for &(source, offset, bytes) in parts.iter() {
                encoder.copy_buffer_to_buffer(source, offset, &staging.buffer, at, bytes);
                at += bytes;
            }
        }
    })?;
    // A failure to map shows when the view is taken.
    context.guard(|| {
        jobs.iter().for_each(|(staging, _)| staging.buffer.map_async(wgpu::MapMode::Read, .., drop))
    })?;
    context.wait()?;
    for (staging, _) in jobs {
        let view = context.guard(|| staging.buffer.get_mapped_range(..))?;
        staging.view = Some(view.map_err(|cause| context.fail(cause))?);
    }
    Ok(())
}

/// Transposes each run of `rows` rows of `columns` words.
fn transposed(words: &[u32], rows: usize, columns: usize) -> Vec<u32> {
    let tiles = ndarray::aview1(words).into_shape_with_order((
        words.len() / (rows * columns),
        rows,
        columns,
    ));
    tiles.map(|tiles| tiles.permuted_axes([0, 2, 1]).iter().copied().collect()).unwrap_or_default()
}

impl Gpu {
    fn weave(&self, rows: Rows) -> usize {
        if rows == Rows::Records { self.variant.weave() } else { 1 }
    }

    pub(super) fn read_whole(&mut self, buffers: &[Rows]) -> Result<(Vec<Block>, Status)> {
        let bytes = |rows: Rows, envs: usize| 4 * (rows.words(&self.scenario) * envs) as u64;
        let limit = self.context.device.limits().max_buffer_size.min(1 << 31);
        let mut taken = Vec::new();
        for &rows in buffers.iter().filter(|&&rows| bytes(rows, self.envs) <= limit) {
            let free = self
                .lent
                .iter()
                .position(|(kind, staging)| *kind == rows && Arc::strong_count(staging) == 1);
            let reused = free.and_then(|free| Arc::into_inner(self.lent.swap_remove(free).1));
            taken.push((
                rows,
                reused.map_or_else(|| Staging::new(&self.context, bytes(rows, self.envs)), Ok)?,
            ));
        }
        let mut jobs =
            vec![(&mut self.status, vec![(&self.buffers.status, 0, size_of::<Status>() as u64)])];
        for (rows, staging) in &mut taken {
            let parts = self
                .buffers
                .shards
                .iter()
                .map(|shard| (shard.buffer(*rows), 0, bytes(*rows, shard.envs.len())));
            jobs.push((staging, parts.collect()));
        }
        fetch(&self.context, &mut jobs)?;
        let status: Status = *bytemuck::from_bytes(bytemuck::cast_slice(self.status.as_ref()));
        if status.cut_short != 0 {
            return Err(self.context.fail("its driver ends loops after 65,535 turns, which this game needs more than; use --device cpu"));
        }
        if status.negative_action != 0 {
            self.context.write(
                &self.buffers.status,
                std::mem::offset_of!(Status, negative_action) as u64,
                &[0; 4],
            )?;
        }

        let mut blocks: Vec<Block> = Vec::new();
        for &rows in buffers {
            let Some(found) = taken.iter().position(|(kind, _)| *kind == rows) else {
                blocks.push(Arc::new(self.read_rows(rows, std::slice::from_ref(&(0..self.envs)))?));
                continue;
            };
            let staging = Arc::new(taken.swap_remove(found).1);
            let lent = self.lent.iter().filter(|(kind, _)| *kind == rows).count();
            let copies = lent >= MOST_LENT || staging.buffer.size() <= COPIED_UP_TO;
            blocks.push(if copies {
                Arc::new((*staging).as_ref().to_vec())
            } else {
                staging.clone()
            });
            self.lent.push((rows, staging));
        }
        Ok((blocks, status))
    }

    /// The runs must ascend.
    pub(super) fn read_rows(&self, rows: Rows, runs: &[Range<usize>]) -> Result<Vec<u32>> {
        let (words, weave) = (rows.words(&self.scenario), self.weave(rows));
        let most = (PIECE as usize / (4 * words * weave)).max(1) * weave;
        // Spans of whole tiles that cover the runs, none longer than a piece.
        let mut spans: Vec<Range<usize>> = Vec::new();
        for run in runs {
            let (mut start, end) = (run.start / weave * weave, run.end.next_multiple_of(weave));
            if let Some(last) = spans
                .last_mut()
                .filter(|last| start.saturating_sub(last.end) * 4 * words < SMALL_GAP)
            {
                last.end = end.min(last.start + most).max(last.end);
                start = start.max(last.end);
            }
            spans.extend((start..end).step_by(most).map(|start| start..end.min(start + most)));
        }
        let mut wanted = runs.iter().cloned().flatten().peekable();
        let mut found = Vec::with_capacity(words * runs.iter().map(Range::len).sum::<usize>());
        let mut rest = &spans[..];
        while !rest.is_empty() {
            let so_far = rest.iter().scan(0, |envs, span| {
                *envs += span.len();
                Some(*envs)
            });
            let count = so_far.take_while(|&envs| envs <= most).count();
            let piece;
            (piece, rest) = rest.split_at(count);
            let parts = piece.iter().flat_map(|span| self.buffers.parts(span.clone())).map(
                |(shard, part)| {
                    (
                        shard.buffer(rows),
                        4 * (part.start * words) as u64,
                        4 * (part.len().next_multiple_of(weave) * words) as u64,
                    )
                },
            );
            let parts: Vec<Part> = parts.collect();
            let mut staging = Staging::new(&self.context, parts.iter().map(|part| part.2).sum())?;
            fetch(&self.context, &mut [(&mut staging, parts)])?;
            let unwoven = (weave > 1).then(|| transposed(staging.as_ref(), words, weave));
            let fetched = unwoven.as_deref().unwrap_or(staging.as_ref()).chunks(words);
            for (env, row) in piece.iter().cloned().flatten().zip(fetched) {
                if wanted.next_if_eq(&env).is_some() {
                    found.extend_from_slice(row);
                }
            }
        }
        Ok(found)
    }

    pub(super) fn write_rows(&self, rows: Rows, first: usize, given: &[u32]) -> Result<()> {
        let (words, weave) = (rows.words(&self.scenario), self.weave(rows));
        let mut envs = first..first + given.len() / words;
        let mut woven = Vec::new();
        if weave > 1 {
            envs = first / weave * weave..envs.end.next_multiple_of(weave);
            woven = self.read_rows(rows, std::slice::from_ref(&envs))?;
            woven[(first - envs.start) * words..][..given.len()].copy_from_slice(given);
            woven = transposed(&woven, weave, words);
        }
        let mut rest = if weave > 1 { &woven } else { given };
        for (shard, part) in self.buffers.parts(envs) {
            let now;
            (now, rest) = rest.split_at(part.len().next_multiple_of(weave) * words);
            self.context.write(
                shard.buffer(rows),
                4 * (part.start * words) as u64,
                bytemuck::cast_slice(now),
            )?;
        }
        Ok(())
    }
}
