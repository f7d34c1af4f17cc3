//! Notices what a game's update has done to the files that the folder changes.
//!
//! The folder's record has the hash of each original, from when a mount first changed it or another
//! file of its package. A folder without a record is taken to be made for the game as it is.

use std::collections::BTreeSet;

use super::changes::Changes;
use super::error::{Error, Result};
use super::report::{Report, Warning};
use crate::base::error::Kind;
use crate::changes::hash::Hash;
use crate::changes::record::Record;
use crate::formats::packing::{InputFile, Maker};
use crate::tree::Id;
use crate::volume::Item;

/// Whether a saved file is still what the mount showed, so that its user has changed nothing.
pub fn is_original(record: &Record, file: &InputFile) -> crate::base::error::Result<bool> {
    let Some(original) = record.original(&file.path) else {
        return Ok(false);
    };
    let mut hasher = blake3::Hasher::new();
    for range in file.pieces() {
        hasher.update(&file.read(range)?);
    }
    Ok(original == hasher.finalize().into())
}

/// Warns of each original that has changed since, and refuses a package of two versions.
pub fn check_for_updates(changes: &Changes, record: &Record, report: &mut Report) -> Result<()> {
    let tree = changes.tree();
    let touched = changes
        .replaced
        .keys()
        .copied()
        .chain(changes.deleted_files());
    let packages = touched.map(|id| changes.belonging_with(&tree.path(id)));
    let mut updated_paths = Vec::new();
    for package in BTreeSet::from_iter(packages) {
        let saved = package.iter().find(|&&id| changes.is_saved(id));
        for &id in &package {
            if !has_changed_since(changes, record, id)? {
                continue;
            }
            if let Some(&saved) = saved
                && changes.keeps(id)
                && !changes.is_saved(id)
            {
                return Err(Error::MixesVersions {
                    saved: tree.path(saved),
                    updated: changes.base.volume.tree.path(id),
                });
            }
            // An installed version of this very mod changes the originals too.
            if changes.base.maker(id) != Maker::Modder {
                updated_paths.push(tree.path(id));
            }
        }
    }
    report.warn_of(updated_paths, Warning::Updated);
    Ok(())
}

fn has_changed_since(changes: &Changes, record: &Record, file: Id) -> Result<bool> {
    let volume = &changes.base.volume;
    let Some(original) = record.original(&volume.tree.path(file)) else {
        return Ok(false);
    };
    match Hash::of(volume, Item::Node(file), volume.size(file)) {
        Ok(now) => Ok(now != original),
        // A damaged file is no update, and it fails later if the mod needs its bytes.
        Err(error) if error.kind == Kind::HashMismatch => Ok(false),
        Err(error) => Err(error.into()),
    }
}
