//! `.bsp` maps: every face where it is stored, doors and triggers too, and the textures inside.

mod geometry;

use std::collections::HashMap;

use super::fields;
use super::surfaces::{Skin, Surface, Surfaces};
use super::texture::{self, Flavour, Texture};
use super::{Asset, add_picture, unless_damaged, wal};
use crate::base::cursor::Cursor;
use crate::base::error::Result;
use crate::base::{limits, names};
use crate::formats::converter::Plan;
use crate::formats::{FileRange, Files};
use geometry::Geometry;

pub const QUAKE: &[u8] = &29_u32.to_le_bytes();
pub const BSP2: &[u8] = b"BSP2";
const TEXTURES_LUMP: u64 = 2;
const ABSENT: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Version {
    signature: &'static [u8],
    /// The kind of textures inside. Quake II has none, and keeps them in files.
    flavour: Option<Flavour>,
    is_wide: bool,
}

const VERSIONS: [Version; 5] = [
    Version::new(QUAKE, Some(Flavour::Quake), false),
    Version::new(BSP2, Some(Flavour::Quake), true),
    Version::new(&30_u32.to_le_bytes(), Some(Flavour::HalfLife), false),
    Version::new(b"IBSP\x26\0\0\0", None, false),
    Version::new(b"QBSP\x26\0\0\0", None, true),
];

pub fn plan(asset: &Asset) -> Result<Plan> {
    let files = asset.files;
    let mut plan = Plan::default();
    let Some(version) = Version::of(files, asset.content)? else {
        return Ok(plan);
    };
    let geometry = version.geometry(files, asset.content)?;
    let mut faces = geometry.faces()?;
    faces.retain(|face| face.corners >= 3);
    let triangles = faces.iter().map(|face| u64::from(face.corners - 2));
    let mut surfaces = Surfaces::with_room_for(triangles.sum())?;

    let mut textures = match version.flavour {
        Some(flavour) => {
            let lump = version.lump(files, asset.content, TEXTURES_LUMP)?;
            Textures::Inside(read_textures(asset, lump, flavour, &mut plan)?)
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
    surfaces.finish(&mut plan)?;
    Ok(plan)
}

impl Version {
    const fn new(signature: &'static [u8], flavour: Option<Flavour>, is_wide: bool) -> Self {
        Self {
            signature,
            flavour,
            is_wide,
        }
    }

    fn of(files: &dyn Files, content: FileRange) -> Result<Option<Self>> {
        let head = content.head(files, 8)?;
        let mut versions = VERSIONS.into_iter();
        Ok(versions.find(|version| head.starts_with(version.signature)))
    }

    fn lump(&self, files: &dyn Files, content: FileRange, number: u64) -> Result<FileRange> {
        let [offset, len] = content.u32s(files, self.signature.len() as u64 + 8 * number)?;
        content.part(offset.into(), len.into())
    }

    /// Light and visibility are most of a large map, and do not count towards the limit.
    fn geometry(&self, files: &dyn Files, content: FileRange) -> Result<Geometry> {
        // Quake II has no lump of textures, so each later lump has a number that is one lower.
        let (lower_by, mapping_size) = match self.flavour {
            Some(_) => (0, 40),
            None => (1, 76),
        };
        let mut total = 0;
        let mut read = |number: u64| {
            let lump = self.lump(files, content, number - lower_by)?;
            total += lump.size;
            limits::check_model(total)?;
            lump.read(files)
        };
        Ok(Geometry {
            vertices: read(3)?,
            mappings: read(6)?,
            faces: read(7)?,
            edges: read(12)?,
            steps: read(13)?,
            mapping_size,
            is_wide: self.is_wide,
        })
    }
}

enum Textures {
    /// `None` for one that is absent or damaged.
    Inside(Vec<Option<Texture>>),
    /// A number for each name that has been met, folded.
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
                let name = fields::name(&mut reference, 32)?;
                let next = numbers.len();
                let number = *numbers.entry(names::fold(&name).collect()).or_insert(next);
                surfaces.of(number, || skin_from_file(asset, &name))
            }
        }
    }
}

/// Also adds their pictures to the plan.
fn read_textures(
    asset: &Asset,
    lump: FileRange,
    flavour: Flavour,
    plan: &mut Plan,
) -> Result<Vec<Option<Texture>>> {
    let files = asset.files;
    let mut textures = Vec::new();
    if lump.size == 0 {
        return Ok(textures);
    }
    let [count] = lump.u32s(files, 0)?;
    let offsets = fields::records(files, lump, 4, count, 4)?;
    limits::check_pictures(count.into())?;
    for offset in Cursor::new(&offsets, "the map").repeat(count, Cursor::u32)? {
        let mut texture = None;
        if offset != ABSENT {
            let range = lump.after(offset.into());
            let read = range.and_then(|range| texture::read(asset, range, flavour));
            let number = textures.len();
            texture =
                plan.tolerate(read.map_err(|error| error.about(format!("texture {number}"))))?;
        }
        if let Some(texture) = &texture
            && let Some(picture) = &texture.picture
        {
            add_picture(plan, &texture.name, picture.clone())?;
        }
        textures.push(texture);
    }
    Ok(textures)
}

fn skin_inside(texture: &Texture) -> Result<Skin> {
    let sides = [texture.width, texture.height];
    if sides.contains(&0) {
        return Ok(Skin::missing(&texture.name));
    }
    Skin::new(&texture.name, sides, texture.picture.clone())
}

fn skin_from_file(asset: &Asset, name: &str) -> Result<Skin> {
    let file = asset.find(&format!("textures/{name}.wal"));
    let Some(pixels) = unless_damaged(file.map(|file| wal::pixels(asset.files, file)).transpose())?
    else {
        return Ok(Skin::missing(name));
    };
    let sides = [pixels.width, pixels.height];
    Skin::new(name, sides, unless_damaged(wal::coloured(asset, pixels))?)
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
        for signature in [b"IBSP\x2e\0\0\0", b"VBSP\x14\0\0\0"] {
            assert_eq!(views(&[("a.bsp", &bsp(signature))]).unwrap(), []);
        }
    }

    #[test]
    fn withstands_damage() {
        mutation::withstands("bsp", fuzzing::quake_assets::bsp, &MAP_SIGNATURES.map(bsp));
    }
}
