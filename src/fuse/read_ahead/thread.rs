//! The thread that reads ahead, by asking the kernel for files and folders of our own mount.
//!
//! It closes all of the process's file descriptors, so it must own nothing that holds one.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::time::Duration;

use nix::dir::Dir;
use nix::fcntl::{OFlag, PosixFadviseAdvice, openat, posix_fadvise};
use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::SigSet;
use nix::sys::stat::{Mode, fstat};

use super::own_mount::OwnMount;
use super::refresh::Refresh;
use crate::base::process;

/// The kernel reads no more than this for one call of `posix_fadvise`.
const BYTES_PER_CALL: u64 = 128 << 10;
/// How long the detached mount is kept for the next batch, and so how long a daemon may outlive
/// its mount.
const KEEP_DETACHED_FOR: Duration = Duration::from_millis(10);
/// A delay needs an end, since the thread may be waiting for a lock that the delayed request holds.
const LONGEST_DELAY: Duration = Duration::from_secs(1);
const MAX_QUEUED_BATCHES: usize = 2;

/// Something for the kernel to read ahead. Its paths start at the top of the mount.
pub enum Task {
    /// Reads files of one folder, which are given as names and sizes.
    Read {
        folder: PathBuf,
        files: Vec<(String, u64)>,
    },
    List {
        folder: PathBuf,
    },
    Refresh(Refresh),
}

struct Batch {
    tasks: Vec<Task>,
    /// Nothing is ever sent. Dropping it ends the batch's [`Delay`].
    end_of_delay: Sender<()>,
}

/// A delay lasts for as long as a batch makes the mount busy. The request that started the batch is
/// answered only afterwards. A script could otherwise finish reading, run `umount`, and be refused.
pub struct Delay(Receiver<()>);

impl Delay {
    pub fn wait(self) {
        let _ = self.0.recv_timeout(LONGEST_DELAY);
    }
}

pub struct AheadThread {
    batches: SyncSender<Batch>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    thread_id: AtomicU32,
    /// While this is set, a batch that was sent is sure to go through the detached mount.
    is_detached: AtomicBool,
}

impl AheadThread {
    pub fn start(mount: Arc<OwnMount>) -> Self {
        let (sender, batches) = sync_channel(MAX_QUEUED_BATCHES);
        let shared = Arc::<Shared>::default();
        let worker = Worker {
            mount,
            batches,
            shared: Arc::clone(&shared),
        };
        // Without this thread, reads are only slower.
        let _ = std::thread::Builder::new()
            .name("read-ahead".into())
            .spawn(move || worker.run());
        Self {
            batches: sender,
            shared,
        }
    }

    /// Drops the tasks if the thread is far behind, since the reader is then better off alone.
    pub fn send(&self, tasks: Vec<Task>) -> Option<Delay> {
        let (end_of_delay, delay) = channel();
        self.batches
            .try_send(Batch {
                tasks,
                end_of_delay,
            })
            .ok()?;
        if self.shared.is_detached.load(SeqCst) {
            return None;
        }
        Some(Delay(delay))
    }

    pub fn has_id(&self, thread_id: u32) -> bool {
        thread_id != 0 && thread_id == self.shared.thread_id.load(SeqCst)
    }
}

struct Worker {
    mount: Arc<OwnMount>,
    batches: Receiver<Batch>,
    shared: Arc<Shared>,
}

impl Worker {
    fn run(self) -> io::Result<()> {
        let thread_id = nix::unistd::gettid().as_raw() as u32;
        self.shared.thread_id.store(thread_id, SeqCst);
        close_shared_descriptors()?;
        for batch in &self.batches {
            match self.mount.open_detached() {
                Some(top) => self.work_detached(&top, batch),
                None => self.work_attached(batch)?,
            }
        }
        Ok(())
    }

    /// Does `first`, and each batch that follows soon. Nobody has to wait for these.
    fn work_detached(&self, top: &File, first: Batch) {
        let mut next = Some(first);
        while let Some(batch) = next {
            self.shared.is_detached.store(true, SeqCst);
            drop(batch.end_of_delay);
            for task in &batch.tasks {
                task.run(top);
            }
            next = self.batches.recv_timeout(KEEP_DETACHED_FOR).ok();
            if next.is_none() {
                self.shared.is_detached.store(false, SeqCst);
                // A batch may have been sent, without a delay, just before that.
                next = self.batches.try_recv().ok();
            }
        }
    }

    fn work_attached(&self, batch: Batch) -> io::Result<()> {
        let top = self.mount.open()?;
        for task in &batch.tasks {
            // The reader waits meanwhile, and could list folders as quickly itself.
            if !matches!(task, Task::List { .. }) {
                task.run(&top);
            }
        }
        drop(top);
        drop(batch.end_of_delay);
        Ok(())
    }
}

impl Task {
    /// Failures are ignored, since the reader will get the same error when it gets there.
    fn run(&self, top: &File) {
        let _ = match self {
            Self::Read { folder, files } => read_files(top, folder, files),
            Self::List { folder } => list_folder(top, folder),
            Self::Refresh(refresh) => refresh.run(top),
        };
    }
}

fn read_files(top: &File, folder: &Path, files: &[(String, u64)]) -> io::Result<()> {
    let folder = openat(
        top,
        folder,
        OFlag::O_PATH | OFlag::O_DIRECTORY,
        Mode::empty(),
    )?;
    let flags = OFlag::O_RDONLY | OFlag::O_NONBLOCK | OFlag::O_NOFOLLOW;
    let advice = PosixFadviseAdvice::POSIX_FADV_WILLNEED;
    for (name, size) in files {
        // In a writable mount, the file may have been deleted.
        let Ok(file) = openat(&folder, name.as_str(), flags, Mode::empty()) else {
            continue;
        };
        for offset in (0..*size).step_by(BYTES_PER_CALL as usize) {
            posix_fadvise(&file, offset as _, BYTES_PER_CALL as _, advice)?;
        }
    }
    Ok(())
}

fn list_folder(top: &File, folder: &Path) -> io::Result<()> {
    let mut folder = Dir::openat(
        top,
        folder,
        OFlag::O_RDONLY | OFlag::O_DIRECTORY,
        Mode::empty(),
    )?;
    for entry in folder.iter() {
        entry?;
    }
    // In a writable mount, listing a folder has made the kernel drop its access time.
    fstat(&folder)?;
    Ok(())
}

/// This thread waits on our own mount. If it also held `/dev/fuse`, a killed daemon's connection
/// would stay open, and it and every reader would hang for good.
fn close_shared_descriptors() -> io::Result<()> {
    // The signal handlers write to a descriptor too.
    SigSet::all().thread_block()?;
    unshare(CloneFlags::CLONE_FILES)?;
    for descriptor in process::open_descriptors()? {
        let _ = nix::unistd::close(descriptor);
    }
    Ok(())
}
