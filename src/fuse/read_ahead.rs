//! Has the next files ready when a program reads one after another, as `cp -r` and `grep -r` do.
//!
//! A file that is in the page cache is read without a word to us. So each batch leaves its first
//! file out, and the reader's request for that one is the cue for the batch after it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::adviser::{Advice, Adviser};
use crate::base::threads::lock;
use crate::tree::Id;
use crate::volume::Volume;

const MOST_READERS: usize = 4;
const BATCH_BYTES: u64 = 4 << 20;
const BATCH_FILES: usize = 256;
/// How many neighbours must be read in turn first. A wrong guess costs more over a network.
const LOCAL_STREAK: usize = 3;
const REMOTE_STREAK: usize = 8;

pub struct ReadAhead {
    volume: Arc<Volume>,
    mountpoint: PathBuf,
    readers: Mutex<VecDeque<Reader>>,
    adviser: OnceLock<Adviser>,
}

struct Reader {
    last: Id,
    /// The last file that continues this reader's streak.
    reach: Id,
    /// Reaching this file starts the next batch.
    cue: Id,
    /// How many files the reader has been through or been given.
    streak: usize,
}

impl ReadAhead {
    pub fn new(volume: Arc<Volume>, mountpoint: &Path) -> Self {
        Self { volume, mountpoint: mountpoint.to_owned(), readers: Mutex::default(), adviser: OnceLock::new() }
    }

    pub fn note_read(&self, file: Id, offset: u64, thread: u32) {
        if offset != 0 || self.adviser.get().is_some_and(|adviser| adviser.is_thread(thread)) {
            return;
        }
        let batch = self.next_batch(file);
        if batch.is_empty() {
            return;
        }
        if self.volume.is_remote {
            // Only into our own cache: the first read of an asset must still reach us.
            self.volume.prefetch_files(batch.into_iter());
        } else {
            self.adviser.get_or_init(Adviser::start).send(self.advice(&batch));
        }
    }

    fn next_batch(&self, file: Id) -> Vec<Id> {
        let volume = &self.volume;
        let files_after = |id: Id| (id + 1..volume.tree.len()).take(16 * BATCH_FILES).filter(|&id| volume.size(id) > 0);
        let after = |id: Id| files_after(id).next().unwrap_or(id);

        let mut readers = lock(&self.readers);
        let known = readers
            .iter()
            .position(|reader| (reader.last..=reader.reach).contains(&file))
            .and_then(|at| readers.remove(at));
        let mut reader = known.unwrap_or(Reader { last: 0, reach: file, cue: file, streak: 0 });
        reader.streak += usize::from(reader.last != file);
        reader.last = file;
        let mut batch = Vec::new();
        if reader.streak >= (if volume.is_remote { REMOTE_STREAK } else { LOCAL_STREAK }) && file >= reader.cue {
            let start = if reader.reach > file { reader.reach - 1 } else { file };
            // A batch is no longer than the streak, so a short one wastes little.
            let mut bytes = 0;
            batch.extend(files_after(start).take(reader.streak.min(BATCH_FILES)).take_while(|&id| {
                bytes += volume.size(id).min(BATCH_BYTES / 2);
                bytes <= BATCH_BYTES
            }));
            if let (Some(&first), Some(&last)) = (batch.first(), batch.last()) {
                (reader.cue, reader.reach) = (first, after(last));
                reader.streak += batch.len();
            }
            // A large file is not worth a guess, and the kernel reads ahead within it anyway.
            batch.retain(|&id| volume.size(id) <= BATCH_BYTES / 2 && (volume.is_remote || id != reader.cue));
        }
        reader.reach = reader.reach.max(after(file));
        readers.push_front(reader);
        readers.truncate(MOST_READERS);
        batch
    }

    fn advice(&self, batch: &[Id]) -> Vec<Advice> {
        let tree = &self.volume.tree;
        let in_one_folder = |files: &[Id]| {
            let files_with_sizes = files.iter().map(|&id| (tree.name(id).to_owned(), self.volume.size(id)));
            (self.mountpoint.join(tree.path(tree.parent(files[0]))), files_with_sizes.collect())
        };
        batch.chunk_by(|&a, &b| tree.parent(a) == tree.parent(b)).map(in_one_folder).collect()
    }
}
