//! Rigged and textured Unreal models, through mounts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use glam::{Mat4, Vec3};
use serde_json::{Map, Value, json};

use crate::corpus;
use crate::harness::{World, files};
use crate::samples::cooked::{MeshSample, Place};
use crate::samples::cooked_models::{SkeletalSample, in_game, material, plain_texture};
use crate::samples::packages::Form;
use crate::samples::pictures::{Glb, decode_png};
use crate::unreal_assets::{assert_near, pack};
use crate::views::check_with_other_readers;

const ROCK: &str = "Game/Content/Rock.uasset.glb";

/// A mesh whose second material has a colour texture and a normal map.
fn write_rock(w: &World) {
    let mesh = MeshSample {
        material: Some("/Game/M_Rock"),
        ..MeshSample::default()
    };
    let parts = [
        in_game("/Game/Rock", &mesh.cook(Form::Ue427)),
        material(
            Form::Ue427,
            "/Game/M_Rock",
            &["/Game/T_Rock_D", "/Game/T_Rock_N"],
        ),
        plain_texture(Form::Ue427, "/Game/T_Rock_D", [11, 22, 33, 255]),
        plain_texture(Form::Ue427, "/Game/T_Rock_N", [128, 27, 0, 255]),
    ];
    w.write_tree("game", &files(&parts.concat()));
}

/// The first pixel of the rock's colour texture and of its normal map.
fn first_pixels(glb: &[u8]) -> [Vec<u8>; 2] {
    Glb::parse(glb)
        .textures_of(1)
        .map(|image| image.unwrap().2[..4].to_vec())
}

#[test]
fn a_model_shows_the_texture_of_the_mod_that_wins() {
    let w = World::new();
    write_rock(&w);
    w.write_tree(
        "mod",
        &files(&plain_texture(
            Form::Ue427,
            "/Game/T_Rock_D",
            [99, 0, 0, 255],
        )),
    );
    pack(&w, "game", "game.pak");
    pack(&w, "mod", "mod_P.pak");
    let colour = |archives| first_pixels(&w.mounted(archives)[ROCK])[0].clone();
    assert_eq!(colour("game.pak --convert"), [11, 22, 33, 255]);
    assert_eq!(colour("game.pak mod_P.pak --convert"), [99, 0, 0, 255]);
}

#[test]
fn pixels_that_fail_their_hash_cost_only_their_texture() {
    let w = World::new();
    write_rock(&w);
    w.run("pakfs pack -q game --format unreal --compress none --to game.pak")
        .ok();
    let mut pak = fs::read(w.path("game.pak")).unwrap();
    let pixel = pak
        .windows(4)
        .position(|bytes| bytes == [11, 22, 33, 255])
        .unwrap();
    pak[pixel] ^= 1;
    w.write("game.pak", pak);
    w.run(&format!("pakfs cat --convert game.pak {ROCK} > rock.glb"))
        .warns("T_Rock_D.uasset: a model shows this texture as blank");
    let [colour, normal] = first_pixels(&fs::read(w.path("rock.glb")).unwrap());
    assert_eq!(colour, [255; 4]);
    assert_eq!(normal[..2], [128, 228]);
}

#[test]
fn streamed_meshes_with_eight_influences_and_forty_targets_satisfy_other_readers() {
    let w = World::new();
    write_rock(&w);
    for engine in [418, 427, 502] {
        let mesh = SkeletalSample {
            payload: (engine > 418).then_some(Place::Ubulk),
            is_wide: engine == 502,
            material: Some("/Game/M_Rock"),
            morphs: (0..40).map(|target| (0..target % 10).collect()).collect(),
            ..SkeletalSample::new(engine)
        };
        w.write_tree(
            "game",
            &files(&in_game(&format!("/Game/Sailor{engine}"), &mesh.cook())),
        );
    }
    pack(&w, "game", "game.pak");
    let folder = w.mount("game.pak point --convert").join("Game/Content");
    let models = ["Sailor418", "Sailor427", "Sailor502"]
        .map(|name| folder.join(format!("{name}.uasset.glb")));
    for model in &models {
        let bytes = fs::read(model).unwrap();
        let glb = Glb::parse(&bytes);
        assert_eq!((glb.influences()[0].len(), glb.moves(39).len()), (8, 9));
    }
    check_with_other_readers(&w, &models);
}

/// A model in its bind pose, after skinning.
struct Posed<'a> {
    glb: &'a Glb<'a>,
    positions: Vec<Vec3>,
    /// The vertex at each corner of each triangle.
    corners: Vec<usize>,
    asset: &'a Path,
}

impl<'a> Posed<'a> {
    fn new(glb: &'a Glb<'a>, asset: &'a Path) -> Self {
        let mut positions = Vec::from_iter(glb.mesh(0).0.chunks(3).map(Vec3::from_slice));
        if glb.json.get("skins").is_some() {
            let joints = glb.joints();
            for (position, influences) in positions.iter_mut().zip(glb.influences()) {
                let pull = |&(joint, weight): &(usize, f32)| {
                    joints[joint].pose * joints[joint].inverse_bind * weight
                };
                *position = influences
                    .iter()
                    .map(pull)
                    .sum::<Mat4>()
                    .transform_point3(*position);
            }
        }
        let corners = primitives(glb)
            .iter()
            .flat_map(|it| glb.words(&it["indices"]));
        let corners = corners.map(|index| index as usize).collect();
        Self {
            glb,
            positions,
            corners,
            asset,
        }
    }

    #[track_caller]
    fn assert_near(&self, found: &[f32], expected: &Value, allowance: fn(f64) -> f64) {
        let found = Vec::from_iter(found.iter().map(|&number| f64::from(number)));
        assert_near(&found, expected, allowance, self.asset);
    }

    fn check_shape(&self, expected: &Value) {
        let points = Vec::from_iter(self.corners.iter().map(|&vertex| self.positions[vertex]));
        assert_eq!(expected["triangles"], points.len() / 3, "{:?}", self.asset);
        let bounds = [Vec3::min, Vec3::max]
            .map(|pick| points.iter().copied().reduce(pick).unwrap().to_array());
        self.assert_near(bounds.as_flattened(), &expected["bounds"], a_thousandth);
        let areas = points
            .chunks(3)
            .map(|it| (it[1] - it[0]).cross(it[2] - it[0]).length() / 2.0);
        self.assert_near(&[areas.sum()], &expected["area"], a_thousandth);
        let (_, uvs, _) = self.glb.mesh(0);
        let sum = |axis| {
            self.corners
                .iter()
                .map(|vertex| uvs[2 * vertex + axis])
                .sum::<f32>()
        };
        let mean_uv = [0, 1].map(|axis| sum(axis) / points.len() as f32);
        self.assert_near(&mean_uv, &expected["mean_uv"], a_thousandth);
    }

    fn check_rig(&self, expected: &Value) {
        let joints = self.glb.joints();
        let number_of = |name: &str| joints.iter().position(|joint| joint.name == name).unwrap();
        let parents = joints
            .iter()
            .map(|it| (it.name.into(), json!(it.parent.map(|at| joints[at].name))));
        assert_eq!(
            expected["bones"],
            Value::Object(parents.collect()),
            "{:?}",
            self.asset
        );
        for (name, position) in entries(&expected["positions"]) {
            let found = joints[number_of(&name)].pose.transform_point3(Vec3::ZERO);
            self.assert_near(&found.to_array(), &position, a_thousandth);
        }

        let influences = self.glb.influences();
        let of_corners = || self.corners.iter().map(|&vertex| &influences[vertex]);
        let used = BTreeSet::from_iter(of_corners().flatten().map(|&(joint, _)| joint));
        assert_eq!(
            expected["influences"],
            of_corners().map(Vec::len).max().unwrap()
        );
        assert_eq!(expected["bones_used"], used.len());
        for (name, pull) in entries(&expected["weights"]) {
            let joint = number_of(&name);
            let (mut total, mut centre) = (0.0, Vec3::ZERO);
            for &vertex in &self.corners {
                for &(_, weight) in influences[vertex].iter().filter(|it| it.0 == joint) {
                    total += weight;
                    centre += weight * self.positions[vertex];
                }
            }
            let allowance = |value| 2.0 * a_thousandth(value);
            self.assert_near(
                &[total / self.corners.len() as f32],
                &pull["share"],
                allowance,
            );
            self.assert_near(&(centre / total).to_array(), &pull["centre"], allowance);
        }
    }

    fn check_morphs(&self, expected: &Value) {
        let names = self.glb.json["meshes"][0]["extras"]["targetNames"].as_array();
        assert_eq!(
            names.map_or(0, Vec::len),
            entries(expected).len(),
            "{:?}",
            self.asset
        );
        for (target, name) in names.into_iter().flatten().enumerate() {
            let moves = self
                .glb
                .moves(target)
                .into_iter()
                .map(|(_, by)| Vec3::from(by).abs());
            let largest = moves.reduce(Vec3::max).unwrap().to_array();
            self.assert_near(&largest, &expected[name.as_str().unwrap()], |_| 0.0002);
        }
    }

    /// Compares each embedded image with the view of the texture that is expected.
    fn check_materials(&self, expected: &Value, point: &Path) {
        let materials = self.glb.json["materials"].as_array().unwrap();
        assert_eq!(materials.len(), entries(expected).len(), "{:?}", self.asset);
        for (number, material) in materials.iter().enumerate() {
            let expected = &expected[material["name"].as_str().unwrap()];
            let own = primitives(self.glb)
                .iter()
                .filter(|it| it["material"] == number);
            let corners: usize = own.map(|it| self.glb.words(&it["indices"]).len()).sum();
            assert_eq!(expected["triangles"], corners / 3, "{:?}", self.asset);
            let [colour, mut normal] = ["colour", "normal"].map(|role| {
                let view = point.join(format!("{}.png", expected[role].as_str()?));
                Some(decode_png(&fs::read(view).unwrap()))
            });
            if let Some((_, _, rgba)) = &mut normal {
                rgba.chunks_mut(4)
                    .for_each(|pixel| pixel[1] = 255 - pixel[1]);
                self.check_tangents();
            }
            assert!(
                self.glb.textures_of(number) == [colour, normal],
                "{:?}",
                self.asset
            );
        }
    }

    /// A normal map's red must point the way that U grows, and its green the way that V falls.
    fn check_tangents(&self) {
        let attributes = &primitives(self.glb)[0]["attributes"];
        let [normals, tangents, uvs] =
            ["NORMAL", "TANGENT", "TEXCOORD_0"].map(|name| self.glb.floats(&attributes[name]));
        let agrees = |corners: &&[usize]| {
            let edge = |to: usize| self.positions[corners[to]] - self.positions[corners[0]];
            let change =
                |to: usize, axis: usize| uvs[2 * corners[to] + axis] - uvs[2 * corners[0] + axis];
            let winding = change(1, 0) * change(2, 1) - change(2, 0) * change(1, 1);
            let along_u = (edge(1) * change(2, 1) - edge(2) * change(1, 1)) * winding;
            let along_v = (edge(2) * change(1, 0) - edge(1) * change(2, 0)) * winding;
            let tangent = Vec3::from_slice(&tangents[4 * corners[0]..]);
            let bitangent = Vec3::from_slice(&normals[3 * corners[0]..]).cross(tangent)
                * tangents[4 * corners[0] + 3];
            tangent.dot(along_u) > 0.0 && bitangent.dot(along_v) < 0.0
        };
        let agreeing = self.corners.chunks(3).filter(agrees).count();
        assert!(
            agreeing > self.corners.len() / 3 * 9 / 10,
            "{:?}: {agreeing}",
            self.asset
        );
    }
}

fn primitives<'a>(glb: &'a Glb) -> &'a [Value] {
    glb.json["meshes"][0]["primitives"].as_array().unwrap()
}

/// A field that is absent has none.
fn entries(object: &Value) -> Map<String, Value> {
    object.as_object().cloned().unwrap_or_default()
}

fn a_thousandth(value: f64) -> f64 {
    0.001 * value.abs().max(1.0)
}

#[test]
fn real_models_have_the_expected_shape_rig_and_textures_and_satisfy_other_readers() {
    let Some(w) = corpus::world() else { return };
    let mut points = BTreeMap::new();
    let mut models = Vec::new();
    for (key, expected) in corpus::read_json(w.path("corpus/unreal-models/expected.json")) {
        let (source, member) = key.split_once("::").or(key.split_once('/')).unwrap();
        let point = points.entry(source.to_owned()).or_insert_with(|| {
            let mut archive = format!("corpus/{source}");
            if !key.contains("::") {
                archive = format!("{source}.pak");
                pack(&w, &format!("corpus/unreal-models/{source}"), &archive);
            }
            w.mount(&format!("{archive} point-{} --convert", models.len()))
        });
        let path = point.join(format!("{member}.glb"));
        let bytes = fs::read(&path).unwrap();
        let glb = Glb::parse(&bytes);
        let posed = Posed::new(&glb, &path);
        posed.check_shape(&expected);
        if expected.get("bones").is_some() {
            posed.check_rig(&expected);
        }
        posed.check_morphs(&expected["morphs"]);
        posed.check_materials(&expected["materials"], point);
        models.push(path);
    }
    assert!(!models.is_empty());
    check_with_other_readers(&w, &models);
}
