//! A picture whose pixels are one byte each, as nearly all of these games' are.

use std::ops::Range;

use super::palette::Palette;
use crate::base::error::Result;
use crate::base::limits;
use crate::formats::view::Picture;
use crate::formats::{FileRange, Files};
use crate::media::{Alpha, ColourTable, Image};

#[derive(Clone, Copy)]
pub enum Transparency {
    None,
    Index(u8),
    /// Every pixel has the last colour, and its index is its alpha.
    IndexIsAlpha,
}

impl Transparency {
    pub const LAST_INDEX: Self = Self::Index(255);

    pub fn last_index_if(is_masked: bool) -> Self {
        if is_masked {
            Self::LAST_INDEX
        } else {
            Self::None
        }
    }

    pub fn alpha(self) -> Alpha {
        match self {
            Self::None => Alpha::Opaque,
            Self::Index(_) => Alpha::Mask,
            Self::IndexIsAlpha => Alpha::Blend,
        }
    }

    pub fn apply(self, colours: &[[u8; 3]; 256]) -> ColourTable {
        ColourTable(std::array::from_fn(|index| {
            let ([red, green, blue], alpha) = match self {
                Self::Index(hidden) if usize::from(hidden) == index => (colours[index], 0),
                Self::None | Self::Index(_) => (colours[index], 255),
                Self::IndexIsAlpha => (colours[255], index as u8),
            };
            [red, green, blue, alpha]
        }))
    }
}

/// Indices without a palette, which may be missing or come later in the file.
#[derive(Clone, Copy)]
pub struct Pixels {
    pub width: u32,
    pub height: u32,
    indices: FileRange,
}

impl Pixels {
    /// Leaves `range` after them.
    pub fn take(range: &mut FileRange, width: u32, height: u32) -> Result<Self> {
        limits::check_sides(width, height)?;
        let indices = range.take(u64::from(width) * u64::from(height))?;
        Ok(Self {
            width,
            height,
            indices,
        })
    }

    /// The form in which a width and a height come first.
    pub fn take_with_sides(files: &dyn Files, range: &mut FileRange) -> Result<Self> {
        let [width, height] = range.take(8)?.u32s(files, 0)?;
        Self::take(range, width, height)
    }

    pub fn coloured(self, palette: Palette, transparency: Transparency) -> Indexed {
        Indexed {
            pixels: self,
            palette,
            transparency,
        }
    }
}

#[derive(Clone)]
pub struct Indexed {
    pixels: Pixels,
    palette: Palette,
    pub transparency: Transparency,
}

impl Indexed {
    pub fn colour_table(&self, files: &dyn Files) -> Result<ColourTable> {
        Ok(self.transparency.apply(&*self.palette.colours(files)?))
    }

    /// The indices of an edited copy, unless they are those of this picture.
    pub fn changed_indices(&self, files: &dyn Files, edited: &Image) -> Result<Option<Vec<u8>>> {
        let old = self.pixels.indices.read(files)?;
        let table = self.colour_table(files)?;
        Ok(table.changed_indices(edited, self.width(), &old))
    }
}

impl Picture for Indexed {
    fn width(&self) -> u32 {
        self.pixels.width
    }

    fn height(&self) -> u32 {
        self.pixels.height
    }

    fn rows(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>> {
        let start_of = |row: u32| u64::from(row) * u64::from(self.width());
        let range = start_of(rows.start)..start_of(rows.end);
        let indices = self
            .pixels
            .indices
            .part(range.start, range.end - range.start)?
            .read(files)?;
        Ok(self.colour_table(files)?.rgba(&indices))
    }
}
