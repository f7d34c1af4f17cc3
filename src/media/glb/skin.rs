//! The bones of a mesh, and how strongly each pulls on each vertex.

use std::cmp::Reverse;

use glam::{DAffine3, DMat4, Quat, Vec3};
use gltf_json::accessor::{ComponentType, Type};
use gltf_json::buffer::Target;
use gltf_json::mesh::Semantic;
use gltf_json::scene::UnitQuaternion;
use gltf_json::{self as json, Accessor, Index, Node};

use super::document::{Document, accessor};
use crate::base::error::{Result, fail};

pub struct Skin {
    /// The first is the root, and every other follows its parent.
    pub bones: Vec<Bone>,
    pub influences: Influences,
}

/// A bone in the pose in which the vertices were bound to it, relative to its parent.
pub struct Bone {
    pub name: String,
    pub parent: Option<usize>,
    pub translation: [f32; 3],
    /// A quaternion of length 1, as x, y, z and w.
    pub rotation: [f32; 4],
    pub scale: [f32; 3],
}

#[derive(Clone, Copy)]
pub struct Influence {
    pub bone: u16,
    /// It counts in proportion to the vertex's other weights, and must not be 0.
    pub weight: u32,
}

/// The influences on every vertex, in as many sets of four as the busiest vertex needs.
pub struct Influences {
    vertex_count: usize,
    sets: Vec<InfluenceSet>,
}

struct InfluenceSet {
    bones: Vec<[u16; 4]>,
    weights: Vec<[f32; 4]>,
}

impl Influences {
    pub fn new(vertex_count: usize) -> Self {
        let sets = Vec::new();
        Self { vertex_count, sets }
    }

    /// Stores the influences on one vertex, the strongest first, since some programs take only four.
    pub fn set(&mut self, vertex: usize, influences: &mut Vec<Influence>) {
        // glTF forbids a bone to appear twice.
        influences.sort_unstable_by_key(|influence| influence.bone);
        influences.dedup_by(|later, earlier| {
            let is_same = later.bone == earlier.bone;
            if is_same {
                earlier.weight += later.weight;
            }
            is_same
        });
        influences.sort_by_key(|influence| Reverse(influence.weight));

        let sum: u32 = influences.iter().map(|influence| influence.weight).sum();
        for (rank, influence) in influences.iter().enumerate() {
            if rank / 4 == self.sets.len() {
                self.sets.push(InfluenceSet {
                    bones: vec![[0; 4]; self.vertex_count],
                    weights: vec![[0.0; 4]; self.vertex_count],
                });
            }
            let set = &mut self.sets[rank / 4];
            set.bones[vertex][rank % 4] = influence.bone;
            set.weights[vertex][rank % 4] = influence.weight as f32 / sum as f32;
        }
    }

    /// Stores them as vertex attributes. The caller adds the accessors.
    pub(super) fn store(&self, document: &mut Document) -> Vec<(Semantic, Accessor)> {
        let mut accessors = Vec::new();
        for (number, set) in (0..).zip(&self.sets) {
            let bones = set
                .bones
                .as_flattened()
                .iter()
                .map(|bone| bone.to_le_bytes());
            let view = document.store(Some(Target::ArrayBuffer), bones);
            let bones = accessor(
                Some(view),
                Type::Vec4,
                ComponentType::U16,
                self.vertex_count,
            );
            accessors.push((Semantic::Joints(number), bones));
            let weights = document.store_attribute(Type::Vec4, set.weights.iter().copied());
            accessors.push((Semantic::Weights(number), weights));
        }
        accessors
    }
}

impl Skin {
    /// Adds a node for each bone, and gives the skin and the node of its root.
    pub(super) fn add_to(
        &self,
        document: &mut Document,
    ) -> Result<(Index<json::Skin>, Index<Node>)> {
        let matrices = self.inverse_bind_matrices()?;
        let numbers = matrices
            .as_flattened()
            .iter()
            .map(|number| number.to_le_bytes());
        let view = document.store(None, numbers);
        let root = &mut document.root;
        let matrices = root.push(accessor(
            Some(view),
            Type::Mat4,
            ComponentType::F32,
            matrices.len(),
        ));

        let mut joints: Vec<Index<Node>> = Vec::new();
        for bone in &self.bones {
            let node = root.push(Node {
                name: Some(bone.name.clone()),
                translation: Some(bone.translation),
                rotation: Some(UnitQuaternion(bone.rotation)),
                scale: Some(bone.scale),
                ..Node::default()
            });
            if let Some(parent) = bone.parent {
                let parent = &mut root.nodes[joints[parent].value()];
                parent.children.get_or_insert_default().push(node);
            }
            joints.push(node);
        }
        let root_bone = joints[0];
        let skin = root.push(json::Skin {
            joints,
            skeleton: Some(root_bone),
            inverse_bind_matrices: Some(matrices),
            name: None,
            extensions: None,
            extras: None,
        });
        Ok((skin, root_bone))
    }

    /// For each bone, the matrix that undoes all the transforms from the root down to it.
    fn inverse_bind_matrices(&self) -> Result<Vec<[f32; 16]>> {
        let mut poses: Vec<DAffine3> = Vec::new();
        let mut inverses = Vec::new();
        for bone in &self.bones {
            let own = DAffine3::from_scale_rotation_translation(
                Vec3::from(bone.scale).as_dvec3(),
                Quat::from_array(bone.rotation).as_dquat(),
                Vec3::from(bone.translation).as_dvec3(),
            );
            let pose = bone.parent.map_or(own, |parent| poses[parent] * own);
            let inverse = DMat4::from(pose.inverse()).as_mat4();
            if !pose.is_finite() || !inverse.is_finite() {
                fail!(
                    Damaged,
                    "the model has a bone whose transform is not finite, or has no size"
                );
            }
            poses.push(pose);
            inverses.push(inverse.to_cols_array());
        }
        Ok(inverses)
    }
}
