//! What stays in memory of a table once its names are in the tree, and the [`Layout`] through which
//! a format finds its members' bytes in that.

use std::any::Any;
use std::ops::Range;

use super::checksum::Checksum;
use super::member::{Block, Encryption, Extent, Member, Place, Stream, block_numbers};
use crate::base::error::{Error, Result, error, fail};
use crate::base::limits;
use crate::codec::{AES_BLOCK, Cipher, Codec, Key, padded};
use crate::source::Source;

/// Deflate data up to this size is decoded whole, since libdeflate is quicker at that than the
/// decoder that can stop and go on.
pub const LONGEST_WHOLE: u64 = 4 << 20;

/// What `info` shows of an archive, and what `pack` follows.
#[derive(Clone, Default)]
pub struct Description {
    /// The name that programs know the format by.
    pub format: &'static str,
    pub version: Option<u32>,
    pub variant: Option<Variant>,
    /// The folder that all paths start from, as the table spells it.
    pub mount_point: Option<String>,
    pub index_encrypted: bool,
    /// Why the table could not be decrypted, for an archive that was opened without it.
    pub locked_by: Option<Error>,
    /// Whatever else the format has to tell people, as labels and values.
    pub details: Vec<(&'static str, String)>,
}

impl Description {
    pub fn new(format: &'static str, version: Option<u32>) -> Self {
        Self {
            format,
            version,
            ..Self::default()
        }
    }
}

/// Tells apart two layouts that store the same version number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    A,
    B,
}

pub struct Contents {
    pub description: Description,
    pub members: Vec<Member>,
    /// The archive's files. The first is the one with the table.
    pub parts: Vec<Source>,
    /// The first is [`Codec::None`].
    pub codecs: Vec<Codec>,
    pub layout: Box<dyn Layout>,
    pub cipher: Option<Cipher>,
    /// The cipher's key, if the archive showed it to be right.
    pub proven_key: Option<Key>,
}

impl Contents {
    /// Panics on an index that is not of this archive.
    pub fn member(&self, index: u32) -> &Member {
        &self.members[index as usize]
    }

    pub fn codec(&self, member: &Member) -> &Codec {
        self.codecs
            .get(usize::from(member.codec))
            .unwrap_or(&Codec::None)
    }

    pub fn part(&self, number: u16) -> Result<&Source> {
        let part = self.parts.get(usize::from(number));
        part.ok_or_else(|| error!(Damaged, "it lies in part {number}, which the archive lacks"))
    }

    /// The layout as the format that made it knows it.
    pub fn layout_as<T: Layout>(&self) -> Option<&T> {
        let layout: &dyn Any = &*self.layout;
        layout.downcast_ref()
    }

    pub fn use_proven_key(&mut self, key: Key) {
        self.cipher = Some(Cipher::new(key));
        self.proven_key = Some(key);
    }

    /// A range of an extent, decrypted.
    pub fn read_extent(&self, extent: &Extent, range: Range<u64>) -> Result<Vec<u8>> {
        let part = self.part(extent.part)?;
        let read = |range: Range<u64>| {
            part.read(
                extent.offset.saturating_add(range.start),
                range.end - range.start,
            )
        };
        let (nonce, position) = match extent.encryption {
            Encryption::None => return read(range),
            Encryption::Xor(key) => {
                let mut bytes = read(range)?;
                bytes.iter_mut().for_each(|byte| *byte ^= key);
                return Ok(bytes);
            }
            Encryption::AesEcb => (None, 0),
            Encryption::AesCtr { nonce, position } => (Some(nonce), position),
        };
        let Some(cipher) = &self.cipher else {
            fail!(KeyMissing, "the files are encrypted, and no key was given");
        };
        let start = range.start / AES_BLOCK * AES_BLOCK;
        let mut bytes = read(start..padded(range.end))?;
        cipher.decrypt(&mut bytes, nonce, position.saturating_add(start));
        bytes.truncate((range.end - start) as usize);
        bytes.drain(..(range.start - start) as usize);
        Ok(bytes)
    }

    /// Gives exactly `block.size` bytes.
    pub fn decode_block(&self, block: &Block) -> Result<Vec<u8>> {
        let Some(codec) = self.codecs.get(usize::from(block.codec)) else {
            fail!(
                Damaged,
                "a block has the method {}, which the table does not name",
                block.codec
            );
        };
        codec.check_supported()?;
        let stored = self.read_extent(&block.extent, 0..block.extent.len)?;
        codec.decode(stored, block.size)
    }

    /// The default for [`Layout::locate`], with blocks that follow each other joined.
    fn locate_by_place(&self, index: u32, range: Range<u64>) -> Result<Vec<Extent>> {
        /// Formats align their blocks, so neighbours need not touch.
        const GAP: u64 = 64 << 10;
        let (block_size, skip) = match self.layout.place(self, index)? {
            Place::Stored(extent) => return Ok(vec![extent.slice(range)]),
            Place::Blocks { block_size, skip } => (block_size, skip),
            Place::Stream { stream, .. } => return Ok(vec![stream.extent]),
        };
        let mut extents: Vec<Extent> = Vec::new();
        for number in block_numbers(&range, block_size, skip) {
            let next = self.layout.block(self, index, number)?.extent;
            if let Some(last) = extents.last_mut()
                && last.part == next.part
                && (last.offset..=last.range().end.saturating_add(GAP)).contains(&next.offset)
            {
                last.len = next.range().end - last.offset;
            } else {
                extents.push(next);
            }
        }
        Ok(extents)
    }
}

impl Place {
    /// The place of a member that lies in `extent` as it is, or compressed all in one.
    pub fn of_one_run(contents: &Contents, index: u32, extent: Extent) -> Result<Self> {
        let member = contents.member(index);
        if !member.is_compressed() {
            return Ok(Self::Stored(extent));
        }
        let codec = contents.codec(member);
        codec.check_supported()?;
        if codec.is_deflate() && member.size.max(extent.len) > LONGEST_WHOLE {
            let stream = Stream {
                extent,
                codec: codec.clone(),
                size: member.size,
            };
            return Ok(Self::Stream { stream, skip: 0 });
        }
        // No codec makes data twice as long, so the stored length bounds the size too.
        if member.size.max(extent.len / 2) > limits::BLOCK_BYTES {
            fail!(
                Unsupported,
                "its {} data can only be decoded whole, and is past the limit of 256 MiB for that",
                codec.name()
            );
        }
        Ok(Self::Blocks {
            block_size: member.size,
            skip: 0,
        })
    }
}

/// The part of a table that only its format understands. It is asked at each read, about members
/// that are not empty.
///
/// The defaults suit a member that is stored as it is, or compressed all in one.
pub trait Layout: Any + Send + Sync {
    fn place(&self, contents: &Contents, index: u32) -> Result<Place> {
        Place::of_one_run(contents, index, contents.member(index).extent())
    }

    /// A block of a member whose place is [`Place::Blocks`], counted from the member's first.
    fn block(&self, contents: &Contents, index: u32, _number: u64) -> Result<Block> {
        let member = contents.member(index);
        Ok(Block {
            extent: member.extent(),
            codec: member.codec,
            size: member.size,
        })
    }

    /// The member is sound if it has any one of these. There are none where no hash is stored.
    fn checksums(&self, _contents: &Contents, _index: u32) -> Result<Vec<Checksum>> {
        Ok(Vec::new())
    }

    /// Whether [`Self::checksums`] may give any.
    fn has_checksums(&self) -> bool {
        false
    }

    /// What [`Self::place`] reads from the archive, if anything.
    fn header(&self, _contents: &Contents, _index: u32) -> Option<Extent> {
        None
    }

    /// What [`Self::checksums`] reads from the archive, if anything.
    fn checksum_extent(&self, _index: u32, _member: &Member) -> Option<Extent> {
        None
    }

    /// Where a member starts in a stream that it shares with others. Reading members in this
    /// order decodes that stream only once.
    fn solid_offset(&self, _index: u32) -> u64 {
        0
    }

    /// What must be downloaded to read `range` of a member. This must not read the archive, so a
    /// format whose [`Self::place`] does gives an estimate of its own.
    fn locate(&self, contents: &Contents, index: u32, range: Range<u64>) -> Vec<Extent> {
        contents.locate_by_place(index, range).unwrap_or_default()
    }
}

/// The layout of a format that needs only the defaults.
pub(super) struct Plain;

impl Layout for Plain {}
