//! The volume's attributes and listings, in the kernel's terms.

use std::sync::Arc;
use std::time::SystemTime;

use fuser::{FileAttr, FileType, INodeNo};

use super::options::Options;
use crate::base::error::Result;
use crate::volume::{Attributes, Inode, Item, Kind, Volume};

/// The unit in which sizes are counted for `du` and `df`.
pub const SECTOR: u64 = 512;
/// `.` and `..` take the first two positions of a listing.
pub const DOTS: u64 = 2;

/// With its inode number of 0, this lets the kernel remember that a name is missing.
pub const MISSING: FileAttr = FileAttr {
    ino: INodeNo(0),
    size: 0,
    blocks: 0,
    atime: SystemTime::UNIX_EPOCH,
    mtime: SystemTime::UNIX_EPOCH,
    ctime: SystemTime::UNIX_EPOCH,
    crtime: SystemTime::UNIX_EPOCH,
    kind: FileType::RegularFile,
    perm: 0,
    nlink: 0,
    uid: 0,
    gid: 0,
    rdev: 0,
    blksize: 4096,
    flags: 0,
};

pub struct DirEntry {
    pub name: String,
    pub attr: FileAttr,
    /// The position at which the listing goes on after this entry.
    pub next: u64,
}

#[derive(Default)]
pub struct Totals {
    pub files: u64,
    pub bytes: u64,
}

#[derive(Clone)]
pub struct Metadata {
    volume: Arc<Volume>,
    options: Options,
}

impl Metadata {
    pub fn new(volume: Arc<Volume>, options: Options) -> Self {
        Self { volume, options }
    }

    pub fn inode(&self, number: INodeNo) -> Option<Inode> {
        self.volume.inode(number.0)
    }

    /// Gives `None` for a view that turns out not to exist.
    pub fn attr(&self, inode: Inode) -> Result<Option<FileAttr>> {
        let attributes = self.volume.attributes(inode)?;
        Ok(attributes.map(|attributes| self.file_attr(&attributes)))
    }

    /// Lists what follows `position` in a folder. The kernel takes an empty list for the end.
    pub fn list(&self, folder: Item, position: u64, most: usize) -> Result<Vec<DirEntry>> {
        let mut entries = Vec::new();
        let dots = [(1, ".", folder), (2, "..", self.volume.parent(folder))];
        for (next, name, item) in dots {
            if position < next
                && let Some(attr) = self.attr(Inode::Listed(item))?
            {
                let name = name.to_owned();
                entries.push(DirEntry { name, attr, next });
            }
        }
        for child in self
            .volume
            .list(folder, position.saturating_sub(DOTS), most)?
        {
            entries.push(DirEntry {
                name: self.volume.name(child.item).into_owned(),
                attr: self.file_attr(&child.attributes),
                next: child.next + DOTS,
            });
        }
        Ok(entries)
    }

    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        for file in self.volume.tree.files() {
            totals.files += 1;
            totals.bytes = totals.bytes.saturating_add(self.volume.size(file));
        }
        totals
    }

    fn file_attr(&self, attributes: &Attributes) -> FileAttr {
        let perm = match attributes.kind {
            Kind::Folder => self.options.folder_mode,
            Kind::File => self.options.file_mode,
            Kind::Link => 0o777,
        };
        FileAttr {
            ino: INodeNo(attributes.number),
            size: attributes.size,
            blocks: attributes.size.div_ceil(SECTOR),
            atime: attributes.modified,
            mtime: attributes.modified,
            ctime: attributes.modified,
            kind: file_type(attributes.kind),
            perm,
            nlink: attributes.links,
            uid: self.options.uid,
            gid: self.options.gid,
            ..MISSING
        }
    }
}

pub fn file_type(kind: Kind) -> FileType {
    match kind {
        Kind::Folder => FileType::Directory,
        Kind::File => FileType::RegularFile,
        Kind::Link => FileType::Symlink,
    }
}
