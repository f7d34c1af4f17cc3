//! Static meshes as GLB: the finest level of detail in the export, with plain materials.

mod buffers;
mod sections;

use std::collections::BTreeSet;

use self::buffers::Buffers;
use super::asset::Asset;
use super::reader::Reader;
use crate::base::error::{Result, fail};
use crate::base::{limits, memory};
use crate::formats::converter::Plan;
use crate::formats::view;
use crate::media::{Material, Mesh, Primitive};

const CENTIMETRES_IN_METRE: f32 = 100.0;
/// The buffers are held as stored, as floats, and as a GLB.
const GROWTH: u64 = 6;

pub fn plan(asset: &Asset) -> Result<Plan> {
    let _room = memory::reserve(GROWTH * asset.export.size.min(limits::ASSET_BYTES));
    let mut reader = Reader::new(asset);
    let Some(buffers) = reader.search(buffers::is_anchor, Buffers::read)? else {
        let reason = reader.why_empty("it is streamed, or is Nanite's alone")?;
        fail!(
            Unsupported,
            "the mesh has no vertices in its export: {reason}"
        );
    };
    let sections = sections::read(&mut reader, &buffers)?;

    let slots: BTreeSet<u32> = sections.iter().map(|section| section.material).collect();
    let materials = slots.iter().map(|slot| Material {
        name: format!("Material {slot}"),
        ..Material::default()
    });
    let primitives = sections.into_iter().map(|section| Primitive {
        material: slots.range(..section.material).count(),
        indices: Some(buffers.indices[section.indices].to_vec()),
    });
    let in_metres = |position| y_up(position).map(|length| length / CENTIMETRES_IN_METRE);
    let mesh = Mesh {
        name: asset.stem().into(),
        primitives: primitives.collect(),
        positions: buffers.positions.into_iter().map(in_metres).collect(),
        normals: Some(buffers.normals.into_iter().map(y_up).collect()),
        uv_sets: buffers.uv_sets,
        transform: None,
    };
    let glb = view::glb(
        &[mesh],
        &Vec::from_iter(materials),
        Vec::<view::PngView>::new(),
    )?;
    Ok(Plan::single(".glb", glb))
}

/// The swap also changes the engine's left-handed axes, and so its winding, into glTF's.
fn y_up([x, y, z]: [f32; 3]) -> [f32; 3] {
    [x, z, y]
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::formats::unreal::assets::testing::{refusal, view, withstands};
    use crate::samples::Bytes;
    use crate::samples::cooked::{Cooked, MeshSample, cook};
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

    #[test]
    fn mutations() {
        withstands("unreal_mesh", &samples()[..2]);
    }
}
