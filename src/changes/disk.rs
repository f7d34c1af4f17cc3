//! Every system call that changes a folder of changes.
//!
//! They are all here so that the model test can stop between any two of them, as a kill would.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::fcntl::AT_FDCWD;
use nix::sys::stat::{UtimensatFlags, futimens, utimensat};
use nix::sys::time::TimeSpec;

#[cfg(test)]
thread_local! {
    /// How many more calls succeed on this thread. All later ones fail, and change nothing.
    pub static CALLS_LEFT: std::cell::Cell<u64> = const { std::cell::Cell::new(u64::MAX) };
}

fn call<T>(make: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    #[cfg(test)]
    match CALLS_LEFT.get() {
        0 => return Err(io::Error::other("killed")),
        left => CALLS_LEFT.set(left - 1),
    }
    make()
}

fn for_writing() -> OpenOptions {
    let mut options = File::options();
    options.read(true).write(true);
    options.custom_flags(libc::O_NOFOLLOW);
    options
}

pub fn create_file(path: &Path, mode: u32) -> io::Result<File> {
    let file = call(|| for_writing().create_new(true).mode(mode).open(path))?;
    undo_umask(path, mode);
    Ok(file)
}

pub fn create_folder(path: &Path, mode: u32) -> io::Result<()> {
    call(|| DirBuilder::new().mode(mode).create(path))?;
    undo_umask(path, mode);
    Ok(())
}

/// The umask that counts is the calling program's, which the kernel has applied, and not ours.
/// A file system without modes, such as exFAT, may refuse this.
fn undo_umask(path: &Path, mode: u32) {
    let _ = call(|| fs::set_permissions(path, Permissions::from_mode(mode)));
}

pub fn open_or_create(path: &Path) -> io::Result<File> {
    call(|| for_writing().create(true).open(path))
}

pub fn symlink(target: &Path, path: &Path) -> io::Result<()> {
    call(|| std::os::unix::fs::symlink(target, path))
}

pub fn hard_link(existing: &Path, path: &Path) -> io::Result<()> {
    call(|| fs::hard_link(existing, path))
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    call(|| fs::rename(from, to))
}

pub fn remove_file(path: &Path) -> io::Result<()> {
    call(|| fs::remove_file(path))
}

pub fn remove_folder(path: &Path) -> io::Result<()> {
    call(|| fs::remove_dir(path))
}

pub fn write(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    call(|| file.write_all_at(bytes, offset))
}

pub fn set_len(file: &File, len: u64) -> io::Result<()> {
    call(|| file.set_len(len))
}

/// Replaces the file at `path` in one step, which holds even if the power fails.
pub fn replace(path: &Path, temporary: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = open_or_create(temporary)?;
    let replaced = set_len(&file, 0)
        .and_then(|()| write(&file, 0, bytes))
        .and_then(|()| file.sync_data())
        .and_then(|()| rename(temporary, path));
    if replaced.is_err() {
        let _ = remove_file(temporary);
    }
    replaced
}

/// The way to something that was saved.
#[derive(Clone)]
pub enum Handle {
    Path(PathBuf),
    /// It has lost its last name, but programs may still have it open.
    Open(Arc<File>),
}

impl Handle {
    pub fn metadata(&self) -> io::Result<Metadata> {
        match self {
            Self::Path(path) => path.symlink_metadata(),
            Self::Open(file) => file.metadata(),
        }
    }

    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        let permissions = Permissions::from_mode(mode);
        call(|| match self {
            Self::Path(path) => fs::set_permissions(path, permissions),
            Self::Open(file) => file.set_permissions(permissions),
        })
    }

    pub fn set_times(&self, accessed: &TimeSpec, modified: &TimeSpec) -> io::Result<()> {
        let no_follow = UtimensatFlags::NoFollowSymlink;
        call(|| match self {
            Self::Path(path) => Ok(utimensat(AT_FDCWD, path, accessed, modified, no_follow)?),
            Self::Open(file) => Ok(futimens(file, accessed, modified)?),
        })
    }

    pub fn open(&self, to_write: bool) -> io::Result<Arc<File>> {
        match self {
            Self::Path(path) => Ok(for_writing().write(to_write).open(path)?.into()),
            Self::Open(file) => Ok(Arc::clone(file)),
        }
    }

    /// Opens a file whatever its mode, which is changed for a moment if it has to be.
    ///
    /// The kernel checks a program's rights only when it opens a file. So a program may write to a
    /// file that it has created as read-only, as git does.
    pub fn force_open(&self, to_write: bool) -> io::Result<Arc<File>> {
        match self.open(to_write) {
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
                let mode = self.metadata()?.permissions().mode();
                self.set_mode(mode | 0o600)?;
                let file = self.open(to_write);
                self.set_mode(mode)?;
                file
            }
            opened => opened,
        }
    }
}
