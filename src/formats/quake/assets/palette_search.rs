//! Finds the palette that a game's pictures share, where the engine would.
//!
//! The engine looks in the mod's folder and then in the base game's. In each folder it tries the
//! paks first, and then a loose file. The tree has only the paks that were opened, so the rest is
//! looked for beside them, on disk or on their server.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::palette::{Colours, Game, PALETTE_BYTES, Palette, colours_of};
use crate::archive::Archive;
use crate::base::error::{Result, fail};
use crate::base::threads::lock;
use crate::formats::{self, FileRange, Files, ReadOptions};
use crate::source::Source;
use crate::tree::{Id, Layer, ROOT, Tree};

#[derive(Default)]
pub struct Palettes {
    /// A search outside the tree is never repeated, so that views do not come and go.
    searched: Mutex<HashMap<(Search, Game), Option<Colours>>>,
    warned: Mutex<HashSet<Game>>,
}

/// A search outside the tree, with the number of the archive from which it starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Search {
    /// The tree has no palette, and this archive has a picture that needs one.
    Beside(usize),
    /// This archive has the tree's palette, which a later mod may replace with a loose file.
    After(usize),
}

impl Palettes {
    /// The palette for the pictures in `asset`. Warns once if there is none.
    pub fn find(&self, files: &dyn Files, asset: Id, game: Game) -> Result<Option<Palette>> {
        let tree = files.tree();
        let Some(file) = find_in_game(tree, asset, game.path()) else {
            let found = self.search(files, Search::Beside(tree.archive(asset) as usize), game);
            if found.is_none() && lock(&self.warned).insert(game) {
                game.warn_of_missing_palette();
            }
            return Ok(found);
        };
        let is_merged = tree.find(ROOT, game.path()) == Some(file);
        let later_mods = Search::After(tree.archive(file) as usize);
        if is_merged && let Some(loose) = self.search(files, later_mods, game) {
            return Ok(Some(loose));
        }
        let content = FileRange::whole(files, file);
        let colours = content.part(game.offset(content.size)?, PALETTE_BYTES)?;
        Ok(Some(Palette::InFile(colours)))
    }

    fn search(&self, files: &dyn Files, search: Search, game: Game) -> Option<Palette> {
        let known = lock(&self.searched).get(&(search, game)).cloned();
        let found = known.unwrap_or_else(|| {
            let found = match search {
                Search::Beside(number) => search_beside(files.archives().get(number)?, game),
                Search::After(number) => search_later_mods(files.archives().get(number..)?, game),
            };
            let mut searched = lock(&self.searched);
            searched.entry((search, game)).or_insert(found).clone()
        });
        found.map(Palette::Loaded)
    }
}

/// Follows a path from the top of the game that `from` belongs to.
///
/// The top is usually the root. It is a folder around `from` where archives are not merged, or
/// where an archive wraps the game in a folder.
pub fn find_in_game(tree: &Tree, from: Id, path: &str) -> Option<Id> {
    let mut tops = [ROOT].into_iter().chain(tree.ancestry(tree.parent(from)));
    tops.find_map(|top| tree.find(top, path))
}

impl Game {
    pub fn path(self) -> &'static str {
        match self {
            Self::Quake => "gfx/palette.lmp",
            Self::Quake2 => "pics/colormap.pcx",
        }
    }

    /// The folders that the engine would search, as seen from the folder of an archive.
    fn folders(self) -> &'static [&'static str] {
        match self {
            Self::Quake => &["", "../id1/", "../data1/"],
            Self::Quake2 => &["", "../baseq2/"],
        }
    }

    /// Where the colours start in a palette's file of that size.
    fn offset(self, size: u64) -> Result<u64> {
        match (self, size.checked_sub(PALETTE_BYTES)) {
            (_, None) => fail!(Damaged, "the palette {} is cut short", self.path()),
            (Self::Quake, _) => Ok(0),
            (Self::Quake2, Some(last_bytes)) => Ok(last_bytes),
        }
    }

    fn warn_of_missing_palette(self) {
        let archive = match self {
            Self::Quake => "Quake's id1/pak0.pak or Hexen II's data1/pak0.pak",
            Self::Quake2 => "Quake II's baseq2/pak0.pak",
        };
        log::warn!(
            "the palette {} is missing, so pictures that need it get no view and models are plain; \
             add {archive} before the other archives",
            self.path()
        );
    }
}

fn search_beside(archive: &Archive, game: Game) -> Option<Colours> {
    game.folders().iter().find_map(|folder| {
        let in_pak = try_sibling(archive, &format!("{folder}pak0.pak"), game, read_from_pak);
        let loose = format!("{folder}{}", game.path());
        in_pak.or_else(|| try_sibling(archive, &loose, game, read_loose))
    })
}

/// The first of `archives` has a palette, which wins over a loose file in its own folder.
fn search_later_mods(archives: &[Archive], game: Game) -> Option<Colours> {
    let folder_of = |archive: &Archive| {
        let location = archive.source.location.absolute();
        Path::new(&location).parent().map(PathBuf::from)
    };
    let (first, later) = archives.split_first()?;
    let mut seen = HashSet::from([folder_of(first)]);
    let last_first = later.iter().rev();
    let mut mods = last_first.filter(|archive| seen.insert(folder_of(archive)));
    mods.find_map(|archive| try_sibling(archive, game.path(), game, read_loose))
}

/// A file that cannot be read counts as absent, since the user did not ask for it.
fn try_sibling(
    archive: &Archive,
    path: &str,
    game: Game,
    read: fn(Source, Game) -> Result<Colours>,
) -> Option<Colours> {
    let sibling = archive.source.sibling(path).transpose()?;
    let colours = sibling.and_then(|source| read(source, game));
    match &colours {
        Ok(_) => log::info!("{}: the palette comes from {path}", archive.name),
        Err(error) => log::info!("{}: no palette in {path}: {error}", archive.name),
    }
    colours.ok()
}

fn read_loose(source: Source, game: Game) -> Result<Colours> {
    let offset = game.offset(source.len())?;
    Ok(colours_of(&source.read(offset, PALETTE_BYTES)?))
}

fn read_from_pak(source: Source, game: Game) -> Result<Colours> {
    let table = formats::read(&source, &ReadOptions::default())?;
    let (archive, paths) = Archive::new(source, table);
    let tree = Tree::merge(&[Layer::new(paths, None)?])?;
    let Some(member) = tree.find(ROOT, game.path()).and_then(|id| tree.member(id)) else {
        fail!(NotFound, "it has no {}", game.path());
    };
    let offset = game.offset(archive.member(member).size)?;
    let pieces = archive.read(member, offset, PALETTE_BYTES)?;
    Ok(colours_of(&pieces.concat()))
}
