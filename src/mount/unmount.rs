//! Taking a mount down from outside its daemon.

use std::ffi::OsStr;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::kernel::{self, Unmounted};
use super::point;
use super::records::{self, Record, Records};
use super::refusal::Reason;
use super::table::{self, Mount};
use crate::base::{places, process};
use crate::source::Location;
use crate::volume::Argument;

/// A busy mount is tried again for this long, which is about how long desktops probe a new one.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// The mounts that a mount point, an ARCHIVE, or the name of a folder in `~/Paks` stands for.
pub fn find_mounts(target: &OsStr) -> Result<Vec<Mount>> {
    let location = Argument::parse(target)?.location;
    let mut there = None;
    if let Location::Path(path) = &location {
        there = table::at(&places::resolve(path))?;
    }
    if let Some(mount) = there.take_if(|mount| mount.is_pakfs) {
        return Ok(vec![mount]);
    }

    let archive = location.absolute();
    let mut mounts = table::own_mounts()?;
    mounts.retain(|mount| shows(mount, &archive));
    if !mounts.is_empty() {
        return Ok(mounts);
    }

    if there.is_some() {
        bail!(
            "{}: not a pakfs mount, so it is left alone",
            location.shown()
        );
    }
    match in_default_folder(target)? {
        Some(mount) => Ok(vec![mount]),
        None => bail!(Reason::NotMounted.with(format!("{}: not mounted", location.shown()))),
    }
}

fn shows(mount: &Mount, archive: &String) -> bool {
    let Some(record) = Record::of(mount) else {
        return mount.source == *archive;
    };
    record.arguments.contains(archive) || record.archives.contains(archive)
}

fn in_default_folder(name: &OsStr) -> Result<Option<Mount>> {
    let Ok(folder) = point::default_folder() else {
        return Ok(None);
    };
    let mount = table::at(&folder.join(name))?;
    Ok(mount.filter(|mount| mount.is_pakfs))
}

/// Removes what killed daemons have left, if they have left no mount.
pub fn clear_leftovers() -> Result<()> {
    if records::folder().is_ok_and(|folder| folder.exists()) {
        Records::lock()?.remove_abandoned()?;
    }
    Ok(())
}

/// A `lazy` unmount succeeds even while programs use the mount.
pub fn unmount(mount: &Mount, lazy: bool) -> Result<()> {
    let record = Record::of(mount);
    // Whoever still holds a dead mount gets nothing from it anyway.
    let is_dead = !mount.is_alive();
    if is_dead && let Some(record) = &record {
        wait_for_end(record.pid);
    }

    let deadline = Instant::now() + LONGEST_WAIT;
    while let Unmounted::No { reason } = try_once(mount, record.as_ref(), lazy || is_dead)? {
        if Instant::now() > deadline {
            return Err(explain_refusal(&mount.point, &reason));
        }
        thread::sleep(Duration::from_millis(50));
    }
    // The daemon closes the archives when it ends. A script may then go on to delete the archive, or to unmount the disk that it is on.
    if !lazy && let Some(record) = &record {
        wait_for_end(record.pid);
    }
    Ok(())
}

fn try_once(mount: &Mount, record: Option<&Record>, lazy: bool) -> Result<Unmounted> {
    let records = Records::lock()?;
    let outcome = kernel::unmount(mount, lazy)?;
    if let (Unmounted::Yes, Some(record)) = (&outcome, record) {
        records.remove(record);
    }
    Ok(outcome)
}

fn wait_for_end(daemon: u32) {
    let deadline = Instant::now() + LONGEST_WAIT;
    while process::is_running(daemon) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(1));
    }
}

fn explain_refusal(point: &Path, reason: &str) -> anyhow::Error {
    let users = process::users_of(point);
    let shown = point.display();
    let message = if users.is_empty() {
        format!(
            "{shown}: cannot unmount ({reason}); if another user's program or another mount keeps it busy, close that and try again"
        )
    } else {
        let users = users.join(", ");
        format!("{shown}: busy, in use by {users}; close that and try again")
    };
    Reason::Busy.with(message).into()
}
