//! Writes Larian's archives: version 13 for Divinity: Original Sin 2, and 18 for Baldur's Gate 3.

mod advice;
mod lspk;
mod maker;
mod mods_folder;
#[cfg(test)]
mod tests;
mod version;

use std::path::Path;

use super::converter::Binary;
use super::{members, profile};
use crate::archive::Archive;
use crate::base::error::{Result, fail};
use crate::base::places::is_named;
use crate::formats::ReadOptions;
use crate::formats::converter::TakenBack;
use crate::formats::packing::installing::{Installation, NewMod};
use crate::formats::packing::{Capabilities, Compression, Job, Maker, Outputs, Writer};
use version::LspkVersion;

pub struct LspkWriter;

impl Writer for LspkWriter {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            name: "larian",
            games: "Baldur's Gate 3 and Divinity: Original Sin 2",
            versions: &["13", "18"],
            codecs: &[Compression::Lz4, Compression::Zlib],
            ..Capabilities::USUAL
        }
    }

    fn writes(&self, archive: &Archive) -> bool {
        members::layout_of(archive).is_some()
    }

    fn is_folder_of_mods(&self, folder: &Path) -> bool {
        is_named(folder, profile::MODS)
    }

    fn maker(&self, archive: &Archive, archives: &[Archive]) -> Maker {
        maker::of(archive, archives)
    }

    fn stored_paths(&self, archive: &Archive, _: &ReadOptions) -> Result<Vec<Vec<u8>>> {
        members::stored_paths(archive)
    }

    /// No game is known to take a mod's delete records, so only those of the base are written.
    fn can_delete(&self, job: &Job) -> bool {
        job.is_whole && LspkVersion::of(job) == LspkVersion::V18
    }

    fn product_of<'p>(&self, source: &'p str) -> Option<&'p str> {
        Binary::made_from(source).map(|(_, product)| product)
    }

    fn compile(
        &self,
        job: &Job,
        path: &str,
        source: &[u8],
        product: Option<&[u8]>,
    ) -> Result<TakenBack> {
        let Some((binary, path)) = Binary::made_from(path) else {
            fail!(Unsupported, "it is the source of no file");
        };
        match product {
            Some(product) => binary.take_back(path, product, source),
            None => binary.create(path, source, LspkVersion::of(job).lsf_version()),
        }
    }

    fn installation(&self, job: &Job, new: &NewMod) -> Result<Installation> {
        let mods = mods_folder::find(job)?;
        let path = new.free_path(|name| mods.join(format!("{name}.pak")));
        Ok(Installation::of_archive(path))
    }

    fn warnings(&self, job: &Job) -> Vec<String> {
        advice::for_loading(job)
    }

    fn write(&self, job: &Job, outputs: &mut Outputs) -> Result<()> {
        lspk::write(job, &mut outputs.main)
    }
}
