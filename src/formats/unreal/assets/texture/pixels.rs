//! The engine's pixel formats, and turning them into RGBA.

use std::ops::Range;

use dds::{ColorFormat, DecodeOptions, Format, ImageViewMut, Size};

use crate::base::error::{Result, error, fail};
use crate::formats::{FileRange, Files};

#[derive(Debug)]
pub struct PixelFormat {
    /// As the engine has it, less `PF_`.
    pub name: &'static str,
    /// Blocks are square. 1 for a format that is not compressed.
    pub block_side: u32,
    pub block_bytes: u32,
    pub codec: Codec,
    pub channels: Channels,
}

#[derive(Clone, Copy, Debug)]
pub enum Codec {
    Dds(Format),
    /// Decodes one block of ETC or EAC, which the `dds` crate does not know, into `0xAARRGGBB`.
    Etc(fn(&[u8], &mut [u32])),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channels {
    Colour,
    Grey,
    /// The x and y of a normal, in red and green. Blue is worked out from them.
    Normal,
}

const fn format(
    name: &'static str,
    block_side: u32,
    block_bytes: u32,
    codec: Codec,
    channels: Channels,
) -> PixelFormat {
    PixelFormat {
        name,
        block_side,
        block_bytes,
        codec,
        channels,
    }
}

static FORMATS: [PixelFormat; 22] = {
    use Channels::{Colour, Grey, Normal};
    use Codec::{Dds, Etc};
    use texture2ddecoder::{decode_etc1_block, decode_etc2_rgb_block, decode_etc2_rgba8_block};
    [
        format("DXT1", 4, 8, Dds(Format::BC1_UNORM), Colour),
        format("DXT3", 4, 16, Dds(Format::BC2_UNORM), Colour),
        format("DXT5", 4, 16, Dds(Format::BC3_UNORM), Colour),
        format("BC4", 4, 8, Dds(Format::BC4_UNORM), Grey),
        format("BC5", 4, 16, Dds(Format::BC5_UNORM), Normal),
        format("BC6H", 4, 16, Dds(Format::BC6H_UF16), Colour),
        format("BC7", 4, 16, Dds(Format::BC7_UNORM), Colour),
        format("ETC1", 4, 8, Etc(decode_etc1_block), Colour),
        format("ETC2_RGB", 4, 8, Etc(decode_etc2_rgb_block), Colour),
        format("ETC2_RGBA", 4, 16, Etc(decode_etc2_rgba8_block), Colour),
        format("ETC2_R11_EAC", 4, 8, Etc(decode_eac_grey), Grey),
        format("ETC2_RG11_EAC", 4, 16, Etc(decode_eac_normal), Normal),
        format("ASTC_4x4", 4, 16, Dds(Format::ASTC_4X4_UNORM), Colour),
        format("ASTC_6x6", 6, 16, Dds(Format::ASTC_6X6_UNORM), Colour),
        format("ASTC_8x8", 8, 16, Dds(Format::ASTC_8X8_UNORM), Colour),
        format("ASTC_10x10", 10, 16, Dds(Format::ASTC_10X10_UNORM), Colour),
        format("ASTC_12x12", 12, 16, Dds(Format::ASTC_12X12_UNORM), Colour),
        format("B8G8R8A8", 1, 4, Dds(Format::B8G8R8A8_UNORM), Colour),
        format("G8", 1, 1, Dds(Format::R8_UNORM), Grey),
        format("G16", 1, 2, Dds(Format::R16_UNORM), Grey),
        format("R16F", 1, 2, Dds(Format::R16_FLOAT), Grey),
        format("FloatRGBA", 1, 8, Dds(Format::R16G16B16A16_FLOAT), Colour),
    ]
};

impl PixelFormat {
    /// Takes a name such as `PF_DXT1`.
    pub fn named(name: &str) -> Result<&'static Self> {
        let short_name = name.strip_prefix("PF_");
        match FORMATS.iter().find(|known| Some(known.name) == short_name) {
            Some(format) => Ok(format),
            None => fail!(Unsupported, "the pixel format {name} is not supported"),
        }
    }

    /// The bytes of one slice, whose blocks may reach past its edges.
    pub fn slice_bytes(&self, width: u32, height: u32) -> u64 {
        let across = u64::from(width.div_ceil(self.block_side));
        let down = u64::from(height.div_ceil(self.block_side));
        (across * down).saturating_mul(self.block_bytes.into())
    }

    /// Fills `rgba`, which is whole rows of `width` pixels, from the blocks that cover them.
    pub fn decode(&self, blocks: &[u8], width: u32, rgba: &mut [u8]) -> Result<()> {
        match self.codec {
            Codec::Dds(format @ Format::BC3_UNORM) => {
                decode_dds(format, &with_ordered_colours(blocks), width, rgba)?
            }
            Codec::Dds(format) => decode_dds(format, blocks, width, rgba)?,
            Codec::Etc(decode_block) => self.decode_etc(decode_block, blocks, width as usize, rgba),
        }
        if self.channels == Channels::Normal {
            for [red, green, blue, _] in rgba.as_chunks_mut().0 {
                *blue = normal_z(*red, *green);
            }
        }
        Ok(())
    }

    fn decode_etc(
        &self,
        decode_block: fn(&[u8], &mut [u32]),
        blocks: &[u8],
        width: usize,
        rgba: &mut [u8],
    ) {
        let mut blocks = blocks.chunks_exact(self.block_bytes as usize);
        let pixels: &mut [[u8; 4]] = rgba.as_chunks_mut().0;
        for four_rows in pixels.chunks_mut(4 * width) {
            for (left, block) in (0..width).step_by(4).zip(&mut blocks) {
                let mut decoded = [0; 16];
                decode_block(block, &mut decoded);
                for (row, colours) in four_rows.chunks_mut(width).zip(decoded.chunks(4)) {
                    for (pixel, colour) in row[left..].iter_mut().zip(colours) {
                        let [alpha, red, green, blue] = colour.to_be_bytes();
                        *pixel = [red, green, blue, alpha];
                    }
                }
            }
        }
    }
}

fn decode_dds(format: Format, mut blocks: &[u8], width: u32, rgba: &mut [u8]) -> Result<()> {
    let size = Size::new(width, (rgba.len() / 4) as u32 / width);
    let image = ImageViewMut::new(rgba, size, ColorFormat::RGBA_U8)
        .ok_or_else(|| error!(Damaged, "the texture has an impossible size"))?;
    dds::decode(&mut blocks, image, format, &DecodeOptions::default())
        .map_err(|cause| error!(Damaged, "the texture is damaged: {cause}"))
}

/// A block of BC3 always has four colours. The crate reads three and black, as in BC1, unless the
/// first of the two that are stored is the greater. These blocks look the same, and avoid that.
fn with_ordered_colours(blocks: &[u8]) -> Vec<u8> {
    let mut blocks = blocks.to_vec();
    for block in blocks.as_chunks_mut::<16>().0 {
        let first = u16::from_le_bytes([block[8], block[9]]);
        let second = u16::from_le_bytes([block[10], block[11]]);
        let (colours, indexes) = block[8..].split_at_mut(4);
        if first == second {
            indexes.fill(0);
        } else if first < second {
            colours.rotate_left(2);
            // This exchanges the indexes 0 and 1, and 2 and 3.
            indexes.iter_mut().for_each(|four| *four ^= 0b0101_0101);
        }
    }
    blocks
}

fn normal_z(red: u8, green: u8) -> u8 {
    let x = f32::from(red) / 127.5 - 1.0;
    let y = f32::from(green) / 127.5 - 1.0;
    let z = (1.0 - x * x - y * y).max(0.0).sqrt();
    (127.5 * (1.0 + z) + 0.5) as u8
}

/// The crate's own EAC decoder has the wrong byte order. ETC2's alpha is the same code.
fn decode_eac(block: &[u8]) -> [u8; 16] {
    let mut decoded = [0; 16];
    texture2ddecoder::decode_etc2_a8_block(block, &mut decoded);
    decoded.map(|colour| (colour >> 24) as u8)
}

fn decode_eac_grey(block: &[u8], colours: &mut [u32]) {
    for (colour, grey) in colours.iter_mut().zip(decode_eac(block)) {
        *colour = u32::from_be_bytes([255, grey, grey, grey]);
    }
}

fn decode_eac_normal(block: &[u8], colours: &mut [u32]) {
    let (reds, greens) = block.split_at(8);
    let pairs = decode_eac(reds).into_iter().zip(decode_eac(greens));
    for (colour, (red, green)) in colours.iter_mut().zip(pairs) {
        *colour = u32::from_be_bytes([255, red, green, 0]);
    }
}

/// One stored picture: a slice of a mip, or a tile of a virtual texture.
pub struct Surface {
    pub format: &'static PixelFormat,
    pub width: u32,
    pub blocks: FileRange,
}

impl Surface {
    /// Fills `rgba` with `rows`, and reads only the blocks that hold them.
    pub fn read_rows(&self, files: &dyn Files, rows: Range<u32>, rgba: &mut [u8]) -> Result<()> {
        let format = self.format;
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
