//! What a model is made of, and the checks that it must pass for an editor to load it.

use super::morph::MorphTarget;
use super::skin::Skin;
use crate::base::error::{Result, fail};

/// The most times that the primitives of a mesh may name a morph target.
const MAX_TARGET_ENTRIES: usize = 1 << 20;
/// A target's own JSON is as long as this many of those entries.
const TARGET_WEIGHT: usize = 32;

/// One object in an editor. Y is up, and front faces run counter-clockwise.
#[derive(Default)]
pub struct Mesh {
    pub name: String,
    pub positions: Vec<[f32; 3]>,
    /// A normal for each position. They need not have length 1.
    pub normals: Option<Vec<[f32; 3]>>,
    /// A tangent for each position, and 1 or -1 for the side of its bitangent.
    pub tangents: Option<Vec<[f32; 4]>>,
    /// Each set has a pair for each position.
    pub uv_sets: Vec<Vec<[f32; 2]>>,
    pub primitives: Vec<Primitive>,
    pub transform: Option<Transform>,
    pub skin: Option<Skin>,
    pub morph_targets: Vec<MorphTarget>,
}

/// The triangles of a mesh that have one material.
pub struct Primitive {
    /// Three vertex numbers for each triangle. Without them, each three positions are a triangle.
    pub indices: Option<Vec<u32>>,
    pub material: usize,
}

#[derive(Clone, Copy)]
pub struct Transform {
    pub translation: [f32; 3],
    /// A quaternion, as x, y, z and w.
    pub rotation: [f32; 4],
}

#[derive(Default)]
pub struct Material {
    pub name: String,
    pub is_two_sided: bool,
    /// The number of the colour's image, and how its alpha counts. A plain material has none.
    pub image: Option<(usize, Alpha)>,
    /// The number of the normal map's image.
    pub normal_image: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alpha {
    Opaque,
    /// Each pixel is either drawn or left out.
    Mask,
    Blend,
}

/// An image file that is stored in the GLB.
pub struct ImageFile {
    /// glTF allows `image/png` and `image/jpeg`.
    pub media_type: &'static str,
    pub size: u64,
}

impl Mesh {
    pub(super) fn check(&self, material_count: usize) -> Result<()> {
        let vertex_count = self.positions.len();
        let has_all_uvs = self.uv_sets.iter().all(|set| set.len() == vertex_count);
        let has_all_normals = self.normals.iter().all(|set| set.len() == vertex_count);
        if !has_all_uvs || !has_all_normals || self.primitives.is_empty() {
            fail!(Damaged, "the model has a mesh that is incomplete");
        }
        let has_finite_numbers = are_finite(&self.positions)
            && self.uv_sets.iter().all(|set| are_finite(set))
            && self.transform.is_none_or(Transform::is_finite);
        if !has_finite_numbers {
            fail!(Damaged, "the model has a number that is not finite");
        }
        // Every primitive lists every target in the JSON.
        if self.primitives.len() + TARGET_WEIGHT
            > MAX_TARGET_ENTRIES / self.morph_targets.len().max(1)
        {
            fail!(Unsupported, "the model has too many morph targets");
        }
        for primitive in &self.primitives {
            let corners = primitive.indices.as_ref().map_or(vertex_count, Vec::len);
            if corners == 0 || corners % 3 != 0 || primitive.material >= material_count {
                fail!(Damaged, "the model has a mesh that is incomplete");
            }
            for &index in primitive.indices.iter().flatten() {
                vertex(&self.positions, index as usize)?;
            }
        }
        Ok(())
    }
}

impl Transform {
    fn is_finite(self) -> bool {
        are_finite(&[self.translation]) && are_finite(&[self.rotation])
    }
}

fn are_finite<const N: usize>(vectors: &[[f32; N]]) -> bool {
    let numbers = vectors.as_flattened();
    numbers.iter().all(|number| number.is_finite())
}

/// The vertex that a triangle of a model names.
pub fn vertex<T: Copy>(vertices: &[T], index: usize) -> Result<T> {
    match vertices.get(index) {
        Some(&vertex) => Ok(vertex),
        None => fail!(
            Damaged,
            "the model is damaged: a triangle uses vertex {index} of {}",
            vertices.len()
        ),
    }
}
