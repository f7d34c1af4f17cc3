//! Half-Life's `.mdl` models, at rest, with the first variant of each body part and the first skin.

mod bones;

use bytes::Bytes;

use super::asset::{Asset, padded_name};
use super::indexed::{Indexed, Pictures, Pixels, Transparency};
use super::palette::{PALETTE_BYTES, Palette};
use super::surfaces::{Corner, Skin, Surfaces};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail, if_readable};
use crate::base::limits;
use crate::formats::FileRange;
use crate::formats::converter::Plan;
use crate::formats::view::Picture;
use crate::media::glb::vertex;
use bones::Bone;

pub const SIGNATURE: &[u8] = b"IDST\x0a\0\0\0";

// Where the header has the count and the offset of each list.
const BONES: u64 = 140;
const TEXTURES: u64 = 180;
const SKIN_TABLE: u64 = 192;
const BODY_PARTS: u64 = 204;

const TEXTURE: u64 = 80;
const BODY_PART: u64 = 76;
const MESH: u64 = 20;
const CORNER: u64 = 8;
const HAS_HOLES: u32 = 0x40;

/// Adds the GLB to `plan`, and gives the textures that the file itself has.
pub fn read(asset: &Asset, plan: &mut Plan) -> Result<Pictures> {
    let mut textures = Textures::read(asset)?;
    let own_pictures = textures.pictures.clone();
    if own_pictures.is_empty() {
        textures = if_readable(Textures::of_companion(asset))?.unwrap_or_default();
    }

    let [count, offset] = asset.u32s(BONES)?;
    let mut model = Model {
        asset,
        bones: bones::parse(&asset.records(offset, count, bones::RECORD)?)?,
        textures,
        surfaces: Surfaces::with_room_for(asset.content.size / CORNER)?,
        unread: asset.content.size,
    };
    let [count, offset] = asset.u32s(BODY_PARTS)?;
    let body_parts = asset.records(offset, count, BODY_PART)?;
    for body_part in body_parts.chunks(BODY_PART as usize) {
        let mut body_part = Cursor::new(body_part, "the model").ahead(64)?;
        let [variants, _base, first_variant] = body_part.u32s()?;
        if variants > 0 {
            model.add_variant(first_variant.into())?;
        }
    }
    model.surfaces.finish(plan)?;
    Ok(own_pictures)
}

#[derive(Default)]
struct Textures {
    pictures: Pictures,
    /// A skin is a list of texture numbers, and a mesh names a place in that list.
    first_skin: Vec<u16>,
}

impl Textures {
    fn read(asset: &Asset) -> Result<Self> {
        limits::check_model(asset.content.size)?;
        let [count, offset] = asset.u32s(TEXTURES)?;
        if count == 0 {
            return Ok(Self::default());
        }
        let records = asset.records(offset, count, TEXTURE)?;
        limits::check_pictures(count.into())?;
        let mut records = Cursor::new(&records, "the model");
        let pictures = records.repeat(count, |record| texture(asset.content, record))?;

        let [len, _skins, offset] = asset.u32s(SKIN_TABLE)?;
        let table = asset.records(offset, len, 2)?;
        let first_skin = Cursor::new(&table, "the model").repeat(len, Cursor::u16)?;
        Ok(Self {
            pictures,
            first_skin,
        })
    }

    /// A model such as `man.mdl` may keep its textures in `manT.mdl`.
    fn of_companion(asset: &Asset) -> Result<Option<Self>> {
        let name = asset.name();
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        match asset.neighbour(&format!("{stem}T.mdl")) {
            Some(other) if other.signature()? == SIGNATURE => Self::read(&other).map(Some),
            _ => Ok(None),
        }
    }

    /// The number of a mesh's texture. Without textures, its place in the skin tells meshes apart.
    fn number(&self, place_in_skin: u32) -> Result<usize> {
        if self.pictures.is_empty() {
            return Ok(place_in_skin as usize);
        }
        match self.first_skin.get(place_in_skin as usize) {
            Some(&number) if usize::from(number) < self.pictures.len() => Ok(number.into()),
            _ => fail!(
                Damaged,
                "a mesh uses texture {place_in_skin}, which the skin lacks"
            ),
        }
    }

    fn skin(&self, number: usize) -> Result<Skin> {
        let Some((name, picture)) = self.pictures.get(number) else {
            return Ok(Skin::missing(&format!("texture {number}")));
        };
        let sides = [picture.width(), picture.height()];
        Skin::new(name, sides, Some(picture.clone()))
    }
}

fn texture(content: FileRange, record: &mut Cursor) -> Result<(String, Indexed)> {
    let name = padded_name(record, 64)?;
    let [flags, width, height, offset] = record.u32s()?;
    let mut rest = content.after(offset.into())?;
    let pixels = Pixels::take(&mut rest, width, height)?;
    let palette = Palette::InFile(rest.take(PALETTE_BYTES)?);
    let transparency = Transparency::last_index_if(flags & HAS_HOLES != 0);
    Ok((name, pixels.coloured(palette, transparency)))
}

struct Model<'a> {
    asset: &'a Asset<'a>,
    bones: Vec<Bone>,
    textures: Textures,
    surfaces: Surfaces,
    /// How many more bytes of records may be read. It starts at the file's size, since lists that
    /// overlap could otherwise make a small file into a huge model.
    unread: u64,
}

impl Model<'_> {
    fn add_variant(&mut self, offset: u64) -> Result<()> {
        let [mesh_count, meshes_at, vertex_count, bones_at, vertices_at] =
            self.asset.u32s(offset + 72)?;
        if mesh_count == 0 {
            return Ok(());
        }
        let meshes = self.records(meshes_at, mesh_count, MESH)?;
        let bone_numbers = self.records(bones_at, vertex_count, 1)?;
        let vertices = self.records(vertices_at, vertex_count, 12)?;
        let mut vertices = Cursor::new(&vertices, "the model");
        let mut positions = Vec::new();
        for number in bone_numbers {
            let Some(bone) = self.bones.get(usize::from(number)) else {
                fail!(
                    Damaged,
                    "a vertex uses bone {number} of {}",
                    self.bones.len()
                );
            };
            let position = bone.place(vertices.vector()?.map(f64::from));
            positions.push(position.map(|part| part as f32));
        }
        for mesh in meshes.chunks(MESH as usize) {
            let mut mesh = Cursor::new(mesh, "the model");
            let [_triangles, commands, place_in_skin] = mesh.u32s()?;
            self.add_mesh(commands, self.textures.number(place_in_skin)?, &positions)?;
        }
        Ok(())
    }

    /// A command is a count and its corners: a strip, or a fan if the count is negative.
    fn add_mesh(&mut self, mut offset: u32, texture: usize, positions: &[[f32; 3]]) -> Result<()> {
        loop {
            let command = Cursor::new(&self.records(offset, 1, 2)?, "the model").i16()?;
            if command == 0 {
                return Ok(());
            }
            let count = u32::from(command.unsigned_abs());
            let records = self.records(offset + 2, count, CORNER)?;
            offset += 2 + records.len() as u32;
            let mut records = Cursor::new(&records, "the model");
            let corners = records.repeat(count, |record| corner(record, positions))?;

            let surface = self.surfaces.of(texture, || self.textures.skin(texture))?;
            for (number, &[a, b, c]) in corners.array_windows().enumerate() {
                surface.add(match command {
                    ..0 => [corners[0], b, c],
                    _ if number % 2 == 1 => [b, a, c],
                    _ => [a, b, c],
                });
            }
        }
    }

    fn records(&mut self, offset: u32, count: u32, size: u64) -> Result<Bytes> {
        let records = self.asset.records(offset, count, size)?;
        let Some(unread) = self.unread.checked_sub(records.len() as u64) else {
            fail!(Damaged, "the model is damaged: its meshes overlap");
        };
        self.unread = unread;
        Ok(records)
    }
}

fn corner(record: &mut Cursor, positions: &[[f32; 3]]) -> Result<Corner> {
    let position = vertex(positions, record.u16()?.into())?;
    let _normal = record.u16()?;
    let st = [record.i16()?, record.i16()?].map(f64::from);
    Ok(Corner { position, st })
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use crate::samples::pictures::Glb;
    use crate::samples::quake_assets::{hidden, studio};
    use crate::{fuzzing, mutation};

    #[test]
    fn strips_and_fans_follow_their_bones() {
        let views = views(&[("a.mdl", &studio(true))]).unwrap();
        assert_eq!(views[1].0, "face.bmp.png");
        let (positions, uvs, _) = Glb::parse(&views[0].1).mesh(0);
        // Corner `n` has an `s` of `n`, on a texture of width 2.
        let corners = Vec::from_iter(uvs.iter().step_by(2).map(|u| (u * 2.0) as u8));
        assert_eq!(corners, [0, 2, 1, 2, 3, 1, 0, 2, 1, 0, 3, 2]);
        // 1, 0, 0 is moved to 6, 0, 0 by its bone, then turned to 0, 6, 0 and raised by the parent.
        let first = Vec::from_iter(positions[..3].iter().map(|part| part.round()));
        assert_eq!(first, [0.0, 100.0, -6.0]);
    }

    #[test]
    fn textures_may_be_in_a_companion_file() {
        let (bare, textured) = (studio(false), studio(true));
        let both = views(&[("man.mdl", &bare), ("mant.mdl", &textured)]).unwrap();
        assert_eq!(both.len(), 1);
        assert_eq!(Glb::parse(&both[0].1).image(0), hidden(255).repeat(2));
        let alone = views(&[("man.mdl", &bare)]).unwrap();
        assert!(Glb::parse(&alone[0].1).json.get("images").is_none());
    }

    #[test]
    fn withstands_damage() {
        mutation::withstands("studio", fuzzing::quake_assets::mdl, &[studio(true)]);
    }
}
