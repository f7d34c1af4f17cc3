//! Turning pictures into a texture's pixel format.

use std::ops::Range;

use dds::{ColorFormat, CompressionQuality, EncodeOptions, Format, ImageView, Precision, Size};

use super::{BlockFormat, Channels};
use crate::base::error::{Result, error, fail};
use crate::media::Image;

pub struct Encoder {
    format: BlockFormat,
    /// Whether BC1 may have transparent pixels.
    has_holes: bool,
}

impl Encoder {
    /// The error says why there is none, and leaves it to the caller to name the format.
    pub fn new(format: BlockFormat) -> Result<Self> {
        if format.codec.precision() != Precision::U8 {
            fail!(Unsupported, "it is deeper than its view");
        }
        if format.codec.encoding_support().is_none() {
            fail!(Unsupported, "pakfs cannot encode that format");
        }
        let has_holes = false;
        Ok(Self { format, has_holes })
    }

    /// Lets BC1 have transparent pixels if `old_blocks` have any. Such a pixel is black, so a game
    /// that expects none would show it as that.
    pub fn keep_holes_of(&mut self, old_blocks: &[u8]) {
        let has_hole = |&[a, b, c, d, ref indexes @ ..]: &[u8; 8]| {
            let has_three_colours = u16::from_le_bytes([a, b]) <= u16::from_le_bytes([c, d]);
            // The index of a hole has both of its bits set.
            has_three_colours
                && indexes
                    .iter()
                    .any(|four| four & four >> 1 & 0b0101_0101 != 0)
        };
        let is_bc1 = self.format.codec == Format::BC1_UNORM;
        self.has_holes = is_bc1 && old_blocks.as_chunks().0.iter().any(has_hole);
    }

    /// Drops what the format does not store, so that it counts as no change.
    pub fn prepare(&self, mut image: Image) -> Image {
        let codec = self.format.codec;
        let is_opaque = codec == Format::BC1_UNORM || codec.channels() == dds::Channels::Rgb;
        for pixel in image.rgba.as_chunks_mut().0 {
            let [red, green, blue, alpha] = *pixel;
            *pixel = match self.format.channels {
                Channels::Grey => {
                    let grey = luma(red, green, blue);
                    [grey, grey, grey, 255]
                }
                Channels::Normal => [red, green, 0, 255],
                Channels::Colour if self.has_holes && alpha < 128 => [0; 4],
                Channels::Colour if is_opaque => [red, green, blue, 255],
                Channels::Colour => continue,
            };
        }
        image
    }

    pub fn encode(&self, image: &Image) -> Result<Vec<u8>> {
        let size = Size::new(image.width, image.height);
        let view = ImageView::new(&image.rgba, size, ColorFormat::RGBA_U8)
            .ok_or_else(|| error!(Damaged, "the picture has an impossible size"))?;
        let mut options = EncodeOptions::default();
        // In the formats for colour, this would take three times as long for half a decibel at most.
        if self.format.channels != Channels::Colour {
            options.quality = CompressionQuality::High;
        }
        let mut blocks = Vec::new();
        dds::encode(&mut blocks, view, self.format.codec, None, &options)
            .map_err(|cause| error!(Unsupported, "the picture cannot be encoded: {cause}"))?;
        Ok(blocks)
    }

    /// Encoding loses detail, so each block whose pixels were not edited keeps its old bytes.
    pub fn encode_changes(&self, slices: &[Image], old_blocks: &[u8]) -> Result<Vec<u8>> {
        let mut blocks = old_blocks.to_vec();
        let slice_bytes = blocks.len() / slices.len();
        for (edited, blocks) in slices.iter().zip(blocks.chunks_mut(slice_bytes)) {
            let mut original = edited.clone();
            self.format
                .decode(blocks, original.width, &mut original.rgba)?;
            let is_edited = self.edited_blocks(&self.prepare(original), edited);
            self.replace_blocks(blocks, edited, &is_edited)?;
        }
        Ok(blocks)
    }

    /// Encoding is slow, so the rows above the first edit and below the last are left out.
    fn replace_blocks(&self, blocks: &mut [u8], edited: &Image, is_edited: &[bool]) -> Result<()> {
        let first = is_edited.iter().position(|&is_edited| is_edited);
        let last = is_edited.iter().rposition(|&is_edited| is_edited);
        let (Some(first), Some(last)) = (first, last) else {
            return Ok(());
        };
        let side = self.format.side() as usize;
        let across = (edited.width as usize).div_ceil(side);
        let top = first / across * side;
        let bottom = (last / across + 1) * side;
        let encoded = self.encode(&crop(edited, top..bottom.min(edited.height as usize)))?;

        let block_bytes = self.format.bytes_for(1, 1) as usize;
        let blocks_above = first / across * across;
        let old_blocks = blocks.chunks_mut(block_bytes).zip(is_edited);
        let new_blocks = encoded.chunks_exact(block_bytes);
        for ((old, &is_edited), new) in old_blocks.skip(blocks_above).zip(new_blocks) {
            if is_edited {
                old.copy_from_slice(new);
            }
        }
        Ok(())
    }

    /// For each block, whether any of its pixels differs.
    fn edited_blocks(&self, original: &Image, edited: &Image) -> Vec<bool> {
        let side = self.format.side() as usize;
        let width = original.width as usize;
        let across = width.div_ceil(side);
        let mut is_edited = vec![false; across * (original.height as usize).div_ceil(side)];
        for (index, (old, new)) in original.pixels().iter().zip(edited.pixels()).enumerate() {
            if old != new {
                let (x, y) = (index % width, index / width);
                is_edited[y / side * across + x / side] = true;
            }
        }
        is_edited
    }
}

fn crop(image: &Image, rows: Range<usize>) -> Image {
    let row_bytes = 4 * image.width as usize;
    Image {
        width: image.width,
        height: rows.len() as u32,
        rgba: image.rgba[rows.start * row_bytes..rows.end * row_bytes].to_vec(),
    }
}

/// Weighted as in Rec. 601. A grey keeps its value.
fn luma(red: u8, green: u8, blue: u8) -> u8 {
    let sum = 299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue);
    ((sum + 500) / 1000) as u8
}
