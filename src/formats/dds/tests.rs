use super::*;
use crate::formats::MemoryFiles;
use crate::media::{Image, png_decode};
use crate::samples::cryengine::{bc1, dds_header};
use crate::samples::noise;
use crate::{fuzzing, mutation};

const RED: u16 = 0xF800;
const GREEN: u16 = 0x07E0;
const BLUE: u16 = 0x001F;

fn plan_of(files: &MemoryFiles, name: &str) -> Result<Plan> {
    Textures.plan(files, files.id(name))
}

/// The picture of the first file, and whether it can go back.
fn shown(files: &[(&str, Vec<u8>)]) -> Result<(Image, bool)> {
    let (name, files) = (files[0].0, MemoryFiles::new(files));
    let plan = plan_of(&files, name)?;
    let view = plan.views().next().unwrap();
    let image = png_decode::decode(&view.read(&files, 0..view.size())?.concat())?;
    Ok((image, !plan.editable.is_empty()))
}

fn picture(file: &[u8]) -> Image {
    shown(&[("a.dds", file.to_vec())]).unwrap().0
}

fn taken_back(file: &[u8], edited: &Image) -> Result<Option<Vec<u8>>> {
    let files = MemoryFiles::new(&[("a.dds", file)]);
    let taken = Textures.take_back(&files, files.id("a.dds"), &[Edit::of_image(edited)])?;
    Ok(taken.written.first().map(|(_, bytes)| bytes.to_vec()))
}

fn filled(width: u32, height: u32, pixel: [u8; 4]) -> Image {
    let rgba = pixel.repeat((width * height) as usize);
    Image {
        width,
        height,
        rgba,
    }
}

/// The own file of a texture of 16 by 16 whose two largest levels are parts.
fn split_head() -> Vec<u8> {
    let mut header = dds_header("DXT1", 16, 16, 5, false);
    header[124..].copy_from_slice(b"FYRC");
    [header, bc1(BLUE, 3)].concat()
}

#[test]
fn a_split_texture_shows_its_largest_part_that_is_there() {
    for name in ["a.dds", "a.dds.0"] {
        let files = [
            (name, split_head()),
            ("a.dds.1", bc1(GREEN, 4)),
            ("A.DDS.2", bc1(RED, 16)),
        ];
        let expected = [
            (4, [0, 0, 255, 255]),
            (8, [0, 255, 0, 255]),
            (16, [255, 0, 0, 255]),
        ];
        for (last, (side, pixel)) in expected.into_iter().enumerate() {
            let expected = (filled(side, side, pixel), false);
            assert_eq!(shown(&files[..=last]).unwrap(), expected);
        }
    }
}

#[test]
fn a_cut_file_or_a_part_of_another_texture_gives_no_picture() {
    let cut = [dds_header("DXT1", 16, 16, 5, false), bc1(RED, 3)].concat();
    let error = shown(&[("a.dds", cut)]).unwrap_err();
    assert!(error.to_string().contains("cut short"), "{error}");
    let error = shown(&[("a.dds", split_head()), ("a.dds.2", bc1(RED, 64))]).unwrap_err();
    assert!(error.to_string().contains("another texture"), "{error}");
}

#[test]
fn a_volume_another_format_and_another_kind_of_file_are_passed_over() {
    let mut volume = [dds_header("DXT1", 4, 4, 1, false), bc1(RED, 1)].concat();
    volume[114] = 0x20;
    for file in [volume, dds_header("UYVY", 4, 4, 1, false), b"text".into()] {
        let plan = plan_of(&MemoryFiles::new(&[("a.dds", file)]), "a.dds").unwrap();
        assert_eq!((plan.views().count(), plan.notes.len()), (0, 1));
    }
}

#[test]
fn a_cubes_faces_are_stacked_and_each_goes_back_to_its_own_place() {
    let face = |colour| bc1(colour, 4 + 1 + 1);
    let faces = [RED, GREEN, BLUE, RED, GREEN, BLUE].map(face).concat();
    let cube = [dds_header("DXT1", 6, 6, 3, true), faces].concat();
    let mut image = picture(&cube);
    let colours = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]];
    assert_eq!(
        image.rgba,
        colours.map(|it| it.repeat(36)).concat().repeat(2)
    );

    image.rgba[4 * 36..][..4 * 36].fill(255);
    let changed = taken_back(&cube, &image).unwrap().unwrap();
    assert_eq!((picture(&changed), changed.len()), (image, cube.len()));
    let error = taken_back(&cube, &filled(8, 24, [0; 4])).unwrap_err();
    assert!(error.to_string().contains("6 faces"), "{error}");
}

#[test]
fn each_format_takes_an_edit_and_keeps_its_header_its_other_blocks_and_its_tail() {
    let formats = [
        ("DXT1", 8, [255, 0, 0, 255]),
        ("DXT3", 16, [255, 0, 0, 136]),
        ("DXT5", 16, [255, 0, 0, 100]),
        ("ATI1", 8, [90, 90, 90, 255]),
        ("ATI2", 16, [255, 128, 128, 255]),
        ("BC5S", 16, [0, 128, 128, 255]),
        ("98", 16, [200, 100, 50, 100]),
        ("87", 64, [1, 2, 3, 4]),
    ];
    for (format, block_bytes, paint) in formats {
        let header = dds_header(format, 4, 8, 1, false);
        let file = [&header[..], &noise(1, 2 * block_bytes), b"tail"].concat();
        let mut image = picture(&file);
        assert_eq!(taken_back(&file, &image).unwrap(), None, "{format}");

        image.rgba[..64].copy_from_slice(&paint.repeat(16));
        let changed = taken_back(&file, &image).unwrap().unwrap();
        let untouched = header.len() + block_bytes..;
        assert!(changed.starts_with(&header), "{format}");
        assert_eq!(changed[untouched.clone()], file[untouched], "{format}");
        let mut pairs = picture(&changed).rgba.into_iter().zip(image.rgba);
        assert!(pairs.all(|(a, b)| a.abs_diff(b) <= 2), "{format}");
    }
}

#[test]
fn only_a_dxt1_with_holes_gets_new_ones() {
    let with_holes = [0, 0, 0, 0, 255, 255, 255, 255].to_vec();
    for (blocks, alpha) in [(with_holes, 0), (bc1(RED, 1), 255)] {
        let file = [dds_header("DXT1", 4, 4, 1, false), blocks].concat();
        let mut image = filled(4, 4, [255; 4]);
        image.rgba[3] = 0;
        let changed = picture(&taken_back(&file, &image).unwrap().unwrap());
        assert_eq!((changed.rgba[3], changed.rgba[7]), (alpha, 255));
    }
}

#[test]
fn a_picture_of_another_size_gets_a_header_and_levels_to_match() {
    let file = [dds_header("DXT1", 4, 4, 3, false), bc1(RED, 3)].concat();
    let image = filled(16, 8, [0, 255, 0, 255]);
    let changed = taken_back(&file, &image).unwrap().unwrap();
    let mut header = dds_header("DXT1", 16, 8, 5, false);
    header[20] = 64;
    assert_eq!(changed[..128], header);
    assert_eq!(changed.len(), 128 + 8 * (8 + 2 + 1 + 1 + 1));
    assert_eq!(picture(&changed), image);
    let last = [
        &dds_header("DXT1", 1, 1, 1, false),
        &changed[changed.len() - 8..],
    ]
    .concat();
    assert_eq!(picture(&last).rgba, [0, 255, 0, 255]);

    let error = taken_back(&file, &filled(6, 8, [0; 4])).unwrap_err();
    assert!(error.to_string().contains("divide by 4"), "{error}");
}

#[test]
fn withstands_mutations() {
    let cube = [dds_header("87", 1, 1, 1, true), noise(1, 24)].concat();
    let gloss = [&dds_header("ATI1", 16, 16, 5, false)[4..], &noise(2, 24)].concat();
    let split = [split_head(), gloss].join(fuzzing::NEXT_FILE);
    mutation::withstands("dds", fuzzing::dds, &[cube, split]);
}
