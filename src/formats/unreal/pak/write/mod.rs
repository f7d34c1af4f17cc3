//! Writes Unreal paks, versions 3 to 11, and with them the container of a game that has such.

mod data;
mod entry;
mod index;
mod mount_point;
mod naming;
mod packages;
mod style;
mod version;
mod warnings;

use crate::archive::Archive;
use crate::base::error::{Result, fail};
use crate::base::names;
use crate::formats::packing::installing::{Installation, NewMod};
use crate::formats::packing::{
    Capabilities, Compression, InputFile, Job, Maker, Output, Outputs, Writer,
};
use crate::formats::unreal::container_mod::{self, Sorted};
use crate::formats::unreal::maker;
use crate::formats::unreal::package::parts;
use crate::formats::unreal::pak::{self, Footer};
use crate::formats::{Files, ReadOptions};
use crate::tree::{Id, Tree};
use entry::Entry;
use index::Index;
use mount_point::MountPoint;
use version::PakVersion;

pub struct PakWriter;

impl Writer for PakWriter {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            name: "unreal",
            games: "Unreal Engine 4 and 5",
            versions: PakVersion::NAMES,
            codecs: &[Compression::Zlib],
            companions: &["utoc", "ucas"],
            mod_ending: "_P.pak",
            has_mount_point: true,
            // The game lays down the project's folder, and its Content or Config.
            fixed_levels: 2,
            ..Capabilities::USUAL
        }
    }

    fn writes(&self, archive: &Archive) -> bool {
        style::is_pak(archive) || style::is_container(archive)
    }

    fn is_patch_name(&self, name: &str) -> bool {
        style::is_patch_name(name)
    }

    fn maker(&self, archive: &Archive, archives: &[Archive]) -> Maker {
        maker::of(archive, archives)
    }

    fn stored_paths(&self, archive: &Archive, options: &ReadOptions) -> Result<Vec<Vec<u8>>> {
        if !style::is_pak(archive) {
            return Ok(Vec::new());
        }
        let Some(footer) = Footer::find(&archive.source)? else {
            return Ok(Vec::new());
        };
        let paths = pak::read(&archive.source, &footer, options)?.paths;
        let paths = paths.of_members();
        Ok(paths.into_iter().map(String::into_bytes).collect())
    }

    fn can_delete(&self, job: &Job) -> bool {
        style::version(job) >= PakVersion::DELETE_RECORDS
    }

    fn belonging_with(&self, tree: &Tree, path: &str) -> Vec<Id> {
        let files = parts::at_path(tree, path).into_iter();
        files.map(|(file, _)| file).collect()
    }

    fn restatements(&self, base: &dyn Files, files: &[InputFile]) -> Result<Vec<(String, Id)>> {
        container_mod::restatements(base, files)
    }

    fn companions(&self, job: &Job) -> &'static [&'static str] {
        match container_mod::game_of(job) {
            Some(_) => self.capabilities().companions,
            None => &[],
        }
    }

    fn check(&self, job: &Job) -> Result<()> {
        let Some(game) = container_mod::game_of(job) else {
            return packages::check(job);
        };
        container_mod::check(job, game)?;
        packages::check(&Sorted::new(job, game)?.pak)
    }

    fn installation(&self, job: &Job, new: &NewMod) -> Result<Installation> {
        naming::place_for(job, new).map(Installation::of_archive)
    }

    fn warnings(&self, job: &Job) -> Vec<String> {
        let sorted = container_mod::game_of(job).and_then(|game| Sorted::new(job, game).ok());
        warnings::all(job, sorted.as_ref().map_or(job, |sorted| &sorted.pak))
    }

    fn write(&self, job: &Job, outputs: &mut Outputs) -> Result<()> {
        let game = container_mod::game_of(job);
        let (Some(game), [utoc, ucas]) = (game, &mut outputs.companions[..]) else {
            return write_pak(job, &mut outputs.main);
        };
        let sorted = Sorted::new(job, game)?;
        outputs.warnings = container_mod::write(&sorted, game, utoc, ucas)?;
        write_pak(&sorted.pak, &mut outputs.main)
    }
}

fn write_pak(job: &Job, output: &mut Output) -> Result<()> {
    let version = style::version(job);
    let compresses = style::compresses(job);
    let mount_point = style::mount_point(job);
    let mut files: Vec<_> = job.top.all_files().collect();
    job.order_namesakes(&mut files, false);
    let paths = files.iter().map(|file| &file.path).chain(&job.deletions);
    let paths = paths_in_index(job, paths.map(String::as_str), &mount_point)?;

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

/// Changes to a base are under the game's paths, which include the mount point's folders.
fn paths_in_index<'j>(
    job: &'j Job,
    paths: impl Iterator<Item = &'j str>,
    mount_point: &MountPoint,
) -> Result<Vec<&'j str>> {
    if job.base.is_none() {
        return Ok(paths.collect());
    }
    let as_stored = |path| mount_point.strip(stored_path(job, path)?);
    let strip = |path| match mount_point.strip(path) {
        Some(rest) => Ok(as_stored(path).unwrap_or(rest)),
        None => fail!(
            Unsupported,
            "{path}: this path of the game lies outside the mount point {}",
            mount_point.text
        ),
    };
    paths.map(strip).collect()
}

/// How the base spells a path, without the `../` of its mount point.
fn stored_path<'j>(job: &'j Job, path: &str) -> Option<&'j str> {
    let mut stored = str::from_utf8(job.stored_path(path)?).ok()?;
    while let Some((first, rest)) = stored.split_once('/')
        && names::clean(first, true).is_none()
    {
        stored = rest;
    }
    Some(stored)
}
