//! Quake II's `.md2` models, in their first frame and skin.

use super::asset::{Asset, padded_name};
use super::pcx::Pcx;
use super::surfaces::{Corner, Skin, SkinImage, Surfaces, unpack_pose};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail, if_readable};
use crate::base::{limits, names};
use crate::formats::converter::Plan;
use crate::media::glb::vertex;

pub const SIGNATURE: &[u8] = b"IDP2\x08\0\0\0";
const SKIN_PATH: u64 = 64;
const TRIANGLE: u64 = 12;

pub fn add_glb(asset: &Asset, plan: &mut Plan) -> Result<()> {
    limits::check_model(asset.content.size)?;
    let [width, height, _frame_size] = asset.u32s(8)?;
    let [skins, vertices, points, triangles, _commands, frames] = asset.u32s(20)?;
    let [skins_at, points_at, triangles_at, frames_at] = asset.u32s(44)?;
    if frames == 0 {
        fail!(Damaged, "the model has no frames");
    }
    let mut skin = Skin::new("skin", [width, height], None)?;
    if skins > 0 {
        find_picture(asset, skins_at, &mut skin)?;
    }

    let records = asset.records(triangles_at, triangles, TRIANGLE)?;
    let mut surfaces = Surfaces::with_room_for(triangles.into())?;
    let surface = surfaces.of(0, || Ok(skin))?;
    let positions = read_pose(asset, frames_at, vertices)?;
    let points = read_texture_points(asset, points_at, points)?;
    for triangle in records.chunks(TRIANGLE as usize) {
        let mut vertex_numbers = Cursor::new(triangle, "the model");
        let mut point_numbers = vertex_numbers.ahead(6)?;
        let mut corner = || -> Result<Corner> {
            Ok(Corner {
                position: vertex(&positions, vertex_numbers.u16()?.into())?,
                st: vertex(&points, point_numbers.u16()?.into())?,
            })
        };
        surface.add([corner()?, corner()?, corner()?]);
    }
    surfaces.finish(plan)
}

/// Names the skin after the path at `offset`, and gives it that picture if it is a PCX.
fn find_picture(asset: &Asset, offset: u32, skin: &mut Skin) -> Result<()> {
    let path = asset.records(offset, 1, SKIN_PATH)?;
    let path = padded_name(&mut Cursor::new(&path, "the model"), SKIN_PATH)?;
    let name = path.rsplit(names::is_separator).next().unwrap_or_default();
    if let Some(file) = asset.find(&path).or_else(|| asset.neighbour(name))
        && let Some(picture) = if_readable(Pcx::open(&file))?
    {
        skin.image = Some(SkinImage::new(picture.transparency().alpha(), picture)?);
    }
    if !name.is_empty() {
        skin.name = name.to_owned();
    }
    Ok(())
}

/// Each point lies in the middle of the pixel that it names.
fn read_texture_points(asset: &Asset, offset: u32, count: u32) -> Result<Vec<[f64; 2]>> {
    let points = asset.records(offset, count, 4)?;
    Cursor::new(&points, "the model").repeat(count, |point| {
        Ok([point.i16()?, point.i16()?].map(|pixel| f64::from(pixel) + 0.5))
    })
}

fn read_pose(asset: &Asset, offset: u32, vertices: u32) -> Result<Vec<[f32; 3]>> {
    let frame = asset.records(offset, 1, 40 + 4 * u64::from(vertices))?;
    let mut frame = Cursor::new(&frame, "the model");
    let (scale, origin) = (frame.vector()?, frame.vector()?);
    let _name = frame.take(16)?;
    Ok(unpack_pose(frame.take(frame.remaining())?, scale, origin))
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use crate::samples::pictures::Glb;
    use crate::samples::quake_assets::{md2, pcx, shown};
    use crate::{fuzzing, mutation};

    #[test]
    fn the_skin_is_at_its_path_or_else_beside_the_model_or_else_plain() {
        let model = md2("skins/s.pcx");
        let skin = |index| pcx([1, 1], 1, &[index]);
        let (at_path, beside) = (skin(1), skin(2));
        let mut inputs = vec![
            ("m/a.md2", &model[..]),
            ("m/S.PCX", &beside),
            ("skins/s.pcx", &at_path),
        ];
        for index in [1, 2] {
            let glb = &views(&inputs).unwrap()[0].1;
            assert_eq!(Glb::parse(glb).image(0), shown(index));
            inputs.pop();
        }
        let glb = &views(&inputs).unwrap()[0].1;
        let glb = Glb::parse(glb);
        assert!(glb.json.get("images").is_none());
        // The skin's height is given as 0.
        assert_eq!(glb.mesh(0).1, [0.125, 0.5, 0.125, 0.5, 0.875, 2.5]);
    }

    #[test]
    fn withstands_damage() {
        let sample = md2("pics/colormap.pcx");
        mutation::withstands("md2", fuzzing::quake_assets::md2, &[sample]);
    }
}
