//! Finds the files to pack, and refuses what no archive could give back as it is.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use crate::base::{draft, limits, names, places};
use crate::changes::marks::{self, Mark};
use crate::formats::packing::{Content, DiskFile, InputFile, join};

/// What is in a folder. Each path counts from its top.
#[derive(Default)]
pub struct Found {
    pub files: Vec<InputFile<'static>>,
    pub folders: Vec<String>,
    /// The files and folders that an overlay marks as deleted.
    pub whiteouts: Vec<String>,
    /// The folders that an overlay marks as made anew.
    pub opaque_folders: Vec<String>,
    /// What a killed pakfs left behind.
    pub drafts: Vec<String>,
    pub unwanted: Vec<String>,
}

/// Everything under `top` but the file `output`, and the paths that are unwanted.
pub fn folder(top: &Path, output: &Path, is_unwanted: &dyn Fn(&str) -> bool) -> Result<Found> {
    let top = top.canonicalize().with_context(|| cannot_read(top))?;
    let mut scan = Scan {
        top: &top,
        output: places::resolve(output),
        is_unwanted,
        open_folders: Vec::new(),
        found: Found::default(),
    };
    scan.folder(&top, "")?;
    Ok(scan.found)
}

struct Scan<'a> {
    top: &'a Path,
    output: PathBuf,
    is_unwanted: &'a dyn Fn(&str) -> bool,
    /// The real paths of the folders that are being scanned.
    open_folders: Vec<PathBuf>,
    found: Found,
}

impl Scan<'_> {
    fn folder(&mut self, location: &Path, path: &str) -> Result<()> {
        if self.open_folders.iter().any(|open| open == location) {
            bail!("{path}: this symbolic link leads to a folder that it is in; remove it");
        }
        if self.open_folders.len() > limits::DEPTH {
            bail!("{path}: folders are nested past the limit of 1,000 levels");
        }
        if marks::has_opaque_attribute(location) {
            self.found.opaque_folders.push(path.to_owned());
        }
        let names = sorted_names(location).with_context(|| cannot_read(location))?;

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
        let metadata = location.symlink_metadata().with_context(|| path.clone())?;
        match marks::mark(name, &metadata) {
            Some(Mark::Whiteout(deleted)) => self.found.whiteouts.push(join(folder, deleted)),
            Some(Mark::Opaque) => self.found.opaque_folders.push(folder.to_owned()),
            None if location == self.output || marks::is_own_file(&path) => {}
            None if draft::is_temporary_name(name) => self.found.drafts.push(path),
            None if (self.is_unwanted)(&path) => self.found.unwanted.push(path),
            None if metadata.is_symlink() => return self.follow(&location).context(path),
            None => return Ok(Some((location, metadata))),
        }
        Ok(None)
    }

    /// A link is packed as what it leads to, if that is in the folder too.
    fn follow(&self, link: &Path) -> Result<Option<(PathBuf, Metadata)>> {
        let target = link.canonicalize();
        let target = target.context("this symbolic link leads nowhere")?;
        if !target.starts_with(self.top) {
            bail!("this symbolic link leaves the folder; copy its target in, or remove it");
        }
        let metadata = target.metadata()?;
        Ok((target != self.output).then_some((target, metadata)))
    }

    fn add(&mut self, location: PathBuf, metadata: &Metadata, path: String) -> Result<()> {
        let entries = self.found.files.len() + self.found.folders.len() + 1;
        limits::check_entries(entries as u64)?;
        if metadata.is_dir() {
            self.found.folders.push(path.clone());
            return self.folder(&location, &path);
        }
        if !metadata.is_file() {
            bail!("{path}: an archive cannot hold a pipe, a socket or a device; remove it");
        }
        let content = Content::Disk(DiskFile {
            location,
            size: metadata.len(),
            modified: metadata.modified()?,
        });
        self.found.files.push(InputFile { path, content });
        Ok(())
    }
}

fn cannot_read(folder: &Path) -> String {
    format!("cannot read the folder {}", folder.display())
}

/// Names that differ only in case end up side by side.
fn sorted_names(folder: &Path) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().into_string();
        let not_text = |name: std::ffi::OsString| {
            anyhow!("{}: the name is not UTF-8; rename it", name.display())
        };
        found.push(name.map_err(not_text)?);
    }
    found.sort_by(|a, b| names::compare(a, b).then(a.cmp(b)));
    Ok(found)
}

fn check_name(folder: &str, name: &str, previous: Option<&str>) -> Result<()> {
    let as_read_back = names::clean(name, folder.is_empty());
    if name.contains('\\') || as_read_back.as_deref() != Some(name) {
        bail!(
            "{}: an archive cannot hold a backslash, a control character or a drive letter \
             in a name; rename it",
            join(folder, name)
        );
    }
    match previous {
        Some(previous) if names::compare(previous, name).is_eq() => bail!(
            "{}: it differs only in case from {previous}, and games ignore case; rename one",
            join(folder, name)
        ),
        _ => Ok(()),
    }
}
