//! The record that says where a large payload, such as a mip level, is kept.

use super::objects::Reference;
use super::parts::{BulkKind, Part};

pub const AT_END_OF_FILE: u32 = 0x1;
pub const COMPRESSED: u32 = 0x2 | 0x10;
pub const UNUSED: u32 = 0x20;
pub const FORCED_INLINE: u32 = 0x40;
pub const IN_SEPARATE_FILE: u32 = 0x100;
pub const OPTIONAL: u32 = 0x800;
pub const MEMORY_MAPPED: u32 = 0x1000;
pub const WIDE_SIZES: u32 = 0x2000;
pub const HAS_SECOND_COPY: u32 = 0x4000;
pub const HAS_PADDING: u32 = 0x8000;
/// Without this flag, the offset of a record in an export counts from the end of the exports.
pub const ABSOLUTE_OFFSET: u32 = 0x1_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BulkRecord {
    pub flags: u32,
    pub offset: i64,
    pub size: u64,
    /// 0 for the ordinary bulk file, and 1 for `X.001.ubulk`.
    pub file_number: u8,
    /// The offset of a second copy, or -1.
    pub second_copy: i64,
    /// Only the old form stores this field and the next two.
    pub unpacked_size: u64,
    pub owner: Reference,
    pub resource_flags: u32,
}

impl BulkRecord {
    pub fn new(flags: u32, offset: i64, size: u64) -> Self {
        Self {
            flags,
            offset,
            size,
            file_number: 0,
            second_copy: -1,
            unpacked_size: size,
            owner: Reference::None,
            resource_flags: 0,
        }
    }

    /// Whether the payload stands in the export, right after its record or index.
    pub fn is_inline(&self) -> bool {
        self.flags & (AT_END_OF_FILE | IN_SEPARATE_FILE | UNUSED) == 0
    }

    /// Whether the payload follows the last export.
    pub fn is_behind_exports(&self) -> bool {
        self.flags & (AT_END_OF_FILE | IN_SEPARATE_FILE | UNUSED) == AT_END_OF_FILE
    }

    /// The bulk file that has the payload, if one does.
    pub fn file(&self) -> Option<Part> {
        let kind = if self.flags & OPTIONAL != 0 {
            BulkKind::Optional
        } else if self.flags & MEMORY_MAPPED != 0 {
            BulkKind::MemoryMapped
        } else {
            BulkKind::Ordinary
        };
        (self.flags & IN_SEPARATE_FILE != 0).then_some(Part::Bulk(kind, self.file_number))
    }
}
