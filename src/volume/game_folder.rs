//! A folder that stands for the archives under it.

use std::path::PathBuf;

use walkdir::WalkDir;

use super::Options;
use crate::base::error::{Error, Kind, Origin, Result, fail};
use crate::formats::has_archive_extension;

#[derive(Clone, PartialEq, Eq)]
pub struct GameFolder {
    /// The folder's place among the command's arguments. One that is named twice is loaded twice.
    pub position: usize,
    pub path: PathBuf,
}

impl GameFolder {
    /// Every file under it that is named like an archive, with symbolic links followed.
    pub(super) fn search(&self, options: &Options) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for entry in WalkDir::new(&self.path)
            .follow_links(true)
            .sort_by_file_name()
        {
            let path = match entry {
                Ok(entry) if entry.file_type().is_dir() => None,
                Ok(entry) => Some(entry.into_path()),
                Err(cause) => recover(cause, options)?,
            };
            paths.extend(path.filter(|path| has_archive_extension(path)));
        }
        if paths.is_empty() {
            fail!(
                NotFound,
                "{}: there is no .pak file in this folder",
                self.path.display()
            );
        }
        Ok(paths)
    }
}

/// Cuts `items` into runs that come from one game's folder, or from none.
pub fn runs<T>(items: Vec<T>, folder_of: fn(&T) -> &Option<GameFolder>) -> Vec<Run<T>> {
    let mut runs: Vec<Run<T>> = Vec::new();
    for item in items {
        match runs.last_mut() {
            Some((folder, run)) if folder == folder_of(&item) => run.push(item),
            _ => runs.push((folder_of(&item).clone(), vec![item])),
        }
    }
    runs
}

type Run<T> = (Option<GameFolder>, Vec<T>);

/// Decides whether the search can go on after a failure, and gives a path to take all the same.
fn recover(cause: walkdir::Error, options: &Options) -> Result<Option<PathBuf>> {
    if cause.loop_ancestor().is_some() {
        return Ok(None);
    }
    // A link to nothing is kept. If it is named like an archive, opening it reports the fault.
    if let Some(link) = cause
        .path()
        .filter(|path| path.is_symlink() && !path.exists())
    {
        return Ok(Some(link.to_owned()));
    }
    let folder = cause
        .path()
        .map(|path| path.display().to_string())
        .unwrap_or_default();
    let io_error = cause
        .into_io_error()
        .unwrap_or_else(|| std::io::ErrorKind::Other.into());
    let error = Error::from(io_error).about(folder);
    if error.kind == Kind::OutOfResources || !options.may_skip {
        return Err(error);
    }
    if !options.skips(&error) {
        return Err(error.with_origin(Origin::GameFolder));
    }
    log::warn!("skipping a folder: {error}");
    Ok(None)
}
