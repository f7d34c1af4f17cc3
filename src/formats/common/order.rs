//! What the games' load orders are made of.

use std::path::{Path, PathBuf};

use crate::archive::Archive;
use crate::base::names::{NaturalKey, natural_key};
use crate::base::places;
use crate::base::text::counted;

/// An archive's place in a load order.
pub struct Slot {
    /// An index into the archives that were asked about.
    pub archive: usize,
    /// The priority never falls along the order. A deletion hides nothing of equal priority.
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

/// The load order of a game that goes by the archives' paths alone.
pub fn by_name(folder: &Path, archives: &[&Archive]) -> Vec<Slot> {
    let mut order: Vec<usize> = (0..archives.len()).collect();
    order.sort_by_cached_key(|&at| path_key(&path_in(folder, archives[at])));
    Slot::in_order(order)
}

/// Names the archives in `folder` that the game does not load. `which` says what they have in common.
pub fn warn_of_skipped(folder: &Path, paths: &[String], which: &str) {
    if !paths.is_empty() {
        log::warn!(
            "{}: skipping {} {which}: {}",
            folder.display(),
            counted(paths.len(), "archive"),
            paths.join(", ")
        );
    }
}

/// Orders paths without regard to case, and with `pak2` before `pak10`.
pub fn path_key(names: &[String]) -> Vec<NaturalKey> {
    names.iter().map(|name| natural_key(name)).collect()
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

/// A folder that means something to a game, such as `Mods`, and that has an archive under it.
pub struct Enclosing {
    /// The folder's absolute path.
    pub folder: PathBuf,
    /// The names on the way from the folder to the archive.
    pub below: Vec<String>,
}

/// Finds the nearest folder around `archive` that is called `name`, in any case of letters.
///
/// The search takes in `top`, since the user may have named just that folder, and ends there.
pub fn enclosing(top: &Path, archive: &Archive, name: &str) -> Option<Enclosing> {
    let relative = archive.source.location.path()?.strip_prefix(top).ok()?;
    let path = places::resolve(top).join(relative);
    let mut folders = path.ancestors().skip(1).take(relative.iter().count());
    let folder = folders.find(|folder| places::is_named(folder, name))?;
    Some(Enclosing {
        folder: folder.to_owned(),
        below: names_under(folder, &path),
    })
}
