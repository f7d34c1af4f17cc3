//! Quake's `.lmp` pictures: a width, a height and pixels. Tables have the same extension.

use super::indexed::{Indexed, Pixels, Transparency};
use super::palette::Game;
use super::{Asset, no_picture, png_plan};
use crate::base::error::Result;
use crate::formats::converter::Plan;
use crate::formats::{FileRange, Files};
use crate::media::Image;

const HEADER: u64 = 8;

pub fn plan(asset: &Asset) -> Result<Plan> {
    png_plan(open(asset)?)
}

pub fn take_back(asset: &Asset, edited: &Image) -> Result<Option<Vec<u8>>> {
    let picture = open(asset)?.ok_or_else(no_picture)?;
    let Some(indices) = picture.changed_indices(asset.files, edited)? else {
        return Ok(None);
    };
    let sides = [edited.width, edited.height].map(u32::to_le_bytes);
    Ok(Some([sides.as_flattened(), &indices].concat()))
}

/// There is no signature, so only the size tells.
pub fn is_picture(files: &dyn Files, content: FileRange) -> Result<bool> {
    if content.size <= HEADER {
        return Ok(false);
    }
    let [width, height] = content.u32s(files, 0)?;
    Ok(content.size - HEADER == u64::from(width) * u64::from(height))
}

fn open(asset: &Asset) -> Result<Option<Indexed>> {
    let files = asset.files;
    let mut content = asset.content;
    if !is_picture(files, content)? {
        return Ok(None);
    }
    let pixels = Pixels::take_with_sides(files, &mut content)?;
    let palette = asset.palette(Game::Quake)?;
    Ok(palette.map(|palette| pixels.coloured(palette, Transparency::LAST_INDEX)))
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use crate::samples::quake_assets::{hidden, lmp, shown};
    use crate::{fuzzing, mutation};

    #[test]
    fn only_the_right_size_makes_a_picture() {
        let file = lmp(2, &[1, 255]);
        let expected = [shown(1), hidden(255)].concat();
        assert_eq!(pictures("a.LMP", &file), [(".png".into(), expected)]);
        assert_eq!(pictures("a.lmp", &[&file[..], &[0]].concat()), []);
        assert!(refusal("a.lmp", &lmp(8193, &[0; 8193])).contains("limit of 8,192"));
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
    fn withstands_damage() {
        mutation::withstands("lmp", fuzzing::quake_assets::lmp, &[lmp(3, &[7; 6])]);
    }
}
