//! Gathers the triangles of a model or a map by texture, and turns them into a GLB.

use std::collections::HashMap;

use super::indexed::Indexed;
use crate::base::error::Result;
use crate::base::limits;
use crate::base::memory::{self, Reservation};
use crate::formats::converter::Plan;
use crate::formats::view::{self, ModelImage, Picture, PngView};
use crate::media::{Alpha, Material, Mesh, Primitive};
use crate::tree::Id;

/// What each triangle takes in the GLB: three times a position and a texture point.
const TRIANGLE_BYTES: u64 = 3 * (12 + 8);
/// Stands in for the sides of a texture of which nothing is known.
const UNKNOWN_SIDE: u32 = 64;

/// A corner in the game's terms: Z is up, and `s` and `t` count the texture's pixels.
#[derive(Clone, Copy)]
pub struct Corner {
    pub position: [f32; 3],
    pub st: [f64; 2],
}

/// The texture of some triangles.
pub struct Skin {
    pub name: String,
    pub sides: [u32; 2],
    /// `None` for a plain material.
    pub image: Option<SkinImage>,
}

pub struct SkinImage {
    pub image: ModelImage,
    pub alpha: Alpha,
    /// The file that it is, if other skins may use the same. A GLB holds each file once.
    pub file: Option<Id>,
}

impl SkinImage {
    pub fn new(alpha: Alpha, picture: impl Picture + 'static) -> Result<Self> {
        Ok(Self {
            image: PngView::new(picture)?.into(),
            alpha,
            file: None,
        })
    }
}

impl Skin {
    pub fn new(name: &str, sides: [u32; 2], picture: Option<Indexed>) -> Result<Self> {
        let image = picture.map(|picture| SkinImage::new(picture.transparency.alpha(), picture));
        Ok(Self {
            name: name.to_owned(),
            sides,
            image: image.transpose()?,
        })
    }

    pub fn missing(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            sides: [UNKNOWN_SIDE; 2],
            image: None,
        }
    }
}

/// The triangles of one texture. It becomes an object of that name, which an editor can hide.
pub struct Surface {
    skin: Skin,
    positions: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
}

impl Surface {
    /// Takes a triangle whose front is clockwise. glTF has Y up, and fronts counter-clockwise.
    pub fn add(&mut self, [a, b, c]: [Corner; 3]) {
        let [width, height] = self.skin.sides.map(|side| f64::from(side.max(1)));
        for corner in [a, c, b] {
            let [x, y, z] = corner.position;
            let [s, t] = corner.st;
            self.positions.push([x, z, -y]);
            self.uvs.push([(s / width) as f32, (t / height) as f32]);
        }
    }
}

pub struct Surfaces {
    in_order: Vec<Surface>,
    by_texture: HashMap<usize, usize>,
    _room: Reservation<'static>,
}

impl Surfaces {
    /// Reserves the conversion's memory, and refuses more triangles than a view can hold.
    pub fn with_room_for(triangles: u64) -> Result<Self> {
        /// The triangles are held once in the surfaces, and once in the GLB.
        const COPIES: u64 = 2;
        let bytes = triangles.saturating_mul(TRIANGLE_BYTES);
        limits::check_view(bytes)?;
        Ok(Self {
            in_order: Vec::new(),
            by_texture: HashMap::new(),
            _room: memory::reserve(COPIES * bytes),
        })
    }

    /// The surface of the texture with this number. `skin` is asked for only the first time.
    pub fn of(
        &mut self,
        texture: usize,
        skin: impl FnOnce() -> Result<Skin>,
    ) -> Result<&mut Surface> {
        let next = self.in_order.len();
        let number = *self.by_texture.entry(texture).or_insert(next);
        if number == next {
            limits::check_meshes(next + 1)?;
            self.in_order.push(Surface {
                skin: skin()?,
                positions: Vec::new(),
                uvs: Vec::new(),
            });
        }
        Ok(&mut self.in_order[number])
    }

    /// Adds the GLB to a plan. A file without triangles has none, and only its pictures.
    pub fn finish(mut self, plan: &mut Plan) -> Result<()> {
        self.in_order
            .retain(|surface| !surface.positions.is_empty());
        if self.in_order.is_empty() {
            return Ok(());
        }
        let mut meshes = Vec::new();
        let mut materials = Vec::new();
        let mut images = Vec::new();
        let mut numbers_of_files = HashMap::new();
        for (material, surface) in self.in_order.into_iter().enumerate() {
            let image = surface.skin.image.map(|SkinImage { image, alpha, file }| {
                let next = images.len();
                let number =
                    file.map_or(next, |file| *numbers_of_files.entry(file).or_insert(next));
                if number == next {
                    images.push(image);
                }
                (number, alpha)
            });
            materials.push(Material {
                name: surface.skin.name.clone(),
                // One-sided faces let an editor look into a map from outside.
                is_two_sided: false,
                image,
                normal_image: None,
            });
            let indices = None;
            meshes.push(Mesh {
                name: surface.skin.name,
                positions: surface.positions,
                uv_sets: vec![surface.uvs],
                primitives: vec![Primitive { indices, material }],
                ..Mesh::default()
            });
        }
        let glb = view::glb(&meshes, &materials, images)?;
        plan.beside.push((".glb", Box::new(glb)));
        Ok(())
    }
}

/// Unpacks a pose of a `.mdl` or `.md2`. A vertex is three bytes on a grid, and one for its normal.
pub fn unpack_pose(packed: &[u8], scale: [f32; 3], origin: [f32; 3]) -> Vec<[f32; 3]> {
    let unpack = |vertex: &[u8; 4]| {
        [0, 1, 2].map(|axis| f32::from(vertex[axis]) * scale[axis] + origin[axis])
    };
    packed.as_chunks().0.iter().map(unpack).collect()
}
