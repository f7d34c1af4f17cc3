//! Quake III's `.bsp` maps, whose faces are triangles or curved patches.

use super::super::asset::{Asset, padded_name};
use super::super::surfaces::{Corner, Surface, Surfaces};
use super::patch;
use super::textures::Textures;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::FileRange;
use crate::formats::converter::Plan;
use crate::media::glb::vertex;

pub const SIGNATURE: &[u8] = b"IBSP\x2e\0\0\0";

const SHADERS_LUMP: u64 = 1;
const VERTICES_LUMP: u64 = 10;
const INDICES_LUMP: u64 = 11;
const FACES_LUMP: u64 = 13;

const SHADER: u64 = 72;
const VERTEX: usize = 44;
const FACE: u64 = 104;

struct Face {
    shader: u32,
    first_vertex: u32,
    shape: Shape,
}

enum Shape {
    /// Triangles from a run of the map's indices, which count from the face's first vertex.
    Triangles { first_index: u32, count: u32 },
    /// A grid of control points, row by row.
    Patch { width: u32, height: u32 },
}

pub fn add_glb(asset: &Asset, textures: &Textures, plan: &mut Plan) -> Result<()> {
    let lump = |number: u64| {
        let [offset, len] = asset.u32s(8 + 8 * number)?;
        asset.content.part(offset.into(), len.into())
    };
    let (vertices, indices) = (lump(VERTICES_LUMP)?, lump(INDICES_LUMP)?);
    let faces = lump(FACES_LUMP)?;
    limits::check_model(vertices.size + indices.size + faces.size)?;
    let mut faces = read_faces(asset, faces)?;
    faces.sort_by_key(|face| face.shader);
    let groups = Vec::from_iter(faces.chunk_by(|a, b| a.shader == b.shader));
    limits::check_meshes(groups.len())?;

    let shaders = lump(SHADERS_LUMP)?;
    let mut skins = Vec::new();
    for group in &groups {
        let record = shaders.part(u64::from(group[0].shader) * SHADER, SHADER)?;
        let name = padded_name(&mut Cursor::new(&record.read(asset.files)?, "the map"), 64)?;
        skins.push(textures.skin(asset, &name)?);
    }

    let triangles = faces.iter().map(|face| face.shape.triangles());
    let mut surfaces = Surfaces::with_room_for(triangles.sum())?;
    let (vertices, indices) = (vertices.read(asset.files)?, indices.read(asset.files)?);
    for (number, (group, skin)) in groups.into_iter().zip(skins).enumerate() {
        let surface = surfaces.of(number, || Ok(skin))?;
        for face in group {
            face.add_triangles(vertices.as_chunks().0, &indices, surface)?;
        }
    }
    surfaces.finish(plan)
}

/// Leaves out the faces that have no triangles, such as flares.
fn read_faces(asset: &Asset, lump: FileRange) -> Result<Vec<Face>> {
    let mut faces = Vec::new();
    for record in lump.read(asset.files)?.chunks(FACE as usize) {
        let mut record = Cursor::new(record, "the map");
        let [width, height] = record.ahead(96)?.u32s()?;
        let [
            shader,
            _fog,
            kind,
            first_vertex,
            vertices,
            first_index,
            count,
        ] = record.u32s()?;
        let shape = match kind {
            1 | 3 => Shape::Triangles { first_index, count },
            2 if u64::from(width) * u64::from(height) > u64::from(vertices) => {
                fail!(
                    Damaged,
                    "the map is damaged: a patch of {width} by {height} has {vertices} vertices"
                )
            }
            2 => Shape::Patch { width, height },
            _ => continue,
        };
        if shape.triangles() > 0 {
            faces.push(Face {
                shader,
                first_vertex,
                shape,
            });
        }
    }
    Ok(faces)
}

impl Shape {
    fn triangles(&self) -> u64 {
        match *self {
            Self::Triangles { count, .. } => u64::from(count / 3),
            Self::Patch { width, height } => patch::count_triangles(width, height),
        }
    }
}

impl Face {
    fn add_triangles(
        &self,
        vertices: &[[u8; VERTEX]],
        indices: &[u8],
        surface: &mut Surface,
    ) -> Result<()> {
        let corner = |index: u32| -> Result<Corner> {
            let record = vertex(vertices, self.first_vertex as usize + index as usize)?;
            let mut record = Cursor::new(&record, "the map");
            Ok(Corner {
                position: record.vector()?,
                st: record.vector()?.map(f64::from),
            })
        };
        match self.shape {
            Shape::Triangles { first_index, count } => {
                let indices = Cursor::new(indices, "the map's list of indices");
                let mut indices = indices.ahead(4 * u64::from(first_index))?;
                for _ in 0..count / 3 {
                    let [a, b, c] = indices.u32s()?;
                    surface.add([corner(a)?, corner(b)?, corner(c)?]);
                }
            }
            Shape::Patch { width, height } => {
                let grid = (0..width * height)
                    .map(corner)
                    .collect::<Result<Vec<_>>>()?;
                patch::add_triangles(&grid, width as usize, surface);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::super::testing::views;
    use crate::samples::pictures::Glb;
    use crate::samples::quake3::{map, one_pixel};
    use crate::{fuzzing, mutation};

    #[test]
    fn a_patch_is_a_curve_that_faces_the_same_way_as_a_triangle() {
        let views = views(&[("a.bsp", &map()), ("wall.tga", &one_pixel(1))]).unwrap();
        let glb = Glb::parse(&views[0].1);
        assert_eq!(glb.json["nodes"].as_array().unwrap().len(), 2);
        assert_eq!(glb.json["nodes"][0]["name"], "wall");
        assert_eq!(glb.image(0), [1, 1, 1, 255]);
        assert_eq!(
            glb.mesh(0).0,
            [0.0, 0.0, 0.0, 8.0, 0.0, 0.0, 0.0, 0.0, -8.0]
        );

        let (positions, uvs, _) = glb.mesh(1);
        assert_eq!(positions.len(), 32 * 9);
        assert_eq!(
            positions[..9],
            [0.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.0, -4.0]
        );
        assert_eq!(uvs[..6], [0.0, 0.0, 0.5, 0.0, 0.0, 0.5]);
        // The middle control point is 16 high, and pulls the middle up by a quarter of that.
        let heights = positions.iter().skip(1).step_by(3).copied();
        assert_eq!(heights.reduce(f32::max), Some(4.0));
    }

    #[test]
    fn withstands_damage() {
        mutation::withstands("bsp", fuzzing::quake_assets::bsp, &[map()]);
    }
}
