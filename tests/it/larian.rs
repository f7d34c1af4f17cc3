//! Larian's binary files as XML, and mods for its games.

use std::fs;

use crate::corpus;
use crate::harness::{Files, World, files};
use crate::samples::larian::{Entry, LZ4, Lspk};
use crate::samples::larian_assets::{Lsf, loca};
use crate::samples::larian_modules::{meta, settings};

const ITEM: &str = "Public/Shared/Item.lsf";
const SOURCE: &str = "<save><region id='R'><node id='New'/></region></save>";

pub fn lspk(version: u32, members: &Files) -> Lspk {
    let entry = |(path, bytes): (&String, _)| Entry::new(path, LZ4, bytes);
    Lspk::new(version, &Vec::from_iter(members.iter().map(entry)))
}

pub fn game_files() -> Files {
    files(&[
        (ITEM, Lsf::new(4, 22, "Sword\0").build()),
        (
            "Localization/English/english.loca",
            loca(&[("h1", 1, "Sword")]),
        ),
    ])
}

fn world_with_game(version: u32) -> World {
    let w = World::new();
    let mut game = lspk(version, &game_files());
    game.priority = 20;
    w.write("game/Data/Shared.pak", game.build());
    w.run("mkdir game/Mods").ok();
    w
}

fn lsf_version(w: &World, pak: &str, path: &str) -> u8 {
    w.mounted(pak)[path][4]
}

#[test]
fn the_corpus_has_exactly_the_expected_views_and_they_go_back() {
    let Some(w) = corpus::world() else { return };
    let mut originals = w.tree("corpus/other-assets/larian");
    originals.retain(|path, _| !path.ends_with(".DDS"));
    w.write("a.pak", lspk(18, &originals).build());
    let mut views = w.mounted("a.pak --convert");
    views.retain(|path, _| !originals.contains_key(path));
    let mut expected = w.tree("corpus/other-assets/views");
    expected.remove("wall.mtl.xml");
    assert!(views.keys().eq(expected.keys()));
    for (path, view) in &views {
        assert!(*view == expected[path], "{path}");
    }

    // The modders' sources, and every view with other line ends, say what the originals do.
    for (path, view) in &views {
        let text = str::from_utf8(view).unwrap();
        w.write(&format!("saved/{path}"), text.replace("\r\n", "\n"));
    }
    for folder in ["saved", "corpus/other-assets/edits"] {
        w.run(&format!("pakfs pack {folder} --base a.pak --to b.pak"))
            .fails("nothing in it differs");
    }

    // Each is also the source of a new file, in an archive of its own game.
    for folder in ["views", "edits"] {
        for (path, source) in w.tree(&format!("corpus/other-assets/{folder}")) {
            let is_old = ["v1-", "v2-", "v3-"].iter().any(|it| path.contains(it));
            let version = if is_old { 13 } else { 18 };
            if expected.contains_key(&path) {
                w.write(&format!("{folder}{version}/{path}"), source);
            }
        }
        for version in [13, 18] {
            let name = format!("{folder}{version}");
            let options = format!("--format larian --pak-version {version}");
            w.run(&format!("pakfs pack {name} --to {name}.pak {options}"))
                .ok();
            let made = w.mounted(&format!("{name}.pak --convert"));
            for path in w.tree(&name).keys() {
                assert!(made[path] == expected[path], "{name}/{path}");
                if let Some(loca) = path.strip_suffix(".xml") {
                    assert!(made[loca] == originals[loca], "{name}/{loca}");
                }
            }
        }
    }
}

#[test]
fn edits_and_new_sources_go_into_a_mod_that_follows_its_game_and_wins() {
    for (game, version, new_lsf) in [(13, 13, 3), (16, 18, 7)] {
        let w = world_with_game(game);
        w.mount("game m --convert --changes mod");
        w.run("sed -i s/Sword/Axe/ m/Public/Shared/*.lsx m/Localization/English/*.xml")
            .ok();
        w.write("m/Public/Shared/New.LSF.lsx", SOURCE);
        w.write("m/Public/Shared/Plain.lsx", SOURCE);
        w.run("pakfs unmount m").ok();
        let pak = "game/Mods/A.pak";
        for _ in 0..2 {
            let packed = w.run(&format!("pakfs pack mod --base game --to {pak} --force"));
            assert_eq!(packed.ok(), "");
        }

        assert_eq!(
            w.run(&format!("pakfs list {pak}")).ok(),
            "Localization/English/english.loca\nPublic/Shared/Item.lsf\n\
             Public/Shared/New.LSF\nPublic/Shared/Plain.lsx\n"
        );
        let info = w.run(&format!("pakfs info --json {pak}")).json();
        assert_eq!(info[0]["version"], version);
        assert_eq!(lsf_version(&w, pak, ITEM), 4);
        assert_eq!(lsf_version(&w, pak, "Public/Shared/New.LSF"), new_lsf);
        let shown = w.mounted("game --convert");
        assert!(String::from_utf8_lossy(&shown[&format!("{ITEM}.lsx")]).contains("\"Axe\""));
        assert_eq!(
            shown["Localization/English/english.loca"],
            loca(&[("h1", 1, "Axe")])
        );
    }
}

#[test]
fn every_mistake_gets_its_file_and_line_and_nothing_is_written() {
    let w = world_with_game(18);
    w.write(&format!("mod/{ITEM}.lsx"), "<save>\n<regoin/></save>");
    let pack = "pakfs pack mod --base game --to a.pak";
    w.run(pack)
        .fails("Item.lsf.lsx: this view cannot go back: line 2: an element <regoin>");
    w.write("mod/a.loca.xml", "\n\n<!DOCTYPE a SYSTEM 'a.dtd'><a/>");
    w.run(pack)
        .fails("a.loca.xml: this view cannot go back: line 3");
    assert!(!w.path("a.pak").exists());
}

#[test]
fn a_source_beside_its_product_must_agree_with_it() {
    let w = world_with_game(18);
    w.run("pakfs extract game --convert --to work").ok();
    let pack = "pakfs pack work --format larian --to a.pak --force";
    w.run(pack).ok();
    assert_eq!(w.mounted("a.pak"), game_files());
    w.run(&format!("sed -i s/Sword/Axe/ work/{ITEM}.lsx")).ok();
    w.run(pack).fails("Item.lsf is there as well, and differs");
}

#[test]
fn a_module_needs_its_line_in_the_settings() {
    let w = world_with_game(18);
    w.write("mod/Mods/Any/meta.lsx", meta("ab-12"));
    w.write("mod/Public/Any/a.txt", "");
    let pack = "pakfs pack mod --format larian --to game/Mods/Any.pak --force";
    w.run(pack).warns("ModuleShortDesc that has Folder \"Any\"");
    let listing = settings(&["AB-12"], &[]);
    w.write("game/PlayerProfiles/Public/modsettings.lsx", listing);
    assert_eq!(w.run(pack).exits(0, "").stderr(), "");
}

#[test]
fn names_keep_their_bytes_and_a_deletion_needs_a_whole_archive() {
    let w = World::new();
    let entries = [
        Entry::deletion("gone"),
        Entry::new("Public\\a", LZ4, "a"),
        Entry::new("PUBLIC/b", LZ4, "b"),
        Entry::new("Public/c", LZ4, "c"),
    ];
    w.write("base.pak", Lspk::new(18, &entries).build());
    w.write("mod/Public/a", "new");
    w.mount("base.pak m --changes mod");
    w.run("rm m/Public/c && pakfs unmount m").ok();
    let pack = "pakfs pack mod --base base.pak --to new.pak";
    w.run(pack).fails("--whole");
    w.run(&format!("{pack} --whole")).ok();

    let archive = fs::read(w.path("new.pak")).unwrap();
    let table = lz4_flex::block::decompress(&archive[40 + 2 * 64 + 8..], 3 * 272).unwrap();
    assert!(table.starts_with(b"PUBLIC/b\0") && table[272..].starts_with(b"Public\\a\0"));
    assert!(table[2 * 272..].starts_with(b"gone\0"));
}

#[test]
fn an_archive_that_would_need_parts_is_refused_at_once() {
    let w = World::new();
    w.write_at("mod/a.bk2", 1 << 30, "x");
    w.run("pakfs pack mod --format larian --pak-version 13 --to a.pak")
        .fails("a.bk2: with this file the archive reaches 1 GiB");
}
