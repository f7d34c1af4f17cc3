//! An archive with assets for every game's converters.

use crate::harness::{Files, World, files};
use crate::samples::assets::{cff, clf, tf};
use crate::samples::cooked::{self, MeshSample, Place};
use crate::samples::cooked_models::SkeletalSample;
use crate::samples::cooked_sounds::{self, BinkSample};
use crate::samples::cooked_textures::TextureSample;
use crate::samples::cryengine::{binary_xml, dds_header, node};
use crate::samples::larian_assets::{Lsf, loca};
use crate::samples::packages::Form;
use crate::samples::pictures::decode_png;
use crate::samples::properties::{Storage, weapons};
use crate::samples::unreal::Pak;
use crate::samples::{noise, quake_assets as quake, quake3};

const COPIES: u8 = 6;

/// Writes `local/assets.pak`, and gives its members and their views as `local/assets/PATH`.
///
/// The views are those that `extract` makes while nothing else goes on.
pub fn write(w: &World, side: u32) -> Files {
    let mut members = others(side);
    members.extend(texts(side as usize));
    for copy in 0..COPIES {
        members.extend(pictures(copy, side));
    }
    let mut pak = Pak::new(11, "Zlib", &Vec::from_iter(members));
    pak.block_size = 64 << 10;
    w.write("local/assets.pak", pak.build());
    w.run("pakfs extract local/assets.pak --convert --to extracted/local/assets")
        .ok();

    let extracted = w.tree("extracted");
    let count = |extension| {
        extracted
            .keys()
            .filter(|path| path.ends_with(extension))
            .count()
    };
    // Every package has its JSON, and so has the translation.
    let packages = count(".uasset");
    assert!(count(".png") > 5 * usize::from(COPIES));
    assert_eq!(
        [".glb", ".wav", ".json", ".lsx", ".xml"].map(count),
        [9, 1, packages + 1, 1, 2]
    );
    for copy in 0..COPIES {
        let (_, _, pixels) = decode_png(&extracted[&format!("local/assets/akella/{copy}.tf.png")]);
        let red = copy * 8 + copy / 4;
        assert!(pixels.chunks(4).all(|pixel| pixel == [red, 0, 0, 255]));
    }
    extracted
}

fn pictures(copy: u8, side: u32) -> Files {
    let red = vec![u16::from(copy) << 11; (side * side) as usize];
    let blocks = noise(copy.into(), (side * side) as usize);
    let dds = [dds_header("DXT5", side, side, 1, false), blocks].concat();
    let mut pictures = files(&[
        (format!("textures/{copy}.dds"), dds),
        (format!("akella/{copy}.tf"), tf(0, side, &red)),
        (format!("textures/{copy}.wal"), quake::wal(side / 2, copy)),
    ]);
    // Each copy has another height, and so other pixels in its last rows.
    let height = side + 4 * u32::from(copy);
    for (format, form) in [("DXT1", Form::Ue427), ("BC7", Form::ZenD)] {
        let texture = TextureSample::new(format, side, height, &[Place::Ubulk]).cook(form);
        pictures.extend(texture.named(&format!("Game/{format}_{copy}")));
    }
    pictures
}

/// The files whose views are text, each with `count` entries or letters.
pub fn texts(count: usize) -> Files {
    let keys = Vec::from_iter((0..count).map(|number| format!("h{number}")));
    let keys = Vec::from_iter(keys.iter().map(String::as_str));
    let lines = Vec::from_iter(keys.iter().map(|&key| (key, 1, "Sword")));
    let attributes = Vec::from_iter(keys.iter().map(|&key| (key, "Illum")));
    let item = Lsf::new(4, 22, "Sword".repeat(count) + "\0");
    let material = binary_xml(&[node("Material", "", &attributes, &[])]);
    let mut texts = files(&[
        ("Game/Item.lsf", item.build()),
        ("Game/English.loca", loca(&lines)),
        ("Game/Rock.mtl", material),
    ]);
    texts.extend(weapons(Storage::OldTags, &keys).named("Game/Weapons"));
    texts
}

fn others(side: u32) -> Files {
    let lumps = [("wall", b'D', quake::texture("wall", 7))];
    let mut others = files(&[
        ("akella/ship.cff", cff(13, "0.tf")),
        ("akella/island.clf", clf("1.tf")),
        ("progs/knight.mdl", quake::mdl(0)),
        ("maps/start.bsp", quake::bsp(quake::MAP_SIGNATURES[0])),
        ("models/head.md3", quake3::md3(&[("face", "wall")])),
        ("maps/arena.bsp", quake3::map()),
        ("wall.tga", quake3::one_pixel(9)),
        ("gfx.wad", quake::wad("WAD2", &lumps)),
    ]);
    others.extend(files(&quake::palettes()));
    let sound = BinkSample {
        rate: 44_100,
        channels: 2,
        samples: 100 * side as usize,
    };
    let sound = cooked_sounds::in_chunks(Form::Ue54, "BINKA", &sound.stream(), 1000);
    others.extend(sound.named("Game/Sound"));
    others.extend(MeshSample::default().cook(Form::Ue427).named("Game/Mesh"));
    for engine in [427, 504] {
        let skeletal = SkeletalSample::new(engine).cook();
        others.extend(skeletal.named(&format!("Game/Skeletal{engine}")));
    }
    others.extend(cooked::locres(3, &[("Sea", "Wind", "Strong")]).named("Game/Text"));
    others
}
