//! Akella's `.clf` models, the exporter's intermediate form.

use super::model_data::{Model, Part, first_key, name};
use crate::base::cursor::Cursor;
use crate::base::error::Result;
use crate::media::glb::vertex;

pub const SIGNATURE: [u8; 4] = 0x1011_1213_u32.to_le_bytes();

pub fn parse(bytes: &[u8]) -> Result<Model> {
    let mut file = Cursor::new(bytes, "the model");
    let mut header = file.records(1, 48)?.ahead(20)?;
    let texture_count = header.u32()?;
    let _unknown = header.u32()?;
    let part_count = header.u32()?;
    Ok(Model {
        textures: file.repeat(texture_count, |file| name(file, 256))?,
        parts: file.repeat(part_count, part)?,
    })
}

fn part(file: &mut Cursor) -> Result<Part> {
    let mut header = file.records(1, 144)?;
    let name = name(&mut header, 32)?;
    let key_count = header.u32()?;
    let texture = header.u32()?;
    let vertex_count = header.u32()?;
    let triangle_count = header.u32()?;
    let points = file.repeat(vertex_count, |file| file.records(1, 28)?.vector())?;

    // Texture coordinates belong to corners, so each corner becomes a vertex.
    let mut positions = Vec::new();
    let mut uvs = Vec::new();
    let mut triangles = Vec::new();
    for _ in 0..triangle_count {
        let first = positions.len() as u32;
        let corners = [file.u16()?, file.u16()?, file.u16()?];
        let _zero = file.u16()?;
        for corner in corners {
            positions.push(vertex(&points, corner.into())?);
            uvs.push(file.vector()?);
        }
        triangles.push([first, first + 1, first + 2]);
    }
    Ok(Part {
        name,
        texture: Some(texture as usize),
        positions,
        uvs,
        triangles,
        key: first_key(file, key_count)?,
    })
}

#[cfg(test)]
mod tests {
    use crate::samples::assets::clf;
    use crate::{fuzzing, mutation};

    #[test]
    fn withstands_damage() {
        mutation::withstands("clf", fuzzing::clf, &[clf("hull.tga")]);
    }
}
