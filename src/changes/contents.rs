//! The steps that change a file's bytes, its mode or its times.

use nix::errno::Errno;
use nix::sys::time::TimeSpec;

use super::disk;
use super::failure::Result;
use super::step::Step;
use super::store::Changes;
use super::table::{Number, Views};
use crate::volume::Kind;

/// The attributes to set. Each that is `None` stays as it is.
#[derive(Default)]
pub struct Update {
    pub size: Option<u64>,
    pub mode: Option<u32>,
    pub accessed: Option<TimeSpec>,
    pub modified: Option<TimeSpec>,
}

impl Changes {
    pub fn write(&self, number: Number, offset: u64, bytes: &[u8]) -> Result<()> {
        self.prepare_to_write(number, u64::MAX)?;
        let file = self.open_saved(number, true)?;
        Ok(disk::write(&file, offset, bytes)?)
    }

    pub fn update(&self, number: Number, update: &Update) -> Result<()> {
        if let Some(size) = update.size {
            self.prepare_to_write(number, size)?;
            let file = self.open_saved(number, true)?;
            disk::set_len(&file, size)?;
        }
        let has_times = update.accessed.is_some() || update.modified.is_some();
        if update.mode.is_none() && !has_times {
            return Ok(());
        }

        let kind = self.stat(number)?.kind;
        if self.unchanged(number).is_some() {
            let mut step = Step::begin(self)?;
            match kind {
                Kind::Folder => step.save_folder(number)?,
                _ => step.save_file(number, u64::MAX)?,
            }
        }
        let table = self.table();
        let handle = self.handle(&table, number)?;
        if let Some(mode) = update.mode {
            if kind == Kind::Link {
                return Err(Errno::EOPNOTSUPP.into());
            }
            // The mount is `nosuid`, but the folder itself may not be.
            handle.set_mode(mode & 0o777)?;
        }
        if has_times {
            let accessed = update.accessed.unwrap_or(TimeSpec::UTIME_OMIT);
            let modified = update.modified.unwrap_or(TimeSpec::UTIME_OMIT);
            handle.set_times(&accessed, &modified)?;
        }
        Ok(())
    }

    /// Waits until a file or a folder is on the disk.
    pub fn sync(&self, number: Number) -> Result<()> {
        if self.unchanged(number).is_none() {
            self.open_saved(number, false)?.sync_all()?;
        }
        Ok(())
    }

    /// Sees to it that a file is saved, with its first `keep` bytes, and that no view shows it.
    fn prepare_to_write(&self, number: Number, keep: u64) -> Result<()> {
        let copy_of = |changes: &Self| changes.table().nodes.get(&number).map(|node| node.copy_of);
        let was_written_before = copy_of(self) == Some(None);
        if was_written_before {
            return Ok(());
        }
        let mut step = Step::begin(self)?;
        step.save_file(number, keep)?;
        if let Some(Some(original)) = copy_of(self) {
            step.outdate_views(original, Views::Gone);
            self.table_mut().add_node(number, Kind::File).copy_of = None;
        }
        Ok(())
    }
}
