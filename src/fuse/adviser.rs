//! The thread that asks the kernel, through our own mount, to read files and folders into its cache.
//!
//! It gives up all of the process's file descriptors, so it must own nothing that holds one.

use std::fs::File;

use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use nix::fcntl::{OFlag, PosixFadviseAdvice, openat, posix_fadvise};
use nix::sched::{CloneFlags, unshare};
use nix::sys::stat::Mode;

use crate::base::process;

/// The kernel acts on no more than this of one piece of advice.
const ADVICE_BYTES: u64 = 128 << 10;

pub enum Advice {
    /// A folder, and the names and sizes of files in it.
    Read(PathBuf, Vec<(String, u64)>),
    List(PathBuf),
}

pub struct Adviser {
    batches: SyncSender<Vec<Advice>>,
    thread: Arc<AtomicU32>,
}

impl Adviser {
    pub fn start() -> Self {
        let ((batches, receiver), thread) = (sync_channel(2), Arc::<AtomicU32>::default());
        let own_id = Arc::clone(&thread);
        // Without this thread, reads are only slower.
        let _ = std::thread::Builder::new().name("read-ahead".into()).spawn(move || {
            own_id.store(nix::unistd::gettid().as_raw() as u32, Relaxed);
            leave_shared_files().map(|()| advise(&receiver))
        });
        Self { batches, thread }
    }

    /// Drops the batch if the thread is far behind, since the reader is then better off alone.
    pub fn send(&self, batch: Vec<Advice>) {
        let _ = self.batches.try_send(batch);
    }

    pub fn is_thread(&self, thread: u32) -> bool {
        thread != 0 && thread == self.thread.load(Relaxed)
    }
}

/// This thread waits on our own mount. If it also held `/dev/fuse`, a killed daemon's connection
/// would stay open, and it and every reader would hang for good.
fn leave_shared_files() -> std::io::Result<()> {
    unshare(CloneFlags::CLONE_FILES)?;
    for descriptor in process::open_descriptors()? {
        let _ = nix::unistd::close(descriptor);
    }
    Ok(())
}

/// Nothing stays open between batches, so that an unmount is not kept waiting.
fn advise(batches: &Receiver<Vec<Advice>>) {
    let mut own_device = None;
    for advice in batches.iter().flatten() {
        let (Advice::Read(path, _) | Advice::List(path)) = &advice;
        let Ok(folder) = File::options().read(true).custom_flags(libc::O_PATH | libc::O_DIRECTORY).open(path) else {
            continue;
        };
        // After a lazy unmount, the path may lead to another file system.
        if !folder.metadata().is_ok_and(|metadata| *own_device.get_or_insert(metadata.dev()) == metadata.dev()) {
            return;
        }
        let Advice::Read(_, files) = advice else {
            let _ = std::fs::read_dir(path).map(Iterator::count);
            continue;
        };
        for (name, size) in files {
            let flags = OFlag::O_RDONLY | OFlag::O_NONBLOCK | OFlag::O_NOFOLLOW;
            let Ok(file) = openat(&folder, name.as_str(), flags, Mode::empty()) else { break };
            for offset in (0..size).step_by(ADVICE_BYTES as usize) {
                let _ = posix_fadvise(&file, offset as _, ADVICE_BYTES as _, PosixFadviseAdvice::POSIX_FADV_WILLNEED);
            }
        }
    }
}
