//! Makes a mount, and serves it until it ends.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::sync::Arc;

use fuser::{Config, MountOption, SessionACL};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::adapter::Adapter;
use super::options::Options;
use super::panic_guard::PanicGuard;
use super::read_ahead::{OwnMount, ReadAhead};
use super::writable::{KernelCache, Writable};
use crate::base::threads;
use crate::changes::Changes;
use crate::volume::Volume;

/// The mount table shows our mounts with the type `fuse.pakfs`.
pub const SUBTYPE: &str = "pakfs";

/// A mount that the kernel knows of, and whose requests wait until it is served.
pub struct Session {
    inner: fuser::Session<PanicGuard>,
    connection: Connection,
    mount: Arc<OwnMount>,
}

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
    /// Mounts `volume`, writable if there are `changes`. The mount table shows `source` as what is mounted.
    pub fn mount(
        volume: Arc<Volume>,
        changes: Option<Arc<Changes>>,
        mountpoint: &Path,
        source: &str,
        options: Options,
    ) -> io::Result<Self> {
        let mut config = Config::default();
        config.mount_options = vec![
            MountOption::FSName(source.into()),
            // fuser passes its `Subtype` only to fusermount3, so root's mounts would lack it.
            MountOption::CUSTOM(format!("subtype={SUBTYPE}")),
            match changes {
                Some(_) => MountOption::RW,
                None => MountOption::RO,
            },
            MountOption::NoSuid,
            MountOption::NoDev,
            MountOption::DefaultPermissions,
        ];
        if options.no_exec {
            config.mount_options.push(MountOption::NoExec);
        }
        config.acl = if options.allow_other {
            SessionACL::All
        } else {
            SessionACL::Owner
        };
        // These threads copy and decode small blocks. They never wait for a disk or a server.
        config.n_threads = Some(threads::cores().clamp(2, 16));
        let mount = Arc::new(OwnMount::new(mountpoint, options.detach)?);
        let is_writable = changes.is_some();
        let read_ahead = ReadAhead::new(
            Arc::clone(&volume),
            Arc::clone(&mount),
            options,
            is_writable,
        );
        let adapter = Adapter::new(volume, read_ahead, options);
        let cache = Arc::new(KernelCache::new(Arc::clone(&mount)));
        let file_system = match changes {
            Some(changes) => PanicGuard(Box::new(Writable::new(
                adapter,
                changes,
                Arc::clone(&cache),
            ))),
            None => PanicGuard(Box::new(adapter)),
        };
        let inner = fuser::Session::new(file_system, mountpoint, &config)?;
        cache.notifier.get_or_init(|| inner.notifier());
        let connection = Connection(Arc::new(inner.as_fd().try_clone_to_owned()?));
        Ok(Self {
            inner,
            connection,
            mount,
        })
    }

    pub fn connection(&self) -> Connection {
        self.connection.clone()
    }

    /// Returns once the file system is unmounted and nobody uses it any more. `device` is from
    /// the mount table.
    pub fn serve(self, device: String) -> io::Result<()> {
        self.mount.device.get_or_init(|| device);
        self.inner.run()
    }
}
