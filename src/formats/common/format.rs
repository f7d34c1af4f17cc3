//! What the rest of pakfs asks of a game.

use std::path::Path;

use super::converter::{Converter, ViewOptions};
use super::dependencies::Dependencies;
use super::options::ReadOptions;
use super::order::{self, Slot};
use super::packing::Writer;
use crate::archive::{Archive, Description, Table};
use crate::base::error::Result;
use crate::source::Source;

/// One family of archives, which a game loads together. Only the first three methods are required.
pub trait Format: Sync {
    /// What programs know the family by.
    fn name(&self) -> &'static str;

    /// Whether a file that starts with `head` is of this format. An error means that the file is
    /// of this format, but cannot be read.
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

    /// The folders in which an installed game keeps such archives. A `*` stands for any one name.
    fn usual_places(&self) -> &'static [&'static str] {
        &["", "*"]
    }

    /// Decides which family is loaded from a folder that holds several.
    fn standing(&self) -> Standing {
        Standing::BySize
    }

    /// Whether a file in the game's folder is no part of the game, going by the names on the way to
    /// it. Such a file is passed over without a warning, whatever its format.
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

    /// Picks the `archives` in `folder` that the game loads, in its order. The last one wins.
    fn load_order(&self, folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
        order::by_name(folder, archives)
    }

    /// Makes this game's converters for one tree, of archives of any format.
    fn converters(&self, _options: &ViewOptions) -> Vec<Box<dyn Converter>> {
        Vec::new()
    }

    /// Makes what answers "what else does this file need" for one tree, of archives of any format.
    fn dependencies(&self) -> Option<Box<dyn Dependencies>> {
        None
    }

    /// A writer for each kind of this game's archives that can be packed.
    fn writers(&self) -> &'static [&'static dyn Writer] {
        &[]
    }
}

/// A game's folder stands for the families in it that come first here.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// All families of this standing are loaded together.
    First,
    /// Of the families of this standing, only the one with the most bytes is loaded.
    BySize,
    /// The family ships beside the archives of many games, and is loaded only where it is alone.
    LastResort,
}
