//! The record while a mount adds to it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::disk;
use super::marks::JOURNAL;
use super::record::{self, Note, Record};
use crate::base::error::Result;
use crate::base::places;

pub struct Journal {
    folder: PathBuf,
    /// The record with every note so far.
    pub record: Record,
    /// The journal's file and the end of its last whole line, from the first note on.
    file: Option<(File, u64)>,
}

impl Journal {
    pub fn new(folder: &Path, record: Record) -> Self {
        Self {
            folder: folder.to_owned(),
            record,
            file: None,
        }
    }

    /// A line that fails halfway has no newline, so nobody reads it, and the next one overwrites it.
    pub fn add(&mut self, note: Note) -> io::Result<()> {
        let mut line = serde_json::to_vec(&note)?;
        line.push(b'\n');
        let (file, end) = match &mut self.file {
            Some(open) => open,
            closed => closed.insert(open(&self.folder.join(JOURNAL))?),
        };
        disk::write(file, *end, &line)?;
        *end += line.len() as u64;
        self.record.apply(note);
        Ok(())
    }

    /// Writes the whole record if it has changed, and removes the journal's file.
    pub fn fold(&mut self) -> Result<()> {
        // A `pack` may have written to the record since it was loaded.
        let stored = Record::load(&self.folder)?;
        if let Some(stored) = &stored {
            self.record.installed.clone_from(&stored.installed);
            self.record.installed_from = stored.installed_from.clone();
        }
        let path = self.folder.join(JOURNAL);
        if path.exists() || stored.as_ref() != Some(&self.record) {
            self.record.save(&self.folder)?;
            self.file = None;
            places::unless_missing(disk::remove_file(&path))?;
        }
        Ok(())
    }
}

fn open(path: &Path) -> io::Result<(File, u64)> {
    let earlier = places::unless_missing(fs::read(path))?.unwrap_or_default();
    let end = record::whole_lines(&earlier).len() as u64;
    Ok((disk::open_or_create(path)?, end))
}
