//! Where a member's bytes are, and how they are stored.

use std::ops::Range;

use crate::codec::{Codec, Nonce, padded};

/// What is known of every member. There are millions of these, so all else is left to its
/// format's layout.
#[derive(Clone, Copy, Default)]
pub struct Member {
    /// Where its stored bytes start in its part.
    pub offset: u64,
    /// The length of its content.
    pub size: u64,
    /// The length of its stored bytes, which may be compressed.
    pub stored: u64,
    /// A number for the format's own layout to use.
    pub detail: u32,
    /// An index into the archive's parts.
    pub part: u16,
    /// An index into the archive's codecs, where 0 is no compression.
    pub codec: u8,
    pub encrypted: bool,
}

impl Member {
    /// A member that lies in the first part as it is.
    pub fn stored(offset: impl Into<u64>, size: impl Into<u64>) -> Self {
        let size = size.into();
        Self {
            offset: offset.into(),
            size,
            stored: size,
            ..Self::default()
        }
    }

    pub fn is_compressed(&self) -> bool {
        self.codec != 0
    }

    /// Its stored bytes, taken as they lie in the file.
    pub fn extent(&self) -> Extent {
        Extent {
            part: self.part,
            offset: self.offset,
            len: self.stored,
            encryption: Encryption::None,
        }
    }
}

/// A run of bytes in one of an archive's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    pub part: u16,
    pub offset: u64,
    /// The length without the padding that encryption adds.
    pub len: u64,
    pub encryption: Encryption,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encryption {
    None,
    /// Every byte is XORed with this one.
    Xor(u8),
    AesEcb,
    /// The extent starts `position` bytes into the key stream.
    AesCtr {
        nonce: Nonce,
        position: u64,
    },
}

impl Extent {
    /// The bytes that it takes up in its file, with the padding.
    pub fn range(&self) -> Range<u64> {
        let len = match self.encryption {
            Encryption::AesEcb | Encryption::AesCtr { .. } => padded(self.len),
            Encryption::None | Encryption::Xor(_) => self.len,
        };
        self.offset..self.offset.saturating_add(len)
    }

    /// The extent of `range`, which counts from this one's start.
    pub fn slice(self, range: Range<u64>) -> Self {
        Self {
            offset: self.offset.saturating_add(range.start),
            len: range.end - range.start,
            ..self
        }
    }
}

/// How a member's content is stored.
pub enum Place {
    /// Not compressed, so that any range can be read alone.
    Stored(Extent),
    /// In blocks that decode to `block_size` bytes each, apart from the last. The content starts
    /// `skip` bytes into the first.
    Blocks { block_size: u64, skip: u64 },
    /// In a long stream, starting `skip` bytes into what that decodes to.
    Stream { stream: Stream, skip: u64 },
}

/// A piece that is decoded whole.
#[derive(Clone, Copy)]
pub struct Block {
    pub extent: Extent,
    /// An index into the archive's codecs.
    pub codec: u8,
    /// How many bytes it decodes to.
    pub size: u64,
}

impl Block {
    /// The memory that decoding it takes.
    pub fn cost(&self) -> u64 {
        self.size.saturating_add(self.extent.len)
    }
}

/// A long run of compressed bytes that holds one member, or several one after the other.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Stream {
    pub extent: Extent,
    /// A kind of deflate, or LZ4, which here means an LZ4 frame.
    pub codec: Codec,
    /// How many bytes it decodes to.
    pub size: u64,
}

/// The numbers of the blocks that hold `range` of content which starts `skip` bytes into block 0.
pub fn block_numbers(range: &Range<u64>, block_size: u64, skip: u64) -> Range<u64> {
    let block_size = block_size.max(1);
    let first = range.start.saturating_add(skip) / block_size;
    first..range.end.saturating_add(skip).div_ceil(block_size)
}

/// The part of block `number` that belongs to `range` of such content.
pub fn range_in_block(range: &Range<u64>, number: u64, block_size: u64, skip: u64) -> Range<u64> {
    let block_start = number * block_size;
    let start = range.start.saturating_add(skip).saturating_sub(block_start);
    let end = range.end.saturating_add(skip) - block_start;
    start..end.min(block_size)
}
