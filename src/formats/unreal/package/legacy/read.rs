//! Reads a header of the old form.
//!
//! Most games ship packages without version numbers. Few layouts are possible, so each is tried.

use std::collections::BTreeSet;

use bytes::Bytes;

use super::fields::Field;
use super::summary::{Preamble, Summary};
use super::tables::{ExportForm, Import, SHORTEST_IMPORT, Tables};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, error, fail};
use crate::formats::unreal::package::bulk::BulkRecord;
use crate::formats::unreal::package::header::{Form, Package};
use crate::formats::unreal::package::names::{Name, Names, check_text};
use crate::formats::unreal::package::objects::{Export, Reference, SCRIPT, end_of};

const LOAD_SPAN_BYTES: u64 = 20;
const PROPERTY_LIST_BYTES: u64 = 16;

/// A header as far as its imports. That is enough to tell what the package needs, whatever a game
/// has done to its exports.
pub struct Head {
    header: Bytes,
    pub summary: Summary,
    pub names: Names,
    pub imports: Vec<Import>,
    import_size: u64,
}

impl Head {
    /// Reads from the start of a package, which must take in the whole header.
    pub fn parse(start: &Bytes) -> Result<Self> {
        let preamble = Preamble::parse(start)?;
        let header = Cursor::new(start, "the package").take(preamble.header_size)?;
        let header = start.slice_ref(header);
        let mut first_error = None;
        // A guess under which the whole summary fits is better than one under which its start does.
        for is_complete in [true, false] {
            for versions in preamble.possible_versions() {
                let outcome = match Summary::parse(&preamble, versions, &header) {
                    Ok(summary) if summary.is_complete != is_complete => continue,
                    Ok(summary) => Self::parse_tables(&header, summary),
                    Err(_) if is_complete => continue,
                    Err(error) => Err(error),
                };
                match outcome {
                    Ok(head) => return Ok(head),
                    Err(error) => first_error = first_error.or(Some(error)),
                }
            }
        }
        Err(first_error.unwrap_or_else(|| error!(Damaged, "the package has no known layout")))
    }

    fn parse_tables(header: &Bytes, summary: Summary) -> Result<Self> {
        let count = |field| summary.count(header, field);
        let table = |field| Cursor::new(header, "the package").ahead(count(field)?);
        let _exports = table(Field::Exports)?;

        let mut name_table = table(Field::Names)?;
        let has_hashes = summary.versions.ue4 >= 504;
        let name_count = count(Field::NameCount)?;
        let names = Names::read_legacy(header, &mut name_table, name_count, has_hashes)?;
        if name_count > 0 && name_table.position() > count(Field::Imports)? {
            fail!(
                Damaged,
                "the package is damaged: its name table runs into its imports"
            );
        }

        let import_count = count(Field::ImportCount)?;
        let export_count = count(Field::ExportCount)?;
        let table_size = count(Field::Exports)?.saturating_sub(count(Field::Imports)?);
        let import_size = import_size(&summary, import_count, table_size);
        let mut records = table(Field::Imports)?;
        let mut imports = Vec::new();
        for _ in 0..import_count {
            let import = read_import(records.records(1, import_size)?)?;
            check_import(&import, &names, import_count, export_count)?;
            imports.push(import);
        }
        Ok(Self {
            header: header.clone(),
            summary,
            names,
            imports,
            import_size,
        })
    }

    /// The names of the packages that are loaded with this one, less the compiled ones.
    pub fn imported_packages(&self) -> Result<BTreeSet<String>> {
        // Repeats are dropped before any text is copied.
        let mut distinct = BTreeSet::new();
        for import in &self.imports {
            if import.outer == Reference::None {
                distinct.insert(import.name);
            }
            if !self.summary.is_cooked() {
                distinct.extend(import.owning_package);
            }
        }
        check_text(self.names.texts(), distinct.len())?;
        let mut packages = BTreeSet::new();
        for name in distinct {
            let name = self.names.spell(name)?;
            if name.starts_with('/') && !name.starts_with(SCRIPT) {
                packages.insert(name.into_owned());
            }
        }
        Ok(packages)
    }

    /// Reads the rest of the header.
    pub fn into_package(mut self) -> Result<Package> {
        let load_items = self.load_items();
        let (export_form, exports) = self.exports(load_items.as_ref())?;
        if !self.summary.is_versioned && !export_form.has_wide_sizes {
            self.summary.versions.ue4 = self.summary.versions.ue4.min(510);
        }
        // No version says whether there is a map, so one that does not parse is none.
        let (map_version, bulk_map) = self.bulk_map().ok().flatten().unzip();
        Ok(Package {
            flags: self.summary.flags,
            names: self.names,
            exports,
            bulk_map: bulk_map.unwrap_or_default(),
            load_items: load_items.filter(|_| export_form.has_load_span),
            stored: self.header,
            form: Form::Legacy(Box::new(Tables {
                summary: self.summary,
                imports: self.imports,
                import_size: self.import_size,
                export_form,
                map_version,
                used_names: None,
            })),
        })
    }

    fn count(&self, field: Field) -> Result<u64> {
        self.summary.count(&self.header, field)
    }

    fn at(&self, offset: u64) -> Result<Cursor<'_>> {
        Cursor::new(&self.header, "the package").ahead(offset)
    }

    fn load_items(&self) -> Option<Bytes> {
        let number = |field| self.summary.optional_count(&self.header, field);
        let offset = number(Field::LoadItems).filter(|_| self.summary.is_cooked())?;
        let size = 4 * number(Field::LoadItemCount)?;
        let items = self.header.get(offset as usize..(offset + size) as usize)?;
        (offset > 0).then(|| self.header.slice_ref(items))
    }

    fn exports(&self, load_items: Option<&Bytes>) -> Result<(ExportForm, Vec<Export>)> {
        let read_as = |ue4_version| {
            let form = self.export_form(ue4_version, load_items)?;
            let mut records = self.at(self.count(Field::Exports)?)?;
            let count = self.count(Field::ExportCount)? as u32;
            let read = |records: &mut Cursor| self.read_export(records.take(form.size)?, form);
            Ok((form, records.repeat(count, read)?))
        };
        if !self.summary.is_versioned {
            for ue4_version in [511, 508, 507] {
                if let Ok((form, exports)) = read_as(ue4_version)
                    && end_of(&exports, self.header.len() as u64).is_some()
                {
                    return Ok((form, exports));
                }
            }
        }
        read_as(self.summary.versions.ue4)
    }

    fn export_form(&self, ue4_version: i32, load_items: Option<&Bytes>) -> Result<ExportForm> {
        let start = self.count(Field::Exports)?;
        let count = self.count(Field::ExportCount)?;
        let size = match self.count(Field::Depends)? {
            // Engines 4.14 and 4.15 do not say where the table ends.
            0 if ue4_version >= 511 => 104,
            0 if ue4_version >= 508 => 96,
            0 => 92,
            end => end.saturating_sub(start).checked_div(count).unwrap_or(0),
        };
        let mut form = ExportForm {
            size,
            has_template: ue4_version >= 508,
            has_wide_sizes: ue4_version >= 511,
            has_load_span: false,
            has_property_list: false,
        };
        // The spans end the records, or stand before the property list. The right place accounts
        // for every item.
        let records = self.at(start)?.take(count * size)?;
        let item_count = load_items.map(|items| items.len() as u64 / 4);
        let tails = match size {
            112 => [PROPERTY_LIST_BYTES, 0],
            _ => [0, PROPERTY_LIST_BYTES],
        };
        for tail in tails {
            if item_count.is_some() && items_in_spans(records, size, tail) == item_count {
                form.has_load_span = true;
                form.has_property_list = tail > 0;
                break;
            }
        }
        Ok(form)
    }

    fn read_export(&self, record: &[u8], form: ExportForm) -> Result<Export> {
        let fields = &mut Cursor::new(record, "an export of the package");
        let mut export = Export {
            class: Reference::read(fields)?,
            parent: Reference::read(fields)?,
            ..Export::default()
        };
        if form.has_template {
            export.template = Reference::read(fields)?;
        }
        export.outer = Reference::read(fields)?;
        export.name = Name::read(fields)?;
        export.flags = fields.u32()?;
        (export.size, export.offset) = if form.has_wide_sizes {
            (fields.u64()?, fields.u64()?)
        } else {
            (fields.u32()?.into(), fields.u32()?.into())
        };
        export.serial_offset = export.offset;

        let known_end = u64::from(form.has_load_span) * LOAD_SPAN_BYTES
            + u64::from(form.has_property_list) * PROPERTY_LIST_BYTES;
        let other_fields = fields.take(fields.remaining().saturating_sub(known_end))?;
        export.other_fields = self.header.slice_ref(other_fields);
        if form.has_load_span {
            for number in &mut export.load_span {
                *number = fields.u32()?;
            }
        }
        if form.has_property_list {
            export.property_list = [fields.u64()?, fields.u64()?];
        }
        Ok(export)
    }

    /// The map's version and its records. The summary ends with its offset, and the header with it.
    fn bulk_map(&self) -> Result<Option<(u32, Vec<BulkRecord>)>> {
        if self.summary.layout > -8 {
            return Ok(None);
        }
        let last_field = self.count(Field::Names)?.saturating_sub(4);
        let offset = u64::from(self.at(last_field)?.u32()?);
        if offset < self.count(Field::Depends)? || offset >= self.header.len() as u64 {
            return Ok(None);
        }
        let mut map = self.at(offset)?;
        let version = map.u32()?;
        let count = map.u32()?;
        let record_size = if version == 1 { 44 } else { 45 };
        if !(1..=2).contains(&version) || u64::from(count) * record_size != map.remaining() {
            return Ok(None);
        }
        let records = map.repeat(count, |map| read_bulk_record(map, version))?;
        Ok(Some((version, records)))
    }
}

/// The sum of the four lengths that end `tail` bytes before the end of each record.
fn items_in_spans(records: &[u8], record_size: u64, tail: u64) -> Option<u64> {
    let start = record_size.checked_sub(tail + LOAD_SPAN_BYTES)? as usize + 4;
    let mut sum = 0;
    for record in records.chunks_exact(record_size as usize) {
        for &length in record[start..start + 16].as_chunks().0 {
            sum += u64::from(u32::from_le_bytes(length));
        }
    }
    Some(sum)
}

/// Measured where possible, because cooked imports grew in 5.8 with no new version number.
fn import_size(summary: &Summary, count: u64, table_size: u64) -> u64 {
    for size in [28, 32, 36, 40] {
        if count > 0 && size * count == table_size {
            return size;
        }
    }
    let has_owner = summary.versions.ue4 >= 520 && !summary.is_cooked();
    let has_optional_flag = summary.versions.ue5 >= 1003;
    SHORTEST_IMPORT + 8 * u64::from(has_owner) + 4 * u64::from(has_optional_flag)
}

fn read_import(mut record: Cursor) -> Result<Import> {
    let mut import = Import {
        class_package: Name::read(&mut record)?,
        class: Name::read(&mut record)?,
        outer: Reference::read(&mut record)?,
        name: Name::read(&mut record)?,
        owning_package: None,
        optional: None,
    };
    if record.remaining() >= 8 {
        import.owning_package = Some(Name::read(&mut record)?);
    }
    if record.remaining() >= 4 {
        import.optional = Some(record.u32()?);
    }
    Ok(import)
}

/// These checks are also what rules out a wrong guess at the versions.
fn check_import(import: &Import, names: &Names, imports: u64, exports: u64) -> Result<()> {
    names.text(import.class_package)?;
    names.text(import.name)?;
    let class = names.text(import.class)?;
    let is_possible = match import.outer {
        Reference::Import(index) => (index as u64) < imports,
        Reference::Export(index) => (index as u64) < exports,
        _ => class == "Package",
    };
    if !is_possible {
        fail!(
            Damaged,
            "the package is damaged: an import has an impossible outer"
        );
    }
    Ok(())
}

fn read_bulk_record(map: &mut Cursor, version: u32) -> Result<BulkRecord> {
    Ok(BulkRecord {
        resource_flags: map.u32()?,
        file_number: if version >= 2 { map.u8()? } else { 0 },
        offset: map.u64()?.cast_signed(),
        second_copy: map.u64()?.cast_signed(),
        size: map.u64()?,
        unpacked_size: map.u64()?,
        owner: Reference::read(map)?,
        flags: map.u32()?,
    })
}
