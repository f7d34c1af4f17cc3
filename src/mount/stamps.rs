//! Noticing that the files behind a mount have changed, without asking its daemon.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::base::places;
use crate::formats::is_read_from_game_folder;

/// Local files and game folders, as they were at the time of mounting.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stamps {
    files: Vec<(OsString, Option<Stamp>)>,
    folders: Vec<OsString>,
    taken_at: Time,
}

/// Seconds and nanoseconds since 1970.
type Time = (i64, i64);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Stamp {
    inode: u64,
    len: u64,
    modified: Time,
}

impl Stamp {
    fn of(file: &Path) -> Option<Self> {
        let metadata = fs::metadata(file).ok()?;
        Some(Self {
            inode: metadata.ino(),
            len: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        })
    }
}

impl Stamps {
    pub fn take<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        let mut stamps = Self {
            taken_at: (now.as_secs() as i64, now.subsec_nanos().into()),
            ..Self::default()
        };
        stamps.add(paths);
        stamps
    }

    /// Stamps more files. A file that has a stamp already keeps it.
    pub fn add<'a>(&mut self, paths: impl IntoIterator<Item = &'a Path>) {
        let mut known = self.known_files();
        // Links stay unresolved, so that pointing one elsewhere counts as a change.
        for path in paths.into_iter().flat_map(std::path::absolute) {
            if !known.insert(path.clone()) {
                continue;
            }
            if path.is_dir() {
                self.folders.push(path.into());
            } else {
                let stamp = Stamp::of(&path);
                self.files.push((path.into(), stamp));
            }
        }
    }

    /// Whether a file was written to, replaced or removed, or a folder has gained an archive or
    /// mappings. The files that are `left_out` of the mount are no gain.
    pub fn have_changed(&self, left_out: &[PathBuf]) -> bool {
        for (file, stamp) in &self.files {
            if Stamp::of(Path::new(file)) != *stamp {
                return true;
            }
        }
        let mut folders = self.folders.iter().map(Path::new);
        folders.any(|folder| self.has_gained_file(folder, left_out))
    }

    fn known_files(&self) -> BTreeSet<PathBuf> {
        self.files.iter().map(|(file, _)| file.into()).collect()
    }

    fn has_gained_file(&self, folder: &Path, left_out: &[PathBuf]) -> bool {
        let known = self.known_files();
        for entry in WalkDir::new(folder)
            .follow_links(true)
            .into_iter()
            .flatten()
        {
            let path = entry.path();
            if entry.file_type().is_dir() || !is_read_from_game_folder(path) {
                continue;
            }
            if known.contains(path) || left_out.contains(&places::resolve(path)) {
                continue;
            }
            let Ok(file) = fs::metadata(path) else {
                continue;
            };
            // An older file was there when the mount was made, and was passed over.
            if (file.ctime(), file.ctime_nsec()) > self.taken_at {
                return true;
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_to_the_archives_counts() {
        let game = tempfile::tempdir().unwrap();
        let archive = game.path().join("a.pak");
        let stamp = || {
            fs::write(&archive, "old").unwrap();
            Stamps::take([game.path(), &archive])
        };

        let stamps = stamp();
        fs::write(game.path().join("saved-game.sav"), "").unwrap();
        assert!(!stamps.have_changed(&[]));
        fs::write(&archive, "longer").unwrap();
        assert!(stamps.have_changed(&[]));

        let stamps = stamp();
        fs::remove_file(&archive).unwrap();
        assert!(stamps.have_changed(&[]));

        let mut stamps = stamp();
        // A file system's clock may lag a little behind.
        stamps.taken_at.0 -= 1;
        let own_mod = [places::resolve(&game.path().join("mod.pak"))];
        fs::write(&own_mod[0], "").unwrap();
        assert!(stamps.have_changed(&[]));
        assert!(!stamps.have_changed(&own_mod));
        fs::write(game.path().join("Game.USMAP"), "").unwrap();
        assert!(stamps.have_changed(&own_mod));
    }
}
