//! Keeps packing from destroying what is at its destination.

use std::path::{Path, PathBuf};

use super::error::{Error, Result};
use super::request::Request;
use crate::base::error::Kind;
use crate::base::text::strip_suffix;
use crate::formats::packing::{Content, Job, Writer};
use crate::formats::{self, ReadOptions};
use crate::source::Source;
use crate::volume::Volume;

/// The destination, and the files with these extensions beside it.
pub fn with_companions(destination: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let mut paths = vec![destination.to_owned()];
    paths.extend(extensions.iter().map(|it| destination.with_extension(it)));
    paths
}

/// An archive, and all that any writer might have put beside it.
pub fn all_files_of(archive: &Path) -> Vec<PathBuf> {
    let extensions = formats::writers().flat_map(|writer| writer.capabilities().companions);
    with_companions(archive, &Vec::from_iter(extensions.copied()))
}

/// Refuses a name whose ending is that of another kind of archive.
pub fn check_name(request: &Request, writer: &dyn Writer) -> Result<()> {
    let name = request.destination.to_string_lossy();
    let fits = |writer: &dyn Writer| {
        let mut extensions = writer.extensions().iter();
        extensions.any(|it| strip_suffix(&name, it).is_some())
    };
    // The writer itself says best what is wrong with the name of one of its own further files.
    let extension = request.destination.extension().unwrap_or_default();
    let mut companions = writer.capabilities().companions.iter();
    if companions.any(|it| extension.eq_ignore_ascii_case(it)) {
        return Ok(());
    }
    let is_an_archives =
        formats::has_archive_extension(&request.destination) || formats::writers().any(fits);
    if is_an_archives && !fits(writer) {
        return Err(Error::UnfitName {
            path: request.destination.clone(),
            format: writer.capabilities().name,
            extension: writer.extensions()[0],
        });
    }
    Ok(())
}

/// Fails unless nothing is at `path`, or what is there may be replaced.
pub fn check_is_free(request: &Request, path: &Path) -> Result<()> {
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(Error::NotAFile(path.to_owned()));
    }
    if path.symlink_metadata().is_ok() && !request.overwrites {
        return Err(Error::Exists(path.to_owned()));
    }
    Ok(())
}

/// Refuses to replace an archive that cannot be opened. It may well be one of the game's, with a key
/// that was not given.
pub fn check_all_open(request: &Request) -> Result<()> {
    let paths = all_files_of(&request.destination);
    paths.iter().try_for_each(|path| check_opens(request, path))
}

fn check_opens(request: &Request, path: &Path) -> Result<()> {
    if !path.exists() {
        return Ok(());
    }
    let unreadable = |source| Error::ReplacesUnreadable {
        path: path.to_owned(),
        source,
    };
    let source = Source::local(path).map_err(unreadable)?;
    let format = match formats::recognise(&source) {
        Ok(format) => format,
        // A file beside the archive may be a mere part, which has no table.
        Err(error) if error.kind == Kind::Foreign || path != request.destination => return Ok(()),
        // Outside the game, it is taken for some other file that the user wants gone.
        Err(error) if error.is_permanent() && !request.writes_into_base_folder() => return Ok(()),
        Err(error) => return Err(unreadable(error)),
    };
    let options = ReadOptions {
        salvage: false,
        ..request.options.read.clone()
    };
    formats::read_as(format, &source, &options).map_err(unreadable)?;
    Ok(())
}

/// What a wrong key decrypts is noise, which must not take the place of a sound archive.
pub fn check_keys_are_proved(request: &Request, base: &Volume, job: &Job) -> Result<()> {
    if !request.destination.exists() {
        return Ok(());
    }
    for file in job.top.all_files() {
        let id = match file.content {
            Content::Base(_, id) => Some(id),
            // A view was taken back into it.
            Content::Memory(_) => job.in_base(&file.path),
            Content::Disk(_) => None,
        };
        if let Some(archive) = id.map(|id| base.archive(id))
            && archive.has_unproved_key()
        {
            return Err(Error::KeyNotProved {
                archive: archive.name.clone(),
                path: request.destination.clone(),
            });
        }
    }
    Ok(())
}
