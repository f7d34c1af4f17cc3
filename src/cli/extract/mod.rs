//! `pakfs extract`

mod batches;
mod destination;

use std::ffi::OsStr;
use std::io::Write;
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
use crate::volume::{Item, Volume};
use batches::{Batch, SizedFile};
use destination::Destination;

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
        draft::remove_on_interrupt()?;
        let destination = Destination::open(&self.to, &volume, self.force)?;
        // So that a clash stops the command before it has written anything.
        for batch in &batches {
            destination.check(batch)?;
        }

        let bytes = output::total(batches.iter().map(|batch| batch.bytes));
        let extraction = Extraction {
            volume: &volume,
            destination,
            bar: output::progress("Extracting", bytes),
        };
        let extract = |batch| extraction.write_batch(batch);
        let unreadable = threads::try_map(&batches, volume.parallelism(), extract)?;
        let unreadable: usize = unreadable.into_iter().sum();
        if unreadable > 0 {
            let files = counted(unreadable, "file");
            bail!("{files} could not be read; all the others were extracted");
        }
        needed.check_complete()
    }

    fn select(&self, volume: &Volume, needed: &Needed) -> Result<Vec<Batch>> {
        if self.include.is_empty() && self.asset.is_empty() {
            return Ok(batches::select(volume, |_, _| true)?);
        }
        let is_wanted = |path: &str, item: Item| {
            needed.files.contains(&item.id()) || self.include.matches(path)
        };
        let batches = batches::select(volume, is_wanted)?;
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
    bar: ProgressBar,
}

impl Extraction<'_> {
    /// Gives the number of files that were left out because they can never be read.
    fn write_batch(&self, batch: &Batch) -> Result<usize> {
        let folder = self.destination.create(batch.folder)?;
        // A large file is downloaded ahead of its reader anyway, a window at a time.
        if batch.bytes <= batches::MOST_BYTES {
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
        let mut draft = Draft::new(folder, 0o666)?;
        let write = |piece: &[u8]| -> Result<()> {
            draft.file.write_all(piece)?;
            self.bar.inc(piece.len() as u64);
            Ok(())
        };
        self.volume.read_whole(file.item, file.size, write)?;
        let name = self.volume.name(file.item);
        draft.publish(OsStr::new(&*name), self.destination.overwrites)?;
        Ok(())
    }
}
