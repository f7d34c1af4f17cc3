//! Quake II's `.md2` models, in their first frame and skin.

use super::asset::{Asset, padded_name, unless_damaged};
use super::pcx::Pcx;
use super::surfaces::{Corner, Skin, SkinImage, Surface, Surfaces, unpack_pose};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::{limits, names};
use crate::formats::converter::Plan;
use crate::media::glb::vertex;

pub const SIGNATURE: &[u8] = b"IDP2\x08\0\0\0";
const SKIN_PATH: u64 = 64;
const TRIANGLE: u64 = 12;

struct Header {
    skin_sides: [u32; 2],
    skins: List,
    points: List,
    triangles: List,
    vertex_count: u32,
    first_frame: u32,
}

struct List {
    count: u32,
    offset: u32,
}

pub fn add_glb(asset: &Asset, plan: &mut Plan) -> Result<()> {
    limits::check_model(asset.content.size)?;
    let header = Header::read(asset)?;
    let skin = header.skin(asset)?;
    let List { count, offset } = header.triangles;
    let triangles = asset.records(offset, count, TRIANGLE)?;
    let mut surfaces = Surfaces::with_room_for(count.into())?;
    header.add_triangles(asset, &triangles, surfaces.of(0, || Ok(skin))?)?;
    surfaces.finish(plan)
}

impl Header {
    fn read(asset: &Asset) -> Result<Self> {
        let [width, height, _frame_size] = asset.u32s(8)?;
        let [skins, vertex_count, points, triangles, _commands, frames] = asset.u32s(20)?;
        let [skins_at, points_at, triangles_at, first_frame] = asset.u32s(44)?;
        if frames == 0 {
            fail!(Damaged, "the model has no frames");
        }
        let list = |count, offset| List { count, offset };
        Ok(Self {
            skin_sides: [width, height],
            skins: list(skins, skins_at),
            points: list(points, points_at),
            triangles: list(triangles, triangles_at),
            vertex_count,
            first_frame,
        })
    }

    /// The skin has a picture only if it is a PCX. Many models name none, and new ones name a PNG.
    fn skin(&self, asset: &Asset) -> Result<Skin> {
        let mut skin = Skin::new("skin", self.skin_sides, None)?;
        if self.skins.count == 0 {
            return Ok(skin);
        }
        let path = asset.records(self.skins.offset, 1, SKIN_PATH)?;
        let path = padded_name(&mut Cursor::new(&path, "the model"), SKIN_PATH)?;
        let name = path.rsplit(names::is_separator).next().unwrap_or_default();
        if let Some(file) = asset.find(&path).or_else(|| asset.neighbour(name))
            && let Some(picture) = unless_damaged(Pcx::open(&file))?
        {
            let alpha = picture.transparency().alpha();
            skin.image = Some(SkinImage::new(alpha, picture)?);
        }
        if !name.is_empty() {
            skin.name = name.to_owned();
        }
        Ok(skin)
    }

    fn add_triangles(&self, asset: &Asset, triangles: &[u8], surface: &mut Surface) -> Result<()> {
        let positions = self.first_pose(asset)?;
        let points = asset.records(self.points.offset, self.points.count, 4)?;
        let points = Cursor::new(&points, "the model").repeat(self.points.count, |points| {
            let st = [points.i16()?, points.i16()?];
            Ok(st.map(|texel| f64::from(texel) + 0.5))
        })?;
        let mut triangles = Cursor::new(triangles, "the model");
        for _ in 0..self.triangles.count {
            let mut vertex_numbers = triangles.records(3, 2)?;
            let mut point_numbers = triangles.records(3, 2)?;
            let mut corner = || -> Result<Corner> {
                Ok(Corner {
                    position: vertex(&positions, vertex_numbers.u16()?.into())?,
                    st: vertex(&points, point_numbers.u16()?.into())?,
                })
            };
            surface.add([corner()?, corner()?, corner()?]);
        }
        Ok(())
    }

    fn first_pose(&self, asset: &Asset) -> Result<Vec<[f32; 3]>> {
        let len = 40 + 4 * u64::from(self.vertex_count);
        let frame = asset.records(self.first_frame, 1, len)?;
        let mut frame = Cursor::new(&frame, "the model");
        let scale = frame.vector()?;
        let origin = frame.vector()?;
        let _name = frame.take(16)?;
        Ok(unpack_pose(frame.take(frame.remaining())?, scale, origin))
    }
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
