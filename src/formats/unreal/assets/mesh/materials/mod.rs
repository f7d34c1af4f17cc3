//! A mesh's materials, each with the name of its asset and a guess at its textures.
//!
//! Planning a model reads the headers of its materials and textures, and no pixel. Many meshes
//! share those files, so what was learnt of each is kept.

mod choice;
mod embedded;
mod imports;
mod roles;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use quick_cache::sync::Cache;

use self::choice::{Link, Texture, choose};
use self::embedded::Embedded;
use self::imports::read_link;
use self::roles::Role;
use super::slots::Slot;
use crate::base::error::{Result, fail, if_readable};
use crate::formats::Files;
use crate::formats::unreal::assets::asset::{Asset, Class};
use crate::formats::unreal::assets::texture::{self, MipPicture};
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::linker::links::Links;
use crate::formats::unreal::package::{Reference, read_header};
use crate::formats::view::{PngView, View};
use crate::media::{Alpha, Material};
use crate::tree::Id;

const LONGEST_SIDE: u32 = 2048;
/// A model's images are made smaller until they take no more, so that it stays a possible view.
const MAX_IMAGE_BYTES: u64 = 336 << 20;
/// The most instances between a slot and its material.
const MAX_LINKS: usize = 32;
/// The number of materials, and of textures, that are remembered.
const CACHE_SIZE: usize = 4096;

/// The materials and textures of one tree.
pub struct Library {
    linker: Linker,
    links: Cache<Id, Option<Arc<Link>>>,
    /// The mip to embed, by its package and the longest side that was asked for.
    mips: Cache<(Id, u32), Result<Arc<MipPicture>>>,
}

/// What a GLB needs of a mesh's materials.
pub struct Materials {
    pub list: Vec<Material>,
    /// For each slot that is used, its material's place in `list`.
    pub numbers: BTreeMap<u32, usize>,
    pub images: Vec<PngView>,
}

/// A material, and the textures that were chosen for it.
struct Choice {
    name: String,
    colour: Option<Texture>,
    normal: Option<Texture>,
}

/// The images of one model, each once.
#[derive(Default)]
struct Images {
    views: Vec<PngView>,
    /// The place in `views` of each texture's package.
    numbers: HashMap<Id, usize>,
    notes: Vec<String>,
}

impl Default for Library {
    fn default() -> Self {
        Self {
            linker: Linker::default(),
            links: Cache::new(CACHE_SIZE),
            mips: Cache::new(CACHE_SIZE),
        }
    }
}

impl Library {
    /// The materials of the slots that are `used`. `notes` gets each texture that cannot be read.
    pub fn materials(
        &self,
        asset: &Asset,
        slots: &[Slot],
        used: &BTreeSet<u32>,
        notes: &mut Vec<String>,
    ) -> Result<Materials> {
        let links = self.linker.links(asset.files, asset.package, &asset.header);
        let mut choices = Vec::new();
        let mut numbers = BTreeMap::new();
        let mut known = HashMap::new();
        for &number in used {
            let slot = slots.get(number as usize);
            let reference = slot.map_or(Reference::None, |slot| slot.material);
            let name = name_of(asset, &links, slot)?.unwrap_or(format!("Material {number}"));
            // Slots that have one material share it.
            let place = *known
                .entry((reference, name.clone()))
                .or_insert(choices.len());
            numbers.insert(number, place);
            if place == choices.len() {
                let chain = self.chain(asset.files, &links, reference)?;
                choices.push(Choice {
                    name,
                    colour: choose(&chain, &[Role::Colour, Role::Unknown]),
                    normal: choose(&chain, &[Role::Normal]),
                });
            }
        }

        let mut side = LONGEST_SIDE;
        loop {
            let (list, mut images) = self.embed_all(asset.files, &choices, side)?;
            if images.views.iter().map(View::size).sum::<u64>() <= MAX_IMAGE_BYTES {
                notes.append(&mut images.notes);
                let images = images.views;
                return Ok(Materials {
                    list,
                    numbers,
                    images,
                });
            }
            side /= 2;
        }
    }

    /// A slot's material and then its parents, as far as they can be read.
    fn chain(
        &self,
        files: &dyn Files,
        links: &Links,
        material: Reference,
    ) -> Result<Vec<Arc<Link>>> {
        let mut next = match material {
            Reference::Import(_) => if_readable(links.file(material))?,
            _ => None,
        };
        let mut visited = Vec::new();
        let mut chain = Vec::new();
        while let Some(file) =
            next.filter(|file| !visited.contains(file) && visited.len() < MAX_LINKS)
        {
            visited.push(file);
            let link = match self.links.get(&file) {
                Some(link) => link,
                None => {
                    let link = if_readable(read_link(&self.linker, files, file))?.map(Arc::new);
                    self.links.insert(file, link.clone());
                    link
                }
            };
            next = link.as_ref().and_then(|link| link.parent);
            chain.extend(link);
        }
        Ok(chain)
    }

    fn embed_all(
        &self,
        files: &dyn Files,
        choices: &[Choice],
        side: u32,
    ) -> Result<(Vec<Material>, Images)> {
        let mut images = Images::default();
        let mut list = Vec::new();
        for Choice {
            name,
            colour,
            normal,
        } in choices
        {
            let mut embed = |texture: &Texture| match self.embed(files, texture, side, &mut images)
            {
                Err(error) if error.is_permanent() => {
                    images.notes.push(format!(
                        "{name} lacks its texture {}: {error}",
                        texture.name
                    ));
                    Ok(None)
                }
                number => number.map(Some),
            };
            let colour = colour.as_ref().map_or(Ok(None), &mut embed)?;
            list.push(Material {
                name: name.clone(),
                is_two_sided: false,
                // Whether alpha counts is a property.
                image: colour.map(|number| (number, Alpha::Opaque)),
                normal_image: normal.as_ref().map_or(Ok(None), &mut embed)?,
            });
        }
        Ok((list, images))
    }

    /// Gives the number of the texture's image.
    fn embed(
        &self,
        files: &dyn Files,
        texture: &Texture,
        side: u32,
        images: &mut Images,
    ) -> Result<usize> {
        let Some(file) = texture.file else {
            fail!(Unsupported, "it is in none of the archives");
        };
        if let Some(&number) = images.numbers.get(&file) {
            return Ok(number);
        }
        let mip = self.mips.get(&(file, side)).unwrap_or_else(|| {
            let mip = read_mip(files, file, side);
            if mip.as_ref().err().is_none_or(|error| error.is_permanent()) {
                self.mips.insert((file, side), mip.clone());
            }
            mip
        })?;
        let picture = Embedded::new(file, mip, side, texture.role == Role::Normal);
        images.views.push(PngView::new(picture)?);
        images.numbers.insert(file, images.views.len() - 1);
        Ok(images.views.len() - 1)
    }
}

/// The name of a slot's material, or else of the slot.
fn name_of(asset: &Asset, links: &Links, slot: Option<&Slot>) -> Result<Option<String>> {
    let Some(slot) = slot else {
        return Ok(None);
    };
    if let Some(path) = if_readable(links.path(slot.material))? {
        return Ok(Some(path.name().into()));
    }
    let name = asset.header.names.spell(slot.name)?;
    Ok((name != "None").then(|| name.into()))
}

fn read_mip(files: &dyn Files, file: Id, longest_side: u32) -> Result<Arc<MipPicture>> {
    match Asset::find(files, file, &read_header(files, file)?)? {
        Some(asset) if asset.class == Class::Texture => {
            let (mip, _shortfall) = texture::largest_mip(&asset, longest_side)?;
            Ok(Arc::new(mip))
        }
        _ => fail!(Unsupported, "the package holds no cooked texture"),
    }
}
