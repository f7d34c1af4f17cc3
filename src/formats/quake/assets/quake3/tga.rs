//! TGA pictures, which a GLB cannot hold and so embeds as PNG.

use std::io::Cursor;
use std::ops::Range;

use bytes::Bytes;
use image::codecs::tga::TgaDecoder;
use image::{DynamicImage, ImageError};

use crate::base::error::{Error, Result, error, fail};
use crate::base::{limits, memory};
use crate::formats::view::{Kept, Picture};
use crate::formats::{FileRange, Files};

/// Where the header has its width and its height, as two u16.
const SIDES: u64 = 12;
/// A run of 128 pixels takes two bytes or more.
const MAX_PIXELS_PER_BYTE: u64 = 64;

pub struct Tga {
    content: FileRange,
    sides: [u32; 2],
    rgba: Kept,
}

impl Tga {
    /// Decodes the picture once and gives its sides, since no header tells whether it is whole.
    pub fn check(files: &dyn Files, content: FileRange) -> Result<[u32; 2]> {
        let [both] = content.u32s(files, SIDES)?;
        let (width, height) = (both & 0xFFFF, both >> 16);
        limits::check_sides(width, height)?;
        let pixels = u64::from(width) * u64::from(height);
        if pixels / MAX_PIXELS_PER_BYTE > content.size {
            fail!(Damaged, "the TGA is cut short");
        }
        limits::check_view(content.size)?;
        let _room = memory::reserve(content.size + 4 * pixels);
        decode(content.read(files)?)?;
        Ok([width, height])
    }

    /// Takes the sides that [`Self::check`] gave.
    pub fn new(content: FileRange, sides: [u32; 2]) -> Self {
        Self {
            content,
            sides,
            rgba: Kept::new(),
        }
    }
}

impl Picture for Tga {
    fn width(&self) -> u32 {
        self.sides[0]
    }

    fn height(&self) -> u32 {
        self.sides[1]
    }

    fn rows(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>> {
        let start_of = |row: u32| 4 * row as usize * self.width() as usize;
        let make = || Ok(decode(self.content.read(files)?)?.into_rgba8().into_raw());
        let size = start_of(self.height()) as u64;
        let rgba = self.rgba.get_or_make(0, size, make)?;
        Ok(rgba[start_of(rows.start)..start_of(rows.end)].to_vec())
    }
}

fn decode(bytes: Bytes) -> Result<DynamicImage> {
    let decoder = TgaDecoder::new(Cursor::new(bytes)).map_err(unreadable)?;
    DynamicImage::from_decoder(decoder).map_err(unreadable)
}

fn unreadable(cause: ImageError) -> Error {
    error!(Damaged, "it is not a whole and sound TGA: {cause}")
}

#[cfg(test)]
mod tests {
    use super::super::super::testing::views;
    use crate::samples::pictures::Glb;
    use crate::samples::quake3::{md3, tga};
    use crate::{fuzzing, mutation};

    /// Two rows of two pixels from the top: a run of three, and one pixel as it is.
    fn with_runs() -> Vec<u8> {
        tga(10, [2, 2], 32, 0x28, &[0x82, 1, 2, 3, 4, 0, 5, 6, 7, 8])
    }

    fn embedded(tga: &[u8]) -> Option<Vec<u8>> {
        let views = views(&[("a.md3", &md3(&[("a", "wall")])), ("wall.tga", tga)]).unwrap();
        let glb = Glb::parse(&views[0].1);
        glb.json.get("images").map(|_| glb.image(0))
    }

    #[test]
    fn rows_run_upwards_unless_a_flag_says_otherwise() {
        let plain = tga(2, [1, 2], 24, 0, &[1, 2, 3, 4, 5, 6]);
        assert_eq!(embedded(&plain).unwrap(), [6, 5, 4, 255, 3, 2, 1, 255]);
        let expected = [[3, 2, 1, 4].repeat(3), vec![7, 6, 5, 8]].concat();
        assert_eq!(embedded(&with_runs()), Some(expected));
    }

    #[test]
    fn a_picture_that_is_cut_short_leaves_the_model_plain() {
        let whole = with_runs();
        assert_eq!(embedded(&whole[..whole.len() - 1]), None);
    }

    #[test]
    fn withstands_damage() {
        mutation::withstands("tga", fuzzing::quake_assets::tga, &[with_runs()]);
    }
}
