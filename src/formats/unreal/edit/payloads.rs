//! Replacing all of a package's bulk data.

use std::collections::BTreeMap;
use std::ops::Range;

use super::editor::Editor;
use super::places::{Meaning, Place};
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::Reference;
use crate::formats::unreal::package::bulk::{self, BulkRecord};
use crate::formats::unreal::package::parts::{self, Part};

/// The flags of records that pakfs cannot write.
const UNWRITABLE: u32 = bulk::COMPRESSED | bulk::HAS_SECOND_COPY | bulk::HAS_PADDING;

/// A stretch of an export.
pub enum Piece {
    Fields(Vec<u8>),
    /// A bulk record, or its index. The flags say whether the bytes follow it or go to a bulk file.
    Payload {
        flags: u32,
        bytes: Vec<u8>,
    },
}

/// What some pieces come to.
#[derive(Default)]
struct Assembly {
    bytes: Vec<u8>,
    /// The places count from the start of `bytes`.
    places: Vec<Place>,
    bulk_map: Vec<BulkRecord>,
    bulk_files: BTreeMap<Part, Vec<u8>>,
}

impl Editor<'_> {
    /// Replaces `range` of an export, in which all `old_records` bulk records of the package stand.
    pub fn replace_bulk_data(
        &mut self,
        export: usize,
        range: Range<usize>,
        old_records: usize,
        pieces: &[Piece],
    ) -> Result<()> {
        let map_length = self.package().bulk_map.len();
        let first_record = self.package().bulk_map.first();
        let owner = first_record.map_or(Reference::None, |record| record.owner);
        let mut assembly = Assembly::default();
        for piece in pieces {
            match piece {
                Piece::Fields(bytes) => assembly.bytes.extend(bytes),
                Piece::Payload { flags, bytes } => {
                    let mut record = assembly.store(*flags, bytes)?;
                    record.owner = owner;
                    match map_length {
                        0 => assembly.put_record(&record, range.start, self.exports_end)?,
                        _ => assembly.put_index(record),
                    }
                    if record.is_inline() {
                        assembly.bytes.extend(bytes);
                    }
                }
            }
        }
        self.splice(export, range.clone(), &assembly.bytes)?;

        let places = self.places();
        let is_in_bulk_file = |place: &Place| matches!(place.meaning, Meaning::InBulkFile { .. });
        let has_others = places.in_exports.iter().flatten().any(is_in_bulk_file);
        if has_others || (map_length != 0 && map_length != old_records) {
            fail!(
                Unsupported,
                "the package has further bulk data, which pakfs cannot keep"
            );
        }
        places.relative_ends.clear();
        for mut place in assembly.places {
            place.at += range.start;
            places.in_exports[export].push(place);
        }
        self.edited.header.bulk_map = assembly.bulk_map;
        self.has_moved_bytes = true;

        let tree = self.files.tree();
        for (_, part) in parts::in_folder(tree, tree.parent(self.file), tree.name(self.file)) {
            if let Part::Bulk(..) = part {
                assembly.bulk_files.entry(part).or_default();
            }
        }
        self.bulk_files = assembly.bulk_files;
        Ok(())
    }
}

impl Assembly {
    /// Appends a payload to its bulk file, if it has one. The offset of any other is set later.
    fn store(&mut self, flags: u32, payload: &[u8]) -> Result<BulkRecord> {
        let mut record = BulkRecord::new(flags, 0, payload.len() as u64);
        if flags & UNWRITABLE != 0 || record.is_behind_exports() {
            fail!(
                Unsupported,
                "bulk data with the flags {flags:#x} cannot be written"
            );
        }
        if let Some(part) = record.file() {
            let file = self.bulk_files.entry(part).or_default();
            record.offset = file.len() as i64;
            file.extend(payload);
        }
        Ok(record)
    }

    fn put_index(&mut self, record: BulkRecord) {
        let index = self.bulk_map.len();
        if record.is_inline() {
            self.note(Meaning::MapIndex { record: index });
        }
        self.bytes.extend((index as u32).to_le_bytes());
        self.bulk_map.push(record);
    }

    /// `start` is where these bytes will be in the export. The offset is that for the old `exports_end`.
    fn put_record(&mut self, record: &BulkRecord, start: usize, exports_end: u64) -> Result<()> {
        self.bytes.extend(record.flags.to_le_bytes());
        // The count of elements and the size are the same.
        for _ in 0..2 {
            match i32::try_from(record.size) {
                _ if record.flags & bulk::WIDE_SIZES != 0 => {
                    self.bytes.extend(record.size.to_le_bytes());
                }
                Ok(size) => self.bytes.extend(size.to_le_bytes()),
                Err(_) => fail!(Unsupported, "a payload is past the engine's limit of 2 GiB"),
            }
        }
        let is_relative = record.flags & bulk::ABSOLUTE_OFFSET == 0;
        self.note(match record.file() {
            Some(_) => Meaning::InBulkFile { is_relative },
            None => Meaning::Position {
                target: start + self.bytes.len() + 8,
                width: 8,
            },
        });
        let base = if is_relative { exports_end } else { 0 };
        let offset = record.offset.wrapping_sub_unsigned(base);
        self.bytes.extend(offset.to_le_bytes());
        Ok(())
    }

    /// Notes that the next bytes are a place.
    fn note(&mut self, meaning: Meaning) {
        let at = self.bytes.len();
        self.places.push(Place { at, meaning });
    }
}
