//! What is to be packed, and how.

use std::path::PathBuf;

use super::error::{Error, Replacement, Result, Setting};
use crate::archive::Archive;
use crate::base::places;
use crate::formats::Files;
use crate::formats::packing::{Job, Settings, Writer};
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
    /// Without a writer, the one for the base's format is taken.
    pub writer: Option<&'static dyn Writer>,
    pub settings: Settings,
    /// Whether to write all of the base with the changes applied, and not a patch.
    pub is_whole: bool,
    /// Whether the destination may exist.
    pub overwrites: bool,
}

/// Is told how many bytes of an archive's files have been packed, and how many there are.
pub type Progress<'a> = &'a dyn Fn(u64, u64);

impl Request {
    /// A request for a patch that follows its base in everything, and has no destination yet.
    pub fn new(folder: PathBuf, base: Vec<Argument>, options: Options) -> Self {
        Self {
            folder,
            destination: PathBuf::new(),
            base,
            writer: None,
            settings: Settings {
                encoding: options.read.encoding,
                ..Settings::default()
            },
            options,
            is_whole: false,
            overwrites: false,
        }
    }

    pub(super) fn check_settings(&self, writer: &dyn Writer) -> Result<()> {
        let chosen = [
            self.settings.compression.map(Setting::Compression),
            self.settings.version.clone().map(Setting::Version),
            self.settings
                .mount_point
                .as_ref()
                .map(|_| Setting::MountPoint),
        ];
        for setting in chosen.into_iter().flatten() {
            if !setting.suits(writer.capabilities()) {
                let format = writer.capabilities().name;
                return Err(Error::UnfitSetting { setting, format });
            }
        }
        Ok(())
    }

    pub(super) fn replacement(&self, archive: PathBuf) -> Replacement {
        let folder = places::resolve(&self.folder);
        Replacement { archive, folder }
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

    /// A job that has no files yet.
    pub(super) fn job<'a>(&'a self, base: Option<&'a dyn Files>) -> Job<'a> {
        Job {
            is_whole: self.is_whole,
            ..Job::new(&self.destination, self.settings.clone(), base)
        }
    }
}
