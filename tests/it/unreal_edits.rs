//! Edited views of Unreal's assets, from a mount with changes into a mod.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::{Files, World};
use crate::samples::cooked::Place::{Inline, Ubulk};
use crate::samples::cooked::{Cooked, locres, string_table};
use crate::samples::cooked_textures::{TextureSample, photograph};
use crate::samples::packages::Form;
use crate::samples::pictures::{decode_png, encode_png};
use crate::samples::unreal::Pak;

const CONTENT: &str = "Game/Content";
const PACK: &str = "pakfs pack changes --base game.pak --to mod_P.pak --force";

/// Mounts a game of these assets at `m`, with a folder of changes.
fn editing(assets: &[(&str, Cooked)]) -> World {
    let w = World::new();
    let named = |(name, asset): &(&str, Cooked)| asset.named(&format!("{CONTENT}/{name}"));
    let members = Vec::from_iter(assets.iter().flat_map(named));
    w.write("game.pak", Pak::new(11, "../../../", &members).build());
    w.mount("game.pak m --changes changes --convert");
    w
}

fn save(w: &World, name: &str, bytes: impl AsRef<[u8]>) {
    w.write(&format!("m/{CONTENT}/{name}"), bytes);
}

/// What the game shows with the mod, by paths within its content.
fn modded(w: &World) -> Files {
    let shown = w.mounted("game.pak mod_P.pak modded --convert").into_iter();
    Files::from_iter(shown.map(|(path, bytes)| (path[CONTENT.len() + 1..].into(), bytes)))
}

#[test]
fn textures_gain_and_lose_their_bulk_files_with_their_size() {
    let texture = |format| TextureSample::new(format, 8, 8, &[Ubulk, Inline]).cook(Form::Ue54);
    let w = editing(&[
        ("Grows", texture("B8G8R8A8")),
        ("Shrinks", texture("B8G8R8A8")),
        ("Mobile", texture("ETC2_RGB")),
    ]);
    let mobile = fs::metadata(w.path(format!("m/{CONTENT}/Mobile.uasset.png")));
    assert_eq!(mobile.unwrap().permissions().mode() & 0o777, 0o444);
    let sizes = [("Grows.uasset.png", 256, 16), ("Shrinks.uasset.png", 4, 2)];
    for (name, width, height) in sizes {
        save(&w, name, encode_png(width, &photograph(width, height)));
    }
    w.run(PACK).ok();
    let shown = modded(&w);
    for (name, width, height) in sizes {
        assert!(decode_png(&shown[name]) == (width, height, photograph(width, height)));
    }
    assert_eq!(shown["Grows.ubulk"].len(), 4 * (256 * 16 + 128 * 8));
    assert!(!w.run("pakfs list mod_P.pak").ok().contains("Shrinks.ubulk"));
}

#[test]
fn a_refused_view_stops_the_mod() {
    let texture = TextureSample::new("DXT5", 8, 8, &[Inline]).cook(Form::Ue427);
    let w = editing(&[("Rock", texture), ("L/en/Game", locres(3, &[]))]);
    save(&w, "Rock.uasset.png", encode_png(9, &photograph(9, 7)));
    save(&w, "L/fr/Other.locres.json", "{}");
    save(&w, "L/de/Game.locres.json", "{}");
    save(&w, "L/de/Game.locres", [0; 4]);
    w.run(PACK)
        .fails("scale it to 8 by 8")
        .fails("no folder beside this one has a Other.locres")
        .fails("de/Game.locres was added as well");
    assert!(!w.path("mod_P.pak").exists());
}

#[test]
fn texts_are_edited_and_a_new_language_is_a_copy_of_another() {
    let w = editing(&[
        (
            "L/en/Game",
            locres(3, &[("Ships", "brig", "Brig"), ("Ships", "hoy", "Hoy")]),
        ),
        (
            "Table",
            string_table(Form::Ue427, "Sea", &[("wind", "Wind")]),
        ),
    ]);
    w.run(&format!(
        "set -e; cd m/{CONTENT}; mkdir L/de; cp L/en/Game.locres.json L/de
        sed -i s/Brig/Brigg/ L/de/Game.locres.json
        sed -i s/Hoy/Barge/ L/en/Game.locres.json
        sed -i s/Wind/Gale/ Table.uasset.json"
    ))
    .ok();
    w.run(PACK)
        .warns("will no longer translate the key \"wind\"");
    let shown = modded(&w);
    let json = |name: &str| serde_json::from_slice::<Value>(&shown[name]).unwrap();
    let ships = |brig, hoy| json!({"Ships": {"brig": brig, "hoy": hoy}});
    assert_eq!(json("L/de/Game.locres.json"), ships("Brigg", "Hoy"));
    assert_eq!(json("L/en/Game.locres.json"), ships("Brig", "Barge"));
    assert_eq!(json("Table.uasset.json"), json!({"Sea": {"wind": "Gale"}}));
}
