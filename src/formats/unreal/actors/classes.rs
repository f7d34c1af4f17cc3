//! Names for the classes that an IoStore package knows only by a hash.

use std::collections::BTreeMap;

use super::objects::Class;
use crate::base::error::Result;
use crate::formats::Files;
use crate::formats::unreal::linker::Linker;

/// Looks each class up once, and reads nothing until one needs it.
pub struct ClassNames<'a> {
    files: &'a dyn Files,
    linker: &'a Linker,
    has_no_compiled: bool,
    known: BTreeMap<Class, Option<String>>,
}

impl<'a> ClassNames<'a> {
    pub fn new(files: &'a dyn Files, linker: &'a Linker) -> Self {
        Self {
            files,
            linker,
            has_no_compiled: false,
            known: BTreeMap::new(),
        }
    }

    /// `None` where the file that has the name is not mounted, or cannot be read.
    pub fn name(&mut self, class: &Class) -> Option<String> {
        if let Some(known) = self.known.get(class) {
            return known.clone();
        }
        let found = match class {
            Class::Named(name) => return Some(name.clone()),
            Class::Compiled(hash) => self.compiled(*hash),
            Class::Imported { package, hash } => self.imported(package, *hash),
        };
        let name = found.unwrap_or_else(|fault| {
            log::warn!("the name of a class is unknown: {fault}");
            None
        });
        self.known.insert(class.clone(), name.clone());
        name
    }

    fn compiled(&mut self, hash: u64) -> Result<Option<String>> {
        if self.has_no_compiled {
            return Ok(None);
        }
        let objects = self.linker.script_objects(self.files);
        // If the reading fails, it is not tried again for the next class.
        self.has_no_compiled = objects.is_err();
        Ok(objects?.name(hash).map(String::from))
    }

    fn imported(&self, package: &str, hash: u64) -> Result<Option<String>> {
        let Some(file) = self.linker.package_named(self.files, package, None)? else {
            return Ok(None);
        };
        let header = self.linker.package(self.files, file)?;
        let Some(class) = header.export_with_hash(hash) else {
            return Ok(None);
        };
        Ok(Some(header.names.spell(header.exports[class].name)?.into()))
    }
}
