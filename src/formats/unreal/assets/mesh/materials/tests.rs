use serde_json::Value;

use super::{Library, read_mip};
use crate::formats::MemoryFiles;
use crate::formats::unreal::assets::asset::Asset;
use crate::formats::unreal::assets::mesh::slots::Slot;
use crate::formats::unreal::assets::testing::Watched;
use crate::formats::unreal::package::names::Name;
use crate::formats::unreal::package::{Reference, read_header};
use crate::formats::unreal::testing::real_packages;
use crate::formats::view::{Picture, View};
use crate::fuzzing;
use crate::samples::cooked::{MeshSample, Place, cook};
use crate::samples::cooked_models::{SkeletalSample, in_game, material, plain_texture, texture};
use crate::samples::cooked_textures::{TextureSample, peak_signal_to_noise};
use crate::samples::packages::Form;
use crate::samples::pictures::Glb;

type Game = Vec<(String, Vec<u8>)>;

const FORMS: [Form; 5] = [Form::Ue418, Form::Ue427, Form::Ue56, Form::ZenA, Form::ZenD];

/// A mesh whose second material is `/Game/MI_Rock`, and `materials` with their imports.
///
/// Each texture that those import is there too, and its red is its place in `textures`.
fn game(form: Form, materials: &[(&str, &[&str])], textures: &[&str]) -> Game {
    let mesh = MeshSample {
        material: Some("/Game/MI_Rock"),
        ..MeshSample::default()
    };
    let mut files = in_game("/Game/Asset", &mesh.cook(form));
    for (path, imports) in materials {
        files.extend(material(form, path, imports));
    }
    for (red, path) in (0..).zip(textures) {
        files.extend(plain_texture(form, path, [red, 100, 0, 255]));
    }
    files
}

/// The GLB of the game's first file, and the notes of its plan.
fn model(game: &Game) -> (Vec<u8>, String) {
    let files = Watched::of_files(game);
    let plan = files.plan().unwrap();
    let view = &plan.beside[0].1;
    (
        view.read(&files, 0..view.size()).unwrap().concat(),
        plan.notes.join("\n"),
    )
}

/// The colour and the normal map of the mesh's material, by their places in its list of textures.
fn chosen(game: &Game) -> [Option<u8>; 2] {
    let (bytes, _) = model(game);
    let glb = Glb::parse(&bytes);
    assert_eq!(glb.json["materials"][1]["name"], "MI_Rock");
    glb.textures_of(1).map(|image| Some(image?.2[0]))
}

#[test]
fn an_instance_overrides_one_texture_and_inherits_the_other() {
    let textures = [
        "/Game/T_Any_D",
        "/Game/T_Any_N",
        "/Game/T_Stone_D",
        "/Game/T_Stone_ORM",
    ];
    let [any_d, any_n, stone_d, stone_orm] = textures;
    let materials: [(&str, &[&str]); 3] = [
        (
            "/Game/MI_Rock",
            &[any_d, any_n, stone_orm, stone_d, "/Game/MI_Base"],
        ),
        ("/Game/MI_Base", &["/Game/M_Base"]),
        ("/Game/M_Base", &["/Game/MF_Color", any_d, any_n]),
    ];
    for form in FORMS {
        assert_eq!(
            chosen(&game(form, &materials, &textures)),
            [Some(2), Some(1)],
            "{form:?}"
        );
    }
}

#[test]
fn the_choice_goes_by_role_then_shared_words_then_path() {
    let cases: [(&[&str], Option<u8>); 6] = [
        (&["/Game/T_Rock", "/Game/T_Moss_D"], Some(1)),
        (&["/Game/T_Moss_D", "/Game/T_Rock_D"], Some(1)),
        (&["/Game/B/T_Moss_D", "/Game/A/T_Sand_D"], Some(1)),
        (&["/Game/T_Rock_Mask", "/Game/T_Straw"], Some(1)),
        (&["/Engine/T_Rock_D", "/Game/T_Straw"], Some(1)),
        (&["/Game/T_Rock_Mask", "/Engine/T_White"], None),
    ];
    for (textures, colour) in cases {
        let game = game(Form::Ue427, &[("/Game/MI_Rock", textures)], textures);
        assert_eq!(chosen(&game), [colour, None], "{textures:?}");
    }
}

#[test]
fn a_texture_that_is_missing_or_damaged_costs_only_itself() {
    let textures = ["/Game/T_Rock_D", "/Game/T_Rock_N", "/Game/T_Placeholder_D"];
    let materials: [(&str, &[&str]); 2] = [
        ("/Game/MI_Rock", &[textures[0], textures[1], "/Game/M_Base"]),
        ("/Game/M_Base", &textures[2..]),
    ];
    for form in FORMS {
        let whole = game(form, &materials, &textures);
        let mut missing = whole.clone();
        missing.retain(|(path, _)| !path.contains("T_Rock_D"));
        let cut = |extension: &str| {
            let mut game = whole.clone();
            let file = game
                .iter_mut()
                .find(|(path, _)| path.ends_with(&format!("T_Rock_D.{extension}")));
            file.unwrap().1.truncate(30);
            game
        };
        for game in [missing, cut("uasset"), cut("ubulk")] {
            assert_eq!(chosen(&game), [None, Some(1)], "{form:?}");
            assert!(
                model(&game)
                    .1
                    .contains("MI_Rock lacks its texture T_Rock_D"),
                "{form:?}"
            );
        }
    }
}

#[test]
fn a_material_that_is_missing_or_its_own_ancestor_keeps_its_name() {
    for form in FORMS {
        assert_eq!(chosen(&game(form, &[], &[])), [None; 2]);
        let materials: [(&str, &[&str]); 2] = [
            ("/Game/MI_Rock", &["/Game/MI_Loop"]),
            ("/Game/MI_Loop", &["/Game/MI_Rock", "/Game/T_Loop"]),
        ];
        assert_eq!(
            chosen(&game(form, &materials, &["/Game/T_Loop"])),
            [Some(0), None]
        );
    }
}

#[test]
fn a_normal_map_has_its_green_flipped_and_brings_tangents() {
    let mesh = SkeletalSample {
        material: Some("/Game/M_Skin"),
        ..SkeletalSample::new(427)
    };
    for stored in [[204, 100, 0, 255], [204, 204, 204, 100]] {
        let mut game = in_game("/Game/Asset", &mesh.cook());
        game.extend(material(Form::Ue427, "/Game/M_Skin", &["/Game/T_Skin_N"]));
        game.extend(plain_texture(Form::Ue427, "/Game/T_Skin_N", stored));
        let (bytes, _) = model(&game);
        let glb = Glb::parse(&bytes);
        assert_eq!(
            glb.textures_of(0)[1].as_ref().unwrap().2[..4],
            [204, 155, 226, 255]
        );
        let tangents = &glb.json["meshes"][0]["primitives"][0]["attributes"]["TANGENT"];
        assert_eq!(glb.floats(tangents)[..4], [1.0, 0.0, 0.0, -1.0]);
    }
}

#[test]
fn a_large_texture_gives_a_mip_or_is_shrunk_and_planning_reads_no_pixel() {
    for places in [&[Place::Ubulk, Place::Ubulk][..], &[Place::Ubulk]] {
        let sample = TextureSample::new("G8", 4096, 2, places);
        let mut game = game(Form::Ue427, &[("/Game/MI_Rock", &["/Game/T_Rock_D"])], &[]);
        game.extend(texture(Form::Ue427, "/Game/T_Rock_D", &sample));
        let files = Watched::of_files(&game);
        files.plan().unwrap();
        assert_eq!(files.bytes_read("ubulk"), 0);

        let [colour, _] = Glb::parse(&model(&game).0).textures_of(1);
        let (width, height, rgba) = colour.unwrap();
        assert_eq!((width, height), (2048, 1));
        let largest = sample.mip(0);
        let sum: u32 = [0, 1, 4096, 4097]
            .map(|at| u32::from(largest[at]))
            .iter()
            .sum();
        let expected = if places.len() == 2 {
            sample.mip(1)[0]
        } else {
            ((sum + 2) / 4) as u8
        };
        assert_eq!(rgba[0], expected);
    }
}

#[test]
fn many_large_textures_are_halved_so_that_the_model_keeps_its_view() {
    let sample = TextureSample {
        fill: Some(vec![0; 4096]),
        ..TextureSample::new("DXT1", 2048, 2048, &[Place::Ubulk])
    };
    let paths = Vec::from_iter((0..21).map(|number| format!("/Game/M_{number}")));
    let mesh = cook(Form::ZenD, "StaticMesh", |out| {
        for path in &paths {
            out.import("Material", path);
        }
    });
    let mut game = in_game("/Game/Asset", &mesh);
    for path in &paths {
        let colour = path.replace("M_", "T_");
        game.extend(material(Form::ZenD, path, &[&colour]));
        game.extend(texture(Form::ZenD, &colour, &sample));
    }
    let files = MemoryFiles::new(&game);
    let file = files.id(&game[0].0);
    let header = read_header(&files, file).unwrap();
    let asset = Asset::find(&files, file, &header).unwrap().unwrap();
    let slots = Vec::from_iter((0..paths.len()).map(|number| Slot {
        material: Reference::Import(number),
        name: Name::default(),
    }));
    for (count, mebibytes_each) in [(20, 16), (21, 4)] {
        let used = (0..count).collect();
        let materials = Library::default().materials(&asset, &slots, &used, &mut Vec::new());
        let images = materials.unwrap().images;
        let sizes = Vec::from_iter(images.iter().map(|image| image.size() >> 20));
        assert_eq!(sizes, vec![mebibytes_each; count as usize]);
    }
}

#[test]
fn a_smaller_mip_of_a_real_virtual_texture_looks_like_its_largest() {
    let Some(packages) = real_packages() else {
        return;
    };
    for name in ["T_Virtual.uasset", "T_UDIM.uasset"] {
        let (_, package) = packages
            .iter()
            .find(|(_, files)| files[0].0 == name)
            .unwrap();
        let files = MemoryFiles::new(package);
        let decode = |side| {
            read_mip(&files, files.id(name), side)
                .unwrap()
                .decode(&files)
                .unwrap()
        };
        let largest = decode(u32::MAX);
        let half = decode(largest.width / 2);
        assert_eq!(half.width, largest.width / 2);
        let shrunk = largest.shrunk(half.width, half.height);
        let quality = peak_signal_to_noise(&half.rgba, &shrunk.rgba, 3);
        assert!(quality > 20.0, "{name}: {quality} dB");
    }
}

#[test]
fn a_slot_without_a_material_has_its_own_name_with_or_without_overlays() {
    for has_overlays in [false, true] {
        let mesh = MeshSample {
            material: Some("/Game/M_Rock"),
            has_overlays,
            ..MeshSample::default()
        };
        let (bytes, _) = model(&in_game("/Game/Asset", &mesh.cook(Form::Ue56)));
        let materials = Glb::parse(&bytes).json["materials"].take();
        let names = materials
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["name"].clone());
        assert_eq!(Value::from_iter(names), Value::from(["Slot2", "M_Rock"]));
    }
}

#[test]
fn mutations() {
    let samples = [Form::Ue427, Form::ZenA, Form::ZenD].map(|form| {
        let imports: &[&str] = &["/Game/T_Rock_N", "/Game/MI_Rock"];
        let game = game(form, &[("/Game/MI_Rock", imports)], &imports[..1]);
        Vec::from_iter(game.into_iter().map(|(_, bytes)| bytes)).join(fuzzing::NEXT_FILE)
    });
    crate::mutation::withstands("unreal_materials", fuzzing::unreal_materials, &samples);
}
