//! Runs the `sh` blocks of the manual as they are written.

use serde_json::{Value, json};

use crate::harness::nginx::Nginx;
use crate::harness::{World, files, has_programs};
use crate::larian::{game_files, lspk};
use crate::samples::assets::{tf, uasset};
use crate::samples::cooked::{MeshSample, Place, locres};
use crate::samples::cooked_sounds::{self, SoundSample};
use crate::samples::cooked_textures::TextureSample;
use crate::samples::cryengine::{binary_xml, dds_header, node};
use crate::samples::other_paks::starbound;
use crate::samples::packages::Form;
use crate::samples::pictures::{decode_png, encode_png};
use crate::samples::properties::{Storage, weapons};
use crate::samples::quake_assets::{lmp, palette, shown};
use crate::samples::unreal::{KEY, Pak};
use crate::samples::zip::{STORED, zip};
use crate::samples::{Bytes, enpak2, quake};

pub fn examples(page: &str) -> String {
    let blocks = page
        .split("```sh\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap());
    format!("set -e\n{}", blocks.collect::<String>())
}

fn game() -> Pak {
    let members = [
        ("Foo/Config/DefaultGame.ini", b"[Sea]\n".to_vec()),
        ("Foo/Content/Maps/Port.umap", uasset(&["/Game/Brig"])),
        ("Foo/Content/Maps/Sea.umap", uasset(&["/Game/Brig"])),
        ("Foo/Content/Brig.uasset", uasset(&["/Script/Engine"])),
    ];
    Pak::new(11, "Zlib", &members)
}

fn world_with_file_manager() -> World {
    let w = World::new();
    w.write("bin/xdg-open", "#!/bin/sh\n");
    w.run("chmod +x bin/xdg-open").ok();
    w
}

#[test]
fn usage() {
    let w = World::new();
    w.write("Games/Foo/Foo/Content/Paks/Foo-Windows.pak", game().build());
    w.write("Mod-1.0_P.pak", game().build());
    w.write("Mod-1.1_P.pak", game().build());
    w.write("texture.pak", enpak2(&[("R/hull.tf", tf(0, 1, &[0]))]));
    w.write("pak0.pak", quake(&[("a", "")]));
    w.write("pak1.pak", quake(&[("b", "")]));
    w.run(&examples(include_str!("../../docs/usage.md"))).ok();
    assert_eq!(
        w.run("find textures -type f; pakfs list new.pak").ok(),
        "textures/R/hull.tf.png\nR/hull.tf\n"
    );
    assert_eq!(
        w.run("pakfs diff texture.pak changed.pak").ok(),
        "A\tR/notes.txt\n"
    );
    assert!(w.mounts().is_empty());
}

#[test]
fn unreal() {
    let w = World::new();
    w.write(
        "Games/Foo/Foo/Content/Paks/Foo-Windows.pak",
        Pak {
            encrypt_index: true,
            ..game()
        }
        .build(),
    );
    w.write(
        "Crypto.json",
        format!(r#"{{"EncryptionKey": {{"Key": "{}"}}}}"#, hex::encode(KEY)),
    );
    let printed = w.run(&examples(include_str!("../../docs/unreal.md"))).ok();
    assert!(
        printed.ends_with("Foo/Content/Brig.uasset\nFoo/Content/Maps/Port.umap\n"),
        "{printed}"
    );
    assert_eq!(
        w.mounted("Games/Foo --key-file Crypto.json")["Foo/Config/DefaultGame.ini"],
        b"[Sea]\nWind=Strong\n"
    );
}

#[test]
fn remote() {
    if !has_programs(&["nginx"]) {
        return;
    }
    let w = World::new();
    w.write("Games/Foo/Foo/Content/Paks/Foo-Windows.pak", game().build());
    w.run("mkdir www; ln -s ../site www/foo").ok();
    let nginx = Nginx::start(&w);
    w.run(
        &examples(include_str!("../../docs/remote.md")).replace("https://example.com", &nginx.url),
    )
    .ok();
    assert_eq!(
        w.mounted("site/base.pak"),
        files(&[("Foo/Config/DefaultGame.ini", "[Sea]\n")])
    );
    assert_eq!(
        w.mounted(&format!("@{}/foo/paks.txt --offline", nginx.url)),
        w.mounted("Games/Foo")
    );
}

/// A WAV file of 16-bit samples, in mono at 8,000 Hz.
fn wav(samples: &[u16]) -> Vec<u8> {
    let size = 2 * samples.len() as u32;
    let header = Bytes::default().raw("RIFF").u32s(&[36 + size]).raw("WAVE");
    let header = header.raw("fmt ").u32s(&[16]).u16s(&[1, 1]);
    let header = header.u32s(&[8_000, 16_000]).u16s(&[2, 16]);
    header.raw("data").u32s(&[size]).u16s(samples).0
}

pub const MODDING: &str = include_str!("../../docs/modding.md");
const BG3_MODS: &str = "\".local/share/Larian Studios/Baldur's Gate 3/Mods\"";

/// A home with the games and the art that the guide for modders uses.
pub fn modders_world() -> World {
    let w = world_with_file_manager();

    let texture = TextureSample::new("B8G8R8A8", 4, 4, &[Place::Ubulk, Place::Inline]);
    let mut members = texture.cook(Form::Ue427).named("Foo/Content/T_Rock");
    members.push(("Foo/Content/Movies/Logo.mp4".into(), b"logo".into()));
    members.extend(weapons(Storage::OldTags, &["Sword"]).named("Foo/Content/DT_Weapons"));
    let storage = cooked_sounds::Storage::Whole(Place::Ubulk);
    let sound = SoundSample::new("PCM", wav(&[0; 600]), storage);
    members.extend(sound.cook(Form::Ue54).named("Foo/Content/S_Horn"));
    let english = locres(3, &[("Ships", "brig", "Brig")]);
    members.extend(english.named("Foo/Content/Localization/Game/en/Game"));
    let mesh = MeshSample::default().cook(Form::Ue427);
    members.extend(mesh.named("Foo/Content/SM_Rock"));
    let unreal = Pak::new(11, "Zlib", &members).build();
    w.write("Games/Foo/Foo/Content/Paks/Foo-Windows.pak", unreal);
    let rock: Vec<u8> = (0..64).collect();
    w.write("art/rock.png", encode_png(4, &rock));
    w.write("art/horn.wav", wav(&[1_000; 800]));

    let pictures = [
        ("gfx/palette.lmp", palette()),
        ("gfx/conback.lmp", lmp(2, &[1, 2])),
    ];
    w.write("Games/Quake/id1/pak0.pak", quake(&pictures));
    w.write("Games/Quake/id1/pak1.pak", quake(&[("maps/e2m1.bsp", "")]));
    w.write(
        "art/console.png",
        encode_png(2, &[shown(7), shown(8)].concat()),
    );

    let textures = ["Textures\\hull.tf", "Textures\\rope.tf"].map(|path| (path, tf(0, 1, &[0])));
    w.write("Games/AoS2/texture.pak", enpak2(&textures));
    w.write("art/hull.png", encode_png(1, &[255, 0, 0, 255]));

    w.write("Games/BG3/Data/Shared.pak", lspk(18, &game_files()).build());
    w.run(&format!("mkdir -p {BG3_MODS}")).ok();

    let wall = zip(STORED, &[("textures/wall.tga", "old")]);
    w.write("Games/Q3/baseq3/pak0.pk3", wall);
    w.write("art/wall.tga", "new");

    let dds = [dds_header("28", 4, 4, 1, false), vec![0; 64]].concat();
    let material = binary_xml(&[node("Material", "", &[("Shader", "Illum")], &[])]);
    let assets = [("Textures/rock.dds", dds), ("Materials/rock.mtl", material)];
    w.write("Games/KCD/Data/Objects.pak", zip(STORED, &assets));

    let tiles = starbound(json!({"priority": -1}), &[("/tiles/rock.png", "old")]);
    w.write("Games/Starbound/assets/packed.pak", tiles);
    w.write("Games/Starbound/mods/mods_go_here", "");
    w
}

#[test]
fn modding() {
    let w = modders_world();
    let art = w.tree("art");
    let (rock, horn) = (decode_png(&art["rock.png"]).2, &art["horn.wav"]);

    let ran = w.run(&examples(MODDING));
    for line in ran.exits(0, "").stderr().lines() {
        let is_advice = line.contains("` makes ") || line.contains("to take the mod out");
        assert!(is_advice, "{line}");
    }
    w.run("pakfs unmount Paks/*").ok();
    assert!(w.mounts().is_empty());

    assert_eq!(w.mounted("Games/Q3")["textures/wall.tga"], b"new");
    let kcd = w.mounted("Games/KCD --convert");
    assert_eq!(decode_png(&kcd["Textures/rock.dds.png"]).2, rock);
    assert!(kcd["Materials/rock.mtl"].ends_with(b"<Material Shader=\"Glass\" />"));
    let starbound = w.mounted("Games/Starbound");
    assert_eq!(
        starbound,
        files(&[("tiles/rock.png", encode_png(4, &rock))])
    );

    let unreal = w.mounted("Games/Foo --convert");
    assert_eq!(decode_png(&unreal["Foo/Content/T_Rock.uasset.png"]).2, rock);
    assert!(!unreal.contains_key("Foo/Content/Movies/Logo.mp4"));
    let shown_json = |name: &str| -> Value {
        serde_json::from_slice(&unreal[&format!("Foo/Content/{name}.json")]).unwrap()
    };
    let table = shown_json("DT_Weapons.uasset");
    assert_eq!(table["DT_Weapons"]["Rows"]["Sword"]["Damage"], 99.0);
    let german = shown_json("Localization/Game/de/Game.locres");
    assert_eq!(german, json!({"Ships": {"brig": "Brigg"}}));
    assert!(unreal["Foo/Content/S_Horn.uasset.wav"].ends_with(&horn[44..]));
    assert_eq!(w.run("head -c 4 art/rock.glb").ok(), "glTF");
    let installed = "Games/Foo/Foo/Content/Paks/~mods/Foo_P.pak";
    assert_eq!(w.mounted("Mine_P.pak"), w.mounted(installed));
    assert_eq!(
        w.mounted("Games/Quake/id1/pak2.pak"),
        files(&[("gfx/conback.lmp", lmp(2, &[7, 8]))])
    );
    let item = format!("pakfs cat --convert {BG3_MODS}/BG3.pak Public/Shared/Item.lsf.lsx");
    assert!(w.run(&item).ok().contains("value=\"Axe\""));
    assert_eq!(
        w.mounted("Games/AoS2/texture.pak"),
        files(&[("Textures/hull.tf", tf(0, 1, &[0xF800]))])
    );
}
