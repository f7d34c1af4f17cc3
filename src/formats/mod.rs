//! All that is particular to a game: its tables, load order, keys, dependencies and converters.

pub mod akella;
mod chromium;
mod common;
pub mod cryengine;
mod dds;
pub mod larian;
mod popcap;
pub mod quake;
pub mod starbound;
pub mod unreal;
pub mod zip;

use std::path::Path;

use crate::archive::Table;
use crate::base::error::{Kind, Result};
use crate::source::Source;
pub use common::files::Files;
#[cfg(any(test, fuzzing))]
pub use common::files::MemoryFiles;
pub use common::format::{Format, Standing};
pub use common::options::{Encrypted, ReadOptions};
pub use common::order::{Slot, names_under};
pub use common::range::FileRange;
#[cfg(test)]
pub use common::testing;
pub use common::{converter, dependencies, packing, view};

/// Every format, in the order in which they are asked to recognise a file.
pub static FORMATS: &[&dyn Format] = &[
    &akella::Akella,
    &quake::Quake,
    &unreal::Unreal,
    &larian::Larian,
    &starbound::Starbound,
    &popcap::PopCap,
    &chromium::Chromium,
    &zip::Zip,
];

/// Tells an archive's format from its content, as a place in [`FORMATS`].
pub fn recognise(source: &Source) -> Result<usize> {
    common::recognition::recognise(FORMATS, source)
}

/// Reads the table of an archive of any format.
pub fn read(source: &Source, options: &ReadOptions) -> Result<Table> {
    FORMATS[recognise(source)?].read(source, options)
}

/// Reads the table of an archive whose format, a place in [`FORMATS`], is known.
pub fn read_as(format: usize, source: &Source, options: &ReadOptions) -> Result<Table> {
    let error = match FORMATS[format].read(source, options) {
        Err(error) if options.table_is_optional => error,
        outcome => return outcome,
    };
    if matches!(error.kind, Kind::KeyMissing | Kind::WrongKey)
        && let Some(mut description) = FORMATS[format].describe_without_key(source)?
    {
        description.locked_by = Some(error.about(source.location.shown()));
        return Ok(Table::new(description, source, false));
    }
    Err(error)
}

/// Whether a file is named like an archive, or like a part of one.
pub fn has_archive_extension(path: &Path) -> bool {
    let name = path.to_string_lossy();
    FORMATS
        .iter()
        .any(|&format| has_extension_of(format, &name))
}

/// Whether putting a file into a game's folder may change what a mount of the game shows.
pub fn is_read_from_game_folder(path: &Path) -> bool {
    let is_mappings = crate::base::text::strip_suffix(&path.to_string_lossy(), ".usmap").is_some();
    is_mappings || has_archive_extension(path)
}

pub fn has_extension_of(format: &dyn Format, name: &str) -> bool {
    let mut extensions = format.extensions().iter();
    extensions.any(|extension| crate::base::text::strip_suffix(name, extension).is_some())
}

/// The converters of all games, for asking which names views may have.
pub fn converters() -> Vec<Box<dyn converter::Converter>> {
    converters_with(&converter::ViewOptions::default())
}

/// The converters of all games, for one tree.
pub fn converters_with(options: &converter::ViewOptions) -> Vec<Box<dyn converter::Converter>> {
    FORMATS
        .iter()
        .flat_map(|format| format.converters(options))
        .collect()
}

/// The writers of all games.
pub fn writers() -> impl Iterator<Item = &'static dyn packing::Writer> {
    FORMATS.iter().flat_map(|format| format.writers()).copied()
}
