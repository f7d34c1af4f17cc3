//! What stays in memory of a container's table, and how that finds a chunk's blocks.
//!
//! A member's `detail` is the number of its chunk. Its `offset` is the chunk's own, which is no
//! place in a file: it counts as if every block took up the block size, one after another.

use std::ops::Range;

use super::chunk_id::{ChunkId, Numbering};
use super::header::{Encryption, Header, Sections};
use super::partitions::Partitions;
use crate::archive::{
    self, Algorithm, Block, Checksum, Contents, Coverage, Extent, Layout, Member, Place,
};
use crate::base::error::{Result, fail};
use crate::codec::{Nonce, padded};
use crate::source::Source;

const HASH_BYTES: u64 = 20;

pub struct Container {
    /// The `.utoc`. Ids and hashes would take much memory, so they are read from it as needed.
    table: Source,
    pub header: Header,
    pub sections: Sections,
    partitions: Partitions,
    /// The records are kept as they are stored, since a large game has a million.
    block_records: Vec<u8>,
    nonces: Vec<u8>,
}

/// Where a chunk is among the blocks, as if none of them were compressed.
#[derive(Clone, Copy)]
pub struct ChunkPlace {
    pub offset: u64,
    pub size: u64,
}

impl ChunkPlace {
    /// Unlike all else in the table, these two numbers are big-endian.
    #[inline]
    pub fn decode(record: &[u8; 10]) -> Self {
        let [a, b, c, d, e, f, g, h, i, j] = *record;
        Self {
            offset: u64::from_be_bytes([0, 0, 0, a, b, c, d, e]),
            size: u64::from_be_bytes([0, 0, 0, f, g, h, i, j]),
        }
    }
}

struct BlockRecord {
    position: u64,
    stored: u64,
    size: u64,
    method: u8,
}

impl BlockRecord {
    #[inline]
    fn decode(record: &[u8; 12]) -> Self {
        let [a, b, c, d, e, f, g, h, i, j, k, method] = *record;
        Self {
            position: u64::from_le_bytes([a, b, c, d, e, 0, 0, 0]),
            stored: u32::from_le_bytes([f, g, h, 0]).into(),
            size: u32::from_le_bytes([i, j, k, 0]).into(),
            method,
        }
    }
}

impl Container {
    pub fn load(
        table: &Source,
        header: Header,
        sections: Sections,
        partitions: Partitions,
    ) -> Result<Self> {
        Ok(Self {
            table: table.clone(),
            block_records: read_range(table, &sections.blocks)?,
            nonces: read_range(table, &sections.nonces)?,
            header,
            sections,
            partitions,
        })
    }

    pub fn read_section(&self, section: &Range<u64>) -> Result<Vec<u8>> {
        read_range(&self.table, section)
    }

    pub fn read_ids(&self) -> Result<ChunkIds> {
        let bytes = self.read_section(&self.sections.ids)?;
        let numbering = Numbering::of(
            bytes.as_chunks().0,
            self.header.container_id,
            self.header.version,
        );
        Ok(ChunkIds { bytes, numbering })
    }

    /// The numbers of the blocks that hold a chunk.
    #[inline]
    pub fn blocks_of(&self, place: ChunkPlace) -> Range<u64> {
        if place.size == 0 {
            return 0..0;
        }
        let block_size = self.header.block_size;
        place.offset / block_size..(place.offset + place.size).div_ceil(block_size)
    }

    /// Counts from the container's first block. Fails unless the block lies inside its partition.
    #[inline]
    pub fn block_at(&self, number: u64) -> Result<Block> {
        let Some(record) = self.block_records.as_chunks().0.get(number as usize) else {
            fail!(Damaged, "the table is damaged: it has no block {number}");
        };
        let record = BlockRecord::decode(record);
        let encryption = self.encryption_of(number)?;
        let len_in_file = match encryption {
            archive::Encryption::None => record.stored,
            _ => padded(record.stored),
        };
        let (part, offset) = self.partitions.locate(record.position, len_in_file)?;
        Ok(Block {
            extent: Extent {
                part,
                offset,
                len: record.stored,
                encryption,
            },
            codec: record.method,
            size: record.size,
        })
    }

    /// The directory index has the last nonce. `None` unless the cipher is CTR.
    pub fn index_nonce(&self) -> Option<Nonce> {
        let last = self.nonces.last_chunk().copied();
        last.filter(|_| self.header.encryption == Encryption::Ctr)
    }

    /// `None` if the writer stored none.
    pub fn hash_of(&self, chunk: u32) -> Result<Option<Vec<u8>>> {
        let hash = self.table.read(self.hash_offset(chunk), HASH_BYTES)?;
        Ok(hash.iter().any(|&byte| byte != 0).then_some(hash))
    }

    fn hash_offset(&self, chunk: u32) -> u64 {
        self.sections.metas.start + u64::from(chunk) * self.header.meta_bytes()
    }

    #[inline]
    fn encryption_of(&self, block: u64) -> Result<archive::Encryption> {
        match self.header.encryption {
            Encryption::None => Ok(archive::Encryption::None),
            Encryption::Ecb => Ok(archive::Encryption::AesEcb),
            Encryption::Ctr => match self.nonces.as_chunks().0.get(block as usize) {
                Some(&nonce) => Ok(archive::Encryption::AesCtr { nonce, position: 0 }),
                None => fail!(Damaged, "the table is damaged: block {block} has no nonce"),
            },
        }
    }
}

impl Layout for Container {
    fn place(&self, contents: &Contents, index: u32) -> Result<Place> {
        let block_size = self.header.block_size;
        Ok(Place::Blocks {
            block_size,
            skip: contents.member(index).offset % block_size,
        })
    }

    fn block(&self, contents: &Contents, index: u32, number: u64) -> Result<Block> {
        let first = contents.member(index).offset / self.header.block_size;
        self.block_at(first + number)
    }

    fn checksums(&self, contents: &Contents, index: u32) -> Result<Vec<Checksum>> {
        let Some(hash) = self.hash_of(contents.member(index).detail)? else {
            return Ok(Vec::new());
        };
        // Mod tools use either hash in older tables. The engine's own is tried first.
        let algorithms: &[Algorithm] = match self.header.version {
            ..5 => &[Algorithm::Sha1, Algorithm::Blake3],
            5..8 => &[Algorithm::Blake3, Algorithm::Sha1],
            8.. => &[Algorithm::Blake3],
        };
        let checksum = |&algorithm| Checksum {
            algorithm,
            covers: Coverage::Content,
            value: hash.clone(),
        };
        Ok(algorithms.iter().map(checksum).collect())
    }

    fn has_checksums(&self) -> bool {
        true
    }

    fn checksum_extent(&self, _index: u32, member: &Member) -> Option<Extent> {
        Some(Member::stored(self.hash_offset(member.detail), HASH_BYTES).extent())
    }
}

/// The id of each chunk of a container.
pub struct ChunkIds {
    bytes: Vec<u8>,
    pub numbering: Numbering,
}

impl ChunkIds {
    /// Panics on a number that is not of this container.
    #[inline]
    pub fn of(&self, chunk: u32) -> ChunkId {
        ChunkId(self.bytes.as_chunks().0[chunk as usize])
    }
}

fn read_range(table: &Source, range: &Range<u64>) -> Result<Vec<u8>> {
    table.read(range.start, range.end - range.start)
}
