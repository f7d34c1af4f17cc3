//! `.wad` files, which are tables of named pictures and textures.

use super::asset::{Asset, padded_name};
use super::indexed::{Indexed, Pictures, Pixels, Transparency};
use super::palette::Game;
use super::texture::Engine;
use super::{lmp, texture};
use crate::base::cursor::Cursor;
use crate::base::error::Result;
use crate::base::limits;
use crate::formats::FileRange;
use crate::formats::converter::Plan;

const ENTRY: u64 = 32;

const SPRAY: u8 = 0x40;
const PICTURE: u8 = 0x42;
const HALF_LIFE_TEXTURE: u8 = 0x43;
const QUAKE_TEXTURE: u8 = 0x44;
/// The console's font is filed as a texture, but is bare pixels.
const FONT: &str = "CONCHARS";
const FONT_SIDE: u32 = 128;
/// Nothing but this name tells Half-Life's decals from its textures.
const DECALS: &str = "decals.wad";

struct Lump {
    offset: u32,
    size: u32,
    kind: u8,
    is_compressed: bool,
    name: String,
}

pub fn engine(signature: &[u8]) -> Option<Engine> {
    match signature.get(..4)? {
        b"WAD2" => Some(Engine::Quake),
        b"WAD3" => Some(Engine::HalfLife),
        _ => None,
    }
}

/// A damaged lump costs only its own picture, and is noted in `plan`.
pub fn read(asset: &Asset, engine: Engine, plan: &mut Plan) -> Result<Pictures> {
    let [count, offset] = asset.u32s(4)?;
    let table = asset
        .content
        .part(offset.into(), u64::from(count) * ENTRY)?;
    limits::check_pictures(count.into())?;
    let table = table.read(asset.files)?;
    let mut pictures = Pictures::new();
    for lump in Cursor::new(&table, "the table").repeat(count, Lump::parse)? {
        let picture = lump.picture(asset, engine);
        let picture = picture.map_err(|error| error.about(&lump.name));
        if let Some(picture) = plan.tolerate(picture)?.flatten() {
            pictures.push((lump.name, picture));
        }
    }
    Ok(pictures)
}

impl Lump {
    fn parse(table: &mut Cursor) -> Result<Self> {
        let [offset, size, _unpacked_size] = table.u32s()?;
        let [kind, compression, _, _] = table.array()?;
        Ok(Self {
            offset,
            size,
            kind,
            is_compressed: compression != 0,
            name: padded_name(table, 16)?,
        })
    }

    fn picture(&self, asset: &Asset, engine: Engine) -> Result<Option<Indexed>> {
        let content = || asset.content.part(self.offset.into(), self.size.into());
        let is_font = self.name.eq_ignore_ascii_case(FONT) && self.size == FONT_SIDE * FONT_SIDE;
        match (engine, self.kind) {
            _ if self.is_compressed => Ok(None),
            (_, PICTURE) => lmp::read(asset, content()?, engine),
            (Engine::Quake, QUAKE_TEXTURE) if is_font => font(asset, content()?),
            (Engine::Quake, QUAKE_TEXTURE) => Ok(texture::read(asset, content()?, engine)?.picture),
            (Engine::HalfLife, HALF_LIFE_TEXTURE | SPRAY) => half_life_texture(asset, content()?),
            _ => Ok(None),
        }
    }
}

fn half_life_texture(asset: &Asset, lump: FileRange) -> Result<Option<Indexed>> {
    let mut picture = texture::read(asset, lump, Engine::HalfLife)?.picture;
    if let Some(decal) = &mut picture
        && asset.name().eq_ignore_ascii_case(DECALS)
    {
        decal.transparency = Transparency::Decal;
    }
    Ok(picture)
}

fn font(asset: &Asset, mut lump: FileRange) -> Result<Option<Indexed>> {
    let pixels = Pixels::take(&mut lump, FONT_SIDE, FONT_SIDE)?;
    let palette = asset.palette(Game::Quake)?;
    Ok(palette.map(|palette| pixels.coloured(palette, Transparency::Index(0))))
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::{HALF_LIFE_TEXTURE, PICTURE, QUAKE_TEXTURE, SPRAY};
    use crate::samples::quake_assets::{counted_palette, hidden, lmp, shown, texture, wad};
    use crate::{fuzzing, mutation};

    fn half_life() -> Vec<u8> {
        let with_palette = |bytes| [bytes, counted_palette(4)].concat();
        let lumps = [
            ("pic", PICTURE, with_palette(lmp(1, &[1]))),
            ("wall", HALF_LIFE_TEXTURE, with_palette(texture("wall", 2))),
            ("{logo", SPRAY, with_palette(texture("{logo", 3))),
            ("font", 0x46, vec![0; 9]),
        ];
        wad("WAD3", &lumps)
    }

    #[test]
    fn each_kind_of_lump_has_its_own_transparent_index() {
        let lumps = [
            ("pic", PICTURE, lmp(1, &[255])),
            ("*water", QUAKE_TEXTURE, texture("*water", 255)),
            ("{fence", QUAKE_TEXTURE, texture("{fence", 255)),
            ("CONCHARS", QUAKE_TEXTURE, vec![0; 128 * 128]),
            ("cut", QUAKE_TEXTURE, texture("cut", 1)[..50].to_vec()),
            ("palette", SPRAY, vec![0; 768]),
        ];
        let expected = [
            ("pic.png".into(), hidden(255).to_vec()),
            ("*water.png".into(), shown(255).repeat(64)),
            ("{fence.png".into(), hidden(255).repeat(64)),
            ("CONCHARS.png".into(), hidden(0).repeat(128 * 128)),
        ];
        assert!(pictures("a.wad", &wad("WAD2", &lumps)) == expected);
        assert_eq!(pictures("a.wad", &wad("IWAD", &lumps)), []);
    }

    #[test]
    fn half_life_lumps_bring_their_palettes() {
        let expected = [
            ("pic.png".into(), shown(1).to_vec()),
            ("wall.png".into(), shown(2).repeat(64)),
            ("{logo.png".into(), shown(3).repeat(64)),
        ];
        assert_eq!(pictures("a.wad", &half_life()), expected);
    }

    #[test]
    fn a_decals_index_is_its_alpha_unless_its_last_colour_is_blue() {
        let first_pixel = |name, last_colour: [u8; 3]| {
            let mut lump = [texture("{a", 7), counted_palette(256)].concat();
            lump.splice(lump.len() - 3.., last_colour);
            let file = wad("WAD3", &[("{a", HALF_LIFE_TEXTURE, lump)]);
            pictures(name, &file)[0].1[..4].to_vec()
        };
        assert_eq!(first_pixel("valve/DECALS.wad", [1, 2, 3]), [1, 2, 3, 7]);
        assert_eq!(first_pixel("decals.wad", [0, 0, 255]), shown(7));
        assert_eq!(first_pixel("fence.wad", [1, 2, 3]), shown(7));
    }

    #[test]
    fn a_palette_is_never_taken_from_the_pixels() {
        let mut lump = [texture("wall", 0), counted_palette(4)].concat();
        // The smallest level is put on the first pixel, and the next two read as one colour.
        lump[36] = 40;
        lump[41] = 1;
        let file = wad("WAD3", &[("wall", HALF_LIFE_TEXTURE, lump)]);
        assert_eq!(pictures("a.wad", &file), []);
    }

    #[test]
    fn withstands_damage() {
        let lumps = [
            ("a", PICTURE, lmp(2, &[1; 4])),
            ("b", QUAKE_TEXTURE, texture("b", 2)),
        ];
        let samples = [wad("WAD2", &lumps), half_life()];
        mutation::withstands("wad", fuzzing::quake_assets::wad, &samples);
    }
}
