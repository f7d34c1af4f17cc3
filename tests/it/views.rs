//! `--convert`: textures as PNG, and models as GLB.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::{World, has_programs, private_memory, setting};
use crate::samples::assets::{cff, clf, tf};
use crate::samples::pictures::{self, Glb};
use crate::samples::unreal::Pak;
use crate::samples::{Bytes, enpak2};

pub fn decode_png(bytes: &[u8]) -> Vec<u8> {
    pictures::decode_png(bytes).2
}

pub fn check_with_other_readers(w: &World, models: &[PathBuf]) {
    let Some(modules) = setting("PAKFS_NODE_PATH") else {
        return;
    };
    if !has_programs(&["node", "assimp"]) {
        return;
    }
    w.write(
        "validate.js",
        include_str!("../other_readers/validate_glb.js"),
    );
    for model in models.iter().map(|model| model.display()) {
        assert!(
            w.run(&format!("NODE_PATH='{modules}' node validate.js '{model}'"))
                .ok()
                .contains(": 0 errors")
        );
        assert!(
            w.run(&format!("assimp info '{model}'"))
                .ok()
                .contains("Faces:")
        );
    }
}

#[test]
fn each_pixel_type_becomes_the_colours_of_the_formats_table() {
    let w = World::new();
    let palette = Bytes::default()
        .zeros(7)
        .raw([1])
        .u32s(&[1, 2])
        .raw([1, 2, 3, 4])
        .zeros(1016)
        .raw([5, 6, 7, 8])
        .raw([255, 0]);
    let textures = [
        ("0.tf", tf(0, 2, &[0xF800, 0x0410])),
        ("1.TF", tf(1, 1, &[0x7C00, 0x8210])),
        ("2.tf", tf(2, 2, &[0x0123, 0xE456])),
        ("p.tf", palette.0),
    ];
    w.write("a.pak", enpak2(&textures));
    let files = w.mounted("a.pak --convert");
    assert_eq!(
        decode_png(&files["0.tf.png"]),
        [255, 0, 0, 255, 0, 130, 132, 255]
    );
    assert_eq!(
        decode_png(&files["1.TF.png"]),
        [255, 0, 0, 255, 0, 132, 132, 0]
    );
    assert_eq!(
        decode_png(&files["2.tf.png"]),
        [17, 34, 51, 255, 68, 85, 102, 17]
    );
    assert_eq!(decode_png(&files["p.tf.png"]), [5, 6, 7, 255, 1, 2, 3, 255]);
    assert_eq!(files["0.tf"], textures[0].1);

    w.run("pakfs extract a.pak --convert --to out").ok();
    assert_eq!(w.tree("out"), files);
    let listed = w.run("pakfs list a.pak --convert --json").json();
    let sizes: Vec<_> = files
        .iter()
        .map(|(path, bytes)| json!([path, bytes.len()]))
        .collect();
    assert_eq!(
        listed
            .iter()
            .map(|row| json!([row["path"], row["size"]]))
            .collect::<Vec<_>>(),
        sizes
    );
    assert_eq!(
        w.run("pakfs mount a.pak m -o convert >/dev/null; readlink m/1.tf.PNG")
            .ok(),
        "1.TF.png\n"
    );
}

#[test]
fn models_have_the_positions_that_the_format_gives() {
    let w = World::new();
    w.write(
        "geometry.pak",
        enpak2(&[
            ("M/new.cff", cff(13, "HULL.tga")),
            ("M/old.CfF", cff(12, "none.tga")),
            ("M/raw.clf", clf("c:\\art\\hull.bmp")),
        ]),
    );
    w.write("texture.pak", enpak2(&[("T/hull.tf", tf(1, 1, &[0x7C00]))]));
    let m = w.mount("geometry.pak texture.pak m --convert");
    let files = w.tree("m/M");
    let uvs = vec![0.0, 0.0, 0.5, 0.0, -0.25, 1.0];
    for glb in ["new.cff.glb", "old.CfF.glb"].map(|name| Glb::parse(&files[name])) {
        // A static mesh is mirrored in X and wound the other way. One with keys is left as it is.
        assert_eq!(
            glb.mesh(0),
            (
                vec![-11.0, 2.0, 3.0, -1.0, -18.0, 3.0, -1.0, 2.0, 33.0],
                uvs.clone(),
                vec![0, 2, 1]
            )
        );
        assert_eq!(
            glb.mesh(1),
            (
                vec![11.0, 2.0, 3.0, 1.0, -18.0, 3.0, 1.0, 2.0, 33.0],
                uvs.clone(),
                vec![0, 1, 2]
            )
        );
        assert_eq!(glb.json["nodes"].as_array().unwrap().len(), 2);
        assert_eq!(
            glb.json["nodes"][1]["translation"],
            json!([100.0, 200.0, 300.0])
        );
        // Quarter turns about Z, X and Y take x, y, z to -y, x, z, to -y, -z, x, and to x, -z, y: one about X.
        let rotation = glb.json["nodes"][1]["rotation"]
            .as_array()
            .unwrap()
            .iter()
            .map(|part| (part.as_f64().unwrap() * 1000.0).round());
        assert_eq!(rotation.collect::<Vec<_>>(), [707.0, 0.0, 0.0, 707.0]);
    }
    let (new, old, raw) = (
        Glb::parse(&files["new.cff.glb"]),
        Glb::parse(&files["old.CfF.glb"]),
        Glb::parse(&files["raw.clf.glb"]),
    );
    assert_eq!(
        raw.mesh(0),
        (
            vec![-1.0, 2.0, 3.0, -4.0, 5.0, 6.0, -7.0, 8.0, 10.0],
            vec![0.0, 0.25, 0.5, 0.75, 1.0, 2.0],
            vec![0, 2, 1]
        )
    );
    assert_eq!([new.image(0), raw.image(0)], [[255, 0, 0, 255]; 2]);
    assert_eq!(
        (&new.json["materials"][0]["alphaMode"], &old.json["images"]),
        (&json!("MASK"), &Value::Null)
    );
    check_with_other_readers(
        &w,
        &["new.cff.glb", "old.CfF.glb", "raw.clf.glb"].map(|name| m.join("M").join(name)),
    );
}

#[test]
fn a_model_takes_the_nearest_texture() {
    let w = World::new();
    let (model, red, blue) = (
        cff(13, "hull.tga"),
        tf(0, 1, &[0xF800]),
        tf(0, 1, &[0x001F]),
    );
    w.write(
        "a.pak",
        enpak2(&[
            ("A/m/a.cff", &model),
            ("A/t/hull.tf", &red),
            ("B/m/b.cff", &model),
            ("B/t/hull.tf", &blue),
        ]),
    );
    let files = w.mounted("a.pak --convert");
    assert_eq!(
        ["A/m/a.cff.glb", "B/m/b.cff.glb"].map(|path| Glb::parse(&files[path]).image(0)),
        [[255, 0, 0, 255], [0, 0, 255, 255]]
    );
}

#[test]
fn a_damaged_asset_costs_only_its_own_view_and_a_real_member_wins() {
    let w = World::new();
    let (texture, model) = (tf(0, 2, &[1; 4]), cff(13, "cut.tga"));
    let not_finite = [&f32::NAN.to_le_bytes(), &model[4..]].concat();
    let members = [
        ("cut.cff", &model[..150]),
        ("cut.tf", &texture[..23]),
        ("good.cff", &model),
        ("nan.cff", &not_finite),
        ("real.tf", &texture),
        ("real.tf.PNG", b"real"),
    ];
    w.write("a.pak", enpak2(&members));
    let ran = w.run("pakfs list a.pak --convert");
    let listed = "cut.cff\ncut.tf\ngood.cff\ngood.cff.glb\nnan.cff\nreal.tf\nreal.tf.PNG\n";
    assert_eq!(
        (
            ran.warns("the first: a.pak: cut.cff").as_str(),
            ran.stderr().lines().count()
        ),
        (listed, 1)
    );
    ran.warns("3 views cannot be made");
    let verbose = w.run("pakfs list a.pak --convert -v");
    for cause in [
        "cut.cff: the model is damaged",
        "cut.tf: the texture is cut short",
        "nan.cff: the model has a number",
    ] {
        verbose.warns(cause);
    }
    w.mount("a.pak m --convert");
    assert_eq!(
        w.run("test ! -e m/cut.tf.png && LC_ALL=C ls m && cat m/real.tf.png")
            .ok(),
        format!("{listed}real")
    );
}

#[test]
fn a_listing_decodes_no_pixels() {
    let w = World::new();
    let textures: Vec<_> = (0..3000)
        .map(|number| (format!("{number}.tf"), tf(0, 64, &[7; 4096])))
        .collect();
    w.write("a.pak", enpak2(&textures));
    let daemon = w.daemon(&w.mount("a.pak m --convert"));
    let bytes_read = || {
        w.run(&format!("sed -n 's/rchar: //p' /proc/{daemon}/io"))
            .ok()
            .trim()
            .parse::<usize>()
            .unwrap()
    };
    assert!(bytes_read() < 1 << 20);
    assert_eq!(w.run("ls -l m | grep -c ' 16831 .*tf.png'").ok(), "3000\n");
    assert!(bytes_read() < 2 << 20, "the pixels take 24 MiB");
}

#[test]
fn memory_for_views_is_bounded() {
    let w = World::new();
    let textures: Vec<_> = (0..100)
        .map(|number| (format!("{number}.tf"), tf(0, 1024, &vec![number; 1 << 20])))
        .collect();
    w.write(
        "a.pak",
        Pak {
            block_size: 1 << 16,
            ..Pak::new(11, "LZ4", &textures)
        }
        .build(),
    );
    let daemon = w.daemon(&w.mount("a.pak m --convert"));
    assert!(
        w.run("cat m/*.png | wc -c")
            .ok()
            .trim()
            .parse::<u64>()
            .unwrap()
            > 400 << 20
    );
    assert!(private_memory(daemon) < 200 << 10);
}

#[test]
fn the_bytes_of_views_do_not_change_by_accident() {
    let w = World::new();
    let every_pixel: Vec<u16> = (0..=u16::MAX).chain(0..4464).collect();
    let palette = Bytes::default().zeros(7).raw([1]).u32s(&[16, 16]);
    let palette = palette.raw(Vec::from_iter((0..1280).map(|at| (at * 7 % 251) as u8)));
    w.write(
        "a.pak",
        enpak2(&[
            ("0.tf", tf(0, 700, &every_pixel)),
            ("1.tf", tf(1, 14, &every_pixel)),
            ("2.tf", tf(2, 7000, &every_pixel)),
            ("p.tf", palette.0),
            ("a.cff", cff(13, "1.tga")),
            ("b.cff", cff(12, "missing.tga")),
            ("c.clf", clf("2.tga")),
            ("d.clf", clf("p.tga")),
        ]),
    );
    w.mount("a.pak m --convert");
    let hashes = w.run("cd m; sha256sum *.png *.glb | cut -c 1-16,66-").ok();
    assert_eq!(
        hashes.lines().collect::<Vec<_>>(),
        [
            "0283a251127b5037 0.tf.png",
            "032169841a646def 1.tf.png",
            "c4947db2929c370c 2.tf.png",
            "cf206725ff03f57d p.tf.png",
            "bce5eca36d21306a a.cff.glb",
            "9a652b5c3b74af9a b.cff.glb",
            "30815eee68b051db c.clf.glb",
            "3942caf30f1cf5ad d.clf.glb"
        ]
    );
}
