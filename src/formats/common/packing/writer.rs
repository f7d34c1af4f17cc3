//! What packing asks of a game.

use std::path::Path;

use super::input::InputFile;
use super::installing::{Installation, NewMod};
use super::job::{Compression, Job};
use super::output::Outputs;
use crate::archive::Archive;
use crate::base::error::{Result, fail};
use crate::formats::ReadOptions;
use crate::formats::common::files::Files;
use crate::formats::converter::TakenBack;
use crate::tree::{Id, Tree};

/// Writes one kind of archive, and knows what its games need in order to load one.
pub trait Writer: Sync {
    fn capabilities(&self) -> &'static Capabilities;

    /// The endings that this kind of archive may have. The ending of another kind is refused.
    fn extensions(&self) -> &'static [&'static str] {
        &[".pak"]
    }

    /// Whether `archive` is of this kind.
    fn writes(&self, archive: &Archive) -> bool;

    /// Whether games give this name to an archive that goes over their first ones.
    fn is_patch_name(&self, _name: &str) -> bool {
        false
    }

    /// Whether games keep nothing but mods in this folder.
    fn is_folder_of_mods(&self, _folder: &Path) -> bool {
        false
    }

    /// Who made `archive`, which is one of the game's `archives`. Those are in load order.
    fn maker(&self, archive: &Archive, archives: &[Archive]) -> Maker {
        let folder = |it: &'_ Archive| Some(it.source.location.path()?.parent()?.to_owned());
        let is_beside_first = archives.first().and_then(folder) == folder(archive);
        match (
            is_beside_first,
            self.is_patch_name(&archive.source.location.file_name()),
        ) {
            (true, false) => Maker::Game,
            (true, true) if !self.capabilities().mods_choose_names => Maker::LikelyModder,
            _ => Maker::Modder,
        }
    }

    /// The path of each member as `archive` stores it, for [`Job::stored_path`]. The list is empty
    /// for an archive of another kind.
    fn stored_paths(&self, archive: &Archive, options: &ReadOptions) -> Result<Vec<Vec<u8>>>;

    /// The path of the file that is made from the one at `source`, if modders keep such sources.
    fn product_of<'p>(&self, _source: &'p str) -> Option<&'p str> {
        None
    }

    /// Makes the product of the source at `path`, for a job whose files are not known yet.
    ///
    /// If there is a `product` already and it says the same as the source, no file is given.
    fn compile(
        &self,
        _job: &Job,
        _path: &str,
        _source: &[u8],
        _product: Option<&[u8]>,
    ) -> Result<TakenBack> {
        Ok(TakenBack::default())
    }

    /// Whether the archive can hold [`Job::deletions`].
    fn can_delete(&self, _job: &Job) -> bool {
        false
    }

    /// The files of `tree` that must be in the same archive as the file at `path`.
    fn belonging_with(&self, _tree: &Tree, _path: &str) -> Vec<Id> {
        Vec::new()
    }

    /// The paths of those `files` that say just what a file of `base` says, but in another form, each
    /// with that file.
    fn restatements(&self, _base: &dyn Files, _files: &[InputFile]) -> Result<Vec<(String, Id)>> {
        Ok(Vec::new())
    }

    /// Fails if the game could not use the job's files together. Nothing has been written yet.
    fn check(&self, _job: &Job) -> Result<()> {
        Ok(())
    }

    /// The extensions of the further files that this job has, out of [`Capabilities::companions`].
    fn companions(&self, _job: &Job) -> &'static [&'static str] {
        self.capabilities().companions
    }

    /// Where the game loads the job's files from, under a name that wins. The job has a base, but
    /// no destination yet.
    fn installation(&self, _job: &Job, _new: &NewMod) -> Result<Installation> {
        fail!(
            Unsupported,
            "{} is not known to load mods",
            self.capabilities().games
        )
    }

    /// Why a game might not use the archive, in a sentence for each reason.
    fn warnings(&self, job: &Job) -> Vec<String>;

    /// Checks every name before it reads any content.
    fn write(&self, job: &Job, outputs: &mut Outputs) -> Result<()>;
}

/// The fixed facts about a kind of archive.
pub struct Capabilities {
    /// The name that a user chooses the format by.
    pub name: &'static str,
    pub games: &'static str,
    /// The versions that a user can choose from.
    pub versions: &'static [&'static str],
    /// The codecs that a user can choose from, besides none.
    pub codecs: &'static [Compression],
    /// The extensions of the further files that an archive may have, without their dots.
    pub companions: &'static [&'static str],
    /// How the name of a mod should end.
    pub mod_ending: &'static str,
    pub has_mount_point: bool,
    pub keeps_empty_folders: bool,
    /// Whether the games are known to load more archives than their own.
    pub loads_patches: bool,
    /// Whether a mod's name is its maker's choice, and not just the next number.
    pub mods_choose_names: bool,
    /// How many levels of folders the game itself lays down, under which a mod may add its own.
    pub fixed_levels: usize,
}

impl Capabilities {
    /// What holds for most kinds. A writer gives its name and games, and whatever else differs.
    pub const USUAL: Self = Self {
        name: "",
        games: "",
        versions: &[],
        codecs: &[],
        companions: &[],
        mod_ending: ".pak",
        has_mount_point: false,
        keeps_empty_folders: false,
        loads_patches: true,
        mods_choose_names: true,
        fixed_levels: 1,
    };
}

/// Who made an archive in a game's folder, going by its name and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    Game,
    /// It is named like a patch of the game's own, as some mods are too.
    LikelyGame,
    /// It has the next number, which some games use themselves and which mods use too.
    LikelyModder,
    Modder,
}

impl Maker {
    pub fn may_be_modder(self) -> bool {
        matches!(self, Self::LikelyModder | Self::Modder)
    }
}
