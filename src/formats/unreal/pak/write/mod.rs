//! Writes Unreal paks, versions 3 to 11.

mod data;
mod entry;
mod index;
mod mount_point;
mod style;
mod version;
mod warnings;

use crate::archive::Archive;
use crate::base::error::{Result, fail};
use crate::base::text::strip_suffix;
use crate::formats::packing::{Job, Output, Traits, Writer};
use crate::formats::unreal::iostore;
use crate::formats::unreal::package::parts;
use crate::tree::{Id, Tree};
use entry::Entry;
use index::Index;
use mount_point::MountPoint;
use version::Version;

pub struct PakWriter;

impl Writer for PakWriter {
    fn traits(&self) -> &'static Traits {
        &Traits {
            name: "unreal",
            games: "Unreal Engine 4 and 5",
            versions: Version::NAMES,
            can_compress: true,
            has_mount_point: true,
            keeps_empty_folders: false,
            loads_patches: true,
            // The project, and its Content or Config.
            fixed_levels: 2,
        }
    }

    fn writes(&self, archive: &Archive) -> bool {
        archive.contents.description.format == "unreal"
    }

    fn is_patch_name(&self, name: &str) -> bool {
        strip_suffix(name, "_P.pak").is_some()
    }

    fn can_delete(&self, job: &Job) -> bool {
        style::version(job) >= Version::DELETE_RECORDS
    }

    fn belonging_with(&self, tree: &Tree, path: &str) -> Vec<Id> {
        let files = parts::at_path(tree, path).into_iter();
        files.map(|(file, _)| file).collect()
    }

    fn check_replaceable(&self, archive: &Archive) -> Result<()> {
        if is_container(archive) {
            fail!(
                Unsupported,
                "{} is an IoStore container: no pak can override what is in one, and pakfs \
                 writes none; retoc converts packages to and from containers",
                archive.name
            );
        }
        Ok(())
    }

    fn warnings(&self, job: &Job) -> Vec<String> {
        warnings::all(job)
    }

    fn write(&self, job: &Job, output: &mut Output) -> Result<()> {
        let version = style::version(job);
        let compresses = style::compresses(job);
        let mount_point = style::mount_point(job);
        let paths = paths_in_index(job, &mount_point)?;

        let files: Vec<_> = job.top.all_files().collect();
        let mut entries = if compresses {
            data::write_compressed(&files, version, output)?
        } else {
            data::write_plain(&files, version, output)?
        };
        entries.extend(job.deletions.iter().map(|_| Entry::deletion()));

        let index = Index {
            version,
            mount_point: &mount_point.text,
            names_zlib: compresses,
            entries: paths.into_iter().zip(entries).collect(),
        };
        index.write(output)
    }
}

/// Changes to a base are under the game's paths, which include the mount point's folders.
fn paths_in_index<'j>(job: &'j Job, mount_point: &MountPoint) -> Result<Vec<&'j str>> {
    if job.base.is_none() {
        return Ok(job.paths().collect());
    }
    let strip = |path| match mount_point.strip(path) {
        Some(rest) => Ok(rest),
        None => fail!(
            Unsupported,
            "{path}: this path of the game lies outside the mount point {}",
            mount_point.text
        ),
    };
    job.paths().map(strip).collect()
}

fn is_container(archive: &Archive) -> bool {
    archive.contents.description.format == iostore::NAME
}
