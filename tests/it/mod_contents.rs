//! What a mod holds, and what packing must not destroy.

use crate::harness::{World, files};
use crate::samples::cooked::Place;
use crate::samples::cooked_textures::TextureSample;
use crate::samples::iostore::{Container, Encryption};
use crate::samples::packages::Form;
use crate::samples::pictures::{decode_png, encode_png};
use crate::samples::quake_assets::{palette, texture, wad};
use crate::samples::unreal::{Content, KEY, Pak};
use crate::samples::{enpak2, larian, noise, quake};

const PAKS: &str = "G/G/Content/Paks";
const PACK: &str = "pakfs pack mod --base G --force --to";

fn unreal_game(members: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> World {
    let w = World::new();
    w.write(
        &format!("{PAKS}/G-Windows.pak"),
        Pak::new(11, "", members).build(),
    );
    w
}

fn texture_files(format: &str, side: u32) -> Vec<(String, Vec<u8>)> {
    let sample = TextureSample::new(format, side, side, &[Place::Inline]);
    sample.cook(Form::Ue427).named("G/Content/T")
}

fn listed(w: &World, archive: &str) -> Vec<String> {
    let list = w.run(&format!("pakfs list {archive} | LC_ALL=C sort")).ok();
    list.lines().map(String::from).collect()
}

#[test]
fn an_installed_version_of_another_name_takes_nothing_from_the_next() {
    let mut members = texture_files("B8G8R8A8", 4);
    members.extend(["a.ini", "b.ini", "Old/Logo.mp4"].map(|it| (format!("G/{it}"), it.into())));
    let w = unreal_game(&members);
    w.write("mod/G/a.ini", "edited");
    w.write("mod/G/b.ini", "b.ini");
    w.write("mod/G/new.ini", "new");
    w.write("mod/G/Old/.wh.Logo.mp4", "");
    w.write("mod/G/Content/T.uasset.png", encode_png(4, &[7; 64]));
    w.run(&format!("{PACK} {PAKS}/First_P.pak")).ok();
    w.run(&format!("{PACK} Second_P.pak")).ok();
    w.run(&format!("cmp {PAKS}/First_P.pak Second_P.pak")).ok();
}

#[test]
fn the_rest_of_a_package_comes_from_the_mod_that_supplies_it_with_a_warning() {
    let w = unreal_game(&[("G/A.uasset", "game"), ("G/A.ubulk", "game")]);
    let other = Pak::new(11, "", &[("G/A.uasset", "theirs")]);
    w.write(&format!("{PAKS}/~mods/Other_P.pak"), other.build());
    w.write("mod/G/A.ubulk", "mine");
    w.run(&format!("{PACK} Mine_P.pak"))
        .warns("Other_P.pak is a mod, and the patch has 1 file from it: G/A.uasset");
    let expected = files(&[("G/A.uasset", "theirs"), ("G/A.ubulk", "mine")]);
    assert_eq!(w.mounted("Mine_P.pak"), expected);
}

#[test]
fn what_the_game_s_own_patch_supplies_is_left_out_and_named() {
    let w = unreal_game(&[("G/a.ini", "old"), ("G/b.ini", "old")]);
    let patch = Pak::new(11, "", &[("G/a.ini", "patched")]);
    w.write(&format!("{PAKS}/G-Windows_0_P.pak"), patch.build());
    w.write_tree(
        "mod",
        &files(&[("G/a.ini", "patched"), ("G/b.ini", "mine")]),
    );
    w.run(&format!("{PACK} Mine_P.pak"))
        .warns("G-Windows_0_P.pak supplies the same: G/a.ini");
    assert_eq!(listed(&w, "Mine_P.pak"), ["G/b.ini"]);
}

#[test]
fn other_quake_paks_take_nothing_from_a_mod_and_stay_in_its_base() {
    let w = World::new();
    w.write("Q/id1/pak0.pak", quake(&[("gfx/palette.lmp", palette())]));
    w.write("Q/id1/pak1.pak", quake(&[("Maps/a.cfg", "1")]));
    w.write("Q/rogue/pak0.pak", quake(&[("Maps/lava.cfg", "borrowed")]));
    w.write_tree(
        "mod",
        &files(&[("maps/A.CFG", "2"), ("maps/lava.cfg", "borrowed")]),
    );
    w.run("mkdir Q/mine; pakfs pack mod --base Q --to Q/mine/pak1.pak")
        .ok();
    assert_eq!(
        listed(&w, "Q/mine/pak1.pak"),
        ["Maps/a.cfg", "Maps/lava.cfg"]
    );
}

#[test]
fn only_files_are_clutter_and_each_is_named() {
    let w = unreal_game(&[("G/a.ini", "a")]);
    for path in [
        "G/4913/one.wav",
        "G/wall.orig/a.tga",
        "G/a.ini~",
        "G/b.bak",
        ".git/HEAD",
    ] {
        w.write(&format!("mod/{path}"), "x");
    }
    w.run(&format!("{PACK} Mine_P.pak"))
        .warns("left out: .git, G/a.ini~, G/b.bak");
    assert_eq!(
        listed(&w, "Mine_P.pak"),
        ["G/4913/one.wav", "G/wall.orig/a.tga"]
    );
}

#[test]
fn members_keep_the_bytes_of_their_names() {
    let has = |w: &World, archive: &str, name: &[u8]| {
        let bytes = std::fs::read(w.path(archive)).unwrap();
        let stored = [name, b"\0"].concat();
        bytes.windows(stored.len()).any(|window| window == stored)
    };
    let names: [&[u8]; 6] = [
        b"Sound/a",
        b"sound/b",
        b"gfx/caf\xe9",
        b"gfx/\xc3\xa9\x81",
        b"maps/E1",
        b"maps/e1",
    ];
    let w = World::new();
    w.write("pak0.pak", quake(&names.map(|name| (name, "old"))));
    w.write("mod/Sound/b", "new");
    w.run("pakfs pack -q mod --base pak0.pak --whole --to whole.pak")
        .ok();
    for name in names {
        assert!(has(&w, "whole.pak", name), "{}", name.escape_ascii());
    }
    w.run("pakfs pack -q mod --base pak0.pak --to pak1.pak")
        .ok();
    assert!(has(&w, "pak1.pak", b"sound/b"));

    let names = ["Sound/a", "sound/b", "sound/e1", "sound/E1"];
    w.write(
        "unreal.pak",
        Pak::new(8, "", &names.map(|it| (it, "old"))).build(),
    );
    w.run("pakfs pack -q mod --base unreal.pak --whole --to u.pak")
        .ok();
    assert!(names.iter().all(|name| has(&w, "u.pak", name.as_bytes())));

    w.write(
        "en.pak",
        enpak2(&names.map(|it| (it.replace('/', "\\"), "old"))),
    );
    w.run("pakfs pack -q mod --base en.pak --whole --to e.pak")
        .ok();
    assert!(
        ["Sound", "sound", "e1", "E1"]
            .iter()
            .all(|name| has(&w, "e.pak", name.as_bytes()))
    );
}

#[test]
fn an_extracted_folder_of_pictures_is_not_packed_as_a_folder() {
    let w = World::new();
    let lumps = wad("WAD2", &[("wall", b'D', texture("wall", 1))]);
    w.write(
        "a.pak",
        enpak2(&[("gfx\\palette.lmp", palette()), ("gfx\\a.wad", lumps)]),
    );
    w.run("pakfs extract a.pak --convert --to mod; test -d mod/gfx/a.wad.pictures")
        .ok();
    w.run("pakfs pack mod --base a.pak --whole --to b.pak").ok();
    assert!(!w.mount("b.pak").join("gfx/a.wad.pictures").exists());
}

#[test]
fn a_picture_that_is_saved_under_another_name_gets_the_right_one() {
    let w = unreal_game(&texture_files("B8G8R8A8", 4));
    let advice =
        "G/Content/T.png: no game loads this file; to change T.uasset, save over T.uasset.png";
    w.write("mod/G/Content/T.png", encode_png(4, &[7; 64]));
    w.run(&format!("{PACK} Mine_P.pak")).fails(advice);
    w.write("mod/G/Content/Other.png", "a real change");
    w.run(&format!("{PACK} Mine_P.pak")).warns(advice);
}

#[test]
fn transparency_that_the_texture_cannot_hold_is_named() {
    let w = unreal_game(&texture_files("G8", 4));
    w.write("mod/G/Content/T.uasset.png", encode_png(4, &[7; 64]));
    w.run(&format!("{PACK} Mine_P.pak"))
        .warns("T.uasset.png: its transparency is lost");
}

#[test]
fn an_archive_that_cannot_be_opened_is_not_replaced() {
    let w = unreal_game(&[("G/a.ini", noise(1, 9999))]);
    let mut locked = Pak::new(11, "", &[("G/b.ini", "b")]);
    locked.encrypt_index = true;
    w.write("mod/G/a.ini", "mine");
    for path in [&format!("{PAKS}/pakchunk1.pak"), "elsewhere.pak"] {
        w.write(path, locked.build());
        w.run(&format!("{PACK} {path}"))
            .fails("is not replaced")
            .fails("--key");
        assert!(std::fs::read(w.path(path)).unwrap() == locked.build());
        w.run(&format!("rm {path}")).ok();
    }
    w.write("elsewhere.pak", locked.build());
    w.run(&format!("{PACK} elsewhere.pak --key {KEY}")).ok();
}

#[test]
fn what_an_unproved_key_decrypts_replaces_nothing() {
    let w = World::new();
    let mut pak = Pak::new(11, "", &[("G/a.bin", noise(1, 999))]);
    pak.encrypt_data = true;
    w.write("g.pak", pak.build());
    w.write("mod/G/new.txt", "new");
    let wrong = "11".repeat(32);
    w.run(&format!(
        "pakfs pack mod --base g.pak --key {wrong} --whole --force --to g.pak"
    ))
    .fails("key");
    assert!(std::fs::read(w.path("g.pak")).unwrap() == pak.build());
}

#[test]
fn a_package_whose_files_do_not_fit_is_refused() {
    let package = texture_files("G8", 4);
    let (_, uexp) = package
        .iter()
        .find(|(path, _)| path.ends_with("uexp"))
        .unwrap();
    let w = unreal_game(&package);
    for changed in [[&[0], &uexp[..]].concat(), uexp[1..].to_vec()] {
        w.write("mod/G/Content/T.uexp", &changed);
        let lengths = format!(
            "{} bytes, but G/Content/T.uasset states {}",
            changed.len(),
            uexp.len()
        );
        w.run(&format!("{PACK} Mine_P.pak")).fails(&lengths);
    }
    w.run("rm mod/G/Content/T.uexp; touch mod/G/Content/.wh.T.uexp")
        .ok();
    for whole in ["", "--whole"] {
        w.run(&format!("{PACK} Mine_P.pak {whole}"))
            .fails("delete all the files of the package, or none");
    }
    w.run(&format!(
        "touch mod/G/Content/.wh.T.uasset; {PACK} Mine_P.pak"
    ))
    .ok();
}

#[test]
fn an_update_of_the_game_is_neither_undone_in_silence_nor_mixed_with_older_files() {
    let version = |side, text: &str| {
        let mut members = texture_files("G8", side);
        members.extend(["G/edited.ini", "G/touched.ini"].map(|it| (it.into(), text.into())));
        members
    };
    let w = unreal_game(&version(4, "first"));
    w.run(
        "set -e; pakfs mount G m --convert --changes mod; cd m/G
         echo mine >edited.ini; touch touched.ini Content/T.uasset.png; cd ../..; pakfs unmount m
         pakfs mount G m --changes other
         printf x | dd of=m/G/Content/T.uexp conv=notrunc status=none; pakfs unmount m",
    )
    .ok();
    w.write(
        &format!("{PAKS}/G-Windows.pak"),
        Pak::new(11, "", &version(8, "second")).build(),
    );
    w.run(&format!("{PACK} Mine_P.pak"))
        .warns("the game has changed G/edited.ini since you did");
    assert_eq!(listed(&w, "Mine_P.pak"), ["G/edited.ini"]);
    w.run("pakfs pack other --base G --to Other_P.pak")
        .fails("T.uexp: the game has another G/Content/T.uasset");
}

#[test]
fn a_new_folder_with_the_sources_of_the_installed_mod_keeps_them_all() {
    for name in ["Mine_P.pak", "Next_P.pak"] {
        let w = unreal_game(&[("G/a.ini", noise(1, 999)), ("G/b.ini", noise(2, 999))]);
        w.write_tree(
            "sources",
            &files(&[("G/a.ini", "mine"), ("G/new.ini", "new")]),
        );
        w.run(&format!(
            "set -e; pakfs pack sources --base G --to {PAKS}/Mine_P.pak
             pakfs mount G m --changes mod; cp -r sources/G m; echo more >m/G/b.ini; pakfs unmount m
             {PACK} {PAKS}/{name}"
        ))
        .ok();
        assert_eq!(
            listed(&w, &format!("{PAKS}/{name}")),
            ["G/a.ini", "G/b.ini", "G/new.ini"]
        );
    }
}

#[test]
fn an_installed_version_hides_neither_work_nor_an_update() {
    for first in ["First_P.pak", "G-Windows99.pak"] {
        let w = unreal_game(&[("G/a.ini", noise(1, 999)), ("G/gone.ini", noise(2, 999))]);
        w.run(&format!(
            "set -e; pakfs mount G m --changes mod; echo mine | tee m/G/a.ini m/G/new.ini
             rm m/G/gone.ini; pakfs unmount m; {PACK} {PAKS}/{first}"
        ))
        .ok();
        let update = Pak::new(
            11,
            "",
            &[("G/a.ini", noise(3, 999)), ("G/GONE.ini", noise(2, 999))],
        );
        w.write(&format!("{PAKS}/G-Windows.pak"), update.build());
        w.run(&format!("{PACK} Second_P.pak"))
            .warns("the game has changed G/a.ini");
        assert_eq!(listed(&w, "Second_P.pak"), ["G/a.ini", "G/new.ini"]);
        assert_eq!(
            listed(&w, &format!("{PAKS}/G-Windows.pak Second_P.pak")).len(),
            2
        );
    }
}

#[test]
fn the_game_s_own_archives_lose_nothing_to_a_mod() {
    let w = unreal_game(&[("G/a.ini", noise(1, 999)), ("G/b.ini", noise(2, 999))]);
    let patch = Pak::new(11, "", &[("G/a.ini", "patched")]).build();
    w.write(&format!("{PAKS}/G-Windows_0_P.pak"), &patch);
    w.write("mod/G/b.ini", "mine");
    w.run(&format!("{PACK} {PAKS}/G-Windows_0_P.pak"))
        .fails("would take 1 file out");

    w.run(&format!("mv {PAKS}/G-Windows_0_P.pak {PAKS}/Other_P.pak"))
        .ok();
    w.run(&format!("{PACK} {PAKS}/G-Windows.pak --whole"))
        .fails("the files of the mod");
    w.run(&format!("{PACK} copy.pak --whole"))
        .warns("also holds the files of installed mods");
}

#[test]
fn a_container_that_cannot_be_opened_is_not_replaced_through_its_pak() {
    let w = unreal_game(&[("G/a.ini", noise(1, 9999))]);
    let mut container = Container::new(5, "", &[("G/Content/A.uasset", "zen")]);
    container.encryption = Encryption::Ecb;
    for (name, bytes) in container.build().files(&format!("{PAKS}/pakchunk1")) {
        w.write(&name, bytes);
    }
    w.write(
        &format!("{PAKS}/pakchunk1.pak"),
        Pak::new(11, "", &[("G/a.ini", "")]).build(),
    );
    w.write("mod/G/a.ini", "mine");
    w.run(&format!("{PACK} {PAKS}/pakchunk1.pak"))
        .fails("pakchunk1.utoc is not replaced");
}

#[test]
fn a_cut_header_and_a_cut_or_deleted_bulk_file_are_refused() {
    let sample = TextureSample::new("G8", 4, 4, &[Place::Ubulk, Place::Inline]);
    let w = unreal_game(&sample.cook(Form::Ue427).named("G/Content/T"));
    for (name, cause) in [
        ("T.uasset", "cut short"),
        ("T.ubulk", "has 0 bytes"),
        (".wh.T.ubulk", "is deleted"),
    ] {
        w.write(&format!("mod/G/Content/{name}"), "");
        for whole in ["", "--whole"] {
            w.run(&format!("{PACK} Mine_P.pak {whole}")).fails(cause);
        }
        w.run("rm -r mod").ok();
    }
}

#[test]
fn of_two_members_with_one_name_a_whole_archive_serves_the_same() {
    for second in ["R/a.cfg", "R/A.cfg"] {
        let members = [("R/a.cfg", "first"), (second, "second")];
        let for_enpak = members.map(|(path, text)| (path.replace('/', "\\"), text));
        let entries = members.map(|(path, text)| larian::Entry::new(path, larian::STORED, text));
        for archive in [
            quake(&members),
            Pak::new(8, "", &members).build(),
            enpak2(&for_enpak),
            larian::Lspk::new(18, &entries).build(),
        ] {
            let w = World::new();
            w.write("a.pak", archive);
            w.run("mkdir mod; pakfs pack mod --base a.pak --whole --to b.pak")
                .ok();
            assert_eq!(w.mounted("b.pak"), w.mounted("a.pak"));
        }
    }
}

#[test]
fn a_whole_archive_keeps_the_delete_records_of_its_base() {
    let game = [("G/gone", "1"), ("G/back", "2"), ("G/other", "3")];
    let unreal = Pak::new(11, "", &[("G/other", "4")])
        .with("G/gone", Content::Deleted)
        .with("G/back", Content::Deleted);
    let entries = game.map(|(path, text)| larian::Entry::new(path, larian::STORED, text));
    let records = ["G/gone", "G/back"].map(larian::Entry::deletion);
    for (game, patch, old_version) in [
        (Pak::new(11, "", &game).build(), unreal.build(), 5),
        (
            larian::Lspk::new(18, &entries).build(),
            larian::Lspk::new(18, &records).build(),
            13,
        ),
    ] {
        let w = World::new();
        w.write("game.pak", game);
        w.write("patch.pak", patch);
        w.write("mod/G/back", "mine");
        let pack = "pakfs pack mod --base patch.pak --whole --force --to new.pak";
        w.run(pack).ok();
        assert_eq!(listed(&w, "game.pak new.pak"), ["G/back", "G/other"]);
        assert_eq!(w.run("pakfs cat game.pak new.pak G/back").ok(), "mine");
        w.run(&format!("{pack} --pak-version {old_version}"))
            .warns("no longer hide G/gone");
    }
}

#[test]
fn a_whole_archive_names_the_changes_that_other_archives_undo() {
    let w = unreal_game(&["G/a.ini", "G/b.ini", "G/c.ini"].map(|it| (it, "game")));
    let patch = Pak::new(11, "", &[("G/a.ini", "patched")]).with("G/c.ini", Content::Deleted);
    let patch_path = format!("{PAKS}/G-Windows_0_P.pak");
    w.write(&patch_path, patch.build());
    w.write_tree(
        "mod",
        &files(&["G/a.ini", "G/b.ini", "G/c.ini"].map(|it| (it, "mine"))),
    );
    w.run(&format!("{PACK} {PAKS}/G-Windows.pak --whole"))
        .warns("G-Windows_0_P.pak can override your change to G/c.ini, G/a.ini;");

    w.run("rm mod/G/*; touch mod/G/.wh.{a,b}.ini").ok();
    w.run(&format!("{PACK} {patch_path} --whole"))
        .warns(&format!(
            "G/a.ini, G/b.ini: the game will still find it in {PAKS}/G-Windows.pak"
        ));
}

#[test]
fn a_mod_that_only_deletes_is_not_baked_into_the_game() {
    let w = unreal_game(&[("G/a.ini", "a"), ("G/Logo.mp4", "logo")]);
    let other = Pak::new(11, "", &[("G/a.ini", "theirs")]).with("G/Logo.mp4", Content::Deleted);
    w.write(&format!("{PAKS}/~mods/NoLogo_P.pak"), other.build());
    w.write("mod/G/a.ini", "mine");
    w.run(&format!("{PACK} {PAKS}/G-Windows.pak --whole"))
        .fails("the files of the mod");
}

#[test]
fn a_file_or_a_view_of_another_mod_that_was_only_touched_is_named() {
    let w = unreal_game(&[("G/a.ini", noise(1, 9999))]);
    let mut theirs = texture_files("G8", 4);
    theirs.push(("G/a.ini".into(), "theirs".into()));
    let other = Pak::new(11, "", &theirs);
    w.write(&format!("{PAKS}/~mods/Other_P.pak"), other.build());
    w.run(
        "set -e; pakfs mount G m --convert --changes mod
         touch m/G/a.ini m/G/Content/T.uasset.png; pakfs unmount m",
    )
    .ok();
    w.run(&format!("{PACK} Mine_P.pak")).warns(
        "Other_P.pak supplies the same: G/a.ini, G/Content/T.uasset, G/Content/T.uexp; if that is another",
    );
}

#[test]
fn a_new_quake_file_gets_its_folder_as_the_engine_would_ask_for_it() {
    let w = World::new();
    let names: [&[u8]; 4] = [b"Sound/a", b"sound/x/b", b"Maps/a", b"caf\xe9/a"];
    w.write("pak0.pak", quake(&names.map(|name| (name, "old"))));
    let new = ["Sound/new", "Sound/Mine/new", "maps/new", "café/new"];
    w.write_tree("mod", &files(&new.map(|path| (path, "new"))));
    w.run("pakfs pack mod --base pak0.pak --to pak1.pak").ok();
    let pak = std::fs::read(w.path("pak1.pak")).unwrap();
    let table = pak[pak.len() - 4 * 64..].chunks(64);
    let stored = table.filter_map(|entry| entry.split(|&byte| byte == 0).next());
    let expected: [&[u8]; 4] = [b"caf\xe9/new", b"Maps/new", b"sound/new", b"sound/Mine/new"];
    assert_eq!(Vec::from_iter(stored), expected);
}

#[test]
fn a_package_without_its_closing_tag_is_edited_like_any_other() {
    let mut package = texture_files("G8", 4);
    let (_, uexp) = package
        .iter_mut()
        .find(|it| it.0.ends_with("uexp"))
        .unwrap();
    let tagged = uexp.clone();
    uexp.truncate(tagged.len() - 4);
    let w = unreal_game(&package);
    for side in [4, 8] {
        let pixels = vec![255; 4 * side * side];
        w.write(
            "mod/G/Content/T.uasset.png",
            encode_png(side as u32, &pixels),
        );
        w.run(&format!("{PACK} Mine_P.pak")).ok();
        w.run("pakfs cat Mine_P.pak G/Content/T.uasset.png >T.png")
            .ok();
        assert_eq!(
            decode_png(&std::fs::read(w.path("T.png")).unwrap()).2,
            pixels
        );
    }
    w.run("rm -r mod").ok();
    w.write("mod/G/Content/T.uexp", &tagged);
    w.run(&format!("{PACK} Mine_P.pak")).ok();
    w.write(
        "mod/G/Content/T.uexp",
        [&tagged[..tagged.len() - 4], b"more"].concat(),
    );
    w.run(&format!("{PACK} Mine_P.pak")).fails("states");
}
