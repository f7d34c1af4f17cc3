//! Where a member's bytes are. They follow its local header, whose length the table does not give.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::entry::{Entry, LOCAL_HEADER_BYTES};
use crate::archive::{Block, Checksum, Contents, Coverage, Extent, Layout, Place};
use crate::base::error::{Result, fail};

/// With a name and an extra field of the greatest length.
const LONGEST_HEADER: u64 = LOCAL_HEADER_BYTES + 2 * u16::MAX as u64;

/// A member's `offset` is that of its local header, and its `detail` is its CRC-32.
pub struct ZipLayout {
    /// 0 until the member is first read, so that mounting touches only the table.
    header_lens: Vec<AtomicU32>,
}

impl ZipLayout {
    pub fn new(members: usize) -> Self {
        let mut header_lens = Vec::new();
        header_lens.resize_with(members, AtomicU32::default);
        Self { header_lens }
    }

    fn known_header_len(&self, index: u32) -> Option<u64> {
        let len = self.header_lens[index as usize].load(Relaxed);
        (len > 0).then_some(len.into())
    }

    /// Nothing in the header is compared with the table, since real games' paks differ there.
    fn header_len(&self, contents: &Contents, index: u32) -> Result<u64> {
        if let Some(len) = self.known_header_len(index) {
            return Ok(len);
        }
        let member = contents.member(index);
        let source = contents.part(0)?;
        let bytes = source.read(member.offset, LOCAL_HEADER_BYTES)?;
        let len = LOCAL_HEADER_BYTES + Entry::in_local_header(&bytes, member.offset)?.rest_len();
        if !source.contains(member.offset + len, member.stored) {
            fail!(
                Damaged,
                "its header is damaged: it puts the member outside the archive"
            );
        }
        self.header_lens[index as usize].store(len as u32, Relaxed);
        Ok(len)
    }

    fn data(&self, contents: &Contents, index: u32) -> Result<Extent> {
        let mut extent = contents.member(index).extent();
        extent.offset += self.header_len(contents, index)?;
        Ok(extent)
    }

    /// The least and the most that the header can take. Members usually follow each other.
    fn header_len_bounds(&self, contents: &Contents, index: u32) -> (u64, u64) {
        if let Some(len) = self.known_header_len(index) {
            return (len, len);
        }
        let member = contents.member(index);
        let next = contents.members.get(index as usize + 1);
        let room = next.and_then(|next| next.offset.checked_sub(member.offset + member.stored));
        (0, room.unwrap_or(u64::MAX).min(LONGEST_HEADER))
    }
}

impl Layout for ZipLayout {
    fn place(&self, contents: &Contents, index: u32) -> Result<Place> {
        let member = contents.member(index);
        if member.encrypted {
            fail!(Unsupported, "it is encrypted with a ZIP password");
        }
        if !member.is_compressed() && member.stored != member.size {
            fail!(
                Damaged,
                "the member is damaged: it has {} bytes, and its stated size is {}",
                member.stored,
                member.size
            );
        }
        Place::of_one_run(contents, index, self.data(contents, index)?)
    }

    fn block(&self, contents: &Contents, index: u32, _number: u64) -> Result<Block> {
        let member = contents.member(index);
        Ok(Block {
            extent: self.data(contents, index)?,
            codec: member.codec,
            size: member.size,
        })
    }

    fn checksums(&self, contents: &Contents, index: u32) -> Result<Vec<Checksum>> {
        let crc = contents.member(index).detail;
        Ok(vec![Checksum::crc32(crc, Coverage::Content)])
    }

    fn has_checksums(&self) -> bool {
        true
    }

    fn header(&self, contents: &Contents, index: u32) -> Option<Extent> {
        let header = Extent {
            len: LOCAL_HEADER_BYTES,
            ..contents.member(index).extent()
        };
        self.known_header_len(index).is_none().then_some(header)
    }

    fn locate(&self, contents: &Contents, index: u32, range: Range<u64>) -> Vec<Extent> {
        let member = contents.member(index);
        let in_data = if member.is_compressed() {
            0..member.stored
        } else {
            range.start.min(member.stored)..range.end.min(member.stored)
        };
        let (least, most) = self.header_len_bounds(contents, index);
        let file_len = contents.part(0).map_or(0, |source| source.len());
        let start = member.offset + least + in_data.start;
        let end = file_len.min(member.offset + most + in_data.end);
        vec![Extent {
            offset: start,
            len: end.saturating_sub(start),
            ..member.extent()
        }]
    }
}
