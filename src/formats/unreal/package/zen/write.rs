//! Writes a Zen header.

use super::graph::Graph;
use super::summary::{Layout, UE4_SUMMARY_SIZE};
use super::tables::{MapForm, Tables};
use crate::base::error::Result;
use crate::formats::unreal::package::header::Package;

pub fn header(package: &Package, tables: &Tables) -> Result<Vec<u8>> {
    match tables.layout {
        Layout::A => Ok(ue4_header(package, tables)),
        _ => ue5_header(package, tables),
    }
}

/// A header whose summary is left blank until the tables have their offsets.
struct Output(Vec<u8>);

impl Output {
    /// Appends a table, and gives its offset.
    fn table(&mut self, bytes: &[u8]) -> u32 {
        let offset = self.end();
        self.0.extend_from_slice(bytes);
        offset
    }

    fn end(&self) -> u32 {
        self.0.len() as u32
    }

    fn set(&mut self, position: usize, numbers: &[u32]) {
        let fields = self.0[position..].as_chunks_mut().0;
        for (field, number) in fields.iter_mut().zip(numbers) {
            *field = number.to_le_bytes();
        }
    }
}

fn ue4_header(package: &Package, tables: &Tables) -> Vec<u8> {
    let mut out = Output(vec![0; UE4_SUMMARY_SIZE as usize]);
    let names = out.table(&package.names.to_old_list());
    let names_size = out.end() - names;
    out.0.resize(out.0.len().next_multiple_of(8), 0);
    let hashes = out.table(&package.names.zen_hashes());
    let imports = out.table(&imports(tables));
    let exports = out.table(&exports(package));
    let bundles = out.table(&tables.bundles);
    out.table(&commands(tables));
    let graph = out.table(&tables.graph);

    let (name, source_name) = (tables.name, tables.source_name);
    out.set(0, &[name.index, name.number]);
    out.set(8, &[source_name.index, source_name.number]);
    out.set(16, &[package.flags, tables.cooker_header_size]);
    out.set(24, &[names, names_size, hashes, imports - hashes]);
    out.set(40, &[imports, exports, bundles, graph, out.end() - graph]);
    out.0
}

fn ue5_header(package: &Package, tables: &Tables) -> Result<Vec<u8>> {
    let summary_size = if tables.layout == Layout::B { 44 } else { 52 };
    let mut out = Output(vec![0; summary_size]);
    out.table(&tables.versions);
    let cell_offsets = (tables.layout == Layout::D).then(|| out.table(&[0; 8]));
    out.table(&package.names.to_batch());
    put_bulk_map(&mut out.0, package, tables.map_form);
    let hashes = tables.imported_hashes.iter();
    let hashes = out.table(&Vec::from_iter(hashes.flat_map(|hash| hash.to_le_bytes())));
    let imports = out.table(&imports(tables));
    let exports = out.table(&exports(package));
    let cells = tables.cells.each_ref().map(|cells| out.table(cells));
    let commands = out.table(&commands(tables));
    if tables.layout == Layout::B {
        let graph = Graph::parse(&tables.graph, tables.commands.len())?;
        let graph = out.table(&graph.to_bytes(&tables.commands, &package.exports));
        out.set(40, &[graph]);
    } else {
        let spans = package.exports.iter().flat_map(|export| export.load_span);
        let spans = out.table(&Vec::from_iter(spans.flat_map(u32::to_le_bytes)));
        let items = out.table(package.load_items.as_deref().unwrap_or_default());
        let imported_names = out.table(&tables.imported_names);
        out.set(40, &[spans, items, imported_names]);
    }

    out.set(0, &[u32::from(!tables.versions.is_empty()), out.end()]);
    out.set(8, &[tables.name.index, tables.name.number]);
    out.set(16, &[package.flags, tables.cooker_header_size]);
    out.set(24, &[hashes, imports, exports, commands]);
    if let Some(position) = cell_offsets {
        out.set(position as usize, &cells);
    }
    Ok(out.0)
}

fn put_bulk_map(out: &mut Vec<u8>, package: &Package, form: MapForm) {
    match form {
        MapForm::Absent => return,
        MapForm::Plain => {}
        MapForm::Aligned => {
            let padding = out.len().next_multiple_of(8) - out.len();
            out.extend((padding as u64).to_le_bytes());
            out.resize(out.len() + padding, 0);
        }
    }
    out.extend((32 * package.bulk_map.len() as u64).to_le_bytes());
    for record in &package.bulk_map {
        out.extend(record.offset.to_le_bytes());
        out.extend(record.second_copy.to_le_bytes());
        out.extend(record.size.to_le_bytes());
        out.extend(record.flags.to_le_bytes());
        out.extend([record.file_number, 0, 0, 0]);
    }
}

fn imports(tables: &Tables) -> Vec<u8> {
    let references = tables.imports.iter().map(|import| import.to_zen());
    references.flat_map(u64::to_le_bytes).collect()
}

fn exports(package: &Package) -> Vec<u8> {
    let mut out = Vec::new();
    for export in &package.exports {
        out.extend(export.serial_offset.to_le_bytes());
        out.extend(export.size.to_le_bytes());
        out.extend(export.name.to_bytes());
        for reference in [export.outer, export.class, export.parent, export.template] {
            out.extend(reference.to_zen().to_le_bytes());
        }
        out.extend(export.public_hash.to_le_bytes());
        out.extend(export.flags.to_le_bytes());
        out.extend(export.filter.to_le_bytes());
    }
    out
}

fn commands(tables: &Tables) -> Vec<u8> {
    let numbers = tables.commands.iter().flat_map(|it| [it.export, it.step]);
    numbers.flat_map(u32::to_le_bytes).collect()
}
