//! What is to be mounted, and whether an existing mount can serve for it or is to be replaced.

use std::path::PathBuf;

use anyhow::Result;

use super::records::Record;
use super::stamps::Stamps;
use super::table::{self, Mount};
use crate::base::{places, text};
use crate::changes::record::Game;
use crate::formats;
use crate::fuse;
use crate::pack::Installed;
use crate::source::Location;
use crate::volume::{self, Argument, Sources, Volume};

pub struct Request {
    pub arguments: Vec<Argument>,
    /// Without a mount point, a folder in `~/Paks` is chosen.
    pub mountpoint: Option<PathBuf>,
    /// Makes the mount writable. What is saved in it goes to this folder.
    pub changes: Option<PathBuf>,
    /// The files that the keys were read from, for the record of the changes.
    pub key_files: Vec<PathBuf>,
    /// The file that the mappings were read from, also for the record.
    pub mappings: Option<PathBuf>,
    pub volume: volume::Options,
    pub fuse: fuse::Options,
    pub verify: bool,
    pub reuse: Reuse,
}

/// What becomes of a mount of the same archives that exists already.
#[derive(Clone, Copy, PartialEq)]
pub enum Reuse {
    /// The existing mount is used if it has the same options.
    SameOptions,
    /// The existing mount is used if it has views, whatever its other options.
    AnyWithViews,
    /// A fresh mount takes its place.
    Replace,
}

impl Request {
    /// Opens the archives. With a folder of changes, the mod that was installed from it is left
    /// out, as `pack` leaves it out. A change that is undone would otherwise still show, and edits
    /// would build on files that they are not packed against.
    pub(super) fn sources(&self) -> Result<Sources> {
        let mut sources = Sources::open(&self.arguments, &self.volume)?;
        if let Some(folder) = self.changes.as_deref().filter(|folder| folder.is_dir()) {
            let installed = Installed::from(folder)?.locations();
            if !sources.are_all_among(&installed) {
                sources.take_out(&installed);
            }
        }
        Ok(sources)
    }

    /// Makes the record for this request, which has no mount point yet.
    pub(super) fn record(&self, sources: &Sources) -> Record {
        let arguments = self.arguments.iter().map(|argument| &argument.location);
        let changes = self.changes.as_deref().map(places::resolve);
        Record {
            pid: std::process::id(),
            arguments: arguments.map(Location::absolute).collect(),
            archives: sources.locations().map(Location::absolute).collect(),
            archives_fingerprint: sources.fingerprint(),
            options_fingerprint: self.options_fingerprint(),
            has_views: self.volume.convert,
            changes: changes.map(PathBuf::into_os_string),
            ..Record::default()
        }
    }

    /// Says how to read the same game again, from any working folder.
    pub(super) fn game(&self) -> Game {
        // A pipe, such as /dev/stdin, cannot be read again.
        let key_files = self.key_files.iter().filter(|file| file.is_file());
        let absolute = |file: &PathBuf| places::resolve(file).display().to_string();
        Game {
            archives: self.arguments.iter().map(Argument::absolute).collect(),
            encoding: self.volume.read.encoding.map(|it| it.to_string()),
            key_files: key_files.map(absolute).collect(),
            mappings: self
                .mappings
                .as_ref()
                .filter(|file| file.is_file())
                .map(absolute),
            no_merge: self.volume.no_merge,
            salvage: self.volume.read.salvage,
            skips_unreadable: self.volume.skips_unreadable,
        }
    }

    fn options_fingerprint(&self) -> String {
        let read = &self.volume.read;
        // A key in hex is tried as a text too, but is still the same key as its base64.
        let given_keys = if read.keys.is_empty() {
            &read.shortened_keys
        } else {
            &read.keys
        };
        let keys: Vec<_> = given_keys.iter().map(|key| key.0).collect();
        let options = (
            read.encoding,
            keys,
            read.salvage,
            self.volume.network,
            self.volume.convert,
            self.mappings.as_deref().map(places::resolve),
            self.volume.no_merge,
            self.fuse,
            self.verify,
        );
        text::fingerprint(format!("{options:?}"))
    }

    /// Reads the archives' tables, and notes in `record` how their files are now.
    pub(super) fn open(&self, sources: Sources, record: &mut Record) -> Result<Volume> {
        let arguments = self.arguments.iter().map(|argument| &argument.location);
        let locations = arguments.chain(sources.locations());
        record.stamps = Stamps::take(locations.filter_map(Location::path));
        let mappings = self.mappings.as_deref();
        record.stamps.add(mappings.filter(|file| file.is_file()));

        let mut volume = Volume::open(sources, &self.volume)?;
        // Only its table names the other files of an archive.
        let archives = volume.archives.iter();
        let parts = archives.flat_map(|archive| &archive.contents.parts);
        record
            .stamps
            .add(parts.filter_map(|part| part.location.path()));
        if self.verify {
            for archive in &mut volume.archives {
                archive.verify_before_reading();
            }
            let mut archives = volume.archives.iter();
            if archives.all(|archive| !archive.has_checksums()) {
                log::warn!("there is nothing to check: these archives store no hashes");
            }
        }
        if self.changes.is_some() {
            warn_unless_writable(&volume);
        }
        volume.prepare_views();
        Ok(volume)
    }

    /// Finds the mount point of a live mount that is just what was asked for.
    pub(super) fn find_existing(&self, wanted: &Record) -> Result<Option<PathBuf>> {
        let point = self.mountpoint.as_deref().map(places::resolve);
        for mount in table::own_mounts()? {
            let Some(record) = Record::of(&mount) else {
                continue;
            };
            let is_in_place = point.as_ref().is_none_or(|point| *point == mount.point);
            if is_in_place
                && will_do(&record, wanted, self.reuse)
                && !record.is_stale()
                && mount.is_on_top()?
                && mount.is_alive()
            {
                return Ok(Some(mount.point));
            }
        }
        Ok(None)
    }

    /// Finds the mount whose place a fresh one should take.
    pub(super) fn find_replaced(&self, wanted: &Record) -> Result<Option<Mount>> {
        if let Some(point) = &self.mountpoint {
            let mount = table::at(&places::resolve(point))?;
            return Ok(mount.filter(|mount| mount.is_pakfs));
        }
        let mut best = None;
        let mut best_likeness = None;
        for mount in table::own_mounts()? {
            let likeness = Record::of(&mount).and_then(|record| Likeness::of(&record, wanted));
            if likeness > best_likeness {
                best = Some(mount);
                best_likeness = likeness;
            }
        }
        Ok(best)
    }
}

/// Tells users before they put work into changes that no mod can be made of.
fn warn_unless_writable(volume: &Volume) {
    let is_written = |archive| formats::writers().any(|writer| writer.writes(archive));
    if let Some(first) = volume.archives.first()
        && !volume.archives.iter().any(is_written)
    {
        log::warn!(
            "{}: there is no writer for the format {}, so your changes are saved, but cannot be \
             packed for this game",
            first.name,
            first.contents.description.format
        );
    }
}

fn will_do(existing: &Record, wanted: &Record, reuse: Reuse) -> bool {
    let has_options = match reuse {
        Reuse::SameOptions => existing.options_fingerprint == wanted.options_fingerprint,
        Reuse::AnyWithViews => existing.has_views,
        Reuse::Replace => false,
    };
    has_options
        && existing.archives_fingerprint == wanted.archives_fingerprint
        && existing.changes == wanted.changes
}

/// How well a mount fits as the one to replace. An earlier field outweighs all later ones.
#[derive(Debug, PartialEq, PartialOrd)]
struct Likeness {
    same_changes: bool,
    same_arguments: bool,
    same_options: bool,
}

impl Likeness {
    /// Gives `None` if the existing mount is of other archives.
    fn of(existing: &Record, wanted: &Record) -> Option<Self> {
        let same_changes = existing.changes == wanted.changes;
        let holds_the_folder = same_changes && wanted.changes.is_some();
        if !holds_the_folder && existing.arguments.first() != wanted.arguments.first() {
            return None;
        }
        Some(Self {
            same_changes,
            same_arguments: existing.arguments == wanted.arguments,
            same_options: existing.options_fingerprint == wanted.options_fingerprint,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(arguments: &[&str], changes: Option<&str>) -> Record {
        Record {
            arguments: arguments.iter().map(|&name| name.into()).collect(),
            changes: changes.map(Into::into),
            has_views: true,
            ..Record::default()
        }
    }

    #[test]
    fn a_writable_mount_never_stands_in_for_another() {
        let plain = record(&["game"], None);
        let writable = record(&["game"], Some("mod"));
        assert!(will_do(&writable, &writable, Reuse::AnyWithViews));
        assert!(!will_do(&writable, &plain, Reuse::AnyWithViews));
        assert!(!will_do(&plain, &writable, Reuse::SameOptions));
        assert!(!will_do(&plain, &plain, Reuse::Replace));
    }

    #[test]
    fn the_mount_that_holds_the_changes_is_replaced_first() {
        let wanted = record(&["game", "patch"], Some("mod"));
        let likeness = |arguments, changes| Likeness::of(&record(arguments, changes), &wanted);
        assert!(likeness(&["other"], Some("mod")) > likeness(&["game", "patch"], None));
        assert!(likeness(&["game", "patch"], None) > likeness(&["game"], None));
        assert!(likeness(&["game"], None).is_some());
        assert_eq!(likeness(&["patch"], None), None);
    }
}
