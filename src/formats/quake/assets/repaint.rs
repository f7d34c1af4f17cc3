//! Takes back the pictures of a `.pictures` folder.
//!
//! A picture keeps its size and its palette, so only its indices and its mips are written over.
//! Every other byte of the file stays, and so do the models and the faces that use the picture.

use std::collections::BTreeMap;

use super::asset::Asset;
use super::indexed::{Indexed, Pictures};
use crate::base::error::{Result, fail};
use crate::base::names;
use crate::base::text::counted;
use crate::formats::converter::{Edit, TakenBack, tidy_names};

/// The new indices of each picture that changes, by its place in the folder.
type Changes = BTreeMap<usize, Vec<u8>>;

pub fn take_back(asset: &Asset, mut pictures: Pictures, edits: &[Edit]) -> Result<TakenBack> {
    tidy_names(&mut pictures);
    let mut changes = Changes::new();
    let mut warnings = Vec::new();
    for edit in edits {
        let Some(name) = &edit.picture else {
            fail!(Unsupported, "a model cannot go back; only its pictures can");
        };
        let Ok(place) = pictures.binary_search_by(|(known, _)| names::compare(known, name)) else {
            fail!(
                Unsupported,
                "it has no picture named {name}, and none can be added; save over one that it has"
            );
        };
        let matched = match_colours(asset, &pictures[place].1, edit);
        let (indices, misses) = matched.map_err(|error| error.about(name))?;
        changes.extend(indices.map(|indices| (place, indices)));
        if misses > 0 {
            let pixels = counted(misses, "pixel");
            warnings.push(format!(
                "{name}: its palette has no close colour for {pixels}"
            ));
        }
    }

    let mut rewritten = None;
    if !changes.is_empty() {
        check_shared_pixels(&pictures, &changes)?;
        let mut file = asset.content.read(asset.files)?.to_vec();
        for (&place, indices) in &changes {
            pictures[place]
                .1
                .overwrite(asset.files, indices, &mut file)?;
        }
        rewritten = Some((asset.content.file, file));
    }
    let mut taken = TakenBack::replacing(asset.files, rewritten);
    taken.warnings = warnings;
    Ok(taken)
}

/// Gives the new indices if any differ, and the number of pixels that the palette fits badly.
fn match_colours(
    asset: &Asset,
    picture: &Indexed,
    edit: &Edit,
) -> Result<(Option<Vec<u8>>, usize)> {
    let edited = edit.image()?;
    let (width, height) = (picture.pixels.width, picture.pixels.height);
    if (edited.width, edited.height) != (width, height) {
        fail!(
            Unsupported,
            "the picture is {} by {}, and must keep its size; scale it to {width} by {height}",
            edited.width,
            edited.height
        );
    }
    let misses = picture.colour_table(asset.files)?.count_misses(&edited);
    Ok((picture.changed_indices(asset.files, &edited)?, misses))
}

/// Some tools store equal pictures once. An edit of one must not change another unasked.
fn check_shared_pixels(pictures: &Pictures, changes: &Changes) -> Result<()> {
    for (&place, indices) in changes {
        let (name, picture) = &pictures[place];
        for (other_place, (other_name, other)) in pictures.iter().enumerate() {
            let agrees = || {
                other.pixels.indices == picture.pixels.indices
                    && changes.get(&other_place) == Some(indices)
            };
            if other_place != place && picture.pixels.overlaps(&other.pixels) && !agrees() {
                fail!(
                    Unsupported,
                    "{name} shares its pixels with {other_name}; save the same picture over both"
                );
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::Assets;
    use super::super::testing::*;
    use super::*;
    use crate::formats::converter::{Converter, PICTURES};
    use crate::samples::pictures::encode_png;
    use crate::samples::quake_assets::{
        bsp, counted_palette, hidden, lmp, mdl, shown, sprite, studio, texture, wad,
    };
    use crate::{fuzzing, mutation};

    /// A picture's name, its width and its pixels.
    type Painting<'a> = (&'a str, u32, &'a [[u8; 4]]);

    fn repaint(name: &str, bytes: &[u8], paintings: &[Painting]) -> Result<TakenBack> {
        let edit = |&(name, width, pixels): &Painting| Edit {
            suffix: PICTURES,
            picture: Some(name.into()),
            bytes: encode_png(width, pixels.as_flattened()).into(),
        };
        let edits = Vec::from_iter(paintings.iter().map(edit));
        let files = with_palettes(&[(name, bytes)]);
        Assets::default().take_back(&files, files.id(name), &edits)
    }

    fn repainted(name: &str, bytes: &[u8], paintings: &[Painting]) -> Vec<u8> {
        repaint(name, bytes, paintings)
            .unwrap()
            .written
            .remove(0)
            .1
            .into()
    }

    fn walls(indices: [u8; 3]) -> Vec<u8> {
        let lumps = indices.map(|index| ("Wall", 0x44, texture("Wall", index)));
        wad("WAD2", &lumps)
    }

    #[test]
    fn edits_give_the_file_that_was_made_with_those_pixels() {
        let paintings = [
            ("wall (3).PNG", 8, &[shown(9); 64][..]),
            ("Wall.png", 8, &[shown(7); 64]),
        ];
        let file = repainted("a.wad", &walls([1, 2, 3]), &paintings);
        assert_eq!(file, walls([7, 2, 9]));
        assert!(
            repaint("a.wad", &file, &paintings)
                .unwrap()
                .written
                .is_empty()
        );
    }

    #[test]
    fn each_kind_of_file_changes_only_in_its_pixels() {
        let cases = [
            ("a.mdl", mdl(0), "1.png", 4, 8, 8),
            ("a.mdl", studio(true), "face.bmp.png", 2, 2, 2),
            ("a.spr", sprite(None), "2.png", 1, 1, 1),
            ("a.spr", sprite(Some(3)), "1.png", 1, 1, 1),
            ("a.bsp", bsp(b"BSP2"), "wall.png", 8, 64, 85),
            ("a.bsp", bsp(b"\x1e\0\0\0"), "wall.png", 8, 64, 85),
        ];
        for (name, old, picture, width, area, with_mips) in cases {
            let pixels = vec![shown(1); area];
            let new = repainted(name, &old, &[(picture, width, &pixels)]);
            assert!(pictures(name, &new).contains(&(picture.into(), pixels.concat())));
            let changed = old.iter().zip(&new).filter(|(old, new)| old != new);
            assert_eq!((changed.count(), new.len()), (with_mips, old.len()));
        }
    }

    #[test]
    fn where_the_index_is_alpha_the_alpha_goes_back() {
        let painting = ("0.png", 1, &[[159, 91, 83, 77]][..]);
        let file = repainted("a.spr", &sprite(Some(2)), &[painting]);
        assert_eq!(pictures("a.spr", &file)[0].1, [159, 91, 83, 77]);
    }

    #[test]
    fn the_mean_of_ordinary_colours_does_not_glow() {
        let mut palette = [0; 768];
        palette[3..6].fill(200);
        palette[3 * 240..][..3].fill(100);
        let files = [("a.wad", &walls([1; 3])[..]), ("gfx/palette.lmp", &palette)];
        let files = crate::formats::MemoryFiles::new(&files);
        let stripes = [[0, 0, 0, 255], [200, 200, 200, 255]].repeat(32);
        let edit = Edit {
            suffix: PICTURES,
            picture: Some("wall.png".into()),
            ..Edit::of_image(&image(8, &stripes))
        };
        let taken = Assets::default().take_back(&files, files.id("a.wad"), &[edit]);
        let levels = &taken.unwrap().written[0].1[12 + 40..][..85];
        assert_eq!(levels, [[0, 1].repeat(32), vec![0; 21]].concat());
    }

    #[test]
    fn a_colour_that_a_short_palette_lacks_gets_the_nearest_and_a_warning() {
        let picture = |index| {
            let lump = [lmp(2, &[index, 255]), counted_palette(4)].concat();
            wad("WAD3", &[("a", 0x42, lump)])
        };
        let painting = ("a.png", 2, &[[0, 0, 0, 255], hidden(9)][..]);
        let taken = repaint("a.wad", &picture(0), &[painting]).unwrap();
        assert_eq!(taken.written[0].1, picture(3));
        assert!(taken.warnings[0].ends_with("for 1 pixel"));
    }

    #[test]
    fn a_refusal_says_what_would_do() {
        let refusal = |file: &[u8], painting: Painting| {
            let refused = repaint("a.wad", file, &[painting]).err();
            refused.unwrap().to_string()
        };
        let pixels = &[shown(9); 64][..];
        let mut file = walls([1; 3]);
        assert!(refusal(&file, ("wall.png", 16, pixels)).contains("scale it to 8 by 8"));
        assert!(refusal(&file, ("new.png", 8, pixels)).contains("no picture named new.png"));

        // The last lump is pointed at the first one's bytes.
        let last_entry = file.len() - 32;
        file[last_entry..][..4].copy_from_slice(&12_u32.to_le_bytes());
        assert!(refusal(&file, ("wall.png", 8, pixels)).contains("pixels with Wall (3).png"));
        let both = [("wall.png", 8, pixels), ("wall (3).png", 8, pixels)];
        let file = repainted("a.wad", &file, &both);
        assert_eq!(pictures("a.wad", &file)[2].1, pixels.concat());
    }

    #[test]
    fn withstands_damage() {
        let half_life = [texture("{a", 1), counted_palette(4)].concat();
        let samples = [
            wad("WAD3", &[("{a", 0x43, half_life)]),
            sprite(None),
            mdl(0),
            bsp(b"BSP2"),
        ];
        mutation::withstands("repaint", fuzzing::quake_assets::repaint, &samples);
    }
}
