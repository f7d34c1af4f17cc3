//! The `.mdl` models of Quake and Hexen II, in their first pose and skin.

use super::asset::Asset;
use super::indexed::{Pictures, Pixels, Transparency, push_numbered};
use super::palette::Game;
use super::sprite::take_group_header;
use super::surfaces::{Corner, Skin, Surfaces, unpack_pose};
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

/// Adds the GLB to `plan`, and gives the skins.
pub fn read(asset: &Asset, plan: &mut Plan) -> Result<Pictures> {
    limits::check_model(asset.content.size)?;
    let [skin_groups, width, height] = asset.u32s(48)?;
    let [vertices, triangles, frames, _unused, flags] = asset.u32s(60)?;
    if frames == 0 {
        fail!(Damaged, "the model has no frames");
    }
    let palette = asset.palette(Game::Quake)?;
    let transparency = Transparency::last_index_if(flags & HAS_HOLES != 0);

    let mut rest = asset.content.after(HEADER)?;
    let mut skins = Pictures::new();
    for _ in 0..skin_groups {
        for _ in 0..take_group_header(asset, &mut rest)? {
            let pixels = Pixels::take(&mut rest, width, height)?;
            if let Some(palette) = palette.clone() {
                push_numbered(&mut skins, pixels.coloured(palette, transparency))?;
            }
        }
    }

    let points = rest.take(12 * u64::from(vertices))?;
    let records = rest.take(TRIANGLE * u64::from(triangles))?;
    let mut surfaces = Surfaces::with_room_for(triangles.into())?;
    let first_skin = skins.first().map(|(_, picture)| picture.clone());
    let surface = surfaces.of(0, || Skin::new("skin", [width, height], first_skin))?;
    let positions = first_pose(asset, rest, vertices)?;
    let points = points.read(asset.files)?;
    for triangle in records.read(asset.files)?.chunks(TRIANGLE as usize) {
        let [faces_front, a, b, c] = Cursor::new(triangle, "the model").u32s()?;
        let seam_shift = if faces_front == 0 { width / 2 } else { 0 };
        let corner = |index: u32| -> Result<Corner> {
            let point = vertex(points.as_chunks().0, index as usize)?;
            Ok(Corner {
                position: vertex(&positions, index as usize)?,
                st: place_on_skin(point, seam_shift)?,
            })
        };
        surface.add([corner(a)?, corner(b)?, corner(c)?]);
    }
    surfaces.finish(plan)?;
    Ok(skins)
}

/// A skin's left half is the model's front, and its right half is the back. A vertex on the seam is
/// stored with its place on the left half, which a triangle of the back moves by `seam_shift`.
fn place_on_skin(point: [u8; 12], seam_shift: u32) -> Result<[f64; 2]> {
    let mut point = Cursor::new(&point, "the model");
    let is_on_seam = point.i32()? != 0;
    let shift = if is_on_seam { seam_shift } else { 0 };
    let [s, t] = [point.i32()?, point.i32()?].map(f64::from);
    Ok([s + f64::from(shift) + 0.5, t + 0.5])
}

fn first_pose(asset: &Asset, mut frames: FileRange, vertices: u32) -> Result<Vec<[f32; 3]>> {
    let [scale, origin] = [asset.u32s(8)?, asset.u32s(20)?].map(|bits| bits.map(f32::from_bits));
    let is_group = asset.take_u32(&mut frames)? != 0;
    if is_group {
        let poses = asset.take_u32(&mut frames)?;
        if poses == 0 {
            fail!(Damaged, "the model's first frame is empty");
        }
        let _bounds_and_times = frames.take(8 + 4 * u64::from(poses))?;
    }
    let _bounds_and_name = frames.take(24)?;
    let packed = frames.take(4 * u64::from(vertices))?.read(asset.files)?;
    Ok(unpack_pose(&packed, scale, origin))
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
