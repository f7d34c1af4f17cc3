//! Where a file is: on disk, or on a server.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::remote::Address;
use crate::base::error::{Result, fail};
use crate::base::{names, places};

#[derive(Clone)]
pub enum Location {
    Path(PathBuf),
    Url(Address),
}

impl Location {
    pub fn parse(text: &OsStr) -> Result<Self> {
        match text.to_str() {
            Some(url) if Address::is_url(url) => Address::parse(url).map(Self::Url),
            Some("") => fail!(
                Io,
                "an argument is empty, where an archive or a folder should be named"
            ),
            _ => Ok(Self::Path(text.into())),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Url(_) => None,
        }
    }

    /// The location as the user wrote it, less any secrets.
    pub fn shown(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::Url(address) => address.to_string(),
        }
    }

    /// The location in a form that does not depend on the working folder.
    pub fn absolute(&self) -> String {
        match self {
            Self::Path(path) => places::resolve(path).display().to_string(),
            Self::Url(address) => address.to_string(),
        }
    }

    /// The last component, with its extension.
    pub fn file_name(&self) -> String {
        match self {
            Self::Path(path) => to_text(path.file_name()),
            Self::Url(address) => address.file_name(),
        }
    }

    /// A name for a folder that shows this archive.
    pub fn stem(&self) -> String {
        let stem = match self {
            Self::Path(path) if path.is_dir() => to_text(places::resolve(path).file_name()),
            _ => to_text(Path::new(&self.file_name()).file_stem()),
        };
        let stem = stem.replace(names::is_separator, "_");
        names::clean(&stem, false).map_or_else(|| "_".into(), String::from)
    }
}

fn to_text(name: Option<&OsStr>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}
