//! Groups the files to extract, so that a thread opens a folder once for many of them.

use crate::base::error::Result;
use crate::volume::{Item, Volume};

const MAX_FILES: usize = 64;
/// A file that is larger than this has a batch to itself.
pub const MAX_BYTES: u64 = 4 << 20;

/// Some files of one folder, or none for a folder that is empty.
pub struct Batch {
    pub folder: Item,
    pub files: Vec<SizedFile>,
    pub bytes: u64,
}

pub struct SizedFile {
    pub item: Item,
    pub size: u64,
}

impl Batch {
    fn new(folder: Item) -> Self {
        Self {
            folder,
            files: Vec::new(),
            bytes: 0,
        }
    }

    fn has_room_for(&self, size: u64) -> bool {
        self.files.len() < MAX_FILES && self.bytes.saturating_add(size) <= MAX_BYTES
    }

    fn add(&mut self, item: Item, size: u64) {
        self.files.push(SizedFile { item, size });
        self.bytes += size;
    }
}

pub fn select(volume: &Volume, is_wanted: impl Fn(&str, Item) -> bool) -> Result<Vec<Batch>> {
    let mut batches: Vec<Batch> = Vec::new();
    let mut files = Vec::new();
    volume.walk(is_wanted, |_, item, attributes| -> Result<()> {
        if volume.is_folder(item) {
            // Any other folder is created for the files in it.
            if matches!(item, Item::Node(id) if volume.tree.children(id).is_empty()) {
                batches.push(Batch::new(item));
            }
            return Ok(());
        }
        files.push((item, attributes.size));
        Ok(())
    })?;
    // A solid archive is slow to read in any order but its own.
    files.sort_by_key(|(item, _)| volume.solid_offset(item.id()));
    for (item, size) in files {
        let folder = volume.parent(item);
        match batches.last_mut() {
            Some(last) if last.folder == folder && last.has_room_for(size) => last.add(item, size),
            _ => batches.push_mut(Batch::new(folder)).add(item, size),
        }
    }
    Ok(batches)
}
