//! The start of a Zen header, which says where its tables are and betrays its layout.

use std::ops::Range;

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::name_tables::HASH_VERSION;
use crate::formats::unreal::package::names::Name;

/// The signature that a package of the old form begins with. A Zen package has it at most at its end.
pub const MAGIC: [u8; 4] = [0xC1, 0x83, 0x2A, 0x9E];

pub const EXPORT_SIZE: u64 = 72;
/// In layout A the names follow the summary, so this is also their offset.
pub const UE4_SUMMARY_SIZE: u64 = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// Engines 4.26 and 4.27.
    #[default]
    A,
    /// 5.0 to 5.2.
    B,
    /// 5.3 to 5.5.
    C,
    /// From 5.6.
    D,
}

impl Layout {
    /// The earlier layouts have a graph instead, and do not name the packages that they import.
    pub fn has_load_lists(self) -> bool {
        self >= Self::C
    }
}

/// The range of a table that the layout lacks is empty.
#[derive(Default)]
pub struct Summary {
    pub layout: Layout,
    pub header_size: u64,
    pub name: Name,
    pub source_name: Name,
    pub flags: u32,
    pub cooker_header_size: u32,
    pub versions: Range<u64>,
    /// From layout B on, this takes in the bulk data map.
    pub names: Range<u64>,
    pub name_hashes: Range<u64>,
    pub imported_hashes: Range<u64>,
    pub imports: Range<u64>,
    pub exports: Range<u64>,
    pub cell_imports: Range<u64>,
    pub cell_exports: Range<u64>,
    pub bundles: Range<u64>,
    pub commands: Range<u64>,
    pub graph: Range<u64>,
    pub load_spans: Range<u64>,
    pub load_items: Range<u64>,
    pub imported_names: Range<u64>,
}

/// Whether the first few KiB of a package look like a Zen header, which has no signature.
pub fn is_zen(start: &[u8]) -> bool {
    !start.starts_with(&MAGIC) && Summary::parse(start).is_ok()
}

impl Summary {
    pub fn parse(start: &[u8]) -> Result<Self> {
        let fields = Cursor::new(start, "the package");
        if let Ok(Some(summary)) = Self::parse_ue4(fields.clone()) {
            return Ok(summary);
        }
        for layout in [Layout::B, Layout::C, Layout::D] {
            if let Ok(Some(summary)) = Self::parse_ue5(fields.clone(), layout) {
                return Ok(summary);
            }
        }
        fail!(
            Unsupported,
            "the package has no known header: it is damaged, or in a game's own format"
        )
    }

    /// `None` if the bytes do not fit layout A.
    fn parse_ue4(mut fields: Cursor) -> Result<Option<Self>> {
        let name = Name::read_mapped(&mut fields)?;
        let source_name = Name::read_mapped(&mut fields)?;
        let (flags, cooker_header_size) = (fields.u32()?, fields.u32()?);
        let [names, names_size, name_hashes, _hashes_size] = numbers(&mut fields)?;
        let [imports, exports, bundles, graph, graph_size] = numbers(&mut fields)?;

        let names_end = names + names_size;
        let order = [names_end, name_hashes, imports, exports, bundles, graph];
        if names != UE4_SUMMARY_SIZE || !order.is_sorted() {
            return Ok(None);
        }
        // Two commands of 8 bytes for each export end the table of bundles.
        let commands = graph - (bundles - exports) / EXPORT_SIZE * 16;
        Ok(Some(Self {
            layout: Layout::A,
            header_size: graph + graph_size,
            name,
            source_name,
            flags,
            cooker_header_size,
            names: names..names_end,
            name_hashes: name_hashes..imports,
            imports: imports..exports,
            exports: exports..bundles,
            bundles: bundles..commands,
            commands: commands..graph,
            graph: graph..graph + graph_size,
            ..Self::default()
        }))
    }

    /// `None` if the bytes do not fit `layout`.
    fn parse_ue5(mut fields: Cursor, layout: Layout) -> Result<Option<Self>> {
        let [has_versions, header_size] = numbers(&mut fields)?;
        let mut summary = Self {
            layout,
            header_size,
            name: Name::read_mapped(&mut fields)?,
            flags: fields.u32()?,
            cooker_header_size: fields.u32()?,
            ..Self::default()
        };
        let [hashes, imports, exports, commands] = numbers(&mut fields)?;

        let last_tables_fit;
        if layout == Layout::B {
            let [graph] = numbers(&mut fields)?;
            last_tables_fit = [commands, graph, header_size].is_sorted();
            summary.commands = commands..graph;
            summary.graph = graph..header_size;
        } else {
            let [spans, items, names] = numbers(&mut fields)?;
            last_tables_fit = [commands, spans, items, names, header_size].is_sorted();
            summary.commands = commands..spans;
            summary.load_spans = spans..items;
            summary.load_items = items..names;
            summary.imported_names = names..header_size;
        }
        if has_versions == 1 {
            summary.versions.start = fields.position();
            let _numbers = fields.take(16)?;
            let custom_versions = fields.count()?;
            fields.records(custom_versions, 20)?;
            summary.versions.end = fields.position();
        }
        let [cell_imports, cell_exports] = match layout {
            Layout::D => numbers(&mut fields)?,
            _ => [commands; 2],
        };

        let names = fields.position();
        let has_name_batch = fields.ahead(8)?.u64()? == HASH_VERSION;
        let order = [names, hashes, imports, exports, cell_imports, commands];
        if has_versions > 1 || !has_name_batch || !order.is_sorted() || !last_tables_fit {
            return Ok(None);
        }
        summary.names = names..hashes;
        summary.imported_hashes = hashes..imports;
        summary.imports = imports..exports;
        summary.exports = exports..cell_imports;
        summary.cell_imports = cell_imports..cell_exports;
        summary.cell_exports = cell_exports..commands;
        Ok(Some(summary))
    }
}

/// Reads u32s, widened so that their sums cannot overflow.
fn numbers<const N: usize>(fields: &mut Cursor) -> Result<[u64; N]> {
    let mut numbers = [0; N];
    for number in &mut numbers {
        *number = fields.u32()?.into();
    }
    Ok(numbers)
}
