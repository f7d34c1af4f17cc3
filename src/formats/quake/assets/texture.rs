//! The textures of Quake and Half-Life, which are inside `.wad` files and maps.

use super::Asset;
use super::fields;
use super::indexed::{Indexed, Pixels, Transparency};
use super::palette::{Game, Palette};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::FileRange;

const HEADER: u32 = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    Quake,
    /// Has a palette of its own after its smallest level.
    HalfLife,
}

pub struct Texture {
    pub name: String,
    pub width: u32,
    pub height: u32,
    /// `None` if its pixels are in another file, or the palette is missing.
    pub picture: Option<Indexed>,
}

/// Reads the texture at the start of `range`.
pub fn read(asset: &Asset, range: FileRange, flavour: Flavour) -> Result<Texture> {
    let files = asset.files;
    let header = range.part(0, HEADER.into())?.read(files)?;
    let mut header = Cursor::new(&header, "the texture");
    let name = fields::name(&mut header, 16)?;
    let [width, height, largest_level, _, _, smallest_level] = header.u32s()?;
    let mut texture = Texture {
        name,
        width,
        height,
        picture: None,
    };
    if largest_level == 0 {
        return Ok(texture);
    }
    limits::check_sides(width, height)?;
    if largest_level < HEADER {
        fail!(Damaged, "the texture's pixels start inside its header");
    }
    let pixels = Pixels::take(&mut range.after(largest_level.into())?, width, height)?;
    let palette = match flavour {
        Flavour::Quake => asset.palette(Game::Quake)?,
        Flavour::HalfLife => {
            // The palette is found from this offset, so a false one would give false colours.
            let end_of_largest = u64::from(largest_level) + u64::from(width) * u64::from(height);
            if u64::from(smallest_level) < end_of_largest {
                fail!(Damaged, "the texture's levels overlap");
            }
            let smallest_len = u64::from(width / 8) * u64::from(height / 8);
            let mut rest = range.after(u64::from(smallest_level) + smallest_len)?;
            Some(Palette::take_counted(files, &mut rest)?)
        }
    };
    let transparency = Transparency::last_index_if(texture.name.starts_with('{'));
    texture.picture = palette.map(|palette| pixels.coloured(palette, transparency));
    Ok(texture)
}
