//! Appends chunks to a `.ucas`, and makes the `.utoc` that finds them.

use sha1::{Digest, Sha1};

use crate::base::error::{Result, fail};
use crate::formats::packing::{InputFile, Output};
use crate::formats::unreal::iostore::chunk_id::ChunkId;
use crate::formats::unreal::iostore::dialect::Dialect;
use crate::formats::unreal::iostore::header::{BLOCK_RECORD_BYTES, HEADER_BYTES, SIGNATURE};

const FLAG_INDEXED: u8 = 8;
const META_MEMORY_MAPPED: u8 = 2;
const METHOD_NAME_BYTES: u32 = 32;
/// The engine reads whole blocks of the cipher, even where there is none.
const BLOCK_ALIGNMENT: usize = 16;
/// The largest page that a platform maps.
const PAGE_BYTES: u64 = 16_384;
/// A block's record has 3 bytes for its size, and 5 for its place.
const LARGEST_BLOCK: u64 = 1 << 23;
const LARGEST_FILE: u64 = 1 << 40;

pub struct Table {
    dialect: Dialect,
    /// The chunks, in the order in which the table is to list them.
    pub chunks: Vec<Chunk>,
    block_records: Vec<u8>,
}

pub struct Chunk {
    pub id: ChunkId,
    /// It counts as if every block before it were full.
    offset: u64,
    size: u64,
    pub hash: [u8; 20],
}

impl Table {
    pub fn new(mut dialect: Dialect) -> Self {
        let aligned = dialect.block_size.next_multiple_of(BLOCK_ALIGNMENT as u64);
        dialect.block_size = aligned.min(LARGEST_BLOCK);
        Self {
            dialect,
            chunks: Vec::new(),
            block_records: Vec::new(),
        }
    }

    fn block_count(&self) -> u64 {
        self.block_records.len() as u64 / BLOCK_RECORD_BYTES
    }

    /// Appends `file` to `data`, the `.ucas`, as the chunk `id`.
    pub fn add(&mut self, id: ChunkId, file: &InputFile, data: &mut Output) -> Result<()> {
        if id.is_memory_mapped(self.dialect.numbering) {
            // To the engine, an offset of 0 means that nothing was mapped.
            let start = data.position().max(1).next_multiple_of(PAGE_BYTES);
            data.reserve((start - data.position()) as usize)?;
        }
        let (size, block_size) = (file.size(), self.dialect.block_size);
        let offset = self.block_count() * block_size;
        if offset.max(data.position()).saturating_add(size) >= LARGEST_FILE {
            fail!(Unsupported, "{}: a container holds only 1 TiB", file.path);
        }
        let (mut sha1, mut blake3) = (Sha1::new(), blake3::Hasher::new());
        let is_ue4 = self.dialect.header_version == 0;
        // Many blocks are read at once, since each read opens the file again.
        let step = (1_u64 << 20).next_multiple_of(block_size);
        for start in (0..size).step_by(step as usize) {
            let bytes = file.read(start..size.min(start + step))?;
            match is_ue4 {
                true => sha1.update(&bytes),
                false => drop(blake3.update(&bytes)),
            }
            for block in bytes.chunks(block_size as usize) {
                self.add_block(block, data)?;
            }
            data.report_progress(bytes.len() as u64);
        }
        let mut hash = [0; 20];
        match is_ue4 {
            true => hash.copy_from_slice(&sha1.finalize()),
            false => blake3.finalize_xof().fill(&mut hash),
        }
        self.chunks.push(Chunk {
            id,
            offset,
            size,
            hash,
        });
        Ok(())
    }

    fn add_block(&mut self, block: &[u8], data: &mut Output) -> Result<()> {
        let size = &(block.len() as u32).to_le_bytes()[..3];
        let method = [0];
        let record = [&data.position().to_le_bytes()[..5], size, size, &method];
        self.block_records.extend(record.concat());
        data.append(block)?;
        // Epic's tools fill a block up with its own first bytes.
        let missing = block.len().next_multiple_of(BLOCK_ALIGNMENT) - block.len();
        data.append(&Vec::from_iter(block.iter().copied().cycle().take(missing)))
    }

    /// The `.utoc`. Its directory `index` is empty if there is none.
    pub fn to_bytes(&self, container_id: u64, index: &[u8]) -> Vec<u8> {
        let mut out = self.header(container_id, index.len());
        out.extend(self.chunks.iter().flat_map(|chunk| chunk.id.0));
        for chunk in &self.chunks {
            out.extend(&chunk.offset.to_be_bytes()[3..]);
            out.extend(&chunk.size.to_be_bytes()[3..]);
        }
        out.extend(&self.block_records);
        out.extend(index);
        for chunk in &self.chunks {
            let is_mapped = chunk.id.is_memory_mapped(self.dialect.numbering);
            let flags = if is_mapped { META_MEMORY_MAPPED } else { 0 };
            out.extend(chunk.hash);
            if self.dialect.table_version < 8 {
                out.extend([0; 12].into_iter().chain([flags]));
            } else {
                out.extend([flags, 0, 0, 0]);
            }
        }
        out
    }

    fn header(&self, container_id: u64, index_size: usize) -> Vec<u8> {
        let version = self.dialect.table_version;
        // The engine divides by the size of a partition, so one without a limit has the largest.
        let (partitions, partition_size) = if version >= 3 { (1, u64::MAX) } else { (0, 0) };
        let (method_names, hash_seeds, key_guid) = (0, 0_u32, [0; 16]);
        let numbers = [
            version.into(),
            HEADER_BYTES as u32,
            self.chunks.len() as u32,
            self.block_count() as u32,
            BLOCK_RECORD_BYTES as u32,
            method_names,
            METHOD_NAME_BYTES,
            self.dialect.block_size as u32,
            index_size as u32,
            partitions,
        ];
        let mut out = SIGNATURE.to_vec();
        out.extend(numbers.map(u32::to_le_bytes).as_flattened());
        out.extend(container_id.to_le_bytes());
        out.extend(key_guid);
        out.extend([if index_size > 0 { FLAG_INDEXED } else { 0 }, 0, 0, 0]);
        out.extend(hash_seeds.to_le_bytes());
        out.extend(partition_size.to_le_bytes());
        out.resize(HEADER_BYTES as usize, 0);
        out
    }
}
