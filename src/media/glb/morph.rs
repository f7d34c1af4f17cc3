//! Morph targets, which editors call shape keys.

use gltf_json::accessor::{ComponentType, IndexComponentType, Type, sparse};
use gltf_json::validation::Checked::Valid;
use gltf_json::{self as json};

use super::document::{Document, accessor, set_bounds};
use crate::base::error::{Result, fail};

pub struct MorphTarget {
    pub name: String,
    /// The vertices that move, in rising order.
    pub moves: Vec<Move>,
}

#[derive(Clone, Copy, Default)]
pub struct Move {
    pub vertex: u32,
    pub by: [f32; 3],
}

impl MorphTarget {
    pub fn check(&self, vertex_count: usize) -> Result<()> {
        let is_sound = |it: &Move| {
            (it.vertex as usize) < vertex_count && it.by.iter().all(|part| part.is_finite())
        };
        let are_distinct = self
            .moves
            .is_sorted_by(|one, next| one.vertex < next.vertex);
        if !are_distinct || !self.moves.iter().all(is_sound) {
            fail!(Damaged, "a morph target does not fit the vertices");
        }
        Ok(())
    }

    /// Adds it as a sparse accessor, since a face can have hundreds that each move a few vertices.
    pub(super) fn add_to(
        &self,
        document: &mut Document,
        vertex_count: usize,
    ) -> json::mesh::MorphTarget {
        // glTF forbids a sparse accessor without items.
        let moves = if self.moves.is_empty() {
            &[Move::default()]
        } else {
            &self.moves[..]
        };
        let vertices = document.store(None, moves.iter().map(|it| it.vertex.to_le_bytes()));
        let values = document.store(
            None,
            moves.iter().flat_map(|it| it.by).map(f32::to_le_bytes),
        );
        let mut positions = accessor(None, Type::Vec3, ComponentType::F32, vertex_count);
        let at_rest = (moves.len() < vertex_count).then_some([0.0; 3]);
        set_bounds(&mut positions, moves.iter().map(|it| it.by).chain(at_rest));
        positions.sparse = Some(sparse::Sparse {
            count: moves.len().into(),
            indices: sparse::Indices {
                buffer_view: vertices,
                byte_offset: Default::default(),
                component_type: Valid(IndexComponentType(ComponentType::U32)),
                extensions: None,
                extras: None,
            },
            values: sparse::Values {
                buffer_view: values,
                byte_offset: Default::default(),
                extensions: None,
                extras: None,
            },
            extensions: None,
            extras: None,
        });
        json::mesh::MorphTarget {
            positions: Some(document.root.push(positions)),
            normals: None,
            tangents: None,
        }
    }
}
