//! One level of detail of either kind of mesh: vertices, and triangles that are split by material.

use std::collections::BTreeSet;
use std::ops::Range;

use super::vertices::Vertices;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::formats::FileRange;
use crate::formats::unreal::assets::asset::Asset;
use crate::media::Primitive;

pub const MAX_SECTIONS: usize = 1024;

pub struct Geometry {
    pub vertices: Vertices,
    pub indices: Indices,
    pub sections: Vec<Section>,
}

/// Where the vertex numbers of the triangles' corners are.
pub struct Indices {
    pub buffer: FileRange,
    /// An index has 2 or 4 bytes.
    pub index_bytes: usize,
}

/// A run of triangles that have one material.
pub struct Section {
    /// The number of its material slot.
    pub slot: u32,
    pub indices: Range<usize>,
    /// The vertices that its triangles may use.
    pub vertices: Range<usize>,
    pub is_hidden: bool,
}

impl Indices {
    pub fn count(&self) -> usize {
        self.buffer.size as usize / self.index_bytes
    }
}

impl Section {
    fn is_shown(&self) -> bool {
        !self.is_hidden && !self.indices.is_empty()
    }
}

impl Geometry {
    pub fn stored_size(&self) -> u64 {
        self.vertices.stored_size() + self.indices.buffer.size
    }

    pub fn used_slots(&self) -> BTreeSet<u32> {
        let shown = self.sections.iter().filter(|section| section.is_shown());
        shown.map(|section| section.slot).collect()
    }

    /// Reads and checks the triangles. `material_of` gives the number of a used slot's material.
    pub fn primitives(
        &self,
        asset: &Asset,
        material_of: impl Fn(u32) -> usize,
    ) -> Result<Vec<Primitive>> {
        limits::check_model(self.indices.buffer.size)?;
        let bytes = asset.read(self.indices.buffer)?;
        let size = self.indices.index_bytes;
        let mut primitives = Vec::new();
        for section in self.sections.iter().filter(|it| !it.indices.is_empty()) {
            let stored = &bytes[size * section.indices.start..size * section.indices.end];
            let indices = decode_indices(stored, size);
            let is_in_section = |&index: &u32| section.vertices.contains(&(index as usize));
            if !indices.iter().all(is_in_section) {
                fail!(
                    Damaged,
                    "the mesh is damaged: its triangles do not fit its vertices"
                );
            }
            if section.is_shown() {
                primitives.push(Primitive {
                    indices: Some(indices),
                    material: material_of(section.slot),
                });
            }
        }
        Ok(primitives)
    }
}

fn decode_indices(bytes: &[u8], index_bytes: usize) -> Vec<u32> {
    if index_bytes == 2 {
        let indices = bytes.as_chunks().0.iter();
        indices
            .map(|&index| u16::from_le_bytes(index).into())
            .collect()
    } else {
        let indices = bytes.as_chunks().0.iter();
        indices.copied().map(u32::from_le_bytes).collect()
    }
}

/// Whether the ranges, in some order, lie end to end from 0 to `total`. Empty ones do not count.
pub fn cover_exactly<'a>(ranges: impl Iterator<Item = &'a Range<usize>>, total: usize) -> bool {
    let mut ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
    ranges.sort_by_key(|range| range.start);
    let mut covered = 0;
    for range in ranges {
        if range.start != covered {
            return false;
        }
        covered = range.end;
    }
    covered == total
}
