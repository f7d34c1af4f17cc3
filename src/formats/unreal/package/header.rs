//! A package's header in either form, and what it tells without any other file.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use bytes::Bytes;

use super::bulk::BulkRecord;
use super::engine::Engine;
use super::legacy::summary::COOKED;
use super::names::Names;
use super::objects::{
    Export, MAX_OUTERS, ObjectPath, Reference, circle_of_outers, dangling, join_objects,
    public_hash,
};
use super::{legacy, parts, zen};
use crate::base::error::{Result, fail};
use crate::formats::{FileRange, Files};
use crate::tree::Id;

/// The package flag that says that properties have no tags.
pub const UNVERSIONED_PROPERTIES: u32 = 0x2000;

#[derive(Clone)]
pub struct Package {
    pub flags: u32,
    pub names: Names,
    pub exports: Vec<Export>,
    /// Empty before engine 5.2, where each record stands in its export.
    pub bulk_map: Vec<BulkRecord>,
    /// The items of all exports' load lists, or `None` if the header has no such lists.
    pub load_items: Option<Bytes>,
    /// The header as it was read. Appended names and all other changes are in the fields alone.
    pub stored: Bytes,
    pub form: Form,
}

/// The parts of a header that only one form has.
#[derive(Clone)]
pub enum Form {
    Legacy(Box<legacy::tables::Tables>),
    Zen(Box<zen::tables::Tables>),
}

impl Package {
    pub fn is_zen(&self) -> bool {
        matches!(self.form, Form::Zen(_))
    }

    pub fn is_cooked(&self) -> bool {
        self.is_zen() || self.flags & COOKED != 0
    }

    pub fn has_unversioned_properties(&self) -> bool {
        self.flags & UNVERSIONED_PROPERTIES != 0
    }

    /// The releases that may have written this header.
    pub fn engines(&self) -> RangeInclusive<Engine> {
        match &self.form {
            Form::Legacy(tables) => tables.engines(self.has_unversioned_properties()),
            Form::Zen(tables) => tables.engines(),
        }
    }

    /// `None` if the header does not tell.
    pub fn is_at_least(&self, engine: Engine) -> Option<bool> {
        let (oldest, newest) = self.engines().into_inner();
        if oldest >= engine {
            return Some(true);
        }
        (newest < engine).then_some(false)
    }

    /// The stated version, or else the highest that fits the header.
    pub fn ue4_version(&self) -> i32 {
        match &self.form {
            Form::Legacy(tables) => tables.summary.versions.ue4,
            Form::Zen(_) => 522,
        }
    }

    /// A name such as `/Game/Ships/Brig`. The old form has none before engine 5.1.
    pub fn name(&self) -> Option<Cow<'_, str>> {
        match &self.form {
            Form::Legacy(tables) => tables.summary.own_name(&self.stored),
            Form::Zen(tables) => self.names.spell(tables.name).ok(),
        }
    }

    pub fn import_count(&self) -> usize {
        match &self.form {
            Form::Legacy(tables) => tables.imports.len(),
            Form::Zen(tables) => tables.imports.len(),
        }
    }

    /// The names of the imported packages, which a Zen header lists from engine 5.3.
    pub fn listed_packages(&self) -> Result<Option<Vec<String>>> {
        match &self.form {
            Form::Legacy(_) => Ok(None),
            Form::Zen(tables) => tables.imported_packages(),
        }
    }

    /// In Zen, what the table of imports has for an import. Any other reference stays as it is.
    pub fn resolve(&self, reference: Reference) -> Result<Reference> {
        match (&self.form, reference) {
            (Form::Zen(tables), Reference::Import(index)) => {
                tables.imports.get(index).copied().ok_or_else(dangling)
            }
            _ => Ok(reference),
        }
    }

    /// The number that stands for an object in the tables of a Zen header.
    pub fn zen_bits(&self, reference: Reference) -> Option<u64> {
        let resolved = self.resolve(reference).ok().filter(|_| self.is_zen());
        resolved.map(Reference::to_zen)
    }

    /// Whether `reference` is the compiled object `name` of a module such as `/Script/Engine`.
    pub fn is_script(&self, reference: Reference, module: &str, name: &str) -> bool {
        match (&self.form, self.resolve(reference)) {
            (Form::Legacy(tables), Ok(Reference::Import(index))) => {
                let path = tables.import_path(&self.names, index);
                path.is_ok_and(|path| path.package == module && path.objects == [name])
            }
            (_, Ok(script @ Reference::Script(_))) => {
                script == Reference::to_script(&format!("{module}.{name}"))
            }
            _ => false,
        }
    }

    pub fn export(&self, index: usize) -> Result<&Export> {
        self.exports.get(index).ok_or_else(dangling)
    }

    /// The names of an export's outers from the outermost inwards, and then its own.
    pub fn export_names(&self, mut index: usize) -> Result<Vec<String>> {
        let mut names = Vec::new();
        while names.len() < MAX_OUTERS {
            let export = self.export(index)?;
            names.insert(0, self.names.spell(export.name)?.into_owned());
            match export.outer {
                Reference::Export(outer) => index = outer,
                _ => return Ok(names),
            }
        }
        Err(circle_of_outers())
    }

    /// An export's path within the package, as in `Town:PersistentLevel.Door_2`.
    pub fn export_path(&self, index: usize) -> Result<String> {
        Ok(join_objects(&self.export_names(index)?))
    }

    /// The export with these [`Self::export_names`], in any case of letters.
    pub fn export_at(&self, objects: &[String]) -> Option<usize> {
        let is_at = |&index: &usize| {
            let mut object = Reference::Export(index);
            for name in objects.iter().rev() {
                let export = match object {
                    Reference::Export(index) => self.exports.get(index),
                    _ => None,
                };
                match export {
                    Some(export) if self.names.spells(export.name, name) => object = export.outer,
                    _ => return false,
                }
            }
            object == Reference::None
        };
        (0..self.exports.len()).find(is_at)
    }

    /// The export that Zen packages of UE5 import by `hash`.
    pub fn export_with_hash(&self, hash: u64) -> Option<usize> {
        let has_hash = |&index: &usize| match self.is_zen() {
            true => self.exports[index].public_hash == hash,
            false => self
                .export_names(index)
                .is_ok_and(|it| public_hash(&it) == hash),
        };
        (0..self.exports.len()).find(has_hash)
    }

    /// Appends an import to a header of the old form.
    pub fn add_legacy_import(
        &mut self,
        outer: Reference,
        name: &str,
        class: &ObjectPath,
    ) -> Result<Reference> {
        let Form::Legacy(tables) = &mut self.form else {
            fail!(Unsupported, "a Zen header does not name its imports");
        };
        let import = tables.new_import(&mut self.names, outer, name, class)?;
        tables.imports.push(import);
        Ok(Reference::Import(tables.imports.len() - 1))
    }

    /// Where an export's bytes are. `file` is the one that has this header.
    pub fn locate_export(&self, files: &dyn Files, file: Id, index: usize) -> Result<FileRange> {
        let export = self.export(index)?;
        if self.is_zen() {
            return FileRange::within(files, file, export.offset, export.size);
        }
        parts::locate_joined(files, file, export.offset, export.size)
    }

    /// The exports' indexes, in the order of their bytes.
    pub fn stored_order(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.exports.len());
        order.sort_by_key(|&index| (self.exports[index].offset, self.exports[index].size));
        order
    }
}
