//! The engine's pixel formats, and turning them into RGBA.

use dds::Format;

use super::pvrtc;
use crate::base::error::{Result, error, fail};
use crate::media::blocks::{BlockFormat, Channels, Encoder};

#[derive(Debug)]
pub struct PixelFormat {
    /// The engine's name for it, without `PF_`.
    pub name: &'static str,
    /// The side of a block, which is 1 in a format that is not compressed. Only PVRTC's blocks can
    /// be wider than this.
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
    Pvrtc {
        block_width: u32,
    },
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

static FORMATS: [PixelFormat; 30] = {
    use Channels::{Colour, Grey, Normal};
    use Codec::{Dds, Etc, Pvrtc};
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
        format("PVRTC2", 4, 8, Pvrtc { block_width: 8 }, Colour),
        format("PVRTC4", 4, 8, Pvrtc { block_width: 4 }, Colour),
        format("B8G8R8A8", 1, 4, Dds(Format::B8G8R8A8_UNORM), Colour),
        format("R8G8B8A8", 1, 4, Dds(Format::R8G8B8A8_UNORM), Colour),
        format("G8", 1, 1, Dds(Format::R8_UNORM), Grey),
        format("G16", 1, 2, Dds(Format::R16_UNORM), Grey),
        format("R16F", 1, 2, Dds(Format::R16_FLOAT), Grey),
        format("FloatRGBA", 1, 8, Dds(Format::R16G16B16A16_FLOAT), Colour),
        format("R32_FLOAT", 1, 4, Dds(Format::R32_FLOAT), Grey),
        // These four are named from their last channel to their first.
        format("G16R16", 1, 4, Dds(Format::R16G16_UNORM), Colour),
        format(
            "A16B16G16R16",
            1,
            8,
            Dds(Format::R16G16B16A16_UNORM),
            Colour,
        ),
        format("G32R32F", 1, 8, Dds(Format::R32G32_FLOAT), Colour),
        format(
            "A32B32G32R32F",
            1,
            16,
            Dds(Format::R32G32B32A32_FLOAT),
            Colour,
        ),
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
        let blocks = |side: u32| u64::from(side.div_ceil(self.block_side));
        let count = match self.codec {
            Codec::Pvrtc { block_width } => {
                pvrtc::Grid::new(block_width, width, height).block_count()
            }
            _ => blocks(width) * blocks(height),
        };
        count.saturating_mul(self.block_bytes.into())
    }

    /// Refuses a slice or a tile whose size this format cannot have.
    pub fn check_sides(&self, width: u32, height: u32) -> Result<()> {
        if let Codec::Pvrtc { block_width } = self.codec
            && !pvrtc::Grid::new(block_width, width, height).is_valid()
        {
            fail!(
                Damaged,
                "the texture is damaged: PVRTC cannot measure {width} by {height}"
            );
        }
        Ok(())
    }

    /// Fills `rgba`, which is whole rows of `width` pixels, from the blocks that cover them.
    pub fn decode(&self, blocks: &[u8], width: u32, rgba: &mut [u8]) -> Result<()> {
        let channels = self.channels;
        match self.codec {
            Codec::Dds(codec) => BlockFormat { codec, channels }.decode(blocks, width, rgba),
            Codec::Etc(decode_block) => {
                self.decode_etc(decode_block, blocks, width as usize, rgba);
                channels.complete(rgba);
                Ok(())
            }
            Codec::Pvrtc { .. } => fail!(Unsupported, "PVRTC cannot be decoded row by row"),
        }
    }

    pub fn encoder(&self) -> Result<Encoder> {
        let channels = self.channels;
        let encoder = match self.codec {
            Codec::Dds(codec) => Encoder::new(BlockFormat { codec, channels }),
            _ => Err(error!(Unsupported, "pakfs cannot encode that format")),
        };
        let refusal = format!("a texture in PF_{} cannot be converted back", self.name);
        encoder.map_err(|error| error.about(refusal))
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
