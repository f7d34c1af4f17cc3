//! What converters and dependencies may see of the merged tree.

use bytes::Bytes;

use crate::archive::Archive;
use crate::base::error::Result;
use crate::tree::{Id, Tree};

pub trait Files: Sync {
    fn tree(&self) -> &Tree;

    /// 0 for a folder.
    fn size(&self, file: Id) -> u64;

    /// Up to `len` bytes of a file from `offset`. There are fewer only at its end.
    fn read(&self, file: Id, offset: u64, len: u64) -> Result<Bytes>;

    /// The archives are in load order, as [`Tree::archive`] numbers them.
    fn archives(&self) -> &[Archive];

    /// How a message names a file: by its archive and its path.
    fn describe(&self, file: Id) -> String {
        let path = self.tree().path(file);
        match self.archives().get(self.tree().archive(file) as usize) {
            Some(archive) => format!("{}: {path}", archive.name),
            None => path,
        }
    }
}

/// Loose files that come from no archive, so that a converter's test needs none.
#[cfg(any(test, fuzzing))]
pub struct MemoryFiles {
    tree: Tree,
    contents: Vec<Bytes>,
}

#[cfg(any(test, fuzzing))]
impl MemoryFiles {
    pub fn new(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Self {
        let paths = files.iter().map(|(path, _)| path.as_ref());
        let layer = crate::tree::Layer::of_paths(paths);
        let copy = |(_, bytes): &(_, _)| Bytes::copy_from_slice(AsRef::as_ref(bytes));
        Self {
            tree: Tree::merge(&[layer]).unwrap(),
            contents: files.iter().map(copy).collect(),
        }
    }

    pub fn id(&self, path: &str) -> Id {
        self.tree.find(crate::tree::ROOT, path).unwrap()
    }

    fn content(&self, file: Id) -> Bytes {
        match self.tree.member(file) {
            Some(member) => self.contents[member as usize].clone(),
            None => Bytes::new(),
        }
    }
}

#[cfg(any(test, fuzzing))]
impl Files for MemoryFiles {
    fn tree(&self) -> &Tree {
        &self.tree
    }

    fn size(&self, file: Id) -> u64 {
        self.content(file).len() as u64
    }

    fn read(&self, file: Id, offset: u64, len: u64) -> Result<Bytes> {
        let size = self.size(file);
        let range = offset.min(size) as usize..offset.saturating_add(len).min(size) as usize;
        Ok(self.content(file).slice(range))
    }

    fn archives(&self) -> &[Archive] {
        &[]
    }
}
