//! `.spr` sprites, whose images are numbered straight through all frames.

use super::asset::Asset;
use super::indexed::{Pictures, Pixels, Transparency, push_numbered};
use super::palette::{Game, Palette};
use crate::base::error::{Result, fail};
use crate::formats::FileRange;

pub const QUAKE: &[u8] = b"IDSP\x01\0\0\0";
pub const HALF_LIFE: &[u8] = b"IDSP\x02\0\0\0";

pub fn read_quake(asset: &Asset) -> Result<Pictures> {
    let Some(palette) = asset.palette(Game::Quake)? else {
        return Ok(Pictures::new());
    };
    let [frame_count] = asset.u32s(24)?;
    let frames = asset.content.after(36)?;
    read_frames(
        asset,
        frames,
        frame_count,
        palette,
        Transparency::LAST_INDEX,
    )
}

pub fn read_half_life(asset: &Asset) -> Result<Pictures> {
    let [drawing_mode, _radius, _width, _height, frame_count] = asset.u32s(12)?;
    let transparency = match drawing_mode {
        0 | 1 => Transparency::None,
        2 => Transparency::IndexIsAlpha,
        3 => Transparency::LAST_INDEX,
        other => fail!(
            Unsupported,
            "the sprite has the unknown drawing mode {other}"
        ),
    };
    let mut rest = asset.content.after(40)?;
    let palette = Palette::take_counted(asset.files, &mut rest)?;
    read_frames(asset, rest, frame_count, palette, transparency)
}

/// Gives the number of images that follow: one alone, or those of an animated group.
///
/// The skins of a model are grouped in the same way.
pub fn take_group_header(asset: &Asset, rest: &mut FileRange) -> Result<u32> {
    if asset.take_u32(rest)? == 0 {
        return Ok(1);
    }
    let count = asset.take_u32(rest)?;
    let _times = rest.take(4 * u64::from(count))?;
    Ok(count)
}

fn read_frames(
    asset: &Asset,
    mut rest: FileRange,
    count: u32,
    palette: Palette,
    transparency: Transparency,
) -> Result<Pictures> {
    let mut pictures = Pictures::new();
    for _ in 0..count {
        for _ in 0..take_group_header(asset, &mut rest)? {
            let _origin = rest.take(8)?;
            let pixels = Pixels::take_with_sides(asset.files, &mut rest)?;
            push_numbered(
                &mut pictures,
                pixels.coloured(palette.clone(), transparency),
            )?;
        }
    }
    Ok(pictures)
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use crate::samples::quake_assets::{hidden, mdl, shown, sprite};
    use crate::{fuzzing, mutation};

    #[test]
    fn grouped_images_are_numbered_on_and_the_mode_decides_alpha() {
        let tinted = |alpha| [159, 91, 83, alpha];
        let cases = [
            (None, [shown(1), shown(2), hidden(255)]),
            (Some(1), [shown(1), shown(2), shown(255)]),
            (Some(2), [tinted(1), tinted(2), tinted(255)]),
            (Some(3), [shown(1), shown(2), hidden(255)]),
        ];
        for (mode, pixels) in cases {
            let expected = [0, 1, 2].map(|at| (format!("{at}.png"), pixels[at].to_vec()));
            assert_eq!(pictures("a.spr", &sprite(mode)), expected);
        }
    }

    #[test]
    fn the_signature_decides_between_a_sprite_and_a_model() {
        for (bytes, count) in [(sprite(None), 3), (sprite(Some(3)), 3), (mdl(0), 2)] {
            for name in ["a.spr", "a.mdl", "a.md2", "a.bsp"] {
                assert_eq!(pictures(name, &bytes).len(), count);
            }
        }
    }

    #[test]
    fn withstands_damage() {
        let samples = [sprite(None), sprite(Some(2))];
        mutation::withstands("spr", fuzzing::quake_assets::spr, &samples);
    }
}
