//! Why nothing was packed. A message names the cause, and the caller adds what to do about it.

use std::path::PathBuf;

use super::report::Report;
use crate::base;
use crate::base::text::counted;
use crate::formats::packing::{Capabilities, Compression};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The base or the folder cannot be read, or holds what no archive could.
    #[error(transparent)]
    Input(#[from] base::error::Error),
    #[error("{format} has no such setting")]
    UnfitSetting {
        setting: Setting,
        format: &'static str,
    },
    #[error("{archive}: pakfs reads the format {format}, but does not write it")]
    NoWriter {
        archive: String,
        format: &'static str,
    },
    #[error("the base has no {format} archive, so its game cannot load one")]
    UnfitFormat { format: &'static str },
    #[error(
        "{}: the name is that of another format than {format}; end it in {extension}",
        .path.display()
    )]
    UnfitName {
        path: PathBuf,
        format: &'static str,
        extension: &'static str,
    },

    #[error("the mod cannot be installed")]
    NoPlace {
        source: base::error::Error,
        /// What to do instead, if the game loads no mods at all.
        replacement: Option<Replacement>,
    },
    #[error("{}: not a regular file; name the archive to write", .0.display())]
    NotAFile(PathBuf),
    #[error("{}: it already exists", .0.display())]
    Exists(PathBuf),
    #[error("{}: a patch would replace its own base; choose another name", .0.display())]
    ReplacesBase(PathBuf),
    #[error(
        "{}: a patch in its place would take {} out of the game; \
         choose another name, or remove it first if it is an earlier patch",
        .path.display(), counted(*.lost, "file")
    )]
    TakesFilesOut { path: PathBuf, lost: usize },
    #[error(
        "{} is not replaced, since it cannot be opened to see what would be lost; \
         choose another name, or remove it first",
        .path.display()
    )]
    ReplacesUnreadable {
        path: PathBuf,
        source: base::error::Error,
    },
    #[error(
        "{archive}: nothing proves the key that decrypts its files, so they may be noise and \
         must not replace {}; write to another name, and look at the result",
        .path.display()
    )]
    KeyNotProved { archive: String, path: PathBuf },

    #[error(
        "{}: the files of the mod {archive} would replace the game's own in it; \
         take that mod out of the game first, or make this archive alone the base",
        .path.display()
    )]
    BakesInMod { path: PathBuf, archive: String },
    #[error(
        "{}: it would also get the files of {other}, since a whole archive holds all of the base",
        .replacement.archive.display()
    )]
    MergesArchives {
        replacement: Replacement,
        other: String,
    },

    /// Each view comes with its path in the folder.
    #[error("{} cannot go back, so nothing was written", counted(.0.len(), "view"))]
    ViewsRefused(Vec<(String, base::error::Error)>),
    #[error(
        "{saved}: the game has another {updated} than when this was changed, and a package \
         cannot mix two versions; remove its files from the folder, and make the change again"
    )]
    MixesVersions { saved: String, updated: String },
    #[error("{0}")]
    OnlyMisnamed(super::report::Warning),
    #[error("{}: nothing in it differs from the base, so there is no patch to write", .folder.display())]
    NothingDiffers {
        folder: PathBuf,
        report: Box<Report>,
    },
    #[error(
        "{first}: a patch in this format and version cannot delete ({} in all)",
        counted(*.count, "deletion")
    )]
    CannotDelete { first: String, count: usize },
    #[error("cannot write {}", .path.display())]
    Writing {
        path: PathBuf,
        source: base::error::Error,
    },
}

/// One archive of the game, and the folder whose changes are meant for it.
#[derive(Debug)]
pub struct Replacement {
    pub archive: PathBuf,
    pub folder: PathBuf,
}

/// A choice of the user's that only some formats offer.
#[derive(Debug)]
pub enum Setting {
    Compression(Compression),
    Version(String),
    MountPoint,
}

impl Setting {
    pub fn suits(&self, format: &Capabilities) -> bool {
        match self {
            Self::Compression(Compression::None) => true,
            Self::Compression(codec) => format.codecs.contains(codec),
            Self::Version(version) => format.versions.contains(&version.as_str()),
            Self::MountPoint => format.has_mount_point,
        }
    }
}
