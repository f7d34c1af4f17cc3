//! Checking the folder of changes that a user has chosen, and keeping other mounts out of it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nix::unistd::{AccessFlags, access};

use crate::base::places;
use crate::changes::record::Record;

/// Refuses a folder that cannot hold the changes of a mount at `point`. All paths are resolved.
pub fn check(folder: &Path, point: Option<&Path>, archives: &[String]) -> Result<()> {
    let shown = folder.display();
    if folder.exists() && !folder.is_dir() {
        bail!("{shown}: the changes need a folder, and this is a file");
    }
    if let Some(existing) = folder.ancestors().find(|path| path.exists())
        && let Err(cause) = access(existing, AccessFlags::W_OK)
    {
        let cause = io::Error::from(cause);
        bail!(
            "cannot save changes in {shown}: {}: {cause}",
            existing.display()
        );
    }
    if let Some(point) = point
        && (point.starts_with(folder) || folder.starts_with(point))
    {
        bail!(
            "{shown}: the changes must be kept apart from the mount point {}; choose another folder",
            point.display()
        );
    }
    // It would show in the mount, where deleting it would delete the real one.
    if let Some(archive) = archives
        .iter()
        .find(|path| Path::new(path).starts_with(folder))
    {
        bail!("{shown}: the changes need a folder of their own, and this one holds {archive}");
    }
    Record::load(folder)?;
    Ok(())
}

/// While this lasts, no other mount can use the folder.
pub struct Claim {
    _lock: File,
    /// The folders that were made for it, deepest first. They go again if mounting fails.
    created: Vec<PathBuf>,
}

impl Claim {
    /// Creates the folder if it is missing.
    pub fn take(folder: &Path) -> Result<Self> {
        let created = places::missing_folders(folder);
        let unusable = || format!("cannot save changes in {}", folder.display());
        fs::create_dir_all(folder).with_context(unusable)?;
        let lock = File::open(folder).with_context(unusable)?;
        if !lock_soon(&lock).with_context(unusable)? {
            bail!(
                "{}: another mount saves its changes there, or one that was unmounted lazily is still in use; close the programs that use it, or choose another folder",
                folder.display()
            );
        }
        Ok(Self {
            _lock: lock,
            created,
        })
    }

    /// From now on the folder stays, even if nothing is ever saved.
    pub fn keep_folder(&mut self) {
        self.created.clear();
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        for folder in &self.created {
            let _ = fs::remove_dir(folder);
        }
    }
}

/// Waits a little, since the daemon of a mount that was just unmounted may still be ending.
fn lock_soon(folder: &File) -> io::Result<bool> {
    const LONGEST_WAIT: Duration = Duration::from_secs(3);

    let deadline = Instant::now() + LONGEST_WAIT;
    loop {
        match folder.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::Error(cause)) => return Err(cause),
            Err(TryLockError::WouldBlock) if Instant::now() > deadline => return Ok(false),
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(10)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_overlaps_the_mount_or_the_game_is_refused() {
        let home = tempfile::tempdir().unwrap();
        let path = |path| home.path().join(path);
        let archives = [path("games/foo/a.pak").display().to_string()];
        let is_fit = |folder| check(&path(folder), Some(&path("paks/a")), &archives).is_ok();
        for folder in ["paks/a-mod", "games/foo/mod", "mods/a:b"] {
            assert!(is_fit(folder), "{folder}");
        }
        for folder in ["paks", "paks/a", "paks/a/mod", "games"] {
            assert!(!is_fit(folder), "{folder}");
        }
    }
}
