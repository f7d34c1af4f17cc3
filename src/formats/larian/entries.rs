//! The table of an LSPK archive: entries of one length, compressed together from version 13 on.

use std::borrow::Cow;

use super::header::Header;
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;
use crate::codec::Codec;
use crate::source::Source;

pub const PATH_BYTES: u64 = 256;
const LOW_48_BITS: u64 = (1 << 48) - 1;
pub const DELETED: u64 = 0xBEEF_DEAD_BEEF;

pub struct Entries {
    version: u32,
    bytes: Vec<u8>,
}

pub struct Entry<'a> {
    pub stored_path: &'a [u8],
    /// The offset counts from the start of the member's part.
    pub offset: u64,
    pub stored: u64,
    /// 0 for a member that is not compressed.
    pub size: u64,
    pub part: u32,
    /// The low four bits are the codec, and the others the level at which it ran.
    method: u32,
    /// The CRC-32 of the bytes as they are stored, or 0 for none.
    pub crc: u32,
}

impl Entries {
    pub fn read(source: &Source, header: &Header) -> Result<Self> {
        let bytes = if header.version == 10 {
            let len = checked_len(header.count, header.version)?;
            read_table(source, header.table_offset, len)?
        } else {
            read_compressed(source, header)?
        };
        Ok(Self {
            version: header.version,
            bytes,
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Result<Entry<'_>>> {
        self.bytes
            .chunks_exact(entry_bytes(self.version))
            .map(|bytes| Entry::parse(bytes, self.version))
    }
}

fn entry_bytes(version: u32) -> usize {
    match version {
        10 | 13 => 280,
        15 | 16 => 296,
        _ => 272,
    }
}

fn checked_len(count: u64, version: u32) -> Result<u64> {
    limits::check_entries(count)?;
    let len = count * entry_bytes(version) as u64;
    limits::check_table(len)?;
    Ok(len)
}

fn read_compressed(source: &Source, header: &Header) -> Result<Vec<u8>> {
    let numbers_len = if header.version == 13 { 4 } else { 8 };
    let numbers = read_table(source, header.table_offset, numbers_len)?;
    let mut numbers = Cursor::new(&numbers, "the Larian table");
    let len = checked_len(numbers.u32()?.into(), header.version)?;
    let stored_len = match header.version {
        13 => header.table_len.saturating_sub(numbers_len),
        _ => numbers.u32()?.into(),
    };
    if len == 0 && stored_len == 0 {
        return Ok(Vec::new());
    }
    limits::check_table(stored_len)?;
    limits::check_table_expansion("the Larian table", stored_len, len)?;
    let stored = read_table(source, header.table_offset + numbers_len, stored_len)?;
    Codec::Lz4
        .decode(stored, len)
        .map_err(|error| error.about("the Larian table"))
}

fn read_table(source: &Source, offset: u64, len: u64) -> Result<Vec<u8>> {
    if !source.contains(offset, len) {
        fail!(
            Damaged,
            "the Larian table, at offset {offset}, runs past the end of the archive: it is cut short or damaged"
        );
    }
    source.read(offset, len)
}

impl<'a> Entry<'a> {
    fn parse(bytes: &'a [u8], version: u32) -> Result<Self> {
        let mut fields = Cursor::new(bytes, "a Larian entry");
        let stored_path = fields.padded(PATH_BYTES)?;
        Ok(match version {
            10 | 13 => Self {
                stored_path,
                offset: fields.u32()?.into(),
                stored: fields.u32()?.into(),
                size: fields.u32()?.into(),
                part: fields.u32()?,
                method: fields.u32()?,
                crc: fields.u32()?,
            },
            15 | 16 => Self {
                stored_path,
                offset: fields.u64()?,
                stored: fields.u64()?,
                size: fields.u64()?,
                part: fields.u32()?,
                method: fields.u32()?,
                crc: fields.u32()?,
            },
            _ => Self {
                stored_path,
                offset: u64::from(fields.u32()?) | u64::from(fields.u16()?) << 32,
                part: fields.u8()?.into(),
                method: fields.u8()?.into(),
                stored: fields.u32()?.into(),
                size: fields.u32()?.into(),
                crc: 0,
            },
        })
    }

    pub fn path(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.stored_path)
    }

    pub fn is_deletion(&self) -> bool {
        self.offset & LOW_48_BITS == DELETED
    }

    pub fn codec(&self) -> Codec {
        codec_of(self.method)
    }
}

pub fn codec_of(method: u32) -> Codec {
    match method & 0x0F {
        0 => Codec::None,
        1 => Codec::Zlib,
        2 => Codec::Lz4,
        3 => Codec::Zstd,
        other => Codec::Unknown(format!("Larian method {other}")),
    }
}
