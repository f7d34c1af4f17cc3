//! What both model formats are read into.

use encoding_rs::WINDOWS_1251;

use crate::base::cursor::Cursor;
use crate::base::error::Result;
use crate::media::{Mesh, Primitive, Transform};

/// The axes are still the game's.
pub struct Model {
    /// The textures as the artist named them, such as `hull.tga`.
    pub textures: Vec<String>,
    /// The parts of the most detailed level.
    pub parts: Vec<Part>,
}

pub struct Part {
    pub name: String,
    pub texture: Option<usize>,
    pub positions: Vec<[f32; 3]>,
    pub uvs: Vec<[f32; 2]>,
    pub triangles: Vec<[u32; 3]>,
    /// Where its first key puts a part that moves. `None` for a static one.
    pub key: Option<Transform>,
}

impl Part {
    pub fn into_mesh(mut self, material: usize) -> Mesh {
        // The game is left-handed and glTF is not. A part with keys is stored mirrored already.
        if self.key.is_none() {
            for [x, _, _] in &mut self.positions {
                *x = -*x;
            }
            for corners in &mut self.triangles {
                corners.swap(1, 2);
            }
        }
        let indices = Some(self.triangles.into_flattened());
        Mesh {
            name: self.name,
            positions: self.positions,
            uv_sets: vec![self.uvs],
            primitives: vec![Primitive { indices, material }],
            transform: self.key,
            ..Mesh::default()
        }
    }
}

/// Passes over `count` keys of an animation, and gives the first.
pub fn first_key(file: &mut Cursor, count: u32) -> Result<Option<Transform>> {
    let mut keys = file.records(count.into(), 28)?;
    if count == 0 {
        return Ok(None);
    }
    Ok(Some(Transform {
        translation: keys.vector()?,
        rotation: quaternion(keys.vector()?),
    }))
}

/// Turns about Z, then X, then Y.
fn quaternion(angles: [f32; 3]) -> [f32; 4] {
    let [(sx, cx), (sy, cy), (sz, cz)] = angles.map(|angle| (f64::from(angle) / 2.0).sin_cos());
    let product = [
        cy * sx * cz + sy * cx * sz,
        sy * cx * cz - cy * sx * sz,
        cy * cx * sz - sy * sx * cz,
        cy * cx * cz + sy * sx * sz,
    ];
    product.map(|part| part as f32)
}

pub fn name(file: &mut Cursor, width: u64) -> Result<String> {
    let (name, _) = WINDOWS_1251.decode_without_bom_handling(file.padded(width)?);
    Ok(name.replace(char::is_control, "_"))
}
