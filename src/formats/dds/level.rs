//! One level of a texture, as a stack of its faces.

use std::ops::Range;

use crate::base::error::Result;
use crate::formats::view::overlap;
use crate::formats::{FileRange, Files};
use crate::media::blocks::BlockFormat;

pub struct Level {
    pub format: BlockFormat,
    pub width: u32,
    /// The height of one face.
    pub height: u32,
    /// The blocks of each face.
    pub faces: Vec<FileRange>,
}

impl Level {
    pub fn stacked_height(&self) -> u32 {
        self.height * self.faces.len() as u32
    }

    /// Each multiple of this is the first row of a block.
    pub fn row_step(&self) -> u32 {
        let side = self.format.side();
        if self.faces.len() == 1 || self.height.is_multiple_of(side) {
            side
        } else {
            self.height
        }
    }

    /// The pixels of `rows` of the stack, which start at a multiple of [`Self::row_step`].
    pub fn rows(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>> {
        let row_bytes = 4 * self.width as usize;
        let wanted = u64::from(rows.start)..u64::from(rows.end);
        let height = u64::from(self.height);
        let mut rgba = Vec::with_capacity(rows.len() * row_bytes);
        for (number, face) in (0..).zip(&self.faces) {
            let Some(own) = overlap(&wanted, &(number * height..(number + 1) * height)) else {
                continue;
            };
            let start = self.format.bytes_for(self.width, own.start as u32);
            let end = self.format.bytes_for(self.width, own.end as u32);
            let blocks = face.part(start, end - start)?.read(files)?;
            let filled = rgba.len();
            rgba.resize(filled + (own.end - own.start) as usize * row_bytes, 0);
            self.format
                .decode(&blocks, self.width, &mut rgba[filled..])?;
        }
        Ok(rgba)
    }
}
