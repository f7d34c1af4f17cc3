//! `.md3` models, in their first frame and their default skin.

use std::collections::HashMap;

use super::super::asset::{Asset, padded_name};
use super::super::surfaces::{Corner, Surface, Surfaces};
use super::textures::{Textures, read_text, without_extension};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::{limits, names};
use crate::formats::converter::Plan;
use crate::formats::{FileRange, Files};
use crate::media::glb::vertex;

pub const SIGNATURE: &[u8] = b"IDP3\x0f\0\0\0";
const MESH_HEADER: u64 = 108;
const NAME: u64 = 64;
const TRIANGLE: u64 = 12;
/// A position counts in 64ths of the game's unit.
const STEP: f32 = 1.0 / 64.0;

/// What the format calls a surface: triangles with vertices of their own, and one shader.
struct Mesh {
    name: String,
    shader: String,
    triangles: FileRange,
    texture_points: FileRange,
    first_frame: FileRange,
}

pub fn add_glb(asset: &Asset, textures: &Textures, plan: &mut Plan) -> Result<()> {
    limits::check_model(asset.content.size)?;
    let [count, _skins, _frames_at, _tags_at, offset] = asset.u32s(84)?;
    if count == 0 {
        return Ok(());
    }
    limits::check_meshes(count as usize)?;
    let mut meshes = Vec::new();
    let mut rest = asset.content.after(offset.into())?;
    for _ in 0..count {
        meshes.push(Mesh::take(asset.files, &mut rest)?);
    }
    meshes.retain(|mesh| mesh.triangles.size > 0);

    let skin_file = read_skin_file(asset)?;
    let skin_of = |mesh: &Mesh| {
        let listed = |name: &str| skin_file.get(&names::folded(name));
        let shader = listed(without_detail(&mesh.name)).or_else(|| listed(&mesh.name));
        textures.skin(asset, shader.unwrap_or(&mesh.shader))
    };
    let skins = meshes.iter().map(skin_of).collect::<Result<Vec<_>>>()?;

    let triangles = meshes.iter().map(|mesh| mesh.triangles.size / TRIANGLE);
    let mut surfaces = Surfaces::with_room_for(triangles.sum())?;
    for (number, (mesh, mut skin)) in meshes.iter().zip(skins).enumerate() {
        if skin.name.is_empty() {
            skin.name.clone_from(&mesh.name);
        }
        mesh.add_triangles(asset.files, surfaces.of(number, || Ok(skin))?)?;
    }
    surfaces.finish(plan)
}

impl Mesh {
    /// Reads the mesh at the start of `rest`, and leaves `rest` at the next one.
    fn take(files: &dyn Files, rest: &mut FileRange) -> Result<Self> {
        let header = rest.head(files, MESH_HEADER)?;
        let mut header = Cursor::new(&header, "the model").ahead(4)?;
        let name = padded_name(&mut header, NAME)?;
        let [_flags, frames, shaders, vertices, triangles] = header.u32s()?;
        let [triangles_at, shaders_at, points_at, frames_at, len] = header.u32s()?;
        if frames == 0 && triangles > 0 {
            fail!(Damaged, "the model has no frames");
        }
        let content = rest.take(len.into())?;
        let list = |offset: u32, count: u32, size| match count {
            0 => content.part(0, 0),
            _ => content.part(offset.into(), u64::from(count) * size),
        };
        let shader = list(shaders_at, shaders.min(1), NAME)?.read(files)?;
        Ok(Self {
            name,
            shader: padded_name(&mut Cursor::new(&shader, "the model"), shader.len() as u64)?,
            triangles: list(triangles_at, triangles, TRIANGLE)?,
            texture_points: list(points_at, vertices, 8)?,
            first_frame: list(frames_at, vertices, 8)?,
        })
    }

    fn add_triangles(&self, files: &dyn Files, surface: &mut Surface) -> Result<()> {
        let frame = self.first_frame.read(files)?;
        let points = self.texture_points.read(files)?;
        let triangles = self.triangles.read(files)?;
        let corner = |index: u32| -> Result<Corner> {
            let packed: [u8; 8] = vertex(frame.as_chunks().0, index as usize)?;
            let mut packed = Cursor::new(&packed, "the model");
            let position = [packed.i16()?, packed.i16()?, packed.i16()?];
            let mut point = Cursor::new(&points, "the model").ahead(8 * u64::from(index))?;
            Ok(Corner {
                position: position.map(|steps| f32::from(steps) * STEP),
                st: point.vector()?.map(f64::from),
            })
        };
        for triangle in triangles.chunks(TRIANGLE as usize) {
            let [a, b, c] = Cursor::new(triangle, "the model").u32s()?;
            surface.add([corner(a)?, corner(b)?, corner(c)?]);
        }
        Ok(())
    }
}

/// The shader for each mesh's folded name, from lines of `MESH,SHADER` in the default skin.
///
/// `head.md3` and its coarser levels, such as `head_1.md3`, share `head_default.skin`.
fn read_skin_file(asset: &Asset) -> Result<HashMap<String, String>> {
    let stem = without_extension(asset.name());
    let skin_of = |stem: &str| asset.neighbour(&format!("{stem}_default.skin"));
    let Some(file) = skin_of(stem).or_else(|| skin_of(without_detail(stem))) else {
        return Ok(HashMap::new());
    };
    let text = read_text(asset.files, file.content)?;
    let mut shaders = HashMap::new();
    for line in text.split(['\n', '\r']) {
        let line = line.split_once("//").map_or(line, |(line, _comment)| line);
        let mut fields = line.split(',').map(|field| field.trim().trim_matches('"'));
        if let (Some(mesh), Some(shader)) = (fields.next(), fields.next())
            && !shader.is_empty()
        {
            let mesh = names::folded(mesh);
            shaders.entry(mesh).or_insert_with(|| shader.to_owned());
        }
    }
    Ok(shaders)
}

/// Drops a final `_` and one character, which number a level of detail.
fn without_detail(name: &str) -> &str {
    match name.rsplit_once('_') {
        Some((stem, level)) if level.len() == 1 => stem,
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::super::super::testing::views;
    use crate::samples::pictures::Glb;
    use crate::samples::quake3::{md3, one_pixel};
    use crate::{fuzzing, mutation};

    #[test]
    fn the_first_frame_is_shown_in_the_default_skin() {
        let model = md3(&[("H_Face_1", "own"), ("hat_a", "own"), ("hair", "own.tga")]);
        let inputs: [(&str, &[u8]); 5] = [
            ("p/head_1.md3", &model),
            (
                "p/head_default.skin",
                b"h_face , p/face.jpg\r\n\r\nhat_a,p/hat\r\nhair,",
            ),
            ("p/face.tga", &one_pixel(1)),
            ("p/hat.tga", &one_pixel(2)),
            ("own.tga", &one_pixel(3)),
        ];
        let views = views(&inputs).unwrap();
        let glb = Glb::parse(&views[0].1);
        assert_eq!([0, 1, 2].map(|image| glb.image(image)[0]), [1, 2, 3]);
        let (positions, uvs, _) = glb.mesh(2);
        assert_eq!(positions, [1.0, 0.0, 0.0, 0.0, -0.5, 0.0, 0.0, 0.0, -2.0]);
        assert_eq!(uvs, [0.0, 0.25, 1.0, 2.0, 0.5, 0.75]);
    }

    #[test]
    fn a_model_with_nothing_to_draw_has_no_view() {
        assert_eq!(views(&[("hand.md3", &md3(&[]))]).unwrap(), []);
    }

    #[test]
    fn withstands_damage() {
        let samples = [md3(&[("a", "wall"), ("b", "")])];
        mutation::withstands("md3", fuzzing::quake_assets::md3, &samples);
    }
}
