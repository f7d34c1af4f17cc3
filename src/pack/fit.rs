//! Notices changes that would do nothing in the game. Each writer has checks of its own as well.

use std::path::Path;

use super::base::Base;
use super::changes::Changes;
use super::compare;
use super::error::{Error, Result};
use super::report::{Report, Warning};
use super::scan::Found;
use crate::base::names;
use crate::formats;
use crate::formats::converter::Converters;
use crate::formats::packing::{name, parent};
use crate::tree::{Id, ROOT, Tree};
use crate::volume::Inode;

/// The endings under which editors export what belongs in an asset.
const EXPORTS: [&str; 15] = [
    "png", "jpg", "jpeg", "tga", "bmp", "dds", "wav", "ogg", "opus", "mp3", "flac", "glb", "gltf",
    "fbx", "json",
];

/// Warns of the changes that only a base gives a meaning.
pub fn warn_of_missing_base(found: &Found, report: &mut Report) {
    report.leave_out(&found.whiteouts, "a whiteout");
    report.warn_of(found.whiteouts.clone(), Warning::WhiteoutsWithoutBase);
    let converters = Converters(formats::converters());
    let paths = found.files.iter().map(|file| &file.path);
    let views = paths.filter(|path| compare::is_named_like_view(&converters, path));
    report.warn_of(views.cloned().collect(), Warning::ViewsWithoutBase);
}

/// Finds new files such as `X.png` beside the game's `X.uasset`. If the folder has no other change,
/// the mod would do nothing, and is refused.
pub fn check_for_misnamed_views(base: &Base, changes: &Changes, report: &mut Report) -> Result<()> {
    let mut warnings = Vec::new();
    for path in changes.added.keys() {
        if let Some(asset) = asset_meant_by(base, path) {
            warnings.push(Warning::Misnamed {
                path: path.clone(),
                asset: base.volume.tree.name(asset).to_owned(),
                advice: advice_for(base, asset, path)?,
            });
        }
    }
    let all_changes = changes.changed_paths().len() + changes.deleted_paths().len();
    if warnings.len() == all_changes && !warnings.is_empty() {
        return Err(Error::OnlyMisnamed(warnings.remove(0)));
    }
    report.warnings.extend(warnings);
    Ok(())
}

fn asset_meant_by(base: &Base, path: &str) -> Option<Id> {
    let (stem, extension) = path.rsplit_once('.')?;
    EXPORTS
        .iter()
        .find(|it| it.eq_ignore_ascii_case(extension))?;
    let is_file = |&asset: &Id| base.volume.tree.path(asset).len() > stem.len();
    base.volume.find_asset(stem).ok().filter(is_file)
}

/// Names the views of `asset` that the file at `path` could be saved over.
fn advice_for(base: &Base, asset: Id, path: &str) -> Result<String> {
    let mut names = Vec::new();
    for view in base.volume.neighbours(asset) {
        let attributes = base.volume.attributes(Inode::Listed(view))?;
        if attributes.is_some_and(|attributes| !attributes.is_one_way) {
            names.push(base.volume.name(view).into_owned());
        }
    }
    if names.is_empty() {
        return Ok("replace that file, since it has no view that can go back".into());
    }
    let is_same_kind = |name: &&String| Path::new(name).extension() == Path::new(path).extension();
    if let Some(name) = names.iter().find(is_same_kind) {
        return Ok(format!("save over {name}"));
    }
    Ok(format!("save over {}", names.join(" or ")))
}

/// Warns if the game would look for none of the files, as when the folder starts a level too deep.
pub fn warn_of_misfit(base: &Base, changes: &Changes, report: &mut Report) {
    let tree = &base.volume.tree;
    let fixed_levels = base.writer.capabilities().fixed_levels;
    let paths = changes.changed_paths();
    let Some(first) = paths.first() else { return };
    if paths.iter().any(|path| fits(tree, path, fixed_levels)) {
        return;
    }
    let is_namesake = |&id: &_| names::compare(tree.name(id), name(first)).is_eq();
    let example = match tree.files().find(is_namesake) {
        Some(id) => format!("has {}", tree.path(id)),
        None => match tree.files().last() {
            Some(id) => format!("has paths such as {}", tree.path(id)),
            None => return,
        },
    };
    let path = first.clone();
    report.warn(Warning::Misfit { path, example });
}

/// Whether the first `fixed_levels` folders of `path` are the base's. A file nearer the top must
/// lie where the base has files too.
fn fits(tree: &Tree, path: &str, fixed_levels: usize) -> bool {
    let folders = parent(path).split_terminator('/');
    let folders: Vec<_> = folders.take(fixed_levels).collect();
    let Some(folder) = tree.find(ROOT, &folders.join("/")) else {
        return false;
    };
    folders.len() == fixed_levels || tree.children(folder).any(|id| !tree.is_folder(id))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::{Files, MemoryFiles};

    #[test]
    fn a_path_fits_by_its_first_folders() {
        let base = MemoryFiles::new(&[("Foo/Content/Maps/a", ""), ("Foo/Foo.uproject", "")]);
        for path in ["foo/content/New/Deep/b", "Foo/b"] {
            assert!(fits(base.tree(), path, 2), "{path}");
        }
        for path in ["Content/Maps/a", "Foo/Maps/a", "a"] {
            assert!(!fits(base.tree(), path, 2), "{path}");
        }
        assert!(fits(base.tree(), "Foo/Maps/a", 1));
    }
}
