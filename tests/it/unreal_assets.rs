//! Views of Unreal's cooked assets, through mounts.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::corpus;
use crate::harness::nginx::Nginx;
use crate::harness::{World, files, has_programs};
use crate::samples::cooked::{MeshSample, Place};
use crate::samples::cooked_sounds::{BinkSample, in_chunks, whole};
use crate::samples::cooked_textures::{TextureSample, peak_signal_to_noise, photograph};
use crate::samples::packages::Form;
use crate::samples::pictures::{Glb, decode_png, encode_png};
use crate::views::check_with_other_readers;

pub fn pack(w: &World, folder: &str, archive: &str) {
    w.run(&format!(
        "pakfs pack -q {folder} --format unreal --to {archive}"
    ))
    .ok();
}

#[test]
fn a_package_and_its_bulk_file_may_come_from_different_archives() {
    let w = World::new();
    let texture = TextureSample::new("G8", 8, 4, &[Place::Ubulk, Place::Inline]);
    let cooked = texture.cook(Form::Ue427).named("T_Rock");
    w.write_tree("base", &files(&cooked[..2]));
    w.write_tree("detail", &files(&cooked[2..]));
    pack(&w, "base", "base.pak");
    pack(&w, "detail", "detail.pak");
    for (archives, mip) in [("base.pak", 1), ("base.pak detail.pak", 0)] {
        let shown = w.mounted(&format!("{archives} --convert"));
        let (_, _, rgba) = decode_png(&shown["T_Rock.uasset.png"]);
        let greys = Vec::from_iter(rgba.into_iter().step_by(4));
        assert_eq!(greys, texture.mip(mip));
    }
}

#[test]
fn a_bad_asset_costs_nothing_else_and_other_classes_are_silent() {
    let w = World::new();
    let texture = |class, format| TextureSample {
        class,
        ..TextureSample::new(format, 4, 4, &[Place::Inline])
    };
    let bink = BinkSample::default().stream();
    let assets = [
        ("Good", texture("Texture2D", "DXT1").cook(Form::ZenD)),
        ("Odd", texture("Texture2D", "Odd").cook(Form::Ue50)),
        ("Paint", texture("Material", "DXT1").cook(Form::Ue50)),
        ("Plank", MeshSample::default().cook(Form::Ue427)),
        ("Splash", in_chunks(Form::Ue56, "BINKA", &bink, 100)),
    ];
    for (name, asset) in assets {
        w.write_tree("in", &files(&asset.named(name)));
    }
    pack(&w, "in", "a.pak");
    let listed = w.run("pakfs list -v --convert a.pak");
    let names = listed.warns("PF_Odd is not supported");
    let is_view = |name: &&str| name.contains(".uasset.") && !name.ends_with(".json");
    let views = Vec::from_iter(names.lines().filter(is_view));
    let expected = ["Good.uasset.png", "Plank.uasset.glb", "Splash.uasset.wav"];
    assert_eq!(views, expected);
    assert!(!listed.stderr().contains("Paint"));
}

#[test]
fn listing_textures_from_a_url_downloads_none_of_their_bulk_files() {
    if !has_programs(&["nginx"]) {
        return;
    }
    let w = World::new();
    // Each `.ubulk` is 4 MiB of noise.
    let texture = TextureSample::new("G8", 2048, 2048, &[Place::Ubulk]).cook(Form::Ue56);
    for name in ["T_Deck", "T_Sail"] {
        w.write_tree("in", &files(&texture.named(name)));
    }
    fs::create_dir(w.path("www")).unwrap();
    pack(&w, "in", "www/a.pak");
    let nginx = Nginx::start(&w);
    w.mount(&format!("{}/a.pak point --convert", nginx.url));
    assert_eq!(w.run("ls -l point | grep -c png").ok(), "2\n");
    let (_, downloaded) = nginx.traffic();
    assert!(downloaded < 1 << 20, "{downloaded}");
}

#[test]
fn a_damaged_sound_is_listed_only_where_finding_out_would_download_its_bulk_file() {
    if !has_programs(&["nginx"]) {
        return;
    }
    let w = World::new();
    let bink = BinkSample::default().stream();
    let overlong = [&bink[..], b"?"].concat();
    let ogg = |stream| whole(Form::Ue427, "OGG", stream, Place::Ubulk);
    let in_export = whole(Form::Ue50, "BINKA", &overlong, Place::Inline);
    let sounds = [
        ("BadBink", in_chunks(Form::Ue56, "BINKA", &overlong, 28)),
        ("BadInExport", in_export),
        ("BadOgg", ogg(b"noise")),
        ("Bink", in_chunks(Form::Ue56, "BINKA", &bink, 28)),
        ("Ogg", ogg(b"OggS")),
    ];
    for (name, sound) in sounds {
        w.write_tree("in", &files(&sound.named(name)));
    }
    fs::create_dir(w.path("www")).unwrap();
    pack(&w, "in", "www/a.pak");
    let nginx = Nginx::start(&w);
    let local = w.mount("www/a.pak local --convert");
    let remote = w.mount(&format!("{}/a.pak remote --convert", nginx.url));

    for view in ["Bink.uasset.wav", "Ogg.uasset.ogg"] {
        let bytes = fs::read(local.join(view)).unwrap();
        assert_eq!(fs::read(remote.join(view)).unwrap(), bytes);
    }
    for name in ["BadBink.uasset", "BadOgg.uasset"] {
        assert!(views_of(&local.join(name)).is_empty(), "{name}");
        let error = fs::read(&views_of(&remote.join(name))[0]).unwrap_err();
        assert_eq!(error.raw_os_error(), Some(libc::EIO));
    }
    assert!(views_of(&remote.join("BadInExport.uasset")).is_empty());
}

/// The corpus's assets of some kinds, each with its path in a mount and what is expected of it.
fn mount_corpus(w: &World, kinds: &[&str]) -> Vec<(PathBuf, Value)> {
    let mut points = BTreeMap::new();
    let mut assets = Vec::new();
    for (key, expected) in corpus::read_json(w.path("corpus/unreal-assets/expected.json")) {
        if !kinds.iter().any(|kind| expected["kind"] == *kind) {
            continue;
        }
        let (archive, member) = match key.split_once("::") {
            Some((archive, member)) => (format!("corpus/{archive}"), member),
            None => ("loose.pak".into(), &key[..]),
        };
        let point = points.entry(archive).or_insert_with_key(|archive| {
            if archive == "loose.pak" {
                pack(w, "corpus/unreal-assets/", archive);
            }
            w.mount(&format!("{archive} point-{} --convert", assets.len()))
        });
        assets.push((point.join(member), expected));
    }
    assert!(!assets.is_empty());
    assets
}

/// The views of an asset that its folder lists, apart from that of its properties.
fn views_of(asset: &Path) -> Vec<PathBuf> {
    assert!(asset.is_file(), "{asset:?}");
    let prefix = format!("{}.", asset.display());
    let entries = fs::read_dir(asset.parent().unwrap()).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let is_view = |path: &PathBuf| path.to_str().unwrap().starts_with(&prefix);
    let shows_properties = |path: &PathBuf| {
        path.extension()
            .is_some_and(|extension| extension == "json")
            && fs::read_to_string(path)
                .unwrap()
                .contains("\n    \"Class\": ")
    };
    let views = paths.filter(is_view);
    views.filter(|path| !shows_properties(path)).collect()
}

/// The path and the bytes of an asset's only view.
fn view_of(asset: &Path, extension: &str) -> (PathBuf, Vec<u8>) {
    let path = asset.with_added_extension(extension);
    assert_eq!(views_of(asset), std::slice::from_ref(&path));
    let bytes = fs::read(&path).unwrap();
    assert_eq!(fs::metadata(&path).unwrap().len(), bytes.len() as u64);
    (path, bytes)
}

/// All the numbers in a value, however deeply its arrays are nested.
fn numbers(value: &Value) -> Vec<f64> {
    match value.as_array() {
        Some(items) => items.iter().flat_map(numbers).collect(),
        None => vec![value.as_f64().unwrap()],
    }
}

#[track_caller]
pub fn assert_near(found: &[f64], expected: &Value, allowance: fn(f64) -> f64, asset: &Path) {
    let expected = numbers(expected);
    assert_eq!(found.len(), expected.len(), "{asset:?}");
    let is_near =
        |(found, &expected): (&f64, &f64)| (found - expected).abs() <= allowance(expected);
    assert!(
        found.iter().zip(&expected).all(is_near),
        "{asset:?}: {found:?} is not {expected:?}"
    );
}

/// The mean of each channel in each of four by four cells.
fn grid(width: usize, height: usize, rgba: &[u8]) -> Vec<f64> {
    let quarter = |index: usize, side: usize| {
        let start = index * side / 4;
        start..((index + 1) * side / 4).max(start + 1)
    };
    let mut means = Vec::new();
    for cell in 0..16 {
        let (columns, rows) = (quarter(cell % 4, width), quarter(cell / 4, height));
        let count = columns.len() * rows.len();
        let mut sums = [0; 4];
        for y in rows {
            for at in 4 * (y * width + columns.start)..4 * (y * width + columns.end) {
                sums[at % 4] += rgba[at] as u64;
            }
        }
        means.extend(sums.map(|sum| sum as f64 / count as f64));
    }
    means
}

#[test]
fn real_textures_have_the_expected_pixels() {
    let Some(w) = corpus::world() else { return };
    for (asset, expected) in mount_corpus(&w, &["texture"]) {
        let (width, height, rgba) = decode_png(&view_of(&asset, "png").1);
        assert_eq!(expected["width"], width, "{asset:?}");
        assert_eq!(expected["height"], height, "{asset:?}");
        let means = grid(width as usize, height as usize, &rgba);
        assert_near(&means, &expected["grid"], |_| 2.0, &asset);
    }
}

/// The side of a block, its bytes, and how many channels of a picture are kept.
fn writable_format(name: &str) -> Option<(u32, u32, usize)> {
    match name {
        "PF_B8G8R8A8" => Some((1, 4, 4)),
        "PF_G8" => Some((1, 1, 1)),
        "PF_DXT1" => Some((4, 8, 3)),
        "PF_BC4" => Some((4, 8, 1)),
        "PF_BC5" => Some((4, 16, 2)),
        "PF_DXT5" | "PF_BC7" => Some((4, 16, 4)),
        _ => None,
    }
}

/// Checks that what differs fits into runs of these sizes, in their order.
fn assert_differs_only_in(runs: &[usize], old: &[u8], new: &[u8], name: &str) {
    assert_eq!(old.len(), new.len(), "{name}");
    let difference_from = |start: usize| (start..old.len()).find(|&at| old[at] != new[at]);
    let mut next = difference_from(0);
    for run in runs {
        next = next.and_then(|start| difference_from(start + run));
    }
    assert_eq!(next, None, "{name}");
}

#[test]
fn a_photograph_goes_back_into_real_textures_and_only_their_pixels_change() {
    let Some(w) = corpus::world() else { return };
    let mut edits = Vec::new();
    for (name, expected) in corpus::read_json(w.path("corpus/unreal-assets/expected.json")) {
        let Some(format) = expected["format"].as_str().and_then(writable_format) else {
            continue;
        };
        let [width, height, mips, slices] = ["width", "height", "mips", "slices"]
            .map(|field| expected[field].as_u64().unwrap_or(1) as u32);
        let is_loose = !name.contains("::") && !name.starts_with("zen");
        // The one larger texture would take most of the test's time.
        if !is_loose || expected.get("shown_mip").is_some() || width > 1024 {
            continue;
        }
        let (side, block_bytes, channels) = format;
        let mut rgba = photograph(width, height);
        if channels == 1 {
            rgba = rgba.chunks(4).flat_map(|it| [it[0]; 4]).collect();
        }
        w.write(&format!("edits/{name}.png"), encode_png(width, &rgba));
        let blocks = |length: u32, mip: u32| (length >> mip).max(1).div_ceil(side);
        let size = |mip| blocks(width, mip) * blocks(height / slices, mip) * slices * block_bytes;
        let mip_sizes = Vec::from_iter((0..mips).map(|mip| size(mip) as usize));
        edits.push((name, rgba, format, mip_sizes));
    }
    assert!(edits.len() >= 20);
    pack(&w, "corpus/unreal-assets/", "base.pak");
    w.run("pakfs pack -q edits --base base.pak --to mod_P.pak")
        .ok();
    let packed = w.mounted("mod_P.pak --convert");

    for (name, rgba, (side, _, channels), mut mip_sizes) in edits {
        let (_, _, shown) = decode_png(&packed[&format!("{name}.png")]);
        let quality = peak_signal_to_noise(&shown, &rgba, channels);
        let least = if side == 1 { f64::INFINITY } else { 35.0 };
        assert!(quality >= least, "{name}: {quality} dB");

        let original = |name: &str| fs::read(w.path("corpus/unreal-assets").join(name));
        assert!(packed[&name] == original(&name).unwrap());
        let ubulk = name.replace(".uasset", ".ubulk");
        let mut streamed = original(&ubulk).map_or(0, |bytes| bytes.len());
        assert_eq!(packed.get(&ubulk).map_or(0, Vec::len), streamed);
        while streamed > 0 {
            streamed -= mip_sizes.remove(0);
        }
        let uexp = name.replace(".uasset", ".uexp");
        assert_differs_only_in(&mip_sizes, &original(&uexp).unwrap(), &packed[&uexp], &name);
    }
}

/// The root mean square of each quarter of each channel.
fn loudness(samples: &[i16], channels: usize) -> Vec<f64> {
    let mut quarters = Vec::new();
    for channel in 0..channels {
        let of_channel = samples.iter().skip(channel).step_by(channels);
        let squares = Vec::from_iter(of_channel.map(|&sample| f64::from(sample).powi(2)));
        for quarter in 0..4 {
            let part = &squares[quarter * squares.len() / 4..(quarter + 1) * squares.len() / 4];
            quarters.push((part.iter().sum::<f64>() / part.len() as f64).sqrt());
        }
    }
    quarters
}

#[test]
fn real_sounds_play_in_ffmpeg_as_expected() {
    let Some(w) = corpus::world() else { return };
    if !has_programs(&["ffprobe", "ffmpeg"]) {
        return;
    }
    for (asset, expected) in mount_corpus(&w, &["sound"]) {
        let (extension, codec) = match expected["codec"].as_str().unwrap() {
            "vorbis" => ("ogg", "vorbis"),
            "opus" => ("opus", "opus"),
            _ => ("wav", "pcm_s16le"),
        };
        let (path, bytes) = view_of(&asset, extension);
        let path = path.display();
        let fields = "-show_entries stream=codec_name,sample_rate,channels -of csv=p=0";
        let probed = w.run(&format!("ffprobe -v warning {fields} '{path}'")).ok();
        let (rate, channels) = (&expected["rate"], &expected["channels"]);
        assert_eq!(probed.trim(), format!("{codec},{rate},{channels}"));
        if let Some(sha256) = expected.get("sha256") {
            assert_eq!(*sha256, hex::encode(Sha256::digest(bytes)), "{path}");
            continue;
        }

        w.run(&format!("ffmpeg -y -v error -i '{path}' -f s16le pcm"))
            .ok();
        let pcm = fs::read(w.path("pcm")).unwrap();
        let samples = Vec::from_iter(pcm.as_chunks().0.iter().copied().map(i16::from_le_bytes));
        let channels = channels.as_u64().unwrap() as usize;
        assert_eq!(expected["samples"], samples.len() / channels, "{path}");
        let found = loudness(&samples, channels);
        assert_near(&found, &expected["rms"], |rms| 0.02 * rms, &asset);
    }
}

fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [0, 1, 2]
        .map(|axis| a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3])
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn check_mesh(glb: &Glb, expected: &Value, asset: &Path) {
    let (positions, uvs, _) = glb.mesh(0);
    let primitives = glb.json["meshes"][0]["primitives"].as_array().unwrap();
    let normals = glb.floats(&primitives[0]["attributes"]["NORMAL"]);
    let indices = Vec::from_iter(primitives.iter().flat_map(|it| glb.words(&it["indices"])));
    assert_eq!(expected["vertices"], positions.len() / 3, "{asset:?}");
    assert_eq!(expected["triangles"], indices.len() / 3, "{asset:?}");
    assert_eq!(expected["sections"], primitives.len(), "{asset:?}");

    let vector =
        |all: &[f32], index: u32| [0, 1, 2].map(|axis| all[3 * index as usize + axis].into());
    let (mut area, mut volume, mut agreement) = (0.0, 0.0, 0.0);
    for &corners in indices.as_chunks::<3>().0 {
        let [a, b, c] = corners.map(|index| vector(&positions, index));
        let from_a = |to: [f64; 3]| [0, 1, 2].map(|axis| to[axis] - a[axis]);
        let facing = cross(from_a(b), from_a(c));
        area += dot(facing, facing).sqrt() / 2.0;
        volume += dot(a, cross(b, c)) / 6.0;
        agreement += dot(facing, vector(&normals, corners[0])) / 2.0;
    }
    assert!(agreement > 0.7 * area, "{asset:?}: its normals are astray");

    let bound = |pick: fn(f32, f32) -> f32, axis| {
        let along = positions.iter().skip(axis).step_by(3);
        f64::from(along.copied().reduce(pick).unwrap())
    };
    let bounds = [f32::min, f32::max].map(|pick| [0, 1, 2].map(|axis| bound(pick, axis)));
    let mean_uv = [0, 1].map(|axis| {
        let of_corners = indices.iter().map(|&index| uvs[2 * index as usize + axis]);
        of_corners.map(f64::from).sum::<f64>() / indices.len() as f64
    });
    let allowance = |value: f64| 0.001 * value.abs().max(1.0);
    assert_near(bounds.as_flattened(), &expected["bounds"], allowance, asset);
    assert_near(&[area], &expected["area"], allowance, asset);
    assert_near(&[volume], &expected["volume"], allowance, asset);
    assert_near(&mean_uv, &expected["mean_uv"], allowance, asset);
}

#[test]
fn real_meshes_have_the_expected_shape_and_satisfy_other_readers() {
    let Some(w) = corpus::world() else { return };
    let mut models = Vec::new();
    for (asset, expected) in mount_corpus(&w, &["mesh"]) {
        let (path, bytes) = view_of(&asset, "glb");
        check_mesh(&Glb::parse(&bytes), &expected, &asset);
        models.push(path);
    }
    check_with_other_readers(&w, &models);
}

#[test]
fn real_texts_and_fonts_are_as_expected_and_the_rest_has_no_view() {
    let Some(w) = corpus::world() else { return };
    for (asset, expected) in mount_corpus(&w, &["locres", "stringtable", "font", "none"]) {
        if expected["kind"] == "none" {
            assert!(views_of(&asset).is_empty(), "{asset:?}");
        } else if expected["kind"] == "font" {
            let sha256 = Sha256::digest(view_of(&asset, "ttf").1);
            assert_eq!(expected["sha256"], hex::encode(sha256));
        } else {
            let texts: BTreeMap<String, BTreeMap<String, String>> =
                serde_json::from_slice(&view_of(&asset, "json").1).unwrap();
            let count: usize = texts.values().map(BTreeMap::len).sum();
            assert_eq!(expected["count"], count, "{asset:?}");
            for entry in expected["entries"].as_array().unwrap() {
                let [namespace, key, text] = [0, 1, 2].map(|at| entry[at].as_str().unwrap());
                assert_eq!(texts[namespace][key], text, "{asset:?}");
            }
        }
    }
}
