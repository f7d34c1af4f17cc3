//! Decodes on the other cores what a steady reader of a compressed member is about to ask for.
//!
//! A reader asks for one range after the other, so by itself it keeps only one core busy. Each read
//! is therefore noted here, and reads that follow each other make a *run*. Workers take the blocks
//! in front of a run one by one, and decode them into the cache, where the reader finds them.
//!
//! The workers' lead is never longer than the run so far, so a reader who stops wastes little. Only
//! the latest few runs are remembered. More readers than that push each other out and get no
//! workers, which is right, since they keep the cores busy themselves.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, Weak};

use super::contents::Contents;
use super::decode::QUICK_BYTES;
use super::member::{Place, block_numbers};
use super::stream::OpenStreams;
use crate::base::error::Result;
use crate::base::memory::{self, Cache};
use crate::base::pool::Pool;
use crate::base::threads::{self, lock};

const MAX_RUNS: usize = 3;
/// The kernel's reads overtake each other, by up to so much.
const OVERTAKING: u64 = 1 << 20;
/// How much of a stream a worker decodes at a time.
const STREAM_STEP: u64 = 512 << 10;

/// The reader has a core too.
static MAX_WORKERS: LazyLock<usize> = LazyLock::new(|| threads::cores() - 1);
/// The leads of all runs together must fit into the cache with room to spare.
static LONGEST_LEAD: LazyLock<u64> = LazyLock::new(|| (*MAX_WORKERS as u64).clamp(1, 4) << 20);
static WORKERS: LazyLock<Pool> = LazyLock::new(|| Pool::new("decode-ahead", *MAX_WORKERS));
/// The run that was read last comes first.
static RUNS: Mutex<VecDeque<Arc<Run>>> = Mutex::new(VecDeque::new());

/// What an archive has decoded.
#[derive(Default)]
pub struct Caches {
    /// Blocks, by the index of their member and their number in it.
    pub blocks: Cache,
    /// Parts of huge blocks, which outlast those in the cache.
    pub slices: Cache,
    pub streams: OpenStreams,
}

/// A run does not keep its archive open.
struct Run {
    contents: Weak<Contents>,
    caches: Weak<Caches>,
    index: u32,
    progress: Mutex<Progress>,
}

/// How far a run has come, in offsets of its member's content.
#[derive(Debug)]
struct Progress {
    start: u64,
    read_up_to: u64,
    /// The reader or a worker has taken on all before this.
    taken_up_to: u64,
    /// The workers stop here for now.
    limit: u64,
    workers: usize,
}

/// Tells of a read from a local member, which is about to be decoded.
pub fn note_read(
    contents: &Arc<Contents>,
    caches: &Arc<Caches>,
    index: u32,
    place: &Place,
    range: &Range<u64>,
) {
    let member = contents.member(index);
    let max_workers = match place {
        Place::Blocks { block_size, .. } if *block_size <= QUICK_BYTES => *MAX_WORKERS,
        // Each part of a stream needs the one before it.
        Place::Stream { .. } => MAX_WORKERS.min(1),
        _ => 0,
    };
    if max_workers == 0 || !member.is_compressed() || member.size <= QUICK_BYTES {
        return;
    }
    let run = find_run(contents, caches, index, range);
    let mut progress = lock(&run.progress);
    progress.note_read(range, member.size);
    if progress.taken_up_to >= progress.limit || memory::is_crowded() {
        return;
    }
    while progress.workers < max_workers {
        let run = Arc::clone(&run);
        if !WORKERS.run(move || run.work()) {
            return;
        }
        progress.workers += 1;
    }
}

/// The run that a read of `range` continues, or else a new one.
fn find_run(
    contents: &Arc<Contents>,
    caches: &Arc<Caches>,
    index: u32,
    range: &Range<u64>,
) -> Arc<Run> {
    let mut runs = lock(&RUNS);
    let is_continued = |run: &Arc<Run>| {
        run.contents.as_ptr() == Arc::as_ptr(contents)
            && run.index == index
            && lock(&run.progress).continues_at(range.start)
    };
    let known = runs.iter().position(is_continued);
    let run = known.and_then(|at| runs.remove(at)).unwrap_or_else(|| {
        Arc::new(Run {
            contents: Arc::downgrade(contents),
            caches: Arc::downgrade(caches),
            index,
            progress: Mutex::new(Progress::after(range.end)),
        })
    });
    runs.push_front(Arc::clone(&run));
    runs.truncate(MAX_RUNS);
    run
}

impl Run {
    /// A worker that fails is not replaced. The reader gets the same error when it gets there.
    fn work(&self) {
        if let (Some(contents), Some(caches)) = (self.contents.upgrade(), self.caches.upgrade()) {
            let _ = self.decode_up_to_limit(&contents, &caches);
        }
    }

    fn decode_up_to_limit(&self, contents: &Contents, caches: &Caches) -> Result<()> {
        match contents.layout.place(contents, self.index)? {
            Place::Stored(_) => {}
            Place::Blocks { block_size, skip } => {
                while let Some(range) = self.take(block_size, skip) {
                    let number = block_numbers(&range, block_size, skip).start;
                    let block = contents.layout.block(contents, self.index, number)?;
                    let key = (self.index.into(), number);
                    let decode = || contents.decode_block(&block);
                    caches.blocks.get_or_make(key, block.cost(), decode)?;
                }
            }
            Place::Stream { stream, skip } => {
                let size = contents.member(self.index).size;
                while let Some(range) = self.take(STREAM_STEP, skip) {
                    let range = range.start..range.end.min(size);
                    caches.streams.read(contents, stream.clone(), range, skip)?;
                }
            }
        }
        Ok(())
    }

    fn take(&self, step: u64, skip: u64) -> Option<Range<u64>> {
        lock(&self.progress).take(step, skip)
    }
}

impl Progress {
    /// A run counts from the end of its first read, so that a single read starts no worker.
    fn after(offset: u64) -> Self {
        Self {
            start: offset,
            read_up_to: offset,
            taken_up_to: offset,
            limit: offset,
            workers: 0,
        }
    }

    fn continues_at(&self, offset: u64) -> bool {
        offset.abs_diff(self.read_up_to) <= OVERTAKING
    }

    fn note_read(&mut self, range: &Range<u64>, size: u64) {
        self.read_up_to = self.read_up_to.max(range.end);
        self.taken_up_to = self.taken_up_to.max(range.end);
        let lead = LONGEST_LEAD.min(self.read_up_to - self.start);
        self.limit = size.min(self.read_up_to.saturating_add(lead));
    }

    /// Gives a worker what is left of the next block, where blocks have `step` bytes and the
    /// content starts `skip` bytes into the first. A worker that gets nothing must end.
    fn take(&mut self, step: u64, skip: u64) -> Option<Range<u64>> {
        if self.taken_up_to >= self.limit {
            self.workers -= 1;
            return None;
        }
        let start = self.taken_up_to;
        let step = step.max(1);
        let left_of_block = step - start.saturating_add(skip) % step;
        self.taken_up_to = start.saturating_add(left_of_block);
        Some(start..self.taken_up_to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take_all(progress: &mut Progress, step: u64, skip: u64) -> Vec<Range<u64>> {
        progress.workers += 1;
        std::iter::from_fn(|| progress.take(step, skip)).collect()
    }

    #[test]
    fn the_lead_grows_with_the_run_and_no_block_is_given_twice() {
        let mut progress = Progress::after(100);
        progress.note_read(&(0..100), 1000);
        assert_eq!(take_all(&mut progress, 50, 10), []);
        progress.note_read(&(100..200), 1000);
        let blocks = [200..240, 240..290, 290..340];
        assert_eq!(take_all(&mut progress, 50, 10), blocks);
        progress.note_read(&(200..250), 1000);
        assert_eq!(take_all(&mut progress, 50, 10), [340..390, 390..440]);
        assert_eq!(progress.workers, 0);
    }

    #[test]
    fn workers_skip_what_the_reader_has_passed_and_stop_at_the_end() {
        let mut progress = Progress::after(100);
        progress.note_read(&(100..200), 1000);
        progress.note_read(&(200..850), 1000);
        assert_eq!(take_all(&mut progress, 100, 0), [850..900, 900..1000]);
    }

    #[test]
    fn the_lead_is_bounded_and_a_jump_is_another_run() {
        let mut progress = Progress::after(0);
        progress.note_read(&(0..1 << 30), u64::MAX);
        assert_eq!(progress.limit, (1 << 30) + *LONGEST_LEAD);
        assert!(progress.continues_at((1 << 30) - (256 << 10)));
        assert!(!progress.continues_at(0) && !progress.continues_at(1 << 31));
    }
}
