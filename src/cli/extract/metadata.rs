//! The `_metadata` of a Starbound mod, without which its files could not be packed again as that mod.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::base::draft;
use crate::formats::starbound::metadata::{FILE_NAMES, Metadata};
use crate::tree::ROOT;
use crate::volume::Volume;

pub struct MetadataFile {
    path: PathBuf,
    text: String,
}

impl MetadataFile {
    /// `None` unless the volume is one such mod, and has no member in the file's place.
    pub fn of(volume: &Volume, folder: &Path) -> Option<Self> {
        let [archive] = &volume.archives[..] else {
            return None;
        };
        let metadata = Metadata::of(archive).filter(|it| !it.0.is_empty())?;
        let name = FILE_NAMES[0];
        let own_folder = archive.under.as_deref().unwrap_or_default();
        let top = volume.tree.find(ROOT, own_folder)?;
        volume.tree.child(top, name).is_none().then(|| Self {
            path: folder.join(own_folder).join(name),
            text: metadata.to_file(),
        })
    }

    pub fn check(&self, overwrites: bool) -> Result<()> {
        if !overwrites && self.path.symlink_metadata().is_ok() {
            let path = self.path.display();
            bail!("{path}: it already exists; --force overwrites it");
        }
        Ok(())
    }

    pub fn write(&self) -> Result<()> {
        draft::write(&self.path, 0o666, &[self.text.as_bytes()])
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}
