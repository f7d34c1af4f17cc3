//! Which family of archives a game's folder stands for, and in which order the other games load.

use serde_json::json;

use crate::harness::{World, files};
use crate::samples::larian::{self, Lspk};
use crate::samples::larian_modules::{meta, settings};
use crate::samples::other_paks::{chromium, popcap, starbound};
use crate::samples::unreal::Pak;
use crate::samples::zip::{STORED, zip};
use crate::samples::{noise, quake};

/// The archives under `folder`, from the first that is loaded to the last.
fn load_order(w: &World, folder: &str) -> Vec<String> {
    let log = w.run(&format!("pakfs list -v {folder}")).stderr();
    let loaded = log.lines().filter(|line| line.ends_with(": 1 member"));
    let path = |line: &str| line.split(": ").nth(1).unwrap().replacen("game/", "", 1);
    loaded.map(path).collect()
}

fn write_zips(w: &World, paths: &[&str]) {
    for path in paths {
        w.write(&format!("game/{path}"), zip(STORED, &[("shared", path)]));
    }
}

#[test]
fn id_tech_loads_the_base_game_first_and_names_as_plain_text() {
    let w = World::new();
    let order = [
        "baseq3/pak0.pk3",
        "baseq3/PAK10.PK3",
        "baseq3/pak2.pk3",
        "alpha/zza.pk4",
        "alpha/zz_a.pk3",
    ];
    write_zips(&w, &order);
    assert_eq!(load_order(&w, "game"), order);
}

#[test]
fn doom_3_puts_an_underscore_before_the_letters() {
    let w = World::new();
    let order = ["base/pak000.pk4", "base/zz_a.pk4", "base/ZZA.pk4"];
    write_zips(&w, &order);
    assert_eq!(load_order(&w, "game"), order);
}

#[test]
fn id_tech_shows_the_base_game_alone_where_it_has_several_mods() {
    let w = World::new();
    write_zips(
        &w,
        &["baseq3/pak0.pk3", "missionpack/pak0.pk3", "my mod/z.pk3"],
    );
    let ran = w.run("pakfs cat game shared");
    assert_eq!(
        ran.warns("left out: missionpack, my mod;"),
        "baseq3/pak0.pk3"
    );
    let warning = ran.stderr();
    let (_, command) = warning.split_once("run: pakfs mount ").unwrap();
    assert_eq!(w.mounted(command.trim())["shared"], b"missionpack/pak0.pk3");
    assert_eq!(w.run("pakfs list game --no-merge").ok().lines().count(), 3);
}

#[test]
fn id_tech_serves_the_last_of_two_entries_with_one_name() {
    let w = World::new();
    for (name, served, other) in [
        ("a.pk3", "2", "1"),
        ("a.PK4", "2", "1"),
        ("a.pak", "1", "2"),
    ] {
        w.write(name, zip(STORED, &[("x.cfg", "1"), ("x.cfg", "2")]));
        let expected = files(&[("x.cfg", served), ("x (2).cfg", other)]);
        assert_eq!(w.mounted(name), expected, "{name}");
    }
}

#[test]
fn the_paks_of_unreals_other_programs_are_no_part_of_the_game() {
    let w = World::new();
    let pak = |version, content: &str| Pak::new(version, "", &[("Base.ini", content)]).build();
    w.write("game/Foo/Content/Paks/a.pak", pak(8, "game"));
    let reporter = "game/Engine/Programs/CrashReportClient/Content/Paks/CrashReportClient.pak";
    w.write(reporter, pak(11, &"reporter".repeat(99)));
    let browser = "game/Engine/Binaries/ThirdParty/CEF3/Win64";
    w.write(
        &format!("{browser}/de.pak"),
        chromium(5, &[(1, noise(1, 9))], &[]),
    );
    w.write(&format!("{browser}/empty.pak"), "");
    let ran = w.run("pakfs cat game Base.ini");
    assert_eq!((ran.ok(), ran.stderr()), ("game".into(), String::new()));

    w.write("mod/Base.ini", "mod");
    w.run("pakfs pack mod --base game --to mod_P.pak").ok();
    assert_eq!(w.run("pakfs info --json mod_P.pak").json()[0]["version"], 8);
    assert_eq!(w.run("pakfs list game/Engine/Programs").ok(), "Base.ini\n");
}

#[test]
fn kingdom_come_loads_its_patches_by_number_and_its_mods_by_id() {
    let w = World::new();
    let order = [
        "Data/Tables.pak",
        "Engine/engine.pak",
        "Data/patch/patch_010300.pak",
        "Data/patch/ipl_patch_010700.pak",
        "Data/patch/ipl_patch_010700b.pak",
        "Data/patch/patch_010800.pak",
        "Mods/Long Bows/Data/a.pak",
        "Mods/By folder/Data/a.pak",
    ];
    write_zips(&w, &order);
    write_zips(&w, &["Mods/Off/Data/a.pak", "Mods/Broken/Data/a.pak"]);
    w.write(
        "game/Mods/Long Bows/Mod.manifest",
        "<a><modid>bows</modid></a>",
    );
    w.write("game/Mods/Broken/mod.manifest", "<a><modid>broken_id</a>");
    w.write("game/Mods/mod_order.txt", "bows\nbroken_id\nby folder\n");
    assert_eq!(load_order(&w, "game"), order);
    w.run("pakfs list game")
        .exits(0, "Broken/mod.manifest: it is not valid XML")
        .warns("does not name: Broken, Off");
}

#[test]
fn each_of_kingdom_comes_languages_has_a_folder() {
    let w = World::new();
    let winners = [
        ("Czech", "localization/czech-part0.pak"),
        ("English", "Localization/patch/ipl_english_patch_010900.pak"),
        ("German", "Mods/a/Localization/german_xml.pak"),
    ];
    write_zips(&w, &winners.map(|(_, path)| path));
    write_zips(
        &w,
        &[
            "Localization/English_xml.pak",
            "Localization/IPL_German.pak",
        ],
    );
    let expected =
        winners.map(|(language, path)| (format!("Localization/{language}/shared"), path));
    assert_eq!(w.mounted("game"), files(&expected));
}

#[test]
fn kingdom_come_loads_its_mods_last_and_by_their_list_if_there_is_one() {
    let w = World::new();
    let by_name = [
        "Data/data2.pak",
        "Data/data10.pak",
        "Sounds/a.pak",
        "Mods/a/Data/z.pak",
        "Mods/B mod/Data/a.pak",
        "Mods/c/Data/a.pak",
    ];
    write_zips(&w, &by_name);
    assert_eq!(load_order(&w, "game"), by_name);

    w.write(
        "game/Mods/Mod_Order.txt",
        "\u{feff}c\r\n\r\n#a\r\nb mod \r\n",
    );
    let listed = [0, 1, 2, 5, 4].map(|at| by_name[at]);
    assert_eq!(load_order(&w, "game"), listed);
    assert_eq!(load_order(&w, "game/Mods"), listed[3..]);
    w.run("pakfs list game").warns("skipping 1 archive");
    assert_eq!(w.run("pakfs list game/Mods/a").ok(), "shared\n");
}

#[test]
fn a_cryengine_level_keeps_its_folder() {
    let w = World::new();
    write_zips(
        &w,
        &[
            "Data/a.pak",
            "Data/Levels/one/level.pak",
            "Data/Levels/mp/two/level.pak",
        ],
    );
    let paths: Vec<String> = w.mounted("game").into_keys().collect();
    assert_eq!(
        paths,
        ["Levels/mp/two/shared", "Levels/one/shared", "shared"]
    );
}

#[test]
fn larian_loads_by_priority_and_a_delete_record_hides_a_file() {
    let w = World::new();
    let file = |path: &str| larian::Entry::new(path, larian::LZ4, path);
    let mut patch = Lspk::new(18, &[file("new"), larian::Entry::deletion("old")]);
    patch.priority = 30;
    w.write("game/a.pak", patch.build());
    w.write("game/b.pak", Lspk::new(18, &[file("kept")]).build());
    w.write("game/c.pak", Lspk::new(13, &[file("old")]).build());
    assert_eq!(load_order(&w, "game"), ["b.pak", "c.pak", "a.pak"]);
    let expected = files(&[("kept", "kept"), ("new", "new")]);
    assert_eq!(w.mounted("game"), expected);
}

#[test]
fn larians_settings_order_the_modules_and_turn_the_others_off() {
    let w = World::new();
    let write = |name: &str, priority, member: &str, uuid: &str| {
        let mut pak = Lspk::new(18, &[larian::Entry::new(member, larian::LZ4, meta(uuid))]);
        pak.priority = priority;
        w.write(&format!("game/{name}"), pak.build());
    };
    let (base, first, second) = ("Data/Shared.pak", "Mods/z.pak", "Mods/a.pak");
    let (off, always_on) = ("Mods/off.pak", "Mods/override.pak");
    write(base, 0, "Mods/Shared/meta.lsx", "unlisted");
    write(first, 21, "Mods/Z/meta.lsx", "ab-1");
    write(second, 0, "Mods/A/meta.lsx", "ab-2");
    write(off, 0, "Mods/Off/meta.lsx", "ab-3");
    write(always_on, 0, "Public/a.txt", "");
    let by_header = [base, second, off, always_on, first];
    assert_eq!(load_order(&w, "game"), by_header);

    let listed = [base, always_on, first, second];
    let public = "game/PlayerProfiles/Public/modsettings.lsx";
    for file in ["game/PlayerProfiles/Ifan/ModSettings.lsx", public] {
        w.write(file, settings(&["campaign", "AB-1", "ab-2"], &[]));
        assert_eq!(load_order(&w, "game"), listed);
        assert_eq!(load_order(&w, "game/Mods"), listed[1..]);
    }
    w.run("pakfs list game").warns("does not list: off.pak");

    w.write(public, "<save><node id=\"Mods\">");
    w.run("pakfs list game")
        .warns("modsettings.lsx: it is not valid XML");
    assert_eq!(load_order(&w, "game"), by_header);
}

#[test]
fn starbound_passes_over_subfolders_and_all_but_one_version_of_a_mod() {
    let w = World::new();
    for (path, metadata) in [
        ("assets/packed.pak", json!({"name": "base", "priority": -9})),
        ("mods/a-new.pak", json!({"name": "a", "priority": 1})),
        ("mods/a-old.pak", json!({"name": "a"})),
        ("mods/b-1.pak", json!({"name": "b"})),
        ("mods/b-2.pak", json!({"name": "b"})),
        ("mods/off/c.pak", json!({"name": "b", "priority": 5})),
        ("workshop/1/contents.pak", json!({})),
    ] {
        w.write(
            &format!("game/{path}"),
            starbound(metadata, &[("/shared", path)]),
        );
    }
    let mods = ["mods/b-2.pak", "mods/a-new.pak"];
    let others = ["assets/packed.pak", "workshop/1/contents.pak"];
    assert_eq!(load_order(&w, "game"), [others, mods].concat());
    assert_eq!(load_order(&w, "game/mods"), mods);
    w.run("pakfs list game")
        .exits(0, "where the game does not look: mods/off/c.pak")
        .warns("replaces: mods/a-old.pak, mods/b-1.pak");
}

#[test]
fn starbound_loads_by_priority_and_name_and_after_what_a_mod_needs() {
    let w = World::new();
    let order = [
        ("z.pak", json!({"name": "base", "priority": -9999})),
        ("y.pak", json!({})),
        (
            "x.pak",
            json!({"name": "library", "priority": 5, "requires": "a"}),
        ),
        (
            "w.pak",
            json!({"name": "a", "includes": ["absent", "library"]}),
        ),
        ("v.pak", json!({"name": "b"})),
        ("u.pak", json!({"priority": 0.5})),
        ("t.pak", json!({"priority": 9_999_999_999_u64})),
    ];
    for (name, metadata) in &order {
        let archive = starbound(metadata.clone(), &[("/shared", name)]);
        w.write(&format!("game/{name}"), archive);
    }
    w.write("game/_off.pak", starbound(json!({}), &[("/shared", "off")]));
    w.write("game/._t.pak", "what macOS leaves behind");
    assert_eq!(load_order(&w, "game"), order.map(|(name, _)| name));
}

#[test]
fn a_folder_holds_one_family() {
    let w = World::new();
    let pack = chromium(5, &[(1, noise(1, 9_000))], &[]);
    w.write("game/locales/de.pak", &pack);
    w.write("game/other/DE.pak", &pack);
    w.write("game/resources.pak", &pack);
    assert_eq!(
        w.run("pakfs list game").ok(),
        "de/1\nDE (2)/1\nresources/1\n"
    );

    w.write("game/main.pak", popcap(&[("popcap", noise(1, 1_000))]));
    let ran = w.run("pakfs list game");
    assert_eq!(ran.warns("skipping 3 archives"), "popcap\n");

    // Together they have more bytes.
    w.write("game/a.pk3", zip(STORED, &[("a", noise(1, 600))]));
    w.write("game/b.pk3", zip(STORED, &[("b", noise(1, 600))]));
    let ran = w.run("pakfs list game");
    assert_eq!(ran.warns("skipping 4 archives"), "a\nb\n");
    assert_eq!(ran.stderr().lines().count(), 1);

    // Damage in a family that is not taken does not matter.
    w.write("game/cut.pak", b"LSPK");
    w.write("game/junk.pk3", "a Quake folder never stood for this");
    w.write("game/pak0.pak", quake(&[("quake", "")]));
    let ran = w.run("pakfs list game");
    assert_eq!(ran.warns("game/main.pak: this is a PopCap"), "quake\n");

    let mix = w.run("pakfs list game/{pak0.pak,a.pk3,main.pak,resources.pak}");
    assert_eq!(mix.ok(), "1\na\npopcap\nquake\n");
}

#[test]
fn a_damaged_archive_of_the_folders_family_is_an_error() {
    let w = World::new();
    write_zips(&w, &["pak0.pk3"]);
    for damaged in [&b"PK\x03\x04"[..], b"no signature"] {
        w.write("game/pak1.pk3", damaged);
        w.run("pakfs list game").fails("pak1.pk3");
        let ran = w.run("pakfs list game --salvage");
        assert_eq!(ran.warns("skipping game/pak1.pk3"), "shared\n");
    }
}
