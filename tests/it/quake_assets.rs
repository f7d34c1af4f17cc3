//! Views of the Quake family's pictures, models and maps, and folders of views.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::corpus;
use crate::harness::nginx::Nginx;
use crate::harness::{Files, World, has_programs, private_memory};
use crate::samples::pictures::{Glb, decode_png, encode_png};
use crate::samples::quake;
use crate::samples::quake_assets::{
    bsp, lmp, mdl, palette, palettes, shown, sprite, studio, wad, wal,
};
use crate::samples::zip::zip;
use crate::views::check_with_other_readers;

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn check_picture(path: &str, png: &[u8], expected: &Value) {
    let (width, height, pixels) = decode_png(png);
    assert_eq!(
        json!([width, height, sha256(&pixels)]),
        json!([expected["width"], expected["height"], expected["sha256"]]),
        "{path}"
    );
}

type Point = [f64; 3];

fn cross(a: Point, b: Point) -> Point {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

fn dot(a: Point, b: Point) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

pub fn check_geometry(path: &str, glb: &Glb, expected: &Value) {
    let count = |list: &str| glb.json[list].as_array().map_or(0, Vec::len);
    let mut numbers = Vec::new();
    let mut uvs = Vec::new();
    for (positions, mesh_uvs, _) in (0..count("meshes")).map(|mesh| glb.mesh(mesh)) {
        numbers.extend(positions.into_iter().map(f64::from));
        uvs.extend(mesh_uvs.into_iter().map(f64::from));
    }
    let corners: &[Point] = numbers.as_chunks().0;
    let mut area = 0.0;
    let mut volume = 0.0;
    for &[a, b, c] in corners.as_chunks().0 {
        let from_a = |point: Point| [0, 1, 2].map(|axis| point[axis] - a[axis]);
        let normal = cross(from_a(b), from_a(c));
        area += dot(normal, normal).sqrt() / 2.0;
        volume += dot(a, cross(b, c)) / 6.0;
    }

    let check = |what: &str, found: f64, expected: &Value| {
        let expected = expected.as_f64().unwrap();
        let tolerance = match what {
            "mean_uv" if !path.contains(".bsp") => 0.00001,
            _ => (expected.abs() / 1000.0).max(0.001),
        };
        let is_near = (found - expected).abs() <= tolerance;
        assert!(is_near, "{path}: {what} is {found}, not {expected}");
    };
    assert_eq!(corners.len() / 3, expected["triangles"], "{path}");
    check("area", area, &expected["area"]);
    check("volume", volume, &expected["volume"]);
    for axis in 0..3 {
        let bound = |pick| corners.iter().map(|it| it[axis]).reduce(pick).unwrap();
        check(
            "min",
            bound(f64::min as fn(_, _) -> _),
            &expected["min"][axis],
        );
        check("max", bound(f64::max), &expected["max"][axis]);
    }
    for axis in 0..2 {
        let mean = uvs.iter().skip(axis).step_by(2).sum::<f64>() / corners.len() as f64;
        check("mean_uv", mean, &expected["mean_uv"][axis]);
    }
}

fn check_model(path: &str, glb: &[u8], expected: &Value) {
    let glb = Glb::parse(glb);
    check_geometry(path, &glb, expected);
    let count = glb.json["images"].as_array().map_or(0, Vec::len);
    let images = (0..count).map(|image| sha256(&glb.image(image)));
    assert_eq!(
        json!(BTreeSet::from_iter(images)),
        expected["images"],
        "{path}"
    );
}

/// Takes an original and all its views out of `files`, and checks them.
fn check_entry(files: &mut Files, path: &str, expected: &Value) {
    let mut take = |suffix: &str| {
        let view = format!("{path}{suffix}");
        let bytes = files.remove(&view);
        (bytes.unwrap_or_else(|| panic!("{view} is missing")), view)
    };
    take("");
    if let Some(picture) = expected.get("picture") {
        let (png, view) = take(".png");
        check_picture(&view, &png, picture);
    }
    for picture in expected["pictures"].as_array().into_iter().flatten() {
        let name = picture["name"].as_str().unwrap();
        let (png, view) = take(&format!(".pictures/{name}.png"));
        check_picture(&view, &png, picture);
    }
    if let Some(model) = expected.get("model") {
        let (glb, view) = take(".glb");
        check_model(&view, &glb, model);
    }
}

#[test]
fn the_corpus_has_exactly_the_expected_views() {
    let Some(w) = corpus::world() else { return };
    let games = corpus::read_json(w.path("corpus/quake-assets/expected.json"));
    assert_eq!(games.len(), 3);
    let mut models = Vec::new();
    for (game, entries) in games {
        let pack = format!("pakfs pack corpus/quake-assets/{game} --format quake --to {game}.pak");
        w.run(&pack).ok();
        let listed = w.run(&format!("pakfs list {game}.pak --convert"));
        assert_eq!(listed.stderr(), "");
        let point = w.mount(&format!("{game}.pak {game} --convert"));
        let mut files = w.tree(&game);
        let glbs = files.keys().filter(|path| path.ends_with(".glb"));
        // One map and one model of each game. The other readers are slow to start.
        let glbs: Vec<_> = glbs.map(|path| point.join(path)).collect();
        models.extend([glbs[0].clone(), glbs[glbs.len() - 1].clone()]);
        for (path, expected) in entries.as_object().unwrap() {
            check_entry(&mut files, path, expected);
        }
        assert_eq!(Vec::from_iter(files.keys()), [""; 0], "unexpected views");
    }
    check_with_other_readers(&w, &models);
}

#[test]
fn the_corpus_pictures_go_back_exactly() {
    let Some(w) = corpus::world() else { return };
    let mut count = 0;
    for game in ["quake", "quake2", "half-life"] {
        let pack = format!("pakfs pack corpus/quake-assets/{game} --format quake --to {game}.pak");
        w.run(&pack).ok();
        let extract = |archives: &str, folder: &str| {
            w.run(&format!(
                "pakfs extract {archives} --convert --include '*.png' --to {game}-{folder}"
            ))
            .ok();
            w.tree(&format!("{game}-{folder}"))
        };
        let originals = extract(&format!("{game}.pak"), "edits");
        assert!(originals.len() >= 3);
        count += originals.len();
        // The views as they are make no mod.
        let unchanged = format!("pakfs pack {game}-edits --base {game}.pak --to {game}-mod.pak");
        w.run(&unchanged).exits(1, "nothing");
        let mut turned = BTreeMap::new();
        for (path, png) in originals {
            let (width, height, mut rgba) = decode_png(&png);
            rgba.as_chunks_mut::<4>().0.rotate_left(3);
            w.write(&format!("{game}-edits/{path}"), encode_png(width, &rgba));
            turned.insert(path, (width, height, rgba));
        }
        w.run(&format!(
            "pakfs pack {game}-edits --base {game}.pak --to {game}-mod.pak"
        ))
        .ok();
        let views = extract(&format!("{game}.pak {game}-mod.pak"), "result");
        for (path, picture) in turned {
            assert!(decode_png(&views[&path]) == picture, "{path}");
        }
    }
    assert_eq!(count, 210);
}

fn needing_a_palette() -> Vec<u8> {
    quake(&[
        ("a.lmp", lmp(1, &[3])),
        ("b.mdl", mdl(0)),
        ("c.spr", sprite(None)),
    ])
}

#[test]
fn the_palette_is_found_in_the_games_first_archive() {
    let places = [
        ("ID1/PAK0.PAK", "ID1/pak1.pak"),
        ("Id1/pak0.pak", "mod/pak0.pak"),
        ("data1/pak0.pak", "portals/pak3.pak"),
    ];
    for (first, mounted) in places {
        let w = World::new();
        w.write(first, quake(&palettes()));
        w.write(mounted, needing_a_palette());
        let ran = w.run(&format!("pakfs extract {mounted} --convert --to out"));
        assert_eq!((ran.ok(), ran.stderr()), Default::default());
        assert_eq!(decode_png(&w.tree("out")["a.lmp.png"]).2, shown(3));
    }

    let w = World::new();
    w.write("baseq2/pak0.pak", quake(&palettes()));
    w.write("ctf/pak0.pak", quake(&[("a.wal", wal(8, 4))]));
    let files = w.mounted("ctf/pak0.pak --convert");
    assert_eq!(decode_png(&files["a.wal.png"]).2, shown(4).repeat(64));
}

#[test]
fn the_palette_is_found_on_a_server_too() {
    if !has_programs(&["nginx"]) {
        return;
    }
    let w = World::new();
    w.write("www/id1/pak0.pak", quake(&palettes()));
    w.write("www/mod/pak1.pak", needing_a_palette());
    let nginx = Nginx::start(&w);
    let files = w.mounted(&format!("{}/mod/pak1.pak --convert", nginx.url));
    assert_eq!(decode_png(&files["a.lmp.png"]).2, shown(3));
}

#[test]
fn a_mods_own_palette_wins_also_where_archives_are_not_merged() {
    let w = World::new();
    w.write("pak0.pak", quake(&palettes()));
    let own = [("a.lmp", lmp(1, &[3])), ("gfx/palette.lmp", vec![9; 768])];
    w.write("pak1.pak", quake(&own));
    let files = w.mounted("pak0.pak pak1.pak --convert --no-merge");
    assert_eq!(decode_png(&files["pak1/a.lmp.png"]).2, [9, 9, 9, 255]);
}

#[test]
fn a_loose_palette_comes_after_the_paks_of_its_folder_and_before_the_base_game() {
    let w = World::new();
    let grey = |grey: u8| vec![grey; 768];
    w.write("id1/pak0.pak", quake(&[("gfx/palette.lmp", grey(1))]));
    w.write("id1/gfx/palette.lmp", grey(2));
    w.write("mod/GFX/Palette.lmp", grey(3));
    for pak in ["id1/pak1.pak", "mod/pak0.pak"] {
        w.write(pak, quake(&[("a.lmp", lmp(1, &[0]))]));
    }
    let cases = [
        ("id1/pak1.pak", 1),
        ("id1/pak0.pak ./id1/pak1.pak", 1),
        ("mod/pak0.pak", 3),
        ("id1/pak0.pak mod/pak0.pak", 3),
    ];
    for (archives, grey) in cases {
        let extract = format!("pakfs extract {archives} --convert --to out");
        w.run(&format!("rm -rf out && {extract}")).ok();
        let pixel = decode_png(&w.tree("out")["a.lmp.png"]).2;
        assert_eq!(pixel, [grey, grey, grey, 255], "{archives}");
    }
}

#[test]
fn a_repainted_skin_is_matched_to_the_mods_own_palette() {
    let w = World::new();
    let members = [("gfx/palette.lmp", palette()), ("a.mdl", mdl(0))];
    w.write("pak0.pak", quake(&members));
    let mut own = palette();
    own[3 * 40..][..3].copy_from_slice(&[1, 2, 3]);
    w.write("mod/gfx/palette.lmp", own);
    let skin = [1, 2, 3, 255].repeat(8);
    w.write("mod/a.mdl.pictures/1.png", encode_png(8, &skin));
    let pack = "pakfs pack mod --base pak0.pak --to pak1.pak";
    w.run(pack).exits(1, "scale it to 4 by 2");
    assert!(!w.path("pak1.pak").exists());

    w.write("mod/a.mdl.pictures/1.png", encode_png(4, &skin));
    w.run(pack).ok();
    let files = w.mounted("pak0.pak pak1.pak --convert");
    assert_eq!(decode_png(&files["a.mdl.pictures/1.png"]).2, skin);
}

#[test]
fn a_missing_palette_costs_one_warning_at_mount_and_leaves_models_plain() {
    let w = World::new();
    w.write("pak1.pak", needing_a_palette());
    for command in ["mount pak1.pak m", "list pak1.pak"] {
        let ran = w.run(&format!("pakfs {command} --convert"));
        ran.warns("gfx/palette.lmp is missing");
        ran.warns("id1/pak0.pak");
        assert_eq!(ran.stderr().lines().count(), 1);
    }
    assert_eq!(w.run("pakfs cat pak1.pak a.lmp").stderr(), "");
    let files = w.tree("m");
    let paths = Vec::from_iter(files.keys());
    assert_eq!(paths, ["a.lmp", "b.mdl", "b.mdl.glb", "c.spr"]);
    assert!(Glb::parse(&files["b.mdl.glb"]).json.get("images").is_none());

    let half_life = [
        ("a.mdl", studio(true)),
        ("b.spr", sprite(Some(0))),
        ("c.bsp", bsp(b"\x1e\0\0\0")),
    ];
    w.write("valve.pak", quake(&half_life));
    assert_eq!(w.run("pakfs list valve.pak --convert").stderr(), "");
}

#[test]
fn a_table_before_the_pictures_does_not_keep_the_warning_from_whoever_mounts() {
    let w = World::new();
    let members = [("colormap.lmp", vec![0; 256]), ("menu.lmp", lmp(1, &[3]))];
    w.write("mod.pak", quake(&members));
    let ran = w.run("pakfs mount mod.pak m --convert");
    ran.warns("gfx/palette.lmp is missing");
}

#[test]
fn a_folder_of_views_behaves_like_any_folder() {
    let w = World::new();
    let names: Vec<_> = (0..700).map(|number| format!("Lump{number}")).collect();
    let names = names.iter().map(String::as_str).chain(["../up", "lump1"]);
    let lumps: Vec<_> = names.map(|name| (name, 0x42, lmp(1, &[5]))).collect();
    let members = [
        ("gfx/palette.lmp", palette()),
        ("gfx/big.wad", wad("WAD2", &lumps)),
        ("gfx/real.spr", sprite(None)),
        ("gfx/REAL.spr.pictures/own.txt", Vec::new()),
    ];
    w.write("a.pak", quake(&members));
    let point = w.mount("a.pak m --convert");
    // Before any listing, and in another spelling.
    let spelled = "realpath --relative-to m m/GFX/BIG.wad.Pictures/LUMP7.PNG";
    assert_eq!(w.run(spelled).ok(), "gfx/big.wad.pictures/Lump7.png\n");

    let files = w.tree("m");
    assert_eq!(files.len(), members.len() + 702);
    for name in [".._up.png", "Lump1.png", "lump1 (2).png"] {
        let png = &files[&format!("gfx/big.wad.pictures/{name}")];
        assert_eq!(decode_png(png).2, shown(5));
    }
    let number = |path: &String| point.join(path).metadata().unwrap().ino();
    let numbers: BTreeSet<u64> = files.keys().map(number).collect();
    assert_eq!(numbers.len(), files.len());
    assert!(numbers.iter().all(|&number| number < 1 << 32));
    assert_eq!(
        w.run("stat -c %h m m/gfx m/gfx/big.wad.pictures").ok(),
        "3\n1\n2\n"
    );

    let listed = w.run("pakfs list a.pak --convert").ok();
    let paths = BTreeSet::from_iter(files.keys().map(String::as_str));
    assert_eq!(BTreeSet::from_iter(listed.lines()), paths);
    w.run("pakfs extract a.pak --convert --to all").ok();
    assert!(w.tree("all") == files);
    let one = "pakfs extract a.pak --convert --to one --include '*/lump7.png'; find one -type f";
    assert_eq!(w.run(one).ok(), "one/gfx/big.wad.pictures/Lump7.png\n");
}

#[test]
fn a_listing_goes_on_past_any_number_of_views_that_do_not_exist() {
    let w = World::new();
    let members: Vec<_> = (0..1500)
        .map(|number| (format!("{number}.bsp"), "VBSP"))
        .collect();
    w.write("a.pak", quake(&members));
    assert_eq!(w.mounted("a.pak --convert").len(), 1500);
}

#[test]
fn listing_a_wad_in_a_zip_keeps_no_decoder_for_each_lump() {
    let w = World::new();
    let mut lump = lmp(1, &[5]);
    lump.resize(64 << 10, 0);
    let lumps = vec![("a", 0x42, lump); 2000];
    let members = [
        ("gfx/palette.lmp", palette()),
        ("a.wad", wad("WAD2", &lumps)),
    ];
    w.write("a.pk3", zip(8, &members));
    let point = w.mount("a.pk3 m --convert");
    assert_eq!(w.run("ls m/a.wad.pictures | wc -l").ok(), "2000\n");
    let mebibytes = private_memory(w.daemon(&point)) >> 10;
    assert!(mebibytes < 80, "{mebibytes} MiB");
}
