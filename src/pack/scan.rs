//! Finds the files to pack, and refuses what no archive could give back as it is.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use super::report::{Report, Warning};
use super::request::Request;
use super::{destination, saves};
use crate::base::error::{Error, Result, error, fail};
use crate::base::{draft, limits, names, places};
use crate::changes::marks::{self, Mark};
use crate::formats::packing::{Content, DiskFile, InputFile, join};

/// What is in a folder. Each path counts from its top.
#[derive(Default)]
pub struct Found {
    pub files: Vec<InputFile<'static>>,
    pub folders: Vec<String>,
    /// The files and folders that are marked as deleted.
    pub whiteouts: Vec<String>,
    /// The folders that are marked as made anew.
    pub opaque_folders: Vec<String>,
}

/// Tells by its path, and by whether it is a folder, if an entry is to be left out.
type IsClutter<'a> = &'a dyn Fn(&str, bool) -> bool;

/// Everything in the request's folder but clutter, and the archive that is being written.
pub fn folder(request: &Request, is_clutter: IsClutter, report: &mut Report) -> Result<Found> {
    let top = request.folder.canonicalize();
    let top = top.map_err(|error| cannot_read(&request.folder, error))?;
    let mut wait = saves::Wait::new();
    let scan = loop {
        let mut scan = Scan {
            top: &top,
            outputs: destination::all_files_of(&places::resolve(&request.destination)),
            is_clutter,
            open_folders: Vec::new(),
            found: Found::default(),
            drafts: Vec::new(),
            clutter: Vec::new(),
        };
        scan.folder(&top, "")?;
        if wait.is_over(&top, &scan.found.folders, &scan.found.files)? {
            break scan;
        }
    };
    report.leave_out(&scan.drafts, "unfinished");
    report.warn_of(scan.drafts, Warning::Drafts);
    report.leave_out(&scan.clutter, "a backup or temporary file");
    report.warn_of(scan.clutter, Warning::Clutter);
    Ok(scan.found)
}

struct Scan<'a> {
    top: &'a Path,
    outputs: Vec<PathBuf>,
    is_clutter: IsClutter<'a>,
    /// The real paths of the folders that are being scanned.
    open_folders: Vec<PathBuf>,
    found: Found,
    /// What a killed pakfs left behind.
    drafts: Vec<String>,
    clutter: Vec<String>,
}

impl Scan<'_> {
    fn folder(&mut self, location: &Path, path: &str) -> Result<()> {
        if self.open_folders.iter().any(|open| open == location) {
            fail!(
                Unsupported,
                "{path}: this symbolic link leads to a folder that it is in; remove it"
            );
        }
        if self.open_folders.len() > limits::DEPTH {
            fail!(
                Unsupported,
                "{path}: folders are nested past the limit of 1,000 levels"
            );
        }
        if marks::has_opaque_attribute(location) {
            self.found.opaque_folders.push(path.to_owned());
        }
        let names = sorted_names(location).map_err(|error| cannot_read(location, error))?;

        self.open_folders.push(location.to_owned());
        let mut previous: Option<&str> = None;
        for name in &names {
            let Some((location, metadata)) = self.examine(location.join(name), path, name)? else {
                continue;
            };
            check_name(path, name, previous)?;
            previous = Some(name);
            self.add(location, &metadata, join(path, name))?;
        }
        self.open_folders.pop();
        Ok(())
    }

    /// Where an entry's content really is, or `None` if it is not to be packed.
    fn examine(
        &mut self,
        location: PathBuf,
        folder: &str,
        name: &str,
    ) -> Result<Option<(PathBuf, Metadata)>> {
        let path = join(folder, name);
        let metadata = places::unless_missing(location.symlink_metadata());
        let Some(metadata) = metadata.map_err(|error| Error::from(error).about(&path))? else {
            // Its folder has thereby changed, and will be scanned again.
            return Ok(None);
        };
        match marks::mark(name, &metadata) {
            Some(Mark::Whiteout(deleted)) => self.found.whiteouts.push(join(folder, deleted)),
            Some(Mark::Opaque) => self.found.opaque_folders.push(folder.to_owned()),
            None if self.outputs.contains(&location) || marks::is_own_file(&path) => {}
            None if draft::is_temporary_name(name) => self.drafts.push(path),
            None if (self.is_clutter)(&path, location.is_dir()) => self.clutter.push(path),
            None if metadata.is_symlink() => {
                return self.follow(&location).map_err(|error| error.about(path));
            }
            None => return Ok(Some((location, metadata))),
        }
        Ok(None)
    }

    /// A link is packed as what it leads to, if that is in the folder too.
    fn follow(&self, link: &Path) -> Result<Option<(PathBuf, Metadata)>> {
        let Ok(target) = link.canonicalize() else {
            fail!(Unsupported, "this symbolic link leads nowhere");
        };
        if !target.starts_with(self.top) {
            fail!(
                Unsupported,
                "this symbolic link leaves the folder; copy its target in, or remove it"
            );
        }
        let metadata = target.metadata()?;
        Ok((!self.outputs.contains(&target)).then_some((target, metadata)))
    }

    fn add(&mut self, location: PathBuf, metadata: &Metadata, path: String) -> Result<()> {
        let entries = self.found.files.len() + self.found.folders.len() + 1;
        limits::check_entries(entries as u64)?;
        if metadata.is_dir() {
            self.found.folders.push(path.clone());
            return self.folder(&location, &path);
        }
        if !metadata.is_file() {
            fail!(
                Unsupported,
                "{path}: an archive cannot hold a pipe, a socket or a device; remove it"
            );
        }
        let content = Content::Disk(DiskFile {
            location,
            size: metadata.len(),
            changed: places::changed_at(metadata),
        });
        self.found.files.push(InputFile { path, content });
        Ok(())
    }
}

fn cannot_read(folder: &Path, error: impl Into<Error>) -> Error {
    error
        .into()
        .about(format!("cannot read the folder {}", folder.display()))
}

/// Names that differ only in case end up side by side.
fn sorted_names(folder: &Path) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().into_string();
        let not_text = |name: std::ffi::OsString| {
            error!(
                Unsupported,
                "{}: the name is not UTF-8; rename it",
                name.display()
            )
        };
        found.push(name.map_err(not_text)?);
    }
    found.sort_by(|a, b| names::compare(a, b).then(a.cmp(b)));
    Ok(found)
}

fn check_name(folder: &str, name: &str, previous: Option<&str>) -> Result<()> {
    let as_read_back = names::clean(name, folder.is_empty());
    if name.contains('\\') || as_read_back.as_deref() != Some(name) {
        fail!(
            Unsupported,
            "{}: an archive cannot hold a backslash, a control character or a drive letter \
             in a name; rename it",
            join(folder, name)
        );
    }
    match previous {
        Some(previous) if names::compare(previous, name).is_eq() => fail!(
            Unsupported,
            "{}: it differs only in case from {previous}, and games ignore case; rename one",
            join(folder, name)
        ),
        _ => Ok(()),
    }
}
