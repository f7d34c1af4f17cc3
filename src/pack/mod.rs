//! From a folder to an archive, or from a folder of changes to a mod.
//!
//! With a base, which is the game that the folder changes, [`pack`] goes through these steps:
//!
//! | File | Step |
//! |---|---|
//! | `base` | Opens the game, without the earlier version of the mod that is being replaced |
//! | `scan` | Finds the folder's files and its marks of deletion, and leaves out clutter |
//! | `sources` | Makes new files from their sources, also without a base |
//! | `compare` | Sorts them into changed, new and unchanged files, and edited views |
//! | `take_back` | Has the converters put each edited view back into its original |
//! | `originals` | Notices what an update of the game has done to the changed files |
//! | `changes` | Holds the result, and adds the files that must be in the same archive |
//! | `write` | Runs the game's writer, and gives the files their names once all are whole |
//!
//! Nothing is printed here. What users should know is in the [`Report`] or the [`Error`].

mod base;
mod changes;
mod clutter;
mod compare;
mod destination;
mod edited;
mod error;
mod fit;
mod losses;
mod originals;
mod report;
mod request;
mod scan;
mod sources;
mod take_back;
#[cfg(test)]
mod tests;
mod write;

use crate::formats::packing::{InputFolder, Job, Writer};
use base::Base;
use changes::Changes;
pub use error::{Error, Result, Setting};
pub use report::{Report, Warning};
pub use request::{Progress, Request};

pub fn pack(request: &Request, progress: &dyn Progress) -> Result<Report> {
    if let Some(writer) = request.writer {
        request.check_settings(writer)?;
        destination::check_name(request, writer)?;
    }
    destination::check_is_free(request, &request.destination)?;
    match request.writer {
        Some(writer) if request.base.is_empty() => pack_folder(request, writer, progress),
        _ => pack_changes(request, progress),
    }
}

fn pack_folder(request: &Request, writer: &dyn Writer, progress: &dyn Progress) -> Result<Report> {
    let mut report = Report::default();
    let mut found = scan::folder(request, &|_, _| false, &mut report)?;
    let empty_job = request.job(InputFolder::default());
    sources::compile_all(&mut found, writer, &empty_job, &mut report)?;
    fit::warn_of_missing_base(&found, &mut report);
    let job = request.job(InputFolder::arrange(found.files, found.folders));
    write::write(request, writer, &job, progress, &mut report)?;
    Ok(report)
}

fn pack_changes(request: &Request, progress: &dyn Progress) -> Result<Report> {
    let mut report = Report::default();
    let base = Base::open(request, &mut report)?;
    request.check_settings(base.writer)?;
    base.check_game_loads(request)?;
    destination::check_name(request, base.writer)?;

    // A game may have files with the names of clutter.
    let is_clutter =
        |path: &str, is_folder| clutter::is_clutter(path, is_folder) && base.find(path).is_none();
    let mut found = scan::folder(request, &is_clutter, &mut report)?;
    let empty_job = base.job(request, InputFolder::default(), Vec::new())?;
    sources::compile_all(&mut found, base.writer, &empty_job, &mut report)?;
    let changes = find_changes(&base, found, &mut report)?;
    base.check_can_lose_overwritten(request, &changes.changed_paths())?;
    fit::warn_of_misfit(&base, &changes, &mut report);

    let job = if request.is_whole {
        fit::warn_of_deletions_without_effect(request, &base, &changes, &mut report);
        whole_job(request, &base, changes, &mut report)?
    } else {
        patch_job(request, &base, changes, &mut report)?
    };
    destination::check_keys_are_proved(request, &base.volume, &job)?;
    write::write(request, base.writer, &job, progress, &mut report)?;
    Ok(report)
}

fn find_changes<'a>(
    base: &'a Base,
    found: scan::Found,
    report: &mut Report,
) -> Result<Changes<'a>> {
    let (mut changes, edited_views) = compare::compare(base, found, report)?;
    take_back::take_back_all(&mut changes, edited_views, report)?;
    originals::check_for_updates(&changes, report)?;
    fit::check_for_misnamed_views(base, &changes, report)?;
    changes.describe(report);
    Ok(changes)
}

fn whole_job<'a>(
    request: &'a Request,
    base: &'a Base,
    changes: Changes<'a>,
    report: &mut Report,
) -> Result<Job<'a>> {
    let job = base.job(request, changes.into_whole(), Vec::new())?;
    let mods = destination::check_for_mods_in_whole(request, &base.volume, base.writer, &job)?;
    report.warn_of(mods, Warning::HoldsMods);
    Ok(job)
}

fn patch_job<'a>(
    request: &'a Request,
    base: &'a Base,
    changes: Changes<'a>,
    report: &mut Report,
) -> Result<Job<'a>> {
    let deletions = changes.deleted_paths();
    if changes.changed_paths().is_empty() && deletions.is_empty() {
        return Err(Error::NothingDiffers {
            folder: request.folder.clone(),
            report: Box::new(std::mem::take(report)),
        });
    }
    let job = base.job(request, changes.into_patch(report), deletions)?;
    if let Some(first) = job.deletions.first()
        && !base.writer.can_delete(&job)
    {
        return Err(Error::CannotDelete {
            first: first.clone(),
            count: job.deletions.len(),
        });
    }
    Ok(job)
}
