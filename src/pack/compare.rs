//! Compares what a folder holds with what the base shows at the same paths.
//!
//! A file that equals the base's is left out of a patch only if the game itself supplies it. If a
//! mod does, that may be an earlier version of this one, which the new one must be able to replace.

use std::collections::HashSet;

use super::base::Base;
use super::changes::Changes;
use super::originals;
use super::report::{Report, Warning};
use super::scan::Found;
use crate::base::error::{Kind, Result};
use crate::base::names::folded;
use crate::base::threads;
use crate::formats;
use crate::formats::converter::{Converters, PICTURES};
use crate::formats::packing::{Content, InputFile, Maker, join, name, parent};
use crate::tree::Id;
use crate::volume::{Item, ViewId};

/// The files of the folder that are named like views.
#[derive(Default)]
pub struct SavedViews {
    pub edited: Vec<(InputFile<'static>, ViewId)>,
    /// The paths of the views that have the base's bytes, each with its original.
    pub unchanged: Vec<(String, Id)>,
    /// The views that the base does not have.
    pub new: Vec<InputFile<'static>>,
}

/// How a file of the folder stands to what the base has at its path.
#[derive(Clone, Copy)]
enum Likeness {
    Equal,
    /// It equals what the base shows, but a mod may be what puts it there.
    EqualToMod,
    /// It is what the base had when it was saved, and only an update of the game makes it differ.
    Outdated,
    Different,
}

/// Gives the changes to real files, and the views that have yet to be taken back.
pub fn compare<'a>(
    base: &'a Base,
    mut found: Found,
    report: &mut Report,
) -> Result<(Changes<'a>, SavedViews)> {
    let mut changes = Changes::new(base);
    let converters = Converters(formats::converters());
    // Deletions come first, since whatever the folder holds stays in spite of them.
    note_deletions(&mut changes, &found);
    for path in &found.folders {
        if base.find(path).is_some() || !is_picture_folder(&converters, path) {
            changes.put_folder(path);
        }
    }

    let mut unchanged = base.writer.restatements(&base.volume, &found.files)?;
    unchanged.retain(|&(_, id)| !base.maker(id).may_be_modder());
    let restated: HashSet<&String> = unchanged.iter().map(|(path, _)| path).collect();
    found.files.retain(|file| !restated.contains(&file.path));

    let compare = |file| counterpart(base, file);
    let counterparts = threads::try_map(&found.files, base.volume.parallelism(), compare)?;
    let mut views = SavedViews::default();
    let mut outdated = Vec::new();
    for (file, (item, likeness)) in found.files.into_iter().zip(counterparts) {
        match (item, likeness) {
            (Some(Item::Node(id)), Likeness::Outdated) => {
                changes.deleted.remove(&id);
                outdated.push(file.path);
            }
            (_, Likeness::Outdated) => outdated.push(file.path),
            (Some(Item::Node(id)), Likeness::EqualToMod) => {
                changes.put(&file.path, Content::Base(&base.volume, id));
            }
            (Some(Item::Node(id)), Likeness::Equal) => {
                changes.deleted.remove(&id);
                unchanged.push((file.path, id));
            }
            (Some(Item::View(view)), Likeness::Equal) => {
                views.unchanged.push((file.path, view.original));
            }
            (Some(Item::View(view)), _) => views.edited.push((file, view)),
            (None, _) if is_named_like_view(&converters, &file.path) => views.new.push(file),
            _ => changes.put(&file.path, file.content),
        }
    }
    let added: HashSet<String> = changes.added.keys().map(|path| folded(path)).collect();
    changes
        .deleted_already
        .retain(|path| !added.contains(&folded(path)));
    report.leave_out(&outdated, "unchanged");
    report.warn_of(outdated, Warning::Outdated);
    leave_out_unchanged(base, unchanged, report);
    Ok((changes, views))
}

/// Reports files of the folder, each with the file of the game that it leaves as it is.
pub fn leave_out_unchanged(base: &Base, unchanged: Vec<(String, Id)>, report: &mut Report) {
    let mut from_patches = Vec::new();
    for (path, id) in unchanged {
        if base.maker(id) == Maker::LikelyGame && base.record.original(&path).is_none() {
            from_patches.push((&*base.volume.archive(id).name, path.clone()));
        }
        report.left_out.push((path, "unchanged"));
    }
    report.warn_by_archive(from_patches, Warning::SuppliedByPatch);
}

/// Tells by its path alone whether a file is a view, or lies in a folder of views.
pub fn is_named_like_view(converters: &Converters, path: &str) -> bool {
    converters.originals(name(path)).next().is_some() || is_picture_folder(converters, parent(path))
}

fn is_picture_folder(converters: &Converters, path: &str) -> bool {
    let mut originals = converters.originals(name(path));
    originals.any(|(_, suffix)| suffix == PICTURES)
}

/// Applies the folder's whiteouts and opaque marks.
///
/// A mark counts only in the game's own spelling. Release 0.2.0 showed other spellings as links, and
/// its overlay left a mark wherever a user replaced one. But if the record has the file's hash, a
/// user did delete it, and an update of the game may have changed its spelling since.
fn note_deletions(changes: &mut Changes, found: &Found) {
    let tree = changes.tree();
    for path in &found.whiteouts {
        // A whiteout of anything else is that of a view, which the game never had.
        if let Some(id) = changes.base.find(path)
            && (tree.name(id) == name(path) || changes.base.record.original(path).is_some())
        {
            changes.delete(id);
        }
    }
    for path in &found.opaque_folders {
        if let Some(id) = changes.base.find(path)
            && tree.path(id) == *path
        {
            changes.delete(id);
        }
    }

    // The base does not show what an installed mod deletes, and yet this one must delete it too.
    let marks = found.whiteouts.iter().chain(&found.opaque_folders);
    let marks: HashSet<&str> = marks.map(String::as_str).collect();
    let key = |path: &str| join(&folded(parent(path)), name(path));
    let whiteouts: HashSet<String> = found.whiteouts.iter().map(|it| key(it)).collect();
    for path in changes.base.hidden_paths() {
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        if whiteouts.contains(&key(&path)) || folders.any(|folder| marks.contains(folder)) {
            changes.deleted_already.insert(path);
        }
    }
}

/// What the base has at the path of a file in the folder.
fn counterpart(base: &Base, file: &InputFile) -> Result<(Option<Item>, Likeness)> {
    let found = base.volume.find(&file.path)?;
    if let Some((item, attributes)) = &found
        && !base.volume.is_folder(*item)
        && attributes.size == file.size()
        && has_same_bytes(base, *item, file)?
    {
        let likeness = match *item {
            Item::Node(id) if originals::may_be_modded(base, id)? => Likeness::EqualToMod,
            _ => Likeness::Equal,
        };
        return Ok((Some(*item), likeness));
    }
    let item = found.map(|(item, _)| item);
    // The recorded original may have come from the mod's earlier version, and then it is work too.
    let path = item.map(|item| base.volume.tree.path(item.id()));
    let may_be_the_games = path.is_some_and(|path| base.in_earlier_version(&path).is_none());
    if may_be_the_games && originals::is_original(&base.record, file)? {
        return Ok((item, Likeness::Outdated));
    }
    Ok((item, Likeness::Different))
}

fn has_same_bytes(base: &Base, item: Item, file: &InputFile) -> Result<bool> {
    for range in file.pieces() {
        let theirs = match base.volume.read(item, range.start, range.end - range.start) {
            Ok(pieces) => pieces.concat(),
            // A mod may well mend a damaged member.
            Err(error) if error.kind == Kind::HashMismatch => return Ok(false),
            Err(error) => return Err(error),
        };
        if file.read(range)? != theirs {
            return Ok(false);
        }
    }
    Ok(true)
}
