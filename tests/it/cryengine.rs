//! Views of DDS textures and of CryEngine's binary XML, and their way back.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::corpus;
use crate::harness::{Files, World};
use crate::samples::pictures::{decode_png, encode_png};
use crate::samples::zip::{STORED, zip};

/// Makes `a.pak` of the corpus's textures and XML, and gives its members.
fn write_archive(w: &World) -> Files {
    let mut members = w.tree("corpus/other-assets/larian");
    members.retain(|path, _| path.ends_with(".DDS"));
    members.extend(w.tree("corpus/other-assets/cryengine"));
    w.write("a.pak", zip(STORED, &Vec::from_iter(members.clone())));
    members
}

/// The corpus leaves the line ends open.
fn expected_xml(w: &World) -> String {
    let xml = std::fs::read_to_string(w.path("corpus/other-assets/views/wall.mtl.xml"));
    xml.unwrap().replace('\n', "\r\n")
}

/// Compares the mean of each of 4 by 4 cells.
fn check_picture(path: &str, png: &[u8], expected: &Value) {
    let (width, height, rgba) = decode_png(png);
    assert!(
        expected["width"] == width && expected["height"] == height,
        "{path}"
    );
    let mut sums = [[0.0; 4]; 16];
    for (at, pixel) in (0..).zip(rgba.chunks(4)) {
        let cell = at / width * 4 / height * 4 + at % width * 4 / width;
        for (sum, &value) in sums[cell as usize].iter_mut().zip(pixel) {
            *sum += f64::from(value);
        }
    }
    for (cell, sums) in sums.iter().enumerate() {
        for (channel, sum) in sums.iter().enumerate() {
            let mean = sum * 16.0 / f64::from(width * height);
            let wanted = expected["grid"][cell][channel].as_f64().unwrap();
            assert!((mean - wanted).abs() <= 2.0, "{path}: {mean} for {wanted}");
        }
    }
}

#[test]
fn the_corpus_has_exactly_the_expected_views() {
    let Some(w) = corpus::world() else { return };
    let members = write_archive(&w);
    let mut views = w.mounted("a.pak --convert");
    views.retain(|path, _| !members.contains_key(path));
    let games = corpus::read_json(w.path("corpus/other-assets/expected.json"));
    for game in ["larian", "cryengine"] {
        for (path, expected) in games[game].as_object().unwrap() {
            if let Some(picture) = expected.get("picture") {
                check_picture(
                    path,
                    &views.remove(&format!("{path}.png")).unwrap(),
                    picture,
                );
            }
        }
    }
    let xml = format!("\u{feff}{}", expected_xml(&w)).into_bytes();
    assert_eq!(views, Files::from([("wall.mtl.xml".into(), xml)]));
}

#[test]
fn edits_go_back_through_a_mount_and_a_split_texture_is_read_only() {
    let Some(w) = corpus::world() else { return };
    let members = write_archive(&w);
    let point = w.mount("a.pak m --convert --changes mod");
    let split = point.join("wall.dds.png").metadata().unwrap();
    assert_eq!(split.permissions().mode() & 0o777, 0o444);

    let textures = ["bc7.DDS", "dxt5.DDS", "rgba.DDS"];
    let mut painted = Vec::new();
    for texture in textures {
        let view = format!("m/{texture}.png");
        let (width, _, mut rgba) = decode_png(&std::fs::read(w.path(&view)).unwrap());
        rgba[..4 * 4 * width as usize].fill(255);
        w.write(&view, encode_png(width, &rgba));
        painted.push(rgba);
    }
    w.run("sed -i 's/Illum/Glass/; s/\\r//' m/wall.mtl.xml")
        .ok();
    let packed = w.run("pakfs pack mod --base a.pak --to b.pak");
    assert!(!packed.exits(0, "").stderr().contains("lost"));

    let patch = w.mounted("b.pak --convert");
    for (texture, painted) in textures.into_iter().zip(painted) {
        assert_eq!(patch[texture].len(), members[texture].len());
        assert_eq!(patch[texture][..128], members[texture][..128]);
        assert!(decode_png(&patch[&format!("{texture}.png")]).2 == painted);
    }
    let xml = expected_xml(&w).replace("Illum", "Glass");
    assert_eq!(patch["wall.mtl"], xml.as_bytes());

    w.write("m/wall.mtl.xml", "<Material>\n<Textures>\n</Material>");
    w.run("pakfs pack mod --base a.pak --to c.pak")
        .fails("wall.mtl.xml: this view cannot go back: line 3");
}
