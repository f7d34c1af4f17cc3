//! The three steps for an installed game: `games`, `edit`, and `pack --install`.

use crate::harness::{World, files};
use crate::samples::unreal::{KEY, Pak};
use crate::samples::{enpak2, noise, quake};

const STEAM: &str = ".local/share/Steam";
const FLATPAK: &str = ".var/app/com.valvesoftware.Steam/.local/share/Steam";

fn world() -> World {
    let w = World::new();
    w.write("bin/xdg-open", "#!/bin/sh\n");
    w.run("chmod +x bin/xdg-open").ok();
    w
}

/// Gives the game's folder.
fn add_to_steam(w: &World, library: &str, id: u32, name: &str) -> String {
    let manifest =
        format!(r#""AppState" {{ "appid" "{id}" "name" "{name}" "installdir" "G{id}" }}"#);
    w.write(
        &format!("{library}/steamapps/appmanifest_{id}.acf"),
        manifest,
    );
    format!("{library}/steamapps/common/G{id}")
}

fn unreal_pak() -> Pak {
    Pak::new(
        11,
        "",
        &[("G/a.ini", noise(1, 999)), ("G/b.ini", noise(2, 999))],
    )
}

/// The paths that installing the folder prints, from the home.
#[track_caller]
fn install(w: &World, folder: &str) -> Vec<String> {
    let ran = w.run(&format!("pakfs pack {folder} --install"));
    let printed = ran
        .exits(0, "to take the mod out of the game, delete")
        .stdout();
    let home = w.path("").display().to_string();
    printed
        .lines()
        .map(|line| line.replace(&home, ""))
        .collect()
}

#[test]
fn games_are_found_in_every_library_and_a_damaged_one_costs_only_itself() {
    let w = world();
    let libraries = [w.path("disk"), w.path("unplugged")].map(|it| it.display().to_string());
    let [disk, unplugged] = &libraries;
    let list = format!(
        r#""libraryfolders" {{ "0" {{ "path" "{disk}" }} "1" {{ "path" "{unplugged}" }} }}"#
    );
    w.write(&format!("{STEAM}/steamapps/libraryfolders.vdf"), list);
    w.write(
        &format!("{STEAM}/steamapps/appmanifest_9.acf"),
        "\"AppState\" { \"appid",
    );
    let first = add_to_steam(&w, STEAM, 1, "Quake");
    w.write(&format!("{first}/Id1/PAK0.PAK"), quake(&[("one", "")]));
    let second = add_to_steam(&w, "disk", 2, "Quake II");
    w.write(&format!("{second}/baseq2/pak0.pak"), quake(&[("two", "")]));
    let third = add_to_steam(&w, FLATPAK, 3, "Pal\u{1b}world");
    w.write(
        &format!("{third}/Pal/Content/Paks/Pal.pak"),
        unreal_pak().build(),
    );
    let soundtrack = add_to_steam(&w, STEAM, 4, "Palworld's music");
    w.write(&format!("{soundtrack}/a/b/c/deep.pak"), quake(&[("a", "")]));

    let games = w.run("pakfs games --json 2>/dev/null").json();
    let rows = games
        .iter()
        .map(|it| format!("{} {}", it["id"], it["format"]));
    assert_eq!(
        Vec::from_iter(rows),
        ["3 \"unreal\"", "1 \"quake\"", "2 \"quake\""]
    );
    assert_eq!(games[2]["folder"], w.path(&second).display().to_string());
    assert_eq!(games[2]["name"], "Quake II");
    assert!(
        !w.run("pakfs games")
            .warns("appmanifest_9")
            .contains('\u{1b}')
    );

    for (name, file) in [
        ("QUAKE", "one"),
        ("'e i'", "two"),
        ("2", "two"),
        ("world", "G/a.ini"),
    ] {
        assert!(
            w.run(&format!("pakfs list -q steam:{name}"))
                .ok()
                .starts_with(file),
            "{name}"
        );
    }
    w.run("pakfs list steam:qua")
        .fails("fits Quake (steam:1), and Quake II (steam:2)");
    w.run("pakfs list steam:doom").fails("`pakfs games` lists");
}

#[test]
fn a_game_is_edited_installed_and_edited_again_with_only_its_folder() {
    let w = world();
    let game = add_to_steam(&w, STEAM, 7, "Foo");
    let paks = format!("{game}/G/Content/Paks");
    let locked = Pak {
        encrypt_index: true,
        ..unreal_pak()
    };
    w.write(&format!("{paks}/G.pak"), locked.build());
    w.write("key", KEY);
    let point = w
        .run("pakfs edit steam:foo --key-file key")
        .warns("Mods/G7 --install");
    w.run("echo first >Paks/G7/G/a.ini").ok();
    assert_eq!(install(&w, "Mods/G7"), [format!("{paks}/~mods/G7_P.pak")]);

    // The game's folder has changed, and its mount is still the one that is being edited.
    for again in [
        "open steam:foo",
        "edit -q steam:7",
        "edit -q Mods/G7",
        "edit -q Paks/G7",
    ] {
        assert_eq!(w.run(&format!("pakfs {again}")).ok(), point);
    }
    w.run("pakfs unmount steam:foo; pakfs edit Mods/G7; echo second >Paks/G7/G/b.ini")
        .ok();
    let rival = Pak::new(11, "", &[("G/b.ini", "theirs")]);
    w.write(&format!("{paks}/Other_2_P.pak"), rival.build());
    assert_eq!(install(&w, "Paks/G7"), [format!("{paks}/~mods/G7_2_P.pak")]);
    assert_eq!(w.run(&format!("ls {paks}/~mods")).ok(), "G7_2_P.pak\n");
    let expected = files(&[("G/a.ini", "first\n"), ("G/b.ini", "second\n")]);
    assert_eq!(w.mounted(&format!("{game} --key-file key")), expected);

    w.run("pakfs pack Mods/G7 --to Copy_9_P.pak").ok();
    assert_eq!(w.mounted("Copy_9_P.pak"), expected);
}

#[test]
fn installing_replaces_only_what_came_from_the_same_folder() {
    let w = world();
    w.write("Q/id1/PAK0.PAK", quake(&[("a", "game")]));
    w.write("Q/id1/PAK1.PAK", quake(&[("b", "game")]));
    w.write("one/a", "one");
    w.write("two/b", "two");
    let base = "--base Q/id1/PAK0.PAK";
    assert_eq!(install(&w, &format!("one {base}")), ["Q/id1/pak2.pak"]);
    assert_eq!(install(&w, "two --base Q"), ["Q/id1/pak3.pak"]);
    assert_eq!(install(&w, "one --base Q"), ["Q/id1/pak2.pak"]);

    w.write("Q/id1/pak2.pak", quake(&[("c", "someone else's")]));
    assert_eq!(install(&w, "one --base Q"), ["Q/id1/pak4.pak"]);
    let expected = files(&[("a", "one"), ("b", "two"), ("c", "someone else's")]);
    assert_eq!(w.mounted("Q"), expected);
}

#[test]
fn installing_a_quake_mod_again_finds_no_gap_in_the_numbers() {
    let w = world();
    w.write("Q/id1/pak0.pak", quake(&[("a", "game")]));
    w.write("one/a", "one");
    w.write("two/b", "two");
    for folder in ["one", "two", "one", "two"] {
        let line = format!("pakfs pack {folder} --base Q --install 2>&1");
        let printed = w.run(&line).ok();
        assert!(!printed.contains("would not load"), "{printed}");
    }
}

#[test]
fn a_copy_of_an_installed_mod_takes_nothing_from_its_earlier_version() {
    let w = world();
    let font = |header: &str, rest: &str| {
        [
            ("G/Content/F.uasset", header.to_owned()),
            ("G/Content/F.ubulk", rest.to_owned()),
        ]
    };
    let game = Pak::new(11, "", &font("the game's header", "the game's data"));
    w.write("Foo/G/Content/Paks/G.pak", game.build());
    w.write("mod/G/Content/F.ubulk", "first data");
    install(&w, "mod --base Foo");

    w.run("rm mod/G/Content/F.ubulk").ok();
    w.write("mod/G/Content/F.uasset", "second header");
    w.run("pakfs pack mod --base Foo --to Copy_P.pak").ok();
    let data = w.run("pakfs cat Copy_P.pak G/Content/F.ubulk").ok();
    assert_eq!(data, "the game's data");
}

#[test]
fn each_kind_of_game_gets_its_mod_where_it_loads_it() {
    let prefix = "steamapps/compatdata/1086940/pfx";
    let proton = format!("{prefix}/drive_c/users/steamuser/AppData/Local");
    let larian = "Larian Studios/Baldur's Gate 3/Mods/mod.pak";
    let divinity = "steamapps/compatdata/435150/pfx";
    let documents = "drive_c/users/steamuser/Documents/Larian Studios";
    let of_divinity =
        format!("{divinity}/{documents}/Divinity Original Sin 2 Definitive Edition/Mods/mod.pak");
    let game = "steamapps/common/G";
    for (archive, format, exists, expected) in [
        (
            "baseq3/zzz.pk3",
            "zip",
            "",
            format!("{game}/baseq3/z_mod.pk3"),
        ),
        (
            "base/zzz.pk4",
            "zip",
            "",
            format!("{game}/base/zzz_z_mod.pk4"),
        ),
        (
            "Game/GameData.pak",
            "zip",
            "",
            format!("{game}/Game/zz_mod.pak"),
        ),
        (
            "assets/packed.pak",
            "starbound",
            "",
            format!("{game}/mods/mod.pak"),
        ),
        (
            "Data/Shared.pak",
            "larian",
            prefix,
            format!("{proton}/{larian}"),
        ),
        (
            "Data/Shared.pak",
            "larian",
            "steamapps/common/G/bin",
            format!(".local/share/{larian}"),
        ),
        (
            "Data/Shared.pak",
            "larian --pak-version 13",
            divinity,
            of_divinity,
        ),
    ] {
        let w = world();
        w.write("files/Public/Shared/a.txt", "game");
        w.write("mod/Public/Shared/a.txt", "mine");
        w.write(&format!("./{exists}/bg3"), "");
        w.run(&format!(
            "mkdir -p $(dirname {game}/{archive}); pakfs pack -q files --format {format} --to {game}/{archive}"
        ))
        .ok();
        for _ in 0..2 {
            assert_eq!(install(&w, &format!("mod --base {game}")), [&*expected]);
        }
        assert_eq!(
            w.run(&format!("pakfs cat \"{expected}\" Public/Shared/a.txt"))
                .ok(),
            "mine"
        );
    }
}

#[test]
fn a_mod_of_kingdom_come_gets_a_manifest_and_an_archive_for_each_place() {
    let w = world();
    w.write("tables/Libs/a.xml", "game");
    w.write("texts/text.xml", "game");
    w.write("mod2/Libs/a.xml", "mine");
    w.write("mod2/Localization/English/text.xml", "mine");
    w.run(
        "set -e; mkdir -p K/Data K/Localization; pakfs pack -q tables --format zip --to K/Data/Tables.pak
         pakfs pack -q texts --format zip --to K/Localization/English_xml.pak",
    )
    .ok();
    let names = [
        "Data/mod_c.pak",
        "Localization/English_xml.pak",
        "mod.manifest",
    ];
    assert_eq!(
        install(&w, "mod2 --base K"),
        names.map(|it| format!("K/Mods/mod_c/{it}"))
    );
    let expected = [
        ("Libs/a.xml", "mine"),
        ("Localization/English/text.xml", "mine"),
    ];
    assert_eq!(w.mounted("K"), files(&expected));

    w.run("rm -r mod2/Localization; echo >>K/Mods/mod_c/mod.manifest")
        .ok();
    assert_eq!(install(&w, "mod2 --base K").len(), 2);
    assert!(!w.path("K/Mods/mod_c").join(names[1]).exists());
}

#[test]
fn where_a_game_has_no_place_for_mods_it_says_what_to_do() {
    let w = world();
    w.write("a.pak", enpak2(&[("R\\a", "game")]));
    w.write("b.pak", unreal_pak().build());
    w.write("mod/R/a", "mine");
    w.run("pakfs pack mod --base a.pak --install")
        .fails("--whole --to");
    w.run("pakfs pack mod --base b.pak --install")
        .fails("not in the folder Content/Paks");
    w.run("pakfs pack mod --install")
        .exits(2, "no record of a game");
}

#[test]
fn the_command_that_edit_advises_works() {
    for (name, archive, path, flags) in [
        ("a.pak", enpak2(&[("R\\a", "game")]), "R/a", "--whole --to"),
        ("b.pak", unreal_pak().build(), "G/a.ini", "b_P.pak"),
        ("pak0.pak", quake(&[("a", "game")]), "a", "--install"),
    ] {
        let w = world();
        w.write(name, archive);
        let edited = w.run(&format!("echo mine >$(pakfs edit {name})/{path}"));
        let advice = edited.exits(0, flags).stderr();
        let packed = w.run(advice.split('`').nth(1).unwrap());
        assert!(!packed.exits(0, "").stderr().contains("warning"));
    }
}

#[test]
fn one_of_several_archives_is_replaced_only_by_its_own_files() {
    let w = world();
    w.write("A S/geometry.pak", enpak2(&[("R\\ship", "game")]));
    w.write("A S/texture.pak", enpak2(&[("R\\hull", "game")]));
    let original = w.tree("A S")["texture.pak"].clone();
    w.run("pakfs edit 'A S'").warns("--base");
    let merge = "pakfs pack Mods/A?S --whole --force --to 'A S/texture.pak'";
    for (text, refused) in [("1", merge), ("2", "pakfs pack Paks/A?S/R --install")] {
        w.write("Paks/A S/R/hull", text);
        let message = w.run(refused).fails("keep the original").stderr();
        let commands = Vec::from_iter(message.split('`').skip(1).step_by(2));
        w.run(commands[0]);
        assert_eq!(w.run(commands[1]).exits(0, "").stderr(), "");
        assert_eq!(w.mounted("'A S/texture.pak'"), files(&[("R/hull", text)]));
        assert_eq!(
            std::fs::read(w.path("Mods/A S-texture.pak")).unwrap(),
            original
        );
    }
    w.run("pakfs pack Mods/Nope --install")
        .exits(2, "no such folder; the mods in progress are");
}

#[test]
fn a_copy_of_a_folder_is_another_mod_and_a_renamed_one_is_the_same() {
    let w = world();
    w.write("Q/id1/pak0.pak", quake(&[("a", "game")]));
    w.write("one/a", "one");
    assert_eq!(install(&w, "one --base Q"), ["Q/id1/pak1.pak"]);
    w.run("cp -r one two; mv two/a two/b").ok();
    for _ in 0..2 {
        assert_eq!(install(&w, "two --base Q"), ["Q/id1/pak2.pak"]);
    }
    w.run("mv one three").ok();
    assert_eq!(install(&w, "three --base Q"), ["Q/id1/pak1.pak"]);

    w.run("rm three/a; pakfs pack three --base Q --install")
        .fails("still in the game; to take it out, delete")
        .fails("Q/id1/pak1.pak");
}

#[test]
fn a_mod_of_which_one_file_was_removed_is_installed_again() {
    let Some(w) = crate::corpus::world() else {
        return;
    };
    w.run("cp -rL corpus/iostore/ue58-game G; chmod -R u+w G")
        .ok();
    w.write("mod/new.ini", "new");
    let installed = install(&w, "mod --base G");
    assert_eq!(installed.len(), 3);
    for path in &installed {
        std::fs::remove_file(w.path(path)).unwrap();
        assert_eq!(install(&w, "mod --base G"), installed);
    }
}

#[test]
fn two_games_of_one_name_do_not_share_a_folder_of_changes() {
    let w = world();
    for game in ["a", "b", "a"] {
        w.write(&format!("{game}/pak0.pak"), quake(&[("file", "")]));
        w.run(&format!(
            "set -e; cd $(pakfs edit {game}/pak0.pak); echo {game} >>file; cd; pakfs unmount pak0"
        ))
        .ok();
    }
    assert_eq!(
        w.run("cat Mods/pak0/file 'Mods/pak0 (2)/file'").ok(),
        "a\na\nb\n"
    );
}

/// A zenity that logs its arguments, and gives `answer`. Its progress dialog stays, or is cancelled.
fn stand_in_for_zenity(w: &mut World, answer: &str, progress: &str) {
    w.env.push(("DISPLAY", "none".into()));
    let script = format!(
        "#!/bin/sh\nprintf '%s\\n' \"$@\" >>~/dialog.log\n\
         case $1 in --progress) {progress};; esac\necho '{answer}'\n"
    );
    w.write("bin/zenity", script);
    w.run("chmod +x bin/zenity").ok();
}

#[test]
fn the_desktop_goes_on_without_a_bad_archive_and_shows_the_result_as_plain_text() {
    let mut w = world();
    stand_in_for_zenity(&mut w, "", "exec cat >/dev/null");
    w.write("<b>&/id1/pak0.pak", quake(&[("a", "game")]));
    w.write("<b>&/id1/cut.pak", &quake(&[("a", "game")])[..20]);
    w.run("set -e; pakfs edit '<b>&'; mkdir 'Paks/<b>&/new'; echo mine >'Paks/<b>&/a'")
        .ok();
    w.run("pakfs desktop install-mod 'Paks/<b>&/new'").ok();
    assert_eq!(w.run("pakfs cat '<b>&/id1/pak1.pak' a").ok(), "mine\n");
    w.run("pakfs desktop install-mod bin").fails("is no mod");
    let shown = w.run("cat dialog.log").ok();
    for text in ["Go on without", "&lt;b&gt;&amp;/id1/pak1.pak", "--error"] {
        assert!(shown.contains(text), "{shown}");
    }
    assert!(!shown.contains("<b>"), "{shown}");
}

#[test]
fn cancelling_the_progress_dialog_installs_nothing() {
    let mut w = world();
    stand_in_for_zenity(&mut w, "", "exit 1");
    w.write("Q/id1/pak0.pak", quake(&[("a", "game")]));
    // Opening a pipe waits for a writer, so the work cannot end before it is cancelled.
    w.run("set -e; pakfs edit Q; echo mine >Paks/Q/a; pakfs unmount Q; mkfifo pipe")
        .ok();
    let installed = format!(
        r#"s|"installed": {{}}|"installed": {{"{}": "{}"}}|"#,
        w.path("pipe").display(),
        "0".repeat(64)
    );
    w.run(&format!("sed -i '{installed}' Mods/Q/.pakfs.json"))
        .ok();
    assert_eq!(
        w.run("pakfs desktop install-mod Mods/Q; echo $?").stdout(),
        "143\n"
    );
    assert_eq!(w.run("ls -A Q/id1").ok(), "pak0.pak\n");
}

#[test]
fn the_desktop_asks_for_mappings_only_where_a_game_needs_them() {
    let Some(mut w) = crate::corpus::world() else {
        return;
    };
    w.write("bin/xdg-open", "#!/bin/sh\n");
    let mappings = w.run("chmod +x bin/xdg-open; cp corpus/unreal-properties/mappings/ue5.8-v4-zstandard.usmap m.usmap; realpath m.usmap").ok();
    stand_in_for_zenity(&mut w, mappings.trim(), ":");
    w.run("set -e; pakfs edit corpus/iostore/ue58-game --changes mod; pakfs unmount ue58-game; pakfs edit mod").ok();
    assert_eq!(w.run("grep -c -- --file-selection dialog.log").ok(), "1\n");
    assert!(w.run("cat mod/.pakfs.json").ok().contains("m.usmap"));
}
