//! The numbers inside exports that say where something lies, and so must follow when it moves.
//!
//! Most of an export is opaque to pakfs, so each kind of place is found by a sign that other bytes
//! are most unlikely to have. They are looked for once, before anything has moved.

use std::collections::BTreeMap;

use crate::formats::unreal::package::bulk::{self, BulkRecord};
use crate::formats::unreal::package::names::Name;
use crate::formats::unreal::package::parts::Part;
use crate::formats::unreal::package::{Engine, Package, Reference, Whole};

/// No flag of a bulk record is this high.
const FLAGS_END: u64 = 1 << 20;
/// The classes whose inline shaders hold their own ends, before engine 4.25.
const MATERIALS: [&str; 2] = ["Material", "MaterialInstanceConstant"];
/// The last of those ends lies within so many bytes of the export's.
const SHADERS_END_WITHIN: usize = 40;
/// No payload has so many bytes.
const SIZES_END: u64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// Where the number is in its export.
    pub at: usize,
    pub meaning: Meaning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// The offset in the cooker's file of the export's own byte `target`, in `width` bytes.
    Position { target: usize, width: usize },
    /// A position in data whose other positions cannot be found.
    Unmovable { target: usize },
    /// The index of the map's `record`, whose payload follows.
    MapIndex { record: usize },
    /// The offset of a payload in a bulk file, from which the end of the exports may be taken off.
    InBulkFile { is_relative: bool },
    /// The offset of a payload that follows the exports.
    BehindExports,
}

/// What was found in a package.
#[derive(Default)]
pub struct Places {
    /// A list for each export.
    pub in_exports: Vec<Vec<Place>>,
    /// Where the last payload ends in each bulk file whose offsets are relative.
    pub relative_ends: BTreeMap<Part, u64>,
}

/// `exports_end` is what the offsets of older bulk records count from.
pub fn find(whole: &Whole, exports_end: u64) -> Places {
    let header = &whole.header;
    let mut search = Search {
        exports_end,
        payload_ends: BTreeMap::new(),
        places: Places::default(),
    };
    search.places.in_exports = vec![Vec::new(); whole.exports.len()];
    if !header.bulk_map.is_empty() {
        find_map_indexes(whole, &mut search.places.in_exports);
    } else if header.is_at_least(Engine(5, 2)) != Some(true) {
        for &index in &whole.order {
            search.places.in_exports[index] =
                search.in_export(header, index, &whole.exports[index]);
        }
    }
    search.places
}

/// A Zen map does not say which export a record belongs to. The index stands before the payload,
/// but an index of 0 stands in many places. So it also counts that the records are in the order of
/// the exports, and that a payload is as a rule near its export's end.
fn find_map_indexes(whole: &Whole, places: &mut [Vec<Place>]) {
    let mut last_possible = whole.exports.len();
    for (index, record) in whole.header.bulk_map.iter().enumerate().rev() {
        let start = usize::try_from(record.offset).ok();
        let at = start.and_then(|start| start.checked_sub(4));
        let Some(at) = at.filter(|_| record.is_inline() && record.size > 0) else {
            continue;
        };
        let bytes_after = |export: usize| {
            let (stored, rest) = whole.exports.get(export)?.get(at..)?.split_first_chunk()?;
            let bytes_after = (rest.len() as u64).checked_sub(record.size)?;
            (u32::from_le_bytes(*stored) as usize == index).then_some((bytes_after, export))
        };
        let stated = match record.owner {
            Reference::Export(owner) => bytes_after(owner),
            _ => None,
        };
        // Only the index 0 is so common that the nearest export with it may be the wrong one.
        let mut candidates = (0..last_possible).rev().filter_map(bytes_after);
        let likeliest = || match index {
            0 => candidates.min(),
            _ => candidates.next(),
        };
        if let Some((_, owner)) = stated.or_else(likeliest) {
            let meaning = Meaning::MapIndex { record: index };
            places[owner].push(Place { at, meaning });
            last_possible = owner + 1;
        }
    }
}

/// A search through the exports of a package without a bulk data map, in their stored order.
struct Search {
    exports_end: u64,
    /// Payloads lie end to end, so these are the offsets that the next records must have. The key
    /// `None` stands for the payloads behind the exports.
    payload_ends: BTreeMap<Option<Part>, u64>,
    places: Places,
}

impl Search {
    fn in_export(&mut self, header: &Package, index: usize, bytes: &[u8]) -> Vec<Place> {
        let export = &header.exports[index];
        let is_ue4 = header.is_at_least(Engine(5, 0)) != Some(true);
        let mut places = Vec::new();
        let mut position = 0;
        while position < bytes.len() {
            if let Some((place, next)) = self.record_at(bytes, position, export.serial_offset) {
                places.extend(place);
                position = next;
                continue;
            }
            if is_ue4 {
                places.extend(texture_end(header, bytes, position, export.serial_offset));
            }
            position += 1;
        }
        let is_material = |class: &str| header.is_script(export.class, "/Script/Engine", class);
        if header.is_at_least(Engine(4, 25)) != Some(true) && MATERIALS.into_iter().any(is_material)
        {
            places.extend(end_of_shaders(bytes, export.serial_offset));
        }
        places
    }

    /// If a bulk record begins at `position`, its place and where the export goes on after it.
    fn record_at(
        &mut self,
        bytes: &[u8],
        position: usize,
        serial_offset: u64,
    ) -> Option<(Option<Place>, usize)> {
        let flags = number(bytes, position, 4).filter(|&flags| flags < FLAGS_END)? as u32;
        let width = if flags & bulk::WIDE_SIZES == 0 { 4 } else { 8 };
        let at = position + 4 + 2 * width;
        let (size, offset) = (number(bytes, at - width, width)?, number(bytes, at, 8)?);
        let record = BulkRecord::new(flags, offset.cast_signed(), size);
        let end = at + 8;
        let count = number(bytes, position + 4, width)?;
        // Among the properties of a large export, some number does equal its own position.
        let is_plausible = flags & bulk::FORCED_INLINE != 0 || (count == size && size > 0);
        let fits = size <= (bytes.len() - end) as u64;
        if offset == serial_offset.wrapping_add(end as u64) && is_plausible && fits {
            let meaning = Meaning::Position {
                target: end,
                width: 8,
            };
            let payload = if record.is_inline() { size as usize } else { 0 };
            return Some((Some(Place { at, meaning }), end + payload));
        }

        // The end of a float and the tag after it can pass for a compressed payload of a vast size.
        let has_sizes =
            (1..SIZES_END).contains(&size) && (count == size || flags & bulk::COMPRESSED != 0);
        if flags & bulk::AT_END_OF_FILE == 0 || !has_sizes {
            return None;
        }
        let is_relative = flags & bulk::ABSOLUTE_OFFSET == 0;
        let file = record.file();
        let first = if file.is_some() { 0 } else { self.exports_end };
        let expected = self.payload_ends.get(&file).copied().unwrap_or(first);
        let base = if is_relative { self.exports_end } else { 0 };
        if offset.wrapping_add(base) != expected {
            return None;
        }
        let payload_end = expected.checked_add(size)?;
        self.payload_ends.insert(file, payload_end);
        if let Some(file) = file.filter(|_| is_relative) {
            self.places.relative_ends.insert(file, payload_end);
        }
        let meaning = match file {
            Some(_) => Some(Meaning::InBulkFile { is_relative }),
            None if is_relative => None,
            None => Some(Meaning::BehindExports),
        };
        Some((meaning.map(|meaning| Place { at, meaning }), end))
    }
}

/// If a pixel format is spelt at `anchor`, the place before it that says where the texture ends.
fn texture_end(header: &Package, bytes: &[u8], anchor: usize, serial_offset: u64) -> Option<Place> {
    let [length @ 4..=64, 0, 0, 0, b'P', b'F', b'_', ..] = bytes[anchor..] else {
        return None;
    };
    let format = bytes.get(anchor + 4..anchor + 3 + usize::from(length))?;
    // The format's FName comes first. Then come the place, the two sides and the slices.
    [8, 4].into_iter().find_map(|width| {
        let at = anchor.checked_sub(12 + width)?;
        let index = number(bytes, at.checked_sub(8)?, 8)?.try_into().ok()?;
        let name = header.names.text(Name { index, number: 0 }).ok()?;
        let target = number(bytes, at, width)?.checked_sub(serial_offset)? as usize;
        let is_place = name.as_bytes() == format && (anchor..=bytes.len()).contains(&target);
        let meaning = Meaning::Position { target, width };
        is_place.then_some(Place { at, meaning })
    })
}

fn end_of_shaders(bytes: &[u8], serial_offset: u64) -> Option<Place> {
    let last_bytes = bytes.len().saturating_sub(SHADERS_END_WITHIN)..=bytes.len();
    (0..bytes.len()).rev().find_map(|at| {
        let target = number(bytes, at, 4)?.checked_sub(serial_offset)? as usize;
        let meaning = Meaning::Unmovable { target };
        (last_bytes.contains(&target) && target > at).then_some(Place { at, meaning })
    })
}

/// The number of 4 or 8 bytes at `position`.
pub fn number(bytes: &[u8], position: usize, width: usize) -> Option<u64> {
    let rest = bytes.get(position..)?;
    match width {
        4 => Some(u32::from_le_bytes(*rest.first_chunk()?).into()),
        _ => Some(u64::from_le_bytes(*rest.first_chunk()?)),
    }
}
