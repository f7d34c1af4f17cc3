//! What a folder changes in a Quake game, with nothing on disk.

use bytes::Bytes;

use super::jobs::find_changes;
use super::scan::Found;
use super::*;
use crate::formats;
use crate::formats::packing::{Content, InputFile};
use crate::samples::pictures::encode_png;
use crate::samples::quake;
use crate::volume::{Options, Volume};

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

/// The first pak is the game's, and any other is a mod.
fn base(paks: &[&[(&str, &[u8])]]) -> Base {
    let options = Options {
        convert: true,
        keep_rivals: true,
        ..Options::default()
    };
    let named =
        |(number, files): (usize, &&[(&str, &[u8])])| (format!("pak{number}.pak"), quake(files));
    let volume = Volume::in_memory(paks.iter().enumerate().map(named), &options);
    let writer = formats::writers().find(|writer| writer.writes(&volume.archives[0]));
    Base::new(volume, writer.unwrap(), options)
}

fn folder(files: &[(&str, &[u8])]) -> Found {
    let file = |(path, bytes): &(&str, &[u8])| InputFile {
        path: path.to_string(),
        content: Content::Memory(Bytes::copy_from_slice(bytes)),
    };
    Found {
        files: files.iter().map(file).collect(),
        ..Found::default()
    }
}

/// The paths and bytes of the patch, and the report.
fn patch(base: &Base, found: Found) -> (Vec<(String, Vec<u8>)>, Report) {
    let mut report = Report::default();
    let changes = find_changes(base, found, &mut report).unwrap();
    let top = changes.into_patch(&mut report);
    let whole = |file: &InputFile| (file.path.clone(), file.read(0..file.size()).unwrap().into());
    (top.all_files().map(whole).collect(), report)
}

/// Its first colours are these, and the others black.
fn palette(colours: &[[u8; 4]]) -> Vec<u8> {
    let mut bytes = Vec::from_iter(colours.iter().flat_map(|colour| &colour[..3]).copied());
    bytes.resize(768, 0);
    bytes
}

fn lmp(index: u8) -> Vec<u8> {
    vec![1, 0, 0, 0, 1, 0, 0, 0, index]
}

#[test]
fn only_what_the_game_itself_supplies_is_left_out() {
    let base = base(&[
        &[("A/same", b"1"), ("A/other", b"2"), ("A/modded", b"3")],
        &[("A/modded", b"4")],
    ]);
    let files: [(&str, &[u8]); 4] = [
        ("a/SAME", b"1"),
        ("a/OTHER", b"x"),
        ("a/modded", b"4"),
        ("a/B/new", b"y"),
    ];
    let (_, report) = patch(&base, folder(&files));
    assert_eq!(report.changed, ["A/modded", "A/other"]);
    assert_eq!(report.added, ["A/B/new"]);
    assert_eq!(report.left_out, [("a/SAME".to_owned(), "unchanged")]);
}

#[test]
fn a_file_beside_its_whiteout_stays_and_a_folder_s_whiteout_deletes_the_rest() {
    let base = base(&[&[
        ("a/kept", b"1"),
        ("a/b/gone", b"2"),
        ("c", b"3"),
        ("d", b"4"),
    ]]);
    let mut found = folder(&[("a/kept", b"1"), ("c", b"new")]);
    found.folders = vec!["a".into()];
    found.whiteouts = ["a", "c", "D", "never"].map(String::from).into();
    let (_, report) = patch(&base, found);
    assert_eq!(report.changed, ["c"]);
    assert_eq!(report.deleted, ["a/b/gone"]);
}

#[test]
fn a_picture_is_matched_to_the_mod_s_own_palette() {
    let base = base(&[&[
        ("gfx/palette.lmp", &palette(&[RED, BLUE])),
        ("gfx/a.lmp", &lmp(7)),
    ]]);
    let swapped = palette(&[BLUE, RED]);
    let picture = encode_png(1, &RED);
    // A new file makes the converters see another tree than the base's.
    for extra in [&[][..], &[("gfx/0/new", &b"new"[..])]] {
        let files = [
            &[
                ("gfx/palette.lmp", &swapped[..]),
                ("gfx/a.lmp.png", &picture),
            ],
            extra,
        ]
        .concat();
        let (files, _) = patch(&base, folder(&files));
        assert_eq!(files[0], ("gfx/a.lmp".into(), lmp(1)));
    }
}

#[test]
fn an_edit_that_an_installed_mod_shows_already_is_packed_again() {
    let game: [(&str, &[u8]); 2] = [
        ("gfx/palette.lmp", &palette(&[RED, BLUE])),
        ("gfx/a.lmp", &lmp(0)),
    ];
    let picture = encode_png(1, &BLUE);
    let (files, _) = patch(
        &base(&[&game, &[("gfx/a.lmp", &lmp(1))]]),
        folder(&[("gfx/a.lmp.png", &picture)]),
    );
    assert_eq!(files, [("gfx/a.lmp".into(), lmp(1))]);
}

#[test]
fn an_edit_that_the_format_cannot_hold_is_named() {
    let base = base(&[&[
        ("gfx/palette.lmp", &palette(&[RED, BLUE])),
        ("gfx/a.lmp", &lmp(0)),
    ]]);
    let warnings_for = |pixel: [u8; 4]| {
        let (files, report) = patch(&base, folder(&[("gfx/a.lmp.png", &encode_png(1, &pixel))]));
        assert_eq!(files, []);
        report.warnings
    };
    assert!(warnings_for(RED).is_empty());
    assert!(
        matches!(&warnings_for([250, 0, 0, 255])[..], [Warning::EditLost(path)] if path == "gfx/a.lmp.png")
    );
}
