//! The folder that `extract` writes into, entered one name at a time so that no link leads out.

use std::fs::{self, File};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag, openat};
use nix::sys::stat::{Mode, fstatat, mkdirat};

use super::batches::Batch;
use super::legacy;
use crate::volume::{Item, Volume};

pub struct Destination<'a> {
    path: &'a Path,
    top: File,
    volume: &'a Volume,
    pub overwrites: bool,
}

impl<'a> Destination<'a> {
    pub fn open(path: &'a Path, volume: &'a Volume, overwrites: bool) -> Result<Self> {
        let top = fs::create_dir_all(path)
            .and_then(|()| File::open(path))
            .with_context(|| format!("cannot create the folder {}", path.display()))?;
        Ok(Self {
            path,
            top,
            volume,
            overwrites,
        })
    }

    /// Where an item goes, for messages.
    pub fn path_of(&self, item: Item) -> PathBuf {
        self.path.join(self.volume.path(item))
    }

    /// Fails if something is in the way of the batch's folder or of its files.
    pub fn check(&self, batch: &Batch, is_legacy: bool) -> Result<()> {
        let Some(folder) = self.enter(batch.folder, open_folder)? else {
            return Ok(());
        };
        let mut names = Vec::new();
        for file in &batch.files {
            let name = self.volume.name(file.item);
            let uexp = is_legacy.then(|| legacy::uexp_of(self.volume, file.item, &name));
            names.push(name);
            names.extend(uexp.flatten().map(Into::into));
        }
        for name in names {
            let Ok(found) = fstatat(&folder, &*name, AtFlags::AT_SYMLINK_NOFOLLOW) else {
                continue;
            };
            let problem = if found.st_mode & libc::S_IFMT == libc::S_IFDIR {
                "a folder is in the way; move it"
            } else if !self.overwrites {
                "it already exists; --force overwrites it"
            } else {
                continue;
            };
            let path = self.path_of(batch.folder).join(&*name);
            bail!("{}: {problem}", path.display());
        }
        Ok(())
    }

    pub fn create(&self, folder: Item) -> Result<OwnedFd> {
        self.enter(folder, open_or_create_folder)?
            .context("a folder was removed as soon as it was created")
    }

    /// Goes down to `folder` with a `step` for each name. Gives `None` if one is missing.
    fn enter(
        &self,
        folder: Item,
        step: fn(&OwnedFd, &str) -> nix::Result<OwnedFd>,
    ) -> Result<Option<OwnedFd>> {
        let mut current = OwnedFd::from(self.top.try_clone()?);
        let mut path = self.path.to_owned();
        for name in self.volume.path(folder).split_terminator('/') {
            path.push(name);
            let path = path.display();
            current = match step(&current, name) {
                Ok(opened) => opened,
                Err(Errno::ENOENT) => return Ok(None),
                Err(Errno::ENOTDIR | Errno::ELOOP) => {
                    bail!("{path}: a file or a symbolic link is in the way of this folder; move it")
                }
                Err(cause) => bail!("cannot create the folder {path}: {}", cause.desc()),
            };
        }
        Ok(Some(current))
    }
}

fn open_folder(parent: &OwnedFd, name: &str) -> nix::Result<OwnedFd> {
    let flags = OFlag::O_PATH | OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC;
    openat(parent, name, flags, Mode::empty())
}

fn open_or_create_folder(parent: &OwnedFd, name: &str) -> nix::Result<OwnedFd> {
    match open_folder(parent, name) {
        Err(Errno::ENOENT) => {}
        outcome => return outcome,
    }
    match mkdirat(parent, name, Mode::from_bits_truncate(0o777)) {
        // Another thread may have been quicker.
        Ok(()) | Err(Errno::EEXIST) => open_folder(parent, name),
        Err(cause) => Err(cause),
    }
}
