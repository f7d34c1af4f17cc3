//! Each input becomes an asset in a tree that has both palettes.

use crate::formats::MemoryFiles;
use crate::formats::converter::{Converter, Edit, PICTURES, tidy_names};
use crate::formats::quake::Assets;
use crate::media::png_decode;

fn asset(name: &str, bytes: &[u8]) -> bool {
    let palette = [7; 768];
    super::views(&[
        (name, bytes),
        ("gfx/palette.lmp", &palette),
        ("pics/colormap.pcx", &palette),
    ])
}

pub fn lmp(bytes: &[u8]) -> bool {
    asset("a.lmp", bytes)
}

pub fn wal(bytes: &[u8]) -> bool {
    asset("a.wal", bytes)
}

pub fn pcx(bytes: &[u8]) -> bool {
    asset("a.pcx", bytes)
}

pub fn wad(bytes: &[u8]) -> bool {
    asset("a.wad", bytes)
}

pub fn spr(bytes: &[u8]) -> bool {
    asset("a.spr", bytes)
}

pub fn mdl(bytes: &[u8]) -> bool {
    asset("a.mdl", bytes)
}

pub fn md2(bytes: &[u8]) -> bool {
    asset("a.md2", bytes)
}

pub fn bsp(bytes: &[u8]) -> bool {
    asset("a.bsp", bytes)
}

pub fn md3(bytes: &[u8]) -> bool {
    asset("a.md3", bytes)
}

pub fn tga(bytes: &[u8]) -> bool {
    gives_a_texture(&[("wall.tga", bytes)])
}

/// The text is tried as a script and as a skin.
pub fn shader(bytes: &[u8]) -> bool {
    gives_a_texture(&[
        ("scripts/a.shader", bytes),
        ("a_default.skin", bytes),
        ("real.jpg", b"\xFF\xD8\xFF"),
    ])
}

/// Whether a model whose shader is `wall` gets an image from these files.
fn gives_a_texture(others: &[(&str, &[u8])]) -> bool {
    // The model has one mesh, with a triangle that uses its one vertex three times.
    let mut model = [0; 300];
    model[..5].copy_from_slice(b"IDP3\x0f");
    (model[84], model[100]) = (1, 108);
    let mesh = &mut model[108..];
    for (at, number) in [1, 1, 1, 1, 108, 120, 184, 184, 192]
        .into_iter()
        .enumerate()
    {
        mesh[72 + 4 * at] = number;
    }
    mesh[120..124].copy_from_slice(b"wall");

    let files = MemoryFiles::new(&[&[("a.md3", &model[..])], others].concat());
    let plan = Assets::default().plan(&files, files.id("a.md3")).unwrap();
    let view = &plan.beside[0].1;
    let glb = view.read(&files, 0..view.size()).unwrap().concat();
    String::from_utf8_lossy(&glb).contains("\"images\":")
}

/// Takes any file with a folder of pictures. Its first picture goes back as it is, and inverted.
pub fn repaint(bytes: &[u8]) -> bool {
    let name = if bytes.starts_with(b"WAD") {
        "a.wad"
    } else {
        "a.bsp"
    };
    let palette: Vec<u8> = (0..=255).flat_map(|grey| [grey; 3]).collect();
    let files = MemoryFiles::new(&[(name, bytes), ("gfx/palette.lmp", &palette)]);
    let (assets, file) = (Assets::default(), files.id(name));
    let Ok(mut plan) = assets.plan(&files, file) else {
        return false;
    };
    tidy_names(&mut plan.pictures);
    let Some((picture, view)) = plan.pictures.first() else {
        return false;
    };
    let take_back = |png: Vec<u8>| {
        let edit = Edit {
            suffix: PICTURES,
            picture: Some(picture.clone()),
            bytes: png.into(),
        };
        assets.take_back(&files, file, &[edit])
    };
    let shown = view.read(&files, 0..view.size()).unwrap().concat();
    let mut image = png_decode::decode(&shown).unwrap();
    assert!(take_back(shown).unwrap().written.is_empty());

    image.rgba.iter_mut().for_each(|byte| *byte = !*byte);
    let mut inverted = Vec::new();
    let mut encoder = png::Encoder::new(&mut inverted, image.width, image.height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::NoCompression);
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(&image.rgba).unwrap();
    writer.finish().unwrap();
    let Ok(taken) = take_back(inverted) else {
        return false;
    };
    assert!(
        taken
            .written
            .iter()
            .all(|(_, new)| new.len() == bytes.len())
    );
    true
}
