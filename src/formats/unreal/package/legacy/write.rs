//! Writes a header of the old form.
//!
//! The header that was read is cut at the offset of each table. The tables that a [`Package`] holds
//! are encoded anew, all other bytes are copied, and the summary gets the new offsets and counts.

use std::ops::Range;

use super::fields::Field;
use super::read::Head;
use super::summary::Summary;
use super::tables::{ExportForm, Import, Tables};
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::bulk::BulkRecord;
use crate::formats::unreal::package::header::{Form, Package};
use crate::formats::unreal::package::objects::{Export, end_of};

/// One table of the header that was read.
struct Section {
    field: Field,
    offset: usize,
    /// How many of its bytes the package's fields stand for.
    known_size: usize,
}

/// A header that has its final length, and lacks only the places of its exports.
pub struct Header<'a> {
    out: Output<'a>,
    export_form: ExportForm,
    /// Where the table of exports lies in the new header.
    export_table: Option<Range<usize>>,
    /// Where the exports ended behind the header that was read.
    old_end: Option<u64>,
}

impl<'a> Header<'a> {
    pub fn encode(package: &Package, tables: &'a Tables) -> Result<Self> {
        let (stored, summary) = (&package.stored, &tables.summary);
        if !summary.is_complete {
            fail!(
                Unsupported,
                "its header cannot be written again: the summary has fields of the game's own"
            );
        }
        let original = Head::parse(stored)?.into_package()?;
        let sections = sections(&original, summary)?;
        let mut out = Output {
            bytes: stored[..summary.count(stored, Field::Names)? as usize].to_vec(),
            summary,
        };
        let mut export_table = None;
        let ends = sections.iter().skip(1).map(|next| next.offset);
        for (section, end) in sections.iter().zip(ends.chain([stored.len()])) {
            let Some(unknown) = stored.get(section.offset + section.known_size..end) else {
                fail!(Damaged, "the package is damaged: its tables overlap");
            };
            let start = out.bytes.len();
            out.set(section.field, start);
            put_table(&mut out.bytes, section.field, package)?;
            if section.field == Field::Exports {
                export_table = Some(start..out.bytes.len());
            }
            out.bytes.extend(unknown);
        }

        out.set(Field::HeaderSize, out.bytes.len());
        out.set(Field::ImportCount, tables.imports.len());
        out.set(Field::ExportCount, package.exports.len());
        if let Some(items) = &package.load_items {
            out.set(Field::LoadItemCount, items.len() / 4);
        }
        if package.names.count() != original.names.count() {
            out.set_name_counts(package.names.count());
        }
        if let Some(count) = tables.used_names {
            out.set(Field::UsedNames, count);
        }
        Ok(Self {
            out,
            export_form: tables.export_form,
            export_table,
            old_end: end_of(&original.exports, stored.len() as u64),
        })
    }

    pub fn size(&self) -> u64 {
        self.out.bytes.len() as u64
    }

    /// `exports` are those that were encoded, at their new offsets.
    pub fn with_places_of(mut self, exports: &[Export]) -> Result<Vec<u8>> {
        let new_end = end_of(exports, self.size());
        if let (Some(old_end), Some(new_end)) = (self.old_end, new_end) {
            let distance = new_end.wrapping_sub(old_end);
            self.out.shift(Field::BulkStart, distance);
            self.out.shift(Field::PayloadTable, distance);
        }
        if let Some(place) = self.export_table {
            let mut table = Vec::with_capacity(place.len());
            for export in exports {
                put_export(&mut table, export, self.export_form)?;
            }
            self.out.bytes.splice(place, table);
        }
        Ok(self.out.bytes)
    }
}

/// The tables that lie in the header, in their order. An absent one has an offset of 0 or -1.
fn sections(original: &Package, summary: &Summary) -> Result<Vec<Section>> {
    let stored = &original.stored;
    let after_summary = summary.count(stored, Field::Names)?..=stored.len() as u64;
    let mut sections = Vec::new();
    for field in Field::TABLES {
        if let Some(offset) = summary.optional_count(stored, field)
            && after_summary.contains(&offset)
        {
            let mut known = Vec::new();
            put_table(&mut known, field, original)?;
            sections.push(Section {
                field,
                offset: offset as usize,
                known_size: known.len(),
            });
        }
    }
    // An empty table has the offset of the next, and stands before it.
    sections.sort_by_key(|section| (section.offset, section.known_size > 0));
    Ok(sections)
}

/// Appends one table, or nothing if it is not among the package's fields.
fn put_table(out: &mut Vec<u8>, field: Field, package: &Package) -> Result<()> {
    let Form::Legacy(tables) = &package.form else {
        return Ok(());
    };
    match (field, tables.map_version) {
        (Field::Names, _) => {
            out.extend(package.names.to_legacy(tables.summary.versions.ue4 >= 504))
        }
        (Field::Imports, _) => {
            for import in &tables.imports {
                put_import(out, import);
            }
        }
        (Field::Exports, _) => {
            for export in &package.exports {
                put_export(out, export, tables.export_form)?;
            }
        }
        (Field::LoadItems, _) => out.extend(package.load_items.as_deref().unwrap_or_default()),
        (Field::BulkMap, Some(version)) => {
            out.extend(version.to_le_bytes());
            out.extend((package.bulk_map.len() as u32).to_le_bytes());
            for record in &package.bulk_map {
                put_bulk_record(out, record, version);
            }
        }
        _ => {}
    }
    Ok(())
}

fn put_import(out: &mut Vec<u8>, import: &Import) {
    out.extend(import.class_package.to_bytes());
    out.extend(import.class.to_bytes());
    out.extend(import.outer.to_i32().to_le_bytes());
    out.extend(import.name.to_bytes());
    if let Some(name) = import.owning_package {
        out.extend(name.to_bytes());
    }
    if let Some(flag) = import.optional {
        out.extend(flag.to_le_bytes());
    }
}

fn put_export(out: &mut Vec<u8>, export: &Export, form: ExportForm) -> Result<()> {
    out.extend(export.class.to_i32().to_le_bytes());
    out.extend(export.parent.to_i32().to_le_bytes());
    if form.has_template {
        out.extend(export.template.to_i32().to_le_bytes());
    }
    out.extend(export.outer.to_i32().to_le_bytes());
    out.extend(export.name.to_bytes());
    out.extend(export.flags.to_le_bytes());
    for number in [export.size, export.serial_offset] {
        match i32::try_from(number) {
            _ if form.has_wide_sizes => out.extend(number.to_le_bytes()),
            Ok(number) => out.extend(number.to_le_bytes()),
            Err(_) => fail!(Unsupported, "before engine 4.16 a package holds only 2 GiB"),
        }
    }
    out.extend_from_slice(&export.other_fields);
    if form.has_load_span {
        out.extend(export.load_span.map(u32::to_le_bytes).as_flattened());
    }
    if form.has_property_list {
        out.extend(export.property_list.map(u64::to_le_bytes).as_flattened());
    }
    Ok(())
}

fn put_bulk_record(out: &mut Vec<u8>, record: &BulkRecord, version: u32) {
    out.extend(record.resource_flags.to_le_bytes());
    if version >= 2 {
        out.push(record.file_number);
    }
    out.extend(record.offset.to_le_bytes());
    out.extend(record.second_copy.to_le_bytes());
    out.extend(record.size.to_le_bytes());
    out.extend(record.unpacked_size.to_le_bytes());
    out.extend(record.owner.to_i32().to_le_bytes());
    out.extend(record.flags.to_le_bytes());
}

/// A header that begins with a complete `summary`, so that every field lies inside it.
struct Output<'a> {
    bytes: Vec<u8>,
    summary: &'a Summary,
}

impl Output<'_> {
    fn field<const N: usize>(&mut self, field: Field, skip: usize) -> Option<&mut [u8; N]> {
        let position = self.summary.position(field)? + skip;
        self.bytes.get_mut(position..)?.first_chunk_mut()
    }

    /// Does nothing if the summary lacks the field.
    fn set(&mut self, field: Field, value: usize) {
        if let Some(bytes) = self.field(field, 0) {
            *bytes = (value as u32).to_le_bytes();
        }
    }

    /// Moves an offset of 64 bits, unless it is 0 or -1. A `distance` backwards wraps.
    fn shift(&mut self, field: Field, distance: u64) {
        if let Some(bytes) = self.field(field, 0)
            && i64::from_le_bytes(*bytes) > 0
        {
            let offset = u64::from_le_bytes(*bytes);
            *bytes = offset.wrapping_add(distance).to_le_bytes();
        }
    }

    fn set_name_counts(&mut self, count: usize) {
        self.set(Field::NameCount, count);
        self.set(Field::UsedNames, count);
        // The last generation ends with its count of names.
        let generations = self.summary.optional_count(&self.bytes, Field::Generations);
        if let Some(generations @ 1..) = generations
            && let Some(bytes) = self.field(Field::Generations, 8 * generations as usize)
        {
            *bytes = (count as u32).to_le_bytes();
        }
    }
}
