//! A folder of changes that knows its game, so that a command needs only the folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::reading::{Reading, parse_encoding};
use crate::base::{names, places};
use crate::changes::record::{Game, Record};
use crate::mount;
use crate::volume::Argument;

/// Where `pakfs edit` keeps folders of changes.
fn default_parent() -> Result<PathBuf> {
    Ok(places::home()?.join("Mods"))
}

/// The game in a folder's record, if it has one.
pub fn game_of(folder: &Path) -> Result<Option<Game>> {
    if !folder.is_dir() {
        return Ok(None);
    }
    let game = Record::load(folder)?.map(|record| record.game);
    Ok(game.filter(|game| !game.archives.is_empty()))
}

/// Adds the game's options for reading to those that were given, and gives its ARCHIVE arguments.
pub fn apply(game: Game, reading: &mut Reading) -> Vec<OsString> {
    let encoding = game.encoding.and_then(|label| parse_encoding(&label).ok());
    reading.encoding = reading.encoding.or(encoding);
    if reading.key.is_empty() && reading.key_file.is_empty() {
        // A key file that is gone may not be needed any more, since its key can be remembered.
        let key_files = game.key_files.into_iter().map(PathBuf::from);
        reading
            .key_file
            .extend(key_files.filter(|file| file.exists()));
    }
    reading.mappings = reading.mappings.take().or(game.mappings.map(PathBuf::from));
    reading.no_merge |= game.no_merge;
    reading.salvage |= game.salvage;
    reading.skips_unreadable |= game.skips_unreadable;
    game.archives.into_iter().map(OsString::from).collect()
}

/// The folder of changes of the mount at `path`, or else `path` itself.
pub fn behind_mount(path: &Path) -> Result<PathBuf> {
    let resolved = places::resolve(path);
    let mount = mount::statuses()?
        .into_iter()
        .find(|it| it.point == resolved);
    Ok(mount
        .and_then(|it| it.changes)
        .unwrap_or_else(|| path.to_owned()))
}

/// The folder of changes that `path` is or lies in, be that through its mount or not, with its game.
pub fn around(path: &Path) -> Result<Option<(PathBuf, Game)>> {
    if !path.exists() {
        return Ok(None);
    }
    for folder in places::resolve(path).ancestors() {
        let folder = behind_mount(folder)?;
        if let Some(game) = game_of(&folder)? {
            return Ok(Some((folder, game)));
        }
    }
    Ok(None)
}

/// `~/Mods/NAME`, numbered if that holds the changes to another game, or files of its user's own.
pub fn default_folder(arguments: &[Argument]) -> Result<PathBuf> {
    let stem = arguments
        .first()
        .map(|it| it.location.stem())
        .unwrap_or_default();
    let archives = Vec::from_iter(arguments.iter().map(Argument::absolute));
    let parent = default_parent()?;
    let mut folder = parent.join(&stem);
    for number in 2.. {
        let is_unused = folder.symlink_metadata().is_err()
            || folder.read_dir().is_ok_and(|mut it| it.next().is_none());
        if is_unused || game_of(&folder)?.is_some_and(|game| game.archives == archives) {
            break;
        }
        folder = parent.join(names::numbered(&stem, number));
    }
    Ok(folder)
}

/// The folders of changes in `~/Mods`, and those of mounts.
pub fn in_progress() -> Result<Vec<PathBuf>> {
    let entries = default_parent()?.read_dir().into_iter().flatten().flatten();
    let mut folders = Vec::from_iter(entries.map(|entry| places::resolve(&entry.path())));
    folders.extend(mount::statuses()?.into_iter().filter_map(|it| it.changes));
    folders.sort();
    folders.dedup();
    folders.retain(|folder| matches!(game_of(folder), Ok(Some(_))));
    Ok(folders)
}
