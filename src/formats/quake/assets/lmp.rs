//! `.lmp` pictures: a width, a height, the pixels, and in Half-Life a palette.
//!
//! They have no signature, and tables have the same extension, so the size must tell them apart.

use super::asset::Asset;
use super::indexed::{Indexed, Pixels, Transparency};
use super::palette::{Game, PALETTE_BYTES, Palette};
use super::texture::Engine;
use crate::base::error::{Result, if_readable};
use crate::formats::FileRange;
use crate::media::Image;

const HEADER: u64 = 8;

/// The engine that the picture is for, or `None` if the file is no picture.
pub fn engine(asset: &Asset) -> Result<Option<Engine>> {
    if asset.content.size <= HEADER {
        return Ok(None);
    }
    let [width, height] = asset.u32s(0)?;
    let area = u64::from(width) * u64::from(height);
    let mut rest = match asset.content.after(HEADER + area) {
        Ok(rest) if rest.size == 0 => return Ok(Some(Engine::Quake)),
        Ok(rest) if area > 0 => rest,
        _ => return Ok(None),
    };
    // Only a full palette, or one that ends with the file but for padding, is surely a palette.
    let palette = if_readable(Palette::take_counted(asset.files, &mut rest).map(Some))?;
    let is_full = matches!(palette, Some(Palette::InFile(range)) if range.size == PALETTE_BYTES);
    let ends_file = palette.is_some() && rest.size < 4;
    Ok((is_full || ends_file).then_some(Engine::HalfLife))
}

/// `None` if the file is no picture, or the palette is missing.
pub fn open(asset: &Asset) -> Result<Option<Indexed>> {
    match engine(asset)? {
        Some(engine) => read(asset, asset.content, engine),
        None => Ok(None),
    }
}

/// Reads the picture at the start of `rest`. A `.wad` holds pictures of the same form.
pub fn read(asset: &Asset, mut rest: FileRange, engine: Engine) -> Result<Option<Indexed>> {
    let pixels = Pixels::take_with_sides(asset.files, &mut rest)?;
    let palette = match engine {
        Engine::Quake => asset.palette(Game::Quake)?,
        Engine::HalfLife => Some(Palette::take_counted(asset.files, &mut rest)?),
    };
    Ok(palette.map(|palette| pixels.coloured(palette, Transparency::LAST_INDEX)))
}

/// The file with an edited copy of its `picture`, of any size, or `None` if no pixel changes.
pub fn take_back(asset: &Asset, picture: &Indexed, edited: &Image) -> Result<Option<Vec<u8>>> {
    let Some(indices) = picture.changed_indices(asset.files, edited)? else {
        return Ok(None);
    };
    let sides = [edited.width, edited.height].map(u32::to_le_bytes);
    let own_palette = asset.content.after(picture.pixels.indices.end())?;
    let own_palette = own_palette.read(asset.files)?;
    Ok(Some(
        [sides.as_flattened(), &indices, &own_palette].concat(),
    ))
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use crate::samples::quake_assets::{counted_palette, hidden, lmp, shown};
    use crate::{fuzzing, mutation};

    #[test]
    fn only_the_right_size_makes_a_picture() {
        let file = lmp(2, &[1, 255]);
        let expected = [shown(1), hidden(255)].concat();
        assert_eq!(pictures("a.LMP", &file), [(".png".into(), expected)]);
        assert_eq!(pictures("a.lmp", &[&file[..], &[0]].concat()), []);
        assert!(refusal("a.lmp", &lmp(32_769, &[0; 32_769])).contains("limit of 8,192"));
    }

    #[test]
    fn an_edit_goes_back_at_any_size() {
        let back = |width, pixels: &[_]| {
            take_back("a.lmp", &lmp(2, &[1, 255]), &image(width, pixels)).unwrap()
        };
        assert_eq!(back(2, &[shown(1), hidden(255)]), None);
        assert_eq!(back(2, &[[0; 4], shown(9)]), Some(lmp(2, &[255, 9])));
        assert_eq!(back(1, &[shown(1), hidden(255)]), Some(lmp(1, &[1, 255])));
    }

    #[test]
    fn a_picture_of_half_life_has_its_own_palette_and_keeps_it() {
        let file = |pixels: &[u8]| [&lmp(1, pixels)[..], &[2, 0, 1, 2, 3, 4, 5, 6, 0, 0]].concat();
        assert_eq!(pictures("a.lmp", &file(&[1]))[0].1, [4, 5, 6, 255]);
        let edited = image(1, &[[1, 2, 3, 255], [0; 4]]);
        let rewritten = take_back("a.lmp", &file(&[1]), &edited).unwrap();
        assert_eq!(rewritten, Some(file(&[0, 255])));
        assert_eq!(pictures("a.lmp", &[file(&[1]), vec![0; 9]].concat()), []);
    }

    #[test]
    fn withstands_damage() {
        let half_life = [lmp(1, &[1]), counted_palette(2)].concat();
        let samples = [lmp(3, &[7; 6]), half_life];
        mutation::withstands("lmp", fuzzing::quake_assets::lmp, &samples);
    }
}
