//! Models as binary glTF.
//!
//! A GLB is a header, a chunk of JSON, and a binary chunk. Ours has the geometry at the start of
//! the binary chunk and the images at its end. So all but the images can be made from their sizes
//! alone, and no pixel is decoded until somebody reads that far.

mod document;
mod model;
mod morph;
mod skin;

use std::collections::BTreeMap;

use gltf_json::accessor::Type;
use gltf_json::image::MimeType;
use gltf_json::material::{AlphaMode, StrengthFactor};
use gltf_json::mesh::{Mode, Semantic};
use gltf_json::scene::UnitQuaternion;
use gltf_json::validation::Checked::{self, Valid};
use gltf_json::{self as json, Accessor, Index, Node};

use self::document::{Document, set_bounds};
pub use self::model::{Alpha, ImageFile, Material, Mesh, Primitive, Transform, vertex};
pub use self::morph::{MorphTarget, Move};
pub use self::skin::{Bone, Influence, Influences, Skin};
use crate::base::error::{Result, error, fail};
use crate::base::limits;

const FILE_HEADER_SIZE: u64 = 12;
const CHUNK_HEADER_SIZE: u64 = 8;

type Attributes = BTreeMap<Checked<Semantic>, Index<Accessor>>;

/// The number of zeros that follow an image of this size.
pub fn padding(image_size: u64) -> u64 {
    image_size.next_multiple_of(4) - image_size
}

/// All of a GLB but its images, which follow in order, each with its [`padding`].
///
/// A model that no editor could load is refused.
pub fn head(meshes: &[Mesh], materials: &[Material], images: &[ImageFile]) -> Result<Vec<u8>> {
    if meshes.is_empty() {
        fail!(Damaged, "the model has no triangles");
    }
    limits::check_meshes(meshes.iter().map(|mesh| mesh.primitives.len()).sum())?;
    let mut document = Document::default();
    let mut roots = Vec::new();
    for mesh in meshes {
        mesh.check(materials.len())?;
        roots.extend(add_mesh(&mut document, mesh)?);
    }
    let mut binary_len = document.geometry.len() as u64;
    for image in images {
        add_image(&mut document, binary_len, image);
        binary_len += image.size + padding(image.size);
    }

    let Document { mut root, geometry } = document;
    root.asset.generator = Some("pakfs".into());
    root.materials = materials.iter().map(material_json).collect();
    root.scene = Some(root.push(json::Scene {
        nodes: roots,
        name: None,
        extensions: None,
        extras: None,
    }));
    root.push(json::Buffer {
        byte_length: binary_len.into(),
        uri: None,
        name: None,
        extensions: None,
        extras: None,
    });
    let text = serde_json::to_vec(&root).map_err(|cause| error!(Damaged, "{cause}"))?;
    frame(text, geometry, binary_len)
}

/// Puts the headers and the JSON before the geometry.
fn frame(mut json: Vec<u8>, mut geometry: Vec<u8>, binary_len: u64) -> Result<Vec<u8>> {
    json.resize(json.len().next_multiple_of(4), b' ');
    let size = FILE_HEADER_SIZE + 2 * CHUNK_HEADER_SIZE + json.len() as u64 + binary_len;
    limits::check_view(size)?;
    let word = |number: u64| (number as u32).to_le_bytes();
    let parts: [&[u8]; 8] = [
        b"glTF",
        &word(2),
        &word(size),
        &word(json.len() as u64),
        b"JSON",
        &json,
        &word(binary_len),
        b"BIN\0",
    ];
    // Moving the geometry along in its own buffer saves a second copy of it.
    let start = parts.concat();
    geometry.reserve_exact(start.len());
    geometry.splice(0..0, start);
    geometry.shrink_to_fit();
    Ok(geometry)
}

/// Gives the nodes that belong at the top of the scene: that of the mesh, and its root bone.
fn add_mesh(document: &mut Document, mesh: &Mesh) -> Result<Vec<Index<Node>>> {
    let attributes = add_vertices(document, mesh);
    let add_target = |target: &MorphTarget| target.add_to(document, mesh.positions.len());
    let targets = Vec::from_iter(mesh.morph_targets.iter().map(add_target));
    let targets = (!targets.is_empty()).then_some(targets);
    let mut primitives = Vec::new();
    for Primitive { indices, material } in &mesh.primitives {
        primitives.push(json::mesh::Primitive {
            attributes: attributes.clone(),
            indices: indices.as_ref().map(|all| document.add_indices(all)),
            material: Some(Index::new(*material as u32)),
            mode: Valid(Mode::Triangles),
            targets: targets.clone(),
            extensions: None,
            extras: None,
        });
    }
    let number = document.root.push(json::Mesh {
        primitives,
        weights: None,
        name: None,
        extensions: None,
        extras: target_names(&mesh.morph_targets),
    });
    let skin = mesh.skin.as_ref().map(|skin| skin.add_to(document));
    let (skin, root_bone) = skin.transpose()?.unzip();
    let node = document.root.push(Node {
        name: Some(mesh.name.clone()),
        mesh: Some(number),
        skin,
        translation: mesh.transform.map(|it| it.translation),
        rotation: mesh.transform.map(|it| UnitQuaternion(it.rotation)),
        ..Node::default()
    });
    Ok(root_bone.into_iter().chain([node]).collect())
}

/// glTF has no field for the names of morph targets. Editors look for them among the extras.
fn target_names(targets: &[MorphTarget]) -> json::Extras {
    if targets.is_empty() {
        return None;
    }
    let names = Vec::from_iter(targets.iter().map(|target| &target.name));
    serde_json::value::to_raw_value(&serde_json::json!({ "targetNames": names })).ok()
}

fn add_vertices(document: &mut Document, mesh: &Mesh) -> Attributes {
    let mut positions = document.store_attribute(Type::Vec3, mesh.positions.iter().copied());
    set_bounds(&mut positions, mesh.positions.iter().copied());
    let mut accessors = vec![(Semantic::Positions, positions)];
    if let Some(normals) = &mesh.normals {
        let normals =
            document.store_attribute(Type::Vec3, normals.iter().copied().map(unit_vector));
        accessors.push((Semantic::Normals, normals));
    }
    if let Some(tangents) = &mesh.tangents {
        let tangents = tangents.iter().map(|&[x, y, z, side]| {
            let [x, y, z] = unit_vector([x, y, z]);
            [x, y, z, side]
        });
        accessors.push((
            Semantic::Tangents,
            document.store_attribute(Type::Vec4, tangents),
        ));
    }
    for (number, set) in (0..).zip(&mesh.uv_sets) {
        let uvs = document.store_attribute(Type::Vec2, set.iter().copied());
        accessors.push((Semantic::TexCoords(number), uvs));
    }
    if let Some(skin) = &mesh.skin {
        accessors.extend(skin.influences.store(document));
    }
    let add = |(semantic, accessor)| (Valid(semantic), document.root.push(accessor));
    accessors.into_iter().map(add).collect()
}

/// glTF demands normals and tangents of length 1, so one without a direction points up.
fn unit_vector(vector: [f32; 3]) -> [f32; 3] {
    let square: f32 = vector.iter().map(|part| part * part).sum();
    if !square.is_normal() {
        return [0.0, 1.0, 0.0];
    }
    vector.map(|part| part / square.sqrt())
}

/// Each image gets a texture of the same number.
fn add_image(document: &mut Document, offset: u64, image: &ImageFile) {
    let view = document.add_view(offset, image.size, None);
    let source = document.root.push(json::Image {
        buffer_view: Some(view),
        mime_type: Some(MimeType(image.media_type.into())),
        uri: None,
        name: None,
        extensions: None,
        extras: None,
    });
    document.root.push(json::Texture {
        source,
        sampler: None,
        name: None,
        extensions: None,
        extras: None,
    });
}

fn material_json(material: &Material) -> json::Material {
    let mut json = json::Material {
        name: Some(material.name.clone()),
        double_sided: material.is_two_sided,
        ..Default::default()
    };
    // glTF's default is all metal.
    json.pbr_metallic_roughness.metallic_factor = StrengthFactor(0.0);
    if let Some((image, alpha)) = material.image {
        json.pbr_metallic_roughness.base_color_texture = Some(json::texture::Info {
            index: Index::new(image as u32),
            tex_coord: 0,
            extensions: None,
            extras: None,
        });
        json.alpha_mode = Valid(match alpha {
            Alpha::Opaque => AlphaMode::Opaque,
            Alpha::Mask => AlphaMode::Mask,
            Alpha::Blend => AlphaMode::Blend,
        });
    }
    json.normal_texture = material
        .normal_image
        .map(|image| json::material::NormalTexture {
            index: Index::new(image as u32),
            scale: 1.0,
            tex_coord: 0,
            extensions: None,
            extras: None,
        });
    json
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::samples::pictures::Glb;

    fn triangle(indices: [u32; 3]) -> Mesh {
        let primitive = |indices| Primitive {
            indices,
            material: 0,
        };
        Mesh {
            positions: vec![[0.0, 1.0, 2.0], [3.0, -4.0, 5.0], [6.0, 7.0, -8.0]],
            normals: Some(vec![[0.0, 0.0, 2.0], [0.0; 3], [f32::NAN; 3]]),
            primitives: vec![primitive(Some(indices.into())), primitive(None)],
            ..Mesh::default()
        }
    }

    #[test]
    fn primitives_share_vertices_whose_normals_have_length_one() {
        let file = head(&[triangle([2, 1, 0])], &[Material::default()], &[]).unwrap();
        let glb = Glb::parse(&file);
        let primitives = &glb.json["meshes"][0]["primitives"];
        assert_eq!(primitives[0]["attributes"], primitives[1]["attributes"]);
        assert_eq!(glb.words(&primitives[0]["indices"]), [2, 1, 0]);
        assert_eq!(
            glb.floats(&primitives[0]["attributes"]["NORMAL"]),
            [0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0]
        );
        assert_eq!(glb.json["accessors"][0]["min"], json!([0.0, -4.0, -8.0]));
    }

    #[test]
    fn what_no_editor_could_load_is_refused() {
        let refusal = |mesh, sizes: &[u64]| {
            let media_type = "image/png";
            let images = Vec::from_iter(sizes.iter().map(|&size| ImageFile { media_type, size }));
            let result = head(&[mesh], &[Material::default()], &images);
            result.unwrap_err().to_string()
        };
        assert!(refusal(triangle([0, 1, 3]), &[]).contains("vertex 3 of 3"));
        assert!(refusal(triangle([0, 1, 2]), &[300 << 20; 2]).contains("512 MiB"));
        let mut infinite = triangle([0, 1, 2]);
        infinite.positions[1][1] = f32::INFINITY;
        assert!(refusal(infinite, &[]).contains("not finite"));
    }
}
