//! Akella's `.tf` textures.

mod format;
mod take_back;

use std::ops::Range;
use std::sync::OnceLock;

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::base::text::strip_suffix;
use crate::formats::Files;
use crate::formats::converter::{Converter, Edit, Plan, TakenBack};
use crate::formats::view::{Picture, PngView};
use crate::media::{Alpha, ColourTable};
use crate::tree::Id;
use format::Format;

const HEADER: u64 = 16;
/// 256 times red, green, blue and a byte of unknown use.
const PALETTE: u64 = 1024;

pub struct Textures;

impl Converter for Textures {
    fn suffixes(&self, name: &str) -> &'static [&'static str] {
        match strip_suffix(name, ".tf") {
            Some(_) => &[".png"],
            None => &[],
        }
    }

    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan> {
        let texture = Texture::open(files, file)?;
        Ok(Plan::single(".png", PngView::new(texture)?).editable())
    }

    fn take_back(&self, files: &dyn Files, file: Id, edits: &[Edit]) -> Result<TakenBack> {
        let edited = Edit::only(edits)?.image()?;
        let rewritten = Texture::open(files, file)?.take_back(files, &edited)?;
        Ok(TakenBack::replacing(
            files,
            rewritten.map(|bytes| (file, bytes)),
        ))
    }
}

/// A texture holds its picture as levels of 16-bit pixels, or of indices into a palette, or both.
pub struct Texture {
    file: Id,
    format: Format,
    levels16: u8,
    levels8: u8,
    width: u32,
    height: u32,
    is_invisible: OnceLock<bool>,
}

impl Texture {
    /// Reads only the header. Whatever passes here also decodes.
    pub fn open(files: &dyn Files, file: Id) -> Result<Self> {
        let header = files.read(file, 0, HEADER)?;
        let mut header = Cursor::new(&header, "the texture").ahead(5)?;
        let format = match header.u8()? {
            0 => Format::Rgb565,
            1 => Format::Trgb1555,
            2 => Format::Trgb4444,
            other => fail!(
                Unsupported,
                "the texture has the unknown pixel type {other}"
            ),
        };
        let texture = Self {
            file,
            format,
            levels16: header.u8()?,
            levels8: header.u8()?,
            width: header.u32()?,
            height: header.u32()?,
            is_invisible: OnceLock::new(),
        };
        limits::check_sides(texture.width, texture.height)?;
        let pixels = texture.pixels_above(texture.height);
        let needed = match (texture.levels16, texture.levels8) {
            (0, 0) => fail!(Damaged, "the texture has no levels"),
            (0, _) => HEADER + PALETTE + pixels,
            _ => HEADER + 2 * pixels,
        };
        let size = files.size(file);
        if needed > size {
            fail!(
                Damaged,
                "the texture is cut short: it needs {needed} bytes and has {size}"
            );
        }
        Ok(texture)
    }

    pub fn alpha(&self) -> Alpha {
        match self.format {
            _ if self.levels16 == 0 => Alpha::Opaque,
            Format::Rgb565 => Alpha::Opaque,
            Format::Trgb1555 => Alpha::Mask,
            Format::Trgb4444 => Alpha::Blend,
        }
    }

    fn pixels_above(&self, row: u32) -> u64 {
        u64::from(self.width) * u64::from(row)
    }

    fn words(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u16>> {
        let start = HEADER + 2 * self.pixels_above(rows.start);
        let len = 2 * self.pixels_above(rows.end - rows.start);
        let bytes = files.read(self.file, start, len)?;
        let (pairs, _) = bytes.as_chunks();
        Ok(pairs.iter().copied().map(u16::from_le_bytes).collect())
    }

    /// Whether the top bit would hide every pixel. The sources disagree on its meaning, and an
    /// opaque picture is then the likelier one. The search ends at the first pixel that shows.
    fn is_invisible(&self, files: &dyn Files) -> Result<bool> {
        const ROWS_AT_ONCE: u32 = 32;
        if self.format != Format::Trgb1555 {
            return Ok(false);
        }
        if let Some(&known) = self.is_invisible.get() {
            return Ok(known);
        }
        let mut row = 0;
        let mut is_invisible = true;
        while is_invisible && row < self.height {
            let end = self.height.min(row + ROWS_AT_ONCE);
            let words = self.words(files, row..end)?;
            is_invisible = words.iter().all(|word| word >> 15 == 1);
            row = end;
        }
        Ok(*self.is_invisible.get_or_init(|| is_invisible))
    }

    fn indexed_rows(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>> {
        let table = colour_table(&files.read(self.file, HEADER, PALETTE)?);
        let start = HEADER + PALETTE + self.pixels_above(rows.start);
        let indices = files.read(self.file, start, self.pixels_above(rows.end - rows.start))?;
        Ok(table.rgba(&indices))
    }
}

impl Picture for Texture {
    fn width(&self) -> u32 {
        self.width
    }

    fn height(&self) -> u32 {
        self.height
    }

    fn rows(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>> {
        if self.levels16 == 0 {
            return self.indexed_rows(files, rows);
        }
        let words = self.words(files, rows)?;
        let pixels = words.into_iter().map(|word| self.format.widen(word));
        let pixels: Vec<_> = if self.is_invisible(files)? {
            pixels.map(opaque).collect()
        } else {
            pixels.collect()
        };
        Ok(pixels.into_flattened())
    }
}

/// The fourth byte of each colour is passed over.
fn colour_table(palette: &[u8]) -> ColourTable {
    let stored = |index: u8| palette.as_chunks().0.get(usize::from(index)).copied();
    ColourTable::new(|index| stored(index).map_or([0; 4], opaque))
}

fn opaque([red, green, blue, _]: [u8; 4]) -> [u8; 4] {
    [red, green, blue, 255]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::MemoryFiles;
    use crate::samples::assets::tf;
    use crate::samples::{Bytes, noise};
    use crate::{fuzzing, mutation};

    fn paletted() -> Vec<u8> {
        let header = Bytes::default().zeros(7).raw([1]).u32s(&[2, 2]);
        header.raw(noise(1, 1028)).0
    }

    fn alphas(texture: &[u8]) -> Vec<u8> {
        let files = MemoryFiles::new(&[("a.tf", texture)]);
        let texture = Texture::open(&files, files.id("a.tf")).unwrap();
        let image = texture.decode(&files).unwrap();
        image.pixels().iter().map(|pixel| pixel[3]).collect()
    }

    #[test]
    fn a_picture_that_one_bit_would_hide_wholly_is_opaque() {
        let mut pixels = [0x8210; 100];
        assert_eq!(alphas(&tf(1, 1, &pixels)), [255; 100]);
        assert_eq!(alphas(&tf(2, 1, &[0xF000])), [0]);
        pixels[99] = 0x0210;
        assert_eq!(alphas(&tf(1, 1, &pixels))[97..], [0, 0, 255]);
    }

    #[test]
    fn withstands_damage() {
        let samples = [
            tf(0, 2, &[7; 6]),
            tf(1, 1, &[7]),
            tf(2, 3, &[7; 9]),
            paletted(),
        ];
        mutation::withstands("tf", fuzzing::tf, &samples);
    }
}
