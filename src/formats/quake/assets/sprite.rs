//! `.spr` sprites, whose images are numbered straight through all frames.

use super::fields;
use super::indexed::{Pixels, Transparency};
use super::palette::{Game, Palette};
use super::{Asset, add_picture};
use crate::base::error::{Result, fail};
use crate::formats::converter::Plan;
use crate::formats::{FileRange, Files};

pub const QUAKE: &[u8] = b"IDSP\x01\0\0\0";
const HALF_LIFE: &[u8] = b"IDSP\x02\0\0\0";

struct Sprite {
    frame_count: u32,
    frames: FileRange,
    palette: Palette,
    transparency: Transparency,
}

pub fn plan(asset: &Asset) -> Result<Plan> {
    let files = asset.files;
    let mut plan = Plan::default();
    let Some(mut sprite) = open(asset)? else {
        return Ok(plan);
    };
    for _ in 0..sprite.frame_count {
        for _ in 0..take_group_header(files, &mut sprite.frames)? {
            let _origin = sprite.frames.take(8)?;
            let pixels = Pixels::take_with_sides(files, &mut sprite.frames)?;
            let picture = pixels.coloured(sprite.palette.clone(), sprite.transparency);
            let name = plan.pictures.len().to_string();
            add_picture(&mut plan, &name, picture)?;
        }
    }
    Ok(plan)
}

/// Gives the number of images that follow: one alone, or those of an animated group.
///
/// The skins of a model are grouped in the same way.
pub fn take_group_header(files: &dyn Files, range: &mut FileRange) -> Result<u32> {
    if fields::take_u32(files, range)? == 0 {
        return Ok(1);
    }
    let count = fields::take_u32(files, range)?;
    let _times = range.take(4 * u64::from(count))?;
    Ok(count)
}

fn open(asset: &Asset) -> Result<Option<Sprite>> {
    let files = asset.files;
    let content = asset.content;
    if content.starts_with(files, HALF_LIFE)? {
        return open_half_life(files, content).map(Some);
    }
    if !content.starts_with(files, QUAKE)? {
        return Ok(None);
    }
    let Some(palette) = asset.palette(Game::Quake)? else {
        return Ok(None);
    };
    let [frame_count] = content.u32s(files, 24)?;
    Ok(Some(Sprite {
        frame_count,
        frames: content.after(36)?,
        palette,
        transparency: Transparency::LAST_INDEX,
    }))
}

fn open_half_life(files: &dyn Files, content: FileRange) -> Result<Sprite> {
    let [drawing_mode, _radius, _width, _height, frame_count] = content.u32s(files, 12)?;
    let transparency = match drawing_mode {
        0 | 1 => Transparency::None,
        2 => Transparency::IndexIsAlpha,
        3 => Transparency::LAST_INDEX,
        other => fail!(
            Unsupported,
            "the sprite has the unknown drawing mode {other}"
        ),
    };
    let mut frames = content.after(40)?;
    let palette = Palette::take_counted(files, &mut frames)?;
    Ok(Sprite {
        frame_count,
        frames,
        palette,
        transparency,
    })
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use crate::samples::quake_assets::{hidden, shown, sprite};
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
    fn withstands_damage() {
        let samples = [sprite(None), sprite(Some(2))];
        mutation::withstands("spr", fuzzing::quake_assets::spr, &samples);
    }
}
