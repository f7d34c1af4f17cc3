//! The files that belong together, such as a `.uasset` and its `.uexp`.

use crate::base::names;
use crate::tree::Id;
use crate::volume::Volume;

/// The files of a package share a stem, so they are at most this far apart in their sorted folder.
const FARTHEST_PART: Id = 32;

/// Gives `file` itself, and the main file of each package that it is a part of. Their views are the
/// ones that are made from it.
pub fn owners(volume: &Volume, file: Id) -> Vec<Id> {
    let tree = &volume.tree;
    let siblings = tree.children(tree.parent(file));
    let first = siblings.start.max(file.saturating_sub(FARTHEST_PART));
    let end = siblings.end.min(file.saturating_add(FARTHEST_PART));
    let own_stem = stem(tree.name(file));

    let mut owners = vec![file];
    for other in first..end {
        let is_namesake = names::compare(stem(tree.name(other)), own_stem).is_eq();
        if is_namesake && other != file && parts(volume, other).contains(&file) {
            owners.push(other);
        }
    }
    owners
}

/// Gives all the files of the package that `file` belongs to, or else `file` alone.
pub fn files(volume: &Volume, file: Id) -> Vec<Id> {
    let mut files = Vec::new();
    for owner in owners(volume, file) {
        files.push(owner);
        files.extend(parts(volume, owner));
    }
    files
}

/// Gives a name up to its first dot, which the files of a package and their views have in common.
pub fn stem(name: &str) -> &str {
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

/// A package whose parts are unknown can still be changed.
fn parts(volume: &Volume, asset: Id) -> Vec<Id> {
    volume.parts_of(asset).unwrap_or_else(|error| {
        log::warn!("{error}");
        Vec::new()
    })
}
