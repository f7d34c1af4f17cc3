//! Which of a texture's mips is shown.

use super::mip_picture::{MipPicture, Storage};
use super::platform_data::{Mip, PlatformData};
use super::tiles::VirtualTexture;
use crate::base::error::{Kind, Result, fail};
use crate::base::limits;
use crate::formats::view::Picture;
use crate::media::Png;

impl PlatformData {
    /// The largest mip that can be shown and has no side beyond `longest_side`, or else the smallest.
    ///
    /// If a larger mip would have done but cannot be shown, the reason comes with it.
    pub fn largest_mip(&self, longest_side: u32) -> Result<(MipPicture, Option<String>)> {
        let mut chosen = None;
        let mut shortfall = None;
        for level in 0..self.level_count() {
            match self.picture(level) {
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

    fn level_count(&self) -> usize {
        let tiled = self.virtual_texture.as_ref();
        tiled.map_or(self.mips.len(), VirtualTexture::mip_count)
    }

    /// A mip that is absent or too large gives an error of the kind `Unsupported`.
    fn picture(&self, level: usize) -> Result<MipPicture> {
        if let Some(texture) = &self.virtual_texture {
            let tiles = texture.tiles(level)?;
            return Ok(MipPicture {
                format: tiles.format(),
                width: tiles.width,
                height: tiles.height,
                storage: Storage::Tiles(tiles),
            });
        }
        let Mip {
            width,
            height,
            slices,
            blocks,
            ..
        } = self.mips[level];
        let Some(blocks) = blocks else {
            let record = &self.records[level];
            if record.is_absent() {
                fail!(
                    Unsupported,
                    "the cooker left out its mip of {width} by {height}"
                );
            }
            fail!(
                Unsupported,
                "its .{} is in none of the archives",
                record.extension()
            );
        };
        limits::check_sides(width, height)?;
        self.format.check_sides(width, height)?;
        let stacked_height = height.saturating_mul(slices);
        // Many slices together can pass the limit on a view, which the PNG's layout checks.
        Png::new(width, stacked_height, 1)?;
        Ok(MipPicture {
            format: self.format,
            width,
            height: stacked_height,
            storage: Storage::Slices { height, blocks },
        })
    }
}
