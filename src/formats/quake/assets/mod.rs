//! Views of pictures, sprites, models and maps.
//!
//! Other engines use the same extensions, so a file without the right first bytes has no view, and
//! that is no failure.

mod bsp;
mod fields;
mod indexed;
mod lmp;
mod md2;
mod mdl;
mod palette;
mod pcx;
mod sprite;
mod studio;
mod surfaces;
mod texture;
mod wad;
mod wal;

use std::sync::Arc;

use crate::base::error::{Error, Result, error};
use crate::base::limits;
use crate::formats::converter::{Converter, Edit, PICTURES, Plan, TakenBack};
use crate::formats::view::PngView;
use crate::formats::{FileRange, Files};
use crate::tree::{Id, ROOT, Tree};
use indexed::Indexed;
use palette::{Game, Palette, Palettes};

#[derive(Default)]
pub struct Assets {
    palettes: Palettes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Lmp,
    Wal,
    Pcx,
    Wad,
    Sprite,
    Mdl,
    Md2,
    Bsp,
}

impl Kind {
    fn of(name: &str) -> Option<Self> {
        let [.., b'.', a, b, c] = *name.as_bytes() else {
            return None;
        };
        match &[a, b, c].map(|letter| letter.to_ascii_lowercase()) {
            b"lmp" => Some(Self::Lmp),
            b"wal" => Some(Self::Wal),
            b"pcx" => Some(Self::Pcx),
            b"wad" => Some(Self::Wad),
            b"spr" => Some(Self::Sprite),
            b"mdl" => Some(Self::Mdl),
            b"md2" => Some(Self::Md2),
            b"bsp" => Some(Self::Bsp),
            _ => None,
        }
    }
}

impl Converter for Assets {
    fn suffixes(&self, name: &str) -> &'static [&'static str] {
        match Kind::of(name) {
            Some(Kind::Lmp | Kind::Wal | Kind::Pcx) => &[".png"],
            Some(Kind::Wad | Kind::Sprite) => &[PICTURES],
            Some(Kind::Mdl | Kind::Bsp) => &[".glb", PICTURES],
            Some(Kind::Md2) => &[".glb"],
            None => &[],
        }
    }

    fn makes_folders(&self) -> bool {
        true
    }

    fn prepare(&self, files: &dyn Files) {
        self.palettes.settle(files);
    }

    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan> {
        let asset = self.asset(files, file);
        match Kind::of(files.tree().name(file)) {
            Some(Kind::Lmp) => lmp::plan(&asset).map(Plan::editable),
            Some(Kind::Wal) => wal::plan(&asset).map(Plan::editable),
            Some(Kind::Pcx) => pcx::plan(&asset).map(Plan::editable),
            Some(Kind::Wad) => wad::plan(&asset),
            Some(Kind::Sprite) => sprite::plan(&asset),
            Some(Kind::Mdl) if asset.content.starts_with(files, mdl::SIGNATURE)? => {
                mdl::plan(&asset)
            }
            Some(Kind::Mdl) => studio::plan(&asset),
            Some(Kind::Md2) => md2::plan(&asset),
            Some(Kind::Bsp) => bsp::plan(&asset),
            None => Ok(Plan::default()),
        }
    }

    fn take_back(&self, files: &dyn Files, file: Id, edits: &[Edit]) -> Result<TakenBack> {
        let edited = &Edit::only(edits)?.image()?;
        limits::check_sides(edited.width, edited.height)?;
        let asset = self.asset(files, file);
        let rewritten = match Kind::of(files.tree().name(file)) {
            Some(Kind::Lmp) => lmp::take_back(&asset, edited)?,
            Some(Kind::Wal) => wal::take_back(&asset, edited)?,
            Some(Kind::Pcx) => pcx::take_back(&asset, edited)?,
            _ => return Err(no_picture()),
        };
        Ok(TakenBack::replacing(
            files,
            rewritten.map(|bytes| (file, bytes)),
        ))
    }
}

impl Assets {
    fn asset<'a>(&'a self, files: &'a dyn Files, file: Id) -> Asset<'a> {
        Asset {
            files,
            file,
            content: FileRange::whole(files, file),
            palettes: &self.palettes,
        }
    }
}

/// The file that is being converted, and its way to the others.
struct Asset<'a> {
    files: &'a dyn Files,
    file: Id,
    content: FileRange,
    palettes: &'a Palettes,
}

impl<'a> Asset<'a> {
    /// `None` if it is nowhere to be found, of which there has then been a warning.
    fn palette(&self, game: Game) -> Result<Option<Palette>> {
        let colours = self.palettes.find(self.files, self.file, game)?;
        Ok(colours.map(Palette::Shared))
    }

    /// The file at a path from the top of the game.
    fn find(&self, path: &str) -> Option<FileRange> {
        let file = find_from_top(self.files.tree(), self.file, path)?;
        Some(FileRange::whole(self.files, file))
    }

    fn neighbour(&self, name: &str) -> Option<FileRange> {
        let tree = self.files.tree();
        let file = tree.child(tree.parent(self.file), name)?;
        (!tree.is_folder(file)).then(|| FileRange::whole(self.files, file))
    }
}

/// The top of the game is the root as a rule. It is a folder around `from` where archives are not
/// merged, or where one wraps a game in a folder.
fn find_from_top(tree: &Tree, from: Id, path: &str) -> Option<Id> {
    let tops = [ROOT].into_iter().chain(tree.ancestry(tree.parent(from)));
    let mut found = tops.filter_map(|top| tree.find(top, path));
    found.find(|&id| !tree.is_folder(id))
}

/// The plan of a file that is one picture, unless its palette is missing.
fn png_plan(picture: Option<Indexed>) -> Result<Plan> {
    match picture {
        Some(picture) => Ok(Plan::single(".png", PngView::new(picture)?)),
        None => Ok(Plan::default()),
    }
}

/// Puts a picture in the folder of those inside a file.
fn add_picture(plan: &mut Plan, name: &str, picture: Indexed) -> Result<()> {
    limits::check_pictures(plan.pictures.len() as u64 + 1)?;
    let name = if name.is_empty() { "_" } else { name };
    let view = Box::new(PngView::new(picture)?);
    plan.pictures.push((format!("{name}.png"), view));
    Ok(())
}

/// For what a model borrows from another file, whose own view reports any damage.
fn unless_damaged<T>(result: Result<Option<T>>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_permanent() => Ok(None),
        result => result,
    }
}

fn no_picture() -> Error {
    error!(
        Unsupported,
        "the original is no picture, or its palette is missing"
    )
}

/// Red, green and blue for each index.
type Colours = Arc<[[u8; 3]; 256]>;

#[cfg(test)]
mod testing {
    use super::*;
    use crate::formats::MemoryFiles;
    use crate::formats::view::View;
    use crate::media::Image;
    use crate::samples::pictures::decode_png;
    use crate::samples::quake_assets::palettes;

    /// The first of `inputs` is the asset. Both games' palettes are added.
    fn with_palettes(inputs: &[(&str, &[u8])]) -> MemoryFiles {
        let palettes = palettes();
        let palettes = palettes.iter().map(|(path, bytes)| (*path, &bytes[..]));
        MemoryFiles::new(&Vec::from_iter(inputs.iter().copied().chain(palettes)))
    }

    /// The bytes of each view of the first file, by its suffix or its name.
    pub fn views(inputs: &[(&str, &[u8])]) -> Result<Vec<(String, Vec<u8>)>> {
        let files = with_palettes(inputs);
        let plan = Assets::default().plan(&files, files.id(inputs[0].0))?;
        let whole = |view: &dyn View| view.read(&files, 0..view.size()).unwrap().concat();
        let suffixes = plan.beside.iter().map(|(suffix, _)| suffix.to_string());
        let names = suffixes.chain(plan.pictures.iter().map(|(name, _)| name.clone()));
        Ok(names.zip(plan.views().map(whole)).collect())
    }

    /// The name and the pixels of each PNG view.
    pub fn pictures(name: &str, bytes: &[u8]) -> Vec<(String, Vec<u8>)> {
        let mut views = views(&[(name, bytes)]).unwrap();
        views.retain(|(name, _)| name.ends_with(".png"));
        for (_, bytes) in &mut views {
            *bytes = decode_png(bytes).2;
        }
        views
    }

    pub fn refusal(name: &str, bytes: &[u8]) -> String {
        views(&[(name, bytes)]).unwrap_err().to_string()
    }

    pub fn image(width: u32, pixels: &[[u8; 4]]) -> Image {
        Image {
            width,
            height: pixels.len() as u32 / width,
            rgba: pixels.concat(),
        }
    }

    /// The file's new bytes, if it changes.
    pub fn take_back(name: &str, bytes: &[u8], edited: &Image) -> Result<Option<Vec<u8>>> {
        let files = with_palettes(&[(name, bytes)]);
        let mut rewritten =
            Assets::default().take_back(&files, files.id(name), &[Edit::of_image(edited)])?;
        Ok(rewritten.written.pop().map(|(_, bytes)| bytes.into()))
    }
}
