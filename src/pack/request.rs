//! What is to be packed, and how.

use std::collections::HashMap;
use std::path::PathBuf;

use super::error::{Error, Result, Setting};
use crate::archive::Archive;
use crate::base::places;
use crate::formats::packing::{InputFolder, Job, Settings, Writer};
use crate::source::Location;
use crate::volume::{Argument, Options};

#[derive(Clone)]
pub struct Request {
    pub folder: PathBuf,
    /// The archive to write. A writer may put further files beside it.
    pub destination: PathBuf,
    /// The game that the folder changes. Without one, the folder is packed as it is.
    pub base: Vec<Argument>,
    /// How the base is read.
    pub options: Options,
    /// `None` follows the base.
    pub writer: Option<&'static dyn Writer>,
    pub settings: Settings,
    /// Whether to write all of the base with the changes applied, and not a patch.
    pub is_whole: bool,
    /// Whether the destination may exist.
    pub overwrites: bool,
}

/// Is told how far the writing has come.
pub trait Progress {
    /// The writing begins, of files that hold so many bytes.
    fn start(&self, bytes: u64);

    fn advance(&self, bytes: u64);
}

impl Request {
    pub(super) fn check_settings(&self, writer: &dyn Writer) -> Result<()> {
        let chosen = [
            self.settings.compression.map(Setting::Compression),
            self.settings.version.clone().map(Setting::Version),
            self.settings
                .mount_point
                .as_ref()
                .map(|_| Setting::MountPoint),
        ];
        let capabilities = writer.capabilities();
        match chosen
            .into_iter()
            .flatten()
            .find(|it| !it.suits(capabilities))
        {
            Some(setting) => Err(Error::UnfitSetting {
                setting,
                format: capabilities.name,
            }),
            None => Ok(()),
        }
    }

    pub(super) fn location(&self) -> Location {
        Location::Path(self.destination.clone())
    }

    /// A test of whether an archive lies at the destination.
    pub(super) fn is_at_destination(&self) -> impl Fn(&Archive) -> bool {
        let destination = self.location().absolute();
        move |archive| archive.source.location.absolute() == destination
    }

    /// Whether the archive goes into a game's folder that is the base.
    pub(super) fn writes_into_base_folder(&self) -> bool {
        let destination = places::resolve(&self.destination);
        let paths = self.base.iter().filter_map(|base| base.location.path());
        let mut folders = paths.filter(|path| path.is_dir()).map(places::resolve);
        folders.any(|folder| destination.starts_with(folder))
    }

    /// A job for these files alone, with no base.
    pub(super) fn job<'a>(&'a self, top: InputFolder<'a>) -> Job<'a> {
        Job {
            destination: &self.destination,
            settings: self.settings.clone(),
            top,
            deletions: Vec::new(),
            base: None,
            stored_paths: HashMap::new(),
            is_whole: self.is_whole,
        }
    }
}
