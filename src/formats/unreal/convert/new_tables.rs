//! From the old form to a new Zen header, as Epic's tools make it for layouts B, C and D.

use std::collections::{BTreeMap, HashSet};

use bytes::Bytes;

use super::imports::folded;
use super::inline_payloads::follow_inline_payloads;
use super::kept_tables::{Original, import_paths};
use super::{export_fields, load_order, stand_in};
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::legacy::fields::Field;
use crate::formats::unreal::package::load_lists::{CREATED_BEFORE_READ, LoadLists};
use crate::formats::unreal::package::names::{Name, Names};
use crate::formats::unreal::package::objects::{ZEN_VALUE_BITS, dangling, public_hash};
use crate::formats::unreal::package::zen::summary::Layout;
use crate::formats::unreal::package::zen::tables::{Command, MapForm, Tables};
use crate::formats::unreal::package::{
    Engine, Export, Form, MAGIC, ObjectPath, Package, Reference, Whole, legacy,
};

/// A package of the old form that is on its way to Zen.
pub struct NewTables<'a> {
    source: &'a Whole,
    tables: &'a legacy::tables::Tables,
    /// The game's package that it replaces.
    original: Option<&'a Original>,
    pub imports: Vec<ObjectPath>,
    /// The names of the imported packages by their ids, which is their order in Zen.
    pub packages: BTreeMap<u64, String>,
}

impl<'a> NewTables<'a> {
    pub fn new(source: &'a Whole, original: Option<&'a Original>) -> Result<Self> {
        let header = &source.header;
        let Form::Legacy(tables) = &header.form else {
            fail!(Unsupported, "the package has a Zen header already");
        };
        let count = |field| tables.summary.optional_count(&header.stored, field);
        if count(Field::CellImportCount).max(count(Field::CellExportCount)) > Some(0) {
            fail!(
                Unsupported,
                "a package with Verse cells cannot be converted"
            );
        }
        let imports = tables.import_paths(&header.names)?;
        let mut packages = BTreeMap::new();
        for path in &imports {
            if path.objects.is_empty() && path.package.starts_with('/') && !path.is_script() {
                packages.insert(stand_in::id_of(&path.package), path.package.clone());
            }
        }
        Ok(Self {
            source,
            tables,
            original,
            imports,
            packages,
        })
    }

    /// The package called `name`, for `engine`. It has yet to be laid out.
    ///
    /// `texts` are the source's names, at least as far as its exports use them. `is_in_circle` tells
    /// whether the package's imports lead back to it.
    pub fn build<'t>(
        &self,
        name: &str,
        texts: impl IntoIterator<Item = &'t str>,
        engine: Engine,
        is_in_circle: bool,
    ) -> Result<Whole> {
        let source = &self.source.header;
        let mut tables = Tables::of_engine(engine);
        tables.cooker_header_size = source.stored.len() as u32;
        tables.versions = self.versions(&tables);
        self.add_imports(&mut tables)?;

        let mut names = Names::default();
        texts.into_iter().try_for_each(|text| names.push(text))?;
        let mut exports = Vec::new();
        for index in 0..source.exports.len() {
            exports.push(self.export(index, &tables, &mut names)?);
        }
        tables.name = names.find_or_add(name)?;

        let lists = self.load_lists(&tables)?;
        tables.commands = load_order::commands(&lists, &exports)?;
        let mut order = self.source.order.clone();
        if tables.layout == Layout::B {
            let graph = load_order::graph(&lists, &tables, self.packages.len(), is_in_circle);
            tables.graph = graph.to_bytes(&tables.commands, &exports).into();
            let reads = tables.commands.iter().filter(|it| it.step == Command::READ);
            order = reads.map(|command| command.export as usize).collect();
        } else {
            tables.set_imported_packages(&Vec::from_iter(self.packages.values().cloned()))?;
        }

        let has_load_lists = tables.layout.has_load_lists();
        let mut header = Package {
            flags: source.flags,
            names,
            exports,
            bulk_map: source.bulk_map.clone(),
            load_items: None,
            stored: Bytes::new(),
            form: Form::Zen(Box::new(tables)),
        };
        if has_load_lists {
            header.set_load_lists(lists);
        }
        let mut built = Whole {
            header,
            exports: self.source.exports.clone(),
            order,
            trailer: Bytes::from_static(if has_load_lists { &MAGIC } else { &[] }),
        };
        if let Some(original) = self.original {
            follow_inline_payloads(&original.zen, &mut built);
        }
        Ok(built)
    }

    fn versions(&self, zen: &Tables) -> Bytes {
        let header_version: u32 = match (zen.layout, zen.map_form) {
            (Layout::B, MapForm::Absent) => 0,
            (Layout::B, _) => 1,
            _ => 3,
        };
        let stated = self.tables.summary.stated(&self.source.header.stored);
        let versions = stated.map(|stated| [&header_version.to_le_bytes(), &stated[..]].concat());
        versions.unwrap_or_default().into()
    }

    fn add_imports(&self, tables: &mut Tables) -> Result<()> {
        let ids = Vec::from_iter(self.packages.keys().copied());
        for path in &self.imports {
            let import = if path.is_script() {
                Reference::Script(stand_in::hash_of(path) & ZEN_VALUE_BITS)
            } else if path.objects.is_empty() {
                Reference::None
            } else if let Ok(package) = ids.binary_search(&stand_in::id_of(&path.package)) {
                tables.add_public(package, stand_in::hash_of(path))
            } else {
                fail!(Damaged, "its import {path} lies in no package");
            };
            tables.imports.push(import);
        }
        Ok(())
    }

    fn export(&self, index: usize, tables: &Tables, names: &mut Names) -> Result<Export> {
        let source = &self.source.header;
        let export = &source.exports[index];
        let resolve = |link| match link {
            Reference::Import(index) => tables.imports.get(index).copied().ok_or_else(dangling),
            Reference::Export(index) => source.export(index).map(|_| link),
            _ => Ok(link),
        };
        Ok(Export {
            name: Name {
                index: names.index_or_add(source.names.text(export.name)?)?,
                number: export.name.number,
            },
            class: resolve(export.class)?,
            parent: resolve(export.parent)?,
            template: resolve(export.template)?,
            outer: resolve(export.outer)?,
            flags: export.flags,
            size: export.size,
            serial_offset: self.serial_offset(index),
            public_hash: match export_fields::has_hash(export) {
                true => public_hash(&source.export_names(index)?),
                false => 0,
            },
            load_span: export.load_span,
            filter: export_fields::filter(export),
            ..Export::default()
        })
    }

    /// In layout B the inline bulk records of an export count from this offset. If the export came
    /// from the game, they still count from the game's.
    fn serial_offset(&self, index: usize) -> u64 {
        let has_records_for = |offset: &u64| {
            let mut numbers = self.source.exports[index].array_windows().zip(8..);
            numbers.any(|(&number, end)| u64::from_le_bytes(number) == offset.wrapping_add(end))
        };
        let own = self.source.header.exports[index].offset;
        let original = self
            .original
            .and_then(|it| it.zen.header.exports.get(index));
        let offsets = [own].into_iter().chain(original.map(|it| it.serial_offset));
        offsets.into_iter().find(has_records_for).unwrap_or(own)
    }

    fn load_lists(&self, tables: &Tables) -> Result<Vec<LoadLists>> {
        let Some(mut all) = self.source.header.load_lists()? else {
            fail!(Unsupported, "it has no load lists, which a container needs");
        };
        if let Some(original) = self.original {
            self.list_new_imports(&mut all, original)?;
        }
        let is_needed = |item: &Reference| match *item {
            Reference::Import(index) => {
                matches!(tables.imports.get(index), Some(Reference::Public(_)))
            }
            other => other != Reference::None,
        };
        for list in all.iter_mut().flatten() {
            list.retain(is_needed);
        }
        Ok(all)
    }

    /// People who add an import seldom add it to a load list, and the game may then find it null.
    fn list_new_imports(&self, all: &mut [LoadLists], original: &Original) -> Result<()> {
        let old_paths: HashSet<_> = import_paths(&original.legacy.header)?.into_iter().collect();
        let listed: HashSet<Reference> = all.iter().flatten().flatten().copied().collect();
        let mut unlisted = Vec::new();
        for (index, path) in self.imports.iter().enumerate() {
            let import = Reference::Import(index);
            if !listed.contains(&import) && !old_paths.contains(&folded(path)) {
                unlisted.push(import);
            }
        }
        for (export, lists) in all.iter_mut().enumerate() {
            if original.zen.exports.get(export) != self.source.exports.get(export) {
                lists[CREATED_BEFORE_READ].extend(&unlisted);
            }
        }
        Ok(())
    }
}
