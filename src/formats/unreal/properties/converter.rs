//! Offers each cooked package its `.json`, and takes that back.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, Once};

use bytes::Bytes;

use super::back::{self, Original};
use super::choice::{self, Choice};
use super::fit;
use super::read::{Schemas, engines_to_try};
use super::references::References;
use super::schemas::Mappings;
use super::view::{self, Reading};
use crate::base::error::{Result, fail};
use crate::base::text::printable;
use crate::base::threads::lock;
use crate::formats::Files;
use crate::formats::converter::{Converter, Edit, Plan, TakenBack, ViewOptions};
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::{Engine, Package, Reference, parts};
use crate::tree::Id;

pub struct Properties {
    given_mappings: Option<Arc<Mappings>>,
    game_folders: Vec<PathBuf>,
    linker: Linker,
    /// It is made when the first package is met, since that reads a sample of the game.
    choice: Mutex<Option<Arc<Choice>>>,
    warning: Once,
}

impl Properties {
    pub fn new(options: &ViewOptions) -> Self {
        Self {
            given_mappings: options.mappings.clone().and_then(|it| it.downcast().ok()),
            game_folders: options.game_folders.clone(),
            linker: Linker::default(),
            choice: Mutex::default(),
            warning: Once::new(),
        }
    }

    fn choice(&self, files: &dyn Files) -> Result<Arc<Choice>> {
        let mut choice = lock(&self.choice);
        if let Some(choice) = &*choice {
            return Ok(choice.clone());
        }
        let given = self.given_mappings.as_ref();
        let made = choice::choose(given, &self.game_folders, &self.linker, files)?;
        Ok(choice.insert(Arc::new(made)).clone())
    }

    fn warn_once(&self, lack: &str) {
        self.warning.call_once(|| log::warn!("{lack}"));
    }

    /// Whether 5.0 and 5.1 read the package equally well, and if so, which the game is of.
    fn settle_soft_paths(
        &self,
        references: &References,
        schemas: &(dyn Schemas + Sync),
    ) -> Result<SoftPaths> {
        let preference = |references: &References| {
            let engines = engines_to_try(references.package);
            if !engines.contains(&Engine(5, 0)) || !engines.contains(&Engine(5, 1)) {
                return Ok(None);
            }
            let older = view::read_as(Engine(5, 0), references, schemas)?.trouble();
            let newer = view::read_as(Engine(5, 1), references, schemas)?.trouble();
            Ok(Some(older.cmp(&newer) as i32))
        };
        if preference(references)? != Some(0) {
            return Ok(SoftPaths::AsRead);
        }
        let votes = fit::survey(&self.linker, references.files, preference)?;
        Ok(match votes.into_iter().sum::<i32>() {
            ..0 => SoftPaths::AsIn(Engine(5, 0)),
            0 => SoftPaths::InDoubt,
            1.. => SoftPaths::AsIn(Engine(5, 1)),
        })
    }
}

/// Which layout new soft references get.
#[derive(PartialEq)]
enum SoftPaths {
    AsRead,
    AsIn(Engine),
    InDoubt,
}

impl Converter for Properties {
    fn suffixes(&self, name: &str) -> &'static [&'static str] {
        match parts::header_stem(name) {
            Some(_) => &[".json"],
            None => &[],
        }
    }

    fn prepare(&self, files: &dyn Files) {
        if let Some(lack) = self.need_for_mappings(files) {
            self.warn_once(&lack);
        }
    }

    /// Any failure comes again, and is reported, when a view is asked for.
    fn need_for_mappings(&self, files: &dyn Files) -> Option<String> {
        /// A game's packages are all of one kind, but a mod's may be of the other.
        const GLANCE: usize = 3;
        fit::sample(files, GLANCE).into_iter().find_map(|file| {
            let package = Package::read(files, file).ok()?;
            Some(self.choice(files).ok()?.lack_for(&package)?.to_owned())
        })
    }

    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan> {
        let noted = |note: &str| Plan {
            notes: vec![note.into()],
            ..Plan::default()
        };
        let package = Package::read(files, file)?;
        if !package.is_cooked() {
            return Ok(noted(
                "only a cooked package is shown as JSON, and this is an editor's",
            ));
        }
        if holds_string_table(&package) {
            return Ok(Plan::default());
        }
        let choice = self.choice(files)?;
        if let Some(lack) = choice.lack_for(&package) {
            self.warn_once(lack);
            return Ok(noted(lack));
        }
        let references = References::new(&self.linker, files, file, &package);
        let reading = trusted_reading(&references, &choice.library.of(&self.linker, files))?;
        Ok(Plan::single(".json", Bytes::from(reading.json)).editable())
    }

    fn take_back(&self, files: &dyn Files, file: Id, edits: &[Edit]) -> Result<TakenBack> {
        let package = Package::read(files, file)?;
        let choice = self.choice(files)?;
        if let Some(lack) = choice.lack_for(&package) {
            fail!(Unsupported, "{lack}");
        }
        let references = References::new(&self.linker, files, file, &package);
        let schemas = choice.library.of(&self.linker, files);
        let mut reading = trusted_reading(&references, &schemas)?;
        let soft_paths = self.settle_soft_paths(&references, &schemas)?;
        if let SoftPaths::AsIn(engine) = soft_paths {
            reading = view::read_as(engine, &references, &schemas)?;
        }
        let original = Original {
            linker: &self.linker,
            references: &references,
            schemas: &schemas,
            reading,
            is_soft_path_in_doubt: soft_paths == SoftPaths::InDoubt,
        };
        back::take_back(&original, &Edit::only(edits)?.bytes)
    }
}

/// Mappings that fit the sample may still not fit this package, as when a mod is of another version.
fn trusted_reading(references: &References, schemas: &dyn Schemas) -> Result<Reading> {
    let reading = view::best_reading(references, schemas)?;
    match fit::objection(&reading) {
        Some(why) => fail!(Damaged, "the mappings do not fit it: {}", printable(&why)),
        None => Ok(reading),
    }
}

/// A string table's JSON is its texts, which another converter gives.
fn holds_string_table(package: &Package) -> bool {
    let mut top_level = package
        .exports
        .iter()
        .filter(|it| it.outer == Reference::None);
    top_level.any(|export| package.is_script(export.class, "/Script/Engine", "StringTable"))
}
