//! The 256 colours that a picture's indices stand for.

use std::sync::Arc;

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::{FileRange, Files};

pub const PALETTE_BYTES: u64 = 768;

/// Red, green and blue for each index. Half-Life's palettes may have fewer than 256.
pub type Colours = Arc<[[u8; 3]]>;

#[derive(Clone)]
pub enum Palette {
    /// The colours are in the tree, and are not read until pixels are.
    InFile(FileRange),
    Loaded(Colours),
}

/// The games whose pictures share one palette.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Game {
    /// Hexen II counts as Quake: it has other colours at the same path.
    Quake,
    Quake2,
}

impl Palette {
    /// Reads Half-Life's form, a u16 count and that many colours, and leaves `rest` after it.
    pub fn take_counted(files: &dyn Files, rest: &mut FileRange) -> Result<Self> {
        let count = Cursor::new(&rest.take(2)?.read(files)?, "the palette").u16()?;
        if !(1..=256).contains(&count) {
            fail!(Damaged, "the palette claims {count} colours");
        }
        Ok(Self::InFile(rest.take(3 * u64::from(count))?))
    }

    pub fn colours(&self, files: &dyn Files) -> Result<Colours> {
        match self {
            Self::InFile(range) => Ok(colours_of(&range.read(files)?)),
            Self::Loaded(colours) => Ok(Arc::clone(colours)),
        }
    }
}

pub fn colours_of(bytes: &[u8]) -> Colours {
    bytes.as_chunks().0.into()
}
