//! What was installed from a folder, by the folder's record.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::error::Result;
use crate::changes::hash::Hash;
use crate::changes::record::Record;
use crate::source::Location;

pub fn hash_of(path: &Path) -> std::io::Result<Hash> {
    let mut hasher = blake3::Hasher::new();
    Ok(hasher.update_reader(File::open(path)?)?.finalize().into())
}

/// The files that were installed from a folder, each with whether it is still as it was written.
pub struct Installed(BTreeMap<PathBuf, bool>);

impl Installed {
    pub fn from(folder: &Path) -> Result<Self> {
        let record = Record::load(folder)?.unwrap_or_default();
        let check = |(path, hash): (String, Hash)| {
            let is_intact = hash_of(Path::new(&path)).is_ok_and(|now| now == hash);
            (path.into(), is_intact)
        };
        Ok(Self(record.installed.into_iter().map(check).collect()))
    }

    pub fn has(&self, path: &Path) -> bool {
        self.0.get(path) == Some(&true)
    }

    /// Users may edit a manifest, and it is still their mod's.
    pub fn is_edited_text(&self, path: &Path) -> bool {
        self.0.contains_key(path) && !crate::formats::has_archive_extension(path)
    }

    pub fn intact(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys().filter(|path| self.has(path))
    }

    pub fn locations(&self) -> Vec<Location> {
        self.intact().cloned().map(Location::Path).collect()
    }
}
