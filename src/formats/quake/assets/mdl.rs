//! The `.mdl` models of Quake and Hexen II, in their first pose and skin.

use super::asset::Asset;
use super::indexed::{Pictures, Pixels, Transparency, push_numbered};
use super::palette::Game;
use super::sprite::take_group_header;
use super::surfaces::{Corner, Skin, Surface, Surfaces, unpack_pose};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::FileRange;
use crate::formats::converter::Plan;
use crate::media::glb::vertex;

pub const SIGNATURE: &[u8] = b"IDPO\x06\0\0\0";
const HEADER: u64 = 84;
const TRIANGLE: u64 = 16;
const HAS_HOLES: u32 = 0x4000;

struct Header {
    scale: [f32; 3],
    origin: [f32; 3],
    skins: u32,
    skin_width: u32,
    skin_height: u32,
    vertices: u32,
    triangles: u32,
    flags: u32,
}

/// Where a vertex is on the skin, whose left half is the front and whose right half is the back.
#[derive(Clone, Copy)]
struct SkinPoint {
    /// A vertex on the seam is on both halves. Its `s` and `t` give its place on the left one.
    is_on_seam: bool,
    s: i32,
    t: i32,
}

/// Adds the GLB to `plan`, and gives the skins.
pub fn read(asset: &Asset, plan: &mut Plan) -> Result<Pictures> {
    limits::check_model(asset.content.size)?;
    let mut rest = asset.content;
    let header = Header::parse(&rest.take(HEADER)?.read(asset.files)?)?;
    let palette = asset.palette(Game::Quake)?;
    let transparency = Transparency::last_index_if(header.flags & HAS_HOLES != 0);

    let mut skins = Pictures::new();
    for _ in 0..header.skins {
        for _ in 0..take_group_header(asset, &mut rest)? {
            let pixels = Pixels::take(&mut rest, header.skin_width, header.skin_height)?;
            if let Some(palette) = palette.clone() {
                push_numbered(&mut skins, pixels.coloured(palette, transparency))?;
            }
        }
    }

    let points = rest.take(12 * u64::from(header.vertices))?;
    let triangles = rest.take(TRIANGLE * u64::from(header.triangles))?;
    let mut surfaces = Surfaces::with_room_for(header.triangles.into())?;
    let sides = [header.skin_width, header.skin_height];
    let first_skin = skins.first().map(|(_, picture)| picture.clone());
    let surface = surfaces.of(0, || Skin::new("skin", sides, first_skin))?;
    let positions = header.first_pose(asset, rest)?;
    let points = points.read(asset.files)?;
    header.add_triangles(&triangles.read(asset.files)?, &points, &positions, surface)?;
    surfaces.finish(plan)?;
    Ok(skins)
}

impl Header {
    fn parse(bytes: &[u8]) -> Result<Self> {
        let mut header = Cursor::new(bytes, "the model").ahead(8)?;
        let scale = header.vector()?;
        let origin = header.vector()?;
        let _radius_and_eyes = header.take(16)?;
        let [skins, skin_width, skin_height] = header.u32s()?;
        let [vertices, triangles, frames, _unused, flags] = header.u32s()?;
        if frames == 0 {
            fail!(Damaged, "the model has no frames");
        }
        Ok(Self {
            scale,
            origin,
            skins,
            skin_width,
            skin_height,
            vertices,
            triangles,
            flags,
        })
    }

    fn add_triangles(
        &self,
        triangles: &[u8],
        points: &[u8],
        positions: &[[f32; 3]],
        surface: &mut Surface,
    ) -> Result<()> {
        let points = Cursor::new(points, "the model").repeat(self.vertices, SkinPoint::parse)?;
        let mut triangles = Cursor::new(triangles, "the model");
        for _ in 0..self.triangles {
            let [faces_front, a, b, c] = triangles.u32s()?;
            let corner = |index: u32| -> Result<Corner> {
                let point = vertex(&points, index as usize)?;
                let is_on_back = point.is_on_seam && faces_front == 0;
                let shift = if is_on_back { self.skin_width / 2 } else { 0 };
                let s = f64::from(point.s) + f64::from(shift);
                Ok(Corner {
                    position: vertex(positions, index as usize)?,
                    st: [s + 0.5, f64::from(point.t) + 0.5],
                })
            };
            surface.add([corner(a)?, corner(b)?, corner(c)?]);
        }
        Ok(())
    }

    fn first_pose(&self, asset: &Asset, mut frames: FileRange) -> Result<Vec<[f32; 3]>> {
        let is_group = asset.take_u32(&mut frames)? != 0;
        if is_group {
            let poses = asset.take_u32(&mut frames)?;
            if poses == 0 {
                fail!(Damaged, "the model's first frame is empty");
            }
            let _bounds_and_times = frames.take(8 + 4 * u64::from(poses))?;
        }
        let _bounds_and_name = frames.take(24)?;
        let packed = frames
            .take(4 * u64::from(self.vertices))?
            .read(asset.files)?;
        Ok(unpack_pose(&packed, self.scale, self.origin))
    }
}

impl SkinPoint {
    fn parse(points: &mut Cursor) -> Result<Self> {
        Ok(Self {
            is_on_seam: points.i32()? != 0,
            s: points.i32()?,
            t: points.i32()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use crate::samples::pictures::Glb;
    use crate::samples::quake_assets::{hidden, mdl, shown};
    use crate::{fuzzing, mutation};

    #[test]
    fn a_triangle_on_the_back_moves_its_seam_by_half_the_skin() {
        let views = views(&[("a.mdl", &mdl(0))]).unwrap();
        let names = Vec::from_iter(views.iter().map(|(name, _)| name));
        assert_eq!(names, [".glb", "0.png", "1.png"]);
        let glb = Glb::parse(&views[0].1);
        let (positions, uvs, _) = glb.mesh(0);
        assert_eq!(
            positions,
            [12.0, 30.0, -20.0, 10.0, 34.0, -20.0, 10.0, 30.0, -23.0]
        );
        assert_eq!(uvs, [0.625, 0.25, 0.375, 0.75, 0.375, 0.25]);
        assert_eq!(glb.image(0), shown(255).repeat(8));
    }

    #[test]
    fn a_flag_makes_holes_in_the_skin() {
        let views = views(&[("a.mdl", &mdl(0x4000))]).unwrap();
        let glb = Glb::parse(&views[0].1);
        assert_eq!(glb.image(0), hidden(255).repeat(8));
        assert_eq!(glb.json["materials"][0]["alphaMode"], "MASK");
    }

    #[test]
    fn withstands_damage() {
        mutation::withstands("mdl", fuzzing::quake_assets::mdl, &[mdl(0)]);
    }
}
