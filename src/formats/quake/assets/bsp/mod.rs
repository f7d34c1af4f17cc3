//! `.bsp` maps up to Quake II, with their textures. Doors and triggers stay where they are stored.

mod geometry;

use std::collections::HashMap;

use super::asset::{Asset, padded_name};
use super::indexed::Pictures;
use super::surfaces::{Skin, Surface, Surfaces};
use super::texture::{self, Engine, Texture};
use super::wal;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, if_readable};
use crate::base::{limits, names};
use crate::formats::FileRange;
use crate::formats::converter::Plan;
use geometry::Geometry;

const TEXTURES_LUMP: u64 = 2;
/// The offset of a texture that the map's compiler did not find.
const ABSENT: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct MapVersion {
    /// Where the table of lumps starts.
    table: u64,
    /// Whose textures are inside. Quake II's maps have none, and name `.wal` files.
    pub textures: Option<Engine>,
    is_wide: bool,
}

/// Adds the GLB to `plan`, and gives the textures.
pub fn read(asset: &Asset, version: MapVersion, plan: &mut Plan) -> Result<Pictures> {
    let geometry = version.geometry(asset)?;
    let mut faces = geometry.faces()?;
    faces.retain(|face| face.corners >= 3);
    let triangles = faces.iter().map(|face| u64::from(face.corners - 2));
    let mut surfaces = Surfaces::with_room_for(triangles.sum())?;

    let mut textures = match version.textures {
        Some(engine) => {
            let lump = version.lump(asset, TEXTURES_LUMP)?;
            Textures::Inside(read_textures(asset, lump, engine, plan)?)
        }
        None => Textures::InFiles(HashMap::new()),
    };
    for face in faces {
        let mapping = geometry.mapping(&face)?;
        let corners = geometry.corners(&face, &mapping)?;
        let surface = textures.surface(asset, mapping.texture, &mut surfaces)?;
        for &[b, c] in corners[1..].array_windows() {
            surface.add([corners[0], b, c]);
        }
    }
    surfaces.finish(plan)?;

    let Textures::Inside(textures) = textures else {
        return Ok(Pictures::new());
    };
    let named_picture = |texture: Texture| Some((texture.name, texture.picture?));
    Ok(textures
        .into_iter()
        .flatten()
        .filter_map(named_picture)
        .collect())
}

impl MapVersion {
    pub fn of(signature: &[u8]) -> Option<Self> {
        let (table, textures, is_wide) = match signature {
            [29, 0, 0, 0, ..] => (4, Some(Engine::Quake), false),
            [b'B', b'S', b'P', b'2', ..] => (4, Some(Engine::Quake), true),
            [30, 0, 0, 0, ..] => (4, Some(Engine::HalfLife), false),
            b"IBSP\x26\0\0\0" => (8, None, false),
            b"QBSP\x26\0\0\0" => (8, None, true),
            _ => return None,
        };
        Some(Self {
            table,
            textures,
            is_wide,
        })
    }

    fn lump(self, asset: &Asset, number: u64) -> Result<FileRange> {
        let [offset, len] = asset.u32s(self.table + 8 * number)?;
        asset.content.part(offset.into(), len.into())
    }

    /// Only these lumps count towards the limit, since light and visibility are most of a large map.
    fn geometry(self, asset: &Asset) -> Result<Geometry> {
        // Quake II has no lump of textures, so each later lump has a number that is one lower.
        let (lower_by, mapping_size) = match self.textures {
            Some(_) => (0, 40),
            None => (1, 76),
        };
        let mut total = 0;
        let mut read = |number: u64| {
            let lump = self.lump(asset, number - lower_by)?;
            total += lump.size;
            limits::check_model(total)?;
            lump.read(asset.files)
        };
        Ok(Geometry {
            vertices: read(3)?,
            mappings: read(6)?,
            faces: read(7)?,
            edges: read(12)?,
            surfedges: read(13)?,
            mapping_size,
            is_wide: self.is_wide,
        })
    }
}

enum Textures {
    /// The textures by number, with `None` for one that is absent or damaged.
    Inside(Vec<Option<Texture>>),
    /// The numbers that were given to the names met so far, whose case is folded.
    InFiles(HashMap<String, usize>),
}

impl Textures {
    /// `reference` is the part of a mapping that names its texture.
    fn surface<'a>(
        &mut self,
        asset: &Asset,
        mut reference: Cursor,
        surfaces: &'a mut Surfaces,
    ) -> Result<&'a mut Surface> {
        match self {
            Self::Inside(textures) => {
                let number = reference.u32()? as usize;
                surfaces.of(number, || match textures.get(number) {
                    Some(Some(texture)) => skin_inside(texture),
                    _ => Ok(Skin::missing(&format!("texture {number}"))),
                })
            }
            Self::InFiles(numbers) => {
                let _flags_and_light = reference.take(8)?;
                let name = padded_name(&mut reference, 32)?;
                let next = numbers.len();
                let number = *numbers.entry(names::folded(&name)).or_insert(next);
                surfaces.of(number, || skin_from_file(asset, &name))
            }
        }
    }
}

/// A damaged texture costs only its own picture, and is noted in `plan`.
fn read_textures(
    asset: &Asset,
    lump: FileRange,
    engine: Engine,
    plan: &mut Plan,
) -> Result<Vec<Option<Texture>>> {
    let mut textures = Vec::new();
    if lump.size == 0 {
        return Ok(textures);
    }
    let [count] = lump.u32s(asset.files, 0)?;
    let offsets = lump.part(4, 4 * u64::from(count))?;
    limits::check_pictures(count.into())?;
    let offsets = offsets.read(asset.files)?;
    for offset in Cursor::new(&offsets, "the map").repeat(count, Cursor::u32)? {
        if offset == ABSENT {
            textures.push(None);
            continue;
        }
        let range = lump.after(offset.into());
        let texture = range.and_then(|range| texture::read(asset, range, engine));
        let texture = texture.map_err(|error| error.about(format!("texture {}", textures.len())));
        textures.push(plan.tolerate(texture)?);
    }
    Ok(textures)
}

fn skin_inside(texture: &Texture) -> Result<Skin> {
    if texture.sides.contains(&0) {
        return Ok(Skin::missing(&texture.name));
    }
    Skin::new(&texture.name, texture.sides, texture.picture.clone())
}

fn skin_from_file(asset: &Asset, name: &str) -> Result<Skin> {
    if let Some(file) = asset.find(&format!("textures/{name}.wal"))
        && let Some(pixels) = if_readable(wal::pixels(&file).map(Some))?
    {
        let picture = if_readable(wal::open(&file))?;
        return Skin::new(name, [pixels.width, pixels.height], picture);
    }
    Ok(Skin::missing(name))
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use crate::samples::pictures::Glb;
    use crate::samples::quake_assets::{MAP_SIGNATURES, bsp, shown, wal};
    use crate::{fuzzing, mutation};

    #[test]
    fn every_version_gives_an_object_for_each_texture() {
        for signature in MAP_SIGNATURES {
            let inputs = [
                ("a.bsp", &bsp(signature)[..]),
                ("textures/WALL.wal", &wal(8, 2)),
            ];
            let views = views(&inputs).unwrap();
            let glb = Glb::parse(&views[0].1);
            assert_eq!(glb.json["nodes"][0]["name"], "wall");
            assert_eq!(glb.image(0), shown(2).repeat(64));
            let (positions, uvs, _) = glb.mesh(0);
            assert_eq!(positions.len(), 2 * 9);
            assert_eq!(
                positions[..9],
                [0.0, 5.0, 0.0, 16.0, 5.0, -8.0, 16.0, 5.0, 0.0]
            );
            assert_eq!(uvs[..6], [0.5, 0.0, 2.5, 1.0, 2.5, 0.0]);
            // The second face's texture is absent, and is taken to be 64 by 64.
            assert_eq!(glb.mesh(1).1[..4], [0.0625, 0.0, 0.3125, 0.125]);
            assert_eq!(glb.json["images"].as_array().unwrap().len(), 1);
        }
    }

    #[test]
    fn maps_of_other_engines_have_no_view() {
        for signature in [b"IBSP\x2f\0\0\0", b"VBSP\x14\0\0\0"] {
            assert_eq!(views(&[("a.bsp", &bsp(signature))]).unwrap(), []);
        }
    }

    #[test]
    fn withstands_damage() {
        mutation::withstands("bsp", fuzzing::quake_assets::bsp, &MAP_SIGNATURES.map(bsp));
    }
}
