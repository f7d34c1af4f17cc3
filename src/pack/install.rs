//! Packs a mod into the place where its game loads it, in place of its earlier version.
//!
//! The folder's record has the path and the hash of each file that was installed from it. Only a
//! file that still has that hash is ever replaced or removed.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::base::Base;
use super::error::{Error, Result};
use super::installed::{Installed, hash_of};
use super::report::{Report, Warning};
use super::request::{Progress, Request};
use super::{destination, jobs, write};
use crate::base::{draft, places};
use crate::changes::record::Record;
use crate::formats::packing::installing::{Installation, NewMod};
use crate::formats::packing::{InputFile, Job};
use crate::source::find_in_any_case;

/// Chooses the destination by itself, and ignores that of the request.
pub fn install(request: &Request, progress: Progress) -> Result<Report> {
    let mut report = Report::default();
    let earlier = Installed::from(&request.folder)?;
    let base = Base::open_without(request, &earlier.locations())?;
    let mut job = jobs::of_changes(request, &base, &mut report);
    if let Err(Error::NothingDiffers { report, .. }) = &mut job {
        let paths = earlier.intact().map(|path| path.display().to_string());
        report.warn_of(paths.collect(), Warning::StillInstalled);
    }
    let job = job?;
    let installation = plan(request, &base, &job, &earlier)?;

    let mut written = Vec::new();
    for (path, text) in &installation.texts {
        create_folder_for(path)?;
        if !path.exists() {
            draft::write(path, 0o666, &[text.as_bytes()]).map_err(cannot_write(path))?;
            note_in_record(&request.folder, std::slice::from_ref(path), &[])?;
        }
    }
    for (path, paths) in &installation.archives {
        create_folder_for(path)?;
        let own_files = destination::all_files_of(path);
        let request = Request {
            overwrites: own_files.iter().any(|it| earlier.has(it)),
            ..request.clone()
        };
        let part = Job {
            destination: path,
            ..job.with_files(files_of(&job, paths.as_deref()))
        };
        write::write(&request, base.writer, &part, progress, &mut report)?;
        note_in_record(&request.folder, &report.written, &[])?;
        written.append(&mut report.written);
    }
    written.extend(installation.texts.into_iter().map(|(path, _)| path));
    remove_the_rest(&earlier, request, &written)?;
    report.written = written;
    Ok(report)
}

/// What can be done with a mod, as far as its game tells.
pub struct Suggestion {
    pub can_install: bool,
    pub has_several_archives: bool,
    /// A request to write the mod into the home, under a name that suits its game.
    pub request: Request,
}

pub fn suggest(request: &Request) -> Result<Suggestion> {
    let earlier = Installed::from(&request.folder)?;
    let base = Base::open_without(request, &earlier.locations())?;
    let capabilities = base.writer.capabilities();
    let installation = plan(request, &base, &request.job(Some(&base.volume)), &earlier).ok();
    let home = places::home().unwrap_or_default();
    let planned = installation.as_ref().and_then(|it| it.archives.first());
    let destination = match planned.and_then(|(path, _)| path.file_name()) {
        Some(name) => home.join(name),
        None => {
            // The base itself may lie there, under the very name of its mod.
            let new = NewMod {
                name: &mod_name(&request.folder),
                is_taken: &Path::exists,
            };
            new.free_path(|name| home.join(format!("{name}{}", capabilities.mod_ending)))
        }
    };
    Ok(Suggestion {
        can_install: installation.is_some(),
        has_several_archives: base.volume.archives.len() > 1,
        request: Request {
            destination,
            is_whole: !capabilities.loads_patches,
            ..request.clone()
        },
    })
}

fn plan(request: &Request, base: &Base, job: &Job, earlier: &Installed) -> Result<Installation> {
    let is_taken = |path: &Path| {
        let mut paths = destination::all_files_of(path).into_iter();
        paths.any(|path| {
            exists_in_any_case(&path) && !earlier.has(&path) && !earlier.is_edited_text(&path)
        })
    };
    let new = NewMod {
        name: &mod_name(&request.folder),
        is_taken: &is_taken,
    };
    let installation = base.writer.installation(job, &new);
    installation.map_err(|source| {
        let changed = job.rivals().pop().map(|rival| rival.archive);
        let archive = changed.or(job.archives().first());
        let archive = archive.filter(|_| !base.writer.capabilities().loads_patches);
        Error::NoPlace {
            source,
            replacement: archive.map(|it| request.replacement(it.absolute_path())),
        }
    })
}

/// Games differ in the letters that they allow, so only those that all take are kept.
fn mod_name(folder: &Path) -> String {
    const LONGEST: usize = 40;
    let folder = places::resolve(folder);
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let letters = name.chars().filter(char::is_ascii_alphanumeric);
    let name: String = letters.take(LONGEST).collect();
    if name.is_empty() { "Mod".into() } else { name }
}

fn exists_in_any_case(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    find_in_any_case(&path.with_file_name(""), &name).is_ok_and(|found| found.is_some())
}

fn files_of<'a>(job: &Job<'a>, paths: Option<&[String]>) -> Vec<InputFile<'a>> {
    let wanted: Option<HashSet<&String>> = paths.map(HashSet::from_iter);
    let is_wanted = |file: &&InputFile| wanted.as_ref().is_none_or(|it| it.contains(&file.path));
    job.top.all_files().filter(is_wanted).cloned().collect()
}

fn create_folder_for(path: &Path) -> Result<()> {
    fs::create_dir_all(path.with_file_name("")).map_err(cannot_write(path))
}

fn cannot_write(path: &Path) -> impl Fn(std::io::Error) -> Error {
    |source| Error::Writing {
        path: path.to_owned(),
        source: source.into(),
    }
}

/// The record is loaded afresh, since a mount may have added to it meanwhile.
fn note_in_record(folder: &Path, written: &[PathBuf], removed: &[&PathBuf]) -> Result<()> {
    let mut hashes = Vec::new();
    for path in written {
        let hash = hash_of(path).map_err(cannot_write(path))?;
        hashes.push((path.display().to_string(), hash));
    }
    let mut record = Record::load(folder)?.unwrap_or_default();
    record.installed.extend(hashes);
    record.installed_from = Some(places::resolve(folder).display().to_string());
    for path in removed {
        record.installed.remove(&path.display().to_string());
    }
    Ok(record.save(folder)?)
}

/// Removes what the new version has not replaced. The same mod in another copy of the game stays.
fn remove_the_rest(earlier: &Installed, request: &Request, written: &[PathBuf]) -> Result<()> {
    let folders = Vec::from_iter(written.iter().filter_map(|path| path.parent()));
    let is_in_this_game = |path: &&PathBuf| folders.iter().any(|folder| path.starts_with(folder));
    let mut stale = Vec::from_iter(earlier.intact().filter(is_in_this_game));
    stale.retain(|path| !written.contains(path));
    for path in &stale {
        fs::remove_file(path).map_err(cannot_write(path))?;
    }
    note_in_record(&request.folder, &[], &stale)
}
