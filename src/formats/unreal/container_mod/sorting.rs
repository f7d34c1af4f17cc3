//! Which of a mod's files go into its container, and which into its pak.

use std::collections::BTreeMap;

use crate::base::error::{Result, fail};
use crate::base::names;
use crate::base::text::strip_suffix;
use crate::formats::Files;
use crate::formats::packing::{Content, InputFile, Job, Maker};
use crate::formats::unreal::iostore::{container_of, is_in_container};
use crate::formats::unreal::maker;
use crate::formats::unreal::package::parts::{self, Part};
use crate::tree::Id;

/// The files of one package that the mod has.
pub type PackageFiles<'j, 'a> = BTreeMap<Part, &'j InputFile<'a>>;

pub struct Sorted<'j, 'a> {
    pub packages: Vec<PackageFiles<'j, 'a>>,
    /// The files that replace other chunks of the game, such as a library of shaders.
    pub other_chunks: Vec<(Id, &'j InputFile<'a>)>,
    /// What is left for the pak.
    pub pak: Job<'a>,
}

/// The job's base, if that is a game with containers.
pub fn game_of<'a>(job: &Job<'a>) -> Option<&'a dyn Files> {
    let is_container = |archive| container_of(archive).is_some();
    job.base
        .filter(|base| base.archives().iter().any(is_container))
}

/// Refuses what can be told by names alone.
pub fn check(job: &Job, base: &dyn Files) -> Result<()> {
    if job.is_whole {
        fail!(
            Unsupported,
            "the game has IoStore containers, which pakfs can add to but cannot replace; make a patch"
        );
    }
    let name = job.file_name();
    let Some(stem) = strip_suffix(&name, ".pak") else {
        fail!(
            Unsupported,
            "{name}: the game finds a container by its pak, so end the name in _P.pak; the .utoc and \
             the .ucas are written beside it"
        );
    };
    let table = job.folder().join(format!("{stem}.utoc"));
    for archive in base.archives() {
        if archive.source.location.absolute() == table.to_string_lossy() {
            fail!(
                Unsupported,
                "{name}: its container would replace the game's {}; choose another name",
                archive.name
            );
        }
    }
    for path in &job.deletions {
        if job
            .in_base(path)
            .is_some_and(|it| is_in_container(base, it))
        {
            fail!(
                Unsupported,
                "{path}: it is in a container, and no mod can delete what is in one; restore it"
            );
        }
    }
    Ok(())
}

impl<'j, 'a> Sorted<'j, 'a> {
    pub fn new(job: &'j Job<'a>, base: &dyn Files) -> Result<Self> {
        let maker_of = |file| {
            let archives = base.archives();
            maker::of(&archives[base.tree().archive(file) as usize], archives)
        };
        let header_of = |path: &str| {
            let mut files = parts::at_path(base.tree(), path).into_iter();
            files.find_map(|(file, part)| (part == Part::Header).then_some(file))
        };
        let is_from_container = |path| header_of(path).is_some_and(|it| is_in_container(base, it));
        // Some games keep a few packages in their paks, and load them from there.
        let is_from_games_pak = |path| {
            !is_from_container(path)
                && header_of(path).is_some_and(|it| maker_of(it) != Maker::Modder)
        };
        let mut packages = BTreeMap::<String, PackageFiles>::new();
        let mut other_chunks = Vec::new();
        let mut loose = Vec::new();
        for file in job.top.all_files() {
            let chunk = job
                .in_base(&file.path)
                .filter(|&it| is_in_container(base, it));
            // The engine finds each chunk by itself, so the game's own need not come along.
            if matches!(file.content, Content::Base(..)) && chunk.map(maker_of) == Some(Maker::Game)
            {
                continue;
            }
            match (parts::split(&file.path), chunk) {
                // A pak's `.uexp` has come along, which belongs to the header that a container replaces.
                (Some((_, Part::Exports)), _)
                    if matches!(file.content, Content::Base(..))
                        && is_from_container(&file.path) => {}
                (Some((stem, part)), _) if !is_from_games_pak(&file.path) => {
                    let package = packages.entry(names::folded(stem)).or_default();
                    if let Some(other) = package.insert(part, file) {
                        fail!(
                            Unsupported,
                            "{} and {} would be the same package; remove one of them",
                            other.path,
                            file.path
                        );
                    }
                }
                (_, Some(chunk)) => other_chunks.push((chunk, file)),
                (_, None) => loose.push(file.clone()),
            }
        }
        Ok(Self {
            packages: packages.into_values().collect(),
            other_chunks,
            pak: job.with_files(loose),
        })
    }
}
