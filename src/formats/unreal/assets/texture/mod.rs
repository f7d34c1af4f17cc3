//! Textures as PNG: the largest mip that can be shown, with its slices stacked downwards.

mod mip_picture;
mod pixels;
mod platform_data;
mod pvrtc;
mod surface;
mod take_back;
#[cfg(test)]
mod tests;
mod tiles;

pub use self::mip_picture::MipPicture;
pub use self::pixels::normal_z;
use self::platform_data::PlatformData;
pub use self::take_back::take_back;
use super::asset::Asset;
use crate::base::error::{Kind, Result, fail};
use crate::formats::converter::Plan;
use crate::formats::view::{Picture, PngView};

pub fn plan(asset: &Asset) -> Result<Plan> {
    let (picture, shortfall) = largest_mip(asset, u32::MAX)?;
    let (width, height) = (picture.width(), picture.height());
    let mut plan = Plan::single(".png", PngView::new(picture)?);
    if let Some(reason) = shortfall {
        let note = format!("the texture shows at only {width} by {height}: {reason}");
        plan.notes.push(note);
    }
    Ok(plan)
}

/// The largest mip that can be shown and has no side beyond `longest_side`, or else the smallest.
///
/// If a larger mip would have done but cannot be shown, the reason comes with it.
pub fn largest_mip(asset: &Asset, longest_side: u32) -> Result<(MipPicture, Option<String>)> {
    let texture = PlatformData::read(asset)?;
    let mut chosen = None;
    let mut shortfall = None;
    for level in 0..texture.level_count() {
        match texture.picture(level) {
            Ok(picture) if picture.width().max(picture.height()) <= longest_side => {
                return Ok((picture, shortfall));
            }
            Ok(picture) => chosen = Some(picture),
            Err(error) if error.kind == Kind::Unsupported => {
                shortfall.get_or_insert(error.to_string());
            }
            Err(error) => return Err(error),
        }
    }
    match (chosen, shortfall) {
        (Some(picture), _) => Ok((picture, None)),
        (None, Some(reason)) => fail!(
            Unsupported,
            "none of the texture's mips can be shown: {reason}"
        ),
        (None, None) => fail!(Unsupported, "the texture has no mips"),
    }
}
