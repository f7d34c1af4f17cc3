use serde_json::{Value, json};

use crate::formats::unreal::assets::testing::{notes, refusal, view, withstands};
use crate::samples::Bytes;
use crate::samples::cooked::{Cooked, MeshSample, Place, cook};
use crate::samples::packages::Form;
use crate::samples::pictures::Glb;

/// The numbers of one attribute of the first primitive.
fn attribute(glb: &Glb, name: &str) -> Vec<f32> {
    glb.floats(&glb.json["meshes"][0]["primitives"][0]["attributes"][name])
}

fn samples() -> Vec<Cooked> {
    let sample = |is_interleaved, is_wide, section_size, gap| MeshSample {
        is_interleaved,
        is_wide,
        section_size,
        gap,
        ..MeshSample::default()
    };
    vec![
        sample(true, false, 28, 4).cook(Form::Ue418),
        sample(false, true, 36, 14).cook(Form::ZenA),
        sample(true, true, 28, 4).cook(Form::Ue415),
        sample(false, false, 28, 14).cook(Form::Ue427),
        sample(false, false, 32, 14).cook(Form::Ue427),
        sample(false, false, 40, 14).cook(Form::ZenB),
        sample(false, true, 40, 18).cook(Form::Ue54),
        sample(false, false, 40, 74).cook(Form::ZenD),
    ]
}

#[test]
fn every_layout_gives_the_same_mesh_in_metres_with_y_up() {
    for sample in samples() {
        let bytes = view(&sample, ".glb");
        let glb = Glb::parse(&bytes);
        assert_eq!(attribute(&glb, "POSITION")[9..], [1.0, 0.5, 2.0]);
        assert_eq!(attribute(&glb, "TEXCOORD_0")[6..], [0.75, 0.5]);
        assert_eq!(attribute(&glb, "TEXCOORD_1")[6..], [0.75, 1.0]);
        let normal = &attribute(&glb, "NORMAL")[9..];
        assert!(normal[0].abs() < 0.01 && normal[1] > 0.99, "{normal:?}");
        let document = &glb.json;
        let primitives = document["meshes"][0]["primitives"].as_array().unwrap();
        let materials = primitives.iter().map(|it| it["material"].clone());
        assert_eq!(Value::from_iter(materials), json!([1, 0]));
        assert_eq!(document["materials"][1]["name"], "Material 5");
    }
}

#[test]
fn a_mesh_whose_parts_disagree_is_refused() {
    let refusal_of = |indices: &[u32]| {
        let sample = MeshSample {
            indices: indices.into(),
            ..MeshSample::default()
        };
        refusal(&sample.cook(Form::Ue427))
    };
    assert!(refusal_of(&[0, 1, 2, 2, 1, 4]).contains("do not fit its vertices"));
    assert!(refusal_of(&[0, 1, 2, 2, 1]).contains("do not fit its vertices"));
    assert!(refusal_of(&[0, 1, 2]).contains("no sections"));
}

#[test]
fn an_odd_number_of_uv_sets_may_have_a_vertex_more() {
    for (uv_sets, spare_uvs) in [(1, 0), (1, 1), (3, 1)] {
        let sample = MeshSample {
            uv_sets,
            spare_uvs,
            ..MeshSample::default()
        };
        let bytes = view(&sample.cook(Form::ZenD), ".glb");
        assert_eq!(
            attribute(&Glb::parse(&bytes), "TEXCOORD_0")[6..],
            [0.75, 0.5]
        );
    }
    let even = MeshSample {
        spare_uvs: 1,
        ..MeshSample::default()
    };
    assert!(refusal(&even.cook(Form::ZenD)).contains("damaged"));
}

#[test]
fn only_a_mesh_that_was_not_cooked_for_a_server_is_blamed_on_nanite() {
    let empty = |flags: u8| {
        cook(Form::Ue54, "StaticMesh", |out| {
            out.put(Bytes::default().raw([flags, 0]).u32s(&[1, 1, 2]))
        })
    };
    assert!(refusal(&empty(3)).contains("for a server"));
    assert!(refusal(&empty(1)).contains("Nanite"));
}

fn streamed(place: Place, section_size: usize, gap: usize) -> MeshSample {
    MeshSample {
        finer_level: Some(place),
        section_size,
        gap,
        ..MeshSample::default()
    }
}

#[test]
fn the_finest_level_is_read_from_its_bulk_file_and_without_that_the_next() {
    let height = |sample: &Cooked| attribute(&Glb::parse(&view(sample, ".glb")), "POSITION")[1];
    let cases = [
        (Form::Ue427, streamed(Place::Ubulk, 36, 14), "ubulk"),
        (Form::ZenB, streamed(Place::Optional, 40, 14), "uptnl"),
        (Form::Ue54, streamed(Place::Ubulk, 40, 18), "ubulk"),
        (Form::ZenD, streamed(Place::Ubulk, 40, 74), "ubulk"),
    ];
    for (form, sample, extension) in cases {
        let mut sample = sample.cook(form);
        assert_eq!((height(&sample), notes(&sample)), (0.75, String::new()));
        sample.file_mut(extension)[2] = 13;
        assert_eq!(height(&sample), 0.5);
        assert!(notes(&sample).contains("coarser level of detail: the asset is damaged"));
        let sample = sample.without(extension);
        assert_eq!(height(&sample), 0.5);
        assert!(notes(&sample).contains(&format!(".{extension} is in none of the archives")));
    }
}

#[test]
fn mutations() {
    let mut samples = samples()[..2].to_vec();
    samples.push(streamed(Place::Ubulk, 40, 14).cook(Form::Ue54));
    withstands("unreal_mesh", &samples);
}
