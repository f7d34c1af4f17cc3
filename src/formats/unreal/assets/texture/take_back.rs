//! Putting an edited picture back into a texture.
//!
//! At the texture's own size, only the bytes of its pixels change. At any other size, or where an
//! old mip is missing, [`new_mips`] replaces them all.

use super::new_mips;
use super::platform_data::{Mip, PlatformData};
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::FileRange;
use crate::formats::converter::TakenBack;
use crate::formats::unreal::assets::asset::Asset;
use crate::formats::unreal::edit::Editor;
use crate::formats::view::Picture;
use crate::media::Image;
use crate::media::blocks::Encoder;

pub fn take_back(asset: &Asset, edited: Image) -> Result<TakenBack> {
    let texture = PlatformData::read(asset)?;
    let encoder = encoder_for(asset, &texture)?;
    let edited = encoder.prepare(edited);
    let largest = &texture.mips[0];
    let full_height = u64::from(largest.height) * u64::from(largest.slices);
    let keeps_size = edited.width == largest.width && u64::from(edited.height) == full_height;
    if keeps_size && let Some(places) = places_of_mips(&texture) {
        let slices = split_into_slices(edited, largest)?;
        return overwrite(asset, &texture, &encoder, slices, &places);
    }
    if !new_mips::are_possible(asset, &texture) {
        fail!(
            Unsupported,
            "the picture is {} by {}, but only a plain 2D texture can change its size; scale it \
             to {} by {full_height}",
            edited.width,
            edited.height,
            largest.width
        );
    }

    let (shown, shortfall) = texture.largest_mip(u32::MAX)?;
    let mut warning = None;
    if let Some(reason) = shortfall
        && (shown.width(), shown.height()) == (edited.width, edited.height)
    {
        let rgba = shown.rows(asset.files, 0..edited.height)?;
        if encoder.prepare(Image { rgba, ..edited }) == edited {
            return Ok(TakenBack::default());
        }
        warning = Some(format!(
            "the texture shrinks from {} by {} to the size of its view, which is small because \
             {reason}",
            largest.width, largest.height
        ));
    }
    let mut taken = new_mips::make(asset, &texture, &encoder, edited)?;
    taken.warnings.extend(warning);
    Ok(taken)
}

/// Fails if no picture at all can go back into this texture.
pub fn encoder_for(asset: &Asset, texture: &PlatformData) -> Result<Encoder> {
    let encoder = texture.format.encoder()?;
    if texture.mips.is_empty() {
        fail!(Unsupported, "a virtual texture cannot be converted back");
    }
    // A game would go on showing the old picture from any mip or copy that was left as it is.
    if texture.has_second_copy {
        fail!(
            Unsupported,
            "the texture holds a second copy of its pixels, which cannot be written"
        );
    }
    if let Some(missing) = texture.mips.iter().find(|mip| mip.blocks.is_none())
        && !new_mips::are_possible(asset, texture)
    {
        fail!(
            Unsupported,
            "the texture's mip of {} by {} is missing: its .ubulk or .uptnl is in none of the \
             archives, or the cooker left it out",
            missing.width,
            missing.height
        );
    }
    Ok(encoder)
}

/// `None` if one of them is missing.
fn places_of_mips(texture: &PlatformData) -> Option<Vec<FileRange>> {
    texture.mips.iter().map(|mip| mip.blocks).collect()
}

fn overwrite(
    asset: &Asset,
    texture: &PlatformData,
    encoder: &Encoder,
    mut slices: Vec<Image>,
    places: &[FileRange],
) -> Result<TakenBack> {
    let old_blocks = places[0].read(asset.files)?;
    let new_blocks = encoder.encode_changes(&slices, &old_blocks)?;
    if new_blocks == old_blocks {
        return Ok(TakenBack::default());
    }
    let mut editor = Editor::open(asset.files, asset.package)?;
    editor.overwrite(places[0], &new_blocks)?;
    for (mip, &place) in texture.mips.iter().zip(places).skip(1) {
        slices = shrink(&slices, mip);
        let mut blocks = Vec::new();
        for slice in &slices {
            blocks.extend(encoder.encode(slice)?);
        }
        editor.overwrite(place, &blocks)?;
    }
    editor.finish()
}

fn split_into_slices(edited: Image, mip: &Mip) -> Result<Vec<Image>> {
    limits::check_sides(mip.width, mip.height)?;
    Ok(match mip.slices {
        1 => vec![edited],
        _ => slices_of(&edited.rgba, mip),
    })
}

fn slices_of(rgba: &[u8], mip: &Mip) -> Vec<Image> {
    let slice_of = |rgba: &[u8]| Image {
        width: mip.width,
        height: mip.height,
        rgba: rgba.to_vec(),
    };
    let slice_bytes = 4 * mip.width as usize * mip.height as usize;
    rgba.chunks(slice_bytes).map(slice_of).collect()
}

/// The slices of a smaller mip. Those of a volume also become fewer.
fn shrink(slices: &[Image], mip: &Mip) -> Vec<Image> {
    let smaller = slices.iter().map(|it| it.shrunk(mip.width, mip.height));
    if mip.slices as usize == slices.len() {
        return smaller.collect();
    }
    // With a slice to each row, shrinking downwards averages neighbouring slices.
    let rows = Image {
        width: mip.width * mip.height,
        height: slices.len() as u32,
        rgba: smaller.flat_map(|slice| slice.rgba).collect(),
    };
    slices_of(&rows.shrunk(rows.width, mip.slices).rgba, mip)
}
