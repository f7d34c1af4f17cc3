//! Compares what a folder holds with what the base shows at the same paths.
//!
//! A file that equals the base's is left out of a patch only if the game itself supplies it. If a
//! mod does, that may be an earlier version of this one, which the new one must be able to replace.

use std::collections::{BTreeMap, HashSet};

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
use crate::formats::packing::{Content, InputFile, Maker, name, parent};
use crate::tree::Id;
use crate::volume::{Item, ViewId};

/// A file of the folder that is named like a view.
pub struct SavedView {
    pub file: InputFile<'static>,
    /// `None` if the base has no such view.
    pub view: Option<ViewId>,
    /// Whether its bytes are those of the base's view.
    pub is_equal: bool,
}

/// How a file of the folder stands to what the base has at its path.
#[derive(Clone, Copy, PartialEq)]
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
) -> Result<(Changes<'a>, Vec<SavedView>)> {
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
    let mut views = Vec::new();
    let mut outdated = Vec::new();
    for (file, (item, likeness)) in found.files.into_iter().zip(counterparts) {
        let is_equal = likeness == Likeness::Equal;
        match item {
            _ if likeness == Likeness::Outdated => {
                if let Some(Item::Node(id)) = item {
                    changes.deleted.remove(&id);
                }
                outdated.push(file.path);
            }
            Some(Item::Node(id)) if likeness == Likeness::EqualToMod => {
                changes.put(&file.path, Content::Base(&base.volume, id));
            }
            Some(Item::Node(id)) if is_equal => {
                changes.deleted.remove(&id);
                unchanged.push((file.path, id));
            }
            Some(Item::View(view)) => {
                let view = Some(view);
                views.push(SavedView {
                    file,
                    view,
                    is_equal,
                });
            }
            None if is_named_like_view(&converters, &file.path) => {
                views.push(SavedView {
                    file,
                    view: None,
                    is_equal,
                });
            }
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
    let mut by_patch: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (path, id) in unchanged {
        let is_recorded = base.record.original(&path).is_some();
        if base.maker(id) == Maker::LikelyGame && !is_recorded {
            let archive = &base.volume.archive(id).name;
            by_patch.entry(archive).or_default().push(path.clone());
        }
        report.left_out.push((path, "unchanged"));
    }
    for (archive, paths) in by_patch {
        let archive = archive.to_owned();
        report.warn_of(paths, |paths| Warning::SuppliedByPatch { archive, paths });
    }
}

/// Tells by its path alone whether a file is a view, or lies in a folder of views.
pub fn is_named_like_view(converters: &Converters, path: &str) -> bool {
    converters.originals(name(path)).next().is_some() || is_picture_folder(converters, parent(path))
}

fn is_picture_folder(converters: &Converters, path: &str) -> bool {
    let mut originals = converters.originals(name(path));
    originals.any(|(_, suffix)| suffix == PICTURES)
}

/// A mark counts only in the game's own spelling, since under another one an overlay may have put it
/// in the place of a link. But a file that the record knows was deleted, however it is spelled now.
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

    let marks = found.whiteouts.iter().chain(&found.opaque_folders);
    let marks: HashSet<&str> = marks.map(String::as_str).collect();
    let whiteouts: HashSet<_> = found
        .whiteouts
        .iter()
        .map(|it| (folded(parent(it)), name(it)))
        .collect();
    for path in changes.base.hidden_paths() {
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        let has_whiteout = whiteouts.contains(&(folded(parent(&path)), name(&path)));
        if has_whiteout || folders.any(|folder| marks.contains(folder)) {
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
    let may_be_the_games = match item {
        Some(item) => !base.is_in_earlier_version(item.id()),
        None => false,
    };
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
