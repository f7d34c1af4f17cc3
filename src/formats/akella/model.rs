//! Shows a model of either format as a GLB.

use std::collections::HashMap;

use super::texture_index::TextureIndex;
use super::tf::Texture;
use super::{cff, clf};
use crate::base::error::Result;
use crate::base::text::strip_suffix;
use crate::base::{limits, memory};
use crate::formats::Files;
use crate::formats::converter::{Converter, Plan};
use crate::formats::view::{self, PngView};
use crate::media::{Alpha, Material};
use crate::tree::Id;

/// How many times its own size a model takes in memory while it is converted.
const GROWTH: u64 = 12;

#[derive(Default)]
pub struct Models {
    textures: TextureIndex,
}

impl Converter for Models {
    fn suffixes(&self, name: &str) -> &'static [&'static str] {
        match strip_suffix(name, ".cff").or(strip_suffix(name, ".clf")) {
            Some(_) => &[".glb"],
            None => &[],
        }
    }

    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan> {
        limits::check_model(files.size(file))?;
        let _room = memory::reserve(GROWTH * files.size(file));
        let bytes = files.read(file, 0, files.size(file))?;
        let mut model = if bytes.starts_with(&clf::SIGNATURE) {
            clf::parse(&bytes)?
        } else {
            cff::parse(&bytes)?
        };
        model.parts.retain(|part| !part.triangles.is_empty());
        limits::check_meshes(model.parts.len())?;

        let mut images = Images::default();
        let mut materials = Vec::new();
        let mut material_numbers = HashMap::new();
        let mut meshes = Vec::new();
        for part in model.parts {
            let name = part.texture.and_then(|index| model.textures.get(index));
            let material = *material_numbers.entry(name).or_insert(materials.len());
            if material == materials.len() {
                let texture = name.and_then(|name| self.textures.nearest(files.tree(), file, name));
                materials.push(Material {
                    name: name.map_or("plain", String::as_str).to_owned(),
                    // The mirrored half of a model faces inwards.
                    is_two_sided: true,
                    image: images.embed(files, texture)?,
                    normal_image: None,
                });
            }
            meshes.push(part.into_mesh(material));
        }
        let glb = view::glb(&meshes, &materials, images.views)?;
        Ok(Plan::single(".glb", glb))
    }
}

/// The textures that a model embeds, each once.
#[derive(Default)]
struct Images {
    views: Vec<PngView>,
    numbers: HashMap<Id, usize>,
}

impl Images {
    /// `None` if the texture is missing or damaged.
    fn embed(&mut self, files: &dyn Files, file: Option<Id>) -> Result<Option<(usize, Alpha)>> {
        let Some(file) = file else { return Ok(None) };
        let texture = match Texture::open(files, file) {
            Ok(texture) => texture,
            Err(error) if error.is_permanent() => return Ok(None),
            Err(error) => return Err(error),
        };
        let alpha = texture.alpha();
        let number = *self.numbers.entry(file).or_insert(self.views.len());
        if number == self.views.len() {
            self.views.push(PngView::new(texture)?);
        }
        Ok(Some((number, alpha)))
    }
}
