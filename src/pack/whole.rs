//! A whole archive: all that the base shows, with the changes applied.
//!
//! It is meant to take the place of the base, and it deletes a file only by lacking it. So it has
//! no effect where another archive stays in the game. It may replace an archive of the game's own
//! only if it brings nothing of other archives into that.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::base::Base;
use super::changes::Changes;
use super::error::{Error, Result};
use super::report::{Report, Warning};
use super::request::Request;
use crate::base::names::{self, folded};
use crate::formats;
use crate::formats::packing::{Content, Job, Maker};

/// The paths that the base's delete records hide, each with the number of its last such archive.
type DeleteRecords = BTreeMap<String, usize>;

pub fn fill<'a>(
    job: &mut Job<'a>,
    request: &Request,
    changes: Changes<'a>,
    report: &mut Report,
) -> Result<()> {
    let base = changes.base;
    let overwritten = job.archives().iter().position(request.is_at_destination());
    let mut records = delete_records(base)?;
    if overwritten.is_some() || request.writes_into_base_folder() {
        warn_of_archives_that_stay(&changes, &records, overwritten, report);
    }
    job.top = changes.into_whole();

    // The base's records may hide files of archives that are no part of it, so they must stay.
    let packed: HashSet<String> = job.paths().map(folded).collect();
    records.retain(|path, _| !packed.contains(&folded(path)));
    let hidden = Vec::from_iter(records.keys().cloned());
    if base.writer.can_delete(job) {
        job.deletions = hidden;
    } else {
        report.warn_of(hidden, Warning::DeleteRecordsLost);
    }

    let mut suppliers: BTreeSet<usize> = records.into_values().collect();
    for file in job.top.all_files() {
        if let Content::Base(_, id) = file.content {
            suppliers.insert(base.volume.tree.archive(id) as usize);
        }
    }
    suppliers.retain(|&it| Some(it) != overwritten);
    let is_mod = |archive: usize| base.makers[archive] == Maker::Modder;
    let name = |&archive: &usize| job.archives()[archive].name.clone();
    let mods = Vec::from_iter(suppliers.iter().filter(|&&it| is_mod(it)).map(name));
    if overwritten.is_some_and(|it| !is_mod(it)) {
        let path = request.destination.clone();
        if let Some(archive) = mods.first().cloned() {
            return Err(Error::BakesInMod { path, archive });
        }
        if let Some(other) = suppliers.first().map(name) {
            let replacement = request.replacement(path);
            return Err(Error::MergesArchives { replacement, other });
        }
    }
    report.warn_of(mods, Warning::HoldsMods);
    Ok(())
}

/// The tree shows nothing of a delete record, so the tables are read again.
fn delete_records(base: &Base) -> Result<DeleteRecords> {
    let mut records = DeleteRecords::new();
    for (number, archive) in base.volume.archives.iter().enumerate() {
        let table = formats::read(&archive.source, &base.options.read)?;
        for stored in table.paths.of_deletions() {
            let mut path = Vec::new();
            for component in stored.split(names::is_separator) {
                path.extend(names::clean(component, path.is_empty()));
            }
            records.insert(path.join("/"), number);
        }
    }
    Ok(records)
}

/// Names each change that another archive of the game undoes. The new archive has the rank of the
/// `overwritten` one, and under a new name it may lose to any.
fn warn_of_archives_that_stay(
    changes: &Changes,
    records: &DeleteRecords,
    overwritten: Option<usize>,
    report: &mut Report,
) {
    let (base, tree) = (changes.base, changes.tree());
    let name = |archive: usize| base.volume.archives[archive].name.as_str();

    let mut undeleted = Vec::new();
    for id in changes.deleted_files() {
        let mut holders = base.copies(id).into_iter().map(|(archive, _)| archive);
        let staying = holders.rfind(|&archive| Some(archive) != overwritten);
        undeleted.extend(staying.map(|archive| (name(archive), tree.path(id))));
    }
    report.warn_by_archive(undeleted, Warning::DeletionWithoutEffect);

    let added: HashSet<String> = changes.added.keys().map(|path| folded(path)).collect();
    let hiding = records
        .iter()
        .filter(|(path, _)| added.contains(&folded(path)));
    let mut rivals = Vec::from_iter(hiding.map(|(path, &archive)| (archive, path.clone())));
    for &id in changes.replaced.keys() {
        rivals.push((tree.archive(id) as usize, tree.path(id)));
    }
    rivals.retain(|&(archive, _)| overwritten.is_none_or(|it| archive > it));
    let overridden = rivals.into_iter().map(|(it, path)| (name(it), path));
    report.warn_by_archive(overridden, Warning::Overridden);
}
