//! What the rest of pakfs asks of a game.

use std::path::Path;

use super::converter::Converter;
use super::dependencies::Dependencies;
use super::options::ReadOptions;
use super::packing::Writer;
use crate::archive::{Archive, Description, Table};
use crate::base::error::Result;
use crate::base::names::{NaturalKey, natural_key};
use crate::source::Source;

/// One family of archives, which a game loads together. Only the first two methods are a must.
pub trait Format: Sync {
    /// Whether a file that starts with `head` is of this format. An error means that it is, but
    /// cannot be read.
    fn recognises(&self, source: &Source, head: &[u8]) -> Result<bool>;

    /// Reads the table of a file that was recognised. Further parts come from [`Source::sibling`].
    fn read(&self, source: &Source, options: &ReadOptions) -> Result<Table>;

    /// What a message calls one of its files.
    fn kind(&self) -> &'static str {
        "an archive"
    }

    /// Whether [`Self::recognises`] looks at the end of the file, whatever is at its start.
    fn is_told_by_its_end(&self) -> bool {
        false
    }

    /// A weaker test than [`Self::recognises`], for a file that no format has recognised.
    fn is_found_by_search(&self, _source: &Source, _head: &[u8]) -> Result<bool> {
        Ok(false)
    }

    /// What can be told of an archive whose table is encrypted, without its key.
    fn describe_without_key(&self, _source: &Source) -> Result<Option<Description>> {
        Ok(None)
    }

    /// The endings of the files that a game's folder stands for.
    fn extensions(&self) -> &'static [&'static str] {
        &[".pak"]
    }

    /// How it fares against other families in one game's folder.
    fn standing(&self) -> Standing {
        Standing::BySize
    }

    /// Whether the game passes over a file in its folder, going by the names on the way to it.
    fn ignores(&self, _path: &[String]) -> bool {
        false
    }

    /// If `source` is only a part of an archive, the file that has that archive's table.
    ///
    /// Every format is asked about every file, before any is recognised, so go by the name first.
    fn main_file(&self, _source: &Source) -> Result<Option<Source>> {
        Ok(None)
    }

    /// The archives that the game loads right after `source`, without their being named.
    fn companions(&self, _source: &Source) -> Result<Vec<Source>> {
        Ok(Vec::new())
    }

    /// The order in which the game loads the `archives` in `folder`. The last one wins.
    fn load_order(&self, folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
        let mut order: Vec<usize> = (0..archives.len()).collect();
        order.sort_by_cached_key(|&at| path_key(&path_in(folder, archives[at])));
        Slot::in_order(order)
    }

    /// Makes this game's converters for one tree, of archives of any format.
    fn converters(&self) -> Vec<Box<dyn Converter>> {
        Vec::new()
    }

    /// Makes what answers "what else does this file need" for one tree, of archives of any format.
    fn dependencies(&self) -> Option<Box<dyn Dependencies>> {
        None
    }

    /// One for each kind of its archives that can be packed.
    fn writers(&self) -> &'static [&'static dyn Writer] {
        &[]
    }
}

/// A game's folder stands for the families in it that come first here.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// All of these are loaded together.
    First,
    /// Of these, only the one with the most bytes is loaded.
    BySize,
    /// It ships beside the archives of many games.
    LastResort,
}

/// An archive's place in a load order.
pub struct Slot {
    /// An index into the archives that were asked about.
    pub archive: usize,
    /// It never falls along the order. A deletion hides nothing of equal priority.
    pub priority: u64,
    /// The folder of the tree that the archive's paths start from, if that is not the top.
    pub under: Option<String>,
}

impl Slot {
    /// Slots in which each archive ranks above the one before it.
    pub fn in_order(archives: impl IntoIterator<Item = usize>) -> Vec<Self> {
        let slot = |(priority, archive)| Self {
            archive,
            priority,
            under: None,
        };
        (0..).zip(archives).map(slot).collect()
    }
}

/// The names on the way from a game's `folder` to an archive in it.
pub fn path_in(folder: &Path, archive: &Archive) -> Vec<String> {
    names_under(folder, archive.source.location.path().unwrap_or(folder))
}

pub fn names_under(folder: &Path, path: &Path) -> Vec<String> {
    let relative = path.strip_prefix(folder).unwrap_or(path);
    relative
        .iter()
        .map(|name| name.to_string_lossy().into_owned())
        .collect()
}

/// Orders paths without regard to case, and with `pak2` before `pak10`.
pub fn path_key(names: &[String]) -> Vec<NaturalKey> {
    names.iter().map(|name| natural_key(name)).collect()
}
