//! The graph of layout B. Commands are run in bundles, and an arc says what a bundle waits for.

use super::tables::Command;
use crate::base::cursor::Cursor;
use crate::base::error::Result;
use crate::formats::unreal::package::objects::Export;

#[derive(Default)]
pub struct Graph {
    pub bundles: Vec<Bundle>,
    /// Each is a bundle, and one that waits for it.
    pub inner_arcs: Vec<[u32; 2]>,
    /// A list for each imported package, in the order of the container's entry.
    pub import_arcs: Vec<Vec<ImportArc>>,
}

#[derive(Clone, Copy)]
pub struct Bundle {
    pub first_command: u32,
    pub commands: u32,
}

/// `bundle` waits until `step` of a [`Command`] is done for `import`. Arcs sort as they are stored.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ImportArc {
    pub bundle: u32,
    pub import: u32,
    pub step: u8,
}

impl Graph {
    pub fn parse(bytes: &[u8], command_count: usize) -> Result<Self> {
        let fields = &mut Cursor::new(bytes, "the package's graph");
        let mut graph = Self::default();
        let mut bundled = 0;
        while bundled < command_count as u64 {
            let _bytes_before = fields.u64()?;
            let bundle = Bundle {
                first_command: fields.u32()?,
                commands: fields.u32()?,
            };
            bundled += u64::from(bundle.commands);
            graph.bundles.push(bundle);
        }
        let count = fields.u32()?;
        graph.inner_arcs = fields.repeat(count, |arc| Ok([arc.u32()?, arc.u32()?]))?;
        while fields.remaining() > 0 {
            let count = fields.u32()?;
            graph.import_arcs.push(fields.repeat(count, |arc| {
                Ok(ImportArc {
                    import: arc.u32()?,
                    step: arc.u8()?,
                    bundle: arc.u32()?,
                })
            })?);
        }
        Ok(graph)
    }

    /// Each bundle says how many bytes of exports are read before it.
    pub fn to_bytes(&self, commands: &[Command], exports: &[Export]) -> Vec<u8> {
        let mut out = Vec::new();
        let mut unread = commands.iter();
        let mut bytes_before: u64 = 0;
        for bundle in &self.bundles {
            out.extend(bytes_before.to_le_bytes());
            out.extend(bundle.first_command.to_le_bytes());
            out.extend(bundle.commands.to_le_bytes());
            for command in unread.by_ref().take(bundle.commands as usize) {
                if let Some(export) = exports.get(command.export as usize)
                    && command.step == Command::READ
                {
                    bytes_before = bytes_before.saturating_add(export.size);
                }
            }
        }
        out.extend((self.inner_arcs.len() as u32).to_le_bytes());
        for arc in &self.inner_arcs {
            out.extend(arc.map(u32::to_le_bytes).as_flattened());
        }
        for arcs in &self.import_arcs {
            out.extend((arcs.len() as u32).to_le_bytes());
            for arc in arcs {
                out.extend(arc.import.to_le_bytes());
                out.push(arc.step);
                out.extend(arc.bundle.to_le_bytes());
            }
        }
        out
    }
}

/// The ids of the packages in the graph of layout A: those imported, and their translations.
pub fn packages_in_ue4(graph: &[u8]) -> Result<Vec<u64>> {
    let fields = &mut Cursor::new(graph, "the package's graph");
    let count = fields.u32()?;
    fields.repeat(count, |item| {
        let id = item.u64()?;
        let arcs = item.count()?;
        item.skip(8 * arcs)?;
        Ok(id)
    })
}
