//! A picture whose pixels are one byte each, as nearly all of these games' are.

use std::ops::Range;

use super::palette::Palette;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::view::Picture;
use crate::formats::{FileRange, Files};
use crate::media::{Alpha, ColourTable, Image};

/// Quake draws the colours from this index on at full brightness, also in the dark.
const FIRST_FULLBRIGHT: u8 = 224;

#[derive(Clone, Copy)]
pub enum Transparency {
    None,
    Index(u8),
    /// Every pixel has the last colour, and its index is its alpha.
    IndexIsAlpha,
    /// A decal of Half-Life has holes if its last colour is pure blue. Otherwise its index is alpha.
    Decal,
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
            Self::IndexIsAlpha | Self::Decal => Alpha::Blend,
        }
    }

    /// An index past the end of a short palette shows as black, and is never chosen for an edit.
    pub fn apply(self, colours: &[[u8; 3]]) -> ColourTable {
        let colour = |index: u8, alpha: u8| {
            let [red, green, blue] = *colours.get(usize::from(index)).unwrap_or(&[0; 3]);
            [red, green, blue, alpha]
        };
        match self {
            Self::Decal if colours.get(255) == Some(&[0, 0, 255]) => {
                Self::LAST_INDEX.apply(colours)
            }
            Self::Decal | Self::IndexIsAlpha => ColourTable::new(|index| colour(255, index)),
            Self::None | Self::Index(_) => {
                let is_hole = |index| matches!(self, Self::Index(hole) if hole == index);
                let alpha = |index| if is_hole(index) { 0 } else { 255 };
                let table = ColourTable::new(|index| colour(index, alpha(index)));
                table.choosing_only(|index| usize::from(index) < colours.len() || is_hole(index))
            }
        }
    }
}

/// Where a picture's indices are. Its palette is apart, since it may be missing or come later.
#[derive(Clone, Copy)]
pub struct Pixels {
    pub width: u32,
    pub height: u32,
    pub indices: FileRange,
    /// The smaller levels of a texture. Some tools leave them out.
    pub mips: [Option<FileRange>; 3],
}

impl Pixels {
    /// Takes the indices from the start of `rest`, and leaves `rest` after them.
    pub fn take(rest: &mut FileRange, width: u32, height: u32) -> Result<Self> {
        limits::check_sides(width, height)?;
        Ok(Self {
            width,
            height,
            indices: rest.take(u64::from(width) * u64::from(height))?,
            mips: [None; 3],
        })
    }

    /// Takes a width, a height and the indices.
    pub fn take_with_sides(files: &dyn Files, rest: &mut FileRange) -> Result<Self> {
        let [width, height] = rest.take(8)?.u32s(files, 0)?;
        Self::take(rest, width, height)
    }

    /// Takes a texture's width, height and four offsets, which count from the start of `texture`.
    pub fn of_texture(texture: FileRange, header_len: u32, layout: [u32; 6]) -> Result<Self> {
        let [width, height, offset, mip_offsets @ ..] = layout;
        if offset < header_len {
            fail!(Damaged, "the texture's pixels start inside its header");
        }
        let mut pixels = Self::take(&mut texture.after(offset.into())?, width, height)?;
        let mut end = pixels.indices.end();
        for ((level, offset), mip) in (1..).zip(mip_offsets).zip(&mut pixels.mips) {
            let size = u64::from(width >> level) * u64::from(height >> level);
            let range = texture.part(offset.into(), size).ok();
            *mip = range.filter(|range| size > 0 && range.offset >= end);
            end = mip.map_or(end, FileRange::end);
        }
        Ok(pixels)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let levels = |pixels: &Self| pixels.mips.into_iter().flatten().chain([pixels.indices]);
        levels(self).any(|a| levels(other).any(|b| a.offset < b.end() && b.offset < a.end()))
    }

    pub fn coloured(self, palette: Palette, transparency: Transparency) -> Indexed {
        Indexed {
            pixels: self,
            palette,
            transparency,
            has_fullbrights: false,
        }
    }
}

#[derive(Clone)]
pub struct Indexed {
    pub pixels: Pixels,
    palette: Palette,
    pub transparency: Transparency,
    pub has_fullbrights: bool,
}

/// The pictures inside one file, each with its name in that file.
pub type Pictures = Vec<(String, Indexed)>;

/// Adds a picture that has no name but its number.
pub fn push_numbered(pictures: &mut Pictures, picture: Indexed) -> Result<()> {
    limits::check_pictures(pictures.len() as u64 + 1)?;
    pictures.push((pictures.len().to_string(), picture));
    Ok(())
}

impl Indexed {
    pub fn colour_table(&self, files: &dyn Files) -> Result<ColourTable> {
        Ok(self.transparency.apply(&self.palette.colours(files)?))
    }

    /// The indices of an edited copy, or `None` if they are those of this picture.
    pub fn changed_indices(&self, files: &dyn Files, edited: &Image) -> Result<Option<Vec<u8>>> {
        let old = self.pixels.indices.read(files)?;
        let table = self.colour_table(files)?;
        Ok(table.changed_indices(edited, self.width(), &old))
    }

    /// Makes the three mip levels for new `indices` in rows of `width`.
    pub fn make_mips(&self, files: &dyn Files, width: u32, indices: &[u8]) -> Result<Vec<Vec<u8>>> {
        let mut table = self.colour_table(files)?;
        if self.has_fullbrights {
            // The mean of ordinary colours must not glow.
            table =
                table.choosing_only(|index| index < FIRST_FULLBRIGHT || indices.contains(&index));
        }
        let largest = table.image(width, indices.len() as u32 / width, indices);
        let mips = largest.smaller_levels().take(self.pixels.mips.len());
        Ok(mips.map(|mip| table.indices(&mip)).collect())
    }

    /// Writes new `indices`, and the mips that follow from them, into a copy of the picture's file.
    pub fn overwrite(&self, files: &dyn Files, indices: &[u8], file: &mut [u8]) -> Result<()> {
        let mut write = |range: FileRange, bytes: &[u8]| {
            file[range.offset as usize..range.end() as usize].copy_from_slice(bytes);
        };
        write(self.pixels.indices, indices);
        if self.pixels.mips == [None; 3] {
            return Ok(());
        }
        let mips = self.make_mips(files, self.width(), indices)?;
        for (range, mip) in self.pixels.mips.into_iter().zip(mips) {
            if let Some(range) = range {
                write(range, &mip);
            }
        }
        Ok(())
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
        let width = u64::from(self.width());
        let start = u64::from(rows.start) * width;
        let indices = self.pixels.indices.part(start, rows.len() as u64 * width)?;
        Ok(self.colour_table(files)?.rgba(&indices.read(files)?))
    }
}
