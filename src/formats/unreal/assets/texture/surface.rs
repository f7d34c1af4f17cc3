//! One stored picture: a slice of a mip, or a tile of a virtual texture.

use std::ops::Range;

use super::pixels::{Codec, PixelFormat};
use super::pvrtc;
use crate::base::error::Result;
use crate::formats::{FileRange, Files};

pub struct Surface {
    pub format: &'static PixelFormat,
    pub width: u32,
    pub height: u32,
    pub blocks: FileRange,
}

impl Surface {
    /// Fills `rgba` with `rows`, and reads only the blocks that hold them.
    pub fn read_rows(&self, files: &dyn Files, rows: Range<u32>, rgba: &mut [u8]) -> Result<()> {
        let format = self.format;
        if let Codec::Pvrtc { block_width } = format.codec {
            let grid = pvrtc::Grid::new(block_width, self.width, self.height);
            return grid.read_rows(files, self.blocks, rows, rgba);
        }
        let rows_above = rows.start % format.block_side;
        let start = format.slice_bytes(self.width, rows.start - rows_above);
        let end = format.slice_bytes(self.width, rows.end);
        let blocks = self.blocks.part(start, end - start)?.read(files)?;
        if rows_above == 0 {
            return format.decode(&blocks, self.width, rgba);
        }
        let unwanted = rows_above as usize * self.width as usize * 4;
        let mut decoded = vec![0; unwanted + rgba.len()];
        format.decode(&blocks, self.width, &mut decoded)?;
        rgba.copy_from_slice(&decoded[unwanted..]);
        Ok(())
    }
}
