//! The header of a `.utoc`, which tells where the other sections of the table lie.

use std::ops::Range;

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::source::Source;

pub const SIGNATURE: &[u8] = b"-==--==--==--==-";

pub const ID_BYTES: u64 = 12;
pub const PLACE_BYTES: u64 = 10;
pub const BLOCK_RECORD_BYTES: u64 = 12;
pub const HEADER_BYTES: u64 = 144;
const NONCE_BYTES: u64 = 12;
const SHA1_BYTES: u64 = 20;

const NEWEST_VERSION: u8 = 10;

const FLAG_ENCRYPTED: u8 = 2;
const FLAG_SIGNED: u8 = 4;
const FLAG_ON_DEMAND: u8 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encryption {
    None,
    Ecb,
    Ctr,
}

#[derive(Clone, Debug)]
pub struct Header {
    pub version: u8,
    pub container_id: u64,
    /// Tells which of a game's keys it needs. All zeros for the main one.
    pub key_guid: [u8; 16],
    pub chunks: u32,
    pub blocks: u32,
    /// What each block of a chunk but the last decodes to. Never 0.
    pub block_size: u64,
    /// 1 or more.
    pub partitions: u32,
    /// Never 0, and without a limit where there is one partition.
    pub partition_size: u64,
    pub encryption: Encryption,
    /// The data may be on the publisher's servers, and not in a `.ucas`.
    pub is_on_demand: bool,
    pub method_name_bytes: u64,
    /// The size of the directory index, or 0 if there is none.
    pub index_bytes: u32,
    pub is_signed: bool,
    methods: u32,
    /// The numbers of a perfect hash, which pakfs has no use for.
    hash_numbers: u64,
    nonces: u32,
}

/// Where each section is in the `.utoc`. All lie inside the file, but for the metas when salvaging.
#[derive(Clone, Debug)]
pub struct Sections {
    pub ids: Range<u64>,
    pub places: Range<u64>,
    pub blocks: Range<u64>,
    pub nonces: Range<u64>,
    pub method_names: Range<u64>,
    pub directory_index: Range<u64>,
    pub metas: Range<u64>,
}

impl Header {
    pub fn read(table: &Source) -> Result<Self> {
        let header = Self::parse(&table.read(0, table.len().min(HEADER_BYTES))?)?;
        header.check()?;
        Ok(header)
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let mut fields = Cursor::new(bytes, "the table");
        fields.skip(SIGNATURE.len() as u64)?;
        let version = fields.u8()?;
        check_version(version)?;
        fields.skip(3)?;
        // Older versions may leave anything in the fields that they do not know.
        let since = |first: u8, value: u32| if version >= first { value } else { 0 };

        check_size("a header", fields.u32()?, HEADER_BYTES)?;
        let chunks = fields.u32()?;
        let blocks = fields.u32()?;
        check_size("block records", fields.u32()?, BLOCK_RECORD_BYTES)?;
        let methods = fields.u32()?;
        let method_name_bytes = fields.u32()?.into();
        let block_size = fields.u32()?.into();
        let index_bytes = fields.u32()?;
        let partitions = since(3, fields.u32()?).max(1);
        let container_id = fields.u64()?;
        let key_guid = fields.array()?;
        let flags = fields.u8()?;
        let cipher = fields.u8()?;
        fields.skip(2)?;
        let hash_seeds = since(4, fields.u32()?);
        let partition_size = fields.u64()?;
        let overflow_entries = since(5, fields.u32()?);
        let _source_hashes = fields.u32()?;
        let nonces = since(10, fields.u32()?);

        Ok(Self {
            version,
            container_id,
            key_guid,
            chunks,
            blocks,
            block_size,
            partitions,
            partition_size: match partitions {
                1 => u64::MAX,
                _ => partition_size,
            },
            encryption: encryption(version, flags, cipher)?,
            is_on_demand: flags & FLAG_ON_DEMAND != 0,
            method_name_bytes,
            is_signed: flags & FLAG_SIGNED != 0,
            methods,
            index_bytes,
            hash_numbers: u64::from(hash_seeds) + u64::from(overflow_entries),
            nonces,
        })
    }

    fn check(&self) -> Result<()> {
        if self.block_size == 0 {
            fail!(Damaged, "the table is damaged: its block size is 0");
        }
        if self.partition_size == 0 {
            fail!(Damaged, "the table is damaged: its partition size is 0");
        }
        // A block names its method with one byte.
        if self.methods > u8::MAX.into() || (self.methods > 0 && self.method_name_bytes == 0) {
            fail!(
                Damaged,
                "the table is damaged: it claims {} names of codecs, of {} bytes each",
                self.methods,
                self.method_name_bytes
            );
        }
        let nonces_needed = u64::from(self.blocks) + u64::from(self.index_bytes > 0);
        if self.encryption == Encryption::Ctr && u64::from(self.nonces) < nonces_needed {
            fail!(
                Damaged,
                "the table is damaged: it has {} nonces, where {nonces_needed} are needed",
                self.nonces
            );
        }
        Ok(())
    }

    /// The size of the record that begins with a chunk's hash.
    pub fn meta_bytes(&self) -> u64 {
        if self.version < 8 { 33 } else { 24 }
    }

    pub fn sections(&self, table: &Source, salvage: bool) -> Result<Sections> {
        let chunks = u64::from(self.chunks);
        let blocks = u64::from(self.blocks);
        let bytes_left = table.len().saturating_sub(HEADER_BYTES);
        limits::check_claim(chunks, ID_BYTES + PLACE_BYTES, bytes_left)?;

        // No length has more than 40 bits, so the sums cannot overflow.
        let after = |end: u64, len: u64| end..end + len;
        let ids = after(HEADER_BYTES, chunks * ID_BYTES);
        let places = after(ids.end, chunks * PLACE_BYTES);
        let perfect_hash = after(places.end, self.hash_numbers * 4);
        let block_records = after(perfect_hash.end, blocks * BLOCK_RECORD_BYTES);
        let nonces = after(block_records.end, u64::from(self.nonces) * NONCE_BYTES);
        let method_names = after(nonces.end, u64::from(self.methods) * self.method_name_bytes);
        let mut signatures = after(method_names.end, 0);
        if self.is_signed {
            let len = table.read(signatures.start, 4)?;
            let rsa_bytes = Cursor::new(&len, "the table's signature").count()?;
            signatures.end += 4 + 2 * rsa_bytes + blocks * SHA1_BYTES;
        }
        let directory_index = after(signatures.end, self.index_bytes.into());
        let metas = after(directory_index.end, chunks * self.meta_bytes());

        let can_do_without_metas = salvage && directory_index.end <= table.len();
        if !can_do_without_metas {
            check_length(table, metas.end)?;
        }
        limits::check_table(metas.end)?;
        Ok(Sections {
            ids,
            places,
            blocks: block_records,
            nonces,
            method_names,
            directory_index,
            metas,
        })
    }
}

/// `described` is the end of the last section.
pub fn check_length(table: &Source, described: u64) -> Result<()> {
    if described > table.len() {
        fail!(
            Damaged,
            "the table is damaged or cut short: its header describes {described} bytes, and the file has {}",
            table.len()
        );
    }
    Ok(())
}

fn check_version(version: u8) -> Result<()> {
    match version {
        2..=NEWEST_VERSION => Ok(()),
        1 => fail!(
            Unsupported,
            "this is an IoStore table of version 1, from engine 4.25, which has no file names; pakfs reads versions 2 to {NEWEST_VERSION}"
        ),
        _ => fail!(
            Unsupported,
            "the IoStore table has the unknown version {version}; pakfs reads versions 2 to {NEWEST_VERSION}"
        ),
    }
}

/// Some games widen these records, and reading on would give nonsense.
fn check_size(part: &str, size: u32, usual: u64) -> Result<()> {
    if u64::from(size) != usual {
        fail!(
            Unsupported,
            "the table has {part} of {size} bytes instead of {usual}: it is damaged, or in a game's own format"
        );
    }
    Ok(())
}

fn encryption(version: u8, flags: u8, cipher: u8) -> Result<Encryption> {
    let is_flagged = flags & FLAG_ENCRYPTED != 0;
    let cipher = if version >= 10 { cipher } else { 0 };
    match cipher {
        0 if is_flagged => Ok(Encryption::Ecb),
        0 => Ok(Encryption::None),
        1 => Ok(Encryption::Ecb),
        2 => Ok(Encryption::Ctr),
        _ => fail!(Unsupported, "the table names the unknown cipher {cipher}"),
    }
}
