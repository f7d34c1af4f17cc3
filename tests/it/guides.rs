//! Runs the `sh` blocks of the manual as they are written.

use serde_json::json;

use crate::harness::nginx::Nginx;
use crate::harness::{World, files, has_programs};
use crate::larian::{game_files, lspk};
use crate::samples::assets::{tf, uasset};
use crate::samples::cooked::Place;
use crate::samples::cooked_textures::TextureSample;
use crate::samples::cryengine::{binary_xml, dds_header, node};
use crate::samples::other_paks::starbound;
use crate::samples::packages::Form;
use crate::samples::pictures::{decode_png, encode_png};
use crate::samples::quake_assets::{lmp, palette, shown};
use crate::samples::unreal::{KEY, Pak};
use crate::samples::zip::{STORED, zip};
use crate::samples::{enpak2, quake};

fn examples(page: &str) -> String {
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
    let w = world_with_file_manager();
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
    w.run("pakfs unmount Games/Foo").ok();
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

#[test]
fn modding() {
    let w = world_with_file_manager();

    let texture = TextureSample::new("B8G8R8A8", 4, 4, &[Place::Ubulk, Place::Inline]);
    let mut members = texture.cook(Form::Ue427).named("Foo/Content/T_Rock");
    members.push(("Foo/Content/Movies/Logo.mp4".into(), b"logo".into()));
    let foo = Pak::new(11, "Zlib", &members).build();
    w.write("Games/Foo/Foo/Content/Paks/Foo-Windows.pak", foo);
    let rock: Vec<u8> = (0..64).collect();
    w.write("art/rock.png", encode_png(4, &rock));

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
    let mods = "\".local/share/Larian Studios/Baldur's Gate 3/Mods\"";
    w.run(&format!("mkdir -p {mods}")).ok();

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

    let ran = w.run(&examples(include_str!("../../docs/modding.md")));
    assert_eq!(ran.exits(0, "").stderr(), "");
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

    let foo = w.mounted("Games/Foo --convert");
    assert_eq!(decode_png(&foo["Foo/Content/T_Rock.uasset.png"]).2, rock);
    assert!(!foo.contains_key("Foo/Content/Movies/Logo.mp4"));
    assert_eq!(
        w.run("pakfs list Games/Foo/Foo/Content/Paks/Mine_P.pak")
            .ok(),
        "Foo/Content/T_Rock.uasset\nFoo/Content/T_Rock.ubulk\nFoo/Content/T_Rock.uexp\n"
    );
    assert_eq!(
        w.mounted("Games/Quake/id1/pak2.pak"),
        files(&[("gfx/conback.lmp", lmp(2, &[7, 8]))])
    );
    let item = format!("pakfs cat --convert {mods}/Mine.pak Public/Shared/Item.lsf.lsx");
    assert!(w.run(&item).ok().contains("value=\"Axe\""));
    assert_eq!(
        w.mounted("Games/AoS2/texture.pak"),
        files(&[("Textures/hull.tf", tf(0, 1, &[0xF800]))])
    );
}
