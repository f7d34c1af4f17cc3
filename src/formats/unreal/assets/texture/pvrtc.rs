//! PVRTC, the block format of older phones and tablets.
//!
//! Unlike the other formats, it blends each block with its neighbours, wrapping around at the
//! edges, and stores the blocks along a Z-shaped curve and not in rows. The crate decodes only
//! whole pictures. So the blocks of the wanted rows, with one row of neighbours above and below,
//! are copied into a flat picture of their own, and that is decoded.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use crate::base::error::{Result, error};
use crate::formats::{FileRange, Files};

const BLOCK_HEIGHT: u32 = 4;
const BLOCK_BYTES: usize = 8;
/// The blocks that are read at a time. They make a square of 16 by 16.
const BLOCKS_IN_PAGE: usize = 256;

/// How a picture is divided into blocks.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The picture's width in pixels.
    width: u32,
    block_width: u32,
    across: u32,
    down: u32,
}

impl Grid {
    /// Even the smallest picture has two blocks each way.
    pub fn new(block_width: u32, width: u32, height: u32) -> Self {
        Self {
            width,
            block_width,
            across: width.div_ceil(block_width).max(2),
            down: height.div_ceil(BLOCK_HEIGHT).max(2),
        }
    }

    pub fn block_count(self) -> u64 {
        u64::from(self.across) * u64::from(self.down)
    }

    /// The curve is defined only where the blocks each way are a power of two.
    pub fn is_valid(self) -> bool {
        self.across.is_power_of_two() && self.down.is_power_of_two()
    }

    /// Fills `rgba` with `rows` of the picture that is stored in `blocks`.
    pub fn read_rows(
        self,
        files: &dyn Files,
        blocks: FileRange,
        rows: Range<u32>,
        rgba: &mut [u8],
    ) -> Result<()> {
        let (strip, strip_blocks) = self.gather(files, blocks, &rows)?;
        let width = (strip.across * self.block_width) as usize;
        let height = (strip.down * BLOCK_HEIGHT) as usize;
        let mut colours = vec![0; width * height];
        let has_two_bits = self.block_width == 8;
        texture2ddecoder::decode_pvrtc(&strip_blocks, width, height, &mut colours, has_two_bits)
            .map_err(|cause| error!(Damaged, "the texture is damaged: {cause}"))?;

        let rows_above = BLOCK_HEIGHT + rows.start % BLOCK_HEIGHT;
        let decoded_rows = colours.chunks(width).skip(rows_above as usize);
        let wanted_rows = rgba.as_chunks_mut().0.chunks_mut(self.width as usize);
        for (row, colours) in wanted_rows.zip(decoded_rows) {
            for (pixel, colour) in row.iter_mut().zip(colours) {
                let [alpha, red, green, blue] = colour.to_be_bytes();
                *pixel = [red, green, blue, alpha];
            }
        }
        Ok(())
    }

    /// Copies the blocks of `rows` and their neighbours into a strip, and gives that with its grid.
    fn gather(
        self,
        files: &dyn Files,
        blocks: FileRange,
        rows: &Range<u32>,
    ) -> Result<(Self, Vec<u8>)> {
        let first = rows.start / BLOCK_HEIGHT;
        let count = rows.end.div_ceil(BLOCK_HEIGHT) - first + 2;
        let strip = Self {
            down: count.next_power_of_two(),
            ..self
        };
        let mut copied = vec![[0; BLOCK_BYTES]; strip.block_count() as usize];
        let mut pages = HashMap::new();
        for y in 0..count {
            let source_y = (first + y + self.down - 1) % self.down;
            for x in 0..self.across {
                let source = self.number_of(x, source_y);
                let page = match pages.entry(source / BLOCKS_IN_PAGE) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => {
                        let size = (BLOCKS_IN_PAGE * BLOCK_BYTES) as u64;
                        let rest = blocks.after(*entry.key() as u64 * size)?;
                        entry.insert(rest.head(files, size)?)
                    }
                };
                copied[strip.number_of(x, y)] = page.as_chunks().0[source % BLOCKS_IN_PAGE];
            }
        }
        Ok((strip, copied.into_flattened()))
    }

    /// The place of a block in the stored order. An oblong is stored as squares, one after another.
    fn number_of(self, x: u32, y: u32) -> usize {
        let side = self.across.min(self.down);
        let squares_before = x.max(y) / side;
        let in_square = interleave(y % side, x % side);
        (squares_before * side * side + in_square) as usize
    }
}

/// The place of a point on a Z-shaped curve, which takes the bits of two numbers in turns.
pub fn interleave(even_bits: u32, odd_bits: u32) -> u32 {
    let spread = |number: u32| -> u32 { (0..16).map(|bit| (number >> bit & 1) << (2 * bit)).sum() };
    spread(even_bits) | spread(odd_bits) << 1
}
