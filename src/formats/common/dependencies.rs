//! How a game answers "what else does this file need".

use std::collections::HashMap;

use super::files::Files;
use crate::archive::ArchivedFile;
use crate::base::error::{Result, fail};
use crate::tree::Id;

/// An asset that another one cannot be loaded without.
pub struct Need {
    /// Every need for one asset has the same id.
    pub id: u64,
    /// The game's name for the asset, or `None` where the game goes by the id alone.
    pub name: Option<String>,
    /// `None` if it is in no archive.
    pub asset: Option<Id>,
}

/// An object in a level, which a game can show as soon as it has what that one needs.
pub struct Actor {
    pub name: String,
    pub class: Option<String>,
    /// What it needs directly.
    pub needs: Vec<Need>,
}

/// Two files of one asset that come from different archives, and do not fit each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Torn {
    pub header: Id,
    pub part: Id,
}

/// Gives the copy of a file that was overridden in the archive with a given number.
pub type CopyIn<'a> = dyn Fn(Id, u32) -> Option<ArchivedFile<'a>> + 'a;

/// Belongs to one tree, and may remember what it has learnt of it. An asset is known by the id of
/// its main file.
pub trait Dependencies: Send + Sync {
    /// The asset that a path in the tree, or a name of the game's own, stands for.
    fn find(&self, files: &dyn Files, asset: &str) -> Result<Option<Id>>;

    /// This is asked at the first read of every file, so it must go by the name.
    fn is_asset(&self, files: &dyn Files, file: Id) -> bool;

    /// The other files that hold parts of an asset.
    fn parts(&self, files: &dyn Files, asset: Id) -> Result<Vec<Id>>;

    /// Tells whether `file` is one of two files that tear an asset.
    fn torn_asset(&self, files: &dyn Files, file: Id, copy_in: &CopyIn) -> Result<Option<Torn>>;

    /// What an asset needs directly.
    fn needs(&self, files: &dyn Files, asset: Id) -> Result<Vec<Need>>;

    /// Names for the ids that [`Self::needs`] gave without one, at the cost of more reading.
    fn names_of_needs(&self, _files: &dyn Files, _asset: Id) -> Result<HashMap<u64, String>> {
        Ok(HashMap::new())
    }

    /// A level's actors, sorted by name. To name their classes, other files may have to be read.
    fn actors(&self, _files: &dyn Files, _level: Id, _name_classes: bool) -> Result<Vec<Actor>> {
        fail!(Unsupported, "it has no actors")
    }
}
