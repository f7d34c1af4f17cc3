//! Writes the chunk that lists a container's packages.

use std::collections::BTreeMap;

use crate::formats::unreal::iostore::container_header::{PackageEntry, SIGNATURE, Shape};
use crate::formats::unreal::iostore::dialect::Dialect;
use crate::formats::unreal::package::names::Names;

/// `packages` are by their ids.
pub fn container_header(
    dialect: &Dialect,
    container_id: u64,
    packages: &BTreeMap<u64, PackageEntry>,
) -> Vec<u8> {
    let version = dialect.header_version;
    let count = packages.len() as u32;
    let mut out = Vec::new();
    if version >= 1 {
        out.extend(SIGNATURE);
        out.extend(version.to_le_bytes());
    }
    out.extend(container_id.to_le_bytes());
    if version <= 1 {
        out.extend(count.to_le_bytes());
    }
    if version == 0 {
        put_bytes(&mut out, &[]);
        put_bytes(&mut out, &Names::default().zen_hashes());
    }
    out.extend(count.to_le_bytes());
    out.extend(packages.keys().flat_map(|id| id.to_le_bytes()));
    let shape = Shape::of(version, dialect.has_short_entries);
    put_bytes(&mut out, &store(shape, packages));

    // There are no editor's parts, translations or redirects. The game's own stay in force.
    let empty_lists = match version {
        0 => 8,
        1 => 12,
        4 => 24,
        _ => 20,
    };
    out.resize(out.len() + empty_lists, 0);
    if version >= 5 {
        // The place and the size of the soft references, of which there are none either.
        let offset = out.len() as u64 + 16;
        out.extend([offset, 4].map(u64::to_le_bytes).as_flattened());
        out.extend([0; 4]);
    }
    out
}

fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend((bytes.len() as u32).to_le_bytes());
    out.extend(bytes);
}

/// All the entries, and then the lists that they point to.
fn store(shape: Shape, packages: &BTreeMap<u64, PackageEntry>) -> Vec<u8> {
    let entries_size = packages.len() * shape.entry_bytes() as usize;
    let mut entries = Vec::with_capacity(entries_size);
    let mut lists = Vec::new();
    for entry in packages.values() {
        if shape.has_size {
            entries.extend(entry.size.to_le_bytes());
        }
        if shape.has_counts {
            entries.extend(entry.exports.to_le_bytes());
            entries.extend(entry.bundles.to_le_bytes());
        }
        if shape.has_size {
            entries.extend(u64::from(entry.load_order).to_le_bytes());
        }
        let mut put_list = |count: usize, items: &[u8]| {
            let distance = entries_size - entries.len() + lists.len();
            let distance = if count == 0 { 0 } else { distance };
            entries.extend((count as u32).to_le_bytes());
            entries.extend((distance as u32).to_le_bytes());
            lists.extend_from_slice(items);
        };
        let imports = Vec::from_iter(entry.imports.iter().flat_map(|id| id.to_le_bytes()));
        put_list(entry.imports.len(), &imports);
        if shape.has_shaders {
            put_list(entry.shaders.len(), entry.shaders.as_flattened());
        }
    }
    [entries, lists].concat()
}
