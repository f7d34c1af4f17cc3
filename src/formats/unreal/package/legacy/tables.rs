//! What only a header of the old form has.

use std::ops::RangeInclusive;

use super::summary::Summary;
use crate::base::error::Result;
use crate::formats::unreal::package::engine::Engine;
use crate::formats::unreal::package::names::{Name, Names};
use crate::formats::unreal::package::objects::{
    MAX_OUTERS, ObjectPath, Reference, circle_of_outers, dangling,
};

/// The length of the fields that every import begins with.
pub const SHORTEST_IMPORT: u64 = 28;

#[derive(Clone)]
pub struct Tables {
    pub summary: Summary,
    pub imports: Vec<Import>,
    /// 28, 32, 36 or 40. The last two have [`Import::owning_package`].
    pub import_size: u64,
    pub export_form: ExportForm,
    /// 1 or 2, if there is a bulk data map.
    pub map_version: Option<u32>,
    /// How many of the names the exports use, if it is known that they use no appended one.
    pub used_names: Option<usize>,
}

/// An object of another package. Its first three names and its outer are known to be in range.
#[derive(Clone, Copy)]
pub struct Import {
    pub class_package: Name,
    pub class: Name,
    pub name: Name,
    pub outer: Reference,
    /// The name `None`, but for an object in the editor that is not saved with its outer.
    pub owning_package: Option<Name>,
    /// 1 if the package loads without it.
    pub optional: Option<u32>,
}

/// The fields that an export's record has.
#[derive(Clone, Copy, Debug)]
pub struct ExportForm {
    pub size: u64,
    pub has_template: bool,
    pub has_wide_sizes: bool,
    pub has_load_span: bool,
    pub has_property_list: bool,
}

impl Tables {
    pub fn import_path(&self, names: &Names, mut index: usize) -> Result<ObjectPath> {
        let mut objects = Vec::new();
        while objects.len() < MAX_OUTERS {
            let import = self.imports.get(index).ok_or_else(dangling)?;
            let name = names.spell(import.name)?.into_owned();
            let Reference::Import(outer) = import.outer else {
                let package = name;
                return Ok(ObjectPath { package, objects });
            };
            objects.insert(0, name);
            index = outer;
        }
        Err(circle_of_outers())
    }

    pub fn import_paths(&self, names: &Names) -> Result<Vec<ObjectPath>> {
        let mut spelt = 0;
        let path = |index| self.import_path(names, index)?.counted_in(&mut spelt);
        (0..self.imports.len()).map(path).collect()
    }

    /// A record of the size that this table has. The names that it needs are added to `names`.
    pub fn new_import(
        &self,
        names: &mut Names,
        outer: Reference,
        name: &str,
        class: &ObjectPath,
    ) -> Result<Import> {
        let has_owner = self.import_size >= SHORTEST_IMPORT + 8;
        Ok(Import {
            class_package: names.find_or_add(&class.package)?,
            class: names.find_or_add(class.name())?,
            name: names.find_or_add(name)?,
            outer,
            owning_package: has_owner.then(|| names.find_or_add("None")).transpose()?,
            optional: self.import_size.is_multiple_of(8).then_some(0),
        })
    }

    pub fn engines(&self, has_unversioned_properties: bool) -> RangeInclusive<Engine> {
        let summary = &self.summary;
        let (mut oldest, mut newest) = summary.versions.engines().into_inner();
        if !summary.is_versioned {
            // A guess at the versions stands for all that have the same header.
            let guess = (summary.versions.ue4, summary.versions.ue5);
            (oldest, newest) = match guess {
                (_, 1017..) if !summary.is_complete => (Engine(5, 6), Engine(6, 0)),
                (_, 1008..=1009) if !summary.is_complete => (Engine(5, 1), Engine(5, 5)),
                (_, 1009) if self.map_version == Some(2) => (Engine(5, 5), Engine(5, 5)),
                (_, 1009) if self.export_form.has_property_list => (Engine(5, 4), Engine(5, 5)),
                (_, 1009) if has_unversioned_properties => (oldest, Engine(5, 5)),
                (522, 0) => (Engine(4, 16), newest),
                (..508, 0) => (Engine(4, 0), Engine(4, 13)),
                _ => (oldest, newest),
            };
        }
        if summary.is_cooked() && self.import_size == 40 && newest >= Engine(5, 8) {
            oldest = Engine(5, 8);
        }
        oldest..=newest
    }
}
