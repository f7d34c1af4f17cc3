//! From a range of a member to its bytes, with no regard to its hash.

use std::ops::Range;

use bytes::Bytes;

use super::member::{Block, Encryption, Extent, Place, block_numbers, range_in_block};
use super::{Archive, ahead};
use crate::base::error::{Result, fail};
use crate::base::memory::{self, LARGE};
use crate::source::Mapped;

/// The most that is decoded or hashed on a thread that other requests wait for.
pub const QUICK_BYTES: u64 = 512 << 10;
/// How much is read at a time on the way through a whole member.
pub const CHUNK: u64 = 256 << 10;

/// The budget has room for only a few blocks above this size. A program that reads several in
/// turn, as `cmp` does, would evict one with the other, and have each decoded again for every few
/// pages. So whenever such a block is decoded, the next few slices of it are cached apart.
const HUGE_BLOCK: u64 = 32 << 20;
const SLICE: u64 = 1 << 20;
const SLICES_AHEAD: u64 = 8;

/// A member's index, and the number of a block of it.
type BlockKey = (u64, u64);

/// Whether the bytes of a read will be asked for again.
#[derive(Clone, Copy, PartialEq)]
pub enum Reuse {
    /// They go to a reader, or to the kernel, which keeps what it is given.
    Unlikely,
    /// They are only being hashed before they are served.
    Likely,
}

impl Archive {
    /// How much to ask for at a time to read all of a member, so that no block is decoded twice.
    pub fn chunk_size(&self, index: u32) -> u64 {
        if self.member(index).size <= CHUNK {
            return CHUNK;
        }
        match self.place(index) {
            Ok(Place::Blocks { block_size, .. }) => CHUNK.next_multiple_of(block_size.max(1)),
            _ => CHUNK,
        }
    }

    /// Reading members in the order of this number decodes a solid archive only once.
    pub fn solid_offset(&self, index: u32) -> u64 {
        self.contents.layout.solid_offset(index)
    }

    /// The parts of the archive that reading and verifying a member needs.
    pub fn extents(&self, index: u32) -> Vec<Extent> {
        let size = self.member(index).size;
        if size == 0 {
            return Vec::new();
        }
        let mut extents = self.locate(index, 0..size);
        extents.extend(self.contents.layout.header(&self.contents, index));
        extents.extend(self.checksum_extent(index));
        extents
    }

    /// `range` must lie in the member, and not be empty.
    pub(super) fn decode(&self, index: u32, range: Range<u64>, reuse: Reuse) -> Result<Vec<Bytes>> {
        let place = self.place(index)?;
        // Only a stream's decoder knows which stored bytes a read needs.
        if !matches!(place, Place::Stream { .. }) {
            self.download_ahead(index, range.clone());
        }
        if !self.is_remote() {
            ahead::note_read(&self.contents, &self.caches, index, &place, &range);
        }
        match place {
            Place::Stored(extent) => Ok(vec![self.contents.read_extent(&extent, range)?.into()]),
            Place::Blocks { block_size, skip } => {
                let read = |number| {
                    let wanted = range_in_block(&range, number, block_size, skip);
                    self.read_block(index, number, wanted, reuse)
                };
                block_numbers(&range, block_size, skip).map(read).collect()
            }
            Place::Stream { stream, skip } => {
                self.caches
                    .streams
                    .read(&self.contents, stream, range, skip)
            }
        }
    }

    /// Gives `range` without a copy, where it lies in a local file as it is.
    pub(super) fn map(&self, index: u32, range: Range<u64>) -> Option<Mapped<'_>> {
        if !self.has_header_at_hand(index) {
            return None;
        }
        let extent = match self.place(index).ok()? {
            Place::Stored(extent) => extent.slice(range),
            Place::Blocks { block_size, skip } => {
                self.join_stored_blocks(index, range, block_size, skip)?
            }
            Place::Stream { .. } => return None,
        };
        if extent.encryption != Encryption::None {
            return None;
        }
        self.contents.part(extent.part).ok()?.mapped(extent.range())
    }

    /// Whether decoding `range` is short, and waits for no disk, no download and no memory.
    pub(super) fn decodes_quickly(&self, index: u32, range: Range<u64>) -> bool {
        if !self.has_header_at_hand(index) {
            return false;
        }
        let is_short = match self.place(index) {
            Ok(Place::Stored(_)) | Err(_) => true,
            Ok(Place::Blocks { block_size, .. }) => {
                block_size <= QUICK_BYTES && !memory::is_crowded()
            }
            Ok(Place::Stream { .. }) => false,
        };
        let is_at_hand = |extent| self.is_at_hand(extent);
        is_short && self.locate(index, range).into_iter().all(is_at_hand)
    }

    fn read_block(
        &self,
        index: u32,
        number: u64,
        wanted: Range<u64>,
        reuse: Reuse,
    ) -> Result<Bytes> {
        let block = self.block(index, number)?;
        if wanted.end > block.size {
            fail!(
                Damaged,
                "a block of it holds {} bytes, where {} are needed",
                block.size,
                wanted.end
            );
        }
        let key = (index.into(), number);
        let is_whole = wanted == (0..block.size);
        // Bytes that are only copied out of the file are not worth a place in the cache.
        let is_worth_caching = reuse == Reuse::Likely && block.codec != 0;
        if is_whole
            && block.size <= QUICK_BYTES
            && !is_worth_caching
            && !self.caches.blocks.has_or_is_making(key)
        {
            return Ok(self.contents.decode_block(&block)?.into());
        }
        self.contents.part(block.extent.part)?.check_unchanged()?;
        let is_huge = block.size > HUGE_BLOCK && !is_whole;
        if is_huge && let Some(piece) = self.read_slices(key, &wanted) {
            return Ok(piece);
        }

        let cost = block.cost();
        let decoded = self.caches.blocks.get_or_make(key, cost, || {
            let decoded = self.contents.decode_block(&block)?;
            if is_huge {
                self.cache_slices(key, &decoded, wanted.start);
            }
            Ok(decoded)
        })?;
        let is_used_up = reuse == Reuse::Unlikely && wanted.end == block.size;
        if is_used_up && (is_whole || cost > LARGE) {
            self.caches.blocks.forget(key);
        }
        let piece = decoded.slice(wanted.start as usize..wanted.end as usize);
        if is_whole || cost <= LARGE {
            return Ok(piece);
        }
        // A part would keep the whole block in memory after that has left the budget.
        Ok(Bytes::copy_from_slice(&piece))
    }

    fn cache_slices(&self, block: BlockKey, decoded: &[u8], offset: u64) {
        let slices = (0..).zip(decoded.chunks(SLICE as usize));
        let ahead = slices.skip((offset / SLICE) as usize);
        for (number, slice) in ahead.take(SLICES_AHEAD as usize) {
            let slice = Bytes::copy_from_slice(slice);
            self.caches
                .slices
                .keep_bytes(slice_key(block, number), slice);
        }
    }

    /// Gives `None` unless all of `wanted` is among the cached slices.
    fn read_slices(&self, block: BlockKey, wanted: &Range<u64>) -> Option<Bytes> {
        let mut bytes = Vec::new();
        for number in block_numbers(wanted, SLICE, 0) {
            let slice = self.caches.slices.bytes(slice_key(block, number))?;
            let part = range_in_block(wanted, number, SLICE, 0);
            bytes.extend_from_slice(slice.get(part.start as usize..part.end as usize)?);
        }
        Some(bytes.into())
    }

    /// Where `range` is, if its blocks are not compressed and lie side by side.
    fn join_stored_blocks(
        &self,
        index: u32,
        range: Range<u64>,
        block_size: u64,
        skip: u64,
    ) -> Option<Extent> {
        let mut joined: Option<Extent> = None;
        for number in block_numbers(&range, block_size, skip) {
            let block = self.block(index, number).ok()?;
            let wanted = range_in_block(&range, number, block_size, skip);
            if block.codec != 0 || block.extent.len != block.size || wanted.end > block.size {
                return None;
            }
            let next = block.extent.slice(wanted);
            match &mut joined {
                None => joined = Some(next),
                Some(run) if run.part == next.part && run.range().end == next.offset => {
                    run.len += next.len
                }
                Some(_) => return None,
            }
        }
        joined
    }

    /// Tells a remote archive of a read, so that it can download ahead of a steady reader.
    fn download_ahead(&self, index: u32, range: Range<u64>) {
        if !self.is_remote() {
            return;
        }
        let size = self.member(index).size;
        let last_byte = self.locate(index, size - 1..size).pop();
        for extent in self.locate(index, range) {
            let Ok(part) = self.contents.part(extent.part) else {
                continue;
            };
            let end = match last_byte {
                Some(last) if last.part == extent.part => last.range().end,
                _ => part.len(),
            };
            if let Some(remote) = part.remote() {
                remote.note_read(extent.range(), end);
            }
        }
    }

    /// Whether any read of the member decodes all of it.
    pub(super) fn is_one_block(&self, index: u32) -> bool {
        let member = self.member(index);
        let Ok(Place::Blocks { block_size, skip }) = self.place(index) else {
            return false;
        };
        member.is_compressed() && member.size.saturating_add(skip) <= block_size
    }

    /// Whether asking for a member's place waits for nothing.
    fn has_header_at_hand(&self, index: u32) -> bool {
        let header = self.contents.layout.header(&self.contents, index);
        header.is_none_or(|header| self.is_at_hand(header))
    }

    pub(super) fn is_at_hand(&self, extent: Extent) -> bool {
        let part = self.contents.part(extent.part);
        part.is_ok_and(|part| part.is_at_hand(extent.range()))
    }

    pub(super) fn place(&self, index: u32) -> Result<Place> {
        self.contents.layout.place(&self.contents, index)
    }

    pub(super) fn checksum_extent(&self, index: u32) -> Option<Extent> {
        let layout = &self.contents.layout;
        layout.checksum_extent(index, self.member(index))
    }

    pub(super) fn locate(&self, index: u32, range: Range<u64>) -> Vec<Extent> {
        self.contents.layout.locate(&self.contents, index, range)
    }

    fn block(&self, index: u32, number: u64) -> Result<Block> {
        self.contents.layout.block(&self.contents, index, number)
    }
}

/// A member's index has 32 bits, which leaves room beside it for the slice's number.
fn slice_key((member, block): BlockKey, slice: u64) -> (u64, u64) {
    (member << 32 | slice, block)
}
