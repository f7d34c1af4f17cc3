//! Textures as PNG: the largest mip that is present, with its slices stacked downwards.

mod pixels;
mod platform_data;
mod take_back;
#[cfg(test)]
mod tests;
mod tiles;

use std::ops::Range;

use self::pixels::{PixelFormat, Surface};
use self::platform_data::PlatformData;
pub use self::take_back::take_back;
use super::asset::Asset;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::converter::Plan;
use crate::formats::view::{Picture, PngView};
use crate::formats::{FileRange, Files};

pub fn plan(asset: &Asset) -> Result<Plan> {
    let texture = PlatformData::read(asset)?;
    if let Some(tiles) = texture.tiles {
        return Ok(Plan::single(".png", PngView::new(tiles)?));
    }
    let largest = texture.mips.iter().find_map(|mip| Some((mip, mip.blocks?)));
    let Some((mip, blocks)) = largest else {
        fail!(
            Unsupported,
            "none of the texture's mips is present; its .ubulk may be in another archive"
        );
    };
    limits::check_sides(mip.width, mip.height)?;
    let slices = Slices {
        format: texture.format,
        width: mip.width,
        slice_height: mip.height,
        count: mip.slices,
        blocks,
    };
    Ok(Plan::single(".png", PngView::new(slices)?))
}

struct Slices {
    format: &'static PixelFormat,
    width: u32,
    slice_height: u32,
    count: u32,
    blocks: FileRange,
}

impl Picture for Slices {
    fn width(&self) -> u32 {
        self.width
    }

    fn height(&self) -> u32 {
        // A height that does not fit is far past the limit on views, and is refused there.
        self.slice_height.saturating_mul(self.count)
    }

    fn row_step(&self) -> u32 {
        self.format.block_side
    }

    fn rows(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>> {
        let size = self.format.slice_bytes(self.width, self.slice_height);
        stack(rows, self.width, self.slice_height, |slice, rows, rgba| {
            let surface = Surface {
                format: self.format,
                width: self.width,
                blocks: self.blocks.part(u64::from(slice) * size, size)?,
            };
            surface.read_rows(files, rows, rgba)
        })
    }
}

/// The pixels in `rows` of a picture that is a stack of equally high parts.
///
/// `fill` gets the number of a part, the rows wanted from it, and the room for those.
fn stack(
    rows: Range<u32>,
    width: u32,
    part_height: u32,
    fill: impl Fn(u32, Range<u32>, &mut [u8]) -> Result<()>,
) -> Result<Vec<u8>> {
    let row_bytes = 4 * width as usize;
    let mut rgba = vec![0; rows.len() * row_bytes];
    let mut row = rows.start;
    while row < rows.end {
        let first = row % part_height;
        let count = (part_height - first).min(rows.end - row);
        let start = (row - rows.start) as usize * row_bytes;
        let room = &mut rgba[start..][..count as usize * row_bytes];
        fill(row / part_height, first..first + count, room)?;
        row += count;
    }
    Ok(rgba)
}
