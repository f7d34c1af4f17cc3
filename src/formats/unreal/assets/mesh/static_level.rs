//! Finding the finest level of detail of a static mesh.
//!
//! The levels follow one another from the finest down. Each has its sections, a few fields that
//! depend on the engine, and then one of two things. An inline level has its buffers there. A
//! streamed level has a bulk record for them, and after that a summary of their sizes. The search
//! goes for the buffers or the summary, whichever comes first, and finds the sections by looking
//! back from there.

use super::geometry::{Geometry, Indices, MAX_SECTIONS, Section, cover_exactly};
use super::vertices::{self, MAX_UV_SETS, POSITION_BYTES, Vertices};
use crate::base::error::{Result, error, fail};
use crate::formats::unreal::assets::asset::Asset;
use crate::formats::unreal::assets::bulk::Bulk;
use crate::formats::unreal::assets::reader::{FLAGS_BYTES, Reader, words};

/// The bytes of a section's record, and the bytes between the last record and the vertices, from
/// the newest engine to the oldest.
const LAYOUTS: [(usize, usize); 7] = [
    (40, 74),
    (40, 18),
    (40, 14),
    (36, 14),
    (32, 14),
    (28, 14),
    (28, 4),
];
/// The bytes of the largest array of sections, with its count and its gap.
const FARTHEST: u64 = 4 + 40 * MAX_SECTIONS as u64 + 74;
/// A section's record begins with five numbers, and the rest of it is flags.
const NUMBERS_BYTES: usize = 20;
/// The sizes that a bulk record can have in an export.
const RECORD_SIZES: [u64; 3] = [4, 20, 28];
/// The bytes between a streamed level's bulk record and the summary of its vertices.
const BEFORE_SUMMARY: u64 = 8;

/// A level whose sections are yet to be found.
struct Level {
    vertices: Vertices,
    indices: Indices,
    /// Where its vertices begin in the export, or would if they were inline.
    start: u64,
}

/// If a finer level is streamed and cannot be read, `notes` gets the reason.
pub fn find(asset: &Asset, notes: &mut Vec<String>) -> Result<Geometry> {
    let mut reader = Reader::new(asset);
    let mut lost = None;
    let is_anchor = |bytes: &[u8; 24]| vertices::is_anchor(bytes) || is_summary(bytes);
    let found = reader.search(is_anchor, |reader| {
        let start = reader.position();
        if vertices::is_anchor(&reader.take(16)?) {
            reader.seek(start)?;
            return Level::locate(reader, start);
        }
        match Level::locate_streamed(reader, start) {
            // The search goes on only after damage.
            Err(error) if error.is_permanent() => {
                Err(error!(Damaged, "{}", lost.get_or_insert(error)))
            }
            outcome => outcome,
        }
    })?;
    let Some(level) = found else {
        let reason = reader.why_empty("it is Nanite's alone, or its layout is not known")?;
        fail!(Unsupported, "the mesh has no vertices: {reason}");
    };
    notes.extend(lost.map(|reason| format!("the mesh shows a coarser level of detail: {reason}")));
    Ok(Geometry {
        sections: level.read_sections(&mut reader)?,
        vertices: level.vertices,
        indices: level.indices,
    })
}

fn is_summary(bytes: &[u8]) -> bool {
    let [
        uv_sets,
        count,
        wide_uvs,
        wide_normals,
        position_bytes,
        count_again,
    ] = words(bytes);
    position_bytes == POSITION_BYTES
        && (1..=MAX_UV_SETS).contains(&uv_sets)
        && wide_uvs.max(wide_normals) <= 1
        && count > 0
        && count_again == count
}

impl Level {
    fn locate(reader: &mut Reader, start: u64) -> Result<Self> {
        let vertices = Vertices::locate(reader)?;
        skip_colours(reader, vertices.count as u64)?;
        let index_bytes = if reader.bool()? { 4 } else { 2 };
        let buffer = reader.block(1)?;
        if buffer.size % (3 * index_bytes as u64) != 0 {
            fail!(
                Damaged,
                "the mesh is damaged: its triangles do not fit its vertices"
            );
        }
        let indices = Indices {
            buffer,
            index_bytes,
        };
        Ok(Self {
            vertices,
            indices,
            start,
        })
    }

    fn locate_streamed(reader: &mut Reader, summary: u64) -> Result<Self> {
        let end = summary.saturating_sub(BEFORE_SUMMARY);
        let (start, record) = reader.try_layouts(RECORD_SIZES, |reader, size| {
            let start = end.saturating_sub(size);
            reader.seek(start)?;
            let record = Bulk::read(reader)?;
            if reader.position() != end {
                fail!(
                    Damaged,
                    "the mesh is damaged: a streamed level has no bulk record"
                );
            }
            Ok((start, record))
        })?;
        let mut payload = record.open(reader.asset)?;
        payload.skip_flags()?;
        Self::locate(&mut payload, start + FLAGS_BYTES)
    }

    /// Tries each layout with each number of sections.
    fn read_sections(&self, reader: &mut Reader) -> Result<Vec<Section>> {
        let distance = self.start.min(FARTHEST);
        reader.seek(self.start - distance)?;
        let before = reader.take(distance)?;
        for (record_size, gap) in LAYOUTS {
            for count in 1..=MAX_SECTIONS {
                let Some(start) = before.len().checked_sub(4 + count * record_size + gap) else {
                    break;
                };
                let (stated_count, records) = before[start..before.len() - gap].split_at(4);
                if words(stated_count) == [count as u32]
                    && let Some(sections) = self.parse_sections(records, record_size)
                {
                    return Ok(sections);
                }
            }
        }
        fail!(Damaged, "the mesh has no sections that fit its triangles")
    }

    fn parse_sections(&self, records: &[u8], record_size: usize) -> Option<Vec<Section>> {
        let mut sections = Vec::new();
        for record in records.chunks(record_size) {
            let (numbers, flags) = record.split_at(NUMBERS_BYTES);
            if flags.chunks(4).any(|flag| words(flag) > [1]) {
                return None;
            }
            let [slot, first_index, triangles] = words(numbers);
            let start = first_index as usize;
            sections.push(Section {
                slot,
                indices: start..start + 3 * triangles as usize,
                vertices: 0..self.vertices.count,
                is_hidden: false,
            });
        }
        let ranges = sections.iter().map(|section| &section.indices);
        cover_exactly(ranges, self.indices.count()).then_some(sections)
    }
}

/// Materials use vertex colours as masks, while a viewer of glTF would tint the mesh with them.
fn skip_colours(reader: &mut Reader, count: u64) -> Result<()> {
    reader.skip_flags()?;
    let _stride = reader.u32()?;
    let colours = reader.count()?;
    if colours == count {
        reader.block_of(4, count)?;
    } else if colours != 0 {
        fail!(
            Damaged,
            "the mesh is damaged: it has {colours} colours for {count} vertices"
        );
    }
    Ok(())
}
