use glam::{Mat4, Vec3};
use serde_json::{Value, json};

use crate::formats::unreal::assets::testing::{notes, refusal, view, withstands};
use crate::samples::cooked::{Cooked, Place};
use crate::samples::cooked_models::{BONES, SkeletalSample};
use crate::samples::packages::Form;
use crate::samples::pictures::Glb;

const ENGINES: [u32; 10] = [415, 418, 419, 424, 425, 427, 500, 502, 506, 508];

fn with_morphs(engine: u32, morphs: &[&[u32]]) -> SkeletalSample {
    SkeletalSample {
        morphs: morphs.iter().map(|vertices| vertices.to_vec()).collect(),
        ..SkeletalSample::new(engine)
    }
}

#[track_caller]
fn assert_is_the_sample(cooked: &Cooked) {
    let bytes = view(cooked, ".glb");
    let glb = Glb::parse(&bytes);
    let (positions, uvs, _) = glb.mesh(0);
    assert_eq!(positions[3..6], [1.0, 3.0, 2.0]);
    assert_eq!(uvs[..2], [0.25, 0.75]);
    let primitives = glb.json["meshes"][0]["primitives"].as_array().unwrap();
    let indices = Vec::from_iter(primitives.iter().map(|it| glb.words(&it["indices"])));
    assert_eq!(indices, [[0, 1, 2], [3, 4, 5]]);
    let names = glb.json["materials"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["name"].clone());
    assert_eq!(Value::from_iter(names), json!(["Body", "Eyes"]));

    let influences = glb.influences();
    assert_eq!(
        Vec::from_iter(influences[0].iter().map(|it| it.0)),
        Vec::from_iter(0..8)
    );
    assert_eq!(influences[1], [(2, 0.8), (1, 0.2)]);
    assert_eq!(influences[3], [(8, 1.0)]);

    // In the engine, the turn takes the third bone's 10 cm along X to 20 cm along Y.
    let joints = glb.joints();
    assert_eq!(joints.len(), BONES as usize);
    assert_eq!((joints[2].name, joints[2].parent), ("bone2", Some(1)));
    let place = joints[2].pose.transform_point3(Vec3::ZERO);
    assert!(place.abs_diff_eq(Vec3::new(0.2, 4.0, 0.2), 1e-5), "{place}");
    for joint in joints {
        assert!((joint.pose * joint.inverse_bind).abs_diff_eq(Mat4::IDENTITY, 1e-4));
    }
}

#[test]
fn every_engines_layout_gives_the_same_rigged_model() {
    for engine in ENGINES {
        for is_wide in [false, true] {
            let sample = SkeletalSample {
                is_wide,
                ..SkeletalSample::new(engine)
            };
            assert_is_the_sample(&sample.cook());
        }
    }
    for (engine, form) in [
        (426, Form::ZenA),
        (500, Form::ZenB),
        (504, Form::ZenC),
        (508, Form::ZenD),
    ] {
        assert_is_the_sample(&SkeletalSample::new(engine).cook_as(form));
    }
    let with_mobile_level = SkeletalSample {
        has_mobile_level: true,
        ..SkeletalSample::new(427)
    };
    assert_is_the_sample(&with_mobile_level.cook());
}

#[test]
fn a_streamed_level_is_read_from_its_bulk_file() {
    for engine in [424, 427, 502, 508] {
        let sample = SkeletalSample {
            payload: Some(Place::Ubulk),
            ..SkeletalSample::new(engine)
        };
        assert_is_the_sample(&sample.cook());
        assert!(
            refusal(&sample.cook().without("ubulk")).contains(".ubulk is in none of the archives")
        );
    }
}

#[test]
fn a_mesh_that_fails_a_check_is_refused_by_cause() {
    type Fault = fn(&mut SkeletalSample);
    let faults: [(Fault, &str); 11] = [
        (
            |it| it.indices.extend([0, 1, 2]),
            "do not cover its triangles",
        ),
        (|it| it.sections[1].0 = 0, "do not cover its triangles"),
        (|it| it.sections[1].1 = 2, "do not cover its vertices"),
        (|it| it.indices[0] = 3, "do not fit its vertices"),
        (|it| it.indices[8] = 0, "do not fit its vertices"),
        (|it| it.weights[3][0].0 = 2, "its section lacks"),
        (|it| it.sections[1].2[1] = 9, "the skeleton lacks"),
        (|it| it.weights[4][0].1 = 249, "add up to 249"),
        (|it| it.positions[2][0] = f32::NAN, "not finite"),
        (|it| it.root_scale = f32::INFINITY, "not finite"),
        (|it| it.flags = 3, "for a server"),
    ];
    for engine in [418, 419, 502, 508] {
        for (fault, cause) in faults {
            let mut sample = SkeletalSample::new(engine);
            fault(&mut sample);
            let refusal = refusal(&sample.cook());
            assert!(refusal.contains(cause), "{engine}: {refusal}");
        }
    }
    let cooked_out = SkeletalSample {
        is_cooked_out: true,
        ..SkeletalSample::new(427)
    };
    assert!(refusal(&cooked_out.cook()).contains("left out"));
}

#[test]
fn weights_that_nearly_add_up_are_made_to() {
    let mut sample = SkeletalSample::new(427);
    sample.weights[4] = vec![(0, 125), (1, 125)];
    assert_eq!(
        Glb::parse(&view(&sample.cook(), ".glb")).influences()[4],
        [(2, 0.5), (8, 0.5)]
    );
}

#[test]
fn plain_and_packed_morph_targets_have_their_names_and_moves() {
    let streamed = SkeletalSample {
        payload: Some(Place::Ubulk),
        ..with_morphs(502, &[&[1, 4, 5], &[], &[2]])
    };
    let inline = [418, 427, 500, 508].map(|engine| with_morphs(engine, &[&[1, 4, 5], &[], &[2]]));
    for sample in inline.iter().chain([&streamed]) {
        let bytes = view(&sample.cook(), ".glb");
        let glb = Glb::parse(&bytes);
        let names = &glb.json["meshes"][0]["extras"]["targetNames"];
        assert_eq!(
            *names,
            json!(["Target0", "Target1", "Target2"]),
            "{}",
            sample.engine
        );
        let first = [
            (1, [0.0, 0.03, -0.02]),
            (4, [0.0, 0.12, -0.02]),
            (5, [0.0, 0.15, -0.02]),
        ];
        assert_eq!(glb.moves(0), first);
        assert_eq!(glb.moves(1), [(0, [0.0; 3])]);
        assert_eq!(glb.moves(2), [(2, [0.02, 0.06, -0.02])]);
    }
}

#[test]
fn morph_targets_that_do_not_fit_cost_only_themselves() {
    for sample in [
        with_morphs(427, &[&[1], &[3, 3]]),
        with_morphs(502, &[&[1], &[9]]),
    ] {
        let cooked = sample.cook();
        assert_is_the_sample(&cooked);
        assert!(
            Glb::parse(&view(&cooked, ".glb")).json["meshes"][0]
                .get("extras")
                .is_none()
        );
        assert!(notes(&cooked).contains("morph targets are left out"));
    }
}

#[test]
fn mutations() {
    let packed = SkeletalSample {
        is_wide: true,
        ..with_morphs(508, &[&[1, 4, 5]])
    };
    withstands(
        "unreal_skeletal_mesh",
        &[with_morphs(418, &[&[1, 4]]).cook(), packed.cook()],
    );
}
