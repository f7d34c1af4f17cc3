//! Asking the kernel to mount and unmount, which an ordinary user does through fusermount3.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use nix::errno::Errno;
use nix::mount::{MntFlags, MsFlags, umount2};
use nix::unistd::geteuid;

use super::table::Mount;
use crate::changes::Changes;
use crate::fuse::{self, Session};
use crate::volume::Volume;

const NO_FUSERMOUNT: &str =
    "fusermount3 is missing; install the fuse3 package, as in `sudo apt install fuse3`";

/// Mounts `volume`. The mount table will show `source` as what is mounted.
pub fn mount(
    volume: Arc<Volume>,
    changes: Option<Arc<Changes>>,
    point: &Path,
    source: &str,
    options: fuse::Options,
) -> Result<Session> {
    check_device()?;
    Session::mount(volume, changes, point, source, options)
        .map_err(|cause| explain_refusal(&cause, point, options))
}

fn check_device() -> Result<()> {
    let Err(cause) = File::options().read(true).write(true).open("/dev/fuse") else {
        return Ok(());
    };
    let remedy = if cause.kind() == io::ErrorKind::PermissionDenied {
        "let users open it with `sudo chmod 666 /dev/fuse`"
    } else {
        "load the driver with `sudo modprobe fuse`, or start the container with `--device /dev/fuse`"
    };
    bail!("cannot open /dev/fuse: {cause}; {remedy}")
}

fn explain_refusal(cause: &io::Error, point: &Path, options: fuse::Options) -> anyhow::Error {
    if !geteuid().is_root() {
        if fusermount().is_none() {
            return anyhow!(NO_FUSERMOUNT);
        }
        if options.allow_other && !users_may_allow_others() {
            return anyhow!(
                "allow_other was refused; add the line user_allow_other to /etc/fuse.conf, or leave the option out"
            );
        }
    }
    anyhow!(
        "cannot mount on {}: {}; choose a folder that you own and can write to, in your home",
        point.display(),
        cause.to_string().trim()
    )
}

fn users_may_allow_others() -> bool {
    let settings = fs::read_to_string("/etc/fuse.conf").unwrap_or_default();
    settings
        .lines()
        .filter_map(|line| line.split('#').next())
        .any(|setting| setting.trim() == "user_allow_other")
}

/// Sets the kernel's `nosymfollow` on a mount, which neither fuser nor fusermount3 can pass.
///
/// Only root may. For others it is enough that the daemon resolves no link.
pub fn forbid_following_links(point: &Path, options: fuse::Options, is_writable: bool) {
    let mut flags = MsFlags::MS_REMOUNT | MsFlags::MS_BIND | MsFlags::MS_NOSUID | MsFlags::MS_NODEV;
    flags |= MsFlags::from_bits_retain(libc::MS_NOSYMFOLLOW);
    flags.set(MsFlags::MS_RDONLY, !is_writable);
    flags.set(MsFlags::MS_NOEXEC, options.no_exec);
    let unchanged = None::<&OsStr>;
    if let Err(cause) = nix::mount::mount(unchanged, point, unchanged, flags, unchanged) {
        log::debug!("the mount table will not show nosymfollow: {cause}");
    }
}

pub enum Unmounted {
    Yes,
    /// The mount may only be busy, so another try is worthwhile. The reason is for people.
    No {
        reason: String,
    },
}

/// Takes a mount out of the table. A `lazy` one goes even while programs use it.
pub fn unmount(mount: &Mount, lazy: bool) -> Result<Unmounted> {
    let point = &mount.point;
    if !mount.is_on_top()? {
        if mount.exists()? {
            bail!(
                "{}: another file system is mounted over it; unmount that first",
                point.display()
            );
        }
        return Ok(Unmounted::Yes);
    }
    let mut flags = MntFlags::UMOUNT_NOFOLLOW;
    flags.set(MntFlags::MNT_DETACH, lazy);
    let reason = match umount2(point, flags) {
        Ok(()) => return Ok(Unmounted::Yes),
        Err(Errno::EPERM) => run_fusermount(point, lazy)?,
        Err(cause) => cause.desc().to_owned(),
    };
    // fusermount3 has one exit status for every failure, so the table has the last word.
    if mount.is_on_top()? {
        Ok(Unmounted::No { reason })
    } else {
        Ok(Unmounted::Yes)
    }
}

/// Unmounts lazily, which nothing that is busy can prevent.
pub fn detach(mount: &Mount) -> Result<()> {
    match unmount(mount, true)? {
        Unmounted::Yes => Ok(()),
        Unmounted::No { reason } => bail!("{}: cannot unmount: {reason}", mount.point.display()),
    }
}

/// Asks fusermount3 to unmount, and gives what it printed.
fn run_fusermount(point: &Path, lazy: bool) -> Result<String> {
    let output = Command::new(fusermount().context(NO_FUSERMOUNT)?)
        .arg(if lazy { "-uz" } else { "-u" })
        .arg("--")
        .arg(point)
        .stdin(Stdio::null())
        .output()
        .context("cannot run fusermount3")?;
    Ok(String::from_utf8_lossy(&output.stderr).trim().to_owned())
}

fn fusermount() -> Option<PathBuf> {
    find_program("fusermount3").or_else(|| find_program("fusermount"))
}

/// Looks in the system's folders too, since mount(8) passes no `PATH` on.
fn find_program(name: &str) -> Option<PathBuf> {
    let in_system_folders = |_| which::which_in(name, Some("/bin:/sbin"), "/");
    which::which(name).or_else(in_system_folders).ok()
}
