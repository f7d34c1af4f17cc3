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

impl Converter for Assets {
    fn suffixes(&self, name: &str) -> &'static [&'static str] {
        match &extension(name) {
            b"lmp" | b"wal" | b"pcx" => &[".png"],
            b"wad" => &[PICTURES],
            b"spr" | b"mdl" | b"md2" | b"md3" | b"bsp" => &[".glb", PICTURES],
            _ => &[],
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
            let name = tree.name(file);
            if self.suffixes(name).is_empty() || settled.contains(&extension(name)) {
                continue;
            }
            match settle_palette(&Asset::new(files, file, &self.palettes)) {
                Ok(false) => continue,
                Ok(true) => {}
                Err(error) => log::info!("{}: {error}", tree.path(file)),
            }
            settled.push(extension(name));
        }
    }

    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan> {
        let asset = Asset::new(files, file, &self.palettes);
        match &extension(asset.name()) {
            b"lmp" => return png_plan(lmp::open(&asset)?),
            b"wal" => return png_plan(wal::open(&asset)?),
            b"pcx" => return png_plan(Pcx::open(&asset)?),
            _ => {}
        }
        let mut plan = Plan::default();
        for (name, picture) in self.read_contents(&asset, &mut plan)? {
            plan.pictures.push((name, Box::new(PngView::new(picture)?)));
        }
        plan.editable.push(PICTURES);
        Ok(plan)
    }

    fn take_back(&self, files: &dyn Files, file: Id, edits: &[Edit]) -> Result<TakenBack> {
        let asset = &Asset::new(files, file, &self.palettes);
        let bytes = match &extension(asset.name()) {
            b"lmp" => lmp::take_back(asset, &required(lmp::open(asset)?)?, &only_image(edits)?)?,
            b"wal" => wal::take_back(asset, &required(wal::open(asset)?)?, &only_image(edits)?)?,
            b"pcx" => pcx::take_back(asset, &required(Pcx::open(asset)?)?, &only_image(edits)?)?,
            _ => {
                let pictures = self.read_contents(asset, &mut Plan::default())?;
                return repaint::take_back(asset, pictures, edits);
            }
        };
        let rewritten = bytes.map(|bytes| (file, bytes));
        Ok(TakenBack::replacing(files, rewritten))
    }
}

impl Assets {
    /// Adds a file's GLB to `plan`, and gives the pictures inside it, each with its view's name.
    ///
    /// The signature decides, as it does in the engines: mods put a sprite in a model's place, or a
    /// model in a sprite's, under the old name.
    fn read_contents(&self, asset: &Asset, plan: &mut Plan) -> Result<Pictures> {
        let signature = &asset.signature()?[..];
        let textures = &self.quake3_textures;
        let mut pictures = Pictures::new();
        match (&extension(asset.name()), signature) {
            (b"wad", _) if let Some(engine) = wad::engine(signature) => {
                pictures = wad::read(asset, engine, plan)?;
            }
            (b"wad", _) => {}
            (b"bsp", _) if let Some(version) = MapVersion::of(signature) => {
                pictures = bsp::read(asset, version, plan)?;
            }
            (_, sprite::QUAKE) => pictures = sprite::read_quake(asset)?,
            (_, sprite::HALF_LIFE) => pictures = sprite::read_half_life(asset)?,
            (_, mdl::SIGNATURE) => pictures = mdl::read(asset, plan)?,
            (_, studio::SIGNATURE) => pictures = studio::read(asset, plan)?,
            (_, md2::SIGNATURE) => md2::add_glb(asset, plan)?,
            (_, quake3::md3::SIGNATURE) => quake3::md3::add_glb(asset, textures, plan)?,
            (_, quake3::map::SIGNATURE) => quake3::map::add_glb(asset, textures, plan)?,
            _ => {}
        }
        for (name, _) in &mut pictures {
            let stem = if name.is_empty() { "_" } else { name.as_str() };
            *name = format!("{stem}.png");
        }
        Ok(pictures)
    }
}

/// A name's extension in lower case, or zeros unless it has three letters.
fn extension(name: &str) -> [u8; 3] {
    match *name.as_bytes() {
        [.., b'.', a, b, c] => [a, b, c].map(|letter| letter.to_ascii_lowercase()),
        _ => [0; 3],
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

fn required<T>(picture: Option<T>) -> Result<T> {
    picture.ok_or_else(|| error!(Unsupported, "{NO_PICTURE}"))
}

/// Starts the search for the palette if the tree lacks it and the file needs it.
///
/// Gives `false` for a table such as `colormap.lmp`, which says nothing of the pictures beside it.
fn settle_palette(asset: &Asset) -> Result<bool> {
    let extension = &extension(asset.name());
    let game = match extension {
        b"pcx" | b"md2" | b"md3" => return Ok(true),
        b"wal" => Game::Quake2,
        _ => Game::Quake,
    };
    let needs_search = match extension {
        _ if asset.find(game.path()).is_some() => false,
        b"wal" => true,
        b"lmp" => match lmp::engine(asset)? {
            Some(engine) => engine == Engine::Quake,
            None => return Ok(false),
        },
        _ => {
            let signature = &asset.signature()?[..];
            let of_map = MapVersion::of(signature).and_then(|version| version.textures);
            [sprite::QUAKE, mdl::SIGNATURE].contains(&signature)
                || wad::engine(signature).or(of_map) == Some(Engine::Quake)
        }
    };
    if needs_search {
        asset.palette(game)?;
    }
    Ok(true)
}
