//! Reads a Zen header.

use std::ops::Range;

use bytes::Bytes;

use super::summary::{EXPORT_SIZE, Layout, Summary};
use super::tables::{Command, MapForm, Tables};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::bulk::BulkRecord;
use crate::formats::unreal::package::header::{Form, Package};
use crate::formats::unreal::package::names::{Name, Names};
use crate::formats::unreal::package::objects::{Export, Reference};

const LOAD_SPAN_SIZE: usize = 20;

/// Reads from the start of a package, which must take in the whole header.
pub fn package(start: &Bytes) -> Result<Package> {
    let summary = Summary::parse(start)?;
    let header = start.slice_ref(Cursor::new(start, "the package").take(summary.header_size)?);
    let table = |place: &Range<u64>| {
        let size = place.end.saturating_sub(place.start);
        Cursor::new(&header, "the package")
            .ahead(place.start)?
            .take(size)
    };
    let kept = |place| table(place).map(|bytes| header.slice_ref(bytes));

    let mut names;
    let (mut map_form, mut bulk_map) = (MapForm::Absent, Vec::new());
    if summary.layout == Layout::A {
        names = Names::read_old_list(&kept(&summary.names)?)?;
        names.read_old_hashes(&kept(&summary.name_hashes)?)?;
    } else {
        let mut names_and_map = Cursor::new(table(&summary.names)?, "the package");
        names = Names::read_batch(&header, &mut names_and_map)?;
        (map_form, bulk_map) = read_bulk_map(names_and_map)?;
    }

    let tables = Tables {
        layout: summary.layout,
        name: summary.name,
        source_name: summary.source_name,
        cooker_header_size: summary.cooker_header_size,
        versions: kept(&summary.versions)?,
        map_form,
        imported_hashes: read_all(table(&summary.imported_hashes)?, 8, |hash| hash.u64())?,
        imports: read_all(table(&summary.imports)?, 8, read_reference)?,
        cells: [kept(&summary.cell_imports)?, kept(&summary.cell_exports)?],
        bundles: kept(&summary.bundles)?,
        commands: read_all(table(&summary.commands)?, 8, read_command)?,
        graph: kept(&summary.graph)?,
        imported_names: kept(&summary.imported_names)?,
        added_packages: Vec::new(),
    };
    let mut exports = read_all(table(&summary.exports)?, EXPORT_SIZE, read_export)?;
    place_exports(&mut exports, &tables, summary.header_size)?;
    let mut load_items = None;
    let spans = table(&summary.load_spans)?.chunks_exact(LOAD_SPAN_SIZE);
    if summary.layout.has_load_lists() && spans.len() == exports.len() {
        for (export, span) in exports.iter_mut().zip(spans) {
            for (number, &stored) in export.load_span.iter_mut().zip(span.as_chunks().0) {
                *number = u32::from_le_bytes(stored);
            }
        }
        load_items = Some(kept(&summary.load_items)?);
    }
    Ok(Package {
        flags: summary.flags,
        names,
        exports,
        bulk_map,
        load_items,
        stored: header,
        form: Form::Zen(Box::new(tables)),
    })
}

fn read_all<T>(
    table: &[u8],
    record_size: u64,
    read: impl Fn(&mut Cursor) -> Result<T>,
) -> Result<Vec<T>> {
    let records = table.chunks_exact(record_size as usize);
    let mut items = Vec::with_capacity(records.len());
    for record in records {
        items.push(read(&mut Cursor::new(record, "the package"))?);
    }
    Ok(items)
}

/// `gap` is what lies between the names and the next table. Only its size tells what it holds.
fn read_bulk_map(mut gap: Cursor) -> Result<(MapForm, Vec<BulkRecord>)> {
    if gap.remaining() < 8 {
        return Ok((MapForm::Absent, Vec::new()));
    }
    let may_have_padding = gap.remaining() >= 16;
    let mut form = MapForm::Plain;
    let mut size = gap.u64()?;
    if may_have_padding && size < 8 {
        form = MapForm::Aligned;
        gap.skip(size)?;
        size = gap.u64()?;
    }
    let records = read_all(gap.take(size)?, 32, |record| {
        let offset = record.u64()?.cast_signed();
        let second_copy = record.u64()?.cast_signed();
        let size = record.u64()?;
        let flags = record.u32()?;
        Ok(BulkRecord {
            second_copy,
            file_number: record.u8()?,
            ..BulkRecord::new(flags, offset, size)
        })
    })?;
    Ok((form, records))
}

fn place_exports(exports: &mut [Export], tables: &Tables, header_size: u64) -> Result<()> {
    if tables.layout.has_load_lists() {
        for export in exports {
            export.offset = header_size.saturating_add(export.serial_offset);
        }
        return Ok(());
    }
    // The exports lie end to end, in the order in which the engine is told to read them.
    let mut next_offset = header_size;
    for command in &tables.commands {
        if let Some(export) = exports.get_mut(command.export as usize)
            && command.step == Command::READ
        {
            export.offset = next_offset;
            next_offset = next_offset.saturating_add(export.size);
        }
    }
    if exports.iter().any(|export| export.offset == 0) {
        fail!(Damaged, "the package is damaged: an export is never loaded");
    }
    Ok(())
}

fn read_reference(record: &mut Cursor) -> Result<Reference> {
    record.u64().map(Reference::from_zen)
}

fn read_command(record: &mut Cursor) -> Result<Command> {
    Ok(Command {
        export: record.u32()?,
        step: record.u32()?,
    })
}

fn read_export(record: &mut Cursor) -> Result<Export> {
    Ok(Export {
        serial_offset: record.u64()?,
        size: record.u64()?,
        name: Name::read_mapped(record)?,
        outer: read_reference(record)?,
        class: read_reference(record)?,
        parent: read_reference(record)?,
        template: read_reference(record)?,
        public_hash: record.u64()?,
        flags: record.u32()?,
        filter: record.u32()?,
        ..Export::default()
    })
}
