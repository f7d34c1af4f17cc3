//! The JSON of Unreal packages, through mounts and back through `pack`.

use std::fs;
use std::path::Path;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::corpus::{read_json, world};
use crate::harness::World;
use crate::samples::properties::{Draft, ENGINE_CLASSES, Storage, TABLE, bytes, game, ints, usmap};

const CORPUS: &str = "corpus/unreal-properties";
const PAKS: &str = "Arms/Game/Content/Paks";

fn parse(json: impl AsRef<[u8]>) -> Value {
    serde_json::from_slice(json.as_ref()).unwrap()
}

/// A file as a mount shows it. `None` if it is not there.
fn through_a_mount(w: &World, arguments: &str, path: &str) -> Option<Vec<u8>> {
    let point = w.mount(&format!("--convert {arguments}"));
    let bytes = fs::read(point.join(path)).ok();
    w.run(&format!("pakfs unmount '{}'", point.display())).ok();
    bytes
}

/// Applies an RFC 6902 patch, as far as the corpus uses them.
fn patch(mut json: Value, steps: &Value) -> Value {
    for step in steps.as_array().unwrap() {
        let value = match step["op"].as_str().unwrap() {
            "copy" => json.pointer(step["from"].as_str().unwrap()).cloned(),
            _ => step.get("value").cloned(),
        };
        let (parent, last) = step["path"].as_str().unwrap().rsplit_once('/').unwrap();
        match (json.pointer_mut(parent).unwrap(), value) {
            (Value::Array(items), Some(value)) if last == "-" => items.push(value),
            (Value::Object(members), Some(value)) => drop(members.insert(last.into(), value)),
            (Value::Object(members), None) => drop(members.remove(last).unwrap()),
            _ => panic!("{step} is not understood"),
        }
    }
    json
}

/// Checks one entry of `expected.json` with one set of arguments.
fn check_entry(w: &World, arguments: &str, member: &str, entry: &Value) {
    let view_path = format!("{member}.json");
    let view = through_a_mount(w, arguments, &view_path);
    if entry["view"] == false {
        assert!(view.is_none(), "{member}");
        w.run(&format!("pakfs cat --convert {arguments} {view_path}"))
            .fails("--mappings");
        return;
    }
    let view = parse(view.expect(member));
    assert_eq!(
        view.as_object().unwrap().len(),
        entry["objects"],
        "{member}"
    );
    for (pointer, value) in entry["values"].as_object().unwrap() {
        assert_eq!(view.pointer(pointer), Some(value), "{member}: {pointer}");
    }
    let pack = |json: &Value| {
        w.run("rm -rf mod mod_P.pak").ok();
        w.write(&format!("mod/{view_path}"), json.to_string());
        w.run(&format!("pakfs pack mod --to mod_P.pak --base {arguments}"))
    };
    if let Some(steps) = entry.get("refuse") {
        pack(&patch(view.clone(), steps)).fails("shaders");
        assert!(!w.path("mod_P.pak").exists());
    }
    let Some(steps) = entry.get("edit") else {
        return;
    };
    let edited = patch(view, steps);
    pack(&edited).ok();
    let modded = w.mounted(&format!(
        "--convert {}",
        arguments.replacen(".pak", ".pak mod_P.pak", 1)
    ));
    assert_eq!(parse(&modded[&view_path]), edited, "{member}");
    if let Some(hashes) = entry.get("sha256") {
        let uexp = member.replace(".uasset", ".uexp");
        let found = [member, &uexp].map(|path| hex::encode(Sha256::digest(&modded[path])));
        assert_eq!(found, hashes.as_array().unwrap()[..], "{member}");
    }
}

#[test]
fn every_real_package_shows_its_values_and_takes_its_edit() {
    let Some(w) = world() else { return };
    let entries = read_json(w.path(format!("{CORPUS}/expected.json")));
    assert!(entries.len() >= 29);
    for (key, entry) in &entries {
        let (archive, member) = match key.split_once("::") {
            Some((archive, member)) => (format!("corpus/{archive}"), member),
            None => {
                let (folder, member) = key.split_once('/').unwrap();
                let archive = format!("{folder}.pak");
                if !w.path(&archive).exists() {
                    let options = "--format unreal --mount-point ../../../";
                    w.run(&format!(
                        "pakfs pack {CORPUS}/{folder} --to {archive} {options}"
                    ))
                    .ok();
                }
                (archive, member)
            }
        };
        let mappings = entry["mappings"].as_array().into_iter().flatten();
        let mut options = Vec::from_iter(
            mappings.map(|file| format!("--mappings {CORPUS}/{}", file.as_str().unwrap())),
        );
        if options.is_empty() {
            options.push(String::new());
        }
        for option in options {
            let needs_oodle = option.contains("oodle") || archive.ends_with("ue58-game");
            if cfg!(feature = "oodle") || !needs_oodle {
                check_entry(&w, &format!("{archive} {option}"), member, entry);
            }
        }
    }
}

#[test]
fn the_mappings_of_another_engine_are_refused() {
    let Some(w) = world() else { return };
    let engines = [("5.4", "v3"), ("5.6", "v4"), ("5.8", "v4")];
    for (game, _) in &engines[..2] {
        w.run(&format!(
            "pakfs pack {CORPUS}/ue{game} --to {game}.pak --format unreal"
        ))
        .ok();
        for (engine, version) in engines.iter().filter(|(engine, _)| engine != game) {
            let mappings = format!("{CORPUS}/mappings/ue{engine}-{version}-zstandard.usmap");
            let command = format!("pakfs extract {game}.pak --convert --mappings {mappings}");
            w.run(&format!("{command} --to {game}-{engine}"))
                .warns("do not fit this game");
            let extracted = w.tree(&format!("{game}-{engine}"));
            assert!(extracted.keys().all(|path| !path.ends_with(".json")));
        }
    }
}

/// A game with the table of weapons, unversioned, and the mappings `Arms.usmap` outside it.
fn arms() -> World {
    let w = World::new();
    w.write_tree("cooked", &game(Storage::Unversioned).into_iter().collect());
    fs::create_dir_all(w.path(PAKS)).unwrap();
    w.run(&format!(
        "pakfs pack cooked --to {PAKS}/Game.pak --format unreal"
    ))
    .ok();
    w.write("Arms.usmap", usmap(3, &ENGINE_CLASSES));
    w
}

fn damage(view: Option<Vec<u8>>) -> Value {
    parse(view.unwrap())["DT_Weapons"]["Rows"]["Bow"]["Damage"].take()
}

#[test]
fn mappings_are_given_or_found_and_one_warning_says_how_to_get_them() {
    let w = arms();
    let view = format!("{TABLE}.uasset.json");
    let mounted = w.run("pakfs mount --convert Arms");
    assert_eq!(mounted.stderr().matches("UE4SS").count(), 1);
    let point = mounted.ok();
    assert!(!Path::new(point.trim()).join(&view).exists());
    w.run(&format!("pakfs unmount {point}")).ok();

    assert_eq!(
        damage(through_a_mount(&w, "Arms -o mappings=Arms.usmap", &view)),
        12.5
    );
    w.refuses(
        "Arms --mappings cooked/Game/Content/S_Weapon.uexp",
        "it is not a .usmap file",
    );
    w.refuses(
        "Arms --mappings none.usmap",
        "the mappings none.usmap: No such file",
    );

    let mut other_version = ENGINE_CLASSES;
    other_version[1].1 = &[];
    w.write("Arms/Older.usmap", usmap(3, &other_version));
    w.run(&format!("pakfs cat --convert Arms {view}"))
        .fails("Older.usmap do not fit this game");
    w.write(
        "Arms/Game/Binaries/Win64/ue4ss/Mappings.usmap",
        usmap(3, &ENGINE_CLASSES),
    );
    for archive in ["Arms", PAKS, &format!("{PAKS}/Game.pak")] {
        assert_eq!(damage(through_a_mount(&w, archive, &view)), 12.5);
    }
}

#[test]
fn a_number_is_changed_in_a_mount_and_packed() {
    let w = arms();
    let view = format!("{TABLE}.uasset.json");
    let point = w.mount("Arms --convert --changes mod --mappings Arms.usmap");
    w.run(&format!("sed -i 's/12.5/99/' '{}/{view}'", point.display()))
        .ok();
    w.run(&format!("pakfs unmount '{}'", point.display())).ok();

    let record = parse(fs::read(w.path("mod/.pakfs.json")).unwrap());
    assert_eq!(
        record["game"]["mappings"],
        w.path("Arms.usmap").to_str().unwrap()
    );

    let pack = "pakfs -v pack mod --base Arms --mappings Arms.usmap --to";
    let packed = w.run(&format!("{pack} mod_P.pak"));
    packed.warns("/DT_Weapons/Rows/Bow/Damage: 12.5 -> 99.0");
    assert_eq!(
        damage(through_a_mount(
            &w,
            "Arms mod_P.pak --mappings Arms.usmap",
            &view
        )),
        99.0
    );

    w.run(&format!("sed -i 's/99/\"much\"/' mod/{view}")).ok();
    let refused = w.run(&format!("{pack} other_P.pak"));
    refused
        .fails("DT_Weapons.uasset.json")
        .fails("line 9, /DT_Weapons/Rows/Sword/Damage: ");
    assert!(!w.path("other_P.pak").exists());
}

#[test]
fn pictures_sounds_and_meshes_are_the_same_after_an_edit_that_moves_them() {
    let Some(w) = world() else { return };
    for folder in ["ue4.18", "ue4.27", "ue4-sound", "ue5.8-tagged"] {
        let options = "--force --to a.pak --format unreal";
        w.run(&format!(
            "rm -rf mod; pakfs pack corpus/unreal-assets/{folder} {options}"
        ))
        .ok();
        let before = w.mounted("a.pak --convert");
        let is_media = |path: &&String| {
            [".png", ".ogg", ".wav", ".glb"]
                .iter()
                .any(|it| path.ends_with(it))
        };
        let media = Vec::from_iter(before.keys().filter(is_media));
        assert!(!media.is_empty(), "{folder}");
        for view in &media {
            let path = Path::new(view).with_extension("json");
            let path = path.to_str().unwrap();
            let mut json = parse(&before[path]);
            for export in json.as_object_mut().unwrap().values_mut() {
                let properties = export["Properties"].as_object_mut().unwrap();
                properties.retain(|name, _| {
                    !["LightingGuid", "Duration", "ExtendedBounds"].contains(&&**name)
                });
            }
            w.write(&format!("mod/{path}"), json.to_string());
        }
        w.run("pakfs pack mod --base a.pak --force --to mod_P.pak")
            .ok();
        let after = w.mounted("a.pak mod_P.pak --convert");
        let has_moved = |path: &String| after[path].len() < before[path].len();
        let mut exports = before.keys().filter(|path| path.ends_with(".uexp"));
        assert!(exports.any(has_moved), "{folder}");
        for view in media {
            assert!(after[view] == before[view], "{view}");
        }
    }
}

#[test]
fn a_row_and_a_reference_are_added_in_a_game_with_containers() {
    let Some(w) = world().filter(|_| cfg!(feature = "oodle")) else {
        return;
    };
    let game = "corpus/iostore/ue58-game";
    let mappings = format!("--mappings {CORPUS}/mappings/ue5.8-v4-zstandard.usmap");
    let folder = "CUE4ParseFixtures/Content/Fixtures";
    let table = format!("{folder}/DataTables/DT_AllProperties.uasset.json");
    let asset = format!("{folder}/Properties/DA_AllProperties.uasset.json");
    let show = |archives: &str, path: &str| {
        parse(
            w.run(&format!("pakfs cat --convert {mappings} {archives} {path}"))
                .ok(),
        )
    };
    let mut rows = show(game, &table);
    rows["DT_AllProperties"]["Rows"]["Added_1"] = rows["DT_AllProperties"]["Rows"]["Alpha"].clone();
    let mut properties = show(game, &asset);
    properties["DA_AllProperties"]["Properties"]["HardTextureReference"] =
        "/Game/Fixtures/Textures/T_Array.T_Array".into();
    w.write(&format!("mod/{table}"), rows.to_string());
    w.write(&format!("mod/{asset}"), properties.to_string());
    w.run(&format!(
        "pakfs pack mod --base {game} {mappings} --to Mine_P.pak"
    ))
    .ok();
    let modded = format!("{game} Mine_P.pak");
    assert_eq!(show(&modded, &table), rows);
    assert_eq!(show(&modded, &asset), properties);
}

#[test]
fn properties_that_look_like_an_offset_are_left_alone_when_they_move() {
    let with_padding = |len: usize| {
        let mut draft = Draft::new(Storage::OldTags);
        let text = draft.tag("Text", &["StrProperty"], bytes().fstring(&"x".repeat(len)));
        draft.export("First", "Thing", draft.list([text]), bytes());
        let numbers = ["A", "B"].map(|name| draft.tag(name, &["IntProperty"], ints(&[1])));
        draft.export("Second", "Thing", draft.list(numbers), bytes());
        draft.cook().named("Game/Content/Pair")
    };
    // The last byte of A's value and the name of B then spell the position that follows them.
    let has_false_offset = |files: &Vec<(String, Vec<u8>)>| {
        let mut places = files[1].1.array_windows().zip(files[0].1.len() as u64..);
        places.any(|(bytes, at)| u64::from_le_bytes(*bytes) == at + 8)
    };
    let files = (0..3000).map(with_padding).find(has_false_offset).unwrap();

    let w = World::new();
    w.write_tree("cooked", &files.into_iter().collect());
    w.run("pakfs pack cooked --to a.pak --format unreal").ok();
    let view = "Game/Content/Pair.uasset.json";
    let mut json = parse(w.run(&format!("pakfs cat --convert a.pak {view}")).ok());
    json["First"]["Properties"]["Text"] = "short".into();
    w.write(&format!("mod/{view}"), json.to_string());
    w.run("pakfs pack mod --base a.pak --to mod_P.pak").ok();
    assert_eq!(
        parse(w.run(&format!("pakfs cat --convert mod_P.pak {view}")).ok()),
        json
    );
}
