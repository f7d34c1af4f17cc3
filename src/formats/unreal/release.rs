//! Which release of the engine made a game with containers. No file says so, but together they tell.

use std::fmt;

use super::iostore::{self, Dialect};
use super::linker::Linker;
use super::package::engine::Versions;
use super::package::objects::path_hash;
use super::package::script_objects::ScriptObjects;
use super::package::zen::tables::MapForm;
use super::package::{Engine, Form, Package, header_size};
use crate::archive::Archive;
use crate::base::error::Result;
use crate::base::limits;
use crate::formats::{Files, ReadOptions};

/// Compiled classes that engine 5.7 has and 5.6 lacks. This is a rule of thumb.
const NEW_IN_5_7: [&str; 2] = [
    "/Script/Engine.MaterialAggregate",
    "/Script/Engine.AnimBankData",
];

#[derive(Clone, Copy)]
pub struct Release {
    /// The one to choose in an asset editor.
    pub oldest: Engine,
    pub newest: Engine,
    pub versions: Versions,
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.oldest == self.newest {
            true => write!(f, "{}", self.oldest),
            false => write!(f, "{} to {}", self.oldest, self.newest),
        }
    }
}

impl Release {
    pub fn of_game(files: &dyn Files, linker: &Linker) -> Result<Self> {
        let (archive, dialect) = linker.catalog(files)?.own_container(files)?;
        let release = Self::of_container(&files.archives()[archive], &dialect)?;
        if release.needs_classes() {
            return Ok(release.narrowed_by(linker.script_objects(files)?));
        }
        Ok(release)
    }

    /// The release of one container, with the `global.utoc` beside it. `None` for any other
    /// archive, and for a container without a header.
    pub fn of_archive(archive: &Archive, options: &ReadOptions) -> Result<Option<Self>> {
        let Some(dialect) = iostore::dialect_of(archive)? else {
            return Ok(None);
        };
        let release = Self::of_container(archive, &dialect)?;
        if release.needs_classes()
            && let Some(global) = archive.source.sibling("global.utoc")?
        {
            let (global, _) = Archive::new(global.clone(), iostore::read(&global, options)?);
            let mut objects = ScriptObjects::default();
            if !global.contents.members.is_empty() {
                objects.add(
                    &global.read(0, 0, limits::ASSET_BYTES)?.concat().into(),
                    None,
                )?;
            }
            return Ok(Some(release.narrowed_by(&objects)));
        }
        Ok(Some(release))
    }

    /// What the container's versions and one of its packages tell.
    pub fn of_container(archive: &Archive, dialect: &Dialect) -> Result<Self> {
        let sample = match dialect.sample.map(|member| read_sample(archive, member)) {
            Some(Err(fault)) if !fault.is_permanent() => return Err(fault),
            sample => sample.and_then(Result::ok),
        };
        let tables = match sample.as_ref().map(|sample| &sample.form) {
            Some(Form::Zen(tables)) => Some(tables),
            _ => None,
        };
        let map_form = tables.map(|tables| tables.map_form);
        let oldest = match (dialect.header_version, dialect.table_version) {
            (0, ..=2) => Engine(4, 26),
            (0, _) => Engine(4, 27),
            (1, _) => Engine(5, 0),
            (2, _) if map_form == Some(MapForm::Plain) => Engine(5, 2),
            (2, _) => Engine(5, 1),
            (3, ..=5) if map_form != Some(MapForm::Aligned) => Engine(5, 3),
            (3, _) => Engine(5, 4),
            (4, _) => Engine(5, 5),
            (_, ..=8) => Engine(5, 6),
            _ => Engine(5, 7),
        };
        let mut release = Self::from(oldest);
        if oldest == Engine(5, 6) {
            release.newest = Engine::NEWEST;
        }
        if let Some(stated) = tables.and_then(|tables| tables.stated_versions()) {
            let engines = stated.engines();
            let fitting = engines.contains(&oldest).then_some(oldest);
            release = Self::from(fitting.unwrap_or(*engines.start()));
            release.versions = stated;
        }
        Ok(release)
    }

    /// From 5.7 on, no sign tells the releases apart.
    fn from(oldest: Engine) -> Self {
        Self {
            oldest,
            newest: if oldest >= Engine(5, 7) {
                Engine::NEWEST
            } else {
                oldest
            },
            versions: oldest.versions(),
        }
    }

    fn needs_classes(&self) -> bool {
        self.oldest == Engine(5, 6) && self.newest > self.oldest
    }

    fn narrowed_by(self, objects: &ScriptObjects) -> Self {
        let is_there = |class| objects.name(path_hash(class)).is_some();
        match NEW_IN_5_7.into_iter().any(is_there) {
            true => Self::from(Engine(5, 7)),
            false if objects.is_empty() => self,
            false => Self::from(Engine(5, 6)),
        }
    }

    /// Whether this release may have written `package`.
    pub fn fits(&self, package: &Package) -> bool {
        let (oldest, newest) = package.engines().into_inner();
        oldest <= self.newest && self.oldest <= newest
    }
}

fn read_sample(archive: &Archive, member: u32) -> Result<Package> {
    let read = |len| {
        archive
            .read_for_parser(member, 0, len)
            .map(|it| it.concat())
    };
    let size = header_size(&read(32 << 10)?)?;
    Package::parse(&read(size.min(limits::ASSET_BYTES))?.into())
}
