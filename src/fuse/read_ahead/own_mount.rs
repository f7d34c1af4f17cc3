//! The daemon's ways into its own mount.
//!
//! An open file makes a mount busy, so that `umount` fails. To avoid that, a short-lived child
//! process takes a mount namespace of its own, which holds a copy of the mount, and opens the top
//! folder there. The namespace ends with the child, and the open folder is then the only way into
//! the copy. Where the system refuses the namespace, the mount itself has to do.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use nix::fcntl::{self, OFlag};
use nix::sched::{CloneFlags, clone, unshare};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::Signal;
use nix::sys::stat::{Mode, major, minor};
use nix::sys::wait::waitpid;

use crate::base::threads::lock;

const STACK_BYTES: usize = 256 << 10;

pub struct OwnMount {
    point: CString,
    /// The mount's device, as the mount table has it. It is known only once the mount exists.
    pub device: OnceLock<String>,
    /// The namespaces to start a child in, so that it may copy the mount. Those that have failed
    /// are gone from here, since some systems log each refusal.
    ways_to_detach: Mutex<Vec<CloneFlags>>,
}

impl OwnMount {
    pub fn new(point: &Path, may_detach: bool) -> io::Result<Self> {
        // Root may copy a mount as it is. Anyone else needs a user namespace for that.
        let ways = match (may_detach, nix::unistd::geteuid().is_root()) {
            (false, _) => vec![],
            (true, false) => vec![CloneFlags::CLONE_NEWUSER],
            (true, true) => vec![CloneFlags::empty(), CloneFlags::CLONE_NEWUSER],
        };
        Ok(Self {
            point: CString::new(point.as_os_str().as_bytes())?,
            device: OnceLock::new(),
            ways_to_detach: Mutex::new(ways),
        })
    }

    /// Opens the top folder, which makes the mount busy.
    pub fn open(&self) -> io::Result<File> {
        self.check_is_own(self.open_point()?.into())
    }

    /// Opens the top folder in a copy of the mount that is attached nowhere, and that `umount` does not count.
    /// The file system lasts until the folder is closed.
    pub fn open_detached(&self) -> Option<File> {
        let mut ways = lock(&self.ways_to_detach);
        while let Some(&namespaces) = ways.first() {
            if let Ok(top) = self.open_in_child(namespaces) {
                return Some(top);
            }
            ways.remove(0);
        }
        None
    }

    /// A child opens the folder in a mount namespace of its own, which ends with the child.
    fn open_in_child(&self, namespaces: CloneFlags) -> io::Result<File> {
        let mut stack = vec![0; STACK_BYTES];
        let mut opened = Err(nix::Error::ECHILD);
        let child = Box::new(|| {
            opened = self.open_point_in_new_namespace();
            0
        });
        let shared = CloneFlags::CLONE_VM | CloneFlags::CLONE_VFORK | CloneFlags::CLONE_FILES;
        // SAFETY: the child makes three system calls, far within its stack, while this thread is suspended.
        let child = unsafe { clone(child, &mut stack, shared | namespaces, Some(libc::SIGCHLD)) }?;
        // If SIGCHLD is ignored, this fails, but still only once the child has ended.
        let _ = waitpid(child, None);
        self.check_is_own(opened?.into())
    }

    fn open_point_in_new_namespace(&self) -> nix::Result<OwnedFd> {
        set_pdeathsig(Signal::SIGKILL)?;
        // Ubuntu grants a user namespace but no capability in it, and that shows here.
        unshare(CloneFlags::CLONE_NEWNS)?;
        self.open_point()
    }

    fn open_point(&self) -> nix::Result<OwnedFd> {
        fcntl::open(
            &*self.point,
            OFlag::O_PATH | OFlag::O_DIRECTORY,
            Mode::empty(),
        )
    }

    /// After a lazy unmount, the path may lead to another file system.
    fn check_is_own(&self, top: File) -> io::Result<File> {
        let device = top.metadata()?.dev();
        let device = format!("{}:{}", major(device), minor(device));
        if self.device.get() != Some(&device) {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(top)
    }
}
