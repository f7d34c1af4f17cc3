//! Turns a folder into the job for a writer.

use super::base::Base;
use super::changes::Changes;
use super::error::{Error, Result};
use super::report::Report;
use super::request::Request;
use super::{clutter, compare, fit, originals, scan, sources, take_back, whole};
use crate::formats::packing::{InputFolder, Job, Writer};

/// The job for a folder that is packed as it is.
pub fn of_folder<'a>(
    request: &'a Request,
    writer: &dyn Writer,
    report: &mut Report,
) -> Result<Job<'a>> {
    let mut job = request.job(None);
    let mut found = scan::folder(request, &|_, _| false, report)?;
    sources::compile_all(&mut found, writer, &job, report)?;
    fit::warn_of_missing_base(&found, report);
    job.top = InputFolder::arrange(found.files, found.folders);
    Ok(job)
}

pub fn of_changes<'a>(
    request: &'a Request,
    base: &'a Base,
    report: &mut Report,
) -> Result<Job<'a>> {
    let mut job = request.job(Some(&base.volume));
    // A game may have files with the names of clutter.
    let is_clutter =
        |path: &str, is_folder| clutter::is_clutter(path, is_folder) && base.find(path).is_none();
    let mut found = scan::folder(request, &is_clutter, report)?;
    sources::compile_all(&mut found, base.writer, &job, report)?;
    let changes = find_changes(base, found, report)?;
    base.check_can_lose_overwritten(request, &changes.changed_paths())?;
    fit::warn_of_misfit(base, &changes, report);

    if request.is_whole {
        whole::fill(&mut job, request, changes, report)?;
    } else {
        fill_patch(&mut job, request, changes, report)?;
    }
    job.stored_paths = base.stored_paths(&job)?;
    Ok(job)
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

fn fill_patch<'a>(
    job: &mut Job<'a>,
    request: &Request,
    changes: Changes<'a>,
    report: &mut Report,
) -> Result<()> {
    let writer = changes.base.writer;
    job.deletions = changes.deleted_paths();
    job.top = changes.into_patch(report);
    if job.paths().next().is_none() {
        return Err(Error::NothingDiffers {
            folder: request.folder.clone(),
            report: Box::new(std::mem::take(report)),
        });
    }
    if let Some(first) = job.deletions.first()
        && !writer.can_delete(job)
    {
        return Err(Error::CannotDelete {
            first: first.clone(),
            count: job.deletions.len(),
        });
    }
    Ok(())
}
