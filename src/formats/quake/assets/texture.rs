//! The textures of Quake and Half-Life, which are inside `.wad` files and maps.

use super::asset::{Asset, padded_name};
use super::indexed::{Indexed, Pixels, Transparency};
use super::palette::{Game, Palette};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::FileRange;

const HEADER: u32 = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    /// Quake's pictures share the game's palette.
    Quake,
    /// Half-Life's pictures have their own.
    HalfLife,
}

pub struct Texture {
    pub name: String,
    pub sides: [u32; 2],
    /// `None` if the pixels are in another file, or the palette is missing.
    pub picture: Option<Indexed>,
}

/// Reads the texture at the start of `range`.
pub fn read(asset: &Asset, range: FileRange, engine: Engine) -> Result<Texture> {
    let header = range.head(asset.files, HEADER.into())?;
    let mut header = Cursor::new(&header, "the texture");
    let name = padded_name(&mut header, 16)?;
    let layout = header.u32s()?;
    let [width, height, largest_level, _, _, smallest_level] = layout;
    let mut texture = Texture {
        name,
        sides: [width, height],
        picture: None,
    };
    if largest_level == 0 {
        return Ok(texture);
    }
    let transparency = Transparency::last_index_if(texture.name.starts_with('{'));
    texture.picture = match engine {
        Engine::Quake => {
            let pixels = Pixels::of_texture(range, HEADER, layout)?;
            asset.palette(Game::Quake)?.map(|palette| {
                let mut picture = pixels.coloured(palette, transparency);
                picture.has_fullbrights = true;
                picture
            })
        }
        Engine::HalfLife => {
            // The palette follows the smallest level, so a false offset would give false colours.
            let smallest_len = u64::from(width / 8) * u64::from(height / 8);
            let mut rest = range;
            let levels = rest.take(u64::from(smallest_level) + smallest_len)?;
            let pixels = Pixels::of_texture(levels, HEADER, layout)?;
            if range.offset + u64::from(smallest_level) < pixels.indices.end() {
                fail!(Damaged, "the texture's levels overlap");
            }
            let palette = Palette::take_counted(asset.files, &mut rest)?;
            Some(pixels.coloured(palette, transparency))
        }
    };
    Ok(texture)
}
