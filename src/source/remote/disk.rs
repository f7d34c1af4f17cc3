//! The download cache on disk: checksummed files that all of a user's mounts share.
//!
//! Offline users rely on this layout, which `docs/remote.md` describes.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bytes::Bytes;
use walkdir::{Metadata, WalkDir};

use crate::base::{draft, limits, places};

const FORMAT: &str = "v1";
pub(super) const SEAL_BYTES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shelf {
    /// These files count toward the size limit, and the least recently used goes first.
    Recent,
    /// These files were fetched, and stay until the cache is cleared.
    Kept,
}

pub fn location() -> io::Result<PathBuf> {
    Ok(places::xdg("XDG_CACHE_HOME", ".cache")?.join("pakfs"))
}

pub fn clear() -> io::Result<()> {
    let folder = location()?.join(FORMAT);
    let aside = location()?.join("cleared");
    // An earlier call may have been interrupted.
    remove_folder(&aside)?;
    // Mounts go on storing. Once the folder is moved aside, only the writes under way can land in it.
    places::unless_missing(fs::rename(folder, &aside))?;
    remove_folder(&aside)
}

/// Tries again where a file arrives in the folder while it is being emptied.
fn remove_folder(folder: &Path) -> io::Result<()> {
    const RETRIES: u32 = 10;
    let mut retries = 0;
    loop {
        match places::unless_missing(fs::remove_dir_all(folder)) {
            Ok(_) => return Ok(()),
            Err(error) if retries == RETRIES => return Err(error),
            Err(_) => retries += 1,
        }
    }
}

impl Shelf {
    pub(super) const ALL: [Self; 2] = [Self::Kept, Self::Recent];

    pub fn size(self) -> io::Result<u64> {
        Ok(files(&self.folder()?)
            .map(|(_, metadata)| metadata.len())
            .sum())
    }

    /// The names of the files in one of the shelf's folders. Any trouble gives none.
    pub(super) fn names_in(self, folder: &str) -> Vec<String> {
        let shelf = self.folder();
        let Ok(entries) = shelf.and_then(|shelf| fs::read_dir(shelf.join(folder))) else {
            return Vec::new();
        };
        let names = entries.flatten().map(|entry| entry.file_name());
        names.filter_map(|name| name.into_string().ok()).collect()
    }

    /// Any trouble counts as a miss.
    pub(super) fn load(self, key: &str) -> Option<Bytes> {
        let file = File::open(self.folder().ok()?.join(key)).ok()?;
        let len = file.metadata().ok()?.len().min(2 * limits::TEXT_BYTES);
        let mut sealed = vec![0; len as usize];
        (&file).read_exact(&mut sealed).ok()?;
        if self == Self::Recent {
            let _ = file.set_modified(SystemTime::now());
        }
        unseal(key, sealed.into())
    }

    pub(super) fn store(self, key: &str, bytes: &[u8]) -> io::Result<()> {
        let path = self.folder()?.join(key);
        places::create_private(path.parent().unwrap_or(&path))?;
        draft::write(&path, 0o600, &[&seal(key, bytes), bytes])
    }

    pub(super) fn remove(self, key: &str) {
        if let Ok(folder) = self.folder() {
            let _ = fs::remove_file(folder.join(key));
        }
    }

    /// Waits until what was stored would survive a loss of power.
    pub(super) fn sync(self) -> io::Result<()> {
        let folder = self.folder()?;
        places::create_private(&folder)?;
        Ok(nix::unistd::syncfs(File::open(folder)?)?)
    }

    pub(super) fn folder(self) -> io::Result<PathBuf> {
        let name = match self {
            Self::Recent => "recent",
            Self::Kept => "kept",
        };
        Ok(location()?.join(FORMAT).join(name))
    }
}

/// Removes the least recently used files, until the rest take `down_to` bytes or fewer.
pub(super) fn evict(folder: &Path, down_to: u64) {
    let mut files: Vec<_> = files(folder).collect();
    let mut total: u64 = files.iter().map(|(_, metadata)| metadata.len()).sum();
    files.sort_by_key(|(_, metadata)| metadata.modified().ok());
    for (path, metadata) in files {
        if total <= down_to {
            break;
        }
        total -= metadata.len();
        let _ = fs::remove_file(&path);
        // Removing the folder succeeds only after a version's last block.
        let _ = path.parent().map(fs::remove_dir);
    }
}

fn files(folder: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> {
    let entries = WalkDir::new(folder).into_iter().flatten();
    entries.filter_map(|entry| {
        let metadata = entry.metadata().ok().filter(Metadata::is_file)?;
        Some((entry.into_path(), metadata))
    })
}

/// The checksum that starts a file. It covers the key too, so that a file in the wrong place is a miss.
pub fn seal(key: &str, bytes: &[u8]) -> [u8; SEAL_BYTES] {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(key.as_bytes());
    checksum.update(bytes);
    checksum.finalize().to_le_bytes()
}

/// The content of a file, if its checksum is right.
pub fn unseal(key: &str, sealed: Bytes) -> Option<Bytes> {
    let (stored, bytes) = sealed.split_first_chunk()?;
    (*stored == seal(key, bytes)).then(|| sealed.slice(stored.len()..))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn eviction_takes_the_least_recently_used_and_their_empty_folders() {
        let shelf = tempfile::tempdir().unwrap();
        for (key, used) in [("a/0", 3), ("a/1", 1), ("b/0", 2)] {
            let path = shelf.path().join(key);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let file = File::create(path).unwrap();
            file.set_len(10).unwrap();
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(used);
            file.set_modified(time).unwrap();
        }
        evict(shelf.path(), 15);
        let left: Vec<_> = files(shelf.path()).map(|(path, _)| path).collect();
        assert_eq!(left, [shelf.path().join("a/0")]);
        assert!(!shelf.path().join("b").exists());
    }
}
