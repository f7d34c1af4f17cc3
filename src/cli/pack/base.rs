//! Opens the game that a folder changes, and finds the writer for it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::archive::Archive;
use crate::base::names;
use crate::base::text::counted;
use crate::cli::reading::Reading;
use crate::formats;
use crate::formats::packing::Writer;
use crate::source::Location;
use crate::tree::{Id, ROOT};
use crate::volume::{Argument, Sources, Volume};

/// Opens the base with its views. `patch` is the archive to write, unless that is a whole one.
///
/// Also gives the archive of the base that the patch is written over, if it can be read.
pub fn open(
    arguments: &[OsString],
    reading: &Reading,
    patch: Option<&Path>,
) -> Result<(Volume, Option<Volume>)> {
    let mut options = reading.options()?;
    options.convert = true;
    let arguments = arguments.iter().map(|argument| Argument::parse(argument));
    let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
    let mut sources = Sources::open(&arguments, &options)?;
    let mut overwritten = None;
    // Once a patch is installed, the folder's earlier changes equal the base, and packing again
    // would drop them. So the archive that the new patch is to replace is no part of the base.
    if let Some(patch) = patch
        && let Some(earlier) = earlier_patch(&sources, patch)?
    {
        log::warn!(
            "{}: taken for an earlier version of this patch, and so not as part of the base",
            earlier.shown()
        );
        let left_out = sources.take_out(&earlier);
        if earlier.absolute() == Location::Path(patch.to_owned()).absolute() {
            overwritten = Volume::open(left_out, &options).ok();
        }
    }
    Ok((Volume::open(sources, &options)?, overwritten))
}

/// Refuses to write over an archive if the game would then lack most of its files. An earlier
/// patch holds little but what the base or the new patch has too.
pub fn check_is_earlier_patch(overwritten: &Volume, base: &Volume, paths: &[String]) -> Result<()> {
    let tree = &overwritten.tree;
    let packed: HashSet<Id> = paths
        .iter()
        .filter_map(|path| tree.find(ROOT, path))
        .collect();
    let is_lost = |id: &Id| !packed.contains(id) && base.tree.find(ROOT, &tree.path(*id)).is_none();
    let lost = tree.files().filter(is_lost).count();
    if lost > tree.files().count() / 2 {
        bail!(
            "{}: a patch in its place would take {} out of the game; \
             choose another name, or remove it first if it is an earlier patch",
            overwritten.archive(ROOT).name,
            counted(lost, "file")
        );
    }
    Ok(())
}

/// The archive that `patch` is written over, or else one that it will be copied over.
fn earlier_patch(sources: &Sources, patch: &Path) -> Result<Option<Location>> {
    let patch = Location::Path(patch.to_owned());
    let patch_name = patch.file_name();
    let is_named_as_patch = formats::writers().any(|writer| writer.is_patch_name(&patch_name));
    let is_alone = sources.locations().count() == 1;

    let is_overwritten = |location: &&Location| location.absolute() == patch.absolute();
    if let Some(overwritten) = sources.locations().find(is_overwritten) {
        let largest = sources.locations().map(size_on_disk).max();
        let is_largest = largest == Some(size_on_disk(overwritten));
        if is_alone || (is_largest && !is_named_as_patch) {
            bail!(
                "{}: a patch would replace its own base; choose another name, or add --whole",
                patch.shown()
            );
        }
        return Ok(Some(overwritten.clone()));
    }
    if is_alone || !is_named_as_patch {
        return Ok(None);
    }
    let is_namesake =
        |location: &&Location| names::compare(&location.file_name(), &patch_name).is_eq();
    Ok(sources.locations().find(is_namesake).cloned())
}

fn size_on_disk(location: &Location) -> Option<u64> {
    Some(location.path()?.metadata().ok()?.len())
}

/// The writer for the largest archive of the base that has one.
pub fn writer_for(base: &Volume) -> Result<&'static dyn Writer> {
    let writer_of = |archive: &Archive| formats::writers().find(|writer| writer.writes(archive));
    let rank = |archive: &&Archive| (writer_of(archive).is_some(), archive.source.len());
    let main = base.archives.iter().max_by_key(rank);
    let main = main.context("the base has no archive")?;
    if let Some(writer) = writer_of(main) {
        return Ok(writer);
    }
    // A related writer may know of a tool that does write it.
    for writer in formats::writers() {
        writer.check_replaceable(main)?;
    }
    bail!(
        "{}: pakfs reads the format {}, but does not write it; --format chooses one that it writes",
        main.name,
        main.contents.description.format
    )
}
