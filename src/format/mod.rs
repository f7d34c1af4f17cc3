//! Archive formats: a table into entries, and files into an archive.

mod enpak;
mod foreign;
mod packing;
mod quake;
mod table;
mod unreal;

use encoding_rs::Encoding;

use crate::base::error::Result;
use crate::codec::Key;
use crate::source::Source;
pub use packing::{Content, InputFile, InputFolder, Output, Target};
pub use table::{Block, Contents, Digest, Entry, Format, Member, Names, Place, Span, Table};

#[derive(Clone, Default)]
pub struct ReadOptions {
    /// Overrides the code page of ENPAK and Quake names.
    pub encoding: Option<&'static Encoding>,
    pub keys: Vec<Key>,
    /// Keep what is whole of a damaged archive, where the default is to refuse it.
    pub salvage: bool,
    /// Note each member's stored hash and check unused parts, at a cost that only verifying needs.
    pub digests: bool,
}

/// Tells the format from the content, and reads the table.
pub fn read<'a>(source: &'a Source, options: &'a ReadOptions) -> Result<Table<'a>> {
    let head = source.read(0, source.len().min(32))?;
    if head.starts_with(enpak::SIGNATURE) {
        enpak::read(source, &head, options)
    } else if head.starts_with(quake::SIGNATURE) {
        quake::read(source, &head, options)
    } else if let Some(footer) = unreal::Footer::find(source)? {
        unreal::read(source, &footer, options)
    } else {
        Err(foreign::identify(&head))
    }
}

/// Writes `top` and all under it as an archive. Every name is checked before any content is read.
pub fn write(target: Target, top: &InputFolder, output: &mut Output) -> Result<()> {
    match target {
        Target::Enpak1 => enpak::write_v1(top, output),
        Target::Enpak2 => enpak::write_v2(top, output),
        Target::Quake => quake::write(top, output),
        Target::Unreal { zlib } => unreal::write(top, zlib, output),
    }
}
