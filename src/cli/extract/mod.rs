//! `pakfs extract`

mod batches;
mod destination;
mod legacy;
mod metadata;

use std::ffi::OsStr;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use super::deps::{Actors, Needed};
use super::include::Include;
use super::reading::Archives;
use super::{Usage, output};
use crate::base::draft::{self, Draft};
use crate::base::error::Error;
use crate::base::text::counted;
use crate::base::threads;
use crate::formats::unreal::convert::OldForm;
use crate::formats::unreal::linker::Linker;
use crate::volume::{Item, Volume};
use batches::{Batch, SizedFile};
use destination::Destination;
use metadata::MetadataFile;

/// Copy files out of archives into a folder
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pakfs extract texture.pak --to textures --convert --include '*.png'
  pakfs extract ~/Games/Foo --to port --asset /Game/Maps/Port")]
pub struct Args {
    /// The folder to write into; it is created if it is missing
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    #[command(flatten)]
    include: Include,
    /// Only this Unreal asset and what it needs [repeatable]
    #[arg(long, value_name = "PATH")]
    asset: Vec<String>,
    #[command(flatten)]
    actors: Actors,
    /// Write the packages of IoStore containers as .uasset and .uexp, for asset editors
    #[arg(long)]
    legacy: bool,
    /// Overwrite files that exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    archives: Archives,
}

impl Args {
    pub fn run(self) -> Result<()> {
        if self.to.as_os_str() == "-" {
            let advice =
                "--to takes a folder; `pakfs cat ARCHIVE PATH` writes a file to standard output";
            bail!(Usage(advice.into()));
        }
        let volume = self.archives.volume()?;
        let needed = Needed::by(&volume, &self.asset, &self.actors)?;
        let batches = self.select(&volume, &needed)?;
        // Freeing its thousands of headers one by one would only delay the end of the program.
        let linker = ManuallyDrop::new(Linker::default());
        let old_form = self.legacy.then(|| legacy::old_form(&volume, &linker));
        let old_form = old_form.transpose()?.flatten();
        draft::remove_on_interrupt()?;
        let destination = Destination::open(&self.to, &volume, self.force)?;
        // So that a clash stops the command before it has written anything.
        for batch in &batches {
            destination.check(batch, self.legacy)?;
        }
        let is_everything = self.include.is_empty() && self.asset.is_empty();
        let metadata = MetadataFile::of(&volume, &self.to).filter(|_| is_everything);
        metadata.iter().try_for_each(|it| it.check(self.force))?;

        let bytes = output::total(batches.iter().map(|batch| batch.bytes));
        let extraction = Extraction {
            volume: &volume,
            destination,
            old_form,
            bar: output::progress("Extracting", bytes),
        };
        let extract = |batch| extraction.write_batch(batch);
        let unreadable = threads::try_map(&batches, volume.parallelism(), extract)?;
        let unreadable: usize = unreadable.into_iter().sum();
        extraction.old_form.iter().try_for_each(legacy::advise)?;
        metadata.iter().try_for_each(MetadataFile::write)?;
        if unreadable > 0 {
            let files = counted(unreadable, "file");
            bail!("{files} could not be read; all the others were extracted");
        }
        needed.check_complete()
    }

    fn select(&self, volume: &Volume, needed: &Needed) -> Result<Vec<Batch>> {
        let is_replaced =
            |path: &str, item| self.legacy && legacy::is_replaced_uexp(volume, item, path);
        if self.include.is_empty() && self.asset.is_empty() {
            return Ok(batches::select(volume, |path, item| {
                !is_replaced(path, item)
            })?);
        }
        let is_wanted = |path: &str, item: Item| {
            needed.files.contains(&item.id()) || self.include.matches(path)
        };
        // The two files of a converted package are of use only together.
        let is_uexp_wanted = |path: &str, item| {
            let uexp = self.legacy.then(|| legacy::uexp_of(volume, item, path));
            uexp.flatten()
                .is_some_and(|uexp| self.include.matches(&uexp))
        };
        let batches = batches::select(volume, |path, item| {
            (is_wanted(path, item) || is_uexp_wanted(path, item)) && !is_replaced(path, item)
        })?;
        if batches.is_empty() {
            let shows_views = self.archives.reading.convert;
            return Err(self.include.no_match(&volume.tree, shows_views));
        }
        Ok(batches)
    }
}

/// What the threads that copy files share.
struct Extraction<'a> {
    volume: &'a Volume,
    destination: Destination<'a>,
    old_form: Option<OldForm<'a>>,
    bar: ProgressBar,
}

impl Extraction<'_> {
    /// Gives the number of files that were left out because they can never be read.
    fn write_batch(&self, batch: &Batch) -> Result<usize> {
        let folder = self.destination.create(batch.folder)?;
        // A large file is downloaded ahead of its reader anyway, a window at a time.
        if batch.bytes <= batches::MAX_BYTES {
            let files = batch.files.iter().map(|file| file.item.id());
            self.volume.prefetch_files(files);
        }
        let mut unreadable = 0;
        for file in &batch.files {
            let Err(error) = self.write_file(file, folder.as_fd()) else {
                continue;
            };
            // Reading fails with an `Error` of ours, and writing with the system's.
            let Some(read_error) = error.downcast_ref::<Error>() else {
                let path = self.destination.path_of(file.item);
                return Err(error.context(format!("cannot write {}", path.display())));
            };
            if !read_error.is_permanent() {
                return Err(error);
            }
            output::report(&error);
            unreadable += 1;
        }
        Ok(unreadable)
    }

    fn write_file(&self, file: &SizedFile, folder: BorrowedFd) -> Result<()> {
        let name = self.volume.name(file.item);
        if let Some(old_form) = &self.old_form
            && let Some(uexp) = legacy::uexp_of(self.volume, file.item, &name)
        {
            let converted = old_form.files(file.item.id());
            let converted = converted.map_err(|fault| fault.about(self.volume.path(file.item)))?;
            for (name, bytes) in [&*name, &uexp].into_iter().zip(converted) {
                let mut draft = Draft::new(folder, 0o666)?;
                draft.file.write_all(&bytes)?;
                draft.publish(OsStr::new(name), self.destination.overwrites)?;
            }
            self.bar.inc(file.size);
            return Ok(());
        }
        let mut draft = Draft::new(folder, 0o666)?;
        let write = |piece: &[u8]| -> Result<()> {
            draft.file.write_all(piece)?;
            self.bar.inc(piece.len() as u64);
            Ok(())
        };
        self.volume.read_whole(file.item, file.size, write)?;
        draft.publish(OsStr::new(&*name), self.destination.overwrites)?;
        Ok(())
    }
}
