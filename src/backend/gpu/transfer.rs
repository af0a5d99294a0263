//! Moves rows between the device and the host.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::device::{Command, Context, Staging};
use super::store::{COUNTER_BYTES, Store};
use crate::Result;
use crate::backend::{Block, Rows};
use crate::scenario::actions::counting::{COUNTERS, Counts};
use crate::scenario::launch::Status;

/// Up to this size a copy is cheaper than keeping a mapped buffer busy.
const COPIED_UP_TO: u64 = 1 << 16;
/// The mapped buffers that readers may hold before they are given copies.
const MOST_LENT: usize = 8;
/// Runs of rows with less than this between them are fetched in one copy.
const SMALL_GAP: usize = 1 << 14;
/// A read of chosen rows goes through a buffer of about this size.
const PIECE: u64 = 64 << 20;

/// A staging buffer that a reader holds. It goes back to its pool afterwards.
struct Lent<S: Staging> {
    staging: Option<S>,
    kind: Rows,
    pool: Pool<S>,
}

/// Staging buffers that are free. Each one that is lent holds a reference to the pool.
type Pool<S> = Arc<Mutex<Vec<(Rows, S)>>>;

impl<S: Staging> AsRef<[u32]> for Lent<S> {
    fn as_ref(&self) -> &[u32] {
        self.staging.as_ref().map_or(&[], S::as_ref)
    }
}

impl<S: Staging> Drop for Lent<S> {
    fn drop(&mut self) {
        if let (Some(mut staging), Ok(mut pool)) = (self.staging.take(), self.pool.lock()) {
            staging.release();
            pool.push((self.kind, staging));
        }
    }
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

/// What a stalled read is waiting for.
pub(super) fn names_of(buffers: &[Rows]) -> Vec<String> {
    buffers.iter().map(|rows| rows.name()).chain(["status".to_owned()]).collect()
}

/// Reads whole buffers and the status, through host memory that it keeps for the next time.
pub(super) struct Reader<C: Context> {
    status: C::Staging,
    pool: Pool<C::Staging>,
    /// The counts of actions that have been moved off the device, whose counters are narrow.
    pub counts: Counts,
}

impl<C: Context> Reader<C> {
    pub fn new(store: &Store<C>) -> Result<Self> {
        let status = store.context.staging(size_of::<Status>() as u64)?;
        Ok(Self { status, pool: Pool::default(), counts: Counts::default() })
    }

    pub fn read_whole(
        &mut self,
        store: &Store<C>,
        buffers: &[Rows],
    ) -> Result<(Vec<Block>, Status)> {
        let bytes = |rows: Rows, envs: usize| 4 * (rows.words(&store.scenario) * envs) as u64;
        let limit = store.context.about().buffer_bytes.min(1 << 31);
        let mut taken = Vec::new();
        for &rows in buffers.iter().filter(|&&rows| bytes(rows, store.envs) <= limit) {
            let reused = self.pool.lock().ok().and_then(|mut pool| {
                let free = pool.iter().position(|(kind, _)| *kind == rows)?;
                Some(pool.swap_remove(free).1)
            });
            taken.push((
                rows,
                reused.map_or_else(|| store.context.staging(bytes(rows, store.envs)), Ok)?,
            ));
        }
        let mut jobs =
            vec![(&mut self.status, vec![store.status.part(0, size_of::<Status>() as u64)])];
        for (rows, staging) in &mut taken {
            let parts = store
                .segments
                .iter()
                .map(|segment| segment.buffer(*rows).part(0, bytes(*rows, segment.envs.len())));
            jobs.push((staging, parts.collect()));
        }
        store.context.fetch(&mut jobs, &|| names_of(buffers))?;
        let status: Status = *bytemuck::from_bytes(bytemuck::cast_slice(self.status.as_ref()));
        self.status.release();
        if status.cut_short != 0 {
            return Err(store.context.watch().fail("its driver ends loops after 65,535 turns, which this game needs more than; use --device cpu"));
        }
        if status.stray_index != 0 {
            return Err(store
                .context
                .watch()
                .fail("the kernel indexed an array past its end, which is a bug in netsiege"));
        }
        if status.faults != 0 {
            let flag = store.status.after(std::mem::offset_of!(Status, faults) as u64);
            store.context.write(&flag, &[0; 4])?;
            store.scenario.rules.own.check_faults(status.faults)?;
        }

        let mut blocks: Vec<Block> = Vec::new();
        for &rows in buffers {
            let Some(found) = taken.iter().position(|(kind, _)| *kind == rows) else {
                blocks
                    .push(Arc::new(store.read_rows(rows, std::slice::from_ref(&(0..store.envs)))?));
                continue;
            };
            let staging = taken.swap_remove(found).1;
            let copies = Arc::strong_count(&self.pool) > MOST_LENT
                || bytes(rows, store.envs) <= COPIED_UP_TO;
            let lent = Lent { staging: Some(staging), kind: rows, pool: self.pool.clone() };
            blocks.push(if copies { Arc::new(lent.as_ref().to_vec()) } else { Arc::new(lent) });
        }
        Ok((blocks, status))
    }

    /// Adds the device's counters of actions to the host's, and clears them.
    pub fn gather_counts(&mut self, store: &Store<C>) -> Result<Counts> {
        let counters = store.status.part(size_of::<Status>() as u64, COUNTER_BYTES);
        let read = store.context.read(vec![counters.clone()], &|| names_of(&[]))?;
        store.context.submit([vec![Command::Clear(counters)]])?;
        for (sum, counters) in self.counts.iter_mut().zip(read.as_ref().chunks(COUNTERS)) {
            *sum += counters.iter().copied().map(u64::from).sum::<u64>();
        }
        Ok(self.counts)
    }
}

impl<C: Context> Store<C> {
    fn interleave(&self, rows: Rows) -> usize {
        if rows == Rows::Records { self.variant.interleave() } else { 1 }
    }

    /// Red's traffic follows the counters of actions.
    pub(super) fn read_traffic(&self) -> Result<Vec<u32>> {
        let traffic = self.status.after(size_of::<Status>() as u64 + COUNTER_BYTES);
        let words = self.scenario.layout.traffic_words as usize;
        Ok(self.context.read(vec![traffic], &|| names_of(&[]))?.as_ref()[..words].to_vec())
    }

    /// The rows of all environments, `back` steps before the last fused one.
    pub(super) fn read_step(&self, rows: Rows, back: usize) -> Result<Vec<u32>> {
        let mut words = Vec::new();
        for segment in &self.segments {
            let bytes = 4 * (rows.words(&self.scenario) * segment.envs.len()) as u64;
            let part = segment.buffer(rows).part(back as u64 * bytes, bytes);
            words.extend(self.context.read(vec![part], &|| names_of(&[rows]))?.as_ref());
        }
        Ok(words)
    }

    /// The runs must ascend.
    pub(super) fn read_rows(&self, rows: Rows, runs: &[Range<usize>]) -> Result<Vec<u32>> {
        let (words, interleave) = (rows.words(&self.scenario), self.interleave(rows));
        let most = (PIECE as usize / (4 * words * interleave)).max(1) * interleave;
        // Spans of whole tiles that cover the runs, none longer than a piece.
        let mut spans: Vec<Range<usize>> = Vec::new();
        for run in runs {
            let (mut start, end) =
                (run.start / interleave * interleave, run.end.next_multiple_of(interleave));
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
            let parts =
                piece.iter().flat_map(|span| self.parts(span.clone())).map(|(segment, part)| {
                    let bytes = 4 * (part.len().next_multiple_of(interleave) * words) as u64;
                    segment.buffer(rows).part(4 * (part.start * words) as u64, bytes)
                });
            let staging = self.context.read(parts.collect(), &|| names_of(&[rows]))?;
            let separated =
                (interleave > 1).then(|| transposed(staging.as_ref(), words, interleave));
            let fetched = separated.as_deref().unwrap_or(staging.as_ref()).chunks(words);
            for (env, row) in piece.iter().cloned().flatten().zip(fetched) {
                if wanted.next_if_eq(&env).is_some() {
                    found.extend_from_slice(row);
                }
            }
        }
        Ok(found)
    }

    pub(super) fn write_rows(&self, rows: Rows, first: usize, given: &[u32]) -> Result<()> {
        let (words, interleave) = (rows.words(&self.scenario), self.interleave(rows));
        let mut envs = first..first + given.len() / words;
        let mut interleaved = Vec::new();
        if interleave > 1 {
            envs = first / interleave * interleave..envs.end.next_multiple_of(interleave);
            interleaved = self.read_rows(rows, std::slice::from_ref(&envs))?;
            interleaved[(first - envs.start) * words..][..given.len()].copy_from_slice(given);
            interleaved = transposed(&interleaved, interleave, words);
        }
        let mut rest = if interleave > 1 { &interleaved } else { given };
        for (segment, part) in self.parts(envs) {
            let now;
            (now, rest) = rest.split_at(part.len().next_multiple_of(interleave) * words);
            let place = segment.buffer(rows).after(4 * (part.start * words) as u64);
            self.context.write(&place, bytemuck::cast_slice(now))?;
        }
        Ok(())
    }
}
