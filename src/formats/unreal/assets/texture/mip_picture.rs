//! One mip as a picture, whether it is stored in slices or in tiles.

use std::ops::Range;

use super::pixels::PixelFormat;
use super::surface::Surface;
use super::tiles::Tiles;
use crate::base::error::Result;
use crate::formats::view::Picture;
use crate::formats::{FileRange, Files};

pub struct MipPicture {
    pub(super) format: &'static PixelFormat,
    pub(super) width: u32,
    /// The height of all the slices together.
    pub(super) height: u32,
    pub(super) storage: Storage,
}

/// Either way, the picture is a stack of equally high strips: slices, or rows of tiles.
pub enum Storage {
    Slices { height: u32, blocks: FileRange },
    Tiles(Tiles),
}

impl MipPicture {
    fn strip_height(&self) -> u32 {
        match &self.storage {
            Storage::Slices { height, .. } => *height,
            Storage::Tiles(tiles) => tiles.side(),
        }
    }

    /// Fills `rgba` with some `rows` of one strip, counted from that strip's top.
    fn read_strip(
        &self,
        files: &dyn Files,
        strip: u32,
        rows: Range<u32>,
        rgba: &mut [u8],
    ) -> Result<()> {
        match &self.storage {
            Storage::Slices { height, blocks } => {
                let size = self.format.slice_bytes(self.width, *height);
                let surface = Surface {
                    format: self.format,
                    width: self.width,
                    height: *height,
                    blocks: blocks.part(u64::from(strip) * size, size)?,
                };
                surface.read_rows(files, rows, rgba)
            }
            Storage::Tiles(tiles) => tiles.read_rows(files, strip, rows, rgba),
        }
    }
}

impl Picture for MipPicture {
    fn width(&self) -> u32 {
        self.width
    }

    fn height(&self) -> u32 {
        self.height
    }

    fn row_step(&self) -> u32 {
        self.format.block_side
    }

    fn rows(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>> {
        let row_bytes = 4 * self.width as usize;
        let strip_height = self.strip_height();
        let mut rgba = vec![0; rows.len() * row_bytes];
        let mut row = rows.start;
        while row < rows.end {
            let first = row % strip_height;
            let count = (strip_height - first).min(rows.end - row);
            let start = (row - rows.start) as usize * row_bytes;
            let room = &mut rgba[start..][..count as usize * row_bytes];
            self.read_strip(files, row / strip_height, first..first + count, room)?;
            row += count;
        }
        Ok(rgba)
    }
}
