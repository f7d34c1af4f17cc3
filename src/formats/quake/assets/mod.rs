//! Views of pictures, sprites, models and maps, and the way back for the pictures.
//!
//! Other engines use the same extensions, so a file without the right first bytes has no view, and
//! that is no failure.

mod asset;
mod bsp;
mod indexed;
mod lmp;
mod md2;
mod mdl;
mod palette;
mod palette_search;
mod pcx;
mod quake3;
mod repaint;
mod sprite;
mod studio;
mod surfaces;
#[cfg(test)]
mod testing;
mod texture;
mod wad;
mod wal;

use crate::base::error::{Result, error};
use crate::base::limits;
use crate::formats::Files;
use crate::formats::converter::{Converter, Edit, PICTURES, Plan, TakenBack};
use crate::formats::view::{Picture, PngView};
use crate::media::Image;
use crate::tree::Id;
use asset::Asset;
use bsp::MapVersion;
use indexed::Pictures;
use palette::Game;
use palette_search::Palettes;
use pcx::Pcx;
use texture::Engine;

const NO_PICTURE: &str = "it is no picture of 256 colours, or the game's palette is missing";

#[derive(Default)]
pub struct Assets {
    palettes: Palettes,
    quake3_textures: quake3::Textures,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extension {
    Lmp,
    Wal,
    Pcx,
    Wad,
    Spr,
    Mdl,
    Md2,
    Md3,
    Bsp,
}

impl Extension {
    fn of(name: &str) -> Option<Self> {
        let [.., b'.', a, b, c] = *name.as_bytes() else {
            return None;
        };
        match &[a, b, c].map(|letter| letter.to_ascii_lowercase()) {
            b"lmp" => Some(Self::Lmp),
            b"wal" => Some(Self::Wal),
            b"pcx" => Some(Self::Pcx),
            b"wad" => Some(Self::Wad),
            b"spr" => Some(Self::Spr),
            b"mdl" => Some(Self::Mdl),
            b"md2" => Some(Self::Md2),
            b"md3" => Some(Self::Md3),
            b"bsp" => Some(Self::Bsp),
            _ => None,
        }
    }
}

impl Converter for Assets {
    fn suffixes(&self, name: &str) -> &'static [&'static str] {
        match Extension::of(name) {
            Some(Extension::Lmp | Extension::Wal | Extension::Pcx) => &[".png"],
            Some(Extension::Wad) => &[PICTURES],
            Some(_) => &[".glb", PICTURES],
            None => &[],
        }
    }

    fn makes_folders(&self) -> bool {
        true
    }

    /// Looks for the palette now, so that whoever mounts hears if it is missing.
    ///
    /// The first file of each extension stands for the rest. A palette that only a later file needs
    /// is looked for when that file is listed.
    fn prepare(&self, files: &dyn Files) {
        let mut archives = files.archives().iter();
        if !archives.any(|archive| archive.contents.description.format == "quake") {
            return;
        }
        let tree = files.tree();
        let mut settled = Vec::new();
        for file in tree.files() {
            let extension = Extension::of(tree.name(file));
            let Some(extension) = extension.filter(|it| !settled.contains(it)) else {
                continue;
            };
            match settle_palette(&Asset::new(files, file, &self.palettes), extension) {
                Ok(Sample::Table) => continue,
                Ok(Sample::Typical) => {}
                Err(error) => log::info!("{}: {error}", tree.path(file)),
            }
            settled.push(extension);
        }
    }

    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan> {
        let asset = Asset::new(files, file, &self.palettes);
        match Extension::of(asset.name()) {
            Some(Extension::Lmp) => return png_plan(lmp::open(&asset)?),
            Some(Extension::Wal) => return png_plan(wal::open(&asset)?),
            Some(Extension::Pcx) => return png_plan(Pcx::open(&asset)?),
            _ => {}
        }
        let mut plan = Plan::default();
        for (name, picture) in read_contents(&asset, &self.quake3_textures, &mut plan)? {
            plan.pictures.push((name, Box::new(PngView::new(picture)?)));
        }
        plan.editable.push(PICTURES);
        Ok(plan)
    }

    fn take_back(&self, files: &dyn Files, file: Id, edits: &[Edit]) -> Result<TakenBack> {
        let asset = Asset::new(files, file, &self.palettes);
        let no_picture = || error!(Unsupported, "{NO_PICTURE}");
        let rewritten = match Extension::of(asset.name()) {
            Some(Extension::Lmp) => {
                let picture = lmp::open(&asset)?.ok_or_else(no_picture)?;
                lmp::take_back(&asset, &picture, &only_image(edits)?)?
            }
            Some(Extension::Wal) => {
                let picture = wal::open(&asset)?.ok_or_else(no_picture)?;
                wal::take_back(&asset, &picture, &only_image(edits)?)?
            }
            Some(Extension::Pcx) => {
                let picture = Pcx::open(&asset)?.ok_or_else(no_picture)?;
                pcx::take_back(&asset, &picture, &only_image(edits)?)?
            }
            _ => {
                let pictures = read_contents(&asset, &self.quake3_textures, &mut Plan::default())?;
                return repaint::take_back(&asset, pictures, edits);
            }
        };
        Ok(TakenBack::replacing(
            files,
            rewritten.map(|bytes| (file, bytes)),
        ))
    }
}

fn png_plan(picture: Option<impl Picture + 'static>) -> Result<Plan> {
    match picture {
        Some(picture) => Ok(Plan::single(".png", PngView::new(picture)?).editable()),
        None => Ok(Plan {
            notes: vec![NO_PICTURE.into()],
            ..Plan::default()
        }),
    }
}

fn only_image(edits: &[Edit]) -> Result<Image> {
    let image = Edit::only(edits)?.image()?;
    limits::check_sides(image.width, image.height)?;
    Ok(image)
}

/// Adds a file's GLB to `plan`, and gives the pictures inside it, each with the name of its view.
///
/// The signature decides, as it does in the engines: mods put a sprite in a model's place, or a
/// model in a sprite's, under the old name.
fn read_contents(asset: &Asset, textures: &quake3::Textures, plan: &mut Plan) -> Result<Pictures> {
    let signature = asset.signature()?;
    let extension = Extension::of(asset.name());
    let mut pictures = Pictures::new();
    if extension == Some(Extension::Wad) {
        if let Some(engine) = wad::engine(&signature) {
            pictures = wad::read(asset, engine, plan)?;
        }
    } else if let (Some(Extension::Bsp), Some(version)) = (extension, MapVersion::of(&signature)) {
        pictures = bsp::read(asset, version, plan)?;
    } else {
        match &signature[..] {
            sprite::QUAKE => pictures = sprite::read_quake(asset)?,
            sprite::HALF_LIFE => pictures = sprite::read_half_life(asset)?,
            mdl::SIGNATURE => pictures = mdl::read(asset, plan)?,
            studio::SIGNATURE => pictures = studio::read(asset, plan)?,
            md2::SIGNATURE => md2::add_glb(asset, plan)?,
            quake3::md3::SIGNATURE => quake3::md3::add_glb(asset, textures, plan)?,
            quake3::map::SIGNATURE => quake3::map::add_glb(asset, textures, plan)?,
            _ => {}
        }
    }
    for (name, _) in &mut pictures {
        let stem = if name.is_empty() { "_" } else { name.as_str() };
        *name = format!("{stem}.png");
    }
    Ok(pictures)
}

/// Whether a file stands for the others that have its extension.
enum Sample {
    Typical,
    /// A table such as `colormap.lmp` says nothing of the pictures beside it.
    Table,
}

/// Starts the search for the palette if the tree lacks it and the file needs it.
fn settle_palette(asset: &Asset, extension: Extension) -> Result<Sample> {
    let game = match extension {
        Extension::Pcx | Extension::Md2 | Extension::Md3 => return Ok(Sample::Typical),
        Extension::Wal => Game::Quake2,
        _ => Game::Quake,
    };
    if asset.find(game.path()).is_some() {
        return Ok(Sample::Typical);
    }
    let needs_palette = match extension {
        Extension::Wal => true,
        Extension::Lmp => match lmp::engine(asset)? {
            Some(engine) => engine == Engine::Quake,
            None => return Ok(Sample::Table),
        },
        _ => {
            let signature = &asset.signature()?[..];
            let of_map = MapVersion::of(signature).and_then(|version| version.textures);
            [sprite::QUAKE, mdl::SIGNATURE].contains(&signature)
                || wad::engine(signature).or(of_map) == Some(Engine::Quake)
        }
    };
    if needs_palette {
        asset.palette(game)?;
    }
    Ok(Sample::Typical)
}
