//! Putting an edited picture back into a texture. Only the bytes of its pixels change.

use std::ops::Range;

use dds::{ColorFormat, CompressionQuality, EncodeOptions, Format, ImageView, Size};

use super::pixels::{Channels, Codec, PixelFormat};
use super::platform_data::{Mip, PlatformData};
use crate::base::error::{Result, error, fail};
use crate::base::limits;
use crate::formats::FileRange;
use crate::formats::converter::TakenBack;
use crate::formats::unreal::assets::asset::Asset;
use crate::formats::unreal::edit::Editor;
use crate::media::Image;

pub fn take_back(asset: &Asset, edited: &Image) -> Result<TakenBack> {
    let texture = PlatformData::read(asset)?;
    let encoder = Encoder::new(texture.format)?;
    let places = places_of_mips(&texture)?;
    let (Some(largest), Some(place)) = (texture.mips.first(), places.first()) else {
        fail!(Unsupported, "a virtual texture cannot be converted back");
    };
    let slices = split_into_slices(edited, largest)?;
    let mut slices: Vec<Image> = slices.map(|slice| encoder.prepare(slice)).collect();

    let old_blocks = place.read(asset.files)?;
    let new_blocks = encoder.encode_changes(&slices, &old_blocks)?;
    if new_blocks == old_blocks {
        return Ok(TakenBack::default());
    }
    let mut editor = Editor::open(asset.files, asset.package)?;
    editor.overwrite(*place, &new_blocks)?;
    for (mip, place) in texture.mips.iter().zip(places).skip(1) {
        slices = shrink(&slices, mip);
        let mut blocks = Vec::new();
        for slice in &slices {
            blocks.extend(encoder.encode(slice)?);
        }
        editor.overwrite(place, &blocks)?;
    }
    editor.finish()
}

/// A game would go on showing the old picture from any mip or copy that was left as it is.
fn places_of_mips(texture: &PlatformData) -> Result<Vec<FileRange>> {
    if texture.has_second_copy {
        fail!(
            Unsupported,
            "the texture holds a second copy of its pixels, which cannot be written"
        );
    }
    let place_of = |mip: &Mip| {
        mip.blocks.ok_or_else(|| {
            error!(
                Unsupported,
                "the texture's mip of {} by {} is missing: its .ubulk or .uptnl is in none of the \
                 archives, or the cooker left it out",
                mip.width,
                mip.height
            )
        })
    };
    texture.mips.iter().map(place_of).collect()
}

fn split_into_slices(edited: &Image, mip: &Mip) -> Result<impl Iterator<Item = Image>> {
    let (width, height) = (mip.width, mip.height);
    limits::check_sides(width, height)?;
    let full_height = u64::from(height) * u64::from(mip.slices);
    if edited.width != width || u64::from(edited.height) != full_height {
        fail!(
            Unsupported,
            "the picture is {} by {}, but an Unreal texture must keep its size of {width} by \
             {full_height}",
            edited.width,
            edited.height
        );
    }
    let slices = edited.rgba.chunks(4 * width as usize * height as usize);
    Ok(slices.map(move |rgba| Image {
        width,
        height,
        rgba: rgba.to_vec(),
    }))
}

/// The slices of a smaller mip. Those of a volume also become fewer.
fn shrink(slices: &[Image], mip: &Mip) -> Vec<Image> {
    let mut rgba = Vec::new();
    for slice in slices {
        rgba.extend(slice.shrunk(mip.width, mip.height).rgba);
    }
    // With a slice to each row, shrinking downwards averages neighbouring slices.
    let width = mip.width * mip.height;
    let height = slices.len() as u32;
    let mut rows = Image {
        width,
        height,
        rgba,
    };
    if mip.slices != height {
        rows = rows.shrunk(width, mip.slices);
    }
    let slice_of = |rgba: &[u8]| Image {
        width: mip.width,
        height: mip.height,
        rgba: rgba.to_vec(),
    };
    rows.rgba.chunks(4 * width as usize).map(slice_of).collect()
}

struct Encoder {
    format: &'static PixelFormat,
    codec: Format,
}

impl Encoder {
    fn new(format: &'static PixelFormat) -> Result<Self> {
        let name = format.name;
        match format.codec {
            Codec::Dds(
                Format::BC6H_UF16
                | Format::R16_UNORM
                | Format::R16_FLOAT
                | Format::R32_FLOAT
                | Format::R16G16_UNORM
                | Format::R32G32_FLOAT
                | Format::R16G16B16A16_UNORM
                | Format::R16G16B16A16_FLOAT
                | Format::R32G32B32A32_FLOAT,
            ) => fail!(
                Unsupported,
                "a texture in PF_{name} cannot be converted back: it is deeper than its view"
            ),
            Codec::Dds(codec) if codec.encoding_support().is_some() => Ok(Self { format, codec }),
            _ => fail!(
                Unsupported,
                "a texture in PF_{name} cannot be converted back: pakfs cannot encode that format"
            ),
        }
    }

    /// Drops what the format does not store, so that it counts as no change.
    fn prepare(&self, mut image: Image) -> Image {
        for pixel in image.rgba.as_chunks_mut().0 {
            let [red, green, blue, _] = *pixel;
            *pixel = match self.format.channels {
                Channels::Grey => {
                    let grey = luma(red, green, blue);
                    [grey, grey, grey, 255]
                }
                Channels::Normal => [red, green, 0, 255],
                // DXT1's own transparency would turn those pixels black in the game.
                Channels::Colour if self.codec == Format::BC1_UNORM => [red, green, blue, 255],
                Channels::Colour => continue,
            };
        }
        image
    }

    fn encode(&self, image: &Image) -> Result<Vec<u8>> {
        let size = Size::new(image.width, image.height);
        let view = ImageView::new(&image.rgba, size, ColorFormat::RGBA_U8)
            .ok_or_else(|| error!(Damaged, "the picture has an impossible size"))?;
        let mut options = EncodeOptions::default();
        // The older formats have little quality to spare, and are quick to encode.
        if self.codec != Format::BC7_UNORM {
            options.quality = CompressionQuality::High;
        }
        let mut blocks = Vec::new();
        dds::encode(&mut blocks, view, self.codec, None, &options)
            .map_err(|cause| error!(Unsupported, "the picture cannot be encoded: {cause}"))?;
        Ok(blocks)
    }

    /// Encoding loses detail, so each block whose pixels were not edited keeps its old bytes.
    fn encode_changes(&self, slices: &[Image], old_blocks: &[u8]) -> Result<Vec<u8>> {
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
        let side = self.format.block_side as usize;
        let across = (edited.width as usize).div_ceil(side);
        let top = first / across * side;
        let bottom = (last / across + 1) * side;
        let encoded = self.encode(&crop(edited, top..bottom.min(edited.height as usize)))?;

        let block_bytes = self.format.block_bytes as usize;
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
        let side = self.format.block_side as usize;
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
