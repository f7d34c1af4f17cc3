//! Views of cooked assets, which need neither the game's mappings nor its engine's version.

mod asset;
mod bulk;
mod font;
mod mesh;
mod reader;
mod sound;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod testing_edits;
mod text;
mod texture;

use self::asset::{Asset, Class};
use super::package::read_header;
use crate::base::error::{Result, fail};
use crate::base::text::strip_suffix;
use crate::formats::Files;
use crate::formats::converter::{Converter, Edit, Plan, TakenBack};
use crate::tree::Id;

pub fn converters() -> Vec<Box<dyn Converter>> {
    vec![
        Box::new(Packages::default()),
        Box::new(Fonts),
        Box::new(Translations),
    ]
}

type Suffixes = &'static [&'static str];

fn if_named(name: &str, extension: &str, suffixes: Suffixes) -> Suffixes {
    match strip_suffix(name, extension) {
        Some(_) => suffixes,
        None => &[],
    }
}

#[derive(Default)]
struct Packages {
    materials: mesh::Library,
}

impl Converter for Packages {
    fn suffixes(&self, name: &str) -> Suffixes {
        const ALL: Suffixes = &[
            ".png", ".ogg", ".wav", ".opus", ".glb", ".json", ".ttf", ".otf", ".ttc",
        ];
        if_named(name, ".uasset", ALL)
    }

    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan> {
        let header = read_header(files, file)?;
        let Some(asset) = Asset::find(files, file, &header)? else {
            return Ok(Plan::default());
        };
        match asset.class {
            Class::Texture | Class::VolumeTexture => texture::plan(&asset),
            Class::Sound => sound::plan(&asset),
            Class::StaticMesh => mesh::plan_static(&asset, &self.materials),
            Class::SkeletalMesh => mesh::plan_skeletal(&asset, &self.materials),
            Class::FontFace => font::plan_face(&asset),
            Class::StringTable => text::plan_string_table(&asset),
        }
    }

    fn take_back(&self, files: &dyn Files, file: Id, edits: &[Edit]) -> Result<TakenBack> {
        let edit = Edit::only(edits)?;
        let header = read_header(files, file)?;
        let Some(asset) = Asset::find(files, file, &header)? else {
            fail!(
                Unsupported,
                "the package holds no cooked asset that has a view"
            );
        };
        match asset.class {
            Class::Texture | Class::VolumeTexture => texture::take_back(&asset, edit.image()?),
            Class::Sound => sound::take_back(&asset, &edit.bytes),
            Class::StringTable => text::take_back_string_table(&asset, &edit.bytes),
            _ => fail!(
                Unsupported,
                "models and fonts cannot be converted back; remove the file"
            ),
        }
    }
}

struct Fonts;

impl Converter for Fonts {
    fn suffixes(&self, name: &str) -> Suffixes {
        if_named(name, ".ufont", &[".ttf", ".otf", ".ttc"])
    }

    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan> {
        font::plan_ufont(files, file)
    }
}

struct Translations;

impl Converter for Translations {
    fn suffixes(&self, name: &str) -> Suffixes {
        if_named(name, ".locres", &[".json"])
    }

    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan> {
        text::plan_locres(files, file)
    }

    fn take_back(&self, files: &dyn Files, file: Id, edits: &[Edit]) -> Result<TakenBack> {
        text::take_back_locres(files, file, &Edit::only(edits)?.bytes)
    }

    fn create(&self, files: &dyn Files, path: &str, edit: &Edit) -> Result<TakenBack> {
        text::create_locres(files, path, &edit.bytes)
    }
}
