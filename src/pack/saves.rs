//! Waits for the editors that are saving in a folder, so that no half of a save is packed.
//!
//! A file that changes after the scan is refused when it is read. But an editor may pause with half
//! of a file written, or between deleting a file and making it anew. So a scan counts only if no
//! program has one of its files open for writing, and nothing in it had changed for a moment.

use std::collections::HashMap;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use procfs::process::{FDPermissions, FDTarget, all_processes};
use rustix::fs::{AtFlags, CWD, StatxFlags, statx};

use crate::base::error::{Result, fail};
use crate::base::names::folded;
use crate::base::places;
use crate::formats::packing::{Content, DiskFile, InputFile, name};

/// This outlasts the gap between two calls of one save, and a tick of the file system's clock.
const MOMENT: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub struct Wait {
    scan_began: SystemTime,
    /// It is set after the first scan, which may itself take longer.
    deadline: Option<Instant>,
}

impl Wait {
    pub fn new() -> Self {
        Self {
            scan_began: SystemTime::now(),
            deadline: None,
        }
    }

    /// Tells whether what a scan has found counts. If not, it is now time for another scan.
    pub fn is_over(&mut self, top: &Path, folders: &[String], files: &[InputFile]) -> Result<bool> {
        let files = Vec::from_iter(files.iter().filter_map(on_disk));
        let save = open_for_writing(&files).or_else(|| self.recent_change(top, folders, &files));
        let Some(save) = save else {
            return Ok(true);
        };
        let now = Instant::now();
        if now > *self.deadline.get_or_insert(now + LONGEST_WAIT) {
            fail!(Io, "{save}; pack again once it is saved and closed");
        }
        thread::sleep(MOMENT);
        self.scan_began = SystemTime::now();
        Ok(false)
    }

    fn recent_change(&self, top: &Path, folders: &[String], files: &[&DiskFile]) -> Option<String> {
        // A time in the future is from another machine's clock, and tells nothing.
        let is_recent = |time| self.scan_began - MOMENT < time && time <= SystemTime::now();
        let has_changed = |path: &Path| match path.metadata() {
            Ok(metadata) => is_recent(places::changed_at(&metadata)),
            Err(_) => true,
        };
        // The save that was waited for may have ended just after the scan.
        let has_waited = self.deadline.is_some();
        let file = files
            .iter()
            .find(|file| is_recent(file.changed) || (has_waited && has_changed(&file.location)));
        let below = folders.iter().map(|folder| top.join(folder));
        let mut folders = below.chain([top.to_owned()]);
        let changed = match file {
            Some(file) => file.location.clone(),
            None => folders.find(|folder| has_changed(folder))?,
        };
        Some(format!("{}: it keeps changing", changed.display()))
    }
}

fn on_disk<'a>(file: &'a InputFile) -> Option<&'a DiskFile> {
    match &file.content {
        Content::Disk(file) => Some(file),
        _ => None,
    }
}

/// A program that saves through a mount has the file under another path, and on another device.
/// So an open file is recognised by its name and its time.
fn open_for_writing(files: &[&DiskFile]) -> Option<String> {
    let key = |path: &Path| folded(name(&path.to_string_lossy()));
    let mut by_name: HashMap<String, Vec<&DiskFile>> = HashMap::new();
    for file in files {
        by_name.entry(key(&file.location)).or_default().push(file);
    }
    // Processes end meanwhile, and those of other users cannot be looked into.
    for process in all_processes().into_iter().flatten().flatten() {
        for open in process.fd().into_iter().flatten().flatten() {
            if let FDTarget::Path(path) = &open.target
                && open.mode().contains(FDPermissions::WRITE)
                && let Some(namesakes) = by_name.get(&key(path))
                && let Some(changed) = changed_at(process.pid, open.fd)
                && let Some(file) = namesakes.iter().find(|file| file.changed == changed)
                && let Ok(writer) = process.stat()
            {
                let path = file.location.display();
                let (program, pid) = (writer.comm, writer.pid);
                return Some(format!("{path}: {program} (pid {pid}) is writing to it"));
            }
        }
    }
    None
}

/// The file system is asked, since what the kernel remembers of a mount may lag behind a write.
fn changed_at(pid: i32, descriptor: i32) -> Option<SystemTime> {
    let path = format!("/proc/{pid}/fd/{descriptor}");
    let status = statx(CWD, path, AtFlags::STATX_FORCE_SYNC, StatxFlags::CTIME).ok()?;
    let time = status.stx_ctime;
    Some(SystemTime::UNIX_EPOCH + Duration::new(time.tv_sec.try_into().ok()?, time.tv_nsec))
}
