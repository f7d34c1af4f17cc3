//! Quake II's `.wal` textures.

use super::indexed::{Indexed, Pixels, Transparency};
use super::palette::Game;
use super::{Asset, no_picture, png_plan};
use crate::base::error::{Result, fail};
use crate::formats::converter::Plan;
use crate::formats::view::Picture;
use crate::formats::{FileRange, Files};
use crate::media::Image;

const HEADER: u32 = 100;
/// Where the width, the height and the offsets of the levels are.
const GEOMETRY: usize = 32;
const LEVELS: usize = 4;

pub fn plan(asset: &Asset) -> Result<Plan> {
    png_plan(coloured(asset, pixels(asset.files, asset.content)?)?)
}

/// The largest level.
pub fn pixels(files: &dyn Files, content: FileRange) -> Result<Pixels> {
    let [width, height, offset] = content.u32s(files, GEOMETRY as u64)?;
    if offset < HEADER {
        fail!(Damaged, "the texture's pixels start inside its header");
    }
    Pixels::take(&mut content.after(offset.into())?, width, height)
}

/// `None` if the palette is missing.
pub fn coloured(asset: &Asset, pixels: Pixels) -> Result<Option<Indexed>> {
    let palette = asset.palette(Game::Quake2)?;
    Ok(palette.map(|palette| pixels.coloured(palette, Transparency::LAST_INDEX)))
}

pub fn take_back(asset: &Asset, edited: &Image) -> Result<Option<Vec<u8>>> {
    let files = asset.files;
    let picture = coloured(asset, pixels(files, asset.content)?)?.ok_or_else(no_picture)?;
    let Some(indices) = picture.changed_indices(files, edited)? else {
        return Ok(None);
    };
    let table = picture.colour_table(files)?;
    let largest = table.image(edited.width, edited.height, &indices);
    let mut levels = vec![indices];
    for mip in largest.smaller_levels().take(LEVELS - 1) {
        levels.push(table.indices(&mip));
    }
    if (edited.width, edited.height) == (picture.width(), picture.height()) {
        overwrite_levels(files, asset.content, edited, &levels).map(Some)
    } else {
        lay_out_anew(files, asset.content, edited, &levels).map(Some)
    }
}

/// Changes nothing but pixels. Some tools leave out the smaller levels, and so does this then.
fn overwrite_levels(
    files: &dyn Files,
    content: FileRange,
    edited: &Image,
    levels: &[Vec<u8>],
) -> Result<Vec<u8>> {
    let offsets: [u32; LEVELS] = content.u32s(files, GEOMETRY as u64 + 8)?;
    let mut file = content.read(files)?.to_vec();
    let mut end = HEADER as usize;
    for (number, level) in levels.iter().enumerate() {
        let start = offsets[number] as usize;
        let is_stored = start >= end && edited.width.min(edited.height) >> number > 0;
        if is_stored && let Some(place) = file.get_mut(start..start + level.len()) {
            place.copy_from_slice(level);
            end = start + level.len();
        }
    }
    Ok(file)
}

fn lay_out_anew(
    files: &dyn Files,
    content: FileRange,
    edited: &Image,
    levels: &[Vec<u8>],
) -> Result<Vec<u8>> {
    let Image { width, height, .. } = *edited;
    if width % 8 != 0 || height % 8 != 0 {
        fail!(
            Unsupported,
            "the picture is {width} by {height}, and the sides of a .wal must be multiples of 8"
        );
    }
    let mut file = content.part(0, HEADER.into())?.read(files)?.to_vec();
    let mut geometry = vec![width, height];
    for level in levels {
        geometry.push(file.len() as u32);
        file.extend(level);
    }
    let geometry: Vec<u8> = geometry.into_iter().flat_map(u32::to_le_bytes).collect();
    file[GEOMETRY..][..geometry.len()].copy_from_slice(&geometry);
    Ok(file)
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
