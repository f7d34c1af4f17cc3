//! Makes a texture from an edited picture, with the original's pixel type, levels and palette.

use super::{HEADER, PALETTE, Texture};
use crate::base::cursor::Cursor;
use crate::base::error::Result;
use crate::base::limits;
use crate::formats::Files;
use crate::formats::view::Picture;
use crate::media::Image;

/// Where the header has the width and the height, which end it.
const SIDES: usize = 8;
const TRANSPARENT_BIT: u16 = 1 << 15;

impl Texture {
    /// The new file, unless it would hold the same picture.
    pub(super) fn take_back(&self, files: &dyn Files, edited: &Image) -> Result<Option<Vec<u8>>> {
        limits::check_sides(edited.width, edited.height)?;
        let old = self.decode(files)?;
        let new = self.as_stored(files, &old, edited)?;
        if new == old {
            return Ok(None);
        }
        let original = files.read(self.file, 0, files.size(self.file))?;
        let mut rest = Cursor::new(&original, "the texture");
        let mut file = rest.take(HEADER)?[..SIDES].to_vec();
        file.extend(new.width.to_le_bytes());
        file.extend(new.height.to_le_bytes());

        // A picture that was shown opaque against its top bits keeps them, while it is opaque.
        let is_opaque = new.pixels().iter().all(|pixel| pixel[3] == 255);
        let keeps_bits = self.levels16 > 0 && is_opaque && self.is_invisible(files)?;
        let kept_bits = if keeps_bits { TRANSPARENT_BIT } else { 0 };
        for level in levels(&new, self.levels16) {
            for &pixel in level.pixels() {
                file.extend((self.format.narrow(pixel) | kept_bits).to_le_bytes());
            }
        }
        take_up_to(&mut rest, 2 * self.pixels_in(self.levels16))?;

        if self.levels8 > 0 {
            let palette = rest.take(PALETTE)?;
            let old_indices = take_up_to(&mut rest, self.pixels_in(self.levels8))?;
            file.extend(palette);
            let table = super::colour_table(palette);
            for (number, level) in levels(&new, self.levels8).enumerate() {
                let mut indices = table.indices(&level);
                if number == 0 {
                    keep_unchanged(&mut indices, old_indices, &old, &new);
                }
                file.extend(indices);
            }
        }
        file.extend(rest.take(rest.remaining())?);
        Ok(Some(file))
    }

    /// What the view of the new file will show.
    fn as_stored(&self, files: &dyn Files, old: &Image, edited: &Image) -> Result<Image> {
        if self.levels16 == 0 {
            let table = super::colour_table(&files.read(self.file, HEADER, PALETTE)?);
            let indices = table.indices(edited);
            return Ok(table.image(edited.width, edited.height, &indices));
        }
        let round = |&pixel| self.format.widen(self.format.narrow(pixel));
        let mut pixels: Vec<_> = edited.pixels().iter().map(round).collect();
        if edited.has_sides_of(old) {
            for (pixel, old) in pixels.iter_mut().zip(old.pixels()) {
                // Editors drop the colour of what is transparent, which the game may still blend.
                if pixel[3] == 0 && old[3] == 0 {
                    *pixel = *old;
                }
            }
        }
        Ok(Image {
            width: edited.width,
            height: edited.height,
            rgba: pixels.into_flattened(),
        })
    }

    /// The pixels in the first `count` levels of the original.
    fn pixels_in(&self, count: u8) -> u64 {
        let side = |side: u32, level| u64::from(side.checked_shr(level).unwrap_or(0).max(1));
        let area = |level| side(self.width, level) * side(self.height, level);
        (0..count.into()).map(area).sum()
    }
}

fn levels(largest: &Image, count: u8) -> impl Iterator<Item = Image> {
    let all = std::iter::once_with(|| largest.clone()).chain(largest.smaller_levels());
    all.take(count.into())
}

/// Smaller levels are made again, so the original may lack them.
fn take_up_to<'a>(rest: &mut Cursor<'a>, len: u64) -> Result<&'a [u8]> {
    rest.take(len.min(rest.remaining()))
}

fn keep_unchanged(indices: &mut [u8], old_indices: &[u8], old: &Image, new: &Image) {
    if !new.has_sides_of(old) {
        return;
    }
    for (at, (index, &old_index)) in indices.iter_mut().zip(old_indices).enumerate() {
        if new.pixels()[at] == old.pixels()[at] {
            *index = old_index;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Textures;
    use super::*;
    use crate::formats::MemoryFiles;
    use crate::formats::converter::{Converter, Edit};
    use crate::samples::Bytes;
    use crate::samples::assets::tf;

    const RED: [u8; 4] = [255, 0, 0, 255];
    const BLUE: [u8; 4] = [0, 0, 255, 255];

    /// The edit is one row.
    fn take_back(original: &[u8], pixels: &[[u8; 4]]) -> Option<Vec<u8>> {
        let files = MemoryFiles::new(&[("a.tf", original)]);
        let edited = Image {
            width: pixels.len() as u32,
            height: 1,
            rgba: pixels.concat(),
        };
        let rewritten = Textures.take_back(&files, files.id("a.tf"), &[Edit::of_image(&edited)]);
        rewritten
            .unwrap()
            .written
            .pop()
            .map(|(_, bytes)| bytes.into())
    }

    /// 2 by 1 in two levels. Its palette is red twice, blue, purple, and then black.
    fn both_chains(words: &[u16], indices: &[u8]) -> Vec<u8> {
        let levels16 = if words.is_empty() { 0 } else { 2 };
        let header = Bytes::default().raw([9, 9, 9, 9, 9, 0, levels16, 2]);
        let palette = [RED, RED, BLUE, [128, 0, 128, 7]].concat();
        let chains = header.u32s(&[2, 1]).u16s(words).padded(palette, 1024);
        chains.raw(indices).raw("tail").0
    }

    #[test]
    fn both_chains_are_made_again_and_all_else_stays() {
        let original = both_chains(&[0xF800; 3], &[1; 3]);
        assert_eq!(take_back(&original, &[RED, [254, 1, 0, 255]]), None);
        let expected = both_chains(&[0xF800, 0x001F, 0x8010], &[1, 2, 3]);
        assert_eq!(take_back(&original, &[RED, BLUE]), Some(expected));
    }

    #[test]
    fn a_texture_with_only_a_palette_keeps_it() {
        let original = both_chains(&[], &[1; 3]);
        assert_eq!(take_back(&original, &[RED, RED]), None);
        let expected = both_chains(&[], &[1, 2, 3]);
        assert_eq!(
            take_back(&original, &[RED, [9, 9, 240, 255]]),
            Some(expected)
        );
    }

    #[test]
    fn transparency_goes_back_inverted_and_the_size_may_change() {
        let original = tf(1, 2, &[0x7C00, 0x8210]);
        assert_eq!(take_back(&original, &[RED, [0; 4]]), None);
        let expected = tf(1, 3, &[0x001F, 0x8000, 0x7C00]);
        assert_eq!(take_back(&original, &[BLUE, [0; 4], RED]), Some(expected));
        assert_eq!(
            take_back(&tf(1, 1, &[0xFC00]), &[BLUE]),
            Some(tf(1, 1, &[0x801F]))
        );
    }
}
