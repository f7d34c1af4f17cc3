//! Turns a folder of changes into the job for a writer.

use super::base::Base;
use super::changes::Changes;
use super::error::{Error, Result};
use super::report::{Report, Warning};
use super::request::Request;
use super::{clutter, compare, destination, fit, originals, scan, sources, take_back};
use crate::formats::packing::{InputFolder, Job};

pub fn of_changes<'a>(
    request: &'a Request,
    base: &'a Base,
    report: &mut Report,
) -> Result<Job<'a>> {
    // A game may have files with the names of clutter.
    let is_clutter =
        |path: &str, is_folder| clutter::is_clutter(path, is_folder) && base.find(path).is_none();
    let mut found = scan::folder(request, &is_clutter, report)?;
    let empty_job = base.job(request, InputFolder::default(), Vec::new())?;
    sources::compile_all(&mut found, base.writer, &empty_job, report)?;
    let changes = find_changes(base, found, report)?;
    base.check_can_lose_overwritten(request, &changes.changed_paths())?;
    fit::warn_of_misfit(base, &changes, report);

    if request.is_whole {
        fit::warn_of_deletions_without_effect(request, base, &changes, report);
        whole_job(request, base, changes, report)
    } else {
        patch_job(request, base, changes, report)
    }
}

pub fn find_changes<'a>(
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
