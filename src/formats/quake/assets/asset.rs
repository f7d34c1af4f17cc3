//! The file that is being converted, and its way to the files that it names.

use bytes::Bytes;

use super::palette::{Game, Palette};
use super::palette_search::{Palettes, find_in_game};
use crate::base::cursor::Cursor;
use crate::base::error::Result;
use crate::base::limits;
use crate::formats::{FileRange, Files};
use crate::tree::Id;

pub struct Asset<'a> {
    pub files: &'a dyn Files,
    /// The whole file.
    pub content: FileRange,
    palettes: &'a Palettes,
}

impl<'a> Asset<'a> {
    pub fn new(files: &'a dyn Files, file: Id, palettes: &'a Palettes) -> Self {
        Self {
            files,
            content: FileRange::whole(files, file),
            palettes,
        }
    }

    pub fn name(&self) -> &str {
        self.files.tree().name(self.content.file)
    }

    /// The first eight bytes, which hold the signature and the version.
    pub fn signature(&self) -> Result<Bytes> {
        self.content.head(self.files, 8)
    }

    pub fn u32s<const N: usize>(&self, offset: u64) -> Result<[u32; N]> {
        self.content.u32s(self.files, offset)
    }

    /// Reads the number at the start of `rest`, and leaves `rest` after it.
    pub fn take_u32(&self, rest: &mut FileRange) -> Result<u32> {
        let [number] = rest.take(4)?.u32s(self.files, 0)?;
        Ok(number)
    }

    /// Reads `count` records of `size` bytes each.
    pub fn records(&self, offset: u32, count: u32, size: u64) -> Result<Bytes> {
        let records = self.content.part(offset.into(), u64::from(count) * size)?;
        limits::check_model(records.size)?;
        records.read(self.files)
    }

    /// The palette that the game's pictures share. If it is missing, the user has been warned.
    pub fn palette(&self, game: Game) -> Result<Option<Palette>> {
        self.palettes.find(self.files, self.content.file, game)
    }

    /// The file at a path from the top of the game.
    pub fn find(&self, path: &str) -> Option<Self> {
        let file = find_in_game(self.files.tree(), self.content.file, path)?;
        self.other(file)
    }

    /// The file of that name in the same folder.
    pub fn neighbour(&self, name: &str) -> Option<Self> {
        let tree = self.files.tree();
        self.other(tree.child(tree.parent(self.content.file), name)?)
    }

    fn other(&self, id: Id) -> Option<Self> {
        let is_file = !self.files.tree().is_folder(id);
        is_file.then(|| Self::new(self.files, id, self.palettes))
    }
}

/// Reads a name from a field of `width` bytes.
pub fn padded_name(cursor: &mut Cursor, width: u64) -> Result<String> {
    Ok(String::from_utf8_lossy(cursor.padded(width)?).into_owned())
}
