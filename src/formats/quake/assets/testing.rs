//! Converts files in memory, for the tests of each format.

use super::Assets;
use crate::base::error::Result;
use crate::formats::MemoryFiles;
use crate::formats::converter::{Converter, Edit};
use crate::formats::view::View;
use crate::media::Image;
use crate::samples::pictures::decode_png;
use crate::samples::quake_assets::palettes;

/// Adds both games' palettes.
pub fn with_palettes(inputs: &[(&str, &[u8])]) -> MemoryFiles {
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
    let edits = [Edit::of_image(edited)];
    let mut taken = Assets::default().take_back(&files, files.id(name), &edits)?;
    Ok(taken.written.pop().map(|(_, bytes)| bytes.into()))
}
