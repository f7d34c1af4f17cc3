//! The tree, its archives and their converted views, as every command and the mount see them.

mod deps;
mod family;
mod game_folder;
pub mod games;
mod inode;
mod inputs;
mod item;
pub mod list;
mod listing;
mod open;
mod prefetch;
mod prefetch_state;
#[cfg(test)]
mod testing;
mod viewing;
mod views;

use bytes::Bytes;

use crate::archive::{Archive, Member};
use crate::base::error::{Error, Result, fail};
use crate::base::threads;
use crate::formats::converter::ViewOptions;
use crate::formats::dependencies::Dependencies;
use crate::formats::{Files, ReadOptions};
use crate::source::Mapped;
use crate::source::remote::{self, SIDE_BY_SIDE};
use crate::tree::{Id, Rivals, Tree};
pub use deps::NeededFiles;
pub use inode::{Attributes, Inode, Kind};
pub use inputs::{Argument, Sources};
pub use item::Item;
pub use views::ViewId;

#[derive(Clone, Default)]
pub struct Options {
    pub read: ReadOptions,
    pub network: remote::Settings,
    pub convert: bool,
    /// The volume adds the folders of its games.
    pub views: ViewOptions,
    pub no_merge: bool,
    /// Whether salvaging may go on without an archive in a game's folder.
    pub may_skip: bool,
    /// Whether to go on without such an archive even when not salvaging, unless it lacks only a key.
    pub skips_unreadable: bool,
    /// Whether to fill [`Volume::rivals`].
    pub keep_rivals: bool,
    /// Is shown each archive as soon as its table has been read.
    pub on_open: Option<fn(&Archive)>,
}

impl Options {
    /// Whether the user has chosen to do without an archive that fails in this way.
    fn skips(&self, error: &crate::base::error::Error) -> bool {
        use crate::base::error::Kind::{KeyMissing, WrongKey};
        self.read.salvage || (self.skips_unreadable && !matches!(error.kind, KeyMissing | WrongKey))
    }
}

pub struct Volume {
    pub tree: Tree,
    pub archives: Vec<Archive>,
    /// The paths that several archives supply or delete.
    pub rivals: Vec<Rivals>,
    /// Whether any archive is on a server.
    pub is_remote: bool,
    /// What its converters were made with.
    pub view_options: ViewOptions,
    views: Option<views::Views>,
    dependencies: Vec<Box<dyn Dependencies>>,
    prefetch: prefetch_state::PrefetchState,
}

impl Volume {
    pub fn archive(&self, id: Id) -> &Archive {
        &self.archives[self.tree.archive(id) as usize]
    }

    /// `None` for a folder.
    pub fn member(&self, id: Id) -> Option<&Member> {
        Some(self.archive(id).member(self.tree.member(id)?))
    }

    pub fn size(&self, id: Id) -> u64 {
        self.member(id).map_or(0, |member| member.size)
    }

    /// Reading files in the order of this number decodes a solid archive only once.
    pub fn solid_offset(&self, id: Id) -> u64 {
        let member = self.tree.member(id);
        member.map_or(0, |member| self.archive(id).solid_offset(member))
    }

    /// Up to `len` bytes of a file or a view from `offset`, in pieces.
    pub fn read(&self, item: Item, offset: u64, len: u64) -> Result<Vec<Bytes>> {
        let read = match item {
            Item::Node(id) => {
                self.read_member(id, |archive, member| archive.read(member, offset, len))
            }
            Item::View(id) => self.read_view(id, offset, len),
        };
        read.map_err(|error| self.with_path(item, error))
    }

    /// Hands all of a file or a view to `each`, a bounded piece at a time.
    pub fn read_whole<E: From<Error>>(
        &self,
        item: Item,
        size: u64,
        mut each: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        const VIEW_CHUNK: u64 = 256 << 10;
        let chunk = match (item, self.tree.member(item.id())) {
            (Item::Node(id), Some(member)) => self.archive(id).chunk_size(member),
            _ => VIEW_CHUNK,
        };
        for offset in (0..size).step_by(chunk as usize) {
            self.read(item, offset, chunk)?
                .iter()
                .try_for_each(|piece| each(piece))?;
        }
        Ok(())
    }

    /// What [`Self::read`] would give, where that needs no copy.
    pub fn mapped(&self, item: Item, offset: u64, len: u64) -> Option<Mapped<'_>> {
        let Item::Node(id) = item else { return None };
        self.archive(id).mapped(self.tree.member(id)?, offset, len)
    }

    /// Whether a read is done so soon that other requests may wait for it.
    pub fn is_quick(&self, item: Item, offset: u64, len: u64) -> bool {
        let id = match item {
            Item::Node(id) => id,
            Item::View(view) => return self.size_if_made(view).is_some(),
        };
        let member = self.tree.member(id);
        member.is_none_or(|member| self.archive(id).is_quick(member, offset, len))
    }

    /// How many files a command should read at once.
    pub fn parallelism(&self) -> usize {
        if self.is_remote {
            SIDE_BY_SIDE
        } else {
            threads::cores()
        }
    }

    /// Puts the archive and the path in front of an error.
    pub fn with_path(&self, item: Item, error: Error) -> Error {
        error
            .about(self.path(item))
            .about(&self.archive(item.id()).name)
    }

    fn is_offline(&self) -> bool {
        self.archives
            .iter()
            .filter_map(|archive| archive.source.remote())
            .any(|remote| remote.is_offline())
    }

    fn read_member(
        &self,
        id: Id,
        read: impl FnOnce(&Archive, u32) -> Result<Vec<Bytes>>,
    ) -> Result<Vec<Bytes>> {
        let Some(member) = self.tree.member(id) else {
            fail!(Unsupported, "it is a folder")
        };
        let archive = self.archive(id);
        let pieces = read(archive, member);
        if let Some(damage) = archive.take_salvaged_damage(member) {
            let damage = self.with_path(Item::Node(id), damage);
            log::warn!("{damage}; it is served as it is");
        }
        pieces
    }

    /// A part of a member in one piece, for a parser.
    fn read_contiguous(&self, id: Id, offset: u64, len: u64) -> Result<Bytes> {
        let pieces = self.read_member(id, |archive, member| {
            archive.read_for_parser(member, offset, len)
        })?;
        Ok(if let [piece] = &pieces[..] {
            piece.clone()
        } else {
            pieces.concat().into()
        })
    }
}

impl Files for Volume {
    fn tree(&self) -> &Tree {
        &self.tree
    }

    fn size(&self, file: Id) -> u64 {
        self.size(file)
    }

    fn read(&self, file: Id, offset: u64, len: u64) -> Result<Bytes> {
        self.read_contiguous(file, offset, len)
    }

    fn archives(&self) -> &[Archive] {
        &self.archives
    }
}
