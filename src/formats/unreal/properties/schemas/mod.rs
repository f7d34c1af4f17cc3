//! The classes, structs and enums of a game: from its Blueprints' packages, or else from mappings.

mod blueprint;
mod definition;
mod faults;
mod hashed;
mod usmap;

use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;

use super::read::Schemas;
use super::references::References;
use super::types::{Enumeration, Link, Schema};
use crate::base::error::Result;
use crate::formats::Files;
use crate::formats::unreal::linker::Linker;
use blueprint::Blueprint;
use definition::flatten;
pub use usmap::Mappings;

/// The slots and enum values that each cache holds.
const CACHED_ITEMS: u64 = 400_000;
const EXPECTED_ENTRIES: usize = 1_000;

/// What has been learnt of one tree with one file of mappings, or with none.
pub struct Library {
    pub mappings: Option<Arc<Mappings>>,
    schemas: Cache<Link, Result<Arc<Schema>>, ByItems>,
    enums: Cache<Link, Option<Arc<Enumeration>>, ByItems>,
}

#[derive(Clone)]
struct ByItems;

/// What an entry weighs besides its items.
const ENTRY_WEIGHT: u64 = 16;

impl Weighter<Link, Result<Arc<Schema>>> for ByItems {
    fn weight(&self, _: &Link, schema: &Result<Arc<Schema>>) -> u64 {
        ENTRY_WEIGHT + schema.as_ref().map_or(0, |it| it.slots.len() as u64)
    }
}

impl Weighter<Link, Option<Arc<Enumeration>>> for ByItems {
    fn weight(&self, _: &Link, names: &Option<Arc<Enumeration>>) -> u64 {
        ENTRY_WEIGHT + names.as_ref().map_or(0, |it| it.entries().len() as u64)
    }
}

impl Library {
    pub fn new(mappings: Option<Arc<Mappings>>) -> Self {
        Self {
            mappings,
            schemas: Cache::with_weighter(EXPECTED_ENTRIES, CACHED_ITEMS, ByItems),
            enums: Cache::with_weighter(EXPECTED_ENTRIES, CACHED_ITEMS, ByItems),
        }
    }

    pub fn of<'a>(&'a self, linker: &'a Linker, files: &'a dyn Files) -> GameSchemas<'a> {
        GameSchemas {
            library: self,
            linker,
            files,
            reads_packages: true,
        }
    }
}

#[derive(Clone, Copy)]
pub struct GameSchemas<'a> {
    library: &'a Library,
    linker: &'a Linker,
    files: &'a dyn Files,
    /// Off while a Blueprint's own properties are read, so that one never leads to the next.
    reads_packages: bool,
}

impl GameSchemas<'_> {
    /// What `read` makes of the export that `link` names. `None` if no package has it.
    fn in_package<T>(&self, link: &Link, read: fn(&Blueprint) -> Result<T>) -> Result<Option<T>> {
        let Some(file) = link.file else {
            return Ok(None);
        };
        let package = self.linker.package(self.files, file)?;
        let references = References::new(self.linker, self.files, file, &package);
        let compiled = Self {
            reads_packages: false,
            ..*self
        };
        let blueprint = Blueprint::find(&references, &compiled, &link.name)?;
        blueprint.as_ref().map(read).transpose()
    }
}

impl Schemas for GameSchemas<'_> {
    fn schema(&self, link: &Link) -> Result<Arc<Schema>> {
        if link.file.is_some() && !self.reads_packages {
            return self.schema(&Link::named(link.name.clone()));
        }
        if let Some(known) = self.library.schemas.get(link) {
            return known;
        }
        let mappings = self.library.mappings.as_deref();
        let schema = flatten(link, |link| {
            let own = self.in_package(link, |blueprint| blueprint.definition())?;
            Ok(own.or_else(|| mappings?.definition(&link.name).cloned()))
        });
        let schema = schema.map(Arc::new);
        if schema
            .as_ref()
            .err()
            .is_none_or(|error| error.is_permanent())
        {
            self.library.schemas.insert(link.clone(), schema.clone());
        }
        schema
    }

    fn enumeration(&self, link: &Link) -> Result<Option<Arc<Enumeration>>> {
        if link.file.is_some() && !self.reads_packages {
            return Ok(None);
        }
        if let Some(known) = self.library.enums.get(link) {
            return Ok(known);
        }
        let mappings = self.library.mappings.as_deref();
        let names = match self.in_package(link, |blueprint| blueprint.enumeration()) {
            Ok(Some(names)) => Some(Arc::new(names)),
            Ok(None) => mappings.and_then(|mappings| mappings.enumeration(&link.name).cloned()),
            Err(error) if error.is_permanent() => None,
            Err(error) => return Err(error),
        };
        self.library.enums.insert(link.clone(), names.clone());
        Ok(names)
    }
}
