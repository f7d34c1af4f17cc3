//! What the mount table cannot tell about a mount, in a small file for each.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nix::unistd::geteuid;
use serde::{Deserialize, Serialize};

use super::stamps::Stamps;
use super::table::{self, Mount};
use crate::base::{draft, places, process, text};
use crate::pack::Installed;

/// A daemon outlives an upgrade, so the records of earlier releases must stay readable: never
/// rename a field. Paths are `OsString`s, since serde refuses a `PathBuf` that is not UTF-8.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Record {
    pub point: OsString,
    /// The mount's device, as the mount table has it. It is empty until the mount exists.
    pub device: String,
    pub pid: u32,
    /// The ARCHIVE arguments.
    pub arguments: Vec<String>,
    /// The archives that the arguments stand for.
    pub archives: Vec<String>,
    pub archives_fingerprint: String,
    pub options_fingerprint: String,
    pub has_views: bool,
    /// The folders that were made for the mount, deepest first.
    pub created: Vec<OsString>,
    /// Tells the folder under the mount from one that is made in its place afterwards. `None`
    /// until the folder exists.
    pub folder_stamp: Option<FolderStamp>,
    /// The folder that receives what is saved in the mount.
    pub changes: Option<OsString>,
    #[serde(default)]
    pub stamps: Stamps,
}

/// The inode number, and the seconds and nanoseconds of the modification time.
type FolderStamp = (u64, i64, i64);

impl Record {
    /// Gives `None` for a mount that was made under another `XDG_RUNTIME_DIR`.
    pub fn of(mount: &Mount) -> Option<Self> {
        Self::at(&mount.point).filter(|record| record.describes(mount))
    }

    fn at(point: &Path) -> Option<Self> {
        load(&file_for(point).ok()?)
    }

    pub fn point(&self) -> &Path {
        Path::new(&self.point)
    }

    pub fn changes(&self) -> Option<&Path> {
        self.changes.as_deref().map(Path::new)
    }

    /// Whether a fresh mount would show something else.
    pub fn is_stale(&self) -> bool {
        let installed = self.changes().and_then(|it| Installed::from(it).ok());
        let left_out = Vec::from_iter(installed.iter().flat_map(Installed::intact).cloned());
        self.stamps.have_changed(&left_out)
    }

    pub fn describes(&self, mount: &Mount) -> bool {
        if self.device.is_empty() {
            self.point == mount.point
        } else {
            self.device == mount.device
        }
    }

    pub fn stamp_folder(&mut self) {
        self.folder_stamp = folder_stamp(self.point());
    }

    /// Whether the mount point is still the folder that it was.
    pub fn has_its_folder(&self) -> bool {
        self.folder_stamp.is_none() || self.folder_stamp == folder_stamp(self.point())
    }

    fn remove_folders(&self) {
        if self.created.is_empty() || !self.has_its_folder() {
            return;
        }
        for folder in &self.created {
            // A folder that is not empty stays, and so do those above it.
            let _ = fs::remove_dir(folder);
        }
    }
}

fn folder_stamp(folder: &Path) -> Option<FolderStamp> {
    let metadata = fs::symlink_metadata(folder).ok()?;
    Some((metadata.ino(), metadata.mtime(), metadata.mtime_nsec()))
}

/// The right to change this user's mounts and records, which one process has at a time.
pub struct Records {
    folder: PathBuf,
    _lock: File,
}

impl Records {
    pub fn lock() -> Result<Self> {
        let folder = folder()?;
        let lock = places::lock_private(&folder).with_context(|| {
            format!(
                "cannot keep a record of mounts in {}; set XDG_RUNTIME_DIR to a folder of yours",
                folder.display()
            )
        })?;
        Ok(Self {
            folder,
            _lock: lock,
        })
    }

    pub fn all(&self) -> Vec<Record> {
        let Ok(entries) = fs::read_dir(&self.folder) else {
            return Vec::new();
        };
        entries
            .filter_map(|entry| load(&entry.ok()?.path()))
            .collect()
    }

    pub fn write(&self, record: &Record) -> Result<()> {
        let file = file_for(record.point())?;
        let json = serde_json::to_vec(record)?;
        draft::write(&file, 0o600, &[&json])
            .with_context(|| format!("cannot write {}", file.display()))
    }

    /// Removes a mount's record and folders, unless that was done or a newer mount has taken
    /// them over.
    pub fn remove(&self, record: &Record) {
        let current = Record::at(record.point());
        if current.is_none_or(|current| current.pid != record.pid) {
            return;
        }
        record.remove_folders();
        let _ = file_for(record.point()).and_then(fs::remove_file);
    }

    /// Tidies up after daemons that were killed before they mounted, or whose dead mounts
    /// someone else has cleared.
    pub fn remove_abandoned(&self) -> Result<()> {
        let mounts = table::all()?;
        for record in self.all() {
            let is_mounted = mounts.iter().any(|mount| mount.point == record.point);
            if !is_mounted && !process::is_running(record.pid) {
                self.remove(&record);
            }
        }
        Ok(())
    }
}

pub fn folder() -> io::Result<PathBuf> {
    match places::from_variable("XDG_RUNTIME_DIR") {
        Some(runtime) if is_own(&runtime) => Ok(runtime.join("pakfs")),
        _ => Ok(places::home()?.join(".local/state/pakfs")),
    }
}

/// After `su`, the variable may still name another user's folder.
fn is_own(runtime: &Path) -> bool {
    match runtime.metadata() {
        Ok(metadata) => metadata.uid() == geteuid().as_raw(),
        Err(_) => places::create_private(runtime).is_ok(),
    }
}

fn file_for(point: &Path) -> io::Result<PathBuf> {
    let name = text::fingerprint(point.as_os_str().as_bytes());
    Ok(folder()?.join(name).with_extension("json"))
}

fn load(file: &Path) -> Option<Record> {
    let json = fs::read(file).ok()?;
    serde_json::from_slice(&json).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_of_the_first_release_is_read() {
        let json = r#"{"point":{"Unix":[47,109]},"device":"0:47","pid":12,"arguments":["/a.pak"],
            "archives":["/a.pak"],"archives_fingerprint":"1","options_fingerprint":"2",
            "has_views":true,"created":[{"Unix":[47,109]}],"folder_stamp":[5,6,7]}"#;
        let record: Record = serde_json::from_str(json).unwrap();
        assert_eq!(record.point(), Path::new("/m"));
        assert_eq!(record.folder_stamp, Some((5, 6, 7)));
        assert_eq!(record.changes(), None);
        assert!(!record.is_stale());
    }

    #[test]
    fn folders_are_removed_even_if_their_making_was_cut_short() {
        let home = tempfile::tempdir().unwrap();
        let paks = home.path().join("Paks");
        fs::create_dir(&paks).unwrap();
        let record = Record {
            point: paks.join("a").into(),
            created: vec![paks.join("a").into(), paks.clone().into()],
            ..Record::default()
        };
        record.remove_folders();
        assert!(!paks.exists());
        assert!(home.path().exists());
    }
}
