//! What a writer is told, and what it answers, when it is asked where its game loads a mod.

use std::path::{Path, PathBuf};

use crate::archive::Archive;
use crate::base::error::{Result, error};
use crate::base::places;
use crate::source::find_in_any_case;

/// The mod that is to be installed.
pub struct NewMod<'a> {
    /// The mod's name, which has only ASCII letters and digits.
    pub name: &'a str,
    /// Whether something is at a path that did not come from this mod.
    pub is_taken: &'a dyn Fn(&Path) -> bool,
}

impl NewMod<'_> {
    /// The path that `path_for` gives the mod's name, or else that name with a number.
    pub fn free_path(&self, path_for: impl Fn(&str) -> PathBuf) -> PathBuf {
        let mut path = path_for(self.name);
        let mut number = 1;
        while (self.is_taken)(&path) {
            number += 1;
            path = path_for(&format!("{}{number}", self.name));
        }
        path
    }
}

/// Where a mod's files go.
#[derive(Default)]
pub struct Installation {
    /// Each archive, with the paths of its files if it does not hold them all.
    pub archives: Vec<(PathBuf, Option<Vec<String>>)>,
    /// The other files that the game needs, each with its text. One that exists is left alone.
    pub texts: Vec<(PathBuf, String)>,
}

impl Installation {
    pub fn of_archive(path: PathBuf) -> Self {
        Self {
            archives: vec![(path, None)],
            texts: Vec::new(),
        }
    }
}

/// The real path of the folder that holds an archive of the game.
pub fn folder_of(archive: Option<&Archive>) -> Result<PathBuf> {
    let path = archive.and_then(|archive| archive.source.location.path());
    let folder = path.map(|path| places::resolve(&path.with_file_name(".")));
    folder.ok_or_else(|| error!(Unsupported, "the base is no game on this computer"))
}

/// The folder `name` in `parent`, as it is spelled there if it exists.
pub fn subfolder(parent: &Path, name: &str) -> Result<PathBuf> {
    Ok(find_in_any_case(parent, name)?.unwrap_or_else(|| parent.join(name)))
}
