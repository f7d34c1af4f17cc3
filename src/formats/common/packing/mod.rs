//! What packing asks of a game, and what every game's writer is given.

pub mod compress;
mod input;
mod job;
mod output;
#[cfg(test)]
pub mod testing;

use crate::archive::Archive;
use crate::base::code_page::CodePage;
use crate::base::error::{Result, error};
use crate::tree::{Id, Tree};
pub use input::{Content, DiskFile, InputFile, InputFolder, join, name, parent};
pub use job::{Job, Settings};
pub use output::Output;

/// Writes one kind of archive, and knows what its games need in order to load one.
pub trait Writer: Sync {
    fn traits(&self) -> &'static Traits;

    /// Whether `archive` is of this kind.
    fn writes(&self, archive: &Archive) -> bool;

    /// Whether games give this name to an archive that goes over their first ones.
    fn is_patch_name(&self, _name: &str) -> bool {
        false
    }

    /// Whether the archive can hold [`Job::deletions`].
    fn can_delete(&self, _job: &Job) -> bool {
        false
    }

    /// The files of `tree` that must be in the same archive as the file at `path`.
    fn belonging_with(&self, _tree: &Tree, _path: &str) -> Vec<Id> {
        Vec::new()
    }

    /// Fails if the game would never let an archive of this kind override the files in `archive`.
    fn check_replaceable(&self, _archive: &Archive) -> Result<()> {
        Ok(())
    }

    /// Why a game might not use the archive, in a sentence for each reason.
    fn warnings(&self, job: &Job) -> Vec<String>;

    /// Checks every name before it reads any content.
    fn write(&self, job: &Job, output: &mut Output) -> Result<()>;
}

/// The fixed facts about a kind of archive.
pub struct Traits {
    /// What a user calls it by.
    pub name: &'static str,
    pub games: &'static str,
    /// The versions that a user can choose from.
    pub versions: &'static [&'static str],
    pub can_compress: bool,
    pub has_mount_point: bool,
    pub keeps_empty_folders: bool,
    /// Whether the games are known to load more archives than their own.
    pub loads_patches: bool,
    /// How many levels of folders the game itself lays down, under which a mod may add its own.
    pub fixed_levels: usize,
}

/// `text` in a code page. It is a part of `path`, which the error names.
pub fn encode_name(text: &str, code_page: CodePage, path: &str) -> Result<Vec<u8>> {
    code_page.encode(text).ok_or_else(|| {
        error!(
            Unsupported,
            "{path}: the name has letters that the code page {code_page} lacks; rename it"
        )
    })
}
