//! Makes the kernel ask again for names that it has kept, by using them through our own mount.
//!
//! The notification that drops a name waits for its folder's lock, whose holder may be waiting for
//! us. If the daemon is killed then, the waiting thread keeps `/dev/fuse` open, and on Linux 6.1
//! both hang for good. So the names are used instead, by a thread that holds no descriptor.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;

use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag, openat};
use nix::sys::signal::SigSet;
use nix::sys::stat::{Mode, fstat};
use nix::unistd::{gettid, linkat};
use procfs::KernelVersion;

use crate::base::threads::lock;
use crate::changes::{Changes, Place};
use crate::fuse::read_ahead::OwnMount;

const STACK_BYTES: usize = 128 << 10;

pub struct Revalidation {
    mount: Arc<OwnMount>,
    /// Since Linux 5.11, the kernel asks again for any name that is about to be created.
    is_possible: bool,
    /// The ids of the threads that are at it.
    threads: Mutex<Vec<u32>>,
}

impl Revalidation {
    pub fn new(mount: Arc<OwnMount>) -> Self {
        let first = KernelVersion::new(5, 11, 0);
        Self {
            mount,
            is_possible: KernelVersion::current().is_ok_and(|kernel| kernel >= first),
            threads: Mutex::default(),
        }
    }

    pub fn has_thread(&self, id: u32) -> bool {
        lock(&self.threads).contains(&id)
    }

    /// Fails where no path leads to a folder, as after a lazy unmount.
    pub fn run(&self, changes: &Changes, stale: &[Place]) -> io::Result<()> {
        if !self.is_possible {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let work = || {
            let id = gettid().as_raw() as u32;
            lock(&self.threads).push(id);
            let outcome = self.use_names(changes, stale);
            lock(&self.threads).retain(|&other| other != id);
            outcome
        };
        thread::scope(|scope| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            let ended = builder.spawn_scoped(scope, work)?.join();
            ended.unwrap_or_else(|_| Err(io::ErrorKind::Other.into()))
        })
    }

    fn use_names(&self, changes: &Changes, stale: &[Place]) -> io::Result<()> {
        leave_descriptors()?;
        let top = self.mount.open()?;
        for place in stale {
            let path = changes.path(place.folder).ok_or(Errno::ENOENT)?;
            let path = Path::new(".").join(path);
            let folder = openat(&top, &path, OFlag::O_PATH, Mode::empty())?;
            if fstat(&folder)?.st_ino != place.folder {
                return Err(Errno::ESTALE.into());
            }
            // A folder can have no hard link, so this fails, but only after the name is looked up.
            match linkat(&folder, ".", &folder, &*place.name, AtFlags::empty()) {
                Err(Errno::EPERM | Errno::EEXIST) => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }
}

/// Gives this thread an empty table of descriptors, without the cost of copying the daemon's.
fn leave_descriptors() -> io::Result<()> {
    // The signal handlers write to a descriptor.
    SigSet::all().thread_block()?;
    let flags = libc::CLOSE_RANGE_UNSHARE;
    // SAFETY: the other threads keep their descriptors, and this one uses none of them.
    Errno::result(unsafe { libc::syscall(libc::SYS_close_range, 0, u32::MAX, flags) })?;
    Ok(())
}
