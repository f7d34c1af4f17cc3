//! Textures as PNG: the largest mip that can be shown, with its slices stacked downwards.

mod mip_picture;
mod new_mips;
#[cfg(test)]
mod new_mips_tests;
mod pixels;
mod platform_data;
mod pvrtc;
mod shown_mip;
mod surface;
mod take_back;
#[cfg(test)]
mod tests;
mod tiles;

pub use self::mip_picture::MipPicture;
use self::platform_data::PlatformData;
pub use self::take_back::take_back;
use super::asset::Asset;
use crate::base::error::Result;
use crate::formats::converter::Plan;
use crate::formats::view::{Picture, PngView};

pub fn plan(asset: &Asset) -> Result<Plan> {
    let texture = PlatformData::read(asset)?;
    let (picture, shortfall) = texture.largest_mip(u32::MAX)?;
    let (width, height) = (picture.width(), picture.height());
    let mut plan = Plan::single(".png", PngView::new(picture)?);
    if let Some(reason) = shortfall {
        let note = format!("the texture shows at only {width} by {height}: {reason}");
        plan.notes.push(note);
    }
    match take_back::encoder_for(asset, &texture) {
        Ok(_) => Ok(plan.editable()),
        Err(_) => Ok(plan),
    }
}

/// See [`PlatformData::largest_mip`].
pub fn largest_mip(asset: &Asset, longest_side: u32) -> Result<(MipPicture, Option<String>)> {
    PlatformData::read(asset)?.largest_mip(longest_side)
}
