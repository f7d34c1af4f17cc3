//! Finds the palette that a game's pictures share, which only its first archive has.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use super::{Colours, Kind, bsp, find_from_top, lmp, mdl, sprite, wad};
use crate::archive::Archive;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::threads::lock;
use crate::formats::{self, FileRange, Files, ReadOptions};
use crate::source::Source;
use crate::tree::{Id, Layer, ROOT, Tree};

pub const PALETTE_BYTES: u64 = 768;

/// Where a picture's colours are.
#[derive(Clone)]
pub enum Palette {
    Shared(Colours),
    /// In the picture's own file, which is not read for them until its pixels are.
    Own(FileRange),
}

impl Palette {
    /// Half-Life's form: a u16 count, and that many colours. Leaves `range` after them.
    pub fn take_counted(files: &dyn Files, range: &mut FileRange) -> Result<Self> {
        let count = Cursor::new(&range.take(2)?.read(files)?, "the palette").u16()?;
        if !(1..=256).contains(&count) {
            fail!(Damaged, "the palette claims {count} colours");
        }
        Ok(Self::Own(range.take(3 * u64::from(count))?))
    }

    pub fn colours(&self, files: &dyn Files) -> Result<Colours> {
        match self {
            Self::Shared(colours) => Ok(Arc::clone(colours)),
            Self::Own(range) => Ok(colours_of(&range.read(files)?)),
        }
    }
}

/// Colours that a short palette lacks are black.
pub fn colours_of(bytes: &[u8]) -> Colours {
    let mut colours = [[0; 3]; 256];
    for (colour, stored) in colours.iter_mut().zip(bytes.as_chunks().0) {
        *colour = *stored;
    }
    Arc::new(colours)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Game {
    /// Hexen II too, with other colours at the same path.
    Quake,
    Quake2,
}

impl Game {
    fn path(self) -> &'static str {
        match self {
            Self::Quake => "gfx/palette.lmp",
            Self::Quake2 => "pics/colormap.pcx",
        }
    }

    /// Where its first archive may be, seen from the folder of another.
    fn first_archives(self) -> &'static [&'static str] {
        match self {
            Self::Quake => &["pak0.pak", "../id1/pak0.pak", "../data1/pak0.pak"],
            Self::Quake2 => &["pak0.pak", "../baseq2/pak0.pak"],
        }
    }

    /// Where the colours start in a file of that size, unless it is too short.
    fn offset(self, size: u64) -> Option<u64> {
        let last_bytes = size.checked_sub(PALETTE_BYTES)?;
        match self {
            Self::Quake => Some(0),
            Self::Quake2 => Some(last_bytes),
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

/// Whether a file tells what the others of its kind need.
enum Sample {
    Typical,
    /// Such as `colormap.lmp`, which says nothing of the pictures beside it.
    Table,
}

#[derive(Default)]
pub struct Palettes {
    in_tree: Mutex<HashMap<Id, Colours>>,
    /// What the search beside each archive gave. It is not repeated, so views do not come and go.
    beside_archive: Mutex<HashMap<(u32, Game), Option<Colours>>>,
    warned: Mutex<HashSet<Game>>,
}

impl Palettes {
    /// The colours for the pictures in `asset`.
    pub fn find(&self, files: &dyn Files, asset: Id, game: Game) -> Result<Option<Colours>> {
        if let Some(colours) = self.find_in_tree(files, asset, game)? {
            return Ok(Some(colours));
        }
        let number = files.tree().archive(asset);
        let known = lock(&self.beside_archive).get(&(number, game)).cloned();
        let found = known.unwrap_or_else(|| {
            let archive = files.archives().get(number as usize);
            let found = archive.and_then(|archive| search_beside(archive, game));
            let mut searched = lock(&self.beside_archive);
            searched.entry((number, game)).or_insert(found).clone()
        });
        if found.is_none() && lock(&self.warned).insert(game) {
            game.warn_of_missing_palette();
        }
        Ok(found)
    }

    /// Searches now, so that the warning reaches whoever mounts, and not only the log.
    ///
    /// It goes by the first file of each kind. Whatever that overlooks is searched for when needed.
    pub fn settle(&self, files: &dyn Files) {
        let is_pak = |archive: &Archive| archive.contents.description.format == "quake";
        if !files.archives().iter().any(is_pak) {
            return;
        }
        let tree = files.tree();
        let mut seen = Vec::new();
        for file in tree.files() {
            let Some(kind) = Kind::of(tree.name(file)).filter(|kind| !seen.contains(kind)) else {
                continue;
            };
            match self.settle_for(files, file, kind) {
                Ok(Sample::Table) => continue,
                Ok(Sample::Typical) => {}
                Err(error) => log::info!("{}: {error}", tree.path(file)),
            }
            seen.push(kind);
        }
    }

    fn settle_for(&self, files: &dyn Files, file: Id, kind: Kind) -> Result<Sample> {
        let game = if kind == Kind::Wal {
            Game::Quake2
        } else {
            Game::Quake
        };
        if find_from_top(files.tree(), file, game.path()).is_some() {
            return Ok(Sample::Typical);
        }
        let content = FileRange::whole(files, file);
        let needs_palette = match kind {
            Kind::Lmp if !lmp::is_picture(files, content)? => return Ok(Sample::Table),
            Kind::Lmp | Kind::Wal => true,
            Kind::Pcx | Kind::Md2 => false,
            Kind::Wad => content.starts_with(files, wad::QUAKE)?,
            Kind::Sprite => content.starts_with(files, sprite::QUAKE)?,
            Kind::Mdl => content.starts_with(files, mdl::SIGNATURE)?,
            Kind::Bsp => {
                content.starts_with(files, bsp::QUAKE)? || content.starts_with(files, bsp::BSP2)?
            }
        };
        if needs_palette {
            self.find(files, file, game)?;
        }
        Ok(Sample::Typical)
    }

    fn find_in_tree(&self, files: &dyn Files, asset: Id, game: Game) -> Result<Option<Colours>> {
        let Some(file) = find_from_top(files.tree(), asset, game.path()) else {
            return Ok(None);
        };
        if let Some(colours) = lock(&self.in_tree).get(&file) {
            return Ok(Some(Arc::clone(colours)));
        }
        let Some(offset) = game.offset(files.size(file)) else {
            fail!(Damaged, "the palette {} is cut short", game.path());
        };
        let colours = colours_of(&files.read(file, offset, PALETTE_BYTES)?);
        lock(&self.in_tree).insert(file, Arc::clone(&colours));
        Ok(Some(colours))
    }
}

fn search_beside(archive: &Archive, game: Game) -> Option<Colours> {
    for path in game.first_archives() {
        match read_from_sibling(&archive.source, path, game) {
            Ok(Some(colours)) => {
                log::info!("{}: the palette comes from {path}", archive.name);
                return Some(colours);
            }
            Ok(None) => {}
            Err(error) => log::info!("{}: no palette in {path}: {error}", archive.name),
        }
    }
    None
}

fn read_from_sibling(source: &Source, path: &str, game: Game) -> Result<Option<Colours>> {
    let Some(source) = source.sibling(path)? else {
        return Ok(None);
    };
    let table = formats::read(&source, &ReadOptions::default())?;
    let (archive, paths) = Archive::new(source, table);
    let tree = Tree::merge(&[Layer::new(paths, None)?])?;
    let Some(member) = tree.find(ROOT, game.path()).and_then(|id| tree.member(id)) else {
        return Ok(None);
    };
    let Some(offset) = game.offset(archive.member(member).size) else {
        return Ok(None);
    };
    let pieces = archive.read(member, offset, PALETTE_BYTES)?;
    Ok(Some(colours_of(&pieces.concat())))
}
