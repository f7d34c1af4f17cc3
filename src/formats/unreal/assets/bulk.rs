//! Bulk data: a record in an export, and the payload that it places there or in another file.

use super::asset::Asset;
use super::reader::Reader;
use crate::base::error::{Result, fail};
use crate::formats::FileRange;
use crate::formats::unreal::package::bulk::{
    ABSOLUTE_OFFSET, BulkRecord, COMPRESSED, HAS_PADDING, HAS_SECOND_COPY, MEMORY_MAPPED, OPTIONAL,
    UNUSED, WIDE_SIZES,
};
use crate::formats::unreal::package::parts::{Part, locate_joined};

/// A record that was read, but not yet followed.
pub struct Bulk {
    record: BulkRecord,
    /// The payload, if it stands in the export.
    inline: Option<FileRange>,
}

impl Bulk {
    /// Reads a record, and steps over its payload if that follows.
    pub fn read(reader: &mut Reader) -> Result<Self> {
        let asset = reader.asset;
        let record = if asset.header.bulk_map.is_empty() {
            read_record(reader)?
        } else {
            match asset.header.bulk_map.get(reader.u32()? as usize) {
                Some(record) => *record,
                None => fail!(Damaged, "the asset is damaged: a payload is not in its map"),
            }
        };
        let mut inline = None;
        if record.is_inline() {
            inline = Some(asset.export.part(reader.position(), record.size)?);
            reader.skip(record.size)?;
        }
        Ok(Self { record, inline })
    }

    pub fn size(&self) -> u64 {
        self.record.size
    }

    /// Whether the cooker left the payload out.
    pub fn is_absent(&self) -> bool {
        self.record.flags & UNUSED != 0 || self.record.size == 0
    }

    pub fn is_inline(&self) -> bool {
        self.inline.is_some()
    }

    pub fn is_in_bulk_file(&self) -> bool {
        self.record.file().is_some()
    }

    /// The flags for a new payload in this one's place, which is the export or else the `.ubulk`.
    pub fn flags_to_write(&self) -> u32 {
        match self.is_in_bulk_file() {
            true => self.record.flags & !(OPTIONAL | MEMORY_MAPPED),
            false => self.inline_flags(),
        }
    }

    /// The flags for a new payload that stands in the export.
    pub fn inline_flags(&self) -> u32 {
        /// The payload is forced inline, and is freed after its first use.
        const USUAL: u32 = 0x48;
        match self.is_inline() {
            true => self.record.flags,
            false => USUAL | (self.record.flags & WIDE_SIZES),
        }
    }

    pub fn has_second_copy(&self) -> bool {
        self.record.flags & HAS_SECOND_COPY != 0
    }

    /// `None` if the payload is absent, or its file is in none of the archives.
    pub fn locate(&self, asset: &Asset) -> Result<Option<FileRange>> {
        if self.is_absent() {
            return Ok(None);
        }
        if self.record.flags & COMPRESSED != 0 {
            fail!(Unsupported, "its bulk data is compressed");
        }
        if self.is_inline() {
            return Ok(self.inline);
        }
        let Ok(offset) = u64::try_from(self.record.offset) else {
            fail!(
                Damaged,
                "the asset is damaged: a payload has a negative offset"
            );
        };
        let (files, size) = (asset.files, self.record.size);
        let Some(part) = self.record.file() else {
            if asset.exports_end.is_none_or(|end| offset < end) {
                fail!(
                    Damaged,
                    "the asset is damaged: a payload overlaps an export"
                );
            }
            return locate_joined(files, asset.package, offset, size).map(Some);
        };
        match asset.bulk_file(part) {
            Some(file) => FileRange::within(files, file, offset, size).map(Some),
            None => Ok(None),
        }
    }

    /// Starts to read the fields in the payload, which must be there.
    pub fn open<'a>(&self, asset: &'a Asset<'a>) -> Result<Reader<'a>> {
        match self.locate(asset)? {
            Some(payload) => Ok(Reader::of_range(asset, payload)),
            None if self.is_absent() => fail!(Unsupported, "the cooker left out its bulk data"),
            None => fail!(
                Unsupported,
                "its .{} is in none of the archives",
                self.extension()
            ),
        }
    }

    /// The extension of the bulk file, without its first dot.
    pub fn extension(&self) -> String {
        let extension = self.record.file().map(Part::extension).unwrap_or_default();
        extension.trim_start_matches('.').into()
    }
}

/// Reads a record that stands in the export itself, as all did before engine 5.2.
fn read_record(reader: &mut Reader) -> Result<BulkRecord> {
    let flags = reader.u32()?;
    let read_size = |reader: &mut Reader| match flags & WIDE_SIZES {
        0 => reader.count(),
        _ => reader.u64(),
    };
    let _element_count = read_size(reader)?;
    let size = read_size(reader)?;
    let mut offset = reader.u64()?;
    if flags & ABSOLUTE_OFFSET == 0 {
        // The stored offset can be negative, which wrapping takes care of.
        offset = offset.wrapping_add(reader.asset.exports_end.unwrap_or(0));
    }
    if flags & HAS_PADDING != 0 {
        reader.skip(2)?;
    }
    if flags & HAS_SECOND_COPY != 0 {
        let _flags = reader.u32()?;
        let _size = read_size(reader)?;
        let _offset = reader.u64()?;
    }
    Ok(BulkRecord::new(flags, offset.cast_signed(), size))
}
