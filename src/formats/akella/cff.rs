//! Akella's `.cff` models, the packed form that the games load.

use super::model_data::{Model, Part, first_key, name};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::media::glb::vertex;

/// Far more than any game model has. An empty name costs one byte in the file.
const MAX_TEXTURES: u32 = 1 << 16;
const USUAL_VERTEX: u64 = 13;
const SHORT_VERTEX: u64 = 12;

struct Header {
    origin: [f32; 3],
    scale: [f32; 3],
    textures: Vec<String>,
    /// Each material's first texture.
    materials: Vec<Option<u32>>,
    levels: u32,
    bsp_offset: u64,
}

/// The result of reading every level of detail.
struct Levels {
    most_detailed: Vec<Part>,
    /// Whether they end where the file or its collision data says that they do.
    ends_exactly: bool,
}

pub fn parse(bytes: &[u8]) -> Result<Model> {
    let mut file = Cursor::new(bytes, "the model");
    let header = Header::parse(&mut file)?;
    // No field tells the size of a vertex, so both are tried.
    let levels = match header.levels(file.clone(), USUAL_VERTEX) {
        Ok(usual) if usual.ends_exactly => usual,
        usual => match header.levels(file, SHORT_VERTEX) {
            Ok(short) if short.ends_exactly || usual.is_err() => short,
            _ => usual?,
        },
    };
    Ok(Model {
        textures: header.textures,
        parts: levels.most_detailed,
    })
}

impl Header {
    fn parse(file: &mut Cursor) -> Result<Self> {
        let origin = file.vector()?;
        let scale = file.vector()?;
        let textures = file.u32()?;
        let materials = file.u32()?;
        let levels = file.u32()?;
        let bsp_offset = file.u32()?.into();
        let _switching_distance = file.f32()?;
        if textures > MAX_TEXTURES {
            fail!(
                Damaged,
                "the model is damaged: it claims {textures} textures"
            );
        }
        Ok(Self {
            origin,
            scale,
            textures: file.repeat(textures, texture_name)?,
            materials: file.repeat(materials, first_texture_of_material)?,
            levels,
            bsp_offset,
        })
    }

    fn levels(&self, mut file: Cursor, vertex_size: u64) -> Result<Levels> {
        let mut most_detailed = None;
        for _ in 0..self.levels {
            let count = file.u32()?;
            let _zero = file.u32()?;
            let parts = file.repeat(count, |file| self.part(file, vertex_size))?;
            most_detailed.get_or_insert(parts);
        }
        Ok(Levels {
            most_detailed: most_detailed.unwrap_or_default(),
            ends_exactly: file.position() == self.bsp_offset || file.remaining() == 0,
        })
    }

    fn part(&self, file: &mut Cursor, vertex_size: u64) -> Result<Part> {
        let _centre = file.vector::<3>()?;
        let uv_divisor = file.f32()?;
        let _radius = file.f32()?;
        let texture = file.u32()?;
        let vertex_count = file.u32()?;
        let triangle_count = file.u32()?;
        let _one = file.u32()?;
        let key_count = file.u32()?;
        let name = name(file, 4)?;

        let uv_divisor = if uv_divisor == 0.0 { 1.0 } else { uv_divisor };
        let mut positions = Vec::new();
        let mut uvs = Vec::new();
        for _ in 0..vertex_count {
            let mut vertex = file.records(1, vertex_size)?;
            positions.push(self.position([vertex.i16()?, vertex.i16()?, vertex.i16()?]));
            let packed_uv = [vertex.i16()?, vertex.i16()?];
            uvs.push(packed_uv.map(|packed| f32::from(packed) / uv_divisor));
        }
        let triangles = file.repeat(triangle_count, |file| triangle(file, &positions))?;
        Ok(Part {
            name,
            texture: self.texture(texture as usize),
            positions,
            uvs,
            triangles,
            key: first_key(file, key_count)?,
        })
    }

    fn position(&self, packed: [i16; 3]) -> [f32; 3] {
        let offset = |axis: usize| f32::from(packed[axis]) * self.scale[axis] / 32767.0;
        [0, 1, 2].map(|axis| self.origin[axis] + offset(axis))
    }

    /// The field may really be a material's number, which shows only where it is out of range.
    fn texture(&self, field: usize) -> Option<usize> {
        if field < self.textures.len() {
            return Some(field);
        }
        let of_material = (*self.materials.get(field)?)?;
        Some(of_material as usize)
    }
}

fn texture_name(file: &mut Cursor) -> Result<String> {
    let len = file.u8()?;
    name(file, len.into())
}

fn first_texture_of_material(file: &mut Cursor) -> Result<Option<u32>> {
    file.skip(36)?;
    let count = file.u32()?;
    let mut textures = file.records(count.into(), 20)?;
    Ok(textures.u32().ok())
}

/// An index takes one byte where that can number all the vertices, and otherwise two.
fn triangle(file: &mut Cursor, vertices: &[[f32; 3]]) -> Result<[u32; 3]> {
    let mut corners = [0; 3];
    for corner in &mut corners {
        *corner = match vertices.len() {
            ..=256 => file.u8()?.into(),
            _ => file.u16()?.into(),
        };
        // A wrong size of vertex often shows here.
        vertex(vertices, *corner as usize)?;
    }
    Ok(corners)
}

#[cfg(test)]
mod tests {
    use crate::samples::assets::cff;
    use crate::{fuzzing, mutation};

    #[test]
    fn withstands_damage() {
        let samples = [12, 13].map(|vertex_size| cff(vertex_size, "hull.tga"));
        mutation::withstands("cff", fuzzing::cff, &samples);
    }
}
