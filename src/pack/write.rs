//! Runs a writer, and gives its files their names once all of them are whole.

use std::cell::Cell;
use std::fs::File;
use std::os::fd::AsFd;
use std::path::PathBuf;

use super::destination;
use super::error::{Error, Result};
use super::report::{Report, Warning};
use super::request::{Progress, Request};
use crate::base::draft::{self, Draft};
use crate::base::{self, places};
use crate::formats::packing::{Job, Output, Outputs, Writer};

pub fn write(
    request: &Request,
    writer: &dyn Writer,
    job: &Job,
    progress: Progress,
    report: &mut Report,
) -> Result<()> {
    let paths = destination::with_companions(job.destination, writer.companions(job));
    for path in &paths {
        destination::check_is_free(request, path)?;
    }
    writer.check(job)?;

    let written = write_files(writer, job, &paths, request.overwrites, progress);
    let mut warnings = written.map_err(|source| Error::Writing {
        path: job.destination.to_owned(),
        source,
    })?;
    report.written = paths;
    warnings.extend(writer.warnings(job));
    report
        .warnings
        .extend(warnings.into_iter().map(Warning::Other));

    let capabilities = writer.capabilities();
    if !capabilities.keeps_empty_folders {
        let folders = Vec::from_iter(job.top.empty_folders().map(|folder| folder.path.clone()));
        report.leave_out(&folders, "an empty folder");
        report.warn_of(folders, Warning::EmptyFolders);
    }
    if job.is_patch() && !capabilities.loads_patches {
        let games = capabilities.games;
        report.warn(Warning::LoadsNoPatches { games });
    }
    Ok(())
}

/// Gives the warnings that the writer came upon.
fn write_files(
    writer: &dyn Writer,
    job: &Job,
    paths: &[PathBuf],
    overwrites: bool,
    progress: Progress,
) -> base::error::Result<Vec<String>> {
    // An archive that is replaced keeps its mode, and the links that lead to it.
    let real_paths: Vec<PathBuf> = paths.iter().map(|path| places::resolve(path)).collect();
    let mut places: Vec<(File, _)> = Vec::new();
    for path in &real_paths {
        places.push(draft::open_parent(path)?);
    }
    let mut drafts = Vec::new();
    for ((folder, name), path) in places.iter().zip(&real_paths) {
        let draft = Draft::new(folder.as_fd(), 0o666)?;
        if let Ok(old) = path.metadata() {
            // Some file systems have no modes.
            let _ = draft.file.set_permissions(old.permissions());
        }
        drafts.push((draft, *name));
    }

    let (done, total) = (Cell::new(0_u64), job.top.size());
    let on_progress = |bytes| {
        done.update(|done| done.saturating_add(bytes));
        progress(done.get(), total);
    };
    let mut companions = Vec::new();
    for (draft, _) in &drafts {
        companions.push(Output::new(&draft.file, &on_progress));
    }
    let main = companions.remove(0);
    let mut outputs = Outputs {
        main,
        companions,
        warnings: Vec::new(),
    };
    writer.write(job, &mut outputs)?;
    let warnings = std::mem::take(&mut outputs.warnings);
    outputs.finish()?;
    draft::publish_together(drafts, overwrites)?;
    Ok(warnings)
}
