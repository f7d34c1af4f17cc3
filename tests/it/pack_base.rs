//! `pakfs pack --base`

use crate::harness::server::Server;
use crate::harness::{World, files};
use crate::samples::assets::{cff, tf};
use crate::samples::other_paks::popcap;
use crate::samples::pictures::encode_png;
use crate::samples::unreal::{KEY, Pak};
use crate::samples::{enpak2, quake};

const PAKS: &str = "Foo/Foo/Content/Paks";
const PACK: &str = "pakfs pack mod --base Foo --to Mine_P.pak --force";

/// An Unreal game in `Foo`, of one pak.
fn unreal_game(adjust: impl FnOnce(&mut Pak)) -> World {
    let members = [
        ("Config/Game.ini", "[Sea]"),
        ("Content/Brig.uasset", "header"),
        ("Content/Brig.uexp", "exports"),
        ("Content/Brig.ubulk", "bulk"),
        ("Content/Movies/Logo.mp4", "logo"),
        ("Content/Movies/Old/Intro.mp4", "intro"),
        ("Content/notes.bak", "the game's"),
    ];
    let mut pak = Pak::new(11, "Zstd", &members);
    pak.mount_point = "../../../Foo/";
    adjust(&mut pak);
    let w = World::new();
    w.write(&format!("{PAKS}/pakchunk0.pak"), pak.build());
    w
}

#[track_caller]
fn assert_silent(w: &World, line: &str) {
    assert_eq!(w.run(line).exits(0, "").stderr(), "");
}

fn listed(w: &World, archives: &str) -> Vec<String> {
    let list = w
        .run(&format!("pakfs list {archives} | LC_ALL=C sort"))
        .ok();
    list.lines().map(String::from).collect()
}

fn contains(w: &World, file: &str, bytes: &[u8]) -> bool {
    let all = std::fs::read(w.path(file)).unwrap();
    all.windows(bytes.len()).any(|window| window == bytes)
}

#[test]
fn a_patch_has_what_differs_and_the_rest_of_its_packages_in_the_bases_spelling() {
    let w = unreal_game(|pak| pak.encrypt_index = true);
    let changes = files(&[
        ("foo/CONFIG/Game.ini", "[Sea]"),
        ("foo/content/BRIG.uexp", "Exports"),
        ("foo/content/movies/New/Mine.mp4", "mine"),
    ]);
    w.write_tree("mod", &changes);
    w.run(PACK).fails("--key");
    assert_silent(&w, &format!("{PACK} --key {KEY}"));
    let expected = files(&[
        ("Foo/Content/Brig.uasset", "header"),
        ("Foo/Content/Brig.uexp", "Exports"),
        ("Foo/Content/Brig.ubulk", "bulk"),
        ("Foo/Content/Movies/New/Mine.mp4", "mine"),
    ]);
    assert_eq!(w.mounted("Mine_P.pak"), expected);
}

#[test]
fn the_base_gives_version_and_compression_unless_flags_do() {
    for (base, codec, flags, version, codecs) in [
        (3, "", "", 3, "none"),
        (7, "Zlib", "", 7, "zlib"),
        (12, "Zstd", "", 11, "zlib"),
        (11, "Zstd", "--pak-version 9 --compress none", 9, "none"),
    ] {
        let w = unreal_game(|pak| (pak.version, pak.codec) = (base, codec));
        w.write("mod/Foo/Config/Game.ini", "[Sea]\n".repeat(50));
        assert_silent(&w, &format!("{PACK} {flags}"));
        assert_eq!(
            w.run("pakfs info Mine_P.pak --json").json()[0]["version"],
            version
        );
        assert_eq!(
            w.run("pakfs list Mine_P.pak --json").json()[0]["codec"],
            codecs
        );
    }

    let w = unreal_game(|pak| (pak.version, pak.is_8a) = (8, true));
    w.write("mod/Foo/Config/Game.ini", "new");
    assert_silent(&w, PACK);
    // Only the place of the magic number tells 8a from 8b.
    let pak = std::fs::read(w.path("Mine_P.pak")).unwrap();
    assert_eq!(pak[pak.len() - 172..][..5], [0xE1, 0x12, 0x6F, 0x5A, 8]);
    w.run(&format!("{PACK} --pak-version 11"))
        .warns("loads none newer");
}

#[test]
fn the_mount_point_is_the_bases_as_far_as_the_paths_allow() {
    let w = unreal_game(|_| {});
    w.write("mod/Foo/Config/Game.ini", "new");
    w.run(PACK).ok();
    assert!(contains(&w, "Mine_P.pak", b"../../../Foo/\0"));

    let deeper = format!("{PACK} --mount-point ../../../Foo/Config");
    w.run(&deeper).ok();
    assert!(contains(&w, "Mine_P.pak", b"../../../Foo/Config/\0"));
    assert_eq!(listed(&w, "Mine_P.pak"), ["Foo/Config/Game.ini"]);

    w.write("mod/Engine/a", "");
    w.run(&deeper)
        .fails("Engine/a: this path of the game lies outside");
    w.run(PACK).ok();
    assert!(contains(&w, "Mine_P.pak", b"../../../\0"));
    assert_eq!(
        listed(&w, "Mine_P.pak"),
        ["Engine/a", "Foo/Config/Game.ini"]
    );
}

#[test]
fn whiteouts_and_opaque_folders_become_delete_records_from_version_6_on() {
    let w = unreal_game(|_| {});
    let changes = files(&[
        ("Foo/.wh.Config", ""),
        ("Foo/Content/.wh.BRIG.UASSET", ""),
        ("Foo/Content/.wh.never-there", ""),
        ("Foo/Content/Movies/.wh..wh..opq", ""),
        ("Foo/Content/Movies/Logo.mp4", "logo"),
    ]);
    w.write_tree("mod", &changes);
    let mut left = listed(&w, "Foo");
    left.retain(|path| !path.ends_with("Game.ini") && !path.ends_with("Intro.mp4"));
    for version in ["6", "8a", "9", "10", "11"] {
        assert_silent(&w, &format!("{PACK} --pak-version {version}"));
        w.run("pakfs verify Mine_P.pak").ok();
        assert_eq!(listed(&w, "Foo Mine_P.pak"), left);
    }
    w.run(&format!("{PACK} --pak-version 5"))
        .fails("(2 deletions in all); --whole");
    assert_silent(&w, &format!("{PACK} --pak-version 5 --whole"));
    assert_eq!(listed(&w, "Mine_P.pak"), left);
}

#[test]
fn a_new_folder_in_place_of_another_spellings_link_deletes_nothing() {
    let w = unreal_game(|_| {});
    w.write("mod/Foo/CONTENT/.wh..wh..opq", "");
    w.write("mod/Foo/CONTENT/Movies/.wh..wh..opq", "");
    w.write("mod/Foo/CONTENT/Movies/New.mp4", "new");
    assert_silent(&w, PACK);
    let count = |archives| listed(&w, archives).len();
    assert_eq!(count("Foo Mine_P.pak"), count("Foo") + 1);
}

#[test]
fn a_whole_archive_equals_what_the_mount_shows() {
    let w = World::new();
    let paths = [
        "a/kept", "a/gone", "a/moved", "a/file", "b/c/d", "e/f", "g/h",
    ];
    w.write("pak0.pak", quake(&paths.map(|path| (path, path))));
    w.run(
        "set -e; pakfs mount pak0.pak tree --changes mod
         cd tree; touch a/kept; mv a/moved a/here; rm -r a/gone a/file b e g
         mkdir a/file b; echo 1 >a/file/now; echo 2 >b/new; echo 3 >g",
    )
    .ok();
    w.run("pakfs pack mod --base pak0.pak --to pak1.pak")
        .fails("--whole");
    assert_silent(&w, "pakfs pack mod --base pak0.pak --whole --to new.pak");
    assert_eq!(w.mounted("new.pak"), w.tree("tree"));
}

#[test]
fn editors_leftovers_are_left_out_unless_the_game_has_them() {
    let w = unreal_game(|_| {});
    w.write("mod/Foo/Content/notes.bak", "mine");
    w.write("mod/Foo/Config/.Game.ini.swp", "swap");
    w.write("mod/.Trash-1000/files/a", "trash");
    w.run("ln -s Game.ini mod/Foo/Config/GAME.INI~").ok();
    w.run(PACK).warns("3 backup or temporary files left out");
    assert_eq!(listed(&w, "Mine_P.pak"), ["Foo/Content/notes.bak"]);
}

#[test]
fn packing_again_keeps_the_changes_that_are_installed() {
    let w = unreal_game(|_| {});
    w.write("mod/Foo/Config/Game.ini", "[Sea]");
    w.run(PACK).fails("nothing in it differs from the base");

    w.write("mod/Foo/Config/Game.ini", "first");
    w.run(&format!("{PACK} && mv Mine_P.pak {PAKS}")).ok();
    w.write("mod/Foo/Config/Other.ini", "second");
    w.run(PACK).warns("an earlier version of this patch");
    assert_eq!(
        listed(&w, "Mine_P.pak"),
        ["Foo/Config/Game.ini", "Foo/Config/Other.ini"]
    );
}

#[test]
fn only_a_whole_archive_may_replace_its_base() {
    let w = World::new();
    w.write("a.pak", enpak2(&[(&b"R\\t\x81r"[..], "1"), (b"R\\b", "2")]));
    w.write("mod/R/b", "new");
    let pack = "pakfs pack mod --base a.pak --encoding cp850 --force --to";
    w.run(&format!("{pack} b.pak"))
        .warns("not known to load an extra archive");
    w.run(&format!("{pack} a.pak"))
        .fails("would replace its own base");
    assert_silent(&w, &format!("{pack} a.pak --whole"));
    assert_eq!(w.run("pakfs info a.pak --json").json()[0]["version"], 2);
    assert_eq!(
        w.mounted("a.pak --encoding cp850"),
        files(&[("R/tür", "1"), ("R/b", "new")])
    );
}

#[test]
fn it_warns_where_an_unreal_game_would_not_use_the_patch() {
    let w = unreal_game(|_| {});
    w.write("deep/Config/Game.ini", "mine");
    w.run("pakfs pack deep --base Foo --to Deep_P.pak")
        .warns("and the base has Foo/Config/Game.ini");

    w.write("mod/Foo/Config/Game.ini", "mine");
    w.run("pakfs pack mod --base Foo --to Mine.pak")
        .warns("pakchunk0.pak, whose files the game will use instead; rename it Mine_P.pak");
    let patch = Pak::new(11, "", &[("Foo/Config/Game.ini", "theirs")]);
    w.write(&format!("{PAKS}/a_2_P.pak"), patch.build());
    w.run(PACK).warns("name it Mine_2_P.pak");
    // A deletion needs more than a tie.
    w.write("gone/Foo/.wh.Config", "");
    w.run("pakfs pack gone --base Foo --to z_2_P.pak")
        .warns("name it z_3_P.pak");

    let winner = "pakfs pack mod --base Foo --to Mine_2_P.pak --force";
    assert_silent(&w, winner);
    w.write(&format!("{PAKS}/pakchunk0.sig"), "signature");
    w.run(winner).warns("pakchunk0.pak is signed");
}

#[test]
fn it_warns_where_quake_would_not_use_the_patch() {
    let w = World::new();
    w.write("Quake/id1/pak0.pak", quake(&[("gfx/a", "the largest")]));
    w.write("Quake/id1/pak1.pak", quake(&[("gfx/a", "1")]));
    w.write("mod/gfx/a", "2");
    w.run("mkdir Quake/mine").ok();
    let pack = |name| format!("pakfs pack mod --base Quake --to {name}");
    for (name, warning) in [
        ("mine.pak", "and so on; rename it pak2.pak"),
        ("PAK2.PAK", "and so on; rename it pak2.pak"),
        ("pak3.pak", "first missing number; rename it pak2.pak"),
        ("pak0.pak", "loses to Quake/id1/pak1.pak"),
    ] {
        w.run(&pack(name)).warns(warning);
    }
    assert_silent(&w, &pack("pak2.pak"));
    assert_silent(&w, &pack("Quake/mine/pak0.pak"));
    w.run(&pack("Quake/mine/pak0.pak --force"))
        .warns("Quake/mine/pak0.pak: taken for an earlier");
    w.run(&pack("Quake/id1/pak0.pak --force"))
        .fails("would replace its own base");
    w.write("Quake/id1/pak5.pak", quake(&[("b", "")]));
    w.run(&format!("rm -r Quake/mine; {}", pack("pak6.pak")))
        .warns("close the gaps");
}

#[test]
fn a_patch_is_not_written_over_one_of_the_games_own_archives() {
    let w = World::new();
    let own = quake(&[("maps/e2m1", "1"), ("maps/e2m2", "2"), ("gfx/a", "3")]);
    w.write("Quake/id1/pak0.pak", quake(&[("gfx/a", "0".repeat(999))]));
    w.write("Quake/id1/pak1.pak", &own);
    w.write("mod/gfx/a", "mine");
    w.run("pakfs pack mod --base Quake --to Quake/id1/pak1.pak --force")
        .fails("would take 2 files out of the game");
    assert!(std::fs::read(w.path("Quake/id1/pak1.pak")).unwrap() == own);
}

#[test]
fn a_base_that_cannot_be_written_is_only_copied_into_another_format() {
    let w = World::new();
    w.write("base.pak", popcap(&[("a/kept", "1")]));
    w.run("pakfs mount base.pak m --changes mod")
        .warns("there is no writer for the format popcap");
    w.write("m/a/new", "2");
    let pack = "pakfs pack mod --base base.pak --to new.pak --force";
    w.run(pack)
        .fails("reads the format popcap, but does not write it");
    w.run(&format!("{pack} --format quake"))
        .fails("the base has no quake archive");
    w.run("pakfs pack mod --base base.pak --whole --format zip --to base.pak --force")
        .fails("the base has no zip archive");
    assert_silent(&w, &format!("{pack} --format quake --whole"));
    assert_eq!(
        w.mounted("new.pak"),
        files(&[("a/kept", "1"), ("a/new", "2")])
    );
}

#[test]
fn the_base_may_be_on_a_server() {
    let w = World::new();
    let members = [("Foo/a.uasset", "header"), ("Foo/a.uexp", "exports")];
    let server = Server::start(Pak::new(11, "Zlib", &members).build());
    w.write("mod/Foo/a.uexp", "Exports");
    assert_silent(
        &w,
        &format!("pakfs pack mod --base {} --to a_P.pak", server.url),
    );
    assert_eq!(
        w.mounted("a_P.pak"),
        files(&[members[0], ("Foo/a.uexp", "Exports")])
    );
}

fn game_with_views() -> World {
    let w = World::new();
    let members = [
        ("R\\hull.tf", tf(0, 2, &[0x001F, 0x07E0])),
        ("R\\brig.cff", cff(13, "hull.tf")),
    ];
    w.write("a.pak", enpak2(&members));
    w
}

const PACK_WHOLE: &str = "pakfs pack mod --base a.pak --whole --to b.pak --force";
const RED_AND_WHITE: [u8; 8] = [255, 0, 0, 255, 255, 255, 255, 255];

#[test]
fn an_edited_picture_goes_back_and_untouched_views_are_dropped() {
    let w = game_with_views();
    w.run("pakfs extract a.pak --convert --to mod").ok();
    w.run("pakfs pack mod --format enpak2 --to c.pak")
        .warns("2 files named like a view");
    assert_silent(&w, PACK_WHOLE);
    let mut expected = w.mounted("a.pak");
    assert_eq!(w.mounted("b.pak"), expected);

    w.write("mod/R/hull.tf.png", encode_png(2, &RED_AND_WHITE));
    assert_silent(&w, PACK_WHOLE);
    expected.insert("R/hull.tf".into(), tf(0, 2, &[0xF800, 0xFFFF]));
    assert_eq!(w.mounted("b.pak"), expected);
}

#[test]
fn each_view_that_cannot_go_back_is_refused_by_name() {
    let w = game_with_views();
    let picture = encode_png(2, &RED_AND_WHITE);
    w.write("mod/R/brig.cff.glb", "edited");
    w.write("mod/R/new.tf.png", &picture);
    w.write("mod/R/hull.tf.png", &picture[..picture.len() - 20]);
    w.run(PACK_WHOLE)
        .fails("R/brig.cff.glb: this view cannot go back: a view of this kind")
        .fails("R/new.tf.png: this view cannot go back: the base has no such view")
        .fails("R/hull.tf.png: this view cannot go back: it is not a whole");

    w.write("mod/R/hull.tf.png", b"\xFF\xD8\xFF\xE0");
    w.run(PACK_WHOLE).fails("it is a JPEG");

    w.run("rm mod/R/*").ok();
    w.write("mod/R/hull.tf.png", &picture);
    w.write("mod/R/hull.tf", tf(0, 1, &[0]));
    w.run(PACK_WHOLE)
        .fails("R/hull.tf was changed or deleted as well");
    assert!(!w.path("b.pak").exists());
}

#[test]
fn a_whole_archive_beside_the_old_one_deletes_nothing() {
    let w = unreal_game(|_| {});
    w.write("mod/Foo/Config/.wh.Game.ini", "");
    let whole = "pakfs pack mod --base Foo --whole --force --to";
    assert_silent(&w, &format!("{whole} elsewhere.pak"));
    w.run(&format!("{whole} {PAKS}/extra.pak"))
        .warns("Game.ini: the game will still find it in");
    let in_place = format!("rm {PAKS}/extra.pak; {whole} {PAKS}/pakchunk0.pak");
    assert_silent(&w, &in_place);
}

#[test]
fn with_no_format_the_message_offers_a_base_too() {
    let w = World::new();
    w.run("mkdir mod; pakfs pack mod --to a.pak")
        .exits(2, "--base");
}

#[test]
fn a_numbered_bulk_file_goes_with_its_package() {
    let w = World::new();
    let game = [
        ("Foo/Content/A.001.ubulk", "bulk"),
        ("Foo/Content/A.uasset", "header"),
    ];
    w.write("game/base.pak", Pak::new(11, "", &game).build());
    for (changed, _) in game {
        w.run("rm -rf mod Mine_P.pak").ok();
        w.write(&format!("mod/{changed}"), "changed");
        w.run("pakfs pack mod --base game --to Mine_P.pak").ok();
        let listed = w.run("pakfs list Mine_P.pak").stdout();
        assert_eq!(listed, "Foo/Content/A.001.ubulk\nFoo/Content/A.uasset\n");
    }
}
