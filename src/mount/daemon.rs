//! The process that mounts a volume, serves it, and tidies up after it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use anyhow::{Context, Result, anyhow};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::claim::{self, Claim};
use super::records::{Record, Records};
use super::refusal::Reason;
use super::request::{Request, Reuse};
use super::{kernel, point, table, unmount};
use crate::base::{places, process};
use crate::changes::{Changes, Modes};
use crate::fuse::{self, Connection};
use crate::volume::Volume;

/// Mounts, or finds the mount that was asked for, and tells `ready` where it is.
/// With a mount of its own, it returns when that has ended.
pub fn run(request: &Request, ready: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let sources = request.sources()?;
    let mut record = request.record(&sources);
    // A caller that wants to see each archive needs the tables read, mounted or not.
    if request.volume.on_open.is_none()
        && let Some(existing) = request.find_existing(&record)?
    {
        return ready(&existing);
    }
    let mut wanted_point = request.mountpoint.as_deref().map(places::resolve);
    if let Some(folder) = record.changes() {
        claim::check(folder, wanted_point.as_deref(), &record.archives)?;
    }
    let volume = request.open(sources, &mut record)?;

    // The old mount goes only now, so that it stays if the archives cannot be read.
    if request.reuse == Reuse::Replace
        && let Some(point) = unmount_replaced(request, &record)?
    {
        wanted_point = Some(point);
    }

    let records = Records::lock()?;
    // Another process may have got there while the tables were being read.
    if let Some(existing) = request.find_existing(&record)? {
        drop(records);
        return ready(&existing);
    }
    records.remove_abandoned()?;
    let point = point::choose(wanted_point, &request.arguments, &records)?;
    record.point = point.clone().into();

    let (end, ended) = mpsc::channel();
    end_on_signals(end.clone())?;
    let mut daemon = Daemon {
        record,
        volume: Arc::new(volume),
        end,
        connection: None,
        changes: None,
    };
    let mut outcome = daemon.mount(request, &records);
    drop(records);
    if outcome.is_ok() {
        process::release_free_memory();
        outcome = ready(&point).and_then(|()| ended.recv()?);
    }
    outcome.and(daemon.finish())
}

/// Gives the place where the replaced mount was, if there was one.
fn unmount_replaced(request: &Request, wanted: &Record) -> Result<Option<PathBuf>> {
    let Some(old) = request.find_replaced(wanted)? else {
        return Ok(None);
    };
    if let Some(folder) = wanted.changes() {
        claim::check(folder, Some(&old.point), &wanted.archives)?;
    }
    // Programs may go on reading from the old mount. But if they could still save in it, it
    // would keep its folder of changes from the new one.
    let is_writable = Record::of(&old).is_some_and(|record| record.changes.is_some());
    // The error becomes plain text, so that it does not get the advice to use `--lazy`.
    unmount::unmount(&old, !is_writable).map_err(|cause| anyhow!("cannot replace {cause:#}"))?;
    Ok(Some(old.point))
}

fn end_on_signals(end: Sender<Result<()>>) -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    thread::spawn(move || {
        for _ in signals.forever() {
            let _ = end.send(Ok(()));
        }
    });
    Ok(())
}

/// A mount in the making, or one that is served. The optional parts appear as mounting goes on.
struct Daemon {
    record: Record,
    volume: Arc<Volume>,
    /// Any thread ends the mount by sending its outcome here.
    end: Sender<Result<()>>,
    connection: Option<Connection>,
    changes: Option<(Arc<Changes>, Claim)>,
}

impl Daemon {
    fn mount(&mut self, request: &Request, records: &Records) -> Result<()> {
        let options = request.fuse;
        let point = self.record.point().to_owned();
        self.record.created = point::folders_to_remove_later(&point, records);
        // The record comes first, so that whatever a `kill -9` leaves behind can be found.
        records.write(&self.record)?;
        point::create(&point)?;
        self.record.stamp_folder();

        if let Some(folder) = self.record.changes() {
            self.changes = Some(self.open_changes(folder, options, records)?);
        }
        self.record.device = self.serve(&point, options)?;
        if let Some((changes, claim)) = &mut self.changes {
            claim.keep_folder();
            changes.begin(request.game());
        }
        if options.no_follow {
            kernel::forbid_following_links(&point, options, self.changes.is_some());
        }
        records.write(&self.record)
    }

    /// Mounts the volume, and answers the kernel on other threads. Gives the mount's device.
    fn serve(&mut self, point: &Path, options: fuse::Options) -> Result<String> {
        let source = self.record.arguments.first().map_or("", String::as_str);
        let changes = self
            .changes
            .as_ref()
            .map(|(changes, _)| Arc::clone(changes));
        let session = kernel::mount(Arc::clone(&self.volume), changes, point, source, options)?;
        let mount = table::at(point)?.context("the new mount is not in the mount table")?;
        self.connection = Some(session.connection());

        let device = mount.device.clone();
        let end = self.end.clone();
        thread::spawn(move || {
            let outcome = session.serve(device);
            end.send(outcome.context("the connection to the kernel failed"))
        });
        Ok(mount.device)
    }

    fn open_changes(
        &self,
        folder: &Path,
        options: fuse::Options,
        records: &Records,
    ) -> Result<(Arc<Changes>, Claim)> {
        claim::check(folder, Some(self.record.point()), &self.record.archives)?;
        self.refuse_shared_changes(folder, records)?;
        let claim = Claim::take(folder)?;
        let modes = Modes {
            file: options.file_mode.into(),
            folder: options.folder_mode.into(),
        };
        let changes = Changes::open(Arc::clone(&self.volume), folder, modes)?;
        Ok((Arc::new(changes), claim))
    }

    /// The folder's own lock guards against the same, but cannot name the other mount or see one
    /// that uses a subfolder.
    fn refuse_shared_changes(&self, folder: &Path, records: &Records) -> Result<()> {
        for other in records.all() {
            let Some(theirs) = other.changes() else {
                continue;
            };
            let overlaps = theirs.starts_with(folder) || folder.starts_with(theirs);
            if !overlaps || other.pid == self.record.pid {
                continue;
            }
            if point::clear_dead_mounts(other.point(), records)?.is_some() {
                let message = format!(
                    "{}: the mount at {} already saves its changes there; unmount it, or choose another folder",
                    theirs.display(),
                    other.point().display()
                );
                return Err(Reason::AlreadyMounted.with(message).into());
            }
        }
        Ok(())
    }

    /// Unmounts, even while busy, and tidies up.
    fn finish(mut self) -> Result<()> {
        // The folder is given up before the records are locked, since a new mount may hold those
        // while it waits for the folder.
        if let Some((changes, _claim)) = self.changes.take()
            && self.connection.is_some()
        {
            changes.close();
        }
        let records = Records::lock();
        for mount in table::own_mounts()? {
            // The kernel reuses device numbers, so a mount that looks like ours may be a newer one.
            let is_connected = self.connection.as_ref().is_some_and(Connection::is_open);
            if is_connected && self.record.describes(&mount) {
                kernel::detach(&mount)?;
            }
        }
        records?.remove(&self.record);
        Ok(())
    }
}
