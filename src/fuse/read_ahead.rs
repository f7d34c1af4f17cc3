//! Has the next files ready when a program reads one after another, as `cp -r` and `grep -r` do.
//!
//! A file that is in the page cache is read without a word to us. So each batch leaves its first
//! file out, and the reader's request for that one is the cue for the batch after it.

use std::collections::VecDeque;
use std::fs::File;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, OnceLock};

use nix::fcntl::{OFlag, PosixFadviseAdvice, openat, posix_fadvise};
use nix::sched::{CloneFlags, unshare};
use nix::sys::stat::Mode;

use crate::base::threads::lock;
use crate::tree::{Id, ROOT};
use crate::volume::Volume;

const MOST_READERS: usize = 4;
const BATCH_BYTES: u64 = 4 << 20;
const BATCH_FILES: usize = 256;
/// The kernel acts on no more than this of one piece of advice.
const ADVICE_BYTES: u64 = 128 << 10;
/// How many neighbours must be read in turn first. A wrong guess costs more over a network.
const LOCAL_STREAK: usize = 3;
const REMOTE_STREAK: usize = 8;

pub struct ReadAhead {
    volume: Arc<Volume>,
    mountpoint: PathBuf,
    readers: Mutex<VecDeque<Reader>>,
    batches: OnceLock<SyncSender<Vec<Id>>>,
    /// The thread that reads ahead, whose own requests are no cue.
    thread: Arc<AtomicU32>,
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
        Self {
            volume,
            mountpoint: mountpoint.to_owned(),
            readers: Mutex::default(),
            batches: OnceLock::new(),
            thread: Arc::default(),
        }
    }

    pub fn note_read(&self, file: Id, offset: u64, thread: u32) {
        if offset != 0 || (thread != 0 && thread == self.thread.load(Relaxed)) {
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
            // If the thread is that far behind, the reader is better off alone.
            let _ = self.batches.get_or_init(|| self.start()).try_send(batch);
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

    fn start(&self) -> SyncSender<Vec<Id>> {
        let (sender, batches) = sync_channel(2);
        let (volume, mountpoint, thread) =
            (Arc::clone(&self.volume), self.mountpoint.clone(), Arc::clone(&self.thread));
        let _ = std::thread::Builder::new().name("read-ahead".into()).spawn(move || {
            thread.store(nix::unistd::gettid().as_raw() as u32, Relaxed);
            if leave_shared_files().is_ok() {
                advise(&volume, &mountpoint, &batches);
            }
        });
        sender
    }
}

/// This thread waits on our own mount. If it also held `/dev/fuse`, a killed daemon's connection
/// would stay open, and it and every reader would hang for good.
fn leave_shared_files() -> std::io::Result<()> {
    unshare(CloneFlags::CLONE_FILES)?;
    for descriptor in crate::base::process::open_descriptors()? {
        let _ = nix::unistd::close(descriptor);
    }
    Ok(())
}

/// Asks the kernel to read each file, through the mount. Nothing stays open between batches.
fn advise(volume: &Volume, mountpoint: &Path, batches: &Receiver<Vec<Id>>) {
    let mut own_device = None;
    for batch in batches {
        for files in batch.chunk_by(|&a, &b| volume.tree.parent(a) == volume.tree.parent(b)) {
            let parent = volume.tree.parent(files[0]);
            let path = if parent == ROOT { mountpoint.to_owned() } else { mountpoint.join(volume.tree.path(parent)) };
            let Ok(folder) = File::options().read(true).custom_flags(libc::O_PATH | libc::O_DIRECTORY).open(path)
            else {
                break;
            };
            // After a lazy unmount, the path may lead to another file system.
            if !folder.metadata().is_ok_and(|metadata| *own_device.get_or_insert(metadata.dev()) == metadata.dev()) {
                return;
            }
            for &id in files {
                let flags = OFlag::O_RDONLY | OFlag::O_NONBLOCK | OFlag::O_NOFOLLOW;
                let Ok(file) = openat(&folder, volume.tree.name(id), flags, Mode::empty()) else { break };
                for offset in (0..volume.size(id)).step_by(ADVICE_BYTES as usize) {
                    let _ =
                        posix_fadvise(&file, offset as _, ADVICE_BYTES as _, PosixFadviseAdvice::POSIX_FADV_WILLNEED);
                }
            }
        }
    }
}
