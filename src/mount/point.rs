//! Choosing a mount point, and getting it ready.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail};

use super::kernel;
use super::records::{self, Record, Records};
use super::refusal::Reason;
use super::table::{self, Mount};
use crate::base::{names, places};
use crate::formats::has_archive_extension;
use crate::source::Location;
use crate::source::remote::disk;
use crate::volume::Argument;

/// Whether the last of several arguments to `mount` is the mount point, and not an archive.
pub fn is_mountpoint_argument(argument: &OsStr) -> Result<bool> {
    let argument = Argument::parse(argument)?;
    let path = match &argument.location {
        Location::Path(path) if !argument.is_list => path,
        _ => return Ok(false),
    };
    let resolved = places::resolve(path);
    // The folder is looked at before the mount table, so that one of the two shows a mount that
    // starts or ends meanwhile.
    let is_free = match fs::read_dir(&resolved) {
        Ok(mut entries) => entries.next().is_none(),
        Err(cause) => {
            let is_missing = cause.kind() == io::ErrorKind::NotFound || !resolved.exists();
            is_missing && !has_archive_extension(path)
        }
    };
    Ok(is_free || table::at(&resolved)?.is_some_and(|mount| mount.is_pakfs))
}

/// Gives the folder for the mounts that were given no mount point.
pub(super) fn default_folder() -> io::Result<PathBuf> {
    Ok(places::resolve(&places::home()?.join("Paks")))
}

/// Checks the resolved path that is `wanted`, or else finds one that is named after the archives.
pub(super) fn choose(
    wanted: Option<PathBuf>,
    arguments: &[Argument],
    records: &Records,
) -> Result<PathBuf> {
    let Some(point) = wanted else {
        let first = arguments.first().context("no archive was given")?;
        return first_free(&first.location.stem(), records);
    };
    check_unoccupied(&point, records)?;
    if point.is_file() {
        let shown = point.display();
        let message = format!("{shown}: a file cannot be a mount point");
        bail!(Reason::PointIsFile.with(message));
    }
    check_covers_nothing_needed(&point)?;
    Ok(point)
}

/// Gives `~/Paks/STEM`, numbered if that is taken.
fn first_free(stem: &str, records: &Records) -> Result<PathBuf> {
    let folder = default_folder()?;
    let mut point = folder.join(stem);
    let mut number = 1;
    while clear_dead_mounts(&point, records)?.is_some() || !is_missing_or_empty(&point) {
        number += 1;
        point = folder.join(names::numbered(stem, number));
    }
    Ok(point)
}

fn is_missing_or_empty(path: &Path) -> bool {
    if path.is_symlink() {
        return false;
    }
    !path.exists() || fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
}

fn check_unoccupied(point: &Path, records: &Records) -> Result<()> {
    let Some(mount) = clear_dead_mounts(point, records)? else {
        return Ok(());
    };
    let shown = point.display();
    if mount.is_pakfs {
        let arguments = Record::of(&mount).map(|record| record.arguments.join(", "));
        let message = format!(
            "{shown}: {} is already mounted there, and not with these archives and options; unmount it, or choose another folder",
            arguments.unwrap_or(mount.source)
        );
        bail!(Reason::AlreadyMounted.with(message));
    }
    // systemd puts a trigger on the mount point of an automount, which is meant to be covered.
    if !mount.is_autofs {
        bail!("{shown}: another file system is already mounted there; choose another folder");
    }
    Ok(())
}

/// Refuses a mount point above the daemon's own files, since it would wait on itself for good.
fn check_covers_nothing_needed(point: &Path) -> Result<()> {
    for folder in [records::folder(), disk::location()].into_iter().flatten() {
        let folder = places::resolve(&folder);
        if folder.starts_with(point) {
            bail!(
                "{}: a mount there would cover {}, which pakfs needs; choose another folder",
                point.display(),
                folder.display()
            );
        }
    }
    Ok(())
}

/// Clears dead mounts of ours from `point`, and gives what is still mounted there.
pub(super) fn clear_dead_mounts(point: &Path, records: &Records) -> Result<Option<Mount>> {
    while let Some(mount) = table::at(point)? {
        if !mount.is_pakfs || mount.is_alive() {
            return Ok(Some(mount));
        }
        let record = Record::of(&mount);
        kernel::detach(&mount)?;
        if let Some(record) = record {
            records.remove(&record);
        }
    }
    Ok(None)
}

/// Gives the folders from `point` upwards that exist only for mounts, deepest first.
pub(super) fn folders_to_remove_later(point: &Path, records: &Records) -> Vec<OsString> {
    let missing = places::missing_folders(point);
    let mut for_mounts: Vec<OsString> = missing.into_iter().map(OsString::from).collect();
    // The last of the mounts that share a folder such as ~/Paks is the one that can remove it.
    for record in records.all() {
        if record.point() != point || record.has_its_folder() {
            for_mounts.extend(record.created);
        }
    }
    point
        .ancestors()
        .map(OsString::from)
        .take_while(|folder| for_mounts.contains(folder))
        .collect()
}

pub(super) fn create(point: &Path) -> Result<()> {
    fs::create_dir_all(point).with_context(|| {
        format!(
            "cannot create the mount point {}; choose a folder in your home",
            point.display()
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_point_is_empty_or_missing_and_not_named_like_an_archive() {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("empty.pak")).unwrap();
        fs::write(home.path().join("file"), "").unwrap();
        let is_point = |name| is_mountpoint_argument(home.path().join(name).as_os_str()).unwrap();
        for name in ["empty.pak", "missing", "missing/deep", "game-1.06"] {
            assert!(is_point(name), "{name}");
        }
        for name in [".", "file", "typo.PAK"] {
            assert!(!is_point(name), "{name}");
        }
        assert!(!is_mountpoint_argument("@missing".as_ref()).unwrap());
    }
}
