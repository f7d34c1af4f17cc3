//! Making mods for the games whose archives are ZIP.

use serde_json::json;

use crate::harness::{World, files, has_programs};
use crate::samples::other_paks::starbound;
use crate::samples::zip::{DEFLATE, STORED, zip};
use crate::samples::{noise, quake};

#[test]
fn a_folder_comes_back_whole_through_unzip_and_a_mount() {
    if !has_programs(&["unzip"]) {
        return;
    }
    let w = World::new();
    let long = noise(1, 1000).repeat(1100);
    let tree = files(&[("a/Ёж.txt", vec![7; 99]), ("empty", vec![]), ("long", long)]);
    w.write_tree("in", &tree);
    for (flag, codecs) in [("", 2), ("--compress none", 1)] {
        let pack = format!("pakfs pack in --format zip --to a.pk3 --force {flag}");
        assert_eq!(w.run(&pack).exits(0, "").stderr(), "");
        w.run("rm -rf out && unzip -q a.pk3 -d out").ok();
        assert!(w.tree("out") == tree && w.mounted("a.pk3") == tree);
        let info = &w.run("pakfs info --json a.pk3").json()[0];
        assert_eq!(info["codecs"].as_array().unwrap().len(), codecs);
    }
}

#[test]
fn a_name_or_a_format_that_does_not_fit_is_refused() {
    let w = World::new();
    w.write("mod/a", "2");
    w.write("pak0.pak", quake(&[("a", "1")]));
    w.write("pak0.pk3", zip(STORED, &[("a", "1")]));
    for (arguments, cause) in [
        ("--format quake --to x.PK3", "another format than quake"),
        ("--base pak0.pak --to x.zip", "end it in .pak"),
        ("--format zip --to x.utoc", "another format than zip"),
        ("--base pak0.pak --format zip --to x.pk3", "cannot load"),
        ("--base pak0.pk3 --format unreal --to x.pak", "cannot load"),
    ] {
        w.run(&format!("pakfs pack mod {arguments}")).fails(cause);
    }
    assert_eq!(w.run("ls").ok(), "mod\npak0.pak\npak0.pk3\n");
}

#[test]
fn members_keep_their_names_bytes_and_namesakes_their_order() {
    let w = World::new();
    let members: [(&[u8], _); 3] = [(b"D/t\x81r", "1"), (b"d/x.cfg", "2"), (b"d/x.cfg", "3")];
    w.write("mod/d/TÜR", "new");
    for extension in ["pk3", "pak"] {
        w.write(&format!("base.{extension}"), zip(DEFLATE, &members));
        let pack = format!("pakfs pack mod --base base.{extension} --to new.{extension}");
        w.run(&format!("{pack} --whole")).ok();
        let mut expected = w.mounted(&format!("base.{extension}"));
        expected.insert("D/tür".into(), "new".into());
        assert_eq!(w.mounted(&format!("new.{extension}")), expected);
        w.run(&format!("{pack} --force")).ok();
        let patch = &w.tree(".")[&format!("new.{extension}")];
        assert_eq!(patch[30..38], *b"D/t\x81rnew");
    }
}

#[test]
fn a_whole_quake_or_starbound_pak_serves_the_same_one_of_two_namesakes() {
    let w = World::new();
    w.write("mod/new", "3");
    let members = [("a.cfg", "1"), ("a.cfg", "2")];
    for base in [quake(&members), starbound(json!({}), &members)] {
        w.write("base.pak", base);
        w.run("pakfs pack mod --base base.pak --whole --to new.pak --force")
            .ok();
        let expected = [("a.cfg", "1"), ("a (2).cfg", "2"), ("new", "3")];
        assert_eq!(w.mounted("new.pak"), files(&expected));
    }
}

#[test]
fn a_quake_3_mod_is_told_its_name_and_its_place() {
    let w = World::new();
    w.write("q3/baseq3/pak0.pk3", zip(STORED, &[("gfx/a", "0")]));
    w.write("q3/baseq3/pak2.pk3", zip(STORED, &[("gfx/a", "2")]));
    w.write("mod/gfx/a", "mine");
    let pack = |to: &str| w.run(&format!("pakfs pack mod --base q3 --force --to {to}"));
    pack("z.pak").warns("rename it z.pk3");
    pack("z.pk3").warns("/q3/baseq3\n");
    pack("q3/baseq3/pak10.pk3").warns("rename it z_pak10.pk3");
    assert_eq!(w.run("pakfs cat q3 gfx/a").ok(), "2");
    assert_eq!(pack("q3/baseq3/z_pak10.pk3").exits(0, "").stderr(), "");
    assert_eq!(w.run("pakfs cat q3 gfx/a").ok(), "mine");

    // What an installed mod supplies already is packed all the same.
    w.run("mkdir q3/mine").ok();
    pack("q3/mine/a.pk3").warns("z_pak10.pk3 supplies the same: gfx/a");
    assert_eq!(w.mounted("q3/mine/a.pk3"), files(&[("gfx/a", "mine")]));
}

fn kingdom_come() -> World {
    let w = World::new();
    for (archive, member) in [
        ("Data/Tables.pak", "Libs/item.xml"),
        ("Data/Levels/rataje/level.pak", "objects.xml"),
        ("Localization/English_xml.pak", "text.xml"),
        ("Localization/Czech_xml.pak", "text.xml"),
    ] {
        w.write(&format!("kcd/{archive}"), zip(STORED, &[(member, "old")]));
    }
    w.run("mkdir -p kcd/Mods/mine/{Data/Levels/rataje,Localization}")
        .ok();
    w
}

#[test]
fn each_of_kingdom_comes_places_gets_an_archive_of_its_own() {
    let w = kingdom_come();
    w.write("kcd/Mods/mine/mod.manifest", "<a><modid>mine</modid></a>");
    let pack = |to: &str| w.run(&format!("pakfs pack mod --base kcd --force --to {to}"));
    w.write("mod/Localization/English/text.xml", "text");
    pack("kcd/Mods/mine/Data/a.pak").fails("write to Mods/ID/Localization/English_xml.pak");
    pack("kcd/Mods/mine/Localization/Czech_xml.pak").fails("English_xml.pak");
    pack("a.pak").warns("loads it as Mods/ID/Localization/English_xml.pak");
    assert_eq!(w.mounted("a.pak"), files(&[("text.xml", "text")]));
    pack("a.pak --whole").fails("make a single archive the base");

    w.write("mod/Libs/item.xml", "item");
    w.write("mod/Levels/rataje/new.xml", "level");
    for (archive, member) in [
        ("Data/a.pak", ("Libs/item.xml", "item")),
        ("Data/Levels/rataje/a.pak", ("new.xml", "level")),
        ("Localization/English_xml.pak", ("text.xml", "text")),
        ("Localization/English_xml.pak", ("text.xml", "text")),
    ] {
        let archive = format!("kcd/Mods/mine/{archive}");
        pack(&archive).warns("1 file left out, for which the game needs another archive");
        assert_eq!(w.mounted(&archive), files(&[member]));
    }
    let game = w.mounted("kcd");
    assert!(
        w.tree("mod")
            .iter()
            .all(|(path, bytes)| game[path] == *bytes)
    );
}

#[test]
fn a_kingdom_come_mod_is_told_what_it_lacks() {
    let w = kingdom_come();
    w.write("mod/Libs/item.xml", "item");
    w.run("pakfs pack mod --base kcd --to a.pak")
        .warns("Mods/ID/Data/NAME.pak");
    let pack = "pakfs pack mod --base kcd --force --to kcd/Mods/mine/Data/a.pak";
    w.run(pack).warns("mod.manifest is missing");
    w.write("kcd/Mods/mine/mod.manifest", "<modid>Mod 1</modid>");
    w.run(pack).warns("small letters");
    w.write("kcd/Mods/mine/mod.manifest", "<modid>my_mod</modid>");
    w.write(
        "kcd/Mods/other/Data/a.pak",
        zip(STORED, &[("Libs/item.xml", "")]),
    );
    w.run(pack).warns("loses to kcd/Mods/other/Data/a.pak");
    w.write("kcd/Mods/mod_order.txt", "other\n");
    w.run(pack).warns("does not name this mod");
    w.write("kcd/Mods/mod_order.txt", "other\nmy_mod\n");
    assert!(!w.run(pack).exits(0, "").stderr().contains("this mod"));
    assert_eq!(w.run("pakfs cat kcd Libs/item.xml").ok(), "item");
}
