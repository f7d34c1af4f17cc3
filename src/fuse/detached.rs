//! A way into a mount that `umount` does not count as a use of it.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::fcntl::{self, OFlag};
use nix::sched::{CloneFlags, clone};
use nix::sys::stat::Mode;
use nix::sys::wait::waitpid;

const STACK_BYTES: usize = 256 << 10;

/// Opens a copy of the mount that is attached nowhere. The file system lasts until this is closed.
///
/// A child opens the folder in a mount namespace of its own, which ends with it. An ordinary user
/// needs a user namespace for that, and some systems refuse those.
pub fn open(mountpoint: &Path) -> io::Result<File> {
    let path = CString::new(mountpoint.as_os_str().as_bytes())?;
    let (mut stack, mut opened) = (vec![0; STACK_BYTES], Err(nix::Error::ECHILD));
    let mut start_child = |namespaces| {
        let child = Box::new(|| {
            opened = fcntl::open(&*path, OFlag::O_PATH | OFlag::O_DIRECTORY, Mode::empty());
            0
        });
        let shared = CloneFlags::CLONE_VM | CloneFlags::CLONE_VFORK | CloneFlags::CLONE_FILES;
        // SAFETY: the child makes one system call, far within its stack, while this thread is suspended.
        unsafe { clone(child, &mut stack, shared | namespaces, Some(libc::SIGCHLD)) }
    };
    let child = start_child(CloneFlags::CLONE_NEWNS)
        .or_else(|_| start_child(CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWUSER))?;
    // If SIGCHLD is ignored, this fails, but still only once the child has ended.
    let _ = waitpid(child, None);
    Ok(opened?.into())
}
