//! Tells from the folder's record what the user, an update of the game and other mods have changed.
//!
//! The record has the hash of each original, from when a mount first changed it or another file of
//! its package. A folder without a record is taken to be made for the game as it is.

use std::collections::BTreeSet;

use super::base::Base;
use super::changes::Changes;
use super::error::{Error, Result as PackResult};
use super::report::{Report, Warning};
use crate::archive::Archive;
use crate::base::error::{Kind, Result};
use crate::changes::hash::Hash;
use crate::changes::record::Record;
use crate::formats::packing::{InputFile, Maker};
use crate::tree::Id;

/// Whether a saved file is still what the mount showed, so that its user has changed nothing.
pub fn is_original(record: &Record, file: &InputFile) -> Result<bool> {
    let Some(original) = record.original(&file.path) else {
        return Ok(false);
    };
    let mut hasher = blake3::Hasher::new();
    for range in file.pieces() {
        hasher.update(&file.read(range)?);
    }
    Ok(original == hasher.finalize().into())
}

/// Whether a file that the base shows may be the work of a mod, such as an earlier version of this one.
pub fn may_be_modded(base: &Base, file: Id) -> Result<bool> {
    let maker = base.maker(file);
    if maker == Maker::Modder {
        return Ok(true);
    }
    let Some(original) = recorded(base, file) else {
        // A mount records every original, so a file that has none was added by the user. Then only
        // a mod can supply it too, and the largest archive is surely no mod.
        let was_mounted = !base.record.game.archives.is_empty();
        let size = base.volume.archive(file).source.len();
        let mut archives = base.volume.archives.iter();
        let is_largest = archives.all(|it| it.source.len() <= size);
        return Ok(maker == Maker::LikelyModder || (was_mounted && !is_largest));
    };
    Ok(!is_shown(base, file, original)?)
}

/// Warns of each original that has changed since, and refuses a package of two versions.
pub fn check_for_updates(changes: &Changes, report: &mut Report) -> PackResult<()> {
    let (base, tree) = (changes.base, changes.tree());
    let replaced = changes.replaced.keys().copied();
    let touched = replaced.chain(changes.deleted_files());
    let packages = touched.map(|id| changes.belonging_with(&tree.path(id)));
    let mut updated = Vec::new();
    for package in BTreeSet::from_iter(packages) {
        let saved = package.iter().find(|&&id| changes.is_saved(id));
        for &id in &package {
            let Some(original) = recorded(base, id) else {
                continue;
            };
            if is_shown(base, id, original)? || is_of_earlier_version(base, id, original)? {
                continue;
            }
            if let Some(&saved) = saved
                && changes.keeps(id)
                && !changes.is_saved(id)
            {
                return Err(Error::MixesVersions {
                    saved: tree.path(saved),
                    updated: tree.path(id),
                });
            }
            if !is_only_covered_by_mods(base, id, original)? {
                updated.push(tree.path(id));
            }
        }
    }
    // The game had these when they were changed, and has them no longer.
    let was_removed = |path: &&String| {
        base.record.original(path).is_some() && base.in_earlier_version(path).is_none()
    };
    updated.extend(changes.added.keys().filter(was_removed).cloned());
    report.warn_of(updated, Warning::Updated);
    Ok(())
}

fn recorded(base: &Base, file: Id) -> Option<Hash> {
    base.record.original(&base.volume.tree.path(file))
}

fn is_shown(base: &Base, file: Id, original: Hash) -> Result<bool> {
    let member = base.volume.tree.member(file).unwrap_or(0);
    has_hash(base.volume.archive(file), member, original)
}

fn is_of_earlier_version(base: &Base, file: Id, original: Hash) -> Result<bool> {
    match base.in_earlier_version(&base.volume.tree.path(file)) {
        Some((archive, member)) => has_hash(archive, member, original),
        None => Ok(false),
    }
}

/// Whether the original is still there, with nothing but mods over it.
fn is_only_covered_by_mods(base: &Base, file: Id, original: Hash) -> Result<bool> {
    for (archive, member) in base.copies(file).into_iter().rev() {
        if has_hash(&base.volume.archives[archive], member, original)? {
            return Ok(true);
        }
        if !base.makers[archive].may_be_modder() {
            break;
        }
    }
    Ok(false)
}

fn has_hash(archive: &Archive, member: u32, wanted: Hash) -> Result<bool> {
    let chunk = archive.chunk_size(member);
    let mut hasher = blake3::Hasher::new();
    for offset in (0..archive.member(member).size).step_by(chunk as usize) {
        let pieces = match archive.read(member, offset, chunk) {
            // A damaged file is no update, and it fails later if the mod needs its bytes.
            Err(error) if error.kind == Kind::HashMismatch => return Ok(true),
            pieces => pieces?,
        };
        for piece in pieces {
            hasher.update(&piece);
        }
    }
    Ok(wanted == hasher.finalize().into())
}
