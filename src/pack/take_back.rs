//! Has the converters put edited views back into their originals.
//!
//! The views of one file go back together, one converter after the other. Each converter sees the
//! game with all changes so far, so a picture is matched to the mod's own palette, and a texture's
//! pixels go into the package that its edited properties have just made. Last come the views
//! that have no original, such as a new language's, from which a converter may create one.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::changes::Changes;
use super::compare::{self, SavedViews};
use super::edited::{self, Edited};
use super::error::{Error, Result as PackResult};
use super::losses;
use super::originals;
use super::report::Report;
use crate::base;
use crate::base::error::{Result, error, fail};
use crate::base::text::strip_suffix;
use crate::formats::converter::{Converters, Edit, PICTURES, TakenBack};
use crate::formats::packing::{Content, InputFile, join, name, parent};
use crate::formats::{self, Files};
use crate::media::png_decode;
use crate::tree::{Id, ROOT, Tree};
use crate::volume::{Item, ViewId};

/// The edited views that one converter gives of one file.
type Group = Vec<(InputFile<'static>, ViewId)>;

/// Goes on after a refusal, so that the user hears of all of them at once.
pub fn take_back_all(
    changes: &mut Changes,
    views: SavedViews,
    report: &mut Report,
) -> PackResult<()> {
    let mut refusals = Vec::new();
    let mut groups: BTreeMap<(Id, usize), Group> = BTreeMap::new();
    for (file, view) in views.edited {
        match converter_for(changes, view) {
            Ok(converter) => {
                let group = groups.entry((view.original, converter)).or_default();
                group.push((file, view));
            }
            Err(error) => refusals.push((file.path, error)),
        }
    }

    let mut unchanged = views.unchanged;
    let mut current: Option<Taker> = None;
    for ((original, converter), group) in groups {
        // Making a tree is slow, so one is kept until it is wrong about the original at hand.
        let taker = match &mut current {
            Some(taker) if taker.reshaped != Some(original) => taker,
            stale => stale.insert(Taker::new(changes)?),
        };
        match taker.take_back(changes, original, converter, &group, report) {
            Ok(true) => {}
            Ok(false) => unchanged.extend(group.into_iter().map(|(file, _)| (file.path, original))),
            Err(error) => refusals.push((subject(&group), error)),
        }
    }
    if !views.new.is_empty() {
        let taker = Taker::new(changes)?;
        for file in views.new {
            if let Err(error) = taker.create(changes, &file, report) {
                refusals.push((file.path, error));
            }
        }
    }
    if !refusals.is_empty() {
        return Err(Error::ViewsRefused(refusals));
    }
    Ok(settle_unchanged(changes, unchanged, report)?)
}

fn no_such_view(changes: &Changes, path: &str) -> base::error::Error {
    let reason = changes.base.volume.why_no_view(path);
    let reason = reason.unwrap_or_else(|| "the base has no such view".into());
    error!(Unsupported, "{reason}; remove the file, or rename it")
}

/// Fails where the user has changed the original too, since it is unknown which change came last.
fn converter_for(changes: &Changes, view: ViewId) -> Result<usize> {
    for id in changes.belonging_with(&changes.tree().path(view.original)) {
        if changes.is_saved(id) || changes.deleted.contains(&id) {
            let other = changes.tree().path(id);
            fail!(
                Unsupported,
                "{other} was changed or deleted as well; keep only one of the two changes"
            );
        }
    }
    let converter = changes.base.volume.converter_of(view)?;
    converter.ok_or_else(|| error!(Unsupported, "there is no such view"))
}

/// Leaves out the views that change nothing. But where a mod supplies the original, the view may be
/// an edit that is installed already, and the patch must hold that original.
fn settle_unchanged(
    changes: &mut Changes,
    views: Vec<(String, Id)>,
    report: &mut Report,
) -> Result<()> {
    let base = changes.base;
    let mut left_out = Vec::new();
    for (path, original) in views {
        let mut is_needed = false;
        for id in changes.belonging_with(&changes.tree().path(original)) {
            if changes.keeps(id) && originals::may_be_modded(base, id)? {
                let as_in_mod = Content::Base(&base.volume, id);
                changes.replaced.entry(id).or_insert(as_in_mod);
                is_needed = true;
            }
        }
        if !is_needed {
            left_out.push((path, original));
        }
    }
    compare::leave_out_unchanged(base, left_out, report);
    Ok(())
}

/// The converters for one state of the tree. They may remember what they learn of it.
struct Taker {
    tree: Option<Tree>,
    converters: Converters,
    /// The last original that has gained or lost a file since the tree was made.
    reshaped: Option<Id>,
}

impl Taker {
    fn new(changes: &Changes) -> Result<Self> {
        Ok(Self {
            tree: edited::changed_tree(changes)?,
            converters: Converters(formats::converters_with(&changes.base.volume.view_options)),
            reshaped: None,
        })
    }

    /// Tells whether the views changed anything.
    fn take_back(
        &mut self,
        changes: &mut Changes,
        original: Id,
        converter: usize,
        group: &Group,
        report: &mut Report,
    ) -> Result<bool> {
        let converter = &*self.converters.0[converter];
        let edits = group
            .iter()
            .map(|(file, view)| read_edit(changes, file, *view));
        let edits = edits.collect::<Result<Vec<_>>>()?;
        let files = Edited::new(changes, self.tree.as_ref());
        let file = files.tree().find(ROOT, &changes.tree().path(original));
        let file = file.ok_or_else(|| error!(Unsupported, "its original was deleted"))?;
        let taken = converter.take_back(&files, file, &edits)?;

        report.warn_of_view(&subject(group), &taken);
        let has_changed = !taken.written.is_empty() || !taken.deleted.is_empty();
        let is_reshaped = reshapes(&files, &taken);
        changes.apply(taken);
        if is_reshaped {
            self.reshaped = Some(original);
            return Ok(has_changed);
        }
        let files = Edited::new(changes, self.tree.as_ref());
        let losses = losses::in_pictures(converter, &files, file, &edits, has_changed);
        for (loss, (saved, _)) in losses.into_iter().zip(group) {
            let warning = loss.map(|warning| warning(saved.path.clone()));
            report.warnings.extend(warning);
        }
        Ok(has_changed)
    }

    /// Has the first converter that offers such a view make the original of `view`.
    fn create(&self, changes: &mut Changes, view: &InputFile, report: &mut Report) -> Result<()> {
        let Some((original, suffix)) = self.converters.originals(name(&view.path)).next() else {
            return Err(no_such_view(changes, &view.path));
        };
        let path = join(parent(&view.path), original);
        let converter = self.converters.offering(original, suffix).next();
        let (Some(converter), None) = (converter, changes.base.find(&path)) else {
            return Err(no_such_view(changes, &view.path));
        };
        let files = Edited::new(changes, self.tree.as_ref());
        if files.tree().find(ROOT, &path).is_some() {
            fail!(
                Unsupported,
                "{path} was added as well; keep only one of the two"
            );
        }
        let edit = Edit {
            suffix,
            picture: None,
            bytes: read_whole(view)?,
        };
        let taken = self.converters.0[converter].create(&files, &path, &edit)?;
        report.warn_of_view(&view.path, &taken);
        changes.apply(taken);
        Ok(())
    }
}

/// What a message calls the views. Of a folder of pictures, the converter names the one that it means.
fn subject(group: &Group) -> String {
    let first = &group[0].0.path;
    match strip_suffix(parent(first), PICTURES) {
        Some(_) => parent(first).to_owned(),
        None => first.clone(),
    }
}

fn read_whole(file: &InputFile) -> Result<Bytes> {
    if file.size() > png_decode::MAX_FILE_BYTES {
        fail!(
            Unsupported,
            "the file is too large to be an edit of any view"
        );
    }
    file.read(0..file.size())
}

fn read_edit(changes: &Changes, file: &InputFile, view: ViewId) -> Result<Edit> {
    let volume = &changes.base.volume;
    let suffix = volume.suffix(view);
    Ok(Edit {
        suffix: suffix.unwrap_or(PICTURES),
        picture: suffix
            .is_none()
            .then(|| volume.name(Item::View(view)).into_owned()),
        bytes: read_whole(file)?,
    })
}

fn reshapes(files: &dyn Files, taken: &TakenBack) -> bool {
    let is_new = |(path, _): &(String, _)| files.tree().find(ROOT, path).is_none();
    !taken.deleted.is_empty() || taken.written.iter().any(is_new)
}
