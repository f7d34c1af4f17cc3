//! Quake II's `.wal` textures.

use super::asset::Asset;
use super::indexed::{Indexed, Pixels, Transparency};
use super::palette::Game;
use crate::base::error::{Result, fail};
use crate::media::Image;

const HEADER: u32 = 100;
/// Where the header has the width, the height and the offsets of the four levels.
const LAYOUT: usize = 32;

pub fn pixels(asset: &Asset) -> Result<Pixels> {
    Pixels::of_texture(asset.content, HEADER, asset.u32s(LAYOUT as u64)?)
}

/// `None` if the palette is missing.
pub fn open(asset: &Asset) -> Result<Option<Indexed>> {
    let pixels = pixels(asset)?;
    let palette = asset.palette(Game::Quake2)?;
    Ok(palette.map(|palette| pixels.coloured(palette, Transparency::LAST_INDEX)))
}

/// The file with an edited copy of its `picture`, or `None` if no pixel changes.
pub fn take_back(asset: &Asset, picture: &Indexed, edited: &Image) -> Result<Option<Vec<u8>>> {
    let Some(indices) = picture.changed_indices(asset.files, edited)? else {
        return Ok(None);
    };
    let mut file = asset.content.read(asset.files)?.to_vec();
    let Image { width, height, .. } = *edited;
    if (width, height) == (picture.pixels.width, picture.pixels.height) {
        picture.overwrite(asset.files, &indices, &mut file)?;
        return Ok(Some(file));
    }
    if width % 8 != 0 || height % 8 != 0 {
        fail!(
            Unsupported,
            "the picture is {width} by {height}, and the sides of a .wal must be multiples of 8, \
             such as {} by {}",
            width.next_multiple_of(8),
            height.next_multiple_of(8)
        );
    }
    file.truncate(HEADER as usize);
    let mips = picture.make_mips(asset.files, width, &indices)?;
    let mut layout = vec![width, height];
    for level in std::iter::once(indices).chain(mips) {
        layout.push(file.len() as u32);
        file.extend(level);
    }
    let layout: Vec<u8> = layout.into_iter().flat_map(u32::to_le_bytes).collect();
    file[LAYOUT..][..layout.len()].copy_from_slice(&layout);
    Ok(Some(file))
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use crate::samples::quake_assets::{shown, wal};
    use crate::{fuzzing, mutation};

    #[test]
    fn an_edit_makes_every_level_again_and_keeps_the_header() {
        let back = |side: u32, index| {
            let edited = image(side, &vec![shown(index); (side * side) as usize]);
            take_back("a.wal", &wal(8, 5), &edited)
        };
        assert_eq!(back(8, 5).unwrap(), None);
        assert_eq!(back(8, 6).unwrap(), Some(wal(8, 6)));
        assert_eq!(back(16, 7).unwrap(), Some(wal(16, 7)));
        assert!(
            back(9, 7)
                .unwrap_err()
                .to_string()
                .contains("multiples of 8")
        );
    }

    #[test]
    fn the_colour_of_holes_does_not_reach_the_smaller_levels() {
        let mut pixels = [shown(40); 64];
        pixels[0] = [0; 4];
        let mut expected = wal(8, 40);
        expected[100] = 255;
        let rewritten = take_back("a.wal", &wal(8, 5), &image(8, &pixels));
        assert_eq!(rewritten.unwrap(), Some(expected));
    }

    #[test]
    fn withstands_damage() {
        mutation::withstands("wal", fuzzing::quake_assets::wal, &[wal(8, 5)]);
    }
}
