//! The only code that knows fuser: replies, kernel caching and reading ahead.

mod adapter;
mod adviser;
mod detached;
mod dispatch;
mod read_ahead;
mod streaks;

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::sync::Arc;

use fuser::{Config, MountOption, SessionACL};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::base::threads;
use crate::volume::Volume;
use adapter::Adapter;

/// The mount table shows `fuse.` and this.
pub const SUBTYPE: &str = "pakfs";

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub uid: u32,
    pub gid: u32,
    pub file_mode: u16,
    pub folder_mode: u16,
    pub allow_other: bool,
    /// Off only for the benchmark's comparisons.
    pub read_ahead: bool,
    pub detach: bool,
    pub prefetch: bool,
}

/// A mount that the kernel knows of, and whose requests wait until it is served.
pub struct Session(fuser::Session<Adapter>, Connection);

/// The session's link to the kernel, which ends with the mount.
#[derive(Clone)]
pub struct Connection(Arc<OwnedFd>);

impl Connection {
    pub fn is_open(&self) -> bool {
        let mut device = [PollFd::new(self.0.as_fd(), PollFlags::empty())];
        poll(&mut device, PollTimeout::ZERO) != Ok(1)
    }
}

impl Session {
    /// `source` is what the mount table shows.
    pub fn mount(volume: Volume, mountpoint: &Path, source: &str, options: Options) -> io::Result<Self> {
        let mut config = Config::default();
        config.mount_options = vec![
            MountOption::FSName(source.into()),
            // fuser passes its `Subtype` only to fusermount3, so root's mounts would lack it.
            MountOption::CUSTOM(format!("subtype={SUBTYPE}")),
            MountOption::RO,
            MountOption::NoSuid,
            MountOption::NoDev,
            MountOption::DefaultPermissions,
        ];
        config.acl = if options.allow_other { SessionACL::All } else { SessionACL::Owner };
        // These threads decode small blocks, and wait for the disk when the archive is not cached.
        config.n_threads = Some(threads::cores().clamp(2, 16));
        let session = fuser::Session::new(Adapter::new(Arc::new(volume), mountpoint, options), mountpoint, &config)?;
        let connection = Connection(Arc::new(session.as_fd().try_clone_to_owned()?));
        Ok(Self(session, connection))
    }

    pub fn connection(&self) -> Connection {
        self.1.clone()
    }

    /// Returns once the file system is unmounted and nobody uses it any more.
    pub fn serve(self) -> io::Result<()> {
        self.0.run()
    }
}
