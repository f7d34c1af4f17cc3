//! The pixel formats of graphics cards, such as BC7, to RGBA and back.

mod encoder;

use dds::{ColorFormat, DecodeOptions, Format, ImageViewMut, PixelInfo, Size};

use crate::base::error::{Result, error};
pub use encoder::Encoder;

/// A format whose blocks are square. In one that is not compressed, each pixel is a block.
#[derive(Clone, Copy, Debug)]
pub struct BlockFormat {
    pub codec: Format,
    pub channels: Channels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channels {
    Colour,
    Grey,
    /// The x and y of a normal, in red and green. Blue is worked out from them.
    Normal,
}

impl Channels {
    /// Fills in the channel that is not stored, if there is one.
    pub fn complete(self, rgba: &mut [u8]) {
        if self == Self::Normal {
            for [red, green, blue, _] in rgba.as_chunks_mut().0 {
                *blue = normal_z(*red, *green);
            }
        }
    }
}

impl BlockFormat {
    /// The side of a block, in pixels.
    pub fn side(self) -> u32 {
        match PixelInfo::from(self.codec) {
            PixelInfo::Block(block) => block.size().1.into(),
            _ => 1,
        }
    }

    /// The bytes of a picture, whose blocks may reach past its edges.
    pub fn bytes_for(self, width: u32, height: u32) -> u64 {
        let bytes = PixelInfo::from(self.codec).surface_bytes(Size::new(width, height));
        bytes.unwrap_or(u64::MAX)
    }

    /// Fills `rgba`, which is whole rows of `width` pixels, from the blocks that cover them.
    pub fn decode(self, blocks: &[u8], width: u32, rgba: &mut [u8]) -> Result<()> {
        if self.codec == Format::BC3_UNORM {
            decode_dds(self.codec, &with_ordered_colours(blocks), width, rgba)?;
        } else {
            decode_dds(self.codec, blocks, width, rgba)?;
        }
        self.channels.complete(rgba);
        Ok(())
    }
}

fn decode_dds(format: Format, mut blocks: &[u8], width: u32, rgba: &mut [u8]) -> Result<()> {
    let size = Size::new(width, (rgba.len() / 4) as u32 / width);
    let image = ImageViewMut::new(rgba, size, ColorFormat::RGBA_U8)
        .ok_or_else(|| error!(Damaged, "the texture has an impossible size"))?;
    dds::decode(&mut blocks, image, format, &DecodeOptions::default())
        .map_err(|cause| error!(Damaged, "the texture is damaged: {cause}"))
}

/// Works around a fault of the `dds` crate. A block of BC3 always has four colours, but the crate
/// reads three and black, as in BC1, unless the first of the two stored colours is the greater. So
/// each block is rewritten as one that looks the same and has the greater colour first.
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

/// The blue of a normal map, whose red and green are the x and y of a vector of length 1.
pub fn normal_z(red: u8, green: u8) -> u8 {
    let x = f32::from(red) / 127.5 - 1.0;
    let y = f32::from(green) / 127.5 - 1.0;
    let z = (1.0 - x * x - y * y).max(0.0).sqrt();
    (127.5 * (1.0 + z) + 0.5) as u8
}
