//! Which mappings a game is read with: those that the user gave, or the best in the game's folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::fit;
use super::schemas::{Library, Mappings};
use crate::base::error::{Result, error};
use crate::base::places::is_named;
use crate::base::text::{printable, strip_suffix};
use crate::formats::Files;
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::Package;

pub struct Choice {
    pub library: Library,
    /// Why there are no mappings, for the packages that need them. It is empty if there are some.
    lack: String,
}

impl Choice {
    /// Why the package cannot be read, if it needs mappings and there are none.
    pub fn lack_for(&self, package: &Package) -> Option<&str> {
        let is_lacking = package.has_unversioned_properties() && self.library.mappings.is_none();
        is_lacking.then_some(&self.lack)
    }
}

pub fn choose(
    given: Option<&Arc<Mappings>>,
    game_folders: &[PathBuf],
    linker: &Linker,
    files: &dyn Files,
) -> Result<Choice> {
    let found = match given {
        Some(_) => Vec::new(),
        None => find(game_folders, files),
    };
    let opened = found.iter().map(|path| Mappings::open(path).map(Arc::new));
    let mut best: Option<(u32, Library)> = None;
    let mut refusals = Vec::new();
    for mappings in given.cloned().map(Ok).into_iter().chain(opened) {
        let mappings = match mappings {
            Ok(mappings) => mappings,
            Err(error) => {
                refusals.push(error.to_string());
                continue;
            }
        };
        let library = Library::new(Some(mappings.clone()));
        let verdict = fit::judge(&library, linker, files)?;
        if let Some(why) = verdict.objection {
            refusals.push(format!(
                "the mappings {} do not fit this game: {why}",
                mappings.name
            ));
        } else if best
            .as_ref()
            .is_none_or(|(unread, _)| verdict.unread < *unread)
        {
            best = Some((verdict.unread, library));
        }
    }
    if let Some((_, library)) = best {
        if let Some(mappings) = &library.mappings {
            log::info!("using the mappings {}", printable(&mappings.name));
        }
        let lack = String::new();
        return Ok(Choice { library, lack });
    }
    let lack = error!(
        NeedsMappings,
        "unversioned properties are shown as JSON only with a .usmap file of this version of the \
         game; UE4SS or Dumper-7 makes one from the running game, and modders share them"
    );
    refusals.push(lack.explained());
    Ok(Choice {
        library: Library::new(None),
        lack: printable(&refusals.join("; ")).into(),
    })
}

/// The `.usmap` files in the folders that the user named, and around the game's `Content/Paks`.
fn find(game_folders: &[PathBuf], files: &dyn Files) -> Vec<PathBuf> {
    /// As deep as `Game/Project/Binaries/Win64/ue4ss/Mappings.usmap`, and a little more.
    const DEPTH: usize = 6;
    let mut places = Vec::from_iter(game_folders.iter().map(|folder| (&**folder, DEPTH)));
    let archives = files.archives().iter();
    for project in archives.filter_map(|it| project_of(it.source.location.path()?)) {
        places.push((project, DEPTH));
        places.extend(project.parent().map(|game| (game, 1)));
    }
    places.sort();
    places.dedup();
    let walk = |(folder, depth)| WalkDir::new(folder).max_depth(depth);
    let entries = places.into_iter().flat_map(walk).flatten();
    let is_usmap = |path: &PathBuf| strip_suffix(&path.to_string_lossy(), ".usmap").is_some();
    let paths = entries.map(walkdir::DirEntry::into_path).filter(is_usmap);
    let mut paths = Vec::from_iter(paths.filter(|path| path.is_file()));
    paths.sort();
    paths.dedup();
    paths
}

/// The folder whose `Content/Paks` holds the archive.
fn project_of(archive: &Path) -> Option<&Path> {
    let paks = archive
        .ancestors()
        .find(|folder| is_named(folder, "Paks"))?;
    paks.parent()
        .filter(|folder| is_named(folder, "Content"))?
        .parent()
}
